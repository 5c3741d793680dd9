"""Runs and recorded paths on one function, as a scene."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import core
from core.descent.engines import plain_engine
from core.errors import InputError
from core.formula import DRAWN_VARIABLES
from core.landscapes.views import View, suggest_view
from core.runs import Run

from ..scenes import charts
from ..scenes.formula_panel import Landscape, framed
from ..scenes.scene import Scene
from ..texts import t
from . import tracks
from .function_landscape import FunctionLandscape
from .picture import Builder

Laying = Callable[[np.ndarray], np.ndarray]

_MARGIN = 0.15  # of the paths' extent, on each side
_FIRST_HOPS = 3  # points of a run that diverges, which the view holds


def builder(function: Any, runs: Sequence[Run], paths: Mapping[str, Any], solid: bool) -> Builder:
    """`function` is None for a run that does not know its own: that gets the loss chart alone."""
    if paths and function is None:
        raise InputError("notebook.subjects")
    if any(run.settings.get("formula", function) != function for run in runs):
        raise InputError("notebook.one_function")
    up = bool(runs and runs[0].settings.get("maximize"))
    names = [str(name) or t("notebook.path") for name in paths]
    recorded = [core.judge(function, path, maximize=up) for path in paths.values()]
    if len({run.path.shape[1] for run in (*runs, *recorded)}) > 1:
        raise InputError("notebook.one_function")
    landscape, laid = (
        (None, None) if function is None else _landscape(function, [*runs, *recorded], up)
    )

    def build(shown: Sequence[Run], detail: float) -> Scene:
        runs, labels = [*shown, *recorded], [*tracks.labels(shown), *names]
        drawn = [replace(run, path=laid(run.path)) for run in runs] if laid else runs
        made = tracks.make(runs, labels, detail, own=len(paths))
        best = landscape.best_loss(runs) if landscape else None
        losses, place = [run.loss for run in runs], "side" if landscape else "stage"
        chart = charts.loss_panel(made, losses, best, maximize=up, place=place)
        above = [landscape.panel(made, drawn, solid, start="")] if landscape else []
        return Scene(made, [*above, chart], story=tracks.story(runs, labels, up))

    return build


def _landscape(function: Any, runs: list[Run], up: bool) -> tuple[Landscape, Laying | None]:
    """The landscape and, if it is only a plane among more variables, how a path lies on it."""
    engine, size = plain_engine(function, None), runs[0].path.shape[1]
    points = np.vstack([_followed(run, up) for run in runs])
    if isinstance(function, str) and size <= DRAWN_VARIABLES:
        suggested = np.array(suggest_view(function, points[0], up))
        inside = ((suggested[:, 0] <= points) & (points <= suggested[:, 1])).all()
        view = suggested if inside else _around(np.vstack([points, suggested.mean(axis=1)]))
        return framed(function, tuple((low, high) for low, high in view), points[0], up), None

    title = function if isinstance(function, str) else getattr(function, "__name__", "f")
    value, height = engine.objective.value, t("picture.height" if up else "picture.loss")
    if size <= DRAWN_VARIABLES:
        names = ["θ"] if size == 1 else ["θ[0]", "θ[1]"]
        return FunctionLandscape(value, title, _around(points), [*names, height]), None
    # With more variables: the plane of the paths' two main directions, through the lowest point.
    best = min(runs, key=lambda run: -run.loss.max() if up else run.loss.min())
    origin = best.path[best.loss.argmax() if up else best.loss.argmin()]
    axes = np.linalg.svd(np.vstack([points, origin, origin]) - origin, full_matrices=False)[2][:2]
    names = [t("fits.first_direction"), t("fits.second_direction"), height]
    view = _around((points - origin) @ axes.T)
    plane = FunctionLandscape(lambda at: value(origin + at @ axes), title, view, names)
    return plane, lambda path: (path - origin) @ axes.T


def _followed(run: Run, up: bool) -> np.ndarray:
    """The points that the view must hold. It does not follow a run that flies off."""
    if run.verdict not in ("diverged", "unbounded"):
        return run.path[:: len(run.path) // 1000 + 1]
    no_worse = run.loss >= run.loss[0] if up else run.loss <= run.loss[0]
    early = np.arange(len(run.path)) < _FIRST_HOPS
    return run.path[early | no_worse if run.verdict == "diverged" else early]


def _around(points: np.ndarray) -> View:
    """A view of these points. It has room past the last of them, and is never a thin strip."""
    low, high = points.min(axis=0), points.max(axis=0)
    size = (high - low).max() or abs(low).max() or 1.0
    half = np.maximum(high - low, size / 2) * (0.5 + (_MARGIN if len(low) > 1 else 3 * _MARGIN))
    middle = (low + high) / 2
    return tuple(zip((middle - half).tolist(), (middle + half).tolist(), strict=True))
