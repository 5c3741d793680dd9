"""A typed formula, from its text to its numbers, against SymPy with `lambdify` on NumPy.

Run as `python -m benchmarks.formulas`; it needs `pip install sympy`.
"""

import itertools
import subprocess
import sys
import time

import numpy as np
import sympy

from core.formula import parse

TEXT = "(1.5 - x + x*y)**2 + (2.25 - x + x*y**2)**2 + (2.625 - x + x*y**3)**{power}"
POINTS = np.random.default_rng(0).uniform(-2, 2, (40_000, 2))

# A fresh server has imported NumPy anyway. Everything after that counts, Numba's start-up too.
FRESH = "import time, numpy; began = time.perf_counter(); {}; print(time.perf_counter() - began)"
OURS_FRESH = "from core.formula import parse; f = parse('x**2'); f.gradients([[1.0]]); f.latex"
SYMPY_FRESH = (
    "import sympy; f = sympy.sympify('x**2'); x = sympy.Symbol('x');"
    " sympy.lambdify(x, f.diff(x))(1.0); sympy.latex(f)"
)


def ours(text):
    formula = parse(text)
    return formula.gradients, (formula.latex, formula.gradient_latex)


def peer(text):
    variables, value = sympy.symbols("x y"), sympy.sympify(text)
    slopes = [value.diff(name) for name in variables]
    function = sympy.lambdify(variables, slopes, cse=True)
    return lambda points: np.column_stack(function(*points.T)), sympy.latex([value, *slopes])


def seconds(work, repeats=15):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return np.median(times)


def fresh(code):
    command = [sys.executable, "-c", FRESH.format(code)]
    return min(float(subprocess.check_output(command)) for _ in range(3))


def main():
    fast, slow = (make(TEXT.format(power=2))[0] for make in (ours, peer))
    np.testing.assert_allclose(fast(POINTS), slow(POINTS), rtol=1e-9, atol=1e-9)
    new = (TEXT.format(power=power) for power in itertools.count(3))
    rows = {
        "first formula of a process": (fresh(OURS_FRESH), fresh(SYMPY_FRESH)),
        "each new formula": (seconds(lambda: ours(next(new))), seconds(lambda: peer(next(new)))),
        "40,000 gradients": (seconds(lambda: fast(POINTS)), seconds(lambda: slow(POINTS))),
    }
    print(f"{'':28}{'ours':>12}{'SymPy':>12}{'ratio':>8}")
    for name, (mine, theirs) in rows.items():
        print(f"{name:28}{1e3 * mine:9.2f} ms{1e3 * theirs:9.2f} ms{theirs / mine:8.1f}")


if __name__ == "__main__":
    main()
