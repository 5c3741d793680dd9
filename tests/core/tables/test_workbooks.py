import datetime
import io
import re
import struct
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt

import core
from core.runtime import budget
from core.tables import workbooks

ROWS = [["x", "y"], [1, 1.234], [2, 2.345], [4, 9.876]]
FAR = 100_000, 400


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for (row, column), value in cells.items():
            sheet.cell(row + 1, column + 1, value)
    book.save(out := io.BytesIO())
    return out.getvalue()


def xls(**sheets):
    book = xlwt.Workbook()
    for name, cells in sheets.items():
        sheet = book.add_sheet(name)
        for (row, column), value in cells.items():
            sheet.write(row, column, value)
    book.save(out := io.BytesIO())
    return out.getvalue()


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def xlsb(**sheets):
    """The fewest records of [MS-XLSB] that make a workbook."""

    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    members, tabs, links = {}, b"", ""
    for number, (name, cells) in enumerate(sheets.items()):
        rows = b""
        for (row, column), value in sorted(cells.items()):
            kind, body = (
                (6, text(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
            )
            rows += record(0, struct.pack("<I21x", row)) + record(
                kind, struct.pack("<I4x", column) + body
            )
        sheet = (
            record(129) + record(148, bytes(16)) + record(145) + rows + record(146) + record(130)
        )
        members[f"xl/worksheets/{number}.bin"] = sheet
        tabs += record(156, struct.pack("<4xI", number + 1) + text(f"r{number}") + text(name))
        links += f'<Relationship Id="r{number}" Type="worksheet" Target="worksheets/{number}.bin"/>'
    members["xl/workbook.bin"] = record(131) + record(143) + tabs + record(144) + record(132)
    members["xl/_rels/workbook.bin.rels"] = f"<Relationships>{links}</Relationships>"
    return zipped(members)


def ods(**sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    def gap(tag, count):
        repeated = f'table:number-{"rows" if tag == "row" else "columns"}-repeated="{count}"'
        return f"<table:table-{tag} {repeated}></table:table-{tag}>" * (count > 0)

    tables = ""
    for name, cells in sheets.items():
        tables, above = tables + f'<table:table table:name="{name}">', -1
        for row in sorted({row for row, _ in cells}):
            tables, left = tables + gap("row", row - above - 1) + "<table:table-row>", -1
            for column in sorted(column for at, column in cells if at == row):
                tables, left = (
                    tables + gap("cell", column - left - 1) + cell(cells[row, column]),
                    column,
                )
            tables, above = tables + "</table:table-row>", row
        tables += "</table:table>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(
        {"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": f"<c>{tables}</c>"}
    )


def placed(rows, top=0, left=0):
    return {(top + i, left + j): v for i, row in enumerate(rows) for j, v in enumerate(row)}


def refusal(data, **settings):
    with pytest.raises(core.InputError) as caught:
        core.read_table(data, "a.csv", **settings)
    return caught.value.kind


@pytest.mark.parametrize("save", [xlsx, xls, xlsb, ods])
def test_finds_the_table_by_content(save):
    cells = {(1, 1): "Sales\nreport"} | placed([*ROWS, ["Total", 13.455]], top=3, left=2)
    table = core.read_table(save(Notes={(0, 0): "Read me"}, 数据=cells), "misnamed.csv")
    assert table.frame.to_dict("list") == {"x": [1, 2, 4], "y": [1.234, 2.345, 9.876]}
    assert table.frame.index.tolist() == [5, 6, 7]
    assert (table.sheet, table.sheets, table.header) == ("数据", ("Notes", "数据"), 4)


def test_a_merged_cell_of_an_ods_sheet_fills_its_rows():
    rows = [["y", "group"], [1.5, "a"], [2.5], [3.5], [4.5, "b"], [5.5]]
    source = zipfile.ZipFile(io.BytesIO(ods(Notes={(0, 3): "b"}, A=placed(rows, top=2, left=3))))
    members = {name: source.read(name).decode() for name in source.namelist()}
    members["content.xml"] = (
        members["content.xml"]
        .replace('"a"', '"a" table:number-rows-spanned="3"')
        .replace('"b"', '"b" table:number-rows-spanned="9"', 1)
    )
    groups = core.read_table(zipped(members), "a.ods", sheet="A").frame["group"]
    assert groups.fillna("").tolist() == ["a", "a", "a", "b", ""]


def test_a_sheet_can_be_chosen():
    data = xlsx(A=placed(ROWS), B=placed([["z"], [7], [8]]))
    remedy = core.read_table(data, "a.xlsx").findings[0].remedies[0]
    assert core.read_table(data, "a.xlsx", **remedy.changes).frame["z"].tolist() == [7, 8]
    assert core.read_table(data, "a.xlsx", sheet=1).sheet == "B"
    assert refusal(data, sheet="C") == "table.no_such_sheet"


def test_stored_numbers_are_not_read_by_the_marks_of_typed_ones():
    day = datetime.datetime(2024, 3, 25)
    rows = [["a", "b", "c", "d"], [1.234, "0,5", day, 'x\\"\t'], [2.345, "1,5", day, "C:\\"]]
    frame = core.read_table(xlsx(A=placed(rows)), "a.xlsx").frame
    assert frame.to_dict("list") == {
        "a": [1.234, 2.345],
        "b": [0.5, 1.5],
        "c": [pd.Timestamp(day)] * 2,
        "d": ['x\\"', "C:\\"],
    }


@pytest.mark.parametrize(
    ("save", "far"),
    [(xls, (65_535, 255)), (xlsx, (1_048_575, 16_383)), (xlsx, FAR), (xlsb, FAR), (ods, FAR)],
)
def test_a_far_cell_is_refused(save, far):
    assert refusal(save(A=placed(ROWS) | {far: 1})) == "table.far_cell"


@pytest.mark.parametrize("save", [xlsx, xlsb, ods])
def test_the_limits_hold_for_a_sheet(save, monkeypatch):
    monkeypatch.setenv("DESCENT_LAB_MAX_CELLS", "7")
    assert refusal(save(A=placed(ROWS + ROWS))) == "table.too_many_cells"


def test_a_thousand_sheets_are_not_all_searched():
    source = zipfile.ZipFile(io.BytesIO(xlsx(A=placed([["words", "only"]] * 3000))))
    members = {name: source.read(name) for name in source.namelist()}
    (entry,) = re.findall(rb"<sheet .*?/>", members["xl/workbook.xml"])
    entries = b"".join(entry.replace(b'"A"', b'"A%d"' % number) for number in range(1000))
    members["xl/workbook.xml"] = members["xl/workbook.xml"].replace(entry, entries)
    table = core.read_table(zipped(members), "a.xlsx")
    assert (table.sheet, len(table.sheets)) == ("A0", 1000)


def test_the_loader_is_ended_when_the_time_is_up(monkeypatch):
    monkeypatch.setattr(
        workbooks, "_LOADER", [sys.executable, "-c", "import time; time.sleep(600)"]
    )
    monkeypatch.setattr(budget, "BUDGET_SECONDS", 0.25)
    shares = []
    assert refusal(xlsx(A=placed(ROWS)), progress=shares.append) == "table.too_slow"
    assert len(shares) > 1


def test_the_unpacked_size_counts(monkeypatch):
    monkeypatch.setenv("DESCENT_LAB_MAX_UPLOAD_MB", "1")
    out = io.BytesIO(xlsx(A=placed(ROWS)))
    with zipfile.ZipFile(out, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    assert refusal(out.getvalue()) == "table.too_large_unpacked"


def test_a_shared_text_counts_each_time_it_is_used(monkeypatch):
    monkeypatch.setenv("DESCENT_LAB_MAX_UPLOAD_MB", "1")
    rows = b'<row><c t="s"><v>0</v></c></row>' * 100
    source = zipfile.ZipFile(io.BytesIO(xlsx(A=placed([[1]]))))
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for member in set(source.namelist()) - {"xl/sharedStrings.xml"}:
            archive.writestr(member, source.read(member).replace(b"</row>", b"</row>" + rows))
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 30_000}</t></si></sst>")
    assert refusal(out.getvalue()) == "table.too_large_unpacked"


@pytest.mark.parametrize("save", [xlsx, xls])
def test_damaged_and_empty_workbooks(save):
    assert refusal(save(A=placed(ROWS))[:900]) == "table.damaged"
    assert refusal(save(A={})) == "table.empty"
