"""A fit, as the body of a function: its rows, their scaling, the loss and the batches."""

import hashlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..fitting import Fit, Network, Problem
from ..fitting.data.terms import Term, gather
from ..fitting.training.batches import first_dice
from ..fitting.training.compiled_loop import shuffle
from . import networks, steps
from .writing import Sheet, block, factor, literal, vector

INLINE_CELLS = 400

_SCALINGS = {
    "standard": "x.mean(axis=0), x.std(axis=0)",
    "minmax": "x.min(axis=0), np.ptp(x, axis=0)",
}


class _Lines(NamedTuple):
    """A model's loss and its derivatives, as means over the rows so that they serve for a batch."""

    first: tuple[str, ...]  # what the three share
    loss: str
    gradient: str
    hessian: str


_MODELS = {
    "linear": _Lines(
        (),
        "{once}np.mean((X @ theta - y) ** 2)",
        "{twice}X.T @ (X @ theta - y) / len(y)",
        "{twice}X.T @ X / len(y)",
    ),
    "logistic": _Lines(
        ("p = np.exp(-np.logaddexp(0, -X @ theta))  # the sigmoid, safe from overflow",),
        "np.mean(np.logaddexp(0, (1 - 2 * y) * (X @ theta)))",
        "X.T @ (p - y) / len(y)",
        "(X.T * p * (1 - p)) @ X / len(y)",
    ),
    "softmax": _Lines(
        (
            "scores = X @ theta.reshape(-1, X.shape[1]).T  # a column for each class",
            "log_p = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)",
            "p, actual = np.exp(log_p), np.arange(scores.shape[1]) == y[:, None]",
        ),
        "-np.mean(log_p[actual])",
        "((p - actual).T @ X).ravel() / len(y)",
        "sum(np.kron(np.diag(q) - np.outer(q, q), np.outer(x, x)) for q, x in zip(p, X)) / len(y)",
    ),
}


def write(sheet: Sheet, fit: Fit, label: str, inline: bool) -> list[str]:
    problem, plan, run = fit.problem, fit.plan, fit.run
    before = [f"data = {_table(sheet, problem, inline)}", *_design(problem)]
    before.append(f"theta = np.array({vector(run.path[0])})")
    curved = plan.optimizer.needs_hessian
    if isinstance(problem, Network):
        before += networks.target(problem)
        n = networks.objective(sheet, problem, curved)
    else:
        n = _objective(sheet, problem, curved)
    calls = steps.Calls(*(f"{name}{n}({{}}, X, y)" for name in steps.Calls._fields))
    clock = "epoch" if plan.per_epoch > 1 else "t"
    rate = steps.rate(sheet, plan.lr, plan.schedule, clock, plan.epochs, calls)
    update = steps.update(sheet, plan.optimizer, plan.knobs, calls)
    slope = rate.inside + [f"g = {calls.gradient.format('theta')}"] * plan.optimizer.uses_gradient
    if plan.per_epoch > 1:
        dice = f"{sheet.quote(first_dice)}({int(run.settings['seed'])})"
        before.append(f"order, dice, size = np.arange(len(y)), {dice}, {plan.batch_size}")
        wrapping = 'with np.errstate(over="ignore"):  # the dice wrap round on purpose'
        mix = block(wrapping, [f"{sheet.quote(shuffle)}(order, dice)"])
        slope = [
            f"epoch, batch = divmod(t, {plan.per_epoch})",
            block("if batch == 0:", [*rate.inside, mix]),
            "rows = order[batch * size : (batch + 1) * size]",
            f"g = gradient{n}(theta, X[rows], y[rows])",
        ]
    return [
        *before,
        *rate.before,
        *update.before,
        *steps.loop(run, [*slope, *update.inside]),
        steps.report(label, run, calls.loss.format("theta")),
        *_in_original_units(problem),
    ]


