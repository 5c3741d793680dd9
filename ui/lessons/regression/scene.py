"""The scene: three views on one clock, the step in numbers, and the table of experiments."""

from functools import cache

import numpy as np

from core import fitting
from core.fitting import Fit
from core.fitting.report import geometry, views
from core.fitting.samples import experiments

from ...scenes import controls, directions, fit_panels, layers
from ...scenes.scene import Panel, Scene, Spec, Track
from ...settings import fit_runs, questions, racers
from ...settings.state import State
from ...texts import notation, number, numbers, spoken, t, wording
from . import points, settings
from .run import train

_BLANKS = ("theta", "g", "next", "move")  # of the worked step, one set for each parameter
_COLUMNS = ("run", "steps", "line", "exact", "loss", "r2", "rmse", "limit", "verdict")


def scene(state: State, fit: Fit) -> Scene:
    track = fit_panels.track(fit, *racers.look(state["optimizer"]), among=8)
    fold = [
        (t("regression.group.loss"), _convention(state, fit)),
        (t("regression.group.line"), _line_fields(state)),
        *fit_runs.groups(state),
    ]
    chart = fit_panels.loss_chart([track], scale=state["chart"])
    picture = Scene(
        [track],
        [_scatter(state, track), _map(state, track), chart],
        t("regression.hand_intro" if state["hand"] else "regression.intro"),
        story=[_own_line(state, fit) if state["hand"] else fit_runs.story(state, fit)],
        controls=_controls(state, track),
        bar=[controls.dimension_switch(state)],
        readouts=_readouts(state, track),
        table=_table(state, fit),
        folds=[controls.fold("more", t("control.more"), fold)],
        paused=state["hand"],
        once_moved=state.spell(hand=False) if state["hand"] else {},
        layout="regression",
    )
    if not state["hand"]:
        _offer_directions(picture, state, track)
    return questions.pose(picture, state, settings.QUIZ, fit)


def _offer_directions(picture: Scene, state: State, track: Track) -> None:
    """Until that view is on, its switch waits in the fold, beside the loss."""
    directions.offer(picture, state, track)
    if picture.bar[0]["set"] == "directions" and not state["directions"]:
        switch = picture.bar.pop(0)
        switch["items"][0]["watch"] = True
        picture.folds[0]["groups"][0]["controls"].append(switch)


def _parameters() -> tuple[str, ...]:
    return notation.parameters((t("fits.intercept"), t("regression.slope")))


def _line_fields(state: State) -> list[Spec]:
    start = t("regression.start", names=_parameters())
    scales = {False: t("race.true_angles"), True: t("race.stretch")}
    usual = ", ".join(points.labels(state).values())
    return [
        controls.field(state, "start", start, part="start", short=False),
        controls.field(state, "labels", t("regression.labels"), short=False, placeholder=usual),
        controls.choice(state, "stretch", scales, label=t("race.scales")),
    ]


def _scatter(state: State, track: Track) -> Panel:
    problem, path = track.subject.problem, track.subject.run.path
    view, labels = points.view(state), points.labels(state)
    scatter = state.remember(
        "scatter",
        (problem, view, labels),
        lambda: fit_panels.Scatter(problem, view=view, name=labels.__getitem__),
    )
    panel = scatter.panel([track], "squares" if state["hand"] else "gaps")
    across = views.line(problem, x=np.array(view[0]))
    at_start = np.broadcast_to(path[0], path.shape)
    panel.layers.insert(0, layers.model(track, *across, at_start, "line", colour="curve"))
    panel.layers.append(layers.label(_along_start(state), t("regression.starting_line")))
    panel.title = t("regression.scatter")
    panel.pick = layers.pick("point", drag=False, points=points.current(state))
    panel.handles = [
        layers.handle(f"grip:{side}", at, t(f"regression.grip.{side}"), "y")
        for side, at in zip(("left", "right"), settings.grips(state), strict=True)
    ]
    return panel


def _along_start(state: State) -> list[float]:
    """A place for the starting line's name: on it, in view, and as far as can be from a point."""
    (left, right), (bottom, top) = points.view(state)
    intercept, slope = state["start"]
    x = left + np.linspace(0.22, 0.72, 11) * (right - left)
    places = np.column_stack([x, intercept + slope * x])
    apart = (places[:, None] - points.current(state)) / (right - left, top - bottom)
    in_view = (bottom < places[:, 1]) & (places[:, 1] < top)
    best: list[float] = places[np.argmax(np.hypot(*apart.T).min(axis=0) * in_view)].tolist()
    return best


def _map(state: State, track: Track) -> Panel:
    fit, names, equal = track.subject, _parameters(), not state["stretch"]
    view = settings.map_view(state, fit.problem)
    landscape = state.remember(
        "map",
        (fit.problem, view, names, equal),
        lambda: fit_panels.LossMap(fit.problem, geometry.find_plane([fit]), view, equal, names),
    )
    panel = landscape.panel([track], state["solid"], start="start")
    panel.title, panel.weight = t("regression.map"), 1.6 if state["solid"] else 1.0
    return panel


