"""A link's words and goal, and a lesson of several links."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import InputError
from tests.ui.your_data_page import AGE, AREA, HOUSES, PRICE, Page, text_of
from ui.exports import lessons
from ui.lessons import pages
from ui.player import from_link
from ui.settings import fragments, goals, links
from ui.settings.fragments import SceneLink
from ui.texts import refusal

QUICK = settings(max_examples=200, derandomize=True, deadline=None)
PARABOLA = "?only=own&lr=0.01"  # (θ − 2.5)² − 1 from 0


def opened(link):
    return pages.state_of(SceneLink.read(link))


def standing(state, **changes):
    state.enter(changes)
    assert not state.problems
    return from_link.goal(pages.scene_of(state), state)


@pytest.mark.parametrize(
    ("goal", "rate", "met", "said"),
    [
        ("converge:50", "0.01", False, "423 steps"),
        ("converge:45", "0.1", True, "45 steps"),
        ("converge:44", "0.1", False, "45 steps"),
        ("converge:50", "1", False, "Oscillating"),  # the stop rule fires after one step
        ("converge:50", "1e-10", False, "Stalled"),  # and here too
        ("loss:-0.999", "0.5", True, "It ends at −1"),
        ("loss:-0.999", "1", False, "It ends at 5.25"),
        ("loss:1e300", "1.1", False, "Diverged"),
        ("diverge", "1", False, "Oscillating"),
        ("diverge", "1.1", True, ""),
    ],
)
def test_a_goal_is_judged_from_the_run(goal, rate, met, said):
    judged = standing(opened(f"{PARABOLA}&goal={goal}"), lr=rate)
    assert judged["met"] is met and said in judged["text"]


@pytest.mark.parametrize(
    "change", [{"start": "2.5001"}, {"f": "50x^2"}, {"noise": "1e-9"}, {"tol": "1e-7"}]
)
def test_a_goal_is_not_met_on_another_problem_even_after_a_reload(change):
    state = opened(f"{PARABOLA}&goal=converge:500")
    assert standing(state)["met"] and "goal_for" not in links.parameters(state)
    judged = standing(state, **change)
    assert not judged["met"]
    assert not standing(opened(f"?{links.query(links.parameters(state))}"))["met"]
    assert standing(state, **judged["back"])["met"]


def test_a_goal_may_leave_the_start_free():
    state = opened("?only=own&f=x^4-3x^2%2Bx&start=2&lr=0.01&goal=loss:-3:any_start")
    assert not standing(state)["met"] and standing(state, start="-2")["met"]


def test_a_goal_for_the_loss_leaves_a_network_free_only_where_that_keeps_its_units():
    state = opened("network?data=xor&hidden=1&goal=loss:0.3")  # one unit draws one straight border
    assert not standing(state)["met"] and standing(state, hidden="8")["met"]
    # A network's target is scaled, so its loss is near 1 where the line's is in the billions.
    assert not standing(opened("your_data?goal=loss:1e6&epochs=9"), hidden="2")["met"]


def test_a_goal_is_not_met_on_a_default_that_stands_in_for_a_refused_function():
    assert not standing(opened(f"{PARABOLA}&f=x%2B%2B&goal=converge:500"))["met"]


def test_a_goal_waits_for_the_links_file_and_holds_for_that_file_alone():
    page = Page(file="3", goal="converge:100000")
    assert goals.judged(page.state, goals.outcomes(page.scene)) is None
    page.upload(HOUSES)
    assert from_link.goal(page.scene, page.state)["met"]
    page.upload(text_of(area=AREA, age=AGE, price=PRICE + AGE))
    assert not from_link.goal(page.scene, page.state)["met"]


@pytest.mark.parametrize(
    "path", ["", "race", "regression", "scaling", "batches", "maps", "network"]
)
def test_on_every_page_the_rates_are_free_and_the_links_own_address_keeps_its_goal(path):
    state = opened(f"{path}?goal=diverge")
    rates = {name: "0.0123" for name in state if re.match("lr", name)} or {"rate:0": "0.0123"}
    state.enter(rates)
    assert not state.problems and "goal_for" not in links.parameters(state)


def test_a_lesson_comes_back_from_its_link():
    scenes = [f"{PARABOLA}&title=%E4%B8%80", "race?v=1", "your_data?file=2#predict=b&from=a"]
    address, _, fragment = lessons.link(scenes).decode().partition("#")
    state = opened(address)
    state.enter({"fragment": fragment})
    card = from_link.for_visitor(state, "player")["lesson"]
    assert (card["title"], card["place"], card["next"]) == ("一", "1 of 3", "race?v=1&scene=2")
    assert [scene["link"] for scene in json.loads(lessons.scenes_on_show(state))] == scenes


@pytest.mark.parametrize(
    ("scenes", "said"),
    [
        (["//example.org/?v=1"], "damaged"),
        (["javascript:alert(1)//?v=1"], "damaged"),
        (["nowhere?v=1"], "is not one of"),
        (["?v=1"] * 31, "at most 30 scenes"),
        (["?f=" + "x" * 8000], "at most 7,900 characters"),
        (["?v=1#" + "x" * 1_000_000], "too large"),
    ],
)
def test_a_lesson_leads_only_to_this_app_and_has_limits(scenes, said):
    with pytest.raises(InputError) as refused:
        lessons.link(scenes)
    assert said in refusal(refused.value)


def test_an_offline_lesson_takes_the_owners_file_or_names_the_scene_that_lacks_it():
    scenes = [PARABOLA, "your_data?file=3&target=2"]
    with pytest.raises(InputError) as refused:
        list(lessons.offline_lesson(scenes, opened(PARABOLA)))
    assert refusal(refused.value).startswith("Scene 2: It needs its file")
    owner = Page(HOUSES)
    assert b"area" in list(lessons.offline_lesson(scenes, owner.state))[2]
    assert owner.state["target"] == 3


@QUICK
@given(
    st.sampled_from(list(links.WORDS)),
    st.text(st.characters(), max_size=90)
    | st.from_regex(r"(converge|loss|diverge)(:[-0-9.e]{1,5})?(:any_start)?", fullmatch=True),
)
def test_any_words_are_refused_or_come_back_from_the_address(name, text):
    kind = links.WORDS[name].kind
    try:
        value = kind.read(text)
    except InputError as error:
        assert refusal(error)
    else:
        again = SceneLink.read("?" + links.query({name: kind.write(value)})).parameters[name]
        assert kind.read(again) == value


@QUICK
@given(st.data())
def test_a_damaged_lesson_is_refused_or_is_the_same_lesson(data):
    scenes = fragments.scenes([PARABOLA, "race?v=1&title=Two"])
    whole = fragments.lesson_link(scenes).partition("#lesson=")[2]
    cut = data.draw(st.integers(0, len(whole)))
    text = (
        whole[:cut] + data.draw(st.text(max_size=2)) + whole[cut + data.draw(st.integers(0, 3)) :]
    )
    try:
        assert fragments.read(f"lesson={text}").lesson in (scenes, ())
    except InputError as error:
        assert "cut short" in refusal(error)


def test_a_lower_step_limit_does_not_make_a_descent_quicker():
    state = opened(f"{PARABOLA}&goal=converge:400")  # it takes 423 steps, and is near after 300
    judged = standing(state, steps="400")
    assert not judged["met"] and "has not come to rest" in judged["text"]


@pytest.mark.parametrize(("goal", "within_reach"), [("converge:50", True), ("loss:-2", False)])
def test_an_offline_page_says_if_none_of_its_rates_meets_the_goal(goal, within_reach):
    state = opened(f"{PARABOLA}&goal={goal}")  # the lowest loss is −1
    page = b"".join(lessons.offline_scene(pages.scene_of(state), state))
    assert (b"No rate on this saved page" not in page) == within_reach


def test_a_goal_that_is_met_on_a_visitors_own_file_names_the_file():
    page = Page(HOUSES, file="3", goal="converge:100000")
    assert "your “private.csv”, of 30 rows" in from_link.goal(page.scene, page.state)["text"]


def test_a_start_that_was_refused_is_taken_once_a_name_is_made_a_constant():
    state = opened("?only=own&f=x^2%2Bk*sin(x)")
    for request in ({"start": "-2"}, {"declare:k": "1"}):
        state.enter(request)
        pages.scene_of(state)
    assert (state["start"], state.refused) == ((-2,), {})


def test_a_minimum_keeps_clear_of_the_edge_however_far_the_start_is():
    state = opened("race?surface=own&f=0.001(x-2000)^2%2B(y-3)^2&start=-12,10")
    low, high = pages.scene_of(state).panels[0].figure.spec["layout"]["xaxis"]["range"]
    assert low < -12 and high > 2000 + 0.04 * (high - low)


def test_a_constant_that_is_put_back_is_the_links_problem_again():
    link = "race?surface=own&f=(x-3)^2%2Bk*(y%2B1)^2&runs=gd:0.4,adam:0.1&goal=converge:20"
    state = opened(link)
    [name] = [c["set"] for c in pages.scene_of(state).controls if c.get("label") == "k"]
    assert "You have changed" in standing(state, **{name: "2"})["text"]
    judged = standing(state, **{name: "1"})
    assert judged["met"] and judged["text"].startswith("Gradient descent: ")


def test_a_goal_tells_its_count_from_that_of_the_fair_race():
    state = opened("race?goal=converge:100")
    assert "fair race" not in standing(state)["text"]
    assert "fair race counts only to its target" in standing(state, fair="1")["text"]


def test_a_goal_opens_on_a_page_whose_function_has_no_constants():
    state = opened("check?example=own&f=x^2&goal=diverge")
    assert "goal_for" not in links.parameters(state)
