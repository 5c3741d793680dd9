"""Methods that look around before they step, seen at work: their trials, model or simplex."""

from collections.abc import Callable, Sequence

import numpy as np

from core.optimizers.at_work import Quadratic, Work, at_work
from core.runs import Run

from ..texts import t
from . import figures, layers
from .formula_panel import Landscape
from .scene import Panel, Spec, Track

Place = Callable[[np.ndarray], np.ndarray]  # from points to where they are drawn

STEPS_SHOWN = 200  # every track keeps at least so many first records
_MOST_TRIALS = 24  # the last of a step's; earlier ones are far out of the picture
_OUTLINE = 49  # points
_NOTHING = np.empty((0, 2))
# The shares of a step's time in which things appear. The point itself moves after 0.6.
_FIRST, _TRYING, _CHOSEN = (0.0, 0.15), (0.15, 0.5), (0.5, 0.6)
_TOP = 1.9  # of the picture along a step, in units of its fall


def reveal(panel: Panel, landscape: Landscape, track: Track, run: Run) -> list[Panel]:
    """Draw each step's work on a flat `panel`. A map gets a close-up too, which is returned."""
    works = at_work(run, STEPS_SHOWN)
    if not works:
        return []

    def place(points: np.ndarray) -> np.ndarray:
        if not landscape.is_curve:
            return points
        return np.column_stack([points, landscape.formula.values(points)])

    if works[0].move:
        panel.layers += _simplex(track, works, [place] * len(works), named=landscape.is_curve)
        return [] if landscape.is_curve else [_simplex_close_up(track, works)]
    if any(work.model for work in works):
        panel.layers += _models(track, works, landscape)
    if not landscape.is_curve:
        tried = [
            np.vstack([run.path[i], w.points[w.alphas.argsort()[-1:]]]) for i, w in enumerate(works)
        ]
        panel.layers.append(layers.sketch(track, tried, "line", "ink", _FIRST, size=1, dashed=2))
    elif works[0].needed is not None:
        bars = [_needed(run.path[i, 0], run.loss[i], work) for i, work in enumerate(works)]
        panel.layers.append(layers.sketch(track, bars, "line", "carried", _FIRST, dashed=1))
    panel.layers += _trials(track, works, [place(w.points) for w in works], landscape.is_curve)
    return [] if landscape.is_curve else [_along_the_step(track, works, landscape, run)]


def _needed(x: float, loss: float, work: Work) -> np.ndarray:
    """Armijo's line, from the point to above the first trial."""
    assert work.needed is not None
    return np.vstack([[x, loss], np.column_stack([work.points[:1], work.needed[:1]])])


def _trials(
    track: Track, works: Sequence[Work], places: Sequence[np.ndarray], named: bool
) -> list[Spec]:
    """A cross for each rejected trial, in their order, and then a ring for the one taken."""
    rejected, taken = [], []
    for work, at in zip(works, places, strict=True):
        chosen = np.arange(len(at)) == work.accepted
        rejected.append(at[~chosen][-_MOST_TRIALS:])
        taken.append(at[chosen])
    words = [t(f"method.{word}") * named for word in ("rejected", "taken")]
    return [
        layers.sketch(track, rejected, "crosses", "bad", _TRYING, label=words[0]),
        layers.sketch(track, taken, "rings", "move", _CHOSEN, label=words[1]),
    ]


def _models(track: Track, works: Sequence[Work], landscape: Landscape) -> list[Spec]:
    """The parabola or the bowl that the method fits, and its level point, where it aims."""
    outlines, aims, words = [], [], []
    for model in (work.model for work in works):
        if model is None or not np.isfinite(model.hessian).all() or not model.hessian.any():
            outlines.append(_NOTHING)
            aims.append(_NOTHING)
            words.append("")
            continue
        aim, bends = model.level_point[None], np.linalg.eigvalsh(model.hessian)
        if landscape.is_curve:
            outlines.append(parabola(model, landscape.view[0]))
            aim = np.column_stack([aim, model.values(aim)])
        else:
            outlines.append(contour(model))
        aims.append(aim)
        kind = "bottom" if bends[0] >= 0 else "top" if bends[-1] <= 0 else "saddle"
        words.append(t(f"method.{kind}"))
    style = "line" if landscape.is_curve else "area"
    return [
        layers.sketch(track, outlines, style, "slope", _FIRST, size=2.2),
        layers.sketch(track, aims, "dots", "slope", _TRYING, label=words),
    ]


def parabola(model: Quadratic, span: Sequence[float]) -> np.ndarray:
    """Points of it, from a little past the run's point to as far on its other side."""
    (here,), (level,), width = model.centre, model.level_point, span[1] - span[0]
    reach = max(1.4 * abs(level - here), 0.22 * width)
    x = np.linspace(
        max(level - reach, here - 2 * width), min(level + reach, here + 2 * width), _OUTLINE
    )
    with np.errstate(all="ignore"):
        return np.column_stack([x, model.values(x[:, None])])


