"""How a remedy, which is arguments of `core`, becomes the settings that its button sends."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from core.schedules import find_schedule

from ..texts import wording
from . import racers
from .state import State

if TYPE_CHECKING:
    from core.fitting import Fit

Values = Mapping[str, Any]

# The arguments whose settings go by another name.
_SETTINGS = {"max_steps": "steps", "maximize": "up", "batch_size": "batch", "skip_rows": "skip"}
# Those that a button's label gives. The visitor is told if any other replaces a value of theirs.
_ON_THE_LABEL = ("lr", "max_steps", "start", "maximize", "scaling", "l2")
_OF_A_RACER = ("optimizer", "lr", "knobs")
# A remedy was tried with these as they are, so they must not change to suit it.
_HELD = ("lr", "knobs", "view", "start", "max_steps", "stop", "tol", "schedule")


def translator(
    state: State,
    *,
    racer: int | None = None,
    fit: "Fit | None" = None,
    names: Mapping[str, str] | None = None,
    convert: Mapping[str, Callable[[Any], Any]] | None = None,
) -> wording.Translate:
    """For `wording.remedies`. A remedy gets no button if the page lacks a setting that it needs.

    racer: the place in the setting `runs` of the run that is to be mended.
    fit: that run, on a page that cannot leave a choice to `core` and needs it as a number.
    names: the settings of arguments, where the page has its own names for them.
    convert: turns an argument's value into its setting's, where the two differ.
    """
    if state.dragging:  # the buttons would be gone before anyone could press them
        return wording.no_remedies
    settings = _SETTINGS | dict(names or {})
    its_own = [] if racer is None else list(state["runs"][racer].arguments)
    settings |= dict.fromkeys(its_own, "runs")
    converters = {"stop": lambda _: "auto", "knobs": lambda knobs: knobs or {}, **(convert or {})}

    def setting(argument: str) -> str:
        return settings.get(argument, argument)

    def translate(changes: Values) -> Mapping[str, str] | None:
        if any(setting(name) not in state.table for name in changes):
            return None
        given = {**changes, **(_as_numbers(fit, changes) if fit else {})}
        given |= {name: turn(given[name]) for name, turn in converters.items() if name in given}
        values = {
            name: state[name]
            for name in map(setting, _HELD)
            if name in state.table and (state.table[name].suits or name in _OF_A_RACER)
        }
        values |= {setting(name): given[name] for name in given if setting(name) in state.table}
        if racer is not None:
            own = {name: given[name] for name in its_own if name in given}
            if "schedule" in own:
                own["schedule"] = find_schedule(own["schedule"])
            mended = replace(state["runs"][racer], **own)
            mended = replace(mended, lr=mended.lr or 0.0)  # a racer's way to leave it to `core`
            values["runs"] = racers.changed(state["runs"], racer, mended)
        named = [setting(name) for name in _ON_THE_LABEL if changes.get(name) is not None]
        return state.offer(values, named)

    return translate


def _as_numbers(fit: "Fit", changes: Values) -> Values:
    from core.fitting.report.previews import settings_after  # it brings pandas

    after = settings_after(fit, changes)
    if changes.get("start", ()) is None:
        after["start"] = (0.0,) * fit.problem.size
    return after
