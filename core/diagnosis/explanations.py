"""Why a run ended as it did: the cause and its figures. Each is a claim that a learner will try."""

import math
from typing import Any

import numpy as np

from ..descent.endings import BLEW_UP, STOP_RULE
from ..descent.engines import Engine, Judged, Survey
from ..descent.setup import Setup
from ..findings import Finding, LazyRemedies
from ..runs import NEAR, VERDICTS
from .remedies import Failure, find_remedies
from .verdicts import AT_LIMIT, FLAT, MINIMUM, RESOLUTION, UNKNOWN

DECAYED = 0.01  # of the first rate: next to nothing
_FLOWN_OFF = ("left_domain", "unbounded", "diverged")
# What a finding is called when the run was an ascent.
_UPSIDE_DOWN = {
    "converged": "converged_top",
    "unbounded": "unbounded_top",
    "saddle": "saddle_top",
    "maximum": "minimum",
}


def explain(
    engine: Engine, setup: Setup, judged: Judged, lr: float, cut_short: bool, repeatable: bool
) -> Finding:
    """The finding for a run. Only one that is `repeatable` is known to have followed `setup`."""
    trace, verdict = judged.trace, VERDICTS[judged.verdict]
    start, end = trace.path[0], trace.path[-1]
    figures: dict[str, Any] = {
        "steps": int(trace.step_numbers[-1]),
        "lr": lr,
        "point": end.tolist(),
        "loss": setup.sign * float(trace.loss[-1]),
    }
    if verdict == "converged":
        return Finding(_named(verdict, setup), figures)

    # A run that has flown off says nothing of the valley that it left, so look from its start.
    travel, below = float(abs(end - start).max()), None
    if verdict in _FLOWN_OFF:
        below = engine.survey(start, 0.0, setup.sign)
    elif judged.below != UNKNOWN:
        below = engine.survey(end, travel, setup.sign)
    limit = math.inf  # past which the run cannot rest in the minimum below
    if below and below.found == MINIMUM:
        if verdict in ("diverged", "oscillating"):
            below = _polished(engine, setup, below)
        figures["distance"] = math.dist(end, below.bottom.at)
        curvature = float(below.bottom.curvatures[-1])
        if repeatable and (stable := setup.optimizer.stable_rate(curvature, setup.knobs)):
            limit = stable
            figures |= {"limit": limit, "curvature": curvature, "bottom": below.bottom.at.tolist()}
    steady = setup.schedule.name == "constant"
    too_fast = steady and lr >= limit * (1 - AT_LIMIT)

    kind = verdict
    if verdict == "left_domain":
        landed = np.nan_to_num(end if trace.landed is None else trace.landed)
        figures |= {"step": figures["steps"] + 1, "landed": landed.tolist()}
    elif verdict == "unbounded":
        kind = "escaped" if below and below.found == MINIMUM else kind
    elif verdict == "diverged":
        kind = "diverged" if trace.ending == BLEW_UP else "growing"
        if too_fast and below and _leans_on_steepest(below):
            kind = "past_local_limit"
            if _is_parabola(engine, setup, below, end):
                kind = "past_limit" if len(end) == 1 else "past_limit_steepest"
                figures["growth"] = _growth(setup, lr * figures["curvature"])
    elif verdict == "saddle":
        above = engine.survey(end, travel, -setup.sign)
        fall = max(abs(trace.loss[0] - trace.loss[-1]), below.fallen if below else 0.0)
        if above and above.found == MINIMUM and above.fallen <= NEAR * fall:
            kind = "maximum"
    elif verdict == "oscillating":
        figures |= {"noise": setup.noise} if setup.noise else {}
        if not steady:
            kind, figures["last"] = "still_bouncing", float(trace.rates[-1])
        elif too_fast or setup.noise:
            kind = "at_limit" if too_fast else "noisy"
        elif setup.optimizer.adaptive:
            kind = "overstepping"
    elif judged.below == UNKNOWN:
        kind = "unsure"
    elif verdict == "stalled":
        kind, figures["stride"] = _why_stalled(setup, judged, lr), judged.stride
    elif cut_short:
        kind = "cut_short"

    failure = Failure(verdict, kind, start.tolist(), lr, below)
    remedies = LazyRemedies(lambda: find_remedies(engine, setup, failure))
    return Finding(_named(kind, setup), figures, remedies if repeatable and not cut_short else ())


def _named(kind: str, setup: Setup) -> str:
    return f"run.{_UPSIDE_DOWN.get(kind, kind) if setup.maximize else kind}"


def _polished(engine: Engine, setup: Setup, below: Survey) -> Survey:
    """The search stops once it is sure of a minimum. A printed limit needs all its digits."""
    for _ in range(2):  # each doubles them
        way = float(abs(below.origin.at - below.bottom.at).max())
        closer = engine.survey(below.bottom.at, way, setup.sign)
        if closer and closer.found == MINIMUM:
            below = below._replace(bottom=closer.bottom)
    return below


def _leans_on_steepest(below: Survey) -> bool:
    """A start that is exactly level along the steepest axis never feels that axis's limit."""
    way = below.origin.at - below.bottom.at
    return bool(abs(way @ below.bottom.axes[-1]) > RESOLUTION * abs(way).max())


def _is_parabola(engine: Engine, setup: Setup, below: Survey, end: np.ndarray) -> bool:
    """Whether the landscape curves alike at the start, at the minimum and where the run got to."""
    flown = engine.survey(end, 0.0, setup.sign)
    curvatures = below.bottom.curvatures
    return flown is not None and all(
        abs(point.curvatures - curvatures).max() <= AT_LIMIT * curvatures[-1]
        for point in (below.origin, flown.origin)
    )


def _growth(setup: Setup, product: float) -> float:
    """How many times larger each miss is than the last, on a parabola with this η × curvature.

    It is the largest eigenvalue of one step of the rule, which is linear in θ and in its state.
    """
    theta, *state = np.eye(1 + len(setup.optimizer.state))
    step = setup.optimizer.rule(theta, min(product, 1e300) * theta, 1.0, 1, *state, **setup.knobs)
    return float(np.abs(np.linalg.eigvals(step)).max())


def _why_stalled(setup: Setup, judged: Judged, lr: float) -> str:
    trace, rule = judged.trace, setup.optimizer
    stopped = trace.ending == STOP_RULE
    if not trace.gradients[-1].any() and (rule.uses_gradient or judged.below == FLAT):
        return "flat"
    if not rule.uses_gradient and stopped and not (setup.stop and judged.stride):
        return "collapsed"
    if trace.rates[-1] < DECAYED * lr and rule.uses_gradient:
        return "rate_decayed"
    if rule.never_climbs and judged.stride == 0:
        return "nothing_lower"
    return "stopped_early" if stopped and setup.stop else "stalled"
