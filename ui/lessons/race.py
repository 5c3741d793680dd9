"""The race: several optimizers on one ground, each at its own rate or at its best."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import core
from core.compiled import Progress, in_turn
from core.contest import Entrant
from core.surfaces import SURFACES
from core.tuning import STEPS, Race, fair_race

from .. import charts, controls, descents, grounds, inside, questions, racers, schedules, verdicts
from ..descents import Values
from ..questions import Question
from ..racers import Racer
from ..scene import Scene, Spec, Track
from ..settings import Flag, Maybe, Number, Setting
from ..state import State
from ..terrain import Terrain
from ..texts import joined, number, t


def _opening(values: Values) -> tuple[Racer, ...]:
    return tuple(Racer(name, grounds.rate_for(values, name)) for name in racers.OPENING)


def _rerated(field: tuple[Racer, ...], values: Values) -> tuple[Racer, ...]:
    return tuple(replace(racer, lr=grounds.rate_for(values, racer.optimizer)) for racer in field)


_GROUND = grounds.settings("ravine")
_CONDITIONS = tuple(name for name in _GROUND if name != "solid")

_TABLE = {
    **_GROUND,
    "runs": Setting(racers.KIND, _opening, grounds.FOLLOWS, adapt=_rerated),
    "fair": Setting(Flag(), False, (*_CONDITIONS, "runs"), linked=lambda s: s["fair"]),
    "inside": Setting(
        Maybe(Number(1, racers.MOST, whole=True), "off"), None, linked=lambda s: bool(s["inside"])
    ),
}


@dataclass(frozen=True)
class Result:
    land: Terrain
    runs: dict[int, core.Run]  # by the racer's place in the setting; those switched off have none
    fair: Race | None


def _lowest(result: Result) -> str:
    return str(min(result.runs.values(), key=lambda run: run.loss[-1]).settings["optimizer"])


def _first(result: Result) -> str:
    return str(min(result.runs.values(), key=lambda run: run.steps).settings["optimizer"])


def _pair(surface: str, *names: str) -> dict[str, Any]:
    field = tuple(Racer(name, SURFACES[surface].rates[name]) for name in names)
    return {"surface": surface, "runs": field}


QUIZ = {
    "ravine": Question(_pair("ravine", "gd", "momentum"), ("gd", "momentum"), _first),
    "trap": Question(_pair("trap", "gd", "momentum"), ("gd", "momentum"), _lowest),
    "plateau": Question(_pair("plateau", "gd", "adam"), ("gd", "adam"), _lowest),
}
SETTINGS = questions.settings(_TABLE, QUIZ)
COMMANDS = racers.commands(grounds.rate_for) | schedules.COMMANDS | questions.commands(QUIZ)


def run(state: State, progress: Progress | None = None) -> Result:
    land = descents.terrain_of(state, grounds.formula_of(state))
    fair = _tune(state, land, progress) if state["fair"] else None
    entered = {i: racer for i, racer in enumerate(state["runs"]) if racer.on}
    shared = descents.arguments(state)
    runs = {
        i: core.descend(land.formula, progress=progress, **shared, **racer.arguments)
        for i, racer in in_turn(entered.items())
    }
    return Result(land, runs, fair)


def _tune(state: State, land: Terrain, progress: Progress | None) -> Race:
    """Give every racer its best rate, under the plain conditions in which that was found."""
    field: tuple[Racer, ...] = state["runs"]
    entrants = [
        Entrant(racer.optimizer, racer.knobs, look.label)
        for racer, look in zip(field, racers.looks(field), strict=True)
        if racer.on
    ]
    steps = min(state["steps"], int(STEPS.high))
    conditions = (land, state["start"], steps, entrants)
    race = state.remember(
        "fair",
        conditions,
        lambda: fair_race(
            land.formula,
            state["start"],
            entrants,
            steps,
            view=land.view,
            maximize=state["up"],
            progress=progress,
        ),
    )
    best = iter(race.standings)
    tuned = tuple(replace(r, lr=next(best).lr or r.lr) if r.on else r for r in field)
    plain = {name: SETTINGS[name].default for name in ("stop", "schedule", "noise")}
    state.set(runs=tuned, steps=steps, fair=True, **plain)
    return race


def scene(state: State, result: Result) -> Scene:
    land, runs = result.land, list(result.runs.values())
    looks = racers.looks(state["runs"])
    tracks = {
        i: Track.of(run, looks[i].label, looks[i].colour, looks[i].dashed, len(runs))
        for i, run in result.runs.items()
    }
    panel = land.panel(list(tracks.values()), runs, state["solid"])
    losses = [run.loss for run in runs]
    chart = charts.loss_panel(
        list(tracks.values()), losses, land.best_loss(runs), maximize=state["up"]
    )
    studied = (state["inside"] or 0) - 1
    readouts = []
    if studied in tracks:
        readouts = inside.reveal(panel, land, tracks[studied], result.runs[studied], state["solid"])
    outcomes = {i: run.verdict for i, run in result.runs.items()}
    race = Scene(
        list(tracks.values()),
        [panel, chart],
        _intro(state),
        story=[_story(state, result, tracks)],
        controls=[
            *grounds.picker(state),
            *racers.rows(state["runs"], outcomes, land.guide),
            racers.adder(),
        ],
        bar=[_study(tracks, studied), *descents.dimension_switch(state, land)],
        readouts=readouts,
        table=_table(state, result, tracks),
        folds=[
            racers.editor(state["runs"]),
            descents.more(state, *grounds.shapers(state), descents.start_field(state)),
        ],
        beats=bool(readouts),
    )
    return questions.pose(race, state, QUIZ, result)


def _intro(state: State) -> str:
    """A surface's own sentence describes its opening race, and may be untrue of another."""
    opening = all(
        state[name] == SETTINGS[name].default_for(state) for name in (*_CONDITIONS[1:], "runs")
    )
    own = opening and state["surface"] != grounds.OWN
    watch = t(f"surface.{state['surface']}.watch") if own else t("race.watch")
    return joined([t("race.map"), watch])


