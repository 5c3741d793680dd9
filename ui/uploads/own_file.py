"""One visitor's own file, for all their pages. It is held here and nowhere else."""

import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

import core
from core.findings import Finding
from core.runtime import memory
from core.runtime.budget import Progress
from core.tables import memory_needed, with_changes

from ..scenes import controls
from ..scenes.scene import Spec
from ..settings.kinds import Number, SettingError
from ..settings.state import Command, State
from ..texts import joined, refusal, t
from ..texts.names import short
from . import linked_table
from .sources import Source
from .transfer import Transfer

# A page's part: put the table on show, or refuse it with an `InputError`.
Accept = Callable[[State, Source, Progress | None], None]

_MOST_CONFIRMED = 1000
_MOST_EARLIER = 50
_LONGEST_LABEL = 28
_MISREAD = ("table.no_", "table.too_wide", "table.empty", "table.bad_")
_WAIT_FOR_ROOM = 4.0  # seconds
_READING, _ACCEPTING = (0.0, 0.3), (0.3, 0.5)  # their stretches of the progress bar


@dataclass(frozen=True, eq=False)
class File:
    name: str  # empty for a table that was pasted
    data: bytes = field(repr=False)
    share: memory.Share  # of the bytes, so the same for every reading of them
    overrides: Mapping[str, Any] = field(default_factory=dict)  # arguments of `read_table`
    earlier: tuple[Mapping[str, Any], ...] = ()  # the overrides to go back to, the latest last
    linked: bool = False  # it came in a link, and `data` is as `linked_table` writes it

    @classmethod
    def from_link(cls, own: "OwnFile", text: str) -> "File":
        return cls(t("upload.from_link"), text.encode(), memory.Share(own), linked=True)

    def read_with(self, **changes: Any) -> "File":
        earlier = (*self.earlier[-_MOST_EARLIER:], self.overrides)
        return replace(self, overrides=with_changes(self.overrides, changes), earlier=earlier)

    def read_as_before(self) -> "File":
        return replace(self, overrides=self.earlier[-1], earlier=self.earlier[:-1])


@dataclass(frozen=True)
class Refusal:
    name: str
    error: core.InputError
    file: File | None = None  # if it arrived
    source: Source | None = None  # if it could be read, and only the page refused it

    @property
    def is_no_fault(self) -> bool:
        """The file is sound, and only belongs elsewhere."""
        return "no_fault" in self.error.figures


@dataclass(eq=False)
class OwnFile:
    file: File | None = None
    source: Source | None = None  # `file`, read
    transfer: Transfer | None = None  # on its way
    answers: str | None = None  # the id of the browser's last request about it
    offered: File | None = None  # to be read next
    refusal: Refusal | None = None  # of the last offer. The file before it stays as it was.
    refused_link: str = ""  # a link's table that is not to be tried again
    page: str = ""  # the one on show
    language: str | None = None  # of the browser, whose own code page is tried first
    taken: int = 0  # how many offers have been accepted
    confirmed: tuple[str, ...] = ()  # the points to check of which the visitor said: it is right
    # Each page that has been given the table, with `taken` as it was then.
    pages: dict[str, tuple[State, int]] = field(default_factory=dict)

    @property
    def linked(self) -> str:
        """The table as a link spells it, if it came in one."""
        return self.file.data.decode() if self.file and self.file.linked else ""

    def holds(self, file: File | None) -> bool:
        """Whether `file` is the visitor's present one, however it is to be read."""
        return bool(self.file and file and self.file.share is file.share)

    def expect(self, name: str, size: int) -> bool:
        """Make room for a file, or refuse it before any of it has been sent."""
        self.transfer = self.refusal = None
        try:
            self.transfer = Transfer(self, name, size)
        except core.InputError as error:
            self.refusal = Refusal(name, _bare(error))
        return self.transfer is not None

    def finish(self) -> None:
        transfer, self.transfer = self.transfer, None
        if transfer and (data := transfer.finish()) is not None:
            self.offered = File(transfer.name, data, transfer.share)
        else:
            self.refusal = Refusal(transfer.name if transfer else "", SettingError("upload.broken"))


