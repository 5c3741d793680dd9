"""Makes the stops that browsers ask for: one at a time in all the server, in its spare time."""

import hashlib
import pickle
import threading
import time
from asyncio import CancelledError  # which no `except Exception` catches
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from core.runtime import compiling

from ..player import slider_values, stops
from ..scenes.scene import Spec
from ..scenes.shared_cache import SHARED
from ..settings.state import State
from .shared_scenes import key_of
from .spare_time import SPARE_TIME

# For all the stops of one slider:
MOST_SECONDS, MOST_BYTES = 3.0, 2_500_000
# For one answer. A real change's answer may have to follow it down the same line.
_BATCH_BYTES = 160_000
_BATCH_SECONDS, _BUSY_BATCH_SECONDS = 0.1, 0.008
_LOOK_UP_EVERY = 0.01  # seconds: how soon a real change is noticed

_MAKER = ThreadPoolExecutor(1, thread_name_prefix="stops")


def has_time() -> bool:
    """For stops that no one is waiting for. Until the kernels are compiled, every run is slow."""
    return bool(SPARE_TIME) and not compiling.is_busy()


class Base(NamedTuple):
    """The stop that the others differ from."""

    digest: str
    sent: bytes
    pickled: bytes


@dataclass
class Series:
    """One slider's stops, for one visitor, while the scene on show stands."""

    state: State
    view: stops.View
    player: str
    name: str  # that the slider sends to
    values: Sequence[float]
    present: float
    base: Base | None = None
    seconds: float = 0.0
    sent_bytes: int = 0
    _start: State | None = None  # the settings of the base, from which each stop is one change
    _key: bytes | None = None
    _data: Spec = field(default_factory=dict)  # the base as a payload, once a stop has been made

    @property
    def spent(self) -> bool:
        return self.seconds >= MOST_SECONDS or self.sent_bytes >= MOST_BYTES

    def batch(
        self, values: Sequence[float], urgent: bool, overtaken: Callable[[], bool]
    ) -> dict[float, bytes]:
        """Some of `values`, at once if anyone has had them made. An `urgent` first is waited for.

        The visitor's thread only waits, so it can leave for a real change at any moment.
        """
        found = dict(self._fetch(values))
        enough = values[0] in found if urgent else bool(found)
        if not enough and not overtaken() and (urgent or has_time()):
            made: dict[float, bytes] = {}
            left = threading.Event()
            job = _MAKER.submit(stops.in_wording().run, self._fill, made, values, urgent, left)
            while not (done := wait([job], _LOOK_UP_EVERY).done) and not overtaken():
                pass
            left.set()
            if done:
                job.result()
            found = made.copy() or found
        self.sent_bytes += sum(map(len, found.values()))
        return found

    def _fill(
        self,
        made: dict[float, bytes],
        values: Sequence[float],
        urgent: bool,
        left: threading.Event,
    ) -> None:
        def check() -> None:
            if left.is_set():
                raise CancelledError

        if not (spare := has_time()) and not urgent:  # those before it have used it up
            return
        began, seconds = time.process_time(), _BATCH_SECONDS if spare else _BUSY_BATCH_SECONDS
        with suppress(CancelledError), SPARE_TIME.at_work():
            check()
            for value, stop in self._fetch(values, check):
                made[value] = stop
                if left.is_set() or time.process_time() - began > seconds:
                    break
        took = time.process_time() - began
        self.seconds += took if took < stops.SLOWEST else MOST_SECONDS / 3  # most will be as slow

    def _fetch(
        self, values: Sequence[float], check: Callable[[], None] | None = None
    ) -> Iterator[tuple[float, bytes]]:
        """Up to a batch's bytes. Without `check`, only those that are made already."""
        base, room = self.base or self._find_base(check), _BATCH_BYTES
        for value in values if base else ():
            key = self._key and (self._key, base and base.digest, self.name, value)
            if (stop := _shared(key, check and partial(self._stop, value, check))) is not None:
                yield value, stop
                if (room := room - len(stop)) < 0:
                    return

    def _stop(self, value: float, check: Callable[[], None]) -> bytes:
        start, name = self._start, self.name
        assert start is not None
        assert self.base is not None
        self._data = self._data or pickle.loads(self.base.pickled)
        stop = stops.thinned(lambda at: self.view(stops.moved(start, name, value), at), check)
        return stops.compressed(self._data, stop)

    def _find_base(self, check: Callable[[], None] | None) -> Base | None:
        """At the middle of the track, which is the same for all; failing that, at the thumb."""
        for value in (self.values[len(self.values) // 2], self.present):
            start = self.state.fork()
            start.dragging = True
            start.enter({self.name: slider_values.text(value)})
            if start.problems:
                continue
            key = key_of(start, self.player)
            make = check and partial(self._base, start, check)
            base: Base | tuple[()] | None = _shared(key and (key, "base"), make, _size)
            if base is None:
                return None
            if base:
                self._start, self._key, self.base = start, key, base
                return base
        self.seconds = MOST_SECONDS
        return None

    def _base(self, start: State, check: Callable[[], None]) -> Base | tuple[()]:
        if (data := stops.thinned(partial(self.view, start), check)) is None:
            return ()
        sent = stops.compressed(None, data)
        return Base(hashlib.sha256(sent).hexdigest()[:16], sent, pickle.dumps(data))


def _size(base: Sequence[str | bytes]) -> int:
    return sum(map(len, base))


def _shared(key: Any, make: Callable[[], Any] | None, size: Callable[[Any], int] = len) -> Any:
    """With no `key` nothing is shared, and with no `make` nothing is made."""
    if make is None:
        return key and SHARED.peek(key)
    return SHARED.get(key, lambda _: make(), size=size) if key else make()
