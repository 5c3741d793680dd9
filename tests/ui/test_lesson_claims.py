"""Each sentence with a figure on the four lessons, tried as a learner would try it."""

import random
import re

import numpy as np
import pytest

from core.fitting.samples.datasets import DATASETS
from tests.ui.test_fit_lessons import Visit
from tests.ui.test_formula_lessons import learning_rate, opened, own
from ui.lessons.learning_rate.rate_limit import why
from ui.settings.kinds import ANY_NUMBER

NUMBER = r"(−?[\d,]*\d(?:\.\d+)?(?:e−?\d+)?)"
SEEDS = range(12)


def said(pattern, text):
    """The number that stands for # in `pattern`, read as a box would read it."""
    found = re.search(re.escape(pattern).replace(r"\#", NUMBER), text)
    assert found, text
    return ANY_NUMBER.read(found[1])


def landing(**link):
    """The run, its sentence, and the paragraph under the player."""
    state = opened(learning_rate, **{name: str(value) for name, value in link.items()})
    landscape, run = learning_rate.run(state)
    story = learning_rate.scene(state, landscape, run).story[0]["text"]
    return run, story, why(state, landscape, run)


@pytest.mark.parametrize("lr", [0.003, 0.2, 0.4999, 0.5, 0.77, 0.9995, 0.999999, 1, 1.0001, 3])
def test_each_miss_is_the_stated_share_of_the_last(lr):
    panel = learning_rate.trio(opened(learning_rate, lr1=str(lr))).panels[0]
    assert said("η = #", panel.title) == lr
    assert ("as large as the last" in panel.note) == (lr == 1)
    assert ("lands" in panel.note) == (lr == 0.5)
    if "times the last" in panel.note:
        factor = said("# times the last", panel.note)
        assert factor == pytest.approx(abs(1 - 2 * lr), rel=1e-3)
        assert (factor > 1, factor < 1) == (lr > 1, lr < 1)
    if re.search(r"in [\d,]+ steps", panel.note):
        miss, steps = 2.5, 1
        while abs(miss**2 - (miss * (1 - 2 * lr)) ** 2) >= 1e-8:
            miss, steps = miss * (1 - 2 * lr), steps + 1
        assert said("in # steps", panel.note) == steps


@pytest.mark.parametrize("seed", SEEDS)
def test_the_paragraph_on_a_bowl_holds_when_its_numbers_are_typed_in(seed):
    draw = random.Random(seed)
    size, centre, up = round(10 ** draw.uniform(-4, 4), 5), draw.randint(-9, 9), seed % 2
    link = {"f": f"{'-' * up}{size:f}(x - ({centre}))^2", "up": up, "start": centre + 1}
    link |= {"view": f"{centre - 2},{centre + 2}", "stop": "none", "steps": 2}

    def share(lr):
        return landing(**link, lr=lr)[0].path[1, 0] - centre

    lr = draw.uniform(0, 2) / size
    text = landing(**link, lr=lr)[2]
    assert said("is #. The distance", text) == pytest.approx(share(lr), rel=1e-3)
    assert share(said("At η = # it is 0", text)) == pytest.approx(0, abs=1e-8)
    assert (
        share(said("past η = #", text) * (1 + 1e-9))
        < -1
        < share(said("limit η = #", text) * (1 - 1e-9))
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "f", ["x^4 - 3x^2 + x", "x^2 + 10y^2", "x^2 + 2sin(3x)", "(x^2-1)^2 + y^2"]
)
def test_a_screen_has_one_limit_and_it_parts_resting_from_leaving(f, seed):
    draw = random.Random(seed)
    start = ",".join(f"{draw.uniform(-2, 2):.2f}" for _ in range(1 + ("y" in f)))
    _, story, text = landing(f=f, start=start, lr=f"{10 ** draw.uniform(-2, 0):.2g}")
    assert len(set(re.findall(f"stay under {NUMBER}", story + text))) <= 1
    if text:
        assert ("in that direction" in text) == ("y" in f)
        limit, place = said("stay under #", text), re.match(r"To rest at \(?(.*?)\)?, the", text)[1]
        place = np.array([ANY_NUMBER.read(word) for word in place.split(", ")])
        near = ",".join(map(str, place + 0.002))
        for share, rests in ((0.97, True), (1.03, False)):
            end = landing(f=f, start=near, lr=share * limit, stop="none", steps=999)[0].path[-1]
            assert (abs(end - place).max() < 0.002) == rests


@pytest.mark.parametrize("f", ["x^4", "|x| + x^2", "(x-1)^4 + y^6"])
def test_where_the_bottom_is_no_bowl_no_limit_is_derived(f):
    assert landing(f=f, lr=0.01)[2] == ""


def test_walls_are_called_equally_high_only_if_they_are():
    assert "equally high" in landing(lr=1)[1]
    assert "equally high" not in landing(f="|x|", start=0.7, lr=1, tol=5, stop="none")[1]


