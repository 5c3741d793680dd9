"""The address of a scene: its format version, and the settings that every page has."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any
from urllib.parse import quote, urlencode

from core.knobs import shown as quoted

from ..player.payload import Options
from ..texts import LANGUAGES
from . import fragments, goals, naming
from .kinds import Choice, Flag, Maybe, Number, Setting, SettingError, Several, spelled
from .state import OWN, Command, State

VERSION = "1"

# What a teacher's link can leave on show. With none of them, the player stands alone.
PARTS = ("page", "rates", "start", "scene", "more")

# Control characters, halves of characters, and the signs that turn the direction of writing.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class _Words:
    """A line of plain text."""

    most: int

    def read(self, text: str) -> str:
        words = " ".join(_UNSEEN.sub(" ", text).split())
        if len(words) > self.most:
            raise SettingError("link.long_words", count=len(words), most=self.most)
        return words

    def write(self, words: str) -> str:
        return words


class _SceneName:
    def read(self, text: str) -> str:
        if (
            not re.fullmatch("[a-z0-9_-]{0,40}", text) or "__" in text
        ):  # as a component's key must be
            raise SettingError("link.scene", value=quoted(text))
        return text

    def write(self, name: str) -> str:
        return name


# In Chinese too, all three fit into the 8 kB that a proxy allows an address.
LONGEST = {"title": 80, "question": 250, "answer": 400}
# What a link says beside its scene. No scene reads these.
WORDS = {
    **{name: Setting(_Words(most), "", linked=itemgetter(name)) for name, most in LONGEST.items()},
    **goals.SETTINGS,
    # Its number in a lesson, or any name. See `Visit.arrive`.
    "scene": Setting(_SceneName(), "", linked=itemgetter("scene")),
}
COMMON = {
    **WORDS,
    **naming.SETTINGS,
    "at": Setting(Maybe(Number(0, 1e12)), None, linked=lambda s: s["at"] is not None),
    "hide": Setting(Flag(), False, linked=lambda s: s["hide"]),
    "show": Setting(
        Maybe(Several(Choice((*PARTS, "none")), 1, len(PARTS)), "all"),
        None,
        linked=lambda s: s["show"] is not None,
    ),
    "big": Setting(Flag(), False, linked=lambda s: s["big"]),
    "lang": Setting(Choice(LANGUAGES), "en"),
}
# These stay with the visitor from page to page.
CARRIED = ("big", "lang")
# The pages that work on a visitor's own data, which a link holds only if they ask.
OWN_DATA = ("your_data", "check")
# Where a page has two players, the value of `only` that leaves each one by itself.
ONLY = {"trio": "three", "player": "own"}


def _leave(state: State, *_: str) -> Mapping[str, Any]:
    return {name: setting.default for name, setting in WORDS.items()}


# Those of every page.
COMMANDS: dict[str, Command] = {"fragment": fragments.receive, "leave_link": _leave}


def open_in(state: State, link: Mapping[str, str]) -> None:
    state.open(link)
    goals.fix_problem(state)


def shows(state: State, part: str) -> bool:
    return state["show"] is None or part in state["show"]


def shown(state: State) -> set[str]:
    return {part for part in PARTS if shows(state, part)}


def options(state: State) -> Options:
    """What the link says about how its scene is shown."""
    hide = state["hide"] and not state.awaited  # there is no outcome yet
    return Options(shown(state), state["at"], hide, state["big"], state.problems)


def parameters(state: State) -> dict[str, str]:
    link = state.link()
    if state.awaited:
        rest = {name: link[name] for name in link if name != "data" and not state.waits(name)}
        return {"v": VERSION, **state.awaited, **rest}
    settings = [name for name in link if name not in COMMON]
    own = ",".join(name for name in settings if name in state.own) or "none"
    return {"v": VERSION, **link, **({OWN: own} if settings else {})}


def memo(state: State) -> dict[str, str]:
    """The link, and the visitor's values that it leaves out: for their own tab, not an address.

    A file cannot be spelled, so of what follows it only what the link has is here.
    """
    link = parameters(state)
    lost: set[str] = {"data"} if state.awaited else set()
    for name, setting in state.table.items():
        if lost.intersection(setting.follows):
            lost.add(name)
        elif name not in (*link, *lost) and (name in state.own or not setting.follows):
            if (text := spelled(setting, state[name])) is None:
                lost.add(name)
            elif name in state.own and name not in COMMON:
                link[name] = text
    own = ",".join(name for name in link if name in state.own and name not in COMMON)
    return link if state.awaited else link | {OWN: own or "none"}


def query(link: Mapping[str, str]) -> str:
    """Escaped no more than it must be, so that a person can read it."""
    return urlencode(link, safe=",:/", quote_via=quote)
