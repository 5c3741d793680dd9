"""The loss of a model with hidden layers. It is not convex, and its minimum is not known."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from ...errors import InputError
from ...knobs import Knob, shown
from ...runtime.lazy import lazy
from ..data.columns import Array, Indices
from ..data.condensing import in_blocks
from ..data.design import Design
from ..models.compiled_loss import CompiledLoss, workspace
from ..models.exact import Minimum
from ..models.loss import choose
from ..models.problem import Builder, Problem
from .compiled_layers import lines_for
from .layers import ACTIVATIONS, INITS, Layers, backward, first_weights, forward, split

MAX_LAYERS = 6
MAX_WEIGHTS = 5000  # with the biases
UNITS = Knob(1, 1, MAX_WEIGHTS, whole=True)
L1 = Knob(0.0, 0.0, 1e12)


def check_hidden(hidden: Any) -> tuple[int, ...]:
    if hidden is None:
        return ()
    if not isinstance(hidden, list | tuple | np.ndarray) or getattr(hidden, "ndim", 1) != 1:
        raise InputError("fit.hidden", value=shown(hidden))
    if len(hidden) > MAX_LAYERS:
        raise InputError("fit.too_many_layers", count=len(hidden), limit=MAX_LAYERS)
    return tuple(int(UNITS.check("hidden", units)) for units in hidden)


def count_weights(sizes: tuple[int, ...]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


class Network(Problem):
    """J(θ) = the loss over the training rows + l2 · Σw² + l1 · Σ|w|. The biases are free.

    See `layers.py` for θ. Unless `scaling` is "none", a numeric target is standardised too: no
    rate or starting weights could suit a target of any size.
    """

    def __init__(self, design: Design, settings: Mapping[str, Any], build: Builder) -> None:
        super().__init__(design, settings, build)
        self.hidden, self.quadratic = check_hidden(settings["hidden"]), False
        self.activation = choose("activation", settings["activation"], tuple(ACTIVATIONS))
        self.l1 = L1.check("l1", settings["l1"])
        if not self.names:
            raise InputError("fit.no_inputs")
        self.sizes = (len(self.names), *self.hidden, self.outputs)
        self.size = count_weights(self.sizes)
        if self.size > MAX_WEIGHTS:
            raise InputError("fit.too_many_weights", count=self.size, limit=MAX_WEIGHTS)
        self.target_centre, self.target_spread = 0.0, 1.0
        if self.scaling != "none" and not self.model.classifies:
            self.target_centre = float(design.mean[-1])
            deviation = np.linalg.norm(self.condensed[1:, -1]) / self.count**0.5
            self.target_spread = float(deviation) if design.high[-1] > design.low[-1] else 1.0

    def minimum(self, tick: Callable[[], None] = lambda: None) -> Minimum:
        return Minimum(None, None, self.flattest, self.steepest)

    def first_weights(self, init: str | None, seed: int) -> Array:
        init = ACTIVATIONS[self.activation].init if init is None else init
        return first_weights(self.sizes, choose("init", init, tuple(INITS)), seed)

    def scaled(self, original: Any) -> Array:
        """θ itself: a network's weights have no original units."""
        try:
            theta = np.array(original, dtype=float)
        except (TypeError, ValueError, OverflowError):
            theta = np.empty(0)
        if theta.shape != (self.size,) or not (abs(theta) <= 1e100).all():
            raise InputError("fit.network_start", count=self.size, value=shown(original))
        return theta

    def spread_out(self, values: Array) -> Array:
        raise InputError("fit.no_coefficients")

    def original(self, theta: Array) -> Array:
        raise InputError("fit.no_coefficients")

    def centred(self, theta: Array) -> Array:
        return theta

    def matrix(self, rows: Indices) -> Array:
        matrix = super().matrix(rows)
        matrix[:, -1] = (matrix[:, -1] - self.target_centre) / self.target_spread
        return matrix

    def compiled(self) -> CompiledLoss:
        code, sizes = list(ACTIVATIONS).index(self.activation), np.array(self.sizes, np.int64)
        work, cells = workspace(lines_for(self.sizes))
        usual = super().compiled()
        return usual._replace(work=work, cells=cells, sizes=sizes, activation=code, l1=self.l1)

    def layers(self, theta: Array) -> Layers:
        """Each layer's weights (inputs × outputs) and biases."""
        return split(theta, self.sizes)

    def layer_sizes(self, gradients: Array) -> Array:
        """(…, layers): the root mean square of what stands in each layer's weights' places."""
        with np.errstate(over="ignore"):
            squares = [(weights**2).mean(axis=(-2, -1)) for weights, _ in self.layers(gradients)]
        return np.sqrt(np.stack(squares, axis=-1))

    def activations(self, theta: Array, basis: Array) -> list[Array]:
        """For each hidden layer, (rows, units) outputs at rows of [1, scaled terms…]."""
        return self._forward(theta, basis)[1:-1]

    def never_on(self, theta: Array) -> list[np.ndarray]:
        """For each hidden layer, which units give zero for every training row."""
        off = [np.ones(units, bool) for units in self.hidden]
        for block in in_blocks(self.rows, self.cells_per_row):
            for marks, outputs in zip(off, self.activations(theta, block[:, :-1]), strict=True):
                marks &= ~outputs.any(axis=0)
        return off

    def scores(self, theta: Array, basis: Array) -> Array:
        return np.moveaxis(self._forward(theta, basis)[-1], -1, 0)

    def scores_of_rows(self, theta: Array, rows: Indices) -> Array:
        blocks = (self.matrix(part) for part in in_blocks(rows, sum(self.sizes)))
        return np.hstack([self.scores(theta, block[:, :-1]) for block in blocks])

    def predict(self, scores: Array) -> Array:
        return self.target_centre + self.target_spread * super().predict(scores)

    @property
    def cells_per_row(self) -> int:
        return sum(self.sizes[1:])

    @lazy
    def penalised(self) -> np.ndarray:
        mask = np.zeros(self.size)
        for weights, _ in self.layers(mask):
            weights[:] = 1
        return mask > 0

    def penalty(self, thetas: Array) -> Array:
        lasso = self.l1 * abs(thetas[..., self.penalised]).sum(axis=-1) if self.l1 else 0.0
        return super().penalty(thetas) + lasso

    def penalty_gradient(self, theta: Array) -> Array:
        return super().penalty_gradient(theta) + self.l1 * self.penalised * np.sign(theta)

    def gradient(self, theta: Array) -> Array:
        total, slope = np.zeros(self.size), ACTIVATIONS[self.activation].slope
        for block in in_blocks(self.rows, self.cells_per_row):
            values = self._forward(theta, block[:, :-1])
            delta = self.model.slopes(values[-1].T, block[:, -1]).T
            total += backward(self.layers(theta), values, delta, slope)
        return self.weight * total + self.penalty_gradient(theta)

    def curvature(self, theta: Array) -> Array:
        total = np.zeros((self.size, self.size))
        for block in in_blocks(self.rows, self.cells_per_row):
            times = self.curvature_along(theta, block)
            total += np.array([times(axis) for axis in np.eye(self.size)]) * len(block) / self.count
        return total

    def curvature_along(self, theta: Array, rows: Array) -> Callable[[Array], Array]:
        """v ↦ the Hessian times v, as these rows estimate it (Pearlmutter, 1994).

        It is how the two passes change when θ moves along v, worked out alongside them.
        """
        activation, layers = ACTIVATIONS[self.activation], self.layers(theta)
        values, weight = self._forward(theta, rows[:, :-1]), self.weight * self.count / len(rows)
        slopes = [np.empty(0), *map(activation.slope, values[1:-1])]
        deltas, bends = (
            [self.model.slopes(values[-1].T, rows[:, -1]).T],
            [np.empty(0)] * len(layers),
        )
        for i in range(len(layers) - 1, 0, -1):
            at_outputs = deltas[0] @ layers[i][0].T
            bends[i] = at_outputs * activation.bend(values[i])
            deltas.insert(0, at_outputs * slopes[i])

        def times(v: Array) -> Array:
            moves, product = self.layers(v), np.empty(self.size)
            changes = [np.zeros_like(values[0])]
            for i, (move, shift) in enumerate(moves):
                z = changes[i] @ layers[i][0] + values[i] @ move + shift
                changes.append(z * slopes[i + 1] if i + 1 < len(layers) else z)
            turn = self.model.slope_changes(values[-1].T, changes[-1].T).T
            for i, (of_weights, of_biases) in reversed(list(enumerate(self.layers(product)))):
                of_weights[:] = changes[i].T @ deltas[i] + values[i].T @ turn
                of_biases[:] = turn.sum(axis=0)
                if i > 0:
                    turn = (turn @ layers[i][0].T + deltas[i] @ moves[i][0].T) * slopes[i]
                    turn += bends[i] * changes[i]
            return weight * product + 2 * self.l2 * self.penalised * v

        return times

    def _forward(self, theta: Array, basis: Array) -> list[Array]:
        with np.errstate(over="ignore", invalid="ignore"):
            return forward(self.layers(theta), basis[:, 1:], ACTIVATIONS[self.activation].value)
