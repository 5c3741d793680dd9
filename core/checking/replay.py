"""Replaying a loop, right or wrong, for many rates and starts at once. Plain NumPy: no compiler."""

from dataclasses import dataclass, field
from math import comb

import numpy as np

from ..runtime.lazy import lazy
from .models import Model, Rows
from .printout import Array
from .records import Steps
from .slips import RIGHT, SLIPS, Form, Loss, Slip

# Work is counted, not timed, so that a check gives the same answer on a busy machine.
# The unit is at most a nanosecond.
MOST_WORK = 2e9  # for a search's replays, and as much again for fitting starts
ONE_REPLAY = 5e8
CALL = 12_000  # one update's calls into NumPy
CELL = 5  # one row's prediction

LONGEST_LEAP = 64  # steps; a longer one would magnify float64's rounding past FINEST_LEAP
FINEST_LEAP = 1e-8
_DIFFERENCES = np.array([[(-1.0) ** (n - k) * comb(n, k) for k in range(5)] for n in range(5)])
_CHOOSE = np.array([[float(comb(n, k)) for k in range(5)] for n in range(LONGEST_LEAP + 1)])


class TooLong(Exception):
    """This replay would take more than its share of the work that is left."""


@dataclass
class Work:
    left: float = 3 * ONE_REPLAY

    def spend(self, amount: float) -> None:
        if amount > self.left * 0.6:
            raise TooLong
        self.left -= amount


