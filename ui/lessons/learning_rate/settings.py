"""The page's settings, its experiments and its questions."""

from typing import Any

import core
from core.formula import parse
from core.landscapes.rate_bands import opening_rate
from core.landscapes.views import View

from ...scenes import charts
from ...settings import constants, formula_runs, questions
from ...settings.formula_runs import Values
from ...settings.kinds import RATE, Choice, Flag, Maybe, Setting
from ...settings.questions import Question

_USUAL = {"up": False, "steps": 10_000, "stop": "loss", "tol": 1e-8}
BOWL: dict[str, Any] = _USUAL | {"f": "(θ - 2.5)^2 - 1", "view": (-1.0, 6.0), "start": (0.0,)}
_HILLS = _USUAL | {"f": "x^4 - 3x^2 + x", "view": (-2.2, 2.2), "lr": 0.01, "stop": "auto"}

EXPERIMENTS: dict[str, dict[str, Any]] = {
    "bowl": BOWL | {"lr": 0.1},
    "table": BOWL
    | {"f": "(x - 2.5)^2 + 3", "view": (1.0, 4.0), "start": (3.5,), "lr": 0.1}
    | {"stop": "gradient", "tol": 1e-4},
    "left": _HILLS | {"start": (-2.0,)},
    "right": _HILLS | {"start": (2.0,)},
    "uphill": BOWL | {"f": "4 - (θ - 2.5)^2", "up": True, "lr": 0.1},
}
BOUNCING = {"stop": "none", "steps": 20}  # at η = 1 the usual rule fires after the first hop
RATES: dict[float, dict[str, Any]] = {
    lr: BOWL | {"lr": lr} | (BOUNCING if lr == 1 else {})
    for lr in (1e-10, 0.001, 0.01, 0.1, 0.5, 0.8, 1.0, 1.1)
}
TRIO = {"lr1": (0.01, "run1"), "lr2": (0.8, "run2"), "lr3": (1.1, "run0")}


def _known(values: Values) -> Values:
    """The experiment that this function belongs to, if any."""
    return next((e for e in EXPERIMENTS.values() if e["f"] == values["f"]), {})


def _suggested(values: Values) -> tuple[View, tuple[float, ...]]:
    return formula_runs.suggested(constants.formula_text(values), values["up"])


def _view(values: Values) -> tuple[float, ...]:
    known = _known(values).get("view")
    return known or formula_runs.flattened(_suggested(values)[0])


def _start(values: Values) -> tuple[float, ...]:
    return _known(values).get("start") or _suggested(values)[1]


def _rate(values: Values) -> float:
    formula = parse(constants.formula_text(values))
    return opening_rate(formula, *_suggested(values), "gd", values["up"])


def _side(run: core.Run) -> str:
    return "lowest" if run.path[-1, 0] < 0 else "nearest"


OUTCOMES = ("converged", "oscillating", "diverged")
QUIZ = {
    "near": Question({"lr": 0.95}, OUTCOMES, lambda run: run.verdict),
    "edge": Question(RATES[1.0], OUTCOMES, lambda run: run.verdict),
    "valley": Question(EXPERIMENTS["right"], ("lowest", "nearest"), _side),
}

_TRIO_SETTINGS = {
    **{name: Setting(RATE, lr) for name, (lr, _) in TRIO.items()},
    "only": Setting(
        Maybe(Choice(("three", "own")), "both"), None, linked=lambda s: bool(s["only"])
    ),
}
_RUN = ("f", "lr")  # the way in which a preset ends its run is meant for its rate alone
_OWN_SETTINGS = {
    **constants.settings(BOWL["f"]),
    "up": Setting(Flag(), lambda s: _known(s).get("up", False), suits=("f",)),
    "view": Setting(formula_runs.SPANS, _view, suits=constants.FUNCTION),
    "start": Setting(formula_runs.POINT, _start, suits=constants.FUNCTION),
    "lr": Setting(RATE, lambda s: _known(s).get("lr") or _rate(s), suits=constants.FUNCTION),
    "steps": Setting(formula_runs.STEPS, _USUAL["steps"], suits=_RUN),
    "stop": Setting(formula_runs.STOP, lambda s: _known(s).get("stop", "auto"), suits=_RUN),
    "tol": Setting(formula_runs.TOLERANCE, lambda s: _known(s).get("tol", 1e-8), suits=("f",)),
    **formula_runs.DETAILS,
}
SETTINGS = _TRIO_SETTINGS | questions.settings(_OWN_SETTINGS, QUIZ) | charts.setting("plain")
COMMANDS = formula_runs.COMMANDS | questions.commands(QUIZ)
