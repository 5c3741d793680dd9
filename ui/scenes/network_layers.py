"""Layers that the player draws by evaluating a network's recorded weights.

A `basis` is as in `core.fitting.report.views`: a row of [1, scaled terms…] for each point.
"""

from collections.abc import Sequence

import numpy as np

from core.findings import Finding
from core.fitting import Problem

from ..texts import t
from .scene import Spec, Track, most_records, packed

PACE = 14.0  # records a second at first: one step of a network shows next to nothing
_NUMBERS = 50_000  # of recorded weights, in one layer
_RECORDS = (24, 300)
_WIDER = 6  # about how many of a path's records weigh as much as one of a network's
_PRODUCTS = 900_000  # of a weight and a point, in one frame of the regions
_SIDES = (24, 64)
_UNITS_SHOWN = 10  # of one layer
_FAINT = 0.05  # of the largest layer's gradient


def thin(track: Track, detail: float = 1.0) -> None:
    """Keep every record at first, then ever fewer: with no pairs among them, they play evenly."""
    count = len(track.times)
    most = min(count, int(np.clip(detail * _NUMBERS / track.subject.problem.size, *_RECORDS)))
    most = min(most, most_records.get() // _WIDER)
    track.keep(np.arange(most) + ((count - most) * np.linspace(0, 1, most) ** 4).astype(int))


def grid_side(problem: Problem) -> int:
    """Points along the grid of `regions`: fewer for a large network, so that it plays as fast."""
    return int(np.clip((_PRODUCTS / problem.size) ** 0.5, *_SIDES))


def _single(values: np.ndarray) -> Spec:
    """Half the bytes, and digits enough to draw."""
    return packed(np.clip(values, -1e30, 1e30), "f4")


def fed(track: Track, basis: np.ndarray, original: bool = True) -> Spec:
    """A track's network, and its inputs at `basis`. An `original` output has the target's units."""
    problem, weights = track.subject.problem, track.subject.run.path[track.kept].clip(-1e30, 1e30)
    if original and not problem.model.classifies:
        weights[:, -1 - problem.hidden[-1] :] *= problem.target_spread
        weights[:, -1] += problem.target_centre
    network = {"sizes": problem.sizes, "activation": problem.activation}
    inputs = basis.reshape(-1, basis.shape[-1])[:, 1:].T
    return {"network": network | {"weights": _single(weights)}, "inputs": _single(inputs)}


def regions(
    track: Track, x: np.ndarray, y: np.ndarray, basis: np.ndarray, colours: Sequence[str]
) -> Spec:
    """A wash of each class's colour where it is the likeliest. `basis[i, j]` is at (x[j], y[i])."""
    spans = {"across": [x[0], x[-1]], "up": [y[0], y[-1]], "colours": colours}
    return {"kind": "regions", "track": track, **spans, **fed(track, basis)}


def diagram(track: Track, basis: np.ndarray, names: Sequence[str], cause: Finding | None) -> Spec:
    """Each unit's picture over `basis`, a square grid or a line; at the end, `cause`'s evidence."""
    fit, figures = track.subject, cause.figures if cause else {}
    marked = [(layer + 1, unit) for layer, unit in figures.get("units", ())]
    fading = None
    if sizes := figures.get("gradients"):  # by the end all are small, so the first ones are shown
        faint = [layer for layer, size in enumerate(sizes) if size < _FAINT * max(sizes)]
        fading = {"sizes": sizes, "faint": faint, "label": t("network.first_gradients")}
    shown = [
        sorted(sorted(range(size), key=lambda unit: (layer, unit) not in marked)[:_UNITS_SHOWN])
        for layer, size in enumerate(fit.problem.sizes)
    ]
    return {
        "kind": "diagram",
        "track": track,
        **fed(track, basis, original=False),
        "curves": basis.ndim == 2,
        "names": names,
        "shown": shown,
        "gradients": fit.layer_gradients[track.kept],
        "label": t("network.gradients"),
        "marked": marked,
        "fading": fading,
        "evidence": t(f"evidence.{cause.kind}") if cause and (marked or fading) else "",
    }
