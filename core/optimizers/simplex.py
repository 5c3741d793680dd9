"""Nelder and Mead's method, which compares losses and never asks for a gradient.

A simplex has a row for each of its n + 1 corners, the best first, and `losses` has their losses.
`loss_at(problem, point)` gives a loss. NaN loses every comparison, so no corner leaves the domain.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

LossAt = Callable[[Any, np.ndarray], float]

# The μ that `nelder_mead` returns, by name.
MOVES = {
    1.0: "reflect",
    2.0: "expand",
    0.5: "contract_outside",
    -0.5: "contract_inside",
    0.0: "shrink",
}
COLLAPSED = 1e-13  # of a coordinate's size: corners any closer differ only by rounding


def nelder_mead(
    loss_at: LossAt, problem: Any, simplex: np.ndarray, losses: np.ndarray
) -> tuple[float, int]:
    """One move of Nelder and Mead (1965), as Lagarias and others (1998) and SciPy state it.

    The worst corner w goes to c + μ(c − w), where c is the centre of the others. If no μ helps,
    the simplex shrinks towards its best corner. Returns μ (0 for that), and the evaluations.
    """
    n = len(simplex) - 1
    centre, point, worst = np.zeros(n), np.empty(n), simplex[n]
    for j in range(n):
        for k in range(n):
            centre[j] += simplex[k, j]
        centre[j] /= n

    beyond(point, centre, worst, 1.0)
    reflected = loss_at(problem, point)
    mu, loss, tries = 1.0, reflected, 1
    if not losses[0] <= reflected < losses[n - 1]:
        mu = 2.0 if reflected < losses[0] else 0.5 if reflected < losses[n] else -0.5
        beyond(point, centre, worst, mu)
        loss, tries = loss_at(problem, point), 2
        if mu == 2.0 and not loss < reflected:
            mu, loss = 1.0, reflected
        if (mu == 0.5 and not loss <= reflected) or (mu == -0.5 and not loss < losses[n]):
            mu = 0.0

    if mu != 0:
        beyond(worst, centre, worst, mu)
        losses[n] = loss
    else:
        for k in range(1, n + 1):
            beyond(simplex[k], simplex[0], simplex[k], -0.5)
            losses[k] = loss_at(problem, simplex[k])
        tries += n
    rank(simplex, losses)
    return mu, tries


def first_simplex(
    loss_at: LossAt,
    problem: Any,
    simplex: np.ndarray,
    losses: np.ndarray,
    theta: np.ndarray,
    loss: float,
    lr: float,
) -> None:
    """θ, and a corner at the distance η from it along each axis."""
    for k in range(len(simplex)):
        for j in range(len(theta)):
            simplex[k, j] = theta[j] + lr * (k == j + 1)
        losses[k] = loss_at(problem, simplex[k]) if k else loss
    rank(simplex, losses)


def beyond(point: np.ndarray, c: np.ndarray, w: np.ndarray, mu: float) -> None:
    """point ← c + μ(c − w)."""
    for j in range(len(point)):
        point[j] = (1 + mu) * c[j] - mu * w[j]


def rank(simplex: np.ndarray, losses: np.ndarray) -> None:
    """Put the corners in order, the best first. Of two that tie, the older stays ahead."""
    for last in range(len(losses)):
        if math.isnan(losses[last]):
            losses[last] = math.inf
        k = last
        while k > 0 and losses[k] < losses[k - 1]:
            losses[k], losses[k - 1] = losses[k - 1], losses[k]
            for j in range(simplex.shape[1]):
                simplex[k, j], simplex[k - 1, j] = simplex[k - 1, j], simplex[k, j]
            k -= 1


def has_collapsed(simplex: np.ndarray, first_size: float) -> bool:
    """Whether the corners have become one point. At the origin, the first size sets the scale."""
    for j in range(simplex.shape[1]):
        rounding = COLLAPSED * (abs(simplex[0, j]) + first_size)
        for k in range(1, len(simplex)):
            if abs(simplex[k, j] - simplex[0, j]) > rounding:
                return False
    return True
