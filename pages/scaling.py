"""Why does my real data blow up?"""

from ui import notes, player, shell, waiting
from ui.lessons import scaling as lesson
from ui.texts import t

state = shell.begin("scaling", lesson.SETTINGS, lesson.COMMANDS)


@shell.live(state)
def scaling() -> None:
    with waiting.progress(t("app.running")) as progress:
        sides = state.attempt(lambda values: lesson.run(values, progress))
    player.show(lesson.scene(state, sides), state)
    if box := notes.opened(state, "how", t("scaling.how_title")):
        with box:
            notes.prose(t("scaling.how"))
    notes.rules(state, [state["optimizer"]])


scaling()
notes.credit(t("scaling.side", name=t("dataset.boston.name"), text=t("dataset.boston.about")))
shell.end(state)
