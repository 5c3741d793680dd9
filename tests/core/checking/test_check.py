import importlib.util
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from core import InputError
from core.checking import SLIPS, check
from ui.notebook import explain

spec = importlib.util.spec_from_file_location("learner", Path(__file__).with_name("learner.py"))
learner = sys.modules["learner"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(learner)
Habits, train, printout = learner.Habits, learner.train, learner.printout

Y = [3, 4, 5, 5, 2, 4, 7, 8, 11, 8, 12, 11, 13, 13, 16, 17, 18, 17, 19, 21]
POINTS = pd.DataFrame({"x": np.arange(1.0, 21), "y": Y})
LOGISTIC_ONLY = ("signed_labels", "double_sigmoid")
UNLISTED = ["sign_of_error", "skips_first_row", "x_squared", "intercept_summed", "momentum"]
UNLISTED += ["weight_decay", "clipped", "decaying_rate"]


def checked(frame, habits, bug=None, style="numpy", **more):
    text = printout(train(frame, habits, bug), style)
    model = "logistic" if habits.logistic else "linear"
    features = list(frame.columns[:-1])
    return check(frame, "y", features, **{"lr": habits.lr, "printed": text, "model": model} | more)


def case(seed, logistic=False, **fixed):
    frame = learner.table(seed, logistic)
    return frame, *learner.habits_for(frame, seed, logistic, **fixed)


def kinds(found):
    return [finding.kind for finding in found.findings]


@pytest.mark.slow
def test_200_right_loops_are_never_accused():
    answers = []
    for seed in range(200):
        frame, habits, style = case(
            seed, seed % 5 == 4, **{"every": 1, "steps": 15} if seed % 8 else {}
        )
        answers.append(kinds(checked(frame, habits, None, style))[0])
    assert set(answers) <= {"check.right", "check.rivals", "check.too_few"}
    assert answers.count("check.right") >= 185


def is_decidable(frame, habits, style, slip):
    """From the printout and the loops in `learner` alone, never from what a check answers."""
    has_weights = style in ("numpy", "column", "tensors", "chinese", "octave")
    habits = replace(habits, dtype=np.float64)  # or rounding alone would tell loops apart
    rows = train(frame, habits, slip)

    # It has four different numbers, and one more for each unknown that has to be fitted to them.
    text = printout([(0, *row[1:]) for row in rows], style)
    numbers = set(re.findall(r"\d+\.\d+", text))
    features = frame.shape[1] - 1
    unknowns = (features + 1) * (habits.start == "random" and not has_weights)
    unknowns += features * (slip == "unshuffled_y")
    if len(numbers) < 4 + unknowns or not np.isfinite([row[1] for row in rows[:3]]).all():
        return False

    # A right loop prints other numbers. Without a loss, a summed gradient is a right loop's too.
    if printout(rows, style) == printout(train(frame, habits), style):
        return False
    if style == "column" and slip == "sum_for_mean":
        return False

    # No other slip takes the very same steps.
    def path(bug, halved):
        early = train(frame, replace(habits, steps=4, every=1, halved=halved), bug)
        return [np.append(b, w) for _, _, w, b in early]

    others = [name for name in SLIPS if name not in (slip, "loss_scale", *LOGISTIC_ONLY)]
    own = path(slip, habits.halved)
    twins = (path(other, halved) for other in others for halved in (False, True))
    return not any(np.allclose(own, twin, rtol=1e-9, atol=0) for twin in twins)


@pytest.mark.slow
def test_each_slip_is_named_first_where_the_numbers_decide():
    missed, tried = [], []
    for number, slip in enumerate(SLIPS):
        for seed in range(1000 + 10 * number, 1005 + 10 * number):
            short = {"every": 1, "steps": 15} if seed % 5 else {"start": "zeros"}
            frame, habits, style = case(seed, slip in LOGISTIC_ONLY or seed % 10 == 4, **short)
            if is_decidable(frame, habits, style, slip):
                tried.append(slip)
                if checked(frame, habits, slip, style).slips[:1] != [slip]:
                    missed.append((slip, seed))
    assert len(tried) > 70
    assert len(missed) <= 0.05 * len(tried), missed


@pytest.mark.parametrize("bug", UNLISTED)
def test_a_bug_outside_the_list_is_unexplained(bug):
    found = checked(POINTS, Habits(lr=0.002, steps=12), bug, "pytorch")
    assert (found.verdict, found.slips) == ("unexplained", [])


@pytest.mark.parametrize("slip", ["never_zeroed", "broadcast", "sign"])
def test_pytorch_s_random_start_and_four_decimals_are_enough(slip):
    habits = Habits(lr=0.001, steps=60, every=5, start="random", dtype=np.float32, from_one=True)
    assert checked(POINTS, habits, slip, "pytorch").slips[0] == slip


def test_a_logistic_loss_taken_from_the_scores_needs_no_guard_against_log_0():
    """As PyTorch's BCEWithLogitsLoss, without zero_grad: some rows soon are wrong and very sure."""
    frame = learner.table(19, logistic=True)
    X, y = np.c_[np.ones(len(frame)), learner.scaled(frame, "pandas")], frame.y.to_numpy()
    theta, total, lines = np.array([0.5, 0.6, -0.4]), 0, []
    for epoch in range(1, 251):
        scores = X @ theta
        if epoch % 5 == 0:
            lines.append(
                f"Epoch {epoch}, Loss: {np.mean(np.logaddexp(0, scores) - y * scores):.4f}"
            )
        total = total + X.T @ (learner.sigmoid(scores) - y) / len(y)
        theta = theta - 0.4 * total
    found = check(frame, "y", ["x0", "x1"], lr=0.4, printed="\n".join(lines), model="logistic")
    assert found.slips == ["never_zeroed"]


def test_a_slip_that_fits_too_few_digits_is_not_named_nor_denied():
    frame, habits, style = case(5279, logistic=True)
    found = checked(frame, habits, "assigned", style)
    assert (found.verdict, found.slips) == ("unexplained", [])
    assert "assigned" in found.findings[0].figures["slips"]


def test_a_shuffle_is_not_fitted_to_as_few_numbers_as_it_has_unknowns():
    frame, habits, style = case(20014, logistic=True)
    assert checked(frame, habits, "broadcast", style).slips in ([], ["broadcast"])


def test_the_loss_at_the_start_is_no_evidence_for_a_slip():
    frame, habits, style = case(20429, logistic=True)
    assert checked(frame, habits, "unshuffled_y", style).slips in ([], ["unshuffled_y"])


def test_bare_losses_of_every_hundredth_step_are_enough():
    frame, habits, style = case(20244, logistic=True)
    assert (style, habits.every) == ("bare", 100)
    assert checked(frame, habits, "loss_scale", style).slips == ["loss_scale"]


def test_a_long_search_reports_its_progress():
    shares = []
    checked(POINTS, Habits(lr=0.002, steps=12), "momentum", progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < 0.8 < shares[-1] <= 1


def test_the_first_step_that_differs_is_worked_out():
    parting = checked(POINTS, Habits(lr=0.001, halved=True), "never_zeroed").parting
    X = np.c_[np.ones(20), POINTS.x]
    first = 0.001 * X.T @ Y / 20  # the first step has nothing to add to yet
    gradient = X.T @ (X @ first - Y) / 20
    assert parting.step == 2
    assert parting.before == pytest.approx(first)
    assert parting.gradient == pytest.approx(gradient)
    assert parting.after == pytest.approx(first - 0.001 * gradient)
    assert parting.their_weights == pytest.approx(2 * first - 0.001 * gradient, abs=1e-7)


def test_a_right_loop_that_diverges_gets_the_usual_verdict_and_a_rate_that_works():
    found = checked(POINTS, Habits(lr=0.01))
    assert (found.verdict, found.run.verdict) == ("right", "diverged")
    assert found.run.finding.figures["limit"] == pytest.approx(0.0069315, rel=1e-4)
    rate = next(r.changes["lr"] for r in found.run.finding.remedies if r.kind.endswith("rate"))
    losses = [row[1] for row in train(POINTS, Habits(lr=rate))]
    assert losses[-1] < losses[0] / 10
    assert len(repr(found).splitlines()) <= 4


def test_the_factor_and_the_scaling_are_said_to_be_no_slips():
    found = checked(POINTS, Habits(lr=0.1, halved=True, scaling="standard"))
    assert found.findings[1].figures == {"loss": "half_mean", "gradient": "1/m"}
    assert "check.scaled_weights" in kinds(found)


def test_scikit_learn_s_penalty_is_no_slip():
    frame = learner.table(3, logistic=True)
    theirs = LogisticRegression().fit(frame[["x0"]], frame.y)
    text = f"intercept: {theirs.intercept_} coef: {theirs.coef_}"
    found = check(frame, "y", ["x0"], lr=0.001, printed=text, model="logistic")
    assert kinds(found) == ["check.sklearn_penalty"]


def test_slips_that_print_alike_are_all_named_with_what_to_print():
    found = checked(POINTS, Habits(lr=0.001), "integer_division", "coursera")
    assert found.slips[:2] == ["integer_division", "integer_weights"]
    assert found.findings[0].figures["print"] == "gradient"
    found = checked(POINTS, Habits(lr=0.0001, halved=False), "wrong_m", "coursera")
    assert found.findings[0].figures == {"slips": ["sum_for_mean", "wrong_m"], "print": "divisor"}


def test_another_rate_is_named_and_is_no_slip():
    found = checked(POINTS, Habits(lr=0.0007, steps=10), lr=0.001)
    assert (found.verdict, found.findings[1].kind) == ("unexplained", "check.other_rate")
    assert found.findings[1].figures["rate"] == 0.0007


def test_rows_shuffled_in_every_epoch_without_their_targets():
    assert checked(POINTS, Habits(lr=0.002), "reshuffled").slips == ["unshuffled_y"]


def test_a_smooth_swing_is_not_taken_for_a_shuffle():
    """From PyTorch: nn.Linear under BCEWithLogitsLoss, without zero_grad."""
    losses = [1.3675, 1.1651, 0.8444, 0.6245, 0.7036, 0.9551, 1.1615, 1.2272, 1.1346, 0.9173]
    frame = learner.table(51, logistic=True)
    found = check(frame, "y", list(frame)[:-1], lr=0.03, losses=losses, model="logistic")
    assert found.slips in ([], ["never_zeroed"])


def test_a_zigzag_that_blows_up_is_not_taken_for_a_shuffle():
    frame, habits, style = case(7056)
    assert checked(frame, habits, "intercept_summed", style).slips == []


def test_a_loop_may_update_after_every_row():
    habits = Habits(lr=0.0005, steps=8, by_row=True)
    assert "check.batches" in kinds(found := checked(POINTS, habits))
    assert found.verdict == "right"


def test_an_empty_cell_is_named_as_the_cause_of_nan():
    frame = POINTS.assign(y=POINTS.y.where(POINTS.x != 4))
    found = checked(frame, Habits(lr=0.001))
    assert (found.findings[0].kind, found.findings[0].figures["name"]) == ("check.gaps", "y")


def test_the_last_weights_alone_find_the_right_loop_and_do_not_prove_it():
    """Ng's first lab, which gives these after 10,000 steps."""
    frame = pd.DataFrame({"x": [1, 2], "y": [300, 500]})
    found = check(frame, "y", ["x"], lr=0.01, printed="w: 199.9929, b: 100.0116")
    assert found.true.path[-1] == pytest.approx([100.0116, 199.9929], abs=5e-5)
    assert (found.slips, kinds(found)) == ([], ["check.rivals"])  # other loops end there too


class Tensor:
    def __init__(self, value):
        self.value = value

    def detach(self):
        return self

    def tolist(self):
        return np.asarray(self.value).tolist()


@pytest.mark.parametrize("bug", [None, "missing_x"])
def test_kept_arrays_lists_and_tensors_serve(bug):
    rows = train(POINTS, Habits(lr=0.001), bug)
    losses, pairs = [Tensor(row[1]) for row in rows], [(w, b) for _, _, w, b in rows]
    path = np.array([np.append(b, w) for w, b in pairs])
    for kept in ({"losses": losses}, {"weights": pairs}, {"losses": losses, "weights": path}):
        assert check(POINTS, "y", ["x"], lr=0.001, **kept).slips == [bug] * bool(bug)


@pytest.mark.parametrize(
    ("gradient", "verdict", "slips"),
    [
        (lambda t, X, y: 2 / len(y) * X.T @ (X @ t - y), "right", []),
        (lambda t, X, y: X.T @ (X @ t - y), "right", []),
        (lambda t, X, y: X.T @ (y - X @ t) / len(y), "slip", ["sign"]),
        (lambda t, X, y: X.T @ (X @ t[:, None] - y) / len(y), "slip", ["broadcast"]),
        (lambda t, X, y: np.mean(X @ t - y), "slip", ["missing_x"]),
        (lambda t, X, y: X.T @ (X @ t - y) / len(y) ** 2, "slip", ["divided_twice"]),
        (lambda t, X, y: X.T @ (X @ t - y) / len(y) + 0.1 * t, "unexplained", []),
    ],
)
def test_a_gradient_function_needs_no_rate(gradient, verdict, slips):
    found = check(POINTS, "y", ["x"], gradient=gradient)
    assert (found.verdict, found.slips) == (verdict, slips)


@pytest.mark.parametrize("f", ["(x - 2.5)^2 - 1", lambda v: (v[0] - 2.5) ** 2 - 1])
def test_a_loop_on_a_function(f):
    def text(update):
        x, lines = 0.3, []
        for step in range(10):
            x = update(x, 2 * (x - 2.5))
            lines.append(f"step {step}: x = {x:.6f}, f(x) = {(x - 2.5) ** 2 - 1:.6f}")
        return "\n".join(lines)

    assert check(f, lr=0.1, printed=text(lambda x, g: x - 0.1 * g)).verdict == "right"
    assert check(f, lr=0.1, printed=text(lambda x, g: x + 0.1 * g)).slips == ["sign"]
    assert check(f, lr=0.1, printed=text(lambda x, g: x - 0.1 * g - 0.01)).verdict == "unexplained"
    assert check(f, start=[1.0], gradient=lambda v: 2 * (v - 2.5)).verdict == "right"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"lr": 0.1}, "Give what the loop printed"),
        ({"printed": "1 0.5\n2 0.4"}, "learning rate"),
        ({"lr": 0.1, "printed": "hello"}, "no loss or weight"),
        ({"lr": 0.1, "printed": b"1"}, "must be text"),
        ({"lr": -1, "losses": [1, 2]}, "lr"),
        ({"lr": 0.1, "losses": ["a"]}, "must be numbers"),
        ({"lr": 0.1, "losses": np.ones((5, 20))}, "one number for each step"),
        ({"lr": 0.1, "weights": np.ones((5, 7))}, "7 weights"),
        ({"lr": 0.1, "losses": np.ones(9), "weights": np.ones((5, 2))}, "9 losses"),
        ({"lr": 0.1, "losses": [1, 2], "start": [1]}, "2 in all"),
        ({"gradient": lambda t, X, y: X @ t - y}, r"shape \(20,\)"),
        ({"gradient": 3}, "must be a function"),
        ({"lr": 0.1, "losses": [1, 2], "model": "softmax"}, "linear or a logistic"),
    ],
)
def test_a_refusal_names_its_cause(given, said):
    with pytest.raises(InputError, match=said):
        check(POINTS, "y", ["x"], **given)


