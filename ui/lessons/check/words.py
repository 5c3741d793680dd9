"""A check in words: its sentences, the lines to mend, and the step that is worked out."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from core.checking import SLIPS, Check, Printout
from core.checking.printout import Column
from core.findings import Finding
from core.runs import Run

from ...scenes.scene import Spec
from ...texts import joined, number, section, t, wording
from ...texts.names import short

# These say how the loop is written, and not what is wrong with it.
_CONVENTIONS = (
    "factors", "gradient_factor", "factor_assumed", "scaled", "scaled_target", "batches", "start",
    "stride", "fit.differs_scikit_learn",
)  # fmt: skip
_TWO_LINES = "if step < 20:\n    print(step, 'loss', loss, 'weights', theta)"
_M = re.compile(r"(?<![A-Za-z])m(?![A-Za-z])")
_MOST_WEIGHTS = 4  # in the step that is worked out
_DIGITS = 6


def sentences(found: Check) -> list[str]:
    """All that the page says of a check, as plain text."""
    said = []
    for item in story(found):
        said.append(item["text"])
        said += [f"{part['title']}\n{part['text']}" for part in item.get("listings", ())]
    return [*said, *filter(None, [joined(conventions(found))])]


def story(found: Check) -> list[Spec]:
    """What was found and how to mend it, where the numbers part, and what a right loop does."""
    findings = [finding for finding in found.findings if not _is_convention(finding)]
    if any(finding.kind == "check.other_rate" for finding in findings):
        del findings[0]  # that nothing was found
    said = [_words(finding, found) for finding in findings]
    if found.log is not None:
        return [wording.sentence(joined(said)), wording.sentence(t("check.only_shape"))]
    if found.printout is not None and found.printout.is_code:
        return [how_to_print(joined(said))]
    # Where the start or the data are in doubt, so is what a right loop would do.
    doubts = ("check.first_loss", "check.first_row", "check.possible")
    in_doubt = any(finding.kind in doubts for finding in found.findings)
    in_doubt |= any(match.start.kind == "fitted" for match in found.matches)
    seems_right = found.verdict == "right" or found.findings[0].kind == "check.rivals"
    run = found.run if seems_right or not in_doubt else None
    fails = run is not None and run.verdict in ("diverged", "oscillating")
    if is_undecided(found):
        usual = [_usual(found, t("check.if_right"))] if run and fails else []
        return [how_to_print(_undecided(found, said[0]), "undecided"), *usual]
    if run and fails and found.verdict == "right":  # the failure is the news, so it comes first
        failure = joined([_failure(run, found.matches[0].lr), _why_nan(found)])
        return [_usual(found, failure), wording.sentence(joined(said))]
    listings = _mending(found)
    # The proof goes with the step that is worked out, so that the first sentence is the slip alone.
    proof = [
        _words(f, found) for f in found.findings if f.kind == "check.replayed" and found.parting
    ]
    said = [text for text in said if text not in proof]
    said = _defining_m(said, *(listing["text"] for listing in listings))
    told = [wording.sentence(joined(said), found.verdict) | {"listings": listings}]
    if found.parting:
        assumed = [_words(f, found) for f in found.findings if f.kind == "check.factor_assumed"]
        text = joined(
            [
                *proof,
                _parting(found),
                _ratio(found),
                *(assumed if t("check.m") in said else _defining_m(assumed)),
            ]
        )
        told.append(wording.sentence(text) | {"listings": _worked(found)})
    if run and (fails or found.verdict == "right"):
        told.append(_usual(found, t("check.if_right" if fails else "check.even_so")))
    return told


def is_undecided(found: Check) -> bool:
    return found.findings[0].kind in ("check.rivals", "check.too_few", "check.possible")


def is_sparse(found: Check) -> bool:
    """Whether steps went unprinted."""
    return bool((np.diff(found.matches[0].record.labels[:3]) > 1).any())


def how_to_print(text: str, verdict: str | None = None) -> Spec:
    lines = _listing(t("check.add"), _TWO_LINES, "good")
    return wording.sentence(text, verdict) | {"listings": [lines]}


def conventions(found: Check) -> list[str]:
    return _defining_m([_words(f, found) for f in found.findings if _is_convention(f)])


def weight_names(found: Check) -> list[str]:
    return [short(name, 20) or t("check.intercept") for name in found.names]


def _undecided(found: Check, doubt: str) -> str:
    by_hand = found.findings[0] == Finding("check.rivals", {"slips": ["not_simultaneous"]})
    return joined([doubt, t("check.by_hand") if by_hand else "", t("check.to_decide")])


def _is_convention(finding: Finding) -> bool:
    return finding.kind.removeprefix("check.") in _CONVENTIONS


def _words(finding: Finding, found: Check) -> str:
    """Figures that are names of things are worded before they go into the sentence."""
    figures: dict[str, Any] = dict(finding.figures)
    for name, table in (
        ("loss", "loss"),
        ("scaling", "scaling"),
        ("kind", "start"),
        ("print", "print"),
    ):
        if name in figures:
            figures[name] = t(f"check.{table}.{figures[name]}")
    if "slip" in figures:
        figures |= section(f"slip.{figures['slip']}")
    if "slips" in figures:
        figures["slips"] = t("app.comma").join(
            t("check.quoted", text=t(f"slip.{name}.name")) for name in figures["slips"]
        )
    if "names" in figures:
        names = [t("check.quoted", text=short(name, 20)) for name in figures["names"]]
        figures["names"] = t("app.comma").join(names[:6]) + "…" * (len(names) > 6)
        figures["target"] = short(figures["target"], 20)
    if "step" in figures:
        figures["step"] = t("check.at_epoch" if counts_epochs(found) else "check.at", **figures)
    return wording.words(replace(finding, figures=figures))


def counts_epochs(found: Check) -> bool:
    counter = found.printout.counter.lower() if found.printout and found.log else ""
    return "epoch" in counter or "轮" in counter


def _defining_m(said: list[str], *code: str) -> list[str]:
    return [*said, t("check.m")] if _M.search(" ".join([*said, *code])) else said


def _failure(run: Run, lr: float) -> str:
    lowers = any(remedy.kind.endswith("rate") for remedy in run.finding.remedies)
    return t("check.rate_too_large" if lowers else "check.fails", lr=lr)


def _why_nan(found: Check) -> str:
    """A logistic loop's weights cannot overflow, so its nan is always the logarithm's."""
    match = found.matches[0]
    broke = match.loop.model.kind == "logistic" and np.isnan(match.record.values[:, 0]).any()
    return t("check.nan_of_log") if broke else ""


def _usual(found: Check, opening: str) -> Spec:
    """A remedy is for the learner's own code, so it is said and not offered as a button."""
    run, loop = found.run, found.matches[0].loop
    assert run
    remedies = [t(f"remedy.{remedy.kind}", **remedy.changes) for remedy in run.finding.remedies]
    advice = t("check.try", remedies=t("check.or").join(remedies)) if remedies else ""
    units = t("check.by_updates", count=len(loop.parts)) if loop.batch else ""
    said = [opening, wording.words(run.finding), units, advice]
    return wording.sentence(joined(said), run.verdict)


