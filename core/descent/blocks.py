"""A block of runs on a formula of one or two variables: the arrays that the compiled loop uses."""

from functools import lru_cache

import numpy as np

from ..diagnosis.compiled_judge import judge
from ..diagnosis.evidence import method_of, window_before
from ..diagnosis.find_minimum.plane import Plane
from ..formula import Formula, evaluator
from ..optimizers.dispatch import KNOBS
from ..optimizers.guided import state_rows
from ..runs import Stop, record_size
from ..runtime.compiling import DESCENTS
from ..schedules import MEMORY
from . import compiled_loop
from .endings import SHORTEST_WINDOW, STOP_RULE
from .plain_loop import Trace
from .setup import Setup

# The steps that a block of many runs, and a single run, always get before the budget is asked.
AT_ONCE, ALONE_AT_ONCE = 2000, 10_000
# Until the loop is compiled: the most runs of a block that do not wait for that, and the steps of
# all its runs between two looks at whether it is.
FEW_RUNS, INTERPRETED_STEPS = 32, 256

_ROWS = {name: row for row, name in enumerate(compiled_loop.LANES.names or ())}
_KINKS = {evaluator.ABS, evaluator.MIN, evaluator.MAX, evaluator.SIGN, evaluator.STEP}
_SATURATING = {
    evaluator.OPERATIONS.index(name) for name in ("exp", "tanh", "cosh", "pow", "atan", "sqrt")
}


@lru_cache(maxsize=128)
def traits(formula: Formula) -> tuple[bool, bool]:
    """Whether it is smooth, and whether it saturates: see `AnyLandscape`."""
    operations = set(formula.program.code[:, 0].tolist())
    return not operations & _KINKS, bool(operations & _SATURATING)


def plane_of(formula: Formula, sign: float) -> Plane:
    code, constants = formula.hessian_program
    return Plane(code, constants[:, None].copy(), len(formula.variables), sign, *traits(formula))


def _aligned_zeros(shape: tuple[int, int]) -> np.ndarray:
    """Zeros that begin on a line of the cache, where vector instructions are much faster."""
    size = shape[0] * shape[1]
    spare = np.zeros(size + 8)
    skipped = -spare.ctypes.data % 64 // 8
    return spare[skipped : skipped + size].reshape(shape)


def steps_at_once(setup: Setup) -> int:
    """The steps that a block of many runs takes before the budget is asked."""
    return AT_ONCE if setup.optimizer.takes_batches else AT_ONCE // 100


def _loop_settings(
    setup: Setup, d: int, unbroken: int, target: float | None
) -> compiled_loop.LoopSettings:
    # A run that nothing can stop, not even the budget, is judged by its last steps alone.
    unstoppable = setup.stop == Stop() and setup.max_steps <= unbroken and target is None
    last_windows = window_before(window_before(setup.max_steps)) - SHORTEST_WINDOW
    return compiled_loop.LoopSettings(
        d,
        setup.sign,
        setup.optimizer.code,
        state_rows(setup.optimizer, d),
        not setup.optimizer.takes_batches,
        setup.optimizer.needs_hessian,
        setup.schedule.code,
        setup.max_steps,
        setup.stop is None,
        *(setup.stop or Stop()).pack(),
        target=np.inf if target is None else setup.sign * target,
        watch_from=last_windows if unstoppable and setup.optimizer.takes_batches else 0,
        noisy=setup.noisy,
    )


