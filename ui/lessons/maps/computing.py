"""From the settings to their map, which is computed once for everyone who asks for it."""

from typing import Any

from core.maps.outcomes import basin_map, momentum_knob, rate_map, stability_map
from core.race.entrants import Entrant
from core.runtime.budget import Progress

from ...scenes.shared_cache import SHARED
from ...settings import formula_runs, surface_choice
from ...settings.state import State
from .picture import Picture

_MAKERS: dict[str, Any] = {"basins": basin_map, "rates": rate_map, "stability": stability_map}
KINDS = tuple(_MAKERS)
# Cells along a side while a control is held and the map changes with it.
COARSE = {"basins": 56, "rates": 50, "stability": 25}
_BYTES_A_CELL = 30  # of a picture, with its figure


def _arguments(state: State) -> dict[str, Any]:
    """All that the map depends on, which leaves out whatever a click on it sets."""
    text = surface_choice.formula_of(state)
    shared = {
        "formula": text,
        "view": formula_runs.view_of(state, text),
        **formula_runs.arguments(state),
    }
    optimizer, knobs = state["optimizer"], dict(state["knobs"])
    if state["map"] == "rates":
        entrants = [Entrant(name, knobs if name == optimizer else {}) for name in rows(state)]
        return shared | {"entrants": entrants}
    if state["map"] == "stability":
        knobs.pop(momentum_knob(optimizer), None)
        return shared | {"optimizer": optimizer, "knobs": knobs}
    del shared["start"]
    return shared | {"optimizer": optimizer, "knobs": knobs, "lr": state["lr"]}


def rows(state: State) -> tuple[str, ...]:
    """The optimizers of the map of rates: the one on show is always among them."""
    return tuple(dict.fromkeys((*state["rows"], state["optimizer"])))


def picture(state: State, progress: Progress | None = None) -> Picture:
    kind, arguments = state["map"], _arguments(state)
    key = kind, repr(arguments)

    def make(report: Progress | None, **size: int) -> Picture:
        return Picture(_MAKERS[kind](**arguments, **size, progress=report))

    # The visitor holds it too, so that a click never finds it gone from the shared cache.
    held: dict[str, Picture] = state.remember("map", key, dict)
    if "fine" not in held:
        if state.dragging and SHARED.peek(key) is None:
            if "coarse" not in held:
                held["coarse"] = make(progress, n=COARSE[kind])
            return held["coarse"]
        held["fine"] = SHARED.get(key, make, progress, _size)
    return held["fine"]


def _size(picture: Picture) -> int:
    return _BYTES_A_CELL * picture.outcomes.codes.size
