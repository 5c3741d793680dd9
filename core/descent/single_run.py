"""One run with its whole path: made here by `descend`, or made elsewhere and given to `judge`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..diagnosis.evidence import method_of
from ..diagnosis.explanations import explain
from ..diagnosis.verdicts import Method
from ..errors import InputError
from ..formula import Formula
from ..optimizers.table import LR
from ..runs import VERDICTS, Run, Stop, record_size
from ..runtime.budget import Budget, Progress
from ..schedules import Schedule
from .endings import UNDEFINED
from .engines import Engine, Judged, find_engine, plain_engine
from .objective import Objective
from .plain_loop import Step, Trace, record
from .setup import Setup, numbers

Function = Callable[[np.ndarray], Any]

MOST_RECORDED = 30_000_000  # numbers in a path; with its gradients, and a copy, about a gigabyte
MOST_FOR_MATRIX = 200  # variables: a step of Newton's method takes their cube, BFGS's their square
PLAIN_STEP = 1e-3  # a recorded step within this share of −ηg is one of plain descent


def descend(
    formula: str | Formula | Function | Objective,
    start: ArrayLike,
    optimizer: str = "gd",
    lr: float | None = None,
    max_steps: int = 1000,
    stop: Stop | None = None,
    *,
    gradient: Function | None = None,
    knobs: Mapping[str, float] | None = None,
    schedule: Schedule | str | None = None,
    maximize: bool = False,
    noise: float = 0.0,
    seed: int = 0,
    progress: Progress | None = None,
) -> Run:
    """Descend a formula, whose variables `start` lists in alphabetical order, or a function.

    A function gets one flat array, as does its `gradient`; without that, differences stand in.
    Without `stop`, a run ends once gradient and step are a millionth of what they have been.
    With `noise`, each step adds `noise * random.standard_normal(dimensions)` to the gradient,
    where `random = np.random.default_rng(seed)`. A long run calls `progress` with 0 to 1.
    """
    setup = Setup.checked(optimizer, max_steps, stop, knobs, schedule, maximize, noise, seed)
    engine = find_engine(formula, gradient)
    lr = setup.optimizer.lr if lr is None else LR.check("lr", lr)
    point = np.atleast_1d(numbers("start", start))
    _check_size(engine, point.shape, setup)
    setup.optimizer.check_size(len(point), MOST_FOR_MATRIX)

    budget = Budget(progress)
    judged = engine.run(setup, point, lr, budget)
    _check_began(judged.trace, point)
    settings = _settings(formula, gradient, setup, point, lr) | {"schedule": schedule}
    return _run(engine, setup, judged, lr, budget.cut_short, settings)


def judge(
    formula: str | Formula | Function | Objective,
    path: ArrayLike,
    optimizer: str | None = None,
    lr: float | None = None,
    *,
    gradient: Function | None = None,
    knobs: Mapping[str, float] | None = None,
    maximize: bool = False,
    noisy: bool = False,
    progress: Progress | None = None,
) -> Run:
    """The verdict on a path that was recorded elsewhere: a row for each step, the start first.

    Given the `optimizer` and its constant `lr`, theory helps and remedies are tried. Plain descent
    is recognised. Set `noisy` if its gradients came from batches.
    """
    points = numbers("path", path, finite=False)
    points = points[:, None] if points.ndim == 1 else points
    if points.ndim != 2 or points.size == 0:
        raise InputError("run.path")
    setup = Setup.checked(optimizer or "gd", len(points) - 1, Stop(), knobs, None, maximize)
    engine = plain_engine(formula, gradient)
    _check_size(engine, points.shape[1:], setup)
    objective, budget = engine.facing(setup.sign), Budget(progress)

    def steps() -> Iterator[Step]:
        for t, theta in enumerate(points):
            if np.isfinite(theta).all():
                yield Step(t, theta, objective.value(theta), objective.gradient(theta), 0.0, t, ())
            else:
                yield Step(t, theta, np.inf, theta, 0.0, t, ())

    trace = record(steps(), objective, setup, budget)
    _check_began(trace, points[0])
    seen, plain = _rate_seen(trace)
    known = plain if optimizer is None else lr is not None
    lr = seen if lr is None else LR.check("lr", lr)
    trace = trace._replace(rates=np.full(len(trace.path), lr), inner=None)
    method = method_of(setup.optimizer, setup.knobs, None, bool(noisy))
    if not known:
        method = method._replace(limit=np.inf) if optimizer else Method(noisy=bool(noisy))
    judged = engine.judge(trace, method, setup.sign)
    settings = _settings(formula, gradient, setup, points[0], lr)
    if noisy or not known:
        settings = {name: settings[name] for name in ("formula", "start", "maximize")}
    return _run(engine, setup, judged, lr, budget.cut_short, settings)


def _rate_seen(trace: Trace) -> tuple[float, bool]:
    """The first step's length over the gradient's, and whether all steps are −that × gradient."""
    whole = np.diff(trace.step_numbers) == 1
    moves, slopes = np.diff(trace.path, axis=0)[whole], trace.gradients[:-1][whole]
    if not (moves[:1].any() and slopes[:1].any()):
        return LR.default, False
    rate = float(f"{np.linalg.norm(moves[0]) / np.linalg.norm(slopes[0]):.6g}")
    allowed = PLAIN_STEP * np.maximum(abs(moves), PLAIN_STEP * abs(moves[0]).max()).max(axis=1)
    return rate, bool((abs(moves + rate * slopes).max(axis=1) <= allowed).all())


def _check_size(engine: Engine, shape: tuple[int, ...], setup: Setup) -> None:
    if engine.variables and shape != (len(engine.variables),):
        raise InputError("run.start", variables=", ".join(engine.variables))
    if len(shape) != 1 or shape == (0,):
        raise InputError("run.start_flat", shape=str(shape))
    if shape[0] * record_size(setup.max_steps) > MOST_RECORDED:
        raise InputError("run.too_large", count=shape[0], limit=MOST_RECORDED)


def _check_began(trace: Trace, start: np.ndarray) -> None:
    if len(trace.path) == 0:
        kind = "run.start_undefined" if trace.ending == UNDEFINED else "run.start_overflows"
        shown = [f"{value:g}" for value in start[:10]] + ["…"] * (len(start) > 10)
        raise InputError(kind, start=", ".join(shown))


def _settings(given: Any, gradient: Any, setup: Setup, start: Any, lr: float) -> dict[str, Any]:
    formula = given.text if isinstance(given, Formula) else given
    own = {"formula": formula, "start": start.tolist(), "lr": lr, "schedule": None}
    return setup.arguments | own | ({} if gradient is None else {"gradient": gradient})


def _run(
    engine: Engine, setup: Setup, judged: Judged, lr: float, cut_short: bool, settings: Any
) -> Run:
    """`settings` names no optimizer if the run cannot be made again."""
    trace = judged.trace
    return Run(
        path=trace.path,
        loss=-trace.loss if setup.maximize else trace.loss,
        gradients=-trace.gradients if setup.maximize else trace.gradients,
        rates=trace.rates,
        step_numbers=trace.step_numbers,
        verdict=VERDICTS[judged.verdict],
        finding=explain(engine, setup, judged, lr, cut_short, repeatable="optimizer" in settings),
        evaluations=trace.evaluations,
        cut_short=cut_short,
        settings=settings,
        inner=trace.inner,
    )
