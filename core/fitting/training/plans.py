"""Choosing what the caller left open: the rate, how it falls, and how long to run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...knobs import Knob
from ...optimizers.table import LR, PLAIN_DESCENT, Optimizer, find_optimizer
from ...runtime.budget import BUDGET_SECONDS
from ...schedules import Schedule, find_schedule
from ..data.columns import Array
from ..models.accuracy import effect
from ..models.problem import Problem
from ..networks import defaults
from ..networks.network import Network

BATCH_SIZE = Knob(1, 1, 10**12, whole=True)
EPOCHS = Knob(1, 0, 10**9, whole=True)

# Times that an error must shrink by e: to count as converged, and to be gone in all its digits.
ROUGHLY, FULLY = 12.0, 60.0
USUALLY = 20.0  # and to meet the default stop rule
BOLD = 8.0  # rate × steepest curvature at which backtracking begins
SOON = 1.0  # seconds
EASY_FOR_SEARCH = 1e8  # a condition number; past it, rounding leads conjugate gradients astray
MOST_FOR_NEWTON = 500  # weights of a network: each step takes a pass over the rows for each
MOST_FOR_MATRIX = 2000  # coefficients or weights, for a rule that keeps their square
GLIMPSE = 20_000  # steps enough to show what a run does, when no budget would see it settle


@dataclass(frozen=True)
class TrainingPlan:
    """The settings that a run really had."""

    optimizer: Optimizer
    lr: float
    knobs: Mapping[str, float]
    schedule: Schedule  # it counts epochs
    batch_size: int
    per_epoch: int  # steps
    epochs: int
    out_of_reach: bool  # it would not settle within the budget, so it was not given all of it


@dataclass(frozen=True)
class Habits:
    """How a rule that is linear in the gradient behaves on a parabola of curvature λ."""

    limit: float  # it is stable while ηλ is below this
    gain: float  # on a steady slope its steps grow to this many times ηg
    memory: float  # steps, in which what it remembers shrinks by e


def habits(entry: Optimizer, knobs: Mapping[str, float]) -> Habits | None:
    if entry.stability is None:
        return None
    return Habits(entry.stability(**knobs), entry.gain(**knobs), entry.memory(**knobs))


def stable_lr(problem: Problem, optimizer: str = "gd", knobs: Any = None) -> float | None:
    """The largest stable full-batch rate, for the optimizers of which theory knows it."""
    return find_optimizer(optimizer).stable_rate(problem.steepest, knobs)


def suited_optimizer(problem: Problem) -> str:
    """Plain descent if it will settle in about a second, or else one that needs few steps."""
    if problem.hidden:
        return defaults.OPTIMIZER
    if problem.exact is None:
        return PLAIN_DESCENT.name
    known = habits(PLAIN_DESCENT, {})
    assert known is not None
    lr = _brisk_rate(problem, PLAIN_DESCENT, {}, problem.count, math.nan)
    steps = USUALLY * settling_time(problem, known, lr, full_batch=True)
    if steps * step_seconds(problem, PLAIN_DESCENT, problem.count) <= SOON:
        return PLAIN_DESCENT.name
    # On a parabola Newton's method would land in one step, with nothing to watch.
    condition = problem.steepest / problem.flattest
    return "conjugate_gradient" if problem.quadratic and condition < EASY_FOR_SEARCH else "newton"


def good_lr(
    problem: Problem,
    optimizer: str = "gd",
    batch_size: int | None = None,
    *,
    knobs: Any = None,
    start: Any = None,
) -> float:
    """A constant rate that is brisk and safe. Batches will still jitter at it, near the end."""
    entry = find_optimizer(optimizer)
    theta = start_of(problem, {"start": start, "seed": problem.settings["seed"]})
    size = _check_batch(problem, entry, batch_size)
    if isinstance(problem, Network):
        return defaults.rate(problem, theta, entry, entry.settle(knobs), size)
    knobs, reach = entry.settle(knobs), _reach(problem, theta)
    lr = _brisk_rate(problem, entry, knobs, size, reach)
    if entry.grows_from_eps:
        return max(lr, 0.002 * reach / math.sqrt(knobs["eps"]))
    if entry.starts_plain:  # and no warm-up shields those steps here
        return min(lr, 1.8 / batch_curvature(problem, size))
    return lr


def start_of(problem: Problem, given: Mapping[str, Any]) -> Array:
    if given["start"] is not None:
        return problem.scaled(given["start"])
    if isinstance(problem, Network):
        return problem.first_weights(given.get("init"), given["seed"])
    return np.zeros(problem.size)


def make_plan(problem: Problem, theta: Array, given: Mapping[str, Any]) -> TrainingPlan:
    entry = find_optimizer(given["optimizer"])
    if entry.keeps_matrix:
        entry.check_size(problem.size, MOST_FOR_MATRIX)
    if isinstance(problem, Network):
        return _network_plan(problem, theta, given)
    knobs, schedule = entry.settle(given["knobs"]), find_schedule(given["schedule"])
    size = _check_batch(problem, entry, given["batch_size"])
    per_epoch = -(-problem.count // size)
    automatic = given["lr"] is None
    reach = _reach(problem, theta) if automatic or given["epochs"] is None else math.nan
    if automatic:
        lr = _brisk_rate(problem, entry, knobs, size, reach)
        knobs |= _in_own_units(problem, entry, reach) | dict(given["knobs"] or {})
    else:
        lr = LR.check("lr", given["lr"])
    restless = per_epoch > 1 or (entry.adaptive and not entry.rests)
    anneal = automatic and restless and given["schedule"] is None

    out_of_reach = False
    if given["epochs"] is None:
        steps, out_of_reach = _patience(problem, entry, knobs, lr, size, reach)
        epochs = min(math.ceil(steps / per_epoch), int(EPOCHS.high))
    else:
        epochs = int(EPOCHS.check("epochs", given["epochs"]))
    if anneal:
        warmup = epochs // 4 if entry.starts_plain else 0
        schedule = Schedule("cosine", {"warmup": warmup})
        lr = min(lr, _no_faster_than_needed(problem, entry, knobs, epochs * per_epoch, reach))
        if per_epoch > 1 and entry.short_memory and not given["knobs"]:
            knobs |= _long_memory(entry, knobs, epochs * per_epoch)
    if automatic and entry.starts_plain:
        lr = min(lr, max(4, schedule.knobs.get("warmup", 0) / 2) / batch_curvature(problem, size))
    return TrainingPlan(entry, lr, knobs, schedule, size, per_epoch, epochs, out_of_reach)


def _network_plan(network: Network, theta: Array, given: Mapping[str, Any]) -> TrainingPlan:
    entry, lr, epochs = find_optimizer(given["optimizer"]), given["lr"], given["epochs"]
    knobs, schedule = entry.settle(given["knobs"]), find_schedule(given["schedule"])
    if entry.needs_hessian and network.size > MOST_FOR_NEWTON:
        raise InputError("fit.too_many_for_newton", count=network.size, limit=MOST_FOR_NEWTON)
    batch_size = given["batch_size"]
    if batch_size is None and lr is None:
        batch_size = defaults.batch_size(network, entry)
    size = _check_batch(network, entry, batch_size)
    per_epoch = -(-network.count // size)
    if lr is None:
        lr = defaults.rate(network, theta, entry, knobs, size)
        if given["schedule"] is None and (per_epoch > 1 or (entry.adaptive and not entry.rests)):
            schedule = Schedule("cosine", {"warmup": 0})
    if epochs is None:
        affordable = defaults.SECONDS / (per_epoch * step_seconds(network, entry, size))
        epochs = max(1, min(defaults.EPOCHS, int(affordable)))
    lr, epochs = LR.check("lr", lr), int(EPOCHS.check("epochs", epochs))
    return TrainingPlan(entry, lr, knobs, schedule, size, per_epoch, epochs, False)


def settling_time(problem: Problem, known: Habits, lr: float, full_batch: bool) -> float:
    """The steps in which the slowest part of the error shrinks by e."""
    time = max(1 / max(lr * known.gain * problem.flattest_at_minimum, 1e-300), known.memory, 1.0)
    if full_batch and problem.quadratic:
        room = known.limit - lr * problem.steepest  # close to the limit, the zigzag dies slowly
        return max(time, 1 / room) if room > 1e-12 else math.inf
    return time


def step_seconds(problem: Problem, entry: Optimizer, size: int) -> float:
    """A rough cost of one step. It is not measured, so that a plan is the same on any machine."""
    row = 4 + 0.3 * problem.size + 20 * problem.outputs * problem.model.classifies
    if problem.hidden:
        row += 2 * sum(problem.hidden)
    whole = len(problem.whole) * row
    if entry.needs_hessian:
        return 1e-9 * (whole * problem.size + 100)
    if entry.keeps_matrix:
        return 1e-9 * (2 * whole + 3 * problem.size**2 + 100)
    if size == problem.count:
        return 1e-9 * (whole * (1 if entry.takes_batches else 3) + 20 + 60 * entry.adaptive)
    return 1e-9 * (size * (2 * row + whole / problem.count) + 60 * entry.adaptive)


def _check_batch(problem: Problem, entry: Optimizer, batch_size: Any) -> int:
    if batch_size is None:
        return problem.count
    size = min(int(BATCH_SIZE.check("batch_size", batch_size)), problem.count)
    if size < problem.count and not entry.takes_batches:
        raise InputError("fit.needs_full_batch", name=entry.name)
    return size


def _reach(problem: Problem, theta: Array) -> float:
    """A natural length: how far the start would be from the minimum, up the steepest wall."""
    fall = problem.value(theta) - (problem.min_loss or 0.0)
    least = 0.01 * effect(problem) * (problem.bound.hessian[0, 0] / problem.steepest) ** 0.5
    return max(math.sqrt(2 * min(max(fall, 0.0), 1e300) / problem.steepest), least)


def batch_curvature(problem: Problem, size: int) -> float:
    """What a random batch can be expected to feel: between the steepest row and the whole."""
    count = problem.count
    if size == count:
        return problem.steepest
    own = (count - size) / (size * (count - 1))
    return own * problem.steepest_row + (1 - own) * problem.steepest


def _brisk_rate(
    problem: Problem, entry: Optimizer, knobs: Mapping[str, float], size: int, reach: float
) -> float:
    if entry.has_model:
        return 1.0
    if not entry.uses_gradient:
        return reach
    if entry.never_climbs and entry.has_rate:  # a try that is too long costs only a few more
        return min(BOLD / problem.steepest, 1 / problem.flattest_at_minimum)
    if entry.adaptive and not entry.grows_from_eps:
        calm = (problem.steepest / batch_curvature(problem, size)) ** 0.5
        return entry.stride * reach * calm
    known = habits(entry, knobs) or Habits(2.0, 1.0, 0.0)
    if size < problem.count:
        short = batch_curvature(problem, problem.count % size or size)
        return min(0.5 / batch_curvature(problem, size), 1 / short) / known.gain
    # Half the limit never zigzags. On a round bowl it would land at once, with nothing to watch.
    safe = (0.9 if problem.model.classifies else 0.5) * min(known.limit, 2.0) / problem.steepest
    return min(safe, 0.3 / known.gain / problem.flattest_at_minimum)


def _in_own_units(problem: Problem, entry: Optimizer, reach: float) -> dict[str, float]:
    """ε and weight decay have units, and their usual values suit only data of about size 1."""
    knobs = {}
    if "eps" in entry.knobs:
        slope = min(max(reach * problem.steepest, 1e-140), 1e140)
        knobs["eps"] = entry.knobs["eps"].default * slope**entry.eps_power
    if "weight_decay" in entry.knobs:
        distance = reach * math.sqrt(problem.steepest / problem.flattest_at_minimum)
        knobs["weight_decay"] = entry.knobs["weight_decay"].default * 0.01 / distance
    return knobs


def _long_memory(entry: Optimizer, knobs: Mapping[str, float], steps: int) -> dict[str, float]:
    """A rule that divides by the size of its last few gradients gives a large one less than its
    due, and on batches comes to rest off the minimum. Remembering many more removes that bias.
    """
    names, renewals = entry.short_memory or ((), 0)
    keep = min(1 - renewals / max(steps, 1), 0.999999)
    longer = {name: max(keep, knobs[name]) for name in names}
    if entry.grows_from_eps:  # its steps grow by ε times what it forgets: keep that pace
        longer["eps"] = knobs["eps"] * (1 - knobs["rho"]) / (1 - longer["rho"])
    return longer


def _patience(
    problem: Problem,
    entry: Optimizer,
    knobs: Mapping[str, float],
    lr: float,
    size: int,
    reach: float,
) -> tuple[float, bool]:
    """Steps enough to settle, and False; or, if the budget could not hold them, a few and True."""
    affordable = BUDGET_SECONDS / step_seconds(problem, entry, size)
    per_epoch, full_batch = -(-problem.count // size), size == problem.count
    if entry.needs_hessian:
        return min(FULLY / min(lr, 1.0), GLIMPSE), False
    if problem.exact is None:
        return max(per_epoch, min(1000 * per_epoch, GLIMPSE, affordable / 10)), False
    condition = batch_curvature(problem, size) / problem.flattest_at_minimum
    if known := habits(entry, knobs):
        time = settling_time(problem, known, lr, full_batch)
    elif not entry.uses_gradient:  # each move mends one corner; it ends when they have all met
        time = 10.0 * problem.size**2
    elif entry.condition_power < 1:
        time = min(problem.size + condition**entry.condition_power, GLIMPSE / FULLY)
    else:
        time = 100 + condition
    if problem.model.classifies:  # far out, its slope is no steeper than close by
        time *= max(1.0, reach**2 * problem.steepest / 20)
    if entry.starts_plain:  # its rate, and so its stride, can grow only with the warm-up
        time = max(time, math.sqrt(reach * batch_curvature(problem, size) * max(1, per_epoch / 16)))
    if ROUGHLY * time > affordable / 2:
        return max(per_epoch, min(GLIMPSE, affordable / 10)), True
    if full_batch and (not entry.adaptive or entry.rests):
        return 4 * FULLY * time, False  # the stop rule or the budget will end it
    # These go on to the end of their plan, which must therefore fit in the budget.
    polish = 2000 if full_batch else max(2000 * per_epoch, 200_000)
    wanted = max(FULLY * time, min(polish, affordable / 100), 20 * per_epoch)
    return max(per_epoch, min(wanted, affordable / 2)), False


def _no_faster_than_needed(
    problem: Problem, entry: Optimizer, knobs: Mapping[str, float], steps: int, reach: float
) -> float:
    """With many steps to spare a lower rate gets there too, and leaves less noise."""
    if known := habits(entry, knobs):
        return FULLY / (max(steps, 1) * known.gain * problem.flattest_at_minimum)
    if entry.slows_itself:
        return math.inf
    return 3 * FULLY * reach * (problem.steepest / problem.flattest_at_minimum) / max(steps, 1)
