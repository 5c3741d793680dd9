"""The compiled loop of a fit. See `models/compiled_loss.py` for the loss that it descends."""

import math
from typing import NamedTuple

import numpy as np

from ...optimizers.dispatch import apply_rule
from ...optimizers.guided import COLLAPSED, RESHAPED, guided_step
from ...optimizers.rules import gd
from ...optimizers.table import PLAIN_DESCENT
from ...runs import next_kept
from ...runtime.jit import kernel
from ...schedules import rate_share
from ..models.compiled_loss import CompiledLoss, add_row, dot, estimate, measure, row_slope
from ..networks.compiled_layers import FUSED

RUNNING, OUT_OF_STEPS, STOPPED, RAN_AWAY = range(4)
GD = PLAIN_DESCENT.code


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
    last: int  # the last step that it has room for
    gap: int  # the fewest steps from one record to the next
    fade: float  # and this share of the steps so far besides
    dense: bool  # the path and the rates keep every step too, unmeasured, in the row of its number
    counts: np.ndarray  # steps made, records made, the next due, extra evaluations, the outcome
    carried: np.ndarray  # this epoch's rate, and the loss at its start


@kernel(_nrt=False)
def shuffle(order: np.ndarray, dice: np.ndarray) -> None:
    """Fisher and Yates's shuffle, with the top 32 bits of Knuth's MMIX generator for dice."""
    state, half = dice[0], np.uint64(32)
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        j = ((state >> half) * np.uint64(i + 1)) >> half
        order[i], order[j] = order[j], order[i]
    dice[0] = state


@kernel(forceinline=True, _nrt=False)
def _keep_step(record: Record, step: int, rate: float, theta: np.ndarray) -> None:
    """Note the rate of the step that left from `step`, and where it led."""
    if record.dense:
        record.rates[step] = rate
        for j in range(np.uint64(len(theta))):
            record.path[np.uint64(step + 1), j] = theta[j]


@kernel(fastmath=FUSED, _nrt=False)
def _plain_row_steps(
    objective: CompiledLoss,
    batches: Batches,
    record: Record,
    theta: np.ndarray,
    rate: float,
    step: int,
    until: int,
) -> None:
    """gd on one row a step, with one score and no penalty: the move is a multiple of the row.

    The next score is taken before the move and then corrected, so as not to wait for it.
    """
    rows, order, size = batches.rows, batches.order, len(theta)
    weight, end = objective.weight * len(order), len(order) - 1
    first = step % len(order)
    score = dot(rows, order[first], theta)
    for k in range(first, first + until - step):
        i, following = order[k], order[min(k + 1, end)]
        slope = weight * row_slope(score, rows[i, size], objective.model)
        (move,) = gd(0.0, slope, rate, 1.0)
        score = dot(rows, following, theta) + move * dot(rows, following, rows[i, :size])
        add_row(theta, move, rows, i)
        _keep_step(record, step + k - first, rate, theta)


@kernel(_nrt=False)
def _rule_steps(
    objective: CompiledLoss,
    batches: Batches,
    method: Method,
    record: Record,
    theta: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    step: int,
    until: int,
) -> None:
    """The steps up to `until`, all within one epoch. With the full batch, `gradient` is ready."""
    first = step % batches.per_epoch * batches.size
    for t in range(step + 1, until + 1):
        if batches.per_epoch > 1:
            last = min(first + batches.size, len(batches.order))  # the last batch may be short
            estimate(objective, batches.rows, batches.order, first, last, theta, gradient)
            first = last
        apply_rule(method.code, len(theta), theta, gradient, rate, t, method.state, method.knobs)
        _keep_step(record, t - 1, rate, theta)


@kernel(_nrt=True, inner=True)
def _loss_at(objective: CompiledLoss, theta: np.ndarray) -> float:
    return measure(objective, theta, np.empty(len(theta)))


@kernel(_nrt=True)
def _search_step(
    objective: CompiledLoss,
    method: Method,
    theta: np.ndarray,
    loss: float,
    gradient: np.ndarray,
    hessian: np.ndarray,
    rate: float,
) -> tuple[int, int]:
    code, state, knobs = method.code, method.state, method.knobs
    return guided_step(
        code, measure, _loss_at, objective, theta, loss, gradient, hessian, rate, state, knobs
    )


@kernel(_nrt=False)
def advance(
    objective: CompiledLoss,
    batches: Batches,
    method: Method,
    ending: Ending,
    record: Record,
    theta: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray | None,
    known_loss: float,
    until: int,
    finish: bool,
) -> int:
    """Descend until step `until`, or to the end. `finish` makes that step the last.

    The stop rules and the schedule look once an epoch. `hessian` is None for the rules that take
    batches, which spares compiling the others until someone uses them. Unless `known_loss` is NaN,
    it and `gradient` are those at `theta` already.
    """
    counts, carried, per_epoch = record.counts, record.carried, batches.per_epoch
    step, kept, due = counts[0], counts[1], counts[2]
    one_score = objective.outputs == 1 and len(objective.sizes) == 0
    status, loss, rate = RUNNING, 0.0, carried[0]
    while step < until or finish or step == ending.epochs * per_epoch:
        epoch, batch = divmod(step, per_epoch)
        if finish or epoch == ending.epochs:
            status = OUT_OF_STEPS
        if batch == 0 or step == due or finish:
            known = step == counts[0] and not math.isnan(known_loss)
            loss = known_loss if known else measure(objective, theta, gradient)
            level, size = True, 0.0
            for j in range(len(theta)):
                level &= abs(gradient[j]) <= ending.gradient[j]
                size += abs(gradient[j]) + abs(theta[j])
            if not loss + size < math.inf:
                status = RAN_AWAY
                break
            if loss > ending.runaway:
                status = RAN_AWAY
            elif batch == 0 and counts[4] != RESHAPED:
                stops = level or abs(loss - carried[1]) < ending.loss_change
                status = STOPPED if stops or counts[4] == COLLAPSED else status
        if batch == 0 and status == RUNNING:
            knobs, memory = method.schedule_knobs, method.schedule_memory
            share = rate_share(method.schedule, knobs, epoch, ending.epochs, loss, memory)
            rate, carried[1] = method.lr * share, loss
            if per_epoch > 1:
                shuffle(batches.order, batches.dice)
        if step == due or status != RUNNING:
            kept = step if record.dense else kept
            for j in range(len(theta)):
                record.path[kept, j], record.gradients[kept, j] = theta[j], gradient[j]
            record.loss[kept], record.rates[kept], record.steps[kept] = loss, rate, step
            kept, due = kept + 1, max(next_kept(step), step + record.gap + int(step * record.fade))
        if status != RUNNING:
            break
        pause = min(until, due, step - batch + per_epoch)
        if hessian is not None:
            tries, counts[4] = _search_step(objective, method, theta, loss, gradient, hessian, rate)
            counts[3] += tries - 1
        elif method.code == GD and batches.size == 1 and one_score and objective.l2 == 0:
            _plain_row_steps(objective, batches, record, theta, rate, step, pause)
        else:
            _rule_steps(objective, batches, method, record, theta, gradient, rate, step, pause)
        step = pause
    counts[0], counts[1], counts[2], carried[0] = step, kept, due, rate
    return status
