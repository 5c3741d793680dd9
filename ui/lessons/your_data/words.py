"""What the page says about a fit: its verdict, what it means, and what was chosen."""

import math
from collections.abc import Sequence

from core import fitting
from core.fitting import Fit
from core.fitting.report import views

from ...scenes import controls
from ...scenes.scene import Spec
from ...settings.racers import Look
from ...settings.state import State
from ...texts import joined, networks, number, t, wording
from ...uploads.findings import worded
from . import remarks
from .coefficients import DIGITS
from .form import prediction
from .run import Result, Scores
from .settings import NETWORK, OPENING_OPTIMIZER, translator

PAST_THE_LIMIT = 1.05
POOR = 0.65  # of the rows in their right class, where there are two


def story(state: State, result: Result, looks: Sequence[Look]) -> list[Spec]:
    source, fit = state["data"], result.fit
    if remarks.is_log(state):
        return [remarks.on_a_log()]
    translate = translator(state, result.focus)
    cause = fit.run.finding
    if result.line:
        cause = fit.finding
        text = joined([_against_line(fit, result.line), worded(source, cause)])
    elif fit.run.verdict == "converged":
        text = joined([_meaning(state, result), _quality(fit)])
    elif fit.run.verdict == "unbounded":  # its weights never settle, but its answers do
        text = joined([worded(source, fit.run.finding), _quality(fit)])
    else:
        text = worded(source, fit.run.finding)
    if len(result.fits) > 1:
        text = t("app.named", name=looks[result.focus].label, text=text)
    told = wording.sentence(text, actions=wording.remedies(cause, translate))
    sentences = [told | {"badge": networks.badge(fit)}, _choices(state, result)]
    if len(result.fits) > 1:
        sentences.append(wording.sentence(_standings(result, looks)))
    elif not result.line and "gd" != state["runs"][0].optimizer == OPENING_OPTIMIZER.get(source):
        sentences.append(wording.sentence(t("your_data.not_plain", name=looks[0].label)))
    if _needs_a_bend(state, fit):
        choose = controls.button(t("your_data.try_network"), state.spell(hidden=NETWORK["hidden"]))
        sentences.insert(1, wording.sentence(t("your_data.line_misses"), actions=[choose]))
    return [*sentences, *remarks.remarks(state, result)]


def _needs_a_bend(state: State, fit: Fit) -> bool:
    """Whether the fitted straight border, with no penalty to blame, misses many rows."""
    straight = (
        fit.problem.logistic and state["degree"] == 1 and not (state["hidden"] or state["l2"])
    )
    return bool(
        straight and fit.run.verdict == "converged" and fit.metrics["train"]["accuracy"] < POOR
    )


def _meaning(state: State, result: Result) -> str:
    """One thing that the model says, in the table's own units."""
    problem, fit, label = result.problem, result.fit, state["data"].label
    numeric, target = views.numeric_features(problem), label(problem.settings["target"])
    if problem.outputs > 1:
        names = [label(name, 24) for name in fit.labels[:4]] + ["…"] * (problem.outputs > 4)
        return t("your_data.meaning.classes", target=target, count=problem.outputs, names=names)
    # A curve has no one slope, and a weight that is not unique means nothing alone.
    if not numeric or state["degree"] > 1 or not problem.unique:
        row = [
            f"{label(name)} = {label(value) if isinstance(value, str) else number(value, DIGITS)}"
            for name, value in result.form.items()
        ]
        given = row if 0 < len(row) <= 2 else t("your_data.form_row")
        return t(
            "your_data.meaning.example", given=given, prediction=prediction(state["data"], result)
        )
    strongest = state["data"].suggestion(state["target"]).strongest
    feature = strongest if strongest in numeric else numeric[0]
    labels = [term.column.label for term in problem.design.all_terms]
    slope = float(fit.coefficients[labels.index(feature)])
    figures = {"feature": label(feature), "target": target}
    figures["others"] = t("your_data.meaning.others") if problem.width > 2 else ""
    if problem.logistic:
        factor = math.exp(slope) if slope < 700 else math.inf
        odds = {"positive": label(fit.positive), "factor": number(factor, _digits_near_one(slope))}
        return t("your_data.meaning.odds", **figures, **odds)
    return t(f"your_data.meaning.{'up' if slope >= 0 else 'down'}", **figures, amount=abs(slope))


def _digits_near_one(slope: float) -> int:
    """Enough of them for 1.00002 not to read as 1."""
    return min(12, max(4, 3 - math.floor(math.log10(abs(slope) or 1))))


