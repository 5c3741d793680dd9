"""Fits of one problem, as a scene."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from core.errors import InputError
from core.fitting import Fit

from ..scenes import fit_panels, model_panels, network_layers
from ..scenes.scene import Scene
from ..texts import networks, wording
from . import tracks
from .picture import Builder


def builder(fits: Sequence[Fit], solid: bool) -> Builder:
    problem = fits[0].problem
    # Two fits may have been prepared apart. They share a picture if they descend the same loss.
    if not all(_same_loss(fits[0], fit) for fit in fits[1:]):
        raise InputError("notebook.one_problem")
    # The same for every rate that a slider reaches.
    loss_map = fit_panels.LossMap.around(fits) if problem.size > 1 else None
    model = cache(lambda detail: model_panels.ModelPicture(problem, detail=detail))

    def build(fits: Sequence[Fit], detail: float) -> Scene:
        runs = [fit.run for fit in fits]
        labels = tracks.labels(runs)
        made = tracks.make(runs, labels, detail)
        for track, fit in zip(made, fits, strict=True):
            track.subject = fit
            if problem.hidden:
                network_layers.thin(track, detail)
        panels = [model(detail).panel(made)]
        if loss_map:
            panels.append(loss_map.panel(made, solid))
        panels.append(model_panels.losses(problem, made))
        overfits = [wording.sentence(wording.words(fit.overfit)) for fit in fits if fit.overfit]
        story = tracks.story(runs, labels)
        if not problem.hidden:
            return Scene(made, panels, story=[*story, *overfits])
        story = [told | {"badge": networks.badge(f)} for told, f in zip(story, fits, strict=True)]
        return Scene(made, panels, story=[*story, *overfits], pace=network_layers.PACE)

    return build


def _same_loss(one: Fit, other: Fit) -> bool:
    if (one.problem.size, one.terms) != (other.problem.size, other.terms):
        return False
    probe = np.linspace(0.1, 1, one.problem.size)
    return bool(np.isclose(one.problem.loss_at(probe), other.problem.loss_at(probe)))
