"""Each sentence of the page that carries a figure, tested by doing what it says."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from tests.ui.your_data_page import AGE, AREA, HOUSES, PRICE, Page, text_of
from ui.exports.files import make
from ui.uploads import own_file

SOLD = text_of(area=AREA, age=AGE, sold=np.where(np.sin(AREA) + AREA / 900 > 3, "yes", "no"))
IRIS = load_iris()
SPECIES = IRIS.target_names[IRIS.target]
FLOWERS = text_of(**dict(zip(IRIS.feature_names, IRIS.data.T, strict=True)), species=SPECIES)


def figure(sentence, text):
    """The number that stands for # in `sentence`."""
    before, after = map(re.escape, sentence.split("#"))
    found = re.search(rf"{before}(−?\d(?:[\d,.]*\d)?(?:e−?\d+)?){after}", text)
    assert found, text
    return float(found[1].replace(",", "").replace("−", "-"))


def answers(page, sentence, column, *values):
    for value in values:
        page.send({f"ask_number:{column}": str(value)})
        yield figure(sentence, page.answer)


def columns(page, name="predictions"):
    heads, *rows = page.download(name)
    return dict(zip(heads, map(np.array, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize(("sign", "verb"), [(1, "rises"), (-1, "falls")])
def test_one_more_of_a_feature_moves_the_prediction_as_stated(sign, verb):
    page = Page(text_of(area=AREA / 1000, age=AGE, price=sign * PRICE))
    stated = figure(
        f"When area rises by 1 and the rest stay the same, the predicted price {verb} by #",
        page.said,
    )
    low, high = answers(page, "price = #", 1, 2, 3)
    assert sign * (high - low) == pytest.approx(stated, rel=1e-3)


def test_one_more_of_a_feature_multiplies_the_odds_as_stated():
    page = Page(data="exam")
    column = 1 if "When study hours" in page.said else 2
    low, high = (p / (100 - p) for p in answers(page, "a #% chance", column, 5, 6))
    assert high / low == pytest.approx(figure("multiplied by #", page.said), rel=5e-3)


@pytest.mark.parametrize("test", ["0", "0.3"])
def test_the_typical_miss_is_that_of_the_downloaded_rows(test):
    page = Page(HOUSES)
    page.send({"test": test})
    found = columns(page)
    rows = found["Test row"] == "yes" if test != "0" else slice(None)
    price, predicted = (found[name][rows].astype(float) for name in ("price", "Predicted"))
    squared = np.mean((price - predicted) ** 2)
    assert figure("typical miss is #", page.said) == pytest.approx(squared**0.5, rel=1e-3)
    assert figure("R² #", page.said) == pytest.approx(1 - squared / price.var(), abs=5e-4)


@pytest.mark.parametrize("test", ["0", "0.3"])
@pytest.mark.parametrize(("table", "target"), [(SOLD, "sold"), (FLOWERS, "species")], ids=[2, 3])
def test_the_share_of_rows_right_is_that_of_the_downloaded_classes(table, target, test):
    page = Page(table)
    page.send({"test": test})
    found = columns(page)
    rows = found["Test row"] == "yes" if test != "0" else slice(None)
    right = (found["Predicted class"] == found[target])[rows].mean()
    assert right > 0.6 and figure("gets #%", page.said) == pytest.approx(100 * right, abs=0.05)


def test_a_logistic_download_gives_the_chance_of_the_class_that_it_names():
    found = columns(Page(SOLD))
    likely = found["Chance of “yes”"].astype(float) > 0.5
    assert (found["Predicted class"] == np.where(likely, "yes", "no")).all()


def test_iris_opens_as_scikit_learns_softmax_fit():
    page = Page(FLOWERS)
    scaler = StandardScaler().fit(IRIS.data)
    strength = 1 / (2 * len(SPECIES) * page.state["l2"])
    peer = LogisticRegression(C=strength, tol=1e-10).fit(scaler.transform(IRIS.data), SPECIES)
    assert page.result.fit.run.verdict == "converged" and "3 classes of species" in page.said
    weights = columns(page, "coefficients")
    assert weights["Term"][6] == "versicolor: sepal length (cm)"
    slopes = weights["By descent (original units)"].astype(float).reshape(3, 5)[:, 1:]
    assert slopes == pytest.approx(peer.coef_ / scaler.scale_, abs=1e-3)
    assert list(columns(page, "history"))[-1] == "virginica: petal width (cm)"

    page.send({f"ask_number:{j}": str(value) for j, value in enumerate(IRIS.data[70], 1)})
    chances = peer.predict_proba(scaler.transform(IRIS.data[70:71]))[0]
    assert f"species is “{peer.classes_[chances.argmax()]}”" in page.answer
    assert figure("a #% chance", page.answer) == pytest.approx(100 * chances.max(), abs=0.05)


@pytest.mark.parametrize("features", ["3", "3,4", "1,2,3,4"])
def test_a_softmax_picture_moves_and_names_the_classes(features):
    page = Page(FLOWERS)
    page.send({"features": features, "view": "residuals"})
    panel = page.scene.panels[0]
    moving = panel.layers[0].get("weights", panel.layers[0]["x"])
    assert not np.array_equal(moving[1], moving[-1], equal_nan=True)
    assert all(name in str(panel.figure.spec) for name in IRIS.target_names)


@pytest.mark.parametrize("scaling", ["standard", "minmax", "none"])
def test_the_rate_the_limit_and_the_condition_number(scaling):
    x = np.column_stack([AREA / 1000, AGE / 10])
    page = Page(text_of(area=x[:, 0], age=x[:, 1], price=PRICE), more="1")
    page.send({"scaling": scaling})
    scaled = {"standard": (x - x.mean(0)) / x.std(0), "minmax": (x - x.min(0)) / np.ptp(x, axis=0)}
    design = np.column_stack([np.ones(30), scaled.get(scaling, x)])
    said, steps = page.said, page.result.fit.run.steps
    assert figure("condition number #", said) == pytest.approx(
        np.linalg.cond(design) ** 2, rel=5e-3
    )
    page.send({"rate:0": str(figure("the rate # was chosen", said))})
    assert page.result.fit.run.steps == pytest.approx(steps, rel=0.05, abs=2)
    limit = figure("(limit #", said)
    for share, verdict in [(0.98, "converged"), (1.02, "diverged")]:
        page.send({"rate:0": str(share * limit), "epochs": "100000"})
        assert page.result.fit.run.verdict == verdict


@pytest.mark.parametrize("table", [SOLD, FLOWERS], ids=[2, 3])
def test_a_classifiers_safe_rate_is_safe_and_the_one_called_too_large_fails(table):
    page = Page(table, more="1")
    safe = figure("is safe under #", page.said)
    page.press("Try a rate that is too large")
    assert page.result.fit.run.verdict in ("diverged", "oscillating")
    page.send({"rate:0": str(safe)})
    assert np.diff(page.result.fit.run.loss).max() <= 1e-12


def test_the_winner_of_a_race_ends_first_when_each_runs_alone():
    said = Page(data="boston", runs="gd,momentum").said
    alone = [Page(data="boston", runs=name).result.fit.run.steps for name in ("gd", "momentum")]
    assert alone[1] < alone[0] and figure("Momentum first, at step #", said) == alone[1]


def test_the_range_given_for_a_far_value_is_the_columns():
    page = Page(HOUSES)
    page.send({"ask_number:1": "90000"})
    assert f"area runs only from {AREA.min():,.0f} to {AREA.max():,.0f}" in page.answer


def test_the_picture_shows_as_many_rows_as_it_says():
    x = np.random.default_rng(0).normal(size=(3, 700))
    panel = Page(text_of(a=x[0], b=x[1], y=x.sum(axis=0))).scene.panels[0]
    assert figure("Showing # of 700 rows", panel.note) == len(panel.layers[0]["x"])


def test_a_free_text_column_cannot_be_switched_on():
    notes = [f"seen by agent {n} in {'spring' if n % 2 else 'autumn'}" for n in range(120)]
    page = Page(
        text_of(area=np.tile(AREA, 4), age=np.tile(AGE, 4), notes=notes, price=np.tile(PRICE, 4))
    )
    for change in ({"toggle": "3"}, {"choose": "3"}):
        page.send(change)
        [problem] = page.state.problems.values()
        assert "“notes”" in str(problem) and "too many different texts" in str(problem)
        assert page.control("toggle")["label"].startswith("Using 2 of 3")


def test_a_constant_column_is_not_counted_as_used():
    page = Page(text_of(ones=np.ones(30), area=AREA, price=PRICE))
    page.send({"toggle": "1"})
    assert page.control("toggle")["label"].startswith("Using 1 of 2")
    assert page.scene.table["rows"][1][0] == "ones (not used)"


def test_one_empty_target_is_named_beside_the_verdict_as_the_cause_of_nan():
    page = Page(text_of(area=AREA, price=[*PRICE[:6], "", *PRICE[7:]]))
    page.send({"scaling": "none", "rate:0": "1e-8"})
    [said] = [s["text"] for s in page.scene.story if "“price” has no usable value" in s["text"]]
    assert "NaN" in said and re.search(r"\b8\b", said)


def test_a_diverged_run_predicts_nothing():
    page = Page(HOUSES)
    page.press("Try it unscaled")
    assert page.answer == "This run diverged, so it predicts nothing."
    assert set(columns(page)["Predicted"]) == {""}
    assert [row[1] for row in page.scene.table["rows"] if "Score" in row[0]] == ["–", "–"]


def test_a_feature_with_many_gaps_keeps_its_rows_and_the_count_follows_the_choice():
    age = ["" if n % 4 == 0 else value for n, value in enumerate(AGE)]
    page = Page(text_of(area=AREA, age=age, price=PRICE))
    assert "all 30 rows" in page.said and "“age”" in page.said
    page.send({"fill_gaps": "0"})
    assert "22 rows used, 8 left out" in page.said and len(page.download("predictions")) == 23


@pytest.mark.parametrize(
    ("table", "banded"), [(HOUSES, True), (SOLD, False), (FLOWERS, False)], ids=[1, 2, 3]
)
def test_the_rate_has_bands_only_where_the_loss_is_a_parabola(table, banded):
    assert bool(Page(table).control("rate:0")["bands"]) == banded


def test_years_as_columns_open_converged():
    random = np.random.default_rng(1)
    growth = np.cumsum(random.normal(0.02, 0.01, (200, 20)), axis=1)
    cells = np.exp(random.normal(14, 2, (200, 1)) + growth).round()
    page = Page(text_of(**{f"year {2000 + j}": cells[:, j] for j in range(20)}))
    assert page.result.fit.run.verdict == "converged"


def test_where_the_page_says_that_plain_descent_is_too_slow_it_is():
    a, b, luck = np.random.default_rng(2).normal(size=(3, 5000))
    page = Page(text_of(a=a, twin=a + 0.02 * b, label=(a + b + 2 * luck > 0).astype(int)))
    assert page.result.fit.run.verdict == "converged"
    assert "Plain descent would need too many steps" in page.said
    assert page.control("rate:0")["label"].startswith("Newton")
    page.send({"runs": "gd", "epochs": "2000"})
    assert page.result.fit.run.verdict != "converged"


def test_a_training_log_gets_no_verdict_until_it_is_asked_for():
    loss = 1 / np.arange(1, 31)
    page = Page(text_of(epoch=range(1, 31), train_loss=loss, val_loss=loss + AGE / 500))
    assert [s["badge"]["verdict"] for s in page.scene.story] == ["check"]
    page.press("Fit it anyway")
    assert page.scene.story[0]["badge"]["verdict"] == "converged"


def test_every_export_of_a_softmax_fit_is_made():
    page = Page(FLOWERS)
    files = {
        kind: make({"kind": kind}, page.scene, page.state) for kind in ("csv", "html", "script")
    }
    steps = pd.read_csv(io.BytesIO(b"".join(files["csv"][1])))
    intercepts = steps.filter(like="intercept").iloc[-1]
    assert [name.split(":")[0] for name in intercepts.index] == list(IRIS.target_names)
    assert intercepts.tolist() == pytest.approx(page.result.fit.exact_intercept, rel=1e-5)
    assert b"versicolor" in files["html"][1] and files["script"][0] == "zip"


def test_the_counts_of_columns_and_of_rows_drawn():
    x = np.random.default_rng(0).normal(size=(3, 1500))
    useless = {name: np.ones(1500) for name in "abc"}
    page = Page(text_of(**useless, u=x[0], v=x[1], label=(x.sum(axis=0) > 0).astype(int)))
    assert "3 columns were left out (a, b, c)" in page.said
    assert page.control("toggle")["label"].startswith("Using 2 of 5 columns")
    page.send({"map": "1"})
    note = page.scene.panels[1].note
    assert note.startswith("3 weights") and "Drawn from 1,000 of the rows" in note
    moves = page.result.fit.run.path - page.result.fit.run.path[-1]
    sizes = np.linalg.svd(moves, compute_uv=False) ** 2
    assert figure("That is #%", note) == pytest.approx(100 * sizes[:2].sum() / sizes.sum(), abs=1)


def test_a_printout_is_not_regressed_but_sent_to_be_checked():
    page = Page("".join(f"Epoch [{i}/9], Loss: {10 / i:.4f}\n" for i in range(1, 10)))
    assert page.own.source is None
    assert own_file.why_refused(page.state).startswith("That is a loop’s output")


def test_rows_that_were_filled_can_be_left_out_and_merged_spellings_are_named():
    hours = [i if i % 4 else "" for i in range(1, 41)]
    page = Page(text_of(hours=hours, passed=["Yes", "no", "Y", "yes", "no"] * 8))
    assert "“Y” as “Yes”" in page.said and page.result.fit.rows_used == 40
    page.press("Leave those rows out")
    assert page.result.fit.rows_used == 30
