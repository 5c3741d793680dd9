"""Choosing the dialect: the one in which the first lines make the most rows of typed columns."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import groupby, islice

import numpy as np

from ..errors import InputError
from ..runtime.limits import UploadLimits
from . import blocks
from .cells import TEXT
from .choices import Choices, Report, offer
from .dialects import QUOTED_LINE, SEPARATORS, Dialect, Row, is_value, regroupings
from .head import Head

_HEAD_LINES = 200  # besides comments
_MOST_HEAD_LINES, _MOST_HEAD_BYTES, _MOST_HEAD_ROWS = 10_000, 2**20, 1500
# What a row is worth: under names, with a cell left unsplit, as one column, and with no figures.
_NAMED, _UNSPLIT, _ONE_COLUMN, _UNTYPED = 1.5, 0.4, 0.75, 0.3
_MARGIN = 1.05  # by how much a less usual dialect must be better

_STATED = re.compile(rb'"?sep=([\t!#-/:-@|~^])"?[,;\t]*[\r\n]', re.IGNORECASE)
_FIGURE = r"[-+.\d$€£¥%()']+"
_LEFT_OVER = re.compile(  # the marks of another dialect in a cell
    rf"[;\t|]|,$|^'.*'$|^{_FIGURE}(\s+{_FIGURE}(\s|$)|[,，]\S)|\S[,，]{_FIGURE}$|^\S+,\S+,\S+$"
)


def find_head(
    text: bytes, name: str, choices: Choices, limits: UploadLimits, report: Report
) -> Head:
    sample, given = _first_lines(text, name, int(choices.header or 0)), choices.header
    lines = cache(partial(blocks.count_lines, text, 0, blocks.content_end(text)))
    line = 0 if isinstance(given, bool) else given

    def read(dialect: Dialect) -> Head | None:
        rows = [row for row in dialect.rows(sample) if row.line + 1 >= (line or 0)]
        if not rows or (line and rows[0].line + 1 != line):
            return None
        head = Head(rows[:_MOST_HEAD_ROWS], dialect, len(sample), limits.columns + 2)
        head.take_names(0) if line else head.find_top(lines)
        if given is True and head.header is None:
            head.take_names(min(head.first, len(head.rows) - 1))
        elif given == 0 and head.header is not None:
            head.first, head.header, head.names = head.header, None, ()
        return head

    best, score, most = None, 0.0, _NAMED * sum(map(bool, sample.splitlines()))
    for head in filter(None, map(read, _dialects(sample, choices))):
        splits = head.width > 1 or not head.dialect.separator or choices.separator is not None
        if splits and (worth := _score(head)) > _MARGIN * score:
            best, score = head, worth
        if _MARGIN * score > most:
            break
    if best is None:
        raise InputError("table.no_such_line" if line else "table.empty", name=name, line=line)
    if choices.separator is None and (readings := _readings_of_commas(best)):
        likelier, other = readings
        best, kind = read(Dialect(likelier)) or best, "two_columns" if other else "one_column"
        report.doubt(f"maybe_{kind}", offer(kind, {"separator": other}))
    if best.dialect.delimiter == "," and (grouped := _with_thousands(best, choices.thousands)):
        best = read(grouped) or best
    used, written = np.median([best.used, [len(row.cells) for row in best.rows]], axis=1)
    limits.check_shape(1, int(written if used > limits.columns + 1 else used))
    _report_doubts(best, choices, report)
    return best


def _first_lines(text: bytes, name: str, header: int) -> bytes:
    if not (content := re.search(rb'[^\s,;|"\0]', text)):
        raise InputError("table.empty", name=name)
    if (at := content.start()) > _MOST_HEAD_BYTES:
        raise InputError("table.starts_empty")
    wanted = _HEAD_LINES + header
    for end in islice(blocks.LINE_END.finditer(text, at, at + _MOST_HEAD_BYTES), _MOST_HEAD_LINES):
        wanted -= text[at : at + 1] not in b"#%@\r\n"
        at = end.end()
        if not wanted:
            break
    return text[: blocks.row_end(text, 0, at - 1, Dialect(","))]


def _dialects(sample: bytes, choices: Choices) -> Iterator[Dialect]:
    """Those worth trying, the more usual first."""
    stated = _STATED.match(sample)
    given = stated[1].decode() if stated and choices.separator is None else choices.separator
    signs = {" ": rb"[ \t]|\xc2\xa0|\xe3\x80\x80", "|": rb"\|"}
    present = [mark for mark in SEPARATORS if re.search(signs.get(mark, mark.encode()), sample)]
    for separator in present if given is None else [given]:
        yield (dialect := Dialect(separator, joins_lines=choices.join_lines is not False))
        if b"'" in sample and b'"' not in sample and separator != "'":  # Weka's quotes
            yield replace(dialect, quote="'")
        if separator and b'"' in sample and len(QUOTED_LINE.findall(sample)) > 1:
            yield replace(dialect, lines_quoted=True)
        if separator == " ":
            rows = list(dialect.rows(sample))
            if dialect.joins_lines and (wrap := _wrap(rows)):
                yield replace(dialect, wrap=wrap)
            elif width := _width_with_phrases(rows):
                yield replace(dialect, width=width)


def _wrap(rows: list[Row]) -> tuple[int, ...]:
    """The cells on each line, if an old program wrapped its rows of numbers: 11, 3, 11, 3, …"""
    numeric = [i for i, row in enumerate(rows) if all(map(is_value, row.cells))]
    counts = [len(rows[i].cells) for i in numeric]
    shorter = [i for i, count in enumerate(counts) if count < counts[0]]
    if len(shorter) < 5 or counts[0] < 3:
        return ()
    above, wrap = rows[numeric[0] - 1], counts[: shorter[0] + 1]
    headed = above.line + 1 == rows[numeric[0]].line and len(above.cells) == counts[0]
    return tuple(wrap) if not headed and counts == (wrap * len(counts))[: len(counts)] else ()


def _width_with_phrases(rows: list[Row]) -> int:
    """The usual number of cells if each run of words is one, as in "New York 3 4"."""
    widths: Counter[int] = Counter()
    for row in rows:
        runs = [len(list(run)) if value else 0 for value, run in groupby(row.cells, is_value)]
        if any(runs) and runs.count(0) == 1:
            widths[sum(runs) + 1] += 1
    return widths.most_common(1)[0][0] if 2 * widths.total() > len(rows) else 0


def _score(head: Head) -> float:
    """The lines that become rows of data, each at its worth."""
    fits = head.regular & (((head.figures > 0) & (head.clashes == 0)) if head.typed else True)
    rows = head.first + np.flatnonzero(fits[head.first :])
    worths = [_UNSPLIT if _is_unsplit(head, row) else 1 for row in rows[:: 1 + len(rows) // 20]]
    score = (len(rows) * max(len(head.dialect.wrap), 1) + 0.1) * float(np.mean(worths or 1))
    others = re.compile("[;\t|]|^'.*'$" if head.dialect.separator else "[;\t|,，]")
    # Between spaces, "Class of 2024" is more likely a title than three names.
    title = head.dialect.spaced and any(map(is_value, head.names))
    if head.typed and head.names and not title and not any(map(others.search, head.names)):
        score *= _NAMED
    if not head.dialect.separator:  # any text is one column of words
        return score * (_ONE_COLUMN if head.typed else 0.001)
    return score * (1 if head.typed else _UNTYPED)


def _is_unsplit(head: Head, row: int) -> bool:
    words = (head.cells[row][column][:200] for column in np.flatnonzero(head.kinds[:, row] == TEXT))
    written = "" if head.dialect.lines_quoted else re.sub('" *"?', '"', head.rows[row].text)
    return any(_LEFT_OVER.search(w) and '"' + w.splitlines()[0] not in written for w in words)


def _readings_of_commas(head: Head) -> tuple[str, str] | None:
    """Lines such as 1,5 are one number or two. If in doubt, both separators, likelier first."""
    rows = head.rows[head.first :] if head.width <= 2 else []
    lines = [row.text.strip() for row in rows if is_value(row.cells[0])]
    halves = [line.partition(",")[2] for line in lines]
    if sum(map(bool, halves)) < 2 or not all(re.fullmatch(r"-?\d+(,\d+)?", x) for x in lines):
        return None
    if not head.dialect.separator:  # what was taken for the column's name may be a title
        return ("", ",") if not head.names or " " in head.names[0] else None
    if head.names:
        return None
    # No whole number is written 05, and no pair lacks its second half.
    if not all(halves[1:]) or any(re.match(r"0\d", half) for half in halves):
        return "", ","
    # Decimals are padded with zeros only to make them equally long.
    padded = any(half.endswith("0") for half in halves) and len(set(map(len, halves))) > 1
    return None if padded else (",", "")


def _with_thousands(head: Head, wanted: bool | None) -> Dialect | None:
    """The dialect for unquoted numbers such as 150,000, which make rows longer than the header."""
    if wanted is False or not len(data := np.flatnonzero(head.figures)):
        return None
    headed = data[0] > 0 and head.filled[data[0] - 1] > 1
    width = len(head.rows[data[0] - 1].cells) if headed else int(head.used[data].min())
    long = [head.rows[row].cells for row in data if head.used[row] > width]
    ways = [regroupings(cells, width) for cells in long]
    proven = any(re.fullmatch(r"0\d\d(\.\d+)?", cell) for cells in long for cell in cells[1:])
    if not (wanted or (headed and len(ways) > 1 and all(ways) and (proven or not _labelled(head)))):
        return None
    known = [way[0] for way in ways if len(way) == 1]
    sizes = tuple(float(np.median(list(map(len, column)))) for column in zip(*known, strict=True))
    return replace(head.dialect, width=width, sizes=sizes)


def _labelled(head: Head) -> bool:
    """Whether the header is one short because the rows have names: words, quoted, or counted."""
    if head.header is None or not head.has_row_names(head.header):
        return False
    rows = head.first + np.flatnonzero(head.regular[head.first :])
    quoted = all(head.rows[row].text.startswith('"') for row in rows)
    return bool(quoted or head.types[0] == TEXT or (np.diff(head.values[0, rows]) == 1).all())


def _report_doubts(head: Head, choices: Choices, report: Report) -> None:
    if head.unsure and choices.header is None:
        line = head.header_line or head.rows[head.first].line + 1
        if head.header_line:
            report.doubt("maybe_data", offer("no_header", {"header": 0}), line=line)
        else:
            report.doubt("maybe_header", offer("header", {"header": line}), line=line)
    if head.header is not None and head.has_row_names(head.header) and choices.thousands is None:
        rows = head.rows[head.first :] if head.dialect.delimiter == "," else []
        joinable = bool(rows) and all(regroupings(row.cells, head.width - 1) for row in rows)
        if joinable or not _labelled(head):
            remedies = [offer("thousands", {"thousands": True})] * joinable
            report.doubt("short_header", *remedies, line=head.header_line)
