"""A formula's landscape as a panel: a curve, a map or a surface, with runs moving on it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from core.formula import parse
from core.landscapes.rate_bands import RateGuide, formula_guide
from core.landscapes.views import Samples, View, find_minima, grid, holding
from core.runs import Run
from core.runtime.lazy import lazy

from ..texts import joined, notation, t, wording
from . import figures, layers, path_names
from .scene import Figure, Panel, Spec, Track

_WIDER = 0.65  # of its width, on each side: how far a curve's view eases out after a run
_GRAZING = 0.1  # of its width: a path may leave a map by so much and not widen it
_NEAR = 3  # views' widths from the middle: a map that followed a path further would lose the rest
_STRIP = 12  # times as long as it is wide
_LONGEST_FLOOR = 2  # in 3-D, times its width
_NUMBERED_HOPS = 8
_HOPS_OUTSIDE = 3  # later hops of a run that has left for good would only hatch the whole map


class Landscape:
    """What does not change when a rate does. Shared by all visitors, so never changed."""

    def __init__(
        self, text: str, view: View, maximize: bool, names: tuple[str, ...], equal: bool = True
    ) -> None:
        self.formula, self.view, self.maximize, self.equal = parse(text), view, maximize, equal
        self.names = names  # of the variables, then of the height
        self.is_curve = len(view) == 1
        self.goals = find_minima(self.formula, view, maximize)
        self.title = self.formula.text

    def sample(self, view: View, n: int) -> Samples:
        return grid(self.formula, view, n)

    @lazy
    def guide(self) -> RateGuide | None:
        """At the lowest minimum."""
        return self.guide_near(self.goals.points[0]) if len(self.goals.values) else None

    def guide_near(self, point: np.ndarray) -> RateGuide | None:
        if not len(self.goals.values):
            return None
        goal = self.goals.points[np.abs(self.goals.points - point).max(axis=1).argmin()]
        return formula_guide(self.formula, self.view, goal, self.maximize)

    def explain(self, run: Run, translate: wording.Translate) -> Spec:
        """The verdict's sentence, and a word more if the run settled with a better goal in view."""
        sentence = wording.explain(run, translate)
        if run.verdict == "converged" and len(self.goals.values):
            best, sign = self.goals.values[0], -1 if self.maximize else 1
            if sign * (run.loss[-1] - best) > 0.01 * abs(run.loss[0] - best) > 0:
                shown = 0 if abs(best) < 1e-8 * abs(run.loss[-1]) else best
                key = "picture.only_local_top" if self.maximize else "picture.only_local"
                sentence["text"] = joined([sentence["text"], t(key, best=shown)])
        return sentence

    def best_loss(self, runs: Sequence[Run]) -> float | None:
        """The loss at the lowest minimum, unless there is none or a run has gone lower."""
        if not len(self.goals.values):
            return None
        best, sign = float(self.goals.values[0]), -1 if self.maximize else 1
        for run in runs:
            if (sign * (best - run.loss)).max() > 1e-6 * abs(run.loss[0] - best) + 1e-12 * abs(
                best
            ):
                return None
        return best

    def panel(
        self,
        tracks: Sequence[Track],
        runs: Sequence[Run],
        solid: bool = False,
        start: str = "start",
    ) -> Panel:
        """`runs` on this landscape, in 3-D if `solid`. A click or the ring sets `start`."""
        figure, height = self._curve if self.is_curve else self._solid if solid else self._map
        description = t("picture.curve" if self.is_curve else "picture.map", f=self.title)
        panel = Panel("landscape", figure, [], description, harmless=True)

        def lift(points: np.ndarray, loss: np.ndarray) -> list[np.ndarray]:
            return [*points.T, height(loss)] if height else [*points.T]

        places = np.transpose(lift(*self.goals))
        for place, label in zip(places, self._goal_labels(), strict=True):
            panel.layers.append(layers.target(place, label))
        paths = [lift(run.path, run.loss) for run in runs]
        for track, run, axes in zip(tracks, runs, paths, strict=True):
            at_edge: Spec = {} if self.is_curve else {"value": self.names[2], "values": run.loss}
            if run.verdict == "diverged" and not self.is_curve and not solid:
                at_edge["until"] = self._last_seen(run.path[track.kept]) + _HOPS_OUTSIDE
            panel.layers.append(layers.path(track, *axes, **at_edge))
        if self.is_curve:
            self._follow_out(panel, runs)
        if len(tracks) > 1:
            spans = [self.view[0], panel.views[0]["y"]] if self.is_curve else self.view
            panel.layers += path_names.placed(tracks, paths, spans, places)
        if runs and start:
            letters = "x" if self.is_curve else "xy"
            origin = np.transpose(lift(runs[0].path[:1], runs[0].loss[:1]))[0]
            panel.pick = layers.pick(start, letters)
            panel.handles = [layers.handle(start, origin, t("picture.start"), letters)]
        return panel

    def _last_seen(self, path: np.ndarray) -> int:
        away = abs(path - np.mean(self.view, axis=1)).max(axis=1)
        return int(np.flatnonzero(away < np.ptp(self.view, axis=1).max() / 2).max(initial=0))

    @lazy
    def _is_passed(self) -> np.bool_:
        """Whether the view holds a better place than the best goal, as at its edge."""
        heights = self.sample(self.view, 41).values * (-1 if self.maximize else 1)
        best = self.goals.values[:1] * (-1 if self.maximize else 1)
        return (heights[np.isfinite(heights)][:, None] < best - 1e-6 * (1 + abs(best))).any()

    def _goal_labels(self) -> list[str]:
        """Each word once: the crosses that follow speak for themselves."""
        values = self.goals.values
        name = "maximum" if self.maximize else "minimum"
        lowest = np.isclose(values, values[:1], rtol=1e-9, atol=1e-9) & ~self._is_passed
        labels = [
            t(f"picture.{name}" if is_lowest else f"picture.local_{name}") for is_lowest in lowest
        ]
        return [label * (label not in labels[:n]) for n, label in enumerate(labels)]

    def _follow_out(self, panel: Panel, runs: Sequence[Run]) -> None:
        """Ease the view out when a run leaves it, and number the hops of one that diverges."""
        near, far = self._curve_views
        exits = []
        for layer, run in zip(panel.layers[len(self.goals.values) :], runs, strict=True):
            x, y = run.path[:, 0], run.loss
            outside = (
                (x < near["x"][0]) | (x > near["x"][1]) | (y < near["y"][0]) | (y > near["y"][1])
            )
            exits += list(run.step_numbers[outside][:1])
            numbered = run.verdict == "diverged" and len(runs) == 1
            layer.update(value=self.names[0], hops=_NUMBERED_HOPS if numbered else 0)
        # It eases out only as a run leaves, so it foretells nothing.
        panel.views = [near, far | {"at": min(exits), "harmless": True}] if exits else [near]

    @lazy
    def _curve_views(self) -> list[Spec]:
        views = []
        for wider in (0.0, _WIDER):
            span = _widened(self.view[0], wider)
            values = self.sample((span,), 401).values
            values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
            # A pole would otherwise flatten the rest of the curve.
            low, high = np.quantile(values, [0.04, 0.96])
            shown = np.clip(values, low - (high - low), high + (high - low))
            low, high = figures.padded(shown, 0.04)
            views.append({"at": 0, "x": span, "y": (low - 0.14 * (high - low), high)})
        return views

    @lazy
    def _curve(self) -> tuple[Figure, figures.Lift | None]:
        (x,), y = self.sample((_widened(self.view[0], _WIDER),), 900)
        near, far = self._curve_views
        # Break the line where it leaps across the whole view, as tan x does.
        y = np.where(np.abs(np.diff(y, append=y[-1])) > np.ptp(far["y"]), np.nan, y)
        across, up = figures.axis(self.names[0], near["x"]), figures.axis(self.names[1], near["y"])
        left = max(50, figures.room_for(figures.axis(self.names[1], far["y"])))  # once eased out
        return figures.flat([figures.line(x, y)], across, up, left=left), np.asarray

    @lazy
    def _map(self) -> tuple[Figure, figures.Lift | None]:
        # Drawn past the view, so that with equal scales it fills a wide panel and a phone's.
        (left, right), (bottom, top) = self.view
        aspect = (right - left) / (top - bottom)
        spare = (max(2.3 / aspect, 1), max(aspect / 0.9, 1)) if self.equal else (1, 1)
        (x, y), values = self.sample(_times(self.view, spare), 111)
        return figures.contour(x, y, values, self.names, self.view, self.equal), None

    @lazy
    def _solid(self) -> tuple[Figure, figures.Lift | None]:
        sides = np.ptp(self.view, axis=1)
        spare = np.maximum(sides.max() / _LONGEST_FLOOR / sides, 1) if self.equal else (1, 1)
        (x, y), values = self.sample(_times(self.view, spare), 71)
        return figures.surface(x, y, values, self.names, self.equal)


