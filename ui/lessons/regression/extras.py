"""What is folded away under the player: the points as a table, and the gradient two ways."""

import inspect

import numpy as np
import streamlit as st

from core import fitting
from core.errors import InputError
from core.fitting.samples import experiments

from ...settings.state import State
from ...shell import notes
from ...texts import markdown, number, numbers, refusal, spoken, t
from . import points

_TRIES = 20


def point_table(state: State) -> None:
    if not (box := notes.opened(state, "points", t("regression.edit"))):
        return
    with box:
        st.caption(markdown(t("regression.edit_hint")))
        frame = points.frame(state).rename(columns=points.labels(state))
        # The editor keeps its edits by key, and these are already among the points.
        key = f"points-{hash(points.current(state))}"
        edited = st.data_editor(frame, num_rows="dynamic", hide_index=True, width=420, key=key)
        if edited.isna().to_numpy().any():
            st.info(markdown(t("regression.unfinished_row")))
        elif not np.array_equal(edited.to_numpy(), frame.to_numpy()):
            try:
                state.enter(state.spell(points=points.checked(edited.to_numpy().tolist())))
            except InputError as error:
                st.error(markdown(refusal(error)))
            else:
                st.rerun()


def gradients(state: State, fit: fitting.Fit) -> None:
    if not (box := notes.opened(state, "gradients", t("regression.ways.title"))):
        return
    start, rows = fit.run.path[0], fit.problem.rows
    here = experiments.two_ways(start, rows)
    ways = (
        (
            r"\frac{\partial J}{\partial \theta_j} = \frac{2}{m} \sum_i (x_i\theta - y_i) x_{ij}",
            fitting.gradient_by_loop,
            here.by_loop,
        ),
        (
            r"\nabla J = \frac{2}{m} X^\top (X \theta - y)",
            fitting.gradient_by_matrix,
            here.by_matrix,
        ),
    )
    with box:
        notes.prose(t("regression.ways.about"))
        for equation, function, gradient in ways:
            st.latex(equation, width="content")
            st.code(inspect.getsource(function), "python")
            notes.prose(t("regression.ways.value", value=spoken([number(g, 12) for g in gradient])))
        if st.button(t("regression.ways.time")):
            notes.prose(_timing(experiments.two_ways(start, rows, _TRIES)))
            notes.prose(_timing(experiments.two_ways_when_wide(_TRIES)))


def _timing(both: experiments.TwoWays) -> str:
    return t(
        "regression.ways.timing",
        rows=both.shape[0],
        parameters=both.shape[1],
        loop=number(1e3 * both.loop_seconds, 3),
        matrix=number(1e3 * both.matrix_seconds, 3),
        ratio=number(both.loop_seconds / both.matrix_seconds, 2),
        difference=numbers.up(abs(both.by_loop - both.by_matrix).max(), 2),
    )
