"""How far a marker followed each outcome: overall, by size of error, and after a changepoint."""

import numpy as np
import pandas as pd

from deltarule.paradigms.paradigm import Curve, Measure
from deltarule.study import Study
from deltarule.study.transitions import is_followed, is_new_block

BIN_QUANTILES = (0.25, 0.5, 0.7, 0.85, 0.95)  # narrower toward the rare, large errors
_AS_SLOPE = (
    "Each person's rate is the slope through zero of their updates on their prediction errors."
)


def updates(study: Study) -> pd.Series:
    """Each row's update, as model-free measures take it; NaN where it is not scored.

    On a circle a move can be read either way round. The short way would turn an overshoot of a
    large error into a move away from the outcome, and so flatten every slope. The turn nearest
    half the prediction error treats rates of 0 and 1 alike. As on a line, someone who responds at
    random then has a learning rate of 0.5.
    """
    steps = study.transitions
    if not study.scale.circular:
        return steps["update"]
    halfway = steps["prediction_error"] / 2
    return halfway + study.scale.wrap(steps["update"] - halfway)


def _trial_rates(study: Study) -> np.ndarray:
    """Update over prediction error, unless the outcome fell within half a step of the marker."""
    error = study.transitions["prediction_error"].to_numpy()
    scales, index = study.scales()
    least = np.array([own.resolution / 2 - own.tolerance for own in scales])[index]
    return updates(study).to_numpy() / np.where(abs(error) >= least, error, np.nan)


MEDIAN_LEARNING_RATE = Measure(
    "median_learning_rate",
    "median over trials of the update divided by the prediction error",
    "Rate",
    lambda study, strata: strata.median(_trial_rates(study)),
)


def _jumps(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """Where `true_mean` has just jumped, and where it has since before a gap in its record.

    A mean that moves on most trials drifts, and has no jumps.
    """
    data = study.data
    mean = data.get("true_mean", pd.Series(np.nan, data.index))
    earlier = mean.groupby(is_new_block(data).cumsum()).ffill().shift().mask(is_new_block(data))
    moves = (study.scale.wrap(mean - earlier).abs() > study.scale.tolerance).to_numpy()
    is_next = np.roll(is_followed(data) & mean.notna(), 1) & mean.notna().to_numpy()
    jumps = moves & (2 * (moves & is_next).sum() < is_next.sum())
    return jumps & is_next, jumps & ~is_next


def changepoints(study: Study) -> np.ndarray:
    """Whether the hidden mean has just jumped within a block, as marked or as `true_mean` shows."""
    if "changepoint" in study.data:
        return (study.data["changepoint"] == 1).to_numpy() & ~is_new_block(study.data)
    return _jumps(study)[0]


def trials_since_changepoint(study: Study) -> pd.Series:
    """0 on the first outcome after a jump. NaN before a block's first, and after one in a gap."""
    trial, jumps = study.data["trial"], changepoints(study)
    last = trial.where(jumps).mask(_jumps(study)[1] & ~jumps, np.inf)
    since = trial - last.groupby(is_new_block(study.data).cumsum()).ffill()
    return since.where(since >= 0)


def soon_after_changepoint(study: Study, trials: int) -> np.ndarray:
    """`trials_since_changepoint` on so many trials from each one on, and otherwise NaN."""
    since = study.by_design(trials_since_changepoint, lambda: trials_since_changepoint(study))
    return np.where(since.to_numpy() < trials, since, np.nan)


def _rate_variables(study: Study) -> dict[str, np.ndarray]:
    # Weighted by the squared error, the mean of the rates is the least-squares slope. Their plain
    # mean would be ruled by the trials whose error is nearly zero.
    error = study.transitions["prediction_error"].to_numpy()
    return {"rate": _trial_rates(study), "error_size": abs(error), "squared_error": error**2}


def _size_bins(study: Study) -> np.ndarray:
    steps = study.transitions
    sizes = abs(steps["prediction_error"].to_numpy()[steps["update"].notna()])
    sizes = np.quantile(sizes, BIN_QUANTILES) if len(sizes) else sizes
    # The tolerance keeps an error that lies on an edge in the same bin whatever the units.
    return np.unique(sizes + study.scale.tolerance)


def _error_bins(study: Study) -> np.ndarray:
    edges = _size_bins(study)
    return np.unique([*-edges, study.scale.tolerance, *edges])


UPDATE_CURVE = Curve(
    name="update_curves",
    table="update_curves",
    x="prediction_error",
    y="update",
    edges=_error_bins,
    xlabel="Prediction error",
    ylabel="Update",
    diagonal=True,
    caption="Mean update against prediction error, in bins. The dashed line is a learning rate "
    "of 1.",
)

RATE_BY_ERROR = Curve(
    name="learning_rate_by_error",
    x="error_size",
    y="rate",
    weight="squared_error",
    variables=_rate_variables,
    edges=_size_bins,
    xlabel="Size of the prediction error",
    ylabel="Learning rate",
    caption=f"Learning rate by the size of the prediction error, in bins. {_AS_SLOPE}",
)


def rate_since_changepoint(trials: int) -> Curve:
    """Over this many trials from a changepoint on."""

    def variables(study: Study) -> dict[str, np.ndarray]:
        return _rate_variables(study) | {"since": soon_after_changepoint(study, trials)}

    return Curve(
        name="learning_rate_since_changepoint",
        x="since",
        y="rate",
        weight="squared_error",
        variables=variables,
        xlabel="Trials since the changepoint",
        ylabel="Learning rate",
        caption="Learning rate by trials since a changepoint. At 0 is the update that followed the "
        f"first outcome after the change. {_AS_SLOPE}",
    )
