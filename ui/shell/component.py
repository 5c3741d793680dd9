"""The player as a Streamlit component: it shows any scene, and sends back changes of settings."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from core.runtime.budget import Progress, shared_budget

from ..player import from_link
from ..player.payload import payload
from ..player.slider_values import controls_in
from ..scenes import controls
from ..scenes.scene import Scene, Spec
from ..settings import links
from ..settings.state import UNDO, State
from ..texts import refusal, section, t, wording
from . import ahead, served, shared_scenes, tools
from .spare_time import SPARE_TIME
from .visits import Visit

Result = TypeVar("Result")

_MOST_COMMANDS = 12  # in one request: each may do work, and no hand sends so many at once
_MOUNT = (Path(__file__).parent / "mount.js").read_text(encoding="utf-8")


@dataclass
class _Inbox:
    """What one player has asked for. All but `answers` is acted on once."""

    answers: str | None = None  # the id of its last request
    asked: bool = False
    export: str | None = None
    has: Sequence[Any] = ()  # the keys of the figures that it need not be sent
    whole_page: bool = False  # the change concerns the page's other players too


def show(scene: Scene, state: State, key: str = "player") -> None:
    """Put a scene that is made already on the page. It is not shared, and has no stops."""
    inbox = _open_inbox(state, key)
    ahead.withdraw(_name(state, key))
    _mount(_with_tools(scene, state, key), state, key, inbox, lambda: scene)


def play(
    state: State,
    run: Callable[[State, Progress | None], Result],
    scene: Callable[[State, Result], Scene],
    progress: Progress | None = None,
    key: str = "player",
) -> Callable[[], Result]:
    """Put the scene of `state` on the page. What the visitor changes there goes to `state`.

    `run` and `scene` are also called for sliders' stops, and not at all if another visitor has
    had the same scene. So the result of `run` comes back as a function, for whatever needs it.
    """
    inbox = _open_inbox(state, key)
    results: list[Result] = []

    def result(progress: Progress | None = None) -> Result:
        with shared_budget(progress) as steady:
            results[:] = results or [run(state, steady)]
        return results[0]

    def own_view(progress: Progress | None) -> Spec:
        return _with_tools(scene(state, result(progress)), state, key)

    def any_view(values: State, progress: Progress | None) -> Spec:
        return _view(scene(values, run(values, progress)), values)

    def attempt(_: State) -> Spec:
        results.clear()
        return shared_scenes.payload(state, key, own_view, progress)

    with SPARE_TIME.at_work():
        known = dict(state.problems)
        data = state.attempt(attempt)
        if state.problems != known:  # `core` has refused a value, which its control must say
            data = own_view(progress)
        ahead.offer(_name(state, key), state, any_view, key, data)
        _mount(data, state, key, inbox, lambda: scene(state, result(progress)))
    return result


def _name(state: State, key: str) -> str:
    return f"player-{state.page}-{key}{state['scene']}"  # the style sheet goes by its beginning


def _open_inbox(state: State, key: str) -> _Inbox:
    place = f"{_name(state, key)}-inbox"
    inbox: _Inbox = st.session_state.get(place) or _Inbox()
    st.session_state[place] = _Inbox(inbox.answers)
    if inbox.whole_page:
        st.rerun()
    return inbox


def _view(scene: Scene, state: State) -> Spec:
    """What a slider's stop shows. It follows from the settings alone, since it may be shared."""
    return payload(scene, links.options(state)) | {"goal": from_link.goal(scene, state)}


def _with_tools(scene: Scene, state: State, key: str) -> Spec:
    return _view(scene, state) | {"tools": tools.spec(scene, state, key)}


def _mount(data: Spec, state: State, key: str, inbox: _Inbox, scene: Callable[[], Scene]) -> None:
    """Send a view, with what concerns this visitor alone."""
    name = _name(state, key)
    visit: Visit = st.session_state["visit"]

    def receive() -> None:
        request, last = st.session_state[name].get("request"), st.session_state[f"{name}-inbox"]
        st.session_state[f"{name}-inbox"] = _receive(request, last, visit, state)

    data |= {
        "assets": served.addresses(),
        "answers": inbox.answers,
        "link": None if state.dragging else links.query(links.parameters(state)),
        "visit": {
            "page": state.page,
            "name": name,
            "memo": None if state.dragging else links.query(links.memo(state)),
            "settings": list(state.table),
            "token": visit.token,
            "restored": visit.earlier is not None,
        },
        **from_link.for_visitor(state, key),
    }
    _keep_refusals(data, state)
    if state.replaced and key == "player":
        data["story"].append(_replacement(state))
    for panel in data["panels"]:
        if panel["figure"]["key"] in inbox.has:
            panel["figure"] = {"key": panel["figure"]["key"]}
    if not inbox.asked:
        data["words"] = {"share": section("share"), "export": section("export")}
    if inbox.export is not None:
        from ..exports.files import answer  # it brings pandas and Pillow

        data["file"] = answer(inbox.export, scene(), state)
    mount = st.components.v2.component("player", js=_MOUNT, isolate_styles=False)
    # Streamlit would write a dict as JSON twice, and look through it for tables.
    mount(
        key=name, data=json.dumps(data, separators=(",", ":")).encode(), on_request_change=receive
    )


def _keep_refusals(data: Spec, state: State) -> None:
    """A box keeps a refused text, and the reason, while other things are changed."""
    for control in controls_in(data) if state.refused else ():
        if control["kind"] in ("field", "slider") and control["set"] in state.refused:
            reason = refusal(state.refused[control["set"]][1])
            data["problems"].setdefault(control["set"], {"text": reason, "position": None})


def _replacement(state: State) -> Spec:
    """Which of the visitor's own values have just given way, and a button to have them back."""
    known = section("setting")
    names = dict.fromkeys(known.get(name.partition("_")[0], name) for name in state.replaced)
    text = t("app.replaced", names=t("app.comma").join(names))
    undo = controls.button(t("app.undo"), {UNDO: ""})
    return wording.sentence(text, actions=[undo]) | {"harmless": True}


def _receive(request: Any, last: _Inbox, visit: Visit, state: State) -> _Inbox:
    """A request comes from the browser, so it is checked like a link."""
    if not isinstance(request, dict) or not isinstance(request.get("set"), dict):
        return _Inbox()
    if request.get("token", visit.token) != visit.token:
        return last  # meant for an earlier session: it will come again, with the memos
    restoring = isinstance(request.get("memos"), dict) and visit.earlier is None
    if restoring:
        visit.restore(request["memos"])
    changes = {name: text for name, text in request["set"].items() if isinstance(text, str)}
    export, big = changes.pop("export", None), state["big"]
    for name in [name for name in changes if name not in state.table][_MOST_COMMANDS:]:
        del changes[name]
    answers = str(request.get("id"))[:40]
    if answers != last.answers:  # a request is sent again if its answer seems lost
        state.dragging = request.get("live") is True
        state.enter(changes)
    leaving = "leave_link" in changes  # the heading comes back
    has = request["has"] if isinstance(request.get("has"), list) else ()
    return _Inbox(
        answers, True, export, has, whole_page=restoring or state["big"] != big or leaving
    )
