"""The learning rate: three rates side by side on one bowl, then the visitor's own run."""

from collections.abc import Mapping
from typing import Any

import core
from core.compiled import Progress
from core.formula import parse
from core.guides import opening_rate

from .. import charts, controls, descents, inside, layers, questions, schedules, verdicts
from ..descents import Values
from ..questions import Question
from ..scene import Scene, Spec, Track
from ..settings import RATE, Choice, Flag, FormulaText, Maybe, Setting
from ..state import State
from ..terrain import Terrain, terrain
from ..texts import joined, number, t

_USUAL = {"up": False, "steps": 10_000, "stop": "loss", "tol": 1e-8}
_BOWL: dict[str, Any] = _USUAL | {"f": "(θ - 2.5)^2 - 1", "view": (-1.0, 6.0), "start": (0.0,)}
_HILLS = _USUAL | {"f": "x^4 - 3x^2 + x", "view": (-2.2, 2.2), "lr": 0.01, "stop": "auto"}

EXPERIMENTS: dict[str, dict[str, Any]] = {
    "bowl": _BOWL | {"lr": 0.1},
    "table": _BOWL
    | {"f": "(x - 2.5)^2 + 3", "view": (1.0, 4.0), "start": (3.5,), "lr": 0.1}
    | {"stop": "gradient", "tol": 1e-4},
    "left": _HILLS | {"start": (-2.0,)},
    "right": _HILLS | {"start": (2.0,)},
    "uphill": _BOWL | {"f": "4 - (θ - 2.5)^2", "up": True, "lr": 0.1},
}
_BOUNCING = {"stop": "none", "steps": 20}  # at η = 1 the usual rule fires after the first hop
RATES: dict[float, dict[str, Any]] = {
    lr: _BOWL | {"lr": lr} | (_BOUNCING if lr == 1 else {})
    for lr in (1e-10, 0.001, 0.01, 0.1, 0.5, 0.8, 1.0, 1.1)
}
_TRIO = {"lr1": (0.01, "run1"), "lr2": (0.8, "run2"), "lr3": (1.1, "run0")}


def _known(values: Values) -> Values:
    """The experiment that this function belongs to, if any."""
    return next((e for e in EXPERIMENTS.values() if e["f"] == values["f"]), {})


def _view(values: Values) -> tuple[float, ...]:
    known = _known(values).get("view")
    return known or descents.flattened(descents.suggested(values["f"], values["up"])[0])


def _start(values: Values) -> tuple[float, ...]:
    return _known(values).get("start") or descents.suggested(values["f"], values["up"])[1]


def _rate(values: Values) -> float:
    view, start = descents.suggested(values["f"], values["up"])
    return opening_rate(parse(values["f"]), view, start, "gd", values["up"])


def _side(run: core.Run) -> str:
    return "lowest" if run.path[-1, 0] < 0 else "nearest"


_OUTCOMES = ("converged", "oscillating", "diverged")
QUIZ = {
    "near": Question({"lr": 0.95}, _OUTCOMES, lambda run: run.verdict),
    "edge": Question(RATES[1.0], _OUTCOMES, lambda run: run.verdict),
    "valley": Question(EXPERIMENTS["right"], ("lowest", "nearest"), _side),
}

_TRIO_SETTINGS = {
    **{name: Setting(RATE, lr) for name, (lr, _) in _TRIO.items()},
    "only": Setting(
        Maybe(Choice(("three", "own")), "both"), None, linked=lambda s: bool(s["only"])
    ),
}
_OWN_SETTINGS = {
    "f": Setting(FormulaText(), _BOWL["f"]),
    "up": Setting(Flag(), lambda s: _known(s).get("up", False), follows=("f",)),
    "view": Setting(descents.SPANS, _view, follows=("f",)),
    "start": Setting(descents.POINT, _start, follows=("f",)),
    "lr": Setting(RATE, lambda s: _known(s).get("lr") or _rate(s), follows=("f",)),
    "steps": Setting(descents.STEPS, _USUAL["steps"]),
    "stop": Setting(descents.STOP, lambda s: _known(s).get("stop", "auto"), follows=("f",)),
    "tol": Setting(descents.TOLERANCE, lambda s: _known(s).get("tol", 1e-8), follows=("f",)),
    **descents.DETAILS,
}
SETTINGS = _TRIO_SETTINGS | questions.settings(_OWN_SETTINGS, QUIZ)
COMMANDS = schedules.COMMANDS | questions.commands(QUIZ)


