"""What a fit's run leaves behind. All but the path is worked out when it is first asked for.

Measuring the loss takes many times as long as a step on one row, so the steps do not wait for it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...descent.endings import BLEW_UP, GOING, STOP_RULE
from ...descent.plain_loop import Trace
from ...findings import Finding
from ...runs import Run
from ...runtime.compiling import FITS
from ...runtime.lazy import lazy
from ..data.columns import Array
from ..models.compiled_loss import measure_along
from ..models.problem import Problem
from ..networks.evidence import network_verdict
from ..networks.examination import Examination
from ..networks.network import Network
from ..report.evidence import verdict_of
from ..report.explanations import Explanation
from ..report.overfitting import Again
from .compiled_loop import OUT_OF_STEPS, RAN_AWAY, STOPPED, Record
from .plans import TrainingPlan

FEW_CELLS = 500_000  # which the interpreter reads in about a second
ENDINGS = {OUT_OF_STEPS: GOING, STOPPED: STOP_RULE, RAN_AWAY: BLEW_UP}


class FitRun(Run):
    """A `Run` whose losses, gradients and verdict follow from its path."""

    def __init__(
        self,
        problem: Problem,
        plan: TrainingPlan,
        settings: Mapping[str, Any],
        record: Record,
        status: int,
        out_of_time: bool,
        again: Again,
    ) -> None:
        self._problem, self._plan, self._status = problem, plan, status
        self._out_of_time, self._again = out_of_time, again
        kept, extra_evaluations = record.counts[1], record.counts[3]
        known = {"path": record.path[:kept], "rates": record.rates[:kept], "settings": settings}
        if record.dense:
            steps = np.arange(kept)
        else:
            steps = record.steps[:kept]
            known |= {"loss": record.loss[:kept], "gradients": record.gradients[:kept]}
        vars(self).update(known, step_numbers=steps, evaluations=int(steps[-1] + extra_evaluations))

    @lazy
    def loss(self) -> Array:
        if self._problem.quadratic:  # one product of matrices, far quicker than step by step
            return self._problem.loss_at(self.path)
        return self._measured[0]

    @lazy
    def gradients(self) -> Array:
        return self._measured[1]

    @lazy
    def verdict(self) -> str:
        if isinstance(self._problem, Network):
            return network_verdict(self._problem, self._plan, self.settings, self._trace)
        return verdict_of(self._problem, self._plan, self.settings, self._trace)

    @lazy
    def finding(self) -> Finding:
        if isinstance(self._problem, Network):
            return self.causes[0]
        return Explanation(self._problem, self._plan, self.settings, self._trace).of(self.verdict)

    @lazy
    def causes(self) -> tuple[Finding, ...]:
        """`finding`, and whatever else holds a network back."""
        if not isinstance(self._problem, Network):
            return (self.finding,)
        return Examination(self._problem, self._plan, self, self._again).findings()

    @lazy
    def cut_short(self) -> bool:
        gave_up = self._plan.out_of_reach and self._status == OUT_OF_STEPS
        return self._out_of_time or (gave_up and self.verdict in ("step_limit", "stalled"))

    @lazy
    def _measured(self) -> tuple[Array, Array]:
        return self._measure(self.path)

    @lazy
    def _trace(self) -> Trace:
        """Among batches, the judge needs only the last gradients."""
        full_batch = self._plan.per_epoch == 1
        gradients = self.gradients if full_batch else self._last_gradients()
        ending = ENDINGS[self._status]
        return Trace(self.path, self.loss, gradients, self.rates, self.step_numbers, ending)

    def _last_gradients(self) -> Array:
        known = vars(self).get("gradients")
        return self._measure(self.path[-2:])[1] if known is None else known[-2:]

    def _measure(self, path: Array) -> tuple[Array, Array]:
        loss, gradients = np.empty(len(path)), np.empty_like(path)
        problem = self._problem
        small = problem.quadratic and len(path) * problem.whole.size <= FEW_CELLS
        FITS.call(measure_along, problem.compiled(), path, loss, gradients, small=small)
        return loss, gradients
