"""One compiled evaluator for every formula, so that typing a new one compiles nothing.

A formula is a list of instructions (operation, target row, operand row, operand row) over a table
of registers with one column per point. With d variables, rows 0 … d−1 hold the point, row d the
value, the next d the gradient and, if the program has it, the next d² the Hessian.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel

Floats = NDArray[np.float64]
Code = NDArray[np.uint32]

# fmt: off
OPERATIONS = (
    "add", "sub", "mul", "neg", "div", "ratio", "copy", "abs", "sign", "step", "min", "max", "sqrt",
    "pow", "cbrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan",
    "sinh", "cosh", "tanh",
)
(
    ADD, SUB, MUL, NEG, DIV, RATIO, COPY, ABS, SIGN, STEP, MIN, MAX, SQRT,
    POW, CBRT, EXP, LOG, LOG2, LOG10, SIN, COS, TAN, ASIN, ACOS, ATAN,
    SINH, COSH, TANH,
) = range(len(OPERATIONS))
# fmt: on

BLOCK = 256


class Program(NamedTuple):
    """The instructions, and what each row of the registers holds before they run."""

    code: Code
    constants: Floats


@kernel
def divide(a: float, b: float) -> float:
    """NaN rather than infinity at b = 0, which 1/(1/x) would turn back into a number."""
    return a / b if b != 0 else math.nan


@kernel
def ratio(a: float, b: float) -> float:
    """Division inside a derivative: the tip of a cone and the far tail of a sigmoid are level."""
    return 0.0 if a == 0 or abs(b) == math.inf else a / b


@kernel
def apply(operation: int, a: float, b: float) -> float:
    """One operation on numbers: NaN outside its domain, and NaN in gives NaN out."""
    if operation == ADD:
        return a + b
    if operation == SUB:
        return a - b
    if operation == MUL:
        return a * b
    if operation == NEG:
        return -a
    if operation == DIV:
        return divide(a, b)
    if operation == RATIO:
        return ratio(a, b)
    if operation == COPY:
        return a
    if operation == ABS:
        return abs(a)
    if math.isnan(a) or math.isnan(b):
        return math.nan
    if operation == SIGN:
        return np.sign(a)
    if operation == STEP:
        return (np.sign(a) + 1) / 2
    if operation == MIN:
        return min(a, b)
    if operation == MAX:
        return max(a, b)
    if operation == SQRT:
        return np.sqrt(a)
    if operation == POW:
        return math.nan if a == 0 and b < 0 else np.power(a, b)
    if operation == CBRT:
        return np.cbrt(a)
    if operation == EXP:
        return np.exp(a)
    if operation == LOG:
        return np.log(a) if a > 0 else math.nan
    if operation == LOG2:
        return np.log2(a) if a > 0 else math.nan
    if operation == LOG10:
        return np.log10(a) if a > 0 else math.nan
    if operation == SIN:
        return np.sin(a)
    if operation == COS:
        return np.cos(a)
    if operation == TAN:
        return np.tan(a)
    if operation == ASIN:
        return np.arcsin(a)
    if operation == ACOS:
        return np.arccos(a)
    if operation == ATAN:
        return np.arctan(a)
    if operation == SINH:
        return np.sinh(a)
    if operation == COSH:
        return np.cosh(a)
    return np.tanh(a)


@kernel
def new_registers(constants: Floats, n: int) -> Floats:
    """Registers for up to n points. Running a program never overwrites its constants."""
    registers = np.empty((len(constants), n))
    for row in range(len(constants)):
        registers[row, :] = constants[row]
    return registers


@kernel
def evaluate_one(code: Code, r: Floats) -> None:
    """Run the program on the first column of the registers."""
    for k in range(len(code)):
        operation, out, a, b = code[k, 0], code[k, 1], r[code[k, 2], 0], r[code[k, 3], 0]
        if operation == MUL:
            r[out, 0] = a * b
        elif operation == ADD:
            r[out, 0] = a + b
        elif operation == SUB:
            r[out, 0] = a - b
        else:
            r[out, 0] = apply(operation, a, b)


@kernel
def evaluate(code: Code, r: Floats, n: int) -> None:
    """Run the program on the first n columns of the registers."""
    if n == 1:
        evaluate_one(code, r)
        return
    for k in range(len(code)):
        operation, out, a, b = code[k, 0], code[k, 1], code[k, 2], code[k, 3]
        # Arithmetic gets loops of its own, which the compiler turns into vector instructions.
        if operation == MUL:
            for i in range(n):
                r[out, i] = r[a, i] * r[b, i]
        elif operation == ADD:
            for i in range(n):
                r[out, i] = r[a, i] + r[b, i]
        elif operation == SUB:
            for i in range(n):
                r[out, i] = r[a, i] - r[b, i]
        elif operation == NEG:
            for i in range(n):
                r[out, i] = -r[a, i]
        elif operation == DIV:
            for i in range(n):
                r[out, i] = divide(r[a, i], r[b, i])
        elif operation == RATIO:
            for i in range(n):
                r[out, i] = ratio(r[a, i], r[b, i])
        else:
            for i in range(n):
                r[out, i] = apply(operation, r[a, i], r[b, i])


@kernel
def is_undefined(code: Code, r: Floats, i: int) -> bool:
    """After `evaluate`: did column i leave the domain, rather than overflow?

    The first instruction that turned finite numbers into something else decides. A zero left by
    an exponential that was too small to write down, as in ln(exp(−800)), counts as overflow.
    """
    underflowed = False
    for k in range(len(code)):
        operation, result, a, b = code[k, 0], r[code[k, 1], i], r[code[k, 2], i], r[code[k, 3], i]
        if math.isfinite(result):
            underflowed |= operation == EXP and result == 0
            continue
        if not (math.isfinite(a) and math.isfinite(b)):
            return False
        if math.isnan(result) or (operation == RATIO and b == 0):
            return not (underflowed and b == 0)
    return False


@kernel
def tabulate(code: Code, constants: Floats, points: Floats, first: int, count: int) -> Floats:
    """`count` rows of the registers from row `first`, for each point; NaN where the value is."""
    total, d = points.shape
    table = np.empty((total, count))
    r = new_registers(constants, min(total, BLOCK))
    for start in range(0, total, BLOCK):
        n = min(BLOCK, total - start)
        for i in range(n):
            for j in range(d):
                r[j, i] = points[start + i, j]
        evaluate(code, r, n)
        for i in range(n):
            for j in range(count):
                table[start + i, j] = math.nan if math.isnan(r[d, i]) else r[first + j, i]
    return table
