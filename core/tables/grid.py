"""Every cell of a text with its meaning, before any row is called data. Row i is line i + 1."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..runtime.limits import UploadLimits
from ..runtime.pool import POOL, THREADS
from . import blocks, cells
from .cells import COMMA, DATE, EMPTY, MISSING, NUMBER, POINT, TEXT, WHOLE, Texts
from .choices import Choices
from .dates import MOMENT
from .dialects import Row, is_value, regroupings
from .head import Head

Rows = NDArray[np.intp]

# What is unusual about a line.
SHORT = 1
REMARK = 2  # words follow its last column
BROKEN = 4  # its cells cannot be matched to the columns
JOINABLE = 8  # they could, if commas are thousands marks
JOINED = 16  # they were, in that way
CONTINUED = 32  # it is a later line of the row above
RAGGED = SHORT | REMARK | BROKEN

# pyarrow reads a decimal point only. With the mark unknown, it must read whole numbers only.
_TO_POINTS = {",": bytes.maketrans(b".,", b",."), None: bytes.maketrans(b".", b",")}


class Grid:
    """Cells are indexed [column, row], so that a column of numbers goes into a frame uncopied."""

    def __init__(self, text: bytes, head: Head, choices: Choices, limits: UploadLimits) -> None:
        self._text, self._head, self._dialect = text, head, head.dialect
        used = head.used[head.first :]
        wider = 0 if head.names or not len(used) else np.sort(used)[4 * (len(used) - 1) // 5]
        self.types = head.types[: max(head.width, len(head.names), wider)]
        self._width = len(self.types)
        if self._dialect.separator == " " and TEXT in self.types:
            self._dialect = replace(self._dialect, width=self._width)
        self._blocks = blocks.cut(text, head.size, self._dialect, self._width)
        lines = self._blocks[-1].rows.stop
        # Titles and a footer get the benefit of the doubt.
        limits.check_shape(max(lines - 100, 1), min(self._width, limits.columns))
        self.kinds = np.empty((self._width, lines), np.uint8)
        self.values = np.empty((self._width, lines))
        self.flags = np.zeros(lines, np.uint8)
        self._units: dict[int, NDArray[np.uint16]] = {}
        # By column and block. The text of plain numbers and ISO dates is not kept.
        self._texts: dict[tuple[int, int], Texts] = {}
        self._moments: dict[tuple[int, int], Any] = {}
        self._mark = choices.decimal or _decimal_mark(head)
        # Categories stay as they are written. A column may be renamed, as price is to price_2.
        names = head.names + ("",) * self._width
        self._plain = {
            column: MOMENT if usual == DATE else pa.float64()
            for column, (usual, written) in enumerate(zip(self.types, names, strict=False))
            if usual != TEXT and not any(name.startswith(written) for name in choices.types)
        }
        self._direct = dict(self._plain)  # converted as they are split, until one needs more
        self._middles = _aligned_columns(head, self._width)

    def fill(self, tick: Callable[[float], None]) -> None:
        """Read the blocks, a few at a time, so that other visitors' tasks get their turn."""
        running: deque[Future[None]] = deque()
        for number in reversed(range(len(self._blocks))):
            if number == 0 or len(self._blocks) <= 2:
                self._read(number)
            else:
                running.append(POOL.submit(self._read, number))
            if len(running) > THREADS:
                running.popleft().result()
            tick(1 - (number + len(running)) / len(self._blocks))
        for task in running:
            task.result()
        for column, units in self._units.items():
            cells.settle_units(self.kinds[column], self.values[column], units)

    def texts(self, column: int, rows: Rows) -> Texts:
        """What was written in these rows, which are in order, without quotes and padding."""
        return pa.chunked_array(list(self._parts(column, rows, {})), pa.string())

    def moments(self, column: int, rows: Rows) -> NDArray[np.datetime64] | None:
        """These rows' dates, if they are in ISO 8601, as programs write them."""
        with suppress(pa.ArrowInvalid):
            parts = self._parts(column, rows, self._moments)
            return np.concatenate([np.asarray(part.cast(MOMENT)) for part in parts])
        return None

    def cell(self, column: int, row: int) -> str:
        return str(self.texts(column, np.array([row]))[0].as_py()[:60])

    def _parts(self, column: int, rows: Rows, known: Mapping[Any, Any]) -> Iterator[Any]:
        bounds = rows.searchsorted([0, *(block.rows.stop for block in self._blocks)])
        for number, (low, high) in enumerate(pairwise(bounds)):
            if low < high:
                part = known.get((column, number)) or self._written(column, number)
                start = self._blocks[number].rows.start
                yield part if high - low == len(part) else part.take(rows[low:high] - start)

    def _written(self, column: int, number: int) -> Texts:
        if (column, number) not in self._texts:
            for other, texts in enumerate(self._split(number, {})):
                self._texts[other, number] = pc.utf8_trim(texts, cells.PADDING)
        return self._texts[column, number]

    def _split(self, number: int, types: Mapping[int, Any]) -> list[Any]:
        start, stop, rows = block = self._blocks[number]
        columns = self._dialect.columns(self._text, block, self._head.width, types, self._mark)
        columns = columns or self._ragged_columns(self._text[start:stop], self.flags[rows])
        return columns + [pa.repeat("", len(columns[0]))] * (self._width - len(columns))

    def _read(self, number: int) -> None:
        # The head is read in full, since its cells show the decimal mark.
        rows, rest = self._blocks[number].rows, []
        for column, texts in enumerate(self._split(number, self._direct.copy() if number else {})):
            if not (number and column in self._plain and self._cast(column, number, texts)):
                rest.append(column)
                if texts.type == pa.string():
                    self._texts[column, number] = pc.utf8_trim(texts, cells.PADDING)
        if not rest:
            return
        meanings: Any = cells.interpret(pa.concat_arrays([self._written(c, number) for c in rest]))
        kinds, values, units = (array.reshape(len(rest), -1) for array in meanings)
        self.kinds[rest, rows], self.values[rest, rows] = kinds, values
        for column, codes in zip(rest, units, strict=True):
            if codes.any():
                self._units.setdefault(column, np.zeros(len(self.flags), np.uint16))[rows] = codes

    def _cast(self, column: int, number: int, texts: Texts) -> bool:
        """The quick way with a column of plain numbers or ISO dates. False if it holds more."""
        rows, wanted = self._blocks[number].rows, self._plain[column]
        absent: Any = EMPTY
        if texts.type == pa.string():
            texts = pc.ascii_trim_whitespace(texts)
            if (words := cells.is_among(texts, cells.ALWAYS_MISSING)).any():
                self._direct.pop(column, None)
            absent, gaps = MISSING * words, words | cells.is_among(texts, [""])
            if self._mark != "." and wanted != MOMENT:
                _, offsets, data = texts.buffers()
                data = pa.py_buffer(data.to_pybytes().translate(_TO_POINTS[self._mark]))
                texts = pa.StringArray.from_buffers(len(texts), offsets, data)
            texts = pc.if_else(gaps, None, texts) if gaps.any() else texts
        if (converted := _converted(texts, wanted)) is None:
            self._direct.pop(column, None)
            return False
        if wanted == MOMENT:
            self._moments[column, number], self.values[column, rows] = converted, np.nan
        else:
            self.values[column, rows] = converted.to_numpy(zero_copy_only=False)
        kind = DATE if wanted == MOMENT else WHOLE
        self.kinds[column, rows] = (
            np.where(converted.is_null(), absent, kind) if converted.null_count else kind
        )
        return True

    def _ragged_columns(self, text: bytes, flags: NDArray[np.uint8]) -> list[Texts]:
        table = [[""] * self._width] * len(flags)
        for row in self._dialect.rows(text):
            table[row.line] = row.cells
            if len(row.cells) != self._width:
                table[row.line], flags[row.line] = self._fitted(row)
            if row.joined and not self._dialect.spaced:
                flags[row.line] |= JOINED
            if row.lines > 1:
                flags[row.line + 1 : row.line + row.lines] = CONTINUED
        return [pa.array(column, pa.string()) for column in zip(*table, strict=True)]

    def _fitted(self, row: Row) -> tuple[list[str], int]:
        """A row with too few or too many cells, made as wide as the others, and its flags."""
        given, width = row.cells, self._width
        if len(given) > width:
            if not (beyond := [cell.strip() for cell in given[width:] if cell.strip()]):
                return given[:width], 0
            if self._dialect.separator == "\t" and sum(map(bool, given)) == width:
                return [cell for cell in given if cell], 0  # tabs that align
            if not is_value(beyond[0]):
                return given[:width], REMARK
            joinable = self._dialect.delimiter == "," and regroupings(given[: 2 * width + 9], width)
            return given[:width], BROKEN | (JOINABLE if joinable else 0)
        padded = given + [""] * (width - len(given))
        if not self._dialect.spaced:
            return padded, SHORT if len(given) < self._head.width else 0
        if self._middles is not None:
            places = self._middles.searchsorted([sum(span) / 2 for span in _spans(row)]).tolist()
            if len(placed := dict(zip(places, given, strict=True))) == len(given):
                return [placed.get(column, "") for column in range(width)], SHORT
        return padded, SHORT if (self.types[len(given) :] == TEXT).all() else SHORT | BROKEN


