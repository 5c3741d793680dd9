"""Whether the server has time for work that no one is waiting for."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_ENOUGH = 0.1  # of the most that can be saved up


class SpareTime:
    """True while the process has lately been at work for less than `share` of the time.

    Work is the CPU's time or, where a host grants less than a core, the time in `at_work`.
    """

    def __init__(self, share: float, most_seconds: float) -> None:
        self._share, self._most, self._saved = share, most_seconds, most_seconds
        self._clocks = time.monotonic(), time.process_time()
        self._workers = 0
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
            before, self._clocks = self._clocks, (time.monotonic(), time.process_time())
            passed, cpu = (now - then for now, then in zip(self._clocks, before, strict=True))
            gained = self._share * passed - max(cpu, passed if self._workers else 0.0)
            self._saved = min(max(self._saved + gained, 0.0), self._most)
            self._workers += joining
            return self._saved


SPARE_TIME = SpareTime(share=0.6, most_seconds=2.0)
