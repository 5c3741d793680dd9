"""The evidence for the judge, gathered in plain NumPy from a recorded path and its objective."""

from collections.abc import Mapping

import numpy as np

from ..descent.endings import GREW, SHORTEST_WINDOW, TURNED
from ..descent.objective import Solved, curvature_of
from ..descent.plain_loop import Trace
from ..optimizers.table import Optimizer
from ..runs import Stop
from .verdicts import AT_LIMIT, ENDLESS, MINIMUM, RESOLUTION, Method, Motion, Place, share_missed

BY_SLOPES = 1e-9  # two losses that differ by less than this share have lost too many digits


def method_of(
    optimizer: Optimizer, knobs: Mapping[str, float], stop: Stop | None, noisy: bool
) -> Method:
    limit = optimizer.stable_rate(1.0, knobs) or np.inf
    stops_on_loss = stop is not None and bool(stop.loss_change)
    habits = optimizer.never_climbs, optimizer.uses_gradient
    return Method(limit, optimizer.coasts, optimizer.adaptive, noisy, stops_on_loss, *habits)


def motion_of(trace: Trace) -> Motion:
    """`trace.gradients` may hold only the last rows. Overshoots are then counted in those alone."""
    trace = _both_sides(trace)
    loss, steps = trace.loss, trace.step_numbers
    before = max(len(loss) - 2, 0)
    window_from = window_before(int(steps[-1]))
    old, new = np.searchsorted(steps, [window_before(window_from), window_from], side="right")
    new = min(new, len(loss) - 1)
    window, old_window = loss[new:], loss[min(old, max(new - 1, 0)) : max(new, 1)]

    with np.errstate(all="ignore"):
        g = trace.gradients[-(len(loss) - old + 2) :]
        steep = np.einsum("ij,ij->i", g, g)
        overshot = np.einsum("ij,ij->i", g[1:], g[:-1]) < TURNED * np.minimum(steep[1:], steep[:-1])
        same_side = np.concatenate([steep[:1], steep[:-2]])  # the last time that it was on it
        grew = overshot & (steep[1:] > GREW * same_side)
        climbed = np.diff(loss[old - 1 :]) > 0
        stride = abs(trace.path[-1] - trace.path[before]).max()
    return Motion(
        ending=trace.ending,
        steps=float(steps[-1]),
        rate=float(trace.rates[before]),
        stride=float(stride / max(steps[-1] - steps[before], 1)),
        slope=float(abs(g[-1]).sum()),
        loss=float(loss[-1]),
        loss_before=float(loss[before]),
        overshoot=bool(overshot[-1:].any()),
        growing=float(np.append(grew[::-1], False).argmin()),
        high=float(window.max()),
        low=float(window.min()),
        old_high=float(old_window.max()),
        old_low=float(old_window.min()),
        bounces=float(max(climbed.sum(), overshot[-len(climbed) :].sum())),
    )


def _both_sides(trace: Trace) -> Trace:
    """Thinned records lie an odd number of steps apart, to show a zigzag. The last two may not."""
    steps = trace.step_numbers
    if len(steps) < 3 or len(trace.gradients) < 3 or (steps[-1] - steps[-2]) % 2:
        return trace
    path, loss, gradients, rates, steps = (np.delete(part, -2, axis=0) for part in trace[:5])
    return Trace(path, loss, gradients, rates, steps, trace.ending)


def window_before(end: int) -> int:
    """The step after which the window that ends at `end` begins."""
    return max(0, end - max(SHORTEST_WINDOW, end // 4))


def solved_place(objective: Solved, trace: Trace) -> Place:
    """Where a run ended on an objective that knows its minimum.

    It asks for one value, and for the curvature at the end and at the minimum.
    """
    start, end = trace.path[0], trace.path[-1]
    fallen, travel = float(trace.loss[0] - trace.loss[-1]), float(abs(end - start).max())
    resolution = RESOLUTION * float(abs(end).max())
    best = objective.nearest_minimum(end)
    with np.errstate(all="ignore"):
        hessian = curvature_of(objective, end)
        if best is None:
            lowest = max(float(trace.loss[-1]), 0.0)
            steepest = _steepest(hessian)
            return Place(
                ENDLESS, fallen, lowest, travel, np.inf, np.inf, resolution, steepest, False
            )

        at_best = curvature_of(objective, best)
        remaining = float(trace.loss[-1] - objective.value(best))
        if remaining < BY_SLOPES * abs(trace.loss[-1]):
            remaining = max(0.0, float(trace.gradients[-1] @ (end - best)) / 2)
        coordinates = zip(start, end, best, np.diag(at_best), strict=True)
        miss = float(max(share_missed(*each, fallen + remaining) for each in coordinates))
    gap, distance = float(abs(end - best).max()), max(travel, float(abs(best - start).max()))
    if gap <= resolution:  # the exact answer has its own rounding
        gap = miss = 0.0
    here = _steepest(hessian)
    there = here if at_best is hessian else _steepest(at_best)
    steepest, parabola = max(here, there), abs(here - there) <= AT_LIMIT * there
    return Place(MINIMUM, fallen, remaining, distance, gap, miss, resolution, steepest, parabola)


def _steepest(hessian: np.ndarray) -> float:
    return float(np.linalg.eigvalsh(hessian)[-1]) if np.isfinite(hessian).all() else np.inf
