"""Sends sliders' stops ahead, by a component of its own: no part of the page runs for them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_requests import ScriptRequestType

from ..player import slider_values, stops
from ..scenes.scene import Spec
from ..settings import naming
from ..settings.state import State
from .stop_series import Series, has_time

_SCRIPT = (Path(__file__).parent / "ahead.js").read_text(encoding="utf-8")


@dataclass
class _Offer:
    """The sliders that one player has on show."""

    state: State
    view: stops.View
    key: str
    sliders: dict[str, float]  # their values, by name
    values: dict[str, str]  # as in a payload
    series: Series | None = None


def offer(name: str, state: State, view: stops.View, key: str, data: Spec) -> None:
    """The player `name` now shows `data`, and may ask for the stops of its sliders."""
    sliders = {one["set"]: one["value"] for one in slider_values.sliders_in(data)}
    st.session_state["offers"][name] = _Offer(state, view, key, sliders, data["values"])
    data["ahead"] = {"player": name, "busy": not has_time()}


def withdraw(name: str) -> None:
    st.session_state["offers"].pop(name, None)


def begin() -> None:
    """Once on every page, before its players."""
    st.session_state["offers"] = {}
    _answer_asks()


@st.fragment
def _answer_asks() -> None:
    def heard() -> None:
        st.session_state["ask"] = st.session_state["ahead"].get("ask")

    answer = _answer(st.session_state.pop("ask", None))
    mount = st.components.v2.component("ahead", js=_SCRIPT, isolate_styles=False)
    mount(key="ahead", data=answer, on_ask_change=heard)


def _answer(ask: Any) -> bytes | None:
    """`ask` comes from the browser and may hold anything. js/stops.js describes it."""
    if not isinstance(ask, dict):
        return None
    head: Spec = {"answers": str(ask.get("id"))[:40], "more": False}
    series = _series(str(ask.get("player")), str(ask.get("slider")))
    near, has = ask.get("near"), ask.get("has")
    if not series or not isinstance(near, int | float) or not isinstance(has, list):
        return stops.parcel(head, b"", {})
    naming.adopt(series.state)
    values = slider_values.nearest_first(series.values, near)
    held = {value for value in has if type(value) in (int, float)}
    wanted, found = [value for value in values if value not in held], {}
    if wanted and not series.spent:
        found = series.batch(wanted, ask.get("urgent") is True, _overtaken)
    base = series.base if found and series.base and series.base.digest != ask.get("base") else None
    head["more"] = not series.spent and (len(found) < len(wanted) or bool(base and held))
    if base:
        head["digest"] = base.digest
    parts = {(series.name, value): stop for value, stop in found.items()}
    return stops.parcel(head, base.sent if base else b"", parts)


def _series(player: str, name: str) -> Series | None:
    """Only the latest slider's is kept."""
    offered: _Offer | None = st.session_state["offers"].get(player)
    if not offered or name not in offered.sliders:
        return None
    if not offered.series or offered.series.name != name:
        values, present = slider_values.read(offered.values[name]), offered.sliders[name]
        start = offered.state.fork()
        offered.series = Series(start, offered.view, offered.key, name, values, present)
    return offered.series


def _overtaken() -> bool:
    """Whether anything else waits to run for this visitor. Streamlit lets a fragment finish."""
    context = get_script_run_ctx()
    if context is None or context.script_requests is None:
        return False
    alone = len(context.fragment_ids_this_run or ()) == 1
    return not alone or context.script_requests._state is not ScriptRequestType.CONTINUE
