"""The result of a fair race for one entrant, and what can be said from all of them."""

import math
from dataclasses import dataclass

import numpy as np

from ..descent.single_run import descend
from ..findings import Finding
from ..optimizers.table import find_optimizer
from .course import Course
from .entrants import Entrant

NARROW_BAND = 2.0  # highest working rate over lowest
RAVINE = 10.0  # a condition number
LEVEL = 1e12  # one that only rounding keeps finite: a line of minima, not a ravine
ONE_RATE = 1.5  # the longest step for its slope, over the shortest


@dataclass(frozen=True, eq=False)
class Standing:
    """One entrant at one rate."""

    entrant: Entrant
    lr: float
    loss: float  # at the end
    verdict: str
    steps: int | None = None  # to the target; None if the run does not end there
    gradients: int | None = None  # computed in those steps
    nearby: tuple[float, float] = (math.inf, math.inf)  # the fewest and most, at rates near `lr`
    fails_at: float | None = None  # the closest of those rates that does not work; maybe `lr`
    bands: tuple[tuple[float, float], ...] = ()  # every rate tried in one works; the widest first
    tuned: bool = True  # `lr` is the rate that the search chose

    @property
    def holds(self) -> bool:
        """Whether it arrives, and not by luck. Only then is it ranked."""
        return self.steps is not None and self.fails_at is None

    @property
    def width(self) -> float:
        """How many times its widest band's highest rate is the lowest."""
        return max((high / low for low, high in self.bands), default=0.0)

    @property
    def doubt(self) -> Finding | None:
        """Why an arrival does not count."""
        if self.fails_at is None:
            return None
        if self.fails_at == self.lr:
            return Finding("race.unsteady")
        return Finding("race.lucky", {"lr": self.fails_at})


def report(course: Course, standings: list[Standing]) -> list[Finding]:
    """Sentences for one paragraph. The winner needs the fewest gradients."""
    goal = "race.target_top" if course.maximize else "race.target"
    findings = [Finding(goal, {"margin": course.margin})]
    if untuned := _names([s for s in standings if not s.tuned]):
        findings.append(Finding("race.untuned", untuned))
    ranked = sorted((s for s in standings if s.holds), key=lambda s: (s.gradients, s.steps))
    if not ranked:
        return [*findings, _nobody(course, standings)]

    first = ranked[0]
    findings.append(result := _result(ranked))
    quickest = min(ranked, key=lambda s: s.steps or 0)
    if quickest.steps != first.steps:
        findings.append(Finding("race.fewer_steps", _figures(quickest)))
    if lucky := _names([s for s in standings if s.doubt]):
        findings.append(Finding("race.unranked", lucky))
    if result.kind in ("race.winner", "race.alone"):
        findings += _reasons(course, first)
    findings += _ease(ranked)
    if missed := _names([s for s in standings if s.tuned and s.steps is None]):
        findings.append(Finding("race.missed", missed | {"steps": course.max_steps}))
    return findings


def _names(standings: list[Standing]) -> dict[str, object]:
    return {"names": [s.entrant.name for s in standings]} if standings else {}


def _figures(standing: Standing) -> dict[str, object]:
    counts = {"steps": standing.steps, "gradients": standing.gradients}
    return {"name": standing.entrant.name, "lr": standing.lr, **counts}


def _nobody(course: Course, standings: list[Standing]) -> Finding:
    if any(s.steps is not None for s in standings):
        return Finding("race.nobody_holds", {"steps": course.max_steps})
    closest = min(standings, key=lambda s: np.nan_to_num(course.sign * s.loss, nan=np.inf))
    figures = {"name": closest.entrant.name, "steps": course.max_steps}
    return Finding("race.trapped" if closest.verdict == "converged" else "race.nobody", figures)


def _result(ranked: list[Standing]) -> Finding:
    """A winner is named only if, with every rate moved a little, it would still be first."""
    first, *others = ranked
    if not others:
        return Finding("race.alone", _figures(first))
    if level := [s for s in others if s.gradients == first.gradients]:
        return Finding("race.tie", _figures(first) | _names([first, *level]))
    close = [s for s in others if s.nearby[0] <= first.nearby[1]]
    second = (close or others)[0]
    figures = {"second": second.entrant.name, "second_gradients": second.gradients}
    return Finding("race.close" if close else "race.winner", _figures(first) | figures)


def _reasons(course: Course, winner: Standing) -> list[Finding]:
    """The shape of the minimum, and what the winner's own steps did about it."""
    steps, rule = winner.steps, find_optimizer(winner.entrant.optimizer)
    assert steps is not None
    run = descend(
        course.formula,
        course.start,
        lr=winner.lr,
        max_steps=course.max_steps,
        maximize=course.maximize,
        **winner.entrant.settings,
    )
    reasons = []
    (hessian,) = course.formula.hessians(run.path[-1:])
    if np.isfinite(hessian).all():
        gentle, steep = np.sort(abs(np.linalg.eigvalsh(hessian)))[[0, -1]]
        if RAVINE * gentle <= steep < LEVEL * gentle and not (rule.plain or course.maximize):
            reasons.append(Finding("race.ravine", {"condition": float(steep / gentle)}))

    # The rate that plain descent would have needed to make each of these steps.
    moves = np.linalg.norm(np.diff(run.path[: steps + 1], axis=0), axis=1)
    slopes = np.linalg.norm(run.gradients[:steps], axis=1)
    rates = moves[slopes > 0] / slopes[slopes > 0]
    least, most = (float(rates.min()), float(rates.max())) if len(rates) else (0.0, 0.0)
    if rule.needs_hessian:
        kind = "curvature"
    elif rule.never_climbs:
        kind = "search"
    elif rule.plain:
        kind = "one_rate"
    elif most > ONE_RATE * least and (rule.adaptive or rule.coasts):
        kind = "adaptive" if rule.adaptive else "momentum"
    else:
        return reasons
    return [
        *reasons,
        Finding(f"race.why_{kind}", _figures(winner) | {"least": least, "most": most}),
    ]


def _ease(ranked: list[Standing]) -> list[Finding]:
    """How hard the first is to tune if it is hard; else who is the easiest."""
    banded = [s for s in ranked if s.bands]
    if ranked[0].bands:
        low, high = np.min(ranked[0].bands), np.max(ranked[0].bands)
        if high < NARROW_BAND * low:
            return [Finding("race.delicate", _figures(ranked[0]) | {"low": low, "high": high})]
    if len(banded) < 2:
        return []
    easiest, second, *_ = sorted(banded, key=lambda s: s.width, reverse=True)
    return [Finding("race.forgiving", _figures(easiest))] if easiest.width > second.width else []