def _listing(title: str, text: str, tone: str) -> Spec:
    return {"title": title, "text": text, "tone": tone}


def _mending(found: Check) -> list[Spec]:
    if not found.slips:
        return []
    slip = SLIPS[found.slips[0]]
    listings = []
    for library, lines in (("NumPy", slip.numpy), ("PyTorch", slip.pytorch)):
        if lines:
            listings.append(_listing(t("check.wrong", library=library), lines.wrong, "bad"))
            listings.append(_listing(t("check.right"), lines.right, "good"))
    return listings


def _shown(value: float, digits: int = _DIGITS) -> str:
    return number(value, digits) if np.isfinite(value) else str(value)


def _digits(found: Check) -> int:
    """Enough to show that the two numbers differ."""
    assert found.parting
    pair = found.parting.printed, found.parting.true
    return next((n for n in range(_DIGITS, 16) if _shown(pair[0], n) != _shown(pair[1], n)), 16)


def _parting(found: Check) -> str:
    parting, digits = found.parting, _digits(found)
    assert parting
    return t(
        "check.parting" if parting.step else "check.parting_start",
        step=parting.step,
        what=t("check.a_weight" if parting.column else "check.the_loss"),
        printed=_shown(parting.printed, digits),
        true=_shown(parting.true, digits),
    )


def _worked(found: Check) -> list[Spec]:
    """The step as a right loop takes it, beside the learner's."""
    parting, digits = found.parting, _digits(found)
    assert parting
    names, loss = weight_names(found)[:_MOST_WEIGHTS], t("check.word.loss")
    more = [("⋮", "")] * (len(found.names) > len(names))

    def operand(value: float) -> str:
        return f"({_shown(value, digits)})" if value < 0 else _shown(value, digits)

    def updates(gradient: np.ndarray, results: list[str]) -> list[str]:
        lr, terms = number(found.matches[0].lr, 12), zip(before, gradient, results, strict=True)
        return [f"{_shown(w, digits)} − {lr} × {operand(g)} = {new}" for w, g, new in terms]

    before, true = parting.before, [_shown(value, digits) for value in parting.after]
    true = true if parting.gradient is None else updates(parting.gradient, true)
    ours = [*zip(names, true, strict=False), *more, (loss, _shown(parting.loss, digits))]
    theirs = []
    if parting.their_weights is not None:
        values = [_shown(value, digits) for value in parting.their_weights]
        if (implied := _their_gradient(found)) is not None:
            values = updates(np.array([float(f"{g:.4g}") for g in implied]), values)
        theirs = [*zip(names, values, strict=False), *more]
    if parting.their_loss is not None:
        theirs.append((loss, _shown(parting.their_loss, digits)))
    return [
        *(
            [_listing(t("check.your_step", step=parting.step), _aligned(theirs), "theirs")]
            * bool(theirs)
        ),
        _listing(t("check.true_step", step=parting.step), _aligned(ours), "true"),
    ]


