"""What the player's Share and Export boxes are told."""

from ..exports import captions
from ..scenes.scene import Scene, Spec
from ..settings import links
from ..settings.state import State


def spec(scene: Scene, state: State, key: str) -> Spec | None:
    """What the Share and Export boxes need to know. A player that stands alone has neither."""
    if not links.shown(state):
        return None
    return {
        "page": state.page,
        "ownData": state.page in links.OWN_DATA,
        "only": links.ONLY.get(key) if "only" in state else None,
        "runs": any(track.subject is not None for track in scene.tracks),
        "caption": captions.of(scene, state.page),
    }
