"""A small table as it goes into a link: its cells as they were read, and no more of its file.

So a comment, another sheet or a line that was left out stays with its owner, and whoever opens the
link has the same cells whatever the reader would make of the file.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from core.runtime.limits import upload_limits
from core.tables import Table

from ..settings.packing import Packing

# Short enough that a lesson's compression, which looks back 32 kB, finds a table that it repeats.
PACKING = Packing("table", most_letters=24_000, most_bytes=250_000)
_DTYPES = {"numbers": "float64", "dates": "datetime64[us]", "text": "str", "categories": "category"}
_LAST_LINE = 2**31


def write(table: Table) -> str:
    frame = table.frame
    if 2 * frame.size > PACKING.most_bytes:  # a cell takes at least a digit and a comma
        raise PACKING.too_large()
    columns = [[name, *_kind_and_cells(frame[name])] for name in frame]
    gaps = np.diff(frame.index, prepend=0).tolist()  # between the rows' lines in the file
    return PACKING.pack({"header": table.header, "lines": gaps, "columns": columns})


def _kind_and_cells(column: pd.Series) -> tuple[str, list[Any]]:
    if column.dtype.kind in "biuf":
        return "numbers", [_short(value) for value in column.to_numpy(float).tolist()]
    kind = "categories" if column.dtype == "category" else "text"
    cells = [None if pd.isna(cell) else str(cell) for cell in column]
    return "dates" if column.dtype.kind == "M" else kind, cells


def _short(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def read(text: str, name: str) -> Table:
    """`text` may be anything."""
    match PACKING.unpack(text):
        case {"header": int(header), "lines": [_, *_] as gaps, "columns": [_, *_] as columns} if (
            0 <= header < _LAST_LINE and all(type(n) is int and 0 < n < _LAST_LINE for n in gaps)
        ):
            upload_limits().check_shape(len(gaps), len(columns))
            cells = dict(_column(column, len(gaps)) for column in columns)
            if len(cells) == len(columns):
                frame = pd.DataFrame(cells).set_axis(pd.Index(np.cumsum(gaps), name="line"))
                return Table(frame, name, None, None, ".", header, None, (), (), (), 0)
    raise PACKING.damaged()


def _column(column: Any, rows: int) -> tuple[str, pd.Series]:
    match column:
        case [str(name), str(kind), list(cells)] if name and kind in _DTYPES and len(cells) == rows:
            allowed = (int, float) if kind == "numbers" else (str,)
            if all(cell is None or type(cell) in allowed for cell in cells):
                try:
                    return name, pd.Series(cells, dtype=_DTYPES[kind])
                except (ValueError, TypeError, OverflowError):
                    pass
    raise PACKING.damaged()
