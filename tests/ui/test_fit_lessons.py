"""The three lessons on fitting, without a browser."""

import json

import numpy as np
import pandas as pd
import pytest

from core import fitting
from core.fitting.samples import experiments
from core.fitting.samples.datasets import DATASETS
from core.optimizers.table import OPTIMIZERS
from tests.ui.lessons import lesson_of
from ui import texts
from ui.scenes import fit_panels
from ui.settings import links
from ui.settings.state import State

scaling = lesson_of("scaling")
batches = lesson_of("batches")
regression = lesson_of("regression")

PAGES = {
    "regression": (regression, regression),
    "scaling": (scaling, scaling),
    "batches": (batches, batches),
}
PIZZA_X, PIZZA_Y = np.array([6, 8, 10, 14, 18]), np.array([7, 9, 13, 17.5, 18])


class Visit:
    """A page, opened by a link, with the result and the scene that it shows."""

    def __init__(self, page, **link):
        self.setup, self.picture = PAGES[page]
        self.state = State(page, self.setup.SETTINGS | links.COMMON, self.setup.COMMANDS)
        self.state.open(link)
        self.draw()

    def draw(self):
        self.result = self.state.attempt(self.setup.run)
        self.scene = self.picture.scene(self.state, self.result)
        self.packed = json.dumps(self.scene.pack(), ensure_ascii=False, allow_nan=False)
        return self

    def send(self, changes):
        self.state.enter(changes)
        return self.draw()

    def guess(self, name):
        question = self.setup.QUIZ[name]
        self.send({"predict": f"{name}:{question.options[0]}"})
        return question.answer(self.result)


def numbers(cell):
    return [float(word.replace("−", "-").replace(",", "")) for word in cell.split(", ")]


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("solid", "01")
def test_a_link_gives_the_same_scene_in_either_language(page, solid):
    for language in texts.LANGUAGES:
        token = texts.language.set(language)
        try:
            first = Visit(page, solid=solid)
            again = Visit(page, **first.state.link())
        finally:
            texts.language.reset(token)
        assert not again.state.problems
        assert again.packed == first.packed
        assert not first.scene.paused


@pytest.mark.parametrize(
    ("row", "steps", "line", "exact", "limit"),
    [
        (1, 7348, (1.96543926, 0.97629917), (1.96551724, 0.97629310), 0.01380530),
        (2, 4035, (0.51583286, 0.96992163), (0.51578947, 0.96992481), 0.01386294),
        (3, 1751, (4.02145786, 3.00706277), (4.02369667, 3.00517447), 0.4615175),
    ],
)
def test_each_textbook_line_is_shown_and_is_one_click_away(row, steps, line, exact, limit):
    visit = Visit("regression", optimizer="adam", loss="sse", points="1:1,2:5", schedule="cosine")
    cells = visit.scene.table["rows"][row]
    assert numbers(cells[1]) == [steps]
    assert numbers(cells[2]) == pytest.approx(line, abs=1e-8)
    assert numbers(cells[3]) == pytest.approx(exact, abs=1e-8)
    assert numbers(cells[7]) == pytest.approx([limit], rel=1e-6)
    visit.send(cells[-1]["actions"][0]["set"])
    assert visit.scene.table["rows"][0][1:-1] == cells[1:-1]


def test_the_other_figures_of_the_lines_are_shown():
    visit = Visit("regression")
    for figure in ("0.9100016", "price = 13.68", "1.01496241", "0.00693147"):
        assert figure in visit.packed
    assert fitting.metrics(visit.result.problem, visit.result.run.path[0])["train"]["r2"] < -1


@pytest.mark.parametrize(("loss", "factor"), [("half_mse", 1), ("mse", 2), ("sse", 10)])
def test_the_limit_moves_with_the_convention(loss, factor):
    assert (
        f"under {texts.numbers.down(0.0138053 / factor)}" in Visit("regression", loss=loss).packed
    )


