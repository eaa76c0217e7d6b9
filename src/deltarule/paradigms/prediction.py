"""Predictions: a marker is placed, and an outcome then falls on the same scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deltarule.paradigms import confidence
from deltarule.paradigms.learning_rates import (
    MEDIAN_LEARNING_RATE,
    RATE_BY_ERROR,
    UPDATE_CURVE,
    changepoints,
    rate_since_changepoint,
    updates,
)
from deltarule.paradigms.paradigm import Measure, Paradigm, Regression, View
from deltarule.paradigms.strata import Strata
from deltarule.paradigms.task import Columns, Demonstration, Task
from deltarule.study import Scale, Study
from deltarule.study.transitions import is_followed
from deltarule.wording import exact, span, when

STEADY_TRIALS = 3
"""A block's first trials have no changepoint."""

SKY = Scale(0.0, 300.0, 1.0)
FOLLOWS_OUTCOMES = 0.1
ENOUGH_UPDATES = 10


@dataclass(frozen=True, kw_only=True)
class Helicopter(Task):
    """Outcomes scatter round a hidden mean that now and then jumps (Bruckner et al., 2020)."""

    name: str = "helicopter"
    scale: Scale = SKY
    trials: int = 400
    blocks: int = 4
    paradigm: str = "prediction"
    model: str = "bayes+perseveration"
    noise_sd: tuple[float, ...] = (10.0, 25.0)
    """Blocks take these in turn, and successive participants begin one further along."""
    hazard_rate: float = 0.125
    catch_rate: float = 0.1
    reward_rate: float = 0.5
    shift_sd: float = 0.0
    """If not 0, the marker is displaced between the trials of odd blocks."""

    # Children and older adults perseverate more, as Bruckner et al. (2020) found. The differences
    # are larger than theirs, so that a study this small shows them.
    demonstration = Demonstration(
        groups={
            "children": {"perseveration_midpoint": 20.0},
            "adolescents": {"perseveration_midpoint": -5.0},
            "younger adults": {"perseveration_midpoint": -5.0},
            "older adults": {"perseveration_midpoint": 13.0},
        },
        participants=15,
        trials=200,
    )

    def draw(
        self, rng: np.random.Generator, block: np.ndarray, trial: np.ndarray, index: int
    ) -> Columns:
        n = len(trial)
        first = trial == 1
        changepoint = (rng.random(n) < self.hazard_rate) & (trial > STEADY_TRIALS)
        places = rng.uniform(self.scale.low, self.scale.high, n).round()
        true_mean = places[np.cumsum(first | changepoint) - 1]
        noise_sd = np.array(self.noise_sd, float)[(block - 1 + index) % len(self.noise_sd)]
        # The mean is shown during the next prediction, which a block's last trial does not have.
        catch = (rng.random(n) < self.catch_rate) & ~np.roll(first, -1)
        columns = {
            "outcome": self.scale.confine(rng.normal(true_mean, noise_sd).round()) + 0.0,  # no -0
            "noise_sd": noise_sd,
            "true_mean": true_mean,
            "changepoint": changepoint.astype(float),
            "catch": catch.astype(float),
            "reward": (rng.random(n) < self.reward_rate).astype(float),
        }
        if self.shift_sd:
            shifting = block % 2 == 1
            columns["condition"] = np.array(["stable", "shifting"], object)[block % 2]
            shift = rng.normal(0, self.shift_sd, n).round()
            columns["shift"] = np.where(shifting & ~first, shift, 0.0)
        return columns


def _default_models(study: Study) -> list[str]:
    if "noise_sd" not in study.data:  # which the Bayesian learners need
        return ["fixed-rate+perseveration", "fixed-rate", "fixed-rate+satisficing"]
    return ["bayes+perseveration", "bayes", "bayes+satisficing", "fixed-rate+perseveration"]


def _variables(study: Study) -> dict[str, Any]:
    return dict(study.transitions.items()) | {"update": updates(study), "stayed": _stayed(study)}


def _stayed(study: Study) -> np.ndarray:
    steps = study.transitions
    return np.where(np.isnan(steps["update"].to_numpy()), np.nan, steps["stayed"])


def _estimation_error(study: Study, strata: Strata) -> np.ndarray:
    data = study.data
    error = abs(study.scale.wrap(data["true_mean"].to_numpy() - data["prediction"].to_numpy()))
    return strata.mean(np.where(np.asarray(data.get("changepoint")) == 1, np.nan, error))


def _update_slopes(study: Study, strata: Strata) -> np.ndarray:
    if "slopes" not in strata.shared:
        error, shift = study.transitions["prediction_error"], study.transitions["shift"]
        strata.shared["slopes"] = strata.slopes(updates(study), error, shift)
    return strata.shared["slopes"]


