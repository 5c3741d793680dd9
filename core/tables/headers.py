"""Where a table begins below its titles and comments, and which row names its columns."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from . import profile
from .grid import Grid
from .preambles import listed_names
from .scanner import EMPTY, MISSING, NUMBER, SPACES, TEXT, WIDE_SPACES

_UNIT = re.compile(
    r"[(\[（].*[)\]）]|.*[%$€£¥°℃²³/].*|-|[kcmµμnM]?([mgsLlWVAJN]|Pa|Hz|Wh)[23]?|h|min|K|units?"
    r"|usd|USD|EUR|lbs?|ft|in|mph|ppm|years?|days?|[万千]?元|[千厘毫]?[米克]|平方米|岁|个|人"
)
_COMMENT = re.compile(r"(#+|%|//)\s*")


@dataclass(frozen=True)
class Top:
    """The top of a table. Rows are those of the grid."""

    first: int  # the first row below the header
    header: int | None = None
    names: tuple[str, ...] = ()
    unsure: bool = False  # the first row could be names or data


class Head:
    """The first rows of a file, cut with one separator."""

    def __init__(self, grid: Grid, rows: int, wrap: tuple[int, ...]) -> None:
        self.grid = grid
        self.rows = rows  # of the whole file; if it goes on below the grid, at most this many
        self.wrap = wrap  # the cells on each line, if a row takes several
        self.fields, self.types = profile.usual_shape(grid)
        self.tally = profile.tally(grid, self.types)
        self.typed = int((self.types != TEXT).sum())
        self.spaced = grid.separator in (SPACES, WIDE_SPACES)
        self.after_gap = grid.after_gap()
        self.regular = (grid.fields == self.fields) | (grid.used == self.fields)

    def top(self, header: int | bool | None) -> Top:
        """Find the top, or take the header from line `header` (True: the first row; 0: none)."""
        found = self._top_of_figures() if self.typed else self._top_of_words()
        if header and header is not True:
            rows = np.flatnonzero(self.grid.lines == header)
            if not len(rows):
                raise InputError("table.no_such_line", line=header)
            return self._headed(int(rows[0]), found.first if rows[0] == found.header else None)
        if header is None:
            return found
        if found.header is None:
            return self._headed(found.first) if header else replace(found, unsure=False)
        return self._headed(found.header, found.first) if header else Top(found.header)

    def _headed(self, row: int, first: int | None = None, unsure: bool = False) -> Top:
        return Top(first or row + 1, row, self._names(row), unsure)

    def _names(self, row: int) -> tuple[str, ...]:
        names = self.grid.row(row)
        marker = _COMMENT.fullmatch(names[0]) or names[0].endswith(":")
        if self.spaced and marker and len(names) > self.fields:  # "Data:  y  x" or "# x y"
            names = names[1:]
        elif names[0].startswith("# ") and not names[0].startswith("# of "):
            names[0] = names[0][2:]
        if self.spaced and len(names) > self.fields:  # "Size (m2) Price ($)"
            names = re.sub(r"\n(?=[(\[（])", " ", "\n".join(names)).split("\n")
        if self._lacks_row_names(row):
            names = ["", *names]
        return tuple(names)

    def has_odd_row_names(self, header: int) -> bool:
        """Whether the numbers that were taken for row names could as well be data."""
        if self.types[0] != NUMBER or not self._lacks_row_names(header):
            return False
        below = header + 1 + np.flatnonzero(self.regular[header + 1 :])
        counted = (np.diff(self.grid.values[0, below]) == 1).all()
        return not (counted or self.grid.quoted(0, below).all())

    def _lacks_row_names(self, row: int) -> bool:
        """R and pandas write no name over the row names, so that the header is one cell short."""
        grid, below = self.grid, row + 1 + np.flatnonzero(self.regular[row + 1 :])
        if grid.fields[row] != self.fields - 1 or not (grid.used[below] == self.fields).any():
            return False
        if grid.quoted(0, below).all():
            return True
        if self.types[0] == NUMBER:
            labels = grid.values[0, below]
            labels = labels[~np.isnan(labels)]
            whole = ((labels % 1 == 0) & (labels >= 0)).all()
            return bool(whole and len(np.unique(labels)) == len(labels))
        return len(grid.texts(0, below).unique()) >= 0.9 * len(below)

    def _top_of_words(self) -> Top:
        """With no figures to go by, a header is a row whose cells do not come again below it."""
        grid = self.grid
        full = self.regular & (2 * self.tally.filled > self.fields)
        first = int(full.argmax())
        if first and self.fields > 2 and self._lacks_row_names(first - 1):
            return self._headed(first - 1)
        rest = np.arange(first + 1, len(grid))
        columns = [grid.texts(column, rest).to_pylist() for column in range(grid.used[first])]
        again = sum(name in column for name, column in zip(grid.row(first), columns, strict=False))
        if 2 * again > len(columns):
            return Top(first, unsure=True)
        categories = any(2 * len(set(column)) <= len(column) for column in columns)
        return self._headed(first, unsure=bool(again) or not categories)

    def _top_of_figures(self) -> Top:
        solid = self._first_solid_row()
        if names := listed_names(self.grid, solid, self.fields):
            return Top(solid, names=names)
        header = self._header_above(solid)
        if header is not None:
            return header
        first = solid
        while first and self._may_be_data(first - 1):
            first -= 1
        if first + 1 < len(self.grid) and self._is_count_line(first):
            first += 1
        return self._names_or_data(first)

    def _first_solid_row(self) -> int:
        """The first row that is surely data, and not a count or a "Rows, 200" above the header."""
        figures, clashes = self.tally.figures, self.tally.clashes
        solid = self.regular & (clashes == 0) & (2 * figures > self.typed)
        if not solid.any():
            return int(np.argmax(self.regular & (figures > 0)))
        rows = np.flatnonzero(solid)
        first = int(rows[0])
        for row in range(first + 1, min(first + 30, rows[-1])):
            before = int(np.searchsorted(rows, row))
            if before > 10 or 2 * before > len(rows) or not self._may_be_names(row):
                continue
            names = self.grid.row(row)
            if len(set(names)) < len(names) or names in map(self.grid.row, range(first)):
                continue
            set_apart = self.after_gap[row] or self.grid.row(first)[0].endswith((":", "："))
            detail = self.types[0] == TEXT and self.grid.used[first] == 2
            alone = before == 1 and self._header_above(first) is None
            counts = clashes[row] > 1 and self._counts_rows(self.grid.values[:2, first], row)
            if (detail and set_apart) or (alone and (counts or self._counts_up(first) == 1)):
                return int(rows[before])
        return first

    def _may_be_names(self, row: int) -> bool:
        grid, filled = self.grid, self.tally.filled[row]
        if self.tally.figures[row] or not self.tally.clashes[row]:
            # The one name of R's single column stands over the row names.
            return self.fields == 2 and self._is_lone_name(row)
        overflow = grid.kinds[self.fields :, row] & NUMBER
        if overflow.any() or grid.row(row)[0].lower().startswith(("@attribute", "@data")):
            return False  # a data row with a cell too many, or Weka's declarations
        if self._has_usual_words(row):
            return False
        if self.spaced:
            if any(word.endswith(":") for word in grid.row(row)[1:-1]):
                return False  # "Table 1: prices"
            widest = grid.used[row + 1 :].max(initial=0)
            count = len(self._names(row))
            return count in (self.fields, widest) and (filled > 1 or self._is_lone_name(row))
        unnamed_index = grid.kinds[0, row] == EMPTY and filled == self.fields - 1
        columns = (grid.kinds[:, row + 1 :] != EMPTY).any(axis=1)[: self.fields].sum()
        return bool(2 * filled > columns or unnamed_index or self._is_lone_name(row))

    def _has_usual_words(self, row: int) -> bool:
        """Whether the row's words come again below it, as categories do and names do not."""
        grid, below = self.grid, np.arange(row + 1, len(self.grid))
        data = below[self.tally.figures[below] > 0]  # a repeated header proves nothing
        columns = np.flatnonzero(grid.kinds[:, row] == TEXT)
        return TEXT in self.types[columns] and all(
            grid.texts(column, np.array([row]))[0]
            in grid.texts(column, data if self.types[column] == TEXT else below)
            for column in columns.tolist()
        )

    def _is_title(self, row: int) -> bool:
        """A title has one cell and stands at the left, and is not like the labels below it."""
        grid = self.grid
        if self.tally.filled[row] != 1 or not (grid.kinds[0, row] or self.types[0] == TEXT):
            return False
        if grid.kinds[0, row] != TEXT or self.after_gap[row + 1 : row + 2].any():
            return True
        cell, labels = grid.row(row)[0], grid.texts(0, slice(row + 1, None)).to_pylist()
        short = len(cell) <= 2 * max(map(len, labels), default=0) and cell[-1] not in ":："
        return not (short and any(label.count(" ") >= cell.count(" ") for label in labels))

    def _is_lone_name(self, row: int) -> bool:
        return bool(
            self.grid.kinds[0, row] == TEXT
            and self._lacks_row_names(row)
            and self.fields == 2
            and (self.spaced or self.grid.quoted(0, row))
        )

    def _may_be_data(self, row: int) -> bool:
        grid, figures, clashes = self.grid, self.tally.figures[row], self.tally.clashes[row]
        if grid.kinds[0, row] == MISSING and self.fields == 1:
            return True
        if _COMMENT.match(grid.row(row)[0]) and grid.kinds[0, row] == TEXT:
            return False
        if figures == 0:
            fits = clashes == 0 or (self.tally.filled[row] > 1 and self._has_usual_words(row))
            return bool(fits and self.regular[row] and not self._is_title(row))
        if self.regular[row]:
            full = 2 * self.tally.filled[row] > self.fields
            return bool(full or (clashes == 0 and not self.after_gap[row + 1]))
        return bool(clashes == 0 and grid.used[row] > 1 and not self.after_gap[row + 1])

    def _header_above(self, solid: int) -> Top | None:
        """The best of the rows of words above the data; titles, groups and units are the others."""
        candidates: list[int] = []
        others = 0
        for row in range(solid - 1, -1, -1):
            if candidates and (self.after_gap[row + 1] or len(candidates) == 3):
                break
            if self._may_be_names(row):
                candidates.append(row)
            elif candidates or others == 3:
                break
            elif self.tally.figures[row] and self.regular[row] and self._has_numeric_names(row):
                return None
            elif not self.tally.figures[row] and not self._may_be_data(row):
                others += 1
        if not candidates:
            return None
        header = max(candidates, key=self._merit)
        upper = header - 1
        if upper in candidates and self._is_first_data_row(header):
            return self._headed(upper)
        first = header + 1
        while first < solid and self._is_under_names(first):
            first += 1
        return self._headed(header, first)

    def _is_under_names(self, row: int) -> bool:
        """A row of units, or the names' second line."""
        if self.tally.figures[row] or not self.tally.clashes[row]:
            return False
        unlabelled = not self.grid.kinds[self.types == TEXT, row].any()
        varied = len(set(self.grid.row(row)) - {""}) > 1
        return self._is_units(row) or (unlabelled and varied)

    def _merit(self, row: int) -> tuple[bool, bool, int, int]:
        cells = [cell for cell in self._names(row) if cell]
        lead = self.grid.row(row)[0]
        comment = _COMMENT.match(lead) and (self.spaced or lead != "#")
        rule = not any(map(str.isalnum, "".join(cells)))
        return (
            not (comment or rule),
            self.fields == 1 or not self._is_units(row),
            len(set(cells)),
            row,
        )

    def _is_units(self, row: int) -> bool:
        cells = [cell for cell in self.grid.row(row) if cell]
        return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > len(cells)

    def _is_first_data_row(self, row: int) -> bool:
        """Under "name, score", "Ann, absent" is data with a word in its one column of numbers."""
        above = self.grid.row(row - 1)
        return bool(
            self.typed == 1
            and self.fields > 1
            and not self.spaced
            and not self._is_units(row)
            and len(set(above) - {""}) == self.tally.filled[row]
            and not above[0].endswith((":", "："))
            and not _COMMENT.match(above[0])
        )

    def _counts_rows(self, numbers: np.ndarray, row: int) -> bool:
        """Whether one of the numbers can be the count of the rows below this one."""
        below = len(self.grid) - row - 1
        counts = numbers[numbers % 1 == 0]
        return bool((counts == below if self.rows == len(self.grid) else counts >= below).any())

    def _is_count_line(self, row: int) -> bool:
        """Such as "150, 4, setosa, versicolor": the numbers of rows and of columns."""
        grid, below = self.grid, self.rows - row - 1
        rows, columns = grid.values[:2, row]
        agrees = self._counts_rows(np.array([rows]), row)
        if grid.used[row] == 1 and self.fields > 1:
            return agrees
        if self.regular[row] and not self.tally.clashes[row]:  # it could be data
            fractions = below > 2 and (grid.values[0, row + 1 :] % 1 > 0).mean() > 0.7
            if self.fields == 1:
                return bool(rows == below and fractions)
            agrees = rows == below and bool(below >= 20 or fractions)
        return bool(agrees and self.fields - 2 <= columns <= self.fields)

    def _names_or_data(self, row: int) -> Top:
        """Judge a first row that has figures in it."""
        if row + 1 >= len(self.grid):
            return Top(row)
        figures, clashes = self.tally.figures[row], self.tally.clashes[row]
        worded = clashes > figures and self.regular[row] and not self._has_usual_words(row)
        if worded or self._has_numeric_names(row):
            fractions = bool((self.grid.values[:, row] % 1 > 0).any())
            return self._headed(row, unsure=fractions or not clashes)
        labels = self._counts_up(row) >= 3 and self.grid.values[0, row] != 1
        units = self.grid.units[:, row].any() and not self.grid.units[:, row + 1 :].any()
        return Top(row, unsure=bool(clashes or labels or units))

    def _counts_up(self, row: int) -> int:
        """How many numbers the row has, if they go up in equal whole steps, as labels do."""
        labels = self.grid.values[:, row][self.grid.kinds[:, row] & NUMBER > 0]
        steps = set(np.diff(labels).tolist())
        if not len(labels) or (labels % 1).any() or len(steps) > 1:
            return 0
        years = labels.min() >= 1800 and labels.max() <= 2100 and steps <= {1, -1, 2, 5, 10}
        return len(labels) if years or (labels[0] in (0, 1) and steps == {1}) else 0

    def _has_numeric_names(self, row: int) -> bool:
        """Years, or pandas' 0, 1, 2, over values that are clearly something else."""
        grid, count = self.grid, self._counts_up(row)
        if not count or (grid.kinds[:, row] == MISSING).any():
            return False
        numbers = grid.kinds[:, row] & NUMBER > 0
        labels, below = grid.values[numbers, row], grid.values[numbers, row + 1 :]
        if count >= 2 and (self.tally.clashes[row] or grid.kinds[0, row] == EMPTY):
            return True
        if labels[0] >= 1800:
            low, high = (1800, 2100) if count >= 3 else (500, 10_000)
            other = (below < low) | (below > high) | (below % 1 > 0)
            return bool(other.sum() > 0.8 * (~np.isnan(below)).sum()) and (
                count >= 2 or bool(self.tally.clashes[row]) or (below % 1 > 0).mean() > 0.5
            )
        if labels[0] == 0 and count >= 4 and (np.diff(below[:, :1], axis=0) != 1).any():
            return True
        fractions = (below % 1 > 0).sum(axis=1) > 0.7 * below.shape[1]
        named = grid.used[row] > count
        return bool(
            (named or labels[0] == 0) and 2 * fractions.sum() > count and fractions[0]
        ) and (count >= 3 or below.shape[1] >= 20)
