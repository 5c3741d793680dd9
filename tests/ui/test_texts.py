import ast
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.landscapes.surfaces import SURFACES
from core.optimizers.table import OPTIMIZERS
from core.runs import VERDICTS
from core.schedules import SCHEDULES
from ui.settings.kinds import ANY_NUMBER, Several
from ui.texts import LANGUAGES, _texts, catalogue, language, notation, number, numbers, spoken, t

ROOT = Path(__file__).parents[2]
ENGLISH = catalogue("en")


def blanks(text):
    return set(re.findall(r"\{(\w+)", text))


@pytest.mark.parametrize("code", [code for code in LANGUAGES if code != "en"])
def test_the_catalogues_are_in_step(code):
    other = catalogue(code)
    assert other.keys() ^ ENGLISH.keys() == set()
    assert [key for key in ENGLISH if blanks(other[key]) != blanks(ENGLISH[key])] == []


def test_every_sentence_of_the_chinese_catalogue_is_in_chinese():
    chinese = catalogue("zh")
    sentences = [key for key, text in ENGLISH.items() if len(re.findall(r" [a-z]{3,}", text)) > 3]
    assert [key for key in sentences if not re.search("[一-鿿]", chinese[key])] == []


def test_every_key_that_the_source_spells_out_is_in_the_catalogue():
    prefixes = {"t": "", "InputError": "error.", "SettingError": "error.", "Finding": "finding."}
    folders = ("core", "ui", "pages")
    missing = []
    for file in [ROOT / "app.py", *(f for name in folders for f in (ROOT / name).rglob("*.py"))]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in prefixes:
                first = node.args[0] if node.args else None
                if isinstance(first, ast.Constant):
                    key = prefixes[node.func.id] + first.value
                    missing += [key] * (key not in ENGLISH)
    assert missing == []


def test_every_entry_of_every_registry_has_its_words():
    keys = [f"optimizer.{name}.{part}" for name in OPTIMIZERS for part in ("name", "helps")]
    keys += [f"surface.{name}.{part}" for name in SURFACES for part in ("name", "watch")]
    keys += [f"schedule.{name}" for name in SCHEDULES] + [f"verdict.{name}" for name in VERDICTS]
    owners = [*OPTIMIZERS.values(), *SCHEDULES.values()]
    keys += [f"knob.{knob}" for owner in owners for knob in owner.knobs]
    assert [key for key in keys if key not in ENGLISH] == []


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.01, "0.01"),
        (-1.0, "−1"),
        (-0.0, "0"),
        (2.020589e-7, "2.021e−7"),
        (4478.0, "4,478"),
        (1000.0, "1,000"),
        (860000, "860,000"),
        (2.5e12, "2.5e12"),
        (float("nan"), "–"),
    ],
)
def test_numbers_read_as_people_write_them(value, text):
    assert number(value) == text


def test_a_figure_is_never_read_as_a_template():
    language.set("en")
    assert t("app.next", name="{question}", question="?") == "Next: {question}. ?"


@pytest.mark.parametrize(
    ("template", "figures", "text"),
    [
        ("{n|# gradient|# gradients} {n|is|are}", {"n": 1}, "1 gradient is"),
        ("{n|# gradient|# gradients}", {"n": 1200}, "1,200 gradients"),
        ("{n:up|# epoch|# epochs}", {"n": 1.00001}, "1.001 epochs"),
        ("{lr}, {growth}", {"lr": 1.0001, "growth": 1.0002}, "1.0001, 1.0002"),
        ("{lr}, {lr:exact}", {"lr": 1 / 3}, "0.3333, 0.3333333333333333"),
        ("{factor}", {"factor": -0.999996}, "−0.999996"),
        ("{limit}", {"limit": 1 / 24}, "0.04166"),
        ("{limit}", {"limit": 0.9999999999999998}, "1"),
        ("{limit:up} {limit:near}", {"limit": 1 / 3}, "0.3334 0.3333"),
        ("{a:apart} to {b:apart}", {"a": 100.01, "b": 100.04}, "100.01 to 100.04"),
        ("{a:apart} to {b:apart}", {"a": 1 / 3, "b": 1 / 3}, "0.3333 to 0.3333"),
    ],
)
def test_a_blank_says_how_its_figure_is_written(template, figures, text, monkeypatch):
    monkeypatch.setitem(_texts("en", notation.USUAL), "trial", template)
    language.set("en")
    assert t("trial", **figures) == text


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_blank_can_be_filled(code):
    token = language.set(code)
    ours = {key: text for key, text in catalogue(code).items() if ":sub}" not in text}
    texts = [t(key, **dict.fromkeys(blanks(text), 2.5)) for key, text in ours.items()]
    language.reset(token)
    assert [text for text in texts if blanks(text)] == []


def test_few_digits_bring_no_exponent():
    assert [number(value, 2) for value in (100.0, 99.7, 123.4)] == ["100", "100", "123"]


@given(st.floats(-1e290, 1e290, allow_subnormal=False))
def test_a_printed_number_can_be_typed_back_in(value):
    read, slack = ANY_NUMBER.read, 1e-11 * abs(value)
    assert read(numbers.exact(value)) == value
    assert read(numbers.down(value)) - slack <= value <= read(numbers.up(value)) + slack
    assert read(number(value)) == pytest.approx(value, rel=5.1e-4, abs=0)
    point = spoken([value, 1200.0], numbers.exact)
    assert Several(ANY_NUMBER, 2, 2).read(f"({point})") == (value, 1200)
