"""The page's settings, its experiments and its questions."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from core.fitting import Fit, Problem
from core.fitting.samples.datasets import DATASETS
from core.optimizers.table import OPTIMIZERS

from ...scenes import charts
from ...settings import fit_runs, questions, schedules
from ...settings.fit_runs import Values
from ...settings.kinds import RATE, Choice, Flag, Maybe, Number, Setting, SettingError
from ...settings.questions import Question

Sides = Mapping[str, Fit]

BOSTON = DATASETS["boston"]
FEATURES = tuple(BOSTON.settings["features"])
COLOURS = {"left": "run0", "right": "run1"}
SCALINGS = ("none", "standard", "minmax")
# Min-max values are smaller than standardised ones, and so are their gradients.
ROW_RATES = dict.fromkeys(SCALINGS, BOSTON.lesson["lr"]) | {"minmax": 0.02}
_NEAR_LIMIT = 0.9  # the safe rate of raw features is this share of their limit
_PAST_LIMIT = 1.1  # each hop is then 1.2 times the last, slow enough to watch


@lru_cache(maxsize=64)
def _problem(features: tuple[str, ...], scaling: str) -> Problem:
    return BOSTON.prepare(features=list(features), scaling=scaling)


def problem_of(values: Values, side: str) -> Problem:
    pair = values["first"], values["second"]
    if pair[0] == pair[1]:
        raise SettingError("scaling.same_feature", name=pair[0])
    return _problem(FEATURES if values["all"] else pair, values[side])


def start_of(problem: Problem) -> tuple[float, ...] | None:
    """A map shows two weights, so there the intercept, which it cannot show, starts at its best."""
    assert problem.exact is not None
    return (float(problem.original(problem.exact)[0]), 0.0, 0.0) if problem.size == 3 else None


def opening_rate(side: str, values: Values) -> float:
    problem, plain = problem_of(values, side), values["optimizer"] == "gd"
    if plain and values["batch"] == 1 and values["all"]:
        return float(ROW_RATES[values[side]])
    if plain and values["batch"] is None and values[side] == "none":
        wild = side == "left" and not values["safe"]
        if wild and not values["edge"]:
            return opening_rate("right", values)
        return float(f"{(_PAST_LIMIT if wild else _NEAR_LIMIT) * problem.max_stable_lr:.2g}")
    return fit_runs.opening_rate(problem, values, values["batch"], start_of(problem))


def _other(wanted: str, values: Values) -> str:
    """The second feature makes way when it is chosen as the first."""
    return next(name for name in (wanted, "RM", "AGE") if name != values["first"])


def _batch(values: Values) -> int | None:
    return 1 if values["all"] and OPTIMIZERS[values["optimizer"]].takes_batches else None


def _schedule(values: Values) -> Any:
    return BOSTON.lesson["schedule"] if values["all"] else schedules.SETTING.default


_EXPERIMENT = ("all", "left", "right")  # what a remedy brought along ends with its scaling
_SETS_RATE = ("all", "first", "second", "optimizer", "batch")
_TABLE = {
    "all": Setting(Flag(), False),
    "first": Setting(Choice(FEATURES), "RM"),
    "second": Setting(Choice(FEATURES), partial(_other, "AGE"), ("first",), adapt=_other),
    "left": Setting(Choice(SCALINGS), "none"),
    "right": Setting(Choice(SCALINGS), "standard"),
    **fit_runs.settings(
        suits=_EXPERIMENT,
        epochs=lambda s: BOSTON.lesson["epochs"] if s["all"] else 300,
        stop=lambda s: "none" if s["all"] else "auto",
        schedule=_schedule,
    ),
    "batch": Setting(
        Maybe(Number(1, 10**6, whole=True), "all"), _batch, suits=(*_EXPERIMENT, "optimizer")
    ),
    # Raw features on the left run just under their limit, just past it, or at the other's rate.
    "safe": Setting(Flag(), False, linked=lambda s: s["safe"]),
    "edge": Setting(Flag(), True, in_links="0"),
    "lr_left": Setting(
        RATE, partial(opening_rate, "left"), suits=(*_SETS_RATE, "left", "safe", "edge")
    ),
    "lr_right": Setting(RATE, partial(opening_rate, "right"), suits=(*_SETS_RATE, "right")),
    "solid": Setting(Flag(), False),
}

EXPERIMENTS: dict[str, dict[str, Any]] = {
    "exact": {"all": True, "optimizer": "newton", "schedule": schedules.SETTING.default}
    | {"epochs": 1},
    "none": {"all": True},
    "standard": {"all": True},
    "minmax": {"all": True, "right": "minmax"},
}


def _better(sides: Sides) -> str:
    left, right = (fit.metrics["test"]["r2"] for fit in sides.values())
    return "same" if abs(left - right) < 1e-4 else "scaled"


def _first(sides: Sides) -> str:
    return min(sides.values(), key=lambda fit: fit.run.steps).problem.scaling


QUIZ = {
    "safe_rate": Question(
        {"safe": True},
        ("converged", "step_limit", "diverged"),
        lambda sides: sides["left"].run.verdict,
    ),
    "better": Question(
        {"second": "CRIM", "epochs": 200_000, "safe": True}, ("scaled", "same"), _better
    ),
    "minmax": Question({"left": "minmax", "epochs": 10_000}, ("minmax", "standard"), _first),
}
SETTINGS = questions.settings(_TABLE, QUIZ) | charts.setting("log")
COMMANDS = fit_runs.COMMANDS | questions.commands(QUIZ)
