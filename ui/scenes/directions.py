"""A run on a bowl, seen along the bowl's steep and its flat direction."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from core.directions import Bowl, Tuned, factor, fastest, find_bowl, steps_per_decade
from core.optimizers.table import OPTIMIZERS, Optimizer
from core.runs import Run

from ..settings.kinds import Flag, Setting
from ..settings.racers import symbol
from ..settings.state import State
from ..texts import joined, number, numbers, t, wording
from . import controls, figures, layers
from .scene import Panel, Scene, Spec, Track

if TYPE_CHECKING:
    from core.fitting import Fit

# For the table of a page that calls `offer`.
SETTINGS = {"directions": Setting(Flag(), False, linked=lambda values: values["directions"])}

# Each direction's place in the bowl, and its colour.
_DIRECTIONS = {"flat": (0, "carried"), "steep": (-1, "slope")}
_NO_ERROR = 1e-9  # of the distance: a start this near one axis has no error across it


@dataclass(frozen=True)
class Method:
    """How a run was made. Theory needs it `steady`: exact gradients, and a constant rate."""

    optimizer: str
    lr: float
    knobs: Mapping[str, float]
    steady: bool

    @property
    def entry(self) -> Optimizer:
        return OPTIMIZERS[self.optimizer]


def show(
    scene: Scene,
    track: Track,
    run: Run,
    bowl: Bowl,
    method: Method,
    adopt: Callable[[Tuned], Mapping[str, str]],
) -> Tuned | None:
    """Turn `scene`, with its map and its chart of the loss, into this view of one of its runs.

    `adopt` gives what a button sends to take the best settings. They are returned, if known.
    """
    the_map = next(panel for panel in scene.panels if panel.id in ("landscape", "map"))
    if "xaxis" in the_map.figure.spec["layout"]:
        the_map.layers += _on_map(the_map, track, run, bowl)
    stage = [the_map, _errors(track, run, bowl)]
    best = None
    if method.entry.linear and method.steady:
        factors = factor(method.optimizer, method.lr, bowl.curvatures, method.knobs)
        best = fastest(method.optimizer, bowl.curvatures)
        stage.append(_speeds(bowl, method, best))
        for chart in (panel for panel in scene.panels if panel.id == "loss"):
            chart.layers += _theory(chart, track, run, bowl, factors)
        scene.story = [_sentence(bowl, method, factors, best, adopt)]
    else:
        why = "unsteady" if method.entry.linear else "no_factor"
        scene.story = [wording.sentence(t(f"directions.{why}", name=track.label))]
    if run.verdict != "converged":
        scene.story[0]["badge"] = wording.badge(run.verdict, bool(run.settings.get("maximize")))
    scene.panels = [*stage, *(panel for panel in scene.panels if panel.place != "stage")]
    scene.intro, scene.readouts = t("directions.intro"), []
    return best


def offer(scene: Scene, state: State, track: Track) -> None:
    """For the scene of one least-squares line: the switch for this view, and the view if it is on.

    The page has the settings `lr` and `knobs`, and its map has the two weights as its axes.
    """
    fit: Fit = track.subject
    problem, plan, on = fit.problem, fit.plan, state["directions"]
    if not problem.model.quadratic or problem.hidden or problem.size != 2 or problem.exact is None:
        return
    if (bowl := find_bowl(problem.bound.hessian, problem.exact)) is None:
        return
    switch = controls.button(t("directions.show"), state.spell(directions=not on), pressed=on)
    scene.bar.insert(0, controls.buttons("directions", [switch], description=switch["label"]))
    if not on:
        return
    steady = plan.per_epoch == 1 and plan.schedule.name == "constant"
    method = Method(plan.optimizer.name, fit.lr, plan.knobs, steady)
    best = show(scene, track, fit.run, bowl, method, lambda b: state.spell(lr=b.lr, knobs=b.knobs))
    for control in scene.controls:
        if best and control["set"] == "lr":
            mark(control, best.lr)


def mark(slider: Spec, best: float) -> None:
    """Put theory's best value on a slider's track, where the thumb snaps to it."""
    slider["marks"] = [{"at": best, "text": t("directions.best")}]
    slider["snaps"] = [best, *slider["snaps"]]


def _on_map(panel: Panel, track: Track, run: Run, bowl: Bowl) -> list[Spec]:
    """The bowl's axes, and the way from the minimum to the moving point as a leg along each."""
    layout = panel.figure.spec["layout"]
    low, high = np.array([layout[f"{letter}axis"]["range"] for letter in "xy"]).T
    errors, drawn = bowl.errors(run.path), []
    corner = bowl.minimum + errors[:, :1] * bowl.axes[0]
    legs = {
        "flat": (np.broadcast_to(bowl.minimum, corner.shape), corner),
        "steep": (corner, run.path),
    }
    for name, (i, colour) in _DIRECTIONS.items():
        along = np.linspace(-1, 1, 81)[:, None] * math.dist(low, high) * bowl.axes[i]
        inside = along[(abs(bowl.minimum + along - (low + high) / 2) < 0.4 * (high - low)).all(1)]
        furthest = max(inside, key=np.linalg.norm, default=along[0])
        x, y = (bowl.minimum + 3 * along[[0, -1]]).T
        label, at = t(f"directions.{name}"), (bowl.minimum + furthest).tolist()
        drawn.append(layers.guide(x, y, colour, label, dashed=1, size=1, at=at))
        drawn.append(layers.shape(track, *np.stack(legs[name], -1).swapaxes(0, 1), colour=colour))
    return drawn


