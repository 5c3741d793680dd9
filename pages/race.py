"""Which optimizer does what, on which landscape?"""

from ui.lessons.race.fair import tune
from ui.lessons.race.run import run
from ui.lessons.race.scene import scene
from ui.lessons.race.settings import COMMANDS, SETTINGS
from ui.settings import surface_choice
from ui.shell import component, notes, page, waiting
from ui.texts import t

state = page.begin("race", SETTINGS, COMMANDS)


@page.live(state)
def race() -> None:
    with waiting.progress(t("app.running")) as progress:
        result = state.attempt(lambda values: run(tune(values, progress), progress))
    shown = scene(state, result)
    component.show(shown, state)
    if state["surface"] == surface_choice.OWN:
        notes.typeset(result.landscape.formula)
    runs = {track.label: track.subject for track in shown.tracks}
    notes.steps(state, runs, result.landscape.formula)
    schedules = [racer.schedule or state["schedule"] for racer in state["runs"]]
    notes.rules(state, [racer.optimizer for racer in state["runs"]], *schedules)


race()
page.end(state)
