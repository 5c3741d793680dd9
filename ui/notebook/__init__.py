"""The pages' pictures and sentences, for a notebook. Nothing here imports Streamlit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from core.checking import Check
from core.errors import InputError
from core.fitting import Fit
from core.knobs import shown
from core.runs import Run

from ..lessons.check import words as check_words
from ..lessons.check.picture import picture as check_scene
from ..texts import LANGUAGES, language
from . import fit_scene, run_scene, sentences
from .picture import Picture

MOST_SHOWN = 24


def explain(subject: Run | Fit | Check, lang: str = "en") -> sentences.Text:
    """What happened to a run, a fit or a checked loop, why, and what would mend it."""
    with _speaking(lang):
        if isinstance(subject, Check):
            return sentences.Text("\n\n".join(check_words.sentences(subject)))
        if isinstance(subject, Fit):
            return sentences.of_fit(subject)
        if isinstance(subject, Run):
            return sentences.of_run(subject)
    raise InputError("notebook.subject", value=shown(subject))


def show(
    *subjects: Any, paths: Mapping[str, Any] | None = None, lang: str = "en", solid: bool = False
) -> Picture:
    """Play runs on one function, fits of one problem, or one check.

    A formula or a Python function may come first, with `paths` that were recorded on it elsewhere:
    by name, a row for each step. `solid` draws the loss in 3-D.
    """
    if paths is not None and not isinstance(paths, Mapping):
        paths = {"": paths}
    if len(subjects) + len(paths or ()) > MOST_SHOWN:
        raise InputError("notebook.too_many", limit=MOST_SHOWN)
    with _speaking(lang):
        match subjects:
            case [Check() as found] if not paths:
                return Picture(lambda *_: check_scene(found))
            case [Fit(), *_] if not paths and all(isinstance(each, Fit) for each in subjects):
                return Picture(fit_scene.builder(subjects, solid), subjects)
            case [Run(), *_] if all(isinstance(each, Run) for each in subjects):
                function = subjects[0].settings.get("formula")
                return Picture(run_scene.builder(function, subjects, paths or {}, solid), subjects)
            case [function, *runs] if (
                (isinstance(function, str) or callable(function))
                and (runs or paths)
                and all(isinstance(each, Run) for each in runs)
            ):
                return Picture(run_scene.builder(function, runs, paths or {}, solid), runs)
    raise InputError("notebook.subjects")


@contextmanager
def _speaking(lang: str) -> Iterator[None]:
    if lang not in LANGUAGES:
        raise InputError("notebook.language", value=shown(lang), known=", ".join(LANGUAGES))
    before = language.set(lang)
    try:
        yield
    finally:
        language.reset(before)
