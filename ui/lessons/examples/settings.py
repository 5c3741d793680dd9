"""The page's settings, and each example's link."""

from ...settings import links
from ...settings.kinds import Choice, Setting
from ...settings.state import Command
from ...texts import joined, language, t
from ...uploads import own_file
from ...uploads.sources import SourceKind, sample
from .books import EXAMPLES

SETTINGS = {
    "example": Setting(Choice(tuple(EXAMPLES)), "momentum"),
    # The visitor's table. Until there is one, a sample stands here, and is never shown.
    "data": Setting(SourceKind(), lambda _: sample("houses"), linked=False),
}
COMMANDS: dict[str, Command] = own_file.COMMANDS


def link(name: str) -> dict[str, str]:
    """An ordinary link to the example's page. It names any file it needs, and the book's end."""
    example, said = EXAMPLES[name], []
    if example.file:
        said.append(t("examples.runs_on", file=example.file.name))
    if example.end:
        said.append(t("examples.ends", end=[text.replace("-", "−") for text in example.end]))
    words = {"scene": name, "title": title(name), "question": joined(said)}
    return {"v": links.VERSION, **example.link, **words, "lang": language.get()}


def title(name: str) -> str:
    book = t(f"examples.book.{EXAMPLES[name].book}.name")
    return t("examples.title", book=book, name=t(f"examples.{name}.name"))
