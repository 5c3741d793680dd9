"""Each decision of the reader is a finding, and its remedy undoes it."""

import datetime
import json
import re

import pytest

import core
from core.tables import read_number, with_changes
from ui.texts import catalogue

PEOPLE = "name,hours,score\nAnn,9,82\nBen,3,59\nCara,2,45\nDan,3,56\nEve,5,63\nFinn,8,85\n"
REGIONS = "region,y\nEU,1\nNA,2\nAPAC,4\nNA,8\n"
GAPS = "sex,y\nmale,1\nNA,2\nfemale,4\n"


def read(text, **settings):
    return core.read_table(text.encode(), "a.csv", **settings)


def contents(table):
    return table.frame.astype(object).where(table.frame.notna(), None).to_dict("list")


def said(table):
    return {finding.kind.removeprefix("table."): finding for finding in table.findings}


def undone(text, kind, place=0):
    """The table after a finding's remedy, which must be plain JSON and have words in full."""
    finding = said(read(text))[kind]
    remedy = finding.remedies[place]
    for key, figures in (
        (f"finding.{finding.kind}", finding.figures),
        (f"remedy.{remedy.kind}", {**remedy.changes, **remedy.figures}),
    ):
        assert set(re.findall(r"\{(\w+)", catalogue("en")[key])) <= set(figures)
    return read(text, **json.loads(json.dumps(remedy.changes)))


@pytest.mark.parametrize(
    "last",
    ["Max,3,54", "Max,9,90", "Media,4,70", "Min,5,65", "Total,4,61", "All,7,80", "N,6,70"],
)
def test_no_row_goes_on_its_label_alone(last):
    table = read(f"{PEOPLE}{last}\n")
    assert (len(table.frame), table.lines_left_out) == (7, 0)


@pytest.mark.parametrize(
    "text",
    [
        "n,a,b\nA,10,5\nB,20,10\nC,30,15\nD,60,30\n",
        "n,a,b\n"
        + "".join(f"r{i},{max(1, 2**i // 2)},{max(3, 3 * 2**i // 2)}\n" for i in range(9)),
        "a,b\n1,2\n2,5\n3,1\n6,8\n",
        "grade,y\naverage,5\nlow,2\nhigh,8\naverage,5\n",
        "kind,y\n" + "a,1\nb,2\ntotal,7\n" * 9 + "a,1\nb,2\ntotal,3\n",
    ],
)
def test_no_row_goes_on_a_coincidence(text):
    assert len(read(text).frame) == text.count("\n") - 1


@pytest.mark.parametrize(
    "foot",
    [
        "Total,30,390",
        "Total,30,65",
        "Average,5,65",
        "Max,9,85\nMin,2,45\nMedian,4,61\nStd,2.9,15.6",
        "合计,30,390\n平均,5,65",
        ",30,390",
        "Class 4b,30,390",
    ],
)
def test_a_total_goes_and_can_be_brought_back(foot):
    text, count = f"{PEOPLE}{foot}\n", foot.count("\n") + 1
    table = read(text)
    assert (len(table.frame), table.lines_left_out) == (6, count)
    table = undone(text, "totals")
    assert (len(table.frame), table.lines_left_out, table.findings) == (6 + count, 0, ())


def test_many_subtotals_are_brought_back_by_their_kind():
    text = "n,y\n" + "".join(f"a,{i}\nb,2\nSubtotal,{i + 2}\n" for i in range(1, 1501))
    assert len(read(text).frame) == 3000
    assert said(read(text))["totals"].remedies[0].changes == {"keep": ["totals"]}
    assert len(undone(text, "totals").frame) == 4500


@pytest.mark.parametrize("last", ["Total,41,502", "Average,6.2,71.5"])
def test_a_total_that_does_not_add_up_is_pointed_out(last):
    text = f"{PEOPLE}{last}\n"
    assert [finding.kind for finding in read(text).doubts] == ["table.maybe_totals"]
    table = undone(text, "maybe_totals")
    assert (len(table.frame), table.lines_left_out, table.doubts) == (6, 1, ())
    assert len(read(text, **said(table)["skipped"].remedies[0].changes).frame) == 7


@pytest.mark.parametrize(
    ("text", "kind", "place", "lines"),
    [
        ("Title\nx,y\n1,2\n3,5\n", "above_table", 0, [1, 3, 4]),
        ("x,y\n1,2\n3,5\nSource: me,7\n", "notes", 0, [2, 3, 4]),
        ("x,y\n1,2\nx,y\n3,5\n", "repeated_header", 0, [2, 3, 4]),
        ("x,y\n1,2\n3,5\n\nu,v\n7,7\n", "second_table", 0, [6]),
        ("x,y\n1,2\n3,5\n\nu,v\n7,7\n", "second_table", 1, [2, 3, 5, 6]),
    ],
)
def test_any_line_can_be_kept(text, kind, place, lines):
    table = read(text)
    assert len(table.frame) + table.lines_left_out == len(list(filter(None, text.split("\n")))) - 1
    assert undone(text, kind, place).frame.index.tolist() == lines


def test_joined_lines_can_be_read_apart():
    text = 'n,y\nA,1\n"B,2\nC,4\nD",8\nE,9\n'
    assert contents(read(text))["y"] == [1, 8, 9]
    assert contents(undone(text, "joined_lines"))["y"] == [1, 2, 4, 8, 9]
    wrapped = "".join(f"{i} {i}.5 7\n{2 * i} 3\n" for i in range(6))
    assert (len(read(wrapped).frame), len(undone(wrapped, "wrapped_rows").frame)) == (6, 12)


