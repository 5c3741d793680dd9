"""How the race went: in a paragraph, in a table and on the chart of the loss."""

import math
from collections.abc import Mapping

import numpy as np

import core
from core.race.standings import Standing
from core.race.tuning import NEARBY, Race

from ...scenes import charts, controls, figures, layers
from ...scenes.scene import Panel, Spec, Track
from ...settings import remedies
from ...settings.state import State
from ...texts import joined, number, numbers, section, t, wording
from .run import Result
from .settings import fair_conditions

Tracks = Mapping[int, Track]  # by the racer's place, as the runs are

_AS_LOW = 1e-3  # ends that differ by less than this share of the fall are equally good
_PLAINLY = ("run.converged", "run.converged_top")
_ONE_SCALE = 30  # rates that are further apart than this need a logarithmic axis


def _standings(result: Result) -> dict[int, Standing]:
    return dict(zip(result.runs, result.fair.standings, strict=False)) if result.fair else {}


def story(state: State, result: Result, tracks: Tracks) -> Spec:
    if not tracks:
        return wording.sentence(t("race.empty"))
    if result.fair:
        tuned = all(standing.tuned for standing in result.fair.standings)
        words = _fair_words(result.fair)
        return wording.sentence(words, actions=[] if tuned else [_fair_button(state)])
    if len(tracks) == 1:
        [(place, run)] = result.runs.items()
        return result.landscape.explain(run, remedies.translator(state, racer=place))
    return wording.sentence(_summary(state, result, tracks), actions=[_fair_button(state)])


def _costs_steps(race: Race) -> bool:
    """Whether everyone looks at one point a step, so that the cost needs no word of its own."""
    return all(standing.steps == standing.gradients for standing in race.standings)


def _fair_words(race: Race) -> str:
    if _costs_steps(race):
        in_steps = section("race.in_steps")
        return joined(
            t(f"race.in_steps.{kind}", **finding.figures)
            if (kind := finding.kind.removeprefix("race.")) in in_steps
            else wording.words(finding)
            for finding in race.findings
        )
    target, *rest = map(wording.words, race.findings)
    return joined([target, t("race.cost"), *rest])


def _fair_button(state: State) -> Spec:
    changes = state.offer(fair_conditions(state) | {"tune": True})
    return controls.button(t("race.fair"), changes, hint=t("race.fair_hint"))


def _summary(state: State, result: Result, tracks: Tracks) -> str:
    """How many converged, and who did best: the lowest end first, then the fewest steps."""
    arrived = {i: run for i, run in result.runs.items() if run.verdict == "converged"}
    if not arrived:
        return t("race.nobody")
    key = "race.all_arrived" if len(arrived) == len(tracks) else "race.arrived"
    key = "race.both_arrived" if len(arrived) == len(tracks) == 2 else key
    count = t(key, count=len(arrived), total=len(tracks))
    if len(arrived) == 1 or any(run.cut_short for run in result.runs.values()):
        return count
    sign = -1 if state["up"] else 1
    falls = {i: sign * (run.loss[0] - run.loss[-1]) for i, run in arrived.items()}
    deepest = max(falls.values())
    lowest = [i for i in arrived if deepest - falls[i] <= _AS_LOW * abs(deepest)]
    steps = min(arrived[i].steps for i in lowest)
    if steps == state["steps"]:  # no stop rule fired, so steps say nothing of speed
        manner, best = "closest", [min(lowest, key=lambda i: sign * arrived[i].loss[-1])]
    else:
        manner = "first" if len(lowest) == len(arrived) else "deepest"
        best = [i for i in lowest if arrived[i].steps == steps]
    return joined([count, t(f"race.{manner}", names=[tracks[i].label for i in best], steps=steps)])


