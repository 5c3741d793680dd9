"""From the settings to each racer's run."""

from dataclasses import dataclass

import core
from core.race.tuning import Race
from core.runtime.budget import Progress, in_turn

from ...scenes.formula_panel import Landscape
from ...settings import formula_runs, surface_choice
from ...settings.state import State
from . import fair


@dataclass(frozen=True)
class Result:
    landscape: Landscape
    runs: dict[int, core.Run]  # by the racer's place in the setting; those switched off have none
    fair: Race | None


def run(state: State, progress: Progress | None = None) -> Result:
    text = surface_choice.formula_of(state)
    entered = {i: racer for i, racer in enumerate(state["runs"]) if racer.on}
    shared = formula_runs.arguments(state)
    runs = {
        i: core.descend(text, progress=progress, **(shared | racer.arguments))
        for i, racer in in_turn(entered.items())
    }
    landscape = formula_runs.landscape_of(state, text, list(runs.values()))
    return Result(landscape, runs, fair.report(state, progress))
