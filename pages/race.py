"""Which optimizer does what, on which landscape?"""

from core.formula import parse
from ui.lessons.race.fair import tune
from ui.lessons.race.run import run
from ui.lessons.race.scene import labelled, scene
from ui.lessons.race.settings import COMMANDS, SETTINGS
from ui.settings import surface_choice
from ui.shell import component, notes, page, waiting
from ui.texts import t

state = page.begin("race", SETTINGS, COMMANDS)


@page.live(state)
def race() -> None:
    with waiting.progress(t("app.running")) as progress:
        played = component.play(
            state, lambda values, at: run(tune(values, at), at), scene, progress
        )
    if state["surface"] == surface_choice.OWN:
        notes.typeset(parse(surface_choice.formula_of(state)))
    notes.steps(state, lambda: labelled(state, played()))
    schedules = [racer.schedule or state["schedule"] for racer in state["runs"]]
    notes.rules(state, [racer.optimizer for racer in state["runs"]], *schedules)


race()
page.end(state)