def test_the_worked_step_is_the_step_that_was_taken():
    columns = Visit("regression", start="1,2").scene.readouts[1]["columns"]
    errors = 1 + 2 * PIZZA_X - PIZZA_Y
    assert columns["g1"][0] == pytest.approx(np.mean(errors * PIZZA_X))
    assert columns["next0"][0] == pytest.approx(1 - 0.01 * errors.mean())
    assert columns["next1"][:50] == pytest.approx(columns["theta1"][1:51])


def test_a_handle_moves_its_own_end_and_descent_waits():
    visit = Visit("regression")
    left, right = (handle["at"] for handle in visit.scene.panels[0].handles)
    visit.state.dragging = True
    visit.send({"grip:right": "20"})
    intercept, slope = visit.result.run.path[-1]
    assert intercept + slope * left[0] == pytest.approx(left[1], abs=1e-3)
    assert intercept + slope * right[0] == pytest.approx(20, abs=1e-3)
    assert visit.scene.paused
    assert "squares" in [layer.get("style") for layer in visit.scene.panels[0].layers]
    visit.state.dragging = False
    visit.send(visit.scene.story[0]["actions"][0]["set"])
    assert not visit.scene.paused
    assert tuple(visit.result.run.path[0]) == (intercept, slope)
    assert visit.result.run.verdict == "converged"


def test_a_click_adds_or_removes_a_point_and_the_link_keeps_it():
    visit = Visit("regression").send({"point": "12,3"}).send({"point": "6.1,7.1"})
    exact = Visit("regression", **visit.state.link()).result.problem.exact
    assert exact[::-1] == pytest.approx(np.polyfit([8, 10, 14, 18, 12], [9, 13, 17.5, 18, 3], 1))
    assert Visit("regression").result.problem.count == 5


@pytest.mark.parametrize(
    ("page", "changes", "kind"),
    [
        ("regression", {"points": "1:2"}, "regression.count"),
        ("regression", {"points": "1:2," * 200 + "2:3"}, "regression.count"),
        ("regression", {"points": "1:2,1:3"}, "regression.one_x"),
        ("regression", {"points": "1:2,nan:3"}, "setting.range"),
        ("regression", {"grip:left": "up"}, "setting.number"),
        ("scaling", {"first": "TAX", "second": "TAX"}, "scaling.same_feature"),
        ("batches", {"optimizer": "newton"}, "setting.choice"),
    ],
)
def test_bad_input_is_refused_by_name(page, changes, kind):
    assert kind in [error.kind for error in Visit(page).send(changes).state.problems.values()]


@pytest.mark.parametrize(
    ("page", "link"),
    [
        ("regression", {"points": "0:0,1:0"}),
        ("regression", {"points": "-1e6:1e6,1e6:-1e6,3:4", "solid": "1"}),
        ("regression", {"start": "1e12,-1e12", "lr": "1e12", "solid": "1"}),
        ("regression", {"epochs": "0"}),
        ("scaling", {"epochs": "0", "all": "1"}),
        ("scaling", {"first": "AGE"}),
        ("scaling", {"lr_left": "1e12", "first": "CHAS", "second": "B", "solid": "1"}),
        ("batches", {"epochs": "0"}),
        ("batches", {"epochs": "0", "data": "rare_words"}),
        ("batches", {"lr_row": "1e12", "lr_mini": "1e-30", "size": "1000", "solid": "1"}),
    ],
)
def test_extreme_settings_are_still_drawn(page, link):
    assert not Visit(page, **link).state.problems


@pytest.mark.parametrize("page", PAGES)
def test_every_optimizer_opens_at_a_rate_that_it_can_bear(page):
    for optimizer in batches.OPTIONS if page == "batches" else OPTIMIZERS:
        visit = Visit(page).send({"optimizer": optimizer, "safe": "1"})
        assert not visit.state.problems
        for track in visit.scene.tracks:
            assert track.subject.plan.optimizer.name == optimizer
            assert track.subject.run.verdict != "diverged"


def sentences(visit):
    if visit.state.page == "batches":
        return [row[-1] for row in visit.scene.table["rows"]]
    return visit.scene.story


