"""What a slide says beside its pictures: the title, the formula, and each run's knobs."""

import re
from collections.abc import Mapping
from itertools import pairwise

from core.fitting import Fit, Problem
from core.formula import MOST_VARIABLES, parse
from core.formula.parser import split
from core.formula.tokens import tokenize
from core.optimizers.table import OPTIMIZERS
from core.runs import Run
from core.schedules import find_schedule

from ..scenes.scene import Scene, Spec, Track
from ..texts import notation, numbers, spoken, t

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LETTER = re.compile("[a-zα-ω][₁₂′]*")
_SLIGHT = 1e-5
_FACTORS = {"mse": "(1/m) ", "half_mse": "(1/2m) ", "sse": ""}


def of(scene: Scene, page: str) -> Spec:
    """js/slide.js has the form."""
    subjects = [track.subject for track in scene.tracks if track.subject is not None]
    runs = [_knobs(track) for track in scene.tracks]
    conditions = {tuple(conditions) for _, conditions in runs}
    shared = conditions.pop() if len(conditions) == 1 else ()  # said once, beside the formula
    comma = t("slide.comma")
    return {
        "title": t(f"page.{page}.name"),
        "formula": comma.join(filter(None, [*map(_formula, subjects[:1]), *shared])),
        "knobs": [comma.join(own if shared else own + conditions) for own, conditions in runs],
    }


def _formula(subject: Run | Fit) -> str:
    height = notation.current.get().loss or "J"
    if isinstance(subject, Fit):
        return _loss(subject.problem, height)
    typed = subject.settings.get("formula")
    if not isinstance(typed, str):
        return ""
    variables = parse(typed, MOST_VARIABLES).variables
    names = notation.parameters(variables)
    text = _typeset(_renamed(typed, dict(zip(variables, names, strict=True))))
    return text if "=" in split(typed).function else f"{height}({', '.join(names)}) = {text}"


def _renamed(typed: str, names: Mapping[str, str]) -> str:
    for token, after in reversed(list(pairwise(tokenize(typed)))):
        if token.kind == "symbol" and names.get(token.text, token.text) != token.text:
            start = token.position - 1
            end = start + len(typed[start : after.position - 1].rstrip())
            typed = typed[:start] + names[token.text] + typed[end:]
    return typed


def _typeset(text: str) -> str:
    """Whole powers are raised, unless one is raised again: x^2^3 is not x²³."""
    text = text.replace("**", "^")
    if not re.search(r"\^\s*\d+\s*\^|[⁰¹²³⁴-⁹]\s*\^|\^\d+[⁰¹²³⁴-⁹]", text):
        text = re.sub(r"\^([0-9]+)(?![0-9.eE])", lambda power: power[1].translate(_RAISED), text)
    return " ".join(text.replace("*", "·").replace("-", "−").split())


def _loss(problem: Problem, height: str) -> str:
    if problem.model.classifies:
        terms = ["−(1/m) Σ log p(y)"]
    else:
        terms = [f"{_FACTORS[problem.loss]}Σ (ŷ − y)²"]
    penalties = {"Σ w²": problem.l2, "Σ |w|": problem.settings["l1"]}
    terms += [f"{numbers.as_set(size)} {term}" for term, size in penalties.items() if size]
    parts = [f"{height} = {' + '.join(terms)}", f"m = {spoken(problem.count)}"]
    if problem.hidden:
        activation = problem.settings["activation"]
        parts.append(t("slide.hidden", sizes=problem.hidden, activation=activation))
    return t("slide.comma").join(parts)


def _knobs(track: Track) -> tuple[list[str], list[str]]:
    """The optimizer's own, and the conditions that it ran under."""
    rate = [f"{t('player.rate_sign')} = {numbers.as_set(track.lr)}"] if track.lr > 0 else []
    subject, conditions = track.subject, []
    if isinstance(subject, Fit):
        plan = subject.plan
        optimizer, knobs, schedule = plan.optimizer, plan.knobs, plan.schedule
        conditions += [t("slide.batch", size=plan.batch_size)] * (plan.per_epoch > 1)
    elif subject is not None and "optimizer" in subject.settings:
        given = subject.settings
        optimizer, schedule = OPTIMIZERS[given["optimizer"]], find_schedule(given["schedule"])
        knobs = optimizer.settle(given["knobs"])
        conditions += [t("slide.noise", noise=given["noise"])] if given["noise"] else []
    else:
        return rate, []
    name = t(f"optimizer.{optimizer.name}.name")
    named = optimizer.plain or track.label.startswith(name)
    # A knob that is off by default, or only guards against zero, says nothing until it is turned.
    told = {k: v for k, v in knobs.items() if v > _SLIGHT or v != optimizer.knobs[k].default}
    parts = [name] * (not named) + rate * optimizer.has_rate + _equalities(told)
    if schedule.name != "constant":
        how = t("slide.comma").join(_equalities(schedule.knobs))
        conditions.append(t("slide.schedule", name=t(f"schedule.{schedule.name}"), knobs=how))
    return parts, conditions


def _equalities(knobs: Mapping[str, float]) -> list[str]:
    return [f"{_symbol(name)} = {numbers.as_set(value)}" for name, value in knobs.items()]


def _symbol(knob: str) -> str:
    """The last lone letter in its label, or else all of that."""
    label = t(f"knob.{knob}")
    return [label, *filter(_LETTER.fullmatch, label.split())][-1]
