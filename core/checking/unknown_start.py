"""Fitting a start from which a loop prints the learner's numbers, as from PyTorch's random one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from .conventions import View, as_printed, gradient_factors, loss_factors, may_print, views
from .match import SINGLE, Match, Start
from .matching import comparable, matches
from .printout import Array
from .records import Record
from .replay import Loop, with_one
from .slips import Loss
from .starts import chance_shifts

SPARE = 4  # numbers beyond the unknowns, for a fit of the order of the rows to show anything
SAMPLES = 16  # random starts, of which the closest are improved
ROUGH = 1e-4  # of each number: what the first rows are fitted to
NEAR = 30.0  # times the tolerance: such a miss is often a false minimum, and worth new guesses
RATE_DIGITS = 2.0  # see `Start.is_loose`
HOPELESS = 5.0  # powers of ten between the first numbers and those from any random start
ATTEMPTS = 4
MOST_ROUNDS = 60


def fits(loop: Loop, record: Record, lr: float, known: Start | None) -> Iterator["Fit"]:
    """With the weights `known`, only the loop's unknown memory is fitted."""
    record = comparable(loop, record)
    finite = record.take(np.isfinite(record.values).all(axis=1))
    by_weights = record.width == loop.model.size
    if len(finite) < 2 or not (by_weights or record.has_loss):
        return
    # A later start stands in for any shift, unless the first step is unlike the others.
    shifts = [shift for shift in (-1, 0, 1) if finite.labels[0] + shift >= 0]
    shifts = shifts[:2] if loop.form.memory or loop.batch else shifts[:1]
    lags = (0, 1) if record.width and not by_weights else (0,)
    losses = loop.printable_losses[: 1 if by_weights else None]
    # An intercept that is left out is 0, and so no unknown. One that is never updated may be any.
    absent = [False] if loop.name != "no_intercept" else [True] if len(lags) > 1 else [True, False]
    for no_intercept, shift, lag, loss in product(absent, shifts, lags, losses):
        yield Fit(loop, record, lr, known, (shift, shift + lag), loss, no_intercept)


