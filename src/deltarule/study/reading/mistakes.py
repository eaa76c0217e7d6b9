"""Likely mistakes in the options, as the data show them. Each hint names the option."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from deltarule.study.scale import Scale
from deltarule.study.transitions import is_followed

ENOUGH_TRIALS = 30
MOST_TRIALS = 10_000
"""These already show a mistake that runs through the whole study."""
FAR_OFF = 2.5


def hints(data: pd.DataFrame, scale: Scale, realigned: bool) -> Iterator[str]:
    data = data.iloc[:MOST_TRIALS]
    follows = is_followed(data)
    prediction, outcome = data["prediction"].to_numpy(), data["outcome"].to_numpy()
    yield from _timing(prediction, outcome, follows, scale, realigned)
    if not scale.circular:
        yield from _seam(prediction, outcome, follows, scale)
    if "noise_sd" in data:
        yield from _noise(outcome, data["noise_sd"].to_numpy(), follows, scale)


def pull(change: np.ndarray, errors: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each error's least-squares weight on the change, and its t value. Zeros, on too few rows."""
    rows = np.column_stack([change, *errors, np.ones(len(change))])
    rows = rows[~np.isnan(rows).any(axis=1)]
    if len(rows) < ENOUGH_TRIALS:
        return np.zeros(len(errors)), np.zeros(len(errors))
    y, x = rows[:, 0], rows[:, 1:]
    inverse = np.linalg.pinv(x.T @ x)
    weights = inverse @ (x.T @ y)
    variances = np.var(y - x @ weights) * np.diag(inverse)
    return weights[:-1], (weights / np.sqrt(variances.clip(min=1e-12)))[:-1]


def _timing(
    prediction: np.ndarray, outcome: np.ndarray, follows: np.ndarray, scale: Scale, realigned: bool
) -> Iterator[str]:
    """An update should follow the outcome just seen more than the next one, or the one before."""
    change = np.where(follows & np.roll(follows, 1), np.roll(prediction, -1) - prediction, np.nan)
    errors = [scale.wrap(np.roll(outcome, lag) - prediction) for lag in (0, -1, 1)]
    (seen, unseen, earlier), t = pull(scale.wrap(change), errors)
    if not realigned and unseen > 2 * abs(seen) and t[1] > 5:
        yield (
            f"Predictions follow their own row's outcome (weight {unseen:.2f}) more than the one "
            f"before it ({seen:.2f}). If they were given after it, every rate is wrong: pass "
            "--response-after-outcome."
        )
    if realigned and earlier > 2 * abs(seen) and t[2] > 5:
        yield (
            f"Responses follow the previous row's outcome (weight {earlier:.2f}) more than their "
            f"own row's ({seen:.2f}). If they were given before it, leave out "
            "--response-after-outcome."
        )
    [rate], [t_of_rate] = pull(scale.wrap(change), errors[:1])
    if t_of_rate < -5:
        yield (
            f"Responses move away from the outcome just seen (weight {rate:.2f}). Check that the "
            "two are coded the same way round, so that a high response expects a high outcome."
        )


def _seam(
    prediction: np.ndarray, outcome: np.ndarray, follows: np.ndarray, scale: Scale
) -> Iterator[str]:
    """On a line the largest errors are the rarest, and nobody answers them by moving away from the
    outcome. Across a circle's seam they are common, and away is the short way round."""
    error = (outcome - prediction) / scale.width
    towards = np.sign(error) * (np.roll(prediction, -1) - prediction) / scale.width
    is_large = follows & (abs(error) > 0.6)
    n_large, n_largest = is_large.sum(), (is_large & (abs(error) > 0.85)).sum()
    n_away = (is_large & (towards < -0.005)).sum()
    is_graded = len(pd.unique(outcome)) > 12  # yes-or-no outcomes lie at the ends on any scale
    if is_graded and n_largest >= max(5, 0.4 * n_large) and n_away >= max(2, 0.05 * n_large):
        yield (
            f"On {n_largest:,} trials the prediction and the outcome lie at opposite ends of the "
            "scale. If its ends are the same place, pass --circular."
        )


def _noise(
    outcome: np.ndarray, noise_sd: np.ndarray, follows: np.ndarray, scale: Scale
) -> Iterator[str]:
    """The median step between outcomes is 0.954 SDs, and a few jumps of the mean hardly move it."""
    steps = abs(scale.wrap(np.roll(outcome, -1) - outcome)) / noise_sd
    steps = steps[follows & ~np.isnan(steps)]
    ratio = np.median(steps) / 0.954 if len(steps) >= ENOUGH_TRIALS else 1
    if ratio > 0 and not 1 / FAR_OFF < ratio < FAR_OFF:
        stated = np.nanmedian(noise_sd)
        yield (
            f"The noise SD is {stated:.3g}, but successive outcomes scatter as if it were about "
            f"{stated * ratio:.2g}. The Bayesian models depend on it: check --noise-sd, which is "
            "an SD in the outcomes' units, not a variance."
        )
