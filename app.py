"""Descent Lab's landing page: why does a learning rate of 0.8 work, and 1.1 explode?"""

from ui import links, notes, player, shell, waiting
from ui.lessons import learning_rate as lesson
from ui.texts import t

state = shell.begin("learning_rate", lesson.SETTINGS, lesson.COMMANDS)


@shell.live(state)
def three_rates() -> None:
    player.show(state.attempt(lesson.trio), state, "trio")


@shell.live(state)
def own_run() -> None:
    with waiting.progress(t("app.running")) as progress:
        land, run = state.attempt(lambda values: lesson.own_run(values, progress))
    player.show(lesson.own_scene(state, land, run), state)
    if links.shows(state, "page"):
        notes.typeset(land.formula)
        notes.prose(lesson.why(state, land, run))
    notes.steps(state, run, land.formula)


if state["only"] != "own":
    three_rates()
if state["only"] is None:
    notes.heading(t("learning_rate.own"))
if state["only"] != "three":
    own_run()
shell.end(state)
