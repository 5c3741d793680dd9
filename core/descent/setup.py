"""The checked settings of a run, which both loops follow."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..knobs import Knob, shown
from ..optimizers.table import Optimizer, find_optimizer
from ..runs import Stop, check_stop
from ..runtime.budget import check_progress as check_progress
from ..schedules import Schedule, find_schedule

MAX_STEPS = Knob(1000, 0, 10**9, whole=True)
NOISE = Knob(0.0, 0.0, 1e100)
SEED = Knob(0, 0, 2**64 - 1, whole=True)


def numbers(name: str, value: Any, finite: bool = True) -> np.ndarray:
    """`value` as an array of floats, or a refusal."""
    try:
        array = np.asarray(untracked(value))
    except ValueError:  # rows of different lengths
        raise InputError("run.numbers", name=name, value=shown(value)) from None
    if array.dtype.kind == "O" and all(type(item) in (int, float) for item in array.flat):
        array = np.where(abs(array) < 1e308, array, np.inf).astype(float)  # very long integers
    if array.dtype.kind not in "iuf" or (finite and not np.isfinite(array).all()):
        raise InputError("run.numbers", name=name, value=shown(value))
    return array.astype(float)


def untracked(value: Any) -> Any:
    """PyTorch gives no array of a tensor that records its gradient, or lives on another device."""
    if isinstance(value, list | tuple) and value and not isinstance(value[0], float | int):
        return [untracked(item) for item in value]
    return value.detach().cpu() if hasattr(value, "detach") and hasattr(value, "cpu") else value


@dataclass(frozen=True)
class Setup:
    """Everything about a run but its objective, its start and its rate."""

    optimizer: Optimizer
    max_steps: int
    stop: Stop | None
    knobs: dict[str, float]
    schedule: Schedule
    maximize: bool
    noise: float
    seed: int

    @classmethod
    def checked(
        cls,
        optimizer: Any = "gd",
        max_steps: Any = 1000,
        stop: Any = None,
        knobs: Any = None,
        schedule: Any = None,
        maximize: Any = False,
        noise: Any = 0.0,
        seed: Any = 0,
    ) -> "Setup":
        """From the arguments of `descend`."""
        entry = find_optimizer(optimizer)
        if not isinstance(maximize, bool | np.bool_):
            raise InputError("run.maximize", value=shown(maximize))
        return cls(
            optimizer=entry,
            max_steps=int(MAX_STEPS.check("max_steps", max_steps)),
            stop=check_stop(stop),
            knobs=entry.settle(knobs),
            schedule=find_schedule(schedule),
            maximize=bool(maximize),
            noise=NOISE.check("noise", noise),
            seed=int(SEED.check("seed", seed)),
        )

    @property
    def arguments(self) -> dict[str, Any]:
        """The reverse of `checked`."""
        return vars(self) | {"optimizer": self.optimizer.name}

    @property
    def noisy(self) -> bool:
        """Whether noise reaches the run. It is added to the gradient, which a rule may ignore."""
        return self.noise > 0 and self.optimizer.uses_gradient

    @property
    def sign(self) -> float:
        return -1.0 if self.maximize else 1.0
