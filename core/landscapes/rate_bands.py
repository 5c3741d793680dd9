"""What the curvature says about the learning rate, before any run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..formula import Formula
from ..optimizers.table import PLAIN_DESCENT, find_optimizer
from .views import View, find_minima, steepest_curvature


@dataclass(frozen=True)
class RateGuide:
    """For plain descent, at a minimum."""

    limit: float  # 2/λmax: above this, descent cannot settle
    best: float  # 2/(λmin + λmax): the fastest
    exact: bool  # the loss is quadratic, so both hold from any start


def rate_guide(curvatures: np.ndarray, exact: bool) -> RateGuide | None:
    """From the eigenvalues of the Hessian; None unless they are those of a minimum."""
    low, high = float(curvatures.min()), float(curvatures.max())
    limit = PLAIN_DESCENT.stable_rate(high)
    if limit is None or not (1e-6 < high < 1e18 and low >= -1e-9 * high):
        return None
    return RateGuide(limit, limit * high / (high + max(low, 0.0)), exact)


def formula_guide(
    formula: Formula, view: View, goal: np.ndarray, maximize: bool = False
) -> RateGuide | None:
    """The guide at `goal`, a minimum of `formula` (or a maximum)."""
    hessians = formula.hessians(np.vstack([goal, _scatter(view)])) * (-1 if maximize else 1)
    if not np.isfinite(hessians[0]).all():
        return None
    exact = np.allclose(hessians, hessians[0], rtol=1e-9, atol=0)
    return rate_guide(np.linalg.eigvalsh(hessians[0]), exact)


def opening_rate(
    formula: Formula, view: View, start: Sequence[float], optimizer: str, maximize: bool = False
) -> float:
    """A rate at which a first run can be watched: safe everywhere below `start`, not tuned."""
    entry = find_optimizer(optimizer)
    width = max(high - low for low, high in view)
    if entry.adaptive or not entry.uses_gradient:  # its rate is a length
        return _rounded(entry.lr * width / 6)
    if not entry.linear:
        return entry.lr
    points = np.vstack([start, _scatter(view)])
    loss = formula.values(points) * (-1 if maximize else 1)
    below = points[loss <= loss[0]]
    with np.errstate(all="ignore"):
        curvature = np.abs(formula.hessians(below)).sum(axis=2).max(initial=0)
        slope = np.abs(formula.gradients(below)).max(initial=0)
        rate = np.fmin(0.4 / curvature, 0.15 * width / slope)
    if not 1e-30 < rate < 1e12:
        return entry.lr
    # Beside a pole, as of log x, the safe rate is so small that nothing would be seen to move.
    with np.errstate(all="ignore"):
        first_slope = np.abs(formula.gradients([start])).max()
        visible = np.fmin(0.01 * width / first_slope, 0.4 / np.abs(formula.hessians([start])).max())
    if 30 * rate < visible < 1e12:
        rate = visible
    # Momentum adds up to ten steps' worth of gradient.
    return _rounded(rate / 4 if entry.gain(**entry.settle(None)) > 1 else rate)


def useful_rates(
    formula: Formula, view: View, optimizer: str, maximize: bool = False
) -> tuple[float, float] | None:
    """From far too small for this optimizer to too large, with any momentum. None if unknown."""
    entry = find_optimizer(optimizer)
    lowest = find_minima(formula, view, maximize).points[:1]
    plain = PLAIN_DESCENT.stable_rate(steepest_curvature(formula, lowest, maximize).max(initial=0))
    if entry.linear:  # momentum raises the limit, but less than five times
        return (plain / 300, plain * 5) if plain else None
    if not entry.adaptive or entry.grows_from_eps:  # its rate is a pure number
        return entry.lr / 1e3, entry.lr * 100
    width = max(high - low for low, high in view)  # its rate is the length of a step
    low = width / 1e4
    return min(low, plain / 10) if plain and entry.starts_plain else low, width * 10


def _scatter(view: View) -> np.ndarray:
    low, high = np.array(view).T
    return np.random.default_rng(0).uniform(low, high, (64, len(view)))


def _rounded(rate: float) -> float:
    return float(f"{rate:.2g}")
