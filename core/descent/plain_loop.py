"""Descent in plain NumPy: any optimizer, any objective, any number of dimensions.

`walk` is the whole algorithm. `record` only decides when to stop, and keeps the record. Nothing
here is compiled; the compiled loops are faster copies of it, and are tested against it.
"""

import math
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
MOST_ONE_BY_ONE = 4  # dimensions; NumPy takes as long over an array as over this many numbers


class Step(NamedTuple):
    """Where step `t` has led, and how."""

    t: int
    theta: np.ndarray
    loss: float
    gradient: np.ndarray
    rate: float
    evaluations: int  # so far
    inner: tuple[Any, ...]  # the gradient as the rule got it, then each row of the rule's state
    outcome: int = STEPPED


def walk(objective: Objective, theta: np.ndarray, lr: float, setup: Setup) -> Iterator[Step]:
    """The start, and then one step after another for ever. It always goes down: see `Negated`."""
    optimizer, knobs = setup.optimizer, tuple(setup.knobs.values())
    state: Any = np.zeros((state_rows(optimizer, len(theta)), len(theta)))
    random, share = np.random.default_rng(setup.seed), setup.schedule.shares(setup.max_steps)
    rate, evaluations, tries, outcome = lr, 0, 1, STEPPED
    inner: tuple[Any, ...] = ()
    noise, guided, rule = (
        setup.sign * setup.noise * setup.noisy,
        not optimizer.takes_batches,
        optimizer.rule,
    )

    for t in count():
        loss, gradient = objective.value(theta), objective.gradient(theta)
        yield Step(t, theta, loss, gradient, rate, evaluations, inner, outcome)

        rate, g = lr * share(t, loss), gradient
        if noise:
            g = g + noise * random.standard_normal(len(theta))
        if not guided:
            inner, clock = (g, *state), t + 1.0
            if len(theta) > MOST_ONE_BY_ONE:
                theta, *state = rule(theta, g, rate, clock, *state, *knobs)
            else:
                each = zip(theta.tolist(), g.tolist(), *state, strict=False)
                stepped = [rule(x, slope, rate, clock, *kept, *knobs) for x, slope, *kept in each]
                places, *state = zip(*stepped, strict=False)
                theta = np.array(places)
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
    kept: list[Any] = []  # t, θ, loss and gradient in turn: tuples would keep the collector busy
    rates: list[float] = []  # these two are of the step that leaves each of those
    inners: list[Any] = []
    watch, due, ending = _Watch(objective, setup), 0, GOING
    slices = budget.slices(setup.max_steps, first=1)
    until = next(slices)
    with np.errstate(all="ignore"):
        for step in steps:
            ending = watch.ending(step)
            if watch.last is not step:
                break
            if 4 * len(rates) < len(kept):
                rates.append(step.rate)
                inners += step.inner if len(step.theta) <= MOST_TAKEN_APART else ()
            if step.t == due:
                kept += step[:4]
                due = next_kept(step.t)
            if step.t == until:
                until = next(slices, until)
            if ending != GOING or step.t == until:
                break
    if (last := watch.last) is not None:
        kept += last[:4] * (kept[-4] != last.t)
    times, path, losses, gradients = (np.array(kept[k::4]) for k in range(4))

    inner = None
    if inners:
        inner = np.array(inners).reshape(len(rates), -1, path.shape[1])
        inner = np.concatenate([inner, np.zeros_like(inner[:1])])
    return Trace(
        path=path,
        loss=losses,
        gradients=gradients,
        rates=np.array([*rates, last.rate] if last else []),
        step_numbers=times,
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
        self.reach, self.steepest, self.well_within = 1.0, 0.0, 0.0
        self.may_stick = not (setup.optimizer.takes_batches or setup.noisy)  # by finding no step

    def ending(self, step: Step) -> int:
        if step.t == 0:
            self.first = step
        theta, loss, before = step.theta, step.loss, self.last or step
        steep = step.gradient.dot(step.gradient)
        # Most steps are plainly finite and not far out, which one product shows.
        if step.t > 1 and math.isfinite(loss + steep) and theta.dot(theta) < self.well_within:
            self.last = step
        elif (ending := self._runaway(step, steep)) != GOING:
            return ending
        self.steepest = max(self.steepest, steep)

        if step.outcome != STEPPED:
            return STOP_RULE if step.outcome == COLLAPSED else GOING
        if self.setup.stop is not None:
            stops = step.t > 0 and abs(loss - before.loss) < self.loss_change
            level = self.gradient >= 0 and abs(step.gradient).max() <= self.gradient
            return STOP_RULE if stops or level else GOING
        if step.t == 0:  # noise or weight decay may yet move it
            return GOING
        stops = self.may_stick and (theta == before.theta).all()
        if steep <= SETTLED**2 * self.steepest:
            stops |= abs(theta - before.theta).max() <= SETTLED * self._travel(step)
        return STOP_RULE if stops else GOING

    def _travel(self, step: Step) -> float:
        return abs(step.theta - self.first.theta).max()

    def _runaway(self, step: Step, steep: float) -> int:
        first, before, travel = self.first, self.last or step, self._travel(step)
        if not math.isfinite(step.loss + steep + travel):
            if np.isfinite(step.theta).all() and is_outside(self.objective, step.theta):
                return UNDEFINED
            fell = before.loss < first.loss if np.isnan(step.loss) else step.loss < before.loss
            return FELL_AWAY if fell else BLEW_UP

        self.last = step
        if step.t <= 1:
            self.reach = max(self.reach, abs(step.theta).max())
            self.well_within = np.square(self.reach * BLOWN / 2)
        if travel > self.reach * (BLOWN if step.loss > first.loss else FALLEN):
            return BLEW_UP if step.loss > first.loss else FELL_AWAY
        return GOING