def _table(sheet: Sheet, problem: Problem, inline: bool) -> str:
    """Add the training rows, and return their name. A class is a column of ones and zeros."""
    design = problem.design
    terms = [*_columns(problem), design.target]
    columns = gather(terms, design.train)[1:]
    names = [term.name if term.level is not None else term.column.name for term in terms]
    names = [" ".join(name.split()) for name in names]  # a heading must keep to one line
    n = sheet.suffix("table", (*names, hashlib.sha256(columns.data).digest()))
    if inline and columns.size <= INLINE_CELLS:
        rows = block("np.array([", (f"{vector(row)}," for row in columns.T)) + "\n])"
    else:
        sheet.tables[f"rows{n}.csv"] = pd.DataFrame(columns.T, columns=names)
        file = f'Path(__file__).with_name("rows{n}.csv")'
        rows = f'np.loadtxt({file}, delimiter=",", skiprows=1, ndmin=2, encoding="utf-8")'
    sheet.add(f"# The training rows, with the target last: {names!r}\nDATA{n} = {rows}")
    return f"DATA{n}"


def _design(problem: Problem) -> list[str]:
    lines = ["x, y = data[:, :-1], data[:, -1]"]
    if problem.scaling in _SCALINGS:
        lines += [f"centre, spread = {_SCALINGS[problem.scaling]}", "x = (x - centre) / spread"]
    if _has_powers(problem):
        place = {j: k for k, j in enumerate(f[0] for f in problem.scaler.factors if len(f) == 1)}
        factors = [[place[j] for j in each] for each in problem.scaler.factors[1:-1]]
        lines.append(f"factors = {factors}  # the columns that each term multiplies")
        lines.append("x = np.column_stack([x[:, each].prod(axis=1) for each in factors])")
        if problem.scaling == "standard":
            lines.append("x = (x - x.mean(axis=0)) / x.std(axis=0)")
    return [*lines, "X = np.column_stack([np.ones(len(y)), x])"]


def _in_original_units(problem: Problem) -> list[str]:
    if problem.scaling not in _SCALINGS or _has_powers(problem) or problem.hidden:
        return []
    if problem.model.per_class:
        return [
            f"theta = theta.reshape({problem.outputs}, -1)  # a row for each of {problem.labels!r}",
            "weights = theta[:, 1:] / spread",
            "intercepts = theta[:, 0] - weights @ centre",
            "print('In original units: intercepts', intercepts, 'weights', weights)",
        ]
    return [
        "weights = theta[1:] / spread",
        "print('In original units: intercept', theta[0] - weights @ centre, 'weights', weights)",
    ]


def _columns(problem: Problem) -> list[Term]:
    return [term for term in problem.design.terms if term.power == 1]


def _has_powers(problem: Problem) -> bool:
    return any(term.power > 1 for term in problem.design.terms)


def _objective(sheet: Sheet, problem: Problem, curved: bool) -> str:
    """Add the loss and its derivatives, and return the suffix of their names."""
    times = np.round(problem.weight * problem.count, 6)  # 1, ½, or the rows of a sum
    n = sheet.suffix("loss", (problem.model.name, times, problem.l2))
    shared, *lines = _MODELS[problem.model.name]
    factors = {"once": factor(times), "twice": factor(2 * times)}
    loss, gradient, hessian = (str(line).format(**factors) for line in lines)
    first, for_loss = list(shared), list(shared) if problem.model.per_class else []
    if problem.l2:
        l2 = literal(problem.l2)
        mask = "penalised = np.arange(len(theta)) % X.shape[1] > 0  # all but the intercept"
        first, for_loss = [*first, mask], [*for_loss, mask]
        loss += f" + {l2} * np.sum(theta[penalised] ** 2)"
        gradient += f" + 2 * {l2} * penalised * theta"
        hessian += f" + 2 * {l2} * np.diag(penalised)"
    sheet.add(block(f"def loss{n}(theta, X, y):", [*for_loss, f"return {loss}"]))
    sheet.add(block(f"def gradient{n}(theta, X, y):", [*first, f"return {gradient}"]))
    if curved:
        sheet.add(block(f"def hessian{n}(theta, X, y):", [*first, f"return {hessian}"]))
    return n
