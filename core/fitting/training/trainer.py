"""One run on a prepared problem."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ...errors import InputError
from ...optimizers.guided import state_rows
from ...optimizers.table import PLAIN_DESCENT, find_optimizer
from ...runs import FULL_RECORD, Stop, check_stop, record_size
from ...runtime.budget import Budget, Progress
from ...runtime.compiling import FITS, FITS_BY_SEARCH
from ...schedules import MEMORY
from ..data.columns import Array
from ..data.design import EPSILON
from ..models.accuracy import FINE, finest
from ..models.loss import LONG_BLOCK
from ..models.preparing import SEED, prepare_again
from ..models.problem import Problem
from ..report.result import Fit
from . import compiled_loop
from .batches import first_dice
from .history import FitRun
from .plans import TrainingPlan, habits, make_plan, start_of, step_seconds, suited_optimizer

SETTLED = 1e-9  # the default run stops when no coefficient can be off by more than this share
RUNAWAY = 1e50  # times the first loss
FADE = 0.01  # a long run of batches keeps steps this share apart
WATCH = 0.1  # a short one keeps all, and looks this share apart whether it has run away
LONG = 2 * LONG_BLOCK  # rows, whose loss is worth measuring on all the cores
NETWORK_STEPS = 1000  # a network's run of batches keeps every step if it has no more
MOST_RECORDED = 4_000_000  # numbers in a network's path
FEW_CELLS = 5000  # of rows, which the interpreter reads in about 10 ms
RECORD_CELLS = 1e9  # of work for measuring the loss between the ends of epochs


def train(
    problem: Problem,
    *,
    optimizer: str | None = None,
    lr: float | None = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    start: Any = None,
    init: str | None = None,
    stop: Stop | None = None,
    knobs: Any = None,
    schedule: Any = None,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Descend. The arguments are those of `fit`; `seed` is the problem's unless given."""
    seed = int(SEED.check("seed", problem.settings["seed"] if seed is None else seed))
    if optimizer is None:
        free = all(each is None for each in (lr, batch_size, epochs, start, stop, knobs, schedule))
        optimizer = suited_optimizer(problem) if free or problem.hidden else PLAIN_DESCENT.name
    given: dict[str, Any] = {"optimizer": find_optimizer(optimizer).name, "lr": lr}
    given |= {"knobs": knobs, "schedule": schedule}
    given |= {"batch_size": batch_size, "epochs": epochs, "start": start, "stop": check_stop(stop)}
    given |= {"seed": seed} | ({"init": init} if problem.hidden else {})
    theta = start_of(problem, given)
    plan = make_plan(problem, theta, given)

    budget, steps = Budget(progress), plan.epochs * plan.per_epoch
    record = _record(problem, plan, steps)
    status = _descend(problem, plan, theta, stop, seed, record, budget)
    made, kept = record.counts[:2]
    if kept == 0:
        raise InputError("fit.start_overflows")
    if kept <= made <= FULL_RECORD < steps and not budget.cut_short:  # short after all
        shorter = _record(problem, plan, int(record.steps[kept - 1]))
        if shorter.dense:
            record = shorter
            _descend(problem, plan, theta, stop, seed, record, Budget())
    again = partial(train_again, problem, given)
    run = FitRun(problem, plan, given, record, status, budget.cut_short, again)
    return Fit(problem, plan, run, again)


def train_again(
    problem: Problem,
    given: Mapping[str, Any],
    changes: Mapping[str, Any],
    progress: Progress | None = None,
) -> Fit:
    """The run that had the settings `given`, with changes to them or to its problem."""
    run = {name: changes.get(name, given.get(name)) for name in (*given, "init")}
    data = {name: value for name, value in changes.items() if name not in run}
    return train(prepare_again(problem, data, progress), **run, progress=progress)


def _descend(
    problem: Problem,
    plan: TrainingPlan,
    start: Array,
    stop: Stop | None,
    seed: int,
    record: compiled_loop.Record,
    budget: Budget,
) -> int:
    batches, method = _batches(problem, plan, seed), _method(problem, plan)
    objective, ending = problem.compiled(), _ending(problem, plan, start, stop)
    curved = plan.optimizer.needs_hessian and not problem.quadratic
    hessian = None if plan.optimizer.takes_batches else problem.bound.hessian.copy()
    if curved:
        hessian = np.empty((problem.size, problem.size))
    theta, gradient = start.copy(), np.empty(problem.size)
    given = (objective, batches, method, ending, record, theta, gradient, hessian)
    work, part = (compiled_loop.advance, *given), FITS if hessian is None else FITS_BY_SEARCH
    few = _interpreted_steps(problem, plan)

    first = math.ceil(0.02 / step_seconds(problem, plan.optimizer, plan.batch_size))
    long = plan.per_epoch == 1 and len(problem.whole) >= LONG
    for until in budget.slices(record.last, first):
        # What NumPy's products or several cores do faster is done between single steps.
        for step in range(min(record.counts[0] + 1, until) if curved or long else until, until + 1):
            loss = math.nan
            if long:
                loss, gradient[:] = problem.measure(theta)
            if curved and hessian is not None:
                hessian[:] = problem.curvature(theta)
            for end, small in part.stretches(int(record.counts[0]), step, few):
                if status := part.call(*work, loss, end, False, small=small):
                    return status
    return part.call(*work, math.nan, until, True, small=few > 0)


