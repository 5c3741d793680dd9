"""The arguments by which a caller overrules the reader, and the findings that offer them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from ..errors import InputError
from ..findings import Finding, Remedy
from .dialects import SEPARATORS

# The kinds of line that the reader leaves out of its own accord.
LEFT_OUT = ("above_table", "repeated_header", "second_table", "notes", "totals")


@dataclass(frozen=True)
class Choices:
    sheet: str | int | None
    separator: str | None
    header: int | bool | None
    decimal: str | None
    encoding: str | None
    language: str | None
    thousands: bool | None
    day_first: bool | None
    join_lines: bool | None
    keep: Sequence[int | str]
    skip: Sequence[int]
    missing: Mapping[str, Sequence[str | float]]
    types: Mapping[str, str]

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not _VALID[name](value):
                raise InputError(f"table.bad_{name}", **{name: repr(value)[:60]})


def _is_line(value: Any) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) < 2**31


def _list_of(valid: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda items: isinstance(items, list | tuple | range) and all(map(valid, items))


def _by_column(valid: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda given: (
        isinstance(given, Mapping) and all(isinstance(k, str) and valid(given[k]) for k in given)
    )


def _text(pattern: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value, re.DOTALL))


_VALID: dict[str, Callable[[Any], bool]] = {
    "sheet": lambda value: isinstance(value, str | int),
    "separator": _text("|".join(map(re.escape, SEPARATORS)) + r"|[!#-*/:-@\[-`{-~]"),
    "header": _is_line,
    "decimal": _text("[.,]"),
    "encoding": _text(".*"),
    "language": _text(".*"),
    **dict.fromkeys(("thousands", "day_first", "join_lines"), lambda v: isinstance(v, bool)),
    "keep": _list_of(lambda item: _is_line(item) or _text("|".join(LEFT_OUT))(item)),
    "skip": _list_of(_is_line),
    "missing": _by_column(_list_of(lambda item: isinstance(item, str | Real))),
    "types": _by_column(_text("numbers|categories")),
}


def with_changes(arguments: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments of `read_table` with `changes` laid over them, less those that no longer apply."""
    if "sheet" in changes:
        arguments = {"language": arguments["language"]} if "language" in arguments else {}
    elif changes.keys() & {"separator", "header", "encoding", "thousands", "join_lines"}:
        # These rename columns.
        arguments = {k: v for k, v in arguments.items() if k not in ("missing", "types")}
    return {**arguments, **changes}


def offer(kind: str, changes: Mapping[str, Any], /, **figures: Any) -> Remedy:
    return Remedy(f"table.{kind}", changes, figures)


class Report:
    """What the reader did. A doubt is a finding that the visitor should look at."""

    def __init__(self) -> None:
        self.doubts: list[Finding] = []
        self.routine: list[Finding] = []

    def note(self, kind: str, /, *remedies: Remedy, **figures: Any) -> None:
        self.routine.append(Finding(f"table.{kind}", figures, remedies))

    def doubt(self, kind: str, /, *remedies: Remedy, **figures: Any) -> None:
        self.doubts.append(Finding(f"table.{kind}", figures, remedies))
