"""The first question that is asked of a table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris

import core
from core.fitting import suggest
from core.fitting.samples.datasets import DATASETS

HOUSES = DATASETS["houses"].frame


def reasons(suggestion):
    return {f.figures["name"]: f.kind[4:].removesuffix("_column") for f in suggestion.findings}


def test_useless_columns_are_left_out_with_their_reasons():
    count = len(HOUSES)
    frame = HOUSES.assign(
        listingID=np.random.default_rng(0).permutation(count) + 5000,
        sold=pd.date_range("2020-01-01", periods=count),
        country="NL",
        street=[f"street {i}" for i in range(count)],
        notes=np.nan,
        garden=np.where(np.arange(count) % 3 == 0, HOUSES["age"] ** 2, np.nan),
        feet=HOUSES["area"] * 10.764 - 1e-3 * HOUSES["price"] / 1e5,
    ).reset_index(names="#")
    guess = suggest(frame)
    assert (guess.target, guess.model, guess.strongest) == ("price", "linear", "area")
    assert guess.features == ["area", "rooms", "age", "district"]
    assert reasons(guess) == {
        "#": "index",
        "listingID": "index",
        "sold": "date",
        "country": "constant",
        "street": "text",
        "notes": "empty",
        "garden": "gappy",
        "feet": "repeated",
    }
    assert core.fit(frame, **guess.settings).rows_used == count


def test_a_counting_column_stays_when_there_is_nothing_else():
    guess = suggest(DATASETS["twenty_points"].frame)
    assert (guess.target, guess.features, guess.findings) == ("y", ["x"], ())


def test_spellings_of_a_label_are_one_class():
    frame = pd.DataFrame({"x": [3, 1, 4, 1, 5, 9], "ok": ["Yes", "no", " yes", "NO ", "YES", "no"]})
    guess = suggest(frame)
    assert (guess.model, guess.positive, guess.classes) == ("logistic", "Yes", ("no", "Yes"))


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["Yes", "Y", "no", "N", "yes", "ｎｏ"], ("no", "Yes")),
        (["caf\u00e9", "cafe\u0301", "Ｂar", "bar", "CAF\u00c9", "bar "], ("Ｂar", "caf\u00e9")),
        (["N", "S", "Y", "N", "S", "Y"], ("N", "S", "Y")),
        (["10²", "102", "10²", "102", "10²", "102"], ("102", "10²")),
    ],
)
def test_width_unicode_form_and_initials_make_no_new_class(cells, classes):
    frame = pd.DataFrame({"x": [3, 1, 4, 1, 5, 9], "kind": cells})
    assert suggest(frame, "kind").classes == classes


def first_fit(frame):
    guess = suggest(frame)
    fit = core.fit(frame, **guess.settings)
    assert fit.run.verdict == "converged"
    return guess, fit


@pytest.mark.parametrize("names", [[0, 1, 2], ["setosa", "versicolor", "virginica"]])
def test_iris_predicts_the_species(names):
    iris = load_iris(as_frame=True)
    guess, fit = first_fit(iris.data.assign(Species=np.array(names)[iris.target]))
    assert (guess.target, guess.model, len(guess.features)) == ("Species", "softmax", 4)
    assert reasons(guess) == {"Species": "penalised"}
    assert fit.metrics["train"]["accuracy"] > 0.95


def test_with_no_names_the_id_stays_out_and_the_leading_class_is_the_target():
    tumours = load_breast_cancer()
    ids = np.random.default_rng(0).integers(800_000, 90_000_000, len(tumours.target))
    frame = pd.DataFrame(
        np.column_stack([ids, 2 + 2 * tumours.target, tumours.data[:, [0, 1, 4, 8]]])
    )
    guess, _ = first_fit(frame)
    assert (guess.target, guess.model, guess.classes) == (1, "logistic", ("2", "4"))
    assert reasons(guess) == {"0": "index"}


def test_long_whole_numbers_that_predict_are_no_id():
    frame = pd.DataFrame({"x1": HOUSES["price"], "x2": HOUSES["age"], "x3": HOUSES["area"]})
    assert suggest(frame).features == ["x1", "x2"]


def test_a_column_with_gaps_stays_and_so_do_its_rows():
    random = np.random.default_rng(1)
    age, fare = random.uniform(1, 70, 300), random.uniform(5, 90, 300)
    survived = (fare - age + 30 * random.logistic(size=300) > 0).astype(int)
    frame = pd.DataFrame(
        {
            "Survived": survived,
            "Age": np.where(random.random(300) < 0.3, np.nan, age),
            "Fare": fare,
            "class": random.choice(["First", "Second", "Third"], 300),
            "alive": np.array(["no", "yes"])[survived],
        }
    )
    guess, fit = first_fit(frame)
    assert (guess.target, guess.features) == ("Survived", ["Age", "Fare", "class"])
    assert (reasons(guess), fit.rows_used) == ({"alive": "copy"}, 300)


def test_one_column_that_splits_the_classes_is_not_hidden_by_a_penalty():
    frame = pd.DataFrame({"x": [2.0, 3, 5, 7, 8, 9], "label": [0, 0, 0, 1, 1, 1]})
    assert core.fit(frame, **suggest(frame).settings).run.verdict == "unbounded"


def test_two_points_are_a_line_and_not_two_classes():
    assert suggest(pd.DataFrame({"size": [1.0, 2.0], "price": [300, 500]})).model == "linear"


def test_a_small_table_keeps_its_columns():
    rows = [[2104, 5, 1, 45, 460], [1416, 3, 2, 40, 232], [852, 2, 1, 35, 178]]
    frame = pd.DataFrame(rows, columns=["size", "bedrooms", "floors", "age", "price"])
    assert first_fit(frame)[0].features == ["size", "bedrooms", "floors", "age"]


def test_a_category_stays_when_only_one_of_its_classes_repeats_another():
    random = np.random.default_rng(2)
    line = random.choice(["DSL", "Fibre", "None"], 200)
    support = np.where(line == "None", "No line", random.choice(["Yes", "No"], 200))
    frame = pd.DataFrame({"line": line, "support": support, "bill": random.normal(size=200)})
    assert first_fit(frame)[0].features == ["line", "support"]


def test_years_as_columns_converge():
    random = np.random.default_rng(3)
    growth = np.cumsum(random.normal(0.02, 0.02, (200, 60)), axis=1)
    frame = pd.DataFrame(np.exp(random.normal(8, 2, (200, 1)) + growth))
    guess, fit = first_fit(frame.set_axis([str(1960 + k) for k in range(60)], axis=1))
    assert guess.target == "2019"
    assert fit.metrics["train"]["r2"] > 0.99


def test_so_do_years_with_gaps_that_plain_descent_would_only_just_manage():
    random = np.random.default_rng(5)
    level, growth = random.normal(8, 2, (200, 1)), random.normal(0.02, 0.005, (200, 20))
    frame = pd.DataFrame(np.exp(level + growth.cumsum(axis=1)))
    frame = frame.mask(random.random(frame.shape) < 0.03).rename(columns=lambda k: str(1960 + k))
    assert first_fit(frame)[1].run.verdict == "converged"


def test_a_wide_table_gets_fewer_features_than_rows():
    guess = suggest(pd.DataFrame(np.random.default_rng(0).normal(size=(10, 30))))
    assert (guess.target, len(guess.features), len(guess.usable)) == (29, 5, 29)


@pytest.mark.parametrize("frame", [HOUSES[["price"]], HOUSES[:0], HOUSES[:1], pd.DataFrame()])
def test_nothing_to_fit(frame):
    with pytest.raises(core.InputError, match="needs two usable columns"):
        suggest(frame)