def _interpreted_steps(problem: Problem, plan: TrainingPlan) -> int:
    """The steps to take at a time until the loop is compiled; none if the fit must wait for that.

    Interpreted sums round differently. Only a linear rule on a parabola cannot turn that into
    another run.
    """
    if not (problem.quadratic and plan.optimizer.linear) or problem.count > FEW_CELLS:
        return 0
    return FEW_CELLS // ((plan.batch_size if plan.per_epoch > 1 else problem.size) * problem.size)


def _batches(problem: Problem, plan: TrainingPlan, seed: int) -> compiled_loop.Batches:
    rows = problem.rows if plan.per_epoch > 1 else problem.condensed
    order = np.arange(len(rows), dtype=np.uint32)
    return compiled_loop.Batches(rows, order, first_dice(seed), plan.batch_size, plan.per_epoch)


def _method(problem: Problem, plan: TrainingPlan) -> compiled_loop.Method:
    knobs = np.array([*plan.knobs.values()], float)
    state = np.zeros((state_rows(plan.optimizer, problem.size), problem.size))
    schedule = (plan.schedule.code, plan.schedule.pack(), np.zeros(MEMORY))
    return compiled_loop.Method(plan.optimizer.code, float(plan.lr), knobs, state, *schedule)


def _ending(
    problem: Problem, plan: TrainingPlan, theta: Array, stop: Stop | None
) -> compiled_loop.Ending:
    loss_change, gradient = (stop or Stop()).pack()
    if stop is None and plan.optimizer.never_climbs and plan.optimizer.has_rate:
        loss_change = math.ulp(0.0)  # backtracking goes by losses, and can do no more once they tie
    level = _settled(problem, plan) if stop is None else np.full(problem.size, gradient)
    yardstick = max(problem.value(theta), problem.loss_at_zero, 1e-250)
    return compiled_loop.Ending(plan.epochs, loss_change, level, min(RUNAWAY * yardstick, 1e300))


def _settled(problem: Problem, plan: TrainingPlan) -> Array:
    """The default stop rule: a gradient so small that the coefficients have settled.

    The distance to the minimum is at most |gradient| over the flattest curvature. But rounding
    keeps a gradient from getting as small as it likes, and makes a small enough step do nothing.
    """
    if problem.exact is None:
        return np.zeros(problem.size)
    distance = SETTLED * finest(problem, FINE)
    size = abs(problem.exact)
    known = habits(plan.optimizer, plan.knobs)
    pace = max(problem.steepest, 1 / max(plan.lr * known.gain, 1e-100) if known else 0.0)
    rounding = (
        EPSILON / 2 * ((problem.by_output(size) @ abs(problem.bound.hessian)).ravel() + pace * size)
    )
    return np.maximum(distance * problem.flattest_at_minimum / problem.size**0.5, rounding)


def _record(problem: Problem, plan: TrainingPlan, steps: int) -> compiled_loop.Record:
    """Room for a run of so many steps. Batches do not stop to measure the loss often.

    A short run of them keeps every step, unless measuring them all afterwards would be too dear.
    """
    if problem.hidden:  # its loss is measured at the end of each epoch anyway
        gap = (
            1
            if steps <= min(NETWORK_STEPS, RECORD_CELLS // (problem.count * problem.size))
            else plan.per_epoch
        )
        gap *= min(record_size(steps), steps // gap) * problem.size // MOST_RECORDED + 1
    else:
        row = problem.size + 40 * problem.outputs * problem.model.classifies
        looks = max(20, RECORD_CELLS // (len(problem.whole) * row))
        gap = 1 if record_size(steps) <= looks else int(min(steps // looks + 1, plan.per_epoch))
    dense = plan.per_epoch > 1 and steps <= FULL_RECORD and gap == 1
    long = plan.per_epoch > 1 and steps > FULL_RECORD and not problem.hidden
    fade = WATCH if dense else FADE * long
    length = min(record_size(steps), steps // gap + 2)
    path, gradients = np.empty((length, problem.size)), np.empty((length, problem.size))
    kept = (path, np.empty(length), gradients, np.empty(length), np.empty(length, np.int64))
    counts, carried = np.zeros(5, np.int64), np.array([plan.lr, np.nan])
    return compiled_loop.Record(*kept, steps, gap, fade, dense, counts, carried)
