"""The exact answers that descent is measured against. No run ever steps by them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.columns import Array
from ..data.condensing import by_qr, in_blocks, products_on_each
from ..data.design import EPSILON
from .loss import Loss

NEWTON_STEPS = 100
SAMPLE = 20_000  # rows that give a long table's first guess, if it has several times as many
SETTLED = 1e-8  # Newton's method has arrived when no score changes by this share
RIGHT_SIDE = 1e-6  # a margin by which a row is on its own side, whatever the rounding
SURE = 20.0  # a margin at which a row has no more say in the fit: odds of 500 million to one
FLAT = 1e-11  # a share of the curvature at the start


@dataclass(frozen=True, eq=False)
class Minimum:
    """The lowest point of a loss, and its curvatures there. Separable classes have none."""

    theta: Array | None  # the shortest, if many are as good
    loss: float | None
    flattest: float
    steepest: float
    apart: tuple[int, ...] = ()  # the classes that can be told from all others without a mistake


def find_minimum(problem: Loss, tick: Callable[[], None]) -> Minimum:
    """`tick` is called now and then while the work goes on."""
    bounds = problem.flattest, problem.steepest
    if problem.quadratic:
        theta, errors = problem.bound.least_squares()
        return Minimum(theta, float(problem.weight * errors + problem.penalty(theta)), *bounds)
    if problem.l2 == 0 and problem.design.one_sided:
        return Minimum(None, None, *bounds)

    whole = _Likelihood(problem, problem.rows, tick)
    point, hessian = whole.newton(_first_guess(problem, tick))
    if hessian is None:
        return Minimum(None, None, *bounds, whole.classes_apart(point))
    theta = problem.whitening @ point
    sizes, axes = np.linalg.eigh(hessian)
    inverse_root = problem.whitening @ axes / np.sqrt(np.maximum(sizes, EPSILON))
    reaches = np.linalg.svd(inverse_root, compute_uv=False)
    loss, _ = problem.measure(theta)
    return Minimum(theta, loss, float(reaches[0] ** -2), float(reaches[-1] ** -2))


def _first_guess(problem: Loss, tick: Callable[[], None]) -> Array:
    """On a long table: a sample's best fit, then steps on all the rows with the sample's Hessian.

    Each gains a digit or so, at a small part of the cost of a Newton step.
    """
    point, count = np.zeros(problem.whitening.shape[1]), max(SAMPLE, 100 * problem.size)
    if problem.count < 4 * count:
        return point
    chosen = np.sort(np.random.default_rng(0).integers(problem.count, size=count))
    # The sample may be separable where the table is not. One row's worth of pull keeps it finite.
    sample = _Likelihood(problem, problem.rows[chosen], tick, pull=1 / count)
    trial, hessian = sample.newton(point)
    assert hessian is not None
    inverse, length = np.linalg.inv(hessian), np.inf
    while True:
        tick()
        loss, gradient = problem.measure(problem.whitening @ trial)
        if not loss <= problem.loss_at_zero:
            break
        point, step = trial, -inverse @ (gradient @ problem.whitening)
        if not SETTLED / 100 < np.linalg.norm(step) < 0.7 * length:
            break
        trial, length = point + step, float(np.linalg.norm(step))
    return point


class _Likelihood:
    """A classifier's loss on some rows, in whitened units so that it is well conditioned."""

    def __init__(
        self, problem: Loss, rows: Array, tick: Callable[[], None], pull: float = 0.0
    ) -> None:
        self._problem, self._rows, self._tick = problem, rows, tick
        self._model, self._size = problem.model, problem.whitening.shape[1]
        weights = problem.whitening[problem.penalised]
        self._ridge = 2 * problem.l2 * weights.T @ weights + pull * np.eye(self._size)
        self._may_separate = problem.l2 == pull == 0

    def newton(self, point: Array) -> tuple[Array, Array | None]:
        """The best point and the Hessian there; or a point and None, if there is no best."""
        scores, loss = self._scores(point), None
        for _ in range(NEWTON_STEPS):
            gradient, hessian = self._slope_and_curvature(point, scores)
            sizes, axes = np.linalg.eigh(hessian)
            if self._may_separate and self._separated(scores, flat=sizes[0] < FLAT):
                return point, None
            step = -axes @ (gradient @ axes / np.maximum(sizes, EPSILON * sizes[-1]))
            change = self._scores(step)
            if (abs(change) <= SETTLED * np.maximum(1, abs(scores))).all():
                return point + step, hessian
            loss = self._loss(point, scores) if loss is None else loss
            for share in 0.5 ** np.arange(30):
                new_loss = self._loss(point + share * step, scores + share * change)
                if new_loss <= loss * (1 + 1e-12):
                    break
            point, loss, scores = point + share * step, new_loss, scores + share * change
        return point, hessian

    def classes_apart(self, point: Array) -> tuple[int, ...]:
        """Those that at this point never lose one of their rows, nor win another class's."""
        mixed: set[int] = set()
        for block, scores in self._blocks(self._scores(point)):
            rival, row = np.nonzero(self._margins(block, scores) <= RIGHT_SIDE)
            mixed.update(np.union1d(rival, block[row, -1]).astype(int).tolist())
        return tuple(k for k in range(len(self._problem.labels)) if k not in mixed)

    def _scores(self, point: Array) -> Array:
        return self._problem.scores(self._problem.whitening @ point, self._rows[:, :-1])

    def _blocks(self, scores: Array) -> Iterator[tuple[Array, Array]]:
        cells = self._problem.size
        parts = (part.T for part in in_blocks(scores.T, cells))
        return zip(in_blocks(self._rows, cells), parts, strict=True)

    def _add_up(self, work: Callable[[Array, Array], Any], scores: Array) -> Any:
        """The mean over the rows, from what `work` sums over a block of them and its scores."""
        total = 0.0
        for part in products_on_each(lambda pair: work(*pair), self._blocks(scores)):
            self._tick()
            total += part
        return total / len(self._rows)

    def _whitened(self, block: Array) -> Array:
        return self._problem.bound.whitening.T @ block[:, :-1].T

    def _loss(self, point: Array, scores: Array) -> float:
        mean = self._add_up(lambda block, s: self._model.losses(s, block[:, -1]).sum(), scores)
        return float(mean + point @ self._ridge @ point / 2)

    def _slope_and_curvature(self, point: Array, scores: Array) -> tuple[Array, Array]:
        def both(block: Array, part: Array) -> Array:
            white = self._whitened(block)
            gradient = self._model.slopes(part, block[:, -1]) @ white.T
            return np.vstack([gradient.ravel(), self._model.hessian(part, white)])

        each = np.eye(self._problem.bound.whitening.shape[1])
        contrasts = np.kron(self._problem.contrasts, each)
        means = self._add_up(both, scores) @ contrasts
        return means[0] + self._ridge @ point, contrasts.T @ means[1:] + self._ridge

    def _margins(self, block: Array, scores: Array) -> Array:
        """For each class and row, how far the row's own class is ahead of it."""
        each, own = self._model.class_scores(scores), block[:, -1].astype(int)[None]
        margins = np.take_along_axis(each, own, axis=0) - each
        np.put_along_axis(margins, own, np.inf, axis=0)
        return margins

    def _separated(self, scores: Array, flat: bool) -> bool:
        """Whether some direction makes rows surer of their class and costs no other row anything.

        Either every row is on its own side already, or the loss has gone flat and the rows still
        in doubt all lie on a boundary, where they do not notice that direction.
        """
        if all(self._margins(*part).min() > RIGHT_SIDE for part in self._blocks(scores)):
            return True
        if not flat:
            return False
        noticed = by_qr(self._doubts(scores), self._size)
        return bool(np.linalg.matrix_rank(noticed, rtol=1e-12) < self._size)

    def _doubts(self, scores: Array) -> Iterator[Array]:
        """The direction in which each margin that is still in doubt grows, as columns."""
        of_class = self._model.class_scores(self._problem.contrasts)
        for block, part in self._blocks(scores):
            self._tick()
            for rival, margins in enumerate(self._margins(block, part)):
                rows = block[margins < SURE]
                ahead = (of_class[rows[:, -1].astype(int)] - of_class[rival]).T
                yield (ahead[:, None] * self._whitened(rows)).reshape(self._size, len(rows))
