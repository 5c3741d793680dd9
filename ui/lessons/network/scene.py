"""The scene: the points and the network side by side, a few controls, and the rest folded away."""

from core import fitting
from core.fitting import Fit
from core.fitting.samples import shapes

from ...scenes import controls, fit_panels, model_panels, network_layers
from ...scenes.scene import Panel, Scene, Spec, Track
from ...settings import fit_runs, network_shape, questions, racers, remedies, schedules
from ...settings.state import State
from ...texts import joined, networks, number, t, wording
from . import pictures, points
from .run import Result
from .settings import FAILURES, OPTIONS, PICTURES, QUIZ

_RATES = (1e-4, 30.0)  # the span of a slider
_LOOSE = ("picture", "seed", "adding", "focus")  # a preset is still itself when these change


def scene(state: State, result: Result) -> Scene:
    looks = racers.looks(state["runs"])
    tracks = {
        i: fit_panels.track(fit, looks[i].label, looks[i].colour, looks[i].dashed, clock="epochs")
        for i, fit in result.fits.items()
    }
    shown, clock = tracks[result.focus], t("fits.clock.epochs")
    views = {name: t(f"network.view.{name}") for name in PICTURES}
    picture = Scene(
        list(tracks.values()),
        [
            pictures.among_points(state, shown),
            _second_picture(state, shown, list(tracks.values())),
            model_panels.losses(result.fit.problem, list(tracks.values()), clock),
        ],
        t(f"network.intro.{'curve' if points.is_curve(state) else 'classes'}"),
        story=[_story(state, result, shown), *_standings(list(tracks.values()))],
        controls=[_data(state), *_rates(state, result, tracks), _failures(state)],
        bar=[pictures.switch(state, "picture", views, description=t("control.picture"))],
        folds=[_more(state), racers.editor(state["runs"])],
        clock=clock,
        pace=network_layers.PACE,
        layout="network",
    )
    return questions.pose(picture, state, QUIZ, result)


def _second_picture(state: State, shown: Track, tracks: list[Track]) -> Panel:
    if state["picture"] == "network":
        cause = None if state.dragging else shown.subject.finding
        return pictures.diagram(state, shown, cause)
    if state["picture"] == "sharpness":
        return pictures.sharpness(state, shown)
    return pictures.landscape(state, tracks)


def _story(state: State, result: Result, shown: Track) -> Spec:
    """Finding a cause takes trial runs, which would hold up a drag."""
    fit = result.fit
    if state.dragging:
        return wording.sentence(_score(fit))
    cause = fit.finding
    text = joined([wording.words(cause), _score(fit)])
    if len(result.fits) > 1:
        text = t("app.named", name=shown.label, text=text)
    actions = wording.remedies(cause, _translator(state, result))
    return wording.sentence(text, actions=actions) | {"badge": networks.badge(fit)}


def _standings(tracks: list[Track]) -> list[Spec]:
    if len(tracks) < 2:
        return []
    ends = sorted((one.subject.losses_at(one.kept[-1:])[1][0], one.label) for one in tracks)
    losses = [f"{label} {number(loss, 2)}" for loss, label in ends]
    return [wording.sentence(t("network.standings", losses=losses))]


def _translator(state: State, result: Result) -> wording.Translate:
    """Here a run always starts from `init` and lasts all its epochs."""
    count = result.fit.problem.count
    convert = {"batch_size": lambda size: size if size < count else None}
    translate = remedies.translator(state, racer=result.focus, fit=result.fit, convert=convert)
    return lambda changes: translate(
        {k: v for k, v in changes.items() if k not in ("start", "stop")}
    )


def _score(fit: Fit) -> str:
    if fit.run.verdict == "diverged":
        return ""
    name, times = ("accuracy", 100) if fit.problem.model.classifies else ("r2", 1)
    scores = {part: networks.score(times, times * each[name]) for part, each in fit.metrics.items()}
    return t(f"network.score.{name}.{'test' if 'test' in scores else 'train'}", **scores)


def _data(state: State) -> Spec:
    sets = [
        controls.preset(
            state, t(f"network.shape.{name}"), {"data": name}, image=points.thumbnail(name)
        )
        for name in shapes.SHAPES
    ]
    label = t("network.data", name=t(f"network.shape.{state['data']}"))
    return controls.buttons("data", sets, label, style="pictures")


def _rates(state: State, result: Result, tracks: dict[int, Track]) -> list[Spec]:
    field = state["runs"]
    if len(field) > 1:
        labels = {str(i + 1): track.label for i, track in tracks.items()}
        focus = controls.select("focus", t("network.focus"), str(result.focus + 1), labels)
        return [*racers.rows(field, {}), focus]
    lr = field[0].lr
    span = min(_RATES[0], lr), max(_RATES[1], lr)
    return [controls.rate("rate:0", t("control.rate"), lr, tracks[0].colour, span=span)]


def _failures(state: State) -> Spec:
    items = [
        fit_runs.preset(state, t(f"cause.{name}"), values, _LOOSE)
        for name, values in FAILURES.items()
    ]
    if not (afresh := fit_runs.preset(state, t("network.afresh"), {}, _LOOSE))["pressed"]:
        items.append(afresh)
    if state["hide"] or state["guess"]:  # a button that looked pressed would name the outcome
        items = [item | {"pressed": False} for item in items]
    return controls.buttons("failures", items, t("network.failures"))


def _more(state: State) -> Spec:
    def field(name: str) -> Spec:
        return controls.field(state, name, t(f"network.setting.{name}"))

    def select(name: str, options: tuple[str, ...], words: str) -> Spec:
        labels = {option: t(f"{words}.{option}") for option in options}
        value = state.spell(**{name: state[name]})[name]
        return controls.select(name, t(f"network.setting.{name}"), value, labels)

    extras = [
        controls.button(
            t(f"network.extra.{name}"),
            state.spell(extras=sorted({*state["extras"]} ^ {name})),
            pressed=name in state["extras"],
        )
        for name in points.EXTRAS
        if name != "product" or not points.is_curve(state)
    ]
    noise = controls.slider(
        "noise", t("network.setting.noise"), state["noise"], (0, 0.4), snaps=[0]
    )
    batch = fit_runs.optional_field(state, "batch", t("network.setting.batch"), t("fits.all_rows"))
    names = {name: t(f"optimizer.{name}.name") for name in OPTIONS}
    rival = controls.select(
        "add", "", "", {"": t("network.race"), **names}, description=t("network.race")
    )
    own = state["runs"][0].optimizer
    choice = controls.select(
        "optimizer", t("fits.optimizer"), own, names | {own: t(f"optimizer.{own}.name")}
    )
    groups = {
        "network": [*network_shape.editor(state), *([choice] if len(state["runs"]) == 1 else [])],
        "points": [noise, field("count"), field("test"), field("seed")],
        "inputs": [
            controls.buttons("extras", extras, t("network.setting.extras")),
            field("scale"),
            select("scaling", fitting.SCALINGS, "your_data.scaling"),
        ],
        "weights": [
            select("init", ("auto", *fitting.INITS), "network.init"),
            field("l1"),
            field("l2"),
        ],
        "training": [rival, field("epochs"), batch, *schedules.editor(state)],
    }
    titled = [(t(f"network.group.{name}"), items) for name, items in groups.items()]
    return controls.fold("more", t("network.more"), titled)
