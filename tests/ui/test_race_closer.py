"""The race's closer looks: methods at work, and the error along each direction of a bowl."""

import json
import math

import numpy as np
import pytest

from core.optimizers.at_work import Quadratic
from core.optimizers.table import OPTIMIZERS
from tests.ui.test_race_page import opened, show
from ui.lessons.race.demonstrations import SETUPS
from ui.scenes import methods
from ui.settings import links

BOWL = {"surface": "own", "f": "x^2 + 9y^2", "start": "3,1"}  # curvatures 2 and 18
GUIDED = [name for name, entry in OPTIMIZERS.items() if not entry.takes_batches]


def sketched(panel, style, step=0, which=0):
    layer = [layer for layer in panel.layers if layer.get("style") == style][which]
    return np.column_stack([layer["x"][step], layer["y"][step]])[: layer["counts"][step]]


def inside(runs, **link):
    return show(opened(**{"surface": "own", "runs": runs, "inside": "1"} | link))


def test_backtracking_shows_the_trials_that_armijos_rule_rejects():
    # On x² from 1, α lands at 1 − 2α, and with c = 0.1 passes only if α ≤ 0.9.
    (curve, _) = inside("backtracking:3.8", f="x^2", start="1").panels
    assert sketched(curve, "crosses")[:, 0] == pytest.approx([-6.6, -2.8, -0.9])
    assert sketched(curve, "rings") == pytest.approx(np.array([[0.05, 0.0025]]))
    assert sketched(curve, "line") == pytest.approx(np.array([[1, 1], [-6.6, 1 - 0.4 * 3.8]]))
    _, cut, _ = inside("backtracking:3.8", **BOWL).panels
    (_, (far, bar)), crosses = sketched(cut, "line", which=1), sketched(cut, "crosses")
    assert crosses[::-1, 0] == pytest.approx(2.0 ** np.arange(1, len(crosses) + 1))
    assert (crosses[:, 1] > crosses[:, 0] * bar / far).all()
    assert sketched(cut, "rings")[0, 1] < bar / far


def test_newtons_step_shows_its_parabola_and_no_tangent():
    (curve, _) = inside("newton:1", f="e^x - 2x", start="0").panels
    x, y = sketched(curve, "line").T
    assert y == pytest.approx(1 - x + x**2 / 2)
    assert sketched(curve, "dots") == pytest.approx(np.array([[1, 0.5]]))
    assert np.isnan(curve.layers[-1]["slope"]).all()
    (hill, _) = inside("newton:1", f="cos x", start="0.5").panels
    assert next(one for one in hill.layers if one.get("style") == "dots")["label"][0][:3] == "top"


@pytest.mark.parametrize("bends", [(1, 5), (-1, -5), (1, -5), (-5, 0.1)])
def test_a_models_contour_is_level_and_passes_through_the_point(bends):
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    hessian, here, slope = turn * bends @ turn.T, np.array([1.0, 2.0]), np.array([0.5, -3.0])
    model = Quadratic(here, 7.0, slope, hessian, here - np.linalg.solve(hessian, slope))
    outline = methods.contour(model)
    outline = outline[np.isfinite(outline).all(axis=1)]
    assert model.values(outline) == pytest.approx(np.full(len(outline), 7.0))
    assert np.linalg.norm(outline - here, axis=1).min() < 0.2 * math.dist(here, model.level_point)


def test_the_simplex_is_seen_to_flip():
    the_map, close_up, _ = inside("nelder_mead:0.5", **BOWL).panels
    before = sketched(the_map, "area")
    assert before.tolist() == [[3, 1], [3.5, 1], [3, 1.5], [3, 1]]
    tried = np.vstack([sketched(the_map, "crosses"), sketched(the_map, "rings")])
    assert tried.tolist() == [[3.5, 0.5], [3.75, 0]]  # the reflection, then twice as far
    assert (
        next(one for one in close_up.layers if one.get("style") == "rings")["label"][0] == "expand"
    )
    assert abs(sketched(close_up, "area", step=30)).max() == pytest.approx(1)


