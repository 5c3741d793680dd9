"""What is wrong with my own loop?"""

from ui.lessons.check import details
from ui.lessons.check.run import accept, run
from ui.lessons.check.scene import scene
from ui.lessons.check.settings import COMMANDS, SETTINGS
from ui.shell import component, page
from ui.uploads import intake

state = page.begin("check", SETTINGS, COMMANDS)


@page.live(state)
def check() -> None:
    with intake.ways_in(state, accept) as progress:
        result = component.play(state, run, scene, progress)()
        details.show(state, result)


check()
