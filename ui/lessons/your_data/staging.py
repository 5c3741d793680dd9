"""The scene: the question and the rates beside the pictures, and the rest folded away."""

from dataclasses import replace
from typing import Any

from core import fitting

from ... import controls, descents, fits, racers, schedules, trainings
from ...scene import Scene, Spec
from ...settings import ANY_NUMBER
from ...state import State
from ...texts import t
from . import pictures, words
from .desk import desk_of
from .running import Result
from .settings import VIEWS
from .sources import SAMPLES, sample, short

_NO_TARGET = [f"fit.{why}_column" for why in ("constant", "empty", "date", "text")]
_FEW_COLUMNS = 13  # up to this many, every column has its own switch


def scene(state: State, result: Result) -> Scene:
    problem, looks = result.problem, racers.looks(state["runs"])
    # A record of a model with many terms, or of a curved boundary, is long: fewer of them are sent.
    curved = problem.logistic and state["degree"] > 1
    among = 12 if curved else len(result.fits) + problem.size // 3
    tracks = {
        i: fits.track(fit, looks[i].label, looks[i].colour, looks[i].dashed, among)
        for i, fit in result.fits.items()
    }
    in_order = list(tracks.values())
    focus_first = sorted(in_order, key=lambda track: track is not tracks[result.focus])
    panels = [
        pictures.model(state, problem, focus_first),
        *pictures.landscape(state, problem, in_order),
        pictures.losses(problem, in_order),
    ]
    views = {name: t(f"your_data.view.{name}") for name in VIEWS}
    bar = [
        controls.choice(state, "view", views, description=t("control.picture")),
        trainings.dimension_switch(state),
    ]
    side = [_sources(state), *_question(state), *_rates(state, result), racers.adder()]
    if len(tracks) > 1:
        names = {str(i + 1): track.label for i, track in tracks.items()}
        side.append(controls.select("focus", t("your_data.focus"), str(result.focus + 1), names))
    return Scene(
        in_order,
        panels,
        words.intro(state, result),
        story=words.story(state, result, looks),
        controls=side,
        bar=bar,
        table=words.table(result.fit),
        folds=[_form(state, result), _settings(state, result), racers.editor(state["runs"])],
        layout="data",
    )


def _sources(state: State) -> Spec:
    items = [controls.preset(state, sample(n).title, {"data": sample(n)}) for n in SAMPLES]
    if own := desk_of(state).source:
        items += [
            controls.button(short(own.title, 24), {"own": ""}, pressed=state["data"] is own),
            controls.button(t("your_data.forget"), {"forget": ""}),
        ]
    return controls.buttons("data", items, description=t("your_data.samples"))


def _question(state: State) -> list[Spec]:
    """Predict [price] from [area], with a switch for each further column."""
    source, chosen = state["data"], state["features"]
    names = {j: short(name) for j, name in enumerate(source.names, start=1)}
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
    shown = names if len(names) <= _FEW_COLUMNS else {j: names[j] for j in chosen}
    switches = [
        controls.button(short(name, 22), {"toggle": str(j)}, pressed=j in chosen, hint=name)
        for j, name in shown.items()
    ]
    items = [target, features]
    if len(names) > 1:
        items.append(controls.buttons("features", switches, description=t("your_data.switches")))
    if rest := {j: name for j, name in names.items() if j not in shown}:
        label = t("your_data.features.add")
        options = {"": label} | _spelled(rest)
        items.append(controls.select("toggle", "", "", options, description=label))
    return items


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
    outcomes = {i: fit.run.verdict for i, fit in result.fits.items()}
    guide = fits.guide(problem) if result.fit.plan.per_epoch == 1 else None
    rows = racers.rows(field, outcomes, guide)
    if len(rows) == 1:
        rows[0] |= {"label": t("control.rate"), "switch": None, "badge": None}
    return rows


def _form(state: State, result: Result) -> Spec:
    classes, boxes = result.problem.classes, []
    for j, (name, value) in zip(
        state["data"].numbers(list(result.form)), result.form.items(), strict=True
    ):
        if name in classes:
            options = {each: short(each) for each in classes[name]}
            boxes.append(controls.select(f"ask_class:{j}", short(name, 24), value, options))
        else:
            text = value if isinstance(value, str) else ANY_NUMBER.write(value)
            boxes.append(controls.entry(f"ask_number:{j}", short(name, 24), text, short=False))
    answer = t("your_data.form_answer", prediction=words.prediction(result))
    if result.fit.run.verdict != "converged":
        answer += " " + t("your_data.form_unsettled")
    return controls.fold("form", t("your_data.form"), [(answer, boxes)])


def _settings(state: State, result: Result) -> Spec:
    def select(name: str, options: Any) -> Spec:
        labels = {option: t(f"your_data.{name}.{option}") for option in options}
        return controls.select(name, t(f"your_data.setting.{name}"), state[name], labels)

    def field(name: str, **more: Any) -> Spec:
        return controls.field(state, name, t(f"your_data.setting.{name}"), **more)

    target = result.problem.design.target
    if target.level is None:
        loss = select("loss", fitting.LOSSES)
    else:
        classes = {name: short(name) for name in target.column.classes}
        label = t("your_data.setting.positive")
        loss = controls.select("positive", label, target.column.classes[target.level], classes)
    stops = {name: t(f"control.stop_{name}") for name in descents.STOP.options}
    ending = [field("epochs"), controls.select("stop", t("control.stop"), state["stop"], stops)]
    if state["stop"] in ("loss", "gradient"):
        ending.append(controls.field(state, "tol", t("control.tolerance")))
    start = field("start", short=False, part="start")
    groups = {
        "model": [select("model", fitting.MODELS), loss, field("degree"), field("l2")],
        "rows": [select("scaling", fitting.SCALINGS), field("test"), field("seed")],
        "steps": [field("batch"), start, *schedules.editor(state)],
        "ending": ending,
    }
    titled = [(t(f"your_data.group.{name}"), items) for name, items in groups.items()]
    return controls.fold("more", t("your_data.settings"), titled)
