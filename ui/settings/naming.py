"""The settings that give the rate, the parameters and the loss a book's names, on any page."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from core.knobs import shown

from ..texts import language, notation
from .kinds import Setting, SettingError, Several

_LONGEST = 20
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉", "_")


class Name:
    """Letters, digits and spaces: no sign that means something in a template, a pattern or LaTeX.

    For a keyboard that has neither, `alpha` is α and `x_1` is x₁.
    """

    def read(self, text: str) -> str:
        name = unicodedata.normalize("NFC", " ".join(text.split())).replace("'", "′")
        if len(name) > _LONGEST or not all(sign.isalnum() or sign in " _′" for sign in name):
            raise SettingError("setting.name", value=shown(text), most=_LONGEST)
        name = re.sub(r"_[0-9]+$", lambda index: index[0].translate(_LOWERED), name)
        return re.sub(r"^[a-z]+(?=[₀-₉′]*$)", lambda word: notation.greek(word[0]), name)

    def write(self, value: str) -> str:
        return value


SETTINGS = {
    "rate_name": Setting(Name(), "", linked=lambda s: s["rate_name"]),
    "names": Setting(Several(Name(), 0, 20), (), linked=lambda s: any(s["names"])),
    "loss_name": Setting(Name(), "", linked=lambda s: s["loss_name"]),
}


def adopt(values: Mapping[str, Any]) -> None:
    """Word all that follows in the language and the names of these settings."""
    language.set(values["lang"])
    notation.current.set(
        notation.Notation(values["rate_name"], values["names"], values["loss_name"])
    )
