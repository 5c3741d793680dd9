import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt

import core

ROWS = [["x", "y"], [1, 1.234], [2, 2.345], [4, 9.876]]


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


def placed(rows, top=0, left=0):
    return {(top + i, left + j): v for i, row in enumerate(rows) for j, v in enumerate(row)}


def refusal(data, **settings):
    with pytest.raises(core.InputError) as caught:
        core.read_table(data, "a.csv", **settings)
    return caught.value.kind


@pytest.mark.parametrize("save", [xlsx, xls])
def test_finds_the_table_by_content(save):
    cells = {(1, 1): "Sales\nreport"} | placed([*ROWS, ["Total", 13.455]], top=3, left=2)
    table = core.read_table(save(Notes={(0, 0): "Read me"}, 数据=cells), "misnamed.csv")
    assert table.frame.to_dict("list") == {"x": [1, 2, 4], "y": [1.234, 2.345, 9.876]}
    assert table.frame.index.tolist() == [5, 6, 7]
    assert (table.sheet, table.sheets, table.header) == ("数据", ("Notes", "数据"), 4)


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


@pytest.mark.parametrize(("save", "far"), [(xlsx, (1_048_575, 16_383)), (xls, (65_535, 255))])
def test_a_far_cell_is_refused_before_loading(save, far):
    assert refusal(save(A=placed(ROWS) | {far: 1})) == "table.far_cell"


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
