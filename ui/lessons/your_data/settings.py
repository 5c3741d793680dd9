"""The page's table of settings, and how a remedy becomes a change of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from core import fitting
from core.fitting.data.columns import likely_positive
from core.fitting.data.suggestion import Suggestion

from ...scenes import charts
from ...settings import formula_runs, network_shape, racers, remedies, schedules
from ...settings.kinds import SEED, Choice, Flag, Maybe, Number, Setting, Several
from ...settings.racers import Racer
from ...settings.state import FILE, OFFERED, UNCHOSEN, Command, State
from ...texts import wording
from ...uploads import awaiting
from ...uploads.sources import Source, SourceKind, sample

Values = Mapping[str, Any]

AUTOMATIC = 0.0  # a racer's rate, while it is left to `core`
VIEWS = ("fit", "residuals")
# What a network opens with. It can fit any rows, so only rows held out tell how good it is.
NETWORK: Values = {"hidden": (16,), "l2": 0.003, "test": 0.25, "optimizer": "adam"}

_COLUMN = Number(1, 10_000, whole=True)
_COUNT = Number(1, 10**9, whole=True)
_ROW = Number(0, 10**9, whole=True)
# What a sample opens with, where that is not what would be suggested.
_OPENINGS: dict[str, Values] = {"houses": {"features": (1,)}, "harvest": {"degree": 2}}
# Of each visitor's table. Only its first problem tells whether plain descent would settle.
OPENING_OPTIMIZER: WeakKeyDictionary[Source, str] = WeakKeyDictionary()


class Text:
    """A label from the table. `core` checks that there is such a one."""

    def read(self, text: str) -> str:
        return text

    def write(self, value: str) -> str:
        return value


class _YesOrNo:
    """Spelled as a `Flag`, but no mode that ends with the table: it is the visitor's to keep."""

    read, write = Flag().read, Flag().write


class _RacerKind:
    """As in the race, but the rate may be left out or `auto`: `gd:auto,momentum:0.1:gamma:0.8`."""

    def read(self, text: str) -> Racer:
        name, rate, *knobs = text.split(":") if ":" in text else (text, "auto")
        if rate != "auto":
            return racers.RacerKind().read(text)
        return replace(racers.RacerKind().read(":".join([name, "1", *knobs])), lr=AUTOMATIC)

    def write(self, racer: Racer) -> str:
        name, rate, *knobs = racers.RacerKind().write(racer).split(":")
        return ":".join([name, rate if racer.lr else "auto", *knobs])


def _suggested(values: Values) -> Suggestion:
    suggestion: Suggestion = values["data"].suggestion(values["target"])
    return suggestion


def _opening(values: Values) -> Values:
    """A sample's own settings, which suit only the target that it opens with."""
    return _OPENINGS.get(values["data"].sample, {}) if values["target"] == _target(values) else {}


def _target(values: Values) -> int:
    return int(values["data"].numbers([values["data"].suggestion().target])[0])


def suggested_features(values: Values) -> tuple[int, ...]:
    return tuple(values["data"].numbers(_suggested(values).features))


def _features(values: Values) -> tuple[int, ...]:
    return _opening(values).get("features") or suggested_features(values)


def _positive(values: Values) -> str:
    classes = values["data"].classes(values["target"]) if values["model"] == "logistic" else ()
    return likely_positive(classes) if classes else ""


def _class(values: Values) -> int:
    classes = values["data"].classes(values["target"]) if values["positive"] else ()
    return classes.index(values["positive"]) + 1 if values["positive"] in classes else 1


def line_l2(values: Values) -> float:
    return _suggested(values).l2 if values["model"] == _suggested(values).model else 0.0


def _l2(values: Values) -> Any:
    return NETWORK["l2"] if values["hidden"] else line_l2(values)


def _runs(values: Values) -> tuple[Racer, ...]:
    for_a_line = OPENING_OPTIMIZER.get(values["data"], "gd")
    return (Racer(NETWORK["optimizer"] if values["hidden"] else for_a_line, AUTOMATIC),)


def _never(_: Values) -> bool:
    return False


