"""One compiled evaluator for every formula, so that typing a new one compiles nothing.

A formula is a list of instructions (operation, target row, rows a, b and c) over a table of
registers with one column per point. With d variables, rows 0 … d−1 hold the point, row d the
value, the next d the gradient and, if the program has it, the next d² the Hessian.

Only a·b + c, a·b − c and c − a·b read row c. They do two operations for one trip to memory.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import FORMULAS
from ..runtime.jit import kernel
from .elementary import EXP_REACH, WAVE_REACH, exp, wave

Floats = NDArray[np.float64]
Code = NDArray[np.uint32]

# fmt: off
OPERATIONS = (
    "add", "sub", "mul", "neg", "div", "ratio", "abs", "sign", "step", "min", "max", "sqrt",
    "pow", "cbrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan",
    "sinh", "cosh", "tanh",
)
(
    ADD, SUB, MUL, NEG, DIV, RATIO, ABS, SIGN, STEP, MIN, MAX, SQRT,
    POW, CBRT, EXP, LOG, LOG2, LOG10, SIN, COS, TAN, ASIN, ACOS, ATAN,
    SINH, COSH, TANH,
) = range(len(OPERATIONS))
# fmt: on
MUL_ADD, MUL_SUB, SUB_MUL = range(len(OPERATIONS), len(OPERATIONS) + 3)

BLOCK = 256
FEW_OPERATIONS = 1_000_000  # which are interpreted sooner than `tabulate` compiles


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


@kernel(forceinline=True, inner=True)
def _function(operation: int, a: float, b: float) -> float:
    """`apply`, but with the very same bits as `evaluate` gives for many points."""
    if operation == EXP and abs(a) <= EXP_REACH:
        return exp(a)
    if (operation == SIN) | (operation == COS) and abs(a) <= WAVE_REACH:
        return wave(a, np.intp(operation == COS))
    return apply(operation, a, b)


@kernel(forceinline=True, inner=True)
def _result(operation: int, a: float, b: float, c: float) -> float:
    if operation == MUL:
        return a * b
    if operation == MUL_ADD:
        return a * b + c
    if operation == ADD:
        return a + b
    if operation == SUB:
        return a - b
    if operation == MUL_SUB:
        return a * b - c
    if operation == SUB_MUL:
        return c - a * b
    if operation == RATIO:
        return ratio(a, b)
    if operation == SQRT:
        return np.sqrt(a)
    return _function(operation, a, b)


@kernel(_nrt=False)
def evaluate_one(code: Code, r: Floats) -> None:
    """Run the program on the first column of the registers."""
    for k in range(len(code)):
        a, b, c = r[code[k, 2], 0], r[code[k, 3], 0], r[code[k, 4], 0]
        r[code[k, 1], 0] = _result(code[k, 0], a, b, c)


@kernel(_nrt=False)
def evaluate(code: Code, r: Floats, n: int) -> None:
    """Run the program on the first n columns of the registers."""
    if n == 1:
        evaluate_one(code, r)
        return
    for k in range(len(code)):
        operation, out, a, b, c = code[k, 0], code[k, 1], code[k, 2], code[k, 3], code[k, 4]
        # Common operations get loops of their own, which become vector instructions.
        if operation == MUL:
            for i in range(n):
                r[out, i] = r[a, i] * r[b, i]
        elif operation == ADD:
            for i in range(n):
                r[out, i] = r[a, i] + r[b, i]
        elif operation == SUB:
            for i in range(n):
                r[out, i] = r[a, i] - r[b, i]
        elif operation == MUL_ADD:
            for i in range(n):
                r[out, i] = r[a, i] * r[b, i] + r[c, i]
        elif operation == MUL_SUB:
            for i in range(n):
                r[out, i] = r[a, i] * r[b, i] - r[c, i]
        elif operation == SUB_MUL:
            for i in range(n):
                r[out, i] = r[c, i] - r[a, i] * r[b, i]
        elif operation == DIV:
            for i in range(n):
                r[out, i] = divide(r[a, i], r[b, i])
        elif operation == RATIO:
            for i in range(n):
                r[out, i] = ratio(r[a, i], r[b, i])
        elif operation == SQRT:
            for i in range(n):
                r[out, i] = np.sqrt(r[a, i])
        elif operation == EXP:
            for i in range(n):
                r[out, i] = exp(r[a, i])
            _redo_beyond(EXP_REACH, operation, r[a], r[out], n)
        elif (operation == SIN) | (operation == COS):
            for i in range(n):
                r[out, i] = wave(r[a, i], np.intp(operation == COS))
            _redo_beyond(WAVE_REACH, operation, r[a], r[out], n)
        else:
            for i in range(n):
                r[out, i] = apply(operation, r[a, i], r[b, i])


@kernel(forceinline=True, inner=True)
def _redo_beyond(reach: float, operation: int, given: Floats, results: Floats, n: int) -> None:
    """Hand to the C library those arguments that are too large for `elementary`."""
    within = 0
    for i in range(n):
        within += abs(given[i]) <= reach
    for i in range(n if within < n else 0):
        if not abs(given[i]) <= reach:
            results[i] = apply(operation, given[i], given[i])


@kernel
def is_undefined(code: Code, r: Floats, i: int) -> bool:
    """Does column i leave the domain, rather than overflow?

    The first instruction that turned finite numbers into something else decides. A zero left by
    an exponential that was too small to write down, as in ln(exp(−800)), counts as overflow.
    """
    underflowed = False
    for k in range(len(code)):
        operation, a, b = code[k, 0], r[code[k, 2], i], r[code[k, 3], i]
        r[code[k, 1], i] = result = _result(operation, a, b, r[code[k, 4], i])
        if math.isfinite(result):
            underflowed |= operation == EXP and result == 0
            continue
        if not (math.isfinite(a) and math.isfinite(b)):
            return False
        if math.isnan(result) or (operation == RATIO and b == 0):
            return not (underflowed and b == 0)
    return False


def tabulate(code: Code, constants: Floats, points: Floats, first: int, count: int) -> Floats:
    """`count` rows of the registers from row `first`, for each point; NaN where the value is."""
    given, small = (
        (code, constants, points, first, count),
        len(code) * len(points) <= FEW_OPERATIONS,
    )
    return FORMULAS.call(_tabulate, *given, small=small)


@kernel
def _tabulate(code: Code, constants: Floats, points: Floats, first: int, count: int) -> Floats:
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
