"""The learner's numbers as losses and weights, from a printout's columns or from arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..runtime.lazy import lazy
from .printout import Array, Column, Printout

Steps = NDArray[np.int64]

EXACT = 1e-9  # the rounding of weights that are all whole numbers


@dataclass(frozen=True, eq=False)
class Record:
    """One way to read the numbers. Column 0 is the loss, and the weights follow as printed."""

    values: Array
    rounding: Array  # infinite where nothing was printed
    labels: Steps  # the loop's counter, which may be one off the number of updates made
    counted: bool  # whether the labels were printed, or only supposed
    columns: tuple[Column | None, ...] = ()  # of the printout

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def has_loss(self) -> bool:
        return bool(np.isfinite(self.rounding[:, 0]).any())

    @property
    def width(self) -> int:
        """How many weights a row has."""
        return self.values.shape[1] - 1

    @property
    def is_still(self) -> bool:
        """Whether nothing changes from row to row."""
        same = (self.values == self.values[0]) | np.isinf(self.rounding)
        return bool(len(self) > 2 and same.all())

    @lazy
    def is_double(self) -> bool:
        """Whether its numbers have more digits than float32 holds, so that it cannot drift so."""
        values, rounding = self.values[-3:], self.rounding[-3:]
        return bool((abs(values.astype(np.float32) - values) > 2 * rounding).any())

    @lazy
    def leeway(self) -> float:
        """An error too small to show in any of its numbers."""
        shares = self.rounding / np.fmax(abs(self.values), 1)
        return max(float(shares.min()), 0.0 if self.is_double else 1e-7) / 5

    @property
    def has_integers(self) -> bool:
        """Whether some weight was printed without a decimal point."""
        weights = [column for column in self.columns[1:] if column]
        return any(all(text.lstrip("-").isdigit() for text in w.texts[:9]) for w in weights)

    def take(self, rows: Any) -> "Record":
        parts = self.values[rows], self.rounding[rows], self.labels[rows]
        return Record(*parts, self.counted, self.columns)

    def thinned(self, most: int) -> "Record":
        """The early rows, and others spread over the rest."""
        if len(self) <= most:
            return self
        later = np.geomspace(most // 2 + 1, len(self), most // 2).round().astype(int) - 1
        return self.take(np.union1d(np.arange(most // 2), later))

    def every(self, stride: int) -> list["Record"]:
        """If it printed once in `stride` steps: from the first step on, or from that one."""
        return [replace(self, labels=(self.labels + first) * stride) for first in (0, 1)]


def from_printout(printout: Printout, size: int) -> list[Record]:
    """The readings that suit a model of `size` weights, the likeliest first."""
    readings = list(_readings(printout, size))
    records = [_record(loss, weights, printout.steps) for loss, weights in readings]
    unnamed = printout.having("")
    if printout.steps is None and len(printout.columns) == len(unnamed) == 1:
        # Octave's disp, like print(w); print(loss), puts each number on a line of its own.
        # Numbers that take turns so must go both up and down.
        moves = np.diff(unnamed[0].values)
        for period in range(2, size + 2) if (moves > 0).any() and (moves < 0).any() else ():
            if period >= size and len(printout) % period == 0:
                parts = tuple(_every_nth(unnamed[0], i, period) for i in range(period))
                records += from_printout(Printout(parts), size)
    return records


def _readings(printout: Printout, size: int) -> Iterator[tuple[Column | None, list[Column]]]:
    losses, named = printout.having("loss"), printout.having("weight")
    free, unnamed = printout.having("weight", ""), printout.having("")
    fitting = {size, size - 1} - {0}  # the intercept may have gone unprinted
    if losses:
        options = [free, named, []] if len(free) == size else [named, [], free]
        for count, weights in {len(weights): weights for weights in options}.items():
            if count in fitting or (not count and len(named) not in fitting):
                yield losses[0], weights
        return
    if len(free) == size > 1 or (not unnamed and len(free) in fitting):
        yield None, free
    for loss in dict.fromkeys(unnamed[:1] + unnamed[-1:]):
        others = [column for column in free if column is not loss]
        if len(others) in fitting or not others:
            yield loss, others
    if unnamed and len(free) in fitting and not len(free) == size > 1:
        yield None, free
    elif len(named) == size and len(unnamed) > 1:
        yield None, named


def _every_nth(column: Column, first: int, period: int) -> Column:
    rows = slice(first, None, period)
    return Column("", "", column.texts[rows], column.values[rows], column.rounding[rows])


def _record(loss: Column | None, weights: Sequence[Column], steps: Steps | None) -> Record:
    count = len((loss or weights[0]).values)
    values = np.column_stack(
        [loss.values if loss else np.zeros(count), *(w.values for w in weights)]
    )
    missing = np.full(count, np.inf)
    rounding = np.column_stack([loss.rounding if loss else missing, *(w.rounding for w in weights)])
    if (values[:, 1:] == np.floor(values[:, 1:])).all() and (rounding[:, 1:] >= 0.05).all():
        rounding[:, 1:][np.isfinite(rounding[:, 1:])] = EXACT
    labels = np.arange(count) if steps is None else steps
    return Record(values, rounding, labels, steps is not None, (loss, *weights))


def from_arrays(losses: Any, weights: Any, size: int) -> Record:
    """Numbers that a loop kept, an entry for each step. Either may be None."""
    loss = None if losses is None else as_array("losses", losses)
    path = None if weights is None else as_array("weights", weights)
    if loss is not None and loss.size != len(loss):
        raise InputError("check.losses_shape", shape=str(loss.shape))
    if path is not None:
        path = path[None] if path.shape == (size,) and size > 1 else path.reshape(len(path), -1)
        if path.shape[1] not in (size, size - 1):
            raise InputError("check.weights_count", found=path.shape[1], size=size)
    counts = [len(part) for part in (loss, path) if part is not None]
    if max(counts) - min(counts) > 1 and path is not None and len(path) == 1:
        path, counts = None, counts[:1]  # where it ended tells nothing that the losses do not
    elif max(counts) - min(counts) > 1:
        raise InputError("check.lengths", losses=counts[0], weights=counts[1])
    count = min(counts)
    values = np.zeros((count, 1 + (0 if path is None else path.shape[1])))
    if path is not None:
        values[:, 1:] = path[:count]
    if loss is not None:
        values[:, 0] = loss.ravel()[:count]
    rounding = np.tile([_kept_digits(column) for column in values.T], (count, 1))
    if loss is None:
        rounding[:, 0] = np.inf
    return Record(values, rounding, np.arange(count), counted=False)


def _kept_digits(column: Array) -> float:
    """Half a unit of the last decimal, if the numbers were rounded before they were kept."""
    finite = column[abs(column) < 1e6]
    places = next((p for p in range(9) if (finite.round(p) == finite).all()), 0)
    return 0.5 * 10.0**-places if places and len(set(finite[:9])) > 1 else 1e-300


def as_array(name: str, value: Any) -> Array:
    """Numbers from an array, a tensor, or lists of them such as [(w, b), …]."""
    try:
        array = np.atleast_1d(np.array(_plain(value), dtype=float))
    except (TypeError, ValueError, OverflowError, RecursionError):
        raise InputError("check.not_numbers", name=name) from None
    if array.size == 0:
        raise InputError("check.not_numbers", name=name)
    return array


def _plain(value: Any, depth: int = 0) -> Any:
    if isinstance(value, list | tuple):
        items = [_plain(item, depth + 1) for item in value]
        return np.concatenate([np.ravel(item) for item in items]) if depth == 1 else items
    return value.tolist() if hasattr(value, "detach") else value
