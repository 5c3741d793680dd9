"""What moves above a figure. Arrays come with one row for every record of their track."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..texts import t
from .scene import Spec, Track


def path(
    track: Track, x: np.ndarray | None, y: np.ndarray, z: np.ndarray | None = None, **style: Any
) -> Spec:
    """A line that grows step by step. With `x` None it runs along the clock.

    Styles: `dots` (one a step), `apart` (dots with no line between; flat pictures only), `label`
    (at its end), `hops` (number the first so many), `until` (the line's last record),
    `colour`, `alpha`, and `value`: once out of
    view, the path is marked at the edge with this name and its `values`, or else its x. In 3-D
    that is always done, by default with the loss.
    """
    if z is not None and track.loss is not None:
        style = {"value": t("picture.loss"), "values": track.loss} | style
    axes = {"x": x, "y": y, "z": z, "values": style.pop("values", None)}
    kept = {name: axis[track.kept] for name, axis in axes.items() if axis is not None}
    return {"kind": "path", "track": track, "dots": True, "hops": 0, **kept, **style}


def name(track: Track, at: Sequence[float], since: float) -> Spec:
    """The track's label beside a point of its path, from the reading `since` on."""
    return {"kind": "name", "track": track, "at": list(at), "since": since, "label": track.label}


def points(x: np.ndarray, y: np.ndarray, colour: str, hollow: bool = False) -> Spec:
    """Data that must lie above another layer, and so cannot be part of the figure."""
    style = {"colour": colour, "hollow": hollow, "size": 3.4 if len(x) <= 150 else 2.6}
    return {"kind": "points", "x": x, "y": y, "label": "", "harmless": True, **style}


def model(
    track: Track, x: np.ndarray, basis: np.ndarray, weights: np.ndarray, style: str, **more: Any
) -> Spec:
    """Predictions `basis @ weights[record]`, drawn above `x`.

    `style` is "line", "dots", or, with `actual=` the true values, "gaps" or "squares" for the
    residuals. `logistic=True` draws probabilities. So does `own=`, each point's class, with
    `classes=` their number: the weights are then one block for each class. With `times=` and
    `plus=`, each point's score is first multiplied by the one and moved by the other.
    """
    fields = {"x": x, "basis": basis, "weights": weights[track.kept], "style": style}
    return {"kind": "model", "track": track, **fields, **more}


def shape(track: Track, x: np.ndarray, y: np.ndarray, style: str = "line", **more: Any) -> Spec:
    """Other points for each record, (records, k), NaN for none: a "line", or "rings" of `size`."""
    fields = {"x": x[track.kept], "y": y[track.kept], "style": style, "size": 6}
    return {"kind": "shape", "track": track, **fields, **more}


def target(at: Sequence[float], label: str = "", colour: str = "ink") -> Spec:
    """A cross that does not move, as on a minimum. Its place must not depend on the runs."""
    return {"kind": "target", "at": list(at), "label": label, "colour": colour, "harmless": True}


def label(at: Sequence[float], text: str, colour: str = "muted") -> Spec:
    """Words beside a place that does not depend on the runs."""
    return {"kind": "label", "at": list(at), "label": text, "colour": colour, "harmless": True}


def level(y: float, label: str = "", colour: str = "ink") -> Spec:
    """A dashed line across a flat picture."""
    return {"kind": "level", "y": y, "label": label, "colour": colour}


def arrival(track: Track, at: float, y: float, label: str = "") -> Spec:
    """On a chart along the clock: a ring at the reading `at`, once the track has reached it."""
    return {"kind": "arrival", "track": track, "at": [at, y], "label": label}


def guide(x: np.ndarray, y: np.ndarray, colour: str, label: str = "", **style: Any) -> Spec:
    """A line that does not move, labelled at its last point. Styles: `dashed`, `size`, `at`."""
    fields = {"size": 1.4, "dashed": 0, "at": [x[-1], y[-1]]} | style
    return {"kind": "guide", "x": x, "y": y, "colour": colour, "label": label, **fields}


def notice(text: str, colour: str = "bad") -> Spec:
    """Words at the top of a flat picture, held back while the outcome is hidden."""
    return {"kind": "notice", "label": text, "colour": colour}


def beats(track: Track, x: np.ndarray, y: np.ndarray, slope: np.ndarray, move: str) -> Spec:
    """On a curve: the tangent at the moving point, unless `slope` is NaN, and the move."""
    fields = {"x": x[track.kept], "y": y[track.kept], "slope": slope[track.kept]}
    labels = {"slope": t("picture.slope"), "move": move}
    return {"kind": "beats", "track": track, "labels": labels, **fields}


def arrows(track: Track, points: np.ndarray, parts: Mapping[str, np.ndarray]) -> Spec:
    """On a map: the parts of each step tip to tail. The last of `parts` is their sum."""
    *terms, total = (
        {
            "dx": part[track.kept, 0],
            "dy": part[track.kept, 1],
            "colour": name,
            "label": t(f"picture.arrow.{name}"),
        }
        for name, part in parts.items()
    )
    x, y = points[track.kept].T
    fields = {"x": x, "y": y, "parts": terms, "sum": total, "scaled": t("picture.scaled")}
    return {"kind": "arrows", "track": track, **fields}


def sketch(
    track: Track,
    shapes: Sequence[np.ndarray],
    style: str,
    colour: str,
    beat: tuple[float, float],
    **more: Any,
) -> Spec:
    """The points, (k, 2), of a shape for each of the first steps. It shows during that step.

    `style` is "line", "area", or "crosses", "rings" or "dots", which come one by one. It appears
    between the two shares of the step's time in `beat`. More: `size`, `dashed`, `trail` (earlier
    shapes stay, faintly), and `label` (at its last point; one text, or one for each step).
    """
    points = np.full((len(shapes), max(1, *map(len, shapes)), 2), np.nan)
    for row, shape in zip(points, shapes, strict=True):
        row[: len(shape)] = np.where(np.isfinite(shape), shape, np.nan)
    fields = {"x": points[..., 0], "y": points[..., 1], "counts": [len(shape) for shape in shapes]}
    look = {"style": style, "colour": colour, "beat": beat, "size": 1.6, "label": ""}
    return {"kind": "sketch", "track": track, **fields, **look, **more}


def readout(
    track: Track,
    lines: Sequence[str],
    columns: Mapping[str, Any],
    colours: Mapping[str, str] | None = None,
    of: str = "step",
) -> Spec:
    """Lines whose blanks, `{name}` or `{name:sub}` for a subscript, follow the clock.

    `of="step"` reads the record that the step on show set out from; "point", the one it reaches.
    """
    used = {
        name: column[track.kept] if isinstance(column, np.ndarray) else column
        for name, column in columns.items()
        if any(f"{{{name}}}" in line or f"{{{name}:" in line for line in lines)
    }
    return {"track": track, "lines": lines, "columns": used, "colours": colours or {}, "of": of}


def pick(
    setting: str, axes: str = "xy", drag: bool = True, points: Sequence[Sequence[float]] = ()
) -> Spec:
    """A click on the picture sends its place, "x" or "x,y", to a setting or a command.

    A click or a tap that is near enough to one of `points` sends that point exactly.
    """
    return {"set": setting, "axes": axes, "drag": drag, "points": points}


def handle(setting: str, at: Sequence[float], label: str, axes: str = "xy") -> Spec:
    """A ring that does the same when dragged, or moved with the arrow keys."""
    return {"id": setting, "set": setting, "axes": axes, "at": list(at), "label": label}
