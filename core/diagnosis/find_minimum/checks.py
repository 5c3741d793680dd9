"""The search has come to rest. Is this a minimum, or only a place where it cannot see further?"""

import math

from ..verdicts import ENDLESS, FLAT, LEDGE, MINIMUM, UNKNOWN
from .floors import BLOCKED, LEVEL, LOST, RISES, VALLEY, follow_floor
from .points import (
    Landscape,
    Point,
    Vector,
    called,
    cancelled,
    dot,
    drop,
    inlined,
    longest,
    look,
    newton_step,
)

SEARCHING = -1  # not here: go on from the lower point

CLOSE_BY = 1e-4  # of the span: too close to hold another minimum, yet x⁴ shows its slope there
FIRST_STRIDE = 1e-3  # of the span, along a floor
FINEST = 1e-12  # of the span. What curves down must fall, if only this close by
SURELY_DOWN = 1e-8  # of the steepest curvature; less comes of standing a hair off a bending floor
DIRECTIONS = 12  # that are tried round a point, for each variable after the first
ODD_ANGLE = 0.2  # of the first of them, which no valley will share
EXPLAINED = 0.1  # a level point is a ledge if its own slope explains less than this of a fall
AT_EDGE = 1e-8  # of the span: the slope doubles within this distance
POLE = 0.01  # of the last fall, which slope² ÷ curvature keeps on log x but not on √x
COARSE = 1e10  # beyond this, two neighbouring numbers may lie a wave's length apart
NUDGE = 1e-12  # of a number: a few thousand of those gaps
STEADY = 0.01  # a curvature that changes by more than this over a nudge is noise


@inlined
def _flat_axes(point: Point, d: int) -> int:
    """How many of the axes, the flattest first, lie along a valley's floor."""
    flats = 0
    while flats < d and point.curvatures[flats] <= VALLEY * max(point.curvatures[-1], 0.0):
        flats += 1
    return flats


@called
def check(
    landscape: Landscape, here: Point, level: bool, on_tail: bool, span: float
) -> tuple[int, Point]:
    """What this point is, or `SEARCHING` and a lower one.

    If it is not `level`, no step from it was any lower: it is on a kink or an edge. `on_tail`
    says that Newton's steps on the way to it had ceased to shrink.
    """
    d = landscape.d
    # Where there is one smooth floor, no other direction can lead down.
    if not (landscape.smooth and level and _flat_axes(here, d) == 1 and here.curvatures[-1] > 0):
        lower = _lowest_around(landscape, here, CLOSE_BY * span)
        if longest(lower.at - here.at) > 0:
            return _ledge_or_slope(here, lower, level, span), lower
    if _at_pole(landscape, here, span):
        return ENDLESS, here

    flats = max(_flat_axes(here, d), 1) if level else d
    curves_down = level and here.curvatures[0] < -SURELY_DOWN * abs(here.curvatures[-1])
    first = (FINEST if curves_down else FIRST_STRIDE) * span
    one_sided = lost = blocked = unseen = rose = False
    on_kink = not level or (not landscape.smooth and here.curvatures[-1] == 0)
    for k in range(flats):
        axis = here.axes[k]
        if on_kink and k == 0:
            axis = _crease(landscape, here, span)
            if _cusp_bends(landscape, here, (FIRST_STRIDE * span) * axis, span):
                return UNKNOWN, here
        rises = levels = 0
        for way in (1.0, -1.0):
            trend, next_to, lowest = follow_floor(landscape, here, way * axis, flats, first, span)
            if longest(lowest.at - here.at) > 0:
                if _ledge_or_slope(here, next_to, level, span) == LEDGE:
                    return LEDGE, here
                return SEARCHING, lowest
            rises, levels = rises + (trend == RISES), levels + (trend in (LEVEL, LOST))
            lost, blocked = lost or trend == LOST, blocked or trend == BLOCKED
        one_sided, rose = one_sided or (rises == 1 and levels == 1), rose or rises > 0
        unseen |= levels == 2 and here.curvatures[k] == 0 and dot(here.gradient, axis) == 0

    if one_sided:  # a smooth floor cannot turn level: its slope has become too small to write down
        if landscape.smooth or on_tail:
            return ENDLESS, here
        return UNKNOWN if landscape.saturates else MINIMUM, here
    if unseen and not rose and here.curvatures[-1] == 0:
        return FLAT, here
    unproven = lost or (blocked and level) or (unseen and longest(here.axes[0]) == 1)
    if landscape.saturates and unproven:
        return UNKNOWN, here  # it may rise further back, or one variable's slope round to zero
    if not landscape.smooth and (curves_down or (not level and (blocked or d > 2))):
        return UNKNOWN, here  # noise, an edge, or more creases than the directions that were tried
    if is_too_fine(landscape, here) or _keeps_falling(landscape, here, span):
        return UNKNOWN, here
    return MINIMUM, here


