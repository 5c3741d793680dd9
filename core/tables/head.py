"""The first rows of a file in one dialect: what its columns hold, their names, and the first data.

1. Figures are numbers and dates. The rows with most of them give the width and the columns' types.
2. The data begin at the first row that has figures where those rows do, unless its numbers only
   label the columns or count the rows. Rows just above it that could be data are data too.
3. Each row above it gets a merit as the row of names. The best is taken, if it is good enough.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from . import cells
from .cells import DATE, EMPTY, FIGURE, MISSING, NUMBER, PADDING, TEXT, Kinds
from .dialects import Dialect, Row

# A row of different names has a merit of 1. These are taken off it.
_AS_COMMENT, _AS_UNITS, _WITH_FIGURES, _PER_LINE_BETWEEN = 0.5, 0.3, 0.1, 0.12
_LEAST_MERIT = 0.4
_MOST_DETAILS = 12  # lines such as "Rows,200" that an export puts first

_COMMENT = re.compile(r"(?i)\s*((#+|%)( |$)|//|@(attribute|relation|data)|\"?sep=|```)")
_UNIT = re.compile(
    r"[(\[（].*[)\]）]|.*[%$€£¥°℃²³/].*|[-:=]+|[kcmµμnM]?([mgsLlWVAJN]|Pa|Hz|Wh)[23]?|h|min|K|units?"
    r"|usd|USD|EUR|lbs?|ft|in|mph|ppm|years?|days?|[万千]?元|[千厘毫]?[米克]|平方米|岁|个|人"
)
# Names listed one to a line: as ARFF attributes, under a count, or each with its description.
_LISTS = (
    (r"(?i)@relation\b.*", r"""(?i)@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)"""),
    (r"{width}( columns)?", r"([^\W\d].*)"),
    (r".*:", r"([A-Z][A-Z\d_]*) +\S"),
)


def tally(kinds: Kinds, types: Kinds) -> Any:
    """For each row: its figures in columns of such, the other things there, and its filled cells.

    `kinds` is indexed [column, row]. Each column's type is NUMBER, DATE or TEXT.
    """
    wanted = (types & FIGURE)[:, None]
    unwanted = np.where(wanted, ~wanted & (FIGURE | TEXT), 0)
    counts = np.zeros((3, kinds.shape[1]), np.int16)
    counts[0], counts[2] = np.count_nonzero(wanted), len(kinds)
    # Nearly every row is full and fits, and need not be counted.
    odd = np.flatnonzero((kinds & np.where(wanted, wanted, 255)).min(axis=0) == 0)
    kinds = kinds[:, odd]
    counts[:, odd] = [(k != 0).sum(0, np.int16) for k in (kinds & wanted, kinds & unwanted, kinds)]
    return counts


class Head:
    first = 0  # the first row of data
    header: int | None = None
    names: tuple[str, ...] = ()
    unsure = False  # the first row could be names or data

    def __init__(self, rows: list[Row], dialect: Dialect, size: int, widest: int) -> None:
        """The rows take `size` bytes. Cells beyond the `widest` are not looked at."""
        self.rows, self.dialect, self.size = rows, dialect, size
        counts = np.array([len(row.cells) for row in rows]).clip(max=widest)
        width = int(counts.max())
        self.cells = [
            [cell.strip(PADDING) for cell in row.cells[:width]] + [""] * (width - len(row.cells))
            for row in rows
        ]
        meanings: Any = cells.interpret(pa.array(self.cells).flatten())
        self.kinds, self.values, self.units = (array.reshape(-1, width).T for array in meanings)
        for column in np.flatnonzero(self.units.any(axis=1)):
            cells.settle_units(self.kinds[column], self.values[column], self.units[column])
        self.used = width - (self.kinds[::-1] != EMPTY).argmax(axis=0)
        self._gap_below = [b.line > a.line + a.lines for a, b in pairwise(rows)] + [False]
        self._comment = np.array([bool(_COMMENT.match(row.text)) for row in rows])

        # Rows vote by their share of figures, so a long preamble does not outvote a short table.
        figures, words = (self.kinds & FIGURE > 0).sum(axis=0), (self.kinds == TEXT).sum(axis=0)
        votes = (figures / np.maximum(figures + words, 1)) ** 2
        later = np.linspace(1, 1.01, len(rows))  # wins a tie, since titles come first
        ballots = (votes + 0.02) * np.minimum(self.used, 2) * np.where(self._comment, 1e-6, later)
        self.width = int(np.bincount(counts, ballots).argmax())
        usual = (counts == self.width) & ~self._comment
        self.regular = usual | ((self.used == self.width) & ~self._comment)
        votes *= usual
        numbers, dates, texts = ((self.kinds & k > 0) @ votes for k in (NUMBER, DATE, TEXT))
        self.types = np.full(width, TEXT, np.uint8)
        self.types[dates > 2 * (numbers + texts)] = DATE
        self.types[numbers > 2 * (dates + texts)] = NUMBER
        if 2 * np.count_nonzero(votes) < usual[votes.argmax() :].sum():  # one "12" among words
            self.types[(self.kinds[:, usual] == TEXT).sum(axis=1) > max(3, usual.sum() // 2)] = TEXT
        self.typed = int((self.types != TEXT).sum())
        self.figures, self.clashes, self.filled = tally(self.kinds, self.types)

    @property
    def header_line(self) -> int:
        """Counted from 1, or 0 if there is none."""
        return 0 if self.header is None else self.rows[self.header].line + 1

    def find_top(self, lines: Callable[[], int]) -> None:
        """`lines` counts those of the whole file."""
        fits = self.regular & (self.clashes == 0) & (2 * self.figures > self.typed)
        for row in np.flatnonzero(self.figures)[:-1]:
            if self._counts_rows(row, lines):
                self._comment[row], fits[row] = True, False
                self.figures[row] = self.clashes[row] = 0
            elif self._labels_columns(row):
                self.clashes[row] += self.figures[row]
                self.figures[row], fits[row] = 0, False
            elif self._is_detail(row):
                fits[row] = False
            elif fits[row]:
                break
        solid = int((fits if fits.any() else self.regular & (self.figures > 0)).argmax())
        if not self.typed:  # any full row fits, so the first is as likely to be the names
            whole = self.regular if self.dialect.spaced else ~self._comment
            solid = int((whole & (2 * self.filled > self.width)).argmax()) + 1
        self.first, self.names = solid, self._listed_names(solid)
        if self.names:
            return

        merits: dict[int, float] = {}
        between = 0
        for row in range(solid - 1, max(solid - 50, -1), -1):
            between += self._gap_below[row] and bool(merits)
            if self._may_be_names(row):
                merits[row] = self._merit(row) - _PER_LINE_BETWEEN * between
            # Under "name, score", one word in the only column of figures is "Ann, absent".
            stray = self.clashes[row] == 1 < self.filled[row] and not self.dialect.spaced
            between += not (stray or self._is_units(row) or self._may_be_data(row))
        if merits and merits[best := max(sorted(merits), key=merits.__getitem__)] > _LEAST_MERIT:
            self.take_names(best)
        while self.header is None and self.first and self._may_be_data(self.first - 1):
            self.first -= 1
        self.unsure = self._is_unsure()

    def take_names(self, row: int) -> None:
        """Units may stand under them, or more names with none in the columns of labels."""
        self.header, self.first, self.names = row, row + 1, self._names_in(row)
        for below in range(row + 1, len(self.rows)):
            more = self.clashes[below] == self.filled[below] > 1
            if not (more or self._is_units(below)):
                break
            self.first += 1

    def has_row_names(self, header: int) -> bool:
        """R and pandas write no name over the row names, so that the header is one cell short."""
        below = header + 1 + np.flatnonzero(self.regular[header + 1 :])
        if len(self.rows[header].cells) != self.width - 1 or self.width not in self.used[below]:
            return False
        labels = [self.cells[row][0] for row in below]
        fractions = self.types[0] == NUMBER and not all(map(str.isdecimal, labels))
        return not fractions and len(set(labels)) >= 0.9 * len(labels)

    def _names_in(self, row: int) -> tuple[str, ...]:
        names = self.cells[row][: self.used[row]]
        if self.dialect.spaced and len(names) > 1 and re.fullmatch("#+|%|//|.*:", names[0]):
            return tuple(names[1:])  # "Data:  y  x" or "# x y"
        names[0] = re.sub("^# (?!of )", "", names[0])
        if self.dialect.spaced and len(names) > self.width:  # "Size (m2) Price ($)"
            names = re.sub(r"\n(?=[(\[（])", " ", "\n".join(names)).split("\n")
        return ("", *names) if self.has_row_names(row) else tuple(names)

    def _may_be_names(self, row: int) -> bool:
        """Words over figures, for most columns, that do not come again as categories do."""
        names, spaced = self._names_in(row), self.dialect.spaced
        if self.width == 2 and self.has_row_names(row) and self.kinds[0, row] == TEXT:
            return spaced or (self.rows[row].text[0] == '"' and not self.dialect.lines_quoted)
        if (self.typed and self.clashes[row] <= self.figures[row]) or self._repeats(row) > 0.5:
            return False
        keys = [name.endswith((":", "：")) for name in names]  # "Author:,Bob", "Table 1: prices"
        if (any(keys) and not keys[-1]) or (self.kinds[self.width :, row] & NUMBER).any():
            return False
        if spaced:
            return len(names) in (self.width, self.used[row + 1 :].max(initial=0))
        columns = self.kinds[: self.width, row + 1 :].any(axis=1).sum()
        return bool(2 * self.filled[row] + (names[0] == "") > columns)

    def _merit(self, row: int) -> float:
        share = (len(set(self._names_in(row)) - {""}) + self.has_row_names(row)) / self.width
        faults = _AS_COMMENT * self._comment[row] + _AS_UNITS * self._is_units(row)
        faults += _WITH_FIGURES * any(self.kinds[:, row] & FIGURE)
        return float(0.5 + 0.5 * min(share, 1) - faults)

    def _may_be_data(self, row: int) -> bool:
        note = self._comment[row] or self.cells[row][0].endswith((":", "："))
        if note or not (self.regular[row] or self.figures[row]):
            return False
        attached = not (self.clashes[row] or self._gap_below[row])
        if self.filled[row] == 1 < self.width:  # a title, unless it is like the labels below it
            longest = max(len(cells[0]) for cells in self.cells[row + 1 :] or [[""]])
            return bool(attached and self.regular[row] and len(self.cells[row][0]) <= 2 * longest)
        if self.figures[row]:
            return bool(attached or (self.regular[row] and 2 * self.filled[row] > self.width))
        return not self.clashes[row] or self._repeats(row) > 0.5

    def _is_unsure(self) -> bool:
        row = self.first if self.header is None else self.header
        if row + 1 >= len(self.rows):
            return False
        if not self.typed:  # only categories that its words are not among show a row to be names
            columns = zip(*self.cells[row + 1 :], strict=True)
            return self._repeats(row) > 0 or all(2 * len(set(c)) > len(c) for c in columns)
        numbers = self._numbers(row)
        if self.header is not None:
            prose = self.dialect.spaced and (len(numbers) or self.cells[row][0][:1] in "#%/")
            numeric = len(numbers) == self.width or len(numbers) == self.clashes[row] == 1
            return bool(prose or numeric or (numbers % 1).any())
        units = self.units[:, row].any() and not self.units[:, row + 1 :].any()
        counted = len(numbers) > 2 and numbers[0] != 1 and self._steps_evenly(row)
        return bool(self.clashes[row] or units or counted)

    def _repeats(self, row: int) -> float:
        """The share of the row's words that come again below them, but in a repeated header."""
        own = self.cells[row]
        below = [cells for cells in self.cells[row + 1 :] if cells != own or not self.typed]
        columns = np.flatnonzero(self.kinds[:, row] == TEXT)
        again = sum(any(cells[column] == own[column] for cells in below) for column in columns)
        return again / max(len(columns), 1)

    def _is_units(self, row: int) -> bool:
        words = [cell[:40] for cell in self.cells[row] if cell]
        if self.figures[row] or not self.clashes[row]:
            return set(words) == {"-"}
        return 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) > len(words)

    def _is_detail(self, row: int) -> bool:
        """One of a few lines of a key and a value, over a gap and then a row of names."""
        if self.used[row] > 2 or self.kinds[0, row] != TEXT:
            return False
        return self.cells[row][0].endswith((":", "：")) or any(
            self._gap_below[below - 1] and self.cells[below] not in self.cells[:below]
            for below in range(row + 1, min(_MOST_DETAILS, len(self.rows) // 2 + 1))
            if self._may_be_names(below)
        )

    def _numbers(self, row: int) -> Any:
        return self.values[self.kinds[:, row] & NUMBER > 0, row]

    @np.errstate(over="ignore")
    def _steps_evenly(self, row: int) -> bool:
        steps = np.diff(self._numbers(row))
        return bool(len(steps) and 0 < steps.min() == steps.max())

    def _labels_columns(self, row: int) -> bool:
        """Years in order, or a count, over values that are clearly something else."""
        labels, below = self._numbers(row), self.values[:, row + 1 :][self.types == NUMBER]
        below = below[~np.isnan(below)]
        if not (len(labels) and len(below)) or (labels % 1).any() or MISSING in self.kinds[:, row]:
            return False
        # It has a word or a gap where the rows below have a number.
        marked = self.clashes[row] > 0 or self.kinds[0, row] == EMPTY
        unlike, few = below % 1 > 0, len(labels) < 3
        if labels.min() >= 1800 and labels.max() <= 2100:
            steps = set(np.diff(labels))
            ordered = all(0 < step <= 10 for step in steps) or steps == {-1}
            unlike |= bool(steps) & (abs(below - 1950) > 150 + 900 * few)
            return ordered and bool(marked or unlike.mean() > 0.7)
        if not self._steps_evenly(row) or (self._steps_evenly(row + 1) and not few):
            return False
        if labels[0] not in (0, 1) or labels[1] != labels[0] + 1:
            return len(labels) > 5
        leads = labels[0] == 0 or self.filled[row] > len(labels)
        clear = unlike.mean() > 0.7 and (len(below) >= 40 or not few)
        return bool(marked or (leads and clear) or (labels[0] == 0 and len(labels) > 3))

    def _counts_rows(self, row: int, lines: Callable[[], int]) -> bool:
        """Such as "150, 4, setosa, versicolor": the numbers of rows and of columns."""
        rows, *columns = self.values[: min(2, self.used[row]), row]
        headed = row == 0 and self.clashes[1] > self.figures[1]
        if rows % 1 or rows + headed < len(self.rows) - row - 1:
            return False
        fractions = rows > 2 and (self.values[0, row + 1 :] % 1 > 0).mean() > 0.7
        unlike = headed or self.clashes[row] or not self.regular[row] or fractions
        if columns and not self.width - 2 <= columns[0] <= self.width:
            return False
        plausible = unlike or (columns and rows >= 20)
        return bool(plausible and rows + headed == lines() - self.rows[row].line - 1)

    def _listed_names(self, first: int) -> tuple[str, ...]:
        lines = [row.text.strip() for row in self.rows[:first]]
        for opening, entry in _LISTS if self.width > 1 else ():
            opens = re.compile(opening.format(width=self.width)).fullmatch
            start = max((i + 1 for i, line in enumerate(lines) if opens(line)), default=first)
            names = [m[1].strip("'\"") for line in lines[start:] if (m := re.match(entry, line))]
            headed = self.used[first - 1] == self.width and "columns" not in "".join(lines)
            if len(set(names)) == len(names) == self.width and not headed:
                return tuple(names)
        return ()
