import base64
import gc
import re
import weakref

import numpy as np
import pytest

import core
from core import fitting
from tests.ui.your_data_page import (
    AGE,
    AREA,
    HOUSES,
    LETTER,
    PRICE,
    RANDOM,
    Page,
    least_squares,
    text_of,
)
from ui import texts
from ui.lessons.your_data import details, settings
from ui.lessons.your_data import run as running
from ui.settings import links
from ui.settings.state import State
from ui.texts import numbers
from ui.uploads import own_file, sources


def test_an_upload_is_fitted_with_no_further_choice():
    page = Page(HOUSES)
    exact = least_squares(PRICE, AREA, AGE)
    assert page.shown == pytest.approx(exact, rel=1e-6)
    assert f"the predicted price rises by {exact[1]:.4g}" in page.said


@pytest.mark.parametrize("name", sources.SAMPLES)
@pytest.mark.parametrize("view", settings.VIEWS)
def test_a_sample_converges_and_its_link_gives_the_same_fit(name, view):
    page = Page(data=name, view=view, test="0.2", runs="gd,momentum:0.05:gamma:0.8")
    assert [fit.run.verdict for fit in page.result.fits.values()] == ["converged"] * 2
    assert Page(**page.state.link()).shown == page.shown


def test_nothing_of_an_upload_is_in_the_link():
    page = Page(text_of(hours=AGE, result=np.where(AREA > 2500, "secret", "other")))
    page.send({"l2": "0.1"})
    link = links.query(links.memo(page.state))
    assert "l2=0.1" in link and not re.search("hours|result|secret|other|private", link)


def test_unscaled_diverges_and_the_column_is_blamed():
    page = Page(HOUSES)
    page.press("Try it unscaled")
    design = np.column_stack([np.ones(30), AREA, AGE])
    limit = 1 / np.linalg.eigvalsh(design.T @ design / 30)[-1]
    assert page.result.fit.run.verdict == "diverged"
    assert "“area”" in page.said and numbers.down(limit)[:4] in page.said


@pytest.mark.parametrize("name", sources.SAMPLES)
def test_just_past_the_limit_fails(name):
    page = Page(data=name)
    page.press("Try a rate that is too large" if name == "exam" else "Try just past")
    assert page.result.fit.run.verdict in ("diverged", "oscillating")


@pytest.mark.parametrize(
    "trouble",
    [
        {"scaling": "none", "runs": "gd:0.01"},
        {"scaling": "none", "runs": "gd:0.01", "batch": "1", "stop": "loss"},
        {"scaling": "none", "runs": "gd:1e-9", "epochs": "1000"},
        {"runs": "gd:1.5"},
        {"runs": "gd:0.2", "batch": "2", "epochs": "200"},
        {"runs": "gd:0.001", "stop": "loss", "tol": "1e8"},
        {"runs": "gd:0.001", "schedule": "exponential"},
        {"runs": "gd,lion:5000", "focus": "2", "epochs": "500"},
    ],
    ids=str,
)
def test_every_remedy_works(trouble):
    page = Page(HOUSES)
    page.send(trouble)
    assert not page.state.problems
    broken, offered = dict(page.state), page.scene.story[0]["actions"]
    assert offered
    for remedy in offered:
        page.state.set(**broken)
        page.send(remedy["set"])
        run = page.result.fit.run
        if remedy["label"].startswith("Use the rate"):  # it promises to be safe, not to be quick
            assert run.verdict != "diverged" and run.loss[-1] < run.loss[0] / 5
        else:
            assert run.verdict == "converged", remedy["label"]


def test_separable_classes_are_mended_by_a_penalty():
    page = Page(text_of(area=AREA, sold=np.where(AREA > 2500, "是", "否")))
    assert page.result.fit.run.verdict == "unbounded"
    page.press("Add an L2")
    assert page.result.fit.run.verdict == "converged" and page.shown[1] > 0


