"""The compiled loop of a fit. A row is [1, terms…, target] throughout.

`_nrt=False` turns off Numba's reference counting, which would cost more than a row does. Such a
kernel cannot allocate.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..compiled import kernel
from ..runs import next_kept
from ..schedules import rate_share
from ..stepping import NEWTON, apply_rule, guided_step

RUNNING, OUT_OF_STEPS, STOPPED, RAN_AWAY = range(4)
AHEAD = 8  # rows between the one being fetched from memory and the one in use
SUMS = {"reassoc", "contract"}  # a sum may be added up in any order, so several terms at a time


class Objective(NamedTuple):
    rows: np.ndarray
    logistic: bool
    weight: float  # of the sum over all the rows
    l2: float


class Batches(NamedTuple):
    rows: np.ndarray
    order: np.ndarray
    dice: np.ndarray  # the state of the shuffle
    size: int
    per_epoch: int  # 1 is the full batch


class Method(NamedTuple):
    code: int
    lr: float
    knobs: np.ndarray
    state: np.ndarray
    schedule: int
    schedule_knobs: np.ndarray
    schedule_memory: np.ndarray


class Ending(NamedTuple):
    epochs: int
    loss_change: float
    gradient: np.ndarray  # a tolerance for each component
    runaway: float


class Record(NamedTuple):
    path: np.ndarray
    loss: np.ndarray
    gradients: np.ndarray
    rates: np.ndarray
    steps: np.ndarray
    gap: int  # the fewest steps from one record to the next
    counts: np.ndarray  # steps made, records made, the next step due, extra evaluations
    carried: np.ndarray  # this epoch's rate, and the loss at its start


@intrinsic
def _prefetch(typing: Any, rows: Any, cell: Any) -> Any:
    """Ask the processor to start loading a cell that will be needed soon."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        prefetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(prefetch, [address, int32(0), int32(3), int32(1)])
        return context.get_dummy_value()

    return types.void(rows, types.intp), write


@kernel(_nrt=False)
def shuffle(order: np.ndarray, dice: np.ndarray) -> None:
    """Fisher and Yates's shuffle, with the top 32 bits of Knuth's MMIX generator for dice."""
    state, half = dice[0], np.uint64(32)
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        j = ((state >> half) * np.uint64(i + 1)) >> half
        order[i], order[j] = order[j], order[i]
    dice[0] = state


@kernel(fastmath=SUMS, forceinline=True, _nrt=False)
def _score(rows: np.ndarray, i: int, theta: np.ndarray) -> float:
    score = 0.0
    for j in range(len(theta)):
        score += rows[i, j] * theta[j]
    return score


@kernel(forceinline=True, _nrt=False)
def _row_slope(score: float, target: float, logistic: bool) -> float:
    """The derivative of one row's loss with respect to its score."""
    if logistic:
        sign = 1 - 2 * target
        return sign / (1 + math.exp(-sign * score))
    return 2 * (score - target)


@kernel(forceinline=True, _nrt=False)
def _add_penalty(theta: np.ndarray, l2: float, gradient: np.ndarray) -> float:
    penalty = 0.0
    if l2 > 0:
        for j in range(1, len(theta)):
            penalty += l2 * theta[j] ** 2
            gradient[j] += 2 * l2 * theta[j]
    return penalty


@kernel(fastmath=SUMS, _nrt=False)
def measure(objective: Objective, theta: np.ndarray, gradient: np.ndarray) -> float:
    """Return the loss over all the rows, and fill in its gradient."""
    rows, logistic, weight, l2 = objective
    size, total = len(theta), 0.0
    for j in range(size):
        gradient[j] = 0.0
    for i in range(len(rows)):
        score, target = _score(rows, i, theta), rows[i, size]
        if logistic:
            against = score * (1 - 2 * target)
            total += max(against, 0.0) + math.log1p(math.exp(-abs(against)))
        else:
            total += (score - target) ** 2
        slope = weight * _row_slope(score, target, logistic)
        for j in range(size):
            gradient[j] += slope * rows[i, j]
    return weight * total + _add_penalty(theta, l2, gradient)