def of(state: State) -> OwnFile:
    own: OwnFile = state.shared.get("own_file") or state.shared.setdefault("own_file", OwnFile())
    return own


def lent(state: State) -> dict[str, Any]:
    """A `shared` for settings apart from the visitor's pages, with their file on offer."""
    own = of(state)
    return {"own_file": OwnFile(own.file, own.source, offered=own.file, language=own.language)}


def _bare(error: core.InputError) -> core.InputError:
    """Without the traceback, whose frames hold the half-read table."""
    return core.InputError(error.kind, **error.figures)


def take_offer(state: State, accept: Accept, progress: Progress | None = None) -> None:
    """Bring a page up to date: with the file on offer, or with one that another page has taken."""
    own = of(state)
    if own.page != state.page:
        own.page, own.refusal = state.page, None  # it was the other page's
    if file := own.offered:
        _take(state, file, accept, progress)
        if own.offered is file:  # a newer run may have brought another meanwhile
            own.offered = None
    elif own.file and own.pages.get(state.page, (state, 0))[1] != own.taken:
        _take(state, own.file, accept, progress)
    own.pages[state.page] = state, own.taken


def _take(state: State, file: File, accept: Accept, progress: Progress | None) -> None:
    own = of(state)
    source = own.refusal = None
    try:
        source = own.source if own.source and file is own.file else _read(own, file, progress)
        if _is_prose(source.frame):
            raise SettingError("upload.prose")
        accept(state, source, _part(progress, *_ACCEPTING))
    except core.InputError as error:
        # A refused file takes room, so it stays only if another reading might be accepted.
        misread = (source or error.kind.startswith(_MISREAD)) and "memory." not in error.kind
        kept = file if misread or own.holds(file) else None
        own.refusal = Refusal(file.name, _bare(error), kept, source if misread else None)
        if file.linked:  # there is no other way to read it
            own.refused_link, own.refusal = file.data.decode(), Refusal(file.name, _bare(error))
        return
    state.problems, state.dragging = {}, False
    if source is not own.source:
        earlier, own.confirmed = own.file, own.confirmed if own.holds(file) else ()
        own.file, own.source, own.taken = file, source, own.taken + 1
        if earlier:
            _let_go(own)


def _part(progress: Progress | None, start: float, end: float) -> Progress | None:
    return progress and (lambda share: progress(start + (end - start) * share))


def _room_to_read(own: OwnFile, size: int, progress: Progress | None) -> memory.Share:
    """Reading takes much memory for a moment, so a class that uploads at once can take turns."""
    deadline = time.monotonic() + _WAIT_FOR_ROOM
    while True:
        try:
            return memory.Share(own, size)
        except core.InputError as error:
            if error.kind != "memory.full" or time.monotonic() > deadline:
                raise
        if progress:
            progress(0.0)
        time.sleep(0.05)


def _read(own: OwnFile, file: File, progress: Progress | None) -> Source:
    name, report = file.name or t("upload.ways.pasted"), _part(progress, *_READING)
    share = _room_to_read(own, memory_needed(file.data), report)
    if file.linked:
        table = linked_table.read(file.data.decode(), name)
    else:
        table = core.read_table(
            file.data, name, **file.overrides, language=own.language, progress=report
        )
    share.resize(int(table.frame.memory_usage(deep=True).sum()))
    return Source(table.frame, "", table, file.name, {"file": file.share, "table": share})


def _is_prose(frame: pd.DataFrame) -> bool:
    """It has no numbers, and no column whose words recur as classes do."""
    if any(kind.kind in "biuf" for kind in frame.dtypes):
        return False
    return not (2 * frame.nunique().clip(lower=2) <= frame.count()).any()


