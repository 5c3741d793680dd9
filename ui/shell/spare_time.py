"""Whether the server has time for work that no one is waiting for."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_ENOUGH = 0.1  # of the most that can be saved up
_READ_EVERY = 0.1  # seconds: the CPU's clock adds up every thread, which in a full hall is slow


class SpareTime:
    """True while the process has lately been at work for less than `share` of the time.

    Work is the CPU's time or, where a host grants less than a core, the time in `at_work`.
    """

    def __init__(self, share: float, most_seconds: float) -> None:
        self._share, self._most, self._saved = share, most_seconds, most_seconds
        self._clocks = time.monotonic(), time.process_time()
        self._workers, self._worked, self._settled = 0, 0.0, time.monotonic()
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return self._settle() > _ENOUGH * self._most

    @contextmanager
    def at_work(self) -> Iterator[None]:
        self._settle(joining=1)
        try:
            yield
        finally:
            self._settle(joining=-1)

    def _settle(self, joining: int = 0) -> float:
        with self._lock:
            now, (then, used) = time.monotonic(), self._clocks
            self._worked += now - self._settled if self._workers else 0.0
            self._settled, self._workers = now, self._workers + joining
            if now - then >= _READ_EVERY:
                self._clocks = now, time.process_time()
                gained = self._share * (now - then) - max(self._clocks[1] - used, self._worked)
                self._saved, self._worked = min(max(self._saved + gained, 0.0), self._most), 0.0
            return self._saved


SPARE_TIME = SpareTime(share=0.35, most_seconds=2.0)
