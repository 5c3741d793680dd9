"""A fit's loss and gradient, compiled. A row is [1, terms…, target] throughout.

`_nrt=False` turns off Numba's reference counting, which would cost more than a row does. Such a
kernel cannot allocate. Counters are unsigned, or the loops would not be vectorised.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...formula.elementary import EXP_REACH, exp
from ...runtime.jit import kernel
from ..networks import compiled_layers
from ..networks.compiled_layers import ANY_ORDER, FUSED, LINE, SPARE, STRIP
from .kinds import MODELS

LINEAR, LOGISTIC = MODELS["linear"].code, MODELS["logistic"].code
# The last lines of `work`. A row's loss is BEHIND + log(1 + RIVALS).
TARGET, BEHIND, RIVALS = -1, -2, -3


class CompiledLoss(NamedTuple):
    rows: np.ndarray
    model: int
    outputs: int
    weight: float  # of the sum over all the rows
    l2: float
    penalised: np.ndarray  # False for the intercepts
    work: np.ndarray  # from `workspace`: so threads must not share one of these
    cells: np.ndarray  # the same, flat
    sizes: np.ndarray = np.empty(0, np.int64)  # of a network's layers, from the inputs on
    activation: int = 0
    l1: float = 0.0


class Strip(NamedTuple):
    """A few rows, in fours. Those of a four lie `apart` rows apart, and it moves on by `stride`.

    So they are neighbours, or come from the four quarters of a table: memory delivers four streams
    faster than one.
    """

    first: int
    length: int
    stride: int
    apart: int


def workspace(lines: int) -> tuple[np.ndarray, np.ndarray]:
    """`work` and `cells` for so many units. Each line starts on a cache line."""
    size = (lines - SPARE) * int(LINE)
    memory = np.zeros(size + 8)
    cells = memory[-memory.ctypes.data % 64 // 8 :][:size]
    return cells.reshape(-1, int(LINE)), cells


@kernel(fastmath=ANY_ORDER, forceinline=True, inner=True, _nrt=False)
def dot(rows: np.ndarray, i: int, weights: np.ndarray) -> float:
    total, row = 0.0, np.uint64(i)
    for j in range(np.uint64(len(weights))):
        total += rows[row, j] * weights[j]
    return total


@kernel(fastmath=FUSED, forceinline=True, inner=True, _nrt=False)
def add_row(total: np.ndarray, factor: float, rows: np.ndarray, i: int) -> None:
    row = np.uint64(i)
    for j in range(np.uint64(len(total))):
        total[j] += factor * rows[row, j]


@kernel(forceinline=True, inner=True, _nrt=False)
def row_slope(score: float, target: float, model: int) -> float:
    """The derivative of one row's loss, for the models with one score."""
    if model == LOGISTIC:
        sign = 1 - 2 * target
        return sign / (1 + math.exp(-sign * score))
    return 2 * (score - target)


@kernel(forceinline=True, inner=True, _nrt=False)
def small_exp(power: float) -> float:
    """e to a power that is at most zero."""
    return exp(max(power, -EXP_REACH)) * (power > -EXP_REACH)


@kernel(inner=True, _nrt=False)
def _linear_slopes(work: np.ndarray, count: int) -> None:
    scores, targets, behind, rivals = work[0], work[TARGET], work[BEHIND], work[RIVALS]
    for k in range(np.uint64(count)):
        error = scores[k] - targets[k]
        scores[k], behind[k], rivals[k] = 2 * error, error * error, 0.0


@kernel(inner=True, _nrt=False)
def _logistic_slopes(work: np.ndarray, count: int) -> None:
    scores, targets, behind, rivals = work[0], work[TARGET], work[BEHIND], work[RIVALS]
    for k in range(np.uint64(count)):
        sign = 1 - 2 * targets[k]
        against = sign * scores[k]
        small = small_exp(-abs(against))
        behind[k], rivals[k] = max(against, 0.0), small
        scores[k] = sign * (1.0 if against > 0 else small) / (1 + small)


