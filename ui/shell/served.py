"""Where a browser finds our files: the player, plotly.js and the style sheet."""

import gzip
import hashlib
import threading
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import streamlit as st
from streamlit.components.v1 import declare_component

from ..player import assets

FOLDER = "assets"
has_routes = threading.Event()  # set by the server that answers under FOLDER
# Chromium then compiles a script on another thread as it arrives, so that plotly.js starts sooner.
_COMPILE_AHEAD = b"//# allFunctionsCalledOnLoad\n"
_writing = threading.Lock()


class Asset(NamedTuple):
    name: str  # changes with the source, so a browser may keep the file for good
    source: bytes

    @classmethod
    def of(cls, stem: str, suffix: str, source: bytes) -> "Asset":
        return cls(f"{stem}.{hashlib.sha256(source).hexdigest()[:10]}.{suffix}", source)

    @property
    def address(self) -> str:
        return f"{FOLDER}/{self.name}"


@cache
def scripts() -> dict[str, Asset]:
    plotly = _COMPILE_AHEAD + assets.PLOTLY.read_bytes()
    sources = {"plotly": plotly, "player": assets.bundle().encode()}
    return {stem: Asset.of(stem, "js", source) for stem, source in sources.items()}


@cache
def style_sheet() -> Asset:
    rules = assets.styles() + assets.styles(Path(__file__).parent / "styles")
    return Asset.of("styles", "css", rules.encode())


def add_styles() -> None:
    """To the page that is being made, unless the first HTML has brought them."""
    if not has_routes.is_set():
        st.html(f"<style>{style_sheet().source.decode()}</style>")


def addresses() -> dict[str, str]:
    """Of each script, from the page's own."""
    if has_routes.is_set():
        return {stem: script.address for stem, script in scripts().items()}
    if "assets" not in st.session_state:
        st.session_state["assets"] = _as_component()
    known: dict[str, str] = st.session_state["assets"]
    return known


def _as_component() -> dict[str, str]:
    """A bare `streamlit run` takes no routes, but serves the folder of a declared component.

    It would compress a script anew for every request, so the folder holds gzipped copies, which
    mount.js unpacks.
    """
    with _writing:
        folder = Path(_temporary().name)
        folder.mkdir(mode=0o700, exist_ok=True)  # a system may clear out old temporary files
        for script in scripts().values():
            if not (file := folder / f"{script.name}.gz").exists():
                file.write_bytes(gzip.compress(script.source, 6))
    component = declare_component(FOLDER, path=folder).name
    return {stem: f"component/{component}/{one.name}.gz" for stem, one in scripts().items()}


@cache
def _temporary() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="descent-lab-")
