"""The scene: the raw fit beside the scaled one, and the table of methods."""

from functools import cache, lru_cache

import numpy as np

from core.fitting.report import geometry
from core.fitting.samples import experiments

from ...scenes import controls, figures, fit_panels, layers
from ...scenes.scene import Figure, Panel, Scene, Spec, Track
from ...settings import fit_runs, questions
from ...settings.state import State
from ...texts import joined, number, numbers, t, wording
from . import needle
from .settings import (
    BOSTON,
    COLOURS,
    EXPERIMENTS,
    FEATURES,
    QUIZ,
    ROW_RATES,
    SCALINGS,
    Sides,
    opening_rate,
)

_RATES = (1e-8, 10.0)  # one range for both sliders, so that equal rates look equal
_COLUMNS = ("method", "r2", "time", "condition", "limit", "verdict")


def scene(state: State, sides: Sides) -> Scene:
    tracks = {
        side: fit_panels.track(fit, t(f"scaling.name.{state[side]}"), COLOURS[side], among=8)
        for side, fit in sides.items()
    }
    panels = [_panel(state, side, track) for side, track in tracks.items()]
    chart = fit_panels.loss_chart(list(tracks.values()), scale=state["chart"])
    story = [_story(state, side, track) for side, track in tracks.items()]
    two_maps = not state["all"]
    if two_maps and sides["right"].run.verdict == "converged":
        del story[1]  # its badge says all
        if sides["left"].run.verdict == "converged":
            steps = {"name": tracks["right"].label, "steps": sides["right"].run.steps}
            story[0]["text"] = joined([story[0]["text"], t("scaling.other_side", **steps)])
    section = [needle.across(tracks["left"])] if two_maps and state["left"] == "none" else []
    picture = Scene(
        list(tracks.values()),
        [*panels, *section, chart],
        _intro(state),
        story=story,
        controls=_controls(state),
        bar=[] if state["all"] else [controls.dimension_switch(state)],
        table=_table(state),
        folds=[_more(state)],
        layout="scaling",
    )
    return questions.pose(picture, state, QUIZ, sides)


def _intro(state: State) -> str:
    if state["all"]:
        return t("scaling.intro_all")
    if "none" not in (state["left"], state["right"]):
        return t("scaling.intro_scaled")
    return t("scaling.intro_solid" if state["solid"] else "scaling.intro")


def _meant(feature: str) -> str:
    return f"{feature} · {t(f'scaling.feature.{feature}')}"


def _panel(state: State, side: str, track: Track) -> Panel:
    fit, problem = track.subject, track.subject.problem
    if state["all"]:
        panel = _predictions(track)
    else:
        name = str if state["solid"] else _meant  # in 3-D a long name would lie across the floor
        landscape = state.remember(
            f"map-{side}",
            (problem, name),
            lambda: fit_panels.LossMap(
                problem, geometry.find_plane([fit], (1, 2)), needle.view(fit), name=name
            ),
        )
        panel = landscape.panel([track], state["solid"])
        if not state["solid"]:
            needle.stop_outside(panel.layers[-1], landscape.view)
            panel.layers.insert(0, needle.outline(fit))
    panel.id, panel.title, panel.badge = side, track.label, wording.badge(fit.run.verdict)
    plain = state["optimizer"] == "gd" and fit.plan.per_epoch == 1
    shape = "scaling.shape" if plain else "scaling.shape_if_plain"
    panel.note = t(shape, condition=fit.condition_number, limit=fit.max_stable_lr)
    guide = fit_panels.guide(problem) if plain else None
    panel.controls = [
        controls.rate(f"lr_{side}", t("control.rate"), track.lr, track.colour, guide, _RATES)
    ]
    return panel


@cache
def _diagonal(across: str, up: str) -> Figure:
    span = figures.padded(np.array([0, BOSTON.frame.to_numpy()[:, -1].max()]))
    line = figures.line(np.array(span), np.array(span), width=1.5)
    return figures.flat([line], figures.axis(across, span), figures.axis(up, span))


