"""`show` and `explain`, without a browser."""

import base64
import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

from descent_lab import core, explain, show
from tests.ui.parcels import stops_in

ROOT = Path(__file__).parents[2]
PIZZAS = pd.DataFrame({"diameter": [6, 8, 10, 14, 18], "price": [7, 9, 13, 17.5, 18]})


def scene_of(picture, tmp_path):
    picture.save(tmp_path / "picture.html")
    page = (tmp_path / "picture.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'id="scene">(.*?)</script>', page)[1])


def test_an_explanation_gives_the_limit_and_arguments_that_work():
    run = core.descend("(x - 2.5)^2 - 1", [0], lr=1.1)
    said = explain(run)
    assert said.startswith("Diverged.") and repr(said) == said
    assert 0 < float(re.search(r"lr=([\d.]+)", said)[1]) < 1  # 2/λ, with λ = 2
    assert "发散" in explain(run, lang="zh")
    assert explain(run) == said


def test_recorded_paths_are_judged_and_their_names_stay_text(tmp_path):
    paths = {
        "</script>": [[0.5**k, 0.0] for k in range(30)],
        "out": [[(-2.0) ** k, 0] for k in range(30)],
    }
    scene = scene_of(show("x^2 + 3y^2", paths=paths), tmp_path)
    assert [track["label"] for track in scene["tracks"]] == list(paths)
    assert [told["badge"]["verdict"] for told in scene["story"]] == ["converged", "diverged"]


@pytest.mark.parametrize("size", [1, 2, 6])
@pytest.mark.parametrize("lr", [0.1, 1.1])
def test_the_view_of_a_python_function_holds_the_start(size, lr, tmp_path):
    run = core.descend(lambda theta: ((theta - 40) ** 2).sum(), np.arange(size) + 100.0, lr=lr)
    panel = scene_of(show(run), tmp_path)["panels"][0]
    (path,) = (layer for layer in panel["layers"] if layer["kind"] == "path")
    for letter in "xy":
        first = np.frombuffer(base64.b64decode(path[letter]["bdata"]))[0]
        low, high = panel["figure"]["layout"][f"{letter}axis"]["range"]
        assert low < first < high


def test_a_large_fit_stays_within_the_size():
    rows = np.random.default_rng(0).normal(size=(2000, 121))
    frame = pd.DataFrame(rows).assign(y=rows.sum(axis=1))
    fit = core.fit(frame, "y", list(range(121)), batch_size=8, epochs=20)
    assert 1e6 < len(json.dumps(show(fit)._repr_html_())) <= 2.5e6


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda run: show(), "show takes"),
        (lambda run: show("x^2"), "show takes"),
        (lambda run: show(run, core.descend("x^4", [1])), "not on the same function"),
        (lambda run: show(run, lang="fr"), "Choose from: en, zh"),
        (lambda run: show(*[run] * 25), "at most 24"),
        (lambda run: explain(run.path), "explain takes"),
        (
            lambda run: show(*(core.fit(PIZZAS, "price", ["diameter"], l2=l2) for l2 in (0, 1))),
            "cannot share a picture",
        ),
    ],
)
def test_a_refusal_names_the_cause(call, words):
    with pytest.raises(core.InputError, match=words):
        call(core.descend("x^2", [1]))


WITHOUT_COMPILER = """
import gc, sys
from descent_lab import core, explain, show
run = core.descend(lambda theta: theta @ theta, [1.0, 2.0], lr=1.1)
explain(run), show(run)
kernels = [one for one in gc.get_objects() if type(one).__name__ == "CPUDispatcher"]
print(sum(len(one.signatures) for one in kernels), "streamlit" in sys.modules)
"""


def test_a_python_function_needs_neither_the_compiler_nor_streamlit():
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_COMPILER], cwd=ROOT, text=True)
    assert printed.strip() == "0 False"


def test_the_example_notebook_runs():
    notebook = nbformat.read(ROOT / "docs/example.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT}}).execute()
    results = [output["data"] for cell in notebook.cells for output in cell.get("outputs", ())]
    texts = [result["text/plain"] for result in results]
    assert sum("text/html" in result for result in results) == 3
    assert texts[0].startswith("Diverged.") and "sign" in texts[3]
    assert all(len(text) < 1500 for text in texts)


def test_a_function_that_fails_at_other_rates_still_has_its_picture_and_a_slider(tmp_path):
    def fussy(theta):
        if abs(theta[0]) > 50:
            raise LookupError
        return theta[0] ** 2

    scene = scene_of(show(core.descend(fussy, [1.0], lr=0.3, max_steps=30)), tmp_path)
    rates = [rate for _, rate in stops_in(scene)]
    assert min(rates) < 0.01 and 0.5 < max(rates) < 1.1  # past 1 the steps grow


def test_each_fit_has_a_slider_and_the_picture_stays_within_the_size(tmp_path):
    fits = [core.fit(PIZZAS, "price", ["diameter"], optimizer=name) for name in ("gd", "adam")]
    picture = show(*fits)
    assert {name for name, _ in stops_in(scene_of(picture, tmp_path))} == {"0", "1"}
    assert len(json.dumps(picture._repr_html_())) <= 2.5e6
