"""A Python function as an objective. What it returns is checked, and it cannot spoil the path."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import InputError
from ..knobs import shown
from .objective import DIFFERENCE, EPSILON, differences
from .setup import untracked

TWICE = EPSILON ** (1 / 4)  # `DIFFERENCE` for a second derivative
BIAS_LEFT = 0.01  # of what Richardson's step removes


class FunctionObjective:
    """`function(θ)` and, if it is given, `gradient(θ)`. If not, central differences stand in."""

    def __init__(self, function: Callable[..., Any], gradient: Callable[..., Any] | None) -> None:
        if gradient is not None and not callable(gradient):
            raise InputError("run.gradient", value=shown(gradient))
        for given in filter(None, (function, gradient)):
            _check_arguments(given)
        self._function, self._gradient = function, gradient

    def value(self, theta: np.ndarray) -> float:
        result = _call(self._function, theta, 1)
        if isinstance(result, float):
            return np.float64(result)
        return _checked(result, "run.function_result", 1)[0]

    def gradient(self, theta: np.ndarray) -> np.ndarray:
        if self._gradient is None:
            return differences(self.value, theta)
        return _checked(_call(self._gradient, theta, len(theta)), "run.gradient_result", len(theta))

    def curvature(self, theta: np.ndarray) -> np.ndarray:
        if self._gradient is None:
            rough = differences(lambda at: differences(self.value, at, TWICE), theta, TWICE)
        else:
            rough = differences(self.gradient, theta)
        return (rough + rough.T) / 2

    def is_undefined(self, theta: np.ndarray) -> bool:
        """The first floating-point trouble decides, as inf − inf is NaN too."""
        troubles: list[str] = []
        with np.errstate(all="call", under="ignore", call=lambda kind, _: troubles.append(kind)):
            results = np.append(self.value(theta), self.gradient(theta))
        return troubles[0] != "overflow" if troubles else bool(np.isnan(results).any())


class DoubtedFunction(FunctionObjective):
    """One with no gradient, as the judge reads it: a slope that may be an artefact counts as none.

    Differences give x³ a slope at 0, and a level floor one made of rounding.
    """

    def gradient(self, theta: np.ndarray) -> np.ndarray:
        fine, coarse = (differences(self.value, theta, share * DIFFERENCE) for share in (1, 2))
        rounding = 4 * EPSILON * abs(self.value(theta)) / (DIFFERENCE * np.maximum(abs(theta), 1))
        slope = (
            fine + (fine - coarse) / 3
        )  # Richardson's: their bias goes as the square of the step
        return np.where(abs(slope) <= BIAS_LEFT * abs(fine - coarse) + rounding, 0.0, slope)


def _check_arguments(function: Callable[..., Any]) -> None:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # one written in C may not say
        return
    try:
        signature.bind(None)
    except TypeError:
        raise InputError("run.arguments", arguments=", ".join(signature.parameters)) from None


def _call(function: Callable[..., Any], theta: np.ndarray, size: int) -> Any:
    """The errors by which `math` says that it has no answer become `size` NaNs."""
    try:
        return function(theta.copy())
    except OverflowError:
        return np.full(size, np.float64(1e308) * 10 * 0)  # no sign, but an overflow to NumPy too
    except (ZeroDivisionError, FloatingPointError):
        return np.full(size, np.nan)
    except ValueError as error:
        if str(error) != "math domain error" and not str(error).startswith("expected a "):
            raise
        return np.full(size, np.nan)


def _checked(result: Any, refusal: str, size: int) -> np.ndarray:
    """`size` floats, in an array of their own."""
    try:
        array = np.asarray(untracked(result))
    except ValueError:  # rows of different lengths
        array = np.empty(0)
    if array.shape == (size,) and array.dtype == float:
        return array.copy()
    if array.size != size or array.dtype.kind not in "iufc":
        raise InputError(refusal, count=size, value=shown(result))
    if array.dtype.kind == "c":  # Python's root of a negative number
        array = np.where(array.imag == 0, array.real, np.nan)
    return array.astype(float).reshape(size)
