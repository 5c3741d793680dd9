"""The settings that every page about a formula has, and how they become a call of `core`."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from core.formula import parse
from core.landscapes.views import View, check_view, suggest_start, suggest_view
from core.runs import Run, Stop

from ..scenes import controls
from ..scenes.formula_panel import Landscape, framed
from ..scenes.scene import Spec
from ..texts import t
from . import constants, schedules
from .kinds import SEED, Choice, Flag, Number, Setting, Several
from .state import State

Values = Mapping[str, Any]

STOPS: dict[str, Callable[[float], Stop | None]] = {
    "auto": lambda _: None,
    "loss": lambda tolerance: Stop(loss_change=tolerance),
    "gradient": lambda tolerance: Stop(gradient=tolerance),
    "none": lambda _: Stop(),
}

POINT = Several(Number(), 1, 2)
SPANS = Several(Number(), 2, 4)  # from, to, for each variable
STEPS = Number(1, 10**9, whole=True)
STOP = Choice(tuple(STOPS))
TOLERANCE = Number(0, 1e12)

DETAILS = {
    "schedule": schedules.SETTING,
    "noise": Setting(Number(0, 1e6), 0.0),
    "seed": Setting(SEED, 0),
    "solid": Setting(Flag(), False),
    "stretch": Setting(Flag(), False, linked=lambda values: values["stretch"]),
}
COMMANDS = schedules.COMMANDS | constants.COMMANDS


def has_tolerance(values: Values) -> bool:
    return values["stop"] in ("loss", "gradient")


def flattened(view: View) -> tuple[float, ...]:
    return tuple(float(end) for span in view for end in span)


def view_of(values: Values, text: str) -> View:
    ends = values["view"]
    return check_view(parse(text), [ends[i : i + 2] for i in range(0, len(ends), 2)])


@lru_cache(maxsize=64)
def suggested(text: str, maximize: bool) -> tuple[View, tuple[float, ...]]:
    """A view and a start for a typed function."""
    view = suggest_view(text, maximize=maximize)
    return view, tuple(map(float, suggest_start(text, view, maximize)))


def landscape_of(state: State, text: str, runs: Sequence[Run] = ()) -> Landscape:
    """The view grows to hold `runs`, unless it is the visitor's, or would give their end away."""
    fixed = "view" in state.own or state.get("hide") or state.get("guess")
    view, held = view_of(state, text), () if fixed else runs
    return framed(text, view, state["start"], state["up"], held, state["stretch"])


def arguments(state: State) -> dict[str, Any]:
    """For `core.descend`: all but the formula, the optimizer and its rate."""
    return {
        "start": state["start"],
        "max_steps": state["steps"],
        "stop": STOPS[state["stop"]](state["tol"]),
        "schedule": state["schedule"],
        "maximize": state["up"],
        "noise": state["noise"],
        "seed": state["seed"],
    }


def formula_rows(state: State) -> list[Spec]:
    """The box for the function, and the sliders of its constants."""
    label, hint = t("control.function"), t("control.function_hint")
    box = controls.entry("f", label, state["f"], short=False, placeholder=hint)
    return [box, *constants.rows(state)]


def start_field(state: State) -> Spec:
    return controls.field(state, "start", t("control.start"), part="start", short=False)


def dimension_switch(state: State, landscape: Landscape) -> list[Spec]:
    return [] if landscape.is_curve else [controls.dimension_switch(state)]


def stop_rule(state: State) -> list[Spec]:
    """The choice of a stop rule, and its tolerance if it has one."""
    rules = {name: t(f"control.stop_{name}") for name in STOPS}
    tolerance = (
        [controls.field(state, "tol", t("control.tolerance"))] if has_tolerance(state) else []
    )
    return [controls.select("stop", t("control.stop"), state["stop"], rules), *tolerance]


def more(state: State, *own: Spec) -> Spec:
    """The fold with the rest of the settings. `own` are the page's own, about the function."""
    ending = [controls.field(state, "steps", t("control.steps")), *stop_rule(state)]
    ways = {False: t("control.down"), True: t("control.up")}
    scales = {False: t("race.true_angles"), True: t("race.stretch")}
    stretch = controls.choice(state, "stretch", scales, description=t("race.scales"))
    where = [
        *own,
        controls.field(state, "view", t("control.view"), short=False),
        *([stretch] if len(state["view"]) > 2 else []),
        controls.choice(state, "up", ways, description=t("control.direction")),
    ]
    noise = [
        controls.field(state, "noise", t("control.noise")),
        controls.field(state, "seed", t("control.seed")),
    ]
    groups = {"where": where, "ending": ending, "pace": schedules.editor(state), "chance": noise}
    titled = [(t(f"control.group.{name}"), items) for name, items in groups.items()]
    return controls.fold("more", t("control.more"), titled)