def test_a_repeated_column_can_be_left_out():
    page = Page(text_of(area=AREA, twice=2 * AREA, price=PRICE))
    page.send({"choose": "all"})
    page.press("Leave out the repeated")
    assert page.shown == pytest.approx(least_squares(PRICE, AREA), rel=1e-6)


def test_rows_left_out_are_counted_and_listed_by_their_line():
    price = [*PRICE[:4], "NA", *PRICE[5:29], 9e8]
    page = Page("A title\n" + text_of(area=AREA, price=price))
    assert "Row 32 has 900,000,000" in page.said
    page.press("Leave out that row")
    assert "28 rows used, 2 left out" in page.scene.intro
    kept = np.delete(np.arange(30), [4, 29])
    assert page.shown == pytest.approx(least_squares(PRICE[kept], AREA[kept]), rel=1e-6)
    assert [row[:2] for row in page.download("left_out")[1:]] == [
        ["7", "No usable value in “price”"],
        ["32", "At your request"],
    ]


def test_a_doubt_is_on_show_and_its_button_reads_the_file_again():
    page = Page("x;y\n1;2,500\n2;4,500\n4;8,500\n")
    assert "could stand before decimals or between thousands" in page.said
    first = page.shown[1]
    page.press("Use “")
    assert sorted([first, page.shown[1]]) == pytest.approx([2, 2000])


@pytest.mark.parametrize("bad", ["<!DOCTYPE html><html></html>", "only\n1\n5\n2\n", " ", LETTER])
def test_a_refused_file_loses_nothing(bad):
    page = Page(HOUSES)
    page.send({"choose": "2", "l2": "0.5"})
    before = dict(page.state)
    page.upload(bad)
    assert page.own.refusal and dict(page.state) == before


def test_a_control_neither_reads_nor_prepares_again(monkeypatch):
    page = Page(HOUSES)
    monkeypatch.setattr(core, "read_table", None)
    monkeypatch.setattr(fitting, "prepare", None)
    for change in ({"rate:0": "0.3"}, {"scaling": "minmax"}, {"seed": "3"}, {"add": "adam"}):
        page.send(change)
    assert page.shown == pytest.approx(least_squares(PRICE, AREA, AGE), rel=1e-6)


@pytest.mark.parametrize("leave", [lambda p: p.send({"forget": ""}), lambda p: p.upload(HOUSES)])
def test_an_upload_that_is_removed_or_replaced_is_freed_at_once(leave):
    gc.disable()
    try:
        page = Page(HOUSES)
        page.send({"choose": "1", "batch": "4"})
        held = (page.own.file, page.own.source.frame, page.result.problem.design)
        watched = [weakref.ref(each) for each in held]
        del held
        leave(page)
        assert [each() for each in watched] == [None] * 3
    finally:
        gc.enable()


def test_a_look_at_a_sample_and_another_reading_keep_every_setting():
    page = Page("A title\n" + HOUSES)
    for change in [{"target": "1"}, {"choose": "3"}, {"rate:0": "0.3"}, {"ask_number:3": "4e5"}]:
        page.send(change)
    page.send({"l2": "0.5", "batch": "7", "test": "0.2", "skip": "3", "start": "1,0"})
    before, shown = dict(page.state), page.shown
    page.send({"data": "exam"})
    assert page.state["l2"] == 0 and page.state["runs"][0].lr == settings.AUTOMATIC
    page.send({"own": ""})
    assert dict(page.state) == before and page.shown == shown
    page.own.offered = page.own.file.read_with(decimal=".")
    page.send({})
    assert {n for n in before if page.state[n] != before[n]} == {"data"}
    page.own.offered = page.own.file.read_with(skip=[3])  # the first row goes, so the rest move up
    page.send({})
    assert page.state["skip"] == (2,)


CODED = text_of(area=AREA, age=[-200, -200, -200, *AGE[3:]], price=[-200] * 3 + [*PRICE[3:]])