def test_a_slip_that_a_right_loop_can_mimic_from_another_start_is_not_called_right():
    """From PyTorch: nn.Linear, with targets of shape (m,) under MSELoss."""
    frame = learner.table(52)
    losses = [
        51.1879,
        45.499,
        41.2758,
        38.1389,
        35.8069,
        34.0715,
        32.7784,
        31.8133,
        31.0913,
        30.5498,
    ]
    text = "\n".join(f"Epoch {5 * i + 5}, Loss: {loss:.4f}" for i, loss in enumerate(losses))
    found = check(frame, "y", list(frame)[:-1], lr=0.0006, printed=text)
    assert "broadcast" in (found.slips or found.findings[0].figures["slips"])


def test_every_printed_digit_counts_against_a_fitted_start():
    frame, habits, style = case(40359, logistic=True)
    assert (habits.start, style) == ("random", "plain")
    found = checked(frame, habits, "not_simultaneous", style)
    assert "not_simultaneous" in (found.slips or found.findings[0].figures["slips"])


@pytest.mark.parametrize(
    ("seed", "bug", "logistic", "fixed"),
    [
        (70109, "intercept_summed", True, {}),
        (70164, "weight_decay", False, {"every": 1, "steps": 20}),
    ],
)
def test_losses_that_a_fitted_start_absorbs_prove_nothing(seed, bug, logistic, fixed):
    frame, habits, _ = case(seed, logistic, start="random", **fixed)
    assert checked(frame, habits, bug, "pytorch").verdict == "unexplained"


