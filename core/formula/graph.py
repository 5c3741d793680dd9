"""A formula as a graph of operations, in which equal parts are one and the same node."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..runtime.interpreting import interpret
from .evaluator import OPERATIONS, apply


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    op: str  # "number", "symbol", or one of the evaluator's operations
    args: tuple["Node", ...] = ()
    name: str = ""  # of a symbol: a variable, π or e
    value: float | None = None  # known where no variable is involved
    size: int = 1  # how many nodes it takes to write out


class Graph:
    """Makes nodes exactly as asked: nothing is simplified, so x/x stays undefined at 0."""

    def __init__(self) -> None:
        self._nodes: dict[object, Node] = {}

    def number(self, value: float) -> Node:
        if value < 0:
            return self.make("neg", self.number(-value))
        if value not in self._nodes:
            self._nodes[value] = Node("number", value=float(abs(value)))
        return self._nodes[value]

    def symbol(self, name: str, value: float | None = None) -> Node:
        return self._nodes.setdefault(name, Node("symbol", name=name, value=value))

    def make(self, op: str, *args: Node) -> Node:
        key = (op, args)
        if key not in self._nodes:
            a, b = args[0].value, args[-1].value
            known = a is not None and b is not None
            value = float(interpret(apply, OPERATIONS.index(op), a, b)) if known else None
            self._nodes[key] = Node(op, args, value=value, size=1 + sum(x.size for x in args))
        return self._nodes[key]


def in_order(roots: Iterable[Node]) -> list[Node]:
    """Each node under the roots once, operands first. Not recursive: a long sum is a deep graph."""
    done: dict[Node, None] = {}
    stack = list(roots)[::-1]
    while stack:
        waiting = [arg for arg in stack[-1].args if arg not in done]
        if waiting:
            stack.extend(reversed(waiting))
        else:
            done[stack.pop()] = None
    return list(done)
