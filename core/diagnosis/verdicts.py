"""The one judge: from how a run moved and where it ended, to one of the eight verdicts.

`decide` is run as it stands for fits, Python functions and recorded paths, and is compiled for
sweeps. So it reads only plain numbers, and each kind of objective gathers them in its own way.
"""

import math
from typing import NamedTuple

from numba.extending import register_jitable

from ..descent.endings import BLEW_UP, GOING, STOP_RULE, UNDEFINED
from ..runs import NEAR, VERDICTS

LEFT_DOMAIN, UNBOUNDED, DIVERGED, SADDLE, CONVERGED, OSCILLATING, STALLED, STEP_LIMIT = range(
    len(VERDICTS)
)

# What lies downhill from a point.
MINIMUM = 0
LEDGE = 1  # a level place that falls away on some side
ENDLESS = 2  # it falls for ever, or to a floor that it never reaches
FLAT = 3  # no slope at all, here or round about
UNKNOWN = 4  # the evidence cannot tell

# A high start makes any valley floor look near in height, so it must be near in place as well.
NEAR_IN_PLACE = 0.1
NEAR_IN_PLACE_IF_FLAT = 0.25  # on x⁶, the last ten-thousandth of the fall is a fifth of the way
CLOSE = 0.01  # and so must each coordinate, or a steep one would hide a gentle one that is far off
ZERO = 1e-3  # a best value below this share of the start cannot be told from zero on any plot
RESOLUTION = 1e-12  # of a point's size: what the rounding of many steps can add up to
SAME_POINT = 1e-3  # of the resolution: a few units in the last digit
VANISHED = 1e-8  # a step that gains less than this share of what remains gets nowhere
LONG_GROWTH = 8.0  # overshoots in a row that grow, in a run that has so many steps
AT_LIMIT = 1e-5  # a rate this close to the limit is on it, as differences measure curvature
SWING_AT_REST = 10.0  # times the height that counts as near
STRIDE_AT_REST = 0.01  # of the distance; a kink sends a longer step straight back

# A bouncing run gets closer if its lowest loss sinks by these shares of its swing and its height,
SINKS_BY_SWING, SINKS_BY_HEIGHT = 0.25, 1e-3
# or if its highest shrinks to this share. Erratic swings differ by chance, so must shrink more.
SHRINKS, SHRINKS_IF_ERRATIC, SHRINKS_IF_NO_LOWER = 0.95, 0.5, 0.2

shared = register_jitable(error_model="numpy", forceinline=True, _nrt=False)


class Method(NamedTuple):
    """What is known of the optimizer. The defaults assume the least, for a path from elsewhere."""

    limit: float = math.inf  # the rate × curvature at which it diverges on a parabola
    coasts: bool = True  # it has momentum, so may be only passing through the place where it ends
    adaptive: bool = False
    noisy: bool = False  # its gradients are, by added noise or by batches
    stops_on_loss: bool = False  # a rule on the change of the loss can end it
    never_climbs: bool = False  # so it cannot bounce, however its gradient turns
    uses_gradient: bool = True  # if not, a level place cannot hold it, and a pause is no stall


class Motion(NamedTuple):
    """How the run was moving at its end."""

    ending: int  # one of `endings`
    steps: float
    rate: float  # of the last step
    stride: float  # that step's length, in its longest coordinate
    slope: float  # the sum of the sizes of the gradient's components
    loss: float
    loss_before: float
    overshoot: bool  # the last step turned the gradient round
    growing: float  # how many steps in a row have overshot, each by more
    # The loss in the last window of steps, and in the one before.
    high: float
    low: float
    old_high: float
    old_low: float
    bounces: float  # the steps in both that overshot or climbed
    held_by_noise: bool = False  # theory says that without its noise it would have come closer


class Place(NamedTuple):
    """Where it ended. The bottom is the lowest point known downhill from there."""

    below: int  # what the bottom is: MINIMUM, LEDGE …
    fallen: float  # the loss from the start down to the end
    remaining: float  # and from there down to the bottom
    distance: float  # from the start to the end, or to the bottom if that is further
    gap: float  # from the end to the bottom
    miss: float  # the same as a share of a coordinate's own size, in the worst coordinate
    resolution: float  # lengths below this are rounding
    steepest: float  # the greatest curvature, at the end or at the bottom
    parabola: bool  # it is the same at both, so theory says what a linear rule will do
    flat: bool = False  # the bottom has no curvature, like that of x⁴
    kinked: bool = False  # the slope may jump, like that of |x|
    saddle: bool = False  # the end is near a level point that is no minimum


@shared
def near_height(place: Place) -> float:
    """How far above the bottom still counts as near: a share of the whole way down."""
    return NEAR * (abs(place.fallen) + (0.0 if place.below == ENDLESS else place.remaining))


