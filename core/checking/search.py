"""The search for a loop that prints the learner's numbers, the likeliest conventions first."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby, islice, product
from typing import Any

from ..runtime.budget import Progress
from ..runtime.lazy import lazy
from . import ranking, starts, unknown_start
from .match import Match, Start
from .matching import matches, own_readings
from .models import Model
from .printout import Array
from .ranking import AHEAD, CONVINCING, ENOUGH_FOR_RIGHT, ENOUGH_FOR_SLIP
from .records import Record
from .replay import MOST_WORK, Loop, TooLong, Work
from .slips import RIGHT, SLIPS
from .unknown_start import Fit

EFFORT = 1.5e8  # so much work counts against a fit like a miss of one more digit

STRIDES = (10, 100, 1000, 50, 20, 5, 200, 500, 2, 25)  # for a printout without its counter
LENGTHS = (400, 1500, 2000, 3000, 5000, 10_000)  # and for a single row
MOST_ROWS_FOR_SLIPS_BY_ROW = 600
BATCHES = (32, 16, 10, 64, 8, 20, 4, 5, 2, 50, 100, 128)


@dataclass(frozen=True)
class Round:
    """A set of conventions to try."""

    strides: tuple[int, ...] = ()
    batches: tuple[int, ...] = (0,)
    counts_updates: bool = False
    fits_start: bool = False
    scalings: int | None = None  # how many of the commonest to try
    rare_scalings: bool = False  # for slips: those after the four commonest, in their place
    right: bool = True
    slips: bool = True


ROUNDS = (
    Round(),
    Round(strides=STRIDES[:2], scalings=4),
    Round(batches=(1,), scalings=4, slips=False),
    Round(fits_start=True, scalings=4),
    Round(rare_scalings=True, right=False),
    Round(strides=STRIDES[2:], scalings=3, slips=False),
    Round(batches=(1,), counts_updates=True, scalings=2),
    Round(batches=(1,), scalings=2, right=False),
    Round(batches=BATCHES, scalings=2, slips=False),
    Round(strides=STRIDES[:2], fits_start=True, scalings=4),
    Round(batches=(1,), fits_start=True, scalings=2, slips=False),
    Round(batches=(1,), strides=STRIDES[:2], scalings=2, slips=False),
)


@dataclass
class Search:
    model: Model
    records: list[Record]  # the ways to read the printout
    lr: float
    told: list[Array] = field(default_factory=list)  # starts that the learner gave or printed
    only_told: bool = False
    as_given: bool = False  # whether the loop is ours, around the learner's gradient
    progress: Progress | None = None
    cut_short: bool = False
    unsure: Match | None = None  # a right loop that fits, on too few digits to say so
    possible: set[str] = field(default_factory=set)  # slips that fit, on however few digits

    def __post_init__(self) -> None:
        self._done = 0.0
        self._unfinished: set[str] = set()  # loops that still fitted when the work ran out
        self._hints: list[Array] = []  # starts that have been fitted
        self._allotted: tuple[list[tuple[float, Work]], ...] = ([], [])  # to replays, and to fits
        self._scalings: list[Callable[[], Any]] = [cache(make) for make in self.model.scalings()]

    def explain(self) -> list[Match]:
        """The right loop that fits, or else each slip that does, the best first."""
        suspects: list[Match] = []
        for done, conventions in enumerate(ROUNDS[: 1 if self.as_given else None]):
            self._done = done / len(ROUNDS)
            right = self._right(conventions) if conventions.right else None
            if conventions.slips and not (right or suspects):
                suspects = self._slips(conventions)
                if conventions.fits_start and self._hints:  # a slip's start may serve a right loop
                    right = self._right(conventions)
            if right and not (suspects and ranking.is_ahead(suspects[0], right)):
                return self._beside(right, conventions, suspects)
            if suspects and suspects[0].evidence >= CONVINCING:
                break
        if suspects and self.unsure and not ranking.is_ahead(suspects[0], self.unsure):
            sure = suspects[0].evidence >= CONVINCING and not self.unsure.start.is_fitted
            return suspects if sure else []
        return suspects

    def commonest_models(self, count: int) -> Iterator[Model]:
        return self._models(Round(scalings=count))

    def right_from_a_usual_start(self) -> Match | None:
        """The first round alone, which takes little work."""
        return self._right(Round(scalings=4))

    def _allot(self, share: float, fitting: bool = False) -> Work:
        """For one round of right loops, or of slips: a share of the work that is left."""
        if self.progress:
            self.progress(self._done)
        allotted = self._allotted[fitting]
        # Printed weights leave few starts to fit, so the replays may have that work as well.
        most = MOST_WORK * (2 if self.records[0].width and not fitting else 1)
        amount = share * (most - sum(given - work.left for given, work in allotted))
        allotted.append((amount, Work(amount)))
        return allotted[-1][1]

    def _models(self, conventions: Round) -> Iterator[Model]:
        return (make() for make in self._scalings[: 1 if self.as_given else conventions.scalings])

    def may_be_seen(self, model: Model) -> bool:
        """Not if the printed losses are those of the printed weights under another scaling."""
        return not self._vouched_for or model in self._vouched_for

    @lazy
    def _vouched_for(self) -> list[Model]:
        if not all(record.has_loss and record.width == self.model.size for record in self.records):
            return []
        models = self._models(Round())
        return [
            m for m in models if any(own_readings(m, r.take(slice(-3, None))) for r in self.records)
        ]

    def _right(self, conventions: Round) -> Match | None:
        models = self._models(conventions)
        seen = filter(self.may_be_seen, models) if conventions.batches[0] else models
        # With enough kinds of batches, one will overflow or stand still just as they did.
        enough = ENOUGH_FOR_SLIP if conventions.fits_start else ENOUGH_FOR_RIGHT
        enough = AHEAD if conventions.batches[0] else enough
        for found in self._matches(seen, [""], conventions):
            if sure := [match for match in found if match.evidence >= enough]:
                return ranking.best(sure)
            if not conventions.batches[0]:
                self.unsure = self.unsure or next(filter(ranking.is_plausible, found), None)
        return None

    def _slips(self, conventions: Round) -> list[Match]:
        usual = (4, None) if conventions.rare_scalings else (0, 4)
        models = filter(self.may_be_seen, islice(self._models(conventions), *usual))
        fitting: list[Match] = []
        for found in self._matches(models, SLIPS, conventions):
            fitting += found
            if not conventions.fits_start and any(m.evidence >= CONVINCING for m in found):
                break
        fitting = [match for match in fitting if not match.is_like(match.mended())]
        self.possible |= {match.loop.name for match in fitting if ranking.is_plausible(match)}
        return ranking.in_order(list(filter(ranking.is_enough, fitting)))

    def _beside(self, right: Match, conventions: Round, suspects: list[Match]) -> list[Match]:
        """A right loop fits. It is the answer only if no slip does as well."""
        sure = right.evidence > (CONVINCING if conventions.fits_start else AHEAD)
        models = [right.loop.model] if sure else self._models(replace(conventions, scalings=4))
        alike = replace(conventions, batches=(right.loop.batch,), strides=())
        groups = self._matches(models, SLIPS, alike, [right.record])
        found = [match for group in (suspects, *groups) for match in group]
        found = [
            m
            for m in found
            if ranking.is_plausible(m) and not (m.has_two_slips or m.is_like(right))
        ]
        if better := [
            match for match in found if ranking.is_enough(match) and ranking.is_better(match, right)
        ]:
            return ranking.in_order(better)
        self.possible = {
            m.loop.name for m in found if ranking.is_as_good(m, right)
        } | self._unfinished
        self.possible -= {""}
        self.unsure = right if self.possible else None
        return [] if self.possible else [right]

    def _matches(
        self,
        models: Iterable[Model],
        names: Iterable[str],
        conventions: Round,
        records: list[Record] | None = None,
    ) -> Iterator[list[Match]]:
        """The loops that print the numbers, in groups, so that a caller may stop early."""
        records = records or list(self._records(conventions))
        if not records:
            return
        if conventions.fits_start:
            work = self._allot(
                0.8 if any(names) and (records[0].counted or conventions.strides) else 0.35, True
            )
            tried = [self._loops(model, names, conventions, records, work) for model in models]
            yield from self._fitted([[f for x in each for f in self._fits(*x)] for each in tried])
            return
        work = self._allot(0.1 if len(conventions.batches) > 1 else 0.3)
        for model in models:
            found, fits = [], []
            work = self._allot(0.3) if any(names) and not conventions.batches[0] else work
            for loop, record in self._loops(model, names, conventions, records, work):
                if loop.form.memory == "unknown":
                    fits += self._fits(loop, record) if self.as_given else []
                    continue
                usual = starts.usual(loop, self.told, self.only_told)
                try:
                    fitting = matches(loop, record, self.lr, usual)
                    printed = (
                        [] if fitting or self.only_told else starts.printed(loop, record, usual)
                    )
                    found += matches(loop, record, self.lr, printed) if printed else fitting
                except TooLong:
                    self.cut_short = True
            yield found + [match for group in self._fitted([fits]) for match in group]

    def _loops(
        self, model: Model, names: Iterable[str], how: Round, records: list[Record], work: Work
    ) -> Iterator[tuple[Loop, Record]]:
        batches = [b for b in how.batches if b == 0 or b < model.count]
        for name in names:
            slip = SLIPS.get(name, RIGHT)
            by_row = slip.by_row and not (name and model.count > MOST_ROWS_FOR_SLIPS_BY_ROW)
            for record, form, batch in product(records, slip.forms, batches):
                if (
                    model.kind in slip.models
                    and model.kind in form.models
                    and (by_row or not batch)
                ):
                    yield Loop(model, name, form, batch, how.counts_updates, work), record

    def _records(self, conventions: Round) -> Iterator[Record]:
        if not conventions.strides:
            yield from self.records
        for record in self.records:
            lengths = LENGTHS if len(record) == 1 and conventions.strides == STRIDES[2:] else ()
            for stride in () if record.counted else conventions.strides + lengths:
                yield from record.every(stride)

    def _fits(self, loop: Loop, record: Record) -> list[Fit]:
        if not record.counted and record.labels[0] and not loop.form.memory:
            return []  # a later start stands in for the steps before the first print
        known: list[Start | None] = []
        if loop.form.memory == "unknown":
            known += starts.usual(loop, self.told, self.only_told)
        is_printed = record.width == loop.model.size and not loop.form.memory
        if not (self.only_told or is_printed or starts.begins_as_usual(loop, record, self.told)):
            known.append(None)
        return [fit for start in known for fit in unknown_start.fits(loop, record, self.lr, start)]

    def _fitted(self, by_scaling: list[list[Fit]]) -> Iterator[list[Match]]:
        """A round at a time for whichever fit is closest, until the work runs out."""
        fits: list[tuple[int, Fit]] = []
        queue = []
        for rank, each in enumerate(by_scaling):
            for _, variants in groupby(each, lambda fit: fit.loop.name):
                for variant, fit in enumerate(variants):  # the commonest way to write it is first
                    rarity = 0.05 * rank + 0.1 * variant
                    queue.append((0.5 + 2 * rarity, len(fits), rarity, fit.doubts(self._hints)))
                    fits.append((rank, fit))
        heapq.heapify(queue)
        scaling = None  # once it is beyond doubt
        while queue:
            _, i, effort, doubts = heapq.heappop(queue)
            rank, fit = fits[i]
            if scaling not in (None, rank):
                continue
            before = fit.loop.work.left
            try:
                doubt = next(doubts, None)
            except TooLong:
                self.cut_short = True
                self._unfinished |= {fit.loop.name} if fit.holds else set()
                continue
            if doubt is not None:
                effort += 0.02 + (before - fit.loop.work.left) / EFFORT
                heapq.heappush(queue, (doubt + effort, i, effort, doubts))
            elif fit.found:
                self._hints.append(fit.found[0].start.state[: self.model.size])
                scaling = rank if fit.found[0].evidence >= CONVINCING else scaling
                yield fit.found
