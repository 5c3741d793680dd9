"""What is folded away under the player: why the answers differ, and the reading."""

import numpy as np
import streamlit as st

from core.fitting import Fit
from core.fitting.report import inspection

from ...settings import racers
from ...settings.state import State
from ...shell import notes
from ...texts import markdown, networks, number, t, wording
from ...uploads import reading
from ...uploads.findings import worded
from . import downloads, remarks, words
from .coefficients import DIGITS
from .run import Result
from .settings import translator

_ROWS_LISTED = 1000
_CHECK = "pages/check.py"


def offer_log(state: State) -> None:
    """Above the player, which has nothing true to say about a training log."""
    if remarks.is_log(state):
        with st.container(key="offer-log"):
            st.page_link(_CHECK, label=markdown(t("your_data.to_check.log")))


def show(state: State, result: Result) -> None:
    if state["data"].table and result.fit.run.verdict != "converged" and not result.line:
        with st.container(key="offer-loop"):
            st.page_link(_CHECK, label=markdown(t("your_data.to_check.loop")))
    parts = {"race": _race, "why": _why, "reading": _reading}
    if len(result.fits) == 1:
        del parts["race"]
    if result.line:  # a network has no exact answer
        del parts["why"]
    for name, part in parts.items():
        title = "compare" if name == "why" and not differs(result.fit) else name
        if box := notes.opened(state, name, t(f"your_data.fold.{title}")):
            with box:
                part(state, result)


def reading_alone(state: State) -> None:
    """A file may lack a link's columns only because it was read the wrong way."""
    if state["data"].table and (box := notes.opened(state, "read", t("upload.read_otherwise"))):
        with box:
            reading.show(state)


def differs(fit: Fit) -> bool:
    """Whether there is an exact answer, and descent's parts from it within six digits."""
    exact = fit.problem.exact
    if exact is None:
        return False
    return not np.allclose(fit.run.path[-1], exact, rtol=1e-6, atol=1e-9 * abs(exact).max())


def _race(state: State, result: Result) -> None:
    looks = racers.looks(state["runs"])
    runs = {looks[i].label: result.fits[i].run for i in words.ranked(result)}
    columns = {
        "fits.optimizer": list(runs),
        "your_data.column.steps": [number(run.steps) for run in runs.values()],
        "chart.loss": [number(run.loss[-1], DIGITS) for run in runs.values()],
        "your_data.column.verdict": [
            networks.badge(result.fits[i])["text"] for i in words.ranked(result)
        ],
    }
    notes.table(t("your_data.fold.race"), map(t, columns), zip(*columns.values(), strict=True))


def _why(state: State, result: Result) -> None:
    source, fit = state["data"], result.fit
    sentences = [worded(source, finding) for finding in fit.differences]
    if result.problem.exact is None:
        sentences.insert(0, t("your_data.no_exact"))
    elif not differs(fit):
        sentences.insert(0, t("your_data.no_difference"))
    notes.sentences([*sentences, worded(source, inspection.blame(result.problem))])
    for i, finding in enumerate(fit.differences):
        for remedy in wording.remedies(finding, translator(state, result.focus)):
            label = markdown(remedy["label"])
            st.button(label, f"remedy-{i}-{label}", on_click=state.enter, args=(remedy["set"],))
    link = {"example": "own", "data": source.sample} if source.sample else None
    with st.container(key="offer-numbers"):
        st.page_link(_CHECK, label=markdown(t("your_data.to_check.numbers")), query_params=link)


def _reading(state: State, result: Result) -> None:
    source = state["data"]
    reading.show(state)
    findings = [
        *remarks.columns_left_out(state, result),
        *(
            finding
            for finding in inspection.findings(result.problem)
            if finding.kind.startswith(remarks.OF_ROWS)
        ),
    ]
    notes.sentences([worded(source, f) for f in findings] or [t("your_data.nothing_left_out")])
    if count := len(source.frame) - result.fit.rows_used:
        positions = result.fit.rows_left_out[:_ROWS_LISTED]
        st.caption(markdown(t("your_data.rows_left_out", count=count, shown=len(positions))))
        lines, why = map(str, source.line(positions)), downloads.why_left_out(result.fit, positions)
        heads = [t("upload.line"), t("your_data.column.why")]
        notes.table(t("your_data.download.left_out"), heads, zip(lines, why, strict=True))
