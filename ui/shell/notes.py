"""What stands under a player: prose, typeset mathematics, and the table of steps."""

from collections.abc import Callable, Iterable, Mapping
from html import escape

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.formula import Formula, parse
from core.formula.writing import latex_name
from core.optimizers.table import OPTIMIZERS
from core.runs import Run
from core.schedules import SCHEDULES, Schedule

from ..settings import links
from ..settings.state import State
from ..texts import markdown, notation, number, t

_FIRST_STEPS, _LAST_STEPS = 900, 100


def heading(text: str) -> None:
    st.html(f'<h2 class="dl-subheading">{escape(text)}</h2>')


def prose(text: str) -> None:
    st.html(f'<p class="dl-prose">{escape(text)}</p>')


def credit(text: str) -> None:
    """Where data came from. Unlike prose, it stays on show while a link hides the outcome."""
    st.html(f'<p class="dl-credit">{escape(text)}</p>')


def opened(state: State, name: str, title: str) -> DeltaGenerator | None:
    """An expander, if it is open: what a closed one would hold is never computed."""
    if not links.shows(state, "more"):
        return None
    box = st.expander(title, key=f"{state.page}-{name}", on_change="rerun")
    return box if box.open else None


def typeset(formula: Formula) -> None:
    """The function and its gradient."""
    given = zip(formula.variables, notation.parameters(formula.variables), strict=True)
    symbols = {old: notation.latex_name(new) for old, new in given if new != old}
    names = [symbols.get(name) or latex_name(name) for name in formula.variables]
    height, *slopes = (
        formula.latex_with(symbols) if symbols else (formula.latex, *formula.gradient_latex)
    )
    loss = notation.latex_name(name) if (name := notation.current.get().loss) else "J"
    partial = "d" if len(names) == 1 else r"\partial "
    with st.container(horizontal=True, gap="large", vertical_alignment="center", key="typeset"):
        st.latex(f"{loss}({', '.join(names)}) = {height}", width="content")
        for name, slope in zip(names, slopes, strict=True):
            st.latex(rf"\frac{{{partial}{loss}}}{{{partial}{name}}} = {slope}", width="content")
        for name, value in formula.constants.items():
            st.latex(rf"{latex_name(name)} = \text{{{number(value, 6)}}}", width="content")


def rules(state: State, optimizers: Iterable[str], *schedules: Schedule) -> None:
    """Each optimizer's equations and when it helps; then `schedules`, or the setting's."""
    if not (box := opened(state, "rules", t("notes.rules"))):
        return
    with box:
        st.caption(markdown(t("notes.symbols")))
        for name in dict.fromkeys(optimizers):
            title, helps = (markdown(t(f"optimizer.{name}.{part}")) for part in ("name", "helps"))
            equations = r"$ &emsp; $\displaystyle ".join(
                map(notation.latex, OPTIMIZERS[name].equations)
            )
            st.markdown(f"**{title}** &ensp; {helps}\n\n$\\displaystyle {equations}$")
        for name in dict.fromkeys(one.name for one in schedules or [state["schedule"]]):
            title, symbols = (markdown(t(f"{k}.{name}")) for k in ("schedule", "schedule_symbols"))
            equation = notation.latex(SCHEDULES[name].equation)
            st.markdown(f"**{title}** &ensp; {symbols}\n\n$\\displaystyle {equation}$")


def sentences(texts: Iterable[str]) -> None:
    """A list."""
    items = "".join(f"<li>{escape(text)}</li>" for text in texts)
    st.html(f'<ul class="dl-list">{items}</ul>')


def table(label: str, heads: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """A table that scrolls. Streamlit's own has tools in English, and keeps its data itself."""

    def row(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    st.html(
        f'<div class="dl-table" role="group" tabindex="0" aria-label="{escape(label)}">'
        f"<table><thead>{row('th', heads)}</thead><tbody>{body}</tbody></table></div>"
    )


def steps(state: State, make_runs: Callable[[], Mapping[str, Run]]) -> None:
    """Step, point, gradient and loss for every step of one of some labelled runs, folded away."""
    if not (box := opened(state, "steps", t("notes.steps"))) or not (runs := make_runs()):
        return
    labels, place = list(runs), 0
    if len(runs) > 1:
        title, key = t("race.column.optimizer"), f"{state.page}-steps-of"
        place = box.selectbox(title, range(len(runs)), 0, labels.__getitem__, key, width=360)
    run = runs[labels[place]]
    names = notation.parameters(parse(run.settings["formula"]).variables)
    slopes = (
        [t("notes.gradient")]
        if len(names) == 1
        else [t("notes.slope_along", name=n) for n in names]
    )
    heads = [t("player.step"), *names, *slopes, t("chart.loss")]
    values = np.column_stack([run.path, run.gradients, run.loss])
    if np.ptp(run.rates):
        heads, values = [*heads, t("control.rate")], np.column_stack([values, run.rates])

    def rows(records: slice) -> list[list[str]]:
        steps = zip(run.step_numbers[records].tolist(), values[records].tolist(), strict=True)
        return [[str(step), *(f"{value:.10g}" for value in row)] for step, row in steps]

    whole = len(values) <= _FIRST_STEPS + _LAST_STEPS
    with box:
        if whole:
            table(t("notes.steps"), heads, rows(slice(None)))
        else:
            first, last = rows(slice(_FIRST_STEPS)), rows(slice(-_LAST_STEPS, None))
            table(t("notes.steps"), heads, [*first, ["⋮"] * len(heads), *last])
            st.caption(markdown(t("download.some_steps", first=_FIRST_STEPS, last=_LAST_STEPS)))
        if state["stop"] == "gradient":
            st.caption(markdown(t("notes.one_more")))
