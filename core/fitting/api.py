"""The short ways in: prepare a problem and descend it in one call, and do that again."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from ..runs import Stop
from ..runtime.budget import Progress, check_progress, shared_budget
from .models.preparing import prepare
from .report.result import Fit
from .training.trainer import train, train_again


def fit(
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
    optimizer: str | None = None,
    lr: float | None = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    start: Any = None,
    init: str | None = None,
    stop: Stop | None = None,
    knobs: Mapping[str, float] | None = None,
    schedule: Any = None,
    progress: Progress | None = None,
) -> Fit:
    """Fit `target` from `features` by descent.

    model: "linear"; "logistic" for the probability of the class `positive`; or "softmax" for the
        probability of each class.
    loss: squared errors over m ("mse"), over 2m ("half_mse") or summed ("sse"). A classifier
        always takes the mean log loss.
    l2: adds l2 times the sum of the squared scaled weights; the intercept is free.
    hidden, activation: the units in each hidden layer of a network, and "tanh", "relu" or
        "sigmoid". `model` then picks its output and its loss.
    l1: adds l1 times the sum of the sizes of a network's weights.
    init: a network's starting weights, drawn from `seed`: "glorot", "he", "small", "large" or
        "equal". None is the one that suits the activation.
    degree: each numeric feature expands to its powers up to this one.
    cross_terms: also to its products with the others, up to that degree in all.
    fill_gaps: keep a row that lacks a feature, and give it the median or the commonest class.
    test_share, seed: the rows held out, and the shuffle of the batches.
    skip_rows: positions of rows to leave out.
    optimizer: None is "gd". But if nothing else about the run is given either, and gd could not
        settle in about a second, it is `suited_optimizer`.
    lr: None picks a rate for the data, optimizer and batch size. Where a constant rate would never
        come to rest and no schedule is given, it also lowers the rate along a cosine. On batches,
        rules with a short memory get a longer one, unless `knobs` are given.
    epochs, stop: left out, the run goes on until the coefficients have settled. Stop rules and
        schedules look once an epoch.
    start: the intercept, then a weight for each term, in original units; with softmax, a row of
        these for each class. For a network, a θ as in `run.path`.
    """
    with shared_budget(check_progress(progress)) as report:
        problem = prepare(
            frame, target, features, model=model, positive=positive, loss=loss, scaling=scaling,
            l2=l2, l1=l1, hidden=hidden, activation=activation,
            degree=degree, cross_terms=cross_terms, fill_gaps=fill_gaps,
            test_share=test_share, seed=seed, skip_rows=skip_rows, progress=report,
        )  # fmt: skip
        return train(
            problem, optimizer=optimizer, lr=lr, batch_size=batch_size, epochs=epochs, start=start,
            init=init, stop=stop, knobs=knobs, schedule=schedule, progress=report,
        )  # fmt: skip


def retry(done: Fit, changes: Mapping[str, Any], progress: Progress | None = None) -> Fit:
    """The same fit with these changes, such as a remedy's, preparing again only what it must."""
    with shared_budget(check_progress(progress)) as report:
        return train_again(done.problem, done.run.settings, changes, report)
