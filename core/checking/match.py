"""One loop beside the learner's numbers: how closely it gives them, and how much that shows."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..runtime.lazy import lazy
from .conventions import Factor, View, as_printed
from .printout import Array
from .records import Record, Steps
from .replay import Loop, Work
from .slips import RIGHT, Loss, right_loss

SINGLE = 2.0**-23  # the precision of float32, which is PyTorch's default
DOUBLE_SHARE = 1e-4  # of the allowance for float32, what a loop in float64 may use
FITTED_SLACK = 2.0  # times the rounding: least squares keeps to that only on average
OVERFLOW = 1e30  # past this, float32 arithmetic may print inf or nan


@dataclass(frozen=True, eq=False)
class Start:
    """Where a replay begins: the weights and the memory."""

    kind: str  # "zeros", "ones", "given", "printed" or "fitted"
    state: Array
    doubts: Array | None = None  # rows by which rounding may have moved it
    step: int = 0  # of the learner's counter, for a start that is the first printed row
    spent: float = 0.0  # digits of the printout that went into finding it
    has_fitted_memory: bool = False
    # Whether a start could as well be fitted for a rate 1% off, and so for many another loop.
    is_loose: bool = False

    @property
    def is_fitted(self) -> bool:
        return self.kind == "fitted" or self.has_fitted_memory


@dataclass(frozen=True, eq=False)
class Match:
    """A loop with all its conventions, laid beside the learner's numbers."""

    loop: Loop
    record: Record
    lr: float
    factor: Factor
    start: Start
    loss_factor: Factor
    loss: Loss | str = right_loss
    view: View | None = None
    shifts: tuple[int, int] = (0, 0)  # of the loss, and of the weights
    factor_is_assumed: bool = False  # whether another factor gives the same numbers
    # Shaped like `record.values`: what this loop prints, and how far off its arithmetic may be.
    values: Array = field(default_factory=lambda: np.empty(0))
    allowance: Array = field(default_factory=lambda: np.empty(0))
    rounding: Array = field(default_factory=lambda: np.empty(0))  # with what the start's adds

    def run(self, steps: Steps) -> tuple[Array, Array]:
        """The weights, and the loss as it would be printed, at these ascending steps."""
        loop = replace(self.loop, work=Work(np.inf), leeway=0.0)
        rates = np.array([self.lr * self.factor.value])
        states = loop.states(self.start.state[None, None], rates, steps)
        loss = as_printed(loop.losses(self.loss, states, rates), self.loss_factor)
        return states[:, 0, 0, : loop.model.size], loss[:, 0, 0]

    def mended(self) -> "Match":
        """The right loop under the same conventions. Its `values` are still the slip's."""
        loop = replace(self.loop, name="", form=RIGHT.forms[0])
        factor, loss = self.factor, self.loss if isinstance(self.loss, str) else right_loss
        if self.loop.name and factor.summed and not self.loss_factor.summed:
            factor = Factor(f"{factor.name}/m", factor.value / (loop.batch or loop.model.count))
        return replace(self, loop=loop, factor=factor, loss=loss)

    def printing_anew(self) -> "Match":
        """With `values` from its own `run`."""
        steps, where = np.unique(np.maximum(self.steps, 0), return_inverse=True)
        path, loss = self.run(steps)
        shown = np.column_stack([loss, path @ self.view.matrix]) if self.view else loss[:, None]
        return replace(self, values=np.take_along_axis(shown, where.reshape(self.steps.shape), 0))

    def rows(self, rows: slice) -> "Match":
        arrays = {name: getattr(self, name)[rows] for name in ("values", "allowance", "rounding")}
        return replace(self, record=self.record.take(rows), **arrays)

    @property
    def origin(self) -> int:
        """The step of the learner's run at which `start` stands."""
        return max(self.start.step, -int(self.steps.min()))

    @property
    def is_tested(self) -> bool:
        """False if every number after the start is excused, as those of a chaotic loop are."""
        printed = self.record.values
        told = np.isfinite(printed + self.record.rounding) & (self.steps > 0)
        tight = self.rounding + self.allowance <= 0.05 * abs(printed) + 10 * self.record.rounding
        return bool(not told.any() or tight[told].any())

    @property
    def overflows_in_single_only(self) -> bool:
        return bool((~np.isfinite(self.record.values) & (abs(self.values) < 1e290)).any())

    @property
    def has_two_slips(self) -> bool:
        """Whether, besides its own, it needs a summed gradient under a mean loss."""
        return self.factor.summed and self.record.has_loss and not self.loss_factor.summed

    def is_like(self, other: "Match") -> bool:
        """Whether from this start `other` runs just the same, so that no print could tell."""
        steps = np.arange(4)
        pairs = zip(self.run(steps), replace(other, start=self.start).run(steps), strict=True)
        shown = list(pairs)[: 1 + self.record.has_loss]
        return all(np.allclose(own, theirs, rtol=1e-9, atol=1e-12) for own, theirs in shown)

    @property
    def descends_its_loss(self) -> bool:
        """Whether, once mended, its gradient is that of the very loss that it prints."""
        model = self.loop.model
        own = abs(self.loss_factor.value) * (2 if model.kind == "linear" else 1)
        whole = self.mended().factor.value * (self.loop.batch or model.count) / model.count
        return bool(np.isclose(whole, own, atol=0))

    @property
    def steps(self) -> Steps:
        """For each printed number, the updates made since the start."""
        shifts = [self.shifts[0], *[self.shifts[1]] * self.record.width]
        return self.record.labels[:, None] - self.start.step + shifts

    @property
    def wrong(self) -> np.ndarray:
        """Which of the learner's numbers this loop does not print."""
        return misses_of(self.record.values, self.rounding, self.values, self.allowance) > 1

    @property
    def inexact(self) -> np.ndarray:
        """The same, if it works in float64."""
        return self._double_misses > 1

    @property
    def misfit(self) -> float:
        """The worst miss, in units of the printed rounding: at most 1 for a loop in float64."""
        return min(1e300, float(self._double_misses.max()))

    @lazy
    def _double_misses(self) -> Array:
        allowance = self.allowance * DOUBLE_SHARE
        return misses_of(self.record.values, self.rounding, self.values, allowance)

    @lazy
    def evidence(self) -> float:
        """About how many digits this loop foretold that the earlier numbers did not give away."""
        values, fitted = self.record.values, self.start.kind == "fitted"
        # Of the allowance for float32, only the share that is needed counts against it.
        beyond = (abs(values - self.values) - self.rounding) / (self.allowance + 1e-300)
        share = np.clip(2 * beyond[np.isfinite(beyond)].max(initial=0), DOUBLE_SHARE, 1)
        tolerance, steps = self.rounding + share * self.allowance, self.steps
        tolerance = tolerance / (FITTED_SLACK if self.start.is_fitted else 1)
        digits, model = -self.start.spent, self.loop.model
        at_start = as_printed(model.loss(self.start.state[: model.size]), self.loss_factor)
        for j in range(values.shape[1]):
            told = np.isfinite(values[:, j]) & np.isfinite(tolerance[:, j])
            if told.any():
                # That nothing leaves a usual start tells as much as its first loss does.
                stuck = self.record.is_still and self.start.kind != "printed"
                unmoved = j == 0 and abs(values[told, 0][0] - at_start) <= tolerance[told, 0][0]
                given = (steps[told, j][0] <= 0 or unmoved) and not (fitted or stuck)
                digits += _new_digits(values[told, j], tolerance[told, j], given)
        # To foretell an overflow, or that nothing moves, counts too.
        begins_well = np.isfinite(values[0]).all() and not fitted
        overflows = begins_well and (~np.isfinite(values) & ~(abs(self.values) < OVERFLOW)).any()
        from_the_start = self.record.labels[0] <= 1 or self.start.kind not in ("printed", "fitted")
        stays = (
            self.record.is_still
            and (
                np.ptp(self.values[1:], axis=0) <= 2 * self.record.rounding[-1] + self.allowance[-1]
            ).all()
        )
        can_freeze = self.loop.slip.freezes or (not self.loop.name and stays)
        freezes = self.record.is_still and from_the_start and can_freeze
        digits = min(digits, 2.0) if self.start.is_loose else digits
        return max(digits, 0.0) + 3.0 * bool(overflows or freezes)


def _new_digits(values: Array, tolerance: Array, first_is_given: bool) -> float:
    """A smooth curve's next number follows from the last few, so differences of them count."""
    surprise = abs(values)
    for order in (1, 2, 3):
        if len(values) > order:
            surprise[order:] = np.minimum(surprise[order:], abs(np.diff(values, order)) / order)
    digits = np.log10(np.maximum(surprise / tolerance / 2, 1))
    if len(values) > 1:  # a slow drift is measured over the whole run
        drift = (abs(values - values[0]) / (tolerance + tolerance[0])).max()
        digits[1] = max(digits[1], np.log10(max(drift, 1)))
    return float(np.minimum(digits, 10)[int(first_is_given) :].sum())


def misses_of(printed: Array, rounding: Array, values: Array, allowance: Array) -> Array:
    tolerance = rounding * 1.001 + allowance
    misses = np.fmin(abs(printed - values) / tolerance, np.inf)  # nan becomes inf
    excused = np.isinf(tolerance) | (~np.isfinite(printed) & ~(abs(values) < OVERFLOW))
    return np.where(excused, 0.0, misses)
