"""The figures that textbooks print, through each example's own link.

Three examples run on Andrew Ng's files, which are not ours to ship. Their links are checked on
generated tables of the same shape. To check their printed figures too, set DESCENT_LAB_COURSE_FILES
to a folder that holds ex1data1.txt, ex2data1.txt and ex2data2.txt.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures

from tests.ui.your_data_page import Page
from ui.lessons import pages
from ui.lessons.examples import run, scene, settings
from ui.lessons.examples.books import BOOKS, EXAMPLES
from ui.player.payload import payload
from ui.settings import links, naming
from ui.settings.fragments import SceneLink
from ui.settings.state import State
from ui.texts import LANGUAGES, catalogue
from ui.uploads import own_file

FOLDER = os.environ.get("DESCENT_LAB_COURSE_FILES")
PRINTED = {
    "parabola": ["0.060466"],
    "small_rate": ["3.486784"],
    "large_rate": ["61.917364"],
    "local_minimum": ["-1.528166"],
    "newton": ["26.8341"],
    "newton_halved": ["7.2699"],
    "ravine": ["-0.943467", "-0.000073"],
    "ravine_diverging": ["-0.387814", "-1673.365109"],
    "momentum": ["0.007188", "0.002553"],
    "adagrad": ["-2.382563", "-0.158591"],
    "two_houses": ["100.0116", "199.9929"],
}


def runs_of(name):
    """Those of the page that the example's link opens."""
    path = EXAMPLES[name].page.replace(pages.LANDING, "")
    state = pages.state_of(SceneLink.read(f"{path}?{links.query(settings.link(name))}"))
    tracks = pages.scene_of(state).tracks
    assert not state.problems
    assert settings.link(name).keys() - {"v"} <= state.table.keys()
    return [getattr(track.subject, "run", track.subject) for track in tracks]


def shown(name, content=None, lang="en"):
    """The scene of /examples, after the upload of `content`."""
    state = State("examples", settings.SETTINGS | links.COMMON, settings.COMMANDS)
    state.open({"example": name, "lang": lang})
    naming.adopt(state)
    if content and (own := own_file.of(state)).expect("mine.txt", len(content)):
        own.transfer.add(0, content)
        own.finish()
        own_file.take_offer(state, run.accept)
    made = scene.scene(state, run.run(state))
    json.dumps(payload(made, links.options(state)), allow_nan=False)
    return made


def figures(made):
    """The book's row, ours, and the word on whether they agree."""
    book, ours = ([cell.replace("−", "-") for cell in row[1:-1]] for row in made.table["rows"])
    mark = made.table["rows"][1][-1]
    return book, ours, mark and mark["text"]


def as_file(*columns):
    rows = np.column_stack(columns).tolist()
    return "".join(",".join(f"{value:.10g}" for value in row) + "\n" for row in rows).encode()


@pytest.mark.parametrize("name", PRINTED)
def test_the_link_ends_where_the_book_does(name):
    (only,) = runs_of(name)
    for value, printed in zip(only.path[-1], PRINTED[name], strict=True):
        assert round(value, len(printed.partition(".")[2])) == float(printed)
    assert figures(shown(name)) == (PRINTED[name], PRINTED[name], "The same")


def test_the_sentences_on_where_runs_end_are_true():
    assert runs_of("newton")[0].finding.kind == "run.maximum"
    verdicts = [runs_of(name)[0].verdict for name in ("ravine_diverging", "momentum", "adagrad")]
    assert verdicts == ["diverged", "converged", "step_limit"]
    assert abs(runs_of("ravine_diverging")[0].path[-1, 0]) < abs(runs_of("ravine")[0].path[-1, 0])


def test_exact_line_search_follows_boyds_closed_form_at_right_angles():
    k, r = np.arange(11), 9 / 11
    (only,) = runs_of("line_search")
    np.testing.assert_allclose(only.path, np.column_stack([10 * r**k, (-r) ** k]), rtol=1e-9)
    printed = ["1.344306", "0.134431", "90.00"]
    assert figures(shown("line_search")) == (printed, printed, "The same")


def test_saitos_four_optimizers_follow_their_equations():
    plain, rolling, adagrad, adam = np.array([[-7.0, 2.0]] * 4)
    v = squares = m = w = 0
    for step in range(1, 31):
        slopes = np.array([plain, rolling, adagrad, adam]) * (0.1, 2)
        v, squares = 0.9 * v - 0.1 * slopes[1], squares + slopes[2] ** 2
        m, w = 0.9 * m + 0.1 * slopes[3], 0.999 * w + 0.001 * slopes[3] ** 2
        plain, rolling = plain - 0.95 * slopes[0], rolling + v
        adagrad = adagrad - 1.5 * slopes[2] / np.sqrt(squares)
        adam = adam - 0.3 * m / (1 - 0.9**step) / np.sqrt(w / (1 - 0.999**step))
    ends = [each.path[-1] for each in runs_of("four_optimizers")]
    np.testing.assert_allclose(ends, [plain, rolling, adagrad, adam], atol=1e-6)
    assert shown("four_optimizers").story[0]["text"] == "After 30 steps, AdaGrad is lowest."


