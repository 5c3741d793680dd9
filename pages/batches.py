"""Batch, stochastic or mini-batch?"""

from ui import notes, player, shell, waiting
from ui.lessons.batches import picture, setup
from ui.texts import t

state = shell.begin("batches", setup.SETTINGS, setup.COMMANDS)


@shell.live(state)
def batches() -> None:
    with waiting.progress(t("app.running")) as progress:
        field = state.attempt(lambda values: setup.run(values, progress))
    player.show(picture.scene(state, field), state)
    notes.rules(state, [fit.plan.optimizer.name for fit in field.values()])


batches()
shell.end(state)
