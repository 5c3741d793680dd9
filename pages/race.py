"""Which optimizer does what, on which landscape?"""

from ui import grounds, notes, player, shell, waiting
from ui.lessons import race as lesson
from ui.texts import t

state = shell.begin("race", lesson.SETTINGS, lesson.COMMANDS)


@shell.live(state)
def race() -> None:
    with waiting.progress(t("app.running")) as progress:
        result = state.attempt(lambda values: lesson.run(values, progress))
    player.show(lesson.scene(state, result), state)
    if state["surface"] == grounds.OWN:
        notes.typeset(result.land.formula)
    notes.rules(state, [racer.optimizer for racer in state["runs"]])


race()
shell.end(state)
