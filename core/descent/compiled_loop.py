"""`plain_loop`, compiled for formulas of one or two variables. It moves a block of runs side by
side; a single run is a block of one.

Each run has a lane: one column of the formula's registers, of the rule's state and of `LANES`.
A run that ends is swapped behind those still going, which therefore always fill the first columns.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..formula.evaluator import evaluate, evaluate_one, is_undefined
from ..optimizers.dispatch import apply_rule
from ..optimizers.guided import COLLAPSED, STEPPED, guided_step
from ..runs import next_kept
from ..runtime.jit import kernel
from ..schedules import CONSTANT, MEMORY, PLATEAU, rate_share
from .endings import (
    BLEW_UP,
    BLOWN,
    FALLEN,
    FELL_AWAY,
    GOING,
    GREW,
    SETTLED,
    SHORTEST_WINDOW,
    STOP_RULE,
    TURNED,
    UNDEFINED,
)

WIDTH = 1024
PITCH = WIDTH + 8  # rows a power of two apart would fight over the same lines of the cache

# With one variable, y repeats x. An ascent is the descent of the negated function.
# fmt: off
_FIELDS = (
    "run", "lr", "rate", "steps", "ending", "verdict",
    "evaluations", "outcome",            # of a guided rule: those beyond one a step; see `STEPPED`
    "x0", "y0", "loss0", "gx0", "gy0",   # the start
    "x", "y", "loss", "gx", "gy",        # the last point at which everything was finite
    "loss_before", "stride",             # the loss one step earlier; the length of that step
    "reach",                             # the size of the start and of the first step
    "steepest", "steep_before",          # the squared gradient: its peak; and one step earlier
    "overshoot", "growing",              # whether the gradient turned round; steps it has grown
    "high", "low", "bounces",            # the loss in the latest window of steps
    "old_high", "old_low", "old_bounces",  # and in the window before
    "arrival",                           # the step from which the loss has been at most `target`
)
# fmt: on
# Fields at fixed distances, which lets the compiler work on several lanes in one instruction.
LANES = np.dtype([(name, float, PITCH) for name in _FIELDS])

GOING_COUNT, STEP, KEPT, DUE, WINDOW_END = range(5)  # the cells of a block's `clock`


class LoopSettings(NamedTuple):
    """What all the runs of a block share."""

    d: int
    sign: float  # −1 to ascend
    optimizer: int
    slots: int  # the rows of state that it uses
    guided: bool  # it steps by `guided_step`, and not by `apply_rule`
    needs_hessian: bool
    schedule: int
    max_steps: int
    default_stop: bool
    loss_change: float
    gradient: float
    target: float  # a loss; see the field "arrival"
    watch_from: int  # before this step, only whether a run has run away is of interest
    noisy: bool


@kernel(forceinline=True, inner=True)
def _observe(lanes: Any, r: np.ndarray, n: int, t: int, plan: LoopSettings, closely: bool) -> int:
    """Take note of where step t has led, and count the runs that end there.

    It has no branches once `closely` is known, so that it can do eight lanes at a time.
    """
    d, sign, ended = plan.d, plan.sign, 0
    loss_change = plan.loss_change if t > 0 else -1.0
    for i in range(n):
        x, y = r[0, i], r[d - 1, i]
        loss, gx, gy = sign * r[d, i], sign * r[d + 1, i], sign * r[2 * d, i]
        old_x, old_y, old_loss = lanes.x[i], lanes.y[i], lanes.loss[i]
        steep = gx * gx + gy * gy
        finite = abs(x) + abs(y) + abs(loss) + steep < math.inf
        travel = max(abs(x - lanes.x0[i]), abs(y - lanes.y0[i]))
        lanes.x[i], lanes.y[i] = (x if finite else old_x), (y if finite else old_y)
        lanes.loss[i] = loss if finite else old_loss

        stops = False
        if closely:
            old_gx, old_gy = lanes.gx[i], lanes.gy[i]
            stride = max(abs(x - old_x), abs(y - old_y))
            old_steep = old_gx * old_gx + old_gy * old_gy
            overshoot = gx * old_gx + gy * old_gy < TURNED * min(steep, old_steep)
            grew = overshoot & (steep > lanes.steep_before[i] * GREW)
            steepest = max(lanes.steepest[i], steep)

            lanes.gx[i], lanes.gy[i], lanes.loss_before[i] = gx, gy, old_loss
            lanes.stride[i], lanes.overshoot[i], lanes.steepest[i] = stride, overshoot, steepest
            lanes.growing[i] = lanes.growing[i] + 1 if grew else 0.0
            lanes.steep_before[i] = old_steep
            lanes.high[i], lanes.low[i] = max(lanes.high[i], loss), min(lanes.low[i], loss)
            lanes.bounces[i] += 1.0 if overshoot | (loss > old_loss) else 0.0
            lanes.arrival[i] = lanes.arrival[i] if loss <= plan.target else t + 1.0

            settled = (steep <= SETTLED**2 * steepest) & (stride <= SETTLED * travel)
            stops = plan.default_stop & settled
            stops |= abs(loss - old_loss) < loss_change
            stops |= max(abs(gx), abs(gy)) <= plan.gradient

        reach = lanes.reach[i] * (BLOWN if loss > lanes.loss0[i] else FALLEN)
        ending = float(STOP_RULE) if stops else float(GOING)
        ending = ending if finite & (travel <= reach) else float(BLEW_UP)  # `_retire` looks closer
        lanes.ending[i] = ending
        ended += ending != GOING
    return ended


@kernel(inline="always")
def _begin(lanes: Any, r: np.ndarray, n: int, d: int, sign: float) -> None:
    for i in range(n):
        lanes.x0[i] = lanes.x[i] = r[0, i]
        lanes.y0[i] = lanes.y[i] = r[d - 1, i]
        lanes.loss0[i] = lanes.loss[i] = lanes.high[i] = lanes.low[i] = sign * r[d, i]
        lanes.gx0[i] = lanes.gx[i] = sign * r[d + 1, i]
        lanes.gy0[i] = lanes.gy[i] = sign * r[2 * d, i]
        lanes.reach[i] = 1.0


@kernel(inline="always")
def _open_window(lanes: Any, n: int, t: int, max_steps: int) -> int:
    """Start a new window after step t, and say where it ends. Each is a quarter of the run."""
    for i in range(n):
        lanes.old_high[i], lanes.old_low[i] = lanes.high[i], lanes.low[i]
        lanes.old_bounces[i] = lanes.bounces[i]
        lanes.high[i], lanes.low[i], lanes.bounces[i] = -math.inf, math.inf, 0.0
    end = max_steps
    while end - max(SHORTEST_WINDOW, end // 4) > t:
        end -= max(SHORTEST_WINDOW, end // 4)
    return end


@kernel(inner=True)
def _loss_at(problem: Any, point: np.ndarray) -> float:
    code, r, sign = problem
    for j in range(len(point)):
        r[j, 0] = point[j]
    evaluate_one(code, r)
    return sign * r[len(point), 0]


@kernel(inner=True)
def _objective(problem: Any, point: np.ndarray, gradient: np.ndarray) -> float:
    loss, (_, r, sign) = _loss_at(problem, point), problem
    for j in range(len(point)):
        gradient[j] = sign * r[len(point) + 1 + j, 0]
    return loss


@kernel(_nrt=True, inner=True)
def _guide(
    plan: LoopSettings,
    lanes: Any,
    n: int,
    programs: Any,
    r: np.ndarray,
    gradients: np.ndarray,
    state: np.ndarray,
    knobs: Any,
) -> None:
    """The rules that need the objective take their runs one at a time."""
    code, hessian_code, scratch, hessian_scratch = programs
    d, width, slots = plan.d, r.shape[1], plan.slots
    theta, g, hessian, own = np.empty(d), np.empty(d), np.empty((d, d)), np.empty((slots, d))
    for i in range(n):
        for j in range(d):
            theta[j] = hessian_scratch[j, 0] = r[j, i]
            g[j] = gradients[j * width + i]
            for slot in range(slots):
                own[slot, j] = state[slot, j * width + i]
        if plan.needs_hessian:
            evaluate_one(hessian_code, hessian_scratch)
            for j in range(d * d):
                hessian[j // d, j % d] = plan.sign * hessian_scratch[2 * d + 1 + j, 0]
        problem, loss, rate = (code, scratch, plan.sign), lanes.loss[i], lanes.rate[i]
        tries, lanes.outcome[i] = guided_step(
            plan.optimizer, _objective, _loss_at, problem, theta, loss, g, hessian, rate, own, knobs
        )
        lanes.evaluations[i] += tries - 1
        for j in range(d):
            r[j, i] = theta[j]
            for slot in range(slots):
                state[slot, j * width + i] = own[slot, j]


@kernel(inline="always")
def _name_failure(lanes: Any, i: int, code: np.ndarray, r: np.ndarray, plan: LoopSettings) -> int:
    """Why the numbers of lane i stopped being finite."""
    d = plan.d
    if math.isfinite(r[0, i] + r[d - 1, i]) and is_undefined(code, r, i):
        return UNDEFINED
    if math.isnan(r[d, i]):
        return FELL_AWAY if lanes.loss[i] < lanes.loss0[i] else BLEW_UP
    return FELL_AWAY if plan.sign * r[d, i] < lanes.loss[i] else BLEW_UP


@kernel(_nrt=False, inner=True)
def _retire(plan: LoopSettings, code: np.ndarray, arrays: Any, n: int, t: int) -> int:
    """Move the runs that have ended behind the others, and say how many of those there are."""
    records, table, _, r, _, _, state, rates, plateaus, _ = arrays
    lanes, d, width, i = records[0], plan.d, r.shape[1], n
    while True:
        i -= 1
        while i >= 0 and lanes.ending[np.uintp(i)] == GOING:
            i -= 1
        if i < 0:
            return n
        lanes.steps[i] = t
        size = abs(r[0, i]) + abs(r[d - 1, i]) + abs(r[d, i])
        if not size + (r[d + 1, i] ** 2 + r[2 * d, i] ** 2) < math.inf:
            lanes.steps[i] = max(t - 1, 0)
            lanes.ending[i] = _name_failure(lanes, i, code, r, plan)
        elif lanes.ending[i] == BLEW_UP and lanes.loss[i] <= lanes.loss0[i]:
            lanes.ending[i] = FELL_AWAY
        n -= 1
        for k in range(len(_FIELDS)):
            table[k, i], table[k, n] = table[k, n], table[k, i]
        for k in range(2 * d + 1):
            r[k, i] = r[k, n]
        for k in range(MEMORY if plan.schedule == PLATEAU else 0):
            plateaus[i, k] = plateaus[n, k]
        for j in range(d):
            rates[j * width + i] = rates[j * width + n]
            for slot in range(plan.slots):
                state[slot, j * width + i] = state[slot, j * width + n]


@kernel(_nrt=False)  # it allocates nothing, so need not count references
def advance(
    plan: LoopSettings,
    programs: Any,
    arrays: Any,
    all_knobs: Any,
    noise: Any,
    until: int,
    many: Any,
) -> int:
    """Go on to step `until`, and say how many runs are still going. A later call resumes.

    `noise` has a row for each step of this call. Lane 0 is written to `record`, if that has room.
    `many` is None for a block of one, which is compiled apart, without the preparations for many.
    """
    knobs, schedule_knobs = all_knobs
    records, _, clock, r, theta, g, state, rates, plateaus, record = arrays
    lanes, code, d, width = (
        records[0],
        programs[0],
        plan.d,
        np.intp(1) if many is None else r.shape[1],
    )
    n, t, first = clock[GOING_COUNT], clock[STEP], max(clock[STEP], 0)
    guided = plan.guided

    while n > 0 and t < until:
        n = np.intp(1) if many is None else n
        if t >= 0:
            if t == clock[WINDOW_END]:
                clock[WINDOW_END] = _open_window(lanes, n, t, plan.max_steps)
            if t == 0 or plan.schedule != CONSTANT:
                share = 1.0
                for i in range(n):
                    if i == 0 or plan.schedule == PLATEAU:
                        loss, memory = lanes.loss[i], plateaus[i]
                        share = rate_share(
                            plan.schedule, schedule_knobs, t, plan.max_steps, loss, memory
                        )
                    lanes.rate[i] = rates[i] = rates[(d - 1) * width + i] = lanes.lr[i] * share
            for j in range(d if plan.noisy or plan.sign < 0 else 0):  # or `g` is part of `r`
                jolt = noise[t - first, j] if plan.noisy else 0.0
                for i in range(n):
                    g[np.uintp(j * width + i)] = plan.sign * (r[d + 1 + j, i] + jolt)

            # A column of the record: step, rate, θ, loss, gradient, gradient with noise, state.
            kept = clock[KEPT] - 1
            column = kept if kept >= 0 and record[0, kept] == t else -1
            if column >= 0:
                record[1, column] = lanes.rate[0]
                for j in range(d):
                    record[2 * d + 3 + j, column] = g[j]
            if guided:
                _guide(plan, lanes, n, programs, r, g, state, knobs)
            if column >= 0:
                for slot in range(plan.slots):
                    for j in range(d):
                        record[3 * d + 3 + slot * d + j, column] = state[slot, j]
            # When every column is in use, the rows of x and y are as good as one.
            rows, length = (1, d * width) if n == width else (d, n)
            for j in range(rows):
                span = j * width, j * width + length
                apply_rule(plan.optimizer, span, theta, g, rates, t + 1, state, knobs)

        t += 1
        if n == 1:
            evaluate_one(code, r)
        else:
            evaluate(code, r, n)
        if t == 0:
            _begin(lanes, r, n, d, plan.sign)
        if t <= 1:
            for i in range(n):
                lanes.reach[i] = max(lanes.reach[i], abs(r[0, i]), abs(r[d - 1, i]))
        if t < plan.watch_from:
            ended = _observe(lanes, r, n, t, plan, np.bool_(False))
        else:
            ended = _observe(lanes, r, n, t, plan, np.bool_(True))
        if t == 0 or guided:
            for i in range(n):
                if t == 0 and plan.default_stop and lanes.ending[i] == STOP_RULE:
                    lanes.ending[i] = GOING  # noise or weight decay may yet move it
                stuck = guided and t > 0 and lanes.stride[i] == 0 and not plan.noisy
                if lanes.outcome[i] != STEPPED and lanes.ending[i] != BLEW_UP:
                    lanes.ending[i] = STOP_RULE if lanes.outcome[i] == COLLAPSED else GOING
                    ended = 1
                elif stuck and plan.default_stop:
                    lanes.ending[i], ended = STOP_RULE, 1

        if t == clock[DUE] and record.size > 0 and lanes.ending[0] == GOING:
            record[0, clock[KEPT]] = t
            for j in range(2 * d + 1):
                record[2 + j, clock[KEPT]] = r[j, 0]
            clock[KEPT], clock[DUE] = clock[KEPT] + 1, next_kept(t)

        if ended:
            n = _retire(plan, code, arrays, n, t)

    for i in range(n):
        lanes.steps[i] = t
    clock[GOING_COUNT], clock[STEP] = n, t
    return n
