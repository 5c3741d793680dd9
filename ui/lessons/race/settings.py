"""The race's settings and its questions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import core
from core.landscapes.surfaces import SURFACES
from core.race.tuning import STEPS

from ...settings import formula_runs, questions, racers, surface_choice
from ...settings.formula_runs import Values
from ...settings.kinds import Flag, Maybe, Number, Setting
from ...settings.questions import Question
from ...settings.racers import Racer
from . import knobs


def _opening(values: Values) -> tuple[Racer, ...]:
    return tuple(Racer(name, surface_choice.rate_for(values, name)) for name in racers.OPENING)


def _rerated(field: tuple[Racer, ...], values: Values) -> tuple[Racer, ...]:
    return tuple(
        replace(racer, lr=surface_choice.rate_for(values, racer.optimizer)) for racer in field
    )


_LANDSCAPE = surface_choice.settings("ravine")
CONDITIONS = tuple(name for name in _LANDSCAPE if name != "solid")


def fair_conditions(values: Values) -> dict[str, Any]:
    """A fair race has a constant rate, no noise, the usual stop rule, and a record of each step."""
    plain = {name: _LANDSCAPE[name].default for name in ("stop", "schedule", "noise")}
    if any(racer.schedule for racer in values["runs"]):
        plain["runs"] = tuple(replace(racer, schedule=None) for racer in values["runs"])
    return plain | {"steps": min(values["steps"], int(STEPS.high))}


def is_fair(values: Values) -> bool:
    return all(values[name] == value for name, value in fair_conditions(values).items())


def _needs_tuning(values: Values) -> bool:
    """A link that the page wrote holds its best rates. One typed by hand may just ask for them."""
    return bool(values["fair"] and (values["runs"] == _opening(values) or not is_fair(values)))


_TABLE = {
    **_LANDSCAPE,
    "runs": Setting(
        racers.SCHEDULED_KIND, _opening, adapt=_rerated, **surface_choice.OF_THE_LANDSCAPE
    ),
    "fair": Setting(Flag(), False, CONDITIONS, linked=lambda s: s["fair"]),
    "tune": Setting(Flag(), _needs_tuning, ("fair",), linked=False),
    "inside": Setting(
        Maybe(Number(1, racers.MOST, whole=True), "off"), None, linked=lambda s: bool(s["inside"])
    ),
}


def _lowest(runs: Mapping[int, core.Run]) -> str:
    return str(min(runs.values(), key=lambda run: run.loss[-1]).settings["optimizer"])


def _first(runs: Mapping[int, core.Run]) -> str:
    return str(min(runs.values(), key=lambda run: run.steps).settings["optimizer"])


def _pair(surface: str, *names: str) -> dict[str, Any]:
    field = tuple(Racer(name, SURFACES[surface].rates[name]) for name in names)
    return {"surface": surface, "runs": field}


QUIZ = {
    "ravine": Question(_pair("ravine", "gd", "momentum"), ("gd", "momentum"), _first),
    "trap": Question(_pair("trap", "gd", "momentum"), ("gd", "momentum"), _lowest),
    "plateau": Question(_pair("plateau", "gd", "adam"), ("gd", "adam"), _lowest),
}
SETTINGS = questions.settings(_TABLE, QUIZ) | {"sliders": knobs.SLIDERS}
COMMANDS = (
    racers.commands(surface_choice.rate_for)
    | knobs.COMMANDS
    | formula_runs.COMMANDS
    | questions.commands(QUIZ)
)
