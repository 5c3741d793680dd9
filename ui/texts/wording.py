"""Findings put into words: the badge, the sentence with its remedies, and tables of results."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from core.findings import Finding
from core.runs import Run

from ..scenes.scene import Spec
from . import section, spoken, t

# Turns a remedy's changes (arguments of `core`) into what its button sends; None if the page
# has no setting for one of them.
Translate = Callable[[Mapping[str, Any]], Mapping[str, str] | None]


def verdict_name(verdict: str, ascent: bool = False) -> str:
    return t("app.no_maximum" if ascent and verdict == "unbounded" else f"verdict.{verdict}")


def badge(verdict: str, ascent: bool = False) -> Spec:
    return {"verdict": verdict, "text": verdict_name(verdict, ascent)}


def words(finding: Finding) -> str:
    return _bare(t(f"finding.{finding.kind}", **finding.figures), finding.figures)


def _bare(text: str, figures: Mapping[str, Any]) -> str:
    """A point with one coordinate needs no brackets."""
    for figure in figures.values():
        if isinstance(figure, list | tuple) and len(figure) == 1:
            text = text.replace(f"({spoken(figure)})", spoken(figure))
    return text


def no_remedies(changes: Mapping[str, Any]) -> None:
    """The `Translate` for where no remedy is shown, so that none is searched for."""


def remedies(finding: Finding, translate: Translate) -> list[Spec]:
    """A button for each remedy that the page can apply."""
    return [
        {
            "label": t(f"remedy.{remedy.kind}", **{**remedy.changes, **remedy.figures}),
            "set": changes,
            "watch": True,
        }
        for remedy in (() if translate is no_remedies else finding.remedies)
        if (changes := translate(remedy.changes))
    ]


def sentence(text: str, verdict: str | None = None, actions: Sequence[Spec] = ()) -> Spec:
    """One item of a scene's story."""
    return {"text": text, "badge": badge(verdict) if verdict else None, "actions": actions}


def explain(run: Run, translate: Translate) -> Spec:
    """What happened to a run, why, and what to do about it."""
    told = sentence(words(run.finding), actions=remedies(run.finding, translate))
    # A run on a maximum counts as a saddle, but should not be called one.
    name = section("badge").get(run.finding.kind)
    worn = badge(run.verdict, run.settings["maximize"])
    return told | {"badge": worn | {"text": name or worn["text"]}}


def table(heads: Sequence[str], rows: Sequence[Sequence[str | Spec]], fold: str = "") -> Spec:
    """A table under the picture, folded away under the heading `fold` if there is one.

    A cell is a text, a `sentence`, or {"text": …, "colour": …}.
    """
    return {"heads": heads, "rows": rows, "fold": fold}