@kernel(fastmath=SUMS, forceinline=True, _nrt=False)
def _batch_gradient(
    objective: Objective, batches: Batches, batch: int, theta: np.ndarray, gradient: np.ndarray
) -> None:
    """The full gradient as one batch estimates it. The last batch of an epoch may be short."""
    rows, order, size = batches.rows, batches.order, len(theta)
    first = batch * batches.size
    last = min(first + batches.size, len(order))
    weight = objective.weight * len(order) / (last - first)
    for k in range(first, last):
        if k + AHEAD < len(order) and rows.size > 50_000:
            coming = order[k + AHEAD] * (size + 1)
            for cell in range(0, size + 8, 8):
                _prefetch(rows, coming + cell)
        i = order[k]
        slope = weight * _row_slope(_score(rows, i, theta), rows[i, size], objective.logistic)
        if k == first:
            for j in range(size):
                gradient[j] = slope * rows[i, j]
        else:
            for j in range(size):
                gradient[j] += slope * rows[i, j]
    _add_penalty(theta, objective.l2, gradient)


@kernel(_nrt=False)
def _rule_steps(
    objective: Objective,
    batches: Batches,
    method: Method,
    theta: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    step: int,
    until: int,
) -> None:
    """The steps up to `until`, all within one epoch. With the full batch, `gradient` is ready."""
    batch = step % batches.per_epoch
    for t in range(step + 1, until + 1):
        if batches.per_epoch > 1:
            _batch_gradient(objective, batches, batch, theta, gradient)
            batch += 1
        apply_rule(method.code, len(theta), theta, gradient, rate, t, method.state, method.knobs)


@kernel(fastmath=SUMS, _nrt=False)
def _logistic_hessian(objective: Objective, theta: np.ndarray, hessian: np.ndarray) -> None:
    rows, size = objective.rows, len(theta)
    for j in range(size):
        for k in range(size):
            hessian[j, k] = 2 * objective.l2 * (j == k > 0)
    for i in range(len(rows)):
        doubt = _row_slope(-abs(_score(rows, i, theta)), 0.0, True)
        for j in range(size):
            bend = objective.weight * doubt * (1 - doubt) * rows[i, j]
            for k in range(size):
                hessian[j, k] += bend * rows[i, k]


@kernel(_nrt=True)
def _search_step(
    objective: Objective,
    method: Method,
    theta: np.ndarray,
    loss: float,
    gradient: np.ndarray,
    hessian: np.ndarray,
    rate: float,
) -> int:
    code, state, knobs = method.code, method.state, method.knobs
    if code == NEWTON and objective.logistic:
        _logistic_hessian(objective, theta, hessian)
    return guided_step(code, measure, objective, theta, loss, gradient, hessian, rate, state, knobs)


@kernel(_nrt=False)
def advance(
    objective: Objective,
    batches: Batches,
    method: Method,
    ending: Ending,
    record: Record,
    theta: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray | None,
    until: int,
    finish: bool,
) -> int:
    """Descend until step `until`, or to the end. `finish` makes that step the last.

    The stop rules and the schedule look once an epoch. `hessian` is None for the rules that take
    batches, which spares compiling the others until someone uses them.
    """
    counts, carried, per_epoch = record.counts, record.carried, batches.per_epoch
    step, kept, due = counts[0], counts[1], counts[2]
    status, loss, rate = RUNNING, 0.0, carried[0]
    while step < until or finish or step == ending.epochs * per_epoch:
        epoch, batch = divmod(step, per_epoch)
        if finish or epoch == ending.epochs:
            status = OUT_OF_STEPS
        if batch == 0 or step == due or finish:
            loss = measure(objective, theta, gradient)
            level, size = True, 0.0
            for j in range(len(theta)):
                level &= abs(gradient[j]) <= ending.gradient[j]
                size += abs(gradient[j]) + abs(theta[j])
            if not loss + size < math.inf:
                status = RAN_AWAY
                break
            if loss > ending.runaway:
                status = RAN_AWAY
            elif batch == 0 and (level or abs(loss - carried[1]) < ending.loss_change):
                status = STOPPED
        if batch == 0 and status == RUNNING:
            knobs, memory = method.schedule_knobs, method.schedule_memory
            share = rate_share(method.schedule, knobs, epoch, ending.epochs, loss, memory)
            rate, carried[1] = method.lr * share, loss
            if per_epoch > 1:
                shuffle(batches.order, batches.dice)
        if step == due or status != RUNNING:
            for j in range(len(theta)):
                record.path[kept, j], record.gradients[kept, j] = theta[j], gradient[j]
            record.loss[kept], record.rates[kept], record.steps[kept] = loss, rate, step
            kept, due = kept + 1, max(next_kept(step), step + record.gap)
        if status != RUNNING:
            break
        pause = min(until, due, step - batch + per_epoch)
        if hessian is None:
            _rule_steps(objective, batches, method, theta, gradient, rate, step, pause)
        else:
            counts[3] += _search_step(objective, method, theta, loss, gradient, hessian, rate)
        step = pause
    counts[0], counts[1], counts[2], carried[0] = step, kept, due, rate
    return status
