"""Settings that are numbers: their valid ranges, and the check that names what is wrong."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from .errors import InputError


def shown(value: Any) -> str:
    """A caller's value, short enough for a message."""
    if isinstance(value, int) and abs(value) > 10**300:  # Python refuses to print the longest
        return "inf" if value > 0 else "-inf"
    text = str(value) if isinstance(value, Real) else repr(value)
    return text if len(text) <= 40 else text[:39] + "…"


@dataclass(frozen=True)
class Knob:
    """A number's default, and its range with both ends included."""

    default: float
    low: float
    high: float
    whole: bool = False

    def check(self, name: str, value: Any) -> float:
        """`value` as a plain number, or a refusal."""
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        valid = is_number and self.low <= value <= self.high
        if not valid or (self.whole and value != math.floor(value)):
            kind = "run.whole_number" if self.whole else "run.number"
            raise InputError(kind, name=name, value=shown(value), low=self.low, high=self.high)
        return int(value) if self.whole else float(value)


def settle(owner: str, declared: Mapping[str, Knob], given: Any) -> dict[str, float]:
    """Every declared knob in order, with the `given` values checked and laid over the defaults."""
    if given is None:
        given = {}
    if not isinstance(given, Mapping):
        raise InputError("run.knobs", value=shown(given))
    for name in given:
        if not declared:
            raise InputError("run.no_knobs", owner=owner, name=shown(name))
        if name not in declared:
            known = ", ".join(declared)
            raise InputError("run.unknown_knob", owner=owner, name=shown(name), known=known)
    return {
        name: knob.check(name, given.get(name, knob.default)) for name, knob in declared.items()
    }
