"""A loop's printout that has been brought where a table is asked for."""

import re
from collections import Counter

from core import checking
from core.checking.printout import MAX_BYTES

from .own_file import File

_LOSS = re.compile("loss|cost|mse|损失|代价", re.IGNORECASE)
_LOOKED_AT = 5000  # characters
_MOST_LINES = 0.8


def printout_in(file: File | None) -> str | None:
    """Its text, if most lines print a loss by name. A table has its names only at the top."""
    if not file or file.overrides or file.linked or len(file.data) > MAX_BYTES:
        return None
    text = file.data.decode(errors="replace")
    printout = checking.read_printout(text[:_LOOKED_AT])
    first = [line for line, use in zip(printout.lines, printout.uses, strict=True) if use == 0]
    named = any(_LOSS.search(line) for line in first) and printout.having("loss")
    in_rows = Counter(isinstance(use, int) for use in printout.uses if use != "")
    return text if named and in_rows[True] >= _MOST_LINES * in_rows.total() else None
