"""A link that was made with a file on show: it waits for that file, or holds its table."""

import base64
import tracemalloc
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core.errors import InputError
from tests.ui.your_data_page import AGE, AREA, HOUSES, PRICE, Page, least_squares, text_of
from ui.exports import lessons
from ui.lessons import pages
from ui.player import from_link
from ui.settings import fragments, links
from ui.texts import refusal
from ui.uploads import awaiting, linked_table

QUICK = settings(max_examples=150, derandomize=True, deadline=None)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=6,
)


def shared(page, table=False):
    """A student's page, once it has opened what the Share box would give."""
    student = Page(**links.parameters(page.state))
    names = awaiting.for_sharing(page.state)["names"]
    student.send({"fragment": f"table={lessons.table(page.state).decode()}" if table else names})
    return student


def waits(page):
    assert page.state.awaited
    return awaiting.sentence(page.state)["text"]


def test_settings_follow_their_columns_by_name():
    teacher = Page(HOUSES)
    teacher.send({"target": "1", "features": "3", "runs": "momentum:0.05"})
    student = shared(teacher)
    assert "the columns “area”, “price”" in waits(student)
    student.upload(text_of(size=AREA, age=AGE, price=PRICE))
    assert "lacks “area”: it has “size”, “age”, “price”" in waits(student)
    student.upload(text_of(Price=PRICE, other=AGE, more=AGE**2, AREA=AREA))
    assert student.shown == pytest.approx(least_squares(AREA, PRICE), rel=1e-5)
    assert student.result.fit.lr == 0.05 and not student.state.awaited


def test_the_bare_address_knows_its_file_from_another_as_wide():
    teacher = Page(HOUSES)
    teacher.send({"l2": "2"})
    student = Page(text_of(a=AREA, b=AGE, c=PRICE), **links.parameters(teacher.state))
    assert "is not that file" in waits(student)
    student.send({"stop_waiting": ""})
    assert not student.state.awaited and student.state["l2"] == 0 and student.state["data"].table


def test_a_file_without_names_is_known_by_its_width():
    rows = "\n".join(f"{age},{price}" for age, price in zip(AGE, PRICE, strict=True))
    student = Page(HOUSES, file="2", target="1", features="2", epochs="many")
    assert "a file with 2 columns" in waits(student) and "it has 3 columns" in waits(student)
    student.upload(rows)
    assert student.shown == pytest.approx(least_squares(AGE, PRICE), rel=1e-5)


def test_an_earlier_file_as_wide_is_offered_and_not_taken():
    page = Page(HOUSES)
    links.open_in(page.state, {"file": "3", "target": "2", "features": "1"})
    page.send({})
    assert page.state.awaited
    page.send(awaiting.sentence(page.state)["actions"][0]["set"])
    assert page.shown == pytest.approx(least_squares(AGE, AREA), rel=1e-5)


def test_the_class_that_is_predicted_travels_without_its_name():
    text = text_of(age=AGE, kind=np.where(AREA > 2500, "large", "small"))
    for chosen in ("large", "small"):
        teacher = Page(text)
        teacher.send({"positive": chosen})
        assert chosen not in links.query(links.parameters(teacher.state))
        assert shared(teacher, table=True).result.fit.positive == chosen


def test_a_link_holds_the_cells_and_nothing_else_of_the_file():
    days = [f"2024-03-{day:02}" for day in range(1, 31)]
    gappy = ["" if i == 4 else age / 7 for i, age in enumerate(AGE)]
    text = text_of(day=days, 地区=["东", "西", '"=1,'] * 10, age=gappy, price=PRICE)
    teacher = Page("# Confidential note\n" + text)
    packed = lessons.table(teacher.state).decode()
    assert "Confidential" not in str(linked_table.PACKING.unpack(packed))
    student = shared(teacher, table=True)
    pd.testing.assert_frame_equal(student.state["data"].frame, teacher.state["data"].frame)
    assert student.shown == teacher.shown
    assert from_link.for_visitor(student.state, "player")["keepsFragment"]
    student.upload(HOUSES)  # a reload must not bring the link's table back under these settings
    assert not from_link.for_visitor(student.state, "player")["keepsFragment"]


