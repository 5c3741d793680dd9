"""The usual verdict on a right loop, in the learner's own figures, and what to change in it."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from decimal import ROUND_DOWN, ROUND_UP, Context
from typing import Any

import numpy as np
import pandas as pd

from .. import fitting
from ..descent.single_run import descend
from ..findings import Finding, LazyRemedies, Remedy
from ..runs import Run, Stop
from .conventions import as_printed
from .match import Match
from .models import Rows

MOST_UPDATES = 1_000_000  # of a run that is judged
_RATES = ("lr", "limit", "safe", "scaled_limit")  # the figures of a finding that are rates
_LOSSES = ("loss", "min_loss")
_FOR_A_PLAIN_LOOP = ("run.rate", "run.steps", "run.start")


def judge_descent(f: Any, match: Match) -> Run:
    start = match.start.state[: match.loop.model.size]
    run = descend(f, start, lr=match.lr, max_steps=min(_length(match), MOST_UPDATES), stop=Stop())

    def remedies() -> Iterator[Remedy]:
        for remedy in run.finding.remedies:
            if remedy.kind in _FOR_A_PLAIN_LOOP:
                yield Remedy(remedy.kind.replace("run.", "check."), remedy.changes)

    return _with(
        run, finding=Finding(run.finding.kind, run.finding.figures, LazyRemedies(remedies))
    )


def judge_fit(match: Match, names: Sequence[str]) -> Run:
    """`core.fit` on the rows as the loop saw them."""
    loop, rows = match.loop, match.loop.model
    assert isinstance(rows, Rows)
    epochs = -(-_length(match) // len(loop.parts)) if loop.counts_updates else _length(match)
    run = _fit(
        rows, names, lr=match.lr * _ratio(match), batch_size=loop.batch or None, stop=Stop(),
        start=match.start.state[: rows.size],
        epochs=min(epochs, max(1, MOST_UPDATES // len(loop.parts))),
    )  # fmt: skip

    def their_loss(loss: Any) -> Any:
        total = loss * rows.count * (2 if rows.kind == "linear" else 1)
        return abs(as_printed(total, match.loss_factor))  # a log-likelihood's loss is its negative

    figures = dict(run.finding.figures)
    figures |= {name: figures[name] / _ratio(match) for name in _RATES if figures.get(name)}
    figures |= {name: float(their_loss(figures[name])) for name in _LOSSES if figures.get(name)}
    remedies = LazyRemedies(lambda: _changes(match, names, run.finding))
    finding = Finding(run.finding.kind, figures | {"lr": match.lr}, remedies)
    return _with(run, finding=finding, loss=their_loss(run.loss))


def _changes(match: Match, names: Sequence[str], finding: Finding) -> Iterator[Remedy]:
    """A fit's remedies leave the rate and the steps to the app. A learner needs them as numbers."""
    rows, ratio = match.loop.model, _ratio(match)
    assert isinstance(rows, Rows)
    offered = {remedy.kind.removeprefix("fit."): remedy.changes for remedy in finding.remedies}
    start = match.start.state[: rows.size]

    def tried(kind: str, rows: Rows, lr: float) -> Iterator[Remedy]:
        run = _fit(rows, names, lr=lr * ratio, start=start)
        if run.verdict == "converged":
            steps = int(_rounded(max(run.steps, 10), 2, ROUND_UP))
            yield Remedy(kind, {"lr": lr, "max_steps": steps})

    def good_rate(rows: Rows) -> float:
        """Half the stable limit, or a little less."""
        steepest = np.linalg.norm(rows.X, 2) ** 2 / rows.count / (1 if rows.kind == "linear" else 4)
        return _rounded(1 / steepest / ratio, 1, ROUND_DOWN)

    unscaled = any(kind.startswith("standardise") for kind in offered)
    if unscaled and not match.loop.batch:  # first, since a lower rate alone would crawl
        standard = rows.scaled("standard")
        yield from tried("check.standardise", standard, good_rate(standard))
    if lower := offered.get("safe_rate") or offered.get("stop_overshoot"):
        rate = {"lr": _rounded(lower["lr"] / ratio, 1, ROUND_DOWN)}
        yield Remedy("check.slow_rate" if unscaled else "check.rate", rate)
    if match.loop.batch:  # at a constant rate, batches never come to rest
        return
    if "run_longer" in offered and (needed := finding.figures.get("needed")):
        yield Remedy("check.longer", {"max_steps": int(_rounded(needed, 2, ROUND_UP))})
    elif "run_longer" in offered:
        yield from tried("check.longer", rows, match.lr)
    if "automatic" in offered and not lower and good_rate(rows) > 2 * match.lr:
        yield from tried("check.steps", rows, good_rate(rows))


def _fit(rows: Rows, names: Sequence[str], **settings: Any) -> Run:
    target = max(names, key=len) + "'"
    frame = pd.DataFrame(np.column_stack([rows.X[:, 1:], rows.y]), columns=[*names, target])
    plain: dict[str, Any] = {"model": rows.kind, "loss": "half_mse", "scaling": "none"}
    return fitting.fit(frame, target, names, optimizer="gd", **plain, **settings).run


def _ratio(match: Match) -> float:
    """Of the loop's gradient to that of a loss over 2m."""
    return match.factor.value * (match.loop.batch or match.loop.model.count)


def _length(match: Match) -> int:
    """The updates behind the last loss that was printed, or else behind the last weights."""
    return max(1, int(match.steps[-1, 0 if match.record.has_loss else -1]))


def _rounded(value: float, digits: int, way: str) -> float:
    return float(Context(prec=digits, rounding=way).create_decimal(f"{value:.12g}"))


def _with(run: Run, **changes: Any) -> Run:
    kept: dict[str, Any] = {field.name: getattr(run, field.name, None) for field in fields(Run)}
    return Run(**kept | changes)