@kernel(inner=True, _nrt=False)
def _softmax_slopes(work: np.ndarray, outputs: int, count: int) -> None:
    targets, behind, rivals, rows = work[TARGET], work[BEHIND], work[RIVALS], np.uint64(count)
    top = share = work[SPARE]
    for k in range(rows):
        top[k], rivals[k], behind[k] = -math.inf, 0.0, 0.0
    for c in range(outputs):
        scores = work[c]
        for k in range(rows):
            top[k] = max(top[k], scores[k])
    for c in range(outputs):  # no branch may load or store, or the loop is five times as slow
        scores, label = work[c], float(c)
        for k in range(rows):
            own, below = 1.0 * (targets[k] == label), scores[k] - top[k]
            scores[k] = odds = small_exp(below)
            behind[k] -= own * below
            rivals[k] += (1 - own) * odds
    for k in range(rows):
        share[k] = 1 / (small_exp(-behind[k]) + rivals[k])
    for c in range(outputs):
        scores, label = work[c], float(c)
        for k in range(rows):
            if_own, if_rival = -rivals[k], scores[k]
            scores[k] = (if_own if targets[k] == label else if_rival) * share[k]
    for k in range(rows):
        rivals[k] += small_exp(-behind[k]) - 1


@kernel(forceinline=True, inner=True, _nrt=False)
def _four(strip: Strip, order: np.ndarray | None, k: int) -> tuple[Any, Any, Any, Any]:
    """The strip's rows from the k-th on. Past its end, the k-th again."""
    a, left = strip.first + (k >> 2) * strip.stride, strip.length - k
    b, c = a + strip.apart * (left > 1), a + 2 * strip.apart * (left > 2)
    d = a + 3 * strip.apart * (left > 3)
    if order is None:
        return np.uint64(a), np.uint64(b), np.uint64(c), np.uint64(d)
    return np.uint64(order[a]), np.uint64(order[b]), np.uint64(order[c]), np.uint64(order[d])


@kernel(fastmath=ANY_ORDER, inner=True, _nrt=False)
def _score(
    rows: np.ndarray, order: np.ndarray | None, strip: Strip, weights: np.ndarray, line: np.ndarray
) -> None:
    """Four rows at a time, so that no sum waits for its own last term."""
    for k in range(0, strip.length, 4):
        a, b, c, d = _four(strip, order, k)
        p = q = r = s = 0.0
        for j in range(np.uint64(len(weights))):
            p, q = p + rows[a, j] * weights[j], q + rows[b, j] * weights[j]
            r, s = r + rows[c, j] * weights[j], s + rows[d, j] * weights[j]
        line[k], line[k + 1], line[k + 2], line[k + 3] = p, q, r, s


