"""Arithmetic on nodes that tidies as it goes, so that a derivative reads 6x and not 3·2·x¹·1 + 0.

Only derivatives are built this way. The typed function keeps its own arithmetic and its domain.
"""

import math

from .graph import Graph, Node

# Larger products are left as they stand: tidying them would take quadratic time.
TIDY_SIZE = 40

Powers = dict[Node, float]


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
            is_fraction = factor.op == "ratio" or (factor.op == "div" and factor.value is not None)
            if is_fraction and factor.size <= TIDY_SIZE:
                factors.remove(factor)
                above, below = factor.args
                return self.div(self.mul(self._product(p * q, factors), above), below)
        return self._product(p * q, factors)

    def div(self, a: Node, b: Node) -> Node:
        if a.value == 0 or b.value == 1:
            return a
        (p, above), (q, below) = self._factors(a), self._factors(b)
        if len(above) == 1 and above[0].op == "ratio" and above[0].value is not None:
            top, bottom = above[0].args
            return self.div(self.mul(self.number(p), top), self.mul(bottom, b))
        sign = math.copysign(1, p) * math.copysign(1, q)
        common = math.gcd(int(p), int(q)) if p.is_integer() and q.is_integer() else 1
        upper, lower = self._powers(above), self._powers(below)
        for base in [base for base in upper if base in lower]:
            shared = min(upper[base], lower[base])
            upper[base], lower[base] = upper[base] - shared, lower[base] - shared
        a, b = self._build(abs(p) / common, upper), self._build(abs(q) / common, lower)
        return self._product(sign, [a if b.value == 1 else self.make("ratio", a, b)])

    def less_one(self, a: Node) -> Node:
        """a − 1, with a fraction kept as one fraction."""
        if a.op in ("div", "ratio") and a.value is not None:
            return self.div(self.sub(*a.args), a.args[1])
        return self.sub(a, self.number(1))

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

    def _powers(self, factors: list[Node]) -> Powers:
        powers: Powers = {}
        for factor in factors:
            base, exponent = factor, 1.0
            if factor.op == "pow" and factor.args[1].op == "number" and factor.args[1].value:
                base, exponent = factor.args[0], factor.args[1].value
            if factor.value != 1:
                powers[base] = powers.get(base, 0) + exponent
        return powers

    def _product(self, coefficient: float, factors: list[Node]) -> Node:
        return self._build(coefficient, self._powers(factors))

    def _build(self, coefficient: float, powers: Powers) -> Node:
        if coefficient == 0:
            return self.number(0)
        # Constants first, then variables, then brackets, then functions: 2πx(x − 1) sin y.
        bases = sorted(
            powers, key=lambda x: (x.value is None, x.op != "symbol", len(x.args) == 1, x.name)
        )
        parts = [self.pow(base, self.number(powers[base])) for base in bases if powers[base]]
        if abs(coefficient) != 1 or not parts:
            parts.insert(0, self.number(abs(coefficient)))
        product = parts[0]
        for part in parts[1:]:
            product = self.make("mul", product, part)
        return self.make("neg", product) if coefficient < 0 else product
