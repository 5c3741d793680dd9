"""What is descended: a value and a gradient at each point θ, and whatever else happens to be known.

θ is a flat array of floats. Outside its domain an objective gives NaN.
"""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..formula import Formula
from ..formula.evaluator import is_undefined
from ..runtime.interpreting import interpret

EPSILON = float(np.finfo(float).eps)
DIFFERENCE = EPSILON ** (1 / 3)  # where a central difference's rounding and its bias are alike


@runtime_checkable
class Objective(Protocol):
    def value(self, theta: np.ndarray) -> float: ...

    def gradient(self, theta: np.ndarray) -> np.ndarray: ...


@runtime_checkable
class Curved(Objective, Protocol):
    """One that knows its Hessian. For any other, differences of the gradient stand in."""

    def curvature(self, theta: np.ndarray) -> np.ndarray: ...


@runtime_checkable
class Solved(Objective, Protocol):
    """A convex one that knows its answer, which spares the judge a search."""

    def nearest_minimum(self, theta: np.ndarray) -> np.ndarray | None:
        """The best point that is closest to θ; None if there is known to be no minimum."""


@runtime_checkable
class Partial(Objective, Protocol):
    """One that can tell leaving its domain from overflow. For any other, NaN is the former."""

    def is_undefined(self, theta: np.ndarray) -> bool: ...


def differences(
    function: Callable[[np.ndarray], Any], theta: np.ndarray, share: float = DIFFERENCE
) -> np.ndarray:
    """Central differences: row j is the derivative of `function` along coordinate j."""
    rows = []
    for j, size in enumerate(share * np.maximum(abs(theta), 1.0)):
        ahead, behind = theta.copy(), theta.copy()
        ahead[j] += size
        behind[j] -= size
        rows.append((function(ahead) - function(behind)) / (ahead[j] - behind[j]))
    return np.array(rows)


def curvature_of(objective: Objective, theta: np.ndarray) -> np.ndarray:
    """The Hessian at θ."""
    if isinstance(objective, Curved):
        return objective.curvature(theta)
    rough = differences(objective.gradient, theta)
    return (rough + rough.T) / 2


def is_outside(objective: Objective, theta: np.ndarray) -> bool:
    """Whether θ, where the numbers are not finite, is outside the domain and not merely too far."""
    if isinstance(objective, Partial):
        return objective.is_undefined(theta)
    return bool(np.isnan(objective.value(theta)))


class FormulaObjective:
    """A typed formula, with its exact derivatives."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula

    def value(self, theta: np.ndarray) -> float:
        return self.formula.values(theta[None])[0]

    def gradient(self, theta: np.ndarray) -> np.ndarray:
        return self.formula.gradients(theta[None])[0]

    def curvature(self, theta: np.ndarray) -> np.ndarray:
        return self.formula.hessians(theta[None])[0]

    def is_undefined(self, theta: np.ndarray) -> bool:
        code, constants = self.formula.program
        registers = constants[:, None].copy()
        registers[: len(theta), 0] = theta
        return bool(interpret(is_undefined, code, registers, 0))  # once a run: not worth compiling


class Negated:
    """To ascend is to descend this."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    def value(self, theta: np.ndarray) -> float:
        return -self.objective.value(theta)

    def gradient(self, theta: np.ndarray) -> np.ndarray:
        return -self.objective.gradient(theta)

    def curvature(self, theta: np.ndarray) -> np.ndarray:
        return -curvature_of(self.objective, theta)

    def is_undefined(self, theta: np.ndarray) -> bool:
        return is_outside(self.objective, theta)
