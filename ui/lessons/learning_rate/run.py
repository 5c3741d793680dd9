"""From the settings to the visitor's own run."""

import core
from core.runtime.budget import Progress

from ...scenes.formula_panel import Landscape
from ...settings import constants, formula_runs
from ...settings.state import State


def run(state: State, progress: Progress | None = None) -> tuple[Landscape, core.Run]:
    text = constants.formula_text(state)
    run = core.descend(text, lr=state["lr"], progress=progress, **formula_runs.arguments(state))
    return formula_runs.landscape_of(state, text, [run]), run
