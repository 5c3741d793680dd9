"""Scenes as one HTML file, which holds the player and plotly.js and needs no network."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from ..scenes.scene import Spec
from ..texts import language, t
from . import assets

_PAGE = Path(__file__).parent / "offline.html"


def page(scenes: Iterable[Spec], title: str) -> Iterator[bytes]:
    """In parts. Each scene is a payload, with a `heading`; the address #2 shows the second."""
    modules = {f"player/{file.name}": _module(file) for file in assets.MODULES.glob("*.js")}
    head, tail = _PAGE.read_text(encoding="utf-8").split("$scenes")
    yield (
        Template(head)
        .substitute(
            language=language.get(),
            title=escape(title),
            product=escape(t("app.name")),
            styles=assets.styles(),
            plotly=assets.PLOTLY.read_text(encoding="utf-8"),
            modules=_json({"imports": modules}),
        )
        .encode()
    )
    for number, scene in enumerate(scenes, start=1):
        name = "scene" if number == 1 else f"scene{number}"
        yield f'<script type="application/json" id="{name}">{_json(scene)}</script>\n'.encode()
    yield tail.encode()


def _module(file: Path) -> str:
    """A data address has no folder, so modules find each other through the import map."""
    source = re.sub(r'(from |import\()"\./', r'\1"player/', file.read_text(encoding="utf-8"))
    return "data:text/javascript;charset=utf-8;base64," + base64.b64encode(source.encode()).decode()


def _json(value: Any) -> str:
    """With no < in it, no text can end the script element that holds it."""
    return json.dumps(value, separators=(",", ":")).replace("<", r"\u003c")
