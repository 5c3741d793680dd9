"""A rate slider for each run of a picture that can be made again, with its stops."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import core
from core.fitting import Fit
from core.fitting.training.trainer import train_again
from core.runtime.budget import Progress

from ..player import stops
from ..player.payload import Options, payload
from ..scenes import controls
from ..scenes.scene import Scene, Spec
from ..texts import t

_BELOW, _ABOVE = 300, 30  # how far a slider reaches from the rate that was given
_SECONDS = 1.0


def live(
    subjects: Sequence[Any], build: Callable[[Sequence[Any]], Scene], most_bytes: int
) -> Spec | None:
    """The payload of `build(subjects)` with sliders, or None if it can have none."""
    rates = {i: lr for i, subject in enumerate(subjects) if (lr := _rate(subject))}

    def view(shown: Sequence[Any]) -> Spec:
        scene = build(shown)
        for i, given in rates.items():
            track, span = scene.tracks[i], (given / _BELOW, given * _ABOVE)
            name = getattr(shown[i], "run", shown[i]).settings["optimizer"]
            label = t(f"optimizer.{name}.name") if len(scene.tracks) > 1 else t("control.rate")
            slider = controls.rate(str(i), label, _rate(shown[i]), track.colour, span=span)
            scene.controls.append(slider | {"dashed": track.dashed})
        data = payload(scene, Options(parts=["rates"]), offline=True, live=True)
        return data | {"legend": len(rates) < len(scene.tracks)}

    def at(setting: tuple[str, float] | None) -> stops.Work:
        def work(progress: Progress) -> Spec:
            shown = list(subjects)
            if setting:
                place, lr = int(setting[0]), setting[1]
                shown[place] = _again(shown[place], lr, progress)
            return view(shown)

        return work

    data = stops.with_stops(view(subjects), at, most_bytes, _SECONDS) if rates else {}
    return data if "stops" in data else None


def _rate(subject: Any) -> float:
    """0 for a path that was recorded elsewhere."""
    if isinstance(subject, Fit):
        return float(subject.lr)
    settings = getattr(subject, "settings", {})
    return float(settings["lr"]) if {"formula", "optimizer"} <= settings.keys() else 0.0


def _again(subject: Any, lr: float, progress: Progress) -> Any:
    if isinstance(subject, Fit):
        return train_again(subject.problem, subject.run.settings, {"lr": lr}, progress)
    with warnings.catch_warnings(action="ignore"):  # the caller's function, at rates not theirs
        return core.descend(**{**subject.settings, "lr": lr}, progress=progress)
