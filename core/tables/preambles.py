"""Column names that are listed above the data, one to a line."""

import re

from .grid import Grid

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)""", re.IGNORECASE)


def listed_names(grid: Grid, first: int, columns: int) -> tuple[str, ...]:
    """The names of the columns that begin in row `first`. Empty if there is no such list."""
    if columns < 2 or first <= columns:
        return ()
    lines = [" ".join(grid.row(row)) for row in range(max(first - columns - 2, 0), first)]
    above, listed = lines[:-columns], lines[-columns:]
    if grid.used[first - 1] == columns and f"{columns} columns" not in above:
        return ()  # an ordinary header
    if listed[-1].lower() == "@data":  # Weka's ARFF
        found = filter(None, map(_ATTRIBUTE.match, lines))
        names = [attribute[1].strip("'\"") for attribute in found]
    elif any(re.fullmatch(rf"{columns}( columns)?", line) for line in above):
        names = [line for line in listed if re.match(r"[^\W\d]", line)]
    elif above[-1].endswith(":") and columns > 2:  # "CRIM  crime rate by town"
        names = [line.split()[0] for line in listed if re.match(r"[A-Z][A-Z\d_]* +\S", line)]
    else:
        return ()
    return tuple(names) if len(set(names)) == len(names) == columns else ()
