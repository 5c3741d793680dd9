"""Whether a loop prints the learner's numbers, to their digits, under any usual convention."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .conventions import Factor, View, as_printed, gradient_factors, loss_factors, may_print, views
from .match import DOUBLE_SHARE, FITTED_SLACK, OVERFLOW, SINGLE, Match, Start, misses_of
from .models import Model, Rows, sigmoid
from .printout import Array
from .records import Record, Steps
from .replay import Loop

SHIFTS = np.array([0, 1, -1])  # the updates made by the time of printing, minus the loop's counter
CHAOS = 0.01  # once a nudge to the rate has moved the weights by this share, no digit can be told
SATURATED = 15.0  # past this score a probability may round to 1, and the loss to inf or nan
CLIPPED = 1e-7  # the most that is usually added inside a logarithm
MOST_CELLS = 200_000  # rows of data × rows of the printout, for a logistic loss


def matches(loop: Loop, record: Record, lr: float, starts: list[Start]) -> list[Match]:
    """Each factor and start with which `loop` prints all of `record`. Most fail early."""
    trials = [(factor, start) for start in starts for factor in gradient_factors(loop)]
    record = comparable(loop, record)
    loop = replace(loop, leeway=min(record.leeway, 1e-6))
    stages = (3, 24) if loop.is_affine else (1, 2, 4, 16, 64, 128)
    for count in [*(count for count in stages if count < len(record)), len(record)]:
        found = compare(loop, record.take(slice(count)), lr, trials, only_fitting=True)
        found = [match for match in found if match.is_tested or _may_be_chaos(match, record)]
        if count == len(record) or not found:
            break
        trials = [(match.factor, match.start) for match in found]
    return found


def _may_be_chaos(match: Match, record: Record) -> bool:
    """Chaos excuses a right loop from a known start, but not from numbers that stay calm."""
    model = match.loop.model
    at_zero = as_printed(model.loss(np.zeros(model.size)), match.loss_factor)
    calm = record.has_loss and (abs(record.values[:, 0]) <= 1.01 * abs(at_zero)).all()
    return not (calm or match.loop.name or match.start.is_fitted)


def comparable(loop: Loop, record: Record) -> Record:
    """The rows that are compared: all, unless that would take long."""
    model = loop.model
    record = record.take(slice(max(2, np.searchsorted(record.labels, loop.most_steps))))
    if model.kind == "logistic" or loop.batch:
        return record.thinned(max(100, MOST_CELLS // model.count))
    return record.thinned(max(200, 400_000 // model.size**2))


class Reading(NamedTuple):
    """A way in which a printout's own weights give its losses. It takes no replay."""

    view: View
    factor: Factor
    lag: int  # 1 if a row's loss is taken before the update, and its weights after


def own_readings(model: Model, rows: Record, lag: int = 0, share: float = 1e-4) -> list[Reading]:
    """Those that give each loss to this `share` of it."""
    printed, weights = rows.values[lag:, 0], rows.values[: len(rows) - lag, 1:]
    if not (weights[:, 1:].any() and weights[:, :-1].any()) and model.kind != "function":
        return []  # slopes of 0 suit any scaling
    totals = [(view, model.loss(weights @ view.matrix.T)) for view in views(model, model.size)[:2]]
    return [
        Reading(view, factor, lag)
        for view, total in totals
        for factor in loss_factors(model)
        if (abs(as_printed(total, factor) - printed) < share * abs(printed)).all()
    ]


class _Series(NamedTuple):
    """One kind of number under several conventions, (shifts, rows, trials, conventions, width)."""

    values: Array
    doubt: Array  # from the start's rounding
    allowance: Array