def _own_line(state: State, fit: Fit) -> Spec:
    score = fitting.metrics(fit.problem, fit.run.path[0])["train"]
    text = t("regression.own_line", loss=fit.run.loss[0], best=fit.min_loss, **score)
    go = controls.button(t("regression.go"), state.spell(hand=False))
    return wording.sentence(text, actions=[go]) | {"harmless": True}


def _data_button(state: State, name: str) -> Spec:
    """Goes to another data set, or starts the one on show afresh."""
    label, values = t(f"dataset.{name}.name"), {"data": name}
    if state["data"] != name:
        return controls.preset(state, label, values)
    return fit_runs.preset(state, label, values) | {"pressed": not state["points"]}


def _controls(state: State, track: Track) -> list[Spec]:
    fit = track.subject
    sets = [_data_button(state, name) for name in points.NAMES]
    guide = fit_panels.guide(fit.problem) if state["optimizer"] == "gd" else None
    ways = {False: t("regression.by_descent"), True: t("regression.by_hand")}
    return [
        controls.buttons("data", sets, t("regression.data"), note=t("regression.click")),
        controls.choice(state, "hand", ways, part="start", description=t("regression.who")),
        controls.rate("lr", t("control.rate"), track.lr, track.colour, guide),
        controls.field(state, "ask", t("regression.ask", **_names(state))),
        controls.buttons("answer", [], _prediction(state, fit)),
    ]


def _convention(state: State, fit: Fit) -> list[Spec]:
    losses = {name: t(f"regression.loss.{name}") for name in fitting.LOSSES}
    label = t("regression.convention", count=fit.problem.count)
    note = t("regression.limit", limit=limit) if (limit := _limit(fit)) else ""
    return [controls.choice(state, "loss", losses, label=label, note=note)]


def _limit(fit: Fit) -> float | None:
    return fitting.stable_lr(fit.problem, fit.plan.optimizer.name, fit.plan.knobs)


def _prediction(state: State, fit: Fit) -> str:
    if fit.run.verdict == "diverged" and not state["hand"]:
        return t("regression.no_answer")
    whose, theta = (
        ("own_answer", fit.run.path[0]) if state["hand"] else ("answer", fit.run.path[-1])
    )
    _, basis = views.line(fit.problem, x=np.array([state["ask"]]))
    return t(f"regression.{whose}", value=float(basis[0] @ theta), **_names(state))


def _names(state: State) -> dict[str, str]:
    return dict(zip(("feature", "target"), points.labels(state).values(), strict=True))


def _readouts(state: State, track: Track) -> list[Spec]:
    fit, run = track.subject, track.subject.run
    following = experiments.next_points(run)
    columns = {"loss": run.loss, "lr": run.rates}
    for j in range(2):
        columns |= {f"theta{j}": run.path[:, j], f"g{j}": run.gradients[:, j]}
        columns |= {f"next{j}": following[:, j], f"move{j}": following[:, j] - run.path[:, j]}
    line = t("regression.line", **_names(state))
    now = [line, t("regression.loss_now", best=number(fit.min_loss, 6))]
    rule = "plain" if state["optimizer"] == "gd" else "other"
    step = [
        t(f"regression.{rule}", name=name, **{blank: f"{{{blank}{j}}}" for blank in _BLANKS})
        for j, name in enumerate(_parameters())
    ]
    readouts = [layers.readout(track, now, columns, of="point")]
    if not state["hand"]:
        colours = {"g0": "slope", "g1": "slope", "move0": "move", "move1": "move"}
        readouts.append(layers.readout(track, step, columns, colours))
    return readouts


@cache
def _experiment(name: str) -> Fit:
    values = State("regression", settings.SETTINGS, {}).defaults_with(settings.EXPERIMENTS[name])
    return train(points.built_in_problem(values["data"], values["loss"]), values)


def _table(state: State, fit: Fit) -> Spec:
    own = wording.sentence("", fit.run.verdict)
    rows: list[list[str | Spec]] = [[t("regression.this_run"), *_figures(fit), own]]
    for name, values in settings.EXPERIMENTS.items():
        done = _experiment(name)
        label = t(
            "regression.experiment",
            name=t(f"dataset.{values['data']}.name"),
            loss=t(f"regression.loss.{done.problem.loss}"),
            start=values["start"],
        )
        button = fit_runs.preset(state, t("fits.watch"), values)
        rows.append([label, *_figures(done), wording.sentence("", done.run.verdict, [button])])
    heads = [t(f"regression.column.{name}", names=_parameters()) for name in _COLUMNS]
    return wording.table(heads, rows, fold=t("regression.table"))


def _figures(fit: Fit) -> list[str]:
    digits = 2 if fit.run.verdict == "diverged" else 9
    score = fit.metrics["train"]
    assert fit.problem.exact is not None
    return [
        number(fit.run.steps),
        spoken([number(value, digits) for value in fit.run.path[-1]]),
        spoken([number(value, 9) for value in fit.problem.exact]),
        number(fit.run.loss[-1], digits),
        number(score["r2"], min(digits, 7)),
        number(score["rmse"], min(digits, 4)),
        numbers.down(limit, 7) if (limit := _limit(fit)) else "–",
    ]
