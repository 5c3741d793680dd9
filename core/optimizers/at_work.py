"""What a rule that looks at the objective did within each step: its trials, simplex or model.

Nothing of that is kept while it runs. Each step is made again from the state that was recorded.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..descent.engines import plain_engine
from ..descent.objective import Objective, curvature_of
from ..descent.setup import Setup
from ..errors import InputError
from ..runs import FULL_RECORD, Run
from . import guided, simplex
from .table import OPTIMIZERS


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The parabola or bowl that a rule takes the function for, about the point `centre`."""

    centre: np.ndarray
    loss: float
    gradient: np.ndarray
    hessian: np.ndarray
    level_point: np.ndarray  # where a whole step lands

    def values(self, points: np.ndarray) -> np.ndarray:
        away = np.asarray(points, float) - self.centre
        return self.loss + away @ self.gradient + ((away @ self.hessian) * away).sum(axis=1) / 2


@dataclass(frozen=True, eq=False)
class Work:
    """One step. Losses are the function's own, in an ascent too, and NaN outside its domain."""

    points: np.ndarray  # (trials, dimensions), in the order in which they were tried
    losses: np.ndarray
    accepted: int | None  # the trial that was taken
    alphas: np.ndarray  # how far along θ + αd each lies; empty for a simplex
    needed: np.ndarray | None = None  # the loss that each of backtracking's trials had to reach
    simplex: np.ndarray | None = None  # before the move, the best corner first
    simplex_after: np.ndarray | None = None
    move: str | None = None  # one of `simplex.MOVES`
    model: Quadratic | None = None  # Newton's, with its damping, or that of BFGS


def at_work(run: Run, most: int = 300) -> tuple[Work, ...]:
    """Item i is the step that leaves `run.path[i]`, for the first `most` steps of a `descend`.

    There are none for a rule that reads only its one gradient.
    """
    if not isinstance(run, Run) or run.inner is None:
        raise InputError("run.no_anatomy")
    given = run.settings
    if OPTIMIZERS[given["optimizer"]].takes_batches:
        return ()
    setup = Setup.checked(given["optimizer"], knobs=given["knobs"], maximize=given["maximize"])
    objective = plain_engine(given["formula"], given.get("gradient")).facing(setup.sign)
    states = np.concatenate([np.zeros_like(run.inner[:1, 1:]), run.inner[:most, 1:]])
    step = _step_along if setup.optimizer.uses_gradient else _move
    with np.errstate(all="ignore"):
        rows = range(min(most, run.steps, FULL_RECORD))
        return tuple(step(_Trials(objective), setup, run, i, states[i].copy()) for i in rows)


class _Trials:
    """An objective that notes where it is asked."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.points: list[np.ndarray] = []
        self.losses: list[float] = []

    def loss_at(self, point: np.ndarray) -> float:
        self.points.append(point.copy())
        self.losses.append(self.objective.value(point))
        return self.losses[-1]

    def measure(self, point: np.ndarray, gradient: np.ndarray) -> float:
        gradient[:] = self.objective.gradient(point)
        return self.loss_at(point)

    def arrays(self, d: int, sign: float) -> tuple[np.ndarray, np.ndarray]:
        return np.reshape(self.points, (-1, d)), sign * np.array(self.losses)


def _step_along(trials: _Trials, setup: Setup, run: Run, i: int, state: np.ndarray) -> Work:
    assert run.inner is not None
    rule, sign, knobs = setup.optimizer, setup.sign, tuple(setup.knobs.values())
    start, loss, g = run.path[i], float(run.loss[i]), run.inner[i, 0]
    hessian = curvature_of(trials.objective, start) if rule.needs_hessian else None
    theta, calls = start.copy(), (_Trials.measure, _Trials.loss_at, trials)
    guided.plain_guided_step(
        rule.code, *calls, theta, sign * loss, g, hessian, run.rates[i], state, knobs
    )
    d, (points, losses) = state[guided.DIRECTION], trials.arrays(len(start), sign)
    longest = abs(d).argmax()
    alphas = (points[:, longest] - start[longest]) / d[longest]

    more: dict[str, Any] = {}
    if rule.code == guided.BACKTRACKING:
        more["needed"] = loss + sign * setup.knobs["sufficient"] * alphas * (g @ d)
    if hessian is not None:
        hessian = hessian + setup.knobs["damping"] * np.eye(len(d))
    elif rule.code == guided.BFGS and np.isfinite(state).all():
        hessian = np.linalg.pinv(state[guided.MATRIX :], rcond=0.0)
    if hessian is not None:
        more["model"] = Quadratic(start, loss, sign * g, sign * hessian, start + d)
    return Work(points, losses, _place_of(theta, points), alphas, **more)


def _move(trials: _Trials, setup: Setup, run: Run, i: int, state: np.ndarray) -> Work:
    corners, heights = guided.simplex_in(state)
    if i == 0:
        start = run.path[0], setup.sign * run.loss[0], run.rates[0]
        simplex.first_simplex(_Trials.loss_at, _Trials(trials.objective), corners, heights, *start)
    before = corners.copy()
    mu, _ = simplex.nelder_mead(_Trials.loss_at, trials, corners, heights)
    points, losses = trials.arrays(corners.shape[1], setup.sign)
    accepted = None if mu == 0 else int(mu != 1)  # the reflection is always tried first
    shapes: dict[str, Any] = {"simplex": before, "simplex_after": corners}
    return Work(points[:2], losses[:2], accepted, np.empty(0), move=simplex.MOVES[mu], **shapes)


def _place_of(point: np.ndarray, points: np.ndarray) -> int | None:
    same = np.flatnonzero((points == point).all(axis=1))
    return int(same[-1]) if len(same) else None
