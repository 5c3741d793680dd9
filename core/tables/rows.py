"""Which lines are data. A row that fits the columns always is, unless it adds up the others."""

import numpy as np
import pyarrow.compute as pc

from ..errors import InputError
from .cells import EMPTY, FIGURE, TEXT, Mask, matches
from .choices import Choices, Report, offer
from .grid import BROKEN, CONTINUED, JOINABLE, JOINED, RAGGED, REMARK, SHORT, Grid, Rows
from .head import Head, tally

LINES_LISTED = 20
_COMMENT = r"^(#( |#|$)|//|% |```|[-=_+:~*]{3,}$)"
_NOTE = r"(?i)[:：]|^[*(（©注]|^(source|notes?|end|generated|exported|(数据|资料)?来源|备注)(\W|$)"


def lines_of(rows: Rows) -> dict[str, int | list[int]]:
    """The figures of a finding about lines: how many, and the first few."""
    return {"count": len(rows), "lines": (rows[:LINES_LISTED] + 1).tolist()}


class Body:
    """The rows of a grid, with those that are data marked in `data`."""

    def __init__(self, grid: Grid, head: Head, choices: Choices, report: Report) -> None:
        self.grid, self.choices, self.report = grid, choices, report
        self._head, self._width = head, len(grid.types)
        self.figures, self.clashes, self.filled = tally(grid.kinds, grid.types)
        self.data: Mask = (self.filled > 0) | (grid.flags & RAGGED > 0)
        self._empty = ~self.data & (grid.flags != CONTINUED)
        self._after_gap = np.append(False, self._empty[:-1])
        self.left_out = 0
        self.kept = self._marked([line for line in choices.keep if not isinstance(line, str)])

        if head.header_line:
            self.data[head.header_line - 1] = False
        if len(skipped := self.rows(self._marked(list(choices.skip)))):
            self.data[skipped], self.left_out = False, len(skipped)
            report.note(
                "skipped", offer("keep", {"skip": []}, count=len(skipped)), **lines_of(skipped)
            )
        above = [row.line + row.lines for row in head.rows[: head.first]] or [head.rows[0].line]
        self.leave_out("above_table", np.flatnonzero(self.data[: above[-1]]))
        if self._empty.any():
            report.note("empty_lines", **lines_of(np.flatnonzero(self._empty)))
        titles = self._leave_out_repeated_headers()
        self._leave_out_second_table()
        self.leave_out("notes", np.union1d(titles, self._notes()))
        self._mend_ragged_rows()

    def rows(self, condition: Mask) -> Rows:
        return np.flatnonzero(self.data & condition)

    def leave_out(self, kind: str, rows: Rows) -> None:
        """Leave out those of the rows that the caller does not keep, and offer to keep them."""
        rows = rows[self.data[rows] & ~self.kept[rows]]
        if kind in self.choices.keep or not len(rows):
            return
        self.data[rows] = False
        self.left_out += len(rows)
        lines = (rows + 1).tolist() if len(rows) <= LINES_LISTED else [kind]
        keep = offer("keep", {"keep": [*self.choices.keep, *lines]}, count=len(rows))
        if kind == "second_table":
            line = int(rows[0]) + 1
            self.report.doubt(
                kind, offer("header", {"header": line}), keep, line=line, count=len(rows)
            )
        else:
            self.report.note(kind, keep, **lines_of(rows))

    def _marked(self, lines: list[int]) -> Mask:
        marked = np.zeros(len(self.data), bool)
        for line in lines:
            if not 0 < line <= len(marked):
                raise InputError("table.no_line", line=line, lines=len(marked))
            marked[line - 1] = True
        return marked

    def _leave_out_repeated_headers(self) -> Rows:
        """Returns the titles that stand over them."""
        grid, header = self.grid, self._head.header_line - 1
        if header < 0 or TEXT not in grid.kinds[:, header]:
            return np.empty(0, np.intp)
        rows = self.rows(
            (self.clashes == self.clashes[header]) & (self.filled == self.filled[header])
        )
        for column in range(self._width):
            if len(rows):
                name = pc.utf8_lower(grid.texts(column, np.array([header]))[0])
                rows = rows[np.asarray(pc.equal(pc.utf8_lower(grid.texts(column, rows)), name))]
        self.leave_out("repeated_header", rows)
        lone = (self.filled[rows - 1] == 1) & (self.figures[rows - 1] == 0)
        return rows[lone & (self._width > 1)] - 1

    def _leave_out_second_table(self) -> None:
        """Figures under other names, after an empty line, do not belong in these columns."""
        names = self.rows((self.figures == 0) & (self.clashes > 1) & ~self.kept)
        names = names[names + 1 < len(self.data)]
        titled = (self.filled[names - 1] == 1) & self._after_gap[names - 1]
        names = names[(self._after_gap[names] | titled) & (self.figures[names + 1] > 0)]
        names = names[~(self.grid.kinds[:, names] & FIGURE).any(axis=0)]
        for row in names[:LINES_LISTED]:
            cells = [self.grid.cell(column, row) for column in range(self._width)]
            distinct = len(set(cells) - {""}) == self.filled[row] >= self.filled[row + 1] - 1
            alike = self.grid.flags[row] & SHORT == self.grid.flags[row + 1] & SHORT
            if (
                distinct
                and alike
                and cells[0][:1] != "#"
                and self.figures[:row][self.data[:row]].any()
            ):
                self.leave_out("second_table", np.arange(row, len(self.data)))
                return

    def _notes(self) -> Rows:
        """Rows that begin with words and do not fit. At the foot, less is needed to tell one."""
        grid, wide = self.grid, self._width > 1
        ragged = grid.flags & RAGGED > 0
        typed = bool((grid.types != TEXT).any())
        fits = (self.figures > 0) & (self.clashes == 0) if typed else self.filled > 1
        rows = self.rows(~fits | ragged)
        leads = (grid.kinds[:, rows] != EMPTY).argmax(axis=0)
        worded = grid.kinds[leads, rows] == TEXT
        rows, leads = rows[worded], leads[worded]
        comment, noted = np.zeros((2, len(rows)), bool)
        for column in np.unique(leads):
            texts = grid.texts(column, rows[leads == column])
            marks = _COMMENT if grid.types[column] == TEXT else f"{_COMMENT}|^[#%]"
            comment[leads == column] = matches(texts, marks)
            noted[leads == column] = matches(texts, _NOTE)

        figures, clashes, filled = self.figures[rows], self.clashes[rows], self.filled[rows]
        # A name with the separator in it pushes its row's numbers to the right.
        pushed = (grid.flags[rows] & (BROKEN | SHORT) == BROKEN) & (grid.types[leads] == TEXT)
        prose = ragged[rows] & (clashes > 0) & ~pushed
        notes = comment | (prose & (figures == 0) & self._head.dialect.spaced)
        notes |= wide & (filled == 1) & (ragged[rows] | (clashes > 0))

        sound = (self.figures > 0) if typed else fits
        doubtful = noted | self._after_gap[rows] | prose | (2 * filled <= self._width)
        sound[rows[notes | (doubtful & (clashes >= figures))]] = False
        foot = rows > self.rows(sound).max(initial=-1) if sound.any() else noted & False
        apart = np.logical_or.accumulate(foot & self._after_gap[rows])
        sparse = wide & (clashes > 0) & (2 * filled <= self._width)
        return rows[notes | (foot & (apart | noted | prose | sparse))]

    def _mend_ragged_rows(self) -> None:
        """A row with too few or too many cells stays, but no value may land in a wrong column."""
        grid, report = self.grid, self.report
        if not grid.flags.any():
            return
        short, remark, broken = (grid.flags & flag > 0 for flag in (SHORT, REMARK, BROKEN))
        broken |= (short & (self.clashes > 1)) | (remark & (self.clashes > 0))
        lost = self.rows(broken)
        grid.values[:, lost], grid.kinds[:, lost] = np.nan, EMPTY
        join = [offer("thousands", {"thousands": True})] * bool((grid.flags[lost] & JOINABLE).any())
        continued = np.append(grid.flags[1:] == CONTINUED, False)
        apart = offer("lines_apart", {"join_lines": False})
        for kind, found, remedies in (
            ("short_rows", short & ~broken, []),
            ("long_rows", remark & ~broken, []),
            ("broken_rows", broken, join),
            ("thousands", grid.flags & JOINED > 0, [offer("no_thousands", {"thousands": False})]),
            ("wrapped_rows" if self._head.dialect.wrap else "joined_lines", continued, [apart]),
        ):
            if len(rows := self.rows(found)):
                report.doubt(kind, *remedies, **lines_of(rows))
