"""For numbers that no replay explains: the right loop that comes closest, and at what rate."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from . import ranking, starts
from .conventions import Factor, gradient_factors
from .match import Match
from .matching import SHIFTS, Reading, comparable, compare, matches, own_readings
from .models import Model
from .ranking import ENOUGH_FOR_SLIP
from .records import Record
from .replay import ONE_REPLAY, Loop, TooLong, Work
from .search import Search
from .slips import RIGHT

MOST_ROWS_DRAWN = 2000
FIRST_ROWS = 4
ALIKE = 1e-3  # of a printed loss: the printed weights give it, for all their rounding


def closest(search: Search) -> Match | None:
    """The right loop that agrees with the printout for longest."""
    found = []
    for model in search.commonest_models(4):
        loop = Loop(model, "", RIGHT.forms[0])
        for record in search.records[:2]:
            reading = own_reading(model, record)
            usual = starts.usual(loop, search.told, search.only_told)
            for group in filter(None, (usual, starts.printed(loop, record, usual))):
                trials = [(factor, start) for start in group for factor in gradient_factors(loop)]
                with suppress(TooLong):
                    early = compare(loop, record.take(slice(FIRST_ROWS)), search.lr, trials)
                    early = [one for match in early for one in _read_so(match, reading)]
                    found += [(_order(match, reading), match, record, reading) for match in early]
    if not found:
        return None
    _, match, record, reading = min(found, key=lambda entry: entry[0])
    loop = replace(match.loop, work=Work(np.inf), leeway=1e-6)
    record = comparable(loop, record).thinned(MOST_ROWS_DRAWN)
    whole = compare(loop, record, search.lr, [(match.factor, match.start)])[0]
    if reading is None:
        return whole
    conventions = {name: getattr(match, name) for name in ("view", "loss_factor", "shifts")}
    return replace(whole, **conventions).printing_anew()


def own_reading(model: Model, record: Record) -> Reading | None:
    """If the first losses are those of the weights beside them, the fault is in the update."""
    rows = record.take(slice(FIRST_ROWS + 1))
    if not rows.has_loss or rows.width != model.size or len(set(rows.values[:, 0])) < 3:
        return None
    lags = (0, 1) if (np.diff(rows.labels) == 1).all() else (0,)
    return next((found for lag in lags for found in own_readings(model, rows, lag, ALIKE)), None)


def _read_so(match: Match, reading: Reading | None) -> Iterator[Match]:
    """What the printout shows of itself counts for more than a chance likeness to a right loop."""
    if reading is None:
        yield match
        return
    view, factor, lag = reading
    first = match.record.values[0, 1:]
    is_printed = match.start.kind == "printed"
    if is_printed and not np.allclose(match.start.state[: len(first)] @ view.matrix, first):
        return
    for shift in [0] if is_printed else SHIFTS.tolist():
        read = replace(match, view=view, loss_factor=factor, shifts=(shift - lag, shift))
        if is_printed or read.steps.min() >= 0:
            yield read.printing_anew()


def _order(match: Match, reading: Reading | None) -> tuple:
    """With a reading, a start that is only supposed must at least give the first loss."""
    supposed = match.start.kind in ("zeros", "ones") and bool(match.wrong[0, 0])
    agreed, is_printed, gap = ranking.distance(match)
    other_factor = bool(reading) and not match.descends_its_loss
    return reading is None, bool(reading) and supposed, agreed, is_printed, other_factor, gap


def other_rate(search: Search, near: Match) -> Match | None:
    """A right loop like `near` that prints these numbers at some other rate."""
    early, work = near.record.take(slice(2)), Work(ONE_REPLAY)
    own = {"mean": 2, "half_mean": 1}.get(near.loss_factor.name)  # the printed loss's gradient
    if own and near.loop.model.kind == "linear":
        near = replace(near, factor=Factor(f"{own}/m", own / near.loop.model.count))
    for model in filter(search.may_be_seen, search.commonest_models(2)):
        loop = Loop(model, "", RIGHT.forms[0], work=work, leeway=early.leeway)
        centre, reach = search.lr, 1e4
        with suppress(TooLong):
            while reach > 1 + 1e-7:
                rates = centre * np.geomspace(1 / reach, reach, 41 if reach > 9 else 9)
                factors = [near.factor._replace(value=near.factor.value * r) for r in rates]
                tried = compare(loop, early, 1.0, [(factor, near.start) for factor in factors])
                gap, centre = min(zip(map(ranking.gap, tried), rates, strict=True))
                reach = rates[1] / rates[0]
                if gap > 10 * (reach - 1) + 0.01:
                    break
            for digits in (1, 2, 3, 4, 6):
                rate = float(f"{centre:.{digits}g}")
                for match in matches(loop, near.record, rate, [near.start]):
                    if match.evidence >= 2 * ENOUGH_FOR_SLIP and match.factor == near.factor:
                        return match
    return None
