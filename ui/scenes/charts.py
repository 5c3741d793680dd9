"""The chart of loss against the clock."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..texts import t
from . import figures, layers
from .scene import Panel, Spec, Track

# The switch alone needs `ui.settings`, which a notebook's chart does without.
if TYPE_CHECKING:
    from ..settings.kinds import Setting

_SCALES = ("plain", "log")
_DECADES_DOWN = 12  # below the start
_DECADES_UP = 3  # above it: a run that diverges leaves by the top and does not flatten the others


def setting(scale: str) -> dict[str, "Setting"]:
    """For the table of a page whose chart has the switch, and opens on `scale`."""
    from ..settings.kinds import Choice, Setting

    return {"chart": Setting(Choice(_SCALES), scale)}


def loss_panel(
    tracks: Sequence[Track],
    losses: Sequence[np.ndarray],
    best: float | None,
    clock: str = "",
    maximize: bool = False,
    place: str = "side",
    target: float | None = None,
    arrivals: Mapping[Track, float] | None = None,
    scale: str = "",
) -> Panel:
    """The loss itself or, with the `best` loss known, the gap to it on a log scale.

    With the page's setting "chart" as `scale`, a switch offers both. A `target` loss is drawn as
    a line, with a ring at the reading of each of `arrivals`.
    """
    level = target
    if best is None or scale == "plain":
        heights, span = list(losses), _linear_span(losses)
        for held in (level, best):
            if held is not None and not span[0] < held < span[1]:
                span = figures.padded(np.array([*span, held]))
        y = figures.axis("", span, nticks=5, ticklabeloverflow="allow")
        title = t("chart.height" if maximize else "chart.loss")
    else:
        gaps = [best - loss if maximize else loss - best for loss in losses]
        span = _log_span(gaps)
        if target is not None:
            level = gap = abs(target - best) or span[0]
            span = min(span[0], 10.0 ** math.floor(math.log10(gap) - 0.5)), max(span[1], gap)
        y, lowest = _log_axis(span, with_zero=any(gap.min() < span[0] for gap in gaps))
        heights = [np.where(gap < span[0], lowest, gap) for gap in gaps]
        title = t("chart.below_maximum" if maximize else "chart.above_minimum")
    end = _round_up(max((track.times[-1] for track in tracks), default=1))
    end = max(end, 5) if all(track.times.dtype.kind == "i" for track in tracks) else end
    x = figures.axis(clock or t("player.step"), (0, end), nticks=5)
    name = t("picture.height" if maximize else "picture.loss")
    lines = []
    for track, height, loss in zip(tracks, heights, losses, strict=True):
        leaves = height[-1] > span[1] or (y["type"] == "linear" and height[-1] < span[0])
        at_edge: Spec = {"value": name, "values": loss} if leaves else {}
        lines.append(layers.path(track, None, height, dots=False, **at_edge))
    if level is not None:
        lines.insert(0, layers.level(level, t("chart.target")))
        lines += [layers.arrival(track, at, level) for track, at in (arrivals or {}).items()]
    panel = Panel("loss", figures.flat([], x, y, left=44), lines, title, place=place, title=title)
    if scale and best is not None:
        panel.controls = [_switch(scale)]
    return panel


def _switch(scale: str) -> Spec:
    from . import controls

    items = [
        controls.button(t(f"chart.{name}"), {"chart": name}, pressed=name == scale)
        for name in _SCALES
    ]
    return controls.buttons("chart", items, style="segments", description=t("chart.scale"))


def _log_axis(span: tuple[float, float], with_zero: bool) -> tuple[Spec, float]:
    """An axis of powers of ten, and the height for what is lower than them all: a row "≈ 0"."""
    low, high = (math.log10(end) for end in span)
    apart = math.ceil((high - low) / 4)
    powers = [n for n in range(math.ceil(low), math.floor(high) + 1) if n % apart == 0]
    ticks = {10.0**n: f"{10.0**n:g}" if abs(n) < 3 else f"10<sup>{n}</sup>" for n in powers}
    zero = 10 ** (low - apart / 2)
    if with_zero:
        ticks[zero], span = "≈ 0", (10 ** (low - 0.7 * apart), span[1])
    words = [text.replace("-", "−") for text in ticks.values()]
    more = {"tickvals": list(ticks), "ticktext": words, "ticklabeloverflow": "allow"}
    return figures.axis("", span, log=True, **more), zero


def _log_span(gaps: Sequence[np.ndarray]) -> tuple[float, float]:
    positive = [gap[gap > 0] for gap in gaps if gap.max() > 0]
    if not positive:
        return 0.1, 10.0
    start = math.log10(max(gap[0] for gap in positive))
    high = min(math.log10(max(gap.max() for gap in positive)), start + _DECADES_UP)
    low = max(math.log10(min(gap.min() for gap in positive)), start - _DECADES_DOWN)
    if any(gap.min() <= 0 for gap in gaps):
        low = min(low, start - 4)
    return 10.0 ** max(math.floor(low - 0.05), -280), 10.0 ** min(math.ceil(high + 0.05), 300)


def _linear_span(losses: Sequence[np.ndarray]) -> tuple[float, float]:
    if not losses:
        return 0.0, 1.0
    # The tamest run sets the scale, for the same reason.
    reach = 20 * min(float(np.ptp(loss)) for loss in losses) or math.inf
    start = losses[0][0]
    return figures.padded(np.clip(np.concatenate(losses), start - reach, start + reach))


def _round_up(value: float) -> float:
    """A round end for the axis, so that it holds still while a rate is dragged."""
    power = 10.0 ** math.floor(math.log10(value or 1))
    return next(m * power for m in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if m * power >= value)
