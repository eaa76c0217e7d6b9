"""Ratings: what is to come is rated, as a noisy report of a hidden belief."""

from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.paradigms import confidence
from deltarule.paradigms.learning_rates import UPDATE_CURVE
from deltarule.paradigms.paradigm import Measure, Regression
from deltarule.paradigms.prediction import MEASURES as OF_PREDICTIONS
from deltarule.paradigms.prediction import PREDICTION
from deltarule.paradigms.strata import Strata, lagged
from deltarule.paradigms.task import Columns, Demonstration, Schedule, Task, count_within
from deltarule.study import Scale, Study
from deltarule.study.names import column_key
from deltarule.study.reading.conversion import to_numbers
from deltarule.study.reading.formats import read_sheets

RATINGS = Scale(0.0, 100.0, 1.0)
FEWEST_POINTS, MOST_POINTS = 1, 7
THRESHOLD = "effort_threshold"
SCHEDULE_COLUMNS = ("points", THRESHOLD)


@dataclass(frozen=True, kw_only=True)
class Effort(Task):
    """Points on offer and the effort that wins them drift independently round their means.

    The defaults give the means, spreads and autocorrelations of Habicht et al.'s (2022) schedule.
    """

    name: str = "effort"
    scale: Scale = RATINGS
    trials: int = 40
    blocks: int = 2
    paradigm: str = "rating"
    model: str = "rw2-prior-floor"
    points_mean: float = 4.2
    points_sd: float = 1.8
    threshold_mean: float = 69.0
    threshold_sd: float = 15.0
    threshold_range: tuple[float, float] = (40.0, 95.0)
    autocorrelation: float = 0.6

    demonstration = Demonstration(
        groups={
            "children": {"learning_rate_negative": 0.15},
            "adolescents": {"learning_rate_negative": 0.5},
        },
        participants=20,
        model="rw2",
    )

    def draw(
        self, rng: np.random.Generator, block: np.ndarray, trial: np.ndarray, index: int
    ) -> Columns:
        points, threshold = (_drift(rng, len(trial), self.autocorrelation) for _ in range(2))
        return self._columns(
            (self.points_mean + self.points_sd * points).round().clip(FEWEST_POINTS, MOST_POINTS),
            (self.threshold_mean + self.threshold_sd * threshold)
            .round()
            .clip(*self.threshold_range),
        )

    def read_schedule(self, schedule: Schedule) -> Columns:
        """A table with a row a trial: `points`, `effort_threshold` and, optionally, `block`."""
        where = "The schedule" if isinstance(schedule, pd.DataFrame) else str(schedule)
        table = schedule if isinstance(schedule, pd.DataFrame) else _load(Path(schedule))
        if table.empty or not set(SCHEDULE_COLUMNS) <= set(table):
            raise InputError(
                f"{where} needs a row a trial, with the columns points ({FEWEST_POINTS} to "
                f"{MOST_POINTS}) and effort_threshold (0 to 100). It has {len(table)} rows and the "
                f"columns {', '.join(map(str, table))}."
            )
        points = _numbers(table, "points", FEWEST_POINTS, MOST_POINTS, where)
        threshold = _numbers(table, "effort_threshold", 0, 100, where)
        labels = table.get("block", pd.Series(1, table.index)).astype(str).fillna("")
        block = labels.ne(labels.shift()).cumsum().to_numpy()
        return {"block": block, "trial": count_within(block)} | self._columns(points, threshold)

    def _columns(self, points: np.ndarray, threshold: np.ndarray) -> Columns:
        share = (points - FEWEST_POINTS) / (MOST_POINTS - FEWEST_POINTS)
        return {
            "outcome": self.scale.low + share * self.scale.width,
            "points": points,
            "effort_threshold": threshold,
        }


def _drift(rng: np.random.Generator, n: int, autocorrelation: float) -> np.ndarray:
    """A stationary first-order autoregression of variance 1, as a moving average of noise."""
    weights = _weights(autocorrelation)
    return np.convolve(rng.standard_normal(n + len(weights) - 1), weights, "valid")


@cache
def _weights(autocorrelation: float) -> np.ndarray:
    weights = autocorrelation ** np.arange(2000.0)
    weights = weights[abs(weights) > 1e-6]
    return weights / np.linalg.norm(weights)


