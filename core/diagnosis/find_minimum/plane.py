"""The search, compiled for a formula of one or two variables.

A vector is the complex number x + iy, which adds and scales as an array does and needs no memory.
Many searches go on side by side, since a formula is read much faster at many points at once.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...formula.evaluator import evaluate, evaluate_one, new_registers
from ...runtime.jit import compiled_as, kernel
from . import points
from .points import Point, inlined
from .search import FIELDS, POINTS, advance

SIDE_BY_SIDE = 64
SEARCH = np.dtype([*((name, float, 9) for name in POINTS), *FIELDS.items()], align=True)


class Plane(NamedTuple):
    """A formula with its Hessian, ready to be read. See `AnyLandscape` for the last two."""

    code: np.ndarray
    registers: np.ndarray
    d: int
    sign: float
    smooth: bool
    saturates: bool


@compiled_as(points.dot)
def _dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@compiled_as(points.longest)
def _longest(a: complex) -> float:
    x, y = abs(a.real), abs(a.imag)
    return x if x > y or math.isnan(x) else y


@compiled_as(points.coordinate)
def _coordinate(a: complex, j: int) -> float:
    return a.imag if j else a.real


@compiled_as(points.own_curvature)
def _own_curvature(point: Point, j: int) -> float:
    along, across = points.coordinate(point.axes[0], j), points.coordinate(point.axes[1], j)
    return abs(point.curvatures[0]) * along * along + abs(point.curvatures[1]) * across * across


@inlined
def point_from(c: Any) -> Point:
    """From x, y, the loss, the gradient, the two curvatures and the direction of the lower."""
    axes = complex(c[7], c[8]), complex(-c[8], c[7])
    return Point(complex(c[0], c[1]), c[2], complex(c[3], c[4]), (c[5], c[6]), axes)


@compiled_as(points.restore)
def _restore(cells: np.ndarray) -> Point:
    return point_from(cells)


@compiled_as(points.store)
def _store(cells: np.ndarray, point: Point) -> None:
    cells[0], cells[1], cells[2] = point.at.real, point.at.imag, point.loss
    cells[3], cells[4] = point.gradient.real, point.gradient.imag
    cells[5], cells[6] = point.curvatures
    cells[7], cells[8] = point.axes[0].real, point.axes[0].imag


@inlined
def _eigen(a: float, b: float, c: float) -> tuple[float, float, float, float]:
    """Of [[a, b], [b, c]]: the lower and higher eigenvalue, and the direction of the lower."""
    if not math.isfinite(a + b + c):
        return 0.0, 0.0, 1.0, 0.0
    size = abs(a) + abs(b) + abs(c)
    unit = 1 / size
    if not 0 < (b * unit) ** 2 < math.inf:
        return (a, c, 1.0, 0.0) if a <= c else (c, a, 0.0, 1.0)
    a, b, c = a * unit, b * unit, c * unit
    mean, spread = (a + c) / 2, math.sqrt((a - c) * (a - c) / 4 + b * b)
    high = mean + spread
    low = (a * c - b * b) / high if mean > 0 else mean - spread  # no cancellation in a ravine
    ux, uy = (b, low - a) if a > c else (low - c, b)
    shrink = 1 / math.sqrt(ux * ux + uy * uy)
    return low * size, high * size, ux * shrink, uy * shrink


@inlined
def _read(r: np.ndarray, i: int, d: int, s: float) -> Point:
    if d == 1:
        bend = s * r[3, i] if math.isfinite(r[3, i]) else 0.0
        return point_from((r[0, i], 0.0, s * r[1, i], s * r[2, i], 0.0, bend, bend, 1.0, 0.0))
    eigen = _eigen(s * r[5, i], s * r[6, i], s * r[8, i])
    return point_from((r[0, i], r[1, i], s * r[2, i], s * r[3, i], s * r[4, i], *eigen))


@compiled_as(points.look, inline=False)
def _look(plane: Plane, at: complex) -> Point:
    r = plane.registers
    r[plane.d - 1, 0] = at.imag
    r[0, 0] = at.real
    evaluate_one(plane.code, r)
    return _read(r, 0, plane.d, plane.sign)


@kernel
def search_all(plane: Plane, ends: np.ndarray, travels: np.ndarray) -> np.ndarray:
    """`search_from` for each of the `ends`. A `SEARCH` each."""
    searches = np.empty(len(ends), SEARCH)
    for i in range(len(ends)):
        s = searches[i]
        s.next, s.scale, s.tries = ends[i], travels[i], 0
    r = new_registers(plane.registers.reshape(-1), min(len(ends), SIDE_BY_SIDE))
    seen, busy = np.empty((r.shape[1], 9)), np.empty(r.shape[1], np.intp)
    _side_by_side(plane, searches, r, seen, busy)
    return searches


@kernel(_nrt=False, inner=True)  # it allocates nothing, so need not count references
def _side_by_side(
    plane: Plane, searches: np.ndarray, r: np.ndarray, seen: np.ndarray, busy: np.ndarray
) -> None:
    """`busy` says which search has each column of `r`. One that ends makes room for the next."""
    n = begun = 0
    while n > 0 or begun < len(searches):
        while n < len(busy) and begun < len(searches):
            busy[n], n, begun = begun, n + 1, begun + 1
        for i in range(n):
            r[plane.d - 1, i], r[0, i] = searches[busy[i]].next.imag, searches[busy[i]].next.real
        evaluate(plane.code, r, n)
        for i in range(n):  # in a loop of their own, all the roots and divisions overlap
            points.store(seen[i], _read(r, i, plane.d, plane.sign))
        going = 0
        for i in range(n):
            if advance(plane, searches[busy[i]], point_from(seen[i])):
                busy[going], going = busy[i], going + 1
        n = going