def _errors(track: Track, run: Run, bowl: Bowl) -> Panel:
    """On a logarithmic clock, so that the quick direction and the slow one can both be seen."""
    errors = bowl.errors(run.path)
    distance = float(abs(errors[0]).max()) or 1.0
    shares = errors / np.where(abs(errors[0]) > _NO_ERROR * distance, errors[0], distance)
    decades = max(1, math.ceil(math.log10(max(run.steps, 1))))
    ticks = [0, *(10**n for n in range(0, decades + 1, math.ceil(decades / 4)))]
    named: Spec = {"tickvals": np.log1p(ticks).tolist(), "ticktext": list(map(number, ticks))}
    x = figures.axis(t("player.step"), (0, 1.06 * math.log1p(10**decades)), **named)
    # Momentum can overshoot by several times before it gains. A run that diverges leaves instead.
    peak = 1.0 if run.verdict == "diverged" else abs(shares).max()
    top = next((top for top in (1, 2, 5, 10, 20) if peak <= 1.15 * top), 50)
    words = [f"−{100 * top}%", "0", f"{100 * top}%"]
    percent: Spec = {"tickvals": [-top, 0, top], "ticktext": words}
    y = figures.axis("", (-1.25 * top, 1.45 * top), **percent, zeroline=True, zerolinecolor="@rule")
    clock, lines = np.log1p(run.step_numbers), []
    for name, (i, colour) in _DIRECTIONS.items():
        lines.append(layers.path(track, clock, shares[:, i], dots=False, colour=colour))
        at = [x["range"][1], top * (0.95 if i == 0 else -0.95)]
        lines.append(layers.label(at, t(f"directions.{name}"), colour))
    title = t("directions.errors")
    return Panel("errors", figures.flat([], x, y), lines, title, title=title)


