"""Inside a step: its parts as arrows on the picture, and its update worked out in numbers."""

import re

import numpy as np

from core.optimizers.step_breakdown import anatomy
from core.runs import Run

from ..texts import t
from . import layers
from .formula_panel import Landscape
from .scene import Panel, Spec, Track


def reveal(panel: Panel, landscape: Landscape, track: Track, run: Run, solid: bool) -> list[Spec]:
    """Draw the step on show on `panel`, and return one readout for each coordinate."""
    parts = anatomy(run)
    for layer in panel.layers:
        if layer.get("track", track) is not track:
            layer.update(alpha=0.18, label="")
    carries = bool(parts.momentum_part.any())
    if landscape.is_curve:
        beats = layers.beats(
            track, run.path[:, 0], run.loss, run.gradients[:, 0], t("picture.move")
        )
        panel.layers.append(beats)
    elif not solid:
        terms = {"carried": parts.momentum_part, "slope": parts.gradient_part} if carries else {}
        panel.layers.append(layers.arrows(track, run.path, terms | {"move": parts.step}))

    colours = {"g": "slope", "slope": "slope", "carried": "carried", "move": "move"}
    readouts = []
    for i, name in enumerate(landscape.names[:-1]):
        columns = {key: column[:, i] for key, column in parts.columns.items()}
        columns |= {
            "slope": parts.gradient_part[:, i],
            "carried": parts.momentum_part[:, i],
            "move": parts.step[:, i],
            "own_rate": parts.rates[:, i],
        }
        lines = [t("inside.coordinate", name=name), *(re.sub("^θ", name, w) for w in parts.worked)]
        lines.append(t("inside.parts" if carries else "inside.move"))
        readouts.append(layers.readout(track, lines, {**parts.knobs, **columns}, colours))
    return readouts


def plain_update(landscape: Landscape, track: Track, run: Run) -> list[Spec]:
    """The rule of plain descent, and the same with this step's numbers in it."""
    parts = anatomy(run)
    # An ascent descends the negated function; the learner sees the true slope and a plus.
    sign, turn = ("+", -1) if landscape.maximize else ("−", 1)
    readouts = []
    for i, name in enumerate(landscape.names[:-1]):
        columns: dict[str, np.ndarray] = {
            key: column[:, i] for key, column in parts.columns.items()
        }
        columns |= {"g": turn * columns["g"], "move": parts.step[:, i]}
        step = "({t})" if name[-1].isdigit() else "{t:sub}"  # θ1(3), since θ1₃ reads as θ₁₃
        lines = [t("inside.plain", name=name, step=step, sign=sign)]
        readouts.append(layers.readout(track, lines, columns, {"g": "slope", "move": "move"}))
    return readouts
