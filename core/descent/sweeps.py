"""Many runs at once, keeping only how each one ended."""

import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..diagnosis.verdicts import STEP_LIMIT
from ..errors import InputError
from ..formula import Formula, parse
from ..knobs import Knob
from ..optimizers.table import LR
from ..runs import VERDICTS, Stop
from ..runtime.budget import Budget, Progress
from ..runtime.pool import POOL, THREADS
from ..schedules import Schedule
from .blocks import Block, steps_at_once
from .compiled_loop import WIDTH
from .setup import Setup, numbers

MAX_RUNS = 1_000_000
_TARGET = Knob(0.0, -1e308, 1e308)
_TURN_SECONDS = 0.05  # then the pool's threads go to whoever else is waiting for them


@dataclass(frozen=True, eq=False)
class Sweep:
    """Row i is the end of the run from `starts[i]` at `lrs[i]`, just as `descend` gives it.

    A start where the formula has no value is `left_domain` after no steps, with a loss of NaN; so
    is the loss of a run that a sweep cut short never began, whose verdict is `step_limit`.
    """

    final: np.ndarray  # (runs, dimensions)
    loss: np.ndarray
    steps: np.ndarray
    evaluations: np.ndarray
    codes: np.ndarray  # each verdict's index in `VERDICTS`
    verdicts: np.ndarray
    cut_short: bool
    arrivals: np.ndarray  # the step from which the loss stayed at `target` or better; else −1


def sweep(
    formula: str | Formula,
    starts: ArrayLike,
    lrs: ArrayLike,
    optimizer: str = "gd",
    max_steps: int = 1000,
    stop: Stop | None = None,
    *,
    knobs: Mapping[str, float] | None = None,
    schedule: Schedule | str | None = None,
    maximize: bool = False,
    noise: float = 0.0,
    seed: int = 0,
    target: float | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Run `descend` from each start at its rate. One rate, or one start, may serve for all."""
    setup = Setup.checked(optimizer, max_steps, stop, knobs, schedule, maximize, noise, seed)
    formula = parse(formula)
    target = None if target is None else _TARGET.check("target", target)
    pairs = _paired(formula, numbers("starts", starts), numbers("lrs", lrs))
    work = _Work(formula, setup, *pairs, target)
    budget = Budget(progress)
    while work.waiting:
        helpers = [POOL.submit(work.take_turn) for _ in range(min(THREADS, len(work.waiting)) - 1)]
        work.take_turn()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        if work.waiting and not budget.allows_more(1 - len(work.waiting) / work.blocks):
            break
    for first, block in work.waiting:
        if block is not None:
            work.collect(first, block)
    verdicts = np.array(VERDICTS)[work.codes]
    ends = work.final, work.loss, work.steps, work.evaluations
    return Sweep(*ends, work.codes, verdicts, budget.cut_short, work.arrivals)


def _paired(formula: Formula, starts: np.ndarray, lrs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    d = len(formula.variables)
    if starts.ndim < 2 and (d == 1 or starts.size in (0, d)):
        starts = starts.reshape(-1, d)
    if starts.ndim != 2 or starts.shape[1] != d:
        raise InputError("run.starts", variables=", ".join(formula.variables))
    if lrs.ndim > 1 or (lrs.size != len(starts) and 1 not in (lrs.size, len(starts))):
        raise InputError("run.lengths", starts=len(starts), rates=lrs.size)
    count = len(starts) if lrs.size == 1 else lrs.size
    if count > MAX_RUNS:
        raise InputError("run.too_many", count=count, limit=MAX_RUNS)
    if lrs.size:
        LR.check("lrs", lrs.min())
        LR.check("lrs", lrs.max())
    return np.broadcast_to(starts, (count, d)), np.broadcast_to(lrs, count)


class _Work:
    """The blocks that wait for a thread, and the results of those that are done."""

    def __init__(
        self,
        formula: Formula,
        setup: Setup,
        starts: np.ndarray,
        lrs: np.ndarray,
        target: float | None,
    ) -> None:
        self.setup, self.starts, self.lrs, self.target = setup, starts, lrs, target
        self.formula, n = formula, len(lrs)
        self.waiting: deque[tuple[int, Block | None]] = deque(
            (first, None) for first in range(0, n, WIDTH)
        )
        self.blocks = len(self.waiting)
        self.final, self.loss = starts.copy(), np.full(n, np.nan)
        self.steps, self.evaluations = np.zeros(n, dtype=int), np.zeros(n, dtype=int)
        self.codes = np.full(n, STEP_LIMIT, dtype=np.uint8)
        self.arrivals = np.full(n, -1)

    def take_turn(self) -> None:
        deadline = time.monotonic() + _TURN_SECONDS
        while time.monotonic() < deadline:
            first = None
            with suppress(IndexError):
                first, block = self.waiting.popleft()
            if first is None:
                return
            if block is None:
                runs = slice(first, first + WIDTH)
                block = Block(
                    self.formula, self.setup, self.starts[runs], self.lrs[runs], target=self.target
                )
            if block.advance(block.step + steps_at_once(self.setup)):
                self.collect(first, block)
            else:
                self.waiting.appendleft((first, block))

    def collect(self, first: int, block: Block) -> None:
        block.judge()
        runs = first + block["run"].astype(int)
        self.final[runs, -1], self.final[runs, 0] = block["y"], block["x"]
        self.loss[runs] = self.setup.sign * block["loss"]
        self.steps[runs] = block["steps"]
        self.evaluations[runs] = block["steps"] + block["evaluations"]
        self.codes[runs] = block["verdict"]
        self.arrivals[runs] = np.where(block["arrival"] <= block["steps"], block["arrival"], -1)
