import base64

import numpy as np
import pytest

import core
from ui.scenes import charts, figures
from ui.scenes.formula_panel import framed
from ui.scenes.scene import Track

USUAL = ((-3.0, 3.0), (-2.0, 2.0))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e9), (1e60, 0), (1e-60, 0)])
def test_a_surface_keeps_its_shape_at_any_height(scale, offset):
    x = np.linspace(-1, 1, 9)
    bowl = x**2 + x[:, None] ** 2
    figure, _ = figures.surface(x, x, scale * bowl + offset, "xyz")
    z = figure.spec["data"][0]["z"]
    heights = np.frombuffer(base64.b64decode(z["bdata"]), z["dtype"]).astype(float)
    assert (heights - heights.min()) / scale == pytest.approx(bowl.ravel(), abs=1e-5)


def shown(landscape, runs):
    tracks = [Track.of(run, "", "run0") for run in runs]
    return landscape.panel(tracks, runs).figure.spec["layout"]


def holds(view, points):
    low, high = np.transpose(view)
    return bool(((low < points) & (points < high)).all())


@pytest.mark.parametrize(
    ("text", "start"),
    [("x^2/20 + y^2", (-7, 2)), ("(x1^2 + 10x2^2)/2", (10, 1)), ("x^2 + y^2", (0.5, -900))],
)
def test_a_map_holds_the_start_and_the_minimum_with_true_angles(text, start):
    layout = shown(framed(text, USUAL, start), [core.descend(text, start=start, lr=0.05)])
    assert holds([layout["xaxis"]["range"], layout["yaxis"]["range"]], np.array([start, (0, 0)]))
    assert layout["yaxis"]["scaleanchor"] == "x"


def test_two_scales_only_when_asked_for():
    strip = ((-500.0, 500.0), (-1.0, 1.0))
    for view, stretch in ((USUAL, True), (strip, False)):
        landscape = framed("x^2 + y^2", view, (1, 0.5), stretch=stretch)
        assert "scaleanchor" not in shown(landscape, [])["yaxis"]


def test_the_view_follows_a_run_to_its_rest_but_not_to_infinity():
    text = "(x - 40)^2 + (y + 7)^2"
    calm, wild = (core.descend(text, start=(1, 1), lr=lr) for lr in (0.1, 1.1))
    landscape = framed(text, USUAL, (1, 1), runs=[calm, wild])
    assert holds(landscape.view, calm.path)
    assert landscape.goals.points.tolist() == [pytest.approx([40, -7])]
    assert np.ptp(landscape.view) < 100
    assert framed(text, USUAL, (1, 1), runs=[wild]).view == USUAL


def chart(lr, scale):
    run = core.descend("x^2 + 3", start=[1], lr=lr, max_steps=40, stop=core.runs.Stop())
    tracks = [Track.of(run, "", "run0")]
    return charts.loss_panel(tracks, [run.loss], 3.0, scale=scale)


@pytest.mark.parametrize(("scale", "floor"), [("plain", 3), ("log", 0)])
def test_the_chart_has_the_loss_or_its_gap(scale, floor):
    panel = chart(0.1, scale)
    assert panel.layers[0]["y"] == pytest.approx(floor + 0.64 ** np.arange(41), rel=1e-6)
    pressed = [item["set"] for item in panel.controls[0]["items"] if item["pressed"]]
    assert pressed == [{"chart": scale}]


def test_a_log_chart_names_what_its_scale_cannot_hold():
    arrived = chart(0.5, "log")
    axis = arrived.figure.spec["layout"]["yaxis"]
    assert (
        dict(zip(axis["tickvals"], axis["ticktext"], strict=True))[arrived.layers[0]["y"][-1]]
        == "≈ 0"
    )
    assert chart(1.1, "log").layers[0]["values"][-1] == pytest.approx(3 + 1.44**40)
