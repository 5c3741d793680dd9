"""Going on downhill from the end of a run, by Newton's steps within a radius that is trusted.

A path alone cannot tell a minimum from a plateau. The search asks for one point at a time, so
that a sweep can read its formula at the points of many searches at once.
"""

import math
from types import SimpleNamespace
from typing import Any

from ..verdicts import ENDLESS, MINIMUM, UNKNOWN
from .checks import FINEST, SEARCHING, check, is_too_fine
from .points import (
    CANCELLING,
    Landscape,
    Point,
    Vector,
    called,
    dot,
    drop,
    inlined,
    longest,
    look,
    newton_step,
    restore,
    slope_noise,
    store,
)

MOST_TRIES = 400  # ten times what the whole of Rosenbrock's valley takes
CHECK_TRIES = 80  # what a check that finds a way on counts for, as it looks at about as many points
ENDLESS_AT = 1e30  # times the scale of the run: beyond any minimum that it could be meant to find
BOTTOMLESS = -1e300  # a loss that is about to overflow

NO_SCALE = 1e-100  # at a smaller size, no gradient could be written down
UNMOVED = 1e-10  # of its distance from the origin: a run that travelled less gives no scale
LEAST_SPAN = 1e-8  # of that distance, so that the shares below are not lost in rounding

FIRST_RADIUS = 0.01  # of the scale, where the curvature suggests none
SHRINK = 3.0  # the radius, after a step that failed
GROW, GROW_FAR_OUT = 2.0, 16.0  # after one that worked; far out there is no minimum to step over
FAR_OUT = 1e3  # times the scale
ARRIVED = 1e-10  # of the span: so small that even after a long jump it is no feature's size
COLLAPSED = 1e-12  # of the span. A radius this small means a kink or an edge
ON_FLOOR = 1e-9  # of the span, across a valley
NARROW = 0.1  # a valley whose floor curves less than this share of its walls is worth following
NOT_SHRINKING = 0.95  # Newton's steps shrink to 2/3 on x⁴, to 0.9 on x¹⁰, and not at all on exp(−x)
LONG = 0.1  # of the scale
ON_TAIL = 8.0  # a boost that takes three such steps in a row

# The quick test for a bowl. Newton's step is short (the more so in a narrow one, since a bending
# floor seems to curve up from beside it) and much shorter than the last, …
SHORT, CLOSING = 0.01, 0.3
# … and beyond its target the curvature is the same, and the slope has turned as it predicts.
SAME_CURVATURE, SAME_TURN = 0.1, 0.25
LEAST_REACH = 1e-7  # of the span; over less, that turn is lost in rounding
FAINT = 1e-6  # of the steepest curvature: so little is not believed without a walk along the floor

# What a search remembers.
POINTS = ("end", "here")  # where it set out; the lowest point so far
FIELDS = {
    "found": int,  # MINIMUM, LEDGE …
    "next": complex,  # the point to try
    "fallen": float,  # from `end` to `here`
    "scale": float,  # of lengths
    "length": float,  # of the step to `next`
    "radius": float,  # the longest step that is trusted
    "newton": float,  # the length of Newton's step from here, along the axes that slope
    "last_newton": float,
    "boost": float,  # how many of Newton's steps are taken at once
    "tries": int,
    "on_tail": bool,  # a long step has worked at a high boost
    "level": bool,  # it ended where the slope is zero, and not on a kink or an edge
    "may_swerve": bool,  # the step follows a valley
    "settling": bool,  # it is still making for the floor of a valley
}


def search_from(landscape: Landscape, at: Vector, travel: float) -> Any:
    """The finished search from a point that a run has reached by so long a way."""
    s = SimpleNamespace(next=at, scale=travel, tries=0, **{name: [] for name in POINTS})
    while advance(landscape, s, look(landscape, s.next)):
        pass
    return s


@inlined
def advance(landscape: Landscape, s: Any, point: Point) -> bool:
    """Take in what lies at `s.next`, and say whether there is another point to try."""
    if s.tries == 0:
        _set_out(landscape, s, point)
    elif _swerve(s, point):
        return True
    else:
        _weigh(landscape, s, point)
    s.found = _aim(landscape, s)
    return bool(s.found == SEARCHING)


@inlined
def _set_out(landscape: Landscape, s: Any, end: Point) -> None:
    if not s.scale > UNMOVED * longest(end.at):
        s.scale = longest(end.at)
    if s.scale < NO_SCALE:
        s.scale = 1.0
    store(s.end, end)
    store(s.here, end)
    s.fallen, s.radius, s.boost, s.last_newton = 0.0, -1.0, 1.0, math.inf
    s.settling, s.on_tail, s.level = landscape.d > 1, False, False


@inlined
def _aim(landscape: Landscape, s: Any) -> int:
    """Choose the point to try next; or, if there is no need, say what has been found."""
    while s.tries < MOST_TRIES:
        s.tries += 1
        here = restore(s.here)
        far, low, high = longest(here.at), here.curvatures[0], here.curvatures[-1]
        if far > ENDLESS_AT * max(s.scale, 1.0) or here.loss < BOTTOMLESS:
            return ENDLESS
        span = max(s.scale, longest(here.at - restore(s.end).at), LEAST_SPAN * far)
        step, rest = newton_step(here, 0)
        newton = longest(step) if low > 0 else math.inf
        if s.radius < 0:
            s.radius = 2 * newton if 0 < newton < math.inf else max(FIRST_RADIUS * s.scale, FINEST)

        closing = newton * high <= SHORT * span * low and newton < CLOSING * s.last_newton
        if closing and low >= FAINT * high and _is_bowl(landscape, here, step, span):
            found, lower, s.level = MINIMUM, here, True
        else:
            step = _choose_step(s, here, span)
            s.level = not s.settling and s.length <= ARRIVED * span and s.length < s.radius
            if not (s.level or s.radius <= COLLAPSED * span + CANCELLING * far):
                s.next, s.may_swerve = here.at + step, abs(low) < NARROW * high
                return SEARCHING
            rest = -dot(here.gradient, step) / 2
            found, lower = check(landscape, here, s.level, s.on_tail, span)

        if found == MINIMUM and s.level:  # take the last step to the bottom, unseen
            bottom = here.at + step, here.loss - rest, 0.0 * here.gradient
            store(s.here, Point(*bottom, here.curvatures, here.axes))
            s.fallen += rest
        if found != SEARCHING:
            return found
        store(s.here, lower)
        s.fallen, s.tries = s.fallen + drop(here, lower), s.tries + CHECK_TRIES
        s.radius, s.last_newton = longest(lower.at - here.at), math.inf
    return UNKNOWN


