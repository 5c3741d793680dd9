"""A loss to descend, and all that is known about it before any run."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from ...errors import InputError
from ...knobs import shown
from ...optimizers.table import PLAIN_DESCENT
from ...runtime.lazy import lazy
from ..data.columns import Array
from ..data.design import Design
from .exact import Minimum, find_minimum
from .loss import Loss, choose

SAME_ROWS = ("loss", "scaling", "l2", "l1", "hidden", "activation")  # settings that change no row
Builder = Callable[[Design, Mapping[str, Any]], "Problem"]


class Problem(Loss):
    def __init__(self, design: Design, settings: Mapping[str, Any], build: Builder) -> None:
        """`build` makes the kind of problem that other settings call for."""
        super().__init__(design, settings)
        self._build = build
        self._minimum: Minimum | None = None

    def changed(self, **changes: Any) -> "Problem":
        """The same rows under other settings of `SAME_ROWS`, without encoding them again."""
        for name in changes:
            choose("changed", name, SAME_ROWS)
        other = self._build(self.design, {**self.settings, **changes})
        if (other.scaling, type(other)) == (self.scaling, type(self)) and "rows" in vars(self):
            vars(other)["rows"] = self.rows
        return other

    @property
    def standardised(self) -> "Problem":
        # Remembering itself would make a cycle, and a dropped table would wait for the collector.
        return self if self.scaling == "standard" else self._standardised

    @lazy
    def _standardised(self) -> "Problem":
        return self.changed(scaling="standard")

    @property
    def logistic(self) -> bool:
        return self.model.name == "logistic"

    def name_of(self, component: int) -> str:
        """The term that a component of θ multiplies, after its class if each has its own."""
        output, j = divmod(component, self.width)
        term = self.names[j - 1] if j else "1"
        return f"{self.labels[output]}: {term}" if self.model.per_class else term

    @property
    def classes(self) -> dict[Hashable, tuple[str, ...]]:
        """For each category in the model, the classes that a new row may have."""
        columns = (term.column for term in self.design.terms if term.level is not None)
        return {c.label: tuple(c.classes[i] for i in self.design.levels[c.label]) for c in columns}

    # Its minimum and its curvature.

    def minimum(self, tick: Callable[[], None] = lambda: None) -> Minimum:
        """Found on first use, which for a classifier takes some passes over the rows."""
        if self._minimum is None:
            self._minimum = find_minimum(self, tick)
        return self._minimum

    @property
    def exact(self) -> Array | None:
        """The best θ: the shortest, if many are as good. None if the classes can be separated."""
        return self.minimum().theta

    @property
    def min_loss(self) -> float | None:
        return self.minimum().loss

    @property
    def flattest_at_minimum(self) -> float:
        return self.minimum().flattest

    @property
    def steepest_at_minimum(self) -> float:
        return self.minimum().steepest

    @property
    def unique(self) -> bool:
        """False if some terms repeat one another, so that many sets of weights are as good."""
        return not self.bound.null.size

    @property
    def max_stable_lr(self) -> float:
        """For full-batch gd. A classifier is sure to settle below it, and may above."""
        return PLAIN_DESCENT.stable_rate(self.steepest) or np.inf

    @property
    def condition_number(self) -> float:
        """The steepest curvature over the flattest: infinite, if the answer is not unique."""
        return max(1.0, self.steepest / self.flattest) if self.unique else np.inf

    @lazy
    def steepest_row(self) -> float:
        """The greatest curvature of one row's loss, which is what limits a stochastic step."""
        longest = np.einsum("ij,ij->i", self.rows[:, :-1], self.rows[:, :-1]).max()
        return float(self.weight * self.model.bend * self.count * longest + 2 * self.l2)

    def nearest_minimum(self, theta: Array) -> Array | None:
        if self.exact is None or (self.unique and not self.model.per_class):
            return self.exact
        return theta - self.error(theta)

    def error(self, theta: Array) -> Array:
        """θ minus the closest of the best θ, of which there must be one."""
        assert self.exact is not None
        error, null = self.by_output(self.centred(theta - self.exact)), self.bound.null
        return (error - error @ null @ null.T).reshape(theta.shape)

    # Scaled and original units.

    @lazy
    def to_original(self) -> Array:
        return self.for_each_output(self.design.raw.to(self.scaler)[:-1, :-1])

    @lazy
    def from_original(self) -> Array:
        return self.for_each_output(self.scaler.to(self.design.raw)[:-1, :-1])

    def for_each_output(self, matrix: Array) -> Array:
        """A matrix that acts on one output's weights, made to act on θ."""
        return matrix if self.outputs == 1 else np.kron(np.eye(self.outputs), matrix).astype(float)

    def scaled(self, original: Any) -> Array:
        """θ for each output's intercept and weights in original units, one for each term."""
        each = len(self.design.all_terms) + 1
        try:
            given = np.array(original, dtype=float)
        except (TypeError, ValueError, OverflowError):
            given = np.empty(0)
        shapes = [(self.outputs * each,), *[(self.outputs, each)] * self.model.per_class]
        if given.shape not in shapes or not (abs(given) <= 1e100).all():
            raise InputError("fit.start", count=self.outputs * each, value=shown(original))
        return self.from_original @ given.reshape(-1, each)[:, self._places].ravel()

    def original(self, theta: Array) -> Array:
        """The reverse, for one θ or a path of them."""
        return self.spread_out(self.centred(theta) @ self.to_original.T)

    def spread_out(self, values: Array) -> Array:
        """From a value for each component of θ, one for each term: 0 if that was left out.

        With softmax there is a row of them for each class.
        """
        full = np.zeros((*values.shape[:-1], self.outputs, len(self.design.all_terms) + 1))
        full[..., self._places] = self.by_output(values)
        return full if self.model.per_class else full[..., 0, :]

    def centred(self, theta: Array) -> Array:
        """θ less what all classes have in common, wherever that does not change J."""
        if not self.model.per_class:
            return theta
        weights, free = self.by_output(theta), np.arange(self.width) == 0 if self.l2 else 1
        return (weights - free * weights.mean(axis=-2, keepdims=True)).reshape(theta.shape)

    @lazy
    def _places(self) -> list[int]:
        place = {id(term): i for i, term in enumerate(self.design.all_terms, start=1)}
        return [0, *(place[id(term)] for term in self.design.terms)]
