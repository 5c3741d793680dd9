import json

import numpy as np
import pandas as pd
import pytest

from core.checking import SLIPS, check
from core.runtime import memory
from ui.lessons.check import examples, picture, words
from ui.lessons.check.run import accept, run
from ui.lessons.check.scene import scene
from ui.lessons.check.settings import COMMANDS, SETTINGS
from ui.player.payload import Options, payload
from ui.settings import links
from ui.settings.state import State
from ui.texts import LANGUAGES, language
from ui.uploads import own_file

HALVING = "\n".join(f"step {i}: x = {8 * 0.5**i}, loss = {64 * 0.25**i}" for i in range(8))
POINTS = pd.DataFrame({"x": [6.0, 8, 10, 14, 18], "y": [7, 9, 13, 17.5, 18]})
LOWEST = np.polyfit(POINTS.x, POINTS.y, 1, full=True)[1][0] / 5


@pytest.fixture
def state():
    language.set("en")
    return State("check", {**SETTINGS, **links.COMMON}, COMMANDS)


def told(state, **changes):
    state.enter(changes)
    shown = scene(state, state.attempt(run))
    json.dumps(payload(shown, Options(links.PARTS)), allow_nan=False)
    return " ".join(sentence["text"] for sentence in shown.story)


@pytest.mark.parametrize("name", examples.EXAMPLES)
def test_each_example_is_found_to_be_what_the_gallery_calls_it(name, state):
    found = examples.checked(name)
    assert found.slips[:1] == [name] * (name in SLIPS)
    assert found.verdict == ("slip" if name in SLIPS else "right")
    for code in LANGUAGES:
        language.set(code)
        assert "{" not in told(state, example=name) + "".join(words.sentences(found))
    language.set("en")


def test_a_right_loop_that_fails_is_given_its_verdict():
    assert [examples.checked(name).run.verdict for name in ("right", "too_fast")] == [
        "converged",
        "diverged",
    ]


def test_a_printout_alone_gives_its_shape_and_with_function_and_rate_a_verdict(state):
    assert "losses alone" in told(state, paste=HALVING)
    assert "learning rate" in told(state, f="x^2")
    assert "Your loop is right" in told(state, lr="0.25")
    assert "at the rate 0.25, not 0.1" in told(state, lr="0.1")


def test_a_look_at_an_example_leaves_ones_own_loop_as_it_was(state):
    before = told(state, paste=HALVING, f="x^2", lr="0.25")
    assert "sign is wrong" in told(state, example="sign")
    assert told(state, example="own") == before


def test_a_reload_keeps_the_settings_and_says_that_the_printout_is_gone(state):
    told(state, paste=HALVING, f="x^2", lr="0.25", start="8")
    link = links.parameters(state)
    assert "64" not in str(link)
    state.open(link)
    assert "The printout is gone" in told(state)
    assert "Your loop is right" in told(state, paste=HALVING)


def loop(lr, steps, every, frame=POINTS, learns_b=True, standardise=False):
    """A mean squared error and its own gradient. Returns the printout and the last loss printed."""
    x, y = frame.x.to_numpy(), frame.y.to_numpy()
    x = (x - x.mean()) / x.std() if standardise else x
    w, b, lines = 0.0, 0.0, []
    for step in range(steps + 1):
        error = w * x + b - y
        if step % every == 0:
            lines.append(f"Epoch {step}: loss = {np.mean(error**2):.4f}, w = {w:.4f}, b = {b:.4f}")
        w, b = w - lr * 2 * np.mean(error * x), b - learns_b * lr * 2 * np.mean(error)
    return "\n".join(lines), np.mean(error**2)


def checked(lr, text, frame=POINTS):
    language.set("en")
    return check(frame, frame.columns[-1], list(frame.columns[:-1]), lr=lr, printed=text)


def test_the_usual_verdict_quotes_the_loss_as_the_learner_prints_it():
    text, last = loop(0.004, 300, 100)
    said = words.story(checked(0.004, text))[1]["text"]
    assert f"After 300 steps the loss is {last:.4g}" in said
    assert f"lowest possible is {LOWEST:.4g}" in said


@pytest.mark.parametrize("lr", [0.0002, 0.004, 0.1])
def test_each_change_that_is_advised_works_in_the_learner_s_own_loop(lr):
    found = checked(lr, loop(lr, 9, 1)[0])
    assert len(found.run.finding.remedies) > 1
    for remedy in found.run.finding.remedies:
        rate, steps = remedy.changes.get("lr", lr), remedy.changes.get("max_steps", 5000)
        last = loop(rate, steps, steps, standardise=remedy.kind == "check.standardise")[1]
        assert last == pytest.approx(LOWEST, rel=2e-3)
    assert "In your loop, " in " ".join(words.sentences(found))


