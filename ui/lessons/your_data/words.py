"""What the page says about a table and its fit, and the table of coefficients."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core import fitting
from core.findings import Finding
from core.fitting import Fit, views

from ... import controls, verdicts
from ...racers import Look
from ...scene import Spec
from ...state import State
from ...texts import number, t
from . import desk
from .running import Result
from .settings import translator
from .sources import Source, short

DIGITS = 7
PAST_THE_LIMIT = 1.05

# What the reader did that loses nothing and leaves no doubt. These wait in the fold.
_ROUTINE = ("table.empty_lines", "table.empty_columns", "table.repeated_header", "table.renamed")
_LINES_OUTSIDE = ("table.above_table", "table.notes", "table.totals")
_ROWS_DROPPED = ("fit.missing_rows", "fit.skipped_rows")
_MOST_DOUBTS = 3


def worded(source: Source, finding: Finding) -> str:
    """With long names cut short, and rows numbered as they are in the visitor's file."""
    figures = dict(finding.figures)
    for key, value in figures.items():
        if isinstance(value, str):
            figures[key] = short(value, 60)
        elif key == "row":
            figures[key] = source.line(value - 1)
        elif key == "rows" and isinstance(value, list):
            figures[key] = [source.line(row - 1) for row in value]
        elif isinstance(value, list | tuple):
            figures[key] = [short(item) if isinstance(item, str) else item for item in value]
    return verdicts.words(replace(finding, figures=figures))


def columns_left_out(state: State, result: Result) -> list[Finding]:
    """Why each column that the page, or the fit, has passed over was passed over."""
    chosen = set(result.problem.settings["features"])
    suggested = state["data"].suggestion(state["target"]).findings
    return [
        *(finding for finding in suggested if finding.figures["name"] not in chosen),
        *(finding for finding in result.problem.findings if finding.kind.endswith("_column")),
    ]


def intro(state: State, result: Result) -> str:
    source = state["data"]
    total, used = len(source.frame), result.fit.rows_used
    if used < total:
        parts = [t("your_data.some_rows", name=source.title, used=used, left=total - used)]
    elif source.table:
        parts = [t("your_data.all_rows", name=source.title, used=used)]
    else:
        return t(f"dataset.{source.sample}.about")
    findings = source.table.findings if source.table else ()
    if lines := sum(f.figures["count"] for f in findings if f.kind in _LINES_OUTSIDE):
        parts.append(t("your_data.lines_outside", count=lines))
    if doubts := _doubts(source):
        parts.append(t("your_data.doubts", count=len(doubts)))
    return " ".join(parts)


def _doubts(source: Source) -> list[Finding]:
    findings = source.table.findings if source.table else ()
    return [finding for finding in findings if finding.kind not in _ROUTINE + _LINES_OUTSIDE]


def story(state: State, result: Result, looks: Sequence[Look]) -> list[Spec]:
    source, fit = state["data"], result.fit
    translate = translator(state, result.focus)
    if fit.run.verdict == "converged":
        text = f"{_meaning(state, result)} {_quality(fit)}"
    else:
        text = worded(source, fit.run.finding)
    if len(result.fits) > 1:
        text = t("your_data.of_racer", name=looks[result.focus].label, text=text)
    remedies = verdicts.remedies(fit.run.finding, translate)
    sentences = [verdicts.sentence(text, fit.run.verdict, remedies), _choices(state, result)]
    if len(result.fits) > 1:
        sentences.append(verdicts.sentence(_standings(result, looks)))
    return [*sentences, *_remarks(state, result)]


def _meaning(state: State, result: Result) -> str:
    """One thing that the model says, in the table's own units."""
    problem, fit = result.problem, result.fit
    numeric = views.numeric_features(problem)
    # A curve has no one slope, and a weight that is not unique means nothing alone.
    if not numeric or state["degree"] > 1 or problem.null.size:
        row = [f"{short(name)} = {_cell(value)}" for name, value in result.form.items()]
        given = row if 0 < len(row) <= 2 else t("your_data.form_row")
        return t("your_data.meaning.example", given=given, prediction=prediction(result))
    strongest = state["data"].suggestion(state["target"]).strongest
    feature = strongest if strongest in numeric else numeric[0]
    labels = [term.column.label for term in problem.design.all_terms]
    slope = float(fit.coefficients[labels.index(feature)])
    figures = {"feature": short(feature), "target": short(problem.settings["target"])}
    figures["others"] = t("your_data.meaning.others") if problem.size > 2 else ""
    if problem.logistic:
        factor = math.exp(slope) if slope < 700 else math.inf
        odds = {"positive": short(fit.positive), "factor": number(factor, _digits_near_one(slope))}
        return t("your_data.meaning.odds", **figures, **odds)
    return t(f"your_data.meaning.{'up' if slope >= 0 else 'down'}", **figures, amount=abs(slope))


def _digits_near_one(slope: float) -> int:
    """Enough of them for 1.00002 not to read as 1."""
    return min(12, max(4, 3 - math.floor(math.log10(abs(slope) or 1))))


def _cell(value: float | str) -> str:
    return short(value) if isinstance(value, str) else number(value, DIGITS)


def prediction(result: Result) -> str:
    target = short(result.problem.settings["target"])
    if not result.problem.logistic:
        return t("your_data.value", target=target, value=number(result.prediction, 6))
    figures = {"positive": short(result.fit.positive), "percent": 100 * result.prediction}
    return t("your_data.chance", target=target, **figures)


