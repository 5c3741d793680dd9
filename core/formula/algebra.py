"""Arithmetic on nodes that tidies as it goes, so that a derivative reads 6x and not 3·2·x¹·1 + 0.

Only derivatives are built this way. The typed function keeps its own arithmetic and its domain.
"""

import math

from .graph import Graph, Node

# Larger products are left as they stand: tidying them would take quadratic time.
TIDY_SIZE = 40


class Algebra(Graph):
    def add(self, a: Node, b: Node) -> Node:
        if a.value == 0 or b.value == 0:
            return b if a.value == 0 else a
        (p, first), (q, second) = self._factors(a), self._factors(b)
        if first == second and math.isfinite(p + q):
            return self._product(p + q, first)
        if q < 0:
            return self.make("sub", a, self._product(-q, second))
        return self.make("add", a, b)

    def sub(self, a: Node, b: Node) -> Node:
        return self.add(a, self.neg(b))

    def neg(self, a: Node) -> Node:
        return self.mul(self.number(-1), a)

    def mul(self, a: Node, b: Node) -> Node:
        if a.value == 0 or b.value == 0:
            return self.number(0)
        (p, first), (q, second) = self._factors(a), self._factors(b)
        if not 0 < abs(p * q) < math.inf:
            return self.make("mul", a, b)
        factors = first + second
        for factor in factors:
            if factor.op == "ratio" and factor.size <= TIDY_SIZE:
                factors.remove(factor)
                above, below = factor.args
                return self.div(self.mul(self._product(p * q, factors), above), below)
        return self._product(p * q, factors)

    def div(self, a: Node, b: Node) -> Node:
        if a.value == 0 or b.value == 1:
            return a
        (p, above), (q, below) = self._factors(a), self._factors(b)
        sign = math.copysign(1, p) * math.copysign(1, q)
        common = math.gcd(int(p), int(q)) if p.is_integer() and q.is_integer() else 1
        a, b = self._product(abs(p) / common, above), self._product(abs(q) / common, below)
        return self._product(sign, [a if b.value == 1 else self.make("ratio", a, b)])

    def pow(self, base: Node, exponent: Node) -> Node:
        if exponent.value == 0:
            return self.number(1)
        return base if exponent.value == 1 else self.make("pow", base, exponent)

    def _factors(self, node: Node) -> tuple[float, list[Node]]:
        """A product as its numeric coefficient and its other factors."""
        sign = 1.0
        while node.op == "neg":
            sign, node = -sign, node.args[0]
        if node.op == "number" and node.value is not None:
            return sign * node.value, []
        if node.op == "mul" and (node.size <= TIDY_SIZE or node.args[0].op == "number"):
            (p, first), (q, second) = map(self._factors, node.args)
            if 0 < abs(p * q) < math.inf:
                return sign * p * q, first + second
        return sign, [node]

    def _product(self, coefficient: float, factors: list[Node]) -> Node:
        if coefficient == 0:
            return self.number(0)
        powers: dict[Node, float] = {}
        for factor in factors:
            exponent = factor.args[1] if factor.op == "pow" else factor
            if factor.op == "pow" and exponent.op == "number" and exponent.value:
                powers[factor.args[0]] = powers.get(factor.args[0], 0) + exponent.value
            elif factor.value != 1:
                powers[factor] = powers.get(factor, 0) + 1
        # Constants first, then variables, then brackets, then functions: 2πx(x − 1) sin y.
        bases = sorted(
            powers, key=lambda x: (x.value is None, x.op != "symbol", len(x.args) == 1, x.name)
        )
        parts = [self.pow(base, self.number(powers[base])) for base in bases]
        if abs(coefficient) != 1 or not parts:
            parts.insert(0, self.number(abs(coefficient)))
        product = parts[0]
        for part in parts[1:]:
            product = self.make("mul", product, part)
        return self.make("neg", product) if coefficient < 0 else product
