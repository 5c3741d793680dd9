"""A scene as the output of a notebook's cell."""

import base64
import gzip
from collections.abc import Callable, Sequence
from html import escape
from os import PathLike
from pathlib import Path
from string import Template
from typing import Any

from core.errors import InputError

from ..player import offline
from ..player.payload import Options, payload
from ..scenes.scene import Scene, Spec
from ..texts import t
from . import sliders

MOST_BYTES = 2_500_000  # that one picture adds to a notebook
DETAIL = (1.0, 0.25, 0.06, 0.015)  # shares of the usual steps and points, tried in turn

Builder = Callable[[Sequence[Any], float], Scene]  # from runs or fits, and one of `DETAIL`

_LOADER = Template((Path(__file__).parent / "loader.html").read_text(encoding="utf-8"))


class Picture:
    """It plays in a notebook, and `save` writes it as a page. Neither needs a network."""

    def __init__(self, build: Builder, subjects: Sequence[Any] = ()) -> None:
        self._title, self._page = t("player.player"), b""
        for detail in DETAIL:
            if (room := self._hold(payload(build(subjects, detail), Options(), offline=True))) > 0:
                break
        else:
            raise InputError("notebook.too_large", limit=MOST_BYTES / 1e6)
        # Stops are compressed already, so in the cell they take about what they take in the page.
        live = sliders.live(subjects, lambda shown: build(shown, detail), int(0.93 * room))
        still = self._page
        if live and self._hold(live) < 0:
            self._page = still

    def _hold(self, data: Spec) -> int:
        """Take `data` as the picture. Returns the bytes that are left over."""
        name = t("app.name")
        self._page = gzip.compress(b"".join(offline.page([data | {"heading": name}], name)), 6)
        return int(0.99 * MOST_BYTES) - len(self._repr_html_())  # the notebook's JSON adds a little

    def _repr_html_(self) -> str:
        loader = _LOADER.substitute(page=base64.b64encode(self._page).decode("ascii"))
        style = "width:100%;height:640px;border:0"
        return f'<iframe title="{self._title}" style="{style}" srcdoc="{escape(loader)}"></iframe>'

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture as one HTML file."""
        Path(path).write_bytes(gzip.decompress(self._page))

    def __repr__(self) -> str:
        return "Picture: it plays in a notebook, and .save(path) writes it as an HTML page"
