"""Feature scaling: one optimizer on the Boston data, raw on one side and scaled on the other."""

from collections.abc import Mapping
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from core import experiments
from core.compiled import Progress, in_turn
from core.datasets import DATASETS
from core.fitting import Fit, Problem, geometry
from core.optimizers import OPTIMIZERS

from .. import controls, figures, fits, layers, questions, schedules, trainings, verdicts
from ..questions import Question
from ..scene import Figure, Panel, Scene, Spec, Track
from ..settings import RATE, Choice, Flag, Maybe, Number, Setting, SettingError
from ..state import State
from ..texts import number, t
from ..trainings import Values

Sides = Mapping[str, Fit]

BOSTON = DATASETS["boston"]
FEATURES = tuple(BOSTON.settings["features"])
_COLOURS = {"left": "run0", "right": "run1"}
_SCALINGS = ("none", "standard", "minmax")
# Min-max values are smaller than standardised ones, and so are their gradients.
_ROW_RATES = dict.fromkeys(_SCALINGS, BOSTON.lesson["lr"]) | {"minmax": 0.02}
_NEAR_LIMIT = 0.9  # the safe rate of raw features is this share of their limit
_RATES = (1e-8, 10.0)  # one range for both sliders, so that equal rates look equal
_COLUMNS = ("method", "r2", "time", "condition", "limit", "verdict")


@lru_cache(maxsize=64)
def _problem(features: tuple[str, ...], scaling: str) -> Problem:
    return BOSTON.prepare(features=list(features), scaling=scaling)


def problem_of(values: Values, side: str) -> Problem:
    pair = values["first"], values["second"]
    if pair[0] == pair[1]:
        raise SettingError("scaling.same_feature", name=pair[0])
    return _problem(FEATURES if values["all"] else pair, values[side])


def _start(problem: Problem) -> tuple[float, ...] | None:
    """A map shows two weights, so there the intercept, which it cannot show, starts at its best."""
    assert problem.exact is not None
    return (float(problem.original(problem.exact)[0]), 0.0, 0.0) if problem.size == 3 else None


def _rate(side: str, values: Values) -> float:
    problem, plain = problem_of(values, side), values["optimizer"] == "gd"
    if plain and values["batch"] == 1 and values["all"]:
        return float(_ROW_RATES[values[side]])
    if plain and values["batch"] is None and values[side] == "none":
        if side == "left" and not values["safe"]:
            return _rate("right", values)
        return float(f"{_NEAR_LIMIT * problem.max_stable_lr:.2g}")
    return trainings.opening_rate(problem, values, values["batch"], _start(problem))


def _other(wanted: str, values: Values) -> str:
    """The second feature makes way when it is chosen as the first."""
    return next(name for name in (wanted, "RM", "AGE") if name != values["first"])


def _batch(values: Values) -> int | None:
    return 1 if values["all"] and OPTIMIZERS[values["optimizer"]].takes_batches else None


def _schedule(values: Values) -> Any:
    return BOSTON.lesson["schedule"] if values["all"] else schedules.SETTING.default


_SETS_RATE = ("all", "first", "second", "optimizer", "batch")
_TABLE = {
    "all": Setting(Flag(), False),
    "first": Setting(Choice(FEATURES), "RM"),
    "second": Setting(Choice(FEATURES), partial(_other, "AGE"), ("first",), adapt=_other),
    "left": Setting(Choice(_SCALINGS), "none"),
    "right": Setting(Choice(_SCALINGS), "standard"),
    **trainings.settings(
        follows=("all",),
        epochs=lambda s: BOSTON.lesson["epochs"] if s["all"] else 300,
        stop=lambda s: "none" if s["all"] else "auto",
        schedule=_schedule,
    ),
    "batch": Setting(Maybe(Number(1, 10**6, whole=True), "all"), _batch, ("all", "optimizer")),
    # Raw features on the left open at the other side's rate, and blow up, unless this is set.
    "safe": Setting(Flag(), False, linked=lambda s: s["safe"]),
    "lr_left": Setting(RATE, partial(_rate, "left"), (*_SETS_RATE, "left", "safe")),
    "lr_right": Setting(RATE, partial(_rate, "right"), (*_SETS_RATE, "right")),
    "solid": Setting(Flag(), False),
}

