"""A fitted model among its data, or its residuals, and its loss at each step."""

from collections.abc import Sequence
from html import escape

import numpy as np

from core.fitting import Problem
from core.fitting.report import views

from ..texts import t
from ..texts.names import Namer, short
from . import charts, figures, fit_panels, layers, network_layers
from .fit_panels import predictions
from .scene import Panel, Spec, Track

_POINTS = 600
_CELLS = 40_000  # of the points' terms: with very many terms, fewer points are drawn
_CLASS_COLOURS = 6
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x")
_VIEWS = 16  # in which the picture closes in on the data


class ModelPicture:
    """The picture that suits a problem's features. Keep it for as long as the problem stands."""

    def __init__(self, problem: Problem, name: Namer = short, detail: float = 1.0) -> None:
        """`detail` is the share of the usual number of rows that is drawn."""
        self.problem, self._name = problem, name
        limit = max(60, int(detail * min(_POINTS, _CELLS // problem.width)))
        self._points = views.points(problem, limit)
        used = {term.column.label for term in problem.design.terms}
        self._numeric = len(used) if used == self._points.values.keys() else 0
        one_curve = self._numeric == 1 and problem.outputs == 1
        self._scatter = fit_panels.Scatter(problem, limit=limit, name=name) if one_curve else None

    def panel(self, tracks: Sequence[Track], residuals: bool = False) -> Panel:
        """The first track is the one in focus."""
        problem, name, points, numeric = self.problem, self._name, self._points, self._numeric
        if problem.outputs > 1 and (numeric != 2 or problem.outputs > _CLASS_COLOURS):
            panel = _own_chances(problem, name, points, tracks[0])
        elif problem.outputs == 1 and residuals:
            panel = _residuals(problem, name, points, tracks[0])
        elif self._scatter:
            panel = self._scatter.panel(tracks)
            panel.title = t("your_data.picture.fit")
        elif numeric == 2 and problem.model.classifies:
            panel = _boundary(problem, name, points, tracks)
        else:
            panel = _against_actual(problem, name, points, tracks[0])
        marks = (trace.get("marker", {}) for trace in panel.figure.spec["data"])
        if any(mark.get("symbol", "").endswith("-open") for mark in marks):
            panel.title = t("your_data.picture.hollow", title=panel.title)
        if tracks[0].subject.run.verdict == "diverged":
            panel.note = t("your_data.picture.flown")
        elif len(points.actual) < points.total:
            panel.note = t(
                "your_data.picture.sampled", count=len(points.actual), total=points.total
            )
        return panel


def _panel(kind: str, traces: Sequence[Spec], x: Spec, y: Spec, moving: list[Spec]) -> Panel:
    title = t(f"your_data.picture.{kind}")
    return Panel("scatter", figures.flat(traces, x, y), moving, title, title=title, harmless=True)


def _closing_in(panel: Panel, basis: np.ndarray) -> Panel:
    """Open on a view that holds the dots where they start, and narrow it as they arrive."""
    (dots,), layout = panel.layers, panel.figure.spec["layout"]
    track, (bottom, top) = dots["track"], layout["yaxis"]["range"]
    records = np.unique(np.geomspace(1, len(track.kept), _VIEWS).round().astype(int)) - 1
    with np.errstate(over="ignore", invalid="ignore"):
        values = track.subject.problem.predicted(track.subject.run.path[track.kept[records]], basis)
        heights = np.nan_to_num(values * dots.get("times", 1) + dots.get("plus", 0))
    # A view holds all that is yet to come, but does not follow dots that fly off.
    lows = np.minimum.accumulate(heights.min(axis=1)[::-1])[::-1].clip(min=heights[0].min())
    highs = np.maximum.accumulate(heights.max(axis=1)[::-1])[::-1].clip(max=heights[0].max())
    for at, low, high in zip(track.times[track.kept][records], lows, highs, strict=True):
        room = 0.04 * (max(high, top) - min(low, bottom))
        y = [low - room if low < bottom else bottom, high + room if high > top else top]
        if not panel.views or y != panel.views[-1]["y"]:
            panel.views.append({"at": at + 1, "x": layout["xaxis"]["range"], "y": y})
    panel.views[-1]["at"] = min(panel.views[-1]["at"], track.times[-1])
    return panel


def _against_actual(problem: Problem, name: Namer, points: views.Points, track: Track) -> Panel:
    target = name(problem.settings["target"])
    if not problem.logistic:
        span = figures.padded(points.actual, 0.12)
        x = figures.axis(t("your_data.axis.actual", name=target), span)
        y = figures.axis(t("your_data.axis.predicted", name=target), span)
        diagonal = figures.line(np.array(span), np.array(span), width=1.5)
        dots = predictions(track, points.actual, points.basis, "dots")
        return _closing_in(_panel("against_actual", [diagonal], x, y, [dots]), points.basis)
    # The rows of a class are spread out sideways, or they would hide one another.
    across = points.actual + np.linspace(-0.35, 0.35, len(points.actual))
    ticks: Spec = {"tickvals": [0, 1], "ticktext": [t("your_data.no"), t("your_data.yes")]}
    title = t("your_data.axis.is_class", name=target, positive=name(problem.labels[1]))
    x = figures.axis(title, (-0.5, 1.5), **ticks)
    y = figures.axis(t("your_data.axis.chance"), (-0.04, 1.04))
    even = figures.line(np.array([-0.5, 1.5]), np.array([0.5, 0.5]), width=1.5)
    dots = predictions(track, across, points.basis, "dots", logistic=True)
    return _panel("chances", [even], x, y, [dots])


def _own_chances(problem: Problem, name: Namer, points: views.Points, track: Track) -> Panel:
    """Each class has a column, in which its rows rise as the model learns to tell them."""
    count, own = problem.outputs, points.actual
    across = own + 0.7 * ((np.arange(len(own)) * 0.618) % 1 - 0.5)  # evenly spread out sideways
    labels = [escape(short(name(label), 18), quote=False) for label in problem.labels]
    ticks: Spec = {"tickvals": list(range(count)), "ticktext": labels}
    title = t("your_data.axis.actual", name=name(problem.settings["target"]))
    x = figures.axis(title, (-0.5, count - 0.5), **ticks)
    y = figures.axis(t("your_data.axis.own_chance"), (-0.04, 1.04))
    sure = figures.line(np.array([-0.5, count - 0.5]), np.array([0.5, 0.5]), width=1.5)
    dots = predictions(track, across, points.basis, "dots", own=own, classes=count)
    return _panel("own_chances", [sure], x, y, [dots])


def _class_colours(problem: Problem) -> list[str]:
    two = ["negative", "positive"]  # as on the page of networks
    return two if problem.logistic else [f"run{k + 1}" for k in range(problem.outputs)]


def _classes(problem: Problem, name: Namer, points: views.Points) -> list[Spec]:
    """The rows among two features. Each class is named in place, and test rows are hollow."""
    x, y = points.values.values()
    dots, names = [], []
    for k in np.unique(points.actual).astype(int):
        own, colour = points.actual == k, _class_colours(problem)[k]
        for rows, form in ((own & ~points.test, ""), (own & points.test, "-open")):
            style = {"symbol": _SYMBOLS[k] + form, "opacity": 0.9 if form else 0.6}
            dots += [figures.points(x[rows], y[rows], colour, **style)] if rows.any() else []
        label = name(problem.labels[k])
        if label.lstrip("-").isdecimal():  # a bare 0 or 1 would be taken for a figure
            label = f"{name(problem.settings['target'])} = {label}"
        text = f"<b>{escape(label, quote=False)}</b>"
        words: Spec = {"type": "scatter", "mode": "text", "text": [text], "hoverinfo": "skip"}
        words["textfont"] = {"color": "@ink", "size": 14, "shadow": "auto"}
        names.append(words | {"x": [np.median(x[own])], "y": [np.median(y[own])]})
    return dots + names


def _borders(problem: Problem, track: Track) -> Spec:
    pieces = views.boundary(problem, track.subject.run.path[track.kept])
    gapped = np.pad(pieces, ((0, 0), (0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    ends = np.empty((len(track.times), 3 * pieces.shape[1], 2))  # only kept rows are read
    ends[track.kept] = gapped.reshape(len(pieces), -1, 2)
    return layers.shape(track, ends[..., 0], ends[..., 1])


def _boundary(
    problem: Problem, name: Namer, points: views.Points, tracks: Sequence[Track]
) -> Panel:
    across, up = points.values
    if problem.hidden:
        field = views.field(problem, size=network_layers.grid_side(problem))
        lines = [network_layers.regions(tracks[0], *field, _class_colours(problem))]
    else:
        lines = [_borders(problem, track) for track in tracks]
    x_span, y_span, _ = views.field(problem, size=2)
    axes = figures.axis(name(across), x_span.tolist()), figures.axis(name(up), y_span.tolist())
    traces = _classes(problem, name, points)
    return _panel("borders" if problem.outputs > 1 else "boundary", traces, *axes, lines)


def _residuals(problem: Problem, name: Namer, points: views.Points, track: Track) -> Panel:
    """Each row stands above its best prediction, so that only its error moves."""
    path = track.subject.run.path
    settled = problem.exact if problem.exact is not None else path[track.subject.run.loss.argmin()]
    best = views.predicted(problem, points, settled)
    span = figures.padded(best)
    x = figures.axis(t("your_data.axis.best", name=name(problem.settings["target"])), span)
    if problem.logistic:  # a miss is the chance that is given to the wrong class
        y = figures.axis(t("your_data.axis.wrong_chance"), (-0.04, 1.04))
        miss = {"times": 1 - 2 * points.actual}
    else:
        reach = 1.2 * float(abs(points.actual - best).max()) or 1.0
        y = figures.axis(t("your_data.axis.residual"), (-reach, reach))
        miss = {"times": np.full(len(best), -1.0), "plus": points.actual}
    dots = predictions(track, best, points.basis, "dots", logistic=problem.logistic, **miss)
    zero = figures.line(np.array(span), np.zeros(2), width=1.5)
    panel = _panel("misses" if problem.logistic else "residuals", [zero], x, y, [dots])
    panel.harmless = problem.exact is not None  # or its axis comes from the run
    return panel if problem.logistic else _closing_in(panel, points.basis)


def losses(problem: Problem, tracks: Sequence[Track], clock: str = "", scale: str = "") -> Panel:
    """With test rows, the loss itself: on those the best fit is not the lowest."""
    if not len(problem.design.test) and problem.hidden:  # its lowest is unknown, but not below 0
        panel = charts.loss_panel(
            tracks, [track.subject.loss_curves[1] for track in tracks], 0.0, clock, scale=scale
        )
        panel.title = panel.description = t("chart.loss")
        return panel
    if not len(problem.design.test):
        return fit_panels.loss_chart(tracks, clock, scale=scale)
    curves = []
    for track in tracks:
        kept, train, test = track.subject.losses_at(track.kept)
        curves += [np.interp(track.times, track.times[kept], loss) for loss in (train, test)]
    twice = [track for track in tracks for _ in range(2)]
    panel = charts.loss_panel(twice, curves, 0.0, clock, scale=scale)
    for line in panel.layers[1::2]:
        line["dashed"] = 2
    panel.title = panel.description = t("your_data.picture.train_test")
    return panel
