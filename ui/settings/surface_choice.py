"""The choice of landscape for a race or a map: a built-in surface, or one's own function."""

from collections.abc import Callable
from typing import Any

from core.formula import parse
from core.landscapes.rate_bands import opening_rate
from core.landscapes.surfaces import SURFACES

from ..scenes import controls
from ..scenes.scene import Spec
from ..texts import t
from . import constants, formula_runs
from .formula_runs import Values
from .kinds import Choice, Flag, Number, Setting
from .state import State

OWN = "own"
# Another surface is another experiment, but an edit of one's own function is not.
OF_THE_LANDSCAPE: dict[str, Any] = {"follows": ("surface",), "suits": constants.FUNCTION}


def formula_of(values: Values) -> str:
    if values["surface"] == OWN:
        return constants.formula_text(values)
    surface = SURFACES[values["surface"]]
    return surface.text(**{name: values[name] for name in surface.parameters})


def _opening(values: Values) -> dict[str, Any]:
    if values["surface"] == OWN:
        view, start = formula_runs.suggested(formula_of(values), values["up"])
        return {"view": view, "start": start, "steps": 500, "rates": {}}
    return vars(SURFACES[values["surface"]])


def rate_for(values: Values, optimizer: str) -> float:
    """The rate that an optimizer opens with on this landscape."""
    opening = _opening(values)
    return opening["rates"].get(optimizer) or opening_rate(
        parse(formula_of(values)), opening["view"], opening["start"], optimizer, values["up"]
    )


def _on(surface: str) -> Callable[[Values], bool]:
    return lambda values: bool(values["surface"] == surface)


def settings(surface: str) -> dict[str, Setting]:
    """The table of settings, opening on `surface`."""
    parameters = {
        name: Setting(Number(knob.low, knob.high), knob.default, linked=_on(owner))
        for owner, entry in SURFACES.items()
        for name, knob in entry.parameters.items()
    }
    return {
        "surface": Setting(Choice((*SURFACES, OWN)), surface),
        **constants.settings("sin(x)cos(y) + (x² + y²)/10", linked=_on(OWN)),
        **parameters,
        "up": Setting(Flag(), False, follows=("surface",)),
        "view": Setting(
            formula_runs.SPANS,
            lambda s: formula_runs.flattened(_opening(s)["view"]),
            **OF_THE_LANDSCAPE,
        ),
        "start": Setting(formula_runs.POINT, lambda s: _opening(s)["start"], **OF_THE_LANDSCAPE),
        "steps": Setting(
            formula_runs.STEPS, lambda s: _opening(s)["steps"], suits=("surface", "f")
        ),
        "stop": Setting(formula_runs.STOP, "auto"),
        "tol": Setting(formula_runs.TOLERANCE, 1e-8, linked=formula_runs.has_tolerance),
        **formula_runs.DETAILS,
    }


def picker(state: State) -> list[Spec]:
    """The list of landscapes, and the box for a function when that is chosen."""
    names = {name: t(f"surface.{name}.name") for name in (*SURFACES, OWN)}
    choice = controls.select("surface", t("control.landscape"), state["surface"], names)
    return [choice, *(formula_runs.formula_rows(state) if state["surface"] == OWN else [])]


def shapers(state: State) -> list[Spec]:
    """A slider for each parameter of the surface; for one's own, the choice of constants."""
    if state["surface"] == OWN:
        return constants.chooser(state)
    return [
        controls.slider(
            name,
            t(f"surface.{state['surface']}.{name}"),
            state[name],
            (knob.low, knob.high),
            log=knob.low > 0,
            whole=True,
        )
        for name, knob in SURFACES[state["surface"]].parameters.items()
    ]