def _quality(fit: Fit) -> str:
    part = "test" if "test" in fit.metrics else "train"
    scores = fit.metrics[part]
    if fit.problem.model.classifies:
        return t(
            f"your_data.quality.{part}_classes",
            percent=networks.score(100, 100 * scores["accuracy"]),
        )
    return t(
        f"your_data.quality.{part}_values", rmse=scores["rmse"], r2=networks.score(1, scores["r2"])
    )


def _against_line(fit: Fit, line: Scores) -> str:
    if fit.run.verdict == "diverged":
        return ""
    part = "test" if "test" in line else "train"
    name, perfect = ("accuracy", 100) if fit.problem.model.classifies else ("r2", 1)
    own, other = (
        networks.score(perfect, perfect * each[part][name]) for each in (fit.metrics, line)
    )
    return t(f"your_data.against_line.{part}_{name}", network=own, line=other)


def _choices(state: State, result: Result) -> Spec:
    """The scaling and the rate, on request what the data allows, and two ways to see a run fail."""
    problem, fit, racer = result.problem, result.fit, state["runs"][result.focus]
    plan, translate = fit.plan, translator(state, result.focus)
    rate = "given" if racer.lr else "chosen" if plan.schedule.name == "constant" else "falling"
    chosen = {
        "scaling": t(f"your_data.scaled.{problem.scaling}"),
        "rate": t(f"your_data.rate.{rate}", lr=fit.lr),
    }
    if problem.hidden:
        shape = {
            "hidden": problem.hidden,
            "l2": problem.l2,
            "held": len(problem.design.test),
            "activation": t(f"network.activation.{state['activation']}"),
        }
        return wording.sentence(t("your_data.network_choices", **chosen, **shape))
    # The limit is that of plain full-batch descent; for a classifier, it is only a safe rate.
    plain_run = racer.optimizer == "gd" and plan.per_epoch == 1
    limit_kind = "safe" if problem.model.classifies else "own" if plain_run else "plain"
    text = t(
        "your_data.choices" if state["more"] else "your_data.choices_briefly",
        **chosen,
        limit=t(f"your_data.limit.{limit_kind}", limit=problem.max_stable_lr),
        condition=number(problem.condition_number, 3),
    )
    if fit.run.verdict != "converged":
        return wording.sentence(text)
    tries = {}
    if problem.scaling != "none":
        tries["unscaled"] = translate({"scaling": "none", "lr": float(f"{fit.lr:.4g}")})
    limit = fitting.stable_lr(problem, racer.optimizer, racer.knobs)
    plain = {} if limit else {"optimizer": "gd", "knobs": None}
    # A classifier's loss is flattest at its minimum, and fails only past the limit there.
    margin = PAST_THE_LIMIT * problem.steepest / problem.steepest_at_minimum
    past = float(f"{margin * (limit or problem.max_stable_lr):.3g}")
    # Only then is it just past the limit that the sentence gives.
    how = "past" if racer.optimizer == "gd" and problem.model.quadratic else "too_large"
    how = "plain_too_large" if plain and racer.optimizer != "gd" else how
    tries[how] = translate({**plain, "lr": past, "batch_size": None, "schedule": None})
    if racer.lr or problem.scaling == "none":
        tries["reset"] = {"reset": ""}
    actions = [
        controls.button(t(f"your_data.try.{name}", lr=past), changes or {}, watch=True)
        for name, changes in tries.items()
    ]
    return wording.sentence(text, actions=actions)


def ranked(result: Result) -> list[int]:
    """The racers' places in the setting: those that converged first, the quickest at their head."""
    runs = {i: fit.run for i, fit in result.fits.items()}
    if result.line:  # a network seldom converges: the lowest loss leads
        return sorted(runs, key=lambda i: runs[i].loss[-1])
    return sorted(runs, key=lambda i: (runs[i].verdict != "converged", runs[i].steps))


def _standings(result: Result, looks: Sequence[Look]) -> str:
    count = sum(fit.run.verdict == "converged" for fit in result.fits.values())
    first = ranked(result)[0]
    figures = {"name": looks[first].label, "steps": result.fits[first].run.steps, "count": count}
    if result.line:
        return t("your_data.standings.lowest", name=looks[first].label)
    kind = "none" if not count else "all" if count == len(result.fits) else "some"
    return t(f"your_data.standings.{kind}", total=len(result.fits), **figures)
