"""Compiled kernels on disk.

Numba's own `cache=True` will not do, in whatever folder: it raises on a damaged file, and it
watches only a kernel's own source, so it misses an edit to a function that the kernel calls.
"""

import hashlib
import inspect
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM = hashlib.sha256().digest_size

MAY_COMPILE = ContextVar("may compile", default=True)


class NotOnDisk(Exception):
    """A kernel that was called would have to be compiled first, and `MAY_COMPILE` forbids it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder


def disk_cache(function: Callable[..., Any]) -> Any:
    """Numba's cache for `function`, over a `KernelFile`. A RuntimeError if nothing is writable."""
    numbas = caching.FunctionCache(function)
    stamp, folder = fingerprint(Path(inspect.getfile(function))), Path(numbas.cache_path)
    if numba.config.CACHE_DIR and folder.is_relative_to(numba.config.CACHE_DIR):
        # Releases may share the host's folder. Elsewhere new code overwrites old.
        folder = Path(numba.config.CACHE_DIR, "descent-lab", stamp[:16])
    name = re.sub(r"[^\w.]", "", f"{function.__module__}.{function.__qualname__}")
    numbas._cache_file = KernelFile(folder / f"{name}.{sys.implementation.cache_tag}.kernel", stamp)
    return numbas


@cache
def fingerprint(source: Path) -> str:
    """A hash of all that can end up in a kernel: its file, and those of ours that it imports."""
    files, waiting = set(), {source}
    while waiting:
        files |= waiting
        waiting = {other for file in waiting for other in _read(file)[1]} - files
    return hashlib.sha256(
        b"".join([numba.__version__.encode(), *sorted(_read(file)[0] for file in files)])
    ).hexdigest()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """The hash of a source file, and the files that it imports relatively."""
    text, places = file.read_text(encoding="utf-8"), []
    for dots, module, names in _RELATIVE_IMPORT.findall(text):
        base = file.parents[len(dots) - 1].joinpath(*module.split("."))
        places += [base, *(base / name for name in re.findall(r"\w+", names))]
    candidates = (each for at in places for each in (at.with_suffix(".py"), at / "__init__.py"))
    return hashlib.sha256(text.encode()).digest(), list(filter(Path.is_file, candidates))


class KernelFile:
    """Every compiled form of one kernel, behind a checksum. A file that fails it is a miss."""

    def __init__(self, path: Path, stamp: str) -> None:
        self._path, self._stamp = path, stamp.encode()

    def load(self, key: Any) -> Any:
        form = self._forms().get(key)
        if form is None and not MAY_COMPILE.get():
            raise NotOnDisk(self._path.parent)
        return form

    def save(self, key: Any, form: Any) -> None:
        self._write(self._forms() | {key: form})

    def flush(self) -> None:
        self._write({})

    def _checksum(self, body: bytes) -> bytes:
        """It covers the stamp, so a kernel of other sources fails it too."""
        return hashlib.sha256(self._stamp + body).digest()

    def _forms(self) -> dict[Any, Any]:
        with suppress(OSError):
            content = self._path.read_bytes()
            checksum, body = content[:_CHECKSUM], content[_CHECKSUM:]
            if checksum == self._checksum(body):
                return dict(pickle.loads(body))
        return {}

    def _write(self, forms: dict[Any, Any]) -> None:
        body, draft = serialize.dumps(forms), self._path.with_suffix(f".{uuid.uuid4().hex[:8]}")
        with suppress(OSError):  # on a full disk the kernel still runs, from memory
            try:
                draft.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(self._checksum(body) + body)
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)
