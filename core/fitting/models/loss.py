"""A model's loss on the rows of a table, with its gradient and its curvature."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...errors import InputError
from ...knobs import Knob, shown
from ...runtime.lazy import lazy
from ...runtime.pool import MOST_THREADS, POOL, THREADS
from ..data.columns import Array, Indices
from ..data.condensing import in_blocks, products_on_each
from ..data.design import Design
from ..data.scaling import SCALINGS
from .bound import CurvatureBound
from .compiled_loss import CompiledLoss, measure, workspace

LOSSES = ("mse", "half_mse", "sse")
L2 = Knob(0.0, 0.0, 1e12)
LONG_BLOCK = 50_000  # rows: fewer are not worth handing to another thread
AT_ONCE = 1000  # points whose losses are worked out together, within the processor's cache


def choose(name: str, value: Any, known: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in known:
        raise InputError("fit.choice", name=name, value=shown(value), known=", ".join(known))
    return value


class Loss:
    """J(θ) = the loss over the training rows + l2 · the sum of the squared weights.

    θ is in scaled units. For each of the model's outputs in turn it has an intercept, which is not
    penalised, and a weight for each term. Nothing here changes once it is known, so threads may
    share it.
    """

    def __init__(self, design: Design, settings: Mapping[str, Any]) -> None:
        self.design, self.settings = design, settings
        self.loss = choose("loss", settings["loss"], LOSSES)
        self.scaling = choose("scaling", settings["scaling"], SCALINGS)
        self.l2 = L2.check("l2", settings["l2"])
        self.model, self.labels, self.outputs = design.model, design.labels, design.outputs
        self.hidden: tuple[int, ...] = ()
        self.quadratic = self.model.quadratic
        self.names = [term.name for term in design.terms]
        self.width = len(self.names) + 1
        self.size = self.outputs * self.width
        self.count = len(design.train)
        self.weight = self.weight_of(self.count)
        self.scaler = design.scaler(self.scaling)
        self.bound = CurvatureBound(design, self.scaler, self.weight * self.model.bend, self.l2)
        self.steepest, self.flattest = self.bound.steepest, self.bound.flattest

    def by_output(self, theta: Array) -> Array:
        """The same θ, or array of them, with the shape (…, outputs, 1 + terms)."""
        return theta.reshape(*theta.shape[:-1], self.outputs, self.width)

    # The rows.

    def matrix(self, rows: Indices) -> Array:
        return self.design.matrix(rows, self.scaler)

    @lazy
    def rows(self) -> Array:
        """[1, scaled terms…, target] for each training row: the one copy of the table."""
        return self.matrix(self.design.train)

    @lazy
    def test_rows(self) -> Array:
        return self.matrix(self.design.test)

    @lazy
    def condensed(self) -> Array:
        """A few rows with the same means, deviations and squared errors as the training rows."""
        return self.design.condensed @ self.design.centred.to(self.scaler)

    @property
    def whole(self) -> Array:
        """Rows that give the full-batch loss."""
        return self.condensed if self.quadratic else self.rows

    @lazy
    def whole_test(self) -> Array:
        if self.quadratic:
            return self.design.test_condensed @ self.design.centred.to(self.scaler)
        return self.test_rows

    def compiled(self) -> CompiledLoss:
        """The loss for compiled code, to be used by one thread."""
        shape = self.model.code, self.outputs, self.weight, self.l2, self.penalised
        return CompiledLoss(self.whole, *shape, *workspace(self.outputs))

    # The loss.

    def measure(self, theta: Array) -> tuple[float, Array]:
        """`value` and `gradient` together, by compiled code on all the cores."""

        def of(rows: Array) -> Array:
            loss, gradient = (
                self.compiled()._replace(rows=rows, l2=0.0, l1=0.0),
                np.empty(self.size),
            )
            return np.append(measure(loss, theta, gradient), gradient)

        # The parts do not depend on the number of cores, and so neither does their sum.
        count = min(max(len(self.whole) // LONG_BLOCK, 1), MOST_THREADS)
        each = POOL.map if min(count, THREADS) > 1 else map
        parts = list(each(of, np.array_split(self.whole, count)))
        with np.errstate(all="ignore"):  # a run that has blown up is measured too
            total = np.sum(parts, axis=0)
            loss = float(total[0] + self.penalty(theta))
            return loss, total[1:] + self.penalty_gradient(theta)

    def scores(self, theta: Array, basis: Array) -> Array:
        """(outputs, …, rows), for one θ or an array of them, and rows of [1, scaled terms…]."""
        weights = np.moveaxis(self.by_output(theta), -2, 0)
        with np.errstate(over="ignore", invalid="ignore"):
            flat = weights.reshape(-1, self.width) @ basis.T
        return flat.reshape(*weights.shape[:-1], len(basis))

    def predicted(self, theta: Array, basis: Array) -> Array:
        """Values or probabilities; with softmax, one for each class along a last axis."""
        return self.predict(self.scores(theta, basis))

    def predict(self, scores: Array) -> Array:
        with np.errstate(invalid="ignore"):
            return self.model.predict(scores)

    def scores_of_rows(self, theta: Array, rows: Indices) -> Array:
        """At these positions in the frame, without a copy of them."""
        weights = np.pad(self.by_output(theta), ((0, 0), (0, 1)))
        with np.errstate(over="ignore", invalid="ignore"):
            return self.design.combine(rows, self.scaler, weights)

    @property
    def cells_per_row(self) -> int:
        """How many numbers are worked out for each row, on the way to its loss."""
        return self.outputs

    def weight_of(self, count: int) -> float:
        """What the sum of the losses of `count` rows is multiplied by."""
        if self.model.classifies or self.loss == "mse":
            return 1 / count
        return 0.5 / count if self.loss == "half_mse" else 1.0

    def data_loss(self, thetas: Array, rows: Array, count: int) -> Array:
        """The loss without its penalty, for each θ, over rows that stand for `count` rows."""
        total = np.zeros(len(thetas))
        with np.errstate(over="ignore", invalid="ignore"):
            for i in range(0, len(thetas), AT_ONCE):
                some = thetas[i : i + AT_ONCE]
                for block in in_blocks(rows, len(some) * self.cells_per_row, at_least=16):
                    losses = self.model.losses(self.scores(some, block[:, :-1]), block[:, -1])
                    total[i : i + AT_ONCE] += losses.sum(axis=-1)
        return self.weight_of(count) * total

    @lazy
    def penalised(self) -> np.ndarray:
        """Which components of θ are weights, and not intercepts."""
        return np.arange(self.size) % self.width > 0

    def penalty(self, thetas: Array) -> Array:
        if not self.l2:
            return np.zeros(thetas.shape[:-1])
        return self.l2 * (thetas[..., self.penalised] ** 2).sum(axis=-1)

    def penalty_gradient(self, theta: Array) -> Array:
        return 2 * self.l2 * self.penalised * theta

    def loss_at(self, theta: Any) -> Array:
        """J at one θ, or at each of an array of them."""
        thetas = np.asarray(theta, dtype=float)
        flat = thetas.reshape(-1, self.size)
        loss = self.penalty(flat) + self.data_loss(flat, self.whole, self.count)
        return loss.reshape(thetas.shape[:-1])

    def value(self, theta: Array) -> float:
        return float(self.loss_at(theta)) if np.any(theta) else self.loss_at_zero

    def gradient(self, theta: Array) -> Array:
        total = np.zeros((self.outputs, self.width))
        for block in in_blocks(self.whole, self.size):
            basis = block[:, :-1]
            total += self.model.slopes(self.scores(theta, basis), block[:, -1]) @ basis
        return self.weight * total.ravel() + self.penalty_gradient(theta)

    def curvature(self, theta: Array) -> Array:
        """The Hessian."""
        if self.quadratic:
            return self.bound.hessian

        @np.errstate(all="ignore")
        def of(rows: Array) -> Array:
            return self.model.hessian(self.scores(theta, rows[:, :-1]), rows[:, :-1].T)

        with np.errstate(all="ignore"):
            total = sum(products_on_each(of, in_blocks(self.whole, self.size)))
        return self.weight * total + np.diag(2 * self.l2 * self.penalised)

    @lazy
    def loss_at_zero(self) -> float:
        if self.model.classifies:
            return math.log(len(self.labels))
        return float(self.loss_at(np.zeros(self.size)))

    @lazy
    def contrasts(self) -> Array:
        """Orthonormal columns: the changes of the outputs that can change a prediction."""
        if not self.model.per_class:
            return np.eye(1)
        return np.linalg.qr(np.ones((self.outputs, 1)), mode="complete")[0][:, 1:].astype(float)

    @lazy
    def whitening(self) -> Array:
        return np.kron(self.contrasts, self.bound.whitening).astype(float)
