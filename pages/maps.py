"""What happens for every rate and every start?"""

from ui import grounds, notes, player, shell, waiting
from ui.lessons import maps as lesson
from ui.texts import t

state = shell.begin("maps", lesson.SETTINGS, lesson.COMMANDS)


@shell.live(state)
def maps() -> None:
    with waiting.progress(t("maps.running")) as progress:
        result = state.attempt(lambda values: lesson.run(values, progress))
    player.show(lesson.scene(state, result), state)
    if state["surface"] == grounds.OWN:
        notes.typeset(result.land.formula)
    notes.rules(state, [state["optimizer"]])


maps()
shell.end(state)
