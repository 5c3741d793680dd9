import numpy as np
import pandas as pd
import pytest

from core.checking import check, is_log

EPOCH = np.arange(1, 61)
NOISE = np.random.default_rng(0).normal(size=60)
FALL = 0.3 + np.exp(-EPOCH / 5)


def kinds(found):
    return [finding.kind.removeprefix("log.") for finding in found.findings]


@pytest.mark.parametrize(
    ("loss", "shape"),
    [
        (FALL, ["plateau"]),
        (1 / np.sqrt(EPOCH), ["falling"]),
        (FALL + 0.04 * NOISE, ["plateau", "noisy"]),
        (1.5**EPOCH, ["blowing_up"]),
        ([1, 1e9, 1e99, np.inf, np.nan], ["blew_up"]),
        ([3, 2, 1, np.nan], ["broke"]),
        ([np.nan] * 5, ["never_finite"]),
        (0.69 + 0 * EPOCH, ["flat"]),
        (0.69 + 0.01 * NOISE, ["no_trend"]),
        (1 + np.cos(EPOCH / 3) ** 2, ["swinging"]),
        (1 + (EPOCH - 40) ** 2 / 900, ["rising"]),
        ([3, 2], ["too_short"]),
    ],
)
def test_the_shape_of_a_log_is_named(loss, shape):
    found = check(losses=loss)
    assert (found.verdict, found.slips, kinds(found)) == ("unexplained", [], shape)


def test_overfitting_is_dated_from_the_lowest_validation_loss():
    frame = pd.DataFrame(
        {"epoch": EPOCH, "train_loss": 1 / EPOCH, "val_loss": 0.5 + (EPOCH - 17) ** 2 / 4000}
    )
    assert is_log(frame)
    overfit = check(frame).findings[0]
    assert (overfit.kind, overfit.figures["step"]) == ("log.overfit", 17)


@pytest.mark.parametrize("seed", range(20))
def test_a_validation_loss_that_only_jitters_is_no_overfitting(seed):
    held = FALL + 0.03 * np.random.default_rng(seed).normal(size=60)
    frame = pd.DataFrame({"epoch": EPOCH, "loss": 1 / EPOCH, "val_loss": held})
    assert "overfit" not in kinds(check(frame))


@pytest.mark.parametrize("names", [["area", "cost"], ["step", "cost"], ["diet", "weight_loss"]])
def test_other_tables_are_no_logs(names):
    assert not is_log(pd.DataFrame(np.c_[EPOCH, FALL], columns=names))


def test_a_loss_that_turns_up_after_a_long_fall_is_rising_and_not_level():
    losses = [3000, 1200, 500, 250, 170, 160, 165, 175, 185, 195, 203]
    finding = check(losses=losses).findings[0]
    assert (finding.kind, finding.figures["step"]) == ("log.rising", 6)
