"""The landing page and the race, without a browser."""

import base64
import json

import numpy as np
import pytest

from core.landscapes.surfaces import SURFACES
from core.optimizers.table import OPTIMIZERS
from tests.ui.lessons import lesson_of
from ui.settings import links
from ui.settings.state import State

learning_rate = lesson_of("learning_rate")
race = lesson_of("race")


def opened(lesson, **link):
    state = State(lesson.page, lesson.SETTINGS | links.COMMON, lesson.COMMANDS)
    state.open(link)
    assert state.problems == {}
    return state


def own(state):
    landscape, run = learning_rate.run(state)
    return run, learning_rate.scene(state, landscape, run)


def press(state, scene, label):
    items = [item for control in scene.controls for item in control.get("items", ())]
    state.enter(next(item["set"] for item in items if item["label"] == label))


@pytest.mark.parametrize(
    ("label", "steps", "end", "verdict"),
    [
        ("0.001", 3681, 2.4984243400819484, "converged"),
        ("0.01", 423, 2.4995140741236224, "converged"),
        ("0.1", 45, 2.499891109642585, "converged"),
        ("0.5", 2, 2.5, "converged"),
        ("0.8", 21, 2.500054842376601, "converged"),
        ("1", 20, 0.0, "oscillating"),
        ("1e−10", 1, 5e-10, "stalled"),
        ("1.1", None, None, "diverged"),
        ("Stop on a small gradient", 45, 2.500043556142966, "converged"),
        ("Two minima, from −2", None, -1.300839565941578, "converged"),
        ("Two minima, from 2", None, 1.130901122629987, "converged"),
        ("Uphill", 45, 2.499891109642585, "converged"),
    ],
)
def test_each_preset_gives_its_lesson_from_any_state(label, steps, end, verdict):
    state = opened(learning_rate, f="x^2 + y^2", noise="1", steps="3", schedule="cosine")
    press(state, own(state)[1], label)
    run, _ = own(state)
    assert run.verdict == verdict
    assert steps in (None, run.steps)
    assert end is None or run.path[-1, 0] == pytest.approx(end, rel=1e-12 if steps else 1e-4)


@pytest.mark.parametrize(
    "link",
    [
        {"lr": "1.1"},
        {"lr": "1"},
        {"lr": "1e-10"},
        {"steps": "3"},
        {"noise": "2"},
        {"f": "x^4 - x^2", "start": "0"},
    ],
)
def test_the_remedy_button_mends_the_run(link):
    state = opened(learning_rate, **link)
    run, scene = own(state)
    assert run.verdict != "converged"
    state.enter(scene.story[0]["actions"][-1]["set"])
    assert own(state)[0].verdict == "converged"


@pytest.mark.parametrize(
    "formula",
    ["1/x", "tan x", "sqrt(x)", "x", "e^x", "x^100", "0x", "ln(x y)", "x/y", "1e200 x^2", "|x|"],
)
@pytest.mark.parametrize("solid", "01")
def test_awkward_functions_make_a_scene_that_is_json(formula, solid):
    state = opened(learning_rate)
    state.enter({"f": formula, "solid": solid})
    landscape, run = state.attempt(learning_rate.run)
    scene = learning_rate.scene(state, landscape, run).pack()
    assert "null, null]" not in json.dumps(scene, allow_nan=False)


@pytest.mark.parametrize("surface", SURFACES)
def test_every_optimizer_races_on_every_surface_and_each_remedy_works(surface):
    state = opened(race, surface=surface)
    state.enter({"add": "all"})
    link = state.link()
    table = race.scene(state, race.run(state)).table
    assert len(table["rows"]) == len(OPTIMIZERS)
    for place, row in enumerate(table["rows"]):
        for action in row[-1]["actions"]:
            mended = opened(race, **link)
            mended.enter(action["set"])
            assert race.run(mended).runs[place].verdict == "converged", action


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_inside_a_step_every_blank_has_its_numbers(optimizer):
    state = opened(race, runs=f"{optimizer}:0.1", inside="1", digits="1")
    readouts = race.scene(state, race.run(state)).readouts
    assert len(readouts) == 2
    for readout in readouts:
        assert all(line.format(**dict.fromkeys(readout["columns"], 0)) for line in readout["lines"])


@pytest.mark.parametrize(
    ("lesson", "guess"),
    [
        (learning_rate, "near:converged"),
        (learning_rate, "edge:oscillating"),
        (learning_rate, "valley:nearest"),
        (race, "ravine:momentum"),
        (race, "trap:momentum"),
        (race, "plateau:adam"),
    ],
)
def test_the_runs_bear_out_the_explanations_of_the_questions(lesson, guess):
    state = opened(lesson, steps="2", noise="3")
    state.enter({"predict": guess})
    scene = own(state)[1] if lesson is learning_rate else race.scene(state, race.run(state))
    assert scene.answer.startswith("You were right")
    state.enter({"seed": "9"})
    assert state["guess"] is None


def test_a_long_run_is_thinned_to_true_steps_that_show_both_sides_of_a_zigzag():
    state = opened(learning_rate, lr="0.99999", steps="100000", stop="none")
    scene = own(state)[1].pack()
    path = next(layer for layer in scene["panels"][0]["layers"] if layer["kind"] == "path")
    steps, x = (
        np.frombuffer(base64.b64decode(a["bdata"]))
        for a in (scene["tracks"][0]["times"], path["x"])
    )
    assert len(steps) <= 4800
    assert steps[-1] == 100_000
    assert x == pytest.approx(2.5 - 2.5 * (1 - 2 * 0.99999) ** steps, abs=1e-8)
    assert x[-200:].min() < 2.5 < x[-200:].max()
