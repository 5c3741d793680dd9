"""From a frame to coefficients, against scikit-learn and exact arithmetic."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

import core
from core.fitting import retry
from core.fitting.samples.datasets import DATASETS

HOUSES, EXAM = DATASETS["houses"].frame, DATASETS["exam"].frame
HOURS = ["study hours", "sleep hours"]
LINE = pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6], "y": [3.0, 5, 7, 9, 11, 13]})


def test_a_category_expands_in_place():
    fit = core.fit(HOUSES, "price", ["area", "district", "age"])
    assert fit.terms == ["area", "district = riverside", "district = suburb", "age"]
    x = pd.get_dummies(HOUSES, prefix_sep=" = ")[fit.terms]
    peer = LinearRegression().fit(x, HOUSES["price"])
    assert (fit.intercept, *fit.coefficients) == approx((peer.intercept_, *peer.coef_), rel=1e-8)
    assert fit.predict(HOUSES[::-1]) == approx(peer.predict(x)[::-1])
    assert fit.residuals == approx(HOUSES["price"] - peer.predict(x), abs=0.01)
    assert fit.problem.classes == {"district": ("centre", "riverside", "suburb")}
    new = {"area": [80, None], "district": [" Suburb", "centre"], "age": ["10", "10"]}
    expected = [peer.intercept_ + peer.coef_ @ [80, 0, 1, 10], np.nan]
    assert fit.predict(new) == approx(expected, nan_ok=True)
    with pytest.raises(core.InputError, match="no class “moon”"):
        fit.predict(new | {"district": ["moon", "centre"]})


def test_a_class_whose_rows_were_all_left_out_has_no_prediction():
    frame = pd.DataFrame({"kind": list("aabbc"), "y": [1, 1, 5, 5, None]})
    fit = core.fit(frame, "y", ["kind"])
    assert fit.problem.classes == {"kind": ("a", "b")}
    assert fit.predict(frame) == approx([1, 1, 5, 5, np.nan], nan_ok=True)


@pytest.mark.parametrize("scaling", ["standard", "minmax"])
def test_powers_of_a_year(scaling):
    year = np.arange(1990, 2021)
    cubic = np.polynomial.Polynomial.fromroots([1995, 2004, 2018])
    frame = pd.DataFrame({"year": year, "y": cubic(year)})
    fit = core.fit(frame, "y", ["year"], degree=3, scaling=scaling)
    assert (fit.terms, fit.run.verdict) == (["year", "year²", "year³"], "converged")
    assert (fit.intercept, *fit.coefficients) == approx(cubic.coef, rel=1e-8)
    assert fit.predict({"year": 2030}) == approx([35 * 26 * 12])
    assert fit.problem.original(fit.problem.scaled(cubic.coef)) == approx(cubic.coef)


def test_ill_conditioned_columns_and_a_tiny_coefficient():
    random = np.random.default_rng(0)
    x = np.arange(16)[:, None] * 100 + random.integers(-9, 9, (16, 5)) + 2000
    weights = [1800, -0.03125, 2, -1, 15]
    frame = pd.DataFrame(x).assign(y=x @ weights - 3e6)
    fit = core.fit(frame, "y", range(5))
    assert fit.condition_number > 1e4 and fit.run.steps > 1e5
    assert (fit.intercept, *fit.coefficients) == approx((-3e6, *weights), rel=1e-6)
    assert fit.coefficients[[0, 2, 3, 4]] == approx([1800, 2, -1, 15], rel=1e-8)
    assert "fit.nearly_collinear" in [finding.kind for finding in fit.findings]


@pytest.mark.parametrize("noise", [1.0, 0.0])
def test_a_wide_table(noise):
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 50)) + 5
    y = x @ random.normal(size=50) + noise * random.normal(size=len(x))
    fit = core.fit(pd.DataFrame(x).assign(y=y), "y", range(50))
    assert fit.coefficients == approx(LinearRegression().fit(x, y).coef_, rel=1e-8)


def test_a_model_past_the_limits_is_refused():
    cells = np.random.default_rng(0).random((120_000, 50))
    frame = pd.DataFrame(cells).assign(y=cells[:, 0] > 0.5)
    with pytest.raises(core.InputError, match="limit of 60000000 cells"):
        core.fit(frame, "y", range(50), degree=11)
    with pytest.raises(core.InputError, match="at most 288 terms"):
        core.fit(frame, "y", range(50), degree=6, model="logistic")


@pytest.mark.parametrize("noise", [1.0, 0.0])
def test_a_table_of_many_blocks(noise):
    random = np.random.default_rng(0)
    x = random.normal(size=(60_000, 4)) * [1, 1e3, 1e-3, 5] + [0, 1e6, 1, 0]
    frame = pd.DataFrame(x).assign(y=x @ [1, 1e-3, 500, -2] + noise * random.normal(size=len(x)))
    frame.loc[::7, 0] = np.nan
    fit, rest = core.fit(frame, "y", range(4)), frame.dropna()
    peer = LinearRegression(tol=1e-14).fit(rest[[0, 1, 2, 3]].to_numpy(), rest["y"])
    assert (fit.rows_used, fit.run.verdict) == (len(rest), "converged")
    assert fit.coefficients == approx(peer.coef_, rel=1e-8)


def test_ridge():
    x = StandardScaler().fit_transform(HOUSES[["area", "rooms"]])
    peer = Ridge(alpha=0.3 * len(x)).fit(x, HOUSES["price"])
    fit = core.fit(HOUSES, "price", ["area", "rooms"], l2=0.3)
    assert fit.scaled_weights == approx([peer.intercept_, *peer.coef_], rel=1e-8)
    assert fit.run.loss[-1] == approx(fit.min_loss)
    error = metrics.mean_squared_error(HOUSES["price"], peer.predict(x))
    assert fit.loss_curves[1][-1] == approx(error)


@pytest.mark.parametrize("l2", [0, 0.05])
def test_logistic_regression_with_a_test_split(l2):
    fit = core.fit(EXAM, "result", HOURS, model="logistic", l2=l2, test_share=0.3, seed=4)
    held = fit.predictions()["test"].to_numpy()
    x = StandardScaler().fit(EXAM[HOURS][~held]).transform(EXAM[HOURS])
    y = EXAM["result"] == "pass"
    strength = 1 / (2 * l2 * (~held).sum()) if l2 else np.inf
    peer = LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-14).fit(
        x[~held], y[~held]
    )
    assert (fit.positive, held.sum(), fit.rows_used) == ("pass", 36, 120)
    assert fit.scaled_weights == approx([*peer.intercept_, *peer.coef_[0]], rel=1e-8)
    assert fit.predict(EXAM) == approx(peer.predict_proba(x)[:, 1])
    log_loss = metrics.log_loss(y[held], peer.predict_proba(x[held]))
    expected = {"accuracy": peer.score(x[held], y[held]), "log_loss": log_loss}
    assert fit.metrics["test"] == approx(expected)
    assert fit.loss_curves[2][[0, -1]] == approx([np.log(2), log_loss])


def test_linear_metrics_on_both_parts():
    fit = DATASETS["houses"].fit(test_share=0.25)
    for held, part in fit.predictions().groupby("test"):
        pair = (HOUSES["price"][part.index], part["predicted"])
        expected = {"r2": metrics.r2_score(*pair), "rmse": metrics.root_mean_squared_error(*pair)}
        assert fit.metrics["test" if held else "train"] == approx(expected)
        assert fit.loss_curves[1 + held][-1] == approx(expected["rmse"] ** 2)


@pytest.mark.parametrize(
    ("no", "yes", "positive"),
    [
        (0, 1, None),
        (0.0, 1.0, "1"),
        (False, True, 1),
        (2, 4, 4.0),
        ("No", "yes ", None),
        ("否", "是", None),
        ("not fire", "fire", None),
        ("b", "A", " a"),
    ],
)
def test_ways_to_write_two_classes(no, yes, positive):
    frame = EXAM.assign(result=[yes if result == "pass" else no for result in EXAM["result"]])
    fit = core.fit(frame, "result", HOURS, model="logistic", positive=positive)
    assert fit.coefficients == approx(DATASETS["exam"].fit().coefficients)


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32", "Int64", "Float64", object, str])
@pytest.mark.parametrize("labels", [("x", "y"), (1, 0), (("a", 1), ("a", 2)), (1.5, "")])
def test_any_type_of_column_and_label(dtype, labels):
    frame = LINE.astype(int).astype(dtype).set_axis(list(labels), axis=1).set_axis(list("aabbcc"))
    fit = core.fit(frame, labels[1], [labels[0]])
    assert (fit.intercept, *fit.coefficients) == approx((1, 2))


@pytest.mark.parametrize(
    "group",
    [[False, True] * 3, pd.Categorical([3, 7] * 3, [3, 5, 7]), ["a", "B", " A", "b ", "a", "b"]],
)
def test_a_feature_of_two_classes(group):
    frame = LINE.assign(group=group, y=LINE["y"] + [0, 10] * 3)
    assert core.fit(frame, "y", ["group", "x"], degree=2).coefficients == approx(
        [10, 2, 0], abs=1e-8
    )


def test_only_gaps_in_columns_of_the_model_cost_rows():
    frame = LINE.assign(
        x=[1, np.inf, 3, None, 5, 6],
        unused=np.nan,
        empty=np.nan,
        same=[1, 1, None, 1, 1, 1],
        day=pd.date_range("2020-01-01", periods=6),
    )
    fit = core.fit(frame, "y", ["empty", "same", "x", "day"])
    assert (fit.rows_used, fit.rows_left_out.tolist()) == (4, [1, 3])
    assert fit.coefficients == approx([0, 0, 2, 0])
    assert fit.columns_left_out == {"empty": "empty", "same": "constant", "day": "date"}
    (gaps,) = (each for each in fit.findings if each.kind == "fit.missing_rows")
    assert gaps.figures == {"name": "x", "total": 6, "count": 2, "row": 2, "rows": [2, 4]}
    assert retry(fit, gaps.remedies[0].changes).rows_used == 6


@pytest.mark.parametrize("level", [0.0, 0.1, 1e9])
def test_a_constant_target(level):
    fit = core.fit(LINE.assign(y=level), "y", ["x"])
    assert fit.run.verdict == "converged"
    assert (fit.intercept, *fit.coefficients) == approx((level, 0), rel=1e-9, abs=1e-9)


def test_a_fit_does_not_see_later_edits_of_its_frame():
    frame = LINE.copy()
    fit = core.fit(frame, "y", ["x"])
    frame.loc[0, "y"] = 100
    assert fit.predictions()["actual"][0] == 3


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"frame": [1, 2]}, "fit.not_a_frame"),
        ({"frame": LINE[:0]}, "fit.too_few_rows"),
        ({"frame": LINE.assign(y=np.nan)}, "fit.too_few_rows"),
        ({"frame": LINE[["x", "x", "y"]]}, "fit.ambiguous_column"),
        ({"frame": LINE.assign(y=list("abcdef"))}, "fit.text_target"),
        ({"frame": LINE.assign(y=pd.Timestamp(0))}, "fit.date_target"),
        ({"frame": LINE.assign(x=[[1]] * 6)}, "fit.nested_cells"),
        ({"frame": LINE * 1e200}, "fit.extreme"),
        ({"frame": LINE * 1e-200}, "fit.extreme"),
        ({"frame": LINE.assign(x=[-1.7e308, 1.7e308] * 3)}, "fit.extreme"),
        ({"frame": LINE.assign(x=[1.6e308, 1.7e308] * 3)}, "fit.extreme"),
        ({"frame": LINE.assign(y=1), "model": "logistic"}, "fit.one_class"),
        ({"frame": DATASETS["noisy_line"].frame, "model": "logistic"}, "fit.many_classes"),
        ({"model": "logistic"}, "fit.which_class"),
        ({"model": "logistic", "positive": 4}, "fit.no_class"),
        ({"model": "softmax", "test_share": 0.2}, "fit.class_held_out"),
        ({"frame": LINE.assign(x=np.nan)}, "fit.only_empty"),
        ({"frame": LINE.assign(x=pd.date_range("2020", periods=6))}, "fit.only_date"),
        (
            {"frame": pd.DataFrame({"x": [f"n{i}" for i in range(60)], "y": range(60)})},
            "fit.only_text",
        ),
        ({"cross_terms": "yes"}, "fit.choice"),
        ({"target": "z"}, "fit.no_column"),
        ({"target": ["y"]}, "fit.no_column"),
        ({"features": "x"}, "fit.not_a_list"),
        ({"features": []}, "fit.no_features"),
        ({"features": ["x", "x"]}, "fit.repeated_feature"),
        ({"features": ["y"]}, "fit.target_as_feature"),
        ({"features": range(1000)}, "fit.too_many_terms"),
        ({"model": "tree"}, "fit.choice"),
        ({"loss": None}, "fit.choice"),
        ({"scaling": ["none"]}, "fit.choice"),
        ({"test_share": 0.9}, "fit.too_few_to_split"),
        ({"start": [1]}, "fit.start"),
        ({"start": [1, np.nan]}, "fit.start"),
        ({"start": "ab"}, "fit.start"),
        ({"frame": LINE * 1e90, "start": [0, 1e100]}, "fit.start_overflows"),
        ({"optimizer": "newton", "batch_size": 2}, "fit.needs_full_batch"),
        ({"progress": 1}, "run.progress"),
        ({"optimizer": "sdg"}, "run.optimizer"),
        ({"stop": 1e-8}, "run.stop"),
        ({"lr": 0}, "run.number"),
        ({"l2": -1}, "run.number"),
        *(({name: -1}, "run.whole_number") for name in ("epochs", "batch_size", "degree", "seed")),
        ({"skip_rows": [6]}, "run.whole_number"),
    ],
)
def test_refusals(changes, kind):
    with pytest.raises(core.InputError) as refusal:
        core.fit(**{"frame": LINE, "target": "y", "features": ["x"], **changes})
    assert refusal.value.kind == kind
    assert str(refusal.value)
