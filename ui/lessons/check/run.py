"""From settings to a check. What the visitor brought is kept for them alone."""

from dataclasses import dataclass

from core import checking
from core.checking import Check, logs
from core.errors import InputError
from core.runtime.budget import Progress

from ...settings.kinds import SettingError
from ...settings.state import State
from ...uploads import own_file
from ...uploads.printouts import printout_in
from ...uploads.sources import Source
from . import examples
from .settings import NO_DATA

_BYTES_A_CELL = 120  # under each scaling, and as each slip sees it


@dataclass(frozen=True)
class Result:
    """A check; or why there is none yet, which costs the visitor nothing that they entered."""

    found: Check | None = None
    refusal: InputError | None = None


def accept(state: State, source: Source, progress: Progress | None = None) -> None:
    """The buttons are for tables, but a learner with a printout will try them too."""
    if text := printout_in(own_file.of(state).offered):
        state.set(printed=text, pasted=True, example=None)
        raise SettingError("check.pasted_printout", no_fault=True)
    state.set(data=source, example=None)


def is_log(state: State) -> bool:
    return bool(state["data"].table) and checking.is_log(state["data"].frame)


def run(state: State, progress: Progress | None = None) -> Result:
    if state["example"]:
        return Result(examples.checked(state["example"]))
    names = ("data", "target", "features", "model", "f", "lr", "start", "printed")
    return state.remember("check", [state[name] for name in names], lambda: _own(state, progress))


def _own(state: State, progress: Progress | None) -> Result:
    source: Source = state["data"]
    printed = state["printed"].strip("\n") or (logs.as_text(source.frame) if is_log(state) else "")
    if not printed.strip():
        return Result()
    loop = {"printed": state["printed"] or printed, "lr": state["lr"], "start": state["start"]}
    loop["progress"] = progress
    try:
        if state["f"]:
            return Result(checking.check(state["f"], **loop))
        if source is NO_DATA or is_log(state):
            return Result(checking.check(printed=loop["printed"]))
        features = [source.name(column) for column in state["features"]]
        cells = min(len(source.frame) * (len(features) + 1), checking.MAX_CELLS)
        source.reserve("check", cells * _BYTES_A_CELL)
        target = source.name(state["target"])
        return Result(checking.check(source.frame, target, features, model=state["model"], **loop))
    except InputError as error:
        return Result(_shape_alone(loop["printed"]), InputError(error.kind, **error.figures))


def _shape_alone(printed: str) -> Check | None:
    try:
        return checking.check(printed=printed)
    except InputError:
        return None
