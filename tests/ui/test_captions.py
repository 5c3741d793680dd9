"""What a slide says beside its pictures."""

import re

import pytest

from ui.exports import captions
from ui.lessons import pages
from ui.player import assets
from ui.settings import links
from ui.settings.fragments import SceneLink


def caption(page, **link):
    path = page.replace(pages.LANDING, "")
    state = pages.state_of(SceneLink.read(f"{path}?{links.query(link)}"))
    assert not state.problems
    return captions.of(pages.scene_of(state), page)


@pytest.mark.parametrize(
    ("typed", "names", "formula"),
    [
        ("x**2 - 3*x", "", "J(x) = x² − 3·x"),
        ("exp(x) + x^2.5", "w", "J(w) = exp(w) + w^2.5"),
        ("x²^3", "", "J(x) = x²^3"),
        ("x^2^3", "", "J(x) = x^2^3"),
        ("0.1x1^2 + 2x_2²", "x_1,x_2", "J(x₁, x₂) = 0.1x₁² + 2x₂²"),
        ("x^2 + xy + 2y^2", "y,x", "J(y, x) = y² + yx + 2x²"),
        ("x*cos(c*x), c = 0.5", "w", "J(w) = w·cos(c·w), c = 0.5"),
        ("cost(theta) = theta^2", "w", "cost(w) = w²"),
    ],
)
def test_the_formula_is_the_typed_one_under_the_links_names(typed, names, formula):
    assert caption("learning_rate", f=typed, names=names)["formula"] == formula


def test_each_run_has_its_knobs_and_what_they_share_is_said_once():
    runs = "momentum:0.1:gamma:0.5,adagrad:0.4:eps:1e-6,adagrad:0.3,line_search"
    told = caption("race", surface="own", f="x^2", runs=runs, schedule="step:every:5:factor:0.1")
    assert told["knobs"] == ["η = 0.1, γ = 0.5", "η = 0.4, ε = 1e−6", "η = 0.3", ""]
    assert told["formula"] == "J(x) = x², Step decay (n = 5, f = 0.1)"


def test_fits_have_their_loss_their_rates_and_their_batches():
    assert caption("regression")["formula"] == "J = (1/2m) Σ (ŷ − y)², m = 5"
    told = caption("scaling", lr_left="1e-4", lr_right="0.3", optimizer="momentum")
    assert told["knobs"] == ["Momentum, η = 0.0001, γ = 0.9", "Momentum, η = 0.3, γ = 0.9"]
    told = caption("batches", size="16", lr_mini="0.05")
    assert "η = 0.05, batches of 16" in told["knobs"][1]


def test_a_knob_goes_by_its_letter_in_chinese_too():
    told = caption("race", runs="backtracking:1,rmsprop:0.1", lang="zh", rate_name="alpha")
    assert told["knobs"] == ["α = 1，ρ = 0.5，c = 0.1", "α = 0.1，α′ = 0.99"]


def test_the_pen_for_svg_has_all_that_the_drawing_code_calls():
    sources = {file.name: file.read_text(encoding="utf-8") for file in assets.MODULES.glob("*.js")}
    has = set(re.findall(r"^  (\w+)\(", sources.pop("svg_pen.js"), flags=re.MULTILINE))
    drawing = [text for text in sources.values() if "Brush" in text]
    called = {name for text in drawing for name in re.findall(r"\bpen\.(\w+)\(", text)}
    assert {"arc", "fillText"} <= called <= has
