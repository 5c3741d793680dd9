"""Compiling the inner loops, and sharing the machine among those who run them."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

Progress = Callable[[float], object]

BUDGET_SECONDS = 10.0
THREADS = min(os.cpu_count() or 1, 8)

# Numba's own `parallel=True` aborts when two visitors enter it at once. Kernels release the GIL,
# so ordinary threads do the same job. A task in the pool must never wait for another one.
POOL = ThreadPoolExecutor(THREADS, thread_name_prefix="descent")

# Plain Python, so that it can be read and exported as it stands, but compiled in from elsewhere.
_PLAIN_SOURCES = ("rules.py", "searches.py", "optimizers.py")


@cache
def _fingerprint() -> bytes:
    """A hash of every file of this package that ends up in a kernel."""
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parent.rglob("*.py")):
        source = file.read_bytes()
        if file.name in _PLAIN_SOURCES or re.search(rb"@kernel\b|\bkernel\(", source):
            digest.update(source)
    return digest.digest()


class _WholePackage:
    """Numba watches only a kernel's own file, and so misses an edit to a kernel that it calls."""

    def get_source_stamp(self) -> bytes:
        return _fingerprint()

    def get_disambiguator(self) -> str:
        # One file per kernel and import name, so new code overwrites old instead of piling up.
        return str(__package__)


class _Locations(caching.CompileResultCacheImpl):
    _locator_classes = tuple(
        type(place.__name__, (_WholePackage, place), {})
        for place in (
            caching.UserProvidedCacheLocator,
            caching.InTreeCacheLocator,
            caching.UserWideCacheLocator,
        )
    )


class _Cache(caching.FunctionCache):
    _impl_class = _Locations


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on first use and keep it on disk: `@kernel` or `@kernel(fastmath=...)`.

    Division by zero gives inf or NaN, as in NumPy. A constant that a kernel reads is compiled in,
    so it must live in a file that defines a kernel, where an edit is noticed.
    """
    if function is None:
        return partial(kernel, **options)
    defaults = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**defaults | options)(function)
    with suppress(RuntimeError):  # no folder is writable: every process compiles for itself
        compiled._cache = _Cache(function)
    return compiled


class Budget:
    """The time that one run or map may take. Kernels work in slices, and ask between slices."""

    def __init__(self, progress: Progress | None = None, seconds: float | None = None) -> None:
        self._progress = progress
        self._seconds = BUDGET_SECONDS if seconds is None else seconds
        self._began: float | None = None
        self.cut_short = False

    def allows_more(self, done: float) -> bool:
        """Report the share of the work that is `done`, and say whether there is time for more.

        The clock starts at the first call, so a first slice that has to compile is not charged.
        """
        now = time.monotonic()
        if self._began is None:
            self._began = now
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