def trio(state: State) -> Scene:
    """Three rates on one clock."""
    land = terrain(_BOWL["f"], (_BOWL["view"],), _BOWL["start"])
    stop = core.Stop(loss_change=_BOWL["tol"])
    tracks, panels = [], []
    for name, (_, colour) in _TRIO.items():
        lr = state[name]
        run = core.descend(land.formula, _BOWL["start"], lr=lr, max_steps=_BOWL["steps"], stop=stop)
        track = Track.of(run, f"η = {number(lr)}", colour, among=len(_TRIO))
        panel = land.panel([track], [run], start="")
        panel.id, panel.title, panel.badge = name, track.label, verdicts.badge(run.verdict)
        panel.note = _manner(land, run)
        panel.controls = [controls.rate(name, t("control.rate"), lr, colour, land.guide)]
        tracks.append(track)
        panels.append(panel)
    return Scene(tracks, panels, t("learning_rate.intro"), layout="trio")


def _manner(land: Terrain, run: core.Run) -> str:
    """On a bowl one number tells the whole story: how each miss compares with the last."""
    if run.verdict not in _OUTCOMES or len(run.path) < 2:
        return verdicts.words(run.finding)
    first, second = run.path[:2, 0] - land.goals.points[0, 0]
    factor = round(second / first, 9)
    if run.verdict != "converged":
        manner = run.verdict
    elif factor > 0:
        manner = "creeps" if factor > 0.9 else "brisk"
    else:
        manner = "zigzags" if factor else "lands"
    return t(f"learning_rate.manner.{manner}", factor=abs(factor), steps=run.steps)


def own_run(state: State, progress: Progress | None = None) -> tuple[Terrain, core.Run]:
    land = descents.terrain_of(state, state["f"])
    run = core.descend(land.formula, lr=state["lr"], progress=progress, **descents.arguments(state))
    return land, run


def own_scene(state: State, land: Terrain, run: core.Run) -> Scene:
    track = Track.of(run, t("optimizer.gd.name"), "run0")
    panel = land.panel([track], [run], state["solid"])
    if land.is_curve:
        move = t("picture.rate_times_slope", sign="+" if state["up"] else "−")
        panel.layers.append(
            layers.beats(track, run.path[:, 0], run.loss, run.gradients[:, 0], move)
        )
    chart = charts.loss_panel([track], [run.loss], land.best_loss([run]), maximize=state["up"])
    scene = Scene(
        [track],
        [panel, chart],
        t("learning_rate.own_intro_up" if state["up"] else "learning_rate.own_intro"),
        story=[_story(state, land, run)],
        controls=_controls(state, land),
        bar=descents.dimension_switch(state, land),
        readouts=inside.plain_update(land, track, run),
        folds=[descents.more(state)],
        beats=True,
    )
    return questions.pose(scene, state, QUIZ, run)


def _story(state: State, land: Terrain, run: core.Run) -> Spec:
    def translate(changes: Mapping[str, Any]) -> Mapping[str, str] | None:
        if changes.get("optimizer", "gd") != "gd":
            return None
        return descents.spelled(state, changes, lr=changes.get("lr", state["lr"]))

    sentence = land.explain(run, translate)
    if run.verdict == "oscillating" and abs(run.loss[1] - run.loss[0]) < state["tol"]:
        if run.steps == 1 and state["stop"] == "loss":
            text, label, changes = "fooled", "keep_going", _BOUNCING
        else:
            text, label, changes = "would_be_fooled", "be_fooled", {"stop": "loss"}
        sentence["text"] = joined([sentence["text"], t(f"learning_rate.{text}")])
        other_way = controls.button(t(f"learning_rate.{label}"), state.spell(**changes))
        sentence["actions"].insert(0, other_way)
    return sentence


def _controls(state: State, land: Terrain) -> list[Spec]:
    calm = {name: SETTINGS[name].default for name in ("schedule", "noise")}
    rates = [controls.preset(state, number(lr), values | calm) for lr, values in RATES.items()]
    experiments = [
        controls.preset(state, t(f"learning_rate.experiment.{name}"), values | calm)
        for name, values in EXPERIMENTS.items()
        if name != "bowl"
    ]
    return [
        controls.rate("lr", t("control.rate"), state["lr"], "run0", land.guide),
        descents.start_field(state),
        descents.formula_field(state["f"]),
        controls.buttons("rates", rates, t("learning_rate.rates"), style="segments"),
        controls.buttons("experiments", experiments, t("learning_rate.experiments")),
    ]


def why(state: State, land: Terrain, run: core.Run) -> str:
    """Where the limit on the rate comes from, for the function on show."""
    guide = land.guide_near(run.path[-1])
    if guide is None:
        return ""
    kind = "bowl" if guide.exact and land.is_curve else "local"
    curvature = 2 / guide.limit
    figures = {"curvature": curvature, "limit": guide.limit, "best": guide.best, "lr": state["lr"]}
    return t(f"learning_rate.why_{kind}", factor=1 - curvature * state["lr"], **figures)
