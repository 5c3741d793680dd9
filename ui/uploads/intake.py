"""The ways in, on a page: Upload, Paste, and why the last file was refused."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.errors import InputError
from core.runtime.budget import Progress

from ..settings import links
from ..settings.state import State
from ..shell import notes, waiting
from ..texts import language, markdown, section, t
from ..texts.names import short
from . import awaiting, own_file, reading, transfer
from .own_file import Accept, OwnFile

_SCRIPT = (Path(__file__).parent / "intake.js").read_text(encoding="utf-8")


@contextmanager
def ways_in(state: State, accept: Accept) -> Iterator[Progress]:
    """Around all of a page that works on a table. Yields the `progress` for that work.

    A file that has just arrived is read first and given to `accept`, within the same ten seconds.
    """
    place = st.container(key="intake", gap=None)
    own_file.of(state).language = st.context.locale
    with nothing_logged(state), waiting.progress(t("app.running")) as progress:
        awaiting.take_offer(state, accept, progress)
        given = state["title"] and own_file.of(state).linked  # the link has brought all it needs
        if state.awaited or (links.shows(state, "scene") and not given):
            with place:
                _buttons(state)
                _refusal(state)
        yield progress


@contextmanager
def nothing_logged(state: State) -> Iterator[None]:
    """Streamlit logs a fault with its message, which may quote a cell. Where it happened stays."""
    try:
        yield
    except Exception as fault:
        own = own_file.of(state)
        if isinstance(fault, InputError) or not (own.file or own.offered or own.refusal):
            raise
        raise RuntimeError(type(fault).__name__).with_traceback(fault.__traceback__) from None


@st.fragment
def _buttons(state: State) -> None:
    """A fragment of its own, so that a piece of a file does not run the page."""
    language.set(state["lang"])
    own, key = own_file.of(state), f"{state.page}-intake"
    if st.session_state.pop("upload-news", False):
        st.rerun()

    def heard() -> None:
        if receive(own, st.session_state[key].get("request")):
            st.session_state["upload-news"] = True

    context = get_script_run_ctx()
    sending = own.transfer and context and f"{context.session_id}/{own.transfer.ticket}"
    data = {
        "texts": section("upload.ways"),
        "piece": transfer.PIECE,
        "mostPieces": transfer.MOST_PIECES,
        "answers": own.answers,
        "address": sending and f"_stcore/upload_file/{sending}",
        "held": short(own.file.name) if own.file and not own.linked else None,
        "taken": own.taken,
    }
    # The page's own heading leaves room for them.
    beside = links.shows(state, "page") and not (state["big"] or state["title"])
    with st.container(key="intake-beside" if beside else "intake-below"):
        mount = st.components.v2.component("intake", js=_SCRIPT, isolate_styles=False)
        mount(key=key, data=data, on_request_change=heard)


def receive(own: OwnFile, request: Any) -> bool:
    """Act on a request from the browser, which may hold anything. True if the page has news."""
    if not isinstance(request, dict) or (asked := str(request.get("id"))[:40]) == own.answers:
        return False
    own.answers, refused = asked, own.refusal is not None
    match request.get("begin"):
        case {"name": str(name), "size": int(size)} if size >= 0:
            if not own.expect(name[:255].encode(errors="replace").decode(), size):
                return True
    match request.get("piece"):
        case {"number": int(number), "base64": str(text)} if own.transfer:
            with suppress(ValueError):  # it then counts as missing
                own.transfer.add(number, base64.b64decode(text))
    if finished := request.get("finish") is True:
        own.finish()
    return finished or (refused and own.refusal is None)


def _refusal(state: State) -> None:
    own = own_file.of(state)
    if not own.refusal:
        return
    with st.container(key="refusal"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            say = st.info if own.refusal.is_no_fault else st.error
            say(markdown(own_file.why_refused(state)))
            st.button(t("upload.dismiss"), on_click=setattr, args=(own, "refusal", None))
        title = t("upload.read_otherwise")
        if own.refusal.file and (box := notes.opened(state, "refused", title)):
            with box:
                reading.show(state, refused=True)