@shared
def is_near(place: Place) -> bool:
    """Whether the end is near the bottom, in height and in place."""
    radius = (NEAR_IN_PLACE_IF_FLAT if place.flat else NEAR_IN_PLACE) * place.distance
    if place.remaining <= near_height(place) and place.gap <= radius:
        return True
    return place.gap <= SAME_POINT * place.resolution


@shared
def _gets_closer(motion: Motion, floor: float, erratic: bool) -> bool:
    """Whether a bouncing run did better in its last window of steps than in the one before."""
    high, sank = motion.high, motion.old_low - motion.low
    if sank > SINKS_BY_SWING * (high - motion.low) and sank > SINKS_BY_HEIGHT * (high - floor):
        return True
    share = SHRINKS if not erratic else SHRINKS_IF_ERRATIC if sank > 0 else SHRINKS_IF_NO_LOWER
    return high - floor < share * (motion.old_high - floor)


@shared
def _rests(method: Method, motion: Motion, place: Place, stuck: bool) -> bool:
    """To end at a point is not to rest there: a run may be passing through, or about to bounce."""
    if motion.ending == STOP_RULE or motion.stride <= place.resolution:
        return True
    height = near_height(place)
    if stuck and motion.high - motion.loss > SWING_AT_REST * height:
        return False
    if method.coasts or method.noisy:
        return motion.loss_before - motion.loss <= height
    if place.kinked and motion.stride > STRIDE_AT_REST * place.distance:
        return motion.slope == 0
    return True


@shared
def failure(ending: float) -> int:
    """The verdict on a run whose numbers ran away, or ceased to be numbers."""
    return LEFT_DOMAIN if ending == UNDEFINED else DIVERGED if ending == BLEW_UP else UNBOUNDED


@shared
def decide(method: Method, motion: Motion, place: Place) -> int:
    """The verdict, as an index of `VERDICTS`."""
    if motion.ending not in (GOING, STOP_RULE):
        return failure(motion.ending)

    # How it was moving. A stop rule can fire at any step, so then only the last step counts.
    stopped = motion.ending == STOP_RULE
    if stopped:
        fooled = method.stops_on_loss and not method.coasts  # by the same loss on the far side
        bouncing = motion.overshoot and (fooled or motion.loss == motion.loss_before)
        stuck = bouncing
    else:
        floor = motion.loss - place.remaining
        if place.below == ENDLESS:
            floor = min(motion.low, motion.loss)
        bouncing = motion.bounces > 0
        stuck = bouncing and not _gets_closer(motion, floor, method.noisy or method.adaptive)
        stuck = stuck or motion.held_by_noise
    growing = not method.adaptive and motion.growing >= max(1.0, min(motion.steps, LONG_GROWTH))
    if method.never_climbs:
        bouncing = stuck = growing = False
    if place.kinked and motion.high < motion.old_high:
        growing = False  # it zigzags down a crease whose walls happen to steepen

    # Where theory knows the rule, it overrules appearances: momentum swings out before it settles.
    if method.limit < math.inf and motion.steps > 0:
        strain = motion.rate * place.steepest / method.limit
        if method.coasts and strain < 1:
            growing = False
        if place.parabola and strain > 0 and not (method.noisy or place.kinked):
            if strain < 1 - AT_LIMIT:
                stuck = False
            elif strain > 1 + AT_LIMIT and motion.overshoot and motion.stride > place.resolution:
                growing = True

    falling = not (place.saddle or stuck) and (place.fallen >= 0 or not bouncing)
    if place.below == ENDLESS and falling:
        return UNBOUNDED
    if growing:
        return DIVERGED

    near, rests = is_near(place), _rests(method, motion, place, stuck)
    if place.saddle and rests and method.uses_gradient:
        return SADDLE
    if place.below == MINIMUM and near and rests and (place.flat or place.miss <= CLOSE):
        return CONVERGED

    vanished = motion.steps > 0 and motion.stride * motion.slope <= VANISHED * place.remaining
    vanished = vanished and (rests or not near) and method.uses_gradient
    if stuck and not vanished:
        return OSCILLATING
    if stopped or vanished or place.below == FLAT:
        return STALLED
    return STEP_LIMIT


@shared
def share_missed(start: float, end: float, best: float, curvature: float, fall: float) -> float:
    """One coordinate's error, as a share of its best value.

    No share of zero can be reached. So a coordinate counts as at least so large that leaving it
    out would cost the share `NEAR` of the whole `fall`; and one whose best value is zero, which
    has no digits to get right, need only be near in place.
    """
    if not curvature > 0:
        return 0.0
    size = abs(best) if abs(best) > ZERO * abs(start) else abs(start) * NEAR_IN_PLACE / CLOSE
    if size * size * curvature < 2 * NEAR * abs(fall):
        size = math.sqrt(2 * NEAR * abs(fall) / curvature)
    return abs(end - best) / size if size > 0 else 0.0
