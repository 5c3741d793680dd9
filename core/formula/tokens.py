"""Splits typed text into numbers, names and signs, each with its place in that text."""

import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ..errors import InputError

CONSTANTS = {"π": math.pi, "e": math.e}

# Each function's least and greatest number of arguments.
FUNCTIONS = {
    **dict.fromkeys(("sin", "cos", "tan", "sec", "csc", "cot", "asin", "acos", "atan"), (1, 1)),
    **dict.fromkeys(("sinh", "cosh", "tanh", "sigmoid", "relu", "abs", "sign"), (1, 1)),
    **dict.fromkeys(("exp", "log2", "log10", "sqrt", "cbrt", "square"), (1, 1)),
    **dict.fromkeys(("min", "max"), (2, math.inf)),
    "log": (1, 2),
    "pow": (2, 2),
}

GREEK = {"alpha": "α", "beta": "β", "theta": "θ", "phi": "φ", "omega": "ω", "pi": "π"}

_ALIASES = GREEK | {
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "ln": "log",
    "lg": "log10",
    "log_2": "log2",
    "log_10": "log10",
    "fabs": "abs",
    "sgn": "sign",
    "minimum": "min",
    "maximum": "max",
    "power": "pow",
}

# Letters that may be run together, as in xy. Any other makes a word a misspelt name: sinn(x).
_JOINABLE = set("abetuvwxyz") | set(GREEK.values())

_LOOKALIKES = str.maketrans("−–—×·⋅∙∗÷∕⁄【】。ˆ∣", "---*****///[].^|")
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿˣʸ"
_ROOTS = {"√": "sqrt", "∛": "cbrt"}

_NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_MODULE = re.compile(r"(numpy|np|math|torch|jnp)\.")
_WORD = re.compile(r"[A-Za-zα-ω][A-Za-zα-ω0-9_]*")
_NAME = re.compile("|".join(sorted([*FUNCTIONS, *_ALIASES], key=len, reverse=True)), re.I | re.A)
_SUBSCRIPT = re.compile(r"_?([0-9]+)|_\{([0-9]+)\}")


class Token(NamedTuple):
    kind: str  # "number", "symbol", "function", "end", or the sign itself
    text: str
    position: int  # counts the typed characters from 1


def tokenize(typed: str) -> list[Token]:
    plain = list(_plain_characters(typed))
    text = "".join(character for character, _ in plain)
    tokens = []
    at = 0
    while at < len(text):
        position = plain[at][1]
        if text[at].isspace():
            at += 1
        elif module := _MODULE.match(text, at):
            at = module.end()
        elif number := _NUMBER.match(text, at):
            tokens.append(Token("number", number[0], position))
            at = number.end()
        elif word := _WORD.match(text, at):
            names, at = _split_word(text, word, position)
            tokens += [Token(kind, name, plain[start][1]) for kind, name, start in names]
        elif text[at] in _ROOTS:
            tokens.append(Token("function", _ROOTS[text[at]], position))
            at += 1
        elif text[at] in "+-*/^()[]{}|,=":
            sign = "**" if text.startswith("**", at) else text[at]
            tokens.append(Token("^" if sign == "**" else sign, sign, position))
            at += len(sign)
        else:
            raise InputError("formula.character", found=typed[position - 1], position=position)
    return [*tokens, Token("end", "", len(typed) + 1)]


def _plain_characters(typed: str) -> Iterator[tuple[str, int]]:
    """Full-width and typeset characters as plain ones, x² as x^(2), each with its position."""
    typed = re.sub("……?", lambda dots: "^".ljust(len(dots[0])), typed)  # Shift+6, typing Chinese
    for raised, group in groupby(enumerate(typed, 1), lambda item: item[1] in _SUPERSCRIPTS):
        run = list(group)
        if raised:
            run = [(run[0][0], "^("), *run, (run[-1][0], ")")]
        for position, character in run:
            plain = unicodedata.normalize("NFKC", character)
            if "⁄" in plain and len(plain) > 1:  # ½
                plain = f"({plain})"
            elif len(plain) > 1 and not raised:
                plain = character
            elif unicodedata.category(character[0]) == "Cf":  # invisible, from a web page
                plain = " "
            for piece in plain.translate(_LOOKALIKES):
                yield piece, position


def _split_word(
    text: str, word: re.Match[str], position: int
) -> tuple[list[tuple[str, str, int]], int]:
    """The names that a word such as xsiny starts with, and where they end."""
    if word.start() == len(text) - len(text.lstrip()) and _is_title(text, word):
        return [("symbol", _ALIASES.get(word[0], word[0]), word.start())], word.end()
    names = []
    at = word.start()
    while at < word.end() and text[at].isalpha():
        known = _NAME.match(text, at)
        name = _ALIASES.get(known[0].lower(), known[0].lower()) if known else text[at]
        start, at = at, known.end() if known else at + 1
        if name not in FUNCTIONS and name not in CONSTANTS and (low := _SUBSCRIPT.match(text, at)):
            name, at = name + (low[1] or low[2]), low.end()
        names.append(("function" if name in FUNCTIONS else "symbol", name, start))
    letters = {name for kind, name, _ in names if kind == "symbol" and len(name) == 1}
    if len(names) > 1 and (len(letters - set(CONSTANTS)) > 2 or not letters <= _JOINABLE):
        raise InputError("formula.unknown_name", name=word[0], position=position)
    return names, at


def _is_title(text: str, word: re.Match[str]) -> bool:
    """Is this the name in `loss = …` or `loss(w) = …`? Any word will do there."""
    return not _NAME.fullmatch(word[0]) and bool(
        re.match(r"\s*(\([^()]*\))?\s*=", text[word.end() :])
    )
