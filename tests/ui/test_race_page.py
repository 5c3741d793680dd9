"""The race's own behaviour: the fair race as the page shows it, and the rows of racers."""

import math
import re
from itertools import combinations

import pytest

from core.landscapes.surfaces import SURFACES
from core.optimizers.table import OPTIMIZERS
from core.schedules import SCHEDULES
from tests.ui.lessons import lesson_of
from ui.lessons.race import knobs
from ui.lessons.race.fair import tune
from ui.settings import links
from ui.settings.state import State
from ui.texts import LANGUAGES, language

race = lesson_of("race")


def opened(**link):
    state = State("race", race.SETTINGS | links.COMMON, race.COMMANDS)
    state.open(link)
    return state


def show(state, request=None):
    if request:
        state.enter(request)
    return race.scene(state, state.attempt(lambda values: race.run(tune(values))))


def made_fair(state):
    return show(state, show(state).story[0]["actions"][0]["set"])


def rates(state):
    return [racer.lr for racer in state["runs"]]


@pytest.mark.parametrize("surface", SURFACES)
def test_paragraph_table_and_chart_agree(surface):
    scene = made_fair(opened(surface=surface))
    text, layers = scene.story[0]["text"], scene.panels[1].layers
    table = {row[0]["text"]: row[2].replace(",", "") for row in scene.table["rows"]}
    table = {name: int(steps) for name, steps in table.items() if steps != "–"}
    (level,) = (layer["y"] for layer in layers if layer["kind"] == "level")
    assert float(re.search(r"within (\S+) of", text)[1].replace("−", "-")) == pytest.approx(
        level, rel=1e-3
    )
    rings = {layer["track"].label: layer["at"][0] for layer in layers if layer["kind"] == "arrival"}
    assert rings == table
    for line in (layer for layer in layers if layer["kind"] == "path"):
        track = line["track"]
        last_above = track.times[track.kept][line["y"] > level][-1]
        if track.label in table:
            assert 0.99 * table[track.label] - 1 <= last_above < table[track.label]
        else:
            assert last_above == track.times[-1]
    if " won " in text:
        first = min(table, key=table.get)
        assert f"{first} won in {table[first]} step" in text


@pytest.mark.parametrize("surface", ["plateau", "rosenbrock", "himmelblau"])
def test_the_ends_of_a_band_work_when_typed_in(surface):
    state = opened(surface=surface)
    for place, row in enumerate(made_fair(state).table["rows"]):
        for end in re.search(r"(\S+) to (\S*\d)", row[4]).groups():
            typed = show(state, {f"rate:{place}": end}).table["rows"][place]
            assert (typed[1], typed[4][:3] != "–", state.problems) == (end, True, {})
            assert typed[2] != "–"
            assert typed[-1]["badge"]["verdict"] in ("converged", "step_limit")


def test_a_link_keeps_its_rates_and_is_judged_on_them():
    state = opened(surface="plateau", runs="gd:100,adam:0.05", fair="1")
    scene = show(state)
    assert rates(state) == [100, 0.05]
    assert "Only Adam" in scene.story[0]["text"]
    assert scene.table["rows"][0][-1]["text"].startswith("Not ranked")
    assert not made_fair(state).story[0]["actions"]
    again = opened(**links.parameters(state))
    assert not show(again).story[0]["actions"]
    assert rates(again) == rates(state)


def test_the_most_extreme_rates_are_judged_too():
    state = opened(runs="gd:1e300,adam:1e-300", fair="1")
    assert "Nobody got there" in show(state).story[0]["text"]
    assert not state.problems


def test_a_link_without_rates_asks_for_the_best():
    asked, pressed = opened(surface="beale", fair="1"), opened(surface="beale")
    assert show(asked).story == made_fair(pressed).story
    assert rates(asked) == rates(pressed) != list(SURFACES["beale"].rates.values())


def test_running_changes_no_setting():
    state = opened(fair="1", noise="1", steps="20000")
    before = dict(state)
    assert race.run(state).fair is None
    assert dict(state) == before


def test_the_fair_race_says_which_of_the_visitors_settings_it_replaces():
    state = opened(noise="0.1", steps="50000")
    made_fair(state)
    assert (state["fair"], state["noise"], state["steps"]) == (True, 0, 10_000)
    assert set(state.replaced) == {"noise", "steps"}
    show(state, {"start": "-3,1"})
    assert not state["fair"]


@pytest.mark.parametrize("code", LANGUAGES)
@pytest.mark.parametrize(
    "link",
    [
        {"surface": "kink"},
        {"surface": "rastrigin", "steps": "30"},
        {"surface": "own", "f": "-x^2 - 3y^2", "up": "1"},
        {"surface": "own", "f": "x + y"},
        {"surface": "own", "f": "(x + y)^2"},
        {"surface": "own", "f": "x - ln x"},
        {"runs": "-gd:0.1"},
        {"runs": "newton:1,line_search:0.1,conjugate_gradient:0.1,lion:0.01"},
    ],
    ids=str,
)
def test_any_fair_race_can_be_worded(link, code):
    token = language.set(code)
    try:
        state = opened(**link)
        scene = show(state, {"tune": "1"})
    finally:
        language.reset(token)
    assert not state.problems
    assert not re.search(r"[{}]|None|nan", scene.story[0]["text"])


def test_a_remove_that_is_sent_twice_removes_one():
    state = opened()
    group = knobs.editor(state)["groups"][1]
    remove = group["controls"][-1]["items"][-1]["set"]
    state.enter(remove)
    state.enter(remove)
    assert [racer.optimizer for racer in state["runs"]] == ["gd", "adagrad", "adam"]