def _quality(fit: Fit) -> str:
    part = "test" if "test" in fit.metrics else "train"
    scores = fit.metrics[part]
    if fit.problem.logistic:
        return t(f"your_data.quality.{part}_classes", percent=number(100 * scores["accuracy"], 3))
    return t(f"your_data.quality.{part}_values", rmse=scores["rmse"], r2=number(scores["r2"], 3))


def _choices(state: State, result: Result) -> Spec:
    """The scaling and the rate, what the data allows, and two ways to see a run fail."""
    problem, fit, racer = result.problem, result.fit, state["runs"][result.focus]
    plan, translate = fit.plan, translator(state, result.focus)
    rate = "given" if racer.lr else "chosen" if plan.schedule.name == "constant" else "falling"
    # The limit is that of plain full-batch descent; for a logistic fit, it is only a safe rate.
    plain_run = racer.optimizer == "gd" and plan.per_epoch == 1
    limit_kind = "safe" if problem.logistic else "own" if plain_run else "plain"
    text = t(
        "your_data.choices",
        scaling=t(f"your_data.scaled.{problem.scaling}"),
        rate=t(f"your_data.rate.{rate}", lr=fit.lr),
        limit=t(f"your_data.limit.{limit_kind}", limit=problem.max_stable_lr),
        condition=number(problem.condition_number, 3),
    )
    if fit.run.verdict != "converged":
        return verdicts.sentence(text)
    tries = {}
    if problem.scaling != "none":
        tries["unscaled"] = translate({"scaling": "none", "lr": float(f"{fit.lr:.4g}")})
    limit = fitting.stable_lr(problem, racer.optimizer, racer.knobs)
    plain = {} if limit else {"optimizer": "gd", "knobs": None}
    # A logistic loss is flatter at its minimum than at the start, and fails only past that limit.
    margin = PAST_THE_LIMIT * problem.steepest / problem.steepest_at_minimum
    past = float(f"{margin * (limit or problem.max_stable_lr):.3g}")
    tries["past"] = translate({**plain, "lr": past, "batch_size": None, "schedule": None})
    if racer.lr or problem.scaling == "none":
        tries["reset"] = {"reset": ""}
    actions = [
        controls.button(t(f"your_data.try.{name}"), changes or {}, watch=True)
        for name, changes in tries.items()
    ]
    return verdicts.sentence(text, actions=actions)


def _standings(result: Result, looks: Sequence[Look]) -> str:
    def place(i: int) -> tuple[bool, int]:
        return result.fits[i].run.verdict != "converged", result.fits[i].run.steps

    entries = [
        t(
            "your_data.standing",
            name=looks[i].label,
            steps=result.fits[i].run.steps,
            verdict=t(f"verdict.{result.fits[i].run.verdict}"),
        )
        for i in sorted(result.fits, key=place)
    ]
    return t("your_data.standings", entries=entries)


def _remarks(state: State, result: Result) -> Iterator[Spec]:
    """Doubts about the reading, what is odd about the data, and the columns left out."""
    source = state["data"]
    doubts = _doubts(source)
    for finding in doubts[:_MOST_DOUBTS]:
        yield _warning(worded(source, finding), verdicts.remedies(finding, desk.translate))
    if len(doubts) > _MOST_DOUBTS:
        yield _warning(t("your_data.more_doubts", count=len(doubts) - _MOST_DOUBTS), [])
    translate = translator(state, result.focus)
    for finding in result.problem.findings:
        if finding.kind not in _ROWS_DROPPED and not finding.kind.endswith("_column"):
            yield _warning(worded(source, finding), verdicts.remedies(finding, translate))
    if state["skip"]:
        back = controls.button(t("your_data.put_back"), state.spell(skip=()))
        yield verdicts.sentence(t("your_data.skipped", count=len(state["skip"])), actions=[back])
    left_out = columns_left_out(state, result)
    if len(left_out) > 2:
        names = [short(finding.figures["name"], 24) for finding in left_out[:4]]
        names += ["…"] * (len(left_out) > 4)
        yield verdicts.sentence(t("your_data.columns_left_out", count=len(left_out), names=names))
    elif left_out:
        yield verdicts.sentence(" ".join(worded(source, finding) for finding in left_out))


def _warning(text: str, actions: Sequence[Spec]) -> Spec:
    badge = {"verdict": "check", "text": t("your_data.check")}
    return verdicts.sentence(text, actions=actions) | {"badge": badge}


def coefficients(fit: Fit) -> dict[str, list]:
    """By column: each term, descent's coefficient, the exact one, and descent's own weight."""
    terms = [t("fits.intercept"), *fit.terms]
    exact = [math.nan] * len(terms)
    if fit.exact_coefficients is not None and fit.exact_intercept is not None:
        exact = [fit.exact_intercept, *fit.exact_coefficients.tolist()]
    columns = {"term": terms, "descent": [fit.intercept, *fit.coefficients], "exact": exact}
    if fit.problem.scaling != "none":
        columns["scaled"] = fit.scaled_weights.tolist()
    return {t(f"your_data.column.{name}"): cells for name, cells in columns.items()}


def table(fit: Fit) -> Spec:
    columns = coefficients(fit)
    rows = [
        [short(term, 60), *(number(value, DIGITS) for value in values)]
        for term, *values in zip(*columns.values(), strict=True)
    ]
    for part, scores in fit.metrics.items():
        for name, score in scores.items():
            exact = fit.exact_metrics[part][name] if fit.exact_metrics else math.nan
            label = t(f"your_data.score.{name}")
            if len(fit.metrics) > 1:
                label = t(f"your_data.score.on_{part}", score=label)
            rows.append([label, number(score, 5), number(exact, 5), ""][: len(columns)])
    return verdicts.table(list(columns), rows)
