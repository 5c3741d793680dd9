"""Why does my network not learn?"""

from ui.lessons.network.run import run
from ui.lessons.network.scene import scene
from ui.lessons.network.settings import COMMANDS, SETTINGS
from ui.shell import component, notes, page, waiting
from ui.texts import t

state = page.begin("network", SETTINGS, COMMANDS)


@page.live(state)
def network() -> None:
    with waiting.progress(t("app.running")) as progress:
        component.play(state, run, scene, progress)
    notes.rules(state, [racer.optimizer for racer in state["runs"]])


network()
page.end(state)