@pytest.mark.parametrize(
    ("page", "link", "place"),
    [
        ("regression", {"loss": "mse"}, 0),
        ("regression", {"lr": "1e-4"}, 0),
        ("regression", {"stop": "loss", "tol": "0.01"}, 0),
        ("regression", {"optimizer": "lion", "lr": "1"}, 0),
        ("regression", {"optimizer": "momentum", "knobs": "gamma:0.5", "lr": "1"}, 0),
        ("scaling", {"second": "CRIM", "epochs": "20", "safe": "1"}, 0),
        ("scaling", {"second": "CRIM", "lr_left": "0.1"}, 0),
        ("scaling", {"second": "CRIM", "lr_right": "5"}, 1),
        ("batches", {"lr_full": "1"}, 0),
        ("batches", {"epochs": "1"}, 0),
        ("batches", {}, 2),
        ("batches", {"data": "rare_words"}, 0),
        ("batches", {"data": "rare_words"}, 1),
    ],
)
def test_every_remedy_on_offer_converges(page, link, place):
    remedies = sentences(Visit(page, **link))[place]["actions"]
    assert remedies
    for remedy in remedies:
        visit = Visit(page, **link).send(remedy["set"])
        assert visit.scene.tracks[place].subject.run.verdict == "converged", remedy


def test_the_boston_experiment_is_shown_and_each_row_is_one_click_away():
    visit = Visit("scaling")
    exact, raw, standard, minmax = rows = visit.scene.table["rows"]
    assert exact[1] == "0.7246154"
    assert numbers(raw[3]) == pytest.approx([2.248e8], rel=1e-3)
    assert raw[5]["badge"]["verdict"] == "diverged"
    assert standard[3] == "97.02"
    assert numbers(raw[4]) + numbers(standard[4]) == pytest.approx([3.2138e-6, 0.16252], rel=1e-4)
    assert numbers(standard[1]) + numbers(minmax[1]) == pytest.approx([0.7246] * 2, abs=0.015)
    for row, side in zip(rows, ("left", "left", "right", "right"), strict=True):
        fit = visit.send(row[-1]["actions"][0]["set"]).result[side]
        digits = 0.05 if row is raw else 1e-6
        assert [fit.metrics["test"]["r2"]] == pytest.approx(numbers(row[1]), rel=digits)
    raw_run = Visit("scaling", all="1")
    mended = raw_run.send(raw_run.scene.story[0]["actions"][0]["set"]).result["left"]
    assert mended.run.verdict == "converged"


def test_the_winner_changes_with_the_clock():
    winners = {"updates": "Full batch", "rows": "Stochastic", "epochs": "Stochastic"}
    ends = {"updates": [50, 350, 5000], "rows": [5000] * 3, "epochs": [50] * 3}
    for clock, winner in winners.items():
        scene = Visit("batches", clock=clock).scene
        assert f": {winner}, after" in scene.story[0]["text"]
        assert [track.times[-1] for track in scene.tracks] == ends[clock]


def test_the_rings_are_on_the_rows_that_made_the_step():
    visit = Visit("batches", seed="5")
    rings = next(layer for layer in visit.scene.panels[3].layers if layer["style"] == "rings")
    path = visit.result["mini"].run.path
    assert np.isfinite(rings["x"][:9]).sum(axis=1).tolist() == [0, *[16] * 6, 4, 16]
    for step in range(1, 20):
        x, y = (rings[axis][step][np.isfinite(rings["x"][step])] for axis in "xy")
        errors = path[step - 1] @ [np.ones_like(x), x] - y
        gradient = 2 * np.array([errors.mean(), (errors * x).mean()])
        assert path[step] == pytest.approx(path[step - 1] - 0.1 * gradient)


