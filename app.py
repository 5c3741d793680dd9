"""Descent Lab's landing page: why does a learning rate of 0.8 work, and 1.1 explode?"""

from ui.lessons.learning_rate.rate_limit import why
from ui.lessons.learning_rate.run import run
from ui.lessons.learning_rate.scene import scene, trio
from ui.lessons.learning_rate.settings import COMMANDS, SETTINGS
from ui.settings import links
from ui.shell import component, notes, page, waiting
from ui.texts import t

state = page.begin("learning_rate", SETTINGS, COMMANDS)


@page.live(state)
def three_rates() -> None:
    component.play(state, lambda *_: None, lambda values, _: trio(values), key="trio")


@page.live(state)
def own_run() -> None:
    with waiting.progress(t("app.running")) as progress:
        result = component.play(state, run, lambda values, made: scene(values, *made), progress)
    if links.shows(state, "page"):
        landscape, own = result()
        notes.typeset(landscape.formula)
        notes.prose(why(state, landscape, own))
    notes.steps(state, lambda: {"": result()[1]})


if state["only"] != "own":
    three_rates()
if state["only"] is None:
    notes.heading(t("learning_rate.own"))
if state["only"] != "three":
    own_run()
page.end(state)
