"""Which rows under the header are data. The others are notes, repeated headers and totals."""

import numpy as np
import pyarrow.compute as pc

from ..findings import Finding, Remedy
from . import profile
from .grid import Grid, Rows
from .layout import Layout
from .scanner import EMPTY, NUMBER, TEXT
from .spellings import Mask, matches

LINES_LISTED = 20
_COMMENT = r"^(#( |#|$)|//|% |```|[-=_+:~*]{3,}$)"
_NOTE = r"(?i)[:：]|^[*(（©注]|^(source|notes?|end|generated|exported|(数据|资料)?来源|备注)(\W|$)"


def about_lines(kind: str, lines: np.ndarray, count: int | None = None) -> list[Finding]:
    """A finding that counts the lines and lists the first few, or none if there are none."""
    if not len(lines):
        return []
    figures = {"count": count or len(lines), "lines": lines[:LINES_LISTED].tolist()}
    return [Finding(f"table.{kind}", figures)]


class Body:
    """The rows of a grid, with those that are data marked in `keep`."""

    def __init__(self, grid: Grid, layout: Layout) -> None:
        self.grid, self.top, self.width = grid, layout.top, layout.width
        self.spaced, self.fields = layout.head.spaced, layout.head.fields
        self.wrapped = bool(layout.head.wrap)
        self.types = np.full(self.width, TEXT, np.uint8)
        self.types[: len(layout.head.types)] = layout.head.types[: self.width]
        self.tally = profile.tally(grid, self.types)
        self.after_gap = grid.after_gap()
        self.keep = np.ones(len(grid), bool)
        self.findings: list[Finding] = []

        if self.top.header is not None:
            self.keep[self.top.header] = False
        self.leave_out("above_table", np.flatnonzero(self.keep[: self.top.first]))
        self._report_empty_lines()
        self._leave_out_repeated_headers()
        self._leave_out_second_table()
        self._leave_out_notes()

    def leave_out(self, kind: str, rows: Rows) -> None:
        self.keep[rows] = False
        self.report(kind, rows)

    def report(self, kind: str, rows: Rows) -> None:
        self.findings += about_lines(kind, self.grid.lines[rows[:LINES_LISTED]], len(rows))

    def kept(self, condition: Mask) -> Rows:
        return np.flatnonzero(self.keep & condition)

    def leads(self, rows: Rows) -> tuple[Rows, Rows]:
        """The first filled cell of each row."""
        return (self.grid.kinds[:, rows] != EMPTY).argmax(axis=0), rows

    def _report_empty_lines(self) -> None:
        rows = np.flatnonzero(self.after_gap)
        firsts = np.append(1, self.grid.last_lines[rows - 1] + 1)
        stops = np.append(self.grid.lines[0], self.grid.lines[rows])
        gaps = zip(firsts[: LINES_LISTED + 1], stops, strict=False)
        lines = [line for first, stop in gaps for line in range(first, stop)[:LINES_LISTED]]
        self.findings += about_lines("empty_lines", np.array(lines), int((stops - firsts).sum()))

    def _leave_out_repeated_headers(self) -> None:
        grid, header = self.grid, self.top.header
        if header is None or not (grid.kinds[:, header] == TEXT).any():
            return
        rows = self.kept(self.tally.clashes == self.tally.clashes[header])
        for column, name in enumerate(grid.row(header)):
            if len(rows):
                same = pc.equal(pc.utf8_lower(grid.texts(column, rows)), pc.utf8_lower(name))
                rows = rows[same.to_numpy(zero_copy_only=False)]
        self.leave_out("repeated_header", rows)
        titles = rows - 1
        lone = (self.tally.filled[titles] == 1) & (self.tally.figures[titles] == 0)
        if self.width > 1:
            self.leave_out("notes", titles[lone & self.keep[titles]])

    def _leave_out_second_table(self) -> None:
        """Figures under other names, after an empty line, do not belong in these columns."""
        tally = self.tally
        names = self.kept((tally.figures == 0) & (tally.clashes > 1))
        for row in names[names + 1 < len(self.grid)][:LINES_LISTED]:
            titled = tally.filled[row - 1] == 1 and self.after_gap[row - 1]
            cells = self.grid.row(row)
            if (
                (self.after_gap[row] or titled)
                and self.grid.fields[row] == self.grid.fields[row + 1]
                and len(set(cells)) == len(cells)
                and tally.figures[row + 1]
                and tally.figures[:row][self.keep[:row]].any()
                and not cells[0].startswith("#")
            ):
                line = int(self.grid.lines[row])
                figures = {"line": line, "count": int(self.keep[row:].sum())}
                remedy = Remedy("table.header", {"header": line})
                self.findings.append(Finding("table.second_table", figures, (remedy,)))
                self.keep[row:] = False
                return

    def _leave_out_notes(self) -> None:
        grid, tally = self.grid, self.tally
        ragged = (grid.fields < self.fields) | (grid.used > self.width)
        typed = bool((self.types != TEXT).any())
        sound = (tally.figures > tally.clashes) if typed else (tally.filled > 1)
        sound |= (tally.figures > 0) & ~ragged & (2 * tally.filled > self.width)
        rows = self.kept(~sound | ragged | (tally.clashes > 0) | (grid.kinds[0] == TEXT))
        if not len(rows):
            return
        leads = self.leads(rows)
        texts, worded = grid.texts(*leads), grid.kinds[leads] == TEXT
        figures, clashes, filled = tally.figures[rows], tally.clashes[rows], tally.filled[rows]
        among_words = np.append(self.types, TEXT)[leads[0]] == TEXT
        # A name with the separator in it pushes its row's numbers to the right.
        pushed = (grid.kinds[-1, rows] & NUMBER > 0) & among_words
        misfit = ragged[rows] | (clashes > 0)
        notes = worded & matches(texts, _COMMENT) & (misfit | (figures == 0) | ~grid.quoted(*leads))
        notes |= worded & matches(texts, "^[#%]") & ~among_words

        if self.width > 1:
            lone = worded & (filled == 1)
            notes |= lone & misfit
            notes |= worded & (figures == 0) & (clashes > 0) & ragged[rows] & ~pushed & self.spaced
        else:
            lone = worded & (typed or matches(texts, _NOTE))

        # Below the last sound row, less is needed to take a row for a note.
        noted = matches(texts, _NOTE)
        sound[
            rows[worded & (clashes >= np.maximum(figures, 1)) & (noted | self.after_gap[rows])]
        ] = False
        last = self.kept(sound)
        foot = rows > (last[-1] if len(last) else len(grid))
        apart = np.logical_or.accumulate(foot & self.after_gap[rows])
        hints = apart | noted | (ragged[rows] & ~pushed & (clashes > 0))
        if self.width > 1:
            hints |= (clashes > 0) & (2 * filled <= self.width)
        notes |= foot & worded & hints
        self.leave_out("notes", rows[notes])

    def mend_ragged_rows(self) -> None:
        """A row with too few or too many cells stays, but no value may land in a wrong column."""
        grid = self.grid
        short, long = self.kept(grid.fields < self.fields), self.kept(grid.used > self.width)
        if self.spaced:
            short = self.kept(grid.fields < self.width)
            lost = self._place_by_position(short)
        else:
            lost = short[self.tally.clashes[short] > 1]
        words = (grid.kinds[-1, long] == TEXT) | (self.spaced and self.types[-1] == TEXT)
        remark = (self.tally.clashes[long] == 0) & words
        lost = np.union1d(lost, long[~remark])
        grid.values[:, lost], grid.kinds[:, lost] = np.nan, EMPTY
        self.report("short_rows", np.setdiff1d(short, lost))
        self.report("long_rows", long[remark])
        self.report("broken_rows", lost)
        joined = "wrapped_rows" if self.wrapped else "joined_lines"
        self.report(joined, self.kept(grid.last_lines > grid.lines))

    def _place_by_position(self, short: Rows) -> Rows:
        """Put cells under those that they are aligned with. Returns the rows where that fails."""
        grid, width = self.grid, self.width
        if not len(short):
            return short
        full = self.kept(grid.fields == width)[:1000]
        offsets = grid.offsets(full)[:width]
        lefts, rights = offsets.min(axis=1, initial=2**30), offsets.max(axis=1, initial=0)
        # In an aligned file, neighbours are two or more spaces apart somewhere.
        padded = (grid.text[grid.starts[1:width, full] - 2] == ord(" ")).any()
        if not (padded and (rights[:-1] < lefts[1:]).all()):
            typed = np.flatnonzero(self.types != TEXT)
            words_missing = grid.fields[short] > (typed[-1] if len(typed) else width)
            return short[~words_missing | (self.tally.clashes[short] > 0)]

        present = np.arange(width)[:, None] < grid.fields[short]
        offsets = grid.offsets(short)[:width]
        places = np.searchsorted((rights[:-1] + lefts[1:]) / 2, offsets)
        fits = ((np.diff(places, axis=0) > 0) | ~present[1:]).all(axis=0)
        columns, which = np.nonzero(present & fits)
        for array, blank in ((grid.values, np.nan), (grid.kinds, EMPTY), (grid.starts, 0)):
            moved = array[columns, short[which]]
            array[:, short[fits]] = blank
            array[places[columns, which], short[which]] = moved
        return short[~fits]