def _times(view: View, factors: Iterable[float]) -> View:
    return tuple(_widened(span, (k - 1) / 2) for span, k in zip(view, factors, strict=True))


def _widened(span: Sequence[float], share: float) -> tuple[float, float]:
    room = (span[1] - span[0]) * share
    return span[0] - room, span[1] + room


_framed = lru_cache(maxsize=64)(Landscape)


def framed(
    text: str,
    view: View,
    start: Sequence[float],
    maximize: bool = False,
    runs: Sequence[Run] = (),
    stretch: bool = False,
) -> Landscape:
    """The landscape of a formula over `view`, grown to hold the start and the story of `runs`.

    That is where they came to rest, and their way for as long as it stays near. A run that
    diverges or oscillates does not count: leaving the picture is its story. A map has one scale
    for both axes, unless `stretch`, or a view as thin as a strip, asks for two.
    """
    sides = np.ptp(view, axis=1)
    equal = not stretch and bool(sides.max() < _STRIP * sides.min())
    rests = [run.path[-1] for run in runs if run.verdict in ("converged", "saddle")]
    if len(start) == len(view):  # or else the run is about to refuse it
        view = holding(view, [start, *rests])
    middle, reach = np.mean(view, axis=1), _NEAR * np.ptp(view, axis=1).max()
    if ways := [run.path for run in runs if run.verdict not in ("diverged", "oscillating")]:
        points = np.vstack(ways)
        near = points[abs(points - middle).max(axis=1) < reach]
        view = holding(view, near, _WIDER if len(view) == 1 else _GRAZING)
    height = t("picture.height" if maximize else "picture.loss")
    names = (*notation.parameters(parse(text).variables), height)
    return _framed(text, view, maximize, names, equal)
