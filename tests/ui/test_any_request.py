"""Whatever a link or the player asks for, a page answers with a scene and at most a notice."""

import json
import random

import pytest

import core
from core.optimizers.table import OPTIMIZERS
from core.runtime import budget
from core.schedules import SCHEDULES
from tests.ui.lessons import lesson_of
from ui.lessons.learning_rate import rate_limit
from ui.lessons.your_data import run as running
from ui.lessons.your_data import scene as staging
from ui.lessons.your_data import settings
from ui.player.payload import payload
from ui.settings import links
from ui.settings.state import State

learning_rate = lesson_of("learning_rate")
check = lesson_of("check")
examples = lesson_of("examples")
maps = lesson_of("maps")
network = lesson_of("network")
race = lesson_of("race")
scaling = lesson_of("scaling")
batches = lesson_of("batches")
regression = lesson_of("regression")


def landing_scene(state, result):
    rate_limit.why(state, *result)
    payload(learning_rate.trio(state), links.options(state))
    return learning_rate.scene(state, *result)


PAGES = {
    "learning_rate": (learning_rate, learning_rate.run, landing_scene),
    "race": (race, race.run, race.scene),
    "regression": (regression, regression.run, regression.scene),
    "scaling": (scaling, scaling.run, scaling.scene),
    "batches": (batches, batches.run, batches.scene),
    "maps": (maps, maps.run, maps.scene),
    "network": (network, network.run, network.scene),
    "examples": (examples, examples.run, examples.scene),
    "your_data": (settings, running.run, staging.scene),
    "check": (check, check.run, check.scene),
}
NUMBERS = [
    *("0", "1", "2", "3", "-1", "0.5", "0.9", "12", "２", "nan", "1e6", "1e9", "1e12", "-1e12"),
    *("1e-12", "1e-300", "5e-324", "1e300", "-1e300"),
]
FORMULAS = [
    *("x", "1/x", "log(x)", "x*y", "|x|", "x^y", "x-x", "tan(x)/y", "exp(exp(x))"),
    *("sqrt(-x^2-1)", "1e300x^2", "1e-300x^2+0y"),
]
WORDS = ["", "all", "auto", "none", "<b>{x}", "\ud800", "houses", "exam", "harvest", "boston"]
KNOBS = sorted({knob for one in (*OPTIMIZERS.values(), *SCHEDULES.values()) for knob in one.knobs})


def any_text(draw):
    def number():
        return draw.choice(NUMBERS)

    def some(item):
        return ",".join(item() for _ in range(draw.randint(2, 4)))

    optimizer, knob = draw.choice([*OPTIMIZERS]), f"{draw.choice(KNOBS)}:{number()}"
    schedule = draw.choice([*SCHEDULES])
    return draw.choice(
        [
            *(
                number(),
                some(number),
                f"{number()},{number()}",
                some(lambda: f"{number()}:{number()}"),
            ),
            *(optimizer, f"{optimizer}:{number()}", f"-{optimizer}", f"{optimizer}:1:{knob}", knob),
            *(schedule, f"{schedule}:{knob}", draw.choice(FORMULAS), draw.choice(WORDS)),
        ]
    )


def value_for(kind, draw):
    """Mostly one that its kind accepts, since a refused one goes no further."""
    if options := getattr(getattr(kind, "kind", kind), "options", None):
        return draw.choice([*options])
    for _ in range(200 if draw.random() < 0.9 else 1):
        text = any_text(draw)
        try:
            kind.read(text)
        except core.InputError:
            continue
        break
    return text


def any_request(state, draw):
    names = draw.sample([*state.table], draw.randint(1, 5))
    request = {name: value_for(state.table[name].kind, draw) for name in names}
    if draw.random() < 0.5:
        which = draw.choice(["", "0", "1", "0,0", "right", draw.choice(KNOBS), "0:gamma"])
        request[f"{draw.choice([*state.commands])}:{which}"] = any_text(draw)
    return request


def opened(page):
    lesson, *_ = PAGES[page]
    return State(page, {**lesson.SETTINGS, **links.COMMON}, lesson.COMMANDS)


def sent(state):
    """What the player gets. Its JSON has no NaN, and the link must be one that can be written."""
    *_, run, scene = PAGES[state.page]
    shown = scene(state, state.attempt(run))
    data = payload(shown, links.options(state)) | {"link": links.query(links.parameters(state))}
    return json.loads(json.dumps(data, allow_nan=False))


@pytest.mark.parametrize("page", PAGES)
def test_a_page_answers_any_request(page, monkeypatch):
    monkeypatch.setattr(budget, "BUDGET_SECONDS", 0.05)
    state, draw = opened(page), random.Random(page)
    for turn in range(32):
        request = any_request(state, draw)
        print(ascii(request))  # shown if the test fails
        state.dragging = draw.random() < 0.2
        (state.enter if turn % 4 else state.open)(request)
        assert sent(state)["panels"]


@pytest.mark.parametrize(
    ("page", "changes"),
    [
        ("learning_rate", {"guess": "edge:converged", "tol": "12"}),
        ("race", {"guess": "trap:gd", "runs": "-adam"}),
        ("race", {"predict": "ravine:gd", "rate:1": "5"}),
        ("batches", {"guess": "floor:converged", "data": "rare_words"}),
    ],
)
def test_a_question_is_never_answered_from_another_run(page, changes):
    state = opened(page)
    state.enter(changes)
    assert sent(state)["answer"] == ""


def test_a_rate_that_overflows_at_the_first_step_is_explained():
    state = opened("learning_rate")
    state.open({"lr1": "1e300"})
    panel = learning_rate.trio(state).panels[0]
    assert panel.badge["verdict"] == "diverged"
    assert panel.note


def test_a_word_given_for_a_number_is_left_out_of_the_prediction():
    state = opened("your_data")
    before = sent(state)["folds"]
    state.enter({"ask_class:1": "large"})
    assert sent(state)["folds"] == before
