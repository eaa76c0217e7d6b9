"""The full Bayesian observer (Bruckner et al. 2020, eqs. 27 to 31).

Given the time of the last jump, the posterior over the mean is a Gaussian cut off at the scale's
ends. So the whole posterior is a mixture with a component for each such time, and needs no grid.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from deltarule.models.learners.bayes import CATCH_NOISE, HAZARD_RATE, of_amounts
from deltarule.models.parts import Named, Outputs, Scalar, learner
from deltarule.study import Scale

REMEMBERED_RUNS = 48
"""Longer runs since a jump, which agree closely, share one component with their mean and SD."""

_IMPOSSIBLE = -1e9


class Runs(NamedTuple):
    """The mixture's components, youngest first. A weight holds before the ends cut it off."""

    log_weights: jax.Array
    means: jax.Array
    variances: jax.Array


def _no_runs(params: Named, scale: Scale) -> Outputs:
    ones = jnp.ones(REMEMBERED_RUNS)
    runs = Runs(_IMPOSSIBLE * ones, scale.middle * ones, scale.width**2 * ones)
    return {**runs._asdict(), "belief_variance": scale.width**2 / 12}


def _observe(runs: Runs, value: Scalar, noise: Scalar, scale: Scale) -> Runs:
    error, spread = scale.wrap(value - runs.means), runs.variances + noise
    evidence = -0.5 * (error**2 / spread + jnp.log(2 * jnp.pi * spread))
    gain = runs.variances / spread
    return Runs(runs.log_weights + evidence, runs.means + gain * error, gain * noise)


def _add_run(runs: Runs, youngest: tuple[Scalar, ...], scale: Scale) -> Runs:
    share = jax.nn.sigmoid(runs.log_weights[-1] - runs.log_weights[-2])
    apart = scale.wrap(runs.means[-1] - runs.means[-2])
    oldest = (
        jnp.logaddexp(runs.log_weights[-1], runs.log_weights[-2]),
        runs.means[-2] + share * apart,
        share * runs.variances[-1] + (1 - share) * (runs.variances[-2] + share * apart**2),
    )
    fields = zip(youngest, runs, oldest, strict=True)
    return Runs(*(jnp.hstack([first, rest[:-2], last]) for first, rest, last in fields))


def _on_scale(runs: Runs, scale: Scale) -> tuple[jax.Array, ...]:
    """Each component's mass on the scale, its centre, and two moments of that mass about it."""
    if scale.circular:
        means = runs.means[0] + scale.wrap(runs.means - runs.means[0])
        return jnp.ones_like(means), means, jnp.zeros_like(means), runs.variances
    spread = jnp.sqrt(2 * runs.variances)
    low, high = (scale.low - runs.means) / spread, (scale.high - runs.means) / spread
    inside = (jax.lax.erf(high) - jax.lax.erf(low)) / 2
    at_low, at_high = jnp.exp(-(low**2)), jnp.exp(-(high**2))
    pull = (at_low - at_high) * spread / (2 * jnp.pi**0.5)
    squared = runs.variances * (inside + (low * at_low - high * at_high) / jnp.pi**0.5)
    return inside, runs.means, pull, squared


@of_amounts
@learner(hazard_rate=HAZARD_RATE, catch_noise=CATCH_NOISE, initial=_no_runs, scale_free=True)
def optimal(params: Named, state: Named, trial: Named) -> Outputs:
    """The full Bayesian observer: weighs every time at which the mean may last have jumped."""
    scale, noise = trial.scale, trial.noise_sd**2
    runs = Runs(state.log_weights, state.means, state.variances)
    runs = _observe(runs, trial.outcome, noise, scale)
    jump_odds = params.hazard_rate / (1 - params.hazard_rate)
    runs = _add_run(runs, (jnp.log(jump_odds / scale.width), trial.outcome, noise), scale)

    # A perfect cue would leave no variance to divide by.
    cued = _observe(runs, trial.true_mean, params.catch_noise**2 + (1e-7 * scale.width) ** 2, scale)
    runs = jax.tree.map(lambda seen, unseen: jnp.where(trial.catch, seen, unseen), cued, runs)

    inside, centres, pull, squared = _on_scale(runs, scale)
    relative = runs.log_weights - jax.lax.stop_gradient(runs.log_weights.max())
    weights = jnp.exp(relative)
    total = (weights * inside).sum()
    belief = (weights * (inside * centres + pull)).sum() / total
    apart = centres - belief
    return {
        "belief": belief,
        "belief_variance": (weights * (squared + apart * (2 * pull + apart * inside))).sum()
        / total,
        "changepoint_probability": weights[0] * inside[0] / total,
        **runs._replace(log_weights=relative - jnp.log(total))._asdict(),
    }
