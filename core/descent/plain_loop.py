"""Descent in plain NumPy: any optimizer, any objective, any number of dimensions.

`walk` is the whole algorithm. `record` only decides when to stop, and keeps the record. Nothing
here is compiled; the compiled loops are faster copies of it, and are tested against it.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ..optimizers.guided import COLLAPSED, STEPPED, plain_guided_step, state_rows
from ..runs import Stop, next_kept
from ..runtime.budget import Budget
from .endings import BLEW_UP, BLOWN, FALLEN, FELL_AWAY, GOING, SETTLED, STOP_RULE, UNDEFINED
from .objective import Objective, curvature_of, is_outside
from .setup import Setup

MOST_TAKEN_APART = 10  # dimensions; with more, the rule's state at every step is not kept


class Step(NamedTuple):
    """Where step `t` has led, and how."""

    t: int
    theta: np.ndarray
    loss: float
    gradient: np.ndarray
    rate: float
    evaluations: int  # so far
    inner: tuple[np.ndarray, ...]  # the gradient as the rule got it, and the rule's state
    outcome: int = STEPPED


def walk(objective: Objective, theta: np.ndarray, lr: float, setup: Setup) -> Iterator[Step]:
    """The start, and then one step after another for ever. It always goes down: see `Negated`."""
    optimizer, knobs = setup.optimizer, tuple(setup.knobs.values())
    state: Any = np.zeros((state_rows(optimizer, len(theta)), len(theta)))
    random, share = np.random.default_rng(setup.seed), setup.schedule.shares(setup.max_steps)
    rate, evaluations, tries, outcome = lr, 0, 1, STEPPED
    inner: tuple[np.ndarray, ...] = ()

    for t in count():
        loss, gradient = objective.value(theta), objective.gradient(theta)
        yield Step(t, theta, loss, gradient, rate, evaluations, inner, outcome)

        rate, g = lr * share(t, loss), gradient
        if setup.noisy:
            g = g + setup.sign * setup.noise * random.standard_normal(len(theta))
        if optimizer.takes_batches:
            inner = (g, *state)
            theta, *state = optimizer.rule(theta, g, rate, np.float64(t + 1), *state, *knobs)
        else:  # it looks at the objective itself, and works in place
            hessian = curvature_of(objective, theta) if optimizer.needs_hessian else None
            theta, state = theta.copy(), state.copy()
            calls = _measure, _loss_at, objective
            tries, outcome = plain_guided_step(
                optimizer.code, *calls, theta, loss, g, hessian, rate, state, knobs
            )
            inner = (g, *state)
        evaluations += tries


def _loss_at(objective: Objective, theta: np.ndarray) -> float:
    return objective.value(theta)


def _measure(objective: Objective, theta: np.ndarray, gradient: np.ndarray) -> float:
    gradient[:] = objective.gradient(theta)
    return objective.value(theta)


class Trace(NamedTuple):
    """The record of a descent, a row for each step that was kept. See `Run` for the fields."""

    path: np.ndarray
    loss: np.ndarray
    gradients: np.ndarray
    rates: np.ndarray
    step_numbers: np.ndarray
    ending: int = GOING
    evaluations: int = 0
    inner: np.ndarray | None = None
    landed: np.ndarray | None = None  # the last point tried, where the numbers may not be finite


def follow(
    objective: Objective, start: np.ndarray, lr: float, setup: Setup, budget: Budget | None = None
) -> Trace:
    """Walk until the run ends."""
    return record(walk(objective, start, lr, setup), objective, setup, budget or Budget())


def record(steps: Iterator[Step], objective: Objective, setup: Setup, budget: Budget) -> Trace:
    """Take steps until the run ends. The trace is empty if the start's numbers are not finite."""
    kept: list[Step] = []
    leaving: list[Step] = []  # for each kept step, the one after it
    watch, due, ending = _Watch(objective, setup), 0, GOING
    slices = budget.slices(setup.max_steps, first=1)
    until = next(slices)
    with np.errstate(all="ignore"):
        for step in steps:
            ending = watch.ending(step)
            if watch.last is not step:
                break
            if len(leaving) < len(kept):
                leaving.append(
                    step if len(step.theta) <= MOST_TAKEN_APART else step._replace(inner=())
                )
            if step.t == due:
                kept.append(step._replace(inner=()))
                due = next_kept(step.t)
            if step.t == until:
                until = next(slices, until)
            if ending != GOING or step.t == until:
                break
    if (last := watch.last) is not None and kept[-1].t != last.t:
        kept.append(last)

    inner = None
    if leaving and leaving[0].inner:
        inner = np.array([*(row.inner for row in leaving), np.zeros_like(leaving[0].inner)])
    return Trace(
        path=np.array([row.theta for row in kept]),
        loss=np.array([row.loss for row in kept]),
        gradients=np.array([row.gradient for row in kept]),
        rates=np.array([row.rate for row in (*leaving, *kept[-1:])]),
        step_numbers=np.array([row.t for row in kept]),
        ending=ending,
        evaluations=last.evaluations if last else 0,
        inner=inner,
        landed=step.theta,
    )


class _Watch:
    """Looks at each step, and says whether the run ends there."""

    def __init__(self, objective: Objective, setup: Setup) -> None:
        self.objective, self.setup = objective, setup
        self.loss_change, self.gradient = (setup.stop or Stop()).pack()
        self.last: Step | None = None  # the latest step whose numbers were all finite
        self.reach, self.steepest = 1.0, 0.0

    def ending(self, step: Step) -> int:
        if step.t == 0:
            self.first = step
        first, before = self.first, self.last or step
        steep, travel = step.gradient @ step.gradient, abs(step.theta - first.theta).max()
        if not np.isfinite(step.loss + steep + travel):
            if np.isfinite(step.theta).all() and is_outside(self.objective, step.theta):
                return UNDEFINED
            fell = before.loss < first.loss if np.isnan(step.loss) else step.loss < before.loss
            return FELL_AWAY if fell else BLEW_UP

        self.last, self.steepest = step, max(self.steepest, steep)
        if step.t <= 1:
            self.reach = max(self.reach, abs(step.theta).max())
        if travel > self.reach * (BLOWN if step.loss > first.loss else FALLEN):
            return BLEW_UP if step.loss > first.loss else FELL_AWAY

        if step.outcome != STEPPED:
            return STOP_RULE if step.outcome == COLLAPSED else GOING
        if self.setup.stop is None:  # not at the start: noise or weight decay may yet move it
            stride = abs(step.theta - before.theta).max()
            stops = steep <= SETTLED**2 * self.steepest and stride <= SETTLED * travel
            stops |= stride == 0 and not (self.setup.optimizer.takes_batches or self.setup.noisy)
            return STOP_RULE if stops and step.t > 0 else GOING
        stops = step.t > 0 and abs(step.loss - before.loss) < self.loss_change
        return STOP_RULE if stops or abs(step.gradient).max() <= self.gradient else GOING
