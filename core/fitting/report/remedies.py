"""Changes of settings that mend a fit. Each is offered only where theory says it will work."""

import math
from collections.abc import Mapping
from decimal import ROUND_DOWN, Context
from typing import Any

import numpy as np

from ...errors import InputError
from ...findings import Remedy
from ...runs import NEAR
from ..data.columns import Array
from ..models.accuracy import CLOSE, finest
from ..models.preparing import prepare_again
from ..models.problem import Problem
from ..training.plans import TrainingPlan, batch_curvature, good_lr, habits, make_plan, step_seconds
from . import inspection
from .inspection import penalty_remedy

Settings = Mapping[str, Any]

LONGER: Settings = {"epochs": None, "stop": None, "schedule": None}
AUTOMATIC: Settings = {"lr": None, "knobs": None, **LONGER}
FULL_BATCH: Settings = {"batch_size": None, **AUTOMATIC}
PLAIN: Settings = {"optimizer": "gd", **FULL_BATCH}
NEWTON: Settings = {**PLAIN, "optimizer": "newton"}
EASY_FOR_ALL = 2000.0  # a condition number that every optimizer copes with
EASY_FOR_BATCHES = 200.0
EASY_FOR_SIMPLEX = 6  # coefficients; with many more it may collapse on the way
EASY_FOR_NEWTON = 1e12  # past it, the flattest curvature is lost in the rounding of the steepest
FAR = 1e6  # times the loss at zero
QUICK = 2.0  # seconds


def settle(problem: Problem, plan: TrainingPlan, given: Settings) -> tuple[Remedy, ...]:
    """Ways to reach the minimum, the smallest change first."""
    offers = []
    steady = habits(plan.optimizer, plan.knobs) is not None  # its own rate can come to rest
    if (standard := _better_scaled(problem)) is not None:
        ways = {"standardise": LONGER} if steady and plan.per_epoch == 1 else {}
        ways |= {"standardise_automatic": AUTOMATIC, "standardise_full_batch": FULL_BATCH}
        ways |= {"standardise_plain": PLAIN}
        if kind := next((k for k, way in ways.items() if _settles(standard, given, way)), None):
            offers.append(_remedy(kind, problem, given, ways[kind], scaling="standard"))
    if steady and plan.per_epoch == 1:
        offers += _if_it_settles("run_longer", problem, given, LONGER)
    offers += _if_it_settles("automatic", problem, given, AUTOMATIC)
    if plan.per_epoch > 1:
        same_rate = {"batch_size": None, **LONGER}
        kept = _if_it_settles("full_batch", problem, given, same_rate) if steady else []
        offers += kept or _if_it_settles("full_batch_automatic", problem, given, FULL_BATCH)
    if not plan.optimizer.plain and (plan.optimizer.adaptive or not offers):
        offers += _if_it_settles("plain", problem, given, PLAIN)
    offers = offers or [_last_resort(problem, given)]
    distinct = {repr(sorted(offer.changes.items())): offer for offer in reversed(offers)}
    return tuple(offer for offer in offers if offer in distinct.values())


