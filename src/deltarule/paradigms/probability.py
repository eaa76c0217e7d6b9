"""Probabilities: a slider is set to the chance of a yes-or-no outcome."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.paradigms import confidence
from deltarule.paradigms.learning_rates import RATE_BY_ERROR, UPDATE_CURVE, rate_since_changepoint
from deltarule.paradigms.paradigm import View
from deltarule.paradigms.prediction import PREDICTION, steps_of
from deltarule.paradigms.task import Columns, Demonstration, Task
from deltarule.study import Scale, Study
from deltarule.wording import exact

SLIDER = Scale(0.0, 1.0, 0.01, no_and_yes=(0.0, 1.0))
LEARNERS = ("fixed-rate", "optimal-binary", "vkf-binary", "hgf3")

_MEANINGS = {
    "estimation_error": "mean distance from the reported to the true probability, changepoints "
    "left out",
    "absolute_prediction_error": "mean distance from the reported probability to the outcome",
    "perseveration": "share of scored updates on which the slider stayed put",
}
_SERIES = {"Hidden mean": "True probability", "Prediction": "Reported probability"}


@dataclass(frozen=True, kw_only=True)
class Probability(Task):
    """The chance of a yes now and then jumps (after Foucault & Meyniel, 2024)."""

    name: str = "probability"
    scale: Scale = SLIDER
    trials: int = 300
    blocks: int = 4
    paradigm: str = "probability"
    model: str = "optimal-binary+perseveration"
    hazard_rate: float = 0.05
    chances: tuple[float, float] = (0.1, 0.9)
    """The lowest and highest true probability."""
    steady_trials: int = 6
    """Each probability holds for at least this many trials."""
    least_odds_ratio: float = 4.0
    """A jump changes the odds at least by this factor, so that it can be noticed."""

    # One group expects the chance to change more often than the other does.
    demonstration = Demonstration(
        groups={"controls": {"hazard_rate": 0.05}, "patients": {"hazard_rate": 0.35}},
        participants=20,
        trials=200,
    )

    @property
    def description(self) -> str:
        return (
            "The chance of a yes lay between {:g} and {:g}. ".format(*self.chances)
            + f"Once it had held for {self.steady_trials} trials it jumped with probability "
            f"{self.hazard_rate:g} a trial, changing the odds by a factor of at least "
            f"{self.least_odds_ratio:g} (after Foucault & Meyniel, 2024)."
        )

    def draw(
        self, rng: np.random.Generator, block: np.ndarray, trial: np.ndarray, index: int
    ) -> Columns:
        is_due = rng.random(len(trial)) < self.hazard_rate
        chance, changepoint, last = np.zeros(len(trial)), np.zeros(len(trial)), 0
        for row in np.flatnonzero((trial == 1) | is_due).tolist():
            if trial[row] == 1:
                chance[row:], last = rng.uniform(*self.chances), row
            elif row - last >= self.steady_trials:
                chance[row:], changepoint[row], last = self._jump(rng, chance[row]), 1, row
        return {
            "outcome": self.scale.position(1.0 * (rng.random(len(trial)) < chance)),
            "true_mean": self.scale.position(chance),
            "changepoint": changepoint,
        }

    def _jump(self, rng: np.random.Generator, chance: float) -> float:
        """Uniform over the probabilities that are far enough from this one."""
        (low, high), ratio = self.chances, self.least_odds_ratio
        below, above = (chance * r / (chance * r + 1 - chance) for r in (1 / ratio, ratio))
        under, over = max(below - low, 0), max(high - above, 0)
        if not under + over:
            raise InputError(
                f"No chance from {low:g} to {high:g} has {ratio:g} times the odds of {chance:.2g}, "
                "or the reverse. Widen chances, or lower least_odds_ratio."
            )
        place = rng.uniform(0, under + over)
        return low + place if place < under else high - (place - under)


def _setting(study: Study) -> str:
    scale = study.scale
    return (
        f"the chance of a yes-or-no outcome, reported on a scale from {exact(scale.low)} to "
        f"{exact(scale.high)} in {steps_of(study)}, where {exact(scale.position(0))} stood for "
        f"surely no and {exact(scale.position(1))} for surely yes"
    )


def _view(study: Study, latents: pd.DataFrame, follows_outcome: bool) -> View:
    no, yes = study.scale.position(0), study.scale.position(1)
    whole = replace(study, scale=replace(study.scale, low=no, high=yes))
    view = PREDICTION.view(whole, latents, follows_outcome)
    series = [(_SERIES.get(label, label), kind, values) for label, kind, values in view.series]
    return replace(view, ylabel="Probability of a yes", series=series)


PROBABILITY = replace(
    PREDICTION,
    name="probability",
    default_models=lambda study: [f"{learner}+perseveration" for learner in LEARNERS],
    tasks=(Probability(),),
    example_task=Probability(),
    measures=tuple(
        replace(each, meaning=_MEANINGS.get(each.name, each.meaning))
        for each in PREDICTION.measures
    ),
    regressions=(),
    curves=(
        replace(
            UPDATE_CURVE, diagonal=False, caption="Mean update against prediction error, in bins."
        ),
        RATE_BY_ERROR,
        rate_since_changepoint(15),
        confidence.since_changepoint(15),
    ),
    setting=_setting,
    view=_view,
)