@pytest.mark.parametrize(
    ("table", "trouble"),
    [
        (CODED, {}),
        (text_of(area=AREA, age=["", *AGE[1:]], price=PRICE), {}),
        (text_of(area=AREA, twice=2 * AREA, price=PRICE), {"choose": "all"}),
        (HOUSES, {"runs": "gd:0.2", "batch": "2", "epochs": "200"}),
        (HOUSES, {"scaling": "none", "runs": "gd:1e-9", "epochs": "1000"}),
    ],
    ids=range(5),
)
def test_what_any_button_changed_comes_back_with_the_table(table, trouble):
    def troubled():
        page = Page(table)
        page.send(trouble)
        return page

    buttons = [action for sentence in troubled().scene.story for action in sentence["actions"]]
    assert buttons
    for button in buttons:
        page = troubled()
        page.send(button["set"])
        before = dict(page.state)
        page.send({"data": "houses"})
        page.send({"own": ""})
        assert dict(page.state) == before, button["label"]


def test_the_headline_counts_every_point_to_check():
    page = Page(CODED)
    checks = [s for s in page.scene.story if (s["badge"] or {}).get("verdict") == "check"]
    assert checks and f"Please check {len(checks)} thing" in page.scene.intro


def test_the_forms_values_stay_while_features_come_and_go():
    page = Page(HOUSES)
    page.send({"ask_number:1": "2000", "ask_number:2": "10"})
    page.send({"toggle": "2"})
    assert page.result.prediction == pytest.approx(least_squares(PRICE, AREA) @ [1, 2000])
    page.send({"toggle": "2"})
    assert page.result.form == {"area": 2000, "age": 10}


def test_the_form_predicts():
    page = Page(HOUSES)
    page.send({"ask_number:1": "2000", "ask_number:2": "10"})
    assert page.result.prediction == pytest.approx(least_squares(PRICE, AREA, AGE) @ [1, 2000, 10])


@pytest.mark.parametrize("name", ["=1+1", "<b>", "$x$", "{t}", "a,b", "Predicted", "long" * 75])
def test_an_odd_name_stays_text(name):
    page = Page(text_of(**{name: AREA, "price": PRICE}))
    assert name[:20] in page.said
    assert page.shown == pytest.approx(least_squares(PRICE, AREA), rel=1e-6)
    in_a_sheet = "'=1+1" if name == "=1+1" else name
    assert page.download("coefficients")[2][0] == in_a_sheet
    assert page.download("history")[0][-1] == in_a_sheet
    heads, first, *_ = page.download("predictions")
    assert heads[:5] == ["Row", in_a_sheet, "price", "Predicted", "Residual"]
    assert float(first[3]) == pytest.approx(least_squares(PRICE, AREA) @ [1, AREA[0]])


@pytest.mark.parametrize(
    "link",
    [{"target": "99"}, {"features": "5"}, {"features": "1,77"}, {"data": "own"}, {"skip": "999"}],
    ids=str,
)
def test_a_bad_link_falls_back(link):
    state = State("your_data", {**settings.SETTINGS, **links.COMMON}, {})
    state.open(link)
    assert state.attempt(running.run).problem.names == ["area"]
    assert state.problems.keys() == link.keys()


def test_the_schedule_on_show_is_the_runs():
    page = Page(HOUSES)
    page.send({"batch": "4"})
    box = page.control("schedule")
    assert page.result.fit.run.rates[-1] < page.result.fit.lr
    assert dict(box["options"])[box["value"]].startswith("Cosine")
    page.send({"schedule": "constant"})
    assert set(page.result.fit.run.rates) == {page.result.fit.lr}


@pytest.mark.parametrize("view", settings.VIEWS)
def test_the_picture_holds_the_first_predictions_and_ends_on_the_data(view):
    page = Page(HOUSES)
    page.send({"batch": "1", "view": view})
    first, *_, last = page.scene.panels[0].views
    at_zero = np.zeros(1) if view == "fit" else PRICE
    assert first["y"][0] < at_zero.min() and at_zero.max() < first["y"][1]
    assert last["y"] == page.scene.panels[0].figure.spec["layout"]["yaxis"]["range"]


