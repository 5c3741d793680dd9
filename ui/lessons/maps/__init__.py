"""Maps of outcomes. The run on show is always that of one cell, so it ends as its colour says."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import core
from core import map_findings
from core.compiled import Progress
from core.maps import NOT_RUN, Cell
from core.runs import VERDICTS

from ... import charts, descents, grounds, layers, racers, verdicts
from ...scene import Panel, Scene, Spec, Track
from ...state import State
from ...terrain import Terrain
from ...texts import refusal, t
from . import atlas, choices
from .choices import COMMANDS, SETTINGS
from .picture import Picture

__all__ = ["COMMANDS", "SETTINGS", "Result", "run", "scene"]


@dataclass(frozen=True)
class Result:
    land: Terrain
    picture: Picture
    cell: Cell
    run: core.Run | core.InputError  # a start outside the domain has a cell, but no run


def run(state: State, progress: Progress | None = None) -> Result:
    picture = atlas.picture(state, progress)
    cell = picture.outcomes.nearest(state)
    if not state.dragging:
        state.set(**choices.of_cell(picture, cell), rows=_rows(state))
    land = descents.terrain_of(state, grounds.formula_of(state))
    outcome = state.remember("run", (picture, cell), lambda: _descend(picture, cell, progress))
    return Result(land, picture, cell, outcome)


def _rows(state: State) -> tuple[str, ...]:
    """A row that came with the optimizer on show stays when another is clicked."""
    return atlas.rows(state) if state["map"] == "rates" else tuple(state["rows"])


def _descend(picture: Picture, cell: Cell, progress: Progress | None) -> core.Run | core.InputError:
    try:
        run = core.descend(**picture.outcomes.settings(*cell), progress=progress)
    except core.InputError as error:
        return error.with_traceback(None)
    remedies = map_findings.remedies(picture.outcomes, cell, run)
    return replace(run, finding=replace(run.finding, remedies=remedies))


def scene(state: State, result: Result) -> Scene:
    land, picture = result.land, result.picture
    label, colour, dashed = racers.look(state["optimizer"])
    runs = [result.run] if isinstance(result.run, core.Run) else []
    tracks = [Track.of(run, label, colour, dashed) for run in runs]
    ground = land.panel(tracks, runs, state["solid"])
    ground.title = t("maps.chosen")
    losses, best = [run.loss for run in runs], land.best_loss(runs)
    chart = charts.loss_panel(tracks, losses, best, maximize=state["up"], place="stage")
    return Scene(
        tracks,
        [_map_panel(state, result), ground, chart],
        t(f"maps.watch.{state['map']}", goal=picture.goal),
        story=[_story(state, result)],
        controls=choices.beside(state, land, colour),
        bar=descents.dimension_switch(state, land),
        folds=[choices.more(state)],
        layout="maps",
    )


def _map_panel(state: State, result: Result) -> Panel:
    picture, (row, column) = result.picture, result.cell
    figures = dict(picture.summary.figures)
    for name, key in (("optimizer", "optimizer.{}.name"), ("verdict", "verdict.{}")):
        if name in figures:
            figures[name] = t(key.format(figures[name]))
    shows = verdicts.words(replace(picture.summary, figures=figures))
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
        code = result.picture.outcomes.codes[result.cell]
        return verdicts.sentence(refusal(result.run), None if code == NOT_RUN else VERDICTS[code])

    def translate(changes: Mapping[str, Any]) -> Mapping[str, str]:
        own = {name: changes.get(name, state[name]) for name in ("optimizer", "lr", "knobs")}
        return descents.spelled(state, changes, **own)

    return verdicts.explain(result.run, translate)
