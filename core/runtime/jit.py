"""Compiling the inner loops."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.extending import overload

from .kernel_cache import disk_cache

# Functions that mean something else inside a kernel, and the Python source of that meaning.
STAND_INS: dict[Any, Callable[..., Any]] = {}


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on first use and keep it on disk: `@kernel` or `@kernel(fastmath=...)`.

    Division by zero gives inf or NaN, as in NumPy. One that is `inner=True` compiles sooner, but
    only other kernels can call it.
    """
    if function is None:
        return partial(kernel, **options)
    defaults = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    defaults["no_cpython_wrapper"] = options.pop("inner", False)
    compiled = numba.njit(**defaults | options)(function)
    with suppress(RuntimeError):  # no folder is writable: every process compiles for itself
        compiled._cache = disk_cache(function)
    return compiled


def compiled_as(plain: Callable[..., Any], inline: bool = True) -> Callable[[Any], None]:
    """Where a kernel calls `plain`, it gets the decorated function, which allocates nothing."""

    def register(compiled: Callable[..., Any]) -> None:
        options = {"error_model": "numpy", "forceinline": inline, "_nrt": False}
        overload(plain, jit_options=options, strict=False)(lambda *types: compiled)
        STAND_INS[plain] = compiled

    return register
