"""One visitor's settings on all pages: through Back and Forward, and into a new session."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from core.errors import InputError

from ..settings import links
from ..settings.kinds import SettingError
from ..settings.state import Command, SettingsTable, State

_MOST_PAGES = 20
_LONGEST_MEMO = 10 * 2**20  # a pasted printout of 1 MB, every byte of it escaped


@dataclass
class Visit:
    """What the server holds for one browser tab. The tab holds each page's `links.memo`."""

    language: str = "en"  # the browser's
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    states: dict[str, State] = field(default_factory=dict)
    current: State | None = None
    shared: dict[str, Any] = field(default_factory=dict)
    # The memos that the tab had from an earlier session, once it has sent them.
    earlier: dict[str, dict[str, str]] | None = None

    def arrive(
        self,
        page: str,
        table: SettingsTable,
        commands: Mapping[str, Command],
        link: Mapping[str, str],
    ) -> tuple[State, dict[str, InputError]]:
        """The page's state, and what was wrong with `link` if that has just been opened.

        A link counts only the first time, since later it comes from the history and may be out of
        date; or when it names another `scene` than the one on show.
        """
        before, notices = self.current, {}
        memo = (self.earlier or {}).get(page, link)
        scene = self.states[page]["scene"] if page in self.states else memo.get("scene")
        latest = before["scene"] if before and before["scene"] else scene
        another = "scene" in link and not link["scene"] == scene == latest
        if another or page not in self.states:
            link = link if another else memo
            state = self.states[page] = State(
                page, table, {**commands, **links.COMMANDS}, self.shared
            )
            links.open_in(state, link)
            notices, state.problems = state.problems, {}
            if "lang" in notices or "lang" not in link:
                state.set(lang=self.language)
            if before and before["rate_name"] and not link:  # a book has one letter for it
                state.set(rate_name=before["rate_name"])
            if link.get("v", links.VERSION) != links.VERSION:
                notices["v"] = SettingError("setting.version")
        state = self.current = self.states[page]
        if before is not None and state is not before:
            state.set(**{name: before[name] for name in links.CARRIED})
            state.problems, state.refused, state.replaced, state.dragging = {}, {}, (), False
        return state, notices

    def restore(self, queries: Mapping[str, Any]) -> None:
        """Take up where an earlier session left off, from the memo of each page. Only once."""
        if self.earlier is not None:
            return
        self.earlier = {
            page: dict(parse_qsl(query, keep_blank_values=True))
            for page, query in list(queries.items())[:_MOST_PAGES]
            if isinstance(query, str) and len(query) <= _LONGEST_MEMO
        }
        for page, state in self.states.items():
            carried = {name: state[name] for name in links.CARRIED}
            if self.earlier.get(page) not in (None, links.memo(state)):
                links.open_in(state, self.earlier[page])
                state.set(**carried)
