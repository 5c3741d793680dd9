"""The examples. To add one, write its entry here, and `examples.<name>.name` and `.watch`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class File(NamedTuple):
    """Data that are their author's, so that the visitor must bring them."""

    name: str
    rows: int
    columns: int


@dataclass(frozen=True)
class Example:
    """The book's figures are text, with the digits that it prints. Ours come from the run."""

    book: str  # `examples.book.<book>` in the catalogue
    page: str
    link: Mapping[str, str]
    end: tuple[str, ...] = ()  # where the run ends
    figures: Mapping[str, str] = field(default_factory=dict)  # by their names in comparison.py
    file: File | None = None


def _steps(count: int, **link: str) -> dict[str, str]:
    """A book's loop runs for a set number of steps."""
    return {**link, "steps": str(count), "stop": "none"}


def _parabola(lr: str, end: str) -> Example:
    link = _steps(10, only="own", f="x^2", view="-12,12", start="10", lr=lr, loss_name="f")
    return Example("d2l", "learning_rate", link, (end,))


def _waves(run: str, view: str, end: str) -> Example:
    link = _steps(10, surface="own", f="x*cos(0.15πx)", view=view, start="10", runs=run)
    return Example("d2l", "race", link | {"loss_name": "f"}, (end,))


def _ravine(run: str, *end: str) -> Example:
    link = _steps(20, surface="own", f="0.1x1^2 + 2x2^2", view="-5.6,1.2,-2.5,3.2", start="-5,-2")
    drawn = {"stretch": "1", "names": "x₁,x₂", "loss_name": "f"}
    return Example("d2l", "race", link | {"runs": run} | drawn, end)


def _fit(file: File, model: str, run: str, **more: str) -> dict[str, str]:
    """The last column from the others, unscaled, starting from zero."""
    features = ",".join(map(str, range(1, file.columns)))
    columns = {"file": str(file.columns), "target": str(file.columns), "features": features}
    names = {"rate_name": "α", "names": ",".join(("θ₀", "θ₁", "θ₂")[: file.columns])}
    usual = {"model": model, "scaling": "none", "l2": "0", "runs": run, "loss_name": "J"}
    return columns | usual | names | more


_PROFITS, _EXAMS = File("ex1data1.txt", 97, 2), File("ex2data1.txt", 100, 3)
_CHIPS = File("ex2data2.txt", 118, 3)
_SHRINKS = math.pow(9 / 11, 10)  # Boyd and Vandenberghe give step k as (10rᵏ, (−r)ᵏ), r = 9/11

EXAMPLES = {
    "parabola": _parabola("0.2", "0.060466"),
    "small_rate": _parabola("0.05", "3.486784"),
    "large_rate": _parabola("1.1", "61.917364"),
    "local_minimum": _waves("gd:2", "-12,12", "-1.528166"),
    "newton": _waves("newton:1", "-6,36", "26.8341"),
    "newton_halved": _waves("newton:0.5", "-12,18", "7.2699"),
    "ravine": _ravine("gd:0.4", "-0.943467", "-0.000073"),
    "ravine_diverging": _ravine("gd:0.6", "-0.387814", "-1673.365109"),
    "momentum": _ravine("momentum:0.6:gamma:0.5", "0.007188", "0.002553"),
    "adagrad": _ravine("adagrad:0.4:eps:1e-6", "-2.382563", "-0.158591"),
    "two_houses": Example(
        "ng",
        "regression",
        {"points": "1:300,2:500", "loss": "half_mse", "start": "0,0", "lr": "0.01"}
        | {"epochs": "10000", "stop": "none", "ask": "1.2"}
        | {"rate_name": "α", "names": "b,w", "loss_name": "J"},
        ("100.0116", "199.9929"),
    ),
    "ex1": Example(
        "ng",
        "your_data",
        _fit(_PROFITS, "linear", "gd:0.01", loss="half_mse", epochs="1500", stop="none"),
        ("-3.6303", "1.1664"),
        {"first_loss": "32.07"},
        _PROFITS,
    ),
    # The course leaves these two to Octave's fminunc. Any method that converges ends where it does.
    "ex2": Example(
        "ng",
        "your_data",
        _fit(_EXAMS, "logistic", "newton:1", positive="1"),
        ("-25.161", "0.206", "0.201"),
        {"accuracy": "89"},
        _EXAMS,
    ),
    "ex2_regularised": Example(
        "ng",
        "your_data",
        _fit(_CHIPS, "logistic", "newton:1", positive="1", degree="6", cross_terms="1")
        | {"l2": repr(1 / (2 * _CHIPS.rows))},  # λ/2m, with λ = 1
        figures={"last_loss": "0.5290", "accuracy": "83.05"},
        file=_CHIPS,
    ),
    "four_optimizers": Example(
        "saito",
        "race",
        _steps(
            30, surface="own", f="x^2/20 + y^2", view="-7.8,2.4,-2.3,2.4", start="-7,2", stretch="1"
        )
        | {"runs": "gd:0.95,momentum:0.1,adagrad:1.5,adam:0.3", "loss_name": "f"},
    ),
    "line_search": Example(
        "boyd",
        "race",
        _steps(10, surface="own", f="(x1^2 + 10x2^2)/2", view="-1.5,11,-2,2", start="10,1")
        | {"runs": "line_search:0.1", "names": "x₁,x₂", "loss_name": "f"},
        (f"{10 * _SHRINKS:.6f}", f"{_SHRINKS:.6f}"),
        {"angle": "90.00"},
    ),
}
BOOKS = tuple(dict.fromkeys(example.book for example in EXAMPLES.values()))