@pytest.mark.parametrize("seed", "01234")
def test_lowering_the_rate_on_a_plateau_removes_the_noise_floor(seed):
    visit = Visit("batches", seed=seed, lr_row="0.1")
    floor = experiments.late_gap(visit.result["row"])
    visit.send(visit.scene.story[1]["actions"][0]["set"])
    assert visit.result["row"].run.verdict == "converged"
    assert experiments.late_gap(visit.result["row"]) < floor / 100


def test_the_answers_about_a_line_are_true():
    visit = Visit("regression")
    before = visit.result.run.path[-1]
    assert visit.guess("start") == "same"
    assert visit.result.run.path[-1] == pytest.approx(before, abs=1e-3)

    assert visit.guess("doubled") == "diverged"
    halved = Visit("regression", data="twenty_points").result
    assert halved.run.verdict == "converged"
    assert visit.result.run.gradients[0] == pytest.approx(2 * halved.run.gradients[0])
    assert visit.result.max_stable_lr == pytest.approx(halved.max_stable_lr / 2)

    assert visit.guess("outlier") == "flat"
    x, y = np.transpose(visit.state["points"])
    squares = (before[0] + before[1] * x - y) ** 2
    assert squares[-1] > 10 * squares[:-1].sum()


def test_the_answers_about_scaling_are_true():
    visit = Visit("scaling")
    assert visit.guess("safe_rate") == "step_limit"
    raw, scaled = visit.result.values()
    assert scaled.run.verdict == "converged"
    assert 0.8 < raw.lr / raw.max_stable_lr < 1
    assert raw.problem.rows[:, raw.problem.names.index("AGE") + 1].max() == 100

    assert visit.guess("better") == "same"
    raw, scaled = visit.result.values()
    assert raw.coefficients == pytest.approx(scaled.coefficients, rel=1e-6)
    assert raw.run.steps > 100 * scaled.run.steps

    assert visit.guess("minmax") == "standard"
    minmax, standard = visit.result.values()
    assert minmax.run.verdict == standard.run.verdict == "converged"
    assert minmax.condition_number > 10 * standard.condition_number


def test_a_batch_run_that_diverges_is_explained_on_the_first_screen():
    visit = Visit("batches", lr_full="1.2")
    sentence = visit.scene.story[-1]
    assert sentence["text"].startswith("Full batch: ")
    assert "0.4615" in sentence["text"]  # the limit of the noisy line


def test_the_answers_about_batches_are_true():
    visit = Visit("batches")
    assert visit.guess("rows") == "row"
    updates = batches.costs(visit.result, "updates")
    assert min(updates, key=updates.get) == "full"
    full = visit.result["full"]
    rows, start = full.problem.rows, full.run.path[0]
    each_row = rows[:, :2] * (rows[:, :2] @ start - rows[:, 2])[:, None]
    assert len(rows) == 100
    assert (each_row @ full.run.gradients[0] > 0).mean() > 0.7

    assert visit.guess("floor") == "oscillating"
    run = visit.result["row"].run
    lengths = np.linalg.norm(run.gradients[:-1], axis=1)
    early = lengths[(run.step_numbers[:-1] > 1000) & (run.step_numbers[:-1] < 2000)]
    assert lengths[-300:].mean() > 0.7 * early.mean()

    assert visit.guess("words") == "adagrad"
    plain, adagrad = visit.result.values()
    j = plain.problem.names.index("awful") + 1
    assert plain.problem.rows[:, j].mean() == pytest.approx(0.01, abs=0.003)
    longest = [abs(np.diff(fit.run.path[:, j])).max() for fit in (plain, adagrad)]
    assert longest[1] > 10 * longest[0]


def test_both_ways_to_the_gradient_agree():
    wide = experiments.two_ways_when_wide(1)
    assert wide.by_loop == pytest.approx(wide.by_matrix, rel=1e-12)