@dataclass(frozen=True, eq=False)
class Loop:
    """A guess at the learner's code, short of its numbers: rate, start and the loss's factor."""

    model: Model
    name: str  # of the slip; "" for a right loop
    form: Form
    batch: int = 0  # rows to an update, taken in order; 0 for all
    counts_updates: bool = False  # whether its steps are updates, where they might be epochs
    work: Work = field(default_factory=Work)
    leeway: float = 0.0  # how far a score may be off, so that a smooth run may skip steps

    @property
    def slip(self) -> Slip:
        return SLIPS.get(self.name, RIGHT)

    @property
    def is_affine(self) -> bool:
        return self.model.kind == "linear" and self.form.affine and not self.counts_updates

    @property
    def leaps(self) -> bool:
        smooth = self.model.kind == "logistic" and self.form.affine and not self.batch
        return smooth and self.leeway > FINEST_LEAP

    @lazy
    def parts(self) -> list:
        """What each update of an epoch sees."""
        if not self.batch or not isinstance(self.model, Rows):
            return [self.model]
        self.work.spend(self.model.count // self.batch * CALL)
        return self.model.batches(self.batch)

    @property
    def most_steps(self) -> float:
        """How far it is worth replaying."""
        if self.is_affine:
            return np.inf
        updates = 1 if self.counts_updates else len(self.parts)
        return ONE_REPLAY / (updates * (CALL + self._cost_of(2, self.parts[0])))

    def first_state(self, starts: Array) -> Array:
        """The weights, then the memory."""
        return np.concatenate([starts, starts * (self.form.memory == "start")], axis=-1)

    def states(self, first: Array, rates: Array, steps: Steps) -> Array:
        """(steps, rates, starts, state) from `first`, (rates, starts, state). Steps ascend."""
        if self.is_affine:
            return with_one(first) @ self.maps(rates, steps)
        size, parts, step = self.model.size, self.parts, self.form.step
        updates = steps if self.counts_updates else steps * len(parts)
        flat = first.reshape(-1, 2 * size)
        theta, memory = flat[:, :size], flat[:, size:]
        rate = np.repeat(rates, first.shape[1])[:, None]
        cost = CALL + self._cost_of(len(flat), parts[0])
        cost *= size if self.name == "not_simultaneous" else 1
        if self.leaps:
            return self._leaping(flat, rate, steps, cost).reshape(len(steps), *first.shape)
        states, done = np.empty((len(steps), *flat.shape)), 0
        self.work.spend(cost * min(updates[-1], 64))
        for row, until in enumerate(updates.tolist()):
            while done < until:
                before = theta
                theta, memory = step(parts[done % len(parts)], theta, memory, rate)
                done += 1
                if done == 64:  # many a wrong loop has stuck or overflowed by now
                    stuck = (theta == before).all(1) & (len(parts) == 1 and not self.form.memory)
                    if (stuck | ~np.isfinite(theta).any(1)).all():
                        done = updates[-1]
                    self.work.spend(cost * (updates[-1] - done))
            states[row, :, :size], states[row, :, size:] = theta, memory
        return states.reshape(len(steps), *first.shape)

    def _leaping(self, state: Array, rate: Array, steps: Steps, cost: float) -> Array:
        """Five states in a row give the next many, by Newton's forward differences."""
        assert isinstance(self.model, Rows)
        size, found = self.model.size, np.empty((len(steps), *state.shape))
        done, row, count = 0, 0, 4
        while row < len(steps):
            count = max(4, min(count, steps[-1] - done))
            self.work.spend(cost * count + 4 * CALL)
            near = np.empty((count + 1, *state.shape))
            near[0], pair = state, (state[:, :size], state[:, size:])
            for each in near[1:]:
                pair = each[:, :size], each[:, size:] = self.form.step(self.model, *pair, rate)
            differences = _DIFFERENCES @ near[-5:].reshape(5, -1)
            moves = abs(differences.reshape(5, *state.shape)[..., :size]) @ self.model.reach
            # No score may leap over the sigmoid's bend, of which its flat ends give no warning.
            span = np.minimum((24 * self.leeway / moves[4].max()) ** 0.25, 2 / moves[1].max())
            span = int(np.fmax(np.minimum(span, LONGEST_LEAP), 4))
            end = done + count + span - 4
            until = int(np.searchsorted(steps, end, "right"))
            at = np.append(steps[row:until], end) - done
            states, ahead = near[np.minimum(at, count)], at > count
            states[ahead] = (_CHOOSE[at[ahead] - count + 4] @ differences).reshape(-1, *state.shape)
            found[row:until], state = states[:-1], states[-1]
            done, row, count = end, until, 4 if span >= 8 else 4 * count if count < 64 else 64
        return found

    def maps(self, rates: Array, steps: Steps) -> Array:
        """For an affine loop, the matrices that take [state, 1] to the state at each step."""
        size = 2 * self.model.size
        self.work.spend(
            (len(self.parts) + 4) * CALL + len(steps) * len(rates) * (size**3 / 8 + 500)
        )
        # The step's own code is the only definition: read the matrix off what it does to each axis.
        # The axes are long, so that the constant part does not swamp them.
        length = 2.0**40
        axes = np.tile(np.eye(size + 1, size) * length, (len(rates), 1, 1))
        moved = np.concatenate(self._epoch(axes, rates[:, None, None])[:2], axis=-1)
        one = np.zeros((len(rates), size + 1, size + 1))
        one[:, :-1, :-1] = (moved[:, :-1] - moved[:, -1:]) / length
        one[:, -1, :-1], one[:, -1, -1] = moved[:, -1], 1.0
        gaps = np.diff(steps, prepend=0).tolist()
        powers = {gap: np.linalg.matrix_power(one, gap) for gap in set(gaps)}
        maps = np.empty((len(steps), *one.shape))
        maps[0] = powers[gaps[0]]
        for row, gap in enumerate(gaps[1:]):
            np.matmul(maps[row], powers[gap], out=maps[row + 1])
        return maps[..., :-1]

    def losses(self, loss: Loss | str, states: Array, rates: Array) -> Array:
        """A loss at each of `states`, as a sum over the rows.

        A loop over batches may instead print what it met on its way through the epoch that starts
        there: the "running" total, or the "latest" batch's loss.
        """
        size, count = self.model.size, states[..., 0].size
        if isinstance(loss, str):
            self.work.spend(2 * len(self.parts) * (CALL + 8 * self._cost_of(count, self.parts[0])))
            met = self._epoch(states, rates[:, None, None], self.form.losses[0])[2]
            means = [value / part.count for value, part in zip(met, self.parts, strict=True)]
            return self.model.count * (means[-1] if loss == "latest" else np.mean(means, axis=0))
        self.work.spend(CALL + 1.5 * self._cost_of(count, self.model))
        at_once = max(1, 50_000 // (states[0, ..., 0].size * self._rows_read(self.model)))
        blocks = (states[first : first + at_once] for first in range(0, len(states), at_once))
        return np.concatenate([loss(self.model, s[..., :size], s[..., size:]) for s in blocks])

    @property
    def printable_losses(self) -> tuple[Loss | str, ...]:
        on_the_way = ("running", "latest") if self.batch and not self.counts_updates else ()
        return (*self.form.losses, *on_the_way)

    def _epoch(
        self, states: Array, rate: Array, loss: Loss | None = None
    ) -> tuple[Array, Array, list[Array]]:
        theta, memory = np.split(states, 2, axis=-1)
        met = []
        for part in self.parts:
            if loss:
                met.append(loss(part, theta, memory))
            theta, memory = self.form.step(part, theta, memory, rate)
        return theta, memory, met

    def _rows_read(self, model: Model) -> int:
        reduced = model.kind == "linear" and self.name != "squared_residual"
        return min(model.count, model.size + 1) if reduced else model.count

    def _cost_of(self, points: int, model: Model) -> float:
        if model.kind == "function":
            return points * model.size * 2000.0
        return points * self._rows_read(model) * (CELL + model.size / 4)


def with_one(states: Array) -> Array:
    return np.concatenate([states, np.ones((*states.shape[:-1], 1))], axis=-1)
