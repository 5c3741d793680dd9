"""The scene: the question and the rate beside the moving fit, and the rest a click away."""

from dataclasses import replace
from functools import partial
from typing import Any

from core import fitting
from core.fitting import Problem
from core.schedules import SCHEDULES

from ...scenes import controls, figures, fit_panels, layers, model_panels, network_layers
from ...scenes.scene import Panel, Scene, Spec
from ...settings import fit_runs, formula_runs, network_shape, racers, schedules
from ...settings.kinds import ANY_NUMBER
from ...settings.state import State
from ...texts import t
from ...texts.names import short
from ...uploads import awaiting, own_file
from ...uploads.sources import SAMPLES, sample
from . import coefficients, downloads, form, pictures, remarks, words
from .run import Result
from .settings import NETWORK, VIEWS

_NO_TARGET = [f"fit.{why}_column" for why in ("constant", "empty", "date", "text")]
_ROOM = 32  # for the names of the features, in characters


def scene(state: State, result: Result) -> Scene:
    problem, looks = result.problem, racers.looks(state["runs"])
    # A record of a model with many terms, or of a curved boundary, is long: fewer of them are sent.
    curved = problem.outputs > 1 or (problem.logistic and state["degree"] > 1)
    among = max(12 * curved, len(result.fits) + problem.size // 3)
    tracks = {
        i: fit_panels.track(fit, looks[i].label, looks[i].colour, looks[i].dashed, among)
        for i, fit in result.fits.items()
    }
    in_order = list(tracks.values())
    focus_first = sorted(in_order, key=lambda track: track is not tracks[result.focus])
    panels = [
        pictures.model(state, problem, focus_first),
        *(pictures.landscape(state, problem, in_order) if state["map"] or state["solid"] else ()),
        model_panels.losses(problem, in_order, scale=state["chart"]),
    ]
    side = [*_sources(state), *_question(state), *_rates(state, result)]
    if len(tracks) > 1:
        names = {str(i + 1): track.label for i, track in tracks.items()}
        side.append(controls.select("focus", t("your_data.focus"), str(result.focus + 1), names))
    side += _more(state, result)
    return Scene(
        in_order,
        panels,
        remarks.intro(state, result),
        story=words.story(state, result, looks),
        controls=side,
        bar=[_views(state, problem)],
        table=coefficients.table(state["data"], result),
        folds=[
            *(fold(state, result) for fold in (form.fold, _settings, _knobs)),
            downloads.fold(result.fit),
        ],
        pace=network_layers.PACE if problem.hidden else None,
        layout="data",
        files=downloads.files(state["data"], result.fit),
    )


def waiting(state: State) -> Scene:
    """While a link waits for its file. A sample would seem to answer the link's question."""
    x, y = (figures.axis("", (0, 1), showticklabels=False, ticks="") for _ in "xy")
    words = t("awaiting.picture")
    panel = Panel("waiting", figures.flat([], x, y), [layers.notice(words, "muted")], words)
    return Scene([], [panel], story=[awaiting.sentence(state)], layout="waiting")


def _views(state: State, problem: Problem) -> Spec:
    """The model alone, its residuals, or the model beside the loss."""
    views: dict[str, Spec] = {name: {"view": name, "map": False, "solid": False} for name in VIEWS}
    if problem.outputs > 1:
        del views["residuals"]
    if problem.size > 1:
        views |= {"map": {"map": True, "solid": False}, "solid": {"solid": True}}
    alone = state["view"] if state["view"] in views else "fit"
    shown = "solid" if state["solid"] else "map" if state["map"] else alone
    items = [
        controls.button(t(f"your_data.view.{name}"), state.spell(**values), pressed=name == shown)
        for name, values in views.items()
    ]
    return controls.buttons("view", items, style="segments", description=t("control.picture"))


def _sources(state: State) -> list[Spec]:
    options, own = {name: sample(name).title for name in SAMPLES}, own_file.of(state).source
    if own:
        options = {"own": short(own.title, 30), **options}
    table = controls.select("table", t("your_data.samples"), state["data"].sample or "own", options)
    return [table, *own_file.remover(state)]


def _columns(state: State) -> dict[int, str]:
    source = state["data"]
    return {j: source.label(name) for j, name in enumerate(source.names, start=1)}


def _question(state: State) -> list[Spec]:
    """Predict [price] from [area]."""
    source, chosen, names = state["data"], state["features"], _columns(state)
    findings = source.suggestion(state["target"]).findings
    unfit = source.numbers([f.figures["name"] for f in findings if f.kind in _NO_TARGET])
    targets = _spelled({j: name for j, name in names.items() if j not in unfit})
    target = controls.select("target", t("your_data.predict"), str(state["target"]), targets)
    del names[state["target"]]
    listed = t("app.comma").join(names[j] for j in chosen)
    if len(listed) > _ROOM:
        listed = t("your_data.features.count", count=len(chosen))
    sets = {name: t(f"your_data.features.{name}") for name in ("several", "suggested", "all")}
    options = ({"": listed} if len(chosen) > 1 else {}) | _spelled(names)
    value = "" if len(chosen) > 1 else str(chosen[0])
    options |= sets if len(names) > 1 else {}
    return [target, controls.select("choose", t("your_data.from"), value, options)]


def _more(state: State, result: Result) -> list[Spec]:
    """What one changes while watching the picture, but a beginner can do without."""
    label = t("your_data.fewer" if state["more"] else "your_data.more")
    switch = controls.button(label, state.offer({"more": not state["more"]}))
    opener = controls.buttons("more", [switch], style="links")
    if not state["more"]:
        return [opener]
    plan = result.fit.plan  # left to `core`, a network on a large table takes batches
    in_batches = plan.per_epoch > 1 and not state["batch"]
    unset = str(plan.batch_size) if in_batches else t("fits.all_rows")
    return [
        opener,
        *_switches(state, result.problem),
        _kind(state),
        _select(state, "scaling", fitting.SCALINGS),
        fit_runs.optional_field(state, "batch", t("your_data.setting.batch"), unset),
        racers.adder(),
    ]


def _kind(state: State) -> Spec:
    options = {
        (): t("your_data.kind.line"),
        state["hidden"] or NETWORK["hidden"]: t("your_data.kind.network"),
    }
    return controls.choice(state, "hidden", options, description=t("your_data.setting.model"))


def _switches(state: State, problem: Problem) -> list[Spec]:
    """One for each column, if there is a choice."""
    chosen, names = state["features"], _columns(state)
    items = [
        controls.button(short(name, 22), {"toggle": str(j)}, pressed=j in chosen, hint=name)
        for j, name in names.items()
        if j != state["target"]
    ]
    used = len(chosen) - len(problem.design.columns_left_out)
    heading = t("your_data.switches", count=used, total=len(items))
    return [controls.buttons("toggle", items, heading)] if len(items) > 1 else []


def _spelled(names: dict[int, str]) -> dict[str, str]:
    return {str(j): name for j, name in names.items()}


def _rates(state: State, result: Result) -> list[Spec]:
    """The race's rows, showing the rate that each run really had."""
    problem = result.problem
    field = [
        replace(racer, lr=float(f"{result.fits[i].lr:.4g}"), on=True)
        if i in result.fits and not racer.lr
        else replace(racer, lr=racer.lr or result.fit.lr, on=i in result.fits)
        for i, racer in enumerate(state["runs"])
    ]
    if problem.hidden:  # theory knows no limit for it, and the verdict alone says little
        rows = racers.rows(field, {})
    else:
        outcomes = {i: fit.run.verdict for i, fit in result.fits.items()}
        guide = fit_panels.guide(problem) if result.fit.plan.per_epoch == 1 else None
        rows = racers.rows(field, outcomes, guide)
    if len(rows) == 1:
        plain = {"label": t("control.rate")} if field[0].optimizer == "gd" else {}
        rows[0] |= {**plain, "switch": None, "badge": None}
    return rows


def _select(state: State, name: str, options: Any) -> Spec:
    labels = {option: t(f"your_data.{name}.{option}") for option in options}
    value = state.spell(**{name: state[name]})[name]
    return controls.select(name, t(f"your_data.setting.{name}"), value, labels)


def _schedule(state: State, result: Result) -> list[Spec]:
    """Left to `core`, the box names the schedule that the run had."""
    if state["schedule"]:
        box, *knobs = schedules.editor(state)
        return [box | {"options": [("auto", t("your_data.automatic")), *box["options"]]}, *knobs]
    names = {name: t(f"schedule.{name}") for name in SCHEDULES}
    now = t("your_data.automatic_is", choice=names[result.fit.plan.schedule.name])
    return [controls.select("schedule", t("control.schedule"), "auto", {"auto": now, **names})]


def _knobs(state: State, result: Result) -> Spec:
    """As each run had them: with an automatic rate, `core` fits some knobs to the data too."""
    fold = racers.editor(state["runs"])
    for i, fit in result.fits.items():
        boxes = {box["set"]: box for box in fold["groups"][i]["controls"]}
        for name, value in fit.plan.knobs.items():
            boxes[f"knob:{i}:{name}"]["value"] = ANY_NUMBER.write(float(f"{value:.10g}"))
    return fold


def _settings(state: State, result: Result) -> Spec:
    select = partial(_select, state)

    def field(name: str, **more: Any) -> Spec:
        return controls.field(state, name, t(f"your_data.setting.{name}"), **more)

    model = [select("model", fitting.MODELS)]
    if result.problem.logistic:
        source, label = state["data"], t("your_data.setting.positive")
        classes = {name: source.label(name) for name in source.classes(state["target"])}
        model.append(controls.select("positive", label, str(result.fit.positive), classes))
    elif result.problem.model.quadratic:
        model.append(select("loss", fitting.LOSSES))
    model += [*(network_shape.editor(state) if state["hidden"] else ()), field("degree")]
    if state["degree"] > 1:
        model.append(select("cross_terms", "01"))
    label, unset = t("your_data.setting.epochs"), t("your_data.automatic_short")
    epochs = fit_runs.optional_field(state, "epochs", label, unset)
    start = field("start", short=False, part="start")
    groups = {
        "model": [*model, field("l2")],
        "rows": [select("fill_gaps", "01"), field("test"), field("seed")],
        "steps": [*([] if state["hidden"] else [start]), *_schedule(state, result)],
        "ending": [epochs, *formula_runs.stop_rule(state)],
    }
    titled = [(t(f"your_data.group.{name}"), items) for name, items in groups.items()]
    return controls.fold("more", t("your_data.settings"), titled)
