"""The two scenes: three rates on one clock, and the visitor's own run."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

import core

from ...scenes import charts, controls, layers, step_panel
from ...scenes.formula_panel import Landscape, framed
from ...scenes.scene import Scene, Spec, Track
from ...settings import constants, formula_runs, questions, remedies
from ...settings.state import State
from ...texts import joined, number, numbers, t, wording
from .settings import BOUNCING, BOWL, EXPERIMENTS, OUTCOMES, QUIZ, RATES, SETTINGS, TRIO


def trio(state: State) -> Scene:
    """Three rates on one clock."""
    landscape = framed(BOWL["f"], (BOWL["view"],), BOWL["start"])
    stop = core.Stop(loss_change=BOWL["tol"])
    tracks, panels = [], []
    for name, (_, colour) in TRIO.items():
        lr = state[name]
        run = core.descend(
            landscape.formula, BOWL["start"], lr=lr, max_steps=BOWL["steps"], stop=stop
        )
        track = Track.of(
            run, f"{t('player.rate_sign')} = {numbers.as_set(lr)}", colour, among=len(TRIO)
        )
        panel = landscape.panel([track], [run], start="")
        panel.id, panel.title, panel.badge = name, track.label, wording.badge(run.verdict)
        panel.note = _manner(landscape, run)
        panel.controls = [controls.rate(name, t("control.rate"), lr, colour, landscape.guide)]
        tracks.append(track)
        panels.append(panel)
    return Scene(tracks, panels, t("learning_rate.intro"), layout="trio")


def _manner(landscape: Landscape, run: core.Run) -> str:
    """On a bowl one number tells the whole story: how each miss compares with the last."""
    if len(run.path) < 2:
        return wording.words(run.finding)
    first, second = run.path[:2, 0] - landscape.goals.points[0, 0]
    factor = round(second / first, 12)
    # Very near the limit, the misses change too slowly for the verdict to follow the factor.
    if run.verdict != OUTCOMES[int(np.sign(abs(factor) - 1)) + 1]:
        return wording.words(run.finding)
    if run.verdict != "converged":
        manner = run.verdict
    elif factor > 0:
        manner = "creeps" if factor > 0.9 else "brisk"
    else:
        manner = "zigzags" if factor else "lands"
    return t(f"learning_rate.manner.{manner}", factor=abs(factor), steps=run.steps)


def scene(state: State, landscape: Landscape, run: core.Run) -> Scene:
    track = Track.of(run, t("optimizer.gd.name"), "run0")
    panel = landscape.panel([track], [run], state["solid"])
    if landscape.is_curve:
        move = t("picture.rate_times_slope", sign="+" if state["up"] else "−")
        panel.layers.append(
            layers.beats(track, run.path[:, 0], run.loss, run.gradients[:, 0], move)
        )
    best = landscape.best_loss([run])
    chart = charts.loss_panel([track], [run.loss], best, maximize=state["up"], scale=state["chart"])
    scene = Scene(
        [track],
        [panel, chart],
        t("learning_rate.own_intro_up" if state["up"] else "learning_rate.own_intro"),
        story=[_story(state, landscape, run)],
        controls=_controls(state, landscape),
        bar=formula_runs.dimension_switch(state, landscape),
        readouts=step_panel.plain_update(landscape, track, run),
        folds=[formula_runs.more(state, *constants.chooser(state))],
        beats=True,
        layout="learning_rate",
    )
    return questions.pose(scene, state, QUIZ, run)


def _story(state: State, landscape: Landscape, run: core.Run) -> Spec:
    sentence = landscape.explain(run, remedies.translator(state))
    if run.verdict == "oscillating" and math.isclose(*run.loss[:2], rel_tol=1e-12):
        if run.steps == 1 and state["stop"] == "loss":
            text, label, changes = "fooled", "keep_going", BOUNCING
        else:
            text, label, changes = (
                "would_be_fooled",
                "be_fooled",
                {"stop": "loss", "tol": BOWL["tol"]},
            )
        sentence["text"] = joined([sentence["text"], t(f"learning_rate.{text}")])
        other_way = controls.button(t(f"learning_rate.{label}"), state.offer(changes))
        sentence["actions"].insert(0, other_way)
    return sentence


def _controls(state: State, landscape: Landscape) -> list[Spec]:
    calm = {name: SETTINGS[name].default for name in ("schedule", "noise")}

    def preset(label: str, values: Mapping[str, Any], *named: str) -> Spec:
        whole = {**values, **calm}
        return controls.preset(state, label, whole, watch=True) | {"set": state.offer(whole, named)}

    rates = [preset(number(lr), values, "lr") for lr, values in RATES.items()]
    experiments = [
        preset(t(f"learning_rate.experiment.{name}"), values)
        for name, values in EXPERIMENTS.items()
        if name != "bowl"
    ]
    return [
        controls.rate("lr", t("control.rate"), state["lr"], "run0", landscape.guide),
        formula_runs.start_field(state),
        *formula_runs.formula_rows(state),
        controls.buttons("rates", rates, t("learning_rate.rates"), style="segments"),
        controls.buttons("experiments", experiments, t("learning_rate.experiments")),
    ]
