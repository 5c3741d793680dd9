"""A look all round a point, for where its slope and curvature cannot say which way is down."""

import math

import numpy as np

from .compiled import kernel
from .formula.evaluator import evaluate
from .spots import Ground, Spot, curvatures, drop, look, read

# Along the flattest direction and back, then at odd angles that no valley will share.
_ANGLES = [0.2 + 2 * math.pi * k / 12 for k in range(2, 14)]
SPOKES = np.array([(1, 0), (-1, 0), *((math.cos(angle), math.sin(angle)) for angle in _ANGLES)])


@kernel(inner=True)
def falls(spot: Spot, dx: float, dy: float) -> bool:
    """Whether the ground slopes down in this direction, by more than rounding."""
    return spot.gx * dx + spot.gy * dy < -1e-9 * (abs(spot.gx * dx) + abs(spot.gy * dy))


@kernel(_nrt=False, inner=True)
def _floor_beside(ground: Ground, spot: Spot, vx: float, vy: float, curvature: float) -> Spot:
    """Across a valley to its floor. One that bends may fall though every straight line rises."""
    for _ in range(2):
        step = -(spot.gx * vx + spot.gy * vy) / curvature
        spot = look(ground, spot.x + step * vx, spot.y + step * vy)
    return spot


@kernel(forceinline=True, inner=True)
def _spoke(k: int, ux: float, uy: float, radius: float) -> tuple[float, float]:
    cos, sin = SPOKES[k, 0], SPOKES[k, 1]
    return radius * (cos * ux - sin * uy), radius * (cos * uy + sin * ux)


@kernel(_nrt=False, inner=True)
def look_round(ground: Ground, ring: np.ndarray, here: Spot, radius: float) -> tuple[Spot, bool]:
    """The lowest spot on a ring round `here` (or `here`), and whether a side has no slope.

    `ring` is registers with a column for each of `SPOKES`.
    """
    low, high, ux, uy = curvatures(here, ground.d)
    lowest, deepest, flat = here, 0.0, False
    count = 2 if ground.d == 1 else len(SPOKES)
    for k in range(count):
        dx, dy = _spoke(k, ux, uy, radius)
        ring[ground.d - 1, k], ring[0, k] = here.y + dy, here.x + dx
    evaluate(ground.code, ring, count)
    for k in range(count):
        spot, (dx, dy) = read(ring, k, ground.d, ground.sign), _spoke(k, ux, uy, radius)
        if falls(spot, dx, dy) and drop(here, spot) > deepest:
            lowest, deepest = spot, drop(here, spot)
        if k < 2 and ground.d == 2 and abs(low) < 1e-6 * high:
            floor = _floor_beside(ground, spot, -uy, ux, high)
            along = SPOKES[k, 0] * (floor.gx * ux + floor.gy * uy)
            across = floor.gy * ux - floor.gx * uy
            noise = 1e-14 * high * max(1e4 * radius, abs(here.x), abs(here.y))
            if -along > max(10 * abs(across), noise) and drop(here, floor) > deepest:
                lowest, deepest = floor, drop(here, floor)
        if k >= 2 or ground.d == 1:
            flat_x, flat_y = here.gx == 0 and spot.gx == 0, here.gy == 0 and spot.gy == 0
            flat |= flat_x and flat_y
            flat |= ground.saturates and ground.d == 2 and (flat_x or flat_y)
    return lowest, flat