def test_an_edit_of_the_function_keeps_rates_that_were_set_and_refits_others():
    typed, added = opened(surface="own"), opened(surface="own")
    show(typed, {"rate:0": "0.123"})
    show(added, {"add": "lion"})
    for state in (typed, added):
        show(state, {"f": "1000(x^2 + y^2)"})
        assert not state.replaced
    assert rates(typed)[0] == 0.123
    assert rates(added)[0] < 2 / 2000
    assert added["runs"][-1].optimizer == "lion"


def test_racers_that_settle_together_are_both_named():
    text = show(opened(surface="bowl", runs="gd:0.3,gd:0.3,gd:0.1")).story[0]["text"]
    assert "Gradient descent 1 (η = 0.3), Gradient descent 2 (η = 0.3) settled first" in text


@pytest.mark.parametrize(
    ("runs", "names"),
    [
        ("adam:0.1,adam:0.2", ["Adam (η = 0.1)", "Adam (η = 0.2)"]),
        ("adam:0.1,adam:0.2:beta1:0.5", ["Adam (β₁ = 0.9)", "Adam (β₁ = 0.5)"]),
        ("adam:0.1,adam:0.1:schedule:constant", ["Adam", "Adam (Constant)"]),
        ("adam:1:schedule:step,adam:1:schedule:step:every:5", ["Adam (n = 100)", "Adam (n = 5)"]),
        ("adam,adam,lion", ["Adam 1", "Adam 2", "Lion"]),
    ],
)
def test_copies_are_named_by_what_differs(runs, names):
    assert [track.label for track in show(opened(runs=runs)).tracks] == names


def test_the_table_has_the_end_points_that_dive_into_deep_learning_prints():
    link = {"f": "0.1x1^2 + 2x2^2", "start": "-5,-2", "steps": "20", "stop": "none"}
    runs = "gd:0.4,gd:0.6,momentum:0.6:gamma:0.5,adagrad:0.4:eps:1e-6"
    table = show(opened(surface="own", runs=runs, **link)).table
    assert [row[table["heads"].index("Ends at")] for row in table["rows"]] == [
        "(−0.943467, −0.000073)",
        "(−0.387814, −1673.365109)",
        "(0.007188, 0.002553)",
        "(−2.382563, −0.158591)",
    ]


def test_the_cost_of_a_fair_race_is_explained_where_it_is_not_steps():
    scene = made_fair(opened(surface="bowl", runs="gd,line_search"))
    assert "several points in a step" in scene.story[0]["text"]
    assert "Points tried" in scene.table["heads"]


def sliders(scene):
    return {c["set"]: c for c in scene.controls if c["kind"] == "slider" and not c.get("rate")}


def choices(state):
    return knobs.editor(state)["groups"][-1]["controls"][0]["items"]


def test_gamma_is_in_sight_and_any_knob_can_be():
    state = opened(runs=",".join(f"{name}:0.1:schedule:cosine" for name in OPTIMIZERS), steps="2")
    assert sliders(show(opened()))["knob:1:gamma"]["value"] == 0.9
    state.enter({f"own_schedule:{place}": name for place, name in enumerate(SCHEDULES)})
    for place in range(len(choices(state))):
        if not (choice := choices(state)[place])["pressed"]:
            state.enter(choice["set"])
    shown = sliders(show(state))
    for place, entry in enumerate(OPTIMIZERS.values()):
        assert {f"knob:{place}:{knob}" for knob in entry.knobs} <= shown.keys()
    for name, slider in shown.items():
        for _, value in slider["knots"]:
            state.enter({name: str(value)})
            assert not state.problems


def test_each_racer_can_have_its_own_schedule_and_its_rate_is_drawn():
    state = opened(runs="gd:0.4,gd:0.4", schedule="inverse_time:decay:1", steps="6", stop="none")
    show(state, {"own_schedule:1": "step"})
    show(state, {"own_schedule_knob:1:every": "2"})
    assert links.parameters(state)["runs"] == "gd:0.4,gd:0.4:schedule:step:every:2:factor:0.5"
    shared, own = (layer["y"][:6] for layer in show(state).panels[-1].layers)
    assert shared == pytest.approx([0.4 / t for t in range(1, 7)])
    assert own == pytest.approx([0.4, 0.4, 0.2, 0.2, 0.1, 0.1])
    assert [panel.id for panel in made_fair(state).panels] == ["landscape", "loss"]
    assert state["fair"]


def test_a_remedy_reaches_a_racers_own_schedule():
    state = opened(surface="bowl", runs="gd:0.1:schedule:exponential:decay:1")
    for action in show(state).story[0]["actions"] or [None]:
        mended = opened(**links.parameters(state))
        assert show(mended, action["set"]).tracks[0].subject.verdict == "converged"


def test_names_stand_apart_from_each_other_and_from_the_minimum():
    layers = show(opened()).panels[0].layers
    places = [layer["at"] for layer in layers if layer["kind"] in ("name", "target")]
    assert len(places) == 5
    assert min(math.dist(a, b) for a, b in combinations(places, 2)) > 0.3


def test_a_diverging_racer_stops_being_drawn_soon_after_it_has_left():
    layers = show(opened(surface="bowl", runs="gd:1.1,gd:0.1")).panels[0].layers
    wild, tame = (layer for layer in layers if layer["kind"] == "path")
    assert 2.5 * 1.2 ** wild["until"] < 6 < 2.5 * 1.2 ** (len(wild["x"]) - 1)
    assert "until" not in tame
