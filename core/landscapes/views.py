"""What is worth knowing about a formula before a run: where to look, where to start, how fast."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..formula import Formula, parse
from ..formula.evaluator import Floats
from ..knobs import Knob
from .minima import Minima, search

View = tuple[tuple[float, float], ...]

FARTHEST = 1e100
GRID_SIZE = Knob(100, 2, 2001, whole=True)

# A surface is drawn with equal scales in a panel of this shape.
ASPECT = 1.5
SEARCH_RADII = (5.0, 60.0, 2e3, 1e6)
_GROWTH = 1.25


class Samples(NamedTuple):
    axes: tuple[Floats, ...]
    values: Floats  # (n,), or (n, n) with one row for each y; NaN where there is no finite value

    @property
    def points(self) -> Floats:
        """The coordinates of each value, in a last dimension of their own."""
        return np.stack(np.meshgrid(*self.axes), axis=-1)


def check_view(formula: Formula, view: ArrayLike) -> View:
    box = _numbers(view, (len(formula.variables), 2))
    if box is None or np.any(np.diff(box)[:, 0] <= 1e-9 * abs(box).max(axis=1) + 1 / FARTHEST):
        raise InputError("formula.view", variables=", ".join(formula.variables), limit=FARTHEST)
    return tuple((low, high) for low, high in box.tolist())


def check_point(formula: Formula, point: ArrayLike) -> Floats:
    checked = _numbers(point, (len(formula.variables),))
    if checked is None:
        raise InputError("formula.point", variables=", ".join(formula.variables), limit=FARTHEST)
    return checked


def _numbers(given: ArrayLike, shape: tuple[int, ...]) -> Floats | None:
    try:
        array = np.array(given, dtype=np.float64, ndmin=len(shape))
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.shape == shape and np.all(abs(array) <= FARTHEST) else None


def grid(formula: str | Formula, view: ArrayLike, n: int = 100) -> Samples:
    """The formula at n evenly spaced places along each side of the view, edges included."""
    formula = parse(formula)
    n = int(GRID_SIZE.check("n", n))
    axes = tuple(np.linspace(low, high, n) for low, high in check_view(formula, view))
    values = formula.values(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes)))
    return Samples(axes, np.where(np.isfinite(values), values, np.nan).reshape((n,) * len(axes)))


def find_minima(formula: str | Formula, view: ArrayLike, maximize: bool = False) -> Minima:
    """The minima inside the view, lowest first; or its maxima, highest first."""
    formula = parse(formula)
    return _minima(formula.text, check_view(formula, view), bool(maximize))


@lru_cache(maxsize=256)
def _minima(text: str, view: View, maximize: bool) -> Minima:
    found = search(parse(text), np.array(view), maximize)
    for array in found:
        array.flags.writeable = False  # every visitor gets these very arrays
    return found


def steepest_curvature(formula: str | Formula, points: Floats, maximize: bool = False) -> Floats:
    """λmax at each point, for `Optimizer.stable_rate`. 0 where it has no value."""
    hessians = parse(formula).hessians(points) * (-1 if maximize else 1)
    hessians[~np.isfinite(hessians).all(axis=(1, 2))] = 0
    return np.linalg.eigvalsh(hessians)[:, -1].astype(float)


def suggest_view(
    formula: str | Formula, start: ArrayLike | None = None, maximize: bool = False
) -> View:
    """A view of the start and the nearest few minima (or else maxima), within the domain."""
    formula = parse(formula)
    d = len(formula.variables)
    starts = np.empty((0, d)) if start is None else check_point(formula, start)[None]
    home = starts[0] if len(starts) else np.zeros(d)
    landmarks = _landmarks(formula, home, maximize)
    everything = np.vstack([landmarks, starts])
    centre, half = (everything.max(0) + everything.min(0)) / 2, np.ptp(everything, axis=0) / 2
    if len(landmarks) > 1:
        half = 1.2 * half + 0.4 * np.ptp(landmarks, axis=0).max()
    elif half.any():  # one hollow and a start: show both walls, since a path may cross over
        centre, half = landmarks[0], np.maximum(2.8 * half, 1.0)
    else:
        half = np.full(d, 3.0 if d == 1 else 2.0)
    half = np.maximum(half, 1e-3 * abs(centre).max())
    if d == 2:
        half = max(half[0] / ASPECT, half[1]) * np.array([ASPECT, 1.0])
    centre, half = _fit_to_domain(formula, centre, half, everything)
    return check_view(
        formula, _rounded(_box(centre, half), 2 * half.min()).clip(-FARTHEST, FARTHEST)
    )


def holding(view: View, points: ArrayLike, slack: float = -0.02) -> View:
    """`view`, grown on each side where one of `points` lies more than `slack` of it outside.

    By default a point on the very edge counts. It grows by steps, so that it holds still while
    a rate is dragged. When it grows far on one side, the other gets a margin to match.
    """
    places = np.reshape(points, (-1, len(view))).clip(-FARTHEST / 2, FARTHEST / 2)
    spans = []
    for (low, high), along in zip(view, places.T, strict=True):
        width = high - low
        beyond = np.array([low - along.min(initial=high), along.max(initial=low) - high]) / width
        steps = np.ceil(np.log(1 + 1.1 * beyond.clip(0) + 0.05) / math.log(_GROWTH))
        before, after = width * np.where(beyond > slack, _GROWTH**steps - 1, 0)
        before, after = np.maximum([before, after], 0.08 * (before + after) - 0.25 * width)
        spans.append((float(low - before), float(high + after)))
    return tuple(spans)


def _landmarks(formula: Formula, home: Floats, maximize: bool) -> Floats:
    """The points that a view should hold, from the smallest box around `home` that has any."""
    boxes = [_box(home, max(radius, 1e-3 * abs(home).max())) for radius in SEARCH_RADII]
    for box in boxes:
        for upwards in (maximize, not maximize):
            points = find_minima(formula, box, upwards).points
            points = points[np.argsort(np.linalg.norm(points - home, axis=1), kind="stable")]
            if len(points) > 1 and _in_level_valley(formula, points[0]):
                # Far out, as on exp(x) + y², such a valley is only level because of rounding.
                points = points[: 1 if box is boxes[0] else 0]
            if len(points):
                return points[: 3 if len(home) == 1 else 5]
    for box in boxes:
        sampled = grid(formula, box, 2001 if len(home) == 1 else 101)
        defined = sampled.points[np.isfinite(sampled.values)]
        if len(defined):
            return defined[None, np.linalg.norm(defined - home, axis=1).argmin()]
    return home[None]


def _in_level_valley(formula: Formula, point: Floats) -> bool:
    (hessian,) = np.nan_to_num(formula.hessians([point]), posinf=0, neginf=0)
    curvatures = abs(np.linalg.eigvalsh(hessian))
    return bool(curvatures.min() < 1e-12 * curvatures.max())


def _fit_to_domain(
    formula: Formula, centre: Floats, half: Floats, keep: Floats
) -> tuple[Floats, Floats]:
    """Slide and shrink a view so that little of it is undefined and it still holds `keep`."""
    sampled = grid(formula, _box(centre, half), 61)
    defined = np.vstack([sampled.points[np.isfinite(sampled.values)], keep])
    low, high = defined.min(axis=0), defined.max(axis=0)
    below, above = low - (centre - 0.9 * half), (centre + 0.9 * half) - high
    if np.all((below > 0) & (above > 0) & (high > low)):
        return (low + high) / 2, half * (0.6 * (high - low) / half).max()
    return centre + below.clip(0) - above.clip(0), half


def _box(centre: Floats, half: Floats | float) -> Floats:
    return np.column_stack([centre - half, centre + half]).clip(-FARTHEST, FARTHEST)


def suggest_start(
    formula: str | Formula, view: ArrayLike | None = None, maximize: bool = False
) -> tuple[float, ...]:
    """A round point well inside the view, high up, and on a slope that descent can feel."""
    formula = parse(formula)
    box = np.array(
        suggest_view(formula, None, maximize) if view is None else check_view(formula, view)
    )
    low, span = box[:, 0], box[:, 1] - box[:, 0]
    for shares in (np.array([0.14, 0.3, 0.42, 0.64, 0.82]), np.linspace(0.01, 0.99, 99)):
        # Left before right and top before bottom, so that a tie goes to the upper left.
        places = np.stack(np.meshgrid(*[shares, 1 - shares][: len(box)]), -1).reshape(-1, len(box))
        points = _rounded(low + span * places, span.min() / (1 if len(shares) < 10 else 100))
        heights, slopes = formula.values(points), abs(formula.gradients(points)).max(axis=1)
        usable = np.isfinite(heights) & np.isfinite(slopes)
        if usable.any():
            usable &= slopes >= 0.1 * slopes[usable].max()
            best = np.where(usable, -heights if maximize else heights, -np.inf).argmax()
            return tuple(points[best].tolist())
    raise InputError("formula.nowhere")


def _rounded(numbers: Floats, span: float) -> Floats:
    """Rounded to a twentieth of the span or finer."""
    return numbers.round(-math.floor(math.log10(span / 20))) + 0.0