def test_too_large_a_rate_is_the_first_thing_said():
    first = words.story(checked(0.1, loop(0.1, 9, 1)[0]))[0]
    assert first["text"].startswith("The rate 0.1 is too large")
    assert first["badge"]["verdict"] == "diverged"


def test_another_table_is_suspected_and_its_columns_are_named():
    other = pd.DataFrame({"a": [1, 4, 2, 8, 5], "b": [3, 1, 4, 1, 5], "sales": [9, 20, 14, 41, 30]})
    said = words.story(checked(0.004, loop(0.004, 900, 100)[0], other))[0]["text"]
    assert "“sales” from “a”, “b”, on 5 rows" in said
    assert "may well be the wrong ones" in said


def test_the_true_run_is_the_learner_s_loop_mended_and_says_what_it_assumed():
    found = checked(0.004, loop(0.004, 900, 100, learns_b=False)[0])
    assert found.parting.loss == pytest.approx(loop(0.004, 100, 100)[1])
    assert "takes 2/m" in words.story(found)[1]["text"]
    assert "m is the number of rows" in words.story(found)[1]["text"]
    found = checked(0.004, loop(0.004, 9, 1, learns_b=False)[0])
    assert "do not show" not in " ".join(words.sentences(found))


@pytest.mark.parametrize("every", [1, 100])
def test_sparse_prints_are_points_and_a_right_loop_is_not_said_to_part(every):
    shown = picture.picture(checked(0.004, loop(0.004, 9 * every, every)[0]))
    assert [layer["apart"] for layer in shown.panels[0].layers] == [False, every > 1]
    assert "part" not in shown.intro


def test_the_two_lines_offered_for_code_print_what_a_check_can_read(state, capsys):
    assert "never run" in told(state, paste="for i in range(9):\n    x = x - lr * grad(x)")
    lines = scene(state, run(state)).story[0]["listings"][0]["text"]
    for step in range(30):
        exec(lines, {"step": step, "loss": 64 * 0.64**step, "theta": [8 * 0.8**step]})
    assert check("x^2", lr=0.1, printed=capsys.readouterr().out).verdict == "right"


@pytest.mark.parametrize(
    ("text", "is_printout"),
    [
        ("step 0 loss 9.5\nstep 1 loss 4.5\nstep 2 loss 2.5", True),
        ("x,cost\n1,2\n2,5\n3,7", False),
        ("sex,age\nF,23\nF,31\nF,40\nF,52\nM,30", False),
    ],
)
def test_a_printout_given_to_the_paste_button_goes_to_its_own_box(text, is_printout, state):
    own = own_file.of(state)
    own.offered = own_file.File("", text.encode(), memory.Share(own, len(text)))
    own_file.take_offer(state, accept)
    assert (state["printed"] == text, own.source is None) == (is_printout, is_printout)


def test_too_long_a_printout_is_refused_and_the_last_one_stays(state):
    told(state, paste=HALVING)
    told(state, paste="1\n" * 600_000)
    assert state.problems["paste"].kind == "check.too_long"
    assert state["printed"] == HALVING


def test_a_log_is_drawn_with_the_epoch_at_which_overfitting_begins():
    language.set("en")
    epochs = pd.Series(range(1, 31))
    log = pd.DataFrame(
        {"epoch": epochs, "loss": 1 / epochs, "val_loss": 1 + (epochs - 9) ** 2 / 99}
    )
    shown = picture.picture(check(log))
    assert "Overfitting from epoch 9 on" in shown.story[0]["text"]
    assert [track.label for track in shown.tracks] == ["training", "validation"]


def test_each_line_is_listed_with_how_it_was_read():
    language.set("en")
    found = check("x^2", lr=0.25, printed="hello\n" + HALVING)
    assert list(words.lines_read(found, 2)) == [
        ["1", "hello", "not used"],
        ["2", "step 0: x = 8.0, loss = 64.0", "step 0, x 8.0, loss 64.0"],
    ]


@pytest.mark.parametrize(
    "printed",
    ["loss nan\nloss nan", "loss 1e300\nloss -1e300\nloss inf", "x 1", "0\n0\n0\n0", "5 5.5", "hi"],
)
def test_odd_numbers_are_answered(printed, state):
    assert told(state, paste=printed)
    assert told(state, f="x^2", lr="0.1")
    assert told(state, f="log(x)")
