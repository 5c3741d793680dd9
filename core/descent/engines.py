"""The two ways to run and judge a descent, behind one face: compiled, and in plain NumPy."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..diagnosis.evidence import method_of, motion_of, solved_place
from ..diagnosis.find_minimum.place import place_of
from ..diagnosis.find_minimum.plane import point_from, search_all
from ..diagnosis.find_minimum.points import SEARCH_SECONDS, AnyLandscape, OutOfTime, Point, restore
from ..diagnosis.find_minimum.search import search_from
from ..diagnosis.verdicts import CONVERGED, UNKNOWN, Method, Place, decide, failure
from ..errors import InputError
from ..formula import DRAWN_VARIABLES, MOST_VARIABLES, Formula, parse
from ..knobs import shown
from ..runtime.budget import Budget
from ..runtime.compiling import DESCENTS
from .blocks import ALONE_AT_ONCE, Block, plane_of, steps_at_once, traits
from .endings import GOING, STOP_RULE
from .functions import DoubtedFunction, FunctionObjective
from .objective import FormulaObjective, Negated, Objective, Solved
from .plain_loop import Trace, follow
from .setup import Setup

MOST_SEARCHED = 1000  # variables; with more, one Hessian takes longer than the whole search may


class Judged(NamedTuple):
    trace: Trace  # of the descent: an ascent's losses and gradients are negated
    verdict: int
    below: int  # what lies downhill from its end
    stride: float  # the length of its last step


class Survey(NamedTuple):
    """What a search found from one point."""

    found: int
    fallen: float
    origin: Point
    bottom: Point


class CompiledEngine:
    """For a formula of one or two variables."""

    def __init__(self, formula: Formula) -> None:
        self.formula, self.variables = formula, formula.variables

    def run(self, setup: Setup, start: np.ndarray, lr: float, budget: Budget) -> Judged:
        block = Block(self.formula, setup, start[None], np.array([lr]), recorded=True)
        for until in budget.slices(setup.max_steps, first=ALONE_AT_ONCE):
            if block.advance(until):
                break
        below = block.judge()[0]
        return Judged(block.trace(), int(block["verdict"][0]), below, float(block["stride"][0]))

    def best_trial(
        self, setup: Setup, starts: np.ndarray, lrs: np.ndarray, budget: Budget
    ) -> tuple[int, int] | None:
        """Row i is a start and some rates. Of the rows that converge at all of theirs, the one
        that is quickest at its first, and its steps."""
        block = Block(self.formula, setup, starts.repeat(lrs.shape[1], axis=0), lrs.reshape(-1))
        while not block.advance(block.step + steps_at_once(setup)):
            if not budget.allows_more(1.0):
                return None
        block.judge()
        order = np.argsort(block["run"]).reshape(lrs.shape)
        works = (block["verdict"][order] == CONVERGED).all(axis=1)
        steps = np.where(works, block["steps"][order[:, 0]], np.inf)
        return (int(steps.argmin()), int(steps.min())) if works.any() else None

    def survey(self, at: np.ndarray, travel: float, sign: float) -> Survey | None:
        d = len(at)
        (search,) = DESCENTS.call(
            search_all, plane_of(self.formula, sign), np.array([complex(*at)]), np.array([travel])
        )

        def as_arrays(cells: np.ndarray) -> Point:
            at, loss, gradient, curvatures, axes = point_from(cells)
            rows = np.array([at, gradient, *axes]).view(float).reshape(4, 2)[:, :d]
            return Point(rows[0], loss, rows[1], np.array(curvatures[:d]), rows[2 : 2 + d])

        points = as_arrays(search["end"]), as_arrays(search["here"])
        return Survey(int(search["found"]), float(search["fallen"]), *points)


class PlainEngine:
    """For any objective. The search reads `searched` in its place, and is told its `shape`."""

    def __init__(
        self,
        objective: Objective,
        variables: tuple[str, ...] = (),
        searched: Objective | None = None,
        **shape: Any,
    ) -> None:
        self.objective, self.variables = objective, variables
        self._searched, self._shape = searched or objective, shape

    def facing(self, sign: float) -> Objective:
        return self.objective if sign > 0 else Negated(self.objective)

    def run(self, setup: Setup, start: np.ndarray, lr: float, budget: Budget) -> Judged:
        method = method_of(setup.optimizer, setup.knobs, setup.stop, setup.noisy)
        trace = follow(self.facing(setup.sign), start, lr, setup, budget)
        return self.judge(trace, method, setup.sign)

    def judge(self, trace: Trace, method: Method, sign: float) -> Judged:
        if trace.ending not in (GOING, STOP_RULE):
            return Judged(trace, failure(trace.ending), UNKNOWN, 0.0)
        motion, place = motion_of(trace), self._place(trace, sign)
        with np.errstate(all="ignore"):
            return Judged(trace, decide(method, motion, place), place.below, motion.stride)

    def best_trial(
        self, setup: Setup, starts: np.ndarray, lrs: np.ndarray, budget: Budget
    ) -> tuple[int, int] | None:
        """As the compiled one, but the first such row, since each trial takes its time."""

        def steps_to_converge(start: np.ndarray, lr: float) -> int | None:
            if not budget.allows_more(1.0):
                return None
            trace, verdict, _, _ = self.run(setup, start, lr, budget)
            sure = verdict == CONVERGED and not budget.cut_short
            return int(trace.step_numbers[-1]) if sure else None

        for row, (start, (lr, *others)) in enumerate(zip(starts, lrs, strict=True)):
            steps = steps_to_converge(start, lr)
            if steps is not None and all(steps_to_converge(start, r) is not None for r in others):
                return row, steps
        return None

    def survey(self, at: np.ndarray, travel: float, sign: float) -> Survey | None:
        with suppress(OutOfTime), np.errstate(all="ignore"):
            s = search_from(self._landscape(len(at), sign), at, travel)
            return Survey(s.found, s.fallen, restore(s.end), restore(s.here))
        return None

    def _landscape(self, d: int, sign: float) -> AnyLandscape:
        if d > MOST_SEARCHED:
            raise OutOfTime
        budget = Budget(seconds=SEARCH_SECONDS)
        objective = self._searched if sign > 0 else Negated(self._searched)
        return AnyLandscape(objective, d, budget=budget, **self._shape)

    def _place(self, trace: Trace, sign: float) -> Place:
        if sign > 0 and isinstance(self.objective, Solved):
            return solved_place(self.objective, trace)
        start, end = Point(trace.path[0], trace.loss[0], trace.gradients[0], (), ()), trace.path[-1]
        travel, fallen = abs(end - start.at).max(), trace.loss[0] - trace.loss[-1]
        with suppress(OutOfTime), np.errstate(all="ignore"):
            landscape = self._landscape(len(end), sign)
            return place_of(landscape, start, search_from(landscape, end, travel))
        return Place(UNKNOWN, fallen, 0.0, travel, np.inf, np.inf, 0.0, np.inf, False)


Engine = CompiledEngine | PlainEngine


def find_engine(given: Any, gradient: Any) -> Engine:
    """The faster of the two that can descend what is given."""
    if isinstance(given, str | Formula) and gradient is None:
        formula = parse(given, MOST_VARIABLES)
        if len(formula.variables) <= DRAWN_VARIABLES:
            return CompiledEngine(formula)
    return plain_engine(given, gradient)


def plain_engine(given: Any, gradient: Any) -> PlainEngine:
    """For a formula, a Python function with or without its gradient, or an objective."""
    is_formula = isinstance(given, str | Formula)
    if callable(given) and not isinstance(given, Objective):
        searched = DoubtedFunction(given, None) if gradient is None else None
        return PlainEngine(FunctionObjective(given, gradient), searched=searched)
    if not (is_formula or isinstance(given, Objective)):
        raise InputError("run.objective", value=shown(given))
    if gradient is not None:
        raise InputError("run.gradient_known")
    if not is_formula:
        return PlainEngine(given)
    formula = parse(given, MOST_VARIABLES)
    smooth, saturates = traits(formula)
    objective = FormulaObjective(formula)
    return PlainEngine(objective, formula.variables, smooth=smooth, saturates=saturates)
