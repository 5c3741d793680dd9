"""A scene as the JSON that the player reads."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from core.errors import InputError

from ..scenes.scene import Scene, Spec
from ..texts import language, refusal, section, t
from . import slider_values


@dataclass(frozen=True)
class Options:
    """How a scene is shown. By default it plays by itself, with no controls."""

    parts: Collection[str] = ()  # the groups of controls on show
    at: float | None = None  # open paused at this reading of the clock
    hide: bool = False  # keep the outcome back until the scene has been played
    big: bool = False  # for a projector
    problems: Mapping[str, InputError] = field(default_factory=dict)  # by the control's name


def payload(scene: Scene, options: Options, offline: bool = False, live: bool = False) -> Spec:
    """The scene as the player reads it, less the controls that the link hides.

    Offline it has none, but for the rate sliders of a page that is `live`: see stops.py.
    """
    data, parts = scene.pack(), set() if offline else options.parts
    rates = "rates" in options.parts and (live or not offline)
    for owner, name in [
        (data, "controls"),
        (data, "bar"),
        *((p, "controls") for p in data["panels"]),
    ]:
        shown = [control for control in owner[name] if control["part"] in parts]
        owner[name] = _rate_sliders(owner[name]) if offline and rates else shown
    if "start" not in parts:
        for panel in data["panels"]:
            panel.update(pick=None, handles=[])
    if "rates" not in parts:
        cells = [cell for row in data["table"]["rows"] for cell in row] if data["table"] else []
        for sentence in [*data["story"], *cells]:
            if isinstance(sentence, dict) and "actions" in sentence:
                sentence["actions"] = []
    if "more" not in parts:
        data["folds"] = []
    if not parts and not offline:
        data["table"] = None
    if offline and not scene.answer:
        data["intro"] = t("export.html.intro")  # a page's own often speaks of controls
    sliders, hidden = slider_values.sliders_in(data), options.hide or bool(scene.answer)
    terms = section("term")
    playing = {"at": options.at, "hide": options.hide, "projector": options.big, "offline": offline}
    return data | {
        # Only the intro of a guess is sure not to say what will happen.
        "prompt": scene.intro if scene.answer else t("share.guess"),
        "once_moved": {} if offline else data["once_moved"],
        "values": {one["set"]: slider_values.spelled(one, even=hidden) for one in sliders},
        "clock": scene.clock or t("player.step"),
        "language": language.get(),
        "texts": section("player"),
        "meanings": section("meaning"),
        "terms": {terms[k]: terms[k.replace(".word", ".means")] for k in terms if ".word" in k},
        "options": playing | {"alone": not parts and not offline},
        "legend": not rates,  # the rows of rates are the usual one
        "problems": {
            name: {"text": refusal(error), "position": error.figures.get("position")}
            for name, error in options.problems.items()
            if not offline
        },
    }


def _rate_sliders(controls: list[Spec]) -> list[Spec]:
    """Those of the runs that are on, without their switches."""
    return [
        control | {"switch": None}
        for control in controls
        if control.get("rate") and (control.get("switch") or {"on": True})["on"]
    ]
