"""The time that one action may take, and its progress."""

import math
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from numba.core import event

from ..errors import InputError
from ..knobs import shown

Progress = Callable[[float], object]
T = TypeVar("T")

BUDGET_SECONDS = 10.0
LEAST_SECONDS = 0.1  # what a run still gets when those before it have used up a shared budget


_UNCHARGED = ContextVar("uncharged seconds", default=0.0)  # each thread has its own
_PAUSES: ContextVar[tuple[float, ...]] = ContextVar("beginnings of pauses", default=())


def _now() -> float:
    """The clock of the budgets. It leaves out the time that goes on not being compiled yet."""
    return time.monotonic() - _UNCHARGED.get()


class _Pause(event.Listener):
    """Compiling a kernel, or waiting while another thread does, is never charged."""

    def on_start(self, _: Any = None) -> None:
        _PAUSES.set((*_PAUSES.get(), _now()))

    def on_end(self, _: Any = None) -> None:
        *outer, began = _PAUSES.get()
        _PAUSES.set(tuple(outer))
        _UNCHARGED.set(time.monotonic() - began)


event.register("numba:compiler_lock", _Pause())


@contextmanager
def uncharged() -> Iterator[None]:
    """No budget of this thread pays for the time inside."""
    pause = _Pause()
    pause.on_start()
    try:
        yield
    finally:
        pause.on_end()


class _SharedBudget:
    """The time that the budgets of one action draw on."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._shown = progress, 0.0
        self._began = _now()
        self.turn = 0, 1  # which of how many
        self.turn_end = BUDGET_SECONDS

    def spent(self) -> float:
        return _now() - self._began

    def report(self, done: float) -> None:
        turn, turns = self.turn
        self._shown = min(1.0, max(self._shown, (turn + done) / turns))
        if self._progress is not None:
            self._progress(self._shown)


_SHARED: ContextVar[_SharedBudget | None] = ContextVar("shared_budget", default=None)


@contextmanager
def shared_budget(progress: Progress | None = None) -> Iterator[Progress]:
    """One budget in all, in place of one each, for the calls that this thread makes inside.

    Give what it yields to each of them as `progress`. The share that it passes on never goes back.
    Inside another shared budget it is that one.
    """
    if _SHARED.get():
        yield progress or (lambda _: None)
        return
    shared = _SharedBudget(progress)
    token = _SHARED.set(shared)
    try:
        yield shared.report
    finally:
        _SHARED.reset(token)


def in_turn(items: Collection[T]) -> Iterator[T]:
    """The items. In a shared budget, the work on each gets an equal part of the time left."""
    shared = _SHARED.get() or _SharedBudget(None)
    outer = shared.turn, shared.turn_end
    (place, places), end = outer
    try:
        for turn, item in enumerate(items):
            spent = shared.spent()
            shared.turn = place * len(items) + turn, places * len(items)
            shared.turn_end = spent + (end - spent) / (len(items) - turn)
            yield item
    finally:
        shared.turn, shared.turn_end = outer


def check_progress(progress: Any) -> Progress | None:
    if progress is not None and not callable(progress):
        raise InputError("run.progress", value=shown(progress))
    return progress


class Budget:
    """The time that one run or map may take. Kernels work in slices, and ask between slices.

    Inside a shared budget it draws on that, if it reports `progress`. Work that must be finished,
    such as the replay of a run, reports none.
    """

    def __init__(self, progress: Progress | None = None, seconds: float | None = None) -> None:
        self._progress = check_progress(progress)
        self._seconds = BUDGET_SECONDS if seconds is None else seconds
        self._shared = _SHARED.get() if progress is not None else None
        self._began: float | None = None
        self.cut_short = False

    def allows_more(self, done: float) -> bool:
        """Report the share of the work that is `done`, and say whether there is time for more.

        The clock starts at the first call.
        """
        now = self._shared.spent() if self._shared else _now()
        if self._began is None:
            self._began = now
            left = self._shared.turn_end - now if self._shared else math.inf
            self._seconds = min(self._seconds, max(left, LEAST_SECONDS))
        spent = (now - self._began) / self._seconds
        self.cut_short = spent >= 1
        if self._progress is not None:
            self._progress(min(1.0, max(done, spent)))
        return not self.cut_short

    def slices(self, total: int, first: int = 1024) -> Iterator[int]:
        """Yield the count to work up to next, about 50 ms ahead, until `total` or time is up."""
        reached, size = 0, max(1, first)
        while True:
            began = time.monotonic()
            reached = min(total, reached + size)
            yield reached
            took = time.monotonic() - began
            if reached >= total or not self.allows_more(reached / total):
                return
            size = max(1, int(size * min(8.0, 0.05 / max(took, 1e-6))))
