"""What happens on my file, and why?"""

from ui import notes, player, shell, waiting
from ui.lessons.your_data import desk, details, intake, running, settings, staging
from ui.texts import t

state = shell.begin("your_data", settings.SETTINGS, settings.COMMANDS | desk.COMMANDS)


@shell.live(state)
def your_data() -> None:
    intake.receive(state)
    intake.ways_in(state)
    with waiting.progress(t("app.running")) as progress:
        result = state.attempt(lambda values: running.run(values, progress))
    player.show(staging.scene(state, result), state)
    details.show(state, result)
    notes.rules(state, [racer.optimizer for racer in state["runs"]], result.fit.plan.schedule)


your_data()
shell.end(state)
