"""Reads a formula as people write it. The text is only ever matched against this grammar:

    formula = sum {, symbol = sum}                   x cos(c x), c = 0.15π names a constant
    sum     = product {(+ | −) product}
    product = signed {(* | /) signed | power}        2x and (x + 1)(x − 1) multiply
    signed  = (+ | −) signed | power
    power   = atom [^ signed]
    atom    = number | symbol | (sum) | |sum| | function [^ signed] ((sum, …) | bare argument)
"""  # fmt: skip

import math
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from ..errors import InputError
from .graph import Graph, Node
from .tokens import CONSTANTS, FUNCTIONS, GREEK, Token, tokenize

MAX_LENGTH = 500
MAX_DEPTH = 30
MOST_VARIABLES = 10

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
_SPELLED = str.maketrans({letter: name for name, letter in GREEK.items()})

# Functions that are written in terms of others.
_SHORTHANDS: dict[str, Callable[[Graph, Node], Node]] = {
    "sec": lambda g, u: g.make("div", g.number(1), g.make("cos", u)),
    "csc": lambda g, u: g.make("div", g.number(1), g.make("sin", u)),
    "cot": lambda g, u: g.make("div", g.make("cos", u), g.make("sin", u)),
    "square": lambda g, u: g.make("pow", u, g.number(2)),
    "relu": lambda g, u: g.make("max", u, g.number(0)),
    "sigmoid": lambda g, u: g.make(
        "div", g.number(1), g.make("add", g.number(1), g.make("exp", g.make("neg", u)))
    ),
}


class Parts(NamedTuple):
    """A text, split where its constants begin."""

    function: str
    tokens: list[Token]  # of the function
    constants: dict[str, float]


def read(
    graph: Graph, text: str, most: int = MOST_VARIABLES, lettered: bool = False
) -> tuple[Node, tuple[str, ...]]:
    """The formula's node in the graph, and its variables in alphabetical order.

    Its constants become numbers; if `lettered`, they stay letters, as in a typeset formula.
    """
    _, tokens, values = split(text)
    constants = {
        name: graph.symbol(name) if lettered else graph.number(value)
        for name, value in values.items()
    }
    # The second bar opens in |2|x| − 1| and closes in |x − 2|y. Only the rest can tell which.
    try:
        return _Parser(graph, tokens, most, constants, bar_opens_after_number=True).formula()
    except InputError:
        return _Parser(graph, tokens, most, constants, bar_opens_after_number=False).formula()


def split(text: str) -> Parts:
    if len(text) > MAX_LENGTH:
        raise InputError(
            "formula.too_long", length=len(text), limit=MAX_LENGTH, position=MAX_LENGTH + 1
        )
    tokens = tokenize(text)
    if len(tokens) == 1:
        raise InputError("formula.empty", position=1)
    kinds = [token.kind for token in tokens]
    ends = [i for i in range(len(kinds)) if kinds[i : i + 3] == [",", "symbol", "="]]
    ends.append(len(tokens) - 1)

    def piece(start: int, end: int) -> list[Token]:
        return [*tokens[start:end], tokens[end]._replace(kind="end")]

    function = piece(0, ends[0])
    constants: dict[str, float] = {}
    for comma, end in pairwise(ends):
        _, name, position = tokens[comma + 1]
        if name in (*CONSTANTS, *constants) or all(token.text != name for token in function):
            raise InputError("formula.constant_name", name=name, position=position)
        constants[name] = _Parser(Graph(), piece(comma + 3, end), MOST_VARIABLES, {}).number(name)
    return Parts(text[: function[-1].position - 1], function, constants)


def _alphabetical(name: str) -> tuple[str, int, str]:
    """θ counts as theta, and x2 comes before x10."""
    letters = name.rstrip("0123456789")
    return letters.translate(_SPELLED).lower(), int(name[len(letters) :] or -1), name


