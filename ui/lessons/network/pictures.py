"""The pictures: the network among its points, the network itself, its loss and its sharpness."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core.findings import Finding
from core.fitting import Problem

from ...scenes import controls, figures, fit_panels, layers, network_layers
from ...scenes.scene import Panel, Spec, Track
from ...settings.network_shape import MOST_LAYERS, MOST_UNITS
from ...settings.state import State
from ...texts import number, t
from . import points

CLASSES = ("negative", "positive")
_TILE = 20  # points along a unit's own picture
_CURVE = 160
_EVEN = 0.03  # a chance this near to a half has no colour to see


def _line(state: State, count: int) -> np.ndarray:
    return np.linspace(-1, 1, count) * points.reach(state)


def _basis(state: State, problem: Problem, side: int) -> np.ndarray:
    """Along the picture for the curve; otherwise over it, row by row."""
    line = _line(state, side)
    places = [line] if points.is_curve(state) else np.meshgrid(line, line)
    frame = points.inputs(state, *(place.ravel() for place in places))
    return problem.design.basis(frame, problem.scaler).reshape(*places[0].shape, -1)


def _axis(title: str, reach: float, scale: float = 1.0, **more: Any) -> Spec:
    ticks: Spec = {"tickvals": [-1, 0, 1], "ticktext": [number(n * scale) for n in (-1, 0, 1)]}
    return figures.axis(title, (-reach, reach), **ticks, **more)


def among_points(state: State, track: Track) -> Panel:
    problem, scale, reach = track.subject.problem, state["scale"], points.reach(state)
    rows, _ = points.table(state)
    held = np.isin(np.arange(len(rows)), problem.design.test)
    if points.is_curve(state):
        model = fit_panels.predictions(
            track, _line(state, _CURVE), _basis(state, problem, _CURVE), "line"
        )
        groups = {"point": np.ones(len(rows), bool)}
        axes = _axis("x₁", reach, scale), _axis("y", max(1.5, 1.1 * abs(rows[:, 1]).max()))
    else:
        side = network_layers.grid_side(problem)
        grid = _line(state, side), _line(state, side), _basis(state, problem, side)
        model = network_layers.regions(track, *grid, CLASSES)
        groups = {colour: rows[:, 2] == k for k, colour in enumerate(CLASSES)}
        square = {"constrain": "domain", "showline": False}
        axes = (
            _axis("x₁", reach, scale, **square),
            _axis("x₂", reach, scale, scaleanchor="x", tickangle=-90 * (scale != 1), **square),
        )
    dots = [
        layers.points(rows[own & part, 0], rows[own & part, 1], colour, hollow=part is held)
        for part in (~held, held)
        for colour, own in groups.items()
    ]
    title = t(f"network.picture.{'held_out' if held.any() else 'points'}")
    panel = Panel("points", figures.flat([], *axes, left=40), [model, *dots], title, title=title)
    panel.pick = layers.pick("point", drag=False, points=[at[:2] for at in state["added"]])
    panel.controls, panel.harmless, panel.weight = _adding(state), True, 0.86
    if points.is_curve(state) and track.subject.run.verdict == "diverged":
        panel.note = t("your_data.picture.flown")
    elif problem.logistic:
        chances = problem.predicted(track.subject.run.path[-1], problem.rows[:, :-1])
        panel.note = t("network.picture.blank") * bool(abs(chances - 0.5).max() < _EVEN)
    return panel


def switch(state: State, name: str, options: Mapping[Any, str], **more: Any) -> Spec:
    """A `controls.choice` that changes no run, so that a preset may undo it without a notice."""
    items = [
        controls.button(label, state.offer({name: value}), pressed=state[name] == value)
        for value, label in options.items()
    ]
    return controls.buttons(name, items, style="segments", **more)


def _adding(state: State) -> list[Spec]:
    """The class that a click adds, and the way back."""
    classes = {k: t(f"network.add.{colour}") for k, colour in enumerate(CLASSES)}
    choice = switch(state, "adding", classes, part="start", description=t("network.add.hint"))
    clear = controls.button(t("network.add.clear"), state.spell(added=()))
    items = [controls.buttons("clear", [clear], part="start")] if state["added"] else []
    if points.is_curve(state):
        return items or [controls.buttons("clear", [], part="start", note=t("network.add.point"))]
    return (
        [choice, *items]
        if items
        else [controls.buttons("clear", [], part="start", note=t("network.add.point"))]
    )


def diagram(state: State, track: Track, cause: Finding | None) -> Panel:
    problem = track.subject.problem
    layer = network_layers.diagram(track, _basis(state, problem, _TILE), problem.names, cause)
    figure = figures.bare()
    description = t("network.picture.layers", sizes=problem.sizes)
    title = t("network.picture.network")
    return Panel(
        "network",
        figure,
        [layer],
        description,
        title=title,
        harmless=True,
        controls=_growing(state),
    )


def _growing(state: State) -> list[Spec]:
    """One layer, or one unit in each layer, more or fewer."""
    hidden = state["hidden"]
    steps = {
        "layer": (hidden[:-1] or hidden, (*hidden, hidden[-1])[:MOST_LAYERS]),
        "unit": [tuple(min(max(n + d, 1), MOST_UNITS) for n in hidden) for d in (-1, 1)],
    }
    return [
        controls.buttons(
            part,
            [
                controls.button(f"{sign} {t(f'network.grow.{part}')}", state.spell(hidden=sizes))
                for sign, sizes in zip("−+", options, strict=True)
            ],
            style="segments",
        )
        for part, options in steps.items()
    ]


def landscape(state: State, tracks: Sequence[Track]) -> Panel:
    """The true loss over the plane in which the paths spread most."""
    fits = [track.subject for track in tracks]
    loss_map = state.remember("map", fits, lambda: fit_panels.LossMap.around(fits))
    panel = loss_map.panel(tracks, state["picture"] == "solid")
    panel.title = t("network.picture.map")
    panel.note = t("network.picture.plane", percent=round(100 * loss_map.plane.explained))
    return panel


def sharpness(state: State, track: Track) -> Panel:
    """Against the sharpness past which the rate of the moment is unstable, where there is one."""
    fit = track.subject
    at, values = fit.sharpness_curve
    curve = np.interp(track.times, track.times[at], values)
    edge = fit.stability_edge
    top = _steady(1.1 * max(edge or 0.0, min(np.nanmax(values), 3 * (edge or np.inf))) or 1.0)
    axes = (
        figures.axis(t("fits.clock.epochs"), (0, track.times[-1] or 1)),
        figures.axis("", (0, top)),
    )
    moving = [layers.path(track, None, curve, dots=False)]
    if edge:
        name = "network.edge.plain" if fit.plan.optimizer.plain else "network.edge.other"
        moving.insert(0, layers.level(edge, t(name, edge=edge)))
    title = t("network.picture.sharpness")
    panel = Panel("sharpness", figures.flat([], *axes), moving, title, title=title)
    panel.note = t("network.edge.watch" if edge else "network.edge.none")
    return panel


def _steady(height: float) -> float:
    """The top of an axis that seldom changes, so that a line is seen to move with the rate."""
    power = 10.0 ** np.floor(np.log10(min(height, 1e300)))
    return float(next((top for top in (1.5 * power, 5 * power) if top >= height), 15 * power))
