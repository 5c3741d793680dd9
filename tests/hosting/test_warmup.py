"""No visitor waits for the compiler: after `python -m core.warmup`, or for a small job before."""

import subprocess
import sys

from tests.browser.harness import ROOT

# Prints each kernel that the warm-up had not made ready.
AFTER_WARM_UP = """
import gc, io
import openpyxl
import core
from core import fitting, maps, warmup
from core.fitting.report import geometry
from core.fitting.samples import experiments
from core.fitting.samples.datasets import DATASETS
from core.landscapes import views
from core.optimizers.step_breakdown import anatomy
from core.optimizers.table import OPTIMIZERS
from core.race import tuning

def ready():
    kernels = [one for one in gc.get_objects() if type(one).__name__ == "CPUDispatcher"]
    return {f"{one.__name__}{types}" for one in kernels for types in one.signatures}

warmup.warm_up()
before = ready()
assert before

bowl, view = "x^2 + 3y^2", ((-2, 2), (-2, 2))
for name in OPTIMIZERS:
    anatomy(core.descend(bowl, [1, 1], name, max_steps=20, schedule="cosine", noise=0.1))
    DATASETS["pizza"].fit(optimizer=name, epochs=5)
views.grid(bowl, views.suggest_view(bowl), 10)
core.sweep(bowl, [[1, 1], [2, 1]], [0.1])
tuning.fair_race(bowl, [1, 1], ["gd", "adam"], 50)
maps.basin_map(bowl, view, "gd", 0.1, 50, n=8)
maps.stability_map(bowl, [1, 1], max_steps=50, n=8)
for dataset in DATASETS.values():
    for size in (None, 1, 4):
        fit = dataset.fit(batch_size=size, epochs=3)
        geometry.surface([fit], size=8), fit.findings, fit.loss_curves
        experiments.arriving_rows(fit, fit.run.step_numbers[:2])
network = DATASETS["exam"].fit(hidden=(3,), epochs=5)
network.findings, network.sharpness
for text in ('a;b\\n1,5;"x"\\n2,5;y\\n', "t\\n\\n1  2\\n3  4\\n", "价,日\\n5%,2020-01-02\\n"):
    for encoding in ("utf-8", "utf-16"):
        core.read_table(text.encode(encoding), "some.csv")
book, saved = openpyxl.Workbook(), io.BytesIO()
for row in (["a", "b"], [1, "x"], [2, "y"]):
    book.active.append(row)
book.save(saved)
core.read_table(saved.getvalue(), "some.xlsx")
print(*ready() - before, sep="\\n")
"""

COMPILATIONS = """
from numba.core import event
from core import warmup
with event.install_recorder("numba:compile") as compiled:
    warmup.warm_up()
print(len(compiled.buffer))
"""


def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], cwd=ROOT, text=True).strip()


def test_the_warm_up_leaves_no_kernel_out():
    assert python("-c", AFTER_WARM_UP) == ""


def test_a_second_process_compiles_nothing():
    assert "descents: ready" in python("-m", "core.warmup")
    assert python("-c", COMPILATIONS) == "0"


# No other process is let compile, so whatever waits for a kernel has to compile it in this one.
COLD = """
import threading
from numba.core import event
from streamlit.testing.v1 import AppTest
import core
from core.runtime import compiling

def refuse(part):
    assert threading.current_thread().name == "warm-up", f"waited for {part.name}"
    threading.Event().wait()

compiling._compile = lambda *_: threading.Event().wait()
compiling.Part.wait = refuse
with event.install_recorder("numba:compile") as compiled:
    run = core.descend("(1 - x)^2 + 100(y - x^2)^2", [-1.2, 1], "adam", 0.1)
    remedies = list(core.descend("x^2", [1], lr=1.1).finding.remedies)
    app = AppTest.from_file("app.py", default_timeout=120)
    assert not app.run().exception
    for page in ("race", "regression"):
        assert not app.switch_page(f"pages/{page}.py").run().exception, page
print(run.verdict, len(remedies), len(compiled.buffer), compiling.DESCENTS.is_compiling())
"""

FORMULA = """
import sys
from numba.core import event
from core.formula import parse
from core.runtime import compiling
with event.install_recorder("numba:compile") as compiled:
    print(parse("x^2").values([[3.0]])[0], compiling.is_busy())
    if "wait" in sys.argv:
        print(parse("x^2").values([[3.0]] * 2_000_000)[-1], compiling.is_busy())
print(len(compiled.buffer))
"""


def test_on_an_empty_cache_first_runs_and_pictures_wait_for_no_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert python("-c", COLD) == "converged 1 0 True"


def test_a_script_that_ends_early_leaves_its_kernels_to_the_next(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert python("-W", "error", "-c", FORMULA).split() == ["9.0", "True", "0"]
    assert python("-c", FORMULA, "wait").split()[2:] == ["9.0", "False", "0"]
    assert python("-c", FORMULA).split() == ["9.0", "False", "0"]