def _load(path: Path) -> pd.DataFrame:
    sheets = read_sheets([path], set(map(column_key, SCHEDULE_COLUMNS)), {})
    if len(sheets) != 1:
        raise InputError(
            f"{path} has {len(sheets)} sheets. Save the schedule in a file of its own."
        )
    return sheets[0].table.to_pandas()


def _numbers(table: pd.DataFrame, name: str, low: float, high: float, where: str) -> np.ndarray:
    values = np.asarray(to_numbers(table[name]).values, float)
    wrong = np.flatnonzero(~((values >= low) & (values <= high)))
    if len(wrong):
        raise InputError(
            f"{where}, trial {wrong[0] + 1}: {name} is {table[name].iloc[wrong[0]]}. "
            f"Give a number from {low} to {high}."
        )
    return values


def _points_won(study: Study, strata: Strata) -> np.ndarray:
    won = study.data["points"] * study.data["success"]
    return np.where(strata.count(won) > 0, strata.total(won), np.nan)


def _effort_change(after: int, study: Study, strata: Strata) -> np.ndarray:
    effort = study.data["effort"]
    change = effort - lagged(study, effort, 1, across_blocks=True)
    success = lagged(study, study.data["success"], 1, across_blocks=True)
    return strata.mean(change.where(success == after))


_recorded = partial(Measure, simulated=False)

MEASURES = (
    Measure(
        "optimism_bias",
        "mean prediction minus mean outcome, which is optimism where higher is better",
        "Scale units", lambda study, strata: -strata.mean(study.transitions["prediction_error"]),
        null=0, by_block=True, given=lambda study: not study.scale.circular,
    ),
    _recorded(
        "effort_bias", "mean effort belief minus mean threshold", "Effort",
        lambda study, strata: strata.mean(study.data["effort_belief"] - study.data[THRESHOLD]),
        null=0, needs=("effort_belief", THRESHOLD),
    ),
    _recorded(
        "effort_belief_sd", "how much the believed threshold varied from trial to trial", "Effort",
        lambda study, strata: strata.sd(study.data["effort_belief"]), needs=("effort_belief",),
    ),
    _recorded(
        "success_rate", "share of trials on which the effort passed the threshold",
        "Share of trials", lambda study, strata: strata.mean(study.data["success"]),
        needs=("success",),
    ),
    _recorded(
        "points_won", "points summed over successful trials", "Points",
        _points_won, needs=("points", "success"),
    ),
    _recorded(
        "mean_effort", "effort exerted, averaged over trials", "Effort",
        lambda study, strata: strata.mean(study.data["effort"]), needs=("effort",),
    ),
    _recorded(
        "effort_sd", "how much effort varied from trial to trial", "Effort",
        lambda study, strata: strata.sd(study.data["effort"]), needs=("effort",),
    ),
    *(
        _recorded(
            f"effort_change_after_{event}", f"mean change in effort on the trial after a {event}",
            "Effort", partial(_effort_change, success), null=0, needs=("effort", "success"),
        )
        for event, success in (("success", 1), ("failure", 0))
    ),
)  # fmt: skip


def _on_previous_trial(response: str, *further: str) -> Regression:
    """As in Habicht et al. (2022)."""
    return Regression(
        response,
        ("effort[t-1]", "failure[t-1]", "outcome[t-1]", *further),
        "Each participant's effort, and any belief about the effort needed, was regressed on the "
        "previous trial's events, marked [t-1]. Failure was coded ±1 and the other variables were "
        "z-scored.",
        needs=(response, "effort", "success"),
        variables=lambda study: {"failure": 1 - 2 * study.data["success"]},
        standardize=(response, "effort", "outcome"),
        across_blocks=True,
    )


RATING = replace(
    PREDICTION,
    name="rating",
    observation="ratings",
    default_models=lambda study: [
        learner + freed
        for learner in ("rw1", "rw2")
        for freed in ("", "-prior", "-floor", "-prior-floor")
    ],
    tasks=(Effort(),),
    example_task=Effort(),
    measures=(*OF_PREDICTIONS, *MEASURES, *confidence.MEASURES),
    curves=(UPDATE_CURVE,),
    regressions=(
        _on_previous_trial("effort"),
        _on_previous_trial("effort_belief", "effort_belief[t-1]"),
    ),
    measures_note="The noise in a rating enters both its prediction error and the update after it, "
    "which inflates the model-free learning rate. Fitted rates are free of this.",
)