def test_an_ascent_without_a_top_has_no_maximum():
    state = opened(learning_rate, f="x^2", up="1", start="1", lr="0.1")
    assert own(state)[1].story[0]["badge"]["text"] == "No maximum"


def test_a_run_that_rests_on_a_maximum_is_not_called_a_saddle():
    state = opened(learning_rate, f="x^4 - x^2", start="0")
    assert own(state)[1].story[0]["badge"]["text"] == "On a maximum"


def label(visit, name):
    return next(control["label"] for control in visit.scene.controls if control["set"] == name)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_lines_limit_loss_and_prediction_are_those_of_its_points(seed):
    draw = np.random.default_rng(seed)
    x, y = draw.uniform(-3, 3, (2, 8)).round(2)
    link = {
        "points": ",".join(f"{a}:{b}" for a, b in zip(x, y, strict=True)),
        "loss": ("mse", "half_mse", "sse")[seed % 3],
        "optimizer": ("gd", "momentum", "nesterov", "gd")[seed % 4],
        "ask": "2",
    }
    by_hand = Visit("regression", **link, hand="1")
    loss = ((12 - 0.6 * x - y) ** 2).sum() / (8, 16, 1)[seed % 3]
    assert said("loss of #", by_hand.scene.story[0]["text"]) == pytest.approx(loss, rel=1e-3)
    assert said("= #", label(by_hand, "answer")) == 10.8
    limit = said("under #", by_hand.scene.folds[1]["groups"][0]["controls"][0]["note"])
    assert said("#", by_hand.scene.table["rows"][0][7]) == pytest.approx(limit, rel=1e-3)

    under, over = (Visit("regression", **link, lr=str(share * limit)) for share in (0.98, 1.02))
    best = np.polyval(np.polyfit(x, y, 1), 2)
    assert said("= #", label(under, "answer")) == pytest.approx(best, abs=2e-3)
    assert over.result.run.verdict == "diverged"
    assert "predicts nothing" in label(over, "answer")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_shape_of_two_features_and_the_safe_rate(seed):
    boston = DATASETS["boston"]
    pair = random.Random(seed).sample(list(boston.settings["features"]), 2)
    link = {"first": pair[0], "second": pair[1], "stop": "none"}
    visit = Visit("scaling", **link)
    rows = boston.frame[pair].to_numpy()[np.random.RandomState(100).permutation(506)[127:]]
    rows = np.column_stack([np.ones(379), rows])
    curvatures, note = np.linalg.eigvalsh(2 * rows.T @ rows / 379), visit.scene.panels[0].note
    assert said("number #", note) == pytest.approx(curvatures[-1] / curvatures[0], rel=1e-3)
    limit = said("stable rate #", note)
    assert 0.999 < limit * curvatures[-1] / 2 <= 1
    for lr, diverges in ((limit, False), (1.02 * limit, True)):
        run = Visit("scaling", **link, lr_left=str(lr), epochs="3000").result["left"].run
        assert (run.verdict == "diverged") == diverges
    safe = visit.scene.controls[-1]["items"][1]
    assert visit.send(safe["set"]).result["left"].run.verdict in ("converged", "step_limit")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_winner_of_the_batches_arrives_first_and_when_it_is_said_to(seed):
    clock = ("updates", "rows", "epochs")[seed % 3]
    visit = Visit("batches", seed=str(seed), clock=clock, size=str(2 << seed % 5), epochs="20")
    text, arrivals = visit.scene.story[0]["text"], {}
    x, y = DATASETS["noisy_line"].frame.to_numpy().T
    lowest = np.mean((np.polyval(np.polyfit(x, y, 1), x) - y) ** 2)
    for track in visit.scene.tracks:
        path = track.subject.run.path
        gap = np.mean((path[:, :1] + path[:, 1:] * x - y) ** 2, axis=1) - lowest
        arrivals[track.label] = min(track.times[gap <= 0.01 * gap[0]], default=np.inf)
    winner = min(arrivals, key=arrivals.get)
    assert winner in text
    assert said("# " + clock[:3], text) == pytest.approx(arrivals[winner], rel=1e-3)


@pytest.mark.parametrize("schedule", ["plateau:patience:20:factor:0.9", "cosine", "inverse_time"])
def test_a_rate_that_falls_already_is_not_told_to(schedule):
    packed = Visit("batches", schedule=schedule, lr_row="0.1", epochs="30").packed
    assert not re.search("let it fall|rate decay|falling rate|Lower the rate on", packed)


def test_rare_words_are_said_to_starve_only_while_they_do():
    assert "starve" in Visit("batches", data="rare_words").scene.story[0]["text"]
    for link in ({"lr_mini": "5"}, {"lr_mini": "0.2", "epochs": "3000"}):
        assert "starve" not in Visit("batches", data="rare_words", **link).scene.story[0]["text"]
