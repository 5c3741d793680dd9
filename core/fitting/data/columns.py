"""Reading the columns of any ordinary frame as numbers or as classes."""

import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import InputError
from ...runtime.lazy import lazy

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

MAX_CLASSES = 50
MOSTLY = 0.8  # a text column counts as numbers when this share of its cells are numbers
YES = ("1", "true", "yes", "y", "是", "pass", "positive", "good", "好", "有")
INITIALS = {"y": "yes", "n": "no", "t": "true", "f": "false"}


@dataclass(frozen=True, eq=False)
class Column:
    """One column: numbers (NaN where missing), or positions in `classes` (−1 where missing)."""

    label: Hashable
    kind: str  # "numbers", "classes", "date" or "text" (too many different values)
    values: NDArray[Any]
    classes: tuple[str, ...] = ()
    merged: tuple[tuple[str, str], ...] = ()  # each other spelling, and the class that it joined

    @property
    def name(self) -> str:
        return str(self.label)

    def missing(self) -> NDArray[np.bool_]:
        return ~np.isfinite(self.values) if self.kind == "numbers" else self.values < 0

    @lazy
    def has_gaps(self) -> bool:
        return bool(np.count_nonzero(self.missing()))


def class_name(value: Any) -> str:
    """A cell as a label: 1.0 and " 1" are both "1"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    return str(value).strip()


def class_key(name: str) -> str:
    """What is left of a label without its case, width, spacing and Unicode form."""
    # Folding every compatibility form would go too far, and make 102 of 10².
    narrow = (
        "".join(
            unicodedata.normalize("NFKC", letter)
            if unicodedata.east_asian_width(letter) in "FH"
            else letter
            for letter in name
        )
        if not name.isascii()
        else name
    )
    return " ".join(unicodedata.normalize("NFC", narrow.casefold()).split())


def check_frame(frame: Any) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise InputError("fit.not_a_frame", found=type(frame).__name__)


def locate(frame: pd.DataFrame, label: Any) -> int:
    """The position of the one column that has this label."""
    if not pd.api.types.is_hashable(label) or label not in frame.columns:
        known = ", ".join(str(name) for name in frame.columns[:20])
        raise InputError("fit.no_column", name=str(label), known=known)
    position = frame.columns.get_loc(label)
    if not isinstance(position, int | np.integer):
        raise InputError("fit.ambiguous_column", name=str(label))
    return int(position)


def read_column(frame: pd.DataFrame, label: Hashable) -> Column:
    cells = _cells(frame, label)
    dtype = cells.dtype
    if dtype.kind in "Mm" or isinstance(dtype, pd.PeriodDtype):
        return Column(label, "date", np.empty(0))
    if dtype.kind in "biuf":
        # Plain NumPy columns are used where they lie: a large table is not copied.
        plain = isinstance(dtype, np.dtype)
        values = np.asarray(cells.values) if plain else cells.to_numpy(np.float64, na_value=np.nan)
        return Column(label, "numbers", values)
    codes, distinct = _factorize(cells)
    if pd.api.types.infer_dtype(distinct) in ("date", "datetime"):
        return Column(label, "date", np.empty(0))
    if not isinstance(dtype, pd.CategoricalDtype) and _begins_with_numbers(distinct):
        numbers = as_numbers(distinct)[codes]
        if np.isfinite(numbers).sum() >= MOSTLY * (codes >= 0).sum() > 0:
            return Column(label, "numbers", numbers)
    if len(distinct) > 10 * MAX_CLASSES:  # too many, however their spellings merge
        return Column(label, "text", codes)
    return _merge_spellings(label, codes, distinct)


def as_numbers(distinct: pd.Index) -> Array:
    """The values as numbers, and then one NaN, which is where the code −1 points."""
    numbers = pd.to_numeric(pd.Series(distinct.astype(object)), errors="coerce")
    if numbers.dtype.kind == "c":
        return np.full(len(distinct) + 1, np.nan)
    return np.append(numbers.to_numpy(np.float64, na_value=np.nan), np.nan)


def as_classes(column: Column) -> Column:
    """The column with each different number as a class of its own."""
    if column.kind != "numbers":
        return column
    codes, distinct = pd.factorize(np.where(column.missing(), np.nan, column.values), sort=True)
    if len(distinct) > MAX_CLASSES:
        return Column(column.label, "text", codes)
    spell = bool if column.values.dtype.kind == "b" else class_name
    return Column(column.label, "classes", codes, tuple(str(spell(value)) for value in distinct))


def read_like(frame: pd.DataFrame, model: Column) -> Column:
    """The same column of another frame, read in the same way. An unknown class is refused."""
    cells = _cells(frame, model.label)
    if model.kind == "numbers" and cells.dtype.kind in "biuf":
        return read_column(frame, model.label)
    codes, distinct = _factorize(cells)
    if model.kind == "numbers":
        return Column(model.label, "numbers", as_numbers(distinct)[codes])
    positions = [position_of(v, model) if class_name(v) else -1 for v in distinct]
    return Column(model.label, "classes", np.array([*positions, -1])[codes], model.classes)


def position_of(value: Any, column: Column) -> int:
    """Which of the column's classes this is, however it is spelt."""
    keys = [class_key(name) for name in column.classes]
    key = class_key(class_name(value))
    as_digit = {"true": "1", "false": "0", "1": "true", "0": "false"}.get(key)
    for spelling in (
        key,
        as_digit,
        INITIALS.get(key),
        key[0] if key in INITIALS.values() else None,
    ):
        if spelling in keys:
            return keys.index(spelling)
    known = ", ".join(column.classes)
    raise InputError("fit.no_class", name=column.name, value=class_name(value), known=known)


def likely_positive(classes: Sequence[str]) -> str:
    """The class that a person would call "yes"."""
    keys = [class_key(name) for name in classes]
    for name, key in zip(classes, keys, strict=True):
        negated = any(no + key in keys for no in ("not ", "no ", "non-", "un", "不", "未", "非"))
        if key in YES or negated:
            return name
    return classes[-1]


def _cells(frame: pd.DataFrame, label: Hashable) -> pd.Series:
    locate(frame, label)
    return frame[label]


def _factorize(cells: pd.Series) -> tuple[Indices, pd.Index]:
    try:
        return pd.factorize(cells)
    except TypeError:
        raise InputError("fit.nested_cells", name=str(cells.name)) from None


def _begins_with_numbers(distinct: pd.Index) -> bool:
    """A quick look, which spares parsing a million names."""
    return bool(np.isfinite(as_numbers(distinct[:100])).any())


def _merge_spellings(label: Hashable, codes: Indices, distinct: pd.Index) -> Column:
    """Labels with one `class_key` are one class, spelt as first seen. So are Y and Yes."""
    names = [class_name(value) for value in distinct]
    keys = [class_key(name) for name in names]
    spelling = {key: name for key, name in zip(keys[::-1], names[::-1], strict=True) if key}
    short = {initial: word for initial, word in INITIALS.items() if word in spelling}
    position = {key: i for i, key in enumerate(sorted(spelling.keys() - short.keys()))}
    places = [position.get(short.get(key, key), -1) for key in keys]
    classes = tuple(spelling[key] for key in position)
    others = {name: classes[i] for name, i in zip(names, places, strict=True) if i >= 0}
    merged = tuple(pair for pair in others.items() if pair[0] != pair[1])
    kind = "classes" if len(classes) <= MAX_CLASSES else "text"
    return Column(label, kind, np.array([*places, -1], np.int16)[codes], classes, merged)
