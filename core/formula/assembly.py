"""Flattens a graph into instructions for the evaluator."""

from collections import Counter

import numpy as np

from .evaluator import ADD, DIV, MUL, MUL_ADD, MUL_SUB, OPERATIONS, SUB, SUB_MUL, Program
from .graph import Node, in_order

# Up to here a few multiplications are faster than `pow` and nearly as exact.
LARGEST_UNROLLED_POWER = 16

# Values are numbered, the variables first. Those that are computed have an operation and operands.
Steps = dict[int, tuple[int, ...]]


def assemble(variables: tuple[str, ...], outputs: list[Node]) -> Program:
    """A program that reads the variables from the first rows and leaves the outputs in the next."""
    d = len(variables)
    known: dict[object, int] = {name: index for index, name in enumerate(variables)}
    numbers: dict[int, float] = {}
    steps: Steps = {}

    def number(value: float) -> int:
        index = known.setdefault(float(value).hex(), len(known))
        numbers[index] = value
        return index

    def emit(*step: int) -> int:
        index = known.setdefault(step, len(known))
        steps[index] = step
        return index

    def power(base: int, exponent: int) -> int:
        if exponent < 0:
            return emit(DIV, number(1.0), power(base, -exponent))
        if exponent == 1:
            return base
        half = power(base, exponent // 2)
        square = emit(MUL, half, half)
        return emit(MUL, square, base) if exponent % 2 else square

    values: dict[Node, int] = {}
    for node in in_order(outputs):
        operands = [values[arg] for arg in node.args]
        if node.value is not None:
            values[node] = number(node.value)
        elif node.op == "symbol":
            values[node] = variables.index(node.name)
        elif node.op == "neg":
            values[node] = emit(MUL, operands[0], number(-1.0))
        elif node.op == "pow" and (exponent := _small_integer(node.args[1])):
            values[node] = power(operands[0], exponent)
        else:
            values[node] = emit(OPERATIONS.index(node.op), operands[0], operands[-1])

    # An output is computed straight into its row; only a repeat or a bare variable is copied.
    rows = {index: index for index in range(d)}
    for row, node in enumerate(outputs, start=d):
        value = values[node]
        if node.value is None:
            while value in rows:
                value = emit(MUL, value, number(1.0))
            rows[value] = row
    constants = [0.0] * d + [0.0 if node.value is None else node.value for node in outputs]
    return _laid_out(_fused(steps, rows), numbers, rows, constants)


def _small_integer(node: Node) -> int:
    value = node.value or 0.0
    return int(value) if value.is_integer() and abs(value) <= LARGEST_UNROLLED_POWER else 0


def _fused(steps: Steps, outputs: dict[int, int]) -> Steps:
    """Move each product that only one sum needs into that sum. No result changes by a bit."""
    uses = Counter([*outputs, *(value for step in steps.values() for value in step[1:])])
    spare = {value for value, step in steps.items() if step[0] == MUL and uses[value] == 1}
    fused: Steps = {}
    for value, (operation, a, b) in steps.items():
        if operation in (ADD, SUB) and a in spare:
            fused[value] = (MUL_ADD if operation == ADD else MUL_SUB, *fused.pop(a)[1:3], b)
        elif operation in (ADD, SUB) and b in spare:
            fused[value] = (MUL_ADD if operation == ADD else SUB_MUL, *fused.pop(b)[1:3], a)
        else:
            fused[value] = (operation, a, b, b)
    return fused


def _laid_out(
    steps: Steps, numbers: dict[int, float], rows: dict[int, int], constants: list[float]
) -> Program:
    """Give every other value a row. Rows are used again and again, and so stay in the cache."""
    last_use = {operand: value for value, step in steps.items() for operand in step[1:]}
    fixed, code = len(constants), []
    free: list[int] = []

    def new_row(content: float = 0.0) -> int:
        constants.append(content)
        return len(constants) - 1

    for value, (operation, *operands) in steps.items():
        for operand in operands:
            if operand not in rows:
                rows[operand] = new_row(numbers[operand])
        if value not in rows:
            rows[value] = free.pop() if free else new_row()
        code.append((operation, rows[value], *(rows[operand] for operand in operands)))
        for operand in dict.fromkeys(operands):
            if operand in steps and last_use[operand] == value and rows[operand] >= fixed:
                free.append(rows[operand])
    return Program(np.array(code, dtype=np.uint32).reshape(-1, 5), np.array(constants))
