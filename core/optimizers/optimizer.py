"""What is known of an optimizer. `table` has one of these for each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import InputError
from ..knobs import Knob, settle
from . import rules


@dataclass(frozen=True)
class Optimizer:
    """A rule, and what a page needs to know about it."""

    rule: Callable[..., Any]
    lr: float  # a rate that suits a surface of ordinary size
    equations: tuple[str, ...]  # LaTeX
    worked: tuple[str, ...]  # the same in plain text, over the columns of `anatomy` and the knobs
    knobs: Mapping[str, Knob] = field(default_factory=dict)  # in the order of the rule's arguments
    state: tuple[str, ...] = ()  # what the rule remembers, likewise
    carries: str | None = None  # the part of the state that is momentum
    momentum_knob: str | None = None  # and the knob that says how much of it is kept

    # Of a rule that is linear in the gradient, each as a function of the knobs.
    stability: Callable[..., float] | None = None  # the η × curvature at which a parabola diverges
    gain: Callable[..., float] = lambda **_: 1.0  # a steady slope's steps grow to this times ηg
    memory: Callable[..., float] = lambda **_: 0.0  # steps in which its state shrinks by e

    # Of an adaptive rule: one whose steps do not grow with the size of the gradient.
    adaptive: bool = False
    stride: float = 0.1  # its rate is a length, and this share of the distance at hand suits it
    rests: bool = False  # it comes to rest at a constant rate
    slows_itself: bool = False  # its steps shrink so fast that a lower rate gains nothing
    grows_from_eps: bool = False  # its rate is no length: steps start at about η√ε, and grow
    starts_plain: bool = False  # its first steps are ηg, so they can be unstable as gd's are
    eps_power: int = 1  # ε has the units of the gradient to this power
    # If it remembers only a few gradients: the knobs that set how many, and how often its memory
    # should be renewed in a run on batches.
    short_memory: tuple[tuple[str, ...], int] | None = None

    # Of a rule that looks at the whole objective.
    has_rate: bool = True  # False if it finds its own lengths, and η is only the first try
    needs_hessian: bool = False
    uses_gradient: bool = True
    has_model: bool = False  # it steps to the bottom of a quadratic, so η = 1 suits any landscape
    keeps_matrix: bool = False  # its memory grows as the square of the number of variables
    # The steps that a quadratic bowl takes grow as its condition number to this power.
    condition_power: float = 1.0

    code: int = -1  # its place in the table, by which compiled code knows it

    @property
    def name(self) -> str:
        return self.rule.__name__

    @property
    def takes_batches(self) -> bool:
        """False for the rules that need the whole objective, not only a gradient."""
        return self.rule.__module__ == rules.__name__

    @property
    def never_climbs(self) -> bool:
        """Whether it tries points before it steps, and takes none that is higher."""
        return not (self.takes_batches or self.needs_hessian)

    @property
    def coasts(self) -> bool:
        """Whether momentum keeps it moving where the gradient is zero."""
        return self.carries is not None

    @property
    def linear(self) -> bool:
        """Whether it is linear in the gradient, so that theory knows all its runs on a parabola."""
        return self.stability is not None

    @property
    def plain(self) -> bool:
        """Whether each step is −ηg and nothing else."""
        return self.linear and not self.state

    def settle(self, knobs: Any) -> dict[str, float]:
        """All the knobs: the given ones, checked, over the defaults."""
        return settle(self.name, self.knobs, knobs)

    def check_size(self, count: int, limit: int) -> None:
        """Refuse more than `limit` variables, if it works with a matrix of them."""
        if (self.needs_hessian or self.keeps_matrix) and count > limit:
            kind = "run.hessian_too_large" if self.needs_hessian else "run.matrix_too_large"
            raise InputError(kind, name=self.name, count=count, limit=limit)

    def stable_rate(self, curvature: float, knobs: Any = None) -> float | None:
        """The constant rate past which it diverges on a parabola this steep: 2/λ for gd.

        None where theory gives no such rate, or nothing curves upwards.
        """
        if self.stability is None or not curvature > 1e-300:
            return None
        return self.stability(**self.settle(knobs)) / curvature

    def pack(self, knobs: Any) -> np.ndarray:
        """The same, as compiled code takes them."""
        return np.array(list(self.settle(knobs).values()), dtype=float)