def _study(tracks: Mapping[int, Track], studied: int) -> Spec:
    options = {str(i + 1): t("race.inside_of", name=track.label) for i, track in tracks.items()}
    value = str(studied + 1) if studied in tracks else "off"
    label = t("race.inside")
    return controls.select("inside", "", value, {"off": label, **options}, description=label)


def _story(state: State, result: Result, tracks: Mapping[int, Track]) -> Spec:
    if result.fair:
        return verdicts.sentence(joined(map(verdicts.words, result.fair.findings)))
    if not tracks:
        return verdicts.sentence(t("race.empty"))
    if len(tracks) == 1:
        [(place, run)] = result.runs.items()
        return result.land.explain(run, _remedy_for(state, place))
    fair = controls.button(t("race.fair"), state.spell(fair=True), hint=t("race.fair_hint"))
    return verdicts.sentence(_summary(state, result, tracks), actions=[fair])


def _summary(state: State, result: Result, tracks: Mapping[int, Track]) -> str:
    """How many converged, and who did best: the lowest end first, then the fewest steps."""
    arrived = {i: run for i, run in result.runs.items() if run.verdict == "converged"}
    if not arrived:
        return t("race.nobody")
    sign = -1 if state["up"] else 1
    falls = {i: sign * (run.loss[0] - run.loss[-1]) for i, run in arrived.items()}
    deepest = max(falls.values())
    lowest = [i for i in arrived if deepest - falls[i] <= 1e-3 * abs(deepest)]
    best = min(lowest, key=lambda i: (arrived[i].steps, -falls[i]))
    if arrived[best].steps == state["steps"]:  # no stop rule fired, so steps say nothing of speed
        manner = "closest"
    else:
        manner = "first" if len(lowest) == len(arrived) else "deepest"
    count = "race.all_arrived" if len(arrived) == len(tracks) else "race.arrived"
    winner = t(f"race.{manner}", name=tracks[best].label, steps=arrived[best].steps)
    return joined([t(count, count=len(arrived), total=len(tracks)), winner])


def _table(state: State, result: Result, tracks: Mapping[int, Track]) -> Spec | None:
    columns = ["to_target", "evaluations", "band"] if result.fair else ["steps", "final"]
    rows: list[list[str | Spec]] = []
    for place, (i, run) in enumerate(result.runs.items()):
        figures = [number(run.steps), number(run.loss[-1])]
        if result.fair:
            standing = result.fair.standings[place]
            figures = ["–"] * 3
            if standing.band:
                low, high = (number(end, 2) for end in standing.band)
                band = t("race.band", low=low, high=high, width=number(standing.width, 2))
                figures = [number(standing.steps), number(standing.evaluations), band]
        name = {"text": tracks[i].label, "colour": tracks[i].colour}
        cause = result.land.explain(run, _remedy_for(state, i))
        if result.fair and result.fair.standings[place].band:
            cause["text"] = ""  # it would count the steps to rest, beside those to the target
        rows.append([name, number(run.settings["lr"]), *figures, cause])
    heads = [t(f"race.column.{name}") for name in ("optimizer", "rate", *columns, "verdict")]
    return verdicts.table(heads, rows) if rows else None


def _remedy_for(state: State, index: int) -> verdicts.Translate:
    def translate(changes: Mapping[str, Any]) -> Mapping[str, str]:
        own = {name: changes[name] for name in ("optimizer", "lr", "knobs") if name in changes}
        field = racers.changed(state["runs"], index, replace(state["runs"][index], **own))
        return descents.spelled(state, changes, runs=field)

    return translate
