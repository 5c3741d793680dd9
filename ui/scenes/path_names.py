"""Where each of several paths gets its name: at its end, or where it is furthest from the rest."""

from collections.abc import Sequence

import numpy as np

from . import layers
from .scene import Spec, Track

_APART = 0.08  # of the view: an end that is this far from all others has room for its name
_MOST_ALONG = 8  # with more paths, no stretch of one is clear of the others
_EARLY = 48  # records that are looked at: later ones mostly lie together, near the end


def placed(
    tracks: Sequence[Track],
    paths: Sequence[Sequence[np.ndarray]],
    spans: Sequence[Sequence[float]],
    marked: np.ndarray,
) -> list[Spec]:
    """`paths` have one array for each axis. `marked` points have labels of their own."""
    (left, right), (bottom, top) = spans

    def in_view(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """As complex numbers, on which the view is the unit square."""
        across = (x.clip(2 * left - right, 2 * right - left) - left) / (right - left)
        return across + 1j * (y.clip(2 * bottom - top, 2 * top - bottom) - bottom) / (top - bottom)

    records = [np.append(track.kept[:-1][:_EARLY], track.kept[-1]) for track in tracks]
    between = np.linspace(0, 1, 4, endpoint=False)[:, None]
    points = [in_view(x[kept], y[kept]) for (x, y, *_), kept in zip(paths, records, strict=True)]
    lines = [np.append(own[:-1] + between * np.diff(own), own[-1]) for own in points]
    ends = np.array([own[-1] for own in points])
    taken = [points[0][0], *in_view(marked[:, 0], marked[:, 1])]
    names = []
    for i, (track, own) in enumerate(zip(tracks, points, strict=True)):
        seen = np.maximum(abs(own.real - 0.5), abs(own.imag - 0.5)) < 0.5
        if seen[-1] and _nearest(own[-1:], np.delete(ends, i))[0] > _APART:
            best = len(own) - 1
        elif len(tracks) <= _MOST_ALONG:
            others = np.concatenate([*lines[:i], *lines[i + 1 :]])
            room = np.minimum(
                _nearest(own, others) + _APART / 8, _nearest(own, np.array(taken)) / 3
            )
            best = int(np.argmax(room * seen))
        else:
            continue
        taken.append(own[best])
        record = records[i][best]
        names.append(layers.name(track, [axis[record] for axis in paths[i]], track.times[record]))
    return names


def _nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    distances: np.ndarray = abs(points[:, None] - others).min(axis=1)
    return distances
