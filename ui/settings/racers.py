"""The optimizers entered in a race: the setting `runs`, their colours, rows and knobs.

In a link: `gd:0.1,momentum:0.01:gamma:0.8,-adam:0.1`, where a minus switches one off. On a page
that lets each have its own schedule, that comes last: `gd:0.1:schedule:step:every:50`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from core.landscapes.rate_bands import RateGuide
from core.optimizers.table import OPTIMIZERS, find_optimizer
from core.schedules import Schedule

from ..scenes import controls
from ..scenes.scene import Spec
from ..texts import number, numbers, t, wording
from .kinds import ANY_NUMBER, RATE, Flag, SettingError, Several, read_knobs, write_knobs
from .schedules import ScheduleKind
from .state import OFFERED, Command, State

MOST = 24
ANY_RATE = (1e-5, 10.0)  # the span of a slider, where nothing better is known
OPENING = ("gd", "momentum", "adagrad", "adam")

_COLOURS = 8
# An optimizer's place here is its colour on every page; two that share a colour differ in dashes.
_LOOKS = (*OPENING, *(name for name in OPTIMIZERS if name not in OPENING))


@dataclass(frozen=True)
class Racer:
    optimizer: str
    lr: float
    knobs: Mapping[str, float] = field(default_factory=dict)  # those that are not at their default
    on: bool = True
    schedule: Schedule | None = None  # its own, in place of the page's

    def turned(self, knobs: Mapping[str, float]) -> "Racer":
        entry = find_optimizer(self.optimizer)
        settled = entry.settle({**self.knobs, **knobs})
        return replace(
            self, knobs={k: v for k, v in settled.items() if v != entry.knobs[k].default}
        )

    @property
    def arguments(self) -> dict[str, Any]:
        """For `core.descend` or `core.fit`."""
        own = {"schedule": self.schedule} if self.schedule else {}
        return {"optimizer": self.optimizer, "lr": self.lr, "knobs": self.knobs, **own}


class RacerKind:
    def read(self, text: str) -> Racer:
        name, *words = text.removeprefix("-").split(":")
        entry = find_optimizer(name)
        lr = RATE.read(words[0]) if words else entry.lr
        return Racer(entry.name, lr, on=not text.startswith("-")).turned(read_knobs(words[1:]))

    def write(self, racer: Racer) -> str:
        name = racer.optimizer if racer.on else f"-{racer.optimizer}"
        return ":".join([name, RATE.write(racer.lr), *write_knobs(racer.knobs)])


class _ScheduledKind:
    def read(self, text: str) -> Racer:
        racer, has_own, schedule = text.partition(":schedule:")
        own = ScheduleKind().read(schedule) if has_own else None
        return replace(RacerKind().read(racer), schedule=own)

    def write(self, racer: Racer) -> str:
        own = f":schedule:{ScheduleKind().write(racer.schedule)}" if racer.schedule else ""
        return RacerKind().write(racer) + own


KIND = Several(RacerKind(), 1, MOST)
SCHEDULED_KIND = Several(_ScheduledKind(), 1, MOST)


@dataclass(frozen=True)
class Look:
    label: str
    colour: str
    dashed: int
    in_row: str  # the label, less what its row shows anyway


def looks(racers: Sequence[Racer], in_sight: Collection[str] = ()) -> list[Look]:
    """A distinct name and colour for each. A second entry of an optimizer takes a free colour.

    `in_sight` are the knobs that a racer's row shows.
    """
    names = [racer.optimizer for racer in racers]
    free = (
        place for place in range(2 * MOST) if _LOOKS[place : place + 1] not in [(n,) for n in names]
    )
    places = [
        next(free) if name in names[:i] else _LOOKS.index(name) for i, name in enumerate(names)
    ]
    result = []
    for i, place in enumerate(places):
        label, in_row = _labels(racers, i, in_sight)
        dashed = sum(other in places for other in range(place % _COLOURS, place, _COLOURS)) % 3
        result.append(Look(label, f"run{place % _COLOURS}", dashed, in_row))
    return result


def symbol(knob: str) -> str:
    """The letter with which a knob's name ends."""
    return t(f"knob.{knob}").split()[-1]


def _labels(racers: Sequence[Racer], place: int, in_sight: Collection[str]) -> tuple[str, str]:
    """Copies of an optimizer are named by what differs: knobs or schedule, or else the rate."""
    racer = racers[place]
    name = t(f"optimizer.{racer.optimizer}.name")
    copies = {i: other for i, other in enumerate(racers) if other.optimizer == racer.optimizer}
    if len(copies) == 1:
        return name, name
    facts = {i: _facts(other) for i, other in copies.items()}
    own = facts[place]
    differing = [own[key] for key in own if len({f.get(key, own[key]) for f in facts.values()}) > 1]
    told = list(filter(None, differing))
    alike = [i for i in copies if facts[i] == own]
    same = [i for i in alike if copies[i].lr == racer.lr]
    if len(same) > 1:
        name = f"{name} {number(same.index(place) + 1)}"
    rate = [f"{t('player.rate_sign')} = {numbers.as_set(racer.lr)}"] * (len(alike) > len(same))

    shown = [own.get(knob) for knob in in_sight]

    def label(parts: list[str]) -> str:
        return t("racers.copy", name=name, what=t("app.comma").join(parts)) if parts else name

    return label(told + rate if racer.lr else told), label([p for p in told if p not in shown])


