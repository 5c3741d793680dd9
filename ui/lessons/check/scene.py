"""The page's scene: a check's picture, the controls that bring a loop, and the gallery."""

from core.checking.printout import MAX_BYTES

from ...scenes import controls
from ...scenes.scene import Scene, Spec
from ...settings.state import State
from ...texts import refusal, t, wording
from ...texts.names import short
from ...uploads import awaiting, own_file
from ...uploads.sources import SAMPLES, Source, sample
from . import examples, picture, words
from .run import Result, is_log
from .settings import MODELS, NO_DATA

_MOST_CHIPS = 60


def scene(state: State, result: Result) -> Scene:
    if result.found:
        shown = picture.picture(result.found)
    elif state["pasted"] and not state["printed"]:
        shown = picture.empty([wording.sentence(t("check.lost"))])
    else:
        shown = picture.empty([words.how_to_print(t("check.how_to_print"))])
    if result.refusal:
        shown.story = [wording.sentence(refusal(result.refusal)), *shown.story[:1]]
    if state.awaited:
        shown.story = [awaiting.sentence(state), *shown.story]
    name = state["example"]
    modes = [
        controls.button(t("check.control.examples"), state.spell(example=name or examples.OPENING)),
        controls.button(t("check.control.own"), state.spell(example=None)),
    ]
    modes[name is None]["pressed"], modes[name is not None]["pressed"] = True, False
    mode = controls.buttons("mode", modes, style="segments", description=t("check.control.mode"))
    if name:
        shown.intro = t("check.intro_example", lr=examples.EXAMPLES[name].lr)
        options = {each: _title(each) for each in examples.EXAMPLES}
        chosen = controls.select("example", t("check.control.example"), name, options)
        shown.controls = [mode, chosen, _printout(examples.printed(name), result, replaces=True)]
        shown.table = _gallery(state)
    else:
        shown.controls = [mode, _printout(state["printed"], result), *_own_loop(state)]
    return shown


def _title(example: str) -> str:
    is_slip = examples.EXAMPLES[example].slip
    return t(f"slip.{example}.name" if is_slip else f"check.example.{example}")


def _printout(text: str, result: Result, replaces: bool = False) -> Spec:
    """With `replaces`, what is pasted takes the place of all that the box holds."""
    return {
        "kind": "area",
        "id": "area:paste",
        "set": "paste",
        "part": "scene",
        "label": t("check.control.printed"),
        "placeholder": t("check.control.placeholder"),
        "value": text,
        "note": words.reading(result.found) if result.found else "",
        "replaces": replaces,
        "most": MAX_BYTES,
    }


def _own_loop(state: State) -> list[Spec]:
    source: Source = state["data"]
    options = {NO_DATA.sample: t("check.control.no_data")}
    options |= {name: sample(name).title for name in SAMPLES}
    if own := own_file.of(state).source:
        options["own"] = short(own.title, 30)
    found = [
        controls.field(state, "lr", t("check.control.rate")),
        controls.select("table", t("check.control.data"), source.sample or "own", options),
    ]
    if source.table:
        found += own_file.remover(state)
    if source is NO_DATA:
        hint = t("check.control.function_hint")
        found.append(
            controls.field(state, "f", t("check.control.function"), short=False, placeholder=hint)
        )
    elif not is_log(state):
        found += _columns(state, source)
    if not (state["printed"] or state["start"]):  # few need it, and none before a first answer
        return found
    hint = t("check.control.start_hint")
    return [
        *found,
        controls.field(state, "start", t("check.control.start"), short=False, placeholder=hint),
    ]


def _columns(state: State, source: Source) -> list[Spec]:
    names = {j: source.label(name, 24) for j, name in enumerate(source.names, start=1)}
    targets = {str(j): name for j, name in names.items()}
    chips = [
        controls.button(name, {"toggle": str(j)}, pressed=j in state["features"])
        for j, name in names.items()
        if j != state["target"] and (j <= _MOST_CHIPS or j in state["features"])
    ]
    models = {model: t(f"check.control.{model}") for model in MODELS}
    return [
        controls.select("target", t("check.control.target"), str(state["target"]), targets),
        controls.buttons("features", chips, t("check.control.features")),
        controls.choice(state, "model", models, description=t("check.control.model")),
    ]


def _gallery(state: State) -> Spec:
    def row(name: str) -> list[str | Spec]:
        changes = state.spell(example=name)
        watch = controls.button(t("check.control.watch"), changes, watch=True)
        return [_title(name), t(f"slip.{name}.shows"), wording.sentence("", actions=[watch])]

    rows = [row(name) for name, example in examples.EXAMPLES.items() if example.slip]
    return wording.table(
        [t("check.control.slip"), t("check.control.shows"), t("check.control.watch")], rows
    )
