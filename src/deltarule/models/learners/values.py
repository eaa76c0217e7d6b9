"""Learners of the options' values. Each array has an entry for every option of the context."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp

from deltarule.models.parameter import Parameter
from deltarule.models.parts import Named, Outputs, Scalar, learner

# Tiny rates with a huge inverse temperature count outcomes, and are often a second optimum.
RATE = Parameter(
    0, 1, "Share of a prediction error that is learned", typical=(0.1, 0.8), stretch=0.005,
    also_start=0.005,
)  # fmt: skip
INITIAL_VALUE = Parameter(
    0, 1, "Every option's value at first, from the lowest outcome (0) to the highest (1)",
    fixed=0.5, typical=(0.2, 0.8),
)  # fmt: skip
_EVERY_Q_LEARNER: dict[str, Any] = {
    "forgetting": Parameter(
        0, 1, "Share of the way back to the initial value that an unseen option goes", fixed=0,
        typical=(0.02, 0.5), stretch=0.02, limits=(0, 1),
    ),
    "initial_value": INITIAL_VALUE,
    "initial": lambda params, options: {"values": params.initial_value},
    "response": "softmax",
    "scale_free": True,
}  # fmt: skip


def _delta_rule(params: Named, state: Named, trial: Named, rate: Scalar) -> Outputs:
    learned = rate * (trial.outcomes - state.values)
    forgotten = params.forgetting * (params.initial_value - state.values)
    return {
        "values": state.values + jnp.where(trial.seen, learned, forgotten),
        "learning_rate": rate,
    }


@learner(learning_rate=RATE, **_EVERY_Q_LEARNER)
def q1(params: Named, state: Named, trial: Named) -> Outputs:
    """Q-learning: an option's value moves a fixed share of the way to each outcome of it."""
    return _delta_rule(params, state, trial, params.learning_rate)


@learner(
    learning_rate_positive=replace(
        RATE, meaning="Learning rate after a better outcome than believed",
        versus="learning_rate_negative",
    ),
    learning_rate_negative=replace(
        RATE, meaning="Learning rate after a worse outcome than believed"
    ),
    **_EVERY_Q_LEARNER,
)  # fmt: skip
def q2(params: Named, state: Named, trial: Named) -> Outputs:
    """Q-learning with one rate for good news and one for bad."""
    better = trial.outcomes > state.values
    rate = jnp.where(better, params.learning_rate_positive, params.learning_rate_negative)
    return _delta_rule(params, state, trial, rate)


@learner(
    learning_rate_confirming=replace(
        RATE, meaning="Learning rate after news that the choice was right",
        versus="learning_rate_disconfirming",
    ),
    learning_rate_disconfirming=replace(
        RATE, meaning="Learning rate after news that the choice was wrong"
    ),
    **_EVERY_Q_LEARNER,
)  # fmt: skip
def q_confirmatory(params: Named, state: Named, trial: Named) -> Outputs:
    """Good news of the chosen option, and bad news of the other, both confirm the choice."""
    confirms = (trial.outcomes > state.values) == trial.chosen
    rate = jnp.where(confirms, params.learning_rate_confirming, params.learning_rate_disconfirming)
    return _delta_rule(params, state, trial, rate)


@learner(response="softmax", scale_free=True)
def win_stay(params: Named, state: Named, trial: Named) -> Outputs:
    """After a win only the chosen option is worth anything, and after a loss only the others."""
    won = trial.outcome > trial.middle + 1e-6
    return {"values": trial.chosen == won}


@learner(
    reward_probability=Parameter(
        0.5, 1, "Believed chance that the good option pays, and that another does not",
        typical=(0.6, 0.95), stretch=0.1, limits=(0, 1),
    ),
    hazard_rate=Parameter(
        0, 0.5, "Believed chance that another option becomes the good one", typical=(0.02, 0.35),
        stretch=0.02, limits=(0, 1),
    ),
    initial=lambda params, options: {"values": 1 / options.count},
    response="softmax",
    scale_free=True,
)  # fmt: skip
def hidden_state(params: Named, state: Named, trial: Named) -> Outputs:
    """An option's value is the chance that it is the one good option."""
    pays = jnp.clip(params.reward_probability, 1e-6, 1 - 1e-6)  # or a surprise gives 0 / 0
    evidence = jnp.where(trial.seen, 2 * trial.outcomes - 1, 0) * jnp.log(pays / (1 - pays))
    weights = jnp.where(trial.options, state.values * jnp.exp(evidence), 0)
    good, others = weights / weights.sum(), jnp.maximum(trial.options.sum() - 1, 1)
    return {"values": (1 - params.hazard_rate) * good + params.hazard_rate * (1 - good) / others}
