"""A link's names for the rate, the parameters and the loss."""

import json
import re

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from core.errors import InputError
from core.optimizers.table import OPTIMIZERS
from ui.exports import captions
from ui.lessons import pages
from ui.player.payload import payload
from ui.settings import links
from ui.settings.fragments import SceneLink
from ui.settings.naming import Name
from ui.texts import notation, t

PATHS = ["", "race", "regression", "scaling", "batches", "maps", "network", "your_data", "check"]


def sent(link, key="player"):
    state = pages.state_of(SceneLink.read(link))
    scene = pages.scene_of(state, key)
    assert not state.problems
    return payload(scene, links.options(state)) | {"caption": captions.of(scene, state.page)}


def axes(panel):
    return [panel["figure"]["layout"][axis]["title"]["text"] for axis in ("xaxis", "yaxis")]


@pytest.mark.parametrize(("path", "key"), [("", "trio"), *((path, "player") for path in PATHS)])
def test_no_page_keeps_the_usual_letter_for_the_rate(path, key):
    named = json.dumps(sent(f"{path}?rate_name=alpha&lang=zh", key), ensure_ascii=False)
    assert re.findall(".{0,30}η.{0,30}", named) == []
    assert "α" in named
    assert '"η"' in json.dumps(sent(f"{path}?", key), ensure_ascii=False)  # the next visitor's


@pytest.mark.parametrize(
    ("link", "panel"),
    [
        ("?f=x^2%2By^2", 0),
        ("race?", 0),
        ("regression?", 1),
        ("batches?", 0),
        ("maps?map=basins", 0),
    ],
)
def test_the_axes_have_the_links_names_for_this_visitor_alone(link, panel):
    usual = axes(sent(link)["panels"][panel])
    named = [axes(each) for each in sent(f"{link}&names=b,w_1")["panels"]]
    assert ["b", "w₁"] in named
    assert axes(sent(link)["panels"][panel]) == usual


def test_the_worked_step_and_the_sentences_have_them():
    scene = sent("?names=w&rate_name=alpha&loss_name=J")
    assert axes(scene["panels"][0]) == ["w", "J"]
    assert re.match(r"w\{t:sub\} = .* α × slope", scene["readouts"][0]["lines"][0])
    assert "the guess w is" in sent("?names=w", "trio")["intro"]
    assert not scene["terms"]["α"].startswith("Eta")
    assert [line[:2] for line in sent("regression?names=b,w")["readouts"][1]["lines"]] == [
        "b:",
        "w:",
    ]


def test_a_visitors_own_text_is_not_renamed():
    notation.current.set(notation.Notation(rate="α"))
    assert t("control.rate_of", name="η in my file") == "η in my file: rate"


def test_a_letter_that_is_taken_gets_a_prime_where_it_meant_something_else():
    notation.current.set(notation.Notation(rate="α"))
    assert t("knob.alpha").endswith(" α′")
    memory, step = map(notation.latex, OPTIMIZERS["rmsprop"].equations)
    assert memory.startswith(r"v \leftarrow {α'} v")
    assert r"\frac{{α}}" in step


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("alpha", "α"),
        ("theta_0", "θ₀"),
        ("x_12", "x₁₂"),
        (" step  size ", "step size"),
        ("权重", "权重"),
    ],
)
def test_names_can_be_typed_on_any_keyboard(typed, name):
    assert Name().read(typed) == name


@seed(0)
@given(st.text(max_size=25) | st.text("a_1'{}<>\\$( ", max_size=6))
def test_a_name_holds_no_markup_and_reads_back(typed):
    try:
        name = Name().read(typed)
    except InputError as error:
        assert error.kind == "setting.name"
    else:
        assert not set(name) & set("{}<>&\\$()[]*.|,")
        assert Name().read(name) == name


def test_points_that_are_no_longer_the_pizzas_lose_its_labels_and_get_true_angles():
    scatter, landscape, *_ = sent("regression?points=6:7,8:9,10:13,20:2")["panels"]
    assert axes(scatter) == ["diameter", "price"]
    scatter, landscape, *_ = sent("regression?points=1:300,2:500")["panels"]
    assert axes(scatter) == ["x", "y"]
    layout = landscape["figure"]["layout"]
    assert layout["yaxis"]["scaleanchor"] == "x"
    for axis, start, lowest in (("xaxis", 12, 100), ("yaxis", -0.6, 200)):
        assert layout[axis]["range"][0] < start < lowest < layout[axis]["range"][1]
    scene = sent("regression?labels=size,price&lang=zh")
    assert axes(scene["panels"][0]) == ["size", "price"]
    assert scene["readouts"][0]["lines"][0] == "price = {theta0} + {theta1} × size"
