"""What a fit found, and how that compares with the exact answer."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...findings import Finding
from ...optimizers.table import PLAIN_DESCENT
from ...runtime.lazy import lazy
from ..data.columns import Array, Indices
from ..data.terms import as_slice
from ..models.problem import Problem
from ..networks.layers import Layers
from ..networks.network import Network
from ..networks.sharpness import ROUGH, sharpness
from ..training.history import FitRun
from ..training.plans import TrainingPlan
from . import inspection
from .differences import differences
from .overfitting import Again, overfit
from .scores import metrics

NewRows = pd.DataFrame | Mapping[Any, Any]

SHARPNESS_POINTS = 60
WENT_WELL = ("fit.converged", "network.trained", "network.settled", "network.edge_of_stability")
MOST_PRINTED = 8  # terms
CURVE_CELLS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """`run.path` is in scaled units. All else is in original units unless its name says not.

    With softmax, each intercept is an array with one for each of `labels`, and coefficients have a
    row for each.
    """

    problem: Problem
    plan: TrainingPlan
    run: FitRun
    again: Again  # the same fit with some changes

    @property
    def terms(self) -> list[str]:
        """A name for each coefficient: the features in order, with powers and classes in place."""
        return [term.name for term in self.problem.design.all_terms]

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes that a classifier chooses among. A logistic fit has `positive` second."""
        return self.problem.labels

    @property
    def intercept(self) -> Any:
        return _intercept(self.problem.original(self.run.path[-1]))

    @property
    def coefficients(self) -> Array:
        return self.problem.original(self.run.path[-1])[..., 1:]

    @property
    def scaled_weights(self) -> Array:
        """The intercept, then a weight for each of `terms`, as descent itself saw them."""
        return self.problem.spread_out(self.run.path[-1])

    @property
    def exact_intercept(self) -> Any:
        exact = self.problem.exact
        return None if exact is None else _intercept(self.problem.original(exact))

    @property
    def exact_coefficients(self) -> Array | None:
        """None when the classes can be separated, since then no fit is best."""
        exact = self.problem.exact
        return None if exact is None else self.problem.original(exact)[..., 1:]

    @lazy
    def original_path(self) -> Array:
        """The intercept and the coefficients at each kept step."""
        return self.problem.original(self.run.path)

    @property
    def lr(self) -> float:
        return self.plan.lr

    @property
    def min_loss(self) -> float | None:
        return self.problem.min_loss

    @property
    def max_stable_lr(self) -> float:
        """For a network, where the run ends."""
        if self.problem.hidden:
            return PLAIN_DESCENT.stable_rate(self.sharpness) or np.inf
        return self.problem.max_stable_lr

    @lazy
    def sharpness(self) -> float:
        """The Hessian's largest eigenvalue where the run ends."""
        if isinstance(self.problem, Network):
            return float(sharpness(self.problem, self.run.path[-1:])[0])
        hessian = self.problem.curvature(self.run.path[-1])
        return float(np.linalg.eigvalsh(hessian)[-1]) if np.isfinite(hessian).all() else np.inf

    @lazy
    def sharpness_curve(self) -> tuple[Indices, Array]:
        """Indices into a network's record, and the sharpness there to about three digits."""
        kept = np.unique(np.linspace(0, len(self.run.path) - 1, SHARPNESS_POINTS).astype(int))
        return kept, sharpness(self._network, self.run.path[kept], ROUGH)

    @property
    def stability_edge(self) -> float | None:
        """The sharpness at which the last rate is unstable: 2/η for gd. None for adaptive rules."""
        return self.plan.optimizer.stable_rate(float(self.run.rates[-1]), self.plan.knobs)

    @property
    def layers(self) -> Layers:
        """A network's weights (inputs × outputs) and biases, layer by layer, in scaled units."""
        return self._network.layers(self.run.path[-1])

    @lazy
    def layer_gradients(self) -> Array:
        """(records, layers): the root mean square of the gradient of each layer's weights."""
        return self._network.layer_sizes(self.run.gradients)

    @property
    def condition_number(self) -> float:
        return self.problem.condition_number

    @property
    def rows_used(self) -> int:
        """Training and test rows together."""
        return len(self.problem.design.used)

    @property
    def rows_left_out(self) -> Indices:
        """Their positions in the frame. `findings` says why."""
        design = self.problem.design
        return np.delete(np.arange(len(design.frame)), design.used)

    @property
    def columns_left_out(self) -> Mapping[Hashable, str]:
        """Each with its reason: "constant", "empty", "date" or "text"."""
        return self.problem.design.columns_left_out

    @property
    def positive(self) -> str | None:
        """The class whose probability a logistic fit gives."""
        target = self.problem.design.target
        return None if target.level is None else target.column.classes[target.level]

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        """The cause of the verdict, `overfit`, what is odd about the data, then `differences`."""
        oddities = map(self._from_zero, inspection.findings(self.problem))
        return (*self.run.causes, *filter(None, [self.overfit]), *oddities, *self.differences)

    @property
    def finding(self) -> Finding:
        """What matters most: `overfit` if the run itself went well, and else the run's finding."""
        went_well = self.run.finding.kind in WENT_WELL
        return (went_well and self.overfit) or self.run.finding

    @lazy
    def overfit(self) -> Finding | None:
        """If the test rows show that the model has learnt the training rows' noise."""
        if not len(self.problem.design.test) or self.run.verdict == "diverged":
            return None
        if self.problem.hidden and self.run.finding.kind not in WENT_WELL:
            return None
        finding = overfit(self.problem, self.run.path[-1], self.again)
        return None if finding is None else self._from_zero(finding)

    @lazy
    def differences(self) -> tuple[Finding, ...]:
        """Why these numbers may differ from the textbook's exact answer."""
        return tuple(differences(self.problem, self.plan, self.run))

    @property
    def rows_seen(self) -> Indices:
        """How many rows the updates had read, at each kept step."""
        epochs, batches = np.divmod(self.run.step_numbers, self.plan.per_epoch)
        return epochs * self.problem.count + batches * self.plan.batch_size

    @property
    def epochs(self) -> Array:
        return self.rows_seen / self.problem.count

    @lazy
    def loss_curves(self) -> tuple[Indices, Array, Array | None]:
        """`losses_at` every step of the record."""
        return self.losses_at(np.arange(len(self.run.path)))

    def losses_at(self, kept: Indices) -> tuple[Indices, Array, Array | None]:
        """Indices into the record, and there the training and test loss without the penalty.

        All of `kept` are there, unless a classifier has very many test rows.
        """
        problem, run = self.problem, self.run
        count = len(problem.design.test)
        train = run.loss - problem.penalty(run.path)
        if count == 0:
            return kept, train[kept], None
        most = max(20, CURVE_CELLS // (count * problem.cells_per_row))
        if not problem.quadratic and len(kept) > most:
            kept = kept[np.unique(np.geomspace(1, len(kept), most).round().astype(int)) - 1]
        return kept, train[kept], problem.data_loss(run.path[kept], problem.whole_test, count)

    @lazy
    def metrics(self) -> dict[str, dict[str, float]]:
        return metrics(self.problem, self.run.path[-1])

    @lazy
    def exact_metrics(self) -> dict[str, dict[str, float]] | None:
        return None if self.problem.exact is None else metrics(self.problem, self.problem.exact)

    def predict(self, new: NewRows) -> Array:
        """Values, or probabilities, for a frame or a dictionary of features.

        A logistic fit gives that of `positive`, and softmax a column for each of `labels`. A row
        that lacks a value gets NaN, and so does every row if the run diverged.
        """
        problem = self.problem
        return problem.predicted(self._learnt, problem.design.basis(new, problem.scaler))

    def classify(self, new: NewRows) -> np.ndarray:
        """The likeliest of `labels` for each row; None where `predict` gives NaN."""
        problem = self.problem
        if not problem.model.classifies:
            raise InputError("fit.no_classes")
        scores = problem.scores(self._learnt, problem.design.basis(new, problem.scaler))
        return np.array([*self.labels, None], object)[self._likeliest(scores)]

    def predictions(self, exact: bool = False) -> pd.DataFrame:
        """For each row used, by its position: actual, predicted, residual, and if it is `test`.

        A classifier adds actual_class and predicted_class. With softmax, actual and predicted are
        positions in `labels`, `probability` is the predicted class's, and the residual is what the
        actual class's falls short of 1. `exact` gives the same for the exact answer.
        """
        problem, design = self.problem, self.problem.design
        theta = problem.exact if exact else self._learnt
        theta = np.full(problem.size, np.nan) if theta is None else theta
        scores = problem.scores_of_rows(theta, design.used)
        predicted = problem.predict(scores)
        actual = design.target.values(as_slice(design.used))
        columns: dict[str, Any] = {"actual": actual, "predicted": predicted}
        if problem.model.classifies:
            own, likeliest = actual.astype(np.intp), self._likeliest(scores)
        if problem.model.per_class:
            columns["predicted"] = np.where(likeliest < 0, np.nan, likeliest)
            columns["residual"] = 1 - predicted[np.arange(len(own)), own]
            columns["probability"] = predicted.max(axis=1)
        else:
            columns["residual"] = actual - predicted
        columns["test"] = np.isin(design.used, design.test)
        if problem.model.classifies:
            classes = pd.CategoricalDtype(list(self.labels))
            columns["actual_class"] = pd.Categorical.from_codes(own, dtype=classes)
            columns["predicted_class"] = pd.Categorical.from_codes(likeliest, dtype=classes)
        return pd.DataFrame(columns, design.used)

    @property
    def residuals(self) -> Array:
        """Actual minus predicted, for each row used."""
        return self.predictions()["residual"].to_numpy()

    def __repr__(self) -> str:
        problem, run = self.problem, self.run
        lines = [
            f"Fit: {problem.model.name} model of {problem.design.target.column.name!r} on"
            f" {self.rows_used:,} rows, {run.verdict} after {run.steps:,} steps of"
            f" {self.plan.optimizer.name}"
        ]
        if isinstance(problem, Network):
            lines.append(f"network: {'-'.join(map(str, problem.sizes))}, {problem.activation}")
        elif run.verdict != "diverged":
            rows = np.atleast_2d(problem.original(run.path[-1]))[:MOST_PRINTED]
            heads = (
                self.labels
                if problem.model.per_class
                else ["log odds" if self.positive else "prediction"]
            )
            lines += [f"{head}: {self._sum(row)}" for head, row in zip(heads, rows, strict=False)]
        if run.verdict != "diverged":
            for part, scores in self.metrics.items():
                lines.append(f"{part}: " + ", ".join(f"{k} {v:.4g}" for k, v in scores.items()))
        notes = [each.kind for each in self.findings if not each.kind.startswith("fit.differs")]
        return "\n  ".join([*lines, "findings: " + ", ".join(notes)])

    def _sum(self, weights: Array) -> str:
        pairs = zip(weights[1 : MOST_PRINTED + 1], self.terms, strict=False)
        terms = "".join(f" {'-' if w < 0 else '+'} {abs(w):.6g} * {name}" for w, name in pairs)
        return f"{weights[0]:.6g}{terms}" + " + ..." * (len(self.terms) > MOST_PRINTED)

    @property
    def _network(self) -> Network:
        if not isinstance(self.problem, Network):
            raise InputError("fit.no_layers")
        return self.problem

    @property
    def _learnt(self) -> Array:
        """The last θ. Where a run that diverged happened to stop means nothing."""
        theta = self.run.path[-1]
        return np.full_like(theta, np.nan) if self.run.verdict == "diverged" else theta

    def _likeliest(self, scores: Array) -> Any:
        return np.where(np.isnan(scores[0]), -1, self.problem.model.classify(scores))

    def _from_zero(self, finding: Finding) -> Finding:
        """A start has a weight for each term, so a remedy that changes the terms must drop it."""
        if self.run.settings["start"] is None:
            return finding
        remedies = (
            replace(r, changes={**r.changes, "start": None})
            if r.changes.keys() & {"features", "degree", "hidden"}
            else r
            for r in finding.remedies
        )
        return replace(finding, remedies=tuple(remedies))


def _intercept(weights: Array) -> float | Array:
    return float(weights[0]) if weights.ndim == 1 else weights[:, 0]
