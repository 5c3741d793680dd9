"""Settings, as a link or the player spells them."""

import pytest
from hypothesis import given
from hypothesis import settings as budget
from hypothesis import strategies as st

from tests.ui.lessons import lesson_of
from ui.settings import links
from ui.settings.racers import Racer, looks
from ui.settings.state import State
from ui.texts import refusal

learning_rate = lesson_of("learning_rate")
race = lesson_of("race")


def race_state(**link):
    state = State("race", race.SETTINGS | links.COMMON, race.COMMANDS)
    state.open(link)
    return state


def test_a_link_reads_back_as_the_same_values():
    state = race_state(
        surface="own",
        f="x² + |y|",
        start="（1.5，−2）",
        runs="gd:1e-3,-line_search:1,adam:0.1:beta1:0.5",
        schedule="step:every:7",
    )
    assert state.problems == {}
    assert state["start"] == (1.5, -2)
    assert state["runs"] == (
        Racer("gd", 0.001),
        Racer("line_search", 1, on=False),
        Racer("adam", 0.1, {"beta1": 0.5}),
    )
    assert dict(race_state(**state.link())) == dict(state)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("steps", "0"),
        ("steps", "1.5"),
        ("noise", "nan"),
        ("surface", "moon"),
        ("start", "1"),
        ("start", "1,2,3"),
        ("view", "1,0,0,1"),
        ("view", "0,0,0,0"),
        ("view", "0,1"),
        ("runs", "adam:-1"),
        ("runs", "adam:0.1:gamma:0.5"),
        ("schedule", "step:every"),
    ],
)
def test_a_bad_value_falls_back_alone(name, text):
    state = race_state(**{"seed": "5", name: text})
    state.attempt(race.run)
    assert list(state.problems) == [name]
    assert refusal(state.problems[name])
    assert dict(state) == dict(race_state(seed="5"))


def test_a_start_outside_the_domain_keeps_the_last_run():
    state = State("learning_rate", learning_rate.SETTINGS, learning_rate.COMMANDS)
    state.enter({"f": "x - ln x", "start": "3"})
    state.attempt(learning_rate.run)
    state.enter({"start": "-1"})
    _, run = state.attempt(learning_rate.run)
    assert list(state.problems) == ["start"]
    assert run.path[0, 0] == 3


def test_a_new_surface_keeps_the_racers_and_gives_them_its_rates():
    state = race_state(runs="momentum:5:gamma:0.5,lion:5")
    state.enter({"surface": "rosenbrock"})
    assert [(r.optimizer, r.knobs) for r in state["runs"]] == [
        ("momentum", {"gamma": 0.5}),
        ("lion", {}),
    ]
    assert all(racer.lr < 1 for racer in state["runs"])


def landing(**link):
    state = State("learning_rate", learning_rate.SETTINGS | links.COMMON, learning_rate.COMMANDS)
    state.open(link)
    return entered(state)


def entered(state, *requests):
    for request in requests or [{}]:
        state.enter(request)
        state.attempt(learning_rate.run)
    return state


def chip(state, label):
    controls = learning_rate.scene(state, *learning_rate.run(state)).controls
    return next(i["set"] for c in controls for i in c.get("items", ()) if i["label"] == label)


@pytest.mark.parametrize("reloaded", [False, True])
def test_an_edit_of_the_function_keeps_what_was_typed_and_refits_the_rest(reloaded):
    state = entered(landing(), {"lr": "0.1"}, {"start": "30"})  # 0.1 is also the default
    if reloaded:
        state = landing(**links.parameters(state))
    entered(state, {"f": "(x - 20)^2"})
    assert (state["lr"], state["start"], state.replaced) == (0.1, (30,), ())
    assert state["view"][0] < 20 < state["view"][1]


def test_a_link_that_does_not_say_takes_unusual_values_for_the_visitors():
    assert landing(lr="0.1", start="4").own == {"start"}


def test_the_boxes_can_be_filled_in_their_order():
    state = entered(landing(), {"lr": "0.03"}, {"start": "1, 2"})
    assert list(state.problems) == ["start"]
    entered(state, {"f": "x^2 + y^2"})
    assert (state["lr"], state["start"], state.refused) == (0.03, (1, 2), {})


