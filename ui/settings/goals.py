"""The goal that a link sets, judged from the runs themselves.

A goal belongs to one problem. The visitor may change how it is descended, but a run on another
function, start or table does not count. A setting that is not named here is part of the problem.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from core.knobs import shown

from ..scenes.scene import Scene, Spec
from ..texts import joined, t, wording
from . import constants, naming
from .kinds import ANY_NUMBER, Maybe, Number, Setting, SettingError, spelled
from .state import OFFERED, State

_HOW_TO_DESCEND = {
    *("runs", "optimizer", "knobs", "schedule", "steps", "epochs", "batch", "size"),
    *("safe", "fair", "tune", "hand", "near"),
}
_STOP_RULE = {"stop", "tol"}  # it says when a run has converged
_SCALINGS = {"scaling", "left", "right"}  # they may change the units of the loss
# On the page of networks, finding one that learns is the task.
_NETWORK = {"hidden", "activation", "init", "extras", "scaling"}
_HOW_TO_SHOW = {
    *("view", "solid", "inside", "focus", "clock", "picture", "only", "guess", "ask", "asked"),
    *("map", "rows", "adding", "more", "sliders", "chart", "stretch", "directions", "digits"),
    *naming.SETTINGS,
    *("at", "hide", "show", "big", "lang", "title", "question", "answer", "scene"),
    *("goal", "goal_for"),
}
_FAILED = ("diverged", "left_domain")
_MOVING = "near, and still moving"
_ANY_START = ":any_start"
_FIGURES = {"converge": Number(1, 10**9, whole=True), "loss": ANY_NUMBER, "diverge": None}


class Outcome(NamedTuple):
    verdict: str
    steps: int
    loss: float
    ran_out: bool  # its step limit ended it
    label: str


@dataclass(frozen=True)
class Goal:
    kind: str
    figure: float | None = None  # the most steps, or the highest loss
    any_start: bool = False

    def is_met(self, run: Outcome) -> bool:
        if self.figure is None:
            return run.verdict == "diverged"
        if self.kind == "converge":
            return run.verdict == "converged" and run.steps <= self.figure
        return run.verdict not in _FAILED and run.loss <= self.figure

    def leaves_free(self, name: str, page: str) -> bool:
        return (
            name in _HOW_TO_DESCEND
            or name in _HOW_TO_SHOW
            or name.rstrip("0123456789").partition("_")[0] == "lr"
            or (name in _STOP_RULE and self.kind != "converge")
            or (name in _SCALINGS and self.kind != "loss")
            or (name in _NETWORK and page == "network")
            or (name == "start" and self.any_start)
        )


class _GoalKind:
    """`converge:50`, `loss:0.01` or `diverge`, and then `:any_start` if the start may be moved."""

    def read(self, text: str) -> Goal:
        kind, colon, figure = text.removesuffix(_ANY_START).partition(":")
        if kind not in _FIGURES or bool(colon) != bool(_FIGURES[kind]):
            raise SettingError("link.goal", value=shown(text))
        number = _FIGURES[kind]
        return Goal(kind, number.read(figure) if number else None, text.endswith(_ANY_START))

    def write(self, goal: Goal) -> str:
        figure = "" if goal.figure is None else f":{ANY_NUMBER.write(goal.figure)}"
        return goal.kind + figure + _ANY_START * goal.any_start


@dataclass(frozen=True)
class _Problem:
    checksum: str
    texts: Mapping[str, str] = field(default_factory=dict)  # its settings. A reload loses them.


class _ProblemKind:
    def read(self, text: str) -> _Problem:
        return _Problem(text[:8])

    def write(self, problem: _Problem) -> str:
        return problem.checksum


def _checksum(values: Any) -> str:
    """Of the problem on show. `values` is a `State`."""
    fixed = [name for name in values if not values["goal"].leaves_free(name, values.page)]
    linked = {name: values[name] for name in fixed if values.table[name].is_linked(values)}
    if "f" in linked and "const" in values:  # a constant counts by its value, however it was set
        linked = {name: linked[name] for name in linked if name != "const"}
        linked["f"] = constants.formula_text(values)
    problem = values.spell(**linked), getattr(values.get("data"), "checksum", None)
    return f"{zlib.crc32(ascii(problem).encode()):08x}"


def _has_left_the_problem(values: Any) -> bool:
    if not (values["goal"] and values["goal_for"]):
        return False
    return bool(values.awaited or values["goal_for"].checksum != _checksum(values))


SETTINGS = {
    "goal": Setting(Maybe(_GoalKind(), ""), None, linked=lambda s: s["goal"]),
    # The address follows the visitor, so a reload would otherwise make their problem the goal's.
    "goal_for": Setting(Maybe(_ProblemKind(), ""), None, linked=_has_left_the_problem),
}


def fix_problem(state: State) -> None:
    """Once a link has been opened: its goal is for the problem that is now on show."""
    goal = state["goal"]
    if not goal or state["goal_for"] or state.awaited:
        return
    if not all(goal.leaves_free(name, state.page) for name in state.problems):
        state.set(goal_for=_Problem("refused"))  # a default stands in for part of it
        return
    fixed = [name for name in state if not goal.leaves_free(name, state.page)]
    texts = {name: spelled(state.table[name], state[name]) for name in fixed}
    back = {name: text for name, text in texts.items() if text is not None}
    if "data" in state and "data" not in back:  # a visitor's file cannot be spelled
        back["own"] = ""
    state.set(goal_for=_Problem(_checksum(state), back))


def outcomes(scene: Scene) -> tuple[Outcome, ...]:
    """All that a goal is judged by. It is the same for every visitor."""
    return tuple(_outcome(track.subject, track.label) for track in scene.tracks if track.subject)


def _outcome(subject: Any, label: str) -> Outcome:
    run, plan = getattr(subject, "run", subject), getattr(subject, "plan", None)
    limit = plan.epochs * plan.per_epoch if plan else run.settings.get("max_steps")
    return Outcome(run.verdict, run.steps, float(run.loss[-1]), run.steps == limit, label)


def wanted(goal: Goal) -> str:
    """The goal in words."""
    text = t(f"goal.{goal.kind}", figure=goal.figure)
    return t("goal.any_start", goal=text) if goal.any_start else text


def judged(state: State, runs: Sequence[Outcome]) -> Spec | None:
    """Whether one of `runs` meets the link's goal, and a sentence on how near they came."""
    goal, problem = state["goal"], state["goal_for"]
    if not (goal and problem and runs):
        return None
    if _has_left_the_problem(state):
        back = {**problem.texts, OFFERED: ",".join(problem.texts)} if problem.texts else None
        return {"met": False, "text": t("goal.other_problem"), "back": back}
    if goal.kind == "converge" and state.get("stop", "none") != "none":
        # Or a lower step limit would make the same descent count as a quicker one.
        runs = [run._replace(verdict=_MOVING) if _is_cut_off(run) else run for run in runs]
    nearest = min(runs, key=lambda run: (not goal.is_met(run), *_shortfall(goal, run)))
    met = goal.is_met(nearest)
    if goal.kind == "loss" and nearest.verdict not in _FAILED:
        text = t("goal.ends_at", loss=nearest.loss, wanted=goal.figure)
    elif goal.kind == "converge" and nearest.verdict == "converged":
        text = t("goal.takes", steps=nearest.steps)
        text = joined([text, t("goal.not_the_target")]) if state.get("fair") else text
    elif nearest.verdict == _MOVING:
        text = t("goal.still_moving", steps=nearest.steps)
    else:
        text = "" if met else t("goal.verdict", verdict=wording.verdict_name(nearest.verdict))
    if text and len(runs) > 1:
        text = t("app.named", name=nearest.label, text=text)
    own = state.shared.get("own_file")
    if met and own and own.source is state.get("data", False) and not own.linked:
        text = joined([text, t("goal.on_file", name=own.source.title, rows=len(own.source.frame))])
    return {"met": met, "text": text, "back": None}


def _is_cut_off(run: Outcome) -> bool:
    return run.ran_out and run.verdict == "converged"


def _shortfall(goal: Goal, run: Outcome) -> tuple[bool, float]:
    if goal.kind == "loss":
        return run.verdict in _FAILED, run.loss
    return run.verdict != "converged", run.steps
