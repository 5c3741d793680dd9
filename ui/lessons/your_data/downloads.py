"""The tables that a visitor can take home."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from core.fitting import Fit

from ...texts import t
from . import words
from .sources import Source


def _side_by_side(*parts: Mapping[str, Any]) -> pd.DataFrame:
    """A visitor's column may have the same name as one of the page's own, and both must stay."""
    return pd.concat([pd.DataFrame(part) for part in parts], axis=1)


def _rows(source: Source, fit: Fit, positions: np.ndarray) -> list[Mapping[str, Any]]:
    """The rows' numbers, and their cells in the columns of the model."""
    names = [*fit.problem.settings["features"], fit.problem.settings["target"]]
    cells = {name: source.frame[name].array[positions] for name in names}
    return [{t("your_data.column.line"): np.asarray(source.line(positions))}, cells]


def coefficients(_: Source, fit: Fit) -> pd.DataFrame:
    return pd.DataFrame(words.coefficients(fit))


def predictions(source: Source, fit: Fit) -> pd.DataFrame:
    found = fit.predictions()
    names = ["predicted", "residual", *["test"] * bool(len(fit.problem.design.test))]
    own = {t(f"your_data.column.{name}"): found[name].to_numpy() for name in names}
    return _side_by_side(*_rows(source, fit, found.index.to_numpy()), own)


def history(_: Source, fit: Fit) -> pd.DataFrame:
    """The loss and the coefficients, in original units, at every step that the run has kept."""
    run = fit.run
    own = {t("player.step"): run.step_numbers, t("control.rate"): run.rates}
    own[t("chart.loss")] = run.loss
    kept, _train, test = fit.loss_curves
    if test is not None:
        on_test = pd.Series(test, kept).reindex(range(len(run.loss)))
        own[t("your_data.column.test_loss")] = on_test.to_numpy()
    path = pd.DataFrame(fit.original_path, columns=[t("fits.intercept"), *fit.terms])
    return pd.concat([pd.DataFrame(own), path], axis=1)


def left_out(source: Source, fit: Fit, most: int | None = None) -> pd.DataFrame:
    """Each row that the fit did not use, and why."""
    positions = fit.rows_left_out[:most]
    lines, cells = _rows(source, fit, positions)
    why = np.full(len(positions), t("your_data.why.skipped"), object)
    for name, gaps in reversed(fit.problem.design.gaps(positions).items()):
        why[gaps] = t("your_data.why.missing", name=name)
    return _side_by_side(lines, {t("your_data.column.why"): why}, cells)


TABLES: dict[str, Callable[[Source, Fit], pd.DataFrame]] = {
    "coefficients": coefficients,
    "predictions": predictions,
    "history": history,
    "left_out": left_out,
}
