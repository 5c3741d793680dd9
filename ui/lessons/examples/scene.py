"""The scene: the example's pictures, the list of examples, and the two rows of figures."""

from dataclasses import replace

from core.errors import InputError

from ...exports import captions
from ...scenes import controls, figures, layers
from ...scenes.scene import Panel, Scene, Spec
from ...settings.state import State
from ...texts import joined, refusal, t, wording
from . import comparison, settings
from .books import BOOKS, EXAMPLES, File


def scene(state: State, full: Scene | InputError | None) -> Scene:
    """`full` is what `run` gave."""
    name = state["example"]
    example = EXAMPLES[name]
    if isinstance(full, Scene):
        shown = _only_watched(full)
    else:
        assert example.file
        shown = _asking(example.file, full)
    shown.panels[0].title = settings.title(name)
    shown.intro = t(f"examples.{name}.watch")
    shown.controls = [_choice(state, book) for book in BOOKS]
    shown.table, shown.layout = comparison.table(example, shown.tracks), "examples"
    return shown


def _only_watched(full: Scene) -> Scene:
    """Its pictures and its verdict, with nothing that would change the book's run."""
    panels = [replace(panel, controls=[], pick=None, handles=[], note="") for panel in full.panels]
    caption = captions.of(full, "examples")
    knobs = caption["knobs"] if len(full.tracks) == 1 else []
    panels[0].note = t("slide.comma").join(filter(None, [caption["formula"], *knobs]))
    if len(full.tracks) > 1:
        lowest = min(full.tracks, key=lambda track: track.subject.loss[-1])
        told = wording.sentence(t("examples.lowest", name=lowest.label, steps=lowest.subject.steps))
    else:
        told = max(full.story, key=lambda sentence: bool(sentence["badge"])) | {"actions": []}
    return Scene(full.tracks, panels, story=[told], clock=full.clock, beats=full.beats)


def _asking(file: File, refused: InputError | None) -> Scene:
    asked = t("examples.needs", file=file.name)
    notice = layers.notice(t("examples.drop", file=file.name), "muted") | {"harmless": True}
    panel = Panel("waiting", figures.bare(), [notice], asked, harmless=True)
    text = joined([asked, refusal(refused) if refused else ""])
    return Scene([], [panel], story=[wording.sentence(text) | {"harmless": True}])


def _choice(state: State, book: str) -> Spec:
    items = [
        controls.preset(state, t(f"examples.{name}.name"), {"example": name}, watch=True)
        for name, example in EXAMPLES.items()
        if example.book == book
    ]
    return controls.buttons(book, items, t(f"examples.book.{book}.name"))
