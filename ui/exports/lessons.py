"""What the Share box asks of the server: a table or a lesson for a link, and offline pages."""

import json
from collections.abc import Iterator, Sequence
from contextvars import copy_context
from typing import Any

from core.errors import InputError
from core.runtime.budget import Progress

from ..lessons import pages
from ..player import from_link, offline, stops
from ..player.payload import payload
from ..scenes.scene import Scene, Spec
from ..settings import fragments, links
from ..settings.fragments import SceneLink
from ..settings.kinds import SettingError
from ..settings.state import State
from ..texts import joined, refusal, t
from ..uploads import linked_table, own_file

# What the stops of one scene may take. A lesson's scenes share twice that, but one with a goal has
# all it needs: the rate that meets the goal may be the farthest.
_BYTES, _SECONDS = 3_000_000, 4.0


def table(state: State) -> bytes:
    if "columns" not in state or not state["data"].table:
        raise SettingError("export.request")
    return linked_table.write(state["data"].table).encode()


def link(scenes: Any) -> bytes:
    return fragments.lesson_link(_checked(scenes)).encode()


def scenes_on_show(state: State) -> bytes:
    """The lesson that the visitor has opened, as a draft holds it."""
    draft = [
        {
            "link": str(scene),
            "name": scene.parameters.get("title") or t(f"page.{pages.page_at(scene.path)}.name"),
        }
        for scene in fragments.lesson_at(state)[0]
    ]
    return json.dumps(draft).encode()


def _checked(scenes: Any) -> tuple[SceneLink, ...]:
    lesson = fragments.scenes(scenes)
    for scene in lesson:
        pages.page_at(scene.path)
    return lesson


def offline_scene(scene: Scene, state: State) -> Iterator[bytes]:
    if state.awaited:
        raise SettingError("link.awaits_file")
    data = _offline(state, "trio" if scene.layout == "trio" else "player")
    title = state["title"] or data["heading"]
    return offline.page([data | {"lesson": _card(state, data)}], title)


def offline_lesson(scenes: Any, state: State) -> Iterator[bytes]:
    """A scene is worked out only when the part before it has been sent."""
    lesson = _checked(scenes)
    made = (copy_context().run(_scene, lesson, n, state) for n in range(1, len(lesson) + 1))
    return offline.page(made, lesson[0].parameters.get("title") or t("lesson.untitled"))


def _scene(lesson: Sequence[SceneLink], number: int, visitor: State) -> Spec:
    wording = copy_context()  # the visitor's language, which a scene may not share
    try:
        state = pages.state_of(lesson[number - 1], own_file.lent(visitor))
        if state.awaited:
            raise SettingError("link.awaits_file")
        key = "trio" if state.get("only") == links.ONLY["trio"] else "player"
        pages.scene_of(state, key)
        data = _offline(state, key, len(lesson))
    except InputError as error:
        reason = wording.run(refusal, error)
        raise SettingError("link.in_scene", number=number, reason=reason) from None
    neighbours = {
        name: f"#{other}" if 1 <= other <= len(lesson) else None
        for name, other in (("previous", number - 1), ("next", number + 1))
    }
    card = _card(state, data, number, len(lesson)) or {}
    if data["intro"] == t("export.html.intro"):  # the arrows are the lesson's
        data["intro"] = t("lesson.keys")
    return data | {"lesson": card | neighbours}


def _card(state: State, data: Spec, *place: int) -> Spec | None:
    card = from_link.card(state, *place)
    if card and card["goal"] and not data["within_reach"]:
        card["goal"] = joined([card["goal"], t("goal.out_of_reach")])
    return card


def _offline(state: State, key: str, among: int = 1) -> Spec:
    """With the stops of its rate sliders, each of which is judged against the goal."""
    # A page's own question often says what will happen.
    heading = t("player.player" if state["hide"] else f"page.{state.page}.question")
    standings: list[Spec | None] = []

    def view(values: State, progress: Progress | None) -> Spec:
        scene = pages.exact_scene_of(values, key, progress)
        data = payload(scene, links.options(values), offline=True, live=True)
        standings.append(from_link.goal(scene, values))
        return data | {"goal": standings[-1]}

    share = 1.0 if state["goal"] else min(1.0, 2 / among)
    data = stops.for_file(state, view, int(share * _BYTES), share * _SECONDS)
    held = standings if "stops" in data else standings[:1]
    within_reach = any(standing and standing["met"] for standing in held)
    return data | {"heading": "" if state["title"] else heading, "within_reach": within_reach}
