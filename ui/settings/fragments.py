"""What a link holds after its #: a lesson, a table, or the names of a file's columns.

A browser sends that part of an address with no request, so it reaches no log and meets no proxy's
limit. The page hands it over through the visitor's own connection.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from .kinds import SettingError
from .packing import Packing
from .state import State

MOST_SCENES = 30
LESSON = Packing("lesson", most_letters=100_000, most_bytes=1_000_000)
_LONGEST_QUERY = 7_900  # nginx takes a request line of 8 kB
# From the app's root: a page, its query, and what follows the #.
_SCENE = re.compile(r"([a-z_]{0,30})\?([!$-~]*)(?:#([!-~]*))?")


@dataclass(frozen=True)
class Fragment:
    table: str = field(default="", repr=False)  # packed: see uploads/linked_table.py
    columns: tuple[str, ...] = ()  # the target's name, then those of the features
    lesson: tuple["SceneLink", ...] = ()


@dataclass(frozen=True)
class SceneLink:
    path: str  # empty for the landing page
    query: str
    fragment: str = field(default="", repr=False)

    @classmethod
    def read(cls, link: Any) -> "SceneLink":
        if not isinstance(link, str) or not (parts := _SCENE.fullmatch(link)):
            raise LESSON.damaged()
        if len(parts[2]) > _LONGEST_QUERY:
            raise SettingError("link.scene_too_long", letters=_LONGEST_QUERY)
        return cls(parts[1], parts[2], parts[3] or "")

    def __str__(self) -> str:
        return f"{self.path}?{self.query}" + f"#{self.fragment}" * bool(self.fragment)

    @property
    def parameters(self) -> dict[str, str]:
        return dict(parse_qsl(self.query, keep_blank_values=True))

    def address(self, number: int) -> str:
        """As that scene of a lesson, less the lesson itself."""
        return f"{self.path}?{self.query}&scene={number}"


def read(text: str) -> Fragment:
    if len(text) > LESSON.most_letters + len("lesson="):
        raise LESSON.too_large()
    pairs = parse_qsl(text.encode(errors="replace").decode())
    named = dict(pairs)
    if "lesson" in named:
        return Fragment(lesson=scenes(LESSON.unpack(named["lesson"])))
    features = [value for name, value in pairs if name == "from"]
    columns = (named["predict"], *features) if "predict" in named else ()
    return Fragment(named.get("table", ""), columns)


def scenes(links: Any) -> tuple[SceneLink, ...]:
    """A lesson from its scenes' links, which may be anything."""
    if not isinstance(links, list) or not links:
        raise LESSON.damaged()
    if len(links) > MOST_SCENES:
        raise SettingError("link.many_scenes", most=MOST_SCENES)
    return tuple(map(SceneLink.read, links))


def lesson_link(lesson: Sequence[SceneLink]) -> str:
    """From the app's root."""
    return f"{lesson[0].address(1)}#lesson={LESSON.pack(list(map(str, lesson)))}"


def naming_columns(columns: Sequence[str]) -> str:
    pairs = [("from" if place else "predict", name) for place, name in enumerate(columns)]
    return urlencode(pairs, quote_via=quote)


def receive(state: State, _: str, text: str) -> Mapping[str, Any]:
    """The command by which the page hands it over. It is kept for this visitor alone."""
    state.shared["fragment"] = read(text)
    return {}


def lesson_at(state: State) -> tuple[tuple[SceneLink, ...], int]:
    """The lesson of which the page shows a scene, and that scene's number. Else () and 0."""
    lesson: tuple[SceneLink, ...] = state.shared.get("fragment", Fragment()).lesson
    numbers = [str(number) for number in range(1, len(lesson) + 1)]
    return (lesson, int(state["scene"])) if state["scene"] in numbers else ((), 0)


def of(state: State) -> Fragment:
    """That of the link which this page has opened."""
    lesson, number = lesson_at(state)
    if lesson:
        return read(lesson[number - 1].fragment)
    return Fragment() if state["scene"] else state.shared.get("fragment", Fragment())
