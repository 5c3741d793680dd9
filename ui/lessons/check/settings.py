"""The page's table of settings. The visitor's printout never goes into a link."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from core.checking.printout import MAX_BYTES
from core.errors import InputError

from ...settings.kinds import RATE, Choice, Flag, FormulaText, Maybe, Number, Setting, Several
from ...settings.state import FILE, Command, State
from ...uploads import awaiting, own_file
from ...uploads.sources import Source, SourceKind
from .examples import EXAMPLES, OPENING

Values = Mapping[str, Any]

NO_DATA = Source(pd.DataFrame(), "none")
MODELS = ("linear", "logistic")
_COLUMN = Number(1, 10_000, whole=True)


class _Printed:
    def read(self, text: str) -> str:
        if len(text.encode(errors="replace")) > MAX_BYTES:
            raise InputError("check.too_long", limit=MAX_BYTES // 2**20)
        return text.encode(errors="replace").decode()

    def write(self, text: str) -> str:
        return text


class _Data(SourceKind):
    def read(self, text: str) -> Source:
        return NO_DATA if text == NO_DATA.sample else super().read(text)


def _suggested(values: Values, name: str, otherwise: Any) -> Any:
    """What the page for fitting would ask of this table, if it can be fitted at all."""
    source: Source = values["data"]
    with suppress(InputError):
        if source is not NO_DATA:
            suggestion = source.suggestion(values.get("target") if name != "target" else None)
            if name == "model":
                return suggestion.model if suggestion.model in MODELS else otherwise
            return source.numbers([suggestion.target] if name == "target" else suggestion.features)
    return otherwise


def _own(kind: Any, default: Any, follows: tuple[str, ...] = ()) -> Setting:
    return Setting(kind, default, follows, linked=False)


def _of_a_file(kind: Any, default: Any, follows: tuple[str, ...]) -> Setting:
    return Setting(kind, default, follows, linked=_checks_a_file)


def _checks_a_file(values: Values) -> bool:
    return awaiting.is_own(values) and not values["example"]


def _if_set(name: str) -> Callable[[Values], bool]:
    return lambda values: bool(values[name])


SETTINGS = {
    "data": _own(_Data(), NO_DATA),
    FILE: replace(awaiting.SETTING, linked=_checks_a_file),
    # Unlike `data`, it stays the same when a file is only read another way.
    "columns": _own(Choice(()), lambda s: s["data"].columns_key, ("data",)),
    "target": _of_a_file(_COLUMN, lambda s: _suggested(s, "target", (1,))[0], ("columns",)),
    "features": _of_a_file(
        Several(_COLUMN, 0, 600), lambda s: _suggested(s, "features", ()), ("columns", "target")
    ),
    "model": _of_a_file(
        Choice(MODELS), lambda s: _suggested(s, "model", "linear"), ("columns", "target")
    ),
    "f": Setting(Maybe(FormulaText(), ""), None, ("columns",), linked=_if_set("f")),
    "lr": Setting(Maybe(RATE, ""), None, linked=_if_set("lr")),
    "start": Setting(Maybe(Several(Number(), 1, 100), ""), None, linked=_if_set("start")),
    "printed": _own(_Printed(), ""),
    # It outlives a reload, which the printout does not, so that the page can say so.
    "pasted": Setting(Flag(), False, linked=_if_set("pasted")),
    # None shows the visitor's own loop, which a look at an example leaves as it is.
    "example": Setting(Maybe(Choice(tuple(EXAMPLES)), "own"), OPENING),
}


def _paste(state: State, _: str, text: str) -> Values:
    return {"printed": _Printed().read(text), "pasted": bool(text), "example": None}


def _toggle(state: State, _: str, text: str) -> Values:
    return {"features": tuple(sorted(set(state["features"]) ^ {int(_COLUMN.read(text))}))}


def _choose_table(state: State, _: str, text: str) -> Values:
    return (
        own_file.COMMANDS["own"](state, "", "") if text == "own" else {"data": _Data().read(text)}
    )


COMMANDS: dict[str, Command] = {
    **awaiting.COMMANDS,
    "paste": _paste,
    "toggle": _toggle,
    "table": _choose_table,
}
