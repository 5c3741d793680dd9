"""Tables as CSV files that a spreadsheet opens as they were meant."""

import pandas as pd

# A spreadsheet runs a cell that begins like this as a formula, unless it is a plain number.
_FORMULA = r"^(?![+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$)(?=\s*[=+\-@]|[\t\r])"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The frame without its index. Text stays text, and numbers keep every digit.

    The file begins with a byte order mark, without which Excel garbles Chinese.
    """
    safe = frame.copy(deep=False)
    for position, kind in enumerate(frame.dtypes):
        if kind.kind == "O":
            safe.isetitem(position, _as_text(frame.iloc[:, position]).array)
    names = _as_text(pd.Series(frame.columns)).tolist()
    return safe.to_csv(index=False, header=names, lineterminator="\r\n").encode("utf-8-sig")


def _as_text(cells: pd.Series) -> pd.Series:
    return cells.astype("string[python]").str.replace(_FORMULA, "'", regex=True)
