"""The one exception with which `core` refuses an input."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def refusals() -> dict[str, str]:
    """The English wording of every refusal, by kind: `empty` in table.toml is `table.empty`."""
    return {
        f"{file.stem}.{name}": text
        for file in sorted((Path(__file__).parent / "refusals").glob("*.toml"))
        for name, text in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


class InputError(ValueError):
    """A refusal. `str()` names the cause in English; `kind` and `figures` let a page translate."""

    def __init__(self, kind: str, /, **figures: Any) -> None:
        super().__init__(kind)
        self.kind = kind
        self.figures = figures

    def __str__(self) -> str:
        return refusals()[self.kind].format(**self.figures)
