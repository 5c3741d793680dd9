"""When a run stops, and what it leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numba.extending import register_jitable

from .errors import InputError
from .findings import Finding
from .knobs import Knob, shown

# In order of precedence: a run gets the first that applies.
VERDICTS = (
    "left_domain",
    "unbounded",
    "diverged",
    "saddle",
    "converged",
    "oscillating",
    "stalled",
    "step_limit",
)

NEAR = 1e-4  # near a minimum, no more than this share of the fall remains
FULL_RECORD = 10_000  # a longer run keeps a thinned record

_TOLERANCE = Knob(0.0, 0.0, 1e300)


@register_jitable
def next_kept(step: int) -> int:
    """The next step to record: each up to `FULL_RECORD`, then 500 to every doubling."""
    if step < FULL_RECORD:
        return step + 1
    stride = FULL_RECORD // 500
    while stride * 1000 <= step:
        stride *= 2
    return step + stride + 1  # odd, so that the record of a zigzag shows both its sides


def record_size(max_steps: int) -> int:
    """Rows enough for the start, every step that `next_kept` names, and the last."""
    return min(max_steps, FULL_RECORD) + 500 * (max_steps // (FULL_RECORD + 1)).bit_length() + 2


@dataclass(frozen=True)
class Stop:
    """Either rule ends a run; with neither, it goes on to the step limit."""

    loss_change: float | None = None  # one step changed the loss by less than this
    gradient: float | None = None  # every component of the gradient is at most this

    def __post_init__(self) -> None:
        for name in ("loss_change", "gradient"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _TOLERANCE.check(name, getattr(self, name)))

    def pack(self) -> tuple[float, float]:
        """The two tolerances for compiled code: −1, which nothing meets, stands for no rule."""
        return (
            -1.0 if self.loss_change is None else self.loss_change,
            -1.0 if self.gradient is None else self.gradient,
        )


def check_stop(stop: Any) -> Stop | None:
    """`stop` itself, if it is a `Stop` or None (the default rule)."""
    if stop is not None and not isinstance(stop, Stop):
        raise InputError("run.stop", value=shown(stop))
    return stop


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One descent. Row i of each array belongs to step `step_numbers[i]`; all are finite."""

    path: np.ndarray  # (records, dimensions): the start first, the last step always kept
    loss: np.ndarray
    gradients: np.ndarray  # of the loss, at each point of the path
    rates: np.ndarray  # the learning rate, after the schedule, of the step from each point
    step_numbers: np.ndarray
    verdict: str
    finding: Finding  # the cause of the verdict, its figures, and remedies
    evaluations: int  # the points at which its rule needed the gradient, or only the loss
    cut_short: bool = False  # by the budget of work
    settings: Mapping[str, Any] = field(default_factory=dict)  # keyword arguments that repeat it
    # What `anatomy` replays, (records, 1 + slots, dimensions): the gradient as the rule got it,
    # then the rule's state.
    inner: np.ndarray | None = None

    @property
    def steps(self) -> int:
        """How many updates were made."""
        return int(self.step_numbers[-1])

    def __repr__(self) -> str:
        how = [f"{name}={self.settings.get(name)!r}" for name in ("optimizer", "lr")]
        steps = f"{self.steps:,} step{'s' * (self.steps != 1)}"
        return (
            f"Run: {self.verdict} after {steps} ({', '.join(how)})\n"
            f"  from {_briefly(self.path[0])}, loss {self.loss[0]:.6g}\n"
            f"  to   {_briefly(self.path[-1])}, loss {self.loss[-1]:.6g}\n"
            f"  finding: {self.finding.kind}"
        )


def _briefly(point: np.ndarray, most: int = 5) -> str:
    rest = f", … {len(point):,} in all" if len(point) > most else ""
    return f"({', '.join(f'{value:.6g}' for value in point[:most])}{rest})"
