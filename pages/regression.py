"""What does descent do to a model?"""

from ui.lessons.regression import extras
from ui.lessons.regression.run import run
from ui.lessons.regression.scene import scene
from ui.lessons.regression.settings import COMMANDS, SETTINGS
from ui.shell import component, notes, page, waiting
from ui.texts import t

state = page.begin("regression", SETTINGS, COMMANDS)


@page.live(state)
def regression() -> None:
    with waiting.progress(t("app.running")) as progress:
        fit = component.play(state, run, scene, progress)
    extras.point_table(state)
    extras.gradients(state, fit())
    notes.rules(state, [state["optimizer"]])


regression()
page.end(state)
