"""Kernels that are not on disk yet compile in a process of their own, while small jobs go ahead.

A thread would not do: the compiler holds the GIL, and cannot be stopped safely at exit. The other
process is left to finish if this one ends first, so that the next finds the kernels on disk.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numba

from .budget import uncharged
from .interpreting import interpret
from .kernel_cache import MAY_COMPILE, NotOnDisk

_PACKAGE = __name__.removesuffix(".runtime.compiling")
MOST_STRETCHES = 100  # of one run, which take a second or two
_NICENESS = 5  # on one core, the visitors get three quarters of it

_WAY = ContextVar("what to do without a kernel", default="interpret")
_one_at_a_time = threading.Lock()  # each takes a few hundred megabytes


class Part:
    """Kernels that compile together. `warmup` runs them all under the same name."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._compiler: threading.Thread | None = None
        self._is_ready, self._starting = False, threading.Lock()

    def call(self, kernel: Callable[..., Any], *arguments: Any, small: bool = True) -> Any:
        """`kernel(*arguments)`. Until it is compiled, a `small` job is interpreted; others wait."""
        if self._compiler is None and _WAY.get() != "here":
            token = MAY_COMPILE.set(False)
            try:
                result = kernel(*arguments)
                self._is_ready = True
                return result
            except NotOnDisk as missing:
                self._begin(missing.folder)
            finally:
                MAY_COMPILE.reset(token)
        if self.is_compiling():
            with uncharged():  # or a run would be cut short that otherwise is not
                if small and _WAY.get() == "interpret":
                    return interpret(kernel, *arguments)
                self.wait()
        self._is_ready = True
        return kernel(*arguments)  # if the other process failed, this one compiles

    def stretches(self, reached: int, until: int, steps: int) -> Iterator[tuple[int, bool]]:
        """For a loop that can pause: how far to go next, and whether that job is `small`.

        Until it is compiled it goes so many `steps` at a time, and then all the way. A run that
        turns out long waits, and leaves the processor to the compiler.
        """
        most = MOST_STRETCHES * steps
        while not self._is_ready and reached + steps < min(until, most):
            reached += steps
            yield reached, True
        yield until, steps > 0 and until <= most

    def is_compiling(self) -> bool:
        return self._compiler is not None and self._compiler.is_alive()

    def wait(self) -> None:
        if self._compiler is not None:
            self._compiler.join()

    def _begin(self, folder: Path) -> None:
        with self._starting:
            if self._compiler is None:
                thread = threading.Thread(target=_compile, args=(self.name, folder), daemon=True)
                thread.start()
                self._compiler, self._is_ready = thread, False


FORMULAS, DESCENTS, FITS, FITS_BY_SEARCH = PARTS = tuple(
    map(Part, ("formulas", "descents", "fits", "fits by search"))
)


def is_busy() -> bool:
    return any(part.is_compiling() for part in PARTS)


@contextmanager
def patiently(here: bool = False) -> Iterator[None]:
    """Inside, this thread interprets nothing. It waits for kernels, or compiles them `here`."""
    token = _WAY.set("here" if here else "wait")
    try:
        yield
    finally:
        _WAY.reset(token)


def _compile(name: str, folder: Path) -> None:
    root = Path(__file__).parents[__name__.count(".")]
    places = os.pathsep.join(map(str, [root, *filter(None, sys.path)]))
    settings = {"PYTHONPATH": places, "NUMBA_CACHE_DIR": numba.config.CACHE_DIR}
    command = [sys.executable or "", "-P", "-m", f"{_PACKAGE}.warmup", name]
    how: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    how["env"] = os.environ | settings
    with _one_at_a_time, suppress(OSError, RuntimeError):  # the latter while Python shuts down
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "compiling.lock").open("w") as lock:
            if sys.platform == "win32":
                child = subprocess.Popen(command, **how)
            else:  # many scripts may start at once. The lock goes with the process that compiles
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_EX)
                child = subprocess.Popen(command, pass_fds=[lock.fileno()], **how)
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + _NICENESS)
            child.wait()