def test_a_hundred_rows_of_five_digits_make_a_short_link():
    cells = np.random.default_rng(0).uniform(5, 25, (100, 2))
    text = "\n".join(f"{x:.5g},{y:.5g}" for x, y in cells)
    assert len(linked_table.write(core.read_table(text.encode(), "ex.txt"))) < 1200


def test_a_table_too_large_for_a_link_is_refused_by_its_limit():
    cells = np.random.default_rng(0).normal(size=(2, 2000))
    with pytest.raises(InputError) as refused:
        lessons.table(Page(text_of(x=cells[0], y=cells[1])).state)
    assert "too large for a link, which holds 250 kB" in refusal(refused.value)


def test_a_table_is_limited_as_unpacked_and_is_not_unpacked_past_that():
    packed = base64.urlsafe_b64encode(zlib.compress(b" " * 15_000_000)).decode()
    assert len(packed) < linked_table.PACKING.most_letters
    tracemalloc.start()
    with pytest.raises(InputError) as refused:
        linked_table.read(packed, "")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refused.value.kind == "link.table_too_large" and peak < 2_000_000


def test_a_link_that_was_cut_short_says_so_and_still_takes_the_file():
    teacher = Page(HOUSES)
    teacher.send({"features": "2"})
    student = Page(**links.parameters(teacher.state))
    student.send({"fragment": f"table={lessons.table(teacher.state).decode()[:-9]}"})
    assert "cut short" in refusal(student.own.refusal.error)
    student.upload(HOUSES)
    assert student.shown == teacher.shown


@QUICK
@given(st.data())
def test_whatever_a_link_calls_a_table_is_read_or_refused(data):
    rows = data.draw(st.integers(1, 3))
    cell = JSON | st.sampled_from(["2024-01-01", "2024-01-01T00:00+02:00", "9" * 30, 10**400])
    kind = st.sampled_from(["numbers", "dates", "text", "categories", "other"])
    column = st.tuples(st.text(max_size=2), kind, st.lists(cell, min_size=rows, max_size=rows))
    table = {
        "header": data.draw(st.just(1) | JSON),
        "lines": data.draw(st.just([1] * rows) | JSON),
        "columns": data.draw(st.lists(column, max_size=2) | JSON),
    }
    try:
        frame = linked_table.read(linked_table.PACKING.pack(table), "").frame
    except InputError as error:
        assert "damaged" in refusal(error)
    else:
        assert frame.shape == (len(table["lines"]), len(table["columns"]))


@settings(QUICK, max_examples=40)
@given(
    st.lists(
        st.tuples(st.none() | st.floats(-1e300, 1e300), st.none() | st.text(max_size=2)),
        min_size=1,
        max_size=6,
    )
)
def test_any_sound_table_in_a_link_is_fitted_or_refused(rows):
    numbers, words = map(list, zip(*rows, strict=True))
    columns = [["a", "numbers", numbers], ["b", "text", words], ["c", "numbers", numbers[::-1]]]
    packed = linked_table.PACKING.pack({"header": 1, "lines": [1] * len(rows), "columns": columns})
    state = pages.state_of(fragments.SceneLink("your_data", "file=3", f"table={packed}"))
    own = state.shared["own_file"]
    assert refusal(own.refusal.error) if own.refusal else len(own.source.frame) == len(rows)


def test_a_link_to_check_my_loop_holds_the_table_and_its_columns_but_no_printout():
    table = f"table={lessons.table(Page(HOUSES).state).decode()}"
    teacher = pages.state_of(fragments.SceneLink("check", "file=3&example=own", table))
    teacher.enter({"target": "1", "features": "2", "paste": "loss 12.5\nloss 11.25"})
    query = links.query(links.parameters(teacher))
    assert "12.5" not in query
    assert pages.state_of(fragments.SceneLink("check", query)).awaited
    student = pages.state_of(fragments.SceneLink("check", query, table))
    assert (student["target"], student["features"], len(student["data"].frame)) == (1, (2,), 30)


def test_a_file_whose_code_page_was_corrected_is_known_again_after_a_reload():
    data = text_of(溫度=AREA, 濕度=AGE, 測站=PRICE).encode("cp950")
    before = Page(data)
    before.press("Big5")
    before.send({"l2": "2"})
    after = Page(data, **links.parameters(before.state))
    assert (after.state.awaited, after.state["l2"]) == ({}, 2)
