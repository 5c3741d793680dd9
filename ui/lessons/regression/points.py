"""The points that the line is fitted to: a built-in data set, or the visitor's edit of one."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import pandas as pd

from core import fitting
from core.fitting.samples.datasets import DATASETS

from ...scenes.fit_panels import View
from ...settings.kinds import Number, SettingError, Several
from ...settings.naming import Name
from ...settings.state import State
from ...texts import names

Points = tuple[tuple[float, float], ...]
Values = Mapping[str, Any]

NAMES = ("pizza", "twenty_points", "noisy_line")
MOST = 200
COORDINATE = Number(-1e6, 1e6)
_REACH = 0.02  # a click within this share of the picture takes a point away
_NARROWEST = 1e-4  # the least range of x, as a share of its size (or of 1)


class PointsKind:
    """In a link: `6:7,8:9,10:13`."""

    _list = Several(Several(COORDINATE, 2, 2, ":"), 2, MOST)

    def read(self, text: str) -> Points:
        if not 1 <= text.count(",") < MOST:
            raise SettingError("regression.count", most=MOST)
        points = self._list.read(text)
        x = [point[0] for point in points]
        if max(x) - min(x) < _NARROWEST * max(1, *map(abs, x)):
            raise SettingError("regression.one_x")
        return points

    def write(self, points: Points) -> str:
        return self._list.write(points)


KIND = PointsKind()


class LabelsKind:
    """In a link: `size,price`."""

    _pair = Several(Name(), 2, 2)

    def read(self, text: str) -> tuple[str, ...]:
        labels = self._pair.read(text)
        if len({"", *labels}) < 3:
            raise SettingError("regression.labels")
        return labels

    def write(self, labels: Sequence[str]) -> str:
        return self._pair.write(labels)


def checked(points: Iterable[Sequence[float]]) -> Points:
    """Edited points as a setting, to eight digits so that the link stays short."""
    return KIND.read(",".join(f"{x:.8g}:{y:.8g}" for x, y in points))


@cache
def built_in(name: str) -> Points:
    return tuple(map(tuple, DATASETS[name].frame.to_numpy().tolist()))


def current(values: Values) -> Points:
    return values["points"] or built_in(values["data"])


def are_own(values: Values) -> bool:
    """Whether so few of the data set's points are left that these are other data."""
    usual = built_in(values["data"])
    return 2 * len(set(usual).intersection(current(values))) < len(usual)


def labels(values: Values) -> dict[str, str]:
    """What to call each of the two columns of `frame`."""
    columns = DATASETS[values["data"]].frame.columns
    usual = ("x", "y") if are_own(values) else map(names.built_in, columns)
    return dict(zip(columns, values["labels"] or usual, strict=True))


def frame(values: Values) -> pd.DataFrame:
    return pd.DataFrame(current(values), columns=DATASETS[values["data"]].frame.columns)


@cache
def built_in_problem(name: str, loss: str) -> fitting.Problem:
    return DATASETS[name].prepare(loss=loss)


def problem(state: State) -> fitting.Problem:
    if state["points"] is None:
        return built_in_problem(state["data"], state["loss"])
    settings = DATASETS[state["data"]].settings | {"loss": state["loss"]}
    return state.remember(
        "problem", (state["points"], settings), lambda: fitting.prepare(frame(state), **settings)
    )


def view(values: Values) -> View:
    """The data set's own view while it holds every point, so that a click does not move it."""
    (left, right), (bottom, top) = usual = _around(built_in(values["data"]))
    inside = all(left <= x <= right and bottom <= y <= top for x, y in current(values))
    return usual if inside else _around(current(values))


def _around(points: Points) -> View:
    """With the origin in it, since the intercept is the line's height at x = 0."""

    def span(values: Sequence[float], below: float, above: float) -> tuple[float, float]:
        low, high = min(0, *values), max(0, *values)
        size = high - low or 1.0
        return low - below * size, high + above * size

    x, y = zip(*points, strict=True)
    return span(x, 0.03, 0.15), span(y, 0.1, 0.25)


def click(state: State, _: str, text: str) -> Values:
    """Take away the point under the pointer, or add one there."""
    place = Several(COORDINATE, 2, 2).read(text)
    sizes = [high - low for low, high in view(state)]

    def distance(point: Sequence[float]) -> float:
        return math.hypot(*((a - b) / s for a, b, s in zip(point, place, sizes, strict=True)))

    points = list(current(state))
    nearest = min(points, key=distance)
    if distance(nearest) <= _REACH:
        points.remove(nearest)
    else:
        points.append(place)
    return {"points": checked(points)}
