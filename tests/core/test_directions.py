"""The error along a bowl's eigen-directions, against closed forms and against real runs."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import core
from core.directions import factor, fastest, formula_bowl, steps_per_decade
from core.formula import parse
from core.optimizers.table import OPTIMIZERS

VIEW = ((-3, 3), (-2, 2))
# Its Hessian is [[3, 1], [1, 3]]: curvature 2 along (1, −1), and 4 along (1, 1).
TILTED = "1.5(x - 1)^2 + (x - 1)(y + 2) + 1.5(y + 2)^2 + 7"


@pytest.mark.parametrize(("text", "maximize"), [(TILTED, False), (f"-({TILTED})", True)])
def test_a_bowl_is_taken_apart(text, maximize):
    bowl = formula_bowl(parse(text), VIEW, maximize)
    assert [*bowl.minimum, *bowl.curvatures] == pytest.approx([1, -2, 2, 4])
    assert abs(bowl.errors([[2, -3], [2, -1]])) == pytest.approx(math.sqrt(2) * np.eye(2))
    path = core.descend(text, [3, 1], lr=0.4, max_steps=9, maximize=maximize).path
    shares = bowl.errors(path) / bowl.errors(path[0])
    assert shares == pytest.approx(np.array([0.2, -0.6]) ** np.arange(10)[:, None], abs=1e-12)


@pytest.mark.parametrize(
    "text",
    ["x^2 + y^4", "x^2 - y^2", "(x + y)^2", "x^2 + y^2 + |x|", "x + y", "ln(x y)", "-x^2-y^2"],
)
def test_what_is_no_bowl(text):
    assert formula_bowl(parse(text), VIEW) is None


@given(st.floats(0.001, 5), st.floats(0, 0.99))
def test_factors_are_the_roots_of_the_characteristic_equations(rate, gamma):
    def largest_root(b, c):
        return pytest.approx(abs(np.roots([1, -b, c])).max(), abs=1e-6)

    knobs = {"gamma": gamma}
    assert factor("gd", rate / 4, 4) == pytest.approx(abs(1 - rate))
    for name in ("momentum", "torch_momentum"):
        assert factor(name, rate / 4, 4, knobs) == largest_root(1 + gamma - rate, gamma)
    ahead = (1 + gamma) * (1 - rate), gamma * (1 - rate)
    assert factor("nesterov", rate / 4, 4, knobs) == largest_root(*ahead)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_the_factor_is_one_at_the_limit_and_unknown_without_one(name):
    limit = OPTIMIZERS[name].stable_rate(3.0)
    assert factor(name, limit or 0.1, 3.0) == pytest.approx(1 if limit else np.nan, nan_ok=True)


def test_steps_per_decade():
    assert steps_per_decade([0, 0.1, 0.1**0.5, 1, 2]) == pytest.approx([0, 1, 2, np.inf, np.inf])


@pytest.mark.parametrize("condition", [1, 1.5, 12, 100, 1e4, 1e8])
def test_the_best_settings_reach_the_published_rates(condition):
    root, curvatures = math.sqrt(condition), np.array([7 / condition, 7])
    for name, known in {
        "gd": (condition - 1) / (condition + 1),
        "momentum": (root - 1) / (root + 1),
        "nesterov": 1 - 2 / math.sqrt(3 * condition + 1),
    }.items():
        best = fastest(name, curvatures)
        assert 1 - best.factor == pytest.approx(1 - known, rel=0.021)
        assert best.lr < OPTIMIZERS[name].stable_rate(7, best.knobs)
    assert fastest("adam", curvatures) is None


@pytest.mark.parametrize("name", ["gd", "momentum", "nesterov"])
def test_a_run_at_the_best_settings_shrinks_as_foretold(name):
    best = fastest(name, np.array([0.02, 2]))
    run = core.descend("x^2/100 + y^2", [1, 1], name, best.lr, 900, core.Stop(), knobs=best.knobs)
    distance = np.linalg.norm(run.path, axis=1)
    seen = (distance[800:].max() / distance[400:500].max()) ** (1 / 400)
    assert 1 - seen == pytest.approx(1 - best.factor, rel=0.03)
