"""A link that was made with a file on show: its settings wait for a table with the same columns."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from core.errors import InputError
from core.fitting.data.columns import class_key
from core.runtime.budget import Progress

from ..scenes import controls
from ..scenes.scene import Spec
from ..settings import fragments, goals
from ..settings.fragments import Fragment
from ..settings.kinds import Number, Setting, Several
from ..settings.state import FILE, Command, State
from ..texts import joined, t, wording
from ..texts.names import short
from . import own_file
from .own_file import Accept
from .sources import Outline, OutlineKind, Source

_MOST_NAMES = 12  # in a sentence
_COLUMNS = Several(Number(1, 10_000, whole=True), 0, 600)


def is_own(values: Mapping[str, Any]) -> bool:
    """Whether the table on show is the visitor's own."""
    return values["data"].table is not None


# For the page's table, under the name `FILE`, after `data`.
SETTING = Setting(OutlineKind(), lambda s: s["data"].outline, ("data",), linked=is_own)


def take_offer(state: State, accept: Accept, progress: Progress | None = None) -> None:
    """`own_file.take_offer`, with the link's own table; then the link's settings, if they fit."""
    own, fragment = own_file.of(state), _fragment(state) if state.awaited else Fragment()
    if state["scene"] and own.pages.get(state.page, [None])[0] is not state:
        own.pages[state.page] = state, own.taken  # a scene shows its own data, not an earlier file
    if state.awaited and fragment.table and fragment.table not in (own.linked, own.refused_link):
        own.offered = own_file.File.from_link(own, fragment.table)
    brought = own.offered is not None
    own_file.take_offer(state, accept, progress)
    if not (state.awaited and own.source) or own.refusal:
        return
    # An earlier file is not taken for the link's merely because it has as many columns.
    known = fragment.table == own.linked != "" or fragment.columns or _outline(state).names
    if (brought or known) and (settings := _settings_for(state, own.source)) is not None:
        if state["data"] is not own.source:
            own.offered = own.file
            own_file.take_offer(state, accept, progress)
        if state["data"] is own.source:
            state.take_up(settings)
            goals.fix_problem(state)


def _fragment(state: State) -> Fragment:
    with suppress(InputError):  # a scene of a lesson, with a damaged part: it asks for the file
        return fragments.of(state)
    return Fragment()


def _outline(state: State) -> Outline:
    return OutlineKind().read(state.awaited[FILE])


def _settings_for(state: State, source: Source) -> dict[str, str] | None:
    """The link's settings as they are spelled for this table. None if it lacks their columns."""
    fragment, outline = _fragment(state), _outline(state)
    texts = {name: text for name, text in state.awaited.items() if name != FILE}
    if fragment.columns:
        if _missing(fragment, source):
            return None
        target, *features = (_number_of(name, source) for name in fragment.columns)
        texts |= {"target": str(target), "features": _COLUMNS.write(features)}
    elif not (fragment.table == own_file.of(state).linked != "" or _may_be(outline, source)):
        return None
    if "class" in texts:  # a link gives no cell of the table, not even the name of a class
        with suppress(InputError, LookupError):
            (target,), (place,) = (_COLUMNS.read(texts[name]) for name in ("target", "class"))
            texts["positive"] = source.classes(target)[place - 1]
        del texts["class"]
    return texts


def _may_be(outline: Outline, source: Source) -> bool:
    """Names in a code page that is in doubt cannot show it to be another file."""
    doubts = source.table.doubts if source.table else ()
    unsure = any(doubt.kind == "table.code_page" for doubt in doubts)
    return (Outline(outline.width) if unsure else outline).fits(source.outline)


def _number_of(name: str, source: Source) -> int:
    """Of the column of that name, be it in another case or spacing. 0 if there is none."""
    for spell in (str, class_key):
        if (names := [spell(each) for each in source.names]).count(spell(name)) == 1:
            return names.index(spell(name)) + 1
    return 0


def _missing(fragment: Fragment, source: Source) -> list[str]:
    return [name for name in fragment.columns if not _number_of(name, source)]


def _listed(names: list[str]) -> str:
    quoted = [t("awaiting.name", name=short(name, 30)) for name in names[:_MOST_NAMES]]
    return t("app.comma").join(quoted + ["…"] * (len(names) > _MOST_NAMES))


def sentence(state: State) -> Spec:
    """What the link waits for, why the visitor's file is not that, and the ways on."""
    source, fragment, outline = own_file.of(state).source, _fragment(state), _outline(state)
    if fragment.columns:
        said = [t("awaiting.columns", names=_listed(list(fragment.columns)))]
    else:
        said = [t("awaiting.same" if outline.names else "awaiting.width", count=outline.width)]
    actions = [controls.button(t("awaiting.go_on"), {"stop_waiting": ""})]
    if source and _settings_for(state, source) is not None:
        actions.insert(0, controls.button(t("awaiting.use", name=source.title), {"use_own": ""}))
    elif source:
        has = {"name": source.title, "count": len(source.names), "names": _listed(source.names)}
        if missing := _missing(fragment, source):
            said.append(t("awaiting.lacks", missing=_listed(missing), **has))
        else:
            said.append(t("awaiting.has", **has))
    return wording.sentence(joined(said), actions=actions) | {"harmless": True}


def for_sharing(state: State) -> Spec | None:
    """What the Share box needs, if the page is on a table that only the visitor has."""
    source, own = state["data"], own_file.of(state)
    if state.awaited:
        names = _fragment(state).columns
    elif state.table[FILE].is_linked(
        state
    ):  # a file that names no columns is known by their number alone
        used = (state["target"], *state["features"]) if source.outline.names else ()
        names = tuple(source.name(j) for j in used if j <= len(source.names))
    else:
        return None
    return {
        "id": -1 if state.awaited else own.taken,
        "names": fragments.naming_columns(names),
        "choice": t("share.table", rows=len(source.frame), columns=len(source.names)),
        "linked": bool(own.linked) and not state.awaited,
        "awaited": bool(state.awaited),
    }


def _use_own(state: State, *_: str) -> Mapping[str, Any]:
    own = own_file.of(state)
    own.offered = own.file
    return {}


def _stop_waiting(state: State, *_: str) -> Mapping[str, Any]:
    """The link's words were about its own table, so they go too."""
    state.awaited = {}
    words = {"title": "", "question": "", "answer": "", "goal": None}
    return {**words, **own_file.COMMANDS["own"](state, "", "")}


COMMANDS: dict[str, Command] = {
    **own_file.COMMANDS,
    "use_own": _use_own,
    "stop_waiting": _stop_waiting,
}
