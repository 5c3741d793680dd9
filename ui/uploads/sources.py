"""Where a table comes from: a sample that all visitors share, or a file that one has brought."""

import re
import zlib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd

from core import fitting
from core.fitting.data.columns import as_classes, class_key, read_column
from core.fitting.data.suggestion import Suggestion
from core.fitting.samples.datasets import DATASETS
from core.knobs import shown
from core.runtime.lazy import lazy
from core.runtime.memory import Share
from core.tables import Table, read_number

from ..settings.kinds import ANY_NUMBER, Choice, SettingError
from ..texts import t
from ..texts.names import Namer, built_in, short

SAMPLES = ("houses", "exam", "harvest", "boston")
_LONGEST_NUMBER = 100  # characters


@dataclass(frozen=True)
class Outline:
    """All that an address says of a visitor's table."""

    width: int
    names: str = ""  # a short checksum of them, if the file gave its columns names

    def fits(self, other: "Outline") -> bool:
        return self.width == other.width and self.names in ("", other.names)


class OutlineKind:
    """`3`, or `3:9f2c`."""

    def read(self, text: str) -> Outline:
        if not (parts := re.fullmatch("([0-9]{1,5})(?::([0-9a-f]{4}))?", text)):
            raise SettingError("setting.whole", value=shown(text))
        return Outline(int(parts[1]), parts[2] or "")

    def write(self, outline: Outline) -> str:
        return f"{outline.width}:{outline.names}".rstrip(":")


@dataclass(frozen=True, eq=False)
class Source:
    """A table. Settings give its columns by number, from 1, so that any name is safe in them."""

    frame: pd.DataFrame
    sample: str = ""
    table: Table | None = None  # how it was read, if it is a visitor's own
    file_name: str = ""  # empty if it was pasted
    shares: dict[str, Share] = field(default_factory=dict)  # of the memory; a sample has none
    _suggestions: dict[int | None, Suggestion] = field(default_factory=dict)
    _classes: dict[int, tuple[str, ...]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        if self.sample:
            return t(f"dataset.{self.sample}.name")
        return short(self.file_name) or t("upload.ways.pasted")

    @property
    def columns_key(self) -> object:
        """Equal for readings of one file in which a column's number means the same column."""
        if not self.table:
            return self.sample
        return self.shares["file"], self.table.sheet, self.frame.shape[1]

    @lazy
    def outline(self) -> Outline:
        keys = ascii([class_key(str(name)) for name in self.names]).encode()
        named = self.table and self.table.header
        return Outline(len(self.names), f"{zlib.crc32(keys) % 2**16:04x}" if named else "")

    @lazy
    def checksum(self) -> int:
        """Tells it from another table with the same columns."""
        some = self.frame.iloc[:: 1 + len(self.frame) // 1000]
        return zlib.crc32(some.to_csv(index=False).encode(errors="replace"), len(self.frame))

    def reserve(self, purpose: str, size: int) -> None:
        """Book `size` bytes in place of the last ones for `purpose`, for as long as it lives."""
        if self.shares:
            self.shares.setdefault(purpose, Share(self.shares["file"].visitor)).resize(size)

    @property
    def names(self) -> list[str]:
        return self.frame.columns.tolist()

    def name(self, column: int) -> str:
        if column > self.frame.shape[1]:
            raise SettingError("setting.range", value=column, low=1, high=self.frame.shape[1])
        return str(self.frame.columns[column - 1])

    @property
    def spoken(self) -> Namer:
        """Words a column, class or term. Those of a sample are in the visitor's language."""
        return built_in if self.sample else str

    def label(self, name: Any, most: int = 40) -> str:
        return short(self.spoken(name), most)

    def numbers(self, names: list[Any]) -> tuple[int, ...]:
        return tuple((self.frame.columns.get_indexer(pd.Index(names)) + 1).tolist())

    def line(self, position: Any) -> Any:
        """The number by which the visitor knows a row: its line in the file."""
        return self.frame.index[position] if self.table else position + 1

    def read_number(self, text: str) -> float:
        """A typed number, read as the table's own cells were: "1,525", "10%", "$99.50"."""
        value = read_number(text[: _LONGEST_NUMBER + 1], self._decimal)
        if value is None or len(text) > _LONGEST_NUMBER:
            raise SettingError("setting.number", value=shown(text))
        return value

    def write_number(self, value: float) -> str:
        return ANY_NUMBER.write(value).replace(".", self._decimal)

    @property
    def _decimal(self) -> str:
        return self.table.decimal if self.table else "."

    def suggestion(self, target: int | None = None) -> Suggestion:
        if target not in self._suggestions:
            found = fitting.suggest(self.frame, target and self.name(target))
            self._suggestions[target] = self._suggestions[self.numbers([found.target])[0]] = found
        return self._suggestions[target]

    def classes(self, column: int) -> tuple[str, ...]:
        if column not in self._classes:
            self._classes[column] = as_classes(read_column(self.frame, self.name(column))).classes
        return self._classes[column]


@cache
def sample(name: str) -> Source:
    return Source(DATASETS[name].frame, name)


class SourceKind:
    """Only a sample can be spelled: a visitor's file reaches no address."""

    def read(self, text: str) -> Source:
        return sample(Choice(SAMPLES).read(text))

    def write(self, source: Source) -> str:
        return source.sample
