"""On /your_data a network is one choice beside the line."""

import json

import numpy as np
import pytest

import core
from core.fitting.samples import shapes
from tests.ui.your_data_page import HOUSES, Page, least_squares, text_of
from ui.exports import files
from ui.notebook import fit_scene
from ui.settings import links

RANDOM = np.random.default_rng(3)


def with_a_network(text=None, **link):
    page = Page(text, **link)
    page.send(page.control("hidden")["items"][1]["set"])
    assert not page.state.problems and page.result.problem.hidden
    return page


def scores(page, label):
    """The network's and the line's, as the table shows them."""
    row = next(row for row in page.scene.table["rows"] if row[0] == f"Score: {label}, test rows")
    return [float(cell.replace("−", "-")) for cell in row[1:]]


def passengers(count=600):
    """Women and children survive, unless in third class; some ages are missing."""
    sex, deck = RANDOM.choice(["male", "female"], count), RANDOM.integers(1, 4, count)
    age = RANDOM.uniform(1, 70, count).round()
    survived = ((sex == "female") | (age < 12)) & (deck < 3) ^ (RANDOM.random(count) < 0.05)
    return text_of(
        PassengerId=range(1, count + 1),
        Survived=survived.astype(int),
        Pclass=deck,
        Name=[f"Passenger, No. {n}" for n in range(count)],
        Sex=sex,
        Age=np.where(RANDOM.random(count) < 0.2, "", age.astype(str)),
    )


def flowers(columns):
    kind = np.arange(150) % 3
    sizes = {
        f"size {j}": (j + 2 * kind + RANDOM.normal(0, 0.4, 150)).round(1) for j in range(columns)
    }
    return text_of(**sizes, species=np.array(["iris", "lily", "rose"])[kind])


def test_a_network_tells_circles_apart_and_the_line_cannot():
    page = with_a_network(shapes.frame("circles").to_csv(index=False))
    network, line = scores(page, "accuracy")
    assert network > 0.95 and line < 0.75
    assert f"gets {100 * network:.3g}% of the test rows right" in page.said
    assert page.scene.story[0]["badge"]["verdict"] in ("trained", "converged")


def test_the_score_of_the_line_is_that_of_least_squares_on_the_same_rows():
    x = np.linspace(0, 6, 80)
    y = 1000 + 300 * np.sin(2 * x)
    page = with_a_network(text_of(x=x.round(4), y=y))
    design = page.result.problem.design
    intercept, slope = least_squares(y[design.train], x[design.train])
    misses = y[design.test] - intercept - slope * x[design.test]
    network, line = scores(page, "R²")
    assert line == pytest.approx(1 - (misses**2).mean() / y[design.test].var(), abs=1e-3)
    assert network > 0.9


@pytest.mark.parametrize(
    "text", [passengers(), flowers(2), flowers(4)], ids=["gaps", "two", "four"]
)
def test_tables_of_classes_need_no_options(text):
    assert scores(with_a_network(text), "accuracy")[0] > 0.85


@pytest.mark.parametrize("data", ["houses", "exam", "harvest", "boston"])
def test_each_sample_has_its_pictures_files_and_link(data):
    page = with_a_network(data=data)
    page.send({"view": "residuals", "solid": "1", "epochs": "20", "add": "momentum"})
    assert len(page.download("predictions")) == page.result.fit.rows_used + 1
    assert len(page.download("history")) == 22 and "coefficients.csv" not in page.scene.files
    assert files.answer(json.dumps({"kind": "csv"}), page.scene, page.state)["ending"] == "csv"
    again = Page(**links.parameters(page.state))
    assert np.array_equal(again.result.fit.run.path, page.result.fit.run.path)


def test_a_large_table_takes_batches_and_says_so():
    x = RANDOM.normal(size=(2, 4000)).round(3)
    page = with_a_network(text_of(a=x[0], b=x[1], y=x[0] * x[1]))
    size = page.result.fit.plan.batch_size
    assert size < 1000 and page.control("batch")["placeholder"] == str(size)


def test_the_line_comes_back_as_it_was():
    page, before = with_a_network(HOUSES), Page(HOUSES, more="1")
    page.send(page.control("hidden")["items"][0]["set"])
    assert (page.shown, page.said) == (before.shown, before.said)


@pytest.mark.parametrize("name", ["moons", "curve"])
def test_a_notebook_draws_a_network_too(name):
    frame = shapes.frame(name)
    fit = core.fit(frame, "y", [*frame][:-1], model=shapes.SHAPES[name].model, hidden=(4,))
    layer = fit_scene.builder([fit], solid=False)([fit], 1.0).panels[0].layers[-1]
    assert layer["network"]["sizes"] == (frame.shape[1] - 1, 4, 1)


def test_a_line_that_misses_offers_a_network_whose_stated_loss_is_that_of_the_table():
    page = Page(shapes.frame("xor").to_csv(index=False))
    page.press("Try a network")
    fit = page.result.fit
    assert fit.finding.figures["loss"] == pytest.approx(fit.metrics["train"]["log_loss"])