def _let_go(own: OwnFile) -> None:
    """No page, on show or not, may keep anything of a file that has been removed or replaced."""
    for state, _ in own.pages.values():
        shown: Source = state["data"]
        if shown.table and not (own.file and shown.shares["file"] is own.file.share):
            state.set(data=state.table["data"].default_for(state))
        state.forget()


def why_refused(state: State) -> str:
    """The reason, and what the page shows in the file's stead."""
    own = of(state)
    assert own.refusal
    error, name = own.refusal.error, short(own.refusal.name) or t("upload.ways.pasted")
    if own.refusal.is_no_fault:
        return refusal(error)
    names_it = error.kind.startswith("table.") and "name" in error.figures
    reason = refusal(
        core.InputError(error.kind, **error.figures | {"name": name}) if names_it else error
    )
    if own.refusal.file is not own.file and own.holds(own.refusal.file):
        return t("upload.not_that_way", reason=reason)
    sentences = [reason if names_it else t("upload.refused", name=name, reason=reason)]
    if not (state.awaited or state["data"].frame.empty):
        sentences.append(t("upload.still_shown", name=state["data"].title))
    if own.source and error.kind.startswith("memory."):
        sentences.append(t("upload.make_room", name=own.source.title))
    return joined(sentences)


def buttons(state: State) -> list[Spec]:
    """For a row of samples: back to the visitor's own table, and away with it."""
    if not (source := of(state).source):
        return []
    return [
        controls.button(short(source.title, 24), {"own": ""}, pressed=state["data"] is source),
        controls.button(t("upload.forget"), {"forget": ""}),
    ]


def remover(state: State) -> list[Spec]:
    """The control that takes the visitor's file away, if there is one."""
    button = controls.button(t("upload.forget"), {"forget": ""})
    return [controls.buttons("forget", [button], style="links")] if of(state).source else []


def _show_own(state: State, *_: str) -> Mapping[str, Any]:
    source = of(state).source
    return {"data": source} if source else {}


def _forget(state: State, *_: str) -> Mapping[str, Any]:
    own = of(state)
    own.file = own.source = own.refusal = own.offered = None
    _let_go(own)
    return {"data": state["data"]}  # or the request would go on from the table that it began with


def mark(finding: Finding) -> str:
    """Names a finding. Its figures are part of it, so that of another reading has another name."""
    return str(zlib.crc32(repr((finding.kind, finding.figures)).encode()))


def remedies(finding: Finding) -> list[Spec]:
    """A button for each way to overrule what the reader did."""
    labels = (t(f"remedy.{r.kind}", **{**r.changes, **r.figures}) for r in finding.remedies)
    # The first few names tell a code page, and all the buttons must share a line or two.
    most = _LONGEST_LABEL if finding.kind == "table.code_page" else None
    return [
        controls.button(
            label[:most] + "…" * (label != label[:most]), {f"read:{mark(finding)}": str(place)}
        )
        for place, label in enumerate(labels)
    ]


def _read_again(state: State, marked: str, place: str) -> Mapping[str, Any]:
    own = of(state)
    readings = [(own.refusal.file, own.refusal.source)] if own.refusal else []
    for file, source in [*readings, (own.file, own.source)]:
        for finding in source.table.findings if source and source.table else ():
            if file and finding.remedies and mark(finding) == marked:
                chosen = int(Number(0, len(finding.remedies) - 1, whole=True).read(place))
                own.offered = file.read_with(**finding.remedies[chosen].changes)
    return {}


def _read_as_before(state: State, *_: str) -> Mapping[str, Any]:
    own = of(state)
    if own.file and own.file.earlier:
        own.offered = own.file.read_as_before()
    return {}


def _confirm(state: State, _: str, marked: str) -> Mapping[str, Any]:
    own = of(state)
    own.confirmed = (*own.confirmed[-_MOST_CONFIRMED:], marked[:20])
    return {}


COMMANDS: dict[str, Command] = {
    "own": _show_own,
    "forget": _forget,
    "read": _read_again,
    "read_as_before": _read_as_before,
    "confirm": _confirm,
}
