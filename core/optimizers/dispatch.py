"""One step of any rule that treats each coordinate alone, for compiled loops to call."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from ..formula.elementary import EXP_REACH, exp
from ..runtime.jit import STAND_INS, compiled_as
from . import rules
from .table import OPTIMIZERS

SLOTS = max(len(entry.state) for entry in OPTIMIZERS.values())
KNOBS = max(len(entry.knobs) for entry in OPTIMIZERS.values())

_RULES = tuple(entry.rule for entry in OPTIMIZERS.values())
_COORDINATEWISE = [entry for entry in OPTIMIZERS.values() if entry.takes_batches]
for _entry in _COORDINATEWISE:
    register_jitable(error_model="numpy", forceinline=True)(_entry.rule)


@compiled_as(rules.faded)
def _faded(beta: float, t: float) -> float:
    """Two calls of `pow` are a third of a step of Adam. The logarithm can be taken just once."""
    return exp(max(t * math.log(beta), -EXP_REACH))


def _apply_rule(
    code: int, count: Any, theta: Any, g: Any, lr: Any, t: int, state: Any, knobs: Any
) -> None:
    rule, entry = _RULES[code], OPTIMIZERS[_RULES[code].__name__]
    if entry.takes_batches:
        kept, fixed = state[: len(entry.state)], len(entry.knobs)
        for i in range(*count) if isinstance(count, tuple) else range(count):
            rate = lr if isinstance(lr, np.floating) else lr[i]
            theta[i], *kept[:, i] = rule(
                theta[i], g[i], rate, float(t), *kept[:, i], *knobs[:fixed]
            )


@intrinsic
def apply_rule(
    typing: Any, code: Any, count: Any, theta: Any, g: Any, lr: Any, t: Any, state: Any, knobs: Any
) -> Any:
    """Step the first `count` coordinates of `theta` in place. It writes out `_apply_rule` for every
    rule, which Numba cannot be told in Python, as each has its own number of arguments. `lr` is
    an array, or one number for all. `count` may be a pair, for `range(first, last)`.
    `state` has the rule's rows, `SLOTS` at most. Arrays must be contiguous.
    If `knobs` is a tuple (of `KNOBS` numbers), what depends on it alone is worked out only once.
    """
    real = types.float64
    one_rate = not isinstance(lr, types.Array)
    ranged = isinstance(count, types.BaseTuple)
    arrays = [each for each in (theta, g, lr, state, knobs) if isinstance(each, types.Array)]
    if any(array.layout != "C" or array.dtype != real for array in arrays):
        return None

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def opened(index: int) -> Any:
            return context.make_array(signature.args[index])(context, builder, values[index])

        def at(pointer: Any, index: Any) -> Any:
            return builder.gep(pointer, [index], inbounds=True)

        def whole(number: int) -> Any:
            return context.get_constant(types.intp, number)

        def knob(k: int) -> Any:
            if isinstance(knobs, types.Array):
                return builder.load(at(opened(7).data, whole(k)))
            return builder.extract_value(values[7], k)

        thetas, gradients, memory = opened(2).data, opened(3).data, opened(6)
        width = builder.extract_value(memory.shape, 1)
        first, last = cgutils.unpack_tuple(builder, values[1]) if ranged else (whole(0), values[1])
        for entry in _COORDINATEWISE:
            function = typing.resolve_value_type(entry.rule)
            arguments = (real,) * (4 + len(entry.state) + len(entry.knobs))
            rule = context.get_function(function, function.get_call_type(typing, arguments, {}))
            with builder.if_then(builder.icmp_signed("==", values[0], whole(entry.code))):
                rows = [
                    at(memory.data, builder.mul(whole(k), width)) for k in range(len(entry.state))
                ]
                fixed = [knob(k) for k in range(len(entry.knobs))]
                with cgutils.for_range(builder, last, start=first) as loop:
                    cells = [at(row, loop.index) for row in (thetas, *rows)]
                    position, *remembered = (builder.load(cell) for cell in cells)
                    slope = builder.load(at(gradients, loop.index))
                    rate = values[4] if one_rate else builder.load(at(opened(4).data, loop.index))
                    new = rule(builder, [position, slope, rate, values[5], *remembered, *fixed])
                    for k, cell in enumerate(cells):
                        builder.store(builder.extract_value(new, k), cell)
        return context.get_dummy_value()

    rates = real if one_rate else lr
    span = types.UniTuple(types.intp, 2) if ranged else types.intp
    return types.void(types.intp, span, theta, g, rates, real, state, knobs), write


STAND_INS[apply_rule] = _apply_rule
