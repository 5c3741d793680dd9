"""A check as a scene: the learner's numbers played over those of a right loop."""

from typing import Any

import numpy as np

from core.checking import Check
from core.checking.logs import Log
from core.checking.models import Rows

from ...scenes import figures, layers
from ...scenes.scene import Panel, Scene, Spec, Track
from ...texts import t
from . import words

THEIRS, TRUE = "run0", "run1"
_HUGE = 1e150
_MOST_POINTS = 300
_MOST_WEIGHTS = 4
_MOST_DOTS = 80


def picture(found: Check) -> Scene:
    """With its story, and without controls."""
    story = words.story(found)
    if found.log is not None:
        return _log(found, found.log, story)
    if found.true is None:
        return empty(story)
    match, tracks = found.matches[0], list[Track]()

    def track(key: str, colour: str, steps: np.ndarray, values: np.ndarray) -> tuple:
        """A track, and its values: from step 0 on, as far as they are numbers."""
        rows = values.reshape(len(values), -1)
        kept = np.logical_and.accumulate((abs(rows) < _HUGE).all(axis=1)) & (steps >= 0)
        if not kept.any():
            return None, None
        tracks.append(Track(t(key), colour, match.lr, steps[kept], among=4))
        return tracks[-1], values[kept]

    true = found.true
    ours, both = track("check.true", TRUE, true.steps, np.column_stack([true.loss, true.path]))
    if ours is None:
        return empty(story)
    panels, end = [], int(true.steps[-1])
    if match.record.has_loss:
        printed = np.isfinite(match.record.rounding[:, 0])
        steps, loss = match.steps[printed, 0] + match.origin, match.record.values[printed, 0]
        panels.append(
            _losses(found, (ours, both[:, 0]), track("check.yours", THEIRS, steps, loss), end)
        )
        if not (drawn := abs(loss) < _HUGE).all():
            finite = np.isfinite(loss)
            key, kept = ("check.too_large", drawn) if finite.all() else ("check.not_finite", finite)
            panels[0].layers.append(layers.notice(t(key, step=int(steps[kept.argmin()]))))
    theirs = (None, None)
    if found.their_path is not None:
        theirs = track("check.yours", THEIRS, *found.their_path)
    model = match.loop.model
    if match.record.width and not (panels and isinstance(model, Rows) and model.size == 2):
        panels.append(_weights(found, (ours, both[:, 1:]), theirs, end))
    if isinstance(model, Rows) and model.size == 2:
        panels.append(_model(found, model, (ours, both[:, 1:]), theirs))
    intro = t("check.intro_parts" if found.parting else "check.intro")
    return Scene(tracks, panels, intro, story, layout="check")


def empty(story: list[Spec]) -> Scene:
    """The chart, before there is anything to draw on it."""
    x = figures.axis(t("player.step"), (0, 20), showticklabels=False, ticks="")
    y = figures.axis("", (0, 1), showticklabels=False, ticks="")
    title = t("check.loss_chart")
    notice = layers.notice(t("check.waiting"), "muted")
    panel = Panel("loss", figures.flat([], x, y), [notice], title, title=title)
    return Scene([], [panel], t("check.intro_empty"), story, layout="check-empty")


def _chart(name: str, title: str, curves: list[np.ndarray], end: int, clock: str = "") -> Panel:
    """The tamest curve sets the scale, so one that explodes leaves by the top."""
    every = np.concatenate(curves)
    first = max(abs(curve[0]) for curve in curves)
    positive = every.min() > 0 and name == "loss"
    if positive and every.max() > 300 * every.min():
        low = max(every.min(), 1e-12 * first)
        y = figures.axis("", (low / 2, 2 * min(every.max(), 1e6 * first)), log=True, nticks=6)
    else:
        reach = 6 * max(first, min(np.ptp(curve) for curve in curves)) or np.inf
        low, high = figures.padded(np.clip(every, -reach, reach), 0.08)
        y = figures.axis("", (0 if positive and low < high / 2 else low, high), nticks=6)
    x = figures.axis(clock or t("player.step"), (-0.02 * end, 1.02 * end), nticks=min(end + 1, 6))
    return Panel(name, figures.flat([], x, y), [], title, title=title)


