"""Inside a step: its parts as arrows on the picture, and its update worked out in numbers."""

import numpy as np

from core.optimizers.step_breakdown import anatomy
from core.optimizers.table import OPTIMIZERS
from core.runs import Run

from ..texts import t
from . import layers, methods
from .formula_panel import Landscape
from .scene import Panel, Scene, Spec, Track


def single_out(panel: Panel, track: Track) -> None:
    """Let the other runs fade."""
    for layer in panel.layers:
        if layer.get("track", track) is not track:
            layer.update(alpha=0.18, label="")


def reveal(scene: Scene, landscape: Landscape, track: Track, run: Run, digits: bool) -> None:
    """Draw the step on show on the scene's first panel, and put it in numbers underneath.

    Each coordinate gets one line, or with `digits` all of the rule's arithmetic.
    """
    panel, parts, rule = scene.panels[0], anatomy(run), OPTIMIZERS[run.settings["optimizer"]]
    carries = bool(parts.momentum_part.any())
    flat = "xaxis" in panel.figure.spec["layout"]
    if flat:
        scene.panels[1:1] = methods.reveal(panel, landscape, track, run)
    if landscape.is_curve:
        slope = run.gradients[:, 0] * (1 if rule.uses_gradient and not rule.has_model else np.nan)
        panel.layers.append(layers.beats(track, run.path[:, 0], run.loss, slope, t("picture.move")))
    elif flat and (rule.takes_batches or carries):
        terms = {"carried": parts.momentum_part, "slope": parts.gradient_part} if carries else {}
        panel.layers.append(layers.arrows(track, run.path, terms | {"move": parts.step}))

    colours = {"g": "slope", "slope": "slope", "carried": "carried", "move": "move"}
    brief = "parts" if carries else "scaled"
    if carries and rule.adaptive:
        brief = "adaptive"
    elif rule.has_model:  # on a map its step is not along the gradient
        brief = "curved" if landscape.is_curve and not landscape.maximize else "move"
    elif not rule.uses_gradient:
        brief = "corner"
    for i, name in enumerate(landscape.names[:-1]):
        columns = {key: column[:, i] for key, column in parts.columns.items()}
        columns |= {
            "slope": parts.gradient_part[:, i],
            "carried": parts.momentum_part[:, i],
            "move": parts.step[:, i],
            "own_rate": parts.rates[:, i],
        }
        if brief == "curved":  # as the rule took it: with its damping, or as BFGS guessed it
            with np.errstate(all="ignore"):
                columns["curvature"] = np.nan_to_num(
                    -columns["g"] / columns["d"], posinf=0, neginf=0
                )
        lines = [t(f"inside.{brief}", name=name)]
        if digits:
            lines += [name + line[1:] if line[0] == "θ" else line for line in parts.worked]
        else:
            shown = {*colours, "own_rate", "curvature"}
            columns = {key: _three_digits(columns[key]) for key in columns if key in shown}
        scene.readouts.append(layers.readout(track, lines, {**parts.knobs, **columns}, colours))
    scene.beats = True


def _three_digits(values: np.ndarray) -> np.ndarray:
    unit = 10.0 ** (np.floor(np.log10(abs(values).clip(1e-300, 1e300))) - 2)
    rounded: np.ndarray = np.round(values / unit) * unit
    return rounded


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
        in_words = t("inside.in_words", sign=sign) if landscape.is_curve else ""  # two have no room
        lines = [t("inside.plain", name=name, step=step, sign=sign) + in_words]
        readouts.append(layers.readout(track, lines, columns, {"g": "slope", "move": "move"}))
    return readouts
