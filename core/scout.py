"""What lies below the place where a run ended?

A path alone cannot tell a minimum from a plateau, so a careful second-order search goes on
downhill from its end. Every length here is a share of the distance travelled, never a unit.
"""

import math
from typing import NamedTuple

import numpy as np

from .compiled import kernel
from .formula.evaluator import evaluate_one

MINIMUM = 0
LEDGE = 1  # level ground that falls away on some side
ENDLESS = 2  # it falls for ever, or to a floor that it never reaches
FLAT = 3  # no slope at all, here or round about
UNKNOWN = 4  # the search gave up

ROUNDING = 1e-14  # losses that differ by less than this share tell nothing


class Ground(NamedTuple):
    """A formula with its Hessian, ready to be read at one point after another."""

    code: np.ndarray
    registers: np.ndarray
    d: int
    sign: float
    kinked: bool  # it has |x|, min or max
    saturates: bool  # it has exp or the like, whose slope rounds to zero far out


class Spot(NamedTuple):
    """A point with its loss, gradient and Hessian. With one variable, all that is y's is zero."""

    x: float
    y: float
    loss: float
    gx: float
    gy: float
    hxx: float
    hxy: float
    hyy: float


@kernel(_nrt=False)  # it allocates nothing, and counting references would double its cost
def look(ground: Ground, x: float, y: float) -> Spot:
    r, s = ground.registers, ground.sign
    r[ground.d - 1, 0] = y
    r[0, 0] = x
    evaluate_one(ground.code, r)
    if ground.d == 1:
        return Spot(x, 0.0, s * r[1, 0], s * r[2, 0], 0.0, s * r[3, 0], 0.0, 0.0)
    return Spot(x, y, s * r[2, 0], s * r[3, 0], s * r[4, 0], s * r[5, 0], s * r[6, 0], s * r[8, 0])


@kernel
def apart(a: Spot, b: Spot) -> float:
    return max(abs(a.x - b.x), abs(a.y - b.y))


@kernel
def drop(a: Spot, b: Spot) -> float:
    """How far b lies below a. Where a large constant hides that, the slopes still tell."""
    noise = ROUNDING * abs(a.loss)
    if not abs(a.loss - b.loss) <= noise:
        return a.loss - b.loss
    by_slopes = ((a.gx + b.gx) * (a.x - b.x) + (a.gy + b.gy) * (a.y - b.y)) / 2
    return by_slopes if abs(by_slopes) <= 2 * noise or a.loss == b.loss else a.loss - b.loss


@kernel
def curvatures(spot: Spot, d: int) -> tuple[float, float, float, float]:
    """The Hessian's lower and higher eigenvalue, and the unit direction of the lower."""
    a, b, c = spot.hxx, spot.hxy, spot.hyy
    if not math.isfinite(a + b + c):
        return 0.0, 0.0, 1.0, 0.0
    if d == 1:
        return a, a, 1.0, 0.0
    if b == 0:
        return (a, c, 1.0, 0.0) if a <= c else (c, a, 0.0, 1.0)
    unit = 1 / (abs(a) + abs(b) + abs(c))
    a, b, c = a * unit, b * unit, c * unit
    mean, spread = (a + c) / 2, math.sqrt((a - c) * (a - c) / 4 + b * b)
    high = mean + spread
    low = (a * c - b * b) / high if mean > 0 else mean - spread  # no cancellation in a ravine
    ux, uy = (b, low - a) if a > c else (low - c, b)
    length = math.sqrt(ux * ux + uy * uy)
    return low / unit, high / unit, ux / length, uy / length


@kernel
def _downhill(slope: float, curvature: float, radius: float) -> float:
    """Newton's step along one axis where the ground curves up, but never more than `radius`."""
    if abs(slope) < curvature * radius:
        return -slope / curvature
    return -radius if slope > 0 else radius if slope < 0 else 0.0


