"""What the page says about the table: its rows, doubts about it, and what was left out."""

from collections.abc import Iterator, Sequence

from core import checking
from core.findings import Finding
from core.fitting.report import inspection

from ...scenes import controls
from ...scenes.scene import Spec
from ...settings.state import State
from ...texts import joined, t, wording
from ...uploads import own_file
from ...uploads.findings import worded
from ...uploads.sources import Source
from .run import Result
from .settings import translator

_GAPS = ("fit.missing_rows", "fit.filled_")  # how the kinds begin
OF_ROWS = (*_GAPS, "fit.skipped_rows", "fit.spellings")
_ONLY_THEY_KNOW = ("table.", "fit.outlier", "fit.missing_code", "fit.lone_class")
_MOST_DOUBTS = 3
_LOG = "log"  # the mark with which the visitor asks for a training log to be fitted


def columns_left_out(state: State, result: Result) -> list[Finding]:
    """Why each column that the page, or the fit, has passed over was passed over."""
    chosen = set(result.problem.settings["features"])
    suggested = state["data"].suggestion(state["target"]).findings
    return [
        *(f for f in suggested if f.kind.endswith("_column") and f.figures["name"] not in chosen),
        *(
            finding
            for finding in inspection.findings(result.problem)
            if finding.kind.endswith("_column")
        ),
    ]


def intro(state: State, result: Result) -> str:
    source = state["data"]
    total, used = len(source.frame), result.fit.rows_used
    lines = source.table.lines_left_out if source.table else 0
    if used == total and not source.table:
        return t(f"dataset.{source.sample}.about")
    # "All" only if no line of the file was left out, by the fit or by the reader.
    rows = "some_rows" if used < total else "rows" if lines else "all_rows"
    doubts = len(_doubts(state)) + len(_oddities(state, result))
    parts = [t(f"your_data.{rows}", name=source.title, used=used, left=total - used)]
    parts += [t("your_data.lines_left_out", count=lines)] * bool(lines)
    return joined([*parts, *[t("your_data.doubts", count=doubts)] * bool(doubts)])


def _unconfirmed(state: State, findings: Sequence[Finding]) -> list[Finding]:
    confirmed = own_file.of(state).confirmed
    return [finding for finding in findings if own_file.mark(finding) not in confirmed]


def _doubts(state: State) -> list[Finding]:
    return _unconfirmed(state, state["data"].table.doubts if state["data"].table else ())


def _oddities(state: State, result: Result) -> list[Finding]:
    """What the fit found that the visitor should check."""
    overfit = None if result.line else result.fit.overfit  # a network's is its first sentence
    found = [*([overfit] if overfit else []), *inspection.findings(result.problem)]
    odd = [f for f in found if not f.kind.startswith(OF_ROWS) and not f.kind.endswith("_column")]
    return _unconfirmed(state, odd)


def is_log(state: State) -> bool:
    """Whether the table is a training log, which the visitor has not asked to have fitted."""
    source = state["data"]
    unasked = source.table and _LOG not in own_file.of(state).confirmed
    return bool(unasked and checking.is_log(source.frame))


def on_a_log() -> Spec:
    """In place of a verdict: the fit of a log's columns says nothing of the run that it records."""
    anyway = controls.button(t("your_data.log_anyway"), {"confirm": _LOG})
    return _warning(t("your_data.log"), [anyway])


def remarks(state: State, result: Result) -> Iterator[Spec]:
    """Doubts about the reading, what is odd about the data, and the columns left out."""
    source, file = state["data"], own_file.of(state).file
    doubts = _doubts(state)
    for finding in doubts[:_MOST_DOUBTS]:
        yield _check(source, finding, own_file.remedies(finding))
    if len(doubts) > _MOST_DOUBTS:
        yield _warning(t("your_data.more_doubts", count=len(doubts) - _MOST_DOUBTS), [])
    if source.table and file and file.earlier:
        back = controls.button(t("your_data.read_as_before"), {"read_as_before": ""})
        yield wording.sentence(t("your_data.read_your_way"), actions=[back])
    translate, found = translator(state, result.focus), inspection.findings(result.problem)
    for finding in _oddities(state, result):
        yield _check(source, finding, wording.remedies(finding, translate))
    # One empty cell is why a learner's own loop gives NaN, so the first of them is never folded.
    for kind in _GAPS:
        if gaps := [finding for finding in found if finding.kind.startswith(kind)]:
            more = t("your_data.more_gaps", count=len(gaps) - 1) * (len(gaps) > 1)
            text = joined([worded(source, gaps[0]), more])
            yield wording.sentence(text, actions=wording.remedies(gaps[0], translate))
    for finding in [finding for finding in found if finding.kind == "fit.spellings"][:1]:
        yield wording.sentence(worded(source, finding))
    for finding in source.suggestion(state["target"]).findings:
        if finding.kind == "fit.penalised" and finding.figures["l2"] == state["l2"]:
            yield wording.sentence(worded(source, finding))
    if state["skip"]:
        back = controls.button(t("your_data.put_back"), state.spell(skip=()))
        yield wording.sentence(t("your_data.skipped", count=len(state["skip"])), actions=[back])
    left_out = columns_left_out(state, result)
    if len(left_out) > 2:
        names = [source.label(finding.figures["name"], 24) for finding in left_out[:4]]
        names += ["…"] * (len(left_out) > 4)
        yield wording.sentence(t("your_data.columns_left_out", count=len(left_out), names=names))
    elif left_out:
        yield wording.sentence(joined(worded(source, finding) for finding in left_out))


def _check(source: Source, finding: Finding, actions: list[Spec]) -> Spec:
    if finding.kind.startswith(_ONLY_THEY_KNOW):
        confirm = controls.button(t("your_data.confirm"), {"confirm": own_file.mark(finding)})
        actions = [confirm, *actions]
    return _warning(worded(source, finding), actions)


def _warning(text: str, actions: Sequence[Spec]) -> Spec:
    badge = {"verdict": "check", "text": t("your_data.check")}
    return wording.sentence(text, actions=actions) | {"badge": badge}
