"""Whether 1,234 is a thousand or a little over one: the column decides, or else the file."""

import numpy as np

from ..findings import Finding, Remedy
from .rows import Body
from .scanner import COMMA, COMMA_OR_GROUP, NUMBER, POINT, POINT_OR_GROUP, TEXT

_EITHER = POINT_OR_GROUP | COMMA_OR_GROUP


def settle_decimals(
    body: Body, names: list[str], separator: str | None, given: str | None
) -> tuple[str, list[Finding]]:
    """Turn groups of thousands into what they are. Returns the file's decimal mark."""
    grid = body.grid
    seen = [int(np.bitwise_or.reduce(kinds * body.keep)) for kinds in grid.kinds[: body.width]]
    # A "1,2" in a column of words is no evidence.
    marks = [
        _shown_by(kinds) if usual == NUMBER or not kinds & TEXT else None
        for kinds, usual in zip(seen, body.types, strict=True)
    ]
    shown = set(marks) - {None}
    of_file = given or (shown.pop() if len(shown) == 1 else None)

    doubtful: dict[str, list[int]] = {}
    for column, kinds in enumerate(seen):
        if not kinds & _EITHER:
            continue
        mark = given or marks[column] or of_file
        if mark is None:
            mark = _likelier(kinds, separator)
            # Where commas part the cells, a bare 1.234 is how every program writes a decimal.
            plain = separator == "," and not kinds & (COMMA | COMMA_OR_GROUP)
            if not plain and (body.types[column] == NUMBER or not kinds & TEXT):
                doubtful.setdefault(mark, []).append(column)
        groups = COMMA_OR_GROUP if mark == "." else POINT_OR_GROUP
        if kinds & groups:
            cells = grid.kinds[column] == groups
            grid.values[column, cells] = np.rint(1000 * grid.values[column, cells])

    findings = []
    for mark, columns in doubtful.items():
        row = body.kept(grid.kinds[columns[0]] & _EITHER > 0)[0]
        figures = {
            "columns": [names[column] for column in columns],
            "example": grid.example(columns[0], row),
            "line": int(grid.lines[row]),
            "decimal": mark,
        }
        remedy = Remedy("table.decimal", {"decimal": "," if mark == "." else "."})
        findings.append(Finding("table.decimal_unsure", figures, (remedy,)))
    commoner = "," if marks.count(",") > marks.count(".") else "."
    return of_file or next(iter(doubtful), commoner), findings


def _shown_by(kinds: int) -> str | None:
    return {POINT: ".", COMMA: ","}.get(kinds & (POINT | COMMA))


def _likelier(kinds: int, separator: str | None) -> str:
    """Programs use semicolons between cells because the comma is taken by the decimals."""
    return "," if separator == ";" and kinds & COMMA_OR_GROUP else "."
