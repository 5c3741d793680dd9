"""Constants of a typed function, on the pages."""

import math

import pytest

from tests.ui.test_formula_lessons import learning_rate, opened, own, race
from ui.settings import links


def sliders(scene):
    return {c["label"]: c["value"] for c in scene.controls if c["set"].startswith("constant:")}


def typed(text):
    state = opened(learning_rate)
    state.enter({"f": text})
    return state, learning_rate.scene(state, *state.attempt(learning_rate.run))


def test_a_link_gives_the_books_run_and_is_written_back():
    link = {"f": "x*cos(c*x)", "const": f"c:{0.15 * math.pi}", "start": "10", "steps": "10"}
    state = opened(learning_rate, lr="2", stop="none", **link)
    for state in (state, opened(learning_rate, **links.parameters(state))):  # noqa: B020
        assert own(state)[0].path[-1, 0] == pytest.approx(-1.528166, abs=1e-6)
    newton = opened(race, surface="own", runs="newton:0.5", stop="none", **link)
    assert race.run(newton).runs[0].path[-1, 0] == pytest.approx(7.2699, abs=1e-4)


def test_two_names_are_two_variables_until_the_offer_is_taken():
    state, scene = typed("x*cos(c*x)")
    assert (len(state["start"]), sliders(scene)) == (2, {})
    (offer,) = next(c for c in scene.controls if c["set"] == "declare")["items"]
    state.enter(offer["set"])
    assert (len(state["start"]), sliders(own(state)[1])) == (1, {"c": 1})
    state.enter({"declare:c": "0"})
    assert own(state)[0].path.shape[1] == 2


@pytest.mark.parametrize(
    ("text", "constants"),
    [
        ("a*x^2 + b*y^2", {"a": 1, "b": 1}),
        ("a*x^2 + b*x + c", {"a": 1, "b": 1, "c": 1}),
        ("(k*w + b)^2", {"k": 1}),
        ("f(x) = k*x^2", {"k": 1}),
        ("k*x^2, k = 3", {"k": 3}),
        ("x^2 + y^2", {}),
        ("w^2 + b^2", {}),
    ],
)
def test_names_that_cannot_be_variables_get_sliders(text, constants):
    state, scene = typed(text)
    assert (state.problems, sliders(scene)) == ({}, constants)
    assert all(control["set"] != "declare" for control in scene.controls)


def test_a_third_variable_is_still_refused():
    state, _ = typed("x + y + z")
    assert state.problems["f"].kind == "formula.variables"


@pytest.mark.parametrize("text", ["f(x) = (x - c)^2", "(x - c)^2, c = 1"])
def test_dragging_a_constant_moves_the_minimum_and_nothing_else(text):
    state, _ = typed(text)
    before = [state[name] for name in ("view", "start", "lr")]
    state.enter({"constant:c": "1.5"})
    assert own(state)[0].path[-1, 0] == pytest.approx(1.5, abs=1e-4)
    assert [state[name] for name in ("view", "start", "lr")] == before


def test_a_value_that_the_function_cannot_take_is_refused_at_its_slider():
    state, _ = typed("f(x) = x^2/c")
    state.enter({"constant:c": "0"})
    scene = learning_rate.scene(state, *state.attempt(learning_rate.run))
    assert (list(state.problems), sliders(scene)) == (["constant:c"], {"c": 1})
