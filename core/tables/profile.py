"""What the columns usually hold, and how well each row agrees with that."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .grid import Grid
from .scanner import DATE, EMPTY, NUMBER, TEXT

FIGURE = NUMBER | DATE


@dataclass(frozen=True)
class Tally:
    """Counts of cells, one entry a row."""

    figures: NDArray[np.int16]  # numbers and dates in the columns that hold such
    clashes: NDArray[np.int16]  # anything else in those columns, bar missing values
    filled: NDArray[np.int16]  # cells with anything in them, in any column


def tally(grid: Grid, types: NDArray[np.uint8]) -> Tally:
    figures, clashes, filled = np.zeros((3, len(grid)), np.int16)
    for kinds, usual in zip(grid.kinds, types, strict=False):
        filled += kinds != EMPTY
        if usual != TEXT:
            figures += kinds & usual > 0
            clashes += kinds & ((FIGURE | TEXT) & ~usual) > 0
    return Tally(figures, clashes, filled)


def usual_shape(grid: Grid) -> tuple[int, NDArray[np.uint8]]:
    """The usual number of cells in a row, and each column's type: NUMBER, DATE or TEXT.

    A row counts by its share of figures, so a long preamble does not outvote a short table.
    """
    figures = (grid.kinds & FIGURE > 0).sum(axis=0)
    words = (grid.kinds == TEXT).sum(axis=0)
    weights = (figures / np.maximum(figures + words, 1)) ** 2
    # Among rows that are otherwise equal the later wins, since titles and headers come first.
    votes = (weights + 0.02) * np.minimum(grid.used, 2) * np.linspace(1, 1.01, len(grid))
    fields = int(np.bincount(grid.fields, votes).argmax())
    weights *= grid.fields == fields
    numbers, dates, texts = ((grid.kinds & kind > 0) @ weights for kind in (NUMBER, DATE, TEXT))
    types = np.full(len(grid.kinds), TEXT, np.uint8)
    types[dates > 2 * (numbers + texts)] = DATE
    types[numbers > 2 * (dates + texts)] = NUMBER
    # One "12" in a column of words does not make it a column of numbers.
    usual = grid.kinds[:, grid.fields == fields]
    spare = max(3, usual.shape[1] // 2)
    if 2 * (weights > 0).sum() < (grid.fields[weights.argmax() :] == fields).sum():
        types[(usual == TEXT).sum(axis=1) > spare] = TEXT
    return fields, types
