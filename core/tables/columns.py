"""From the data rows of a grid to a frame of named numbers, dates and texts."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..findings import Finding
from . import spellings
from .dates import read_dates
from .grid import Rows
from .rows import Body
from .scanner import DATE, EMPTY, NUMBER, TEXT

_ALWAYS_MISSING = pa.array(spellings.ALWAYS_MISSING, pa.large_string())


def name_columns(body: Body) -> tuple[list[str], list[Finding]]:
    """A different name for each column. Those without one are x1, x2, … by position."""
    written = [" ".join(filter(None, map(str.strip, n.splitlines()))) for n in body.top.names]
    written += [""] * (body.width - len(written))
    names: list[str] = []
    findings = []
    position = 0
    for column, name in enumerate(written):
        position += bool(name) or bool(body.grid.kinds[column][body.keep].any())
        stem = unique = name or f"x{position}"
        copy = 1
        while unique in names or (unique != name and unique in written):
            copy += 1
            unique = f"{stem}_{copy}"
        if name and unique != name:
            findings.append(Finding("table.renamed", {"column": name, "name": unique}))
        names.append(unique if name or body.grid.kinds[column][body.keep].any() else "")
    return names, findings


def build_frame(body: Body, names: list[str]) -> tuple[pd.DataFrame, list[Finding]]:
    first, stop = int(body.keep.argmax()), len(body.keep) - int(body.keep[::-1].argmax())
    # Most files lose only lines at the top and the foot, and then nothing is copied.
    part = slice(first, stop) if body.keep[first:stop].all() else np.flatnonzero(body.keep)
    findings: list[Finding] = []
    columns, empty = {}, []
    for column, name in enumerate(names):
        cells = _column(body, column, name, part, findings)
        if cells is not None:
            columns[name] = cells
        elif name:
            empty.append(name)
    if empty:
        findings.append(Finding("table.empty_columns", {"columns": empty}))
    return pd.DataFrame(columns, index=_index(body.grid.lines[part]), copy=False), findings


def _index(lines: np.ndarray) -> pd.Index:
    if lines[-1] - lines[0] + 1 == len(lines):  # a range takes no memory
        return pd.RangeIndex(int(lines[0]), int(lines[-1]) + 1, name="line")
    return pd.Index(lines.astype(np.int64), name="line", copy=False)


def _column(body: Body, column: int, name: str, part: Rows | slice, findings: list[Finding]) -> Any:
    """The cells of one column in the type that most of them have. None if it has none."""
    grid = body.grid
    kinds = grid.kinds[column, part]
    seen = np.bitwise_or.reduce(kinds)
    if seen == EMPTY:
        return None

    def rows(chosen: spellings.Mask) -> Rows:
        return part.start + np.flatnonzero(chosen) if isinstance(part, slice) else part[chosen]

    def report_strays(strays: Rows, kind: str) -> None:
        if len(strays):
            figures = {
                "column": name,
                "count": len(strays),
                "rows": len(kinds),
                "line": int(grid.lines[strays[0]]),
                "example": grid.example(column, strays[0]),
            }
            findings.append(Finding(kind, figures))

    words = rows(kinds & (TEXT | DATE) > 0) if seen & (TEXT | DATE) else np.empty(0, np.intp)
    if not len(words) or (seen & NUMBER and _holds_numbers(body, column, kinds, part, words)):
        report_strays(words, "table.text_in_numbers")
        values = grid.values[column]
        if isinstance(part, slice):
            return values[part]
        values[: len(part)] = values[part]  # in place, or the table would be held twice
        return values[: len(part)]

    texts = grid.texts(column, part)
    present = kinds & (NUMBER | DATE | TEXT) > 0
    dated = kinds == DATE
    if 3 * dated.sum() >= 2 * present.sum() and (dates := read_dates(texts.filter(dated))):
        moments = np.full(len(kinds), np.datetime64("NaT", "us"))
        moments[dated], unsure = dates
        report_strays(rows(present & np.isnat(moments)), "table.text_in_dates")
        if unsure:
            row = rows(dated)[0]
            figures = {"column": name, "example": grid.example(column, row)}
            date = str(moments[dated.argmax()].astype("datetime64[D]"))
            findings.append(Finding("table.date_unsure", figures | {"date": date}))
        return moments
    if not present.all():
        texts = pc.if_else(spellings.is_among(texts, _ALWAYS_MISSING), None, texts)
    return pd.array(texts, dtype="str")


def _holds_numbers(body: Body, column: int, kinds: Any, part: Rows | slice, words: Rows) -> bool:
    """Prices with a few "sold" are numbers. Doors of 2, 3, 4 and "5more" are categories."""
    numbers = int(np.count_nonzero(kinds & NUMBER))
    if len(words) <= 2 or 20 * len(words) < numbers:
        return len(words) <= numbers
    if len(words) > 2 * numbers:
        return False
    values = body.grid.values[column, part]
    varied = len(np.unique(values[~np.isnan(values)][:10_000])) > min(10, numbers / 2)
    few_words = len(body.grid.texts(column, words[:10_000]).unique()) <= 3
    return varied and (4 * len(words) <= numbers or few_words)
