"""Get every kernel ready before a visitor needs it: `python -m core.warmup`.

The first time, that compiles them and keeps them on disk. After that it only loads them.
"""

import sys
import threading
import time
from contextlib import suppress

from .errors import InputError
from .runtime import compiling


def _formulas() -> None:
    from .formula import parse

    parse("x^2").values([[1.0]])


def _descents() -> None:
    from .descent.single_run import descend

    list(descend("x^2", [1.0], lr=1.1).finding.remedies)


def _tables() -> None:
    from .tables import read_table

    with suppress(InputError):  # on a starved host, loading the libraries can outlast the budget
        read_table(b"a,b\n$1,x\n2,y\n", "warm.csv")


def _fits() -> None:
    from .fitting.samples.datasets import DATASETS
    from .fitting.samples.experiments import arriving_rows

    fit = DATASETS["pizza"].fit(batch_size=2, epochs=2, lr=1e-3)
    arriving_rows(fit, fit.run.step_numbers)
    list(DATASETS["exam"].fit(batch_size=2, epochs=2).run.gradients)


def _searches() -> None:
    from .fitting.samples.datasets import DATASETS

    DATASETS["pizza"].fit(optimizer="newton", epochs=2)


# In the order in which visitors meet them.
PARTS = {
    compiling.FORMULAS.name: _formulas,
    compiling.DESCENTS.name: _descents,
    compiling.FITS.name: _fits,
    "tables": _tables,
    compiling.FITS_BY_SEARCH.name: _searches,
}


def warm_up() -> None:
    """Run each part of `core` once, on a tiny problem, and wait for its kernels."""
    with compiling.patiently():
        for part in PARTS.values():
            part()


_thread = threading.Thread(target=warm_up, name="warm-up", daemon=True)
_once = threading.Lock()


def start(wait: float = 0.0) -> None:
    """Warm up in the background, once in a process.

    It waits at most `wait` seconds for kernels to load from disk, and none for them to compile.
    """
    with _once:
        if _thread.ident is None:
            _thread.start()
    end = time.monotonic() + wait
    while _thread.is_alive() and not compiling.is_busy() and time.monotonic() < end:
        _thread.join(0.02)


def is_running() -> bool:
    return _thread.is_alive() or compiling.is_busy()


def main() -> None:
    """All the parts, or those that are named."""
    for name in sys.argv[1:] or PARTS:
        began = time.monotonic()
        with compiling.patiently(here=True):
            PARTS[name]()
        print(f"{name}: ready in {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    main()
