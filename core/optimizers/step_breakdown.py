"""The inside of each step of a run, found by replaying the optimizer's own rule."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from ..errors import InputError
from ..runs import Run
from .guided import ALPHA, BETA, DIRECTION, OLD_DIRECTION
from .table import OPTIMIZERS, Optimizer


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Every array is (records, dimensions), and row i is the step that leaves `run.path[i]`.

    No step leaves the last point, so that row of `step`, of its parts and of `rates` is zero.
    An ascent descends the negated function, so its column `g` is the negated gradient.
    """

    step: np.ndarray
    gradient_part: np.ndarray  # the step that the rule would take if it had no momentum stored
    momentum_part: np.ndarray  # the rest
    rates: np.ndarray  # each coordinate's own learning rate
    columns: dict[str, np.ndarray]  # theta, theta_next, g, lr, t, rate, m_old, m, …
    knobs: dict[str, float]
    worked: tuple[str, ...]  # templates over the names in `columns` and `knobs`


def anatomy(run: Run) -> Anatomy:
    """Take apart every kept step of a run made by `descend`."""
    if not isinstance(run, Run) or run.inner is None:
        raise InputError("run.no_anatomy")
    optimizer, knobs = OPTIMIZERS[run.settings["optimizer"]], dict(run.settings["knobs"])
    ones = np.ones_like(run.path)
    columns = {
        "theta": run.path,
        "g": run.inner[:, 0],
        "lr": run.rates[:, None] * ones,
        "t": (run.step_numbers[:, None] + 1) * ones,
    }
    state = run.inner[:, 1:].swapaxes(0, 1)
    with np.errstate(all="ignore"):
        if optimizer.takes_batches:
            momentum_part = _replay(optimizer, columns, state, knobs)
        else:
            momentum_part = _read_search(columns, state)
        for name, column in columns.items():
            if not np.isfinite(column).all():  # at the end of a run that overflowed
                columns[name] = np.nan_to_num(column)
        step, rates = columns["theta_next"] - run.path, columns["rate"].copy()
        step[-1] = momentum_part[-1] = rates[-1] = 0.0
        columns["theta_next"][-1] = run.path[-1]
    return Anatomy(
        step, step - momentum_part, momentum_part, rates, columns, knobs, optimizer.worked
    )


def _replay(
    optimizer: Optimizer, columns: dict[str, np.ndarray], state: np.ndarray, knobs: dict[str, float]
) -> np.ndarray:
    """Add the rule's results and workings to `columns`; return the part that is momentum."""
    given = dict(columns)
    before = dict(zip(optimizer.state, state, strict=False))
    (theta_next, *after), workings = _with_locals(optimizer.rule, **given, **before, **knobs)
    columns |= {"rate": given["lr"]}
    columns |= {name: value for name, value in workings.items() if np.ndim(value)} | given
    columns |= {f"{name}_old": value for name, value in before.items()}
    columns |= dict(zip(optimizer.state, after, strict=True)) | {"theta_next": theta_next}
    if optimizer.carries is None:
        return np.zeros_like(theta_next)
    at_rest = before | {optimizer.carries: np.zeros_like(theta_next)}
    return theta_next - optimizer.rule(**given, **at_rest, **knobs)[0]


def _read_search(columns: dict[str, np.ndarray], state: np.ndarray) -> np.ndarray:
    """The same for a rule that needs the objective: the loop has recorded what it decided."""
    alpha, beta, d, d_old = state[ALPHA], state[BETA], state[DIRECTION], state[OLD_DIRECTION]
    columns |= {"alpha": alpha, "beta": beta, "d": d, "d_old": d_old, "rate": alpha}
    columns["theta_next"] = columns["theta"] + alpha * d
    return alpha * beta * d_old


def _with_locals(rule: Callable[..., Any], **arguments: Any) -> tuple[Any, dict[str, Any]]:
    """Call a rule, and also return its local variables, as a debugger would see them."""
    frames: list[FrameType] = []

    def note(frame: FrameType, event: str, argument: Any) -> None:
        if frame.f_globals is rule.__globals__:
            frames.append(frame)

    tracer = sys.gettrace()
    sys.settrace(note)  # in this thread only
    try:
        result = rule(**arguments)
    finally:
        sys.settrace(tracer)
    return result, {name: value for frame in frames for name, value in frame.f_locals.items()}
