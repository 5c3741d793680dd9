"""The scene: the map, the chosen run on its landscape, and that run's loss."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import core

from ...scenes import charts, layers
from ...scenes.scene import Panel, Scene, Spec, Track
from ...settings import formula_runs, racers, remedies
from ...settings.state import State
from ...texts import refusal, t, wording
from . import settings
from .run import Result


def scene(state: State, result: Result) -> Scene:
    landscape, picture = result.landscape, result.picture
    label, colour, dashed = racers.look(state["optimizer"])
    runs = [result.run] if isinstance(result.run, core.Run) else []
    tracks = [Track.of(run, label, colour, dashed) for run in runs]
    chosen = landscape.panel(tracks, runs, state["solid"])
    chosen.place, chosen.weight = "side", 1.9
    chosen.title = t("maps.chosen" if picture.outcomes.covers(state) else "maps.chosen_outside")
    losses, best = [run.loss for run in runs], landscape.best_loss(runs)
    chart = charts.loss_panel(tracks, losses, best, maximize=state["up"], scale=state["chart"])
    return Scene(
        tracks,
        [_map_panel(state, result), chosen, chart],
        t(f"maps.watch.{state['map']}", goal=picture.goal),
        story=[_story(state, result)],
        controls=settings.beside(state, landscape, colour),
        bar=formula_runs.dimension_switch(state, landscape),
        folds=[settings.more(state)],
        layout="maps",
    )


def _map_panel(state: State, result: Result) -> Panel:
    picture, (row, column) = result.picture, result.cell
    figures = dict(picture.summary.figures)
    for name, key in (("optimizer", "optimizer.{}.name"), ("verdict", "verdict.{}")):
        if name in figures:
            figures[name] = t(key.format(figures[name]))
    shows = wording.words(replace(picture.summary, figures=figures))
    marker = layers.handle(f"arrow:{row},{column}", picture.place_of(result.cell), t("maps.marker"))
    return Panel(
        "map",
        picture.figure,
        [],
        t("maps.picture", kind=t(f"maps.kind.{state['map']}")),
        note=shows,
        pick=layers.pick("cell"),
        handles=[marker | {"id": "marker"}],  # the same button throughout, so it keeps the focus
    )


def _story(state: State, result: Result) -> Spec:
    if isinstance(result.run, core.InputError):
        verdict = "left_domain" if result.run.kind == "run.start_undefined" else "diverged"
        return wording.sentence(refusal(result.run), verdict)

    translate = remedies.translator(state)

    def if_suited(changes: Mapping[str, Any]) -> Mapping[str, str] | None:
        suited = settings.suits(changes.get("optimizer", state["optimizer"]), state)
        return translate(changes) if suited else None

    return wording.explain(result.run, translate if state.dragging else if_suited)
