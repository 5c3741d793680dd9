"""Opens an example's link as its own page would."""

from core.errors import InputError
from core.runtime.budget import Progress

from ...scenes.scene import Scene
from ...settings import links, naming
from ...settings.fragments import SceneLink
from ...settings.kinds import SettingError
from ...settings.state import State
from ...uploads import own_file
from ...uploads.sources import Source
from .. import pages
from .books import EXAMPLES
from .settings import link


def accept(state: State, source: Source, progress: Progress | None = None) -> None:
    """Any table is kept, since it may be the one that another example needs."""
    state.set(data=source)


def run(state: State, progress: Progress | None = None) -> Scene | InputError | None:
    """The example's scene; or why the visitor's table will not do; or None, if there is none.

    From here on, texts have the book's names.
    """
    example, source = EXAMPLES[state["example"]], state["data"]
    file, path = example.file, "" if example.page == pages.LANDING else example.page
    parameters = link(state["example"]) | state.spell(at=state["at"])
    fits = file and source.table and source.frame.shape == (file.rows, file.columns)
    shared = own_file.lent(state) if fits else None
    opened = pages.state_of(SceneLink.read(f"{path}?{links.query(parameters)}"), shared)
    naming.adopt(opened)
    if file and not source.table:
        return None
    if file and not fits:
        rows, columns = source.frame.shape
        found = {"name": source.title, "found_rows": rows, "found_columns": columns}
        return SettingError("examples.other_file", **file._asdict() | found, file=file.name)
    if refused := own_file.of(opened).refusal:
        return refused.error
    scene = pages.scene_of(opened, progress=progress)
    # A page that cannot use a setting goes on without it, and that is no longer the book's run.
    return next(iter(opened.problems.values()), scene) if file else scene