class Fit:
    """Least squares by Levenberg and Marquardt, for many conventions and guesses at once."""

    # For each guess: its index in `members`, its unknowns, its miss, and the digits that fix it.
    member: np.ndarray
    points: Array
    miss: Array
    spent: Array
    maps: Array | None  # of an affine loop

    def __init__(
        self,
        loop: Loop,
        record: Record,
        lr: float,
        known: Start | None,
        shifts: tuple[int, int],
        loss: Loss | str,
        no_intercept: bool,
    ) -> None:
        self.loop, self.record, self.lr, self.shifts, self.loss = loop, record, lr, shifts, loss
        self.least = np.inf  # the best guess's miss
        self.found: list[Match] = []
        self.holds = False  # whether it has given the first rows, and is being tried on the rest
        model, size = loop.model, loop.model.size
        self.by_loss = record.width != size
        self.base = np.zeros(2 * size) if known is None else known.state.copy()
        self.kind = known.kind if known else "fitted"
        # The directions in which the first state is unknown, each as long as it is likely to be.
        self.axes = loop.first_state(np.eye(size))[no_intercept : size if known is None else 0]
        self.weights = len(self.axes)
        if loop.form.memory == "unknown":
            self.base[size:], root = chance_shifts(loop)
            self.axes = np.vstack([self.axes, np.pad(root, ((0, 0), (size, 0)))])
        scales = [f for f in loss_factors(model) if f.name in ("mean", "half_mean", "sum", "value")]
        if model.kind == "logistic" and abs(record.values[0, 0]) < 0.1 * model.count:
            scales = scales[:1]
        orders: Sequence[View | None] = views(model, record.width)
        # A fitted start can mimic much, so it is tried only with the factors that go together.
        self.members = [
            (gradient, scale, view)
            for gradient in gradient_factors(loop)
            for scale in scales[: None if self.by_loss else 1]
            for view in orders or [None]
            if not self.by_loss
            or (
                (may_print(loop, gradient, scale) and gradient.name != "1/2m")
                and (gradient.summed == scale.summed or loop.batch)
            )
        ]

    def doubts(self, hints: list[Array]) -> Iterator[float]:
        """After each round, about how many digits it is off, so that a caller can put it aside.

        `hints` are weights from which another loop gives these numbers. Fills `found`.
        """
        rows = self.record.take(np.isfinite(self.record.values).all(axis=1))
        count = len(self.axes)
        # The first rows rule out most loops, before any long replay.
        few = rows.labels[: count + 3 if self.by_loss else 3]
        reach = [max(few[-1], min(rows.labels[-1] // 16, 400))]
        spaced = np.searchsorted(rows.labels, reach[0] * np.arange(3) // 6)
        first = rows.take(np.maximum(spaced, np.arange(3))[: len(rows)])
        while reach[-1] < rows.labels[-1]:
            reach.append(6 * reach[-1])
        reach = reach[-1:] if self.loop.is_affine else reach
        stages = [(rows.take(rows.labels <= last).thinned(4 * count + 24), 0.0) for last in reach]
        stages.insert(0, (stages[0][0], ROUGH))
        # Wherever a right loop's fit fails, a slip's might succeed, so it gets more tries.
        attempts = ATTEMPTS * (1 if self.loop.name else 4)
        for attempt in range(attempts if count and self.members else 0):
            unlike = self._guess(first, hints, attempt)
            if unlike > HOPELESS:
                return
            unlike += 2 * attempt / attempts
            yield unlike
            for stage, (part, rough) in enumerate(stages):
                is_last = stage == len(stages) - 1
                self.holds = stage > 1 or is_last
                for done, miss in enumerate(self._improve(part, rough, is_last)):
                    self.holds = (stage > 1 or is_last) and miss < NEAR
                    yield (-0.25 if stage else unlike) + min(0.3, done / 10) * np.log10(1 + miss)
                if not self._keep(np.flatnonzero(self.miss <= (1 if is_last else 2))[:3]):
                    break
            else:
                self._verify(part)
            self.holds = False
            if self.found or (self.least > NEAR and not stage and (self.loop.name or attempt)):
                return

    def _verify(self, rows: Record) -> None:
        loose = self._rate_digits(rows) < RATE_DIGITS
        count = len(self.axes) - self.weights
        too_free = count and np.isfinite(self.record.rounding).sum() < len(self.axes) + SPARE
        for i in np.unique(self.member, return_index=True)[1]:
            point, spent = self.points[i], np.inf if too_free else float(self.spent[i])
            # An order by chance leaves y all but unrelated to the features.
            if (point[self.weights :] ** 2).sum() <= count + 5 * np.sqrt(2 * count) + 3:
                state, is_loose = self.base + point @ self.axes, loose[i] and self.weights > 0
                start = Start(
                    self.kind, state, None, 0, spent, count > 0, is_loose and self.by_loss
                )
                self.found += matches(self.loop, self.record, self.lr, [start])

    def _rate_digits(self, rows: Record) -> Array:
        """For each guess, to how many digits the numbers fix the rate, whatever the start."""
        self._aim(rows, 0.0)
        errors, slopes = self._slopes(self.points)
        self._aim(rows, 0.0, 1.001)
        moved = (self._errors(self.points[:, None])[:, 0] - errors) / 0.001
        _, sizes, right = np.linalg.svd(slopes, full_matrices=False)
        along = (right @ moved[..., None])[..., 0]
        absorbed = (along**2 * sizes**2 / (sizes**2 + 1e-9)).sum(axis=-1)
        return np.log10(np.maximum((moved**2).sum(axis=-1) - absorbed, 1)) / 2

    def _slopes(self, points: Array) -> tuple[Array, Array]:
        """The errors, and how they change when an unknown moves by the start's own size."""
        count, nudge = len(self.axes), 1e-4 if self.loop.leaps else 1e-7
        probes = _size(points)[..., None] * np.eye(count + 1, count, -1)
        found = self._errors(points[:, None] + nudge * probes)
        return found[:, 0], (found[:, 1:] - found[:, :1]) / nudge

    def _keep(self, chosen: np.ndarray) -> int:
        """Go on with these guesses, if there are any."""
        if len(chosen):
            self.member, self.points = self.member[chosen], self.points[chosen]
            self.miss, self.spent = self.miss[chosen], self.spent[chosen]
            self.maps = None if self.maps is None else self.maps[:, chosen]
        return len(chosen)

    def _aim(self, rows: Record, rough: float, times: float = 1.0) -> None:
        """Set the numbers to meet, and how closely: as printed, and as float32 allows."""
        columns = slice(0 if self.by_loss else 1, None)
        values, steps = rows.values[:, columns], rows.labels[:, None]
        sizes = abs(values) if self.by_loss else abs(values).max(axis=1, keepdims=True)
        sizes = np.sqrt(sizes * np.maximum.accumulate(sizes))  # rounded as the earlier ones were
        drift = SINGLE * (8 + np.sqrt(steps) + steps / 16)
        self.wanted = values.ravel()
        self.tolerance = (rows.rounding[:, columns] + (drift + rough) * sizes).ravel() + 1e-30
        self.loop = replace(self.loop, leeway=max(rough, min(rows.leeway, 1e-5)))
        self.rates = times * self.lr * np.array([gradient.value for gradient, _, _ in self.members])
        self.steps, where = np.unique(steps.T + np.array(self.shifts)[:, None], return_inverse=True)
        self.where = where.reshape(2, -1)
        affine = self.loop.is_affine
        self.maps = self.loop.maps(self.rates, self.steps)[:, self.member] if affine else None

    def _errors(self, points: Array) -> Array:
        """From (guesses, probes, unknowns) to (guesses, probes, numbers), in tolerances."""
        loop, first, parts = self.loop, self.base + points @ self.axes, []
        members, rates = [self.members[i] for i in self.member], self.rates[self.member]
        loop.work.spend(7e5 + len(self.steps) * first.size * (4 + loop.model.size / 4))
        maps = self.maps
        states = loop.states(first, rates, self.steps) if maps is None else with_one(first) @ maps
        if self.by_loss:
            scales = np.array([as_printed(np.ones(1), scale) for _, scale, _ in members])
            parts.append((loop.losses(self.loss, states[self.where[0]], rates) * scales)[..., None])
        if self.record.width:
            matrices = np.array([view.matrix for _, _, view in members if view])
            parts.append(states[self.where[1], ..., : loop.model.size] @ matrices)
        found = np.concatenate(parts, axis=-1).transpose(1, 2, 0, 3).reshape(*first.shape[:2], -1)
        return np.fmax(np.fmin((found - self.wanted) / self.tolerance, 1e100), -1e100)

    def _guess(self, rows: Record, hints: list[Array], attempt: int) -> float:
        """Begin from the printed weights, or from those hints and random starts that go most alike.

        Returns how unlike that is, in powers of ten of the first number and of the next changes.
        """
        size, count = self.loop.model.size, len(self.axes)
        noise = np.random.default_rng(attempt).normal(size=(SAMPLES, count))
        widest = 10.0 if self.loop.model.kind == "function" else 1.2
        noise *= np.geomspace(0.2, widest, SAMPLES)[:, None]
        points = np.tile(noise, (len(self.members), 1, 1))
        inverse = np.linalg.pinv(self.axes[: self.weights, :size])
        for guesses, (_, _, view) in zip(points, self.members, strict=True):
            first = [rows.values[0, 1:] @ np.linalg.pinv(view.matrix)] if view else hints[:2]
            for guess, weights in zip(guesses, first * (not attempt), strict=False):
                guess[: self.weights] = weights @ inverse
        self.member = np.arange(len(self.members))
        self._aim(rows, ROUGH)
        found = self._errors(points) * self.tolerance + self.wanted

        def sizes(values: Array) -> Array:
            values = values.reshape(*values.shape[:-1], len(rows), -1)
            unit = self.tolerance.reshape(len(rows), -1)
            return np.arcsinh(np.diff(values, axis=-2, prepend=0) / unit) / np.log(10)

        unlike = np.fmin(abs(sizes(found) - sizes(self.wanted)), 9).mean(axis=-1).sum(axis=-1)
        least = float(unlike.min())
        unlike[:, : (1 if rows.width else len(hints[:2])) * (not attempt)] = 0
        wanted = 1 if not self.by_loss else 3 if self.loop.name and not attempt else 6
        closest = unlike.argsort(axis=1)[:, :wanted]
        self.member = np.repeat(self.member, wanted)
        self.points = points[self.member, closest.ravel()]
        return least

    def _improve(self, rows: Record, rough: float, finely: bool) -> Iterator[float]:
        """Leaves the best guesses first. A `miss` of 1 is the most that rounding explains."""
        self._aim(rows, rough)
        numbers = np.isfinite(self.tolerance).sum()
        self.miss, self.spent = np.full(len(self.points), np.inf), np.zeros(len(self.points))
        points, history = self.points.copy(), [np.inf] * 8
        for _ in range(MOST_ROUNDS):
            errors, slopes = self._slopes(points)
            left, sizes, right = np.linalg.svd(slopes, full_matrices=False)
            squares = (errors**2).sum(axis=-1)
            miss = np.sqrt(squares / (numbers / 3 + np.sqrt(numbers)))
            better = miss < self.miss
            self.points[better], self.miss[better] = points[better], miss[better]
            # Halved, since a start's mirror image about the minimum prints much the same.
            self.spent[better] = np.log10(np.maximum(sizes / 2, 1)).sum(axis=-1)[better]
            self.least = float(self.miss.min())
            history.append(self.least)
            # Damped by the miss itself, a move is never longer than the start is likely to be.
            along = (right @ errors[..., None])[..., 0]
            shares = along * sizes / (sizes**2 + squares[:, None] / 100 + 1e-300)
            points = points - _size(points) * (left @ shares[..., None])[..., 0]
            order = self.miss.argsort()
            order = order[self.miss[order] <= max(1, 30 * self.least)]
            points = points[order]
            self._keep(order)
            enough = 1e-7 if finely and rows.is_double else 0.6
            patience = 3 if rough and self.loop.name else 5 if rough or self.loop.name else 8
            if self.least < enough or not self.least < min(0.85 * history[-1 - patience], 1e20):
                return
            yield self.least


def _size(points: Array) -> Array:
    return np.maximum(1, abs(points).max(axis=-1, keepdims=True))