_OF_THE_WEIGHTS = ("target", "features", "model", "degree", "cross_terms", "hidden")
_TABLE = {
    "target": Setting(_COLUMN, _target, suits=("data",)),
    "features": Setting(Several(_COLUMN, 1, 600), _features, ("target",), suits=("data",)),
    "model": Setting(
        Choice(fitting.MODELS), lambda s: _suggested(s).model, ("target",), suits=("data",)
    ),
    "positive": Setting(
        Text(),
        _positive,
        ("target", "model"),
        suits=("data",),
        linked=lambda s: s["positive"] and s["data"].sample,
    ),
    # A link gives a class of the visitor's own table by its number: its name is theirs.
    "class": Setting(
        _COLUMN, _class, ("positive",), linked=lambda s: s["positive"] and awaiting.is_own(s)
    ),
    "degree": Setting(
        Number(1, 12, whole=True), lambda s: _opening(s).get("degree", 1), suits=("target",)
    ),
    "cross_terms": Setting(_YesOrNo(), False, linked=lambda s: s["cross_terms"]),
    "fill_gaps": Setting(
        _YesOrNo(),
        lambda s: _suggested(s).fill_gaps,
        suits=("data", "target"),
        linked=lambda s: s["fill_gaps"] or _suggested(s).fill_gaps,
    ),
    "hidden": Setting(network_shape.hidden(0), (), linked=lambda s: s["hidden"]),
    "activation": Setting(network_shape.ACTIVATION, "tanh", linked=lambda s: s["hidden"]),
    "scaling": Setting(Choice(fitting.SCALINGS), "standard"),
    "loss": Setting(Choice(fitting.LOSSES), "mse"),
    "l2": Setting(Number(0, 1e12), _l2, suits=("data", "target", "model", "hidden")),
    "test": Setting(
        Number(0, 0.9), lambda s: NETWORK["test"] * bool(s["hidden"]), suits=("hidden",)
    ),
    "seed": Setting(SEED, 0),
    "skip": Setting(Several(_ROW, 0, 200), (), ("data",), linked=lambda s: s["skip"]),
    "runs": Setting(Several(_RacerKind(), 1, racers.MOST), _runs, suits=("data", "hidden")),
    "batch": Setting(Maybe(_COUNT, "all"), None),
    "schedule": Setting(Maybe(schedules.SETTING.kind), None),
    "epochs": Setting(Maybe(_COUNT), None),
    "stop": Setting(formula_runs.STOP, "auto"),
    "tol": Setting(formula_runs.TOLERANCE, 1e-8, linked=formula_runs.has_tolerance),
    "start": Setting(Maybe(Several(Number(), 1, 1000), "0"), None, _OF_THE_WEIGHTS),
    "focus": Setting(Number(1, racers.MOST, whole=True), 1, linked=lambda s: len(s["runs"]) > 1),
    # The prediction form: (column, value) for each box that has been filled in.
    "asked": Setting(Several(Text(), 0, 0), (), linked=_never),
}
_VIEW = {
    "view": Setting(Choice(VIEWS), "fit"),
    "solid": Setting(Flag(), False),
    "map": Setting(Flag(), False, linked=lambda s: s["map"]),  # of the loss, beside the model
    "more": Setting(Flag(), False, linked=lambda s: s["more"]),  # controls, beside the picture
    **charts.setting("plain"),
}


def _of_a_table(setting: Setting) -> Setting:
    """Each table has its own value of it, which comes back with that table."""
    return replace(setting, follows=("columns", *setting.follows))


SETTINGS = {
    "data": Setting(SourceKind(), lambda _: sample("houses"), linked=lambda s: s["data"].sample),
    FILE: awaiting.SETTING,
    # Unlike `data`, it stays the same when a file is only read another way.
    "columns": Setting(Choice(()), lambda s: s["data"].columns_key, ("data",), linked=_never),
    **{name: _of_a_table(setting) for name, setting in _TABLE.items()},
    **_VIEW,
}


def _toggle(state: State, _: str, text: str) -> Values:
    chosen = set(state["features"]) ^ {int(_COLUMN.read(text))}
    return {"features": tuple(sorted(chosen))}


def _choose(state: State, _: str, text: str) -> Values:
    if text == "suggested":
        return {"features": suggested_features(state)}
    if text == "several":
        return {"more": True}
    if text == "all":
        return {"features": state["data"].numbers(state["data"].suggestion(state["target"]).usable)}
    return {"features": (int(_COLUMN.read(text)),)} if text else {}


def _choose_table(state: State, _: str, text: str) -> Values:
    if text == "own":
        return awaiting.COMMANDS["own"](state, "", "")
    return {"data": SourceKind().read(text)}


def _ask_number(state: State, column: str, text: str) -> Values:
    return _ask(state, column, state["data"].read_number(text))


def _ask(state: State, column: str, value: float | str) -> Values:
    columns = Number(1, len(state["data"].names), whole=True)
    asked = {**dict(state["asked"]), int(columns.read(column)): value}
    return {"asked": tuple(asked.items())}


def _reset(state: State, *_: str) -> Values:
    """Back to the choices that the page would make, for the same question."""
    fresh = state.defaults_with({})
    names = ("scaling", "batch", "schedule", "epochs", "stop", "start")
    field = tuple(replace(racer, lr=AUTOMATIC) for racer in state["runs"])
    return {name: fresh[name] for name in names} | {"runs": field}


def _turn_schedule(state: State, knob: str, text: str) -> Values:
    return schedules.COMMANDS["schedule_knob"](state, knob, text) if state["schedule"] else {}


COMMANDS: dict[str, Command] = {
    **awaiting.COMMANDS,
    **racers.commands(lambda *_: AUTOMATIC),
    "schedule_knob": _turn_schedule,
    "toggle": _toggle,
    "choose": _choose,
    "table": _choose_table,
    "ask_number": _ask_number,
    "ask_class": _ask,
    "reset": _reset,
}


def translator(state: State, index: int) -> wording.Translate:
    """Turns arguments of `core.fit`, meant for the racer at `index`, into settings."""
    offer = remedies.translator(state, racer=index, convert={"features": state["data"].numbers})
    if offer is wording.no_remedies:
        return offer

    def translate(changes: Values) -> Mapping[str, str] | None:
        """What a remedy changes comes back with the table, as the visitor's own values do."""
        if (sent := offer(changes)) is None:
            return None

        def needs_no_keeping(name: str) -> bool:
            setting = state.table[name]
            return sent[name] in map(setting.kind.write, (state[name], setting.default_for(state)))

        offered = list(filter(needs_no_keeping, filter(None, sent[OFFERED].split(","))))
        unchosen = (name for name in sent if name != OFFERED and name not in offered)
        return {**sent, OFFERED: ",".join(offered), UNCHOSEN: ",".join(unchosen)}

    return translate