def compare(
    loop: Loop,
    record: Record,
    lr: float,
    trials: list[tuple[Factor, Start]],
    only_fitting: bool = False,
) -> list[Match]:
    """Each trial under the conventions that suit it best. Its starts are of one step and shape."""
    model, size, first = loop.model, loop.model.size, trials[0][1]
    wanted = record.labels - first.step + SHIFTS[:, None]
    steps, where = np.unique(np.maximum(wanted, 0), return_inverse=True)
    where = where.reshape(wanted.shape)
    loop.work.spend(3e5 + 600 * wanted.size * len(trials))

    # Beside each run go others: from the far ends of the start's rounding, and at a nudged rate.
    begin = np.array([s.state + (0 if s.doubts is None else s.doubts) for _, s in trials])
    begin = begin.reshape(len(trials), -1, 2 * size)
    rates = lr * np.array([factor.value for factor, _ in trials])
    rates = np.concatenate([rates, rates * (1 + 8 * SINGLE)])
    states = loop.states(np.concatenate([begin, begin]), rates, steps)
    updates = steps * (1 if loop.counts_updates else len(loop.parts))
    drift = SINGLE * (16 + updates[:, None] * (0.02 if record.is_double else 0.5))

    def series(runs: Array, allowance: Array) -> _Series:
        """From `runs` shaped like the states, with axes for conventions and width at the end."""
        own, nudged = runs[:, : len(trials)], runs[:, len(trials) :, 0]
        doubt = 1.5 * abs(own[:, :, 1:] - own[:, :, :1]).sum(axis=2)
        allowance = allowance + np.nan_to_num(abs(nudged - own[:, :, 0]), posinf=0)
        allowance = np.where(
            lost[..., None, None], np.inf, np.where(allowance < np.inf, allowance, 0)
        )
        return _Series(
            own[:, :, 0][where], np.where(doubt < np.inf, doubt, 0)[where], allowance[where]
        )

    theta = states[:, : len(trials), 0, :size]
    largest = np.maximum.accumulate(abs(theta).max(axis=-1))
    moved = abs(states[:, len(trials) :, 0, :size] - theta).max(axis=-1)
    lost = np.logical_or.accumulate((moved > CHAOS * largest) & (largest < OVERFLOW))
    lost &= model.kind != "linear"
    slack = FITTED_SLACK if first.is_fitted else 1.0

    def best(found: _Series, columns: slice, allowed: np.ndarray | bool = True) -> tuple:
        """For each trial: whether a shift and a convention fit, and the closest of each."""
        printed, rounding = (a[:, None, None, columns] for a in (record.values, record.rounding))
        rounding = slack * rounding + found.doubt
        # A number from before the start cannot be compared. Only a printed start has any.
        early = (wanted < 0)[..., None, None, None]
        rounding = np.where(early, np.inf, rounding)
        possible = (first.kind == "printed") | ~early.any(axis=(1, 4))
        misses = misses_of(printed, rounding, found.values, found.allowance)
        fits = (misses <= 1).all(axis=(1, 4)) & possible & allowed
        if only_fitting and not fits.any():
            return fits.any(axis=(0, 2)), None
        if only_fitting:
            finer = misses_of(printed, rounding, found.values, found.allowance * DOUBLE_SHARE)
            score = np.where(fits, np.clip(finer.max(axis=(1, 4)), 1, 1e300), np.inf)
        else:  # the longest agreement from the first row on, and then the nearest miss
            agreed = np.logical_and.accumulate((misses <= 1).all(axis=4), axis=1).sum(axis=1)
            off = abs(printed - found.values) / (abs(printed) + abs(found.values) + 1e-300)
            score = np.fmin(off[:, :4], 1).mean(axis=(1, 4)) - agreed
            score = np.where(possible & allowed, score, np.inf)
        flat = score.transpose(1, 0, 2).reshape(len(trials), -1).argmin(axis=1)
        choices = [
            (int(SHIFTS[s]), c, [a[s, :, i, c] for a in (found.values, rounding, found.allowance)])
            for i, (s, c) in enumerate(zip(*np.divmod(flat, score.shape[2]), strict=True))
        ]
        return fits.any(axis=(0, 2)), choices

    fitting = np.ones(len(trials), bool)
    of_weights = of_loss = None
    if orders := views(model, record.width):
        matrices = np.array([view.matrix for view in orders])
        runs = np.einsum("stuj,vjw->stuvw", states[..., :size], matrices)
        allowance = (drift * largest)[..., None, None] * abs(matrices).sum(axis=1)
        fitting, of_weights = best(series(runs, allowance), slice(1, None))
    factors = loss_factors(model)
    readings = [(loss, factor) for loss in loop.printable_losses for factor in factors]
    readings.sort(key=lambda reading: reading[1].summed)
    if record.has_loss and (fitting.any() or not only_fitting):
        totals = {loss: loop.losses(loss, states, rates) for loss in loop.printable_losses}
        runs = np.stack([as_printed(totals[loss], factor) for loss, factor in readings], axis=-1)
        allowance = _loss_allowance(model, runs[:, : len(trials), 0], drift[..., None], readings)
        found = series(runs[..., None], allowance[..., None])
        if isinstance(model, Rows) and model.kind == "logistic":
            scales = abs(np.array([factor.value for _, factor in readings]))[:, None]
            found = _with_clipping(found, model, theta, where, record, scales)
        allowed = np.array([[may_print(loop, g, f) for _, f in readings] for g, _ in trials])
        fits, of_loss = best(found, slice(1), allowed)
        fitting = fitting & fits

    results = []
    for i in np.flatnonzero(fitting) if only_fitting else range(len(trials)):
        match = Match(loop, record, lr, *trials[i], loss_factor=factors[0])
        parts = [np.full((len(record), 1), value) for value in (0.0, np.inf, 0.0)]
        if of_loss:
            shift, choice, parts = of_loss[i]
            loss, factor = readings[choice]
            match = replace(match, loss=loss, loss_factor=factor, shifts=(shift, shift))
        if of_weights:
            shift, choice, more = of_weights[i]
            parts = [np.hstack(pair) for pair in zip(parts, more, strict=True)]
            shifts = (match.shifts[0] if of_loss else shift, shift)
            match = replace(match, view=orders[choice], shifts=shifts)
        results.append(replace(match, values=parts[0], rounding=parts[1], allowance=parts[2]))
    return results


