"""Learners with a constant rate: from the last prediction, or from a hidden belief."""

from dataclasses import replace

import jax.numpy as jnp

from deltarule.models.parameter import Parameter
from deltarule.models.parts import Named, Outputs, Scalar, learner
from deltarule.study import Scale

LEARNING_RATE = Parameter(0, 1, "Share of a prediction error that is learned", typical=(0.25, 0.85))
PRIOR_BELIEF = Parameter(
    0, 100, "Belief before the first outcome", unit="position", stated_on=100, fixed=50,
    typical=(20, 85),
)  # fmt: skip


@learner(learning_rate=replace(LEARNING_RATE, also_start=1), scale_free=True)
def fixed_rate(params: Named, state: Named, trial: Named) -> Outputs:
    """Moves a fixed share of the way from the last prediction to the outcome."""
    prediction_error = trial.outcome - trial.prediction
    return {
        "belief": trial.prediction + params.learning_rate * prediction_error,
        "learning_rate": params.learning_rate,
    }


def _delta_rule(state: Named, trial: Named, rate: Scalar) -> Outputs:
    prediction_error = trial.outcome - state.belief
    return {
        "belief": state.belief + rate * prediction_error,
        "prediction_error": prediction_error,
        "predicted_update": rate * prediction_error,
        "learning_rate": rate,
    }


def _prior_belief(params: Named, scale: Scale) -> Outputs:
    return {"belief": params.prior_belief}


@learner(
    learning_rate=replace(LEARNING_RATE, typical=(0.03, 0.8), stretch=0.05),
    prior_belief=PRIOR_BELIEF,
    initial=_prior_belief,
    across_blocks=True,
    response="rating",
    scale_free=True,
)
def rw1(params: Named, state: Named, trial: Named) -> Outputs:
    """Rescorla-Wagner: a hidden belief moves a fixed share of the way to each outcome."""
    return _delta_rule(state, trial, params.learning_rate)


@learner(
    learning_rate_positive=Parameter(
        0, 1, "Learning rate after a better outcome than believed", typical=(0.05, 0.9),
        stretch=0.05, versus="learning_rate_negative",
    ),
    learning_rate_negative=Parameter(
        0, 1, "Learning rate after a worse outcome than believed", typical=(0.02, 0.8),
        stretch=0.05,
    ),
    prior_belief=PRIOR_BELIEF,
    initial=_prior_belief,
    across_blocks=True,
    response="rating",
    scale_free=True,
)  # fmt: skip
def rw2(params: Named, state: Named, trial: Named) -> Outputs:
    """Rescorla-Wagner with one rate for good news and one for bad."""
    better = trial.outcome > state.belief
    rate = jnp.where(better, params.learning_rate_positive, params.learning_rate_negative)
    return _delta_rule(state, trial, rate)
