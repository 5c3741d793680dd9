"""What every page has: its state, the menu, the heading, and the link to the next page."""

from collections.abc import Callable, Mapping
from functools import wraps
from html import escape
from pathlib import Path

import streamlit as st

from core.errors import InputError

from ..scenes.scene import opening_step
from ..settings import links, naming
from ..settings.state import Command, SettingsTable, State
from ..texts import LANGUAGES, markdown, refusal, t
from . import ahead, menu, served, waiting
from .menu import PAGES as PAGES
from .visits import Visit

_HERE = Path(__file__).parent


def begin(page: str, table: SettingsTable, commands: Mapping[str, Command] | None = None) -> State:
    """Open a page, and return the visitor's settings for it."""
    visit: Visit = st.session_state.setdefault("visit", Visit(_browser_language()))
    link = st.query_params.to_dict()
    state, notices = visit.arrive(page, {**table, **links.COMMON}, commands or {}, link)
    st.session_state["state"] = state
    naming.adopt(state)
    title = f"{state['title'] or t(f'page.{page}.name')} · {t('app.name')}"
    st.set_page_config(page_title=title, page_icon=str(_HERE / "icon.svg"), layout="wide")
    served.add_styles()
    if links.shows(state, "page"):
        menu.show(state)
    with st.container(key="heading", gap=None):
        ahead.begin()
        if links.shows(state, "page") and not state["title"]:  # the player shows a link's title
            # The question may give away an outcome that the link hides.
            heading = t(f"page.{page}.name" if state["hide"] else f"page.{page}.question")
            size = "dl-big" if state["big"] else ""
            st.html(f'<h1 class="dl-heading {size}">{escape(heading)}</h1>')
        for name, error in notices.items():
            st.warning(markdown(t("app.bad_link", name=name, reason=refusal(error))))
    return state


def _browser_language() -> str:
    code = (st.context.locale or "").lower().partition("-")[0]
    return code if code in LANGUAGES else "en"


def live(state: State) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Make a fragment of a page's part: its controls then run that part alone."""

    def decorate(part: Callable[[], None]) -> Callable[[], None]:
        title = state["title"]

        @st.fragment
        @wraps(part)
        def fragment() -> None:
            if state["title"] != title:  # the page's own heading comes back
                st.rerun()
            naming.adopt(state)
            opening_step.set(state["at"])
            try:
                with waiting.first_run(f"{state.page}.{part.__name__}"):
                    part()
            except InputError as error:
                st.error(markdown(refusal(error)))
            _write_address(state)

        return fragment

    return decorate


def _write_address(state: State) -> None:
    """Tell Streamlit the link, for reconnects and for hosts that frame the app.

    The player writes the address bar itself. The link that a visit opens with is not sent: before
    the player is there to stop it, Streamlit would add it to the history a second time.
    """
    link = links.parameters(state)
    if st.session_state.setdefault("opening", (state.page, link)) == (state.page, link):
        return
    st.session_state["opening"] = None
    if link != st.query_params.to_dict() and not state.dragging:
        st.query_params.from_dict(link)


def end(state: State) -> None:
    """Close a page with the way to the next. A lesson has its own order."""
    order = list(PAGES)
    following = order[order.index(state.page) + 1 :]
    if following and links.shows(state, "page") and not state["scene"].isdecimal():
        page = following[0]
        label = t("app.next", name=t(f"page.{page}.name"), question=t(f"page.{page}.question"))
        with st.container(key="next"):
            st.page_link(PAGES[page], label=label)