@inlined
def _is_bowl(landscape: Landscape, here: Point, step: Vector, span: float) -> bool:
    """Whether there is a minimum at the end of Newton's `step`, by one look beyond it."""
    axis, low, high = here.axes[0], here.curvatures[0], here.curvatures[-1]
    along = dot(step, axis)
    reach = math.copysign(max(2 * longest(step), LEAST_REACH * span), along)
    beyond = look(landscape, here.at + (step + step) + (reach - 2 * along) * axis)
    turn = dot(beyond.gradient - here.gradient, axis) / reach
    return (
        abs(beyond.curvatures[0] - low) < SAME_CURVATURE * low
        and abs(beyond.curvatures[-1] - high) < SAME_CURVATURE * high
        and abs(turn - low) < SAME_TURN * low
        and not is_too_fine(landscape, here)
    )


@inlined
def _choose_step(s: Any, here: Point, span: float) -> Vector:
    """Along each axis, Newton's step if the landscape curves up, but never more than the radius."""
    high, noise = here.curvatures[-1], slope_noise(here, span)
    # In a valley, reach the floor before following it: the whole floor may be a minimum.
    s.settling = s.settling and abs(here.curvatures[0]) < NARROW * high
    s.settling = s.settling and abs(dot(here.gradient, here.axes[-1])) > ON_FLOOR * span * high
    s.newton = 0.0
    for k in range(len(here.axes)):
        slope, bend = dot(here.gradient, here.axes[k]), here.curvatures[k]
        if abs(slope) > noise and not (s.settling and bend <= NARROW * high):
            s.newton = max(s.newton, abs(slope / bend) if bend > 0 else math.inf)
    # On a tail such as exp(−x) Newton's steps never shrink, so take more and more at once.
    s.boost = 2 * s.boost if 0 < NOT_SHRINKING * s.last_newton < s.newton < math.inf else 1.0

    step, s.length = here.at - here.at, 0.0
    for k in range(len(here.axes)):
        slope, bend = dot(here.gradient, here.axes[k]), here.curvatures[k]
        if abs(slope) <= noise or (s.settling and bend <= NARROW * high):
            continue
        if s.boost > 1 and abs(slope) >= NOT_SHRINKING * s.newton * bend:
            slope *= s.boost
        within = s.settling or abs(slope) < bend * s.radius
        length = -(slope / bend) if within else math.copysign(s.radius, -slope)
        step, s.length = step + length * here.axes[k], max(s.length, abs(length))
    return step


@inlined
def _swerve(s: Any, trial: Point) -> bool:
    """Where a valley bends, a straight step runs up its wall. Aim from there back at the floor.

    That keeps the way gained, which a shorter step would not. Say whether it is worth a try.
    """
    rise = trial.loss - restore(s.here).loss
    if not (s.may_swerve and rise > 0 and trial.curvatures[0] > 0):
        return False
    step, fall = newton_step(trial, 0)
    if not (fall > rise and longest(step) < s.length):
        return False
    s.next, s.may_swerve, s.tries = trial.at + step, False, s.tries + 1
    return True


@inlined
def _weigh(landscape: Landscape, s: Any, trial: Point) -> None:
    """Move to the point that was tried if it is lower, and otherwise trust shorter steps only."""
    here = restore(s.here)
    if not landscape.smooth and not drop(here, trial) > 0:
        trial = _along_crease(landscape, here, trial, s.length)
    gain = drop(here, trial)
    if gain > 0 and not math.isnan(dot(trial.gradient, trial.gradient)):
        store(s.here, trial)
        s.fallen, s.last_newton = s.fallen + gain, s.newton or math.inf
        s.on_tail |= s.boost >= ON_TAIL and s.length > LONG * s.scale
        far_out = longest(here.at) > FAR_OUT * max(longest(restore(s.end).at), s.scale, 1.0)
        s.radius = max(s.radius, s.length * (GROW_FAR_OUT if far_out else GROW))
    else:
        s.radius, s.last_newton, s.settling = min(s.radius, s.length / SHRINK), math.inf, False


@called
def _along_crease(landscape: Landscape, here: Point, across: Point, length: float) -> Point:
    """Go to where the faces of a kink meet, then along the shortest blend of their slopes."""
    step, jump = across.at - here.at, across.gradient - here.gradient
    share = (here.loss - across.loss + dot(across.gradient, step)) / dot(jump, step)
    blend = here.gradient - (dot(here.gradient, jump) / dot(jump, jump)) * jump
    steep = math.sqrt(dot(blend, blend))
    if not (steep > FINEST * longest(jump) and math.isfinite(share)):
        return across
    return look(landscape, here.at + min(max(share, 0.0), 1.0) * step - (length / steep) * blend)