@inlined
def _ledge_or_slope(here: Point, lower: Point, level: bool, span: float) -> int:
    by_slope = dot(here.gradient, here.at - lower.at)
    at_once = longest(here.at - lower.at) <= VALLEY * span  # and not across a plain
    by_slope_there = dot(lower.gradient, here.at - lower.at)
    steepens = by_slope < EXPLAINED * min(drop(here, lower), by_slope_there)
    return LEDGE if level and at_once and steepens else SEARCHING


@inlined
def _direction(point: Point, k: int, d: int) -> Vector:
    """In the plane, evenly spaced. Beyond it, the two flattest axes and a spread of the others."""
    angle = ODD_ANGLE + 2 * math.pi * k / DIRECTIONS
    direction = math.cos(angle) * point.axes[0] + math.sin(angle) * point.axes[1]
    for j in range(2, min(d, 2 + k // DIRECTIONS)):
        direction = direction + math.sin(j * k) * point.axes[j]
    return direction


@called
def _lowest_around(landscape: Landscape, here: Point, radius: float) -> Point:
    """The lowest point close by at which the landscape still falls outwards; or else `here`."""
    d = landscape.d
    # A fall that the last step would have made anyway is no news; nor is rounding.
    expected = newton_step(here, 0)[1] if here.curvatures[0] > 0 else 0.0
    lowest, deepest = here, expected / EXPLAINED + cancelled(here)
    for k in range(DIRECTIONS * (d - 1)):
        direction = _direction(here, k, d)
        point = look(landscape, here.at + radius * direction)
        if dot(point.gradient, direction) < 0 and drop(here, point) > deepest:
            lowest, deepest = point, drop(here, point)
    return lowest


@called
def _crease(landscape: Landscape, here: Point, span: float) -> Vector:
    """The direction along a kink: square to the jump of the gradient across it."""
    if landscape.d != 2:
        return here.axes[0]
    beside = (AT_EDGE * span) * _direction(here, 0, 2)
    jump = look(landscape, here.at + beside).gradient - look(landscape, here.at - beside).gradient
    along = dot(jump, here.axes[1]) * here.axes[0] - dot(jump, here.axes[0]) * here.axes[1]
    size = math.sqrt(dot(along, along))
    return (1 / size) * along if size > 0 else here.axes[0]


@called
def _cusp_bends(landscape: Landscape, here: Point, stride: Vector, span: float) -> bool:
    """Whether a stride either way ends just beside a cusp, like that of √|y − x²|, on one side.

    Such walls rise faster than any floor can fall, and Newton's steps lead away from the floor.
    """
    a, b = look(landscape, here.at + stride), look(landscape, here.at - stride)
    for point in (a, b):
        slope, bend = longest(point.gradient), -point.curvatures[0]
        if not FINEST * span * bend < slope < CLOSE_BY * span * bend:
            return False
    return dot(a.gradient, b.gradient) > 0


@called
def _at_pole(landscape: Landscape, here: Point, span: float) -> bool:
    """At the very edge of a cliff: is it bottomless, like log x, and not like √x?"""
    slope, bend = math.sqrt(dot(here.gradient, here.gradient)), -here.curvatures[0]
    if not 0 < slope < AT_EDGE * span * bend:
        return False
    above = look(landscape, here.at + (CLOSE_BY * span / slope) * here.gradient)
    return slope / bend * slope > POLE * drop(above, here) > 0


@inlined
def is_too_fine(landscape: Landscape, here: Point) -> bool:
    """Far out, a wave is hardly longer than the gap between two numbers, and is mere noise."""
    return longest(here.at) >= COARSE and _is_unsteady(landscape, here)


@called
def _is_unsteady(landscape: Landscape, here: Point) -> bool:
    for nudges in (1.0, -2.3, 10.0):  # no wave fits all three
        beside = look(landscape, (1 + nudges * NUDGE) * here.at)
        for k in range(landscape.d):
            if abs(beside.curvatures[k] - here.curvatures[k]) > STEADY * abs(here.curvatures[k]):
                return True
    return False


@called
def _keeps_falling(landscape: Landscape, here: Point, span: float) -> bool:
    """Whether the slope never turns, however often Newton's step is doubled.

    After a long jump on tan x the span is coarser than the landscape, and strides tell nothing.
    """
    for k in range(landscape.d):
        slope, bend = dot(here.gradient, here.axes[k]), abs(here.curvatures[k])
        length = min(abs(slope) / bend if bend > 0 else math.inf, FINEST * span)
        down = (-1.0 if slope > 0 else 1.0) * here.axes[k]
        while 0 < length < FIRST_STRIDE * span:
            if not dot(look(landscape, here.at + length * down).gradient, down) < 0:
                break
            length *= 2
        if length >= FIRST_STRIDE * span and bend >= VALLEY * abs(here.curvatures[-1]):
            return True
    return False
