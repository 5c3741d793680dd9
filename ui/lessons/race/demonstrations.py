"""Races that are set up to show one method or one idea, each behind a button."""

from collections.abc import Mapping
from typing import Any

from ...scenes import controls
from ...scenes.scene import Spec
from ...settings.kinds import Choice
from ...settings.state import OFFERED, State
from ...texts import t

_WIDE_RAVINE = {"surface": "ravine", "condition": "12"}
_CURVE = {"surface": "own", "f": "e^x - 2x + x^2/4", "view": "-2.5,3", "start": "2.7"}
# Gentle enough for the fitted bowls to be seen: on Rosenbrock's valley they are slivers.
_BEND = {
    "surface": "own",
    "f": "(x - 1)^2/6 + (y - x^2/4)^2",
    "view": "-3.5,3,-2,3",
    "start": "-2.8,0.6",
}
_DROP = "schedule:step:every:8:factor:0.1"

# As in a link.
SETUPS: Mapping[str, Mapping[str, str]] = {
    "directions": _WIDE_RAVINE | {"runs": "gd:0.8,momentum:0.5:gamma:0.1", "directions": "2"},
    "newton": _CURVE | {"runs": "newton:1", "inside": "1"},
    "backtracking": _WIDE_RAVINE | {"runs": "backtracking:3", "inside": "1"},
    "bfgs": _BEND | {"runs": "bfgs:1", "inside": "1"},
    "nelder_mead": {"surface": "rosenbrock", "runs": "nelder_mead:0.5", "inside": "1"},
    "momenta": _WIDE_RAVINE
    | {"runs": f"momentum:0.1:{_DROP},torch_momentum:0.1:{_DROP}", "steps": "40"},
}


def set_up(state: State, _: str, text: str) -> Mapping[str, Any]:
    """The command of the buttons."""
    setup = SETUPS[Choice(SETUPS).read(text)]
    fresh = state.defaults_with({name: state.table[name].kind.read(setup[name]) for name in setup})
    values = {name: fresh[name] for name in state.table["guess"].follows}
    return values | {OFFERED: ",".join(values)}


def fold() -> Spec:
    items = [
        controls.button(t(f"race.demonstration.{name}"), {"demonstrate": name}, watch=True)
        for name in SETUPS
    ]
    groups = [
        (t(f"race.demonstration.{group}"), [controls.buttons(group, some)])
        for group, some in (("on_momentum", [items[0], items[-1]]), ("on_methods", items[1:-1]))
    ]
    return controls.fold("demonstrations", t("race.demonstrations"), groups) | {"harmless": True}
