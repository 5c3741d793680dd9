"""Until the kernels are compiled their source is interpreted, with the same results."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core import Stop
from core.fitting.samples.datasets import DATASETS
from core.formula import parse
from core.formula.evaluator import OPERATIONS
from core.optimizers.table import OPTIMIZERS
from core.runtime import compiling
from core.schedules import SCHEDULES

FORMULAS = [
    "x^2",
    "ln(x)",
    "tan(x)",
    "x^4 - 3x^2 + x",
    "x^2 - y^2",
    "(x + y)^2",
    "abs(x) + 9abs(y)",
    "sqrt(x) + y^2",
    "(1 - x)^2 + 100(y - x^2)^2",
    "(y - x)^2 + exp(-x)",
    "sin(3x) cos(y) + tanh(x y) / 3",
]


@contextmanager
def while_compiling():
    """Every part seems to be compiling for ever, and to wait for one is an error."""
    never_done = mock.Mock(**{"is_alive.return_value": True, "join.side_effect": AssertionError})
    before = [dict(vars(part)) for part in compiling.PARTS]
    for part in compiling.PARTS:
        vars(part).update(_compiler=never_done, _is_ready=False)
    try:
        yield
    finally:
        for part, state in zip(compiling.PARTS, before, strict=True):
            vars(part).update(state)


def both_ways(job):
    with compiling.patiently():
        compiled = job()
    with while_compiling():
        return compiled, job()


def test_every_operation_gives_the_same_bits():
    special = [0.0, -0.0, 1.0, -1.0, 800.0, -800.0, 1e6, 1e308, 5e-324, np.inf, -np.inf, np.nan]
    numbers = np.concatenate([special, np.random.default_rng(0).normal(0, 2, 300)])
    points = np.column_stack([numbers, numbers[::-1]])
    functions = OPERATIONS[OPERATIONS.index("cbrt") :]
    texts = ["x/y", "abs(x)^y", "min(x, y)", "max(x, y)", "sqrt(x) - y"]
    for formula in map(parse, texts + [f"{name}(x) + y" for name in functions]):
        np.testing.assert_array_equal(
            *both_ways(lambda f=formula: f.hessians(points)), formula.text
        )
        np.testing.assert_array_equal(*both_ways(lambda f=formula: f.values(points)), formula.text)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    formula=st.sampled_from(FORMULAS),
    start=st.lists(st.floats(0.01, 4), min_size=2, max_size=2),
    optimizer=st.sampled_from(list(OPTIMIZERS)),
    lr=st.sampled_from([1e-4, 0.01, 0.3, 1.0, 30.0]),
    max_steps=st.sampled_from([0, 1, 30, 300]),
    stop=st.sampled_from([None, Stop(), Stop(loss_change=1e-6)]),
    schedule=st.sampled_from([None, None, *SCHEDULES]),
    maximize=st.booleans(),
    noise=st.sampled_from([0.0, 0.0, 0.1]),
)
def test_a_run_is_the_same_to_the_last_bit(formula, start, **rest):
    start = start[: len(parse(formula).variables)]
    compiled, interpreted = both_ways(lambda: core.descend(formula, start, **rest))
    for name in ("path", "loss", "gradients", "rates", "inner", "evaluations", "verdict"):
        np.testing.assert_array_equal(getattr(interpreted, name), getattr(compiled, name), name)
    assert interpreted.finding.kind == compiled.finding.kind
    assert interpreted.finding.figures == compiled.finding.figures


def test_remedies_are_the_same():
    def remedies():
        return list(core.descend("x^2 + 3y^2", [1, 1], lr=0.4, max_steps=60).finding.remedies)

    compiled, interpreted = both_ways(remedies)
    assert compiled == interpreted != []


def test_a_run_goes_on_compiled_as_soon_as_it_can():
    def run():
        return core.descend("sin(3x) + y^2", [1, 1], "adam", 0.5, 5000, Stop(), noise=0.1).path

    expected = run()
    with while_compiling():
        compiler = compiling.DESCENTS._compiler
        compiler.is_alive.side_effect = lambda: compiler.is_alive.call_count < 3
        np.testing.assert_array_equal(run(), expected)


@pytest.mark.parametrize("batch_size", [None, 1, 4])
def test_a_small_least_squares_fit_differs_only_by_rounding(batch_size):
    def fitted():
        run = DATASETS["pizza"].fit(batch_size=batch_size, lr=1e-3, epochs=50).run
        return run.verdict, run.path, run.loss

    (verdict, *compiled), (same, *interpreted) = both_ways(fitted)
    assert verdict == same
    for ours, theirs in zip(compiled, interpreted, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)
