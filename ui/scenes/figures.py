"""Quiet Plotly backgrounds, as plain dictionaries: `go.Figure` takes longer than the descent."""

import math
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import numpy as np

from .scene import Figure, Spec, packed

Range = Sequence[float]
Lift = Callable[[np.ndarray], np.ndarray]  # from a loss to the height it is drawn at

BANDS = 16
_SHADES = [[0, "@deep"], [0.45, "@middle"], [1, "@shallow"]]
_LIGHTING = {"ambient": 0.72, "diffuse": 0.32, "specular": 0.05, "roughness": 0.7, "fresnel": 0}
_ABOVE_FLOOR = 0.4  # of a surface's own height, so that the contours under it can be seen


def axis(title: str, span: Range, log: bool = False, **more: Any) -> Spec:
    """An axis with a fixed range, so that nothing drawn on it can move it."""
    return {
        "title": {"text": escape(title, quote=False), "standoff": 4},
        "type": "log" if log else "linear",
        "range": [math.log10(end) if log else end for end in span],
        "showgrid": False,
        "zeroline": False,
        "showline": True,
        "linecolor": "@rule",
        "ticks": "outside",
        "ticklen": 3,
        "tickcolor": "@rule",
        "nticks": 7,
        "exponentformat": "power",
        "minexponent": 3 if log else 6,
        "separatethousands": True,
        **({"minorloglabels": "complete"} if log else {}),
        **more,
    }


def flat(data: Sequence[Spec], x: Spec, y: Spec, toolbar: bool = False, left: int = 50) -> Figure:
    """Any traces on two axes."""
    margin = {"l": max(left, room_for(y)), "r": 10, "t": 8, "b": 38}
    return Figure(data, _layout(xaxis=x, yaxis=y, margin=margin, dragmode=False), toolbar)


def bare() -> Figure:
    """No axes and no traces, for a layer that lays itself out."""
    x, y = ({"visible": False, "range": [0, 1], "title": {"text": ""}} for _ in "xy")
    margin = {"l": 0, "r": 4, "t": 2, "b": 2}
    return Figure([], _layout(xaxis=x, yaxis=y, margin=margin, dragmode=False))


def room_for(y: Spec) -> int:
    """Pixels for the title and the longest number of an axis. Plotly's `automargin` draws twice."""
    if y["type"] == "log" or "ticktext" in y:
        return 0
    low, high = y["range"]
    largest, spacing = max(abs(low), abs(high)), abs(high - low) / 7
    if not 1e-6 < largest < 1e7 or not spacing:
        letters = 7
    else:
        decimals = max(0, -math.floor(math.log10(2 * spacing)))
        letters = len(f"{largest:,.{min(decimals, 8)}f}") + (low < 0)
    return (24 if y["title"]["text"] else 6) + round(6.4 * letters)


def _layout(**parts: Any) -> Spec:
    clear = "rgba(0,0,0,0)"
    base = {"paper_bgcolor": clear, "plot_bgcolor": clear, "showlegend": False}
    return {**base, "hovermode": "closest", **parts}


