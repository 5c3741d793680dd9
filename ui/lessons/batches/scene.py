"""The scene: the runners on one loss, by whichever clock is chosen."""

from collections.abc import Mapping

import numpy as np

from core.fitting import Fit
from core.fitting.report import geometry
from core.fitting.samples import experiments
from core.landscapes.views import holding

from ...scenes import controls, figures, fit_panels, layers
from ...scenes.scene import Panel, Scene, Spec, Track
from ...settings import fit_runs, questions
from ...settings.state import State
from ...texts import joined, number, numbers, t, wording
from ...texts.names import built_in
from . import settings
from .settings import LINE, Field

Tracks = Mapping[str, Track]

_COLOURS = {"full": "run1", "mini": "run0", "row": "run3", "adagrad": "run2"}
_RINGS = {"mini": 6, "row": 10}
_WHOLE = (2.0, 7.6), (-1.8, 3.8)  # the opening start and the minimum
_NEAR = 0.35  # the close view holds the lines that miss the best one by this much
_WINDOWS = 40  # along a noisy curve of loss, each with its median
_STARVED = 0.1  # a weight that still lacks this share of its exact value
_COMMON, _RARE = "good", "awful"


def scene(state: State, field: Field) -> Scene:
    on_line, clock = state["data"] == LINE, state["clock"]
    tracks = {
        runner: fit_panels.track(fit, _label(state, runner), _COLOURS[runner], among=8, clock=clock)
        for runner, fit in field.items()
    }
    unit = t(f"fits.clock.{clock}")
    below = [_chart(state, tracks, unit)]
    if on_line:
        panels = [_own_map(state, runner, tracks) for runner in tracks]
        below.insert(0, _scatter(state, tracks))
        story = [_winner(state, field, tracks), *(_failure(state, tracks) or _noise(state, tracks))]
    else:
        panels = [_weight(state, tracks, unit), _words_map(state, tracks)]
        story = [_words(tracks)]
    for panel in below:
        panel.place = "below" if on_line else "side"
    presets = [
        fit_runs.preset(state, t(f"batches.experiment.{name}"), values, ("clock", "near", "chart"))
        for name, values in settings.EXPERIMENTS.items()
    ]
    chooser = controls.buttons(
        "experiments", presets, description=t("batches.experiments"), style="segments"
    )
    picture = Scene(
        list(tracks.values()),
        [*panels, *below],
        t(f"batches.intro.{state['data']}"),
        story=story,
        controls=[] if on_line else [_rate(r, track, track.label) for r, track in tracks.items()],
        bar=[chooser, controls.dimension_switch(state)],
        table=_table(state, field, tracks),
        folds=[_more(state)],
        clock=unit,
        layout="batches",
    )
    return questions.pose(picture, state, settings.QUIZ, field)


def _label(state: State, runner: str) -> str:
    if state["data"] == LINE:
        return t(f"batches.runner.{runner}")
    return t(f"optimizer.{'adagrad' if runner == 'adagrad' else state['optimizer']}.name")


def _scatter(state: State, tracks: Tracks) -> Panel:
    problem = settings.problem_of(LINE)
    scatter = state.remember("scatter", None, lambda: fit_panels.Scatter(problem))
    panel = scatter.panel(list(tracks.values()), residuals="")
    # The padding of a short batch, −1, picks the NaN at the end.
    x, y = np.append(scatter.x, np.nan), np.append(scatter.y, np.nan)
    for runner, size in _RINGS.items():
        track, plan = tracks[runner], tracks[runner].subject.plan
        if plan.per_epoch > 1:
            rows = np.full((len(track.times), plan.batch_size), -1)
            rows[track.kept] = experiments.arriving_rows(track.subject, track.kept)
            panel.layers.append(layers.shape(track, x[rows], y[rows], "rings", size=size))
    panel.title = t("batches.scatter")
    return panel


