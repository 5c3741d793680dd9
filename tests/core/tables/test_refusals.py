import gzip
import io
import re
import tomllib
import zipfile
from pathlib import Path

import pytest

import core
from core.runtime.limits import upload_limits

ROOT = Path(core.__file__).parent.parent


def zipped(member):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr(member, "x,y\n1,2\n")
    return out.getvalue()


def refusal(data, **settings):
    with pytest.raises(core.InputError) as caught:
        core.read_table(data, "a.csv", **settings)
    assert not re.search(r"\{\w+\}", str(caught.value))
    return caught.value.kind.removeprefix("table.")


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("empty", b""),
        ("empty", b"\xef\xbb\xbf \r\n\r\n"),
        ("empty", b",,\n,,\n"),
        ("empty", b"\n" * 5_000_000),
        ("no_rows", b"x,y\n"),
        ("picture", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
        ("picture", b"\xff\xd8\xff\xe0\0\x10JFIF"),
        ("pdf", b"%PDF-1.7\n1 0 obj"),
        ("archive", gzip.compress(b"x,y\n1,2\n")),
        ("archive", zipped("a.csv")),
        ("document", zipped("[Content_Types].xml")),
        ("web_page", b"\n\n<!DOCTYPE html>\n<html>1,2</html>"),
        ("web_page", "<html><body>1,2</body>".encode("utf-16")),
        ("json", b'[{"x": 1, "y": 2}]'),
        ("json", b'{\n "x": [1, 2]}'),
        ("binary", bytes(range(256)) * 4),
        ("binary", b"\x04\0\0\0\xdc\0\0\0\x04\0\0\0"),
        ("libsvm", b"-1 1:-0.53 4:1 \n+1 1:0.01 2:-0.53\n"),
        ("too_wide", b"1," * 10_000 + b"1\n"),
        ("long_line", b"1," * 3_000_000),
        ("not_bytes", "x,y\n1,2\n"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_says_what_the_file_is(kind, data):
    assert refusal(data) == kind


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("separator", "ab"),
        ("separator", 3),
        ("header", -1),
        ("header", "1"),
        ("decimal", ";"),
        ("encoding", "klingon"),
        ("encoding", "hex"),
        ("sheet", 1.5),
        ("language", 1),
        ("thousands", "yes"),
        ("join_lines", 0),
        ("keep", "totals"),
        ("keep", ["all"]),
        ("skip", [1.5]),
        ("missing", {"x": "NA"}),
        ("types", {"x": "dates"}),
    ],
)
def test_bad_settings(setting, value):
    assert refusal(b"x,y\n1,2\n", **{setting: value}) == f"bad_{setting}"


@pytest.mark.parametrize(
    ("variable", "limit", "kind"),
    [
        ("UPLOAD_MB", 1, "too_large"),
        ("COLUMNS", 2, "too_wide"),
        ("CELLS", 599_999, "too_many_cells"),
    ],
)
def test_a_host_can_lower_a_limit(monkeypatch, variable, limit, kind):
    data = b"1,2,4\n" * 200_000
    monkeypatch.setenv(f"DESCENT_LAB_MAX_{variable}", str(limit))
    assert refusal(data) == kind
    monkeypatch.setenv(f"DESCENT_LAB_MAX_{variable}", str(limit + 1))
    assert core.read_table(data, "a.csv").frame.shape == (200_000, 3)


def test_progress_must_be_a_function():
    assert refusal(b"x,y\n1,2\n", progress=1) == "run.progress"


def test_a_line_or_column_that_the_file_lacks():
    assert refusal(b"x,y\n1,2\n", skip=[9]) == "no_line"
    assert refusal(b"x,y\n1,2\n", types={"z": "numbers"}) == "no_column"


def test_a_host_cannot_raise_a_limit(monkeypatch):
    monkeypatch.setenv("DESCENT_LAB_MAX_COLUMNS", "9999")
    assert upload_limits().columns == 500


def test_both_languages_have_the_same_texts_and_fields():
    def load(path):
        return tomllib.loads((ROOT / path).read_text(encoding="utf-8"))

    def fields(texts):
        return {key: set(re.findall(r"\{(\w+)", text)) for key, text in texts.items()}

    english, chinese = (
        load("ui/texts/locales/en/tables.toml"),
        load("ui/texts/locales/zh/tables.toml"),
    )
    english["error"] = {"table": load("core/refusals/table.toml")}
    for area in english:
        assert fields(chinese[area]["table"]) == fields(english[area]["table"])
