"""The rules that step along a line, by more than one coordinate's gradient.

Each writes the direction `d` of the next step. Newton's method goes η times along it, and
backtracking at most that; the others go as far as `search` finds best.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

# A search ends where the slope along its line is this share of what it was.
LEVEL = 1e-4
ROUGHLY_LEVEL = 0.9  # enough for BFGS, whose first try is usually right (Wolfe, 1969)


def line_search(g: np.ndarray, d: np.ndarray) -> None:
    """Steepest descent (Cauchy, 1847): d ← −g."""
    for i in range(len(g)):
        d[i] = -g[i]


def conjugate_gradient(g: np.ndarray, d: np.ndarray, g_old: np.ndarray) -> float:
    """Polak and Ribière (1969): d ← βd − g, with β = max(0, g·(g − g_old) / g_old·g_old)."""
    change = length = slope = steepest = 0.0
    for i in range(len(g)):
        change += g[i] * (g[i] - g_old[i])
        length += g_old[i] * g_old[i]
        slope += g[i] * d[i]
        steepest += g[i] * g[i]
    beta = change / length if length > 0 else 0.0
    if not (beta > 0 and beta * slope < steepest):  # it would lead uphill: start afresh
        beta = 0.0
    for i in range(len(g)):
        d[i] = beta * d[i] - g[i]
        g_old[i] = g[i]
    return beta


def backtracking(
    loss_at: Callable[[Any, np.ndarray], float],
    problem: Any,
    theta: np.ndarray,
    loss: float,
    g: np.ndarray,
    d: np.ndarray,
    lr: float,
    shrink: float,
    sufficient: float,
) -> tuple[float, int]:
    """Armijo (1966): the first α of η, ρη, ρ²η, … with J(θ − αg) ≤ J(θ) − cα g·g, and the tries."""
    point, steep = np.empty(len(g)), 0.0
    for i in range(len(g)):
        d[i] = -g[i]
        steep += g[i] * g[i]
    alpha, tries = lr, 0
    while alpha > 1e-30 * lr:
        tries += 1
        for i in range(len(g)):
            point[i] = theta[i] + alpha * d[i]
        if loss_at(problem, point) <= loss - sufficient * alpha * steep:
            return alpha, tries
        alpha *= shrink
    return 0.0, tries


def bfgs(g: np.ndarray, d: np.ndarray, g_old: np.ndarray, alpha: float, B: np.ndarray) -> None:
    """Broyden, Fletcher, Goldfarb and Shanno (1970): d ← −Bg, where B learns the inverse Hessian.

    After the step s = αd, which changed the gradient by y, B ← (I − syᵀ/s·y) B (I − ysᵀ/s·y) +
    ssᵀ/s·y. Here that is multiplied out.
    """
    n = len(g)
    s, y, By = np.empty(n), np.empty(n), np.zeros(n)
    sy = yBy = slope = 0.0
    for i in range(n):
        s[i], y[i], g_old[i] = alpha * d[i], g[i] - g_old[i], g[i]
    for i in range(n):
        for j in range(n):
            By[i] += B[i, j] * y[j]
        sy += s[i] * y[i]
        yBy += y[i] * By[i]
    for i in range(n):
        d[i] = 0.0
        for j in range(n):
            if sy > 0:  # it curved upwards
                B[i, j] += ((1 + yBy / sy) * (s[i] * s[j]) - (s[i] * By[j] + By[i] * s[j])) / sy
            d[i] -= B[i, j] * g[j]
        slope += g[i] * d[i]
    if not -math.inf < slope < 0:  # at the start, or if rounding has spoilt it: B ← I
        for i in range(n):
            d[i] = -g[i]
            for j in range(n):
                B[i, j] = i == j


def newton(g: np.ndarray, d: np.ndarray, hessian: np.ndarray, damping: float) -> None:
    """Newton's method: solve (H + λI)d = −g, by elimination.

    Where H has no curvature, d stays zero. (Compiled, `np.linalg` would need SciPy.)
    """
    n = len(g)
    unit = np.empty(n)  # each variable is measured in its own units, so that one tolerance fits all
    for i in range(n):
        own = abs(hessian[i, i] + damping)
        unit[i] = 1 / math.sqrt(own) if own > 0 else 1.0
    rows = np.empty((n, n + 1))
    for i in range(n):
        for j in range(n):
            rows[i, j] = (hessian[i, j] + damping * (i == j)) * unit[i] * unit[j]
        rows[i, n] = -g[i] * unit[i]

    solved = np.zeros(n)
    for j in range(n):
        pivot = j
        for i in range(n):
            if not solved[i] and abs(rows[i, j]) > abs(rows[pivot, j]):
                pivot = i
        for k in range(n + 1):
            rows[j, k], rows[pivot, k] = rows[pivot, k], rows[j, k]
        if abs(rows[j, j]) <= 1e-13 * abs(hessian[j, j] + damping) * unit[j] ** 2:
            continue
        solved[j] = 1
        for i in range(n):
            share = rows[i, j] / rows[j, j] if i != j else 0.0
            for k in range(j, n + 1):
                rows[i, k] -= share * rows[j, k]
    for i in range(n):
        d[i] = rows[i, n] / rows[i, i] * unit[i] if solved[i] else 0.0


def search(
    objective: Callable[[Any, np.ndarray, np.ndarray], float],
    problem: Any,
    theta: np.ndarray,
    loss: float,
    g: np.ndarray,
    d: np.ndarray,
    lr: float,
    level: float,
) -> tuple[float, int]:
    """The α at which the loss along θ + αd stops falling, and how many evaluations it took.

    `objective(problem, point, gradient)` returns the loss and fills in the gradient. The first try
    is α = η. The secant rule on the slope picks the others, so on a parabola the second is exact.
    It ends once the slope has shrunk to the share `level`.
    """
    point, gradient = np.empty(len(d)), np.empty(len(d))
    first_slope = 0.0
    for i in range(len(d)):
        first_slope += g[i] * d[i]
    short, long = 0.0, math.inf  # the best α lies between these
    alpha, last_alpha, last_slope = lr, 0.0, first_slope
    tries = 0
    while first_slope < 0 and tries < 40:
        tries += 1
        for i in range(len(d)):
            point[i] = theta[i] + alpha * d[i]
        value = objective(problem, point, gradient)
        slope = 0.0
        for i in range(len(d)):
            slope += gradient[i] * d[i]

        lower = value <= loss + 1e-14 * abs(loss)  # rounding must not count as a rise
        if lower and abs(slope) <= -level * first_slope:
            short = alpha
            break
        if lower and slope < 0:
            short, loss = alpha, value
        else:
            long = alpha
        secant = alpha - slope * (alpha - last_alpha) / (slope - last_slope)
        last_alpha, last_slope = alpha, slope
        if long == math.inf:
            alpha = min(secant, 10 * short) if secant > short else 2 * short
        else:
            alpha = secant if short < secant < long else short + (long - short) / 3
    return short, tries
