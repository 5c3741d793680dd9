"""The ways in which a text parts into rows and cells. No way changes the numbers of the lines."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..runtime.limits import MEGABYTE

# The usual separators, the likeliest first. " ": any spaces; "  ": two or more; "": one column.
SEPARATORS = ("\t", ";", "|", ",", "，", " ", "  ", "")
LONGEST_LINE = 2 * MEGABYTE
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))

QUOTED_LINE = re.compile(rb'(?<![^\r\n])"((?:[^"\r\n]|"")*+)"(?![^\r\n])')
# Before three digits, a no-break space is a thousands mark.
_ODD_SPACE = re.compile(rb"\xe3\x80\x80|\xc2\xa0(?!\d{3}\b)")
_WIDE_SPACE = re.compile(rb"[ \t]{2,}")
_VALUE = re.compile(r"[-+$(]*\.?\d|(NA|NaN|nan|\?|\.|-)$")
_LEADING_GROUP = re.compile(r"[-+$€£¥(]*[1-9]\d{0,2}(,\d{3})*")
_LATER_GROUP = re.compile(r"\d{3}(\.\d+)?\)?")


class Row(NamedTuple):
    line: int  # counted from 0
    lines: int  # how many it takes
    cells: list[str]
    text: str  # its first line as written
    joined: bool = False  # some of its cells were put together


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    lines_quoted: bool = False  # a spreadsheet has saved each whole line as one cell
    joins_lines: bool = True  # a cell in quotes may take several
    width: int = 0  # a longer row is joined to this many cells: "New York", or 150,000
    sizes: tuple[float, ...] = ()  # the usual lengths of those cells, where they are known
    wrap: tuple[int, ...] = ()  # the cells on each line, where a row takes several

    @property
    def spaced(self) -> bool:
        return self.separator.startswith(" ")

    @property
    def delimiter(self) -> str:
        return {"": "\x1f", "  ": "\t", "，": ","}.get(self.separator, self.separator)

    def quote_patterns(self) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
        """The rest of a cell in quotes, and a whole one. Either may take several lines."""
        marks = "\t \xa0\u3000" if self.spaced else self.separator + self.delimiter
        quote, inner = self.quote.encode(), rb"[^\r\n%s]" % re.escape(marks.encode())
        rest = rb"(?:[^%s]++|%s)*+%s(?!%s)" % (quote, quote * 2, quote, inner)
        return re.compile(rest), re.compile(rb"(?<!%s) {0,99}%s%s" % (inner, quote, rest))

    def columns(
        self, text: bytes, block: Any, width: int, types: Mapping[int, Any], decimal: str | None
    ) -> list[Any] | None:
        """A block's cells by column, if each line is one row of `width` cells: the quick way.

        Columns come in the given `types` if all of them can, and otherwise as text.
        """
        start, stop, lines = block
        piece: Any = memoryview(text)[start:stop]  # a copy would add a tenth to the time
        if self.separator not in ",;|\t" or text.find(self.quote.encode(), start, stop) >= 0:
            piece = self._delimited(text[start:stop])
            if self.wrap or self._has_odd_quotes(piece):
                return None
        names = list(map(str, range(width)))
        for wanted in (types, {}) if types else ({},):
            with suppress(pa.ArrowInvalid):
                table = pyarrow.csv.read_csv(
                    pa.BufferReader(piece),
                    pyarrow.csv.ReadOptions(
                        use_threads=False, block_size=len(piece) + 1, column_names=names
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.delimiter, quote_char=self.quote, ignore_empty_lines=False
                    ),
                    pyarrow.csv.ConvertOptions(
                        check_utf8=False,
                        column_types={name: wanted.get(int(name), pa.string()) for name in names},
                        null_values=[""],
                        decimal_point=decimal or "\n",  # with no mark, whole numbers only
                    ),
                )
                columns = [column.chunk(0) for column in table.combine_chunks().columns]
                return columns if len(table) == lines.stop - lines.start else None
        return None

    def rows(self, text: bytes) -> Iterator[Row]:
        """The rows of any text, however ragged, without the empty ones."""
        written = [line.decode() for line in text.splitlines()]
        lines = [f"{line.decode()}\n" for line in self._delimited(text).splitlines()]
        records = [record for record in self._records(lines) if "".join(record[2]).strip()]
        for line, count, cells in self._unwrapped(records):
            joined = self._joined(cells) if 0 < self.width < len(cells) else cells
            yield Row(line, count, joined, written[line], joined is not cells)

    def _has_odd_quotes(self, text: bytes) -> bool:
        """pyarrow knows no padding before a quote, and no backslash."""
        codes = np.frombuffer(text, np.uint8)
        quotes = np.flatnonzero(codes == ord(self.quote))
        before, edge = (codes.take(quotes - back, mode="clip") for back in (1, 2))
        padded = (before == ord(" ")) & (edge == ord(self.delimiter))
        return bool((padded | (before == ord("\\"))).any())

    def _delimited(self, text: bytes) -> bytes:
        """The text with one plain character between its cells."""
        if self.lines_quoted:
            text = QUOTED_LINE.sub(lambda line: line[1].replace(b'""', b'"'), text)
        if self.separator == "，":
            return text.replace("，".encode(), b",")
        if not self.spaced:
            return text
        lines = (text if text.isascii() else _ODD_SPACE.sub(b"  ", text)).splitlines()
        if self.separator == " ":
            return b"".join([b" ".join(line.split()) + b"\n" for line in lines])
        return b"".join([_WIDE_SPACE.sub(b"\t", line.strip()) + b"\n" for line in lines])

    def _records(self, lines: list[str]) -> Iterator[tuple[int, int, list[str]]]:
        """A line whose quotes break the rules is read by itself, so it cannot swallow the next."""
        marks: dict[str, Any] = {"delimiter": self.delimiter, "quotechar": self.quote}
        marks["skipinitialspace"] = True
        at = 0
        while (first := at) < len(lines):
            reach = range(at, len(lines) if self.joins_lines else at + 1)
            reader = csv.reader(map(lines.__getitem__, reach), strict=True, **marks)
            try:
                for cells in reader:
                    yield at, first + reader.line_num - at, cells
                    at = first + reader.line_num
            except csv.Error:
                line = lines[at][:-1]
                escaped = line.count("\\" + self.quote)  # as R writes a quote inside a cell
                paired = (line.count(self.quote) - escaped) % 2 == 0
                quoting: Any = csv.QUOTE_MINIMAL if paired else csv.QUOTE_NONE
                escape = "\\" if escaped and self.delimiter != "\\" else None
                yield at, 1, next(csv.reader([line], quoting=quoting, escapechar=escape, **marks))
                at += 1

    def _unwrapped(self, records: list[Any]) -> Iterator[tuple[int, int, list[str]]]:
        at = 0
        while at < len(records):
            parts = records[at : at + len(self.wrap)]
            if parts and tuple(len(p[2]) for p in parts) == self.wrap and is_value(parts[0][2][0]):
                cells = [cell for part in parts for cell in part[2]]
                yield parts[0][0], parts[-1][0] + 1 - parts[0][0], cells
                at += len(parts)
            else:
                yield records[at]
                at += 1

    def _joined(self, cells: list[str]) -> list[str]:
        if not self.spaced:
            return min(regroupings(cells, self.width) or [cells], key=self._oddness)
        values = list(map(is_value, cells))
        if all(values) or not any(values) or re.search("^#|: ", " ".join(cells)):  # or a note
            return cells
        start = values.index(False)
        stop = start + len(cells) - self.width + 1
        if stop > len(cells) or (stop < len(cells) and any(values[start:stop])):
            return cells
        return [*cells[:start], " ".join(cells[start:stop]), *cells[stop:]]

    def _oddness(self, cells: list[str]) -> float:
        sizes = zip(map(len, cells), self.sizes, strict=False)
        return sum(abs(size - usual) / (size + usual + 1) for size, usual in sizes)


def is_value(cell: str) -> bool:
    """Roughly, whether a word between spaces is a number or stands for one."""
    return bool(_VALUE.match(cell))


def regroupings(cells: list[str], width: int) -> list[list[str]]:
    """The ways to come to `width` cells by taking commas for thousands marks, rightmost first."""
    later = [i for i in range(len(cells) - 1, 0, -1) if _LATER_GROUP.fullmatch(cells[i])]
    certain = {i for i in later if cells[i][0] == "0"}  # no number begins 000
    free, spare = [i for i in later if cells[i][0] != "0"], len(cells) - width - len(certain)
    ways = []
    for chosen in islice(combinations(free, spare), 20) if 0 <= spare <= 20 else ():
        way: list[str] = []
        for i, cell in enumerate(cells):
            if i not in certain and i not in chosen:
                way.append(cell)
            elif _LEADING_GROUP.fullmatch(way[-1]):
                way[-1] += f",{cell}"
            else:
                break
        else:
            ways.append(way)
    return ways
