"""A closer look at one racer: inside its steps, or along the directions of a bowl."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from core.directions import Bowl, Tuned, formula_bowl

from ...scenes import controls, directions, step_panel
from ...scenes.formula_panel import Landscape
from ...scenes.scene import Scene, Spec, Track
from ...settings import racers
from ...settings.state import State
from ...texts import section, t
from .run import Result
from .settings import LOOKS


@lru_cache(maxsize=64)
def _bowl(landscape: Landscape) -> Bowl | None:
    if landscape.is_curve:
        return None
    return formula_bowl(landscape.formula, landscape.view, landscape.maximize)


def add(scene: Scene, state: State, result: Result, tracks: Mapping[int, Track]) -> None:
    """The list of looks, and the one that is chosen."""
    bowl = _bowl(result.landscape)
    options = {
        f"{look}:{i + 1}": t(f"race.{look}_of", name=track.label)
        for look in LOOKS
        for i, track in tracks.items()
        if bowl or look != "directions"
    }
    look = next((look for look in LOOKS if f"{look}:{state[look]}" in options), None)
    chosen, label = f"{look}:{state[look]}" if look else "off", t("race.closer")
    options = {"off": t("race.whole") if look else label, **options}
    scene.bar.insert(0, controls.select("closer", "", chosen, options, description=label))
    if look is None:
        return
    place = state[look] - 1
    track, run = tracks[place], result.runs[place]
    for panel in scene.panels:
        step_panel.single_out(panel, track)
    if look == "directions" and bowl:
        _along_directions(scene, state, place, track, bowl)
        return
    step_panel.reveal(scene, result.landscape, track, run, state["digits"])
    if result.landscape.is_curve or not state["solid"]:  # in 3-D there are only the numbers
        watch = section("method.watch").get(run.settings["optimizer"])
        scene.intro = watch or t("race.inside_watch")
    scene.bar.insert(1, _digits(state))


def _digits(state: State) -> Spec:
    on = state["digits"]
    button = controls.button(t("race.digits"), state.spell(digits=not on), pressed=on)
    return controls.buttons("digits", [button], description=t("race.digits"))


def _along_directions(scene: Scene, state: State, place: int, track: Track, bowl: Bowl) -> None:
    racer, run = state["runs"][place], track.subject

    def adopt(best: Tuned) -> Mapping[str, Any]:
        tuned = replace(racer, lr=best.lr).turned(best.knobs)
        return state.spell(runs=racers.changed(state["runs"], place, tuned))

    steady = not state["noise"] and run.settings["schedule"].name == "constant"
    method = directions.Method(racer.optimizer, racer.lr, racer.knobs, steady)
    if best := directions.show(scene, track, run, bowl, method, adopt):
        values = {f"knob:{place}:{name}": value for name, value in best.knobs.items()}
        values[f"rate:{place}"] = best.lr
        for control in scene.controls:
            if control["set"] in values:
                directions.mark(control, values[control["set"]])
