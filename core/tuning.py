"""The fair race: every entrant gets the same search for its rate, the same steps and one target.

The target is the loss at which `NEAR` of the fall to the lowest known minimum remains. A run
reaches it at the step after which it stays there, so rushing through the minimum does not count.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .compiled import Progress
from .contest import Entrant, OutOfTime, Stages, check_entrants, check_start, ladder, rate_range
from .descent import descend
from .findings import Finding
from .formula import Formula, parse
from .formula.evaluator import Floats
from .knobs import Knob
from .landscape import check_view, find_minima, suggest_view
from .optimizers import OPTIMIZERS
from .runs import FULL_RECORD, NEAR, Run
from .standings import Standing, report
from .sweeps import Sweep, sweep

STEPS = Knob(1000, 1, FULL_RECORD, whole=True)
RATES_PER_DECADE = 6
MOST_RATES = 121
FINER_RATES = 15  # then tried between the neighbours of the best


@dataclass(frozen=True, eq=False)
class Race:
    standings: tuple[Standing, ...]  # in the order of the entrants
    target: float | None  # None if no minimum lies below the start
    rates: Floats  # tried for every entrant
    findings: tuple[Finding, ...]
    cut_short: bool


def fair_race(
    formula: str | Formula,
    start: ArrayLike,
    entrants: Sequence[Entrant | str],
    max_steps: int = 1000,
    *,
    view: ArrayLike | None = None,
    maximize: bool = False,
    progress: Progress | None = None,
) -> Race:
    """Find each entrant's best constant rate. Minima are sought in `view` and where runs end."""
    formula, field = parse(formula), check_entrants(entrants)
    point = check_start(formula, start)
    box = suggest_view(formula, point, maximize) if view is None else check_view(formula, view)
    low, high = rate_range(formula, point, box)
    rates = ladder(low, high, min(MOST_RATES, round(RATES_PER_DECADE * math.log10(high / low)) + 1))
    stages = Stages(2 * len(field), progress)
    track = _Track(formula, point, int(STEPS.check("max_steps", max_steps)), maximize, stages)

    standings = [Standing(entrant) for entrant in field]
    with suppress(OutOfTime):
        heats = []
        for entrant in field:
            heats.append(track.sweep(entrant, rates))
            stages.advance()
        floors = [heat.loss[heat.verdicts == "converged"] for heat in heats]
        track.aim(np.concatenate([find_minima(formula, box, maximize).values, *floors]))
        for index, heat in enumerate(heats):
            if track.target is not None:
                standings[index] = track.tune(field[index], rates, heat)
            stages.advance()

    if stages.cut_short:
        tuned = sum(standing.lr is not None for standing in standings)
        findings = [Finding("race.cut_short", {"tuned": tuned, "entrants": len(field)})]
    elif track.target is None:
        findings = [Finding("race.no_maximum" if maximize else "race.no_minimum")]
    else:
        findings = report(standings, track.target, track.max_steps)
    return Race(tuple(standings), track.target, rates, tuple(findings), stages.cut_short)


class _Track:
    """The conditions that are the same for all."""

    def __init__(
        self, formula: Formula, start: Floats, max_steps: int, maximize: bool, stages: Stages
    ) -> None:
        self.formula, self.start, self.max_steps = formula, start, max_steps
        self.sign = -1.0 if maximize else 1.0
        self.shared: dict[str, Any] = {"maximize": maximize, "progress": stages.check}
        self.stages = stages
        self.target: float | None = None

    def sweep(self, entrant: Entrant, rates: Floats) -> Sweep:
        settings = entrant.settings | self.shared
        return sweep(self.formula, [self.start], rates, max_steps=self.max_steps, **settings)

    def run(self, entrant: Entrant, lr: float, max_steps: int) -> Run:
        self.stages.check()
        settings = entrant.settings | self.shared
        return descend(self.formula, self.start, lr=lr, max_steps=max_steps, **settings)

    def aim(self, floors: Floats) -> None:
        top = self.sign * self.formula.values([self.start])[0]
        bottom = np.min(self.sign * floors, initial=top)
        if top - bottom > 1e-12 * abs(top):
            self.target = float(self.sign * (bottom + NEAR * (top - bottom)))

    def short_of_target(self, loss: Floats) -> Floats:
        return np.nan_to_num(self.sign * (loss - np.float64(self.target)), nan=np.inf)

    def works(self, heat: Sweep) -> np.ndarray:
        return (heat.verdicts == "converged") & (self.short_of_target(heat.loss) <= 0)

    def arrival(self, run: Run) -> int:
        return int(np.nonzero(self.short_of_target(run.loss) > 0)[0][-1]) + 1

    def fastest(self, entrant: Entrant, rates: Floats) -> Run:
        runs = (self.run(entrant, lr, self.max_steps) for lr in rates.tolist())
        return min(runs, key=lambda run: (self.arrival(run), run.evaluations))

    def tune(self, entrant: Entrant, rates: Floats, heat: Sweep) -> Standing:
        works = self.works(heat)
        if works.any():
            lr = self.fastest(entrant, rates[works]).settings["lr"]
            at = int(np.searchsorted(rates, lr))
        else:
            at = int(self.short_of_target(heat.loss).argmin())

        around = rates[max(at - 1, 0)], rates[min(at + 1, len(rates) - 1)]
        finer = np.union1d(ladder(*around, FINER_RATES), rates[at])
        second = self.sweep(entrant, finer)
        if not self.works(second).any():
            lr = float(finer[self.short_of_target(second.loss).argmin()])
            return Standing(entrant, lr, self.run(entrant, lr, self.max_steps))

        run = self.fastest(entrant, finer[self.works(second)])
        lr, steps = run.settings["lr"], self.arrival(run)
        evaluations = steps
        if not OPTIMIZERS[entrant.optimizer].takes_batches:
            evaluations = self.run(entrant, lr, steps).evaluations
        band = _band(lr, np.append(rates, finer), np.append(works, self.works(second)))
        return Standing(entrant, lr, run, steps, evaluations, band)


def _band(best: float, rates: Floats, works: np.ndarray) -> tuple[float, float]:
    """The unbroken stretch of working rates around the best."""
    below = rates[~works & (rates < best)].max(initial=0)
    above = rates[~works & (rates > best)].min(initial=np.inf)
    inside = rates[(below < rates) & (rates < above)]
    return float(inside.min()), float(inside.max())