def _predictions(track: Track) -> Panel:
    rows = track.subject.problem.test_rows
    dots = layers.model(track, rows[:, -1], rows[:, :-1], track.subject.run.path, "dots")
    flown = [layers.notice(t("scaling.flown"))] if track.subject.run.verdict == "diverged" else []
    figure = _diagonal(t("scaling.actual"), t("scaling.predicted"))
    return Panel("predictions", figure, [dots, *flown], t("scaling.predictions"), harmless=True)


def _story(state: State, side: str, track: Track) -> Spec:
    fit = track.subject
    names = {"scaling": side, "lr": f"lr_{side}", "batch_size": "batch"}
    sentence = fit_runs.story(state, fit, **names)
    kind = "scaling.scored" if state["all"] else "app.named"
    r2 = fit.metrics["test"]["r2"]
    return sentence | {"text": t(kind, name=track.label, text=sentence["text"], r2=r2)}


def _controls(state: State) -> list[Spec]:
    scope = {False: t("scaling.two"), True: t("scaling.all", count=len(FEATURES))}
    ways = {
        "edge": {"safe": False, "edge": True},
        "safe": {"safe": True},
        "same": {"safe": False, "edge": False},
    }
    rates = {name: opening_rate("left", {**state, **way}) for name, way in ways.items()}
    rates["same"] = state["lr_right"]
    # Theory gives a limit only for plain steps on all the rows, and the rates differ only then.
    offered = ways if rates["safe"] != rates["edge"] else ["same"]
    items = [
        controls.button(
            t(f"scaling.rate.{name}"),
            state.offer({**ways[name], "lr_left": rates[name]}),
            pressed=state["lr_left"] == rates[name],
        )
        for name in offered
    ]
    label = t("scaling.rate_of", name=t(f"scaling.name.{state['left']}"))
    return [
        controls.choice(state, "all", scope, description=t("scaling.features")),
        controls.buttons("same", items, label, "rates", style="segments"),
    ]


def _more(state: State) -> Spec:
    pickers = [
        controls.select(
            name,
            t(f"scaling.{name}"),
            state[name],
            {f: _meant(f) for f in FEATURES if f != state[other]},
        )
        for name, other in (("first", "second"), ("second", "first"))
        if not state["all"]
    ]
    options = {name: t(f"scaling.short.{name}") for name in SCALINGS}
    scalings = [
        controls.choice(state, side, options, label=t(f"scaling.{side}")) for side in COLOURS
    ]
    batches = [
        fit_runs.optional_field(state, "batch", t("scaling.batch"), t("fits.all_rows")),
        controls.field(state, "seed", t("control.seed")),
    ]
    features = t("scaling.features"), [*pickers, *scalings]
    groups = [features, *fit_runs.groups(state), (t("page.batches.name"), batches)]
    return controls.fold("more", t("scaling.more"), groups)


@lru_cache(maxsize=16)
def _trial(name: str, seed: int) -> experiments.Trial:
    if name == "exact":
        return experiments.boston_exact()
    return experiments.boston_descent(name, lr=ROW_RATES[name], seed=seed)


def _table(state: State) -> Spec:
    """The Boston experiment. It is run and timed once for each seed, not at every change."""
    rows: list[list[str | Spec]] = []
    for name, values in EXPERIMENTS.items():
        trial = _trial(name, state["seed"])
        verdict = trial.fit.run.verdict if trial.fit else None
        shape = [
            number(trial.problem.condition_number),
            numbers.down(trial.problem.max_stable_lr, 5),
        ]
        button = fit_runs.preset(state, t("fits.watch"), values | {"seed": state["seed"]})
        rows.append(
            [
                t(f"scaling.method.{name}"),
                number(trial.test_r2, 2 if verdict == "diverged" else 7),
                t("scaling.milliseconds", time=number(1e3 * trial.seconds, 2)),
                *(shape if trial.fit else ["–", "–"]),
                wording.sentence("", verdict, [button]),
            ]
        )
    return wording.table(
        [t(f"scaling.column.{name}") for name in _COLUMNS], rows, t("scaling.table")
    )
