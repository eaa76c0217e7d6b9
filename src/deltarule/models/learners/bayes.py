"""The reduced Bayesian model. Equation numbers are those of Bruckner et al. (2020)."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import pandas as pd

from deltarule.models.parameter import Parameter
from deltarule.models.parts import Learner, Named, Outputs, Scalar, learner
from deltarule.study import Scale


def _true_hazard_rate(data: pd.DataFrame) -> float:
    rate = data["changepoint"].mean() if "changepoint" in data else 0.0
    return float(rate) if 0 < rate < 1 else 0.1


HAZARD_RATE = Parameter(
    0.001, 0.99, "Believed chance that the mean jumps", typical=(0.1, 0.75),
    normative=_true_hazard_rate, also_start=(0.99, 0.1, 0.001), limits=(1e-6, 1 - 1e-6),
)  # fmt: skip
CATCH_NOISE = Parameter(
    0, 32, "Believed SD of the cue on a catch trial", unit="distance", typical=(1, 22),
    normative=0, only_with=("catch", 0), stretch=0.5, limits=(0, float("inf")),
)  # fmt: skip


def changepoint_probability(
    params: Named, prediction_error: Scalar, outcome_variance: Scalar, scale: Scale
) -> Scalar:
    """How likely it is that the mean has just jumped (eq. 8)."""
    surprise = 0.5 * (
        prediction_error**2 / outcome_variance
        + jnp.log(outcome_variance * (2 * jnp.pi / scale.width**2))
    )
    prior_log_odds = jnp.log(params.hazard_rate / (1 - params.hazard_rate))
    return jax.nn.sigmoid(prior_log_odds + params.surprise_sensitivity * surprise)


def of_amounts(learner: Learner) -> Learner:
    return replace(learner, outcomes="amounts", instead="optimal-binary")


@of_amounts
@learner(
    hazard_rate=HAZARD_RATE,
    surprise_sensitivity=Parameter(
        0.001, 1, "How far surprise counts as a sign of a jump", typical=(0.05, 0.8), normative=1,
        stretch=0.05, also_start=1,
    ),
    uncertainty_underestimation=Parameter(
        -2, 15, "Log of the factor by which uncertainty is too low", prior=(0, 5),
        typical=(-0.6, 5.3), normative=0,
    ),
    reward_bias=Parameter(
        -0.5, 0.5, "Added to the learning rate on a rewarded trial", typical=(-0.07, 0.15),
        normative=0, null=0, also_start=0, only_with=("reward", 0),
    ),
    catch_noise=CATCH_NOISE,
    initial=lambda params, scale: {
        "belief_variance": (scale.width / 30) ** 2,
        "next_relative_uncertainty": 0.5,
    },
    scale_free=True,
)  # fmt: skip
def bayes(params: Named, state: Named, trial: Named) -> Outputs:
    """The reduced Bayesian model: learns fast after a likely jump, or while it is uncertain."""
    prediction_error = trial.outcome - trial.prediction
    variance, uncertainty = state.belief_variance, state.next_relative_uncertainty
    noise = trial.noise_sd**2
    jump = changepoint_probability(params, prediction_error, variance + noise, trial.scale)
    rate = jump + (1 - jump) * uncertainty  # eq. 7
    rate = jnp.clip(rate + params.reward_bias * trial.reward, 0, 1)
    belief = trial.prediction + rate * prediction_error

    # A catch trial shows the mean, as a noisy cue (eqs. 11 to 14).
    trust = variance / (variance + params.catch_noise**2)
    cued_variance = trust * params.catch_noise**2
    belief = jnp.where(trial.catch, belief + trust * (trial.true_mean - belief), belief)
    left = jnp.where(trial.catch, cued_variance / (cued_variance + noise), uncertainty)

    disagreement = jump * (1 - jump) * (prediction_error * (1 - left)) ** 2
    variance = (jump + (1 - jump) * left) * noise + disagreement
    variance *= jnp.exp(-params.uncertainty_underestimation)  # eq. 9
    return {
        "belief": belief,
        "learning_rate": rate,
        "changepoint_probability": jump,
        "relative_uncertainty": uncertainty,
        "belief_variance": variance,
        "next_relative_uncertainty": variance / (variance + noise),  # eq. 10
    }