EXPERIMENTS: dict[str, dict[str, Any]] = {
    "exact": {"all": True, "optimizer": "newton", "schedule": schedules.SETTING.default}
    | {"epochs": 1},
    "none": {"all": True},
    "standard": {"all": True},
    "minmax": {"all": True, "right": "minmax"},
}


def _better(sides: Sides) -> str:
    left, right = (fit.metrics["test"]["r2"] for fit in sides.values())
    return "same" if abs(left - right) < 1e-4 else "scaled"


def _first(sides: Sides) -> str:
    return min(sides.values(), key=lambda fit: fit.run.steps).problem.scaling


QUIZ = {
    "safe_rate": Question(
        {"safe": True},
        ("converged", "step_limit", "diverged"),
        lambda sides: sides["left"].run.verdict,
    ),
    "better": Question(
        {"second": "CRIM", "epochs": 200_000, "safe": True}, ("scaled", "same"), _better
    ),
    "minmax": Question({"left": "minmax", "epochs": 10_000}, ("minmax", "standard"), _first),
}
SETTINGS = questions.settings(_TABLE, QUIZ)
COMMANDS = trainings.COMMANDS | questions.commands(QUIZ)


def run(state: State, progress: Progress | None = None) -> Sides:
    def train(side: str) -> Fit:
        problem = problem_of(state, side)
        own = {"lr": state[f"lr_{side}"], "batch_size": state["batch"], "start": _start(problem)}
        return trainings.remembered(state, side, problem, own, progress)

    return {side: train(side) for side in in_turn(_COLOURS)}


def scene(state: State, sides: Sides) -> Scene:
    tracks = {
        side: fits.track(fit, t(f"scaling.name.{state[side]}"), _COLOURS[side], among=8)
        for side, fit in sides.items()
    }
    panels = [_panel(state, side, track) for side, track in tracks.items()]
    picture = Scene(
        list(tracks.values()),
        [*panels, fits.loss_chart(list(tracks.values()))],
        t("scaling.intro_all" if state["all"] else "scaling.intro"),
        story=[_story(state, side, track) for side, track in tracks.items()],
        controls=_controls(state),
        bar=[] if state["all"] else [controls.dimension_switch(state)],
        table=_table(state),
        folds=[_more(state)],
        layout="scaling",
    )
    return questions.pose(picture, state, QUIZ, sides)


def _meant(feature: str) -> str:
    return f"{feature} · {t(f'scaling.feature.{feature}')}"


def _panel(state: State, side: str, track: Track) -> Panel:
    fit, problem = track.subject, track.subject.problem
    if state["all"]:
        panel = _predictions(track)
    else:
        land = state.remember(
            f"map-{side}",
            problem,
            lambda: fits.LossMap.around([fit], geometry.find_plane([fit], (1, 2)), _meant),
        )
        panel = land.panel([track], state["solid"])
    panel.id, panel.title, panel.badge = side, track.label, verdicts.badge(fit.run.verdict)
    plain = state["optimizer"] == "gd" and fit.plan.per_epoch == 1
    shape = "scaling.shape" if plain else "scaling.shape_if_plain"
    panel.note = t(shape, condition=fit.condition_number, limit=fit.max_stable_lr)
    guide = fits.guide(problem) if plain else None
    panel.controls = [
        controls.rate(f"lr_{side}", t("control.rate"), track.lr, track.colour, guide, _RATES)
    ]
    return panel


@cache
def _diagonal(across: str, up: str, notice: str) -> Figure:
    span = figures.padded(np.array([0, BOSTON.frame.to_numpy()[:, -1].max()]))
    line = figures.line(np.array(span), np.array(span), width=1.5)
    words: Spec = {"type": "scatter", "mode": "text", "text": [notice], "hoverinfo": "skip"}
    words |= {"x": [np.mean(span)], "y": [0.9 * span[1]], "textfont": {"color": "@bad", "size": 14}}
    return figures.flat([line, words], figures.axis(across, span), figures.axis(up, span))