def slow_down(problem: Problem, plan: TrainingPlan, given: Settings) -> tuple[Remedy, ...]:
    """The same for a rate that is too large, with a safe rate even where it will be slow."""
    offers = [offer for offer in settle(problem, plan, given) if offer.kind != "fit.run_longer"]
    if not habits(plan.optimizer, plan.knobs):
        return tuple(offers)
    lr = safe_rate(problem, plan, given)
    if plan.per_epoch == 1 and _settles(problem, given, {**LONGER, "lr": lr}):
        offers = [offer for offer in offers if offer.kind != "fit.automatic"]
        scaling_first = bool(offers) and inspection.scaling_lifts_the_limit(problem)
        offers.insert(int(scaling_first), _remedy("safe_rate", problem, given, LONGER, lr=lr))
    else:  # it ends the overshoot, but will be slow, or leave batches jittering
        epochs = max(1, 1000 // plan.per_epoch) if given["epochs"] is None else given["epochs"]
        offers.append(_remedy("stop_overshoot", problem, given, {"epochs": epochs}, lr=lr))
    return tuple(offers)


def safe_rate(problem: Problem, plan: TrainingPlan, given: Settings) -> float:
    """A good constant rate, rounded down to two digits."""
    lr = good_lr(problem, plan.optimizer.name, plan.batch_size, knobs=given["knobs"])
    return float(Context(prec=2, rounding=ROUND_DOWN).create_decimal(f"{lr:.12g}"))


def penalise(problem: Problem, given: Settings) -> tuple[Remedy, ...]:
    """L2 gives separable classes a best fit. It weighs columns alike only if they are scaled."""
    penalty = penalty_remedy(problem)
    scaling = {} if problem.scaling == "standard" else {"scaling": "standard"}
    mended = problem.changed(**penalty.changes, **scaling)
    ways = (way for way in (FULL_BATCH, PLAIN) if _settles(mended, given, way))
    how = next(ways, NEWTON)
    return (_remedy("l2", problem, given, how, **penalty.changes, **scaling),)


def like_scikit_learn(problem: Problem, given: Settings, l2: float) -> tuple[Remedy, ...]:
    """Its default penalty, which it lays on the weights of the features as they are given."""
    changes = {"l2": l2} | ({} if problem.scaling == "none" else {"scaling": "none"})
    other = problem.changed(**changes)
    ways = [way for way in (FULL_BATCH, PLAIN, NEWTON) if _settles(other, given, way)]
    return tuple(_remedy("scikit_learn", problem, given, way, **changes) for way in ways[:1])


def mends(problem: Problem, given: Settings, remedy: Remedy) -> bool:
    """Whether a change of the rows alone gives a converged fit."""
    try:
        other = prepare_again(problem, remedy.changes)
    except InputError:
        return False
    unlimited = all(given[name] is None for name in ("epochs", "stop", "start"))
    return unlimited and _settles(other, given, {})


def _last_resort(problem: Problem, given: Settings) -> Remedy:
    """Newton's method, or a penalty where even that would fail."""
    standard = problem.standardised
    if not _settles(standard, given, NEWTON):
        return penalise(problem, given)[0]
    scaling = {} if problem is standard else {"scaling": "standard"}
    return _remedy("newton", problem, given, NEWTON, **scaling)


def _better_scaled(problem: Problem) -> Problem | None:
    return problem.standardised if "high" in inspection.blame(problem).figures else None


def _remedy(kind: str, problem: Problem, given: Settings, changes: Settings, **more: Any) -> Remedy:
    different = {name: value for name, value in changes.items() if given[name] != value}
    if given["start"] is not None and _start_kept(problem, given) is None:
        different["start"] = None
    return Remedy(f"fit.{kind}", more | different)


def _start_kept(problem: Problem, given: Settings) -> Array | None:
    """The caller's start, if it is no obstacle. Far out a logistic loss is a long, even ramp."""
    if given["start"] is None or problem.model.classifies:
        return None
    theta = problem.scaled(given["start"])
    return theta if problem.value(theta) <= FAR * problem.loss_at_zero else None


def _if_it_settles(kind: str, problem: Problem, given: Settings, changes: Settings) -> list[Remedy]:
    remedy = _remedy(kind, problem, given, changes)
    return [remedy] if remedy.changes and _settles(problem, given, changes) else []


def _settles(problem: Problem, given: Settings, changes: Settings) -> bool:
    """Whether these changes are sure to give a converged fit, and soon."""
    if (theta := _start_kept(problem, given)) is None:
        theta = np.zeros(problem.size)
    plan = make_plan(problem, theta, {**given, **changes})
    if plan.out_of_reach or problem.exact is None:
        return False
    condition = problem.steepest / problem.flattest_at_minimum
    if plan.optimizer.adaptive:
        # On batches these come to rest a little off the minimum. And their steps can shrink only
        # so many times over between the first and the last.
        span = abs(problem.exact - theta).max() / finest(problem, CLOSE)
        return plan.per_epoch == 1 and condition < EASY_FOR_ALL and span < 2000
    if plan.per_epoch > 1:
        return condition < EASY_FOR_BATCHES and _noise_is_harmless(problem, plan)
    if plan.optimizer.needs_hessian:
        return condition < EASY_FOR_NEWTON
    if not plan.optimizer.uses_gradient:
        return condition < EASY_FOR_ALL and problem.size <= EASY_FOR_SIMPLEX
    if plan.optimizer.condition_power < 1:
        return condition < EASY_FOR_ALL
    known = habits(plan.optimizer, plan.knobs)
    if known and plan.lr * problem.steepest >= known.limit:
        return False
    # The plan allows about ten times the steps that it will take.
    return plan.epochs * step_seconds(problem, plan.optimizer, plan.batch_size) < 10 * QUICK


def _noise_is_harmless(problem: Problem, plan: TrainingPlan) -> bool:
    """A full epoch's noise nearly cancels. What is left is a drift in proportion to the rate, and
    the extra weight of the rows in a short last batch.

    That averages out only over the late epochs, about a fifteenth of them.
    """
    short, floor = problem.count % plan.batch_size, problem.min_loss or 0.0
    flattest, steps = problem.flattest_at_minimum, plan.epochs * plan.per_epoch
    drift = batch_curvature(problem, plan.batch_size) / flattest / steps
    excess = floor * 15 / (steps * short * plan.per_epoch) if short else 0.0
    off = (drift * math.sqrt(floor) + 3 * math.sqrt(excess)) * math.sqrt(2 / flattest)
    small = 8 * problem.size * excess <= NEAR * (problem.loss_at_zero - floor)
    return small and off < CLOSE * finest(problem, CLOSE)
