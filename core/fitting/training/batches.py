"""Which rows a step saw. The shuffle is seeded, so it is replayed and need not be stored."""

import numpy as np

from ...runtime.compiling import FITS
from ..data.columns import Indices
from .compiled_loop import shuffle

FEW_SWAPS = 200_000  # which the interpreter makes in about a second


def first_dice(seed: int) -> np.ndarray:
    """The state from which the shuffles of a run begin."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


def replay(count: int, size: int, seed: int, steps: Indices) -> Indices:
    """For each step number, in rising order, the rows of the update that leaves from it.

    A short batch is padded with −1.
    """
    per_epoch = -(-count // size)
    order, dice = np.arange(count, dtype=np.uint32), first_dice(seed)
    padded = np.full(per_epoch * size, -1)
    rows = np.empty((len(steps), size), np.intp)
    epochs, batch = np.divmod(steps, per_epoch)
    shuffled = 0
    for epoch, first, many in zip(
        *np.unique(epochs, return_index=True, return_counts=True), strict=True
    ):
        for _ in range(shuffled, epoch + 1 if per_epoch > 1 else 0):
            FITS.call(shuffle, order, dice, small=count * steps[-1] // per_epoch <= FEW_SWAPS)
        shuffled, padded[:count] = epoch + 1, order
        rows[first : first + many] = padded.reshape(per_epoch, size)[batch[first : first + many]]
    return rows
