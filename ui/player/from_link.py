"""What a link says beside its scene, as the player reads it: see js/lesson_card.js."""

from ..scenes.scene import Scene, Spec
from ..settings import fragments, goals
from ..settings.state import FILE, State
from ..texts import section, t


def _is_below(state: State, key: str) -> bool:
    """Whether the page has another player above this one."""
    return key == "player" and state.get("only", "own") is None


def card(state: State, number: int = 0, count: int = 0) -> Spec | None:
    """The link's words, and the scene's place in a lesson."""
    words = {name: state[name] for name in ("title", "question", "answer")}
    if not (count or state["goal"] or any(words.values())):
        return None
    return words | {
        "goal": goals.wanted(state["goal"]) if state["goal"] else "",
        "place": t("lesson.place", number=number, count=count) if count else "",
        "texts": section("lesson"),
        "previous": None,
        "next": None,
    }


def goal(scene: Scene, state: State) -> Spec | None:
    """How the scene's runs stand against the link's goal. It depends only on settings."""
    return goals.judged(state, goals.outcomes(scene)) if state["goal"] else None


def for_visitor(state: State, key: str) -> Spec:
    """All that depends on what follows the # of this visitor's link. Never for a shared cache."""
    lesson, number = fragments.lesson_at(state)
    shown = card(state, number, len(lesson))
    if shown and _is_below(state, key):  # the goal is for the run that is theirs to change
        shown = shown | {"title": "", "question": "", "answer": "", "place": ""}
        shown = shown if shown["goal"] else None
    elif shown:
        if state.get("only", "own") is None:
            shown["goal"] = ""
        for name, other in (("previous", number - 1), ("next", number + 1)):
            if 1 <= other <= len(lesson):
                shown[name] = lesson[other - 1].address(other)
    file = None
    if FILE in state:
        from ..uploads import awaiting  # it brings pandas

        file = awaiting.for_sharing(state)
    in_use = lesson or (file and not state["scene"] and (file["linked"] or file["awaited"]))
    return {
        "lesson": shown,
        "ownFile": file,
        "keepsFragment": bool(in_use) or "fragment" not in state.shared,
    }
