"""The lines of a script that set the rate and take a step, for formulas and fits alike."""

import inspect
from collections.abc import Mapping
from typing import NamedTuple

from ..optimizers import searches, simplex
from ..optimizers.table import Optimizer
from ..runs import Run
from ..schedules import MEMORY, SCHEDULES, Schedule
from .writing import Sheet, block, keywords, literal

_NOT_VECTORS = {"alpha": "0.0", "B": "np.zeros((len(theta), len(theta)))"}  # what BFGS remembers


class Lines(NamedTuple):
    before: list[str]  # the loop
    inside: list[str]


class Calls(NamedTuple):
    """Expressions for what is being descended, with `{}` where the point goes."""

    loss: str
    gradient: str
    hessian: str


def rate(sheet: Sheet, lr: float, schedule: Schedule, time: str, total: int, calls: Calls) -> Lines:
    """Lines that leave the rate of the moment in `lr`. `time` is the schedule's clock."""
    if schedule.name == "constant":
        return Lines([f"lr = {literal(lr)}"], [])
    rule = SCHEDULES[schedule.name].rule
    known = {"t": time, "total": f"total={total}", "loss": calls.loss.format("theta")}
    known["memory"] = "memory"
    wanted = [name for name in inspect.signature(rule).parameters if name in known]
    arguments = ", ".join([*(known[name] for name in wanted), *keywords(schedule.knobs)])
    before = [f"memory = np.zeros({MEMORY})"] if "memory" in wanted else []
    return Lines(before, [f"lr = {literal(lr)} * {sheet.quote(rule)}({arguments})"])


def update(sheet: Sheet, optimizer: Optimizer, knobs: Mapping[str, float], calls: Calls) -> Lines:
    """Lines that move `theta`, given `g`, `lr` and `t`."""
    name = sheet.quote(optimizer.rule)
    if optimizer.takes_batches:
        state = optimizer.state
        arguments = ", ".join(["theta", "g", "lr", "t + 1", *state, *keywords(knobs)])
        results = ", ".join(["theta", *state]) if state else "(theta,)"
        return Lines(_zeros(*state), [f"{results} = {name}({arguments})"])
    if optimizer.needs_hessian:
        arguments = ", ".join(["g", "d", calls.hessian.format("theta"), *keywords(knobs)])
        return Lines(_zeros("d"), [f"{name}({arguments})", "theta = theta + lr * d"])
    quiet = 'with np.errstate(all="ignore"):  # a try that gives no number is passed over'
    loss, value = calls.loss.format("theta"), f"return {calls.loss.format('point')}"
    loss_at = ["", block("def loss_at(_, point):", [value]), ""]
    if not optimizer.uses_gradient:
        empty = "simplex, losses = np.empty((len(theta) + 1, len(theta))), np.empty(len(theta) + 1)"
        shared = "loss_at, None, simplex, losses"
        first = f"{sheet.quote(simplex.first_simplex)}({shared}, theta, {loss}, lr)"
        moves = block(quiet, [block("if t == 0:", [first]), f"{name}({shared})"])
        return Lines([empty, *loss_at], [moves, "theta = simplex[0].copy()"])
    along = f"None, theta, {loss}, g, d, lr"
    if optimizer.rule is searches.backtracking:
        before, direction = [*_zeros("d"), *loss_at], []
        search = f"{name}(loss_at, {along}, {', '.join(keywords(knobs))})"
    else:
        _, *kept = inspect.signature(optimizer.rule).parameters
        objective = [f"slope[:] = {calls.gradient.format('point')}", value]
        before = [*_zeros(*kept), "", block("def objective(_, point, slope):", objective), ""]
        direction = [f"{name}(g, {', '.join(kept)})"]
        level = searches.ROUGHLY_LEVEL if optimizer.has_model else searches.LEVEL
        search = f"{sheet.quote(searches.search)}(objective, {along}, level={level})"
    return Lines(
        before, [*direction, block(quiet, [f"alpha, _ = {search}"]), "theta = theta + alpha * d"]
    )


def loop(run: Run, lines: list[str]) -> list[str]:
    head = f"for t in range({run.steps}):  # where the app's run ended: {run.verdict}"
    return ["yield theta", block(head, [*lines, "yield theta"])]


def report(label: str, run: Run, loss: str) -> str:
    return f"print({label!r}, 'after {run.steps} steps: theta =', theta, 'loss =', {loss})"


def _zeros(*names: str) -> list[str]:
    return [f"{name} = {_NOT_VECTORS.get(name, 'np.zeros_like(theta)')}" for name in names]
