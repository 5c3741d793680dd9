"""The starts that need no search: those that are usual, told or printed."""

from collections.abc import Sequence

import numpy as np

from .conventions import views
from .match import Start
from .printout import Array
from .records import Record
from .replay import Loop


def usual(loop: Loop, told: list[Array], only_told: bool) -> list[Start]:
    """The starts that the learner told of, then zeros and ones."""
    size = loop.model.size
    starts = [("given", start) for start in told]
    if not only_told:
        starts += [("zeros", np.zeros(size)), ("ones", np.ones(size))]
        if loop.name == "no_intercept":
            starts.append(("ones", np.append(0.0, np.ones(size - 1))))
    return [Start(kind, loop.first_state(start)) for kind, start in starts]


def printed(loop: Loop, record: Record, tried: Sequence[Start] = ()) -> list[Start]:
    """The first row's weights, in each order, unless they are a start that has been `tried`."""
    weights, rounding = record.values[0, 1:], record.rounding[0, 1:]
    if not np.isfinite(weights + rounding).all():
        return []
    starts = []
    for view in views(loop.model, record.width):
        back = np.linalg.pinv(view.matrix)
        doubts = loop.first_state(np.vstack([0 * back[0], rounding[:, None] * back]))
        state = loop.first_state(weights @ back)
        if loop.name == "no_intercept" and not (record.values[:, 1:] @ back)[:, 0].any():
            doubts[:, 0] = 0  # printed as 0 throughout, with however few digits, it is just that
        if record.labels[0] > 1 or not any((state == start.state).all() for start in tried):
            starts.append(Start("printed", state, doubts, int(record.labels[0])))
    return starts


def begins_as_usual(loop: Loop, record: Record, told: list[Array]) -> bool:
    """Whether the first loss is, to several digits, the one at a usual start."""
    value, rounding = record.values[0, 0], record.rounding[0, 0]
    if record.labels[0] > 1 or not abs(value) > 5000 * rounding:
        return False
    model = loop.model
    totals = model.loss(np.array([np.zeros(model.size), np.ones(model.size), *told]))
    losses = totals[:, None] * [1 / model.count, 0.5 / model.count, 1.0]
    return bool((abs(losses - value) <= rounding + 1e-6 * abs(value)).any())


def chance_shifts(loop: Loop) -> tuple[Array, Array]:
    """How Xᵀ(prediction − y) shifts when y is shuffled: the mean, and a root of the covariance."""
    X, y = loop.model.X, loop.model.y  # type: ignore[union-attr]
    centred = X - X.mean(axis=0)
    return y @ centred, np.pad(np.linalg.qr(centred[:, 1:], mode="r"), ((0, 0), (1, 0))) * y.std()
