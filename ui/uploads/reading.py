"""How a table was read, with a way to overrule each choice, and its first rows."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from core.tables import ENCODINGS

from ..settings.state import State
from ..shell import notes
from ..texts import markdown, t
from ..texts.names import short
from . import own_file
from .findings import worded
from .sources import Source

_MOST_FINDINGS = 100
_PREVIEW_ROWS = 100
_PREVIEW_CELLS = 5000
_SEPARATORS = {
    ",": "comma",
    ";": "semicolon",
    "\t": "tab",
    "|": "bar",
    ":": "colon",
    " ": "spaces",
    "  ": "wide_spaces",
    "": "one_column",
}


def show(state: State, refused: bool = False) -> None:
    """Of the table on show, or of the file that has been `refused`."""
    own = own_file.of(state)
    source: Source | None = own.refusal.source if refused and own.refusal else state["data"]
    if refused or (source and source.table):
        if not refused and own.refusal and own.holds(own.refusal.file):
            st.error(markdown(own_file.why_refused(state)))  # the one above may be out of sight
        if not own.linked:  # a table from a link was read by whoever shared it
            _choices(own, source, refused)
    if source and source.table:
        _decisions(state, source, refused)
    if source:
        _preview(source)


def _choices(own: own_file.OwnFile, source: Source | None, refused: bool) -> None:
    def file() -> own_file.File | None:
        """Streamlit keeps a box's function after the box has gone, so it must not hold the file."""
        return (own.refusal.file if own.refusal else None) if refused else own.file

    def change(name: str) -> None:
        if present := file():
            own.offered = present.read_with(**{name: st.session_state[f"{prefix}-{name}"]})

    def retype() -> None:
        if (present := file()) and (name := st.session_state[f"{prefix}-types"]):
            own.offered = present.read_with(
                types={**overrides.get("types", {}), name: others[name]}
            )

    def widget(name: str) -> dict[str, Any]:
        label = t(f"upload.reading.{name}")
        return {"label": label, "key": f"{prefix}-{name}", "on_change": change, "args": (name,)}

    def now(name: str) -> Any:
        return getattr(table, name) if table else overrides.get(name)

    def select(name: str, labels: dict[str, str]) -> None:
        value = now(name)
        labels = labels if value is None or value in labels else {value: value, **labels}
        st.selectbox(
            options=list(labels),
            index=None if value is None else list(labels).index(value),
            format_func=labels.__getitem__,
            placeholder=t("upload.reading.automatic"),
            filter_mode=None,
            **widget(name),
        )

    table, overrides = source and source.table, present.overrides if (present := file()) else {}
    # The keys change with each reading, so that the boxes always show the one in force.
    prefix = f"reading-{refused:d}-{own.taken}-{hash(repr((overrides, bool(own.refusal))))}"
    with st.container(horizontal=True):
        if table and table.sheets:
            select("sheet", {sheet: sheet for sheet in table.sheets})
        else:
            marks = {mark: t(f"upload.reading.{name}") for mark, name in _SEPARATORS.items()}
            select("separator", marks)
            select("encoding", {name: name for name in ENCODINGS})
        marks = {".": t("upload.reading.point_mark"), ",": t("upload.reading.comma_mark")}
        select("decimal", marks)
        st.number_input(min_value=0, max_value=10**9, value=now("header"), **widget("header"))
        if source and (others := _other_types(source, overrides.get("types", {}))):
            st.selectbox(
                t("upload.reading.types"),
                list(others),
                None,
                lambda name: t(f"upload.reading.as_{others[name]}", name=short(name)),
                f"{prefix}-types",
                on_change=retype,
                placeholder=t("upload.reading.column"),
                filter_mode=None,
            )


def _other_types(source: Source, given: Mapping[str, str]) -> dict[str, str]:
    """What each column could be read as instead. A number may be only the code of a category."""
    return {
        str(name): "categories" if kind.kind in "iuf" else "numbers"
        for name, kind in source.frame.dtypes.items()
        if kind.kind in "iufO" or name in given
    }


def _decisions(state: State, source: Source, refused: bool) -> None:
    """All that the reader did, each with the buttons that undo it."""
    assert source.table
    for i, finding in enumerate(source.table.findings[:_MOST_FINDINGS]):
        with st.container(
            horizontal=True, vertical_alignment="center", key=f"decision-{refused:d}-{i}"
        ):
            st.html(f"<p>{escape(worded(source, finding))}</p>", width="content")
            for j, button in enumerate(own_file.remedies(finding)):
                label, key = markdown(button["label"]), f"undo-{refused:d}-{i}-{j}"
                st.button(label, key, on_click=state.enter, args=(button["set"],))


def _preview(source: Source) -> None:
    rows, columns = source.frame.shape
    shown = min(rows, _PREVIEW_ROWS, _PREVIEW_CELLS // columns)
    st.caption(markdown(t("upload.preview", rows=rows, columns=columns, shown=shown)))
    heads = [t("upload.line"), *map(source.label, source.names)]
    cells = source.frame.head(shown).itertuples(index=False, name=None)
    lines = ([str(source.line(i)), *(_cell(source, c) for c in row)] for i, row in enumerate(cells))
    notes.table(source.title, heads, lines)


def _cell(source: Source, value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return f"{value:.12g}" if isinstance(value, float) else source.label(value)
