"""The racers' knobs and schedules: sliders beside the picture, and the fold that has them all."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from core.knobs import Knob
from core.landscapes.rate_bands import RateGuide
from core.landscapes.surfaces import SURFACES
from core.optimizers.table import OPTIMIZERS
from core.schedules import SCHEDULES, Schedule

from ...scenes import controls
from ...scenes.scene import Spec
from ...settings import racers, schedules, surface_choice
from ...settings.kinds import Choice, Maybe, Setting, Several
from ...settings.racers import Racer
from ...settings.state import Command, State
from ...texts import t

_NAMES = {
    **{name: None for optimizer in OPTIMIZERS.values() for name in optimizer.knobs},
    **{name: None for schedule in SCHEDULES.values() for name in schedule.knobs},
    **{name: None for surface in SURFACES.values() for name in surface.parameters},
}
_USUAL = ("gamma",)
# The knobs that are sliders beside the picture, for every racer that has them.
SLIDERS = Setting(
    Maybe(Several(Choice(_NAMES), 1, len(_NAMES)), "none"),
    _USUAL,
    linked=lambda values: values["sliders"] != _USUAL,
)
_OWN_SCHEDULE = Maybe(schedules.ScheduleKind(), "shared")


class _Held(NamedTuple):
    """One knob of a racer or of a schedule."""

    command: str
    name: str
    value: float
    range: Knob

    @property
    def title(self) -> str:
        return t(f"knob.{self.name}")

    def slider(self, label: str, **more: Any) -> Spec:
        track = _track(self.range)
        span = track["knots"][0][1], track["knots"][-1][1]
        setting = f"{self.command}:{self.name}"
        return controls.slider(setting, label, self.value, span, "rates", **track, **more)


def _turn(racer: Racer, knob: str, text: str) -> list[Racer]:
    return [
        replace(racer, schedule=racer.schedule and schedules.turned(racer.schedule, knob, text))
    ]


COMMANDS: dict[str, Command] = {
    "own_schedule": racers.edit(lambda r, _, text: [replace(r, schedule=_OWN_SCHEDULE.read(text))]),
    "own_schedule_knob": racers.edit(_turn),
}


def rows(state: State, outcomes: Mapping[int, str], guide: RateGuide | None) -> list[Spec]:
    """Each racer's rate, with the chosen knobs under it; then those that all racers share."""
    field, chosen, items = state["runs"], state["sliders"] or (), []
    rates = racers.rows(field, outcomes, guide, chosen)
    for i, (racer, look) in enumerate(zip(field, racers.looks(field), strict=True)):
        items.append(rates[i])
        items += [
            knob.slider(
                racers.symbol(knob.name),
                colour=look.colour,
                description=f"{look.label}: {knob.title}",
            )
            for knob in _of_racer(i, racer)
            if racer.on and knob.name in chosen
        ]
    shared = _of_schedule("schedule_knob", state["schedule"])
    items += [knob.slider(knob.title) for knob in shared if knob.name in chosen]
    shapers = [shaper for shaper in surface_choice.shapers(state) if shaper["set"] in chosen]
    return items + [shaper | {"label": t(f"setting.{shaper['set']}")} for shaper in shapers]


def editor(state: State) -> Spec:
    """The usual fold of knobs, with each racer's schedule and the choice of sliders."""
    fold = racers.editor(state["runs"])
    names = {"shared": t("race.shared_schedule")} | {n: t(f"schedule.{n}") for n in SCHEDULES}
    for i, (racer, group) in enumerate(zip(state["runs"], fold["groups"], strict=True)):
        own = racer.schedule
        group["controls"][-1:-1] = [
            controls.select(
                f"own_schedule:{i}", t("control.schedule"), own.name if own else "shared", names
            ),
            *controls.knobs(f"own_schedule_knob:{i}", own.knobs if own else {}),
        ]
    if items := _choices(state):
        chooser = controls.buttons("sliders", items, description=t("race.sliders"))
        fold["groups"].append({"id": -1, "title": t("race.sliders"), "controls": [chooser]})
    return fold | {"title": t("race.knobs")}


def _choices(state: State) -> list[Spec]:
    knobs = [knob for i, racer in enumerate(state["runs"]) for knob in _of_racer(i, racer)]
    knobs += _of_schedule("schedule_knob", state["schedule"])
    titles = {knob.name: knob.title for knob in knobs}
    titles |= {s["set"]: s["label"] for s in surface_choice.shapers(state) if s["set"] in _NAMES}
    chosen = state["sliders"] or ()

    def toggle(name: str) -> Spec:
        after = tuple(other for other in _NAMES if (other in chosen) != (other == name))
        changes = state.spell(sliders=after or None)
        return controls.button(
            titles[name], changes, pressed=name in chosen, watch=name not in chosen
        )

    return [toggle(name) for name in titles]


def _of_racer(place: int, racer: Racer) -> list[_Held]:
    entry = OPTIMIZERS[racer.optimizer]
    own = [
        _Held(f"knob:{place}", name, value, entry.knobs[name])
        for name, value in entry.settle(racer.knobs).items()
    ]
    return own + _of_schedule(f"own_schedule_knob:{place}", racer.schedule or Schedule())


def _of_schedule(command: str, schedule: Schedule) -> list[_Held]:
    ranges = SCHEDULES[schedule.name].knobs
    return [_Held(command, name, value, ranges[name]) for name, value in schedule.knobs.items()]


def _track(knob: Knob) -> Spec:
    """Most of the track goes to the values that are used: near 1 for a share that is kept."""
    if knob.whole:
        stops: list[float] = [knob.low, 20, 100, 1000]
    elif 0 < knob.low < 1e-12:
        return {"log": True, "knots": [[0, 1e-12], [1, knob.high]]}
    elif knob.low == 0 and 0.999 < knob.high < 1:
        stops = [0, 0.3, 0.6, 0.9, 0.99, 0.999]
    elif knob.low == 0 and (knob.high > 1 or 0 < knob.default < 0.05):
        stops = [stop for stop in (0, 0.01, 0.1, 1, 10, 100) if stop <= knob.high]
    else:
        stops = [knob.low, knob.high if knob.high >= 1 else min(knob.high, 0.999)]
    return {"whole": knob.whole, "knots": [[i / (len(stops) - 1), s] for i, s in enumerate(stops)]}
