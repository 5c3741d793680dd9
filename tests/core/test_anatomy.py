"""The inside of a step agrees with the path, and its worked lines with arithmetic."""

import re

import numpy as np
import pytest

import core
from core.optimizers.step_breakdown import anatomy
from core.optimizers.table import OPTIMIZERS

VALLEY = "(x - 1)^2 + 3(y - x^2)^2"


def value_of(expression):
    python = expression.translate(str.maketrans({"×": "*", "−": "-", "²": "**2", "^": "**"}))
    return eval(python.replace("√", "sqrt"), {"sqrt": np.sqrt, "sign": np.sign})


@pytest.mark.parametrize("more", [{}, {"noise": 0.1, "schedule": "cosine", "maximize": True}])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_parts_and_worked_lines_give_the_step(optimizer, more):
    formula = f"-({VALLEY})" if more else VALLEY
    run = core.descend(formula, [-0.5, 1], optimizer, 0.02, 12, **more)
    inside = anatomy(run)
    whole = inside.gradient_part + inside.momentum_part
    np.testing.assert_allclose(whole[:-1], np.diff(run.path, axis=0), atol=1e-14)
    assert all(np.isfinite(column).all() for column in inside.columns.values())

    numbers = inside.knobs | {name: column[7, 1] for name, column in inside.columns.items()}
    for line in inside.worked:
        filled = line.format(**{name: f"({float(value)})" for name, value in numbers.items()})
        _, working, result = filled.split(" = ")
        if not re.search("[HIB]", working):  # a line with a matrix in it is symbolic
            assert value_of(working) == pytest.approx(value_of(result), rel=1e-12)


def test_momentum_is_gamma_times_the_last_step():
    run = core.descend(VALLEY, [-0.5, 1], "momentum", 0.01, 20)
    inside = anatomy(run)
    np.testing.assert_allclose(inside.gradient_part[:-1], -0.01 * run.gradients[:-1], atol=1e-15)
    np.testing.assert_allclose(inside.momentum_part[1:-1], 0.9 * inside.step[:-2])


def test_adagrad_gives_each_coordinate_its_own_rate():
    run = core.descend(VALLEY, [-0.5, 1], "adagrad", 0.1, 20)
    rates = 0.1 / np.sqrt(np.cumsum(run.gradients**2, axis=0) + 1e-8)
    np.testing.assert_allclose(anatomy(run).rates[:-1], rates[:-1])


def test_a_thinned_record_shows_single_steps():
    inside = anatomy(core.descend("x", [0], "momentum", 0.1, 15_000))
    np.testing.assert_allclose(inside.step[1000:-1], -1)  # η / (1 − γ)
