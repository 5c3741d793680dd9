"""The pages, and the menu that leads to them."""

from html import escape

import streamlit as st

from ..settings.state import State
from ..texts import LANGUAGES, catalogue, t

# In teaching order. Each stands alone: a deep link to a fresh server never runs app.py.
_GROUPS = {
    "lessons": {
        "learning_rate": "app.py",
        "race": "pages/race.py",
        "regression": "pages/regression.py",
        "scaling": "pages/scaling.py",
        "batches": "pages/batches.py",
        "maps": "pages/maps.py",
        "network": "pages/network.py",
        "examples": "pages/examples.py",
    },
    "own": {"your_data": "pages/your_data.py", "check": "pages/check.py"},
}
PAGES = {page: script for group in _GROUPS.values() for page, script in group.items()}


def show(state: State) -> None:
    """One line. Where that does not fit, the style sheet folds it under this page's name."""
    with st.container(key="top", horizontal=True, wrap=False, vertical_alignment="center"):
        # The markup differs from page to page, so a new page finds the menu folded again.
        st.html(
            f'<span class="dl-brand">{escape(t("app.name"))}</span><details class="dl-pages">'
            f'<summary title="{escape(t("menu.open"))}">{escape(t(f"page.{state.page}.name"))}'
            "</summary></details>",
            width="content",
        )
        with st.container(key="menu", horizontal=True, wrap=False, gap=None):
            for group, pages in _GROUPS.items():
                with st.container(key=f"group-{group}", horizontal=True, gap=None, width="content"):
                    st.html(f'<span class="dl-group">{escape(t(f"menu.{group}"))}</span>')
                    for page, script in pages.items():
                        key = f"{'here' if page == state.page else 'to'}-{page}"
                        with st.container(key=key, width="content"):
                            st.page_link(script, label=t(f"page.{page}.name"))
        for code in LANGUAGES:
            if code != state["lang"]:
                name = catalogue(code)["app.language"]
                st.button(name, code, type="tertiary", on_click=state.enter, args=({"lang": code},))