@kernel(_nrt=False)
def _look_round(ground: Ground, here: Spot, radius: float) -> tuple[Spot, bool]:
    """The lowest spot on a ring round `here` (or `here`), and whether a side has no slope."""
    _, _, ux, uy = curvatures(here, ground.d)
    lowest, deepest, flat = here, 0.0, False
    count = 2 if ground.d == 1 else 14
    for k in range(count):
        # Along the flattest direction and back, then at odd angles that no valley will share.
        angle = math.pi * k if k < 2 else 0.2 + 2 * math.pi * k / 12
        cos, sin = math.cos(angle), math.sin(angle) * (k >= 2)
        dx, dy = radius * (cos * ux - sin * uy), radius * (cos * uy + sin * ux)
        spot = look(ground, here.x + dx, here.y + dy)
        outward = spot.gx * dx + spot.gy * dy
        falling = outward < -1e-9 * (abs(spot.gx * dx) + abs(spot.gy * dy))
        if falling and drop(here, spot) > deepest:
            lowest, deepest = spot, drop(here, spot)
        if k >= 2 or ground.d == 1:
            flat_x, flat_y = here.gx == 0 and spot.gx == 0, here.gy == 0 and spot.gy == 0
            flat |= flat_x and flat_y
            flat |= ground.saturates and ground.d == 2 and (flat_x or flat_y)
    return lowest, flat


@kernel(_nrt=False)
def scout(ground: Ground, end: Spot, travel: float) -> tuple[int, Spot, float]:
    """Go downhill from `end`: what is there, where it is, and how far below `end`."""
    origin = max(abs(end.x), abs(end.y))
    size = travel if travel > 1e-10 * origin else origin
    if size < 1e-100:  # nothing gives a scale, or none at which a gradient can be written down
        size = 1.0
    here, fallen = end, 0.0
    radius, boost, last_newton, settling = -1.0, 1.0, math.inf, ground.d == 2
    trust_floor = not ground.saturates  # to be level when its slope is lost in rounding
    for _ in range(400):
        far = max(abs(here.x), abs(here.y))
        if far > 1e30 * max(size, 1.0) or here.loss < -1e300:
            return ENDLESS, here, fallen
        span = max(size, apart(here, end), 1e-8 * far)
        low, high, ux, uy = curvatures(here, ground.d)
        along, across = here.gx * ux + here.gy * uy, here.gy * ux - here.gx * uy
        newton = max(abs(along / low), abs(across / high)) if low > 0 else math.inf
        if radius < 0:
            radius = 2 * newton if 0 < newton < math.inf else max(0.01 * size, 1e-12)

        if not ground.kinked and newton <= 0.01 * span and (newton < 0.3 * last_newton):
            # If the curvature holds well past Newton's target, there is a minimum at that target.
            reach = math.copysign(max(2 * newton, 1e-4 * span), -along)
            beyond = look(ground, here.x + reach * ux, here.y + reach * uy)
            low_beyond, high_beyond, _, _ = curvatures(beyond, ground.d)
            if abs(low_beyond - low) < 0.1 * low and abs(high_beyond - high) < 0.1 * high:
                a, b = -along / low, -across / high
                rest = -(along * a + across * b) / 2
                x, y = here.x + a * ux - b * uy, here.y + a * uy + b * ux
                bottom = Spot(x, y, here.loss - rest, 0.0, 0.0, here.hxx, here.hxy, here.hyy)
                return MINIMUM, bottom, fallen + rest

        # On a tail such as exp(−x) Newton's steps never shrink, so take more and more at once.
        boost = 2 * boost if 0.95 * last_newton < newton < math.inf else 1.0
        a, b = _downhill(boost * along, low, radius), _downhill(across, high, radius)
        # In a valley, reach the floor before following it: the whole floor may be a minimum.
        settling &= abs(low) < 0.1 * high and abs(b) > 1e-9 * span
        if settling:
            a, b, newton = 0.0, -across / high, math.inf
        elif trust_floor and abs(along) <= 1e-14 * span * high and ground.d == 2:
            a = 0.0
        length = max(abs(a), abs(b))
        level = not settling and length <= 1e-7 * span and length < radius
        if level or radius <= 1e-11 * span + 1e-15 * far:
            lower, flat = _look_round(ground, here, 1e-4 * span)
            for closer in (1e-8, 1e-12):  # ground that curves down must fall, if only close by
                if low < 0 and apart(lower, here) == 0:
                    lower, _ = _look_round(ground, here, closer * span)
            gain = drop(here, lower)
            if apart(lower, here) == 0 or (level and gain <= 10 * abs(along * a + across * b)):
                if not (flat or ground.kinked) and _too_fine(ground, here):
                    return UNKNOWN, here, fallen
                if _at_pole(ground, here, span):
                    return ENDLESS, here, fallen
                return (FLAT if flat else MINIMUM), here, fallen
            by_slope = here.gx * (here.x - lower.x) + here.gy * (here.y - lower.y)
            if level and by_slope < 0.1 * gain:
                return LEDGE, here, fallen
            here, fallen, radius, trust_floor = lower, fallen + gain, 1e-4 * span, False
            continue

        trial = look(ground, here.x + a * ux - b * uy, here.y + a * uy + b * ux)
        if ground.kinked and not drop(here, trial) > 0:
            trial = _along_crease(ground, here, trial, length)
        if drop(here, trial) > 0 and not math.isnan(trial.gx + trial.gy):
            here, fallen, last_newton = trial, fallen + drop(here, trial), newton
            radius = max(radius, length * (2 if far < 1e3 * max(origin, size, 1.0) else 16))
        else:
            radius, last_newton, settling = min(radius, length / 3), math.inf, False
    return UNKNOWN, here, fallen