@pytest.mark.parametrize("optimizer", GUIDED)
@pytest.mark.parametrize(
    "link",
    [
        *({"f": f} for f in ("x", "|x|", "x - ln x", "x + y", "x^2 - y^2", "sqrt(x y)", "e^x y^2")),
        {"f": "x^2 + y^2", "start": "0,0"},
        {"f": "4 - x^2 - 3y^4", "up": "1"},
        {"f": "1e300x^2 + y^2", "start": "1,1"},
        {"f": "x^2 + y^2", "solid": "1", "noise": "1"},
    ],
    ids=str,
)
def test_any_method_can_be_looked_into_anywhere(optimizer, link):
    scene = inside(f"{optimizer}:1", steps="12", **link)
    assert scene.readouts
    assert json.dumps(scene.pack(), allow_nan=False)


def test_inside_adam_is_a_line_a_coordinate_until_the_arithmetic_is_asked_for():
    state = opened()
    scene = show(state, {"closer": "inside:4"})
    assert [len(readout["lines"]) for readout in scene.readouts] == [1, 1]
    scene = show(state, scene.bar[1]["items"][0]["set"])
    assert [len(readout["lines"]) for readout in scene.readouts] == [6, 6]


def test_each_directions_error_and_theorys_line():
    scene = show(opened(runs="gd:0.1", directions="1", steps="20", **BOWL | {"start": "3,-1"}))
    _, errors, _, chart = scene.panels
    flat, steep = (layer["y"] for layer in errors.layers if layer["kind"] == "path")
    assert flat == pytest.approx(0.8 ** np.arange(21))
    assert steep == pytest.approx((-0.8) ** np.arange(21))
    assert chart.layers[-1]["y"] == pytest.approx(18 * 0.64 ** chart.layers[-1]["x"])
    assert "both errors by 0.8. This is theory's best; past η = 0.1112" in scene.story[0]["text"]


def test_the_best_rate_and_momentum_are_marked_and_one_click_away():
    state = opened(runs="momentum:0.01:gamma:0", directions="1", **BOWL)
    scene = show(state)
    assert "flat error by 0.98 and the steep one by 0.82" in scene.story[0]["text"]
    marks = [mark["at"] for control in scene.controls for mark in control.get("marks", ())]
    assert marks == pytest.approx([4 / (18**0.5 + 2**0.5) ** 2, 0.25])
    slow, quick = scene, show(state, scene.story[0]["actions"][0]["set"])
    assert links.parameters(state)["runs"] == "momentum:0.125:gamma:0.25"
    assert "both errors by 0.5." in quick.story[0]["text"]
    assert quick.tracks[0].subject.steps < slow.tracks[0].subject.steps / 10


@pytest.mark.parametrize(
    "link", [{"runs": "adam"}, {"noise": "1"}, {"runs": "gd:0.1:schedule:cosine"}], ids=str
)
def test_theory_is_silent_where_it_does_not_hold(link):
    scene = show(opened(directions="1", **BOWL | link))
    assert [panel.id for panel in scene.panels][:3] == ["landscape", "errors", "loss"]
    assert all(layer["kind"] != "guide" for layer in scene.panels[2].layers)


@pytest.mark.parametrize("runs", ["gd:1e300", "gd:1e-300", "qhm:0.1", "nesterov:5", "gd:0.5"])
@pytest.mark.parametrize("link", [{}, {"start": "0,0"}, {"solid": "1", "chart": "plain"}], ids=str)
@pytest.mark.parametrize("surface", ["bowl", "ravine"])
def test_directions_at_the_extremes(runs, link, surface):
    scene = show(opened(surface=surface, runs=runs, directions="1", steps="30", **link))
    assert json.dumps(scene.pack(), allow_nan=False)
    assert scene.panels[2].id == "speeds"


def test_only_a_bowl_offers_its_directions():
    scene = show(opened(surface="rosenbrock", directions="1", steps="5"))
    assert not any("directions" in value for value, _ in scene.bar[0]["options"])
    assert len(scene.panels) == 2


@pytest.mark.parametrize("name", SETUPS)
def test_a_demonstration_is_the_same_from_any_state(name):
    state = opened(surface="kink", noise="2", steps="3", runs="lion", inside="1", solid="1")
    show(state, {"demonstrate": name})
    assert state.link() == opened(**SETUPS[name]).link()


def test_the_two_forms_of_momentum_part_when_the_rate_drops():
    ours, torch = (track.subject.path for track in show(opened(**SETUPS["momenta"])).tracks)
    assert ours[:9] == pytest.approx(torch[:9])
    assert math.dist(ours[9], torch[9]) > 0.1
