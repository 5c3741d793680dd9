"""Points in simple shapes, for networks. All lie within about ±1, before noise.

To add one, write its function and its entry, and word `network.shape.<name>`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...knobs import Knob
from ..data.columns import Array
from ..models.loss import choose

NOISE = Knob(0.04, 0.0, 1.0)
COUNT = Knob(200, 10, 1000, whole=True)

# Each maker gets the classes (0, 1, 0, 1, …), and gives the two coordinates of each point.
Maker = Callable[[Array, np.random.RandomState], tuple[Array, Array]]


def _polar(radius: Array | float, angle: Array) -> tuple[Array, Array]:
    return radius * np.cos(angle), radius * np.sin(angle)


def blobs(classes: Array, random: np.random.RandomState) -> tuple[Array, Array]:
    x, y = _polar(0.48 * random.rand(len(classes)) ** 0.7, 2 * np.pi * random.rand(len(classes)))
    centre = 0.9 * classes - 0.45
    return x + centre, y + centre


def xor(classes: Array, random: np.random.RandomState) -> tuple[Array, Array]:
    x, y = random.uniform(0.1, 0.95, (2, len(classes)))
    side = np.arange(len(classes)) // 2 % 2 * 2 - 1
    return side * x, side * (2 * classes - 1) * y


def circles(classes: Array, random: np.random.RandomState) -> tuple[Array, Array]:
    share = random.rand(len(classes))
    radius = np.where(classes, 0.42 * np.sqrt(share), 0.7 + 0.27 * share)
    return _polar(radius, 2 * np.pi * random.rand(len(classes)))


def moons(classes: Array, random: np.random.RandomState) -> tuple[Array, Array]:
    x, y = _polar(0.64, np.pi * random.rand(len(classes)))
    side = 2 * classes - 1
    return side * (x - 0.32), side * (1.3 * y - 0.22)


def spiral(classes: Array, random: np.random.RandomState) -> tuple[Array, Array]:
    """Two arms, of a turn and a quarter each."""
    along = np.linspace(0.02, 1, len(classes)) ** 0.7
    return _polar(0.06 + 0.94 * along, np.pi * (2.5 * along + classes))


def curve(classes: Array, random: np.random.RandomState) -> tuple[Array, Array]:
    """The fourth Chebyshev polynomial, as in Cohen and others (2021) on the edge of stability."""
    x = np.linspace(-1, 1, len(classes))
    return x, 8 * x**4 - 8 * x**2 + 1


@dataclass(frozen=True)
class Shape:
    make: Maker
    model: str = "logistic"  # with "linear", the second coordinate is the target


SHAPES = {
    "blobs": Shape(blobs),
    "xor": Shape(xor),
    "circles": Shape(circles),
    "moons": Shape(moons),
    "spiral": Shape(spiral),
    "curve": Shape(curve, "linear"),
}


def frame(
    name: str, noise: float = NOISE.default, count: int = int(COUNT.default), seed: int = 0
) -> pd.DataFrame:
    """Columns x1, x2 and the class y, which is 0 or 1; for the curve, x1 and the number y.

    `noise` is the standard deviation of what is added to x1 and x2, or to the curve's y.
    """
    shape, random = SHAPES[choose("name", name, tuple(SHAPES))], np.random.RandomState(seed)
    classes = np.arange(COUNT.check("count", count)) % 2.0
    across, up = shape.make(classes, random)
    shifts = random.normal(0, NOISE.check("noise", noise), (2, len(classes)))
    if shape.model == "linear":
        return pd.DataFrame({"x1": across, "y": up + shifts[1]})
    return pd.DataFrame({"x1": across + shifts[0], "x2": up + shifts[1], "y": classes})