MEASURES = (
    Measure(
        "estimation_error", "mean distance from prediction to hidden mean, changepoints left out",
        "Scale units", _estimation_error, needs=("true_mean",),
    ),
    Measure(
        "absolute_prediction_error", "mean distance from prediction to outcome", "Scale units",
        lambda study, strata: strata.mean(study.transitions["prediction_error"].abs()),
        given=lambda study: "true_mean" not in study.data,
    ),
    Measure(
        "learning_rate", "slope of the update on the prediction error", "Slope",
        lambda study, strata: _update_slopes(study, strata)[0],
    ),
    Measure(
        "perseveration", "share of scored updates on which the prediction stayed put",
        "Share of trials", lambda study, strata: strata.mean(_stayed(study)),
    ),
    Measure(
        "start_bias", "slope of the update on the shift of the marker's start", "Slope",
        lambda study, strata: _update_slopes(study, strata)[1], null=0, needs=("start",),
    ),
)  # fmt: skip

UPDATE_REGRESSION = Regression(
    "update",
    (
        "prediction_error",
        "prediction_error * changepoint_probability",
        "prediction_error * relative_uncertainty",
        "shift",
    ),
    "Each participant's updates were regressed on the prediction error and on its products with "
    "the changepoint probability and relative uncertainty of the reduced Bayesian model at its "
    "normative parameters, leaving out any catch trials. A learner with a fixed rate has only the "
    "first weight; an adaptive one has the other two.",
    needs=("noise_sd",),
    given=lambda study: bool(changepoints(study).any()),
    # On a catch trial the update also follows the mean that was shown.
    variables=lambda s: {"update": np.where(s.data.get("catch") == 1, np.nan, updates(s))},
    latents_of="bayes",
)


def _inattentive(study: Study) -> list[str]:
    data, scale, update = study.data, study.scale, study.transitions["update"]
    person, names = pd.factorize(data["participant"])
    people = Strata(pd.DataFrame(index=names), person)

    def centred(positions: pd.Series) -> np.ndarray:
        """As points in the plane, so that one correlation serves a line and a circle."""
        turns = (positions.where(update.notna()) - scale.low) / scale.width
        axes = [np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)] if scale.circular else [turns]
        return np.array([people.centred(axis) for axis in axes])

    x, y = centred(data["outcome"]), centred(data["prediction"] + update)
    xy, xx, yy = (people.total((a * b).sum(axis=0)) for a, b in ((x, y), (x, x), (y, y)))
    r = xy / np.sqrt(xx * yy).clip(min=1e-9)
    return list(names[(r < FOLLOWS_OUTCOMES) & (people.count(update) >= ENOUGH_UPDATES)])


def steps_of(study: Study) -> str:
    steps = pd.Series([own.resolution for own in study.scales()[0]])
    differ = when(steps.nunique() > 1, " that differ between people")
    return f"steps of {span(steps, '{:.4g}'.format)}{differ}"


def _setting(study: Study) -> str:
    scale = study.scale
    return (
        f"predictions and outcomes on a {'circle' if scale.circular else 'scale'} from "
        f"{exact(scale.low)} to {exact(scale.high)}, with responses in {steps_of(study)}"
    )


def _view(study: Study, latents: pd.DataFrame, follows_outcome: bool) -> View:
    data, scale = study.data, study.scale
    series: list[Any] = [("Hidden mean", "truth", data["true_mean"])] if "true_mean" in data else []
    series.append(("Outcome", "outcome", data["outcome"]))
    if len(latents):
        if follows_outcome:  # a row's belief holds after its outcome
            belief = np.roll(np.where(is_followed(data), latents["belief"], np.nan), 1)
        else:
            belief = data["outcome"].to_numpy() - latents["prediction_error"].to_numpy()
        series.append(("Model's belief", "model", scale.confine(belief)))
    return View(
        ylabel="Position on the scale",
        low=scale.low,
        high=scale.high,
        circular=scale.circular,
        series=[*series, ("Prediction", "response", data["prediction"])],
        about_model="The belief is that of {model} before the trial's outcome, at {parameters} "
        "parameters; the response rule stands between it and the prediction.",
    )


SHIFTING = Helicopter(name="helicopter-shifting", noise_sd=(17.5,), shift_sd=20.0)

PREDICTION = Paradigm(
    name="prediction",
    observation="updates",
    default_models=_default_models,
    tasks=(Helicopter(), SHIFTING),
    example_task=SHIFTING,
    variables=_variables,
    measures=(*MEASURES, MEDIAN_LEARNING_RATE, *confidence.MEASURES),
    regressions=(UPDATE_REGRESSION,),
    curves=(
        UPDATE_CURVE,
        RATE_BY_ERROR,
        rate_since_changepoint(10),
        confidence.since_changepoint(10),
    ),
    setting=_setting,
    view=_view,
    inattentive=_inattentive,
    inattention=f"hardly followed the outcomes (r < {FOLLOWS_OUTCOMES} between an outcome and the "
    "next prediction)",
)
