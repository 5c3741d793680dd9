"""Running a kernel's own source in Python, for the time until it has been compiled.

It is a few hundred times slower, and gives the same bits unless the kernel allows `fastmath`. For
that, the function is given other globals: kernels stand for their sources, and numbers behave as
they do when compiled, where nothing raises and the C library does the elementary functions.
"""

import math
from collections.abc import Callable
from functools import cache
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from .jit import STAND_INS

_OURS = __name__.removesuffix("runtime.interpreting")


def interpret(kernel: Callable[..., Any], *arguments: Any) -> Any:
    """What `kernel(*arguments)` gives and does, with nothing compiled."""
    with np.errstate(all="ignore"):
        return _translated(kernel)(*map(_as_argument, arguments))


def _as_argument(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_argument, value))
    if isinstance(value, np.ndarray) and value.dtype.names:  # kernels read `records[i].field`
        return [SimpleNamespace(**{name: row[name] for name in value.dtype.names}) for row in value]
    return np.float64(value) if isinstance(value, float) else value


def _from_c(name: str, numpys: np.ufunc) -> Callable[..., float]:
    """NumPy's own may differ in the last digit, and `math` raises where C gives inf or NaN."""
    function = getattr(math, name)

    def quiet(*numbers: float) -> float:
        try:
            return np.float64(function(*numbers))
        except (ValueError, OverflowError):
            return numpys(*numbers)

    return quiet


_SAME_NAMES = "sqrt cbrt exp log log2 log10 log1p sin cos tan sinh cosh tanh copysign"
_NAMES = {name: name for name in _SAME_NAMES.split()}  # in `math`, and in NumPy
_NAMES |= {"pow": "power", "asin": "arcsin", "acos": "arccos", "atan": "arctan"}
_IN_MATH = {name: _from_c(name, getattr(np, other)) for name, other in _NAMES.items()}
_LIBRARIES = {
    math: SimpleNamespace(**vars(math) | _IN_MATH),
    np: SimpleNamespace(**vars(np) | {_NAMES[name]: own for name, own in _IN_MATH.items()}),
}
_BUILT_IN = {"float": np.float64, "complex": np.complex128}


class _Module:
    """One of our modules, as interpreted code sees it."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, _as_global(getattr(self._module, name)))


def _as_global(value: Any) -> Any:
    if isinstance(value, ModuleType):
        return _LIBRARIES.get(value) or _Module(value)
    if type(value) is tuple:
        return tuple(map(_as_global, value))
    if isinstance(value, np.dtype) and value.names:
        assert not any(hasattr(np.record, name) for name in value.names), "a field would be hidden"
        return np.dtype((np.record, value))
    is_ours = callable(value) and getattr(value, "__module__", "").startswith(_OURS)
    return _translated(value) if is_ours and not isinstance(value, type) else value


@cache
def _translated(function: Any) -> Callable[..., Any]:
    """The function with all that it names translated too. No kernel calls itself."""
    source = STAND_INS.get(function, getattr(function, "py_func", function))
    code, known = source.__code__, source.__globals__
    names = {name: _as_global(known[name]) for name in code.co_names if name in known}
    cells = tuple(CellType(_as_global(cell.cell_contents)) for cell in source.__closure__ or ())
    return FunctionType(code, _BUILT_IN | names, code.co_name, source.__defaults__, cells)
