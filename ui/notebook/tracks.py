"""Names, colours and sentences for the runs of one picture."""

from collections.abc import Sequence

from core.runs import Run

from ..scenes.scene import Spec, Track, thinned
from ..settings import racers
from ..texts import numbers, t, wording

_FEWEST_RECORDS = 12


def labels(runs: Sequence[Run]) -> list[str]:
    """Each is named by its optimizer and its rate."""
    return [
        t(
            "notebook.run",
            name=t(f"optimizer.{run.settings['optimizer']}.name"),
            lr=numbers.as_set(float(run.settings["lr"] or run.rates.max())),
        )
        if run.settings
        else t("notebook.path")
        for run in runs
    ]


def make(runs: Sequence[Run], names: Sequence[str], detail: float, own: int = 0) -> list[Track]:
    """An optimizer has its usual colour. The last `own` runs were recorded elsewhere."""
    optimizers = [run.settings.get("optimizer", "gd") for run in runs[: len(runs) - own]]
    looks = racers.looks([racers.Racer(name, 1.0) for name in [*optimizers, *["gd"] * own]])
    made = []
    for run, name, look in zip(runs, names, looks, strict=True):
        lr = float(run.rates.max()) if run.settings else 0.0  # a recorded path may have none
        track = Track(name, look.colour, lr, run.step_numbers, look.dashed, len(runs), run)
        if detail < 1:
            most = max(_FEWEST_RECORDS, int(detail * len(track.kept)))
            track.kept = thinned(len(track.times), most)
        made.append(track)
    return made


def story(runs: Sequence[Run], names: Sequence[str], up: bool = False) -> list[Spec]:
    told = []
    for run, name in zip(runs, names, strict=True):
        text = wording.words(run.finding)
        text = t("app.named", name=name, text=text) if len(runs) > 1 else text
        told.append(wording.sentence(text) | {"badge": wording.badge(run.verdict, up)})
    return told
