"""The cause of the verdict on a fit, with its figures. Remedies are sought when they are read."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ...descent.endings import STOP_RULE
from ...descent.plain_loop import Trace
from ...findings import Finding, LazyRemedies, Remedy
from ..data.rows import numbered
from ..models.accuracy import CLOSE, miss
from ..models.problem import Problem
from ..training.plans import TrainingPlan, habits, settling_time
from . import inspection, remedies
from .evidence import cannot_rest, late_excess
from .outliers import skipping

Figures = dict[str, Any]

STRAY = 0.05  # of the rows: a class with no more than these may be left out
THROWN = 0.5  # of the fall, undone by the batches: more than jitter
THROWN_OF_LOSS = 0.2  # and of the lowest loss, in case there is little to learn
FADED = 1e-3  # of the highest rate
AT_THE_LIMIT = 1 - 1e-5


class Explanation:
    """Of one run."""

    def __init__(
        self, problem: Problem, plan: TrainingPlan, given: Mapping[str, Any], trace: Trace
    ) -> None:
        self.problem, self.plan, self.given, self.trace = problem, plan, given, trace
        self.figures: Figures = {"steps": int(trace.step_numbers[-1]), "lr": plan.lr}
        self.figures["loss"] = float(trace.loss[-1])

    def of(self, verdict: str) -> Finding:
        problem, plan = self.problem, self.plan
        if problem.exact is None:
            return self._separable()
        self.figures["min_loss"] = problem.min_loss
        self.figures["percent"] = 100 * miss(problem, self.trace.path[-1])[0]
        if verdict == "converged":
            return Finding("fit.converged", self.figures)
        mend = remedies.settle
        if verdict == "stalled":
            kind = self._stalled()
        elif verdict == "step_limit":
            kind = self._unfinished()
        elif verdict == "oscillating" and plan.per_epoch > 1 and not self._thrown_about():
            self.figures["batch_size"] = plan.batch_size
            kind = "noisy_decaying" if self._decays() else "noisy"
        else:
            kind, mend = self._too_fast(verdict), remedies.slow_down
        search = partial(mend, problem, plan, self.given)
        return Finding(f"fit.{kind}", self.figures, LazyRemedies(search))

    def _separable(self) -> Finding:
        """Why no fit is best: a category's class, a class of the target, or neither."""
        problem, given, design = self.problem, self.given, self.problem.design
        kind, skip = "fit.separable", []
        if design.one_sided is not None:
            term, rows = design.one_sided
            absent = np.setdiff1d(range(len(problem.labels)), design.target.values(rows))
            self.figures |= {
                "name": term.column.name,
                "value": term.column.classes[term.level or 0],
            }
            self.figures |= {"absent": problem.labels[absent[0]]} | numbered(rows)
            kind = "fit.separable_category"
            if len(rows) <= STRAY * problem.count:
                skip = [skipping(problem, design.used[term.values(design.used) == 1])]
        elif 0 < len(apart := problem.minimum().apart) < len(problem.labels):
            kind, self.figures["name"] = "fit.separable_class", problem.labels[apart[0]]

        def search() -> Iterator[Remedy]:
            yield from (remedy for remedy in skip if remedies.mends(problem, given, remedy))
            yield from remedies.penalise(problem, given)

        return Finding(kind, self.figures, LazyRemedies(search))

    def _thrown_about(self) -> bool:
        lowest = self.problem.min_loss or 0.0
        fall = self.problem.loss_at_zero - lowest
        far = late_excess(self.problem, self.trace) > max(THROWN * fall, THROWN_OF_LOSS * lowest)
        return far and self.plan.lr > 2 * remedies.safe_rate(self.problem, self.plan, self.given)

    def _decays(self) -> bool:
        return self.plan.schedule.name != "constant"

    def _too_fast(self, verdict: str) -> str:
        """Only on a parabola does every rate past the limit fail. Elsewhere it is a safe bound."""
        problem, plan, figures = self.problem, self.plan, self.figures
        limit = plan.optimizer.stable_rate(problem.steepest, plan.knobs)
        if limit is None:
            return f"{verdict}_stride"
        if plan.per_epoch > 1:
            figures["batch_size"] = plan.batch_size
            figures["safe"] = remedies.safe_rate(problem, plan, self.given)
            return f"{verdict}_batch" + "_column" * self._blame_a_column()
        figures["limit"] = limit
        if problem.model.classifies or plan.lr < AT_THE_LIMIT * limit:
            plain = plan.optimizer.plain and plan.lr >= limit
            figures["safe"] = limit if plain else remedies.safe_rate(problem, plan, self.given)
            return f"{verdict}_safe" if figures["safe"] < plan.lr else f"{verdict}_stride"
        if verdict == "diverged" and self._blame_a_column():
            return "diverged_power" if "own_limit" in figures else "diverged_column"
        return verdict

    def _blame_a_column(self) -> bool:
        """Whether one column's size sets the limit, which scaling would raise many times over."""
        problem, design = self.problem, self.problem.design
        j = int(np.diag(problem.bound.hessian).argmax())
        if j == 0 or not inspection.scaling_lifts_the_limit(problem):
            return False
        self.figures["name"] = design.terms[j - 1].column.name
        self.figures["largest"] = float(max(design.high[j], design.low[j], key=abs))
        self.figures |= inspection.scaled_limits(problem, self.plan.optimizer, self.plan.knobs)
        return True

    def _stalled(self) -> str:
        rates = self.trace.rates
        if self.trace.ending == STOP_RULE and self.given["stop"] is not None:
            return "stopped_early"
        if not self.plan.optimizer.has_rate:  # so neither a rate nor a schedule is to blame
            return "nothing_lower"
        if self._decays() and rates[-1] < FADED * rates.max():
            self.figures["last"] = float(rates[-1])
            return "rate_faded"
        frozen = self.trace.ending == STOP_RULE or not np.ptp(self.trace.path[-2:], axis=0).any()
        return "steps_vanished" if frozen else self._unfinished()

    def _unfinished(self) -> str:
        problem, plan, figures = self.problem, self.plan, self.figures
        known = habits(plan.optimizer, plan.knobs)
        if known is None or self._decays() or cannot_rest(problem, plan, self.trace):
            return "unfinished"
        time = settling_time(problem, known, plan.lr, plan.per_epoch == 1)
        if time > 1e100:
            return "unfinished"
        more = time * math.log(max(miss(problem, self.trace.path[-1], CLOSE)[0] / CLOSE, math.e))
        needed = float(f"{figures['steps'] + more:.2g}")
        figures["needed"] = int(needed) if needed < 1e12 else needed
        blame = inspection.blame(problem)
        if "high" not in blame.figures:
            return "slow"
        figures |= {key: blame.figures[key] for key in ("name", "low", "high")}
        return "slow_" + blame.kind.removeprefix("fit.").replace("power", "column")
