"""What the shape of a loss curve shows, where there is no data to replay it on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..findings import Finding
from .lines import role_of
from .printout import Array, Printout
from .records import Steps

FEWEST = 4  # rows that make a shape
CLEAR = 3.0  # times the noise: a change that is more than jitter
LEVEL = 0.02  # of the whole fall: less than this in the last third is a plateau
NOISY = 0.03  # of the whole fall, or of the loss if it did not fall


@dataclass(frozen=True, eq=False)
class Log:
    steps: Steps
    loss: Array
    held_out: Array | None = None  # the validation loss; nan where it was not printed


def log_of(printout: Printout) -> Log:
    losses = printout.having("loss") or printout.having("") or printout.having("held_out")
    if not losses:
        raise InputError("check.no_loss")
    kept = np.isfinite(losses[0].rounding)
    steps = np.arange(1, len(printout) + 1) if printout.steps is None else printout.steps
    others = [column for column in printout.having("held_out") if column is not losses[0]]
    held = [np.where(np.isfinite(c.rounding), c.values, np.nan)[kept] for c in others]
    return Log(steps[kept], losses[0].values[kept], held[0] if held else None)


def is_log(frame: pd.DataFrame) -> bool:
    """Whether a table is a training log: a loss by its name, and a counter or a validation loss."""
    roles = {role_of(str(name)): j for j, name in reversed(list(enumerate(frame.columns)))}
    named = "loss" in roles and any(w in str(frame.columns[roles["loss"]]).lower() for w in _LOSS)
    if not named or not pd.api.types.is_numeric_dtype(frame.iloc[:, roles["loss"]]):
        return False
    counts = "step" in roles and frame.iloc[:1000, roles["step"]].is_monotonic_increasing
    return "held_out" in roles or counts


_LOSS = ("loss", "损失")  # a "cost" or an "error" is as likely to be something to predict


def as_text(frame: pd.DataFrame, most: int = 10_000) -> str:
    """A log's counter and losses, as a loop would have printed them."""
    wanted = ("step", "loss", "held_out")
    kept = [j for j, name in enumerate(frame.columns) if role_of(str(name)) in wanted][:4]
    return frame.iloc[:: -(-len(frame) // most), kept].to_csv(index=False, na_rep="nan")


def shape(log: Log) -> tuple[Finding, ...]:
    """The main thing that the curve does, then anything else."""
    steps, loss = log.steps, log.loss
    if not np.isfinite(loss).all():
        row = int(np.isfinite(loss).argmin())
        if row == 0:
            return (Finding("log.never_finite"),)
        grew = (
            row > 1 and abs(loss[row - 1]) > 2 * abs(loss[:row]).min() and loss[row - 1] > loss[0]
        )
        return (Finding("log.blew_up" if grew else "log.broke", {"step": int(steps[row])}),)
    if len(loss) < FEWEST:
        return (Finding("log.too_short", {"count": len(loss), "fewest": FEWEST}),)
    ends = {"first": float(loss[0]), "last": float(loss[-1])}
    smooth, noise = _smoothed(loss)
    low = int(smooth.argmin())
    fall, rise = max(loss[0], smooth[0]) - smooth[low], smooth[-1] - smooth[low]
    if np.ptp(loss) <= 1e-6 * abs(loss[0]):
        return (Finding("log.flat", ends),)

    found = _overfit(log)
    moves = np.diff(loss)
    highs = loss[1:][(moves > 0) & np.append(moves[1:] <= 0, False)]
    if len(highs) > 1 and np.median(highs) > loss[0] - 0.5 * fall and fall > 10 * noise:
        return (Finding("log.swinging", ends),)
    climbs = (moves[-FEWEST:] > 0).all() and (loss[-1] > loss[0] or rise > LEVEL * abs(loss[-1]))
    if climbs or rise > max(CLEAR * noise, 0.1 * fall):
        kind = "log.blowing_up" if loss[-1] - loss[0] > 9 * abs(loss[0]) else "log.rising"
        return (Finding(kind, ends | {"step": int(steps[low])}),)
    late = smooth[2 * len(loss) // 3 - 1] - smooth[-1]
    if fall <= CLEAR * noise:
        return (*found, Finding("log.no_trend", ends | {"noise": noise}))
    if late > max(2 * noise, LEVEL * min(fall, abs(smooth[-1]))):
        found = found or [Finding("log.falling", ends)]  # more steps would only overfit more
    else:
        level = smooth <= smooth[-1] + max(noise, LEVEL * min(fall, abs(smooth[-1])))
        found.append(Finding("log.plateau", ends | {"step": int(steps[level.argmax()])}))
    if noise > NOISY * min(fall, abs(smooth[-1]) or fall):
        found.append(Finding("log.noisy", {"noise": noise}))
    return tuple(found)


def _overfit(log: Log) -> list[Finding]:
    if log.held_out is None or (kept := np.isfinite(log.held_out)).sum() < FEWEST:
        return []
    held, steps = log.held_out[kept], log.steps[kept]
    (smooth, noise), (train, train_noise) = _smoothed(held), _smoothed(log.loss[kept])
    best = int(held.argmin())
    turned = smooth[-1] - smooth.min() > max(CLEAR * noise, LEVEL * abs(smooth.min()))
    if not turned or best > len(held) - 3 or train[best] - train[-1] <= train_noise:
        return []
    figures = {"step": int(steps[best]), "best": float(held[best]), "last": float(held[-1])}
    return [Finding("log.overfit", figures)]


def _smoothed(loss: Array) -> tuple[Array, float]:
    """The curve without its jitter, and the jitter's deviation. One that seldom turns has none."""
    late = np.diff(loss[len(loss) // 3 :])
    if (np.sign(late[1:]) * np.sign(late[:-1]) < 0).sum() <= max(1, len(late) / 4):
        return loss, 0.0
    window = pd.Series(loss).rolling(max(3, len(loss) // 8), center=True, min_periods=1)
    # Of normal noise, the median size of a second difference is 1.65 deviations.
    return window.median().to_numpy(), float(np.median(abs(np.diff(late))) / 1.65)
