"""The one bounded store that all visitors share. Each result is made once, however many ask."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from core.runtime.budget import Progress

T = TypeVar("T")

_SLOT_BYTES = 500  # what an entry takes beside its result
# A result that took this long may have been cut short by a busy server, and gets another try.
_SLOW_SECONDS, _SLOW_LIFE = 0.3, 60.0
# When room is made, an unused result is passed over once for each stretch of time that it took:
# a longer stretch for a large one.
_SECONDS_A_CHANCE, _SECONDS_A_BYTE, _MOST_CHANCES = 0.01, 5e-8, 4


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.value: Any = None
        self.expires = math.inf
        self.done = self.took = 0.0
        self.size = self.passed_over = 0

    @property
    def chances(self) -> float:
        return min(self.took / max(_SECONDS_A_CHANCE, self.size * _SECONDS_A_BYTE), _MOST_CHANCES)


class SharedCache:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self._bytes = most_bytes, 0
        self._slots: OrderedDict[Hashable, _Slot] = OrderedDict()
        self._lock = threading.Lock()

    def peek(self, key: Hashable) -> Any:
        """The result, if it is there already."""
        with self._lock:
            slot = self._slots.get(key)
            if slot is None or time.monotonic() > slot.expires:
                return None
            self._use(key)
            return slot.value

    def get(
        self,
        key: Hashable,
        make: Callable[[Progress], T],
        progress: Progress | None = None,
        size: Callable[[Any], int] = len,
    ) -> T:
        """The result, made now if need be. Those who wait for it see its maker's progress.

        A result of None is not kept.
        """
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._use(key)

        def report(done: float) -> None:
            slot.done = done
            if progress:
                progress(done)

        while not slot.lock.acquire(timeout=0.1):
            report(slot.done)
        try:
            if slot.value is None or time.monotonic() > slot.expires:
                began, slot.value = time.monotonic(), None
                slot.value = make(report)
                slot.took = took = time.monotonic() - began
                slot.expires = began + took + (_SLOW_LIFE if took > _SLOW_SECONDS else math.inf)
            value: T = slot.value
            return value
        finally:
            self._weigh(key, slot, _SLOT_BYTES + (0 if slot.value is None else size(slot.value)))
            slot.lock.release()

    def _use(self, key: Hashable) -> None:
        self._slots.move_to_end(key)
        self._slots[key].passed_over = 0

    def _weigh(self, key: Hashable, slot: _Slot, size: int) -> None:
        """Count `slot` at its present size, and drop the least used until all fit."""
        with self._lock:
            if self._slots.setdefault(key, slot) is slot:
                self._bytes, slot.size = self._bytes + size - slot.size, size
            while self._bytes > self._most_bytes:
                name, oldest = self._slots.popitem(last=False)
                oldest.passed_over += 1
                if oldest.passed_over <= oldest.chances:
                    self._slots[name] = oldest
                else:
                    self._bytes, oldest.size = self._bytes - oldest.size, 0


SHARED = SharedCache(96_000_000)