def test_the_link_of_ex1_is_the_courses_loop():
    draw = np.random.default_rng(1)
    x = draw.uniform(5, 15, 97).round(4)
    y = (1.2 * x - 4 + draw.normal(0, 3, 97)).round(4)
    rows, theta = np.column_stack([np.ones(97), x]), np.zeros(2)
    for _ in range(1500):
        theta -= 0.01 * rows.T @ (rows @ theta - y) / 97
    fit = Page(as_file(x, y), **settings.link("ex1")).result.fit
    np.testing.assert_allclose(fit.run.path[-1], theta, rtol=1e-9)
    _, ours, mark = figures(shown("ex1", as_file(x, y)))
    assert ours == [f"{theta[0]:.4f}", f"{theta[1]:.4f}", f"{np.mean(y**2) / 2:.2f}"]
    assert mark == "Different"


def test_the_link_of_ex2_is_an_unpenalised_logistic_fit():
    draw = np.random.default_rng(2)
    x = draw.uniform(30, 100, (100, 2)).round(4)
    y = x.sum(axis=1) + draw.normal(0, 12, 100) > 125
    peer = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(x, y)
    theta = [*peer.intercept_, *peer.coef_[0]]
    fit = Page(as_file(x, y), **settings.link("ex2")).result.fit
    np.testing.assert_allclose(fit.run.path[-1], theta, rtol=1e-5)
    expected = [*(f"{value:.3f}" for value in theta), f"{100 * peer.score(x, y):.0f}"]
    assert figures(shown("ex2", as_file(x, y)))[1] == expected


def test_the_link_of_regularised_ex2_has_27_terms_and_the_courses_penalty():
    draw = np.random.default_rng(3)
    x = draw.uniform(-1, 1, (118, 2)).round(4)
    y = (x**2).sum(axis=1) + draw.normal(0, 0.2, 118) < 0.6
    terms = PolynomialFeatures(6, include_bias=False).fit_transform(x)
    peer = LogisticRegression(C=1, solver="newton-cholesky", tol=1e-12).fit(terms, y)  # λ = 1
    chances = peer.predict_proba(terms)[np.arange(118), y.astype(int)]
    loss = -np.log(chances).mean() + (peer.coef_**2).sum() / 236
    fit = Page(as_file(x, y), **settings.link("ex2_regularised")).result.fit
    assert (len(fit.terms), fit.run.loss[-1]) == (27, pytest.approx(loss, rel=1e-8))
    expected = [f"{loss:.4f}", f"{100 * peer.score(terms, y):.2f}"]
    assert figures(shown("ex2_regularised", as_file(x, y)))[1] == expected


@pytest.mark.skipif(not FOLDER, reason="DESCENT_LAB_COURSE_FILES names no folder")
@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("ex1", ["-3.6303", "1.1664", "32.07"]),
        ("ex2", ["-25.161", "0.206", "0.201", "89"]),
        ("ex2_regularised", ["0.5290", "83.05"]),
    ],
)
def test_the_courses_files_give_the_printed_figures(name, printed):
    content = (Path(FOLDER) / EXAMPLES[name].file.name).read_bytes()
    made = shown(name, content)
    assert figures(made) == (printed, printed, "The same")
    linked = Page(content, **settings.link(name)).result.fit
    np.testing.assert_array_equal(linked.run.path, made.tracks[0].subject.run.path)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "Upload your copy of ex2data1.txt"),
        (as_file(np.arange(9), np.arange(9) ** 2), "“mine.txt” has 9 rows and 2 columns"),
        (as_file(*np.random.default_rng(4).normal(size=(3, 100))), "classes"),
    ],
    ids=["none", "another shape", "no classes"],
)
def test_without_its_file_an_example_asks_for_it_and_claims_nothing(content, reason):
    made = shown("ex2", content)
    assert reason in made.story[0]["text"]
    assert figures(made) == (["-25.161", "0.206", "0.201", "89"], ["–"] * 4, "")
    assert len(made.controls) == len(BOOKS)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_example_is_worded_and_credited(lang):
    for name, example in EXAMPLES.items():
        assert (
            shown(name, lang=lang).intro.replace("α", "η")
            == catalogue(lang)[f"examples.{name}.watch"]
        )
        assert catalogue(lang)[f"examples.book.{example.book}.credit"]
        assert len(settings.link(name)["title"]) <= links.LONGEST["title"]
