"""Answers the player's request for a file.

The file goes back inside the visitor's own connection, a large one in parts. It never has an
address, and is not kept.
"""

import base64
import io
import json
import zipfile
from collections.abc import Iterator
from typing import Any

from core.errors import InputError
from core.fitting import Fit
from core.scripts import write_script

from ..scenes.scene import Scene, Spec
from ..settings import links
from ..settings.kinds import SettingError
from ..settings.state import State
from ..texts import refusal
from . import lessons
from .animation import gif_bytes
from .sheets import csv_bytes, csv_parts
from .steps import check_cells, steps_frame


def answer(request: str, scene: Scene, state: State) -> Spec:
    """{"ending", "base64"} of the file that `request` asks for, or {"problem"}.

    With "next" it is only a part, and {"kind": "part", "number": next} asks for the one after.
    """
    sending: list[_Sending] = state.remember("sending", None, list)
    try:
        wish = _read(request)
        if wish.get("kind") == "part":
            if not sending:
                raise SettingError("download.broken")
            return sending[0].part(wish.get("number"))
        sending.clear()
        file = _Sending(*make(wish, scene, state))
        if "next" in (first := file.part(0)):
            sending.append(file)
        return first
    except InputError as error:
        return {"problem": refusal(error)}


class _Sending:
    """A file on its way. Each part is made only once the one before it has been asked for."""

    def __init__(self, ending: str, content: bytes | Iterator[bytes]) -> None:
        self._ending, self._number = ending, -1
        self._parts = iter([content]) if isinstance(content, bytes) else content
        self._last, self._ready = b"", next(self._parts, b"")

    def part(self, number: Any) -> Spec:
        """The next one; or the last one again, since the player repeats a request that is slow."""
        if number == self._number + 1:
            self._last, self._ready = self._ready, next(self._parts, b"")
            self._number += 1
        elif number != self._number:
            raise SettingError("download.broken")  # never a file with a part missing
        file: Spec = {"ending": self._ending, "base64": base64.b64encode(self._last).decode()}
        return file | {"next": self._number + 1} if self._ready else file


def _read(request: str) -> dict[str, Any]:
    try:
        wish = json.loads(request)
    except (ValueError, RecursionError):
        wish = None
    if not isinstance(wish, dict):
        raise SettingError("export.request")
    return wish


def make(wish: dict[str, Any], scene: Scene, state: State) -> tuple[str, bytes | Iterator[bytes]]:
    runs = [(track.label, track.subject) for track in scene.tracks if track.subject is not None]
    match wish.get("kind"):
        case "html":
            return "html", b"".join(lessons.offline_scene(scene, state))
        case "table":
            return "txt", lessons.table(state)
        case "scenes":
            return "json", lessons.scenes_on_show(state)
        case "lesson_link":
            return "txt", lessons.link(wish.get("scenes"))
        case "lesson_page":
            return "html", lessons.offline_lesson(wish.get("scenes"), state)
        case "gif":
            return "gif", gif_bytes(wish.get("frames"))
        case "csv" if runs:
            return "csv", csv_parts([steps_frame(runs)])
        case "script" if runs:
            return _script(runs, inline=state.page not in links.OWN_DATA)
        case "file" if isinstance(name := wish.get("name"), str) and name in scene.files:
            return name.rpartition(".")[2], scene.files[name]()
    raise SettingError("export.request")


def _script(runs: list[tuple[str, Any]], inline: bool) -> tuple[str, bytes]:
    for _, run in runs:
        if isinstance(run, Fit):
            check_cells(run.problem.count * run.problem.size)
    source, tables = write_script(runs, inline)
    if not tables:
        return "py", source.encode()
    folder = io.BytesIO()
    with zipfile.ZipFile(folder, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("descent.py", source)
        for name, table in tables.items():
            archive.writestr(name, csv_bytes(table))
    return "zip", folder.getvalue()