def table(state: State, result: Result, tracks: Tracks) -> Spec | None:
    standings = _standings(result)
    columns = ["to_target", "gradients", "band"] if standings else ["steps", "end", "final"]
    if standings and result.fair and _costs_steps(result.fair):
        columns = ["to_target", "end", "band"]
    elif standings:
        columns.insert(2, "end")
    rows: list[list[str | Spec]] = []
    for i, run in result.runs.items():
        cells = {
            "steps": number(run.steps),
            "end": _end(result, run),
            "final": number(run.loss[-1]),
        }
        cause = result.landscape.explain(run, remedies.translator(state, racer=i))
        if run.finding.kind in _PLAINLY and cause["text"] == wording.words(run.finding):
            cause["text"] = ""  # it would only repeat the row
        if standing := standings.get(i):
            counts = {"to_target": standing.steps, "gradients": standing.gradients}
            cells |= {key: "–" if n is None else number(n) for key, n in counts.items()}
            cells["band"] = _bands(standing)
            if standing.doubt:
                cause["text"] = wording.words(standing.doubt)
            elif standing.holds and run.verdict in ("converged", "step_limit"):
                # The verdict's own sentence would count the steps to rest, not to the target.
                rests = run.verdict == "converged"
                cause |= {"text": "" if rests else t("race.unfinished"), "actions": []}
        name = {"text": tracks[i].label, "colour": tracks[i].colour}
        rows.append(
            [name, numbers.as_set(run.settings["lr"]), *map(cells.__getitem__, columns), cause]
        )
    heads = [t(f"race.column.{name}") for name in ("optimizer", "rate", *columns, "verdict")]
    # It is folded away unless it has a cause, a remedy or a ranking to give.
    told = standings or any(run.verdict != "converged" for run in result.runs.values())
    return wording.table(heads, rows, fold="" if told else t("race.results")) if rows else None


def _end(result: Result, run: core.Run) -> str:
    """To six decimals, as books print it, or more where the whole view is small."""
    width = float(np.ptp(result.landscape.view, axis=1).min())
    decimals = 6 - min(0, math.floor(math.log10(width)))

    def printed(x: float) -> str:
        fixed = f"{round(x, decimals) + 0.0:.{decimals}f}".rstrip("0").rstrip(".").replace("-", "−")
        return fixed if abs(x) < 1e6 and decimals < 12 else number(x, 7)

    point = list(map(printed, run.path[-1].tolist()))
    return point[0] if len(point) == 1 else f"({', '.join(point)})"


def _bands(standing: Standing) -> str:
    """The widest band, and that of the racer's own rate. The rest are only owned up to."""
    shown = [
        t("race.band", low=low, high=high)
        for low, high in sorted(standing.bands)
        if high > low * (1 + NEARBY)
        and ((low, high) == standing.bands[0] or low <= standing.lr <= high)
    ]
    if not shown:
        return t("race.scattered") if standing.bands else "–"
    return t("race.bands" if len(shown) == len(standing.bands) else "race.more_bands", bands=shown)


def chart(state: State, result: Result, tracks: Tracks) -> Panel:
    """In a fair race it shows the target, and the step from which each racer is there."""
    runs, standings = list(result.runs.values()), _standings(result)
    best, target = result.landscape.best_loss(runs), None
    if result.fair and standings:
        best, target = result.fair.course.floor, result.fair.course.target
    return charts.loss_panel(
        list(tracks.values()),
        [run.loss for run in runs],
        best,
        maximize=state["up"],
        target=target,
        scale=state["chart"],
        arrivals={tracks[i]: s.steps for i, s in standings.items() if s.steps is not None},
    )


def rate_chart(result: Result, tracks: Tracks, loss: Panel) -> list[Panel]:
    """Under the chart of the `loss`, on the same steps, if any racer's rate has a schedule."""
    if all(run.settings["schedule"].name == "constant" for run in result.runs.values()):
        return []
    rates = {tracks[i]: run.rates for i, run in result.runs.items()}
    tops = [float(rate.max()) for rate in rates.values()]
    log = max(tops) > _ONE_SCALE * min(tops) > 0
    span = (min(tops) / _ONE_SCALE, 2 * max(tops)) if log else (0, 1.1 * max(tops) or 1)
    steps = loss.figure.spec["layout"]["xaxis"]
    figure = figures.flat([], steps, figures.axis("", span, log=log, nticks=3), left=44)
    lines = [
        layers.path(track, None, np.maximum(rate, span[0]), dots=False)
        for track, rate in rates.items()
    ]
    return [Panel("rates", figure, lines, t("race.rate_chart"), "side", title=t("race.rate_chart"))]
