"""Kinds of setting. One table of them a page drives its controls, its link and its checks."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Protocol

from core.errors import InputError
from core.formula import parse
from core.knobs import shown
from core.optimizers.table import LR

from ..texts import refusal


class SettingError(InputError):
    """A refusal of the pages' own, worded under `error.setting` in the catalogue."""

    def __str__(self) -> str:
        return refusal(self)


class Kind(Protocol):
    """How a value is spelled in a link. `read` refuses what is not valid."""

    def read(self, text: str) -> Any: ...
    def write(self, value: Any) -> str: ...


@dataclass(frozen=True)
class Setting:
    """One row of a page's table. changes.py has the rule for `follows` and `suits`."""

    kind: Kind
    default: Any  # or a function of the settings above it in the table
    follows: tuple[str, ...] = ()  # the value means nothing once one of these changes
    adapt: Callable[[Any, Mapping[str, Any]], Any] | None = None  # makes the new one from the old
    linked: bool | Callable[[Mapping[str, Any]], bool] = True  # whether the link carries it
    suits: tuple[str, ...] = ()  # the default depends on these, but the visitor's value need not
    in_links: str | None = None  # what a link that leaves it out means, if not the default

    def default_for(self, values: Mapping[str, Any]) -> Any:
        return self.default(values) if callable(self.default) else self.default

    def is_linked(self, values: Mapping[str, Any]) -> bool:
        return self.linked(values) if callable(self.linked) else self.linked


def spelled(setting: Setting, value: Any) -> str | None:
    """None if the text would not read back as `value`."""
    with suppress(InputError, TypeError):
        text = setting.kind.write(value)
        return text if setting.kind.read(text) == value else None
    return None


# Unicode's own normalisation would go too far, and make 102 of 10².
_ORDINARY = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans("−。", "-.")
_IN_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def plain(text: str) -> str:
    """Full-width digits and signs as a Chinese keyboard types them, made ordinary."""
    return text.translate(_ORDINARY).strip()


@dataclass(frozen=True)
class Number:
    low: float = -1e12
    high: float = 1e12
    whole: bool = False

    def read(self, text: str) -> float:
        """Takes all that a page prints, such as 1,000 and 2e−7."""
        bare = plain(text)
        try:
            value = float(bare.replace(",", "") if _IN_THOUSANDS.fullmatch(bare) else bare)
        except ValueError:
            raise SettingError("setting.number", value=shown(text)) from None
        if value <= 0 < self.low < 1e-100:
            raise SettingError("setting.positive", value=shown(text))
        if not self.low <= value <= self.high:
            raise SettingError("setting.range", value=shown(text), low=self.low, high=self.high)
        if self.whole and not value.is_integer():
            raise SettingError("setting.whole", value=shown(text))
        return int(value) if self.whole else value

    def write(self, value: float) -> str:
        return repr(float(value)).removesuffix(".0").replace("e+", "e").replace("e-0", "e-")


@dataclass(frozen=True)
class Choice:
    options: Collection[str]

    def read(self, text: str) -> str:
        if text not in self.options:
            raise SettingError("setting.choice", value=shown(text), options=list(self.options))
        return text

    def write(self, value: str) -> str:
        return value


class Flag:
    def read(self, text: str) -> bool:
        return Choice(("0", "1")).read(text) == "1"

    def write(self, value: bool) -> str:
        return "1" if value else "0"


class FormulaText:
    def read(self, text: str) -> str:
        parse(text)
        return text

    def write(self, value: str) -> str:
        return value


@dataclass(frozen=True)
class Several:
    """A tuple, spelled with `separator` between its items."""

    item: Kind
    least: int
    most: int
    separator: str = ","

    def read(self, text: str) -> tuple[Any, ...]:
        bare = plain(text).strip("()[] ")
        items = bare.split(self.separator, self.most) if bare else []
        if len(items) > self.most and f"{self.separator} " in bare:  # as printed: 1,200, 5
            items = bare.split(f"{self.separator} ", self.most)
        if not self.least <= len(items) <= self.most:
            kind = "setting.count" if self.least == self.most else "setting.count_between"
            raise SettingError(kind, value=shown(text), least=self.least, most=self.most)
        return tuple(self.item.read(item.strip()) for item in items)

    def write(self, value: Collection[Any]) -> str:
        return self.separator.join(map(self.item.write, value))


@dataclass(frozen=True)
class Maybe:
    """A value or None, which is spelled `word`."""

    kind: Kind
    word: str = "auto"

    def read(self, text: str) -> Any:
        return None if text.strip() in ("", self.word) else self.kind.read(text)

    def write(self, value: Any) -> str:
        return self.word if value is None else self.kind.write(value)


RATE = Number(LR.low, LR.high)
SEED = Number(0, 2**32 - 1, whole=True)
ANY_NUMBER = Number(-1e300, 1e300)


def read_knobs(words: Sequence[str]) -> dict[str, float]:
    """Names and numbers in turn. `core` checks that they are the right ones."""
    pairs = zip_longest(words[::2], words[1::2], fillvalue="")
    return {name: ANY_NUMBER.read(text) for name, text in pairs}


def write_knobs(knobs: Mapping[str, float]) -> list[str]:
    return [word for name, value in knobs.items() for word in (name, ANY_NUMBER.write(value))]


class Knobs:
    """In a link: `gamma:0.8`. `core` checks that the optimizer has these knobs."""

    def read(self, text: str) -> dict[str, float]:
        return read_knobs(text.split(":")) if text else {}

    def write(self, knobs: Mapping[str, float]) -> str:
        return ":".join(write_knobs(knobs))


KNOBS = Setting(Knobs(), {}, ("optimizer",), linked=lambda values: bool(values["knobs"]))
