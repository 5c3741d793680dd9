"""The fair race: the action that gives every racer its best rate, and the report on any rates."""

from dataclasses import replace

from core.race.entrants import Entrant
from core.race.tuning import Race, fair_race
from core.runtime.budget import Progress

from ...settings import formula_runs, racers, surface_choice
from ...settings.state import State
from .settings import fair_conditions, is_fair


def tune(state: State, progress: Progress | None = None) -> State:
    """If it has been asked for, set the best rates and the conditions in which they were found.

    It is no command, because a command could not show its progress.
    """
    if state["tune"]:
        state.set(**fair_conditions(state))
        race = _search(state, progress)
        best = iter([standing.lr for standing in race.standings] if race else [])
        field = tuple(replace(r, lr=next(best, r.lr)) if r.on else r for r in state["runs"])
        state.set(runs=field, fair=True, tune=False)
    return state


def report(state: State, progress: Progress | None) -> Race | None:
    """How the racers stand at the rates that they have, if the race is to be judged."""
    race = _search(state, progress) if state["fair"] and is_fair(state) else None
    if race is None:
        return None
    # A label may hold the rate, so the search, which is kept while rates change, has none.
    pairs = zip(state["runs"], racers.looks(state["runs"]), strict=True)
    labels = [look.label for racer, look in pairs if racer.on]
    named = tuple(
        replace(standing, entrant=replace(standing.entrant, label=label))
        for standing, label in zip(race.standings, labels, strict=False)
    )
    return replace(race, standings=named).at([r.lr for r in state["runs"] if r.on], progress)


def _search(state: State, progress: Progress | None) -> Race | None:
    entrants = [Entrant(racer.optimizer, racer.knobs) for racer in state["runs"] if racer.on]
    if not entrants:
        return None
    landscape = formula_runs.landscape_of(state, surface_choice.formula_of(state))
    arguments = landscape.formula, state["start"], entrants, state["steps"]
    return state.remember(
        "fair",
        (landscape, arguments),
        lambda: fair_race(*arguments, view=landscape.view, maximize=state["up"], progress=progress),
    )