def _loss_allowance(model: Model, losses: Array, drift: Array, readings: list) -> Array:
    """A small loss is a difference of large numbers, and has their rounding."""
    if model.kind == "function":
        large = abs(losses[:1])
    else:
        at_zero = model.loss(np.zeros(model.size))
        large = abs(np.array([as_printed(at_zero, factor) for _, factor in readings]))
    root = np.array([factor.name == "root" for _, factor in readings])
    through_errors = np.where(root, large, 2 * abs(losses) ** 0.5 * large**0.5 + drift * large)
    return drift * abs(losses) + drift * through_errors


def _with_clipping(
    found: _Series, rows: Rows, theta: Array, where: Steps, record: Record, scales: np.ndarray
) -> _Series:
    """Loops guard log(0) in many ways or in none, so a loss of very sure rows says little."""
    reach = abs(theta) @ rows.reach
    guard = np.full(reach.shape, 4 * CLIPPED * rows.count)
    sure = np.zeros(reach.shape, bool)
    for step in np.flatnonzero((reach > 3).any(axis=1)):
        scores = rows.scores(theta[step])
        sure[step] = abs(scores).max(axis=1) > SATURATED
        right = sigmoid(scores * (2 * rows.y - 1))
        guard[step] = np.minimum(2 * CLIPPED / (right + 1e-300), 100 + abs(scores)).sum(axis=1)
    guards = guard[where][..., None, None] * scales
    # A small one may be absent, like the rounding of float32. A large one leaves real doubt.
    large = guards > 100 * CLIPPED * rows.count * scales
    overflowed = ~np.isfinite(record.values[:, :1, None, None]) & sure[where][..., None, None]
    allowance = np.where(overflowed, np.inf, found.allowance + guards * ~large)
    # Unless the numbers show that there is no guard, as there is none in BCEWithLogitsLoss.
    printed, rounding = (a[:, :1, None, None] for a in (record.values, record.rounding))
    off = misses_of(printed, FITTED_SLACK * rounding + found.doubt, found.values, allowance)
    unguarded = (off <= 1).all(axis=1, keepdims=True)
    doubt = np.where(unguarded, np.minimum(guards, FITTED_SLACK * rounding), guards)
    return _Series(found.values, found.doubt + doubt * large, allowance)
