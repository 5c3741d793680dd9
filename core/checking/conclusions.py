"""From a search to its findings: how the loop was written, or what its numbers do show."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ..findings import Finding
from . import logs, nearest, starts
from .match import Match
from .models import Rows
from .replay import Loop, TooLong
from .reshuffled import reshuffled
from .search import Search
from .slips import RIGHT, SLIPS

NEARLY = 1e-3  # of each number


def conclude(search: Search) -> tuple[str, list[Match], list[Finding]]:
    """The verdict, the loops that bear it out, and the findings."""
    replayed = search.explain()
    found = replayed or _reshuffled(search)
    if found:
        best = found[0]
        figures = {"rows": len(best.record)}
        if not best.loop.name:
            kind = "check.right_gradient" if search.as_given else "check.right"
            return "right", found, [Finding(kind, figures), *_conventions(best, search)]
        proof = Finding("check.replayed", figures) if replayed else Finding("check.alike")
        findings = [Finding("check.slip", {"slip": best.loop.name}), proof]
        if len(found) > 1:
            names = [match.loop.name for match in found]
            findings.insert(0, Finding("check.several", {"slips": names, "print": _telling(found)}))
        return "slip", found, [*findings, *_conventions(best, search)]
    slips = {"slips": [name for name in SLIPS if name in search.possible]}
    if search.unsure:
        doubt = Finding("check.rivals", slips) if search.possible else Finding("check.too_few")
        return "unexplained", [search.unsure], [doubt]
    near = nearest.closest(search)
    if search.possible:
        findings = [Finding("check.possible", slips)]
        if near:
            findings.append(Finding("check.closest", {"kind": near.start.kind}))
        return "unexplained", [near] if near else [], findings
    findings = [Finding("check.unexplained"), *(_signs(search, near) if near else ())]
    if near and not search.as_given:
        findings.append(Finding("check.closest", {"kind": near.start.kind}))
    if search.cut_short:
        findings.append(Finding("check.cut_short"))
    return "unexplained", [near] if near else [], findings


def _reshuffled(search: Search) -> list[Match]:
    record = search.records[0]
    if isinstance(search.model, Rows) and not search.unsure and not search.as_given:
        for make in search.model.scalings()[:4]:
            loop = Loop(rows := make(), "", RIGHT.forms[0])
            for group in (
                starts.usual(loop, search.told, search.only_told),
                starts.printed(loop, record),
            ):
                with suppress(TooLong):
                    if group and (match := reshuffled(rows, record, search.lr, group[:2])):
                        return [match]
    return []


def _conventions(match: Match, search: Search) -> Iterator[Finding]:
    """The choices that are no slips, though they make a loop's numbers unlike another's."""
    loop, model, right = match.loop, match.loop.model, match.mended()
    if model.kind != "function":
        factors = {"loss": match.loss_factor.name, "gradient": right.factor.name}
        yield Finding(
            "check.factors" if match.record.has_loss else "check.gradient_factor", factors
        )
        if match.factor_is_assumed:
            yield Finding("check.factor_assumed", factors)
    if model.scaling != "none":
        kind = "check.scaled_target" if model.target_scaled else "check.scaled"
        yield Finding(kind, {"scaling": model.scaling})
        if match.view and not match.view.name.endswith("original") and not loop.name:
            yield Finding("check.scaled_weights")
    if loop.batch:
        yield Finding("check.batches", {"size": loop.batch})
    if not search.as_given:
        yield Finding("check.start", {"kind": match.start.kind})
    if not match.record.counted and len(match.record) > 1 and not search.as_given:
        stride = int(match.record.labels[1] - match.record.labels[0])
        if stride > 1:
            yield Finding("check.stride", {"stride": stride})


def _telling(found: list[Match]) -> str:
    """The one thing to print that would tell these slips apart."""
    steps = np.arange(4)
    paths, losses = zip(*(match.run(steps) for match in found[:2]), strict=True)
    record = found[0].record

    def differ(pair: tuple) -> bool:
        return not np.allclose(pair[0], pair[1], rtol=1e-9, atol=0, equal_nan=True)

    if all(match.loop.slip.freezes for match in found[:2]) and not differ(paths):
        return "gradient"
    if not differ(paths) and not differ(losses):
        return "divisor"
    if differ(paths) and not record.width:
        return "weights"
    if differ(losses) and not record.has_loss:
        return "loss"
    return "first_steps"


def _signs(search: Search, near: Match) -> Iterator[Finding]:
    """What can be said for certain of numbers that no loop here prints."""
    record, told = near.record, np.isfinite(near.rounding)
    if other := nearest.other_rate(search, near):
        yield Finding("check.other_rate", {"rate": other.lr, "lr": search.lr})
        return
    if (abs(near.values - record.values) <= NEARLY * abs(near.values) + record.rounding)[
        told
    ].all():
        yield Finding("check.nearly", {"percent": 100 * NEARLY})
    elif nearest.own_reading(near.loop.model, record):
        yield Finding("check.in_the_update")
        return
    elif near.wrong[0].any() and not search.as_given:
        yield Finding("check.first_row" if record.width else "check.first_loss")
        return  # the shape would only distract from that
    if record.has_loss:
        kept = np.isfinite(record.rounding[:, 0])
        yield from logs.shape(logs.Log(record.labels[kept], record.values[kept, 0]))[:1]
