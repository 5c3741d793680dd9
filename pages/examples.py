"""Do we get the numbers in your book?"""

from ui.lessons.examples import around
from ui.lessons.examples.run import run
from ui.lessons.examples.scene import scene
from ui.lessons.examples.settings import COMMANDS, SETTINGS
from ui.shell import component, page

state = page.begin("examples", SETTINGS, COMMANDS)


@page.live(state)
def examples() -> None:
    with around.ways_in(state) as progress:
        shown = scene(state, run(state, progress))
        component.show(shown, state)
    around.source(state)
    around.rules(state, shown)


examples()
page.end(state)
