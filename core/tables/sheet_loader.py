"""The program that workbooks.py runs. It imports nothing of the project's, to start quickly.

In: a request as a line of JSON, then the workbook. Out: an answer likewise, then the sheet as text.
"""

import csv
import io
import json
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from xml.parsers import expat

from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum
from python_calamine import SheetVisibleEnum as Visibility

SHEETS_TRIED = 10


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    if sys.platform == "linux":  # the others have no such limit, or do not keep to it
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # no visitor's data on disk
        with suppress(ValueError):  # the host's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (request["memory"], request["memory"]))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data := sys.stdin.buffer.read()))
    tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
    sheets, wanted = [tab.name for tab in tabs], request["sheet"]
    if wanted is None:
        names = [tab.name for tab in tabs if tab.visible == Visibility.Visible] or sheets
    else:
        names = [name for place, name in enumerate(sheets) if wanted in (name, place)]
    sheet = _first_with_table(book, names[:SHEETS_TRIED]) if names else None
    rows, columns = (sheet.end[0] + 1, sheet.width) if sheet and sheet.end else (0, 0)
    answer = {"sheets": sheets, "sheet": sheet and sheet.name, "rows": rows, "columns": columns}

    out = io.TextIOWrapper(sys.stdout.buffer, "utf-8", "replace", newline="")
    print(json.dumps(answer), file=out)
    writer, size = csv.writer(out, delimiter="\t", lineterminator="\n"), 0
    for row in _rows(sheet, data) if 0 < rows * columns <= request["cells"] else ():
        size += writer.writerow(map(_written, row))
        if size > request["bytes"]:  # a shared text is stored once, and written for each use
            break
    out.flush()


def _first_with_table(book: CalamineWorkbook, names: list[str]) -> Any:
    """A table has rows of numbers, which a cover or a page of notes has not."""
    for name in names:
        sheet = _load(book, name)
        rows = islice(sheet.iter_rows(), sheet.start[0] + 200) if sheet.start else ()
        with_numbers = sum(
            any(re.fullmatch(r"[-+$€¥\d.,% ]+", str(cell)) for cell in row)
            and sum(cell != "" for cell in row) > 1
            for row in rows
        )
        if len(names) == 1 or 2 * with_numbers >= max(4, min(sheet.height, 200)):
            return sheet
    return _load(book, names[0])


def _load(book: CalamineWorkbook, name: str) -> Any:
    with suppress(MergedCellsNotSupported):
        return book.get_sheet_by_name(name, load_merged_cells=True)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged(sheet: Any, data: bytes) -> list[Any]:
    """The corners of each merged cell. calamine does not read those of an .ods file."""
    with suppress(MergedCellsNotSupported):
        return list(sheet.merged_cell_ranges or ())
    corners, name, row, below, column = [], "", 0, 0, 0

    def opened(tag: str, given: dict[str, str]) -> None:
        nonlocal name, row, below, column
        if tag == "table:table":
            name, below = given.get("table:name", ""), 0
        elif tag == "table:table-row":
            row, below, column = below, below + int(given.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell") and name == sheet.name:
            if span := given.get("table:number-rows-spanned"):
                corners.append(((row, column), (row + int(span) - 1, column)))
            column += int(given.get("table:number-columns-repeated", 1))

    if b"rows-spanned" in (content := zipfile.ZipFile(io.BytesIO(data)).read("content.xml")):
        parser = expat.ParserCreate()
        parser.StartElementHandler = opened
        parser.Parse(content, True)
    return corners


def _rows(sheet: Any, data: bytes) -> Iterator[list[Any]]:
    """A cell that is merged over several rows gives its value to each of them."""
    tall: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, _) in _merged(sheet, data):
        if 0 <= left - sheet.start[1] < sheet.width:
            tall.setdefault(top, {})[left - sheet.start[1]] = bottom
    running: dict[int, int] = {}
    above: list[Any] = []
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True)):
        row = row[-sheet.width :]
        for column, bottom in running.items():
            if number <= bottom and row[column] == "":
                row[column] = above[column]
        running |= tall.get(number, {})
        yield (above := row)


def _written(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 is no 1234
    if isinstance(cell, bool):
        return str(cell).upper()
    return " ".join(str(getattr(cell, "value", cell)).splitlines())


if __name__ == "__main__":
    main()
