"""What does descent do to a model?"""

from ui import notes, player, shell, waiting
from ui.lessons.regression import extras, picture, setup
from ui.texts import t

state = shell.begin("regression", setup.SETTINGS, setup.COMMANDS)


@shell.live(state)
def regression() -> None:
    with waiting.progress(t("app.running")) as progress:
        fit = state.attempt(lambda values: setup.run(values, progress))
    player.show(picture.scene(state, fit), state)
    extras.point_table(state)
    extras.gradients(state, fit)
    notes.rules(state, [state["optimizer"]])


regression()
shell.end(state)