def _converted(texts: Texts, wanted: Any) -> Any:
    with suppress(pa.ArrowInvalid):
        if texts.type != wanted:
            texts[:100].cast(wanted)  # a failure takes time for each cell that fails
            texts = texts.cast(wanted)
        # pyarrow takes "inf" and "nan" for numbers.
        if wanted == MOMENT or math.isfinite(pc.sum(texts, min_count=0).as_py()):
            return texts
    return None


def _decimal_mark(head: Head) -> str | None:
    """The one that the head shows. Where commas part the cells, it is a point if none is shown."""
    kinds = head.kinds[head.types == NUMBER][:, head.clashes == 0]
    shown = int(np.bitwise_or.reduce(kinds, axis=None)) & (POINT | COMMA)
    return {POINT: ".", COMMA: ",", 0: "." if head.dialect.delimiter == "," else None}.get(shown)


def _aligned_columns(head: Head, width: int) -> NDArray[np.float64] | None:
    """Where on the line one column ends and the next begins, if spaces keep them aligned."""
    rows = [row for row in head.rows[head.first :] if len(row.cells) == width and row.lines == 1]
    if not (head.dialect.spaced and any("  " in row.text.strip() for row in rows)):
        return None
    spans = np.array([_spans(row) for row in rows])
    ends, starts = spans[:, :-1, 1].max(axis=0), spans[:, 1:, 0].min(axis=0)
    return (ends + starts) / 2 if (ends <= starts).all() else None


def _spans(row: Row) -> list[tuple[int, int]]:
    spans, at = [], 0
    for cell in row.cells:
        start = max(at, row.text.find(cell, at))
        spans.append((start, at := start + len(cell)))
    return spans