def test_the_weights_decide_what_the_losses_left_open():
    frame, habits, _ = case(106, every=1, steps=15)
    assert kinds(checked(frame, habits, None, "coursera")) == ["check.rivals"]
    assert checked(frame, habits, None, "numpy").verdict == "right"


@pytest.mark.parametrize("bug", [None, "no_intercept", "never_zeroed", "sign"])
def test_a_replay_that_skips_steps_ends_where_the_loop_does(bug):
    frame = learner.table(7, logistic=True)
    habits = Habits(True, lr=0.002, steps=3000, every=100, scaling="standard")
    found = checked(frame, habits, bug, "pytorch")
    assert found.slips[:1] == [bug] * bool(bug)
    assert not found.matches[0].printing_anew().wrong.any()


def test_an_intercept_that_is_printed_as_a_bare_0_is_taken_as_exact():
    x, w, lines = POINTS.x.to_numpy(), 0.37, []
    for step in range(1, 41):
        error = w * x - Y
        w -= 0.0003 * 2 * np.mean(error * x)
        if step % 4 == 0:
            lines.append(f"epoch {step} loss={np.mean(error**2):.6f} w={w:.4f} b=0")
    found = check(POINTS, "y", ["x"], lr=0.0003, printed="\n".join(lines))
    assert found.slips == ["no_intercept"]