def _predictions(track: Track) -> Panel:
    rows = track.subject.problem.test_rows
    dots = layers.model(track, rows[:, -1], rows[:, :-1], track.subject.run.path, "dots")
    notice = t("scaling.flown") if track.subject.run.verdict == "diverged" else ""
    figure = _diagonal(t("scaling.actual"), t("scaling.predicted"), notice)
    return Panel("predictions", figure, [dots], t("scaling.predictions"))


def _story(state: State, side: str, track: Track) -> Spec:
    fit = track.subject
    names = {"scaling": side, "lr": f"lr_{side}", "batch_size": "batch"}
    sentence = trainings.story(state, fit, **names)
    kind = "scaling.scored" if state["all"] else "scaling.side"
    r2 = fit.metrics["test"]["r2"]
    return sentence | {"text": t(kind, name=track.label, text=sentence["text"], r2=r2)}


def _controls(state: State) -> list[Spec]:
    scope = {False: t("scaling.two"), True: t("scaling.all", count=len(FEATURES))}
    pickers = [
        controls.select(
            name,
            t(f"scaling.{name}"),
            state[name],
            {f: _meant(f) for f in FEATURES if f != state[other]},
        )
        for name, other in (("first", "second"), ("second", "first"))
    ]
    options = {name: t(f"scaling.short.{name}") for name in _SCALINGS}
    same = controls.preset(state, t("scaling.same_rate"), {"lr_left": state["lr_right"]})
    safe_rate = _rate("left", {**state, "safe": True})
    safe = controls.preset(state, t("scaling.safe_rate"), {"lr_left": safe_rate})
    same["set"] = {**same["set"], **state.spell(safe=False)}
    safe["set"] = {**safe["set"], **state.spell(safe=True)}
    # Row by row, the left side has no other rate: its sentence offers the safe one.
    rates = [same] if state["all"] else [same, safe]
    return [
        controls.choice(state, "all", scope, description=t("scaling.features")),
        *([] if state["all"] else pickers),
        *(controls.choice(state, side, options, label=t(f"scaling.{side}")) for side in _COLOURS),
        controls.buttons("same", rates, t("scaling.first_rate"), "rates", style="segments"),
    ]


def _more(state: State) -> Spec:
    batches = [
        trainings.optional_field(state, "batch", t("scaling.batch"), t("fits.all_rows")),
        controls.field(state, "seed", t("control.seed")),
    ]
    groups = [*trainings.groups(state), (t("page.batches.name"), batches)]
    return controls.fold("more", t("control.more"), groups)


@lru_cache(maxsize=16)
def _trial(name: str, seed: int) -> experiments.Trial:
    if name == "exact":
        return experiments.boston_exact()
    return experiments.boston_descent(name, lr=_ROW_RATES[name], seed=seed)


def _table(state: State) -> Spec:
    """The Boston experiment. It is run and timed once for each seed, not at every change."""
    rows: list[list[str | Spec]] = []
    for name, values in EXPERIMENTS.items():
        trial = _trial(name, state["seed"])
        verdict = trial.fit.run.verdict if trial.fit else None
        shape = [number(trial.problem.condition_number), number(trial.problem.max_stable_lr, 5)]
        button = trainings.preset(state, t("fits.watch"), values | {"seed": state["seed"]})
        rows.append(
            [
                t(f"scaling.method.{name}"),
                number(trial.test_r2, 2 if verdict == "diverged" else 7),
                t("scaling.milliseconds", time=number(1e3 * trial.seconds, 2)),
                *(shape if trial.fit else ["–", "–"]),
                verdicts.sentence("", verdict, [button]),
            ]
        )
    return verdicts.table([t(f"scaling.column.{name}") for name in _COLUMNS], rows)
