"""The page's settings, and each example's link."""

from ...settings import links
from ...settings.kinds import Choice, Setting
from ...settings.state import Command
from ...texts import language, t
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
    """An ordinary link to the example's page, with its title, and the name of any file it needs."""
    example = EXAMPLES[name]
    words = {"scene": name, "title": title(name)}
    if example.file:
        words["question"] = t("examples.needs", file=example.file.name)
    return {"v": links.VERSION, **example.link, **words, "lang": language.get()}


def title(name: str) -> str:
    book = t(f"examples.book.{EXAMPLES[name].book}.name")
    return t("examples.title", book=book, name=t(f"examples.{name}.name"))
