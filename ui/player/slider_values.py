"""The values that a slider stops at, and the order in which their runs are sent."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from ..scenes.scene import Spec

_STOPS = 120  # along a track: about three pixels apart
_COARSEST = 8  # one stop in so many is sent early, so that all of the track soon has one near
_SOONER = 1.6  # the power of its coarseness by which such a stop counts as nearer than it is


def controls_in(data: Spec) -> Iterator[Spec]:
    """Every control of a packed scene."""
    yield from data["bar"]
    groups = [group for fold in data["folds"] for group in fold["groups"]]
    for owner in (data, *data["panels"], *groups):
        yield from owner["controls"]


def sliders_in(data: Spec) -> list[Spec]:
    return [control for control in controls_in(data) if control["kind"] == "slider"]


def spelled(slider: Spec, even: bool = False) -> str:
    """A slider's stops, with commas. `even` ones do not give the limit away by crowding."""
    knots = enumerate(slider["span"]) if even else slider["knots"]
    snaps = () if even else tuple(slider["snaps"])
    kind = bool(slider.get("log")), bool(slider.get("whole"))
    return _spelled(tuple(map(tuple, knots)), snaps, *kind)


@lru_cache(maxsize=256)
def _spelled(
    knots: tuple[tuple[float, float], ...], snaps: tuple[float, ...], log: bool, whole: bool
) -> str:
    shares, at_knots = np.array(knots, float).T
    # Each stop, and between two of them the edge of the stretch that either stands for.
    places = np.linspace(0, 1, 2 * _STOPS - 1)
    along = np.interp(places, shares, np.log(at_knots) if log else at_knots)
    first, last = (float(f"{end:.12g}") for end in at_knots[[0, -1]])
    points = [first, first, *(np.exp(along) if log else along)[1:-1].tolist(), last, last]
    values = {
        round(value) if whole else _roundest(low, value, high)
        for low, value, high in zip(points[:-2:2], points[1::2], points[2::2], strict=True)
    }
    return ",".join(map(text, sorted(values.union(snaps))))


def _roundest(low: float, value: float, high: float) -> float:
    """`value` with the fewest digits that keep it between `low` and `high`."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(1, 17))
    return next((near for near in (0.0, *rounded) if low <= near <= high), value)


def text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def read(stops: str) -> list[float]:
    return [float(word) for word in stops.split(",")]


def nearest_first(values: Sequence[float], near: float) -> list[float]:
    """Ascending `values`, from `near` outwards: at first only one in every few of the far ones."""
    near = min(max(near, values[0]), values[-1])
    here = min(range(len(values)), key=lambda i: abs(values[i] - near))

    def urgency(i: int) -> float:
        return float(abs(i - here) / math.gcd(i, _COARSEST) ** _SOONER)

    return [values[i] for i in sorted(range(len(values)), key=urgency)]