def _their_gradient(found: Check) -> np.ndarray | None:
    """With no slip to name, the gradient that their step implies is the best clue."""
    parting, match = found.parting, found.matches[0]
    in_update = any(finding.kind == "check.in_the_update" for finding in found.findings)
    if not (parting and in_update) or is_sparse(found):
        return None
    if parting.gradient is None or parting.their_weights is None:
        return None
    return (parting.before - parting.their_weights) / match.lr


def _ratio(found: Check) -> str:
    """If the gradient of one weight alone is wrong, by what factor."""
    if (theirs := _their_gradient(found)) is None or not found.parting or len(theirs) < 2:
        return ""
    with np.errstate(all="ignore"):
        ratios = theirs / found.parting.gradient
    wrong = np.flatnonzero(~(abs(ratios - 1) < 0.02))
    if len(wrong) != 1 or not np.isfinite(ratios).all():
        return ""
    return t("check.ratio", name=weight_names(found)[wrong[0]], ratio=number(ratios[wrong[0]], 2))


def _aligned(rows: Sequence[tuple[str, str]]) -> str:
    """In two columns. A Chinese character is two letters wide."""
    wide = [sum(1 + (unicodedata.east_asian_width(c) == "W") for c in name) for name, _ in rows]
    lines = zip(rows, wide, strict=True)
    return "\n".join(
        f"{name}{' ' * (max(wide, default=0) - n)}  {text}" for (name, text), n in lines
    )


def _roles(found: Check) -> list[tuple[str, Column]]:
    """Each column of the printout, with what it was taken for."""
    printout, match = found.printout, next(iter(found.matches), None)
    assert printout
    used = [column for column in match.record.columns if column] if match else []
    if match and used and all(any(c is other for other in printout.columns) for c in used):
        names = weight_names(found)
        order = abs(match.view.matrix).argmax(axis=0) if match.view else []
        if match.view and match.view.name.endswith("original"):
            order = np.roll(np.arange(len(names)), -match.view.name.startswith("last"))
        taken = [t("check.word.loss")] * match.record.has_loss + [names[j] for j in order]
        roles = dict(zip(map(id, used), taken, strict=True))
        return [(roles.get(id(column), ""), column) for column in printout.columns]
    named = {role: t(f"check.word.{role}") for role in ("loss", "held_out", "weight")}
    if not printout.having("loss") and found.log is not None:
        first = printout.having("")[:1]
        return [
            (named["loss"] if [c] == first else named.get(c.role, ""), c) for c in printout.columns
        ]
    return [
        (named.get(c.role, "" if c.role else t("check.word.number")), c) for c in printout.columns
    ]


def reading(found: Check) -> str:
    """How the printout was read, in a line."""
    if not found.printout:
        return ""
    names = [t("check.word.step")] * (found.printout.steps is not None)
    names += [role for role, _ in _roles(found) if role]
    listed = t("app.comma").join(names[:8]) + "…" * (len(names) > 8)
    return t("check.read_note", rows=len(found.printout), columns=listed)


def lines_read(found: Check, most: int) -> Iterator[list[str]]:
    """For each of the first lines: its number, its text, and what was taken from it."""
    printout: Printout | None = found.printout
    assert printout is not None
    roles, seen = [(role, c) for role, c in _roles(found) if role][:8], set()
    for place, (line, use) in enumerate(zip(printout.lines[:most], printout.uses, strict=False)):
        if isinstance(use, int):
            steps = (
                [] if printout.steps is None else [f"{t('check.word.step')} {printout.steps[use]}"]
            )
            taken = steps + [f"{role} {c.texts[use]}" for role, c in roles if c.texts[use]]
            meaning = t("check.word.continued") if use in seen else t("app.comma").join(taken)
            seen.add(use)
        elif use == "list":
            meaning = reading(found)
        else:
            meaning = t("check.word.code" if use == "code" else "check.word.unused")
        if use != "":
            yield [str(place + 1), short(line, 90), meaning]
