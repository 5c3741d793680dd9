"""Rows of numbers that an old program wrapped over several lines, as in the Boston housing file."""

import numpy as np

from .grid import Grid
from .scanner import TEXT


def find_wrap(grid: Grid) -> tuple[int, ...]:
    """The cells on each line of a row, such as (11, 3). Empty if rows are not wrapped."""
    numeric = np.flatnonzero((grid.kinds != TEXT).all(axis=0))
    fields = grid.fields[numeric[-100:]]
    shorter = np.flatnonzero(fields < fields.max(initial=0))
    if len(shorter) < 5:
        return ()
    wrap = tuple(fields[shorter[1] + 1 : shorter[2] + 1].tolist())
    if numeric[0] and not grid.after_gap()[numeric[0]] and grid.fields[numeric[0] - 1] == wrap[0]:
        return ()  # a header says that the longer lines are whole rows
    steady = fields[shorter[1] + 1 : shorter[-2] + 1]
    repeats = np.array_equal(steady, np.resize(wrap, len(steady)))
    throughout = len(steady) + 3 * len(wrap) >= len(fields)
    return wrap if len(wrap) > 1 and wrap[0] > 2 and repeats and throughout else ()


def unwrap(grid: Grid, wrap: tuple[int, ...]) -> Grid:
    """Move the cells of each row's later lines up to its first."""
    numeric = np.where((grid.kinds != TEXT).all(axis=0), grid.fields, 0)
    firsts = np.arange(len(grid) - len(wrap) + 1)
    for line, count in enumerate(wrap):
        firsts = firsts[numeric[firsts + line] == count]
    keep = np.ones(len(grid), bool)
    cells = grid.values, grid.kinds, grid.starts, grid.units
    for line, count in enumerate(wrap[1:], 1):
        keep[firsts + line] = False
        for array in cells:
            array[sum(wrap[:line]) :][:count, firsts] = array[:count, firsts + line]
    grid.fields[firsts] = grid.used[firsts] = sum(wrap)
    grid.last_lines[firsts] = grid.lines[firsts + len(wrap) - 1]
    arrays = *cells, grid.lines, grid.last_lines, grid.fields, grid.used
    return Grid(grid.text, grid.separator, *(array.compress(keep, axis=-1) for array in arrays))
