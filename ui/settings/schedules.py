"""The schedule as a setting, with its controls. In a link: `step:every:50:factor:0.5`."""

from collections.abc import Mapping
from typing import Any

from core.schedules import SCHEDULES, Schedule, find_schedule

from ..scenes import controls
from ..scenes.scene import Spec
from ..texts import t
from .kinds import ANY_NUMBER, Setting, read_knobs, write_knobs
from .state import Command, State


class ScheduleKind:
    def read(self, text: str) -> Schedule:
        name, *knobs = text.split(":")
        return find_schedule(Schedule(name, read_knobs(knobs)))

    def write(self, value: Schedule | str | None) -> str:
        schedule = find_schedule(value)
        return ":".join([schedule.name, *write_knobs(schedule.knobs)])


SETTING = Setting(ScheduleKind(), find_schedule(None))


def turned(schedule: Schedule, knob: str, text: str) -> Schedule:
    return Schedule(schedule.name, {**schedule.knobs, knob: ANY_NUMBER.read(text)})


def _turn(state: State, knob: str, text: str) -> Mapping[str, Any]:
    return {"schedule": turned(state["schedule"], knob, text)}


COMMANDS: dict[str, Command] = {"schedule_knob": _turn}


def editor(state: State) -> list[Spec]:
    """The choice of the setting `schedule`, and that schedule's knobs."""
    schedule = state["schedule"]
    names = {name: t(f"schedule.{name}") for name in SCHEDULES}
    return [
        controls.select("schedule", t("control.schedule"), schedule.name, names),
        *controls.knobs("schedule_knob", schedule.knobs),
    ]
