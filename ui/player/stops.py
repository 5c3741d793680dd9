"""A slider's stops: the scene at each of its values, made ahead so that a drag needs no server.

A stop is a whole payload with thinned tracks, so all that it draws and says is of its own value.
It travels as its difference from one base, compressed. js/stops.js reads a `parcel` of them.
"""

import base64
import json
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextvars import Context
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

from core.runtime.budget import Progress

from ..scenes.scene import Spec, most_records
from ..texts import language, notation
from . import slider_values

if TYPE_CHECKING:
    from ..settings.state import State

View = Callable[["State", Progress | None], Spec]  # a page's way from settings to a payload
Work = Callable[[Progress], Spec]  # makes one payload

NO_STOP = b""  # the value is refused, or its run takes too long
SLOWEST = 0.4  # CPU seconds for one stop
_RECORDS = 200  # of one track
_FEWEST_IN_A_FILE = 8  # stops of a slider: with fewer it is left out


def in_wording() -> Context:
    """A context with the present language and names, and nothing else: no budget, no session."""
    context = Context()
    context.run(language.set, language.get())
    context.run(notation.current.set, notation.current.get())
    return context


def thinned(work: Work, check: Callable[[], None] = lambda: None) -> Spec | None:
    """What `work` makes, with thinned tracks. `check` is called as it goes, and may cancel."""
    limit, context = time.process_time() + SLOWEST, in_wording()

    def progress(_: float) -> None:
        check()
        if time.process_time() > limit:
            raise TimeoutError

    context.run(most_records.set, _RECORDS)
    try:
        return context.run(work, progress)
    except Exception:  # no one has asked for this value yet: whoever does is told what is wrong
        return None


def moved(state: "State", name: str, value: float) -> "State":
    """A copy of `state`, with the slider `name` at `value`."""
    other = state.fork()
    other.enter({name: slider_values.text(value)})
    for error in other.problems.values():
        raise error
    return other


def difference(old: Any, new: Any) -> Any:
    """What turns `old` into `new`: [new], or the difference of each part by name or place."""
    if type(old) is type(new) is dict and old.keys() <= new.keys():
        changed = (name for name in new if name not in old or old[name] != new[name])
        return {name: difference(old.get(name), new[name]) for name in changed}
    if type(old) is type(new) is list and len(old) == len(new):
        return {i: difference(old[i], part) for i, part in enumerate(new) if old[i] != part}
    return [new]


def compressed(base: Spec | None, stop: Spec | None) -> bytes:
    if stop is None:
        return NO_STOP
    return zlib.compress(json.dumps(difference(base, stop), separators=(",", ":")).encode(), 1)


def parcel(head: Spec, base: bytes, stops: Mapping[tuple[str, float], bytes]) -> bytes:
    """A line of JSON that gives the size of each part, and then the parts."""
    sizes = {"base": len(base), "stops": [[*at, len(stop)] for at, stop in stops.items()]}
    return b"".join([json.dumps(head | sizes).encode(), b"\n", base, *stops.values()])


def for_file(state: "State", view: View, most_bytes: int = 3_000_000, seconds: float = 4.0) -> Spec:
    """The payload of an offline page, with the stops of its sliders."""

    def at(setting: tuple[str, float] | None) -> Work:
        return lambda progress: view(moved(state, *setting) if setting else state.fork(), progress)

    return with_stops(view(state, None), at, most_bytes, seconds)


def with_stops(
    data: Spec, at: Callable[[tuple[str, float] | None], Work], most_bytes: int, seconds: float
) -> Spec:
    """`data` with as many stops as fit, its sliders taking turns. `at(None)` makes it anew."""
    sliders, end = slider_values.sliders_in(data), time.process_time() + seconds
    if not sliders:
        return data
    stops: dict[tuple[str, float], bytes] = {}
    base = thinned(at(None))
    first = compressed(data, base)
    room = most_bytes * 3 // 4 - len(first)  # it goes in as base64
    for setting in _in_turn(data) if base else ():
        stop = compressed(base, thinned(at(setting)))
        room -= len(stop) + len(json.dumps(setting)) + 12
        if room < 0 or time.process_time() > end:
            break
        if stop:
            stops[setting] = stop
    counts = (sum(name == slider["set"] for name, _ in stops) for slider in sliders)
    if min(counts) < _FEWEST_IN_A_FILE:
        panels = [panel | {"controls": []} for panel in data["panels"]]
        return data | {"controls": [], "bar": [], "panels": panels, "legend": True}
    opening = {slider["set"]: slider["value"] for slider in sliders}
    return data | {"stops": base64.b64encode(parcel({"opening": opening}, first, stops)).decode()}


def _in_turn(data: Spec) -> Iterable[tuple[str, float]]:
    def wanted(slider: Spec) -> list[tuple[str, float]]:
        name, near = slider["set"], slider["value"]
        values = slider_values.nearest_first(slider_values.read(data["values"][name]), near)
        return [(name, value) for value in values if value != near]

    sliders = slider_values.sliders_in(data)
    return filter(None, chain.from_iterable(zip_longest(*map(wanted, sliders))))
