"""The player: one Streamlit component that plays any scene and sends back changes of settings."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import plotly
import streamlit as st
from streamlit.components.v1 import declare_component

from .. import links
from ..scene import Scene, Spec
from ..state import State
from ..texts import refusal, section, t

MODULES = Path(__file__).parent / "js"
PLOTLY = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"

_MOUNT = (Path(__file__).parent / "mount.js").read_text(encoding="utf-8")


def show(scene: Scene, state: State, key: str = "player") -> None:
    """Put `scene` on the page. What the visitor changes there goes to `state`."""
    key = f"{state.page}-{key}"

    def receive() -> None:
        _receive(st.session_state[key].get("request"), state, key)

    data = payload(scene, state) | {
        "assets": _serve_assets(),
        "answers": st.session_state.get(f"{key}-answers"),
        "link": None if state.dragging else links.query(links.parameters(state)),
    }
    mount = st.components.v2.component("player", js=_MOUNT, isolate_styles=False)
    mount(key=key, data=data, on_request_change=receive)


def payload(scene: Scene, state: State) -> Spec:
    """The scene as the player reads it, less the controls that the link hides."""
    data = scene.pack()
    for owner, name in [
        (data, "controls"),
        (data, "bar"),
        *((p, "controls") for p in data["panels"]),
    ]:
        owner[name] = [control for control in owner[name] if links.shows(state, control["part"])]
    if not links.shows(state, "start"):
        for panel in data["panels"]:
            panel.update(pick=None, handles=[])
    if not links.shows(state, "rates"):
        data["table"] = None
        for sentence in data["story"]:
            sentence["actions"] = []
    if not links.shows(state, "more"):
        data["folds"] = []
    terms = section("term")
    return data | {
        "clock": scene.clock or t("player.step"),
        "language": state["lang"],
        "texts": section("player"),
        "terms": {terms[k]: terms[k.replace(".word", ".means")] for k in terms if ".word" in k},
        "options": {"at": state["at"], "veil": state["hide"], "projector": state["big"]},
        "problems": {
            name: {"text": refusal(error), "position": error.figures.get("position")}
            for name, error in state.problems.items()
        },
    }


def _receive(request: Any, state: State, key: str) -> None:
    """A request comes from the browser, so it is checked like a link."""
    if not isinstance(request, dict) or not isinstance(request.get("set"), dict):
        return
    st.session_state[f"{key}-answers"] = str(request.get("id"))[:40]
    state.dragging = request.get("live") is True
    state.enter({name: text for name, text in request["set"].items() if isinstance(text, str)})


def _serve_assets() -> Spec:
    """Have Streamlit serve the modules and the plotly.js of the `plotly` package.

    A version-1 component that is declared and never mounted is the one way to serve a folder
    that works from a bare checkout, from a wheel, and under a base path.
    """
    if "assets" not in st.session_state:
        modules = declare_component(f"js-{_fingerprint()}", path=MODULES)
        library = declare_component(f"plotly-{plotly.__version__}", path=PLOTLY.parent)
        st.session_state["assets"] = {
            "folder": f"component/{modules.name}",
            "modules": sorted(file.name for file in MODULES.glob("*.js")),
            "plotly": f"component/{library.name}/{PLOTLY.name}",
        }
    assets: Spec = st.session_state["assets"]
    return assets


@cache
def _fingerprint() -> str:
    """Changes with the modules, so that no browser goes on playing old ones."""
    sources = b"".join(file.read_bytes() for file in sorted(MODULES.glob("*.js")))
    return hashlib.sha256(sources).hexdigest()[:10]