@kernel(fastmath=FUSED, inner=True, _nrt=False)
def _add_rows(
    rows: np.ndarray,
    order: np.ndarray | None,
    strip: Strip,
    weight: float,
    line: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add each row, times the weight and its cell in the line."""
    line[strip.length] = line[strip.length + 1] = line[strip.length + 2] = 0.0
    for k in range(0, strip.length, 4):
        a, b, c, d = _four(strip, order, k)
        p, q, r, s = line[k], line[k + 1], line[k + 2], line[k + 3]
        for j in range(np.uint64(len(total))):
            total[j] += weight * (p * rows[a, j] + q * rows[b, j] + r * rows[c, j] + s * rows[d, j])


@kernel(fastmath=FUSED, forceinline=True, inner=True, _nrt=False)
def _add_strip(
    loss: CompiledLoss,
    rows: np.ndarray,
    order: np.ndarray | None,
    strip: Strip,
    weight: float,
    theta: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add the gradient on a few rows, and leave their losses in `work`."""
    work, width, network = loss.work, rows.shape[1] - 1, len(loss.sizes) > 0
    inputs, count = compiled_layers.first_input(loss.outputs), strip.length
    for c in range(0 if network else loss.outputs):
        _score(rows, order, strip, theta[c * width : (c + 1) * width], work[c])
    for k in range(0, count, 4):
        for m, i in enumerate(_four(strip, order, k)):
            work[TARGET, k + m] = rows[i, width]
            for j in range(1, width if network and k + m < count else 0):
                work[inputs + j - 1, k + m] = rows[i, j]
    if network:
        compiled_layers.forward(loss.cells, loss.sizes, loss.activation, theta, count)

    if loss.model == LINEAR:
        _linear_slopes(work, count)
    elif loss.model == LOGISTIC:
        _logistic_slopes(work, count)
    else:
        _softmax_slopes(work, loss.outputs, count)

    if network:
        compiled_layers.backward(
            loss.cells, loss.sizes, loss.activation, theta, count, weight, gradient
        )
    for c in range(0 if network else loss.outputs):
        _add_rows(rows, order, strip, weight, work[c], gradient[c * width : (c + 1) * width])


@kernel(fastmath=FUSED, inner=True, _nrt=False)
def _strip_loss(behind: np.ndarray, rivals: np.ndarray, count: int) -> float:
    """One logarithm for all: of the product of 1 + RIVALS, less 1, which is taken by halves."""
    while count > 1:
        half = count // 2
        count -= half
        far_behind, far_rivals = behind[count:], rivals[count:]
        for k in range(np.uint64(half)):
            behind[k] += far_behind[k]
            rivals[k] += far_rivals[k] * (1 + rivals[k])
    return behind[0] + math.log1p(rivals[0])


@kernel(forceinline=True, inner=True, _nrt=False)
def _add_penalty(loss: CompiledLoss, theta: np.ndarray, gradient: np.ndarray) -> float:
    penalty = 0.0
    if loss.l2 > 0 or loss.l1 > 0:
        for j in range(len(theta)):
            weight = theta[j] if loss.penalised[j] else 0.0
            penalty += loss.l2 * weight**2 + loss.l1 * abs(weight)
            gradient[j] += 2 * loss.l2 * weight + loss.l1 * np.sign(weight)
    return penalty


@kernel(fastmath=FUSED, _nrt=False)
def measure(loss: CompiledLoss, theta: np.ndarray, gradient: np.ndarray) -> float:
    """Return the loss over all the rows, and fill in its gradient."""
    rows, weight, total = loss.rows, loss.weight, 0.0
    for j in range(len(theta)):
        gradient[j] = 0.0
    if loss.model == LINEAR and len(loss.sizes) == 0:
        for i in range(len(rows)):
            error = dot(rows, i, theta) - rows[i, len(theta)]
            total += error * error
            add_row(gradient, weight * (2 * error), rows, i)
    else:
        quarter = 0 if len(loss.sizes) else len(rows) // STRIP * (STRIP // 4)
        for first in range(0, len(rows), STRIP):
            count = min(STRIP, len(rows) - first)
            strip = Strip(first, count, 4, 1)
            if first < 4 * quarter:
                strip = Strip(first // 4, count, 1, quarter)
            _add_strip(loss, rows, None, strip, weight, theta, gradient)
            total += _strip_loss(loss.work[BEHIND], loss.work[RIVALS], count)
    return weight * total + _add_penalty(loss, theta, gradient)


@kernel(_nrt=False)
def measure_along(
    loss: CompiledLoss, path: np.ndarray, losses: np.ndarray, gradients: np.ndarray
) -> None:
    for i in range(len(path)):
        losses[i] = measure(loss, path[i], gradients[i])


@kernel(fastmath=FUSED, forceinline=True, inner=True, _nrt=False)
def estimate(
    loss: CompiledLoss,
    rows: np.ndarray,
    order: np.ndarray,
    first: int,
    last: int,
    theta: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Fill in the full gradient as the batch of the rows `order[first:last]` estimates it."""
    weight = loss.weight * len(order) / (last - first)
    for j in range(len(theta)):
        gradient[j] = 0.0
    if loss.outputs == 1 and len(loss.sizes) == 0:
        for k in range(first, last):
            i = order[k]
            slope = row_slope(dot(rows, i, theta), rows[i, len(theta)], loss.model)
            add_row(gradient, weight * slope, rows, i)
    else:
        for k in range(first, last, STRIP):
            _add_strip(
                loss, rows, order, Strip(k, min(STRIP, last - k), 4, 1), weight, theta, gradient
            )
    _add_penalty(loss, theta, gradient)
