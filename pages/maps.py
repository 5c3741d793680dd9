"""What happens for every rate and every start?"""

from ui.lessons.maps.run import run
from ui.lessons.maps.scene import scene
from ui.lessons.maps.settings import COMMANDS, SETTINGS
from ui.settings import surface_choice
from ui.shell import component, notes, page, waiting
from ui.texts import t

state = page.begin("maps", SETTINGS, COMMANDS)


@page.live(state)
def maps() -> None:
    with waiting.progress(t("maps.running")) as progress:
        result = component.play(state, run, scene, progress)
    if state["surface"] == surface_choice.OWN:
        notes.typeset(result().landscape.formula)
    notes.rules(state, [state["optimizer"]])


maps()
page.end(state)
