"""The race's settings and its questions."""

from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any

import core
from core.landscapes.surfaces import SURFACES
from core.race.tuning import STEPS

from ...scenes import charts
from ...settings import formula_runs, questions, racers, surface_choice
from ...settings.formula_runs import Values
from ...settings.kinds import Flag, Maybe, Number, Setting
from ...settings.questions import Question
from ...settings.racers import Racer
from ...settings.state import State
from . import demonstrations, knobs


def _opening(values: Values) -> tuple[Racer, ...]:
    return tuple(Racer(name, surface_choice.rate_for(values, name)) for name in racers.OPENING)


def _rerated(field: tuple[Racer, ...], values: Values) -> tuple[Racer, ...]:
    return tuple(
        replace(racer, lr=surface_choice.rate_for(values, racer.optimizer)) for racer in field
    )


_LANDSCAPE = surface_choice.settings("ravine")
CONDITIONS = tuple(name for name in _LANDSCAPE if name not in ("solid", "stretch"))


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


LOOKS = ("inside", "directions")  # each setting holds the number of the racer that is looked at
_RACER = Maybe(Number(1, racers.MOST, whole=True), "off")
_TABLE = {
    **_LANDSCAPE,
    "runs": Setting(
        racers.SCHEDULED_KIND, _opening, adapt=_rerated, **surface_choice.OF_THE_LANDSCAPE
    ),
    "fair": Setting(Flag(), False, CONDITIONS, linked=lambda s: s["fair"]),
    "tune": Setting(Flag(), _needs_tuning, ("fair",), linked=False),
    **{look: Setting(_RACER, None, linked=itemgetter(look)) for look in LOOKS},
    "digits": Setting(Flag(), False, linked=itemgetter("digits")),
}


def _look_closer(state: State, _: str, text: str) -> Mapping[str, Any]:
    """`text` is "off", or a look and a racer's number: "inside:2"."""
    chosen, _, number = text.partition(":")
    return {look: _RACER.read(number) if look == chosen else None for look in LOOKS}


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
SETTINGS = questions.settings(_TABLE, QUIZ) | {"sliders": knobs.SLIDERS} | charts.setting("log")
COMMANDS = (
    racers.commands(surface_choice.rate_for)
    | {"closer": _look_closer, "demonstrate": demonstrations.set_up}
    | knobs.COMMANDS
    | formula_runs.COMMANDS
    | questions.commands(QUIZ)
)
