"""Changes of settings that mend a fit. Each is offered only where theory says it will work."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..findings import Remedy
from .inspection import penalty_remedy
from .plans import Plan, good_lr, habits, make_plan
from .problem import Problem

Settings = Mapping[str, Any]

LONGER: Settings = {"epochs": None, "stop": None, "schedule": None}
AUTOMATIC: Settings = {"lr": None, "knobs": None, **LONGER}
PLAIN: Settings = {"optimizer": "gd", "batch_size": None, **AUTOMATIC}
EASY_FOR_ALL = 2000.0  # a condition number that every optimizer copes with


def settle(problem: Problem, plan: Plan, given: Settings) -> tuple[Remedy, ...]:
    """Ways to reach the minimum, the smallest change first."""
    offers = []
    standard = _better_scaled(problem)
    if standard is not None:
        how = next((way for way in (AUTOMATIC, PLAIN) if _settles(standard, given, way)), None)
        if how is not None:
            offers.append(_remedy("standardise", given, how, scaling="standard"))
    if plan.per_epoch == 1 and habits(plan.optimizer.name, plan.knobs):
        offers += _if_it_settles("run_longer", problem, given, LONGER)
    offers += _if_it_settles("automatic", problem, given, AUTOMATIC)
    if plan.per_epoch > 1:
        offers += _if_it_settles("full_batch", problem, given, {"batch_size": None, **AUTOMATIC})
    if plan.optimizer.name != "gd" and (plan.optimizer.adaptive or not offers):
        offers += _if_it_settles("plain", problem, given, PLAIN)
    if not offers:
        scaling = {} if standard is None else {"scaling": "standard"}
        offers.append(_remedy("newton", given, {**PLAIN, "optimizer": "newton"}, **scaling))
    distinct = {repr(sorted(offer.changes.items())): offer for offer in reversed(offers)}
    return tuple(offer for offer in offers if offer in distinct.values())


def slow_down(problem: Problem, plan: Plan, given: Settings) -> tuple[Remedy, ...]:
    """The same for a rate that is too large, with a safe rate even where it will be slow."""
    offers = [offer for offer in settle(problem, plan, given) if offer.kind != "fit.run_longer"]
    if not habits(plan.optimizer.name, plan.knobs):
        return tuple(offers)
    safe = good_lr(problem, plan.optimizer.name, plan.batch_size, knobs=given["knobs"])
    lower = _remedy("safe_rate", given, {**LONGER, "lr": float(f"{safe:.2g}")})
    if plan.per_epoch > 1:  # a constant rate would leave it jittering
        return (*offers, lower)
    offers = [offer for offer in offers if offer.kind != "fit.automatic"]
    offers.insert(1 if _better_scaled(problem) else 0, lower)
    return tuple(offers)


def penalise(problem: Problem, given: Settings) -> tuple[Remedy, ...]:
    """L2 gives separable classes a best fit. It weighs columns alike only if they are scaled."""
    penalty = penalty_remedy(problem)
    scaling = {} if problem.scaling == "standard" else {"scaling": "standard"}
    way = AUTOMATIC if given["batch_size"] is None else {"batch_size": None, **AUTOMATIC}
    return (_remedy("l2", given, way, **penalty.changes, **scaling),)


def _better_scaled(problem: Problem) -> Problem | None:
    return problem.standardised if "high" in problem.blame.figures else None


def _remedy(kind: str, given: Settings, changes: Settings, **more: Any) -> Remedy:
    different = {name: value for name, value in changes.items() if given[name] != value}
    return Remedy(f"fit.{kind}", more | different)


def _if_it_settles(kind: str, problem: Problem, given: Settings, changes: Settings) -> list[Remedy]:
    remedy = _remedy(kind, given, changes)
    return [remedy] if remedy.changes and _settles(problem, given, changes) else []


def _settles(problem: Problem, given: Settings, changes: Settings) -> bool:
    plan = make_plan(problem, np.zeros(problem.size), {**given, **changes})
    condition = problem.steepest / problem.flattest_at_minimum
    if plan.optimizer.adaptive:  # on batches these come to rest a little off the minimum
        return plan.per_epoch == 1 and condition < EASY_FOR_ALL and not plan.out_of_reach
    if plan.per_epoch > 1 or plan.optimizer.name == "conjugate_gradient":
        return condition < EASY_FOR_ALL and not plan.out_of_reach
    return not plan.out_of_reach
