"""Flattens a graph into instructions for the evaluator."""

import numpy as np

from .evaluator import COPY, DIV, MUL, OPERATIONS, Program
from .graph import Node, in_order

# Up to here a few multiplications are faster than `pow` and nearly as exact.
LARGEST_UNROLLED_POWER = 16


def assemble(variables: tuple[str, ...], outputs: list[Node]) -> Program:
    """A program that reads the variables from the first rows and leaves the outputs in the next."""
    d = len(variables)
    constants = [0.0] * (d + len(outputs))
    targets: dict[tuple[int, int, int], int] = {}

    def new_row(value: float = 0.0) -> int:
        constants.append(value)
        return len(constants) - 1

    def emit(operation: int, a: int, b: int) -> int:
        if (operation, a, b) not in targets:
            targets[operation, a, b] = new_row()
        return targets[operation, a, b]

    def power(base: int, exponent: int) -> int:
        if exponent < 0:
            return emit(DIV, new_row(1.0), power(base, -exponent))
        if exponent == 1:
            return base
        half = power(base, exponent // 2)
        square = emit(MUL, half, half)
        return emit(MUL, square, base) if exponent % 2 else square

    rows: dict[Node, int] = {}
    for node in in_order(outputs):
        if node.value is not None:
            rows[node] = new_row(node.value)
        elif node.op == "symbol":
            rows[node] = variables.index(node.name)
        elif node.op == "pow" and (exponent := _small_integer(node.args[1])):
            rows[node] = power(rows[node.args[0]], exponent)
        else:
            rows[node] = emit(OPERATIONS.index(node.op), rows[node.args[0]], rows[node.args[-1]])

    # An output is computed straight into its place; only a repeat or a bare variable is copied.
    computed = set(targets.values())
    places = np.arange(len(constants), dtype=np.uint32)
    code = [(operation, out, a, b) for (operation, a, b), out in targets.items()]
    for place, node in enumerate(outputs, start=d):
        row = rows[node]
        if node.value is not None:
            constants[place] = node.value
        elif row in computed:
            computed.remove(row)
            places[row] = place
        else:
            code.append((COPY, place, row, row))
    table = np.array(code, dtype=np.uint32).reshape(-1, 4)
    table[:, 1:] = places[table[:, 1:]]
    return Program(table, np.array(constants))


def _small_integer(node: Node) -> int:
    value = node.value or 0.0
    return int(value) if value.is_integer() and abs(value) <= LARGEST_UNROLLED_POWER else 0
