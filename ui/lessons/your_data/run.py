"""From settings to fits, doing again only the work that a change makes necessary."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from core import fitting
from core.errors import InputError
from core.fitting import Fit, Problem
from core.fitting.data.design import MAX_TERMS
from core.fitting.models.preparing import prepare_again
from core.runtime.budget import Progress, in_turn

from ...settings import formula_runs
from ...settings.kinds import SettingError
from ...settings.state import State
from ...uploads import own_file
from ...uploads.printouts import printout_in
from ...uploads.sources import Source
from .settings import OPENING_OPTIMIZER, SETTINGS, Values, line_l2

_BYTES_A_ROW = 100  # lists of rows, and the predictions for a download
_SAME_ROWS = ("scaling", "loss", "l2", "hidden", "activation")

Scores = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Result:
    problem: Problem
    fits: dict[int, Fit]  # by the racer's place in the setting
    focus: int  # the racer whose numbers are on show
    form: dict[Hashable, Any]  # the prediction form: a value for each feature
    prediction: np.ndarray  # a value, a chance, or a chance for each class
    line: Scores | None  # beside a network: those of the model without hidden layers

    @property
    def fit(self) -> Fit:
        return self.fits[self.focus]


def accept(state: State, source: Source, progress: Progress | None = None) -> None:
    """Put a visitor's table on show, if it can be fitted."""
    if printout_in(own_file.of(state).offered):
        raise SettingError("upload.printout", no_fault=True)
    first = prepare(state, state.defaults_with({"data": source}), progress)
    OPENING_OPTIMIZER[source] = fitting.suited_optimizer(first)
    before = state["data"]
    skipped = [row for row in state["skip"] if row < len(before.frame)]
    state.set(data=source)
    if skipped and before.columns_key == source.columns_key:  # the same lines, in other places
        places = source.frame.index.get_indexer(before.frame.index[skipped])
        state.set(skip=tuple(places[places >= 0].tolist()))
    try:
        prepare(state, state, progress)
    except InputError:  # the visitor's settings were for another reading of the file
        opening = state.defaults_with({"data": source})
        state.set(**{name: opening[name] for name in SETTINGS})


def prepare(state: State, values: Values, progress: Progress | None = None) -> Problem:
    """Only a change of rows or terms goes through the table; `_SAME_ROWS` do not."""
    values["data"].reserve("your_data", _memory_needed(values))
    base = _gone_through(state, values, progress)
    _check_features(values["data"], base)
    changes = {name: values[name] for name in _SAME_ROWS if values[name] != base.settings[name]}
    return state.remember(
        "problem", (base, changes), lambda: base.changed(**changes) if changes else base
    )


def _memory_needed(values: Values) -> int:
    """In bytes, beside the table. Only full-batch least squares does without a copy of the rows."""
    source, degree, a_row = values["data"], values["degree"], _BYTES_A_ROW
    if values["model"] != "linear" or values["batch"] is not None or values["hidden"]:
        types = source.frame.dtypes.to_dict()
        kinds = {j: types[source.name(j)].kind for j in values["features"]}
        numeric = sum(kind in "biuf" for kind in kinds.values())
        terms = math.comb(numeric + degree, degree) if values["cross_terms"] else numeric * degree
        terms += sum(len(source.classes(j)) for j, kind in kinds.items() if kind == "O")
        outputs = len(source.classes(values["target"])) if values["model"] == "softmax" else 1
        # Twice, since the last model stays until the next is ready.
        a_row += 2 * 8 * (min(terms, MAX_TERMS) + 2) + 60 * outputs
    return len(source.frame) * int(a_row)


def _check_features(source: Source, problem: Problem) -> None:
    """`core` fits without a column that it cannot use. A switch must not seem to turn one on."""
    for name, why in problem.design.columns_left_out.items():
        if why != "constant" or not problem.design.terms:
            raise SettingError(f"your_data.unusable.{why}", name=source.label(name))


def _gone_through(state: State, values: Values, progress: Progress | None) -> Problem:
    """The last one of each table is kept for as long as that table is."""
    source = values["data"]
    rows = {
        "target": source.name(values["target"]),
        "features": [source.name(column) for column in values["features"]],
        "model": values["model"],
        "positive": values["positive"] or None,
        "degree": values["degree"],
        "cross_terms": values["cross_terms"],
        "fill_gaps": values["fill_gaps"],
        "test_share": values["test"],
        "seed": values["seed"] if values["test"] else 0,
        "skip_rows": values["skip"],
    }
    kept: WeakKeyDictionary[Source, tuple[Values, Problem]]
    kept = state.shared.setdefault("problems", WeakKeyDictionary())
    if source not in kept or kept[source][0] != rows:
        kept[source] = rows, fitting.prepare(source.frame, **rows, progress=progress)
    return kept[source][1]


def run(state: State, progress: Progress | None = None) -> Result:
    problem = prepare(state, state, progress)
    shared = {
        "batch_size": state["batch"],
        "epochs": state["epochs"],
        "start": state["start"],
        "stop": formula_runs.STOPS[state["stop"]](state["tol"]),
        # With no schedule, `core` may lower a rate of its own choosing.
        "schedule": state["schedule"],
        "seed": state["seed"],
    }
    line = state.remember("line", problem, lambda: _line(state, problem, progress))
    done: dict[str, Fit] = state.remember("fits", (problem, shared), dict)
    # There is always a fit to talk about: with every racer switched off, the first one's.
    entered = {i: racer for i, racer in enumerate(state["runs"]) if racer.on}
    entered = entered or {0: state["runs"][0]}
    for gone in done.keys() - map(repr, entered.values()):
        del done[gone]
    for racer in in_turn(entered.values()):
        if repr(racer) not in done:
            own = racer.arguments | {"lr": racer.lr or None, "knobs": racer.knobs or None}
            done[repr(racer)] = fitting.train(problem, **shared, **own, progress=progress)
    fits = {i: done[repr(racer)] for i, racer in entered.items()}
    focus = state["focus"] - 1 if state["focus"] - 1 in fits else min(fits)

    form = _form(state, problem)
    fit = fits[focus]
    prediction = state.remember("prediction", (fit, form), lambda: fit.predict(form)[0])
    return Result(problem, fits, focus, form, prediction, line)


def _line(state: State, problem: Problem, progress: Progress | None) -> Scores | None:
    """The best that the same rows and terms allow without hidden layers."""
    if not problem.hidden:
        return None
    changes = {"hidden": (), "scaling": "standard", "l2": line_l2(state)}
    line = prepare_again(problem, changes, progress)
    best = fitting.train(line, progress=progress).run.path[-1] if line.exact is None else line.exact
    return fitting.metrics(line, best)


def _form(state: State, problem: Problem) -> dict[Hashable, Any]:
    """The typical row, with the visitor's values where they suit: a class is no number."""
    form, classes = _typical(problem), problem.classes
    for column, value in state["asked"]:
        name = state["data"].name(column)
        if name in form and (value in classes[name] if name in classes else type(value) is float):
            form[name] = value
    return form


def _typical(problem: Problem) -> dict[Hashable, Any]:
    """A row to start the form with: each number near its mean, and a class that was trained on."""
    typical: dict[Hashable, Any] = {}
    for term, mean in zip(problem.design.terms, problem.design.mean[1:], strict=False):
        value = float(f"{mean:.4g}") if term.level is None else term.column.classes[term.level]
        typical.setdefault(term.column.label, value)
    return typical
