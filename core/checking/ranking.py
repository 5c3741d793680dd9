"""Which of the loops that print the learner's numbers may be believed, and in what order."""

from dataclasses import replace

import numpy as np

from .match import Match
from .slips import SLIPS

# In digits that a loop foretold: see `Match.evidence`.
ENOUGH_FOR_RIGHT = 1.0
ENOUGH_FOR_SLIP = 3.0
AHEAD = 5.0  # by so many, one loop explains the numbers better than another
CONVINCING = 10.0  # no other loop need be tried
FAR = 3.0  # a random start has no larger weight


def is_better(slip: Match, right: Match) -> bool:
    """Whether it foretells more, or gives digits that the right loop must put down to float32."""
    if right.start.is_fitted and not (slip.misfit <= 1 and right.misfit > 100):
        return is_ahead(slip, right)  # a fit that stopped short of the last digit is no slip
    finer = max(slip.misfit, 0.3) * 10 < right.misfit and slip.evidence > right.evidence
    return is_ahead(slip, right) or finer


def is_as_good(slip: Match, right: Match) -> bool:
    """Not if it needs float32, or a start far from any random one, and the right loop does not."""
    own, other = (abs(m.start.state[: m.loop.model.size]).max() for m in (slip, right))
    if slip.start.kind == "fitted" and own > max(FAR, other):
        return False
    if slip.start.has_fitted_memory and slip.start.spent > right.start.spent + 2:
        return False  # it would take a shuffle that happens to suit two more digits
    if not slip.start.is_fitted and slip.evidence < min(ENOUGH_FOR_SLIP, right.evidence - 1):
        return False
    return slip.misfit <= (30 if slip.start.is_fitted else 2) * max(right.misfit, 0.6)


def is_plausible(match: Match) -> bool:
    """Not if it fits only because a far-off start excuses it from the numbers."""
    record = match.record
    close = match.rounding + match.allowance <= 0.01 * abs(record.values) + 10 * record.rounding
    return bool(close.all() or not match.start.is_fitted)


def is_enough(match: Match) -> bool:
    """A chaotic loop is excused its later numbers, so its earlier ones must show the slip."""
    if match.evidence < ENOUGH_FOR_SLIP:
        return False
    return bool(np.isfinite(match.allowance).all() or match.mended().printing_anew().inexact.any())


def is_ahead(slip: Match, right: Match) -> bool:
    """A start that had to be fitted is never held against a right loop."""
    unsure = right.start.kind == "printed" and right.evidence < ENOUGH_FOR_RIGHT
    margin = ENOUGH_FOR_SLIP if right.start.kind == "fitted" or unsure else AHEAD
    return not slip.start.is_fitted and slip.evidence >= right.evidence + margin


def best(found: list[Match]) -> Match:
    """Of one loop's conventions that foretold most, the first whose gradient suits its loss."""
    single = [match for match in found if not match.has_two_slips] or found
    most = max(match.evidence for match in single)
    equal = [match for match in single if match.evidence > most - ENOUGH_FOR_SLIP]
    chosen = next((match for match in equal if match.descends_its_loss), equal[0])
    return replace(chosen, factor_is_assumed=len({m.mended().factor.name for m in equal}) > 1)


def in_order(found: list[Match]) -> list[Match]:
    """Those that are about as good as the best, in the order of their entries."""
    if not found:
        return []
    names = dict.fromkeys(match.loop.name for match in found)
    found = [best([m for m in found if m.loop.name == name]) for name in names]
    found = [match for match in found if not match.start.is_fitted] or found
    single = [match for match in found if not match.has_two_slips] or found
    most = max(match.evidence for match in single)

    def order(match: Match) -> tuple:
        typed = match.loop.name == "integer_weights" and match.record.has_integers
        behind = match.evidence < most - AHEAD, match.overflows_in_single_only
        fitted = (match.start.kind == "fitted") + match.start.has_fitted_memory
        return not typed, fitted, behind, list(SLIPS).index(match.loop.name)

    # Float32 is no excuse for one slip if another needs none.
    closest = max(single, key=lambda match: match.evidence).misfit
    return sorted((m for m in single if m.misfit <= 10 * max(closest, 1)), key=order)


def gap(match: Match) -> float:
    """The mean miss, each as a share of the numbers' size."""
    printed, values = match.record.values, match.values
    shares = np.fmin(abs(printed - values) / (abs(printed) + abs(values) + 1e-300), 1)
    return float(shares[np.isfinite(match.rounding)].sum())


def distance(match: Match) -> tuple:
    """A printed start agrees with its own row for nothing, so a usual one that agrees is better."""
    compared = (np.isfinite(match.rounding) == np.isfinite(match.record.rounding)).all(axis=1)
    agreed = np.logical_and.accumulate(~match.wrong.any(axis=1))[compared].sum() * match.is_tested
    return -agreed, match.start.kind == "printed", round(gap(match), 6)