def _facts(racer: Racer) -> dict[str, str]:
    own = racer.schedule
    knobs = OPTIMIZERS[racer.optimizer].settle(racer.knobs) | dict(own.knobs if own else {})
    values = {knob: f"{symbol(knob)} = {numbers.as_set(value)}" for knob, value in knobs.items()}
    return {"schedule": t(f"schedule.{own.name}") if own else "", **values}


def look(optimizer: str) -> tuple[str, str, int]:
    """The label, colour and dashes that an optimizer has on every page."""
    (only,) = looks([Racer(optimizer, 1.0)])
    return only.label, only.colour, only.dashed


# From a racer, a command's detail and its text, to what takes the racer's place.
Change = Callable[[Racer, str, str], Iterable[Racer]]


def changed(racers: Sequence[Racer], index: int, *new: Racer) -> tuple[Racer, ...]:
    """`racers`, with the one at `index` replaced by none, one or several."""
    return (*racers[:index], *new, *racers[index + 1 :])


def _on_one(change: Change) -> Command:
    def command(state: State, which: str, text: str) -> Mapping[str, Any]:
        place, _, detail = which.partition(":")
        if place not in map(str, range(len(state["runs"]))):
            return {}
        new = change(state["runs"][int(place)], detail, text)
        return _checked(changed(state["runs"], int(place), *new))

    return command


def edit(change: Change) -> Command:
    """The command "name:place:detail", for a change to one racer that leaves its rate alone."""
    return _setting_no_rate(_on_one(change))


def commands(rate_for: Callable[[State, str], float]) -> dict[str, Command]:
    """What the rows and the editor send. `rate_for` gives a newly added optimizer its rate."""

    def add(state: State, _: str, text: str) -> Mapping[str, Any]:
        entered = {racer.optimizer for racer in state["runs"]}
        everyone = [name for name in OPTIMIZERS if name not in entered]
        names = everyone if text == "all" else [find_optimizer(text).name]
        return _checked((*state["runs"], *(Racer(name, rate_for(state, name)) for name in names)))

    def remove(state: State, which: str, text: str) -> Mapping[str, Any]:
        """`text` is the number of racers that the sender saw, so a repeat removes no other."""
        return _on_one(lambda *_: [])(state, which, "") if text == str(len(state["runs"])) else {}

    return {
        "rate": _on_one(lambda racer, _, text: [replace(racer, lr=RATE.read(text))]),
        "add": _setting_no_rate(add),
        "on": edit(lambda racer, _, text: [replace(racer, on=Flag().read(text))]),
        "knob": edit(lambda racer, knob, text: [racer.turned({knob: ANY_NUMBER.read(text)})]),
        "copy": edit(lambda racer, *_: [racer, racer]),
        "remove": _setting_no_rate(remove),
    }


def _setting_no_rate(command: Command) -> Command:
    """Where `runs` adapts, only its rates ever give way. They stay the page's until one is set."""

    def wrapped(state: State, which: str, text: str) -> Mapping[str, Any]:
        pages = state.table["runs"].adapt and "runs" not in state.own
        return {**command(state, which, text), **({OFFERED: "runs"} if pages else {})}

    return wrapped


def _checked(racers: tuple[Racer, ...]) -> Mapping[str, Any]:
    if not 1 <= len(racers) <= MOST:
        raise SettingError("setting.racers", most=MOST)
    return {"runs": racers}


def rows(
    racers: Sequence[Racer],
    outcomes: Mapping[int, str],
    guide: RateGuide | None = None,
    in_sight: Collection[str] = (),
) -> list[Spec]:
    """One coloured row each: its legend, switch and rate. `outcomes` are verdicts, by place."""
    return [
        controls.rate(
            f"rate:{i}",
            look.in_row,
            racer.lr,
            look.colour,
            guide if OPTIMIZERS[racer.optimizer].plain else None,
            span=(min(ANY_RATE[0], racer.lr), max(ANY_RATE[1], racer.lr)),
            description=t("control.rate_of", name=look.label),
            dashed=look.dashed,
            switch={"set": f"on:{i}", "on": racer.on},
            badge=wording.badge(outcomes[i]) if i in outcomes else None,
        )
        for i, (racer, look) in enumerate(zip(racers, looks(racers, in_sight), strict=True))
    ]


def adder() -> Spec:
    """The list from which one more optimizer is entered."""
    names = {name: t(f"optimizer.{name}.name") for name in OPTIMIZERS}
    options = {"": t("control.add"), **names, "all": t("control.add_all", count=len(names))}
    return controls.select("add", "", "", options, description=t("control.add"))


def editor(racers: Sequence[Racer]) -> Spec:
    """The fold with each racer's knobs."""
    groups = []
    for i, (racer, look) in enumerate(zip(racers, looks(racers), strict=True)):
        knobs = OPTIMIZERS[racer.optimizer].settle(racer.knobs)
        fields = controls.knobs(f"knob:{i}", knobs)
        verbs = ("copy", "remove") if len(racers) > 1 else ("copy",)
        actions = [
            controls.button(t(f"control.{verb}"), {f"{verb}:{i}": str(len(racers))})
            for verb in verbs
        ]
        groups.append((look.label, [*fields, controls.buttons("edit", actions)]))
    return controls.fold("racers", t("control.knobs"), groups)
