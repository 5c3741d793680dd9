"""The catalogue of visible text. A language is a folder of TOML files in `locales`.

A text has blanks for its figures:

    {loss}                      to four digits
    {rate:exact}                every digit, so that it can be typed back in
    {rate:set}                  the same, unless it was computed and has over twelve
    {most:down}, {least:up}     rounded only that way
    {shrink:ratio}              reads 1 only if it is 1
    {low:apart} to {high:apart} with enough digits to differ from each other
    {steps|# step|# steps}      the first form for 1, else the second; # is the figure
"""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import cache, lru_cache
from numbers import Real
from pathlib import Path
from typing import Any

from core.errors import InputError, refusals

from . import notation, numbers
from .numbers import number as number

_LOCALES = Path(__file__).parent / "locales"
_BLANK = re.compile(r"( ?)\{(\w+)(?::(\w+))?(?:\|([^|{}]*)\|([^|{}]*))?\}( ?)")
_HAN = re.compile("[一-鿿]")
_STYLES: dict[str, Callable[[Any], str]] = {
    "near": number,
    "exact": numbers.exact,
    "set": numbers.as_set,
    "down": numbers.down,
    "up": numbers.up,
    "ratio": numbers.ratio,
}
# Figures of these names mean the same in every text, so their blanks need not say how to round.
_USUAL_STYLES = {
    "lr": "set",
    "limit": "down",
    "scaled_limit": "down",
    "safe": "down",
    "needed": "up",
    "growth": "ratio",
    "factor": "ratio",
}

LANGUAGES = tuple(sorted(folder.name for folder in _LOCALES.iterdir() if folder.is_dir()))

language: ContextVar[str] = ContextVar("language", default="en")


@cache
def catalogue(code: str) -> dict[str, str]:
    """Every text of one language, by dotted key. `core` words its own refusals in English."""
    texts = {f"error.{kind}": text for kind, text in refusals().items()} if code == "en" else {}
    for file in sorted((_LOCALES / code).glob("*.toml")):
        texts.update(_flatten(tomllib.loads(file.read_text(encoding="utf-8"))))
    return texts


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


@lru_cache(maxsize=32)
def _texts(code: str, names: notation.Notation) -> dict[str, str]:
    return names.applied(catalogue("en") | catalogue(code))


def t(key: str, /, **figures: Any) -> str:
    """A text in the visitor's language. A blank with no figure is left for the player to fill."""
    template = _texts(language.get(), notation.current.get())[key]

    def filled(blank: re.Match[str]) -> str:
        before, name, style, one, several, after = blank.groups()
        if name not in figures:
            return blank[0]
        if style == "apart":
            compared = [other[1] for other in _BLANK.findall(template) if other[2] == style]
            figure = numbers.apart([figures[other] for other in compared])[compared.index(name)]
        else:
            figure = spoken(figures[name], _STYLES[style or _USUAL_STYLES.get(name, "near")])
        if one is not None:
            figure = (one if figure == "1" else several).replace("#", figure)
        # Chinese sets a space around Latin letters and digits, but none between its own words.
        if _HAN.match(figure[:1]) and _HAN.match(template[blank.start() - 1 : blank.start()]):
            before = ""
        if _HAN.match(figure[-1:]) and _HAN.match(template[blank.end() : blank.end() + 1]):
            after = ""
        return before + figure + after

    return _BLANK.sub(filled, template) if figures else template


def joined(sentences: Iterable[str]) -> str:
    """Sentences as one paragraph. After Chinese punctuation there is no space."""
    return re.sub(r"(?<=[。！？：；]) ", "", " ".join(filter(None, sentences)))


def section(prefix: str) -> dict[str, str]:
    """All texts under `prefix`, by the rest of their key."""
    return _section(language.get(), notation.current.get(), f"{prefix}.")


@lru_cache(maxsize=512)
def _section(code: str, names: notation.Notation, prefix: str) -> dict[str, str]:
    texts = _texts(code, names)
    return {key.removeprefix(prefix): texts[key] for key in texts if key.startswith(prefix)}


def refusal(error: InputError) -> str:
    """What was refused, and why."""
    return t(f"error.{error.kind}", **error.figures)


def spoken(figure: Any, style: Callable[[Any], str] = number) -> str:
    """A figure as it reads in a sentence."""
    if isinstance(figure, str):
        return figure
    if isinstance(figure, Real):
        return style(figure)
    if hasattr(figure, "__iter__"):
        return ", ".join(spoken(item, style) for item in figure)
    return str(figure)


def markdown(text: str) -> str:
    """`text`, safe for the Streamlit elements that read Markdown: labels, alerts, captions."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
    # Addresses and :directives are found after escapes are undone; a word joiner breaks them up.
    return re.sub(r"(\\[:@]|www)", "\\1\u2060", escaped, flags=re.IGNORECASE)
