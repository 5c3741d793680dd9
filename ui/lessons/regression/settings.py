"""The page's settings, its experiments and its questions."""

from typing import Any

import numpy as np

from core import fitting
from core.fitting import Fit
from core.fitting.samples import experiments
from core.fitting.samples.datasets import DATASETS

from ...scenes import charts, directions
from ...scenes.fit_panels import View
from ...settings import fit_runs, questions
from ...settings.kinds import RATE, Choice, Flag, Maybe, Number, Setting, Several
from ...settings.questions import Question
from ...settings.state import State
from . import points
from .points import Values

# The textbook runs start so near the answer that the line barely moves. These do not.
_WRONG_LINES = {"pizza": (12.0, -0.6), "twenty_points": (12.0, -0.5), "noisy_line": (0.0, 0.0)}
_ASKED = {"pizza": 12.0, "twenty_points": 12.0, "noisy_line": 1.5}
_MAP_REACH = 0.3  # the map holds every line that misses the best by this share of the picture
_GRIPS = (0.12, 0.93)  # how far across the picture the line's two handles are


def _rate(values: Values) -> float:
    if values["optimizer"] == "gd":
        return float(DATASETS[values["data"]].lesson["lr"])
    problem = points.built_in_problem(values["data"], values["loss"])
    return fit_runs.opening_rate(problem, values, start=values["start"])


def _stop(values: Values) -> str:
    return "gradient" if DATASETS[values["data"]].lesson["stop"].gradient else "loss"


def _tolerance(values: Values) -> float:
    stop = DATASETS[values["data"]].lesson["stop"]
    return float(stop.gradient or stop.loss_change)


def _stretch(values: Values) -> bool:
    """With one scale, these two bowls are bare stripes, and the first steps hide under the ring."""
    return values["data"] in ("pizza", "twenty_points") and not points.are_own(values)


_DATA = ("data",)
_TABLE = {
    "data": Setting(Choice(points.NAMES), "pizza"),
    "points": Setting(Maybe(points.KIND), None, _DATA, linked=lambda s: bool(s["points"])),
    "loss": Setting(
        Choice(fitting.LOSSES), lambda s: DATASETS[s["data"]].model["loss"], suits=_DATA
    ),
    "start": Setting(Several(Number(), 2, 2), lambda s: _WRONG_LINES[s["data"]], _DATA),
    **fit_runs.settings(suits=_DATA, epochs=10_000, stop=_stop, tol=_tolerance),
    "lr": Setting(RATE, _rate, _DATA, suits=("optimizer",)),
    "hand": Setting(Flag(), False, ("data", "optimizer", "lr"), linked=lambda s: s["hand"]),
    "ask": Setting(points.COORDINATE, lambda s: _ASKED[s["data"]], _DATA),
    "labels": Setting(Maybe(points.LabelsKind(), ""), None, _DATA, linked=lambda s: s["labels"]),
    "solid": Setting(Flag(), False),
    "stretch": Setting(Flag(), _stretch, suits=("data", "points")),
}

EXPERIMENTS: dict[str, dict[str, Any]] = {
    **{name: {"data": name, "start": DATASETS[name].lesson["start"]} for name in points.NAMES},
    "doubled": {"data": "twenty_points", "start": (1.0, 1.0), "loss": "mse"},
}


def _same_line(fit: Fit) -> str:
    return "same" if fit.run.verdict == "converged" else "other"


def _tilt(fit: Fit) -> str:
    return "flat" if fit.coefficients[0] < 0.25 else "barely"


QUIZ = {
    "start": Question({"start": (-5.0, 2.4)}, ("same", "other"), _same_line),
    "doubled": Question(
        {"data": "twenty_points", "loss": "mse"},
        ("converged", "diverged"),
        lambda fit: fit.run.verdict,
    ),
    "outlier": Question(
        {"points": (*points.built_in("pizza"), (20.0, 2.0))}, ("barely", "flat"), _tilt
    ),
}


def grips(values: Values) -> list[tuple[float, float]]:
    """The starting line's handles: on the line, or at the edge where it is out of view."""
    (left, right), (bottom, top) = points.view(values)
    intercept, slope = values["start"]
    across = (left + share * (right - left) for share in _GRIPS)
    return [(x, min(max(intercept + slope * x, bottom), top)) for x in across]


def map_view(values: Values, problem: fitting.Problem) -> View:
    """It holds the start and the minimum, and grows in jumps, so that a drag seldom moves it."""
    bottom, top = points.view(values)[1]
    if values["stretch"]:
        return experiments.window(problem, _MAP_REACH * (top - bottom), values["start"])
    assert problem.exact is not None
    usual = (0.0, 0.0) if points.are_own(values) else _WRONG_LINES[values["data"]]
    middle = (problem.exact + usual) / 2
    half = 0.75 * float(np.linalg.norm(problem.exact - usual)) or 1.0
    while abs(values["start"] - middle).max() > half:
        half *= 1.5
    (left, low), (right, high) = (middle - half).tolist(), (middle + half).tolist()
    return (left, right), (low, high)


def _drag(state: State, which: str, text: str) -> Values:
    x, y = map(list, zip(*grips(state), strict=True))
    y[which == "right"] = Number().read(text)
    line = ",".join(f"{value:.6g}" for value in experiments.line_through(x, y))
    return {"start": _TABLE["start"].kind.read(line), "hand": True}


SETTINGS = questions.settings(_TABLE, QUIZ) | charts.setting("log") | directions.SETTINGS
COMMANDS = fit_runs.COMMANDS | questions.commands(QUIZ) | {"point": points.click, "grip": _drag}