def _weight(state: State, tracks: Tracks, unit: str) -> Panel:
    """The weight of the rarest word along the clock, under a line at its exact value."""
    problem = tracks["mini"].subject.problem
    j = problem.names.index(_RARE) + 1
    planned = state["stop"] == "none"  # then the length of the axis gives no outcome away
    per_epoch = {"updates": tracks["mini"].subject.plan.per_epoch, "rows": problem.count}
    end = max(track.times[-1] for track in tracks.values())
    end = (state["epochs"] * per_epoch.get(state["clock"], 1) if planned else end) or 1
    exact = figures.line(np.array([0, end]), np.full(2, problem.exact[j]), width=1.5)
    title = t("fits.weight", name=built_in(_RARE))
    up = figures.axis(title, figures.padded(np.array([0, problem.exact[j]]), 0.2))
    lines = [
        layers.path(track, None, track.subject.run.path[:, j], dots=False, label=track.label)
        for track in tracks.values()
    ]
    goal = layers.target((end / 8, problem.exact[j]), t("batches.exact"))
    figure = figures.flat([exact], figures.axis(unit, (0, end)), up)
    heading = t("batches.rare", name=built_in(_RARE))
    return Panel("weight", figure, [goal, *lines], title, title=heading, harmless=planned)


def _own_map(state: State, runner: str, tracks: Tracks) -> Panel:
    """Each runner has the same map to itself, so that the character of its path shows."""
    track, near = tracks[runner], state["near"]
    fit = track.subject
    if near:
        across, up = experiments.window(fit.problem, _NEAR)
    else:
        across, up = holding(_WHOLE, state["start"])
    view = across, up
    names = t("fits.intercept"), t("regression.slope")
    landscape = state.remember(
        "map",
        (view, names),
        lambda: fit_panels.LossMap(fit.problem, geometry.find_plane([fit]), view, axes=names),
    )
    panel = landscape.panel([track], state["solid"], "" if near else "start")
    if runner != "full":  # hundreds of dots would hide the line
        panel.layers[-1] |= {"dots": False, "alpha": 0.75 if runner == "row" else 1}
    panel.id, panel.badge = runner, wording.badge(fit.run.verdict)
    panel.title = t("batches.reads", name=track.label, rows=fit.plan.batch_size)
    panel.controls = [_rate(runner, track, t("control.rate"))]
    return panel


def _words_map(state: State, tracks: Tracks) -> Panel:
    fit = tracks["mini"].subject
    pair = fit.problem.names.index(_COMMON) + 1, fit.problem.names.index(_RARE) + 1
    landscape = state.remember(
        "map",
        fit.problem,
        lambda: fit_panels.LossMap.around([fit], geometry.find_plane([fit], pair), built_in),
    )
    panel = landscape.panel(list(tracks.values())[::-1], state["solid"])
    panel.title = t("batches.map")
    return panel


def _chart(state: State, tracks: Tracks, unit: str) -> Panel:
    """The noisiest first, so that it hides no other."""
    chart = fit_panels.loss_chart(list(tracks.values())[::-1], unit, scale=state["chart"])
    ends = [track.times[-1] for track in tracks.values()]
    if max(ends) > 5 * min(ends) > 0:  # the shortest run would be a sliver on an even scale
        across = figures.axis(unit, (1, max(ends)), log=True, dtick=1, exponentformat="none")
        chart.figure = figures.flat([], across, chart.figure.spec["layout"]["yaxis"], left=44)
        for layer in chart.layers:
            layer["x"] = np.maximum(layer["track"].times[layer["track"].kept], 0.5)
    if state["data"] == LINE:
        noisy = [layer for layer in chart.layers if layer["track"].subject.plan.per_epoch > 1]
        faint = [layer | {"alpha": 0.18, "value": ""} for layer in noisy]
        for layer in noisy:
            layer["y"] = _median_line(layer["y"])
        chart.layers[:0], chart.note = faint, t("batches.median")
    return chart


