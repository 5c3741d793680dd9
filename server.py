"""The app with a server of its own around it, which sends less and admits newcomers in turn.

The launcher runs this. A host that takes only a script can too: `streamlit run server.py`.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from streamlit import cli_util, config
from streamlit.web.server import server_util

from ui.shell.admission import Admission
from ui.shell.static_files import StaticFiles

HERE = Path(__file__).resolve().parent


@asynccontextmanager
async def _open_browser(_: st.App) -> AsyncIterator[None]:
    """As `streamlit run` does for a script, but not for an `st.App`."""
    if not st.get_option("server.headless"):
        named = config.is_manually_set("browser.serverAddress")
        host = st.get_option("browser.serverAddress" if named else "server.address") or "localhost"
        cli_util.open_browser(server_util.get_url(server_util.get_display_address(host)))
    yield


app = st.App(
    HERE / "app.py",
    middleware=[Middleware(StaticFiles), Middleware(Admission)],
    lifespan=_open_browser,
)
