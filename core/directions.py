"""A quadratic bowl taken apart: along each eigen-direction the error shrinks at its own rate.

For a rule that is linear in the gradient, the directions do not affect one another, and each is
a parabola whose curvature is an eigenvalue of the Hessian (Goh, "Why Momentum Really Works").
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .formula import Formula
from .formula.evaluator import Floats
from .landscapes.views import View
from .optimizers.table import Optimizer, find_optimizer

LEVEL = 1e-11  # of the steepest curvature: a direction with less is a line of minima
AS_FAST = 0.98  # of the best speed: the best settings keep enough digits to reach this


@dataclass(frozen=True, eq=False)
class Bowl:
    minimum: Floats
    curvatures: Floats  # the Hessian's eigenvalues, the flattest first
    axes: Floats  # row i is the direction of curvature i

    def errors(self, path: ArrayLike) -> Floats:
        """How far each point is from the minimum along each direction, with a sign."""
        errors: Floats = (np.asarray(path, float) - self.minimum) @ self.axes.T
        return errors


class Tuned(NamedTuple):
    lr: float
    knobs: dict[str, float]
    factor: float  # the largest of all the directions' factors


def find_bowl(hessian: Floats, minimum: Floats) -> Bowl | None:
    """None unless it curves upwards in every direction."""
    if not (np.isfinite(hessian).all() and np.isfinite(minimum).all()):
        return None
    curvatures, axes = np.linalg.eigh(hessian)
    is_bowl = 1e-100 < LEVEL * curvatures[-1] < curvatures[0] < 1e100
    return Bowl(minimum, curvatures, axes.T) if is_bowl else None


def formula_bowl(formula: Formula, view: View, maximize: bool = False) -> Bowl | None:
    """None unless the formula is a quadratic bowl (for an ascent, a dome) all over the view."""
    low, high = np.array(view).T
    points = np.random.default_rng(0).uniform(low, high, (64, len(view)))
    slopes, (hessian,) = formula.gradients(points), formula.hessians(points[:1])
    with np.errstate(all="ignore"):
        misfit = slopes - slopes[0] - (points - points[0]) @ hessian
        if not abs(misfit).max() <= 1e-9 * abs(slopes).max() < math.inf:
            return None
        minimum = points[0] - np.linalg.pinv(hessian) @ slopes[0]
    return find_bowl(-hessian if maximize else hessian, minimum)


def factor(optimizer: str, lr: ArrayLike, curvature: ArrayLike, knobs: Any = None) -> Floats:
    """The share of the error that a step leaves in the long run, at a constant rate.

    For plain descent it is |1 − ηλ|. For any linear rule it is the spectral radius of the matrix
    that makes one step, which the rule itself gives. It is NaN for the other rules.
    """
    entry = find_optimizer(optimizer)
    with np.errstate(over="ignore"):  # only the product matters, and past this all is divergence
        rate = np.minimum(np.multiply(lr, curvature, dtype=float), 1e100)
    if not entry.linear:
        return np.full(rate.shape, np.nan)
    theta, *state = np.eye(1 + len(entry.state))
    rows = entry.rule(theta, theta, rate[..., None], 1, *state, **entry.settle(knobs))
    radius: Floats = abs(np.linalg.eigvals(np.stack(np.broadcast_arrays(*rows), -2))).max(-1)
    return radius


def steps_per_decade(factors: ArrayLike) -> Floats:
    """How many steps cut the error to a tenth; infinitely many if it does not shrink."""
    with np.errstate(divide="ignore"):
        steps: Floats = math.log(10) / abs(np.log(np.minimum(factors, 1.0)))
    return steps


def _heavy_ball(flat: float, steep: float) -> tuple[float, dict[str, float]]:
    """Polyak (1964)."""
    low, high = math.sqrt(flat), math.sqrt(steep)
    return 4 / (high + low) ** 2, {"gamma": ((high - low) / (high + low)) ** 2}


def _nesterov(flat: float, steep: float) -> tuple[float, dict[str, float]]:
    """Lessard, Recht and Packard (2016)."""
    root = math.sqrt(3 * steep / flat + 1)
    return 4 / (3 * steep + flat), {"gamma": max(root - 2, 0) / (root + 2)}


_BEST: Mapping[str, Callable[[float, float], tuple[float, dict[str, float]]]] = {
    "gd": lambda flat, steep: (2 / (flat + steep), {}),
    "momentum": _heavy_ball,
    "torch_momentum": _heavy_ball,
    "nesterov": _nesterov,
}


def fastest(optimizer: str, curvatures: Floats) -> Tuned | None:
    """The settings that are fastest in the long run, where a closed form gives them.

    They are rounded to the fewest digits that keep their speed, so that they can be typed in.
    """
    entry = find_optimizer(optimizer)
    if entry.name not in _BEST:
        return None
    lr, knobs = _BEST[entry.name](float(curvatures.min()), float(curvatures.max()))
    exact = _tuned(entry, lr, knobs, curvatures)
    for digits in range(2, 15):
        # A lower rate and more momentum err on the side where the speed falls off gently.
        unit = 10.0 ** (math.floor(math.log10(lr)) + 1 - digits)
        rate = float(f"{math.floor(lr / unit + 1e-9) * unit:.{digits}g}")
        more = {k: math.ceil(value * 10**digits - 1e-9) / 10**digits for k, value in knobs.items()}
        rounded = _tuned(entry, rate, more, curvatures)
        if 1 - rounded.factor >= AS_FAST * (1 - exact.factor):
            return rounded
    return exact


def _tuned(entry: Optimizer, lr: float, knobs: dict[str, float], curvatures: Floats) -> Tuned:
    knobs = {name: min(value, entry.knobs[name].high) for name, value in knobs.items()}
    return Tuned(lr, knobs, float(factor(entry.name, lr, curvatures, knobs).max()))