class Block:
    """Up to `loop.WIDTH` runs that step together. Only one thread may use it at a time."""

    def __init__(
        self,
        formula: Formula,
        setup: Setup,
        starts: np.ndarray,
        lrs: np.ndarray,
        recorded: bool = False,
        target: float | None = None,
    ) -> None:
        self.setup, self.count = setup, len(lrs)
        self.formula, self.d = formula, len(formula.variables)
        self._plan = _loop_settings(setup, self.d, ALONE_AT_ONCE if recorded else AT_ONCE, target)
        self._plane = plane_of(formula, setup.sign)
        knobs = (*map(float, setup.knobs.values()), *[0.0] * KNOBS)[:KNOBS]
        self._knobs = knobs, setup.schedule.pack()
        self._random = np.random.default_rng(setup.seed) if setup.noisy else None

        n, d = self.count, self.d
        code, constants = self.formula.program
        self._programs = code, self._plane.code, constants[:, None].copy(), self._plane.registers
        width = n if n <= 8 else -(-n // 16) * 16 + 8  # an odd number of whole lines of the cache
        zeros = np.zeros if n <= 8 else _aligned_zeros
        self.registers = zeros((len(constants), width))
        self.registers[:] = constants[:, None]
        self.registers[:d, :n] = starts.T

        self._table = table = zeros((len(_ROWS), compiled_loop.PITCH))
        self._lanes = table.reshape(-1).view(compiled_loop.LANES)
        self["run"][:], self["lr"][:] = np.arange(n), lrs
        self._clock = np.array([n, -1, 0, 0, 0])
        kept = record_size(setup.max_steps) if recorded else 0
        slots = self._plan.slots
        self._record = np.empty((3 + (3 + slots) * d, kept))
        g, rates = zeros((2, d * width))
        if not (setup.noisy or setup.maximize):  # the rule gets the formula's gradient as it is
            g = self.registers[d + 1 : 2 * d + 1].reshape(-1)
        work = (
            self.registers.reshape(-1),
            g,
            zeros((slots, d * width)),
            rates,
            np.zeros((n, MEMORY)),
        )
        self._arrays = self._lanes, table, self._clock, self.registers, *work, self._record

    def __getitem__(self, field: str) -> np.ndarray:
        """One field of `loop.LANES`, lane by lane. The field "run" says which run is where."""
        return self._table[_ROWS[field], : self.count]

    @property
    def step(self) -> int:
        return max(int(self._clock[compiled_loop.STEP]), 0)

    def trace(self) -> Trace:
        """The record of a single run, up to the last point where all was finite."""
        lane = dict(zip(_ROWS, self._table[:, 0].tolist(), strict=True))
        d, sign, kept = self.d, self.setup.sign, self._clock[compiled_loop.KEPT]
        last = np.searchsorted(self._record[0, :kept], lane["steps"])
        point = [lane["x"], lane["y"]][:d]
        rate, loss = lane["rate" if lane["steps"] else "lr"], sign * lane["loss"]
        gradient = self.formula.gradients([point])[0]
        self._record[:, last] = 0.0
        self._record[: 3 + 2 * d, last] = lane["steps"], rate, *point, loss, *gradient
        record = self._record[:, : last + bool(kept or lane["ending"] == STOP_RULE)]
        if self.setup.maximize:
            record[2 + d : 3 + 2 * d] *= -1
        return Trace(
            path=record[2 : 2 + d].T,
            loss=record[2 + d],
            gradients=record[3 + d : 3 + 2 * d].T,
            rates=record[1],
            step_numbers=record[0].astype(int),
            ending=int(lane["ending"]),
            evaluations=int(lane["steps"] + lane["evaluations"]),
            inner=record[3 + 2 * d :]
            .reshape(1 + self._plan.slots, d, len(record.T))
            .transpose(2, 0, 1),
            landed=self.registers[:d, 0],
        )

    def advance(self, until: int) -> bool:
        """Go on to step `until`, and say whether there is nothing left to do."""
        until = min(until, self.setup.max_steps)
        noise = np.empty((0, 0))
        if self._random is not None:
            noise = self.setup.noise * self._random.standard_normal((until - self.step, self.d))
        loop = compiled_loop.advance, self._plan, self._programs, self._arrays, self._knobs
        first, many = self.step, self.count > 1 or None
        steps = INTERPRETED_STEPS // self.count if self.count <= FEW_RUNS else 0
        for end, small in DESCENTS.stretches(first, until, steps):
            if not DESCENTS.call(*loop, noise[self.step - first :], end, many, small=small):
                return True
        return until == self.setup.max_steps

    def judge(self) -> np.ndarray:
        """Fill in the field "verdict", and say what lies below the end of each run."""
        setup = self.setup
        method = method_of(setup.optimizer, setup.knobs, setup.stop, setup.noisy)
        evidence = method, self._plane, self._lanes, self.count
        return DESCENTS.call(judge, *evidence, small=self.count <= FEW_RUNS)
