"""Scenes are made a few at a time, in the order in which they were asked for.

Threads take equal shares of Python, and lose time at every switch. Fifty scenes begun together
would all end late, and later than the last of them would have in a queue.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from core.runtime.budget import uncharged


class Turns:
    """`places` threads at a time. One that has had `longest` seconds goes on beside the others."""

    def __init__(self, places: int, longest: float) -> None:
        self._places, self._longest = places, longest
        self._ends: dict[threading.Event, float] = {}  # of the turns that are under way
        self._waiting: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def take(self) -> Iterator[None]:
        called = threading.Event()
        with self._lock:
            self._waiting.append(called)
        try:
            with uncharged():
                self._call_next()
                while not called.wait(self._longest):
                    self._call_next()
            yield
        finally:
            self._ends.pop(called, None)
            self._call_next()

    def _call_next(self) -> None:
        with self._lock:
            now = time.monotonic()
            while self._waiting and sum(end > now for end in [*self._ends.values()]) < self._places:
                called = self._waiting.popleft()
                self._ends[called] = now + self._longest
                called.set()


TURNS = Turns(places=2, longest=0.25)  # one can run Python while the other is in a kernel
