"""A book's names for the rate, the parameters and the loss, in place of the usual ones.

Like the language, they hold for all that is worded after they are set. `t` applies them to the
catalogue before it fills any blank, so a visitor's own text is never altered.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import NamedTuple

_GREEK = re.compile("[α-ω]")


class Notation(NamedTuple):
    """An empty name leaves the usual one."""

    rate: str = ""
    parameters: tuple[str, ...] = ()
    loss: str = ""

    @property
    def symbols(self) -> dict[str, str]:
        """New symbols by old. θ stands for all the parameters, so only a single name replaces it.

        A letter that is taken gets a prime where it meant something else, as RMSProp's α does.
        """
        only = self.parameters[0] if len(self.parameters) == 1 else ""
        new = {old: name for old, name in (("η", self.rate), ("θ", only)) if name}
        return {name: f"{name}′" for name in new.values() if _GREEK.fullmatch(name)} | new

    def applied(self, texts: Mapping[str, str]) -> dict[str, str]:
        symbols, changed = self.symbols, dict(texts)
        for old, term in (("η", "eta"), ("θ", "theta")):
            if symbols.get(old, old) != old:  # the usual definition begins with the letter's name
                changed[f"term.{term}.means"] = texts[f"notation.means.{term}"]
        table = str.maketrans(symbols)
        changed = {key: text.translate(table) for key, text in changed.items()}
        if self.loss:
            changed["picture.loss"] = changed["picture.height"] = self.loss
        return changed


USUAL = Notation()
current: ContextVar[Notation] = ContextVar("notation", default=USUAL)


def parameters(usual: Sequence[str]) -> tuple[str, ...]:
    """What to call these parameters. Names meant for a model with more of them do not apply."""
    names = current.get().parameters
    names = names if len(names) <= len(usual) else ()
    return tuple(
        name or old for name, old in zip((*names, *usual[len(names) :]), usual, strict=True)
    )


def greek(word: str) -> str:
    """The letter that `word` spells, or else the word."""
    try:
        return unicodedata.lookup(f"GREEK SMALL LETTER {word.replace('lambda', 'lamda')}")
    except KeyError:
        return word


def latex_name(name: str) -> str:
    escaped = name.replace("_", r"\_").replace(" ", r"\ ").replace("′", "'")
    return rf"{{\mathit{{{escaped}}}}}" if name[1:2].isalpha() else f"{{{escaped}}}"


def latex(equation: str) -> str:
    """An optimizer's or a schedule's equation."""
    symbols = current.get().symbols

    def renamed(command: re.Match[str]) -> str:
        name = symbols.get(greek(command[1]))
        return command[0] if name is None else latex_name(name)

    return re.sub(r"\\([a-z]+)", renamed, equation)
