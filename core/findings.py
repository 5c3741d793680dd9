"""What `core` has to say about a run, a fit or a file. `ui` puts it into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Remedy:
    """A change of settings: keyword arguments to lay over those of the call that went wrong."""

    kind: str
    changes: Mapping[str, Any]


@dataclass(frozen=True)
class Finding:
    """One fact, the figures behind it, and the changes that would mend it, best first."""

    kind: str
    figures: Mapping[str, Any] = field(default_factory=dict)
    remedies: tuple[Remedy, ...] = ()
