"""Why does my real data blow up?"""

from ui.lessons.scaling.run import run
from ui.lessons.scaling.scene import scene
from ui.lessons.scaling.settings import COMMANDS, SETTINGS
from ui.shell import component, notes, page, waiting
from ui.texts import t

state = page.begin("scaling", SETTINGS, COMMANDS)


@page.live(state)
def scaling() -> None:
    with waiting.progress(t("app.running")) as progress:
        component.play(state, run, scene, progress)
    if box := notes.opened(state, "how", t("scaling.how_title")):
        with box:
            notes.prose(t("scaling.how"))
    notes.rules(state, [state["optimizer"]])


scaling()
notes.credit(t("app.named", name=t("dataset.boston.name"), text=t("dataset.boston.about")))
page.end(state)
