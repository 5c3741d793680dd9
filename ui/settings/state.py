"""The values of one page's settings, for one visitor. Knows no Streamlit."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, TypeVar

from core.errors import InputError

from .changes import SettingsTable as SettingsTable
from .changes import Snapshot, changed

T = TypeVar("T")
# A request from the player that is not itself a setting. "rate:2" with the text "0.1" calls
# the command "rate" as (state, "2", "0.1"); it returns the settings to change.
Command = Callable[["State", str, str], Mapping[str, Any]]

# Beside settings, a request or a command's answer may hold these:
OFFERED = "offered"  # the names, with commas, of those that a button brings along unasked
UNCHOSEN = "unchosen"  # likewise, those that are kept as the visitor's but give way without a word
UNDO = "undo"  # go back to before the change that replaced some of the visitor's values
# And a link these:
OWN = "set"  # the names, with commas, of those that the visitor set
FILE = "file"  # it was made with a file on show: see uploads/awaiting.py


class State(Mapping[str, Any]):
    """Always valid: a value that is refused is not taken, and the refusal is kept in `problems`."""

    def __init__(
        self,
        page: str,
        table: SettingsTable,
        commands: Mapping[str, Command],
        shared: dict[str, Any] | None = None,
    ) -> None:
        self.page, self.table, self.commands = page, table, commands
        self.shared = {} if shared is None else shared  # one for all of a visitor's pages
        self.problems: dict[str, InputError] = {}  # of the last request
        self.refused: dict[str, tuple[str, InputError]] = {}  # texts that still wait to be mended
        self.replaced: tuple[str, ...] = ()  # the visitor's values that the last request replaced
        self.dragging = False  # a control is being held, so more changes are about to come
        self.awaited: dict[str, str] = {}  # a link's texts that wait for that file
        self._now = changed(table, Snapshot(), {})
        self._before: Snapshot | None = None  # for UNDO
        self._working: Snapshot | None = None
        self._entered: Mapping[str, str] = {}
        self._unchosen: frozenset[str] = frozenset()
        self._without: Callable[[Collection[str]], Snapshot] | None = None  # redoes the request
        self._results: dict[str, tuple[Any, Any]] = {}

    def __getitem__(self, name: str) -> Any:
        return self._now.values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._now.values)

    def __len__(self) -> int:
        return len(self._now.values)

    @property
    def own(self) -> frozenset[str]:
        """The settings that the visitor set."""
        return self._now.own

    def defaults_with(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """All settings as they would be on a first visit that gave only `values`."""
        return dict(changed(self.table, Snapshot(), values).values)

    def set(self, **changes: Any) -> None:
        """Take valid values from the page itself. One that was the visitor's remains so."""
        new = changed(self.table, self._now, changes)
        still = {
            name
            for name in self.own & changes.keys()
            if all(new.values[other] == self[other] for other in self.table[name].follows)
        }
        self._now, self._without = replace(new, own=new.own | still), None

    def enter(self, texts: Mapping[str, str]) -> None:
        """Take values as the visitor, the player or a link spells them."""
        if UNDO in texts and self.replaced and self._before:
            self._now = self._before
        self.problems, self._entered, before, results = {}, texts, self._now, self._results
        retried: dict[str, str] = {}
        taken: dict[str, Any] = {}
        own: list[str] = []
        offered = texts.get(OFFERED, "").split(",")
        unchosen = self.table.keys() & texts.get(UNCHOSEN, "").split(",")
        self._now = replace(before, kept=(), replaced=())
        order = {name: place for place, name in enumerate(self.table)}

        def items() -> Iterator[tuple[str, str]]:
            yield from sorted(texts.items(), key=lambda item: order.get(item[0], len(order)))
            # A start of two numbers is refused until the function has two variables.
            for name, (text, _) in list(self.refused.items()):
                suits = self.table[name].suits if name in self.table and name not in texts else ()
                if any(self.get(other) != before.values.get(other) for other in suits):
                    retried[name] = text
                    yield name, text

        for name, text in items():
            try:
                changes, theirs = self._read(name, text)
                theirs = [] if name in offered else theirs
                if changes:
                    self._now = changed(self.table, before, taken | changes, own + theirs)
                taken, own = taken | changes, own + theirs
                self.refused.pop(name, None)
            except InputError as error:
                self._refuse(name, text, error)

        def without(released: Collection[str]) -> Snapshot:
            rest = {name: value for name, value in taken.items() if name not in released}
            was = replace(before, own=before.own | retried.keys())
            return changed(self.table, was, rest, [n for n in own if n in rest], released)

        self._now = replace(self._now, kept=(*self._now.kept, *(retried.keys() & taken.keys())))
        # Through one preset after another, Undo still leads back to what the visitor had set.
        earlier = self.replaced if taken and not own and self._before else ()
        self.replaced = tuple(dict.fromkeys((*earlier, *self._chosen(self._now))))
        self._without = without if self._now.kept else None
        self._unchosen = self._unchosen.difference(own).union(unchosen)
        if not earlier:
            self._before = before if self.replaced or self._without else None
        if self._results is not results:  # a command has called `forget`
            self.forget()

    def _chosen(self, change: Snapshot) -> tuple[str, ...]:
        return tuple(name for name in change.replaced if name not in self._unchosen)

    def _read(self, name: str, text: str) -> tuple[dict[str, Any], list[str]]:
        """The changes that one item of a request asks for, and which of them the visitor sets."""
        if name in self.table:
            return {name: self.table[name].kind.read(text)}, [name]
        verb, _, which = name.partition(":")
        changes = dict(self.commands[verb](self, which, text)) if verb in self.commands else {}
        offered = changes.pop(OFFERED, "").split(",")
        return changes, [n for n in changes if n not in offered and changes[n] != self[n]]

    def _refuse(self, name: str, text: str | None, error: InputError) -> None:
        self.problems[name] = error.with_traceback(None)
        if text is not None and OFFERED not in self._entered:
            self.refused[name] = text, error

    def open(self, link: Mapping[str, str]) -> None:
        """Start again from the defaults, with a link's values laid over them."""
        self._now, self._working, self.refused = changed(self.table, Snapshot(), {}), None, {}
        awaited, problems = {}, {}
        for name in filter(self.waits, link if FILE in link and FILE in self.table else ()):
            try:
                self.table[name].kind.read(link[name])
                awaited[name] = link[name]
            except InputError as error:
                problems[name] = error.with_traceback(None)
        later = {*awaited, *problems, *["data"] * bool(awaited)}
        unsaid = {n: s.in_links for n, s in self.table.items() if s.in_links and n not in link}
        unsaid = unsaid if link.keys() - {"lang", "big"} else {}  # those two name no scene
        self._lay({name: text for name, text in link.items() if name not in later} | unsaid)
        self._now = replace(self._now, own=self.own - unsaid.keys())
        self.problems |= problems
        own = {OWN: link[OWN]} if OWN in link else {}
        self.awaited = awaited | own if FILE in awaited else {}

    def waits(self, name: str) -> bool:
        """Whether a setting means nothing without the table that it was chosen for."""
        return name == FILE or (name in self.table and "columns" in self.table[name].follows)

    def take_up(self, awaited: Mapping[str, str]) -> None:
        """The file has come: lay the link's values over its own."""
        self.awaited, self._working = {}, self._now
        self._lay(awaited)
        self.replaced = ()

    def _lay(self, link: Mapping[str, str]) -> None:
        self.enter({name: text for name, text in link.items() if name in self.table})
        own = link[OWN].split(",") if OWN in link else filter(self._is_unusual, self.own)
        self._now = replace(self._now, own=self.own.intersection(own) | (self.own - link.keys()))
        self.refused, self._entered = {}, {**self._entered, OFFERED: ""}  # no box holds them

    def _is_unusual(self, name: str) -> bool:
        with suppress(InputError):
            return bool(self[name] != self.table[name].default_for(self))
        return True

    def attempt(self, work: Callable[["State"], T]) -> T:
        """`work(self)`. If `core` refuses these values together, go back to some that work."""
        first: InputError | None = None
        asked = self._now
        for blamed, retreat in self._retreats():
            try:
                self._now = tried = retreat()
                result = work(self)
            except InputError as error:
                first = first or error
                continue
            except BaseException:
                if first:  # a rerun has cut in: it must meet the refusal too, or no one is told
                    self._now = asked
                raise
            if first and blamed is not None:
                self._refuse(blamed, self._entered.get(blamed), first)
            if first:
                self.replaced = self._chosen(tried) if blamed is None else ()
            self._working = self._now
            return result
        assert first is not None
        raise first

    def _retreats(self) -> Iterator[tuple[str | None, Callable[[], Snapshot]]]:
        """The present values, then ever fewer of them, each with the setting to blame, if any."""
        now, working, without = self._now, self._working, self._without
        yield None, lambda: now
        if without and now.kept:  # the new value counts for more than those kept from before
            for released in (*combinations(now.kept, 1), *combinations(now.kept, 2), now.kept):
                yield None, partial(without, released)
        blamed = next(iter(self._entered), "")
        if working is not None:
            yield blamed, lambda: working
        for name in reversed(list(self.table)):
            if name in self._entered:
                rest = {k: v for k, v in now.values.items() if k != name}
                yield name, partial(changed, self.table, Snapshot(), rest, now.own - {name})
        yield blamed, partial(changed, self.table, Snapshot(), {})

    def remember(self, name: str, conditions: Any, work: Callable[[], T]) -> T:
        """`work()`, done again only when `conditions` change. Kept for this visitor alone."""
        # Streamlit starts a new run before the old one has ended, so two threads may be here.
        entry = self._results.get(name)
        if entry is None or entry[0] != conditions:
            entry = None
            self._results.pop(name, None)  # the old result may be large
            entry = self._results[name] = conditions, work()
        result: T = entry[1]
        return result

    def fork(self) -> "State":
        """A copy on which to try a change. It starts with the results that are remembered here."""
        other = copy(self)
        other._now = replace(self._now, put_aside=())
        other.problems, other.refused, other.replaced = {}, {}, ()
        other._results = {
            name: (conditions, copy(result) if isinstance(result, dict | list) else result)
            for name, (conditions, result) in list(self._results.items())
        }
        return other

    def forget(self) -> None:
        """Let go of every result and every earlier value, as when a visitor's file is removed."""
        self._now = replace(self._now, put_aside=())
        self._working = self._before = self._without = None
        self._results, self.refused, self.replaced = {}, {}, ()

    def spell(self, **values: Any) -> dict[str, str]:
        """Values as text: what a button sends to set them as the visitor's own."""
        return {name: self.table[name].kind.write(value) for name, value in values.items()}

    def offer(self, values: Mapping[str, Any], named: Collection[str] = ()) -> dict[str, str]:
        """What a preset or a remedy sends. Only those `named` on it become the visitor's own."""
        return self.spell(**values) | {OFFERED: ",".join(n for n in values if n not in named)}

    def link(self) -> dict[str, str]:
        """The whole state, defaults too, so that a link outlives a change of defaults."""
        linked = [name for name, setting in self.table.items() if setting.is_linked(self)]
        return self.spell(**{name: self[name] for name in linked})
