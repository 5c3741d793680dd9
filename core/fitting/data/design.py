"""From a frame to the design matrix: which rows, which terms, and the one pass over them."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...findings import Finding, Remedy
from ...runtime.lazy import lazy
from ..models.kinds import Model
from .columns import Array, Column, Indices, read_column, read_like
from .condensing import by_products, by_qr, in_blocks, on_columns, on_each, products_on_each
from .rows import complete_rows, split
from .scaling import Scaler
from .targets import encode_target, levels_in, read_target
from .terms import Term, as_slice, count_products, factors_of, gather, powers, products, summarise

MAX_TERMS = 600
MAX_WEIGHTS = 1000  # of all the classes together
MAX_CELLS = 60_000_000
MAX_CLASSIFIER_WORK = 10**10  # rows × weights², the cost of each step towards the exact answer
LARGEST = 1e100  # the square of a value, summed over the rows, must still be a number
MANY_CELLS = 20_000  # from here on the quicker way of condensing is worth a try
REPEATS = 1e-6  # what a class adds to others is rounding below this; one row's worth is about 1
EPSILON = float(np.finfo(float).eps)


class Design:
    """A table as a model sees it: columns [1, terms…, target], and those condensed to a few rows.

    From the condensed rows, means, deviations, squared errors and their gradients cost nothing
    per row of the table.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        target: Hashable,
        features: Sequence[Hashable],
        model: Model,
        tick: Callable[[], None],
        *,
        positive: Any,
        degree: int,
        cross_terms: bool,
        fill_gaps: bool,
        test_share: float,
        seed: int,
        skip_rows: Sequence[int],
    ) -> None:
        """`tick` is called now and then while the work goes on."""
        # While this shallow copy lives, pandas copies a column before anyone can edit it.
        self.frame = frame = frame.copy(deep=False)
        self.features, self.model = list(features), model
        self.findings: list[Finding] = []
        self.columns_left_out: dict[Hashable, str] = {}
        self._fills: dict[Hashable, Any] = {}
        outcome, columns = read_target(frame, target, model), []
        for column in on_columns(partial(read_column, frame), features, len(frame)):
            columns.append(column)
            tick()
        usable = self._usable(columns)
        self.findings += [_spellings(column) for column in (outcome, *usable) if column.merged]
        self._needed = [outcome] if fill_gaps else [outcome, *usable]
        self.used, about = complete_rows(outcome, self._needed[1:], skip_rows)
        self.findings += about
        self.train, self.test = split(self.used, test_share, seed)
        if fill_gaps:
            filled = {column: self._with_gaps_filled(column) for column in usable}
            columns, usable = [filled.get(c, c) for c in columns], list(filled.values())
        self.levels = {c.label: levels_in(c, self.used) for c in usable if c.kind == "classes"}
        self.target, self.labels, about = encode_target(
            outcome, model, positive, self.train, self.test
        )
        self.findings += about
        self.outputs = len(self.labels) if model.per_class else 1

        self.all_terms = self._expand(columns, degree, cross_terms)
        self.terms = [t for t in self.all_terms if t.column.label not in self.columns_left_out]
        self._check_size(len(self.terms))
        self.low, self.high, self.mean = summarise([*self.terms, self.target], self.train)
        self._keep(self._varying(usable))
        self._check_magnitudes()
        self.condensed = self._condense(self.train, tick)
        if not (kept := self._unrepeated()).all():
            self._keep(kept)
            self.condensed = by_qr([self.condensed[:, kept].T], int(kept.sum()))
        self.test_condensed = self._condense(self.test if model.quadratic else self.test[:0], tick)

    def scaler(self, scaling: str) -> Scaler:
        """The scaling, learnt from the training rows only."""
        if scaling == "minmax":
            return replace(self.centred, centre=self.low).with_raw_ends()
        return self.raw if scaling == "none" else self._standard

    @lazy
    def _standard(self) -> Scaler:
        per_row = self.condensed / self.condensed[0, 0]
        deviation = np.linalg.norm(per_row[1:], axis=0)
        deviation[deviation < 1e-14] = 1.0  # a power that is constant, as (±1)² is
        return replace(self.centred, shift=per_row[0], scale=deviation).with_raw_ends()

    @lazy
    def one_sided(self) -> tuple[Term, Indices] | None:
        """The smallest class of a category in which some class of the target never turns up.

        A classifier can grow ever surer of that at no cost. With it come its training rows.
        """
        where, found = as_slice(self.train), []
        for column in dict.fromkeys(term.column for term in self.terms if term.level is not None):
            pairs = column.values[where] * np.intp(len(self.labels))
            pairs += self.target.values(where).astype(np.intp)
            counts = np.bincount(pairs, minlength=len(column.classes) * len(self.labels))
            for level, each in enumerate(counts.reshape(len(column.classes), -1)):
                if each.any() and not each.all():
                    found.append((each.sum(), Term(column, level)))
        if not found:
            return None
        _, term = min(found, key=lambda pair: pair[0])
        return term, self.train[term.values(where) == 1]

    def gaps(self, rows: Indices) -> dict[str, np.ndarray]:
        """For each column that a row needs in order to be used, which of these rows lack it."""
        return {column.name: column.missing()[rows] for column in self._needed}

    def matrix(self, rows: Indices, scaler: Scaler) -> Array:
        """The scaled design of these rows in one piece, a row of the table in each row."""
        matrix = np.empty((len(rows), len(self.terms) + 2))

        def fill(pair: tuple[Array, Indices]) -> None:
            pair[0][:] = self._block(pair[1], scaler).T

        list(on_each(fill, zip(self._parts(matrix), self._parts(rows), strict=True)))
        return matrix

    def combine(self, rows: Indices, scaler: Scaler, weights: Array) -> Array:
        """`weights` (…, columns) times the scaled design of each row, without building that."""
        weights = weights @ self.centred.to(scaler).T
        parts = (weights @ self._block(part, self.centred) for part in self._parts(rows))
        return np.concatenate([np.empty((*weights.shape[:-1], 0)), *parts], axis=-1)

    def basis(self, new: pd.DataFrame | Mapping[Any, Any], scaler: Scaler) -> Array:
        """[1, terms…] for new rows. NaN where one lacks a value, or has a class never used."""
        frame = _as_frame(new)
        fresh = {c: read_like(frame, c) for c in dict.fromkeys(term.column for term in self.terms)}
        if self._fills:
            fresh = {old: _filled(column, self._fills[old.label]) for old, column in fresh.items()}
        terms = [replace(term, column=fresh[term.column]) for term in self.terms]
        block = np.vstack([gather(terms, np.arange(len(frame))), np.zeros(len(frame))])
        for column in fresh.values():
            seen = self.levels.get(column.label)
            block[:, column.missing() if seen is None else ~np.isin(column.values, seen)] = np.nan
        with np.errstate(over="ignore", invalid="ignore"):
            return scaler.apply(block)[:-1].T

    def _leave_out(self, column: Column, reason: str) -> None:
        self.columns_left_out[column.label] = reason
        self.findings.append(Finding(f"fit.{reason}_column", {"name": column.name}))

    def _usable(self, columns: list[Column]) -> list[Column]:
        """Asked before rows are dropped, so that the gaps of a useless column cost no rows."""
        for column in columns:
            if column.kind in ("date", "text"):
                self._leave_out(column, column.kind)
            elif column.has_gaps:
                present = column.values[~column.missing()]
                if len(present) == 0 or present.min() == present.max():
                    self._leave_out(column, "constant" if len(present) else "empty")
        reasons = [self.columns_left_out.get(column.label) for column in columns]
        if set(reasons) <= {"date", "text", "empty"}:
            raise InputError(f"fit.only_{reasons[0]}", name=columns[0].name)
        return [column for column, reason in zip(columns, reasons, strict=True) if not reason]

    def _with_gaps_filled(self, column: Column) -> Column:
        """A gap takes the training rows' median, or their commonest class."""
        gaps = column.missing()
        known = self.train[~gaps[self.train]]
        cells = column.values[known if len(known) else ~gaps]
        numeric = column.kind == "numbers"
        fill = float(np.median(cells)) if numeric else int(np.bincount(cells).argmax())
        self._fills[column.label] = fill
        if count := int(gaps[self.used].sum()):
            figures = {"name": column.name, "total": len(self.used), "count": count}
            figures["value"] = fill if numeric else column.classes[int(fill)]
            leave_out = Remedy("fit.leave_gaps_out", {"fill_gaps": False})
            self.findings.append(Finding(f"fit.filled_{column.kind}", figures, (leave_out,)))
        return _filled(column, fill)

    def _expand(self, columns: list[Column], degree: int, cross_terms: bool) -> list[Term]:
        terms, highest = [], {}
        for column in columns:
            if column.label in self.columns_left_out:
                terms.append(Term(column))
            elif column.kind == "classes":
                # The first class that training sees is the baseline: the intercept stands for it.
                seen = self.levels[column.label]
                baseline = (levels_in(column, self.train) if len(self.test) else seen)[0]
                levels = [level for level in seen if level != baseline]
                terms += [Term(column, level) for level in levels] or [Term(column)]
            else:  # the powers of a column with two values would only repeat it
                plain = degree == 1 or _has_two_values(column.values[as_slice(self.train)])
                highest[column] = 1 if plain else degree
                terms += powers(column, 1 if cross_terms else highest[column])
        if not cross_terms:
            return terms
        self._check_size(len(terms) + count_products(highest, degree))
        return terms + products(highest, degree)

    def _check_size(self, terms: int) -> None:
        rows = len(self.used)
        if terms > MAX_TERMS:
            raise InputError("fit.too_many_terms", count=terms, limit=MAX_TERMS)
        if rows * terms > MAX_CELLS:
            raise InputError("fit.too_many_cells", rows=rows, terms=terms, limit=MAX_CELLS)
        most = min(math.isqrt(MAX_CLASSIFIER_WORK // rows), MAX_WEIGHTS - self.outputs)
        if self.model.classifies and terms > (limit := most // self.outputs):
            sizes = {"rows": rows, "terms": terms, "classes": len(self.labels), "limit": limit}
            raise InputError(f"fit.too_wide_for_{self.model.name}", **sizes)

    def _varying(self, usable: list[Column]) -> np.ndarray:
        """False for a term that is constant in training, or is a product with such a column."""
        varies = self.high - self.low > 4 * EPSILON * np.maximum(abs(self.low), abs(self.high))
        self._spread = np.where(varies, self.high - self.low, 1.0)
        self.mean = np.where(varies, self.mean, self.low)
        self.mean[0] = 0.0
        in_model = {term.column for term, ok in zip(self.terms, varies[1:], strict=False) if ok}
        for column in usable:
            if column not in in_model:
                self._leave_out(column, "constant")
        varies[1:-1] &= np.array([in_model.issuperset(term.others) for term in self.terms], bool)
        varies[[0, -1]] = True
        return varies

    def _keep(self, kept: np.ndarray) -> None:
        """Go on with only these columns of the design."""
        self.terms = [term for term, ok in zip(self.terms, kept[1:], strict=False) if ok]
        self.low, self.high, self.mean = self.low[kept], self.high[kept], self.mean[kept]
        self._spread = self._spread[kept]
        self.raw = Scaler.raw(factors_of(self.terms))
        self.centred = replace(self.raw, centre=self.mean, spread=self._spread)

    def _unrepeated(self) -> np.ndarray:
        """False for a class that earlier categories give away, in a category that adds others.

        "No internet" under Support repeats "No" under Internet, and the rest of Support is news.
        """
        kept, spanned = np.ones(len(self.condensed), bool), np.eye(len(self.condensed), 1)
        classes = [
            (j, term) for j, term in enumerate(self.terms, start=1) if term.level is not None
        ]
        for j, _ in classes:
            new = self.condensed[:, j] - spanned @ (self.condensed[:, j] @ spanned)
            kept[j] = (length := np.linalg.norm(new)) > REPEATS
            spanned = np.column_stack([spanned, new / length]) if kept[j] else spanned
        adds = {term.column for j, term in classes if kept[j]}
        for j, term in classes:
            kept[j] |= term.column not in adds
            if not kept[j]:
                self.findings.append(Finding("fit.repeated_class", {"name": term.name}))
        return kept

    def _check_magnitudes(self) -> None:
        for j, term in enumerate([*self.terms, self.target], start=1):
            limit = LARGEST ** (1 / term.power)
            if not (max(-self.low[j], self.high[j]) <= limit and self._spread[j] >= 1 / limit):
                raise InputError("fit.extreme", name=term.column.name, low=1 / limit, high=limit)

    def _parts(self, rows: Any) -> Iterator[Any]:
        return in_blocks(rows, len(self.terms) + 2)

    def _block(self, rows: Indices, scaler: Scaler) -> Array:
        """The scaled design of a few thousand rows, on its side."""
        return scaler.apply(gather([*self.terms, self.target], rows))

    def _condense(self, rows: Indices, tick: Callable[[], None]) -> Array:
        def each(work: Callable[[Array], Array], apply: Any) -> Iterator[Array]:
            for done in apply(
                lambda part: work(self._block(part, self.centred)), self._parts(rows)
            ):
                yield done
                tick()

        width = len(self.terms) + 2
        tall = len(rows) > max(20 * width, MANY_CELLS // width)
        found = by_products(lambda f: np.asarray(sum(each(f, products_on_each)))) if tall else None
        return by_qr(each(np.asarray, map), width) if found is None else found


def _spellings(column: Column) -> Finding:
    written, taken = column.merged[0]
    return Finding("fit.spellings", {"name": column.name, "written": written, "taken": taken})


def _filled(column: Column, fill: Any) -> Column:
    if not column.has_gaps:
        return column
    return replace(column, values=np.where(column.missing(), fill, column.values))


def _has_two_values(values: Array) -> bool:
    return bool(((values == values.min()) | (values == values.max())).all())


def _as_frame(new: Any) -> pd.DataFrame:
    if isinstance(new, pd.DataFrame):
        return new
    if not isinstance(new, Mapping):
        raise InputError("fit.not_a_frame", found=type(new).__name__)
    try:
        single = all(np.ndim(value) == 0 for value in new.values())
        return pd.DataFrame(dict(new), index=[0] if single else None)
    except ValueError:
        raise InputError("fit.ragged") from None
