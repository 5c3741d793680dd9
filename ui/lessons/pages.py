"""Any page's scene from its settings or from a link, with no Streamlit and no visitor."""

from importlib import import_module
from types import ModuleType
from typing import Any, cast

from core.runtime.budget import Progress

from ..scenes.scene import Scene, opening_step
from ..settings import fragments, links, naming
from ..settings.fragments import SceneLink
from ..settings.kinds import Choice
from ..settings.state import State

LANDING = "learning_rate"
_PATHS = Choice(
    ("", "race", "regression", "scaling", "batches", "maps", "network", "examples", *links.OWN_DATA)
)


def _module(page: str, name: str) -> ModuleType:
    return import_module(f".{page}.{name}", __package__)


def page_at(path: str) -> str:
    return _PATHS.read(path) or LANDING


def state_of(link: SceneLink, shared: dict[str, Any] | None = None) -> State:
    """As on a first visit. The table of a link that holds one is taken, or else one in `shared`."""
    page = page_at(link.path)
    settings = _module(page, "settings")
    table, commands = {**settings.SETTINGS, **links.COMMON}, {**settings.COMMANDS, **links.COMMANDS}
    state = State(page, table, commands, shared)
    links.open_in(state, link.parameters)
    fragments.receive(state, "", link.fragment)
    if state.awaited:
        from ..uploads import awaiting  # it brings pandas

        awaiting.take_offer(state, _module(page, "run").accept)
    return state


def scene_of(state: State, key: str = "player", progress: Progress | None = None) -> Scene:
    """Of the page's player `key`. Values that `core` refuses give way, as they do on the page."""
    return state.attempt(lambda values: exact_scene_of(values, key, progress))


def exact_scene_of(state: State, key: str, progress: Progress | None) -> Scene:
    """Or `core`'s refusal. From here on, texts are in the language and the names of `state`."""
    naming.adopt(state)
    opening_step.set(state["at"])
    staging = _module(state.page, "scene")
    if key == "trio":
        return cast(Scene, staging.trio(state))
    if state.page == "race":
        _module("race", "fair").tune(state, progress)
    result = _module(state.page, "run").run(state, progress)
    return cast(Scene, staging.scene(state, *(result if state.page == LANDING else [result])))