@kernel(_nrt=False)
def _at_pole(ground: Ground, here: Spot, span: float) -> bool:
    """At the very edge of a cliff: is it bottomless, like log x, and not like √x?"""
    slope, bend = math.hypot(here.gx, here.gy), -curvatures(here, ground.d)[0]
    if not 0 < slope < 1e-8 * span * bend:
        return False
    back = 1e-4 * span / slope
    above = look(ground, here.x + back * here.gx, here.y + back * here.gy)
    return slope / bend * slope > 0.01 * drop(above, here)


@kernel(_nrt=False)
def _too_fine(ground: Ground, here: Spot) -> bool:
    """Far out, a wave is shorter than the gap between two numbers, and its values are noise."""
    nudge = 1 + 1e-15
    beside = look(ground, here.x * nudge, here.y * nudge)
    expected = abs(here.hxx * here.x) + abs(here.hyy * here.y)
    changed = abs(beside.gx - here.gx) + abs(beside.gy - here.gy)
    return max(abs(here.x), abs(here.y)) > 1e15 and changed < 1e-16 * expected


@kernel(_nrt=False)
def _along_crease(ground: Ground, here: Spot, across: Spot, length: float) -> Spot:
    """Between the two faces of a kink, the shortest blend of their gradients runs along it."""
    dx, dy = across.gx - here.gx, across.gy - here.gy
    blend = -(here.gx * dx + here.gy * dy) / (dx * dx + dy * dy)
    gx, gy = here.gx + blend * dx, here.gy + blend * dy
    steep = math.sqrt(gx * gx + gy * gy)
    if not steep > 1e-12 * (abs(dx) + abs(dy)):
        return across
    return look(ground, here.x - length * gx / steep, here.y - length * gy / steep)


@kernel(_nrt=False)
def is_level(ground: Ground, end: Spot, within: float, height: float, remaining: float) -> bool:
    """Is there a point of zero gradient `within` this distance and `height` of `end`?

    It must lie above the bottom, which is `remaining` below `end`.
    """
    here, first = end, 0.0
    for attempt in range(80):
        low, high, ux, uy = curvatures(here, ground.d)
        along, across = here.gx * ux + here.gy * uy, here.gy * ux - here.gx * uy
        if low == 0 and high == 0:
            return False
        a, b = -along / low if along != 0 else 0.0, -across / high if across != 0 else 0.0
        length = max(abs(a), abs(b))
        if not (length <= within and abs(along * a) + abs(across * b) <= 2 * height):
            return False
        if attempt == 0:
            first = length
        if length <= 1e-3 * first + 1e-15 * max(abs(here.x), abs(here.y)):
            return abs(drop(end, here)) <= height and drop(end, here) < 0.9 * remaining
        here = look(ground, here.x + a * ux - b * uy, here.y + a * uy + b * ux)
        if not apart(here, end) <= within:
            return False
    return False