class _Parser:
    def __init__(
        self,
        graph: Graph,
        tokens: list[Token],
        most: int,
        constants: dict[str, Node],
        bar_opens_after_number: bool = False,
    ) -> None:
        self.graph = graph
        self.tokens = tokens
        self.most = most  # variables
        self.constants = constants
        self.bar_opens_after_number = bar_opens_after_number
        self.at = 0
        self.depth = 0
        self.inside_bars = False
        self.title = ""
        self.declared = False
        self.variables: set[str] = set()

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def formula(self) -> tuple[Node, tuple[str, ...]]:
        self.heading()
        root = self.sum()
        if self.next.kind != "end":
            raise self.unexpected()
        if not self.variables:
            raise InputError("formula.no_variable", position=1)
        return root, tuple(sorted(self.variables, key=_alphabetical))

    def number(self, name: str) -> float:
        """The value of the constant `name`."""
        position, value = self.next.position, self.sum().value
        if self.next.kind != "end":
            raise self.unexpected()
        if value is None:
            raise InputError("formula.constant_value", name=name, position=position)
        return value

    def heading(self) -> None:
        """Pass over `y =` or `f(x, y) =`. Variables listed there count even if unused."""
        kinds = [token.kind for token in self.tokens]
        if "=" not in kinds:
            return
        end = kinds.index("=")
        listed = self.tokens[2:end:2]
        shape = ["symbol", "(", *["symbol", ","] * (len(listed) - 1), "symbol", ")"]
        if kinds[:end] not in (["symbol"], shape) or any(t.text in CONSTANTS for t in listed):
            raise InputError("formula.equation", position=self.tokens[end].position)
        for token in listed:
            self.variable(token)
        self.title, self.declared, self.at = self.tokens[0].text, bool(listed), end + 1

    def sum(self) -> Node:
        node = self.product()
        while self.next.kind in ("+", "-"):
            sign = self.take()
            node = self.make(sign, _OPERATORS[sign.kind], node, self.product())
        return node

    def product(self) -> Node:
        node = self.signed()
        while self.next.kind in ("*", "/") or self.factor_follows():
            sign = self.take() if self.next.kind in ("*", "/") else self.next
            node = self.make(sign, _OPERATORS.get(sign.kind, "mul"), node, self.signed())
        return node

    def factor_follows(self) -> bool:
        if self.next.kind == "|" and self.inside_bars:
            before, after = self.tokens[self.at - 1], self.tokens[self.at + 1]
            between = before.kind == "number" and after.kind in ("symbol", "function")
            return between and self.bar_opens_after_number
        return self.next.kind in ("symbol", "function", "|", *_BRACKETS)

    def signed(self) -> Node:
        # Every kind of nesting passes through here.
        if self.depth > MAX_DEPTH:
            raise InputError("formula.too_deep", limit=MAX_DEPTH, position=self.next.position)
        self.depth += 1
        if self.next.kind in ("+", "-"):
            sign, node = self.take(), self.signed()
            node = self.make(sign, "neg", node) if sign.kind == "-" else node
        else:
            node = self.power()
        self.depth -= 1
        return node

    def power(self) -> Node:
        base = self.atom()
        if self.next.kind != "^":
            return base
        return self.make(self.take(), "pow", base, self.signed())

    def atom(self) -> Node:
        token = self.next
        if token.kind == "number":
            return self.checked(self.take(), self.graph.number(float(token.text)))
        if token.kind == "symbol":
            self.take()
            if token.text in ("f", "g", "h", "J", "L") and self.next.kind == "(":
                raise InputError("formula.unknown_name", name=token.text, position=token.position)
            if token.text in self.constants:
                return self.constants[token.text]
            if token.text not in CONSTANTS:
                self.variable(token)
            return self.graph.symbol(token.text, CONSTANTS.get(token.text))
        if token.kind == "function":
            return self.function()
        if token.kind == "|":
            return self.make(token, "abs", *self.enclosed())
        if token.kind in _BRACKETS:
            return self.enclosed()[0]
        if token.kind == "end":
            raise InputError("formula.unfinished", position=token.position)
        raise InputError("formula.missing_operand", found=token.text, position=token.position)

    def enclosed(self, commas: bool = False) -> list[Node]:
        opener = self.take()
        outer, self.inside_bars = self.inside_bars, opener.kind == "|"
        nodes = [self.sum()]
        while commas and self.next.kind == ",":
            self.take()
            nodes.append(self.sum())
        if self.next.kind != _BRACKETS.get(opener.kind, "|"):
            if self.next.kind in ("end", *_BRACKETS.values()):
                raise InputError("formula.unclosed", found=opener.text, position=opener.position)
            raise self.unexpected()
        self.take()
        self.inside_bars = outer
        return nodes

    def function(self) -> Node:
        token = self.take()
        name, exponent = token.text, None
        if self.next.kind == "^":
            self.take()
            exponent = self.signed()
            if exponent.value == -1 and name in ("sin", "cos", "tan"):
                name, exponent = f"a{name}", None
        args = self.enclosed(commas=True) if self.next.kind in _BRACKETS else [self.bare(name)]
        least, most = FUNCTIONS[name]
        if not least <= len(args) <= most:
            kind = "formula.few_arguments" if len(args) < least else "formula.many_arguments"
            raise InputError(kind, name=name, count=len(args), position=token.position)
        if name in _SHORTHANDS:
            node = self.checked(token, _SHORTHANDS[name](self.graph, *args))
        elif len(args) == 1:
            node = self.make(token, name, *args)
        elif name == "log":
            node = self.make(token, "div", *(self.make(token, "log", arg) for arg in args))
        else:
            node = reduce(lambda a, b: self.make(token, name, a, b), args)
        return node if exponent is None else self.make(token, "pow", node, exponent)

    def bare(self, name: str) -> Node:
        """An argument without brackets: sin 2x cos y is sin(2x)·cos(y), but √2x is x·√2."""
        node = self.signed()
        while self.next.kind == "symbol" and name not in ("sqrt", "cbrt"):
            node = self.make(self.next, "mul", node, self.signed())
        return node

    def variable(self, token: Token) -> None:
        name, position = token.text, token.position
        if name in self.variables or name in self.constants:
            return
        if self.declared:
            raise InputError("formula.undeclared", name=name, position=position)
        if name == self.title:
            raise InputError("formula.both_sides", name=name, position=position)
        if len(self.variables) == self.most:
            raise InputError("formula.variables", name=name, limit=self.most, position=position)
        self.variables.add(name)

    def make(self, token: Token, op: str, *args: Node) -> Node:
        if op == "div" and args[1].value == 0:
            raise InputError("formula.undefined", position=token.position)
        if op == "pow" and args[0].name == "e":
            op, args = "exp", args[1:]
        return self.checked(token, self.graph.make(op, *args))

    def checked(self, token: Token, node: Node) -> Node:
        """Constants are worked out as floats while reading, so 9^9^9^9 costs nothing to refuse."""
        if node.value is None or math.isfinite(node.value):
            return node
        kind = "formula.undefined" if math.isnan(node.value) else "formula.too_large"
        raise InputError(kind, position=token.position)

    def unexpected(self) -> InputError:
        token = self.next
        if token.kind == "=":
            return InputError("formula.equation", position=token.position)
        kind = {"number": "missing_operator", ",": "comma"}.get(token.kind, "unopened")
        return InputError(f"formula.{kind}", found=token.text, position=token.position)
