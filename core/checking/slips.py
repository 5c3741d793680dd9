"""The slips that a check can name. Each is one entry: how to replay it, and the lines to mend.

A step takes the model, the weights, a memory of the same shape, and the rate, which includes the
gradient's factor (1/m, 2/m or 1). A loss takes the first three, and is a sum over the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .models import Rows, log_loss, sigmoid
from .printout import Array

Step = Callable[[Any, Array, Array, Array], tuple[Array, Array]]
Loss = Callable[[Any, Array, Array], Array]

FITS = ("linear", "logistic")
ALL = (*FITS, "function")


def along(gradient: Callable[[Any, Array], Array]) -> Step:
    """The usual update, with this in place of the gradient."""
    return lambda model, theta, memory, rate: (theta - rate * gradient(model, theta), memory)


def right_step(model: Any, theta: Array, memory: Array, rate: Array) -> tuple[Array, Array]:
    return theta - rate * model.gradient(theta), memory


def right_loss(model: Any, theta: Array, memory: Array) -> Array:
    return model.loss(theta)


@dataclass(frozen=True, eq=False)
class Form:
    """One way in which a slip gets written."""

    step: Step = right_step
    losses: tuple[Loss, ...] = (right_loss,)  # what such a loop may print
    models: tuple[str, ...] = ALL
    memory: str = ""  # what it starts as: "zero", "start" or "unknown"; "" if it is not used
    affine: bool = True  # whether, on a linear model, a step is an affine map


class Lines(NamedTuple):
    wrong: str
    right: str


@dataclass(frozen=True, eq=False)
class Slip:
    forms: tuple[Form, ...]
    numpy: Lines
    pytorch: Lines | None = None
    models: tuple[str, ...] = FITS
    by_row: bool = False  # whether a loop that updates after every row can have it too
    of_means: bool = False  # whether it is a slip only where a mean is meant
    freezes: bool = False  # whether it can keep the weights at any start


def _times(factor: Callable[[Rows], float]) -> Step:
    return along(lambda rows, theta: factor(rows) * rows.gradient(theta))


def _loss_times(factor: Callable[[Rows], float], loss: Loss = right_loss) -> Loss:
    return lambda rows, theta, memory: factor(rows) * loss(rows, theta, memory)


def _pairs_loss(rows: Rows, theta: Array, memory: Array) -> Array:
    """Every prediction against every target, averaged over the targets."""
    return rows.mean_target.loss(theta) + (
        rows.count * rows.y.var() if rows.kind == "linear" else 0
    )


def _pairs_by_prediction(rows: Rows, theta: Array) -> Array:
    return rows.mean_target.gradient(theta)


def _pairs_by_target(rows: Rows, theta: Array) -> Array:
    """The same table of errors, multiplied by x along its other side."""
    mean_error = rows.gradient(theta)[..., :1] / rows.count + rows.y.mean()
    return mean_error * rows.X.sum(0) - rows.y @ rows.X


def _widened(rows: Rows, theta: Array, unit: Array, rate: Array) -> tuple[Array, Array]:
    """θ grows a column for each target, θ + (y − ȳ)·unit, where `unit` is fitted to ones."""
    moved = unit - rate * rows.unit_target.gradient(unit)
    return theta - rate * rows.mean_target.gradient(theta), moved


def _widened_loss(rows: Rows, theta: Array, unit: Array) -> Array:
    return rows.mean_target.loss(theta) + rows.y.var() * rows.unit_target.loss(unit)


def _or_summed(loss: Loss) -> tuple[Loss, Loss]:
    return loss, _loss_times(lambda rows: rows.count, loss)


def _accumulated(shrink: Callable[[Any], float]) -> Step:
    def step(model: Any, theta: Array, total: Array, rate: Array) -> tuple[Array, Array]:
        total = total * shrink(model) + model.gradient(theta)
        return theta - rate * total, total

    return step


def _in_turn(groups: Callable[[int], list[Any]]) -> Form:
    def step(model: Any, theta: Array, memory: Array, rate: Array) -> tuple[Array, Array]:
        theta = theta.copy()
        for group in groups(model.size):
            theta[..., group] -= (rate * model.gradient(theta))[..., group]
        return theta, memory

    return Form(step)


def _without_intercept(rows: Rows, theta: Array) -> Array:
    return rows.gradient(theta) * (np.arange(rows.size) > 0)


def _squares(rows: Rows, theta: Array) -> Array:
    return (rows.predict(theta) - rows.y) ** 2


def _other_targets(rows: Rows, theta: Array, shift: Array, rate: Array) -> tuple[Array, Array]:
    """Targets in another order change only Xᵀy, by a `shift` that has to be found."""
    return theta - rate * (rows.gradient(theta) + shift), shift


def _other_targets_loss(rows: Rows, theta: Array, shift: Array) -> Array:
    return rows.loss(theta) + (2 if rows.kind == "linear" else 1) * (theta * shift).sum(-1)


def _twice(rows: Rows, theta: Array, chain: bool) -> Array:
    once = rows.predict(theta)
    return ((sigmoid(once) - rows.y) * (once * (1 - once) if chain else 1)) @ rows.X


def _twice_loss(rows: Rows, theta: Array, memory: Array) -> Array:
    return log_loss(rows.predict(theta), rows.y)


def _wrong_m(columns: Callable[[Rows], int]) -> Form:
    def factor(rows: Rows) -> float:
        return rows.count / max(columns(rows), 1)

    return Form(_times(factor), (right_loss, _loss_times(factor)))


_PAIRS_LOSSES = (*_or_summed(_pairs_loss), right_loss)
_GRADIENT = "grad = X.T @ error / m"
_UPDATE = "theta = theta - lr * grad"

RIGHT = Slip((Form(),), Lines(_UPDATE, _UPDATE), models=ALL, by_row=True)

# Where several fit equally well, the earlier is named first.
SLIPS = {
    "sign": Slip(
        (Form(along(lambda model, theta: -model.gradient(theta))),),
        Lines(f"error = y - prediction\n{_UPDATE}", f"error = prediction - y\n{_UPDATE}"),
        Lines("w += lr * w.grad", "w -= lr * w.grad"),
        models=ALL,
        by_row=True,
    ),
    "never_zeroed": Slip(
        (
            Form(_accumulated(lambda model: 1.0), memory="zero"),
            # "grad /= m" after the sum shrinks what is carried over.
            Form(_accumulated(lambda rows: 1 / rows.count), models=FITS, memory="zero"),
        ),
        Lines("grad += X.T @ error / m", _GRADIENT),
        Lines(
            "loss.backward()\noptimizer.step()",
            "optimizer.zero_grad()\nloss.backward()\noptimizer.step()",
        ),
        models=ALL,
        by_row=True,
    ),
    "broadcast": Slip(
        (
            Form(along(_pairs_by_prediction), _PAIRS_LOSSES),
            Form(along(_pairs_by_target), _PAIRS_LOSSES),
            Form(_widened, _or_summed(_widened_loss), models=("linear",), memory="zero"),
            Form(losses=_or_summed(_pairs_loss)),
        ),
        Lines(
            "error = prediction - y  # (m, 1) - (m,)",
            "error = prediction - y.reshape(prediction.shape)",
        ),
        Lines("loss = criterion(output, y)", "loss = criterion(output, y.view_as(output))"),
    ),
    "sum_for_mean": Slip(
        (Form(_times(lambda rows: rows.count)),),
        Lines("grad = X.T @ error", _GRADIENT),
        Lines("(error ** 2).sum().backward()", "(error ** 2).mean().backward()"),
        of_means=True,
    ),
    "divided_twice": Slip(
        (Form(_times(lambda rows: 1 / rows.count)),),
        Lines(f"{_GRADIENT}\ntheta = theta - lr / m * grad", f"{_GRADIENT}\n{_UPDATE}"),
        Lines("w -= lr * w.grad / m", "w -= lr * w.grad"),
        of_means=True,
    ),
    "wrong_m": Slip(
        (_wrong_m(lambda rows: rows.size), _wrong_m(lambda rows: rows.size - 1)),
        Lines("m = X.shape[1]", "m = X.shape[0]"),
        of_means=True,
    ),
    "loss_scale": Slip(
        (Form(losses=(_loss_times(lambda rows: rows.count**2),)),),
        Lines("loss = 1 / 2 * m * np.sum(error ** 2)", "loss = 1 / (2 * m) * np.sum(error ** 2)"),
        by_row=True,
        of_means=True,
    ),
    "no_intercept": Slip(
        (Form(along(_without_intercept)),),
        Lines("w = w - lr * dw", "w = w - lr * dw\nb = b - lr * db  # db is dw with 1 for x"),
        Lines("torch.optim.SGD([w], lr=lr)", "torch.optim.SGD([w, b], lr=lr)"),
        by_row=True,
    ),
    "not_simultaneous": Slip(
        (
            _in_turn(lambda size: list(range(size))),
            _in_turn(lambda size: [*range(1, size), 0]),
            _in_turn(lambda size: [0, slice(1, None)]),
            _in_turn(lambda size: [slice(1, None), 0]),
        ),
        Lines(
            "for j in range(len(theta)):\n    theta[j] -= lr * gradient(theta)[j]",
            "grad = gradient(theta)\nfor j in range(len(theta)):\n    theta[j] -= lr * grad[j]",
        ),
        models=ALL,
        by_row=True,
    ),
    "missing_x": Slip(
        (Form(along(lambda rows, theta: rows.gradient(theta)[..., :1])),),
        Lines("dw = np.mean(error)", "dw = np.mean(error * x)"),
        by_row=True,
    ),
    "last_row_only": Slip(
        (
            Form(
                along(lambda rows, theta: rows.last.gradient(theta)),
                (right_loss, lambda rows, theta, _: rows.last.loss(theta)),
            ),
        ),
        Lines(
            "for i in range(m):\n    grad = error[i] * X[i]",
            "grad = 0\nfor i in range(m):\n    grad += error[i] * X[i]",
        ),
    ),
    "assigned": Slip(
        (Form(lambda model, theta, memory, rate: (-rate * model.gradient(theta), memory)),),
        Lines("theta =- lr * grad", "theta -= lr * grad"),
        models=ALL,
        by_row=True,
    ),
    "integer_division": Slip(
        (Form(lambda model, theta, memory, rate: (theta, memory)),),
        Lines(
            "grad = 2 // m * X.T @ error  # or 2 / m in Python 2", "grad = 2.0 / m * X.T @ error"
        ),
        freezes=True,
    ),
    "integer_weights": Slip(
        (
            Form(
                lambda model, theta, memory, rate: (
                    np.trunc(theta - rate * model.gradient(theta)),
                    memory,
                ),
                affine=False,
            ),
        ),
        Lines("theta = np.array([0, 0])", "theta = np.array([0.0, 0.0])"),
        models=ALL,
        freezes=True,
    ),
    "stale_gradient": Slip(
        (
            Form(
                lambda model, theta, start, rate: (theta - rate * model.gradient(start), start),
                (right_loss, lambda model, theta, start: model.loss(start)),
                memory="start",
            ),
        ),
        Lines(
            f"grad = gradient(theta)\nfor step in range(steps):\n    {_UPDATE}",
            f"for step in range(steps):\n    grad = gradient(theta)\n    {_UPDATE}",
        ),
        Lines(
            "loss_of(w).backward()\nfor step in range(steps):\n    optimizer.step()",
            "for step in range(steps):\n    optimizer.zero_grad()\n    loss_of(w).backward()\n"
            "    optimizer.step()",
        ),
        models=ALL,
        freezes=True,
    ),
    "squared_residual": Slip(
        (
            Form(along(lambda rows, theta: _squares(rows, theta) @ rows.X), affine=False),
            Form(along(lambda rows, theta: _squares(rows, theta).sum(-1)[..., None]), affine=False),
        ),
        Lines("grad = X.T @ error ** 2 / m", _GRADIENT),
        by_row=True,
    ),
    "signed_labels": Slip(
        (
            Form(
                along(lambda rows, theta: rows.signed.gradient(theta)),
                (lambda rows, theta, _: rows.signed.loss(theta),),
            ),
        ),
        Lines("y = np.where(positive, 1, -1)", "y = np.where(positive, 1, 0)"),
        models=("logistic",),
        by_row=True,
    ),
    "double_sigmoid": Slip(
        (
            Form(along(lambda rows, theta: _twice(rows, theta, False)), (_twice_loss, right_loss)),
            Form(along(lambda rows, theta: _twice(rows, theta, True)), (_twice_loss,)),
            Form(losses=(_twice_loss,)),
        ),
        Lines(
            "p = sigmoid(X @ theta)\nerror = sigmoid(p) - y",
            "p = sigmoid(X @ theta)\nerror = p - y",
        ),
        Lines(
            "nn.BCEWithLogitsLoss()(torch.sigmoid(model(X)), y)",
            "nn.BCEWithLogitsLoss()(model(X), y)",
        ),
        models=("logistic",),
        by_row=True,
    ),
    "unshuffled_y": Slip(
        (Form(_other_targets, (_other_targets_loss,), memory="unknown"),),
        Lines(
            "np.random.shuffle(X)", "order = np.random.permutation(m)\nX, y = X[order], y[order]"
        ),
        Lines("X = X[torch.randperm(m)]", "order = torch.randperm(m)\nX, y = X[order], y[order]"),
    ),
}
