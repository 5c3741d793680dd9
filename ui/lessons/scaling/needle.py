"""The shape of a loss over two weights: the outline through the start, and a cut across it."""

import numpy as np

from core.fitting import Fit

from ...scenes import figures, layers
from ...scenes.fit_panels import View
from ...scenes.scene import Panel, Spec, Track
from ...texts import t

_NUMBERED_HOPS = 6
_CUT = 3.5  # the cut is this many times as wide as the outline


def _half_axes(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The minimum, and the outline's two half-axes as rows, the long one first."""
    problem = fit.problem
    assert problem.exact is not None
    curvature = problem.curvature(problem.exact)[1:, 1:]
    values, ways = np.linalg.eigh(curvature)
    centre = problem.exact[1:]
    miss = fit.run.path[0, 1:] - centre
    return centre, (ways * np.sqrt(miss @ curvature @ miss / values)).T


def view(fit: Fit) -> View:
    """A square that holds the whole outline."""
    (x, y), axes = _half_axes(fit)
    half = 1.12 * float(np.hypot(*axes).max())
    return (x - half, x + half), (y - half, y + half)


def outline(fit: Fit) -> Spec:
    """Of all the pairs of weights that have a lower loss than the start."""
    centre, axes = _half_axes(fit)
    turn = np.linspace(0, 2 * np.pi, 121)
    x, y = (centre + np.column_stack([np.cos(turn), np.sin(turn)]) @ axes).T
    return layers.guide(x, y, "ink", size=1.2) | {"harmless": True}


def stop_outside(path: Spec, view: View) -> None:
    """End a path once it has left for good: its ever longer hops would only streak the map."""
    places = np.column_stack([path["x"], path["y"]])
    (near,) = np.nonzero((abs(places - np.mean(view, axis=1)) < np.ptp(view, axis=1)).all(axis=1))
    held = np.minimum(np.arange(len(places)), near[-1] + 1)
    path["x"], path["y"] = places[held].T
    path |= {"value": t("picture.loss"), "values": path["track"].loss[path["track"].kept]}


def across(track: Track) -> Panel:
    """The loss along the steepest direction alone, where a run hops as it does on a parabola."""
    fit = track.subject
    steepest = np.linalg.eigh(fit.problem.curvature(fit.problem.exact))[1][:, -1]
    distance = (fit.run.path - fit.problem.exact) @ steepest
    half = _CUT * float(np.linalg.norm(_half_axes(fit)[1][1]))
    along = np.linspace(-half, half, 61)
    with np.errstate(over="ignore"):
        curve, hops = (fit.problem.steepest / 2 * part**2 for part in (along, distance))
    x = figures.axis(t("scaling.section_axis"), (-half, half), nticks=5)
    y = figures.axis("", (-0.08 * curve[0], curve[0]), nticks=3)
    numbered = _NUMBERED_HOPS * (fit.run.verdict == "diverged")
    path = layers.path(track, distance, hops, hops=numbered)
    figure, title = figures.flat([figures.line(along, curve)], x, y, left=44), t("scaling.section")
    return Panel("section", figure, [path], title, "side", title=title, harmless=True)
