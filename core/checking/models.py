"""What a learner's loop descends: rows under a linear or logistic model, or a function.

Each gives its loss and gradient as sums over the rows, for weights of shape (…, size).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..runtime.lazy import lazy
from .printout import Array

# For each scaling: what is subtracted from a column, and what it is then divided by.
_SCALERS: dict[str, Callable[[Any], tuple[Any, Any]]] = {
    "none": lambda a: (0.0, 1.0),
    "standard": lambda a: (a.mean(0), a.std(0)),
    "sample": lambda a: (a.mean(0), a.std(0, ddof=1)),  # pandas, PyTorch and Octave divide by m − 1
    "minmax": lambda a: (a.min(0), np.ptp(a, axis=0)),
    "mean": lambda a: (a.mean(0), np.ptp(a, axis=0)),
    "max": lambda a: (0.0, abs(a).max(0)),
}
_WITH_TARGET = ("standard", "sample", "minmax")


@dataclass(frozen=True, eq=False)
class Rows:
    """X has a first column of ones. A logistic y is 0 or 1."""

    X: Array
    y: Array
    kind: str  # "linear" or "logistic"
    scaling: str = "none"
    target_scaled: bool = False
    to_original: Array | None = None  # θ @ this is in original units, if only features are scaled

    @property
    def size(self) -> int:
        return self.X.shape[1]

    @property
    def count(self) -> int:
        return len(self.y)

    def predict(self, theta: Array) -> Array:
        return sigmoid(self.scores(theta)) if self.kind == "logistic" else self.scores(theta)

    def scores(self, theta: Array) -> Array:
        flat = theta.reshape(-1, self.size) @ self._by_column
        return flat.reshape(*theta.shape[:-1], self.count)

    def gradient(self, theta: Array) -> Array:
        """Xᵀ(prediction − y)."""
        if self.kind == "logistic":
            return self.predict(theta) @ self.X - self._weighted_targets
        X, y = self._reduced
        return (theta @ X.T - y) @ X

    def loss(self, theta: Array) -> Array:
        """The sum of the squared errors, or of the log losses."""
        if self.kind == "logistic":
            return log_loss(self.scores(theta), self.y)
        X, y = self._reduced
        errors = theta.reshape(-1, self.size) @ X.T - y
        return np.einsum("ij,ij->i", errors, errors).reshape(theta.shape[:-1])

    def batches(self, size: int) -> list["Rows"]:
        parts = (slice(first, first + size) for first in range(0, self.count, size))
        return [Rows(self.X[part], self.y[part], self.kind) for part in parts]

    def scalings(self) -> list[Callable[[], "Rows"]]:
        """These rows under each usual scaling, the commonest first, each made when asked for."""
        choices = [(name, False) for name in _SCALERS]
        if self.kind == "linear":
            choices += [(name, True) for name in _WITH_TARGET]
        return [lambda choice=choice: self.scaled(*choice) for choice in choices]  # type: ignore[misc]

    def scaled(self, scaling: str, target_too: bool = False) -> "Rows":
        if scaling == "none":
            return self
        centre, spread = _SCALERS[scaling](self.X[:, 1:])
        X = self.X.copy()
        X[:, 1:] = (X[:, 1:] - centre) / spread
        if target_too:
            centre, spread = _SCALERS[scaling](self.y)
            return Rows(X, (self.y - centre) / (spread or 1.0), self.kind, scaling, True)
        back = np.diag(np.append(1.0, 1 / spread))
        back[1:, 0] = -centre / spread
        return Rows(X, self.y, self.kind, scaling, False, back)

    @lazy
    def mean_target(self) -> "Rows":
        return replace(self, y=np.full(self.count, self.y.mean()))

    @lazy
    def unit_target(self) -> "Rows":
        return replace(self, y=np.ones(self.count))

    @lazy
    def signed(self) -> "Rows":
        return replace(self, y=2 * self.y - 1)

    @lazy
    def last(self) -> "Rows":
        return replace(self, X=self.X[-1:], y=self.y[-1:])

    @lazy
    def reach(self) -> Array:
        """The most that each weight is multiplied by."""
        return abs(self.X).max(axis=0)

    @lazy
    def _by_column(self) -> Array:
        return np.ascontiguousarray(self.X.T)

    @lazy
    def _weighted_targets(self) -> Array:
        return self.y @ self.X

    @lazy
    def _reduced(self) -> tuple[Array, Array]:
        """A few rows with the same squared errors as all, so that a step costs nothing per row."""
        if self.count <= self.size + 1:
            return self.X, self.y
        reduced = np.asarray(np.linalg.qr(np.column_stack([self.X, self.y]), mode="r"))
        return reduced[:, :-1].copy(), reduced[:, -1].copy()


@dataclass(frozen=True, eq=False)
class Function:
    """A function of `size` variables. Both callables take points as the rows of an array."""

    values: Callable[[Array], Array]
    gradients: Callable[[Array], Array]
    size: int
    kind = "function"
    count = 1
    scaling = "none"
    target_scaled = False
    to_original = None

    def gradient(self, theta: Array) -> Array:
        return self.gradients(theta.reshape(-1, self.size)).reshape(theta.shape)

    def loss(self, theta: Array) -> Array:
        return self.values(theta.reshape(-1, self.size)).reshape(theta.shape[:-1])

    def scalings(self) -> list[Callable[[], "Function"]]:
        return [lambda: self]


Model = Rows | Function


@np.errstate(over="ignore")
def sigmoid(score: Array) -> Array:
    """In place, and not by tanh, which without AVX-512 takes twice as long."""
    values: Array = np.negative(score)
    np.exp(values, out=values)
    values += 1
    return np.reciprocal(values, out=values)


def log_loss(scores: Array, y: Array) -> Array:
    """Σ −y·log p − (1 − y)·log(1 − p), which holds for any y, as a slip may need."""
    sizes = abs(scores)
    # One logarithm for the product of many rows' factors, of which none is above 2.
    products = np.multiply.reduceat(1 + np.exp(-sizes), np.arange(0, len(y), 1000), axis=-1)
    return np.log(products).sum(-1) + sizes.sum(-1) / 2 + scores @ (0.5 - y)
