"""A fit in pictures: its track, its path over the loss, and the model among its points.

Nothing here is cached for all visitors, so an upload is safe in it. A `LossMap` or a `Scatter`
keeps its own figures: hold on to it (`State.remember`) for as long as its problem stands.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from core.fitting import Fit, Problem
from core.fitting.report import geometry, views
from core.landscapes.rate_bands import RateGuide, rate_guide

from ..texts import notation, t
from ..texts.names import Namer, short
from . import charts, figures, layers, network_layers
from .scene import Figure, Panel, Spec, Track

View = tuple[tuple[float, float], tuple[float, float]]

CLOCKS: dict[str, Callable[[Fit], np.ndarray]] = {
    "updates": lambda fit: fit.run.step_numbers,
    "rows": lambda fit: fit.rows_seen,
    "epochs": lambda fit: fit.epochs,
}
# With equal scales a map is drawn this many times past its view, to fill a panel of any shape.
_COVER = (2.3, 1.4)


def track(
    fit: Fit, label: str, colour: str, dashed: int = 0, among: int = 1, clock: str = "updates"
) -> Track:
    """The track of a fit, on one of `CLOCKS`."""
    made = Track(label, colour, fit.lr, CLOCKS[clock](fit), dashed, among, fit)
    if fit.problem.hidden:
        network_layers.thin(made)
    return made


def predictions(track: Track, x: np.ndarray, basis: np.ndarray, style: str, **more: Any) -> Spec:
    """A `layers.model` of the track's own fit, which may be a network."""
    if not track.subject.problem.hidden:
        return layers.model(track, x, basis, track.subject.run.path, style, **more)
    fed = network_layers.fed(track, basis)
    return {"kind": "model", "track": track, "x": x, "style": style, **fed, **more}


def guide(problem: Problem) -> RateGuide | None:
    """For the rate slider of plain, full-batch descent."""
    return rate_guide(np.array([problem.flattest, problem.steepest]), problem.model.quadratic)


def loss_chart(
    tracks: Sequence[Track], clock: str = "", place: str = "side", scale: str = ""
) -> Panel:
    """For fits that share one minimum."""
    losses = [each.subject.run.loss for each in tracks]
    best = tracks[0].subject.min_loss if tracks else None
    return charts.loss_panel(tracks, losses, best, clock, place=place, scale=scale)