def _speeds(bowl: Bowl, method: Method, best: Tuned | None) -> Panel:
    """For every rate, how slow each direction is. The axes hold still while a knob is dragged."""
    entry, (flat, steep) = method.entry, bowl.curvatures[[0, -1]]
    limit = entry.stable_rate(steep, method.knobs) or 0.0
    span = 1.08 * max(limit, (4 if entry.coasts else 2) / steep)
    plain = float(steps_per_decade((steep - flat) / (steep + flat)))
    quickest = float(steps_per_decade(best.factor)) if best else plain / 10
    low, high = max(quickest / 5, 0.3), max(20 * plain, 300)
    exact = [limit, 1 / steep, *([best.lr] if best else [])]
    rates = np.union1d(np.linspace(span / 1000, span, 200), exact)

    def steps(lr: Any, curvature: Any) -> np.ndarray:
        needed = steps_per_decade(factor(method.optimizer, lr, curvature, method.knobs))
        return needed.clip(low, 1e3 * high)

    now, ends = np.full(2, min(method.lr, span)), np.array([low, high])
    drawn = [
        layers.guide(
            np.full(2, limit), ends, "bad", t("directions.limit"), dashed=2, at=[limit, high / 2]
        ),
        layers.guide(now, ends, "ink", t("directions.now"), size=1, at=[now[0], high / 2]),
    ]
    for i, colour in _DIRECTIONS.values():
        needed = steps(rates, bowl.curvatures[i])
        drawn.append(layers.guide(rates, needed, colour, size=3.4 if i == 0 else 1.8))
        dot = layers.points(now[:1], steps([method.lr], bowl.curvatures[i]), colour)
        drawn.append(dot | {"size": 4.5, "harmless": False})
    if best:
        given = [f"{symbol(k)} = {numbers.exact(v)}" for k, v in best.knobs.items()]
        label = t("directions.best_with", knobs=given) if given else t("directions.best")
        drawn.append(layers.target([best.lr, max(quickest, low)], label))
    x = figures.axis(t("control.rate"), (0, span), nticks=5)
    ticks = [10**n for n in range(0, 13, math.ceil(math.log10(high / low) / 4))]
    words = [number(tick) if tick < 1e5 else f"{tick:.0e}".replace("+0", "") for tick in ticks]
    y = figures.axis("", (low, high), log=True, tickvals=ticks, ticktext=words)
    title = t("directions.speeds")
    return Panel("speeds", figures.flat([], x, y), drawn, title, title=title)


def _theory(chart: Panel, track: Track, run: Run, bowl: Bowl, factors: np.ndarray) -> list[Spec]:
    """The loss above the minimum goes as the square of the slowest error."""
    errors, layout = bowl.errors(run.path[0]), chart.figure.spec["layout"]
    present = abs(errors) > _NO_ERROR * abs(errors).max()
    slowest = factors[present].max(initial=0)
    if not 0 < slowest < 1e3:
        return []
    first = next(layer["y"][0] for layer in chart.layers if layer.get("track") is track)
    gap = bowl.curvatures @ errors**2 / 2 * (-1 if run.settings.get("maximize") else 1)
    decades = 15 / max(abs(2 * math.log10(slowest)), 1e-300)  # the steps that 15 of them take
    steps = np.linspace(0, min(layout["xaxis"]["range"][1], decades), 61)
    left, (low, high) = slowest ** (2 * steps), layout["yaxis"]["range"]
    is_log = layout["yaxis"]["type"] == "log"
    heights = first * left if is_log else first - gap * (1 - left)
    shown = np.log10(heights) if is_log else heights
    middle = int(0.6 * np.count_nonzero((low < shown) & (shown < high)))
    at = [steps[middle], heights[middle]]
    return [layers.guide(steps, heights, "ink", t("directions.theory"), dashed=1, at=at)]


def _sentence(
    bowl: Bowl,
    method: Method,
    factors: np.ndarray,
    best: Tuned | None,
    adopt: Callable[[Tuned], Mapping[str, str]],
) -> Spec:
    flat, steep = factors[[0, -1]].round(12).tolist()
    steep = flat if math.isclose(flat, steep, rel_tol=1e-6) else steep
    *shown, at_best, _ = numbers.apart([flat, steep, round(best.factor, 12) if best else 1, 1], 3)
    kind = "alike" if flat == steep else "factors"
    told = [t(f"directions.{kind}", flat=shown[0], steep=shown[1])]
    actions = []
    if best and (best.lr, best.knobs) == (method.lr, method.entry.settle(method.knobs)):
        limit = method.entry.stable_rate(bowl.curvatures[-1], best.knobs)
        told.append(t("directions.at_best", limit=limit))
    elif best:
        told.append(t("directions.could", best=at_best))
        values = {t("player.rate_sign"): best.lr}
        values |= {symbol(name): value for name, value in best.knobs.items()}
        given = [f"{sign} = {numbers.exact(value)}" for sign, value in values.items()]
        actions = [controls.button(t("directions.adopt", values=given), adopt(best))]
    return wording.sentence(joined(told), actions=actions)
