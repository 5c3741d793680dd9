"""Scenes that hold nothing of a visitor's own are made once for everyone."""

import hashlib
import pickle
import time
from collections.abc import Callable
from typing import cast

from core.runtime.budget import Progress

from ..scenes.scene import Spec
from ..scenes.shared_cache import SHARED
from ..settings import links
from ..settings.state import State
from .turns import TURNS

Make = Callable[[Progress | None], Spec]

# CPU seconds. A cheaper scene is kept only when it is asked for again: most never are, and would
# push out those that are.
_COSTLY = 0.02


def payload(state: State, player: str, make: Make, progress: Progress | None) -> Spec:
    """What `make` gives for `state`. It is kept as bytes, so each visitor has a copy to add to."""
    key = key_of(state, player)
    if key and (kept := SHARED.peek(key)):
        return cast(Spec, pickle.loads(kept))
    with TURNS.take():
        return _made_once(state, player, key, make, progress) if key else make(progress)


def _made_once(
    state: State, player: str, key: bytes, make: Make, progress: Progress | None
) -> Spec:
    made: list[Spec] = []

    def pickled(report: Progress) -> bytes | None:
        began, asked_before = time.thread_time(), SHARED.peek((key, "asked"))
        made.append(make(report))
        # A run that changes the settings, as tuning does, must do so for every visitor.
        if key_of(state, player) != key:
            return None
        if asked_before or time.thread_time() - began > _COSTLY:
            return pickle.dumps(made[0])
        SHARED.get((key, "asked"), lambda _: b"once")
        return None

    kept = SHARED.get(key, pickled, progress)
    return made[0] if kept is None or made else pickle.loads(kept)


def key_of(state: State, player: str) -> bytes | None:
    """The same for all who would be shown the same. None if the scene is the visitor's alone."""
    if state.problems or state.refused or _may_hold_own_data(state):
        return None
    values = [getattr(value, "sample", value) for value in state.values()]  # a table by its name
    return hashlib.sha256(ascii((state.page, player, state.dragging, values)).encode()).digest()


def _may_hold_own_data(state: State) -> bool:
    """A page for a visitor's data names their file even while it shows a sample."""
    if any(getattr(value, "sample", None) == "" for value in state.values()):
        return True
    own = state.shared.get("own_file")
    has_file = bool(own and own.file) or bool(state.awaited)
    return state.page in links.OWN_DATA and (state.page != "your_data" or has_file)
