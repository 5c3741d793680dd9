"""A scene as one HTML file, which holds the player and plotly.js and needs no network."""

import base64
import json
import re
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from .. import player, shell
from ..scene import Scene
from ..state import State
from ..texts import t

_PAGE = Path(__file__).parent / "offline.html"


def html_bytes(scene: Scene, state: State) -> bytes:
    """With no server to answer them, the controls are left out."""
    data = player.payload(scene, state, offline=True)
    modules = {f"player/{file.name}": _module(file) for file in player.MODULES.glob("*.js")}
    page = Template(_PAGE.read_text(encoding="utf-8")).substitute(
        language=state["lang"],
        title=escape(t(f"page.{state.page}.question")),
        product=escape(t("app.name")),
        styles=shell.styles(),
        plotly=player.PLOTLY.read_text(encoding="utf-8"),
        modules=_json({"imports": modules}),
        scene=_json(data),
    )
    return page.encode()


def _module(file: Path) -> str:
    """A data address has no folder, so modules find each other through the import map."""
    source = re.sub(r'(from |import\()"\./', r'\1"player/', file.read_text(encoding="utf-8"))
    return "data:text/javascript;charset=utf-8;base64," + base64.b64encode(source.encode()).decode()


def _json(value: Any) -> str:
    """With no < in it, no text can end the script element that holds it."""
    return json.dumps(value, separators=(",", ":")).replace("<", r"\u003c")
