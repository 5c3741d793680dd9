"""Batch, stochastic or mini-batch?"""

from ui.lessons.batches.run import run
from ui.lessons.batches.scene import scene
from ui.lessons.batches.settings import COMMANDS, RUNNERS, SETTINGS
from ui.shell import component, notes, page, waiting
from ui.texts import t

state = page.begin("batches", SETTINGS, COMMANDS)


@page.live(state)
def batches() -> None:
    with waiting.progress(t("app.running")) as progress:
        component.play(state, run, scene, progress)
    rivals = [name for name in RUNNERS[state["data"]] if name == "adagrad"]
    notes.rules(state, [state["optimizer"], *rivals])


batches()
page.end(state)
