"""The scene: the question and the rates beside the pictures, and the rest folded away."""

from dataclasses import replace
from functools import partial
from itertools import accumulate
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
_ROOM = 125  # for switches, in characters: about three rows of them
_AROUND = 4  # what a switch takes beyond its name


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
        *pictures.landscape(state, problem, in_order),
        model_panels.losses(problem, in_order),
    ]
    views = {name: t(f"your_data.view.{name}") for name in VIEWS}
    bar = [controls.dimension_switch(state)]
    if problem.outputs == 1:
        bar.insert(0, controls.choice(state, "view", views, description=t("control.picture")))
    side = [_sources(state), *_question(state, problem), _kind(state), *_rates(state, result)]
    if len(tracks) > 1:
        names = {str(i + 1): track.label for i, track in tracks.items()}
        side.append(controls.select("focus", t("your_data.focus"), str(result.focus + 1), names))
    plan = result.fit.plan  # left to `core`, a network on a large table takes batches
    unset = (
        str(plan.batch_size) if plan.per_epoch > 1 and not state["batch"] else t("fits.all_rows")
    )
    batch = fit_runs.optional_field(state, "batch", t("your_data.setting.batch"), unset)
    side += [_select(state, "scaling", fitting.SCALINGS), batch, racers.adder()]
    return Scene(
        in_order,
        panels,
        remarks.intro(state, result),
        story=words.story(state, result, looks),
        controls=side,
        bar=bar,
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


def _sources(state: State) -> Spec:
    items = [controls.preset(state, sample(n).title, {"data": sample(n)}) for n in SAMPLES]
    items += own_file.buttons(state)
    return controls.buttons("data", items, description=t("your_data.samples"))


def _question(state: State, problem: Problem) -> list[Spec]:
    """Predict [price] from [area], with a switch for each further column."""
    source, chosen = state["data"], state["features"]
    names = {j: source.label(name) for j, name in enumerate(source.names, start=1)}
    findings = source.suggestion(state["target"]).findings
    unfit = source.numbers([f.figures["name"] for f in findings if f.kind in _NO_TARGET])
    targets = _spelled({j: name for j, name in names.items() if j not in unfit})
    target = controls.select("target", t("your_data.predict"), str(state["target"]), targets)
    del names[state["target"]]
    sets = {name: t(f"your_data.features.{name}") for name in ("suggested", "all")}
    several = {"": t("your_data.features.several", count=len(chosen))} if len(chosen) > 1 else {}
    options = several | _spelled(names) | (sets if len(names) > 1 else {})
    features = controls.select(
        "choose", t("your_data.from"), "" if several else str(chosen[0]), options
    )
    used = len(chosen) - len(problem.design.columns_left_out)
    return (
        [target, features, _switches(state, names, used)] if len(names) > 1 else [target, features]
    )


def _kind(state: State) -> Spec:
    options = {
        (): t("your_data.kind.line"),
        state["hidden"] or NETWORK["hidden"]: t("your_data.kind.network"),
    }
    return controls.choice(state, "hidden", options, description=t("your_data.setting.model"))


def _switches(state: State, names: dict[int, str], used: int) -> Spec:
    """One for each column. Where they are too many: the first in use, and a way to the rest."""
    chosen, labels = state["features"], {j: short(name, 22) for j, name in names.items()}
    in_use_first = sorted(labels, key=lambda j: j not in chosen)
    ends = accumulate(len(labels[j]) + _AROUND for j in in_use_first)
    fitting_in = sorted(j for j, end in zip(in_use_first, ends, strict=True) if end <= _ROOM)
    items = [
        controls.button(labels[j], {"toggle": str(j)}, pressed=j in chosen, hint=names[j])
        for j in (labels if state["every_switch"] else fitting_in)
    ]
    if rest := len(labels) - len(fitting_in):
        label = t(f"your_data.features.{'fewer' if state['every_switch'] else 'more'}", count=rest)
        items.append(controls.button(label, state.spell(every_switch=not state["every_switch"])))
    heading = t("your_data.switches", count=used, total=len(names))
    return controls.buttons("toggle", items, heading)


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