def test_the_table_names_the_penalty_and_the_baseline_and_hides_rounding():
    page = Page(data="houses", features="1,4", l2="0.5")
    assert page.scene.table["heads"][2] == "Exact answer with L2 = 0.5"
    assert page.scene.table["rows"][2][0] == "district = riverside (against centre)"
    centred = Page(text_of(area=AREA, y=AGE - AGE.mean()))
    assert centred.scene.table["rows"][0][3] == "0"


def test_prose_is_no_table_but_categories_alone_are():
    page = Page(HOUSES)
    page.upload(LETTER)
    assert "does not look like a table" in own_file.why_refused(page.state)
    page.upload(
        text_of(size=np.where(AREA > 2500, "big", "small"), old=np.where(AGE > 20, "y", "n"))
    )
    assert not page.own.refusal


def test_a_reading_that_fails_says_that_the_last_one_is_on_show():
    page = Page(HOUSES)
    page.own.offered = page.own.file.read_with(separator=";")
    page.send({})
    assert "previous reading is still shown" in own_file.why_refused(page.state)


def test_a_doubt_can_be_confirmed_and_the_other_reading_undone():
    page = Page("x;y\n1;2,500\n2;4,500\n4;8,500\n")
    first = page.shown
    page.press("Use “")
    page.press("Go back")
    assert page.shown == first and "Please check 1 thing" in page.said
    page.press("Keep it as it is")
    assert page.shown == first and "check" not in page.said and "decimals" not in page.said


def test_a_beginner_has_one_picture_and_five_controls_and_every_column_a_click_away():
    page = Page()
    assert [c["set"] for c in page.scene.controls] == [
        "table",
        "target",
        "choose",
        "rate:0",
        "more",
    ]
    assert [panel.place for panel in page.scene.panels].count("stage") == 1
    page.upload(text_of(**{f"feature {j}": RANDOM.normal(size=30) for j in range(20)}, y=PRICE))
    page.send({"choose": "several"})
    assert len(page.control("toggle")["items"]) == 20


def test_only_a_value_that_the_visitor_gave_is_said_to_be_replaced():
    page = Page(HOUSES)
    for remedy in ("Try it unscaled", "Standardise the features", "Try just past", "Use the rate"):
        page.press(remedy)
        assert not page.state.replaced
    page.send({"rate:0": "5", "scaling": "none"})
    page.press("Standardise the features")
    assert page.state.replaced == ("runs",)


