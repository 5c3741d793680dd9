"""The names in a typed function that are constants, each with a slider: the setting `const`.

In a link: `c:0.5`, or `c:0.5:0:2` with the ends of its slider; several have commas between them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from core.errors import InputError
from core.formula import DRAWN_VARIABLES, parse
from core.formula.parser import MOST_VARIABLES, split
from core.formula.tokens import CONSTANTS
from core.knobs import shown

from ..scenes import controls
from ..scenes.scene import Spec
from ..texts import t
from .kinds import ANY_NUMBER, Choice, Flag, Setting, SettingError, Several
from .state import OFFERED, Command, State

Values = Mapping[str, Any]

_VARIABLE_LETTERS = "xyzuvwθ"  # a name that starts otherwise may well be meant as a constant


@dataclass(frozen=True)
class Constant:
    name: str
    value: float
    low: float
    high: float

    @classmethod
    def around(cls, name: str, value: float) -> "Constant":
        """With a slider from 0 to a round number at least twice as far."""
        reach = min(max(2 * abs(value), 1e-100), ANY_NUMBER.high) if value else 1.0
        power = math.floor(math.log10(reach))
        end = next(end for m in (1, 2, 5, 10) if (end := float(f"{m}e{power}")) >= reach)
        return cls(name, 0.0, -end if value <= 0 else 0.0, end if value >= 0 else 0.0).at(value)

    def at(self, value: float) -> "Constant":
        return Constant(self.name, value, min(self.low, value), max(self.high, value))


class _ConstantKind:
    def read(self, text: str) -> Constant:
        name, *words = text.split(":")
        symbol, *rest = split(name).tokens
        value, *ends = [ANY_NUMBER.read(word) for word in words[:4]] or [1.0]
        spanned = len(ends) == 2 and ends[0] < ends[1]
        if symbol.kind != "symbol" or len(rest) > 1 or (ends and not spanned):
            raise SettingError("setting.constant", value=shown(text))
        bare = Constant(symbol.text, value, *ends) if ends else Constant.around(symbol.text, value)
        return bare.at(value)

    def write(self, constant: Constant) -> str:
        numbers = constant.value, constant.low, constant.high
        return ":".join([constant.name, *map(ANY_NUMBER.write, numbers)])


class _FunctionText:
    """Whether its variables are too many is known only together with `const`."""

    def read(self, text: str) -> str:
        try:
            parse(text, MOST_VARIABLES)
        except InputError as error:
            if error.kind != "formula.undeclared":  # the c of f(x) = c*x is a constant
                raise
        return text

    def write(self, value: str) -> str:
        return value


def settings(function: str, linked: Any = True) -> dict[str, Setting]:
    """A typed function, which opens as `function`, and its constants."""
    return {
        # First, so that a link's function is never judged without them.
        "const": Setting(
            Several(_ConstantKind(), 0, MOST_VARIABLES), (), linked=lambda s: bool(s["const"])
        ),
        "f": Setting(_FunctionText(), function, linked=linked),
        # Worked out, never set. Other settings suit this, and not `const`, so that the view and
        # the start hold still while a constant is dragged.
        "variables": Setting(
            Several(Choice(()), 1, 1), _variables, linked=False, suits=("f", "const")
        ),
    }


FUNCTION = ("f", "variables")  # what a setting suits, if it suits the function


@lru_cache(maxsize=128)
def _names(text: str) -> tuple[list[str], list[str]]:
    """Those that a heading such as f(x, y) = lists, and all that have no value in the text."""
    _, tokens, given = split(text)
    start = next((i for i, token in enumerate(tokens) if token.kind == "="), 0)
    listed, used = (
        [t.text for t in part if t.kind == "symbol" and t.text not in (*CONSTANTS, *given)]
        for part in (tokens[1:start], tokens[start:])
    )
    return listed, list(dict.fromkeys([*listed, *used]))


def _likely(text: str) -> list[str]:
    """The names that look like constants. Beside w, b is a bias."""
    listed, names = _names(text)
    letters = _VARIABLE_LETTERS + "b" * any(name[0] == "w" for name in names)
    return [name for name in names if name[0] not in letters and name not in listed]


def _variables(values: Values) -> tuple[str, ...]:
    """Two names that are not declared constants are two variables. Of more, some may not be."""
    text, declared = values["f"], [constant.name for constant in values["const"]]
    listed, names = _names(text)
    names = [name for name in listed or names if name not in declared] or listed or names
    likely = _likely(text) if len(names) > DRAWN_VARIABLES else []
    return tuple([name for name in names if name not in likely] or names)


def _constants(values: Values) -> dict[str, Constant]:
    """Each constant of the function: valued in its text, or declared, or else 1."""
    text, declared = values["f"], {constant.name: constant for constant in values["const"]}
    names = [name for name in _names(text)[1] if name not in values["variables"]]
    constants = {name: declared.get(name) or Constant.around(name, 1.0) for name in names}
    return constants | {n: Constant.around(n, value) for n, value in split(text).constants.items()}


def formula_text(values: Values) -> str:
    """The function with the values of its constants, as `core` reads it."""
    numbers = {name: constant.value for name, constant in _constants(values).items()}
    return parse(values["f"], constants=numbers).text


def _drag(state: State, name: str, text: str) -> Mapping[str, Any]:
    constants = _constants(state)
    if name not in constants:
        return {}
    constants[name] = constants[name].at(ANY_NUMBER.read(text))
    changes: dict[str, Any] = {"const": tuple(constants.values())[:MOST_VARIABLES]}
    function, _, given = split(state["f"])
    if given:  # the sliders take over from the text, which is no edit of the function
        held = {n: state[n] for n, setting in state.table.items() if "f" in setting.suits}
        changes |= held | {"f": function, OFFERED: ",".join(held)}
    return changes


def _declare(state: State, name: str, text: str) -> Mapping[str, Any]:
    names = _names(state["f"])[1]
    others = [one for one in state["const"] if one.name != name and one.name in names]
    new = [Constant.around(name, 1.0)] if Flag().read(text) and name in names else []
    return {"const": (*new, *others)[:MOST_VARIABLES]}


COMMANDS: dict[str, Command] = {"constant": _drag, "declare": _declare}


def rows(state: State) -> list[Spec]:
    """A slider for each constant, and the offer to make a variable one."""
    sliders = [
        controls.slider(f"constant:{name}", name, one.value, (one.low, one.high))
        for name, one in _constants(state).items()
    ]
    offers = [
        controls.button(t("constants.declare", name=name), {f"declare:{name}": "1"})
        for name in _likely(state["f"])
        if name in state["variables"] and len(state["variables"]) > 1
    ]
    return [*sliders, controls.buttons("declare", offers[:1])] if offers else sliders


def chooser(state: State) -> list[Spec]:
    """For a fold: any name can be made a constant, and a variable again."""
    names, variables = _names(state["f"])[1], state["variables"]
    items = [
        controls.button(
            name,
            {f"declare:{name}": Flag().write(name in variables)},
            pressed=name not in variables,
        )
        for name in names
    ]
    return [controls.buttons("constants", items, t("constants.which"))] if len(names) > 1 else []
