"""A scene: all that the player shows, and its packing into JSON."""

import base64
import hashlib
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from core.runs import Run

Spec = dict[str, Any]

_RECORDS = 4800  # the most that all the tracks of a scene draw, together
_FEWEST_RECORDS = 400

# The reading of the clock at which the visitor's link opens. A track always keeps that record.
opening_step: ContextVar[float | None] = ContextVar("opening_step", default=None)
# The most records of one track, where it is fewer than usual: see player/stops.py.
most_records: ContextVar[int] = ContextVar("most_records", default=_RECORDS)


def packed(array: np.ndarray, dtype: str = "f8") -> Spec:
    """An array as base64, in the form that Plotly reads too. NaN would not survive as JSON."""
    data = np.ascontiguousarray(array, dtype=f"<{dtype}")
    spec = {"dtype": dtype, "bdata": base64.b64encode(data.tobytes()).decode("ascii")}
    return spec if data.ndim == 1 else spec | {"shape": ",".join(map(str, data.shape))}


class Figure:
    """The still part of a panel, as plain Plotly data. A colour "@name" is the style sheet's."""

    def __init__(self, data: Sequence[Spec], layout: Spec, toolbar: bool = False) -> None:
        self.spec = _pack({"data": data, "layout": layout, "toolbar": toolbar}, ())
        self.spec["key"] = _digest(json.dumps(self.spec).encode())


@dataclass(eq=False)
class Track:
    """One run on the scene's clock. Layers and readouts show only its `kept` records."""

    label: str
    colour: str
    lr: float
    times: np.ndarray  # the clock's reading at every record, ascending
    dashed: int = 0  # 1 for dashes, 2 for dots
    among: int = 1  # how many tracks share the scene
    subject: Any = None  # the `Run` or `Fit` behind it, for the exports
    kept: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        most = min(max(_FEWEST_RECORDS, _RECORDS // self.among), most_records.get())
        self.keep(thinned(len(self.times), most))

    def keep(self, records: np.ndarray) -> None:
        self.kept = records
        if (at := opening_step.get()) is not None:
            record = np.searchsorted(self.times, at)
            self.kept = np.union1d(self.kept, np.clip([record - 1, record], 0, len(self.times) - 1))

    @property
    def loss(self) -> np.ndarray | None:
        """At every record."""
        run = getattr(self.subject, "run", self.subject)
        return None if run is None else run.loss

    @classmethod
    def of(cls, run: Run, label: str, colour: str, dashed: int = 0, among: int = 1) -> "Track":
        """The track of a run whose clock counts steps."""
        return cls(label, colour, run.settings["lr"], run.step_numbers, dashed, among, run)


@lru_cache(maxsize=256)
def thinned(records: int, most: int) -> np.ndarray:
    """Every early record, then neighbouring pairs, so that a zigzag still shows both its sides."""
    if records <= most:
        return np.arange(records)
    later = np.geomspace(most // 2, records - 2, most // 4).round().astype(int)
    return np.unique(np.concatenate([np.arange(most // 2), later, later + 1]))


@dataclass
class Panel:
    """One picture: a figure, and the layers that move above it."""

    id: str
    figure: Figure
    layers: list[Spec]
    description: str  # for a screen reader
    place: str = "stage"  # or "side", "below"
    weight: float = 1.0  # its share of the row
    title: str = ""
    note: str = ""
    badge: Spec | None = None
    controls: list[Spec] = field(default_factory=list)
    pick: Spec | None = None  # what a click sets: see `layers.pick`
    handles: list[Spec] = field(default_factory=list)
    views: list[Spec] = field(default_factory=list)  # {at, x, y}: the ranges from step `at` on
    # Whether the figure, the title and the description are the same however the runs go. Any
    # other panel is covered while a link hides the outcome: see player/js/hiding.js.
    harmless: bool = False


@dataclass
class Scene:
    tracks: list[Track]
    panels: list[Panel]
    intro: str = ""  # what to watch
    story: list[Spec] = field(default_factory=list)  # what happened: see `wording.sentence`
    controls: list[Spec] = field(default_factory=list)  # beside the picture
    bar: list[Spec] = field(default_factory=list)  # beside the play button
    readouts: list[Spec] = field(default_factory=list)
    table: Spec | None = None  # see `wording.table`
    folds: list[Spec] = field(default_factory=list)  # see `controls.fold`
    clock: str = ""  # what the clock counts; steps, if left empty
    beats: bool = False  # slow steps are played as slope, times η, move
    pace: float | None = None  # records a second at first, where one step shows too little
    paused: bool = False  # open at the start, and wait
    once_moved: Mapping[str, str] = field(default_factory=dict)  # sent when the clock first moves
    answer: str = ""  # to a guess: all outcomes are hidden until the end, when it replaces `intro`
    layout: str = "lab"  # a hook for the style sheet
    # By name, what makes each file that a `controls.download` offers. They stay on the server.
    files: Mapping[str, Callable[[], bytes | Iterator[bytes]]] = field(default_factory=dict)

    def pack(self) -> Spec:
        """As JSON for the player. `key` changes when the runs do, and the player then replays."""
        spec = _pack({**vars(self), "tracks": None, "files": None}, self.tracks)
        spec["tracks"] = [
            {
                "label": track.label,
                "colour": track.colour,
                "dashed": track.dashed,
                "lr": track.lr,
                "times": packed(track.times[track.kept]),
            }
            for track in self.tracks
        ]
        runs = [(track["lr"], track["times"]) for track in spec["tracks"]]
        paths = [layer.get("y") for layer in spec["panels"][-1]["layers"] if "track" in layer]
        spec["key"] = _digest(json.dumps([runs, paths, self.answer]).encode())
        return spec


def _digest(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()[:12]


_PLAIN = frozenset({str, int, bool, type(None)})


def _pack(value: Any, tracks: Sequence[Track]) -> Any:
    """Most of a scene is `_PLAIN`, which the containers pass on without a call."""
    if isinstance(value, dict):
        return {k: v if type(v) in _PLAIN else _pack(v, tracks) for k, v in value.items()}
    if isinstance(value, (list, tuple)):
        return [v if type(v) in _PLAIN else _pack(v, tracks) for v in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray):
        return packed(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Track):
        return tracks.index(value)
    if isinstance(value, Figure):
        return value.spec
    return _pack(dict(value) if isinstance(value, Mapping) else vars(value), tracks)
