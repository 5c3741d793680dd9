"""The settings of the maps, their controls, and what a click or a key on a map changes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from core.landscapes.rate_bands import useful_rates
from core.maps.outcomes import BasinMap, Cell
from core.optimizers.table import OPTIMIZERS, find_optimizer

from ...scenes import charts, controls
from ...scenes.formula_panel import Landscape
from ...scenes.scene import Spec
from ...settings import formula_runs, racers, surface_choice
from ...settings.formula_runs import Values
from ...settings.kinds import ANY_NUMBER, KNOBS, RATE, Choice, Number, Setting, Several
from ...settings.racers import Racer
from ...settings.state import Command, State
from ...texts import t
from . import computing
from .picture import Picture

_NAME = Choice(tuple(OPTIMIZERS))
_PLACE = Several(ANY_NUMBER, 2, 2)
_CELL = Several(Number(0, 1000, whole=True), 2, 2)


def suits(optimizer: str, values: Values) -> bool:
    """The map of momentum needs an optimizer that has some."""
    return values["map"] != "stability" or OPTIMIZERS[optimizer].coasts


def _suited(optimizer: str, values: Values) -> str:
    return optimizer if suits(optimizer, values) else "momentum"


_LANDSCAPE = surface_choice.settings("himmelblau")


def _rate(values: Values) -> float:
    """The opening map has enough momentum to throw runs from one basin into another."""
    opening = (values["surface"], values["optimizer"]) == ("himmelblau", "momentum")
    return 0.002 if opening else surface_choice.rate_for(values, values["optimizer"])


def _start(values: Values) -> Any:
    """The opening run is one of those: it sails past the nearest minimum."""
    opening = values["surface"] == "himmelblau"
    return (2.205, 4.093) if opening else _LANDSCAPE["start"].default_for(values)


SETTINGS = {
    **charts.setting("log"),
    "map": Setting(Choice(computing.KINDS), "basins"),
    **_LANDSCAPE,
    "start": replace(_LANDSCAPE["start"], default=_start),
    "rows": Setting(
        Several(_NAME, 1, len(OPTIMIZERS)), racers.OPENING, linked=lambda s: s["map"] == "rates"
    ),
    "optimizer": Setting(_NAME, "momentum", ("map",), adapt=_suited),
    "lr": Setting(RATE, _rate, follows=("surface",), suits=("f", "variables", "optimizer")),
    "knobs": KNOBS,
}


def _kept_rows(state: State) -> dict[str, Any]:
    """A row that came with the optimizer on show stays when another is chosen."""
    return {"rows": computing.rows(state)} if state["map"] == "rates" else {}


def _of_cell(state: State, picture: Picture, cell: Cell) -> dict[str, Any]:
    """The settings that describe the run of a cell."""
    run = picture.outcomes.settings(*cell)
    if isinstance(picture.outcomes, BasinMap):
        return {"start": tuple(run["start"])}
    knobs = Racer(run["optimizer"], run["lr"]).turned(run["knobs"]).knobs
    return {"optimizer": run["optimizer"], "lr": run["lr"], "knobs": knobs, **_kept_rows(state)}


def _click(state: State, _: str, text: str) -> Mapping[str, Any]:
    picture = computing.picture(state)
    return _of_cell(state, picture, picture.cell_at(*_PLACE.read(text)))


def _arrow(state: State, origin: str, text: str) -> Mapping[str, Any]:
    """One cell on. A key sends a place a few pixels from the cell at which the marker was drawn."""
    picture = computing.picture(state)
    last = np.array(picture.outcomes.codes.shape) - 1
    (x, y), (row, column) = _PLACE.read(text), np.minimum(_CELL.read(origin), last)
    leads = np.array([picture.y.lead(y, row), picture.x.lead(x, column)])
    move = np.sign(leads) * (np.arange(2) == abs(leads).argmax())
    row, column = np.clip(picture.outcomes.nearest(state) + move, 0, last).astype(int)
    return _of_cell(state, picture, (row, column))


def _add(state: State, _: str, text: str) -> Mapping[str, Any]:
    names = OPTIMIZERS if text == "all" else [find_optimizer(text).name]
    return {"rows": tuple(dict.fromkeys((*computing.rows(state), *names)))}


def _remove(state: State, _: str, text: str) -> Mapping[str, Any]:
    rows = tuple(name for name in computing.rows(state) if name != text) or computing.rows(state)
    return {
        "rows": rows,
        "optimizer": state["optimizer"] if state["optimizer"] in rows else rows[0],
    }


def _turn(state: State, knob: str, text: str) -> Mapping[str, Any]:
    racer = Racer(state["optimizer"], state["lr"], state["knobs"])
    return {"knobs": racer.turned({knob: ANY_NUMBER.read(text)}).knobs}


COMMANDS: dict[str, Command] = {
    "cell": _click,
    "arrow": _arrow,
    "choose": lambda state, _, text: {"optimizer": _NAME.read(text), **_kept_rows(state)},
    "add": _add,
    "remove": _remove,
    "knob": _turn,
    **formula_runs.COMMANDS,
}


def beside(state: State, landscape: Landscape, colour: str) -> list[Spec]:
    """The controls next to the map."""
    kinds = {kind: t(f"maps.kind.{kind}") for kind in computing.KINDS}
    offered = computing.rows(state) if state["map"] == "rates" else OPTIMIZERS
    names = {name: t(f"optimizer.{name}.name") for name in offered if suits(name, state)}
    if state["map"] == "basins":
        guide = landscape.guide if OPTIMIZERS[state["optimizer"]].plain else None
        own = useful_rates(landscape.formula, landscape.view, state["optimizer"], state["up"])
        low, high = own or racers.ANY_RATE
        span = min(low, state["lr"]), max(high, state["lr"])
        rate = controls.rate("lr", t("control.rate"), state["lr"], colour, guide, span)
    else:  # the map itself is the slider
        rate = controls.field(state, "lr", t("control.rate"), part="rates")
    return [
        controls.choice(state, "map", kinds, description=t("maps.which")),
        *surface_choice.picker(state),
        controls.select("choose", t("maps.optimizer"), state["optimizer"], names),
        rate,
    ]


def more(state: State) -> Spec:
    fold = formula_runs.more(state, *surface_choice.shapers(state), formula_runs.start_field(state))
    items = controls.knobs("knob", OPTIMIZERS[state["optimizer"]].settle(state["knobs"]))
    if state["map"] == "rates":
        names = {name: t(f"optimizer.{name}.name") for name in computing.rows(state)}
        options = {"": t("maps.remove"), **names}
        remover = controls.select("remove", "", "", options, description=t("maps.remove"))
        items += [racers.adder(), *([remover] if len(names) > 1 else [])]
    if items:
        fold["groups"].insert(
            0, {"id": "optimizer", "title": t("maps.optimizer"), "controls": items}
        )
    return fold
