"""`read_table`: bytes → UTF-8 text → its head → a grid of cells → the data rows → a frame."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ..errors import InputError
from ..findings import Finding
from ..runtime import budget
from ..runtime.limits import MEGABYTE, upload_limits
from . import decoding, workbooks
from .choices import Choices, Report
from .frames import FrameBuilder
from .grid import Grid
from .layout import find_head
from .rows import Body
from .totals import leave_out_totals


@dataclass(frozen=True, eq=False)
class Table:
    """A file's data and how it was read. Each setting can be given back to `read_table`."""

    frame: pd.DataFrame  # its index is each row's line in the file, or its row in the sheet
    name: str
    encoding: str | None  # None for a workbook
    separator: str | None  # " ": spaces; "  ": two or more; "": one column; None: a workbook
    decimal: str
    header: int  # the line of the column names, or 0
    sheet: str | None
    sheets: tuple[str, ...]
    findings: tuple[Finding, ...]  # every decision, with remedies that undo it; the doubts first
    doubts: tuple[Finding, ...]  # the findings that a person should look at
    lines_left_out: int  # those that are not empty, and are neither the names nor data


def read_table(
    data: bytes,
    name: str,
    *,
    sheet: str | int | None = None,
    separator: str | None = None,
    header: int | bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    thousands: bool | None = None,
    day_first: bool | None = None,
    join_lines: bool | None = None,
    keep: Sequence[int | str] = (),
    skip: Sequence[int] = (),
    missing: Mapping[str, Sequence[str | float]] | None = None,
    types: Mapping[str, str] | None = None,
    progress: budget.Progress | None = None,
) -> Table:
    """Read a text file or a workbook. A setting left at None is worked out from the content.

    docs/data.md describes the settings. `progress` is called in the caller's thread with the
    share done, from 0 to 1.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError("table.not_bytes", type=type(data).__name__)
    if not isinstance(name, str):
        raise InputError("table.bad_name", name=repr(name)[:60])
    settings = sheet, separator, header, decimal, encoding, language, thousands, day_first
    choices = Choices(*settings, join_lines, keep or (), skip or (), missing or {}, types or {})
    limits, report, clock = upload_limits(), Report(), budget.Budget(progress)
    limits.check_size(len(data))
    data = bytes(data)

    def tick(done: float) -> None:
        if not clock.allows_more(done):
            raise InputError("table.too_slow", name=name, seconds=round(budget.BUDGET_SECONDS))

    tick(0.0)
    book = None
    if workbooks.is_workbook(data):
        book = workbooks.read_sheet(data, name, sheet, limits, report, lambda: tick(0.0))
        text, encoding = book.text, None
        # In a sheet of one column, each cell may be a whole line of a CSV file.
        choices = replace(choices, separator="\t" if book.columns > 1 else None)
    else:
        text, encoding = decoding.as_utf8(data, name, choices)
    head = find_head(text, name, choices, limits, report)
    if encoding:
        decoding.report_encoding(data, text, encoding, head.header_line, choices, report)
    if head.dialect.width and not head.dialect.spaced:  # its commas stand between thousands
        choices = replace(choices, decimal=".")
    grid = Grid(text, head, choices, limits)
    grid.fill(lambda share: tick(0.9 * share))
    body = Body(grid, head, choices, report)
    leave_out_totals(body)
    if not body.data.any():
        raise InputError("table.no_rows", name=name)
    builder = FrameBuilder(body, head.names, head.dialect.delimiter)
    if (frame := builder.build()).empty:
        raise InputError("table.no_rows", name=name)
    limits.check_shape(*frame.shape)
    clock.allows_more(1.0)
    return Table(
        frame=frame,
        name=name,
        encoding=encoding,
        separator=None if book else head.dialect.separator,
        decimal=builder.decimal,
        header=head.header_line,
        sheet=book.sheet if book else None,
        sheets=book.sheets if book else (),
        findings=(*report.doubts, *report.routine),
        doubts=tuple(report.doubts),
        lines_left_out=body.left_out,
    )


def memory_needed(data: bytes) -> int:
    """About how many bytes reading this file takes at its peak, besides the file itself."""
    if workbooks.is_workbook(data):
        return workbooks.memory_allowed(data)
    sample = b"".join(data[at : at + 4096] for at in range(0, len(data), 1 + len(data) // 8))
    scale = len(data) / max(len(sample), 1)
    cells = len(re.findall(rb"[,;|\t\n]| +", sample))
    lines = max(sample.count(b"\n"), sample.count(b"\r"))
    copies = 1 if sample.isascii() else 4
    working = min(40 * len(data), 64 * MEGABYTE)
    return int(scale * (14 * cells + 40 * lines) + copies * len(data) + working)
