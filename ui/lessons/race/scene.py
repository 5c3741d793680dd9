"""The scene: the racers on one landscape, their rows, and the table of results."""

from core.runs import Run

from ...scenes.scene import Scene, Track
from ...settings import formula_runs, questions, racers, surface_choice
from ...settings.state import State
from ...texts import joined, t
from . import closer, demonstrations, knobs, results
from .run import Result
from .settings import CONDITIONS, QUIZ, SETTINGS


def scene(state: State, result: Result) -> Scene:
    landscape, runs = result.landscape, list(result.runs.values())
    looks = racers.looks(state["runs"])
    tracks = {
        i: Track.of(run, looks[i].label, looks[i].colour, looks[i].dashed, len(runs))
        for i, run in result.runs.items()
    }
    panel = landscape.panel(list(tracks.values()), runs, state["solid"])
    outcomes = {i: run.verdict for i, run in result.runs.items() if run.verdict != "converged"}
    loss = results.chart(state, result, tracks)
    race = Scene(
        list(tracks.values()),
        [panel, loss, *results.rate_chart(result, tracks, loss)],
        _intro(state, landscape.is_curve),
        story=[results.story(state, result, tracks)],
        controls=[
            *surface_choice.picker(state),
            *knobs.rows(state, outcomes, landscape.guide),
            racers.adder(),
        ],
        bar=formula_runs.dimension_switch(state, landscape),
        table=results.table(state, result, tracks),
        folds=[
            demonstrations.fold(),
            knobs.editor(state),
            formula_runs.more(
                state, *surface_choice.shapers(state), formula_runs.start_field(state)
            ),
        ],
        layout="race",
    )
    closer.add(race, state, result, tracks)
    return questions.pose(race, state, QUIZ, result.runs)


def labelled(state: State, result: Result) -> dict[str, Run]:
    looks = racers.looks(state["runs"])
    return {looks[i].label: run for i, run in result.runs.items()}


def _intro(state: State, is_curve: bool) -> str:
    """A surface's own sentence describes its opening race, and may be untrue of another."""
    opening = all(
        state[name] == SETTINGS[name].default_for(state) for name in (*CONDITIONS[1:], "runs")
    )
    own = opening and state["surface"] != surface_choice.OWN
    watch = t(f"surface.{state['surface']}.watch") if own else t("race.watch")
    return joined([t("race.curve" if is_curve else "race.map"), watch])