def contour(model: Quadratic) -> np.ndarray:
    """Its contour through the run's point: an ellipse or, with NaN between, a saddle's branches."""
    bends, axes = np.linalg.eigh(model.hessian)
    with np.errstate(all="ignore"):
        here = (model.centre - model.level_point) @ axes
        level = bends @ here**2
        radii = np.sqrt(abs(level / bends))
        if bends[0] * bends[1] > 0:
            angles = np.arctan2(*(here / radii)[::-1]) + np.linspace(0, 2 * np.pi, _OUTLINE)
            unit = np.column_stack([np.cos(angles), np.sin(angles)])
        else:
            across = int(level < 0)  # the axis that the contour does not cut
            reach = abs(np.arcsinh(here[across] / radii[across])) + 1
            s = np.linspace(-reach, reach, _OUTLINE // 2)
            branch = np.roll(np.column_stack([np.sinh(s), np.cosh(s)]), across, axis=1)
            unit = np.vstack([branch, [np.nan, np.nan], -branch])
        outline: np.ndarray = model.level_point + (unit * radii) @ axes.T
    return outline


def _along_the_step(track: Track, works: Sequence[Work], landscape: Landscape, run: Run) -> Panel:
    """The landscape cut along each step: in units of that step's length and of its fall.

    So a late, tiny step is as large as the first.
    """
    backtracks, count = works[0].needed is not None, len(works)
    reach = 4.4 if backtracks else 2.6
    x = np.linspace(-0.1 * reach, reach, _OUTLINE)
    moves = np.diff(run.path[: count + 1], axis=0)
    cuts = run.path[:count, None] + x[:, None] * moves[:, None]
    heights = landscape.formula.values(cuts.reshape(-1, 2)).reshape(count, -1)
    curves, models, bars, trials = [], [], [], []
    for i, work in enumerate(works):
        with np.errstate(all="ignore"):
            fall = max(abs(run.gradients[i] @ moves[i]), abs(run.loss[i + 1] - run.loss[i]))
            unit = fall if fall > 1e-13 * abs(run.loss[i]) else np.nan  # or all is rounding
            curves.append(np.column_stack([x, (heights[i] - run.loss[i]) / unit]))
            fitted = work.model.values(cuts[i]) if work.model else np.nan * x
            models.append(np.column_stack([x, (fitted - run.loss[i]) / unit]))
            along = (work.points - run.path[i]) @ moves[i] / (moves[i] @ moves[i])
            rise = np.nan_to_num(work.losses - run.loss[i], nan=np.inf) / unit
            trials.append(np.column_stack([along, rise.clip(-10 * _TOP, 10 * _TOP)]))
            if work.needed is not None:
                slope = (work.needed[:1] - run.loss[i]) / unit / along[:1]
                bars.append(np.column_stack([[0, reach], np.append(0, reach * slope)[[0, -1]]]))
    drawn = [layers.sketch(track, curves, "line", "curve", (0, 0), size=2.6)]
    if any(work.model for work in works):
        drawn.append(layers.sketch(track, models, "line", "slope", _FIRST, size=2.2))
    if bars:
        needed = t("method.needed_top" if landscape.maximize else "method.needed")
        drawn.append(layers.sketch(track, bars, "line", "carried", _FIRST, dashed=1, label=needed))
    drawn += _trials(track, works, trials, named=True)
    drawn.append(layers.points(np.zeros(1), np.zeros(1), track.colour) | {"size": 5})
    ticks = {0: t("method.here"), 1: t("method.step"), 2: "×2", 4: "×4"}
    across = figures.axis("", (x[0], x[-1]), tickvals=list(ticks), ticktext=list(ticks.values()))
    span = (-_TOP - 0.1, 1.2) if landscape.maximize else (-1.2, _TOP + 0.1)
    up = figures.axis(landscape.names[-1], span, tickvals=[], ticktext=[])
    title = t("method.along")
    return Panel(
        "work", figures.flat([], across, up, left=26), drawn, title, weight=0.55, title=title
    )


def _simplex(
    track: Track, works: Sequence[Work], placers: Sequence[Place], named: bool
) -> list[Spec]:
    """The simplex, the line through its worst corner, the trials on it, and the simplex after."""
    before, after, lines, trials, worst = [], [], [], [], []
    for work, place in zip(works, placers, strict=True):
        assert work.simplex is not None and work.simplex_after is not None
        old, new = place(work.simplex), place(work.simplex_after)
        before.append(np.vstack([old, old[:1]]))
        after.append(np.vstack([new, new[:1]]))
        trials.append(place(work.points))
        lines.append(np.vstack([old[-1:], trials[-1]]) if work.points.shape[1] > 1 else _NOTHING)
        worst.append(old[-1:])
    *crosses, ring = _trials(track, works, trials, named)
    moves = [t(f"simplex_move.{work.move}") * named for work in works]
    shrunk = [
        new[1:2] if work.accepted is None else _NOTHING
        for work, new in zip(works, after, strict=True)
    ]
    return [
        layers.sketch(track, before, "area", "muted", (0, 0), size=1.2, trail=not named),
        layers.sketch(track, worst, "dots", "bad", (0, 0), label=t("method.worst") * named),
        layers.sketch(track, lines, "line", "ink", _FIRST, size=1, dashed=2),
        layers.sketch(track, after, "area", track.colour, _CHOSEN, size=2.2),
        *crosses,
        ring | {"label": moves},
        layers.sketch(track, shrunk, "rings", "move", _CHOSEN, label=moves),
    ]


def _simplex_close_up(track: Track, works: Sequence[Work]) -> Panel:
    """Each move enlarged to fill the picture, however small the simplex has become."""

    def enlarger(work: Work) -> Place:
        assert work.simplex is not None
        everything = np.vstack([work.simplex, work.points])
        low, high = everything.min(axis=0), everything.max(axis=0)
        return lambda points: (2 * points - low - high) / ((high - low).max() or 1.0)

    drawn = _simplex(track, works, list(map(enlarger, works)), named=True)
    x, y = (figures.axis("", (-1.25, 1.25), visible=False, ticktext=[]) for _ in "xy")
    figure, title = figures.flat([], x, y | {"scaleanchor": "x"}, left=4), t("method.close_up")
    return Panel("work", figure, drawn, title, weight=0.55, title=title)
