"""Trackers whose learning rate follows surprise, uncertainty or volatility."""

import math
from dataclasses import replace

import jax
import jax.numpy as jnp

from deltarule.models.learners.tracker import Tracker
from deltarule.models.parameter import Parameter
from deltarule.models.parts import Named, Outputs, Scalar
from deltarule.study import Scale

ASSUMED_NOISE = 0.1
"""The Kalman filter's SD of outcomes where none is known, as a share of the scale."""

_POSITIVE = (1e-12, math.inf)
NOISE_VARIANCE = Parameter(
    1e-6, 1, "Believed variance of outcomes round their mean", unit="variance", stated_on=1,
    typical=(0.001, 0.02), stretch=1e-6, limits=_POSITIVE,
)  # fmt: skip
INITIAL_VARIANCE = replace(
    NOISE_VARIANCE, meaning="Variance of the belief before the first outcome", fixed=0.01
)


def in_log_odds(variance: Parameter) -> Parameter:
    """The same variance for a tracker of log odds, which have no units."""
    return replace(variance, low=0.001, high=10, unit=None, typical=(0.05, 1), stretch=0.001)


def _pearce_hall(params: Named, state: Named, trial: Named) -> Outputs:
    """Attends more to outcomes after recent surprises."""
    prediction_error = trial.outcome - state.belief
    rate = params.learning_rate_scale * state.associability
    surprise = jnp.abs(prediction_error) / trial.scale.reach
    change = params.associability_rate * (surprise - state.associability)
    return {
        "belief": state.belief + rate * prediction_error,
        "associability": state.associability + change,
        "learning_rate": rate,
    }


pearce_hall = Tracker(
    name="pearce-hall",
    parameters={
        "learning_rate_scale": Parameter(
            0, 1, "Learning rate at full associability", typical=(0.3, 0.95), stretch=0.05
        ),
        "associability_rate": Parameter(
            0, 1, "How fast associability follows the size of prediction errors",
            typical=(0.005, 0.4), stretch=0.005, limits=(0, 1),
        ),
    },
    initial=lambda params, scale: {"associability": 1.0},
    update=_pearce_hall,
)  # fmt: skip


def _decayed(params: Named, belief: Scalar, variance: Scalar, scale: Scale) -> Outputs:
    return {
        "belief": belief + params.decay * scale.wrap(scale.middle - belief),
        "variance": (1 - params.decay) ** 2 * variance,
    }


def _kalman(params: Named, state: Named, trial: Named) -> Outputs:
    """The best learner of a mean that drifts at a steady pace."""
    known = trial.known_noise_sd
    noise = (ASSUMED_NOISE * trial.scale.width if known is None else known) ** 2
    predicted = state.variance + params.drift**2
    gain = predicted / (predicted + noise)
    belief = state.belief + gain * (trial.outcome - state.belief)
    return {**_decayed(params, belief, gain * noise, trial.scale), "learning_rate": gain}


kalman = Tracker(
    name="kalman",
    parameters={
        "drift": Parameter(
            0.1, 300, "Believed SD of the mean's step from trial to trial", unit="distance",
            typical=(3, 40), stretch=0.5, limits=_POSITIVE,
        ),
        "decay": Parameter(
            0, 0.9, "Share of the way to the scale's middle that the belief goes on each trial",
            fixed=0, typical=(0.01, 0.2), stretch=0.02, limits=(0, 0.999),
        ),
        "initial_variance": INITIAL_VARIANCE,
    },
    initial=lambda params, scale: {"variance": params.initial_variance},
    update=_kalman,
    drift=lambda params, state, scale: _decayed(
        params, state.belief, state.variance + params.drift**2, scale
    ),
)  # fmt: skip


def _gain(params: Named, state: Named) -> Scalar:
    predicted = state.variance + state.volatility
    return predicted / (predicted + params.noise_variance)


def _variances_after(params: Named, state: Named, change: Scalar) -> Outputs:
    """The volatility moves toward the expected square of the mean's step (Piray & Daw, 2020)."""
    gain = _gain(params, state)
    squared_step = change**2 + (1 - gain) * state.volatility + gain * state.variance
    rate = params.volatility_rate
    return {
        "variance": gain * params.noise_variance,
        "volatility": (1 - rate) * state.volatility + rate * squared_step,
    }


def _vkf(params: Named, state: Named, trial: Named) -> Outputs:
    """The volatile Kalman filter: also learns how fast the mean drifts."""
    gain = _gain(params, state)
    change = gain * (trial.outcome - state.belief)
    variances = _variances_after(params, state, change)
    return {"belief": state.belief + change, **variances, "learning_rate": gain}


def _vkf_binary(params: Named, state: Named, trial: Named) -> Outputs:
    prediction_error = trial.scale.chance(trial.outcome) - jax.nn.sigmoid(state.log_odds)
    change = jnp.sqrt(state.variance + state.volatility) * prediction_error
    return {"log_odds": state.log_odds + change, **_variances_after(params, state, change)}


vkf = Tracker(
    name="vkf",
    parameters={
        "volatility_rate": Parameter(
            0, 1, "How fast the volatility is learned", typical=(0.05, 0.6), stretch=0.02,
            limits=(0, 1),
        ),
        "initial_volatility": replace(
            NOISE_VARIANCE, meaning="Believed variance of the mean's step, at first",
            typical=(0.0005, 0.02),
        ),
        "noise_variance": NOISE_VARIANCE,
    },
    initial=lambda params, scale: {
        "variance": params.noise_variance, "volatility": params.initial_volatility
    },
    update=_vkf,
    drift=lambda params, state, scale: {"variance": state.variance + state.volatility},
)  # fmt: skip

vkf_binary = replace(
    vkf,
    name="vkf-binary",
    parameters={
        name: in_log_odds(each) if each.unit else each for name, each in vkf.parameters.items()
    },
    update=_vkf_binary,
    outcomes="binary",
    instead="vkf",
    in_log_odds=True,
)