def test_remedies_keep_what_was_chosen_before():
    text = f"Title\n{PEOPLE}Total,30,390\n"
    assert said(read(text, keep=[1]))["totals"].remedies[0].changes == {"keep": [1, 9]}


def test_na_is_a_region_among_regions_and_a_gap_elsewhere():
    assert contents(read(REGIONS))["region"] == ["EU", "NA", "APAC", "NA"]
    assert contents(undone(REGIONS, "words_kept"))["region"] == ["EU", None, "APAC", None]
    assert contents(read(GAPS))["sex"] == ["male", None, "female"]
    assert contents(undone(GAPS, "words_missing"))["sex"] == ["male", "NA", "female"]


@pytest.mark.parametrize("code", [-200, "-200", "−200,0"])
def test_a_number_can_be_called_missing(code):
    table = read("a;b\n-200;-200\n1,5;2\n", missing={"a": [code]})
    assert contents(table) == {"a": [None, 1.5], "b": [-200, 2]}


def test_numbers_can_be_categories_as_they_are_written():
    text = "zone,y\n" + "".join(f"0{i % 3}.0,{i}.5\n" for i in range(900))
    zone = undone(text, "maybe_categories").frame["zone"]
    assert zone.dtype == "category"
    assert zone.tolist() == ["00.0", "01.0", "02.0"] * 300


def test_words_among_numbers_can_be_categories_and_the_reverse():
    text = "doors,y\n2,1\n4,2\n4,3\nmore,9\n"
    assert contents(undone(text, "text_in_numbers"))["doors"] == ["2", "4", "4", "more"]
    text = "size,y\n2,1\nS,2\nM,3\nL,9\n"
    assert contents(undone(text, "numbers_in_text"))["size"] == [2, None, None, None]


@pytest.mark.parametrize(
    ("rows", "area", "price"),
    [
        ("50,150,000\n60,185,500\n", [50, 60], [150_000, 185_500]),
        ("50,150,250\n60,985\n120,185,500\n", [50, 60, 120], [150_250, 985, 185_500]),
        ("1,200,245,000\n980,1,199,000\n", [1200, 980], [245_000, 1_199_000]),
        ("1,$150,000.50\n2,$85,000.25\n", [1, 2], [150_000.5, 85_000.25]),
        ("150,000,80\n185,500,120\n99,900,65\n", [150_000, 185_500, 99_900], [80, 120, 65]),
    ],
)
def test_unquoted_thousands_are_one_number(rows, area, price):
    table = read(f"area,price\n{rows}")
    assert contents(table) == {"area": area, "price": price}
    assert [finding.kind for finding in table.doubts] == ["table.thousands"]


def test_thousands_can_be_switched_either_way():
    assert undone("area,price\n50,150,000\n60,185,500\n", "thousands").frame.shape == (2, 3)
    counted = "height,weight\n1,170,65\n2,182,80\n"
    assert contents(read(counted))["height"] == [170, 182]
    assert contents(undone(counted, "short_header"))["height"] == [1170, 2182]
    assert contents(undone("x,y\n1,2\n3,000,4\n4,5\n", "broken_rows"))["x"] == [1, 3000, 4]


@pytest.mark.parametrize(("day", "months"), [("01/02/2024", (1, 2)), ("01.02.2024", (2, 1))])
def test_the_order_of_day_and_month_can_be_switched(day, months):
    text = f"day,y\n{day},1\n{day},2\n"
    tables = read(text), undone(text, "date_unsure")
    assert tuple(table.frame["day"].iloc[0].month for table in tables) == months


def test_a_spreadsheets_numbers_for_dates_are_dates_under_such_a_name():
    text = "sale date,price\n45376,45000\n,46000\n45377.5,47000\n"
    days = [datetime.datetime(2024, 3, 25), None, datetime.datetime(2024, 3, 26, 12)]
    assert contents(read(text)) == {"sale date": days, "price": [45000, 46000, 47000]}
    assert contents(undone(text, "serial_dates"))["sale date"] == [45376, None, 45377.5]


def test_a_change_that_renames_columns_drops_what_was_said_of_them():
    chosen = {"types": {"a": "categories"}, "skip": [3], "language": "ko"}
    assert with_changes(chosen, {"decimal": ","}) == chosen | {"decimal": ","}
    assert with_changes(chosen, {"header": 0}) == {"skip": [3], "language": "ko", "header": 0}
    assert with_changes(chosen, {"sheet": "B"}) == {"language": "ko", "sheet": "B"}


@pytest.mark.parametrize(
    ("text", "decimal", "number"),
    [
        ("1,525", ",", 1.525),
        ("1,525", ".", 1525),
        ("1.525", ",", 1525),
        ("1.5", ",", 1.5),
        (" 10% ", ".", 10),
        ("$99.50", ".", 99.5),
        ("２，５００", ".", 2500),
        ("2e−7", ".", 2e-7),
        *((text, ".", None) for text in ("", "sold", "NA", "1e999", "2024-03-25", "\ud800")),
    ],
    ids=ascii,
)
def test_a_typed_number_is_read_as_a_cell_is(text, decimal, number):
    assert read_number(text, decimal) == number


def test_a_total_that_counts_max_goes_and_max_stays():
    data = b"name,hours,score\nAnn,2,50\nBob,5,61\nLee,8,83\nMax,3,54\nTotal,18,248\n"
    table = core.read_table(data, "marks.csv")
    assert (list(table.frame["name"]), table.doubts) == (["Ann", "Bob", "Lee", "Max"], ())