@pytest.mark.parametrize(("weights", "targets"), [((2, 1), (20,)), ((2,), (20, 1))])
def test_the_mended_line_for_shapes_runs_whichever_of_them_is_the_column(weights, targets):
    X = np.c_[np.ones(20), POINTS.x]
    names = {"prediction": X @ np.ones(weights), "y": np.reshape(Y, targets)}
    exec(SLIPS["broadcast"].numpy.right, names)
    assert (X.T @ names["error"]).shape == weights


def test_a_wrong_derivative_is_placed_in_the_update_and_not_in_the_data():
    x, lines = 0.0, []
    for step in range(1, 11):
        x -= 0.1 * (2 * x - 3)
        lines.append(f"Iteration {step}: x = {x:.4f}, f(x) = {(x - 3) ** 2:.4f}")
    found = check("(x-3)^2", lr=0.1, printed="\n".join(lines))
    assert kinds(found)[:2] == ["check.unexplained", "check.in_the_update"]
    # From 0.3 the true slope is −5.4, which leads to 0.84.
    parting = found.parting
    assert (parting.step, *parting.after, *parting.their_weights) == pytest.approx((2, 0.84, 0.54))
    assert "0.3 − 0.1 × (−2.4) = 0.54" in explain(found)


@pytest.mark.parametrize("after", [False, True])
def test_printed_weights_are_read_in_the_order_that_gives_the_printed_loss(after):
    """The two gradients are swapped, so the other order would look more like a right loop."""
    x, w, b, lines = POINTS.x.to_numpy(), 0.0, 0.0, []
    for step in range(12):
        error, shown = w * x + b - Y, (w, b)
        w, b = w - 0.002 * 2 * error.mean(), b - 0.002 * 2 * (error * x).mean()
        shown = (w, b) if after else shown
        lines.append(f"step {step} loss={np.mean(error**2):.4f} w={shown[0]:.5f} b={shown[1]:.5f}")
    found = check(POINTS, "y", ["x"], lr=0.002, printed="\n".join(lines))
    first = [0.004 * np.mean(x * Y), 0.004 * np.mean(Y)]
    assert (found.verdict, found.parts_at) == ("unexplained", 1)
    assert found.parting.their_weights == pytest.approx(first, abs=1e-5)


def test_a_right_loop_on_one_of_the_chosen_columns_is_told_which():
    frame = POINTS.assign(other=np.cos(POINTS.x))
    text = printout(train(POINTS, Habits(lr=0.002, steps=12)), "pytorch")
    found = check(frame, "y", ["other", "x"], lr=0.002, printed=text)
    assert (kinds(found), found.findings[0].figures["names"]) == (["check.lone_feature"], ("x",))
    assert "“x” alone" in explain(found)


def test_one_wrong_part_of_a_gradient_is_named_with_its_factor():
    x, y, lines = 2.0, 1.0, []
    for step in range(10):
        lines.append(f"step {step}: theta = [{x:.6f} {y:.6f}], loss = {x * x + 3 * y * y:.6f}")
        x, y = x - 0.1 * 2 * x, y - 0.1 * 3 * y
    said = explain(check("x^2 + 3y^2", lr=0.1, printed="\n".join(lines)))
    assert "Your gradient for y is 0.5 times the true one." in said
