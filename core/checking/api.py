"""`core.check`: what is wrong with a learner's own loop."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..findings import Finding
from ..formula import Formula
from ..knobs import Knob
from ..runtime.budget import Progress
from . import logs, records, subjects
from .conclusions import conclude
from .conventions import views
from .models import Model, Rows
from .printout import Array, Printout, read_printout
from .ranking import ENOUGH_FOR_SLIP
from .records import Record, as_array
from .result import Check
from .search import Search
from .subjects import Subject

LR = Knob(0.01, 1e-300, 1e300)
TRIAL_STEPS = 12  # that a learner's gradient is followed for
MOST_TRIED_ALONE = 15  # features
_VOUCHING = {"check.other_rate", "check.nearly", "check.in_the_update"}


def check(
    frame: pd.DataFrame | str | Formula | Callable | None = None,
    target: Hashable = None,
    features: Sequence[Hashable] = (),
    *,
    lr: float | None = None,
    printed: str | None = None,
    gradient: Callable | None = None,
    losses: Any = None,
    weights: Any = None,
    model: str = "linear",
    positive: Any = None,
    start: Any = None,
    progress: Progress | None = None,
) -> Check:
    """Say whether a loop of plain gradient descent is right, and if not, name its slip.

    frame: its data; or its function, as a formula or a Python function of an array. With neither,
        or with a training log as the frame, only the shape of the losses is described.
    printed: whatever it printed. Or `losses` and `weights`, with an entry for each step.
    gradient: its `gradient(theta, X, y)`, where X has a first column of ones; for a function,
        `gradient(theta)`. That needs no `lr`.
    start: the intercept, then the weights, if they began as neither zeros nor ones. Left out, it
        is worked out from the numbers.
    progress: called with the share of the search that is done.
    """
    if isinstance(frame, pd.DataFrame) and target is None and logs.is_log(frame):
        printed, frame = logs.as_text(frame), None
    printout = None if printed is None else read_printout(printed)
    if printout is not None and printout.is_code:
        return Check("unexplained", (Finding("check.code"),), printout)
    if printout is not None and not printout.having("loss", "held_out", "weight", ""):
        raise InputError("check.no_numbers")
    has_numbers = not (printout is None and losses is None and weights is None)
    if not has_numbers and (gradient is None or frame is None):
        raise InputError("check.nothing")
    if frame is None:
        return _check_log(printout, losses)

    begin = None if start is None else as_array("start", start).ravel()
    if isinstance(frame, pd.DataFrame):
        subject = subjects.table(frame, target, features, model, positive)
    elif isinstance(frame, str | Formula) or callable(frame):
        subject = subjects.function(frame, _size(begin, printout, weights))
    else:
        raise InputError("fit.not_a_frame", found=type(frame).__name__)
    size = subject.model.size
    if begin is not None and (begin.shape != (size,) or not (abs(begin) < 1e100).all()):
        raise InputError("check.start", count=size)
    lr = printout.rate if lr is None and printout else lr
    lr = None if lr is None else LR.check("lr", lr)

    with np.errstate(all="ignore"):
        if gradient is not None:
            found = _check_gradient(subject, gradient, lr, begin)
            if found.verdict != "right" or not has_numbers:
                return found
        if lr is None:
            raise InputError("check.needs_rate")
        readings = _readings(printout, losses, weights, size)
        told = _printed_starts(subject.model, printout) if begin is None else [begin]
        search = Search(
            subject.model, readings, lr, told, only_told=begin is not None, progress=progress
        )
        return _checked(subject, search, printout)


def _check_log(printout: Printout | None, losses: Any) -> Check:
    if printout is not None:
        log = logs.log_of(printout)
    elif losses is not None:
        loss = records.from_arrays(losses, None, 0).values[:, 0]
        log = logs.Log(np.arange(1, len(loss) + 1), loss)
    else:
        raise InputError("check.no_loss")
    with np.errstate(all="ignore"):
        return Check("unexplained", logs.shape(log), printout, log)


def _size(start: Array | None, printout: Printout | None, weights: Any) -> int | None:
    """How many numbers a Python function takes."""
    if start is not None:
        return len(start)
    if weights is not None:
        return as_array("weights", weights)[0].size
    return (len(printout.having("weight")) or None) if printout else None


def _readings(printout: Printout | None, losses: Any, weights: Any, size: int) -> list[Record]:
    if printout is None:
        return [records.from_arrays(losses, weights, size)]
    if readings := records.from_printout(printout, size):
        return readings
    raise InputError("check.weights_count", found=len(printout.having("weight", "")), size=size)


def _printed_starts(model: Model, printout: Printout | None) -> list[Array]:
    """From a line such as "Initial w = 0.5, b = 0.1", in each order."""
    values = np.array([column.values[0] for column in printout.start] if printout else [])
    orders = views(model, len(values)) if len(values) == model.size else []
    return [values @ view.matrix.T for view in orders if np.isfinite(values).all()]


def _checked(subject: Subject, search: Search, printout: Printout | None) -> Check:
    record = search.records[0]
    if gaps := subject.gaps(record):
        return Check("unexplained", tuple(gaps), printout, names=subject.names)
    verdict, found, findings = conclude(search)
    if subject.model.kind == "logistic" and not search.as_given:
        if verdict == "right":
            findings.append(Finding("fit.differs_scikit_learn", {"l2": 0.5 / subject.model.count}))
        elif verdict == "unexplained" and subject.ends_like_scikit_learn(record):
            findings = [Finding("check.sklearn_penalty")]
            found = []
    if subject.problem and not search.as_given and _may_be_other_data(findings):
        if name := _lone_feature(subject, search):
            alone = Finding("check.lone_feature", {"names": (name,), "target": subject.target})
            return Check("unexplained", (alone,), printout, names=subject.names)
        figures = {
            "rows": subject.model.count,
            "target": subject.target,
            "names": subject.names[1:],
        }
        findings.insert(1, Finding("check.data", figures))
    judge = None if search.as_given else subject.judge  # a few trial steps are no run to judge
    return Check(verdict, tuple(findings), printout, None, subject.names, tuple(found), judge)


def _may_be_other_data(findings: list[Finding]) -> bool:
    """Nothing fits, and nothing comes so near as to vouch for the table."""
    kinds = {finding.kind for finding in findings}
    return "check.unexplained" in kinds and not kinds & _VOUCHING


def _lone_feature(subject: Subject, search: Search) -> str | None:
    """The one feature, of several, with which a right loop prints these losses."""
    rows, records = subject.model, [record for record in search.records if not record.width]
    if not (records and isinstance(rows, Rows) and 2 < rows.size <= MOST_TRIED_ALONE + 1):
        return None
    for j, name in enumerate(subject.names[1:], start=1):
        alone = Search(Rows(rows.X[:, [0, j]], rows.y, rows.kind), records, search.lr)
        if (match := alone.right_from_a_usual_start()) and match.evidence >= ENOUGH_FOR_SLIP:
            return name
    return None


def _check_gradient(
    subject: Subject, gradient: Callable, lr: float | None, start: Array | None
) -> Check:
    """Follow the learner's gradient for a few steps, and check the weights that it leads to."""
    if not callable(gradient):
        raise InputError("check.not_callable", found=type(gradient).__name__)
    model = subject.model
    # Neither zeros nor ones, at which a wrong term may vanish.
    if start is None:
        units = model.reach if isinstance(model, Rows) else 1.0
        start = np.linspace(0.1, 0.3, model.size) / units
    rate = lr or _gentle_rate(model, start)
    path = [start]
    for _ in range(TRIAL_STEPS):
        path.append(path[-1] - rate * _their_gradient(gradient, model, path[-1]))
        if not (abs(path[-1]) < 1e15).all():
            break
    record = records.from_arrays(None, np.array(path), model.size)
    search = Search(model, [record], rate, [start], only_told=True, as_given=True)
    return _checked(subject, search, None)


def _gentle_rate(model: Model, start: Array) -> float:
    """A round rate well under the stable limit for a mean loss."""
    slopes = (model.gradient(start + 1e-6 * np.eye(model.size)) - model.gradient(start)) / 1e-6
    steepest = float(np.nan_to_num(np.linalg.norm(slopes))) / model.count
    return 10.0 ** np.floor(np.log10(0.5 / (steepest or 1.0)))


def _their_gradient(gradient: Callable, model: Model, theta: Array) -> Array:
    """An error in the learner's function is theirs to see, with its traceback."""
    data = (model.X.copy(), model.y.copy()) if isinstance(model, Rows) else ()
    found = as_array("gradient", gradient(theta.copy(), *data))
    if found.shape == (model.size, model.count) and model.count > 1:
        return found.mean(axis=1)  # a column for each target, as broadcasting leaves it
    if found.size not in (1, model.size):
        raise InputError("check.gradient_shape", shape=str(found.shape), size=model.size)
    return found.ravel()
