"""The book's figures beside the run's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from core.fitting import Fit
from core.formula import parse
from core.runs import Run

from ...scenes.scene import Spec, Track
from ...texts import notation, spoken, t, wording
from .books import Example


def _run(subject: Run | Fit) -> Run:
    return subject.run if isinstance(subject, Fit) else subject


def _angle(run: Run) -> float:
    """Between one step and the next, in degrees: the one that is furthest from a right angle."""
    steps = np.diff(run.path, axis=0)
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    cosines = np.sum(steps[1:] * steps[:-1], axis=1)
    return float(np.degrees(np.arccos(max(cosines, key=abs))))


_FIGURES: dict[str, Callable[[Any], float]] = {
    "first_loss": lambda subject: _run(subject).loss[0],
    "last_loss": lambda subject: _run(subject).loss[-1],
    "accuracy": lambda fit: 100 * fit.metrics["train"]["accuracy"],
    "angle": _angle,
}


def table(example: Example, tracks: Sequence[Track]) -> Spec:
    """Two rows, so that digit stands under digit. Without `tracks`, ours waits for a file."""
    printed = [*example.end, *example.figures.values()]
    if not printed:
        return _ends(tracks)
    heads = [*_parameters(example), *(t(f"examples.figure.{name}") for name in example.figures)]
    book = [text.replace("-", "−") for text in printed]
    ours: list[str] = ["–"] * len(book)
    mark: str | Spec = ""
    if tracks:
        subject = tracks[0].subject
        values = [*_run(subject).path[-1, : len(example.end)]]
        values += [_FIGURES[name](subject) for name in example.figures]
        ours = [_like(text, value) for text, value in zip(book, values, strict=True)]
        same = {"text": t("examples.same"), "colour": "good"}
        mark = same if ours == book else {"text": t("examples.different"), "colour": "bad"}
    rows: list[list[str | Spec]]
    rows = [[t("examples.printed"), *book, ""], [t("examples.ours"), *ours, mark]]
    return wording.table([t("examples.result"), *heads, t("examples.agreement")], rows)


def _parameters(example: Example) -> tuple[str, ...]:
    usual = parse(example.link["f"]).variables if "f" in example.link else [""] * len(example.end)
    return notation.parameters(usual)


def _like(printed: str, value: float) -> str:
    """To as many decimals as the book gives."""
    style = "f" if abs(value) < 1e9 else "e"
    return f"{value:.{len(printed.partition('.')[2])}{style}}".replace("-", "−")


def _ends(tracks: Sequence[Track]) -> Spec:
    """Where the book has only a picture."""
    ends = [f"({spoken(track.subject.path[-1].round(4))})" for track in tracks]
    rows = [
        [t("examples.printed"), *[t("examples.picture")] * len(ends)],
        [t("examples.ours"), *ends],
    ]
    return wording.table([t("examples.result"), *(track.label for track in tracks)], rows)