def _curve(track: Track, y: np.ndarray, label: str, dots: bool, **style: Any) -> Spec:
    dots = dots and len(y) <= _MOST_DOTS
    return layers.path(track, None, y, dots=dots, label=label, **style)


def _losses(found: Check, ours: tuple, theirs: tuple, end: int) -> Panel:
    drawn = [(track, loss) for track, loss in (ours, theirs) if track]
    panel = _chart("loss", t("check.loss_chart"), [loss for _, loss in drawn], end)
    for track, loss in drawn:
        printed = track is not ours[0]
        is_whole = track.times[-1] >= end - 1  # or its last value would stand for later steps
        style = {"value": t("check.word.loss"), "values": loss} if is_whole else {}
        apart = printed and words.is_sparse(found)  # a line would seem to leave the true curve
        panel.layers.append(_curve(track, loss, track.label, printed, apart=apart, **style))
    if (parting := found.parting) and not words.is_undecided(found):
        label = t("check.parts", step=parting.step)
        panel.layers.append(layers.arrival(ours[0], parting.step, parting.loss, label))
    return panel


def _weights(found: Check, ours: tuple, theirs: tuple, end: int) -> Panel:
    names = words.weight_names(found)[:_MOST_WEIGHTS]
    drawn = [(track, path[:, : len(names)]) for track, path in (ours, theirs) if track]
    panel = _chart("weights", t("check.weights_chart"), [path.ravel() for _, path in drawn], end)
    apart = words.is_sparse(found) and found.matches[0].record.width == len(found.names)
    for track, path in drawn:
        for name, values in zip(names, path.T, strict=True):
            is_ours = track is ours[0]
            shown = name if is_ours or found.verdict != "right" else ""
            panel.layers.append(
                _curve(track, values, shown, not is_ours, apart=apart and not is_ours)
            )
    if (parting := found.parting) and not found.matches[0].record.has_loss:
        label = t("check.parts", step=parting.step)
        panel.layers.append(layers.arrival(ours[0], parting.step, parting.after[0], label))
    return panel


def _model(found: Check, rows: Rows, ours: tuple, theirs: tuple) -> Panel:
    """With one feature: both lines among the points."""
    some = slice(None, None, -(-rows.count // _MOST_POINTS))
    x, y, logistic = rows.X[some, 1], rows.y[some], rows.kind == "logistic"
    name = words.weight_names(found)[1]
    across = name if rows.scaling == "none" else t("check.scaled_axis", name=name)
    span = figures.padded(x)
    heights = y if logistic else np.append(y, ours[1][0] @ [1, x.mean()])  # the first line too
    figure = figures.flat(
        [figures.points(x, y, size=5, opacity=0.55)],
        figures.axis(across, span),
        figures.axis("", figures.padded(heights, 0.12)),
    )
    along = np.linspace(*span, 80 if logistic else 2)
    basis = np.column_stack([np.ones_like(along), along])
    lines = [
        layers.model(track, along, basis, path, "line", logistic=logistic)
        for track, path in (ours, theirs)
        if track
    ]
    return Panel(
        "model", figure, lines, t("check.model_chart"), weight=0.75, title=t("check.model_chart")
    )


def _log(found: Check, log: Log, story: list[Spec]) -> Scene:
    curves = [("check.training", THEIRS, log.loss), ("check.validation", TRUE, log.held_out)]
    drawn = [
        (Track(t(key), colour, 0.0, log.steps[kept], among=2), loss[kept])
        for key, colour, loss in curves
        if loss is not None and (kept := abs(loss) < _HUGE).any()
    ]
    if not drawn:
        return empty(story)
    clock = t("check.word.epoch") if words.counts_epochs(found) else ""
    losses = [loss for _, loss in drawn]
    panel = _chart("loss", t("check.loss_chart"), losses, max(1, int(log.steps[-1])), clock)
    for track, loss in drawn:
        label = track.label if len(drawn) > 1 else ""
        panel.layers.append(
            _curve(track, loss, label, True, value=t("check.word.loss"), values=loss)
        )
    for figures_ in (
        finding.figures for finding in found.findings if finding.kind == "log.overfit"
    ):
        ring = figures_["step"], figures_["best"], t("check.lowest")
        panel.layers.append(layers.arrival(drawn[-1][0], *ring))
    tracks = [track for track, _ in drawn]
    return Scene(tracks, [panel], t("check.intro_log"), story, clock=clock, layout="check")
