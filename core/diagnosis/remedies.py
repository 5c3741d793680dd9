"""Changes of settings that mend a failed run. Each is tried, and offered only if it converges."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..descent.engines import Engine, Survey
from ..descent.setup import Setup
from ..findings import Remedy
from ..optimizers.table import LR, OPTIMIZERS
from ..runs import FULL_RECORD
from ..runtime.budget import Budget
from ..schedules import find_schedule
from .verdicts import ENDLESS

LONGEST_TRIAL = 20_000
SECONDS = 3.0  # for all the trials of one run
NEARBY = (1.0, 0.9713, 1.0287)  # a rate that works only by a lucky landing fails beside itself
MOST_NUDGED = 10  # variables along which another start is tried

# The sentences of these blame long steps, so their remedies never raise the rate.
_STEPS_TOO_LONG = ("left_domain", "unbounded", "diverged", "oscillating")

# The kind of remedy, its fixed changes, and the rates or starts to try with them, best first.
Idea = tuple[str, dict[str, Any], str | None, Sequence[Any]]


class Failure(NamedTuple):
    verdict: str
    kind: str  # of its finding
    start: list[float]
    lr: float
    below: Survey | None  # what the run was making for


def find_remedies(engine: Engine, setup: Setup, failure: Failure) -> tuple[Remedy, ...]:
    """The first idea that works."""
    budget = Budget(lambda _: None, SECONDS)  # with a `progress`, it draws on a shared budget
    budget.allows_more(0.0)
    for kind, changes, varied, values in _ideas(setup, failure, *_scales(engine, setup, failure)):
        if not values:
            continue
        trial = _changed(setup, changes)
        shortened = trial.max_steps > LONGEST_TRIAL
        if shortened:
            trial = replace(trial, max_steps=LONGEST_TRIAL)
        starts = np.array(values if varied == "start" else [failure.start] * len(values))
        lrs = values if varied == "lr" else [changes.get("lr", failure.lr)] * len(values)
        if best := engine.best_trial(trial, starts, np.outer(lrs, NEARBY), budget):
            row, steps = best
            if varied:
                changes = changes | {varied: values[row]}
            if shortened and (steps == LONGEST_TRIAL or trial.schedule.name == "cosine"):
                changes = changes | {"max_steps": LONGEST_TRIAL}  # no more than was tried
            return (Remedy(f"run.{kind}", changes),)
        if not budget.allows_more(1.0):
            break
    return ()


def _scales(engine: Engine, setup: Setup, failure: Failure) -> tuple[float, float]:
    """The rate that is stable at the start and at the bottom, and the way between the two."""
    start, below = np.array(failure.start), failure.below
    surveys = [each for each in (engine.survey(start, 0.0, setup.sign), below) if each]
    points = [each.origin for each in surveys[:1]]
    points += [each.bottom for each in surveys[-1:] if each.found != ENDLESS]
    steepest = max((float(point.curvatures[-1]) for point in points), default=0.0)
    span = float(abs(points[-1].at - start).max()) if points else 0.0
    limit = setup.optimizer.stable_rate(steepest, setup.knobs) or math.inf
    return limit, span or max(float(abs(start).max()), 1.0)


def _changed(setup: Setup, changes: dict[str, Any]) -> Setup:
    fields = {name: value for name, value in changes.items() if name != "lr"}
    if "schedule" in fields:
        fields["schedule"] = find_schedule(fields["schedule"])
    if "optimizer" in fields:
        fields["optimizer"] = OPTIMIZERS[fields["optimizer"]]
    return replace(setup, **fields)


def _ideas(setup: Setup, failure: Failure, limit: float, span: float) -> Iterator[Idea]:
    """From the smallest change to the largest."""
    verdict, start, lr = failure.verdict, failure.start, failure.lr
    rates = _rates(setup, lr, limit, span)
    if verdict in _STEPS_TOO_LONG:
        rates = [rate for rate in rates if rate < lr]
    longer = {"max_steps": min(max(10 * setup.max_steps, 1000), LONGEST_TRIAL)}
    can_go_longer = longer["max_steps"] > setup.max_steps
    once = (None, [None])
    search = OPTIMIZERS["conjugate_gradient"]
    searching: dict[str, Any] = {"knobs": {}, "schedule": None, "stop": None, "noise": 0.0}
    searching |= {"optimizer": search.name, "lr": search.lr}
    searching |= {"max_steps": min(max(setup.max_steps, 100), 1000)}

    if verdict == "unbounded":
        if failure.kind == "escaped":
            yield "rate", {}, "lr", rates
        yield "descend" if setup.maximize else "ascend", {"maximize": not setup.maximize}, *once
        return
    if verdict == "saddle":
        if setup.optimizer.needs_hessian:  # it would come back from any start nearby
            yield "search", searching, *once
        yield "start", {}, "start", _nudged(start, span)
        return

    steady = setup.schedule.name == "constant"
    if verdict == "stalled" and not steady:
        yield "no_schedule", {"schedule": None}, *once
    if verdict == "oscillating" and setup.noise and steady:
        yield "decay", {"schedule": "cosine"}, *once
    if setup.optimizer.has_rate:
        yield "rate", {}, "lr", rates
    if verdict == "stalled" and not setup.optimizer.uses_gradient:
        yield "simplex_size", {}, "lr", [float(f"{span * share:.1g}") for share in (0.5, 0.05)]
    if verdict == "stalled" and setup.stop is not None:
        yield "default_stop", {"stop": None}, "lr", [lr, *rates]
    if verdict == "step_limit" and can_go_longer:
        yield "steps", longer, "lr", [lr, *rates[:3]]
    if verdict == "diverged" and math.isfinite(limit) and setup.max_steps < FULL_RECORD:
        yield "steps", {"max_steps": FULL_RECORD}, "lr", rates[:3]  # a stable rate may be slow
    if verdict == "oscillating" and steady:
        yield "decay_and_rate", {"schedule": "cosine"}, "lr", [lr, *rates]
    if setup.noisy:
        yield "no_noise", {"noise": 0.0}, "lr", [lr, *rates]
    yield "search", searching, *once
    if verdict == "stalled":
        yield "start", {}, "start", _nudged(start, span)


def _rates(setup: Setup, lr: float, limit: float, span: float) -> list[float]:
    """Round rates worth a try: below the stable limit, or else in scale with the way."""
    if not setup.optimizer.takes_batches:
        guesses = [setup.optimizer.lr, setup.optimizer.lr / 4]
        if setup.optimizer.never_climbs:  # a first try that is too long does no harm
            guesses += [lr * 10, lr * 1000]
    elif math.isfinite(limit):
        guesses = [limit * share for share in (0.5, 0.9, 0.25, 0.1, 0.03, 0.01)]
        guesses += [lr / 10, lr * 10]
    else:
        guesses = [span * share for share in (0.1, 0.03, 0.01, 0.002, 0.5)]
        guesses += [lr / 10, lr / 100, lr * 10]
    return [float(f"{min(max(guess, LR.low), LR.high):.2g}") for guess in guesses]


def _nudged(start: list[float], span: float) -> list[list[float]]:
    """Starts a little way off in each direction, and one much nearer the origin."""
    unit = 10.0 ** math.floor(math.log10(span))
    moves = [
        sign * share * unit * axis
        for share in (0.1, 1)
        for axis in np.eye(min(len(start), MOST_NUDGED), len(start))
        for sign in (1, -1)
    ]
    points = [*(start + move for move in moves), np.array(start) / 10]
    return [[float(f"{value:.12g}") for value in point] for point in points]