@pytest.mark.parametrize(("share", "hollow"), [("0", 0), ("0.25", 30)])
def test_a_hollow_mark_is_a_test_row_whatever_its_class(share, hollow):
    panel = Page(data="exam", test=share).scene.panels[0]
    marks = [trace for trace in panel.figure.spec["data"] if "marker" in trace]
    drawn = [t["x"]["bdata"] for t in marks if t["marker"]["symbol"].endswith("-open")]
    assert sum(len(base64.b64decode(x)) // 8 for x in drawn) == hollow  # of 120 rows
    assert ("Hollow marks are test rows" in panel.title) == bool(hollow)


def test_the_form_takes_thousands_and_doubts_what_it_should():
    page = Page(text_of(area=AREA, price=PRICE))
    page.send({"ask_number:1": "2,500"})
    assert page.result.prediction == pytest.approx(least_squares(PRICE, AREA) @ [1, 2500])
    assert "far outside" not in page.answer
    page.send({"ask_number:1": "90,000"})
    assert "far outside" in page.answer
    page.send({"ask_number:1": "large"})
    assert page.answer.startswith("No prediction")


def test_the_files_of_a_diverged_run_say_so_and_hold_the_exact_fit():
    page = Page(HOUSES)
    assert not details.differs(page.result.fit)
    page.press("Try it unscaled")
    assert details.differs(page.result.fit)
    *_, exact, verdict = page.download("predictions")[1]
    assert float(exact) == pytest.approx(least_squares(PRICE, AREA, AGE) @ [1, AREA[0], AGE[0]])
    assert verdict == page.download("coefficients")[1][-1] == "Diverged"


def test_a_race_is_summed_up_in_a_sentence():
    assert "All 2 converged, Newton" in Page(runs="gd,newton").said


def test_every_optimizer_races_and_shows_the_knobs_that_it_ran_with():
    page = Page(HOUSES)
    page.send({"add": "all"})
    assert not page.state.problems and page.said.count("onverged") == 1
    i = [racer.optimizer for racer in page.state["runs"]].index("adagrad")
    shown = float(page.control(f"knob:{i}:eps")["value"])
    assert shown == pytest.approx(page.result.fits[i].plan.knobs["eps"]) and shown > 1


def test_a_samples_names_are_in_chinese_and_an_uploads_stay():
    token = texts.language.set("zh")
    try:
        sample, own = Page(data="houses", features="1,4"), Page(HOUSES)
        exam = Page(data="exam")
        assert sample.download("predictions")[0][1:4] == ["面积", "地段", "价格"]
    finally:
        texts.language.reset(token)
    assert sample.scene.table["rows"][2][0] == "地段 = 河畔（相对于市中心）"
    assert "学习时长" in exam.said and "pass" not in exam.said
    assert own.scene.table["rows"][1][0] == "area"


@pytest.mark.parametrize(
    ("table", "typed", "value", "box"),
    [
        ("x;y\n1,25;2,5\n2,5;5\n4,75;9,5\n", "1,525", 1.525, "1,525"),
        ("x,y\n1.25,2.5\n2.5,5\n4.75,9.5\n", "1,525", 1525, "1525"),
        ("x,y\n5%,10\n20%,40\n35%,70\n", "10%", 10, "10"),
        ("x,y\n$5.50,11\n$20.00,40\n$35.25,70.5\n", "$99.50", 99.5, "99.5"),
    ],
)
def test_the_form_reads_a_number_as_the_files_are_read(table, typed, value, box):
    page = Page(table)
    page.send({"ask_number:1": typed})
    assert page.result.prediction == pytest.approx(2 * value, rel=1e-6)
    assert page.control("ask_number:1")["value"] == box


def test_the_count_of_rows_is_true_and_a_line_left_out_can_be_brought_back():
    page = Page("shop,area,price\nA,10,7\nB,25,11\nC,31,19\nD,47,23\nTotal,113,60\n")
    assert "all" not in page.scene.intro
    assert "4 rows used. 1 line of the file was not read as data." in page.scene.intro
    [totals] = [f for f in page.state["data"].table.findings if f.kind == "table.totals"]
    page.send(own_file.remedies(totals)[0]["set"])
    assert "all 5 rows are used" in page.scene.intro


TRADITIONAL = text_of(溫度=AREA, 濕度=PRICE).encode("big5")


def test_another_code_page_is_one_click_away_with_the_names_as_they_would_read():
    page = Page(text_of(面积=AREA, 价格=PRICE).encode("gbk"))
    assert page.state["data"].names == ["面积", "价格"] and "GBK" in page.said
    page.upload(TRADITIONAL)
    page.send({"l2": "0.5"})
    page.press("Big5: 溫度, 濕度")
    assert page.state["data"].names == ["溫度", "濕度"] and page.state["l2"] == 0.5


@pytest.mark.parametrize(
    ("language", "names", "encoding"),
    [("zh-TW", ["溫度", "濕度"], "big5"), ("ko-KR", ["온도", "습도"], "cp949")],
)
def test_a_browser_gets_its_own_code_page_first(language, names, encoding):
    page = Page()
    page.own.language = language
    page.upload(text_of(**dict(zip(names, [AREA, PRICE], strict=True))).encode(encoding))
    assert page.state["data"].names == names