def test_a_column_name_stays_text_in_the_pictures():
    frame = pd.DataFrame({"<b>x</b>": PIZZA_X, "<i>y</i>": PIZZA_Y})
    fit = fitting.fit(frame, "<i>y</i>", ["<b>x</b>"])
    tracks = [fit_panels.track(fit, "run", "run0")]
    landscape = fit_panels.LossMap.around([fit])
    panels = [
        fit_panels.Scatter(fit.problem).panel(tracks),
        landscape.panel(tracks),
        landscape.panel(tracks, True),
    ]
    # In 3-D the canvas writes the names, and knows no markup.
    assert "<b>x</b>" in panels[2].figure.spec["layout"].pop("meta")["names"][1]
    for panel in panels:
        drawn = json.dumps(panel.figure.spec)
        assert "&lt;b&gt;x" in drawn or panel is panels[2]
        assert "<" not in drawn


def test_residuals_are_drawn_only_where_they_end_on_the_curve():
    for name, drawn in (("harvest", True), ("houses", False)):
        fit = DATASETS[name].fit()
        panel = fit_panels.Scatter(fit.problem).panel([fit_panels.track(fit, name, "run0")])
        assert ("gaps" in [layer["style"] for layer in panel.layers]) == drawn


def test_scaling_opens_on_a_blow_up_and_one_click_makes_it_crawl():
    visit = Visit("scaling")
    raw, scaled = visit.result.values()
    hops = visit.scene.panels[2].layers[0]["x"][:8]
    assert hops[1:] / hops[:-1] == pytest.approx(1 - raw.lr * 2 / raw.max_stable_lr)
    assert -1.3 < hops[1] / hops[0] < -1.1
    assert (raw.run.verdict, scaled.run.verdict) == ("diverged", "converged")
    assert "AGE · share of old homes (scaled)" in visit.packed
    _, safe, same = visit.scene.controls[-1]["items"]
    assert visit.send(safe["set"]).result["left"].run.verdict == "step_limit"
    assert visit.send(same["set"]).result["left"].run.verdict == "diverged"
    assert visit.result["left"].lr == Visit("scaling", v="1").result["left"].lr == scaled.lr


@pytest.mark.parametrize("side", [0, 1])
def test_an_outline_has_the_loss_of_the_start_all_the_way_round(side):
    scene = Visit("scaling", second="TAX").scene
    fit, outline = scene.tracks[side].subject, scene.panels[side].layers[0]
    rows = fit.problem.rows
    weights = [np.full_like(outline["x"], fit.run.path[0, 0]), outline["x"], outline["y"]]
    losses = ((rows[:, :-1] @ weights - rows[:, -1:]) ** 2).mean(axis=0)
    assert losses == pytest.approx(((rows[:, -1] - fit.run.path[0, 0]) ** 2).mean())


@pytest.mark.parametrize("link", [{}, {"all": "1"}])
def test_standardise_and_then_raw_is_the_opening_scene(link):
    visit = Visit("scaling", edge="1", **link)
    opening = visit.packed
    visit.send(visit.scene.story[0]["actions"][0]["set"])
    assert visit.state["left"] == "standard"
    assert visit.send({"left": "none"}).packed == opening


def test_edited_points_come_back_after_a_look_at_another_data_set():
    visit = Visit("regression").send({"point": "12,3"}).send({"lr": "0.005"})
    edited = visit.packed
    for place in (1, 0):
        visit.send(visit.scene.controls[0]["items"][place]["set"])
    assert visit.packed == edited


def test_scaling_counts_steps_as_its_verdicts_do():
    for track in Visit("scaling", all="1").scene.tracks:
        assert track.times[-1] == track.subject.run.steps


def test_no_update_is_shown_while_fitting_by_hand():
    assert "intercept: " in Visit("regression").packed
    assert "intercept: " not in Visit("regression", hand="1").packed


@pytest.mark.parametrize(
    ("page", "link"),
    [
        ("batches", {"data": "rare_words"}),
        ("batches", {"data": "rare_words", "lr_mini": "5"}),
        ("regression", {"lr": "1"}),
        ("regression", {"lr": "1e-4"}),
    ],
)
def test_a_page_with_no_scaling_does_not_advise_it(page, link):
    text = sentences(Visit(page, **link))[0]["text"]
    assert "tandardis" not in text and "{" not in text