class LossMap:
    """The loss of a problem over a window of a plane, as a map or in 3-D."""

    def __init__(
        self,
        problem: Problem,
        plane: geometry.Plane,
        view: View,
        equal: bool = True,
        axes: Sequence[str] = (),
        name: Namer = short,
    ) -> None:
        """`equal` gives both axes one scale. `axes` names them; else `name` words their terms."""
        self._axes, self._name = axes, name
        self.problem, self.plane, self.view, self.equal = problem, plane, view, equal
        self._figures: dict[tuple[object, ...], tuple[Figure, figures.Lift | None]] = {}

    @classmethod
    def around(
        cls, fits: Sequence[Fit], plane: geometry.Plane | None = None, name: Namer = short
    ) -> "LossMap":
        """On a square around the minimum that holds the starts of `fits`.

        A network has no minimum to put in the middle, so its window just holds the paths.
        """
        corners = geometry.surface(fits, plane, size=2)
        if fits[0].problem.hidden:
            tame = [fit.run.path[fit.run.loss <= geometry.WILD * fit.run.loss[0]] for fit in fits]
            across, up = corners.plane.project(np.vstack(tame)).T
            view = figures.padded(across, 0.25), figures.padded(up, 0.4)
            return cls(fits[0].problem, corners.plane, view, equal=False, name=name)
        (left, right), (bottom, top) = corners.x.tolist(), corners.y.tolist()
        return cls(fits[0].problem, corners.plane, ((left, right), (bottom, top)), name=name)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the two axes, and of the height."""
        if self._axes:
            return *notation.parameters(self._axes), t("picture.loss")
        if self.plane.weights is None:
            return t("fits.first_direction"), t("fits.second_direction"), t("picture.loss")
        terms = self.problem.names
        given = notation.parameters([""] * self.problem.size)
        axes = (
            given[j]
            or (t("fits.weight", name=self._name(terms[j - 1])) if j else t("fits.intercept"))
            for j in self.plane.weights
        )
        if self.problem.scaling != "none":
            axes = (t("fits.scaled", axis=axis) for axis in axes)
        return *axes, t("picture.loss")

    def panel(self, tracks: Sequence[Track], solid: bool = False, start: str = "") -> Panel:
        """The paths of `tracks`. A click, or the ring, sends its "u,v" to `start`, if named."""
        figure, height = self._figure(solid)
        across, up, _ = self.names
        panel = Panel("map", figure, [], t("fits.map", across=across, up=up))
        # A plane or a window that follows the paths would foretell them.
        panel.harmless = self.plane.weights is not None and self.problem.exact is not None

        def lift(thetas: np.ndarray) -> np.ndarray:
            points = self.plane.project(thetas)
            if height is None:
                return points.T
            with np.errstate(over="ignore", invalid="ignore"):
                loss = geometry.heights(self.problem, self.plane, points)
                return np.vstack([points.T, height(loss)])

        if self.problem.exact is not None:
            lowest = lift(self.problem.exact[None])[:, 0].tolist()
            panel.layers.append(layers.target(lowest, t("picture.minimum")))
        for each in tracks:
            label = each.label if len(tracks) > 1 else ""
            panel.layers.append(layers.path(each, *lift(each.subject.run.path), label=label))
        if tracks and start:
            origin = lift(tracks[0].subject.run.path[:1])[:, 0].tolist()
            panel.pick = layers.pick(start)
            panel.handles = [layers.handle(start, origin, t("picture.start"))]
        return panel

    def _figure(self, solid: bool) -> tuple[Figure, figures.Lift | None]:
        names = self.names
        if (solid, names) not in self._figures:
            cover = _COVER if self.equal and not solid else (1, 1)
            side = 41 if self.problem.hidden else 71 if solid else 101  # a network's cost far more
            x, y = (
                np.mean(span) + np.linspace(-0.5, 0.5, side) * np.ptp(span) * times
                for span, times in zip(self.view, cover, strict=True)
            )
            loss = geometry.surface_on(self.problem, self.plane, x, y).loss
            self._figures[solid, names] = (
                figures.surface(x, y, loss, names, self.equal)
                if solid
                else (figures.contour(x, y, loss, names, self.view, self.equal), None)
            )
        return self._figures[solid, names]


class Scatter:
    """The target against one numeric feature, by default the first, with the model moving on it."""

    def __init__(
        self,
        problem: Problem,
        feature: Hashable | None = None,
        view: View | None = None,
        limit: int = 500,
        name: Namer = short,
    ) -> None:
        self.problem, self._name = problem, name
        self._figures: dict[tuple[object, ...], Figure] = {}
        straight = problem.settings["degree"] == 1 and not (problem.logistic or problem.hidden)
        self.points = views.points(problem, limit)  # a sample, if `total` is more than it holds
        ends, _ = views.line(problem, feature, size=2)
        self.feature = views.numeric_features(problem)[0] if feature is None else feature
        self.x, self.y = self.points.values[self.feature], self.points.actual
        self.view = view or ((ends[0], ends[1]), figures.padded(self.y, 0.1))
        left, right = self.view[0]
        along = np.linspace(left, right, 2 if straight else 100)
        self._curve = views.line(problem, self.feature, along)

    def _figure(self, across: str, up: str) -> Figure:
        """Training rows are dots, and test rows are rings."""
        if (across, up) not in self._figures:
            test = self.points.test
            traces = [figures.points(self.x[~test], self.y[~test])]
            if test.any():
                traces.append(figures.points(self.x[test], self.y[test], symbol="circle-open"))
            axes = figures.axis(across, self.view[0]), figures.axis(up, self.view[1])
            self._figures[across, up] = figures.flat(traces, *axes)
        return self._figures[across, up]

    def panel(self, tracks: Sequence[Track], residuals: str = "gaps") -> Panel:
        """A line or curve for each track. The first has its residuals: "gaps", "squares" or "".

        Those are left out if the model has other features, since they would not end on the curve.
        """
        across, up = self._name(self.feature), self._name(self.problem.settings["target"])
        description = t("fits.scatter", target=up, feature=across)
        panel = Panel("scatter", self._figure(across, up), [], description, harmless=True)
        logistic = self.problem.logistic
        alone = all(term.column.label == self.feature for term in self.problem.design.terms)
        for each in tracks[:1] if residuals and alone else ():
            at_points = (self.x, self.points.basis, residuals)
            panel.layers.append(predictions(each, *at_points, actual=self.y, logistic=logistic))
        for each in tracks:
            panel.layers.append(predictions(each, *self._curve, "line", logistic=logistic))
        return panel