def _median_line(heights: np.ndarray) -> np.ndarray:
    """Through the medians of stretches that grow longer along the run."""
    cuts = np.unique(np.geomspace(1, len(heights), _WINDOWS).astype(int))[:-1]
    firsts, lasts = np.append(0, cuts), np.append(cuts, len(heights)) - 1
    ordered = np.concatenate([np.sort(part) for part in np.split(heights, cuts)])
    return np.interp(np.arange(len(heights)), (firsts + lasts) / 2, ordered[(firsts + lasts) // 2])


def _rate(runner: str, track: Track, label: str) -> Spec:
    description = t("control.rate_of", name=track.label)
    return controls.rate(f"lr_{runner}", label, track.lr, track.colour, description=description)


def _more(state: State) -> Spec:
    clocks = {name: t(f"batches.by.{name}") for name in fit_panels.CLOCKS}
    sizes = {size: number(size) for size in settings.SIZES}
    zoom = {False: t("batches.whole"), True: t("batches.near")}
    batches = [
        controls.choice(state, "size", sizes, label=t("batches.size")),
        controls.field(state, "seed", t("batches.shuffle")),
    ]
    watching = [controls.choice(state, "clock", clocks, label=t("batches.compare"))]
    if state["data"] == LINE:
        watching.append(controls.choice(state, "near", zoom, label=t("batches.zoom")))
    groups = [(t("page.batches.name"), batches), (t("batches.watching"), watching)]
    return controls.fold(
        "more", t("batches.more"), groups + fit_runs.groups(state, settings.OPTIONS)
    )


def _winner(state: State, field: Field, tracks: Tracks) -> Spec:
    clock, percent = state["clock"], 100 * (1 - experiments.TARGET)
    costs = settings.costs(field, clock)
    if not costs:
        return wording.sentence(t("batches.nobody", percent=percent))
    least = min(costs.values())
    names = [tracks[runner].label for runner, cost in costs.items() if cost == least]
    other = "rows" if clock == "updates" else "updates"
    switch = controls.button(t(f"batches.count.{other}"), state.spell(clock=other))
    text = t(f"batches.first.{clock}", names=names, percent=percent, cost=least)
    return wording.sentence(text, actions=[switch])


def _failure(state: State, tracks: Tracks) -> list[Spec]:
    """Why the first runner that diverged did so."""
    for runner, track in tracks.items():
        if track.subject.run.verdict == "diverged":
            cause = _cause(state, runner, track.subject)
            return [cause | {"text": t("app.named", name=track.label, text=cause["text"])}]
    return []


def _cause(state: State, runner: str, fit: Fit) -> Spec:
    names = {"lr": f"lr_{runner}"}
    if state["data"] != LINE:
        names["batch_size"] = "size"
    if runner == "adagrad":  # the page's optimizer is its rival's
        names |= {"optimizer": "", "knobs": ""}
    return fit_runs.story(state, fit, **names)


def _noise(state: State, tracks: Tracks) -> list[Spec]:
    """The noise floor of the noisiest runner, or what a falling rate has made of it."""
    track = tracks["row"]
    run, floor = track.subject.run, number(experiments.late_gap(track.subject), 2)
    if state["schedule"].name == "constant" and run.finding.kind == "fit.noisy":
        calm = state.offer({"schedule": settings.ON_A_PLATEAU, "epochs": max(state["epochs"], 100)})
        button = controls.button(t("batches.calm"), calm)
        return [wording.sentence(t("batches.floor", floor=floor), run.verdict, [button])]
    if run.verdict == "converged" and run.rates[-1] < track.lr:
        text = t("batches.calmed", lr=track.lr, last=run.rates[-1], floor=floor)
        return [wording.sentence(text, run.verdict)]
    return []


def _words(tracks: Tracks) -> Spec:
    problem = tracks["mini"].subject.problem
    j = problem.names.index(_RARE) + 1
    plain, adagrad = (track.subject.run.path[-1, j] for track in tracks.values())
    text = t(
        "batches.words",
        word=built_in(_RARE),
        count=np.count_nonzero(problem.rows[:, j]),
        total=problem.count,
        exact=number(problem.exact[j], 3),
        name=tracks["mini"].label,
        plain=number(plain, 3),
        adagrad=number(adagrad, 3),
    )
    fit, exact = tracks["mini"].subject, problem.exact[j]
    starved = abs(plain - exact) > max(abs(adagrad - exact), _STARVED * abs(exact))
    if starved and fit.run.verdict != "diverged" and not fit.plan.optimizer.adaptive:
        text = joined([text, t("batches.one_rate")])
    return wording.sentence(text)


def _table(state: State, field: Field, tracks: Tracks) -> Spec:
    costs = {clock: settings.costs(field, clock) for clock in fit_panels.CLOCKS}
    rows: list[list[str | Spec]] = []
    for runner, fit in field.items():
        size, steps = fit.plan.batch_size, fit.plan.per_epoch
        last = fit.problem.count % size
        epoch = f"{number(steps - 1)} × {size} + {last}" if last else f"{number(steps)} × {size}"
        reached = [numbers.up(cost[runner]) if runner in cost else "–" for cost in costs.values()]
        name = {"text": tracks[runner].label, "colour": tracks[runner].colour}
        cause = _cause(state, runner, fit)
        rows.append([name, epoch, *reached, number(experiments.late_gap(fit), 2), cause])
    columns = ("runner", "epoch", *fit_panels.CLOCKS, "late", "verdict")
    return wording.table(
        [t(f"batches.column.{name}") for name in columns], rows, t("batches.table")
    )
