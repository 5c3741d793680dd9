"""From a frame and checked settings to a problem, within the time that one action may take."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ...errors import InputError
from ...knobs import Knob, shown
from ...runtime import budget as time_limit
from ...runtime.budget import Budget, Progress
from ..data.columns import check_frame, locate
from ..data.design import MAX_TERMS, Design
from ..networks.network import Network, check_hidden
from .kinds import MODELS
from .loss import choose
from .problem import SAME_ROWS, Problem

DEGREE = Knob(1, 1, 12, whole=True)
TEST_SHARE = Knob(0.0, 0.0, 0.9)
SEED = Knob(0, 0, 2**32 - 1, whole=True)
QUICK = 20_000  # cells: so small a table is prepared at once, whatever time is left


def prepare(
    frame: pd.DataFrame,
    target: Hashable,
    features: Sequence[Hashable],
    *,
    model: str = "linear",
    positive: Any = None,
    loss: str = "mse",
    scaling: str = "standard",
    l2: float = 0,
    l1: float = 0,
    hidden: Sequence[int] = (),
    activation: str = "tanh",
    degree: int = 1,
    cross_terms: bool = False,
    fill_gaps: bool = False,
    test_share: float = 0.0,
    seed: int = 0,
    skip_rows: Sequence[int] = (),
    progress: Progress | None = None,
    solve: bool = True,
) -> Problem:
    """Do all the work on the rows once, for any number of runs of `train`. See `fit`.

    Without `solve`, the minimum is left until it is first needed, outside the time allowed here.
    """
    check_frame(frame)
    features = _check_features(frame, target, features)
    position = Knob(0, 0, len(frame) - 1, whole=True)
    skip_rows = tuple(int(position.check("skip_rows", i)) for i in _listed("skip_rows", skip_rows))
    rows: dict[str, Any] = {
        "positive": positive,
        "degree": DEGREE.check("degree", degree),
        "cross_terms": _check_switch("cross_terms", cross_terms),
        "fill_gaps": _check_switch("fill_gaps", fill_gaps),
        "test_share": TEST_SHARE.check("test_share", test_share),
        "seed": SEED.check("seed", seed),
        "skip_rows": skip_rows,
    }
    hidden = check_hidden(hidden)
    kind = MODELS[choose("model", model, tuple(MODELS))]
    tick = _clock(progress, len(frame) * len(features) * degree)
    design = Design(frame, target, features, kind, tick, **rows)
    settings = {"target": target, "features": features, "model": model, **rows}
    settings |= {"loss": loss, "scaling": scaling, "l2": l2, "l1": l1, "activation": activation}
    problem = _build(design, settings | {"hidden": hidden})
    if solve:
        problem.minimum(tick)
    return problem


def _build(design: Design, settings: Mapping[str, Any]) -> Problem:
    if check_hidden(settings["hidden"]):
        return Network(design, settings, _build)
    if settings["l1"]:
        raise InputError("fit.l1_needs_network")
    return Problem(design, settings, _build)


def prepare_again(
    problem: Problem, changes: Mapping[str, Any], progress: Progress | None = None
) -> Problem:
    """The problem with these changes, going through the table again only if it must."""
    if changes.keys() - set(SAME_ROWS):
        return prepare(problem.design.frame, **{**problem.settings, **changes}, progress=progress)
    if not changes:
        return problem
    other = (
        problem.standardised if changes == {"scaling": "standard"} else problem.changed(**changes)
    )
    other.minimum(_clock(progress, problem.count * problem.width))
    return other


def _clock(progress: Progress | None, cells: int) -> Callable[[], None]:
    """What the work calls now and then. It reports the time used, as the rest is unknown."""
    budget = Budget(progress)

    def tick() -> None:
        if cells > QUICK and not budget.allows_more(0.0):
            raise InputError("fit.too_slow", seconds=time_limit.BUDGET_SECONDS)

    return tick


def _check_switch(name: str, value: Any) -> bool:
    if not pd.api.types.is_bool(value):
        raise InputError("fit.choice", name=name, value=shown(value), known="True, False")
    return bool(value)


def _listed(name: str, value: Any) -> list[Any]:
    if isinstance(value, str | bytes | Mapping | set) or not isinstance(value, Iterable):
        raise InputError("fit.not_a_list", name=name, value=shown(value))
    return list(value)


def _check_features(frame: pd.DataFrame, target: Hashable, features: Any) -> list[Hashable]:
    labels = _listed("features", features)
    if not labels:
        raise InputError("fit.no_features")
    if len(labels) > MAX_TERMS:
        raise InputError("fit.too_many_terms", count=len(labels), limit=MAX_TERMS)
    locate(frame, target)
    seen = set()
    for label in labels:
        locate(frame, label)
        if label == target:
            raise InputError("fit.target_as_feature", name=str(label))
        if label in seen:
            raise InputError("fit.repeated_feature", name=str(label))
        seen.add(label)
    return labels
