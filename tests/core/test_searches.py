"""Backtracking, BFGS, Nelder–Mead and PyTorch's momentum, against SciPy and reference loops."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import core
from core import Stop
from core.fitting.samples.datasets import DATASETS
from core.optimizers.at_work import at_work
from core.schedules import Schedule

ROSENBROCK = "(1 - x)^2 + 100(y - x^2)^2"
CHAINED = "(1 - a)^2 + 100(b - a^2)^2 + (1 - b)^2 + 100(c - b^2)^2"
CASES = [(ROSENBROCK, [-1.2, 1.0]), (CHAINED, [-1.2, 1.0, 0.7]), (optimize.rosen, [0.3, -0.8])]
SEARCHES = ["backtracking", "bfgs", "nelder_mead"]


def slope_of(objective):
    return {"gradient": optimize.rosen_der} if callable(objective) else {}


@pytest.mark.parametrize(("objective", "start"), CASES)
def test_nelder_mead_makes_scipys_moves_at_scipys_cost(objective, start):
    first, path = np.vstack([start, start + 0.37 * np.eye(len(start))]), []
    options = {"initial_simplex": first, "maxiter": 61, "xatol": 0, "fatol": 0}
    peer = optimize.minimize(
        optimize.rosen, start, method="Nelder-Mead", options=options, callback=path.append
    )
    run = core.descend(objective, start, "nelder_mead", 0.37, 60)
    np.testing.assert_allclose(run.path[1:], path, atol=1e-9)
    assert run.evaluations == peer.nfev - 1  # SciPy counts the start
    np.testing.assert_allclose(at_work(run)[-1].simplex_after, peer.final_simplex[0], atol=1e-9)


@pytest.mark.parametrize(("objective", "start"), CASES)
def test_backtracking_matches_armijos_loop(objective, start):
    knobs = {"shrink": 0.7, "sufficient": 0.3}
    run = core.descend(
        objective, start, "backtracking", 2.0, 25, knobs=knobs, **slope_of(objective)
    )
    theta, f, count = np.array(start), optimize.rosen, 0
    for there, work in zip(run.path[1:], at_work(run), strict=True):
        g, alphas = optimize.rosen_der(theta), [2.0]
        while f(theta - alphas[-1] * g) > f(theta) - 0.3 * alphas[-1] * g @ g:
            alphas.append(0.7 * alphas[-1])
        theta, count = theta - alphas[-1] * g, count + len(alphas)
        np.testing.assert_allclose(there, theta, atol=1e-9)
        np.testing.assert_allclose(work.alphas, alphas)
        assert list(np.flatnonzero(work.losses <= work.needed)) == [work.accepted]
    assert run.evaluations == count


@pytest.mark.parametrize(("objective", "start"), CASES)
def test_bfgs_learns_scipys_matrix_and_arrives_about_as_soon(objective, start):
    run = core.descend(objective, start, "bfgs", **slope_of(objective))
    peer = optimize.minimize(optimize.rosen, start, jac=optimize.rosen_der, method="BFGS")
    assert run.verdict == "converged"
    np.testing.assert_allclose(run.path[-1], peer.x, atol=1e-4)
    assert run.steps < run.evaluations < 2 * peer.nfev

    learner = optimize.BFGS(init_scale=1.0, min_curvature=0.0)
    learner.initialize(len(start), "inv_hess")
    for i, work in enumerate(at_work(run, most=15)):
        g, after = run.gradients[i], run.gradients[i + 1]
        d = -learner.dot(g)
        np.testing.assert_allclose(work.model.level_point, run.path[i] + d, rtol=1e-6, atol=1e-9)
        np.testing.assert_allclose(work.model.hessian @ d, -g, rtol=1e-5, atol=1e-7)
        assert abs(after @ d) <= 0.9 * abs(g @ d)
        assert (work.points[work.accepted] == run.path[i + 1]).all()
        learner.update(run.path[i + 1] - run.path[i], after - g)


def test_torch_momentum_follows_pytorchs_formula_and_parts_from_ours_under_a_schedule():
    def path(optimizer, schedule):
        return core.descend("x^2", [3.0], optimizer, 0.05, 30, Stop(), schedule=schedule).path[:, 0]

    x, buffer, expected = 3.0, 0.0, [3.0]
    for t in range(30):  # as in the documentation of torch.optim.SGD, with StepLR(10, 0.1)
        buffer = 0.9 * buffer + 2 * x
        x -= 0.05 * 0.1 ** (t // 10) * buffer
        expected.append(x)
    cuts = Schedule("step", {"every": 10, "factor": 0.1})
    np.testing.assert_allclose(path("torch_momentum", cuts), expected)
    assert abs(path("momentum", cuts) - expected).max() > 0.1
    np.testing.assert_allclose(path("momentum", None), path("torch_momentum", None))


def test_a_simplex_that_collapses_short_of_the_minimum_has_stalled():
    # Beside 1e17 the losses at all its corners round to the same number.
    for stop in (None, Stop()):
        run = core.descend("x^2 + y^2 + 1e17", [1, 1], "nelder_mead", 0.1, stop=stop)
        assert (run.verdict, run.finding.kind) == ("stalled", "run.collapsed")


@pytest.mark.parametrize("optimizer", SEARCHES)
def test_to_be_caught_in_a_cusp_is_not_to_have_converged(optimizer):
    bukin = "100sqrt(abs(y - 0.01x^2)) + 0.01abs(x + 10)"  # its only minimum is (−10, 1)
    run = core.descend(bukin, [-7, 2], optimizer)
    assert abs(run.path[-1, 0] + 10) > 1
    assert run.verdict == "stalled"


def test_a_simplex_that_changes_shape_has_not_stopped():
    run = core.descend(ROSENBROCK, [-1.2, 1], "nelder_mead", stop=Stop(loss_change=1e-14))
    assert (np.diff(run.loss[:20]) == 0).any()
    assert run.verdict == "converged"
    for steps in range(1, 30):
        assert (
            core.descend(ROSENBROCK, [-1.2, 1], "nelder_mead", None, steps).verdict == "step_limit"
        )


def test_nelder_mead_needs_no_slope_and_feels_no_noise():
    from_the_top = core.descend("(x^2 - 1)^2 + (y^2 - 1)^2", [0, 0], "nelder_mead", 3.0)
    assert from_the_top.verdict == "converged"
    calm, noisy = (core.descend(ROSENBROCK, [0, 0], "nelder_mead", noise=n) for n in (0, 5))
    assert (calm.path == noisy.path).all()
    assert noisy.verdict == "converged"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    optimizer=st.sampled_from(SEARCHES),
    formula=st.sampled_from([ROSENBROCK, "abs(x) + 9abs(y)", "x*ln(x) + y^2", "sin(3x) + y^4"]),
    start=st.tuples(st.floats(0.1, 3), st.floats(-3, 3)),
    lr=st.sampled_from([1e-4, 0.3, 1.0, 1e4]),
    steps=st.sampled_from([1, 3, 40, 400]),
)
def test_a_rule_that_never_climbs_is_never_said_to_bounce(optimizer, formula, start, lr, steps):
    run = core.descend(formula, start, optimizer, lr, steps)
    assert (np.diff(run.loss) <= 1e-13 * abs(run.loss[1:])).all()
    assert run.verdict not in ("diverged", "oscillating", "left_domain", "unbounded")
    for remedy in run.finding.remedies:
        assert core.descend(**run.settings | remedy.changes).verdict == "converged"


@pytest.mark.parametrize("optimizer", [*SEARCHES, "newton"])
def test_the_work_of_an_ascent_is_in_the_functions_own_heights(optimizer):
    run = core.descend("5 - x^2 - 3y^2", [2, 1], optimizer, maximize=True)
    for work in at_work(run, most=3):
        np.testing.assert_allclose(work.losses, 5 - work.points**2 @ [1, 3])
    if optimizer == "newton":
        np.testing.assert_allclose(at_work(run)[0].model.values([[0, 0], [1, 1]]), [5, 1])


@pytest.mark.parametrize("optimizer", SEARCHES)
def test_a_fit_ends_soon_at_the_least_squares_line(optimizer):
    x = np.arange(20.0)
    y = 3 + x / 2 + np.sin(x)
    fit = core.fit(pd.DataFrame({"x": x, "y": y}), "y", ["x"], optimizer=optimizer, scaling="none")
    np.testing.assert_allclose(fit.run.path[-1], np.polyfit(x, y, 1)[::-1], rtol=1e-5)
    assert fit.run.verdict == "converged"
    assert fit.run.steps < 5000


def test_a_fit_whose_simplex_collapses_blames_no_rate_and_its_remedies_work():
    raw = {"optimizer": "nelder_mead", "scaling": "none"} | dict.fromkeys(
        ("batch_size", "lr", "epochs", "stop")
    )
    finding = DATASETS["boston"].fit(**raw).run.finding
    assert finding.kind == "fit.nothing_lower"
    verdicts = {DATASETS["boston"].fit(**raw | way.changes).run.verdict for way in finding.remedies}
    assert verdicts == {"converged"}


@pytest.mark.parametrize("optimizer", SEARCHES)
def test_what_makes_no_sense_is_refused(optimizer):
    with pytest.raises(core.InputError, match="batch"):
        DATASETS["pizza"].fit(optimizer=optimizer, batch_size=2)
    if optimizer != "backtracking":
        with pytest.raises(core.InputError, match="at most 200"):
            core.descend(lambda x: x @ x, np.ones(201), optimizer)