def test_a_value_that_cannot_stay_is_named_and_can_be_had_back():
    state = entered(landing(), {"lr": "0.03"}, {"start": "-1"})
    before = dict(state)
    entered(state, {"f": "x - ln x"})
    assert (state["f"], state["lr"], state.replaced) == ("x - ln x", 0.03, ("start",))
    assert not state.problems
    assert dict(entered(state, {"undo": ""})) == before


def test_a_preset_names_only_the_visitors_values_that_it_replaces():
    state = entered(landing(), {"start": "4"}, {"lr": "0.3"}, {"seed": "3"})
    assert entered(state, chip(state, "0.8")).replaced == ("start",)
    assert entered(state, chip(state, "1")).replaced == ()


def test_the_step_limit_of_a_chip_ends_with_its_rate():
    state = landing()
    entered(state, chip(state, "1"), {"lr": "0.01"})
    assert learning_rate.run(state)[1].steps == 423


def test_a_refused_function_outlasts_other_edits():
    state = entered(landing(), {"f": "x^^2"}, {"lr": "0.2"})
    assert state.refused["f"][0] == "x^^2"
    assert not entered(state, {"f": "x^2"}).refused


def test_a_look_at_another_surface_loses_nothing():
    state = race_state(start="-3,1")
    state.enter({"surface": "beale"})
    assert state.replaced == ("start",)
    state.enter({"surface": "ravine"})
    assert state["start"] == (-3, 1)


def test_a_guess_survives_a_reload():
    state = entered(landing(), {"predict": "near:diverged"})
    state = landing(**links.parameters(state))
    assert learning_rate.scene(state, *learning_rate.run(state)).answer.startswith("Not this time")


def test_every_racer_looks_different_and_keeps_its_colour():
    state = race_state()
    state.enter({"add": "all"})
    state.enter({"copy:0": ""})
    seen = looks(state["runs"])
    assert len({(look.colour, look.dashed) for look in seen}) == len({x.label for x in seen}) == 22
    assert looks([Racer("adam", 1)])[0] in seen


WORDS = [
    "0",
    "1",
    "-1",
    "0.5",
    "1e9",
    "1e-30",
    "1e12",
    "nan",
    "x",
    "y",
    "^",
    ",",
    ":",
    "adam",
    "own",
    "log ",
]
NAMES = [name for name in race.SETTINGS if name != "steps"] + [
    "rate:0",
    "knob:1:gamma",
    "remove:9",
    "add",
]


@budget(max_examples=150)
@given(
    st.dictionaries(
        st.sampled_from(NAMES), st.lists(st.sampled_from(WORDS), max_size=4).map("".join)
    )
)
def test_whatever_is_entered_the_race_has_a_scene(texts):
    state = race_state()
    state.enter(texts)
    scene = race.scene(state, state.attempt(race.run)).pack()
    assert scene["panels"]
    assert all(refusal(problem) for problem in state.problems.values())


@pytest.mark.parametrize("text", ["10²", "2³", "1₀", "①"])
def test_a_raised_digit_is_not_read_as_one_more_digit(text):
    assert list(race_state(steps=text).problems) == ["steps"]


def test_a_refusal_outlives_a_rerun_that_cuts_in():
    class Rerun(BaseException):
        pass

    def interrupted(values):
        race.run(values)
        raise Rerun

    state = race_state(start="1")
    with pytest.raises(Rerun):
        state.attempt(interrupted)
    state.attempt(race.run)
    assert list(state.problems) == ["start"]


def test_an_outgoing_run_cannot_swap_the_result_of_the_next():
    state = race_state()

    class Overtaken:
        """While these conditions are compared, another thread stores its own result."""

        def __ne__(self, other):
            state.remember("fit", "old", lambda: "stale") if other is self else None
            return other is not self

    conditions = Overtaken()
    state.remember("fit", conditions, lambda: "fresh")
    assert state.remember("fit", conditions, lambda: "fresh") == "fresh"
