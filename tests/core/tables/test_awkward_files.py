"""Files that invite a wrong reading, each with the right one."""

import datetime
import io

import openpyxl
import pytest

import core

XY = {"x": [1, 2, 4], "y": [2.5, 3.5, 9]}
BARE = {"x1": XY["x"], "x2": XY["y"]}
ROWS = "1 2.5\n2 3.5\n4 9\n"
WRAPPED = "".join(f" {i} {i}.5 7\n  {2 * i}\n" for i in range(6))
UNWRAPPED = [list(range(6)), [i + 0.5 for i in range(6)], [7] * 6, list(range(0, 12, 2))]


def read(text, **settings):
    return core.read_table(text.encode() if isinstance(text, str) else text, "a.csv", **settings)


def contents(table):
    return table.frame.astype(object).where(table.frame.notna(), None).to_dict("list")


def said(table):
    return {finding.kind.removeprefix("table."): finding for finding in table.findings}


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(out := io.BytesIO())
    return out.getvalue()


CASES = {
    "comma, space and a total": ("x, y\n1, 2.5\n2, 3.5\n4, 9\nTotal, 15\n", XY),
    "comma, space and quotes": ('1, "2,5"\n2, "3,5"\n4, "9,0"\nTotal, "15,0"\n', BARE),
    "dollars between spaces": (
        "$1,200.50 $3,400.25\n$2,100.00 $5,000.75\n",
        {"x1": [1200.5, 2100], "x2": [3400.25, 5000.75]},
    ),
    "a caption over spaced thousands": (
        "Table 1: prices\n1 200,5\t3 400,5\n2 100,5\t5 000,5\n",
        {"x1": [1200.5, 2100.5], "x2": [3400.5, 5000.5]},
    ),
    "full-width spaces": ("x\u3000y\n1\u3000150\n2\u3000185\n", {"x": [1, 2], "y": [150, 185]}),
    "no-break spaces": (f"x y\n{ROWS}".replace(" ", "\xa0"), XY),
    "no-break thousands": ("y\n1\xa0500\n2\xa0250\n3\xa0000\n", {"y": [1500, 2250, 3000]}),
    "each line in quotes": ('"x,y"\n"1,2.5"\n"2,3.5"\n"4,9"\n', XY),
    "one column in quotes": ('"y"\n"2,5"\n"3,5"\n"9,0"\n', {"y": XY["y"]}),
    "each line in one cell": (workbook([["x;y"], ["1;2,5"], ["2;3,5"], ["4;9"]]), XY),
    "merged cells": (
        workbook([["x", "size"], [None, "y"], [1, 5], [None, 6], [2, 9]], ["A1:A2", "A3:A4"]),
        {"x": [1, 1, 2], "y": [5, 6, 9]},
    ),
    "names of several words": (
        "town y\nOslo 1\nNew York 2\nRio de Janeiro NA\nLima 7\n",
        {"town": ["Oslo", "New York", "Rio de Janeiro", "Lima"], "y": [1, 2, None, 7]},
    ),
    "names with units": (f"x (m) y ($)\n{ROWS}", {"x (m)": XY["x"], "y ($)": XY["y"]}),
    "a name to a line": (
        f"# Pets\n2 columns\n3 rows\nAge\nBody weight\n{ROWS}",
        {"Age": XY["x"], "Body weight": XY["y"]},
    ),
    "described names, wrapped rows": (
        f"In order:\n A  the first\n B  one more\n C  a third\n D  the last\n\n{WRAPPED}",
        dict(zip("ABCD", UNWRAPPED, strict=True)),
    ),
    "one short row is no wrap": (
        "1,2,3\n4\n5,6,7\n",
        {"x1": [1, 4, 5], "x2": [2, None, 6], "x3": [3, None, 7]},
    ),
    "first row with only a name": (
        "Ann,,\nBob,1,2\nCy,3,5\n",
        {"x1": ["Ann", "Bob", "Cy"], "x2": [None, 1, 3], "x3": [None, 2, 5]},
    ),
    "first row of categories": (
        "low,more,no\nhigh,2,no\nlow,4,yes\nlow,more,no\nlow,2,no\n",
        {
            "x1": ["low", "high", "low", "low", "low"],
            "x2": [None, 2, 4, None, 2],
            "x3": ["no", "no", "yes", "no", "no"],
        },
    ),
    "a name that is a category too": ("A,y\nA,1\nB,2\nA,4\n", {"A": list("ABA"), "y": XY["x"]}),
    "a count and a title are no list": (f"2\nMy results\nx y\n{ROWS}", XY),
    "decimals with a zero": ("0,36\n1,05\n", {"x1": [0.36, 1.05]}),
    "decimals and whole numbers": ("1,5\n2\n3,25\n", {"x1": [1.5, 2, 3.25]}),
    "counts like a row": ("3 2\n1.5 2\n2.5 3\n4.5 9\n", {"x1": [1.5, 2.5, 4.5], "x2": [2, 3, 9]}),
    "count over one column": ("3\n1.5\n2.5\n4.5\n", {"x1": [1.5, 2.5, 4.5]}),
    "years over thousands": (
        "c,2000,2005,2010\nA,1500,2500,3100\n",
        {"c": ["A"], "2000": [1500], "2005": [2500], "2010": [3100]},
    ),
    "pandas' names over whole numbers": (
        "0,1,2,3\n7,4,9,5\n",
        {"0": [7], "1": [4], "2": [9], "3": [5]},
    ),
    "accounts": (
        "x\ty\n1\t $   1,200.00 \n2\t $ -   \n4\t $ (300.00)\n",
        {"x": XY["x"], "y": [1200, 0, -300]},
    ),
    "a title with a date": (
        workbook(
            [["Results", datetime.date(2024, 5, 1)], ["x", "ok"], [1, "Yes"], [2, "No"], [4, "No"]]
        ),
        {"x": XY["x"], "ok": ["Yes", "No", "No"]},
    ),
    "a title with a year": ("Report,2024\nn,y\nA,2.5\nB,3.5\n", {"n": ["A", "B"], "y": [2.5, 3.5]}),
    "a comment of as many words": (f"# mean of\n#   level over time\n{ROWS}", BARE),
    "single quotes": ("1,'2.5'\n2,'3.5'\n4,'9'\n", BARE),
    "two spaces in a cell": (
        "n\tnote\t2015\tlast\nA\tsee:  two\t1.5\t2013\nB\tsee:  two\t2.5\t2010\n",
        {"n": ["A", "B"], "note": ["see:  two"] * 2, "2015": [1.5, 2.5], "last": [2013, 2010]},
    ),
    "counts with more classes than counts": (
        "2,4,a,b,c\n5.1,3,1,2,0\n4.9,3,1,5,1\n",
        {"x1": [5.1, 4.9], "x2": [3, 3], "x3": [1, 1], "x4": [2, 5], "x5": [0, 1]},
    ),
    "wavelengths as names": (
        "900,902,904,906,908,910\n.1,.3,.2,.7,.5,.4\n",
        {"900": [0.1], "902": [0.3], "904": [0.2], "906": [0.7], "908": [0.5], "910": [0.4]},
    ),
    "a source under names of several words": (
        "town y\nOslo 1\nNew York 2\nLima 7\nSource: census of 2020\n",
        {"town": ["Oslo", "New York", "Lima"], "y": [1, 2, 7]},
    ),
    "years as columns, some of them empty": (
        '"Source","Bank",\n\n"Updated","2024-06-28",\n\n"Country","1990","1991","1992","1993",\n'
        '"Aruba","","","","",\n"Benin","","","","7.5",\n"Chad","","2.5","3","4",\n',
        {
            "Country": ["Aruba", "Benin", "Chad"],
            "1991": [None, None, 2.5],
            "1992": [None, None, 3],
            "1993": [None, 7.5, 4],
        },
    ),
    "pandas' two names": ("0,1\n" + ".5,.25\n" * 20, {"0": [0.5] * 20, "1": [0.25] * 20}),
    "one column beside an index": (",y\n0,2.5\n1,3.5\n2,9\n", {"x1": [0, 1, 2], "y": XY["y"]}),
    "years, the latest first": ("c,2020,2019\nA,1,2\n", {"c": ["A"], "2020": [1], "2019": [2]}),
    "names in single quotes": (f"'x' 'y'\n{ROWS}", XY),
    "two lines of names": ("x,y\nAAPL,AAPL\n1,2.5\n2,3.5\n4,9\n", XY),
    "the whole country on top": (
        "地区,y\n全国,6\n甲,1\n乙,5\n",
        {"地区": ["甲", "乙"], "y": [1, 5]},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_right_table_and_again_from_its_settings(case):
    text, expected = CASES[case]
    table = read(text)
    assert list(contents(table).items()) == list(expected.items())
    settings = {key: getattr(table, key) for key in ("separator", "header", "decimal", "encoding")}
    assert contents(read(text, **settings)) == expected


def test_wrapped_rows_keep_their_lines():
    table = read(WRAPPED)
    assert table.frame.index.tolist() == [1, 3, 5, 7, 9, 11]
    assert list(said(table)) == ["wrapped_rows"]


def test_a_header_shows_that_short_rows_are_not_wrapped():
    assert read("a b c\n" + "1 2 3\n4 5\n" * 8).frame.shape == (16, 3)


def test_a_lone_zero_counts_no_rows():
    with pytest.raises(core.InputError, match="no rows"):
        read("0;\n", header=True)


def test_a_count_line_is_found_in_a_long_file():
    assert len(read("1000 2\n" + "3 4\n5 9\n" * 500).frame) == 1000


def test_pairs_that_cannot_be_decimals_raise_no_doubt():
    assert not read("1,5\n2,10\n3,15\n").findings


def test_numbers_taken_for_row_names_are_said():
    assert "short_header" in said(read("area,price\n50,15,7\n60,18,5\n"))
    assert "short_header" not in said(read("x,y\n1,50,7\n2,60,9\n"))


def test_a_first_row_with_units_of_its_own_is_a_doubt():
    assert "maybe_header" in said(read("n,10%,25%\na,1,2\nb,4,5\n"))


@pytest.mark.parametrize("cell", ["10²", "1234¹", "²5", "1₀"])
def test_a_raised_digit_is_not_one_more_digit(cell):
    rows = "".join(f"{n} m²,{n}\n" for n in range(1, 9))
    table = read(f"area,count\n{rows}9 m²,{cell}\n")
    assert contents(table) == {"area": [*range(1, 10)], "count": [*range(1, 9), None]}
