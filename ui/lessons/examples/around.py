"""What stands around the player: the way in for a file, the link, the credit, the equations."""

from contextlib import AbstractContextManager

import streamlit as st

from core.runtime.budget import Progress
from core.schedules import Schedule

from ...scenes.scene import Scene
from ...settings import links
from ...settings.state import State
from ...shell import menu, notes, waiting
from ...texts import markdown, t
from ...uploads import intake
from .books import EXAMPLES
from .run import accept
from .settings import link


def ways_in(state: State) -> AbstractContextManager[Progress]:
    """Upload and Paste are there only for an example that needs a file."""
    if EXAMPLES[state["example"]].file:
        return intake.ways_in(state, accept)
    st.container(key="intake", gap=None)  # so that the player keeps its place, and is not rebuilt
    return waiting.progress(t("app.running"))


def source(state: State) -> None:
    example = EXAMPLES[state["example"]]
    with st.container(key="example", gap=None):
        if links.shows(state, "page"):
            label = markdown(t("examples.open", page=t(f"page.{example.page}.name")))
            st.page_link(menu.PAGES[example.page], label=label, query_params=link(state["example"]))
        notes.credit(t(f"examples.book.{example.book}.credit"))


def rules(state: State, shown: Scene) -> None:
    if runs := [getattr(track.subject, "run", track.subject) for track in shown.tracks]:
        notes.rules(state, [run.settings["optimizer"] for run in runs], Schedule())
