"""The page's settings, its experiments and its questions."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from core.fitting import Fit, Problem
from core.fitting.samples import experiments
from core.fitting.samples.datasets import DATASETS
from core.optimizers.table import OPTIMIZERS
from core.schedules import Schedule

from ...scenes import charts, fit_panels
from ...settings import fit_runs, questions
from ...settings.fit_runs import Values
from ...settings.kinds import RATE, Choice, Flag, Number, Setting, Several
from ...settings.questions import Question

Field = Mapping[str, Fit]

LINE, WORDS = "noisy_line", "rare_words"
OPTIONS = tuple(name for name, entry in OPTIMIZERS.items() if entry.takes_batches)
SIZES = (2, 4, 8, 16, 32, 64)
ON_A_PLATEAU = Schedule("plateau", {"patience": 3, "factor": 0.5})

# Who runs on each data set, and at what rate under plain descent. A larger batch bears more.
RUNNERS = {
    LINE: {"full": 0.3, "mini": 0.1, "row": 0.02},
    WORDS: {"mini": 0.03, "adagrad": DATASETS[WORDS].lesson["lr"]},
}


@cache
def problem_of(data: str) -> Problem:
    return DATASETS[data].prepare()


def batch_size(values: Values, runner: str) -> int | None:
    return {"full": None, "row": 1}.get(runner, values["size"])


def _rate(runner: str, values: Values) -> float:
    usual = RUNNERS[values["data"]].get(runner, 1.0)
    if values["optimizer"] == "gd" or runner == "adagrad":
        return float(usual)
    start = values["start"] if values["data"] == LINE else None
    return fit_runs.opening_rate(
        problem_of(values["data"]), values, batch_size(values, runner), start
    )


def _enters(runner: str, values: Values) -> bool:
    return runner in RUNNERS[values["data"]]


def _of_words(name: str, otherwise: int, values: Values) -> int:
    return int(DATASETS[WORDS].lesson[name]) if values["data"] == WORDS else otherwise


_DATA = ("data",)
_TABLE = {
    "data": Setting(Choice((LINE, WORDS)), LINE),
    "size": Setting(Number(2, 1000, whole=True), partial(_of_words, "batch_size", 16), suits=_DATA),
    "start": Setting(Several(Number(), 2, 2), (5.5, -1.3), linked=lambda s: s["data"] == LINE),
    **fit_runs.settings(OPTIONS, _DATA, epochs=partial(_of_words, "epochs", 50), stop="none"),
    **{
        f"lr_{runner}": Setting(
            RATE,
            partial(_rate, runner),
            _DATA,
            suits=("optimizer",),
            linked=partial(_enters, runner),
        )
        for runner in ("full", "mini", "row", "adagrad")
    },
    "clock": Setting(Choice(tuple(fit_panels.CLOCKS)), "updates"),
    "near": Setting(Flag(), False, _DATA),
    "solid": Setting(Flag(), False),
}

_FLOOR = {"lr_row": 0.05, "epochs": 100, "clock": "epochs", "near": True}
EXPERIMENTS: dict[str, dict[str, Any]] = {
    "race": {},
    "floor": _FLOOR,
    "plateau": _FLOOR | {"schedule": ON_A_PLATEAU},
    "words": {"data": WORDS},
}


def costs(field: Field, clock: str) -> dict[str, Any]:
    """The clock's reading when each runner reached the target, for those that did."""
    arrivals = {runner: experiments.arrival(fit) for runner, fit in field.items()}
    return {
        r: fit_panels.CLOCKS[clock](field[r])[at] for r, at in arrivals.items() if at is not None
    }


def _fewest_rows(field: Field) -> str:
    rows = costs(field, "rows")
    return min(rows, key=rows.__getitem__)


def _lowest(field: Field) -> str:
    return min(field, key=lambda runner: field[runner].run.loss[-1])


QUIZ = {
    "rows": Question({"clock": "rows"}, ("full", "mini", "row"), _fewest_rows),
    "floor": Question(
        _FLOOR | {"epochs": 1000},
        ("converged", "oscillating"),
        lambda field: field["row"].run.verdict,
    ),
    "words": Question(EXPERIMENTS["words"], ("mini", "adagrad"), _lowest),
}
SETTINGS = questions.settings(_TABLE, QUIZ) | charts.setting("log")
COMMANDS = fit_runs.COMMANDS | questions.commands(QUIZ)