def padded(values: np.ndarray, share: float = 0.06) -> tuple[float, float]:
    """A range with some room around `values`."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = (high - low) * share or max(abs(high) * share, 1.0)
    return low - room, high + room


def line(x: np.ndarray, y: np.ndarray, colour: str = "curve", width: float = 2.5) -> Spec:
    """A trace for a curve."""
    style = {"color": f"@{colour}", "width": width}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def points(x: np.ndarray, y: np.ndarray, colour: str = "point", **marker: Any) -> Spec:
    """A trace for data."""
    style = {"color": f"@{colour}", "size": 7 if len(x) <= 150 else 4, "opacity": 0.8, **marker}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": style,
        "hoverinfo": "x+y",
    }


def bands(values: np.ndarray, count: int = BANDS) -> np.ndarray:
    """Each value's place among levels that suit the function, from 0 (lowest) to `count`.

    Levels are set by the share of the picture that lies below them, which grows as the square
    of a ring's radius: so rings come out evenly spaced, however steep the walls are.
    """
    finite = values[np.isfinite(values)]
    places = np.linspace(0, count, 2 * count + 1)
    levels = np.quantile(finite, (places / count) ** 1.8) if finite.size else places
    return np.interp(values, levels, places)


def contour(
    x: np.ndarray,
    y: np.ndarray,
    values: np.ndarray,
    names: Sequence[str],
    view: Sequence[Range] | None = None,
    equal: bool = True,
) -> Figure:
    """A map of `values[y, x]`: pale bands that darken downhill, and hairline contours."""
    trace = {
        "type": "contour",
        "x": x,
        "y": y,
        "z": packed(bands(values), "f4"),
        "zmin": 0,
        "zmax": BANDS,
        "autocontour": False,
        "contours": {"start": 1, "end": BANDS - 1, "size": 1, "coloring": "fill"},
        "colorscale": _SHADES,
        "line": {"width": 0.6, "color": "@contour", "smoothing": 1},
        "showscale": False,
        "hoverinfo": "skip",
    }
    x_span, y_span = view or ((x[0], x[-1]), (y[0], y[-1]))
    tied: Spec = {"scaleanchor": "x"} if equal else {}
    across = axis(names[0], x_span, showline=False)
    return flat([trace], across, axis(names[1], y_span, showline=False, **tied), toolbar=True)


class Height:
    """How high a loss is drawn in 3-D: compressed, if steep walls would hide the floor."""

    def __init__(self, values: np.ndarray) -> None:
        self.low, middle, high = np.nanquantile(values, [0, 0.5, 1])
        self.compressed = bool(0 < middle - self.low < (high - self.low) / 12)
        self.unit = (middle - self.low) / 8

    def __call__(self, loss: np.ndarray) -> np.ndarray:
        return np.arcsinh((loss - self.low) / self.unit) if self.compressed else loss


def surface(
    x: np.ndarray, y: np.ndarray, values: np.ndarray, names: Sequence[str], equal: bool = True
) -> tuple[Figure, Height]:
    """The same in 3-D, with the height to draw paths at. `names` are those of x, y and the loss.

    Plotly draws the surface and the floor. The player fits the camera and writes the axes.
    """
    height = Height(values)
    z = height(values)
    low, high = padded(z, 0.02)
    rings = {"start": low + (high - low) / BANDS / 2, "end": high, "size": (high - low) / BANDS}
    # Half the bytes will do, unless the heights are huge, tiny or alike in their first digits.
    fits_single = 1e-30 < max(-low, high) < min(1e30, 1e3 * (high - low))
    quiet = {"highlight": False}
    on_the_floor_too = {"show": True, "project": {"z": True}, "color": "@contour3d", "width": 1}
    trace = {
        "type": "surface",
        "x": x,
        "y": y,
        "z": packed(z, "f4" if fits_single else "f8"),
        "surfacecolor": packed(bands(values), "f4"),
        "colorscale": [[0, "@deep3d"], [0.5, "@middle3d"], [1, "@shallow3d"]],
        "contours": {"x": quiet, "y": quiet, "z": rings | quiet | on_the_floor_too},
        "lighting": _LIGHTING,
        "lightposition": {"x": -1e4, "y": 1e4, "z": 0},
        "showscale": False,
        "hoverinfo": "none",
    }
    spans = ((x[0], x[-1]), (y[0], y[-1]), (low - _ABOVE_FLOOR * (high - low), high))
    unseen = dict.fromkeys(("showticklabels", "showgrid", "zeroline", "showspikes"), False)
    scene: Spec = {
        f"{letter}axis": {"title": {"text": ""}, "range": span, **unseen}
        for letter, span in zip("xyz", spans, strict=True)
    }
    scene["zaxis"] |= {"showbackground": True, "backgroundcolor": "@floor3d"}
    depth = float(np.ptp(y) / np.ptp(x)) if equal else 0.8
    scene["aspectmode"] = "manual"
    scene["aspectratio"] = {"x": 1.6, "y": 1.6 * depth, "z": 0.6 * max(depth, 1)}
    # The visitor looks in over the lower of the two near corners.
    side = -1 if np.nan_to_num(z[0, 0] - z[0, -1]) < -1e-3 * (high - low) else 1
    scene["camera"] = {"eye": {"x": 0.55 * side, "y": -1.45, "z": 1.0}}
    written = {"names": list(names), "numbered": [True, True, not height.compressed]}
    layout = _layout(scene=scene, margin=dict.fromkeys("lrtb", 0), meta=written)
    return Figure([trace], layout, toolbar=True), height
