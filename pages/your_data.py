"""What happens on my file, and why?"""

from ui.lessons.your_data import details
from ui.lessons.your_data.run import accept, run
from ui.lessons.your_data.scene import scene, waiting
from ui.lessons.your_data.settings import COMMANDS, SETTINGS
from ui.shell import component, notes, page
from ui.uploads import intake

state = page.begin("your_data", SETTINGS, COMMANDS)


@page.live(state)
def your_data() -> None:
    with intake.ways_in(state, accept) as progress:
        if state.awaited:
            component.show(waiting(state), state)
            details.reading_alone(state)
            return
        details.offer_log(state)
        result = component.play(state, run, scene, progress)()
        details.show(state, result)
    notes.rules(state, [racer.optimizer for racer in state["runs"]], result.fit.plan.schedule)


your_data()
page.end(state)
