"""The hierarchical Gaussian filter (Mathys et al., 2011, 2014).

The belief takes steps whose variance, the volatility, is exp(κ·parent + ω), and the parent is
learned too. That exponential is never formed in an update: it would overflow, above all in the
single precision in which a search explores.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp

from deltarule.models.learners.filters import INITIAL_VARIANCE, NOISE_VARIANCE, in_log_odds
from deltarule.models.learners.tracker import LEAST_CHANCE, Tracker
from deltarule.models.parameter import Parameter
from deltarule.models.parts import Named, Outputs, Scalar
from deltarule.study import Scale

INITIAL_PARENT = 1.0
"""No parameter, since it would only trade off with the tonic volatility."""

MOST_LOG_VOLATILITY = 30.0
"""For a trial with no outcome. Beyond it the earlier belief counts for nothing anyway."""

TONIC_VOLATILITY = Parameter(
    -15, 5, "Log of the part of the volatility that is not learned (ω)", prior=(-3, 4),
    typical=(-5, -1.5), limits=(-30, 10),
)  # fmt: skip
_OF_PARENT = {
    "meta_volatility": Parameter(
        -15, 5, "Log of how fast the volatility is believed to change (Ω)", prior=(-6, 4),
        typical=(-7, -2), limits=(-30, 10),
    ),
    "volatility_coupling": Parameter(
        0.01, 3, "How strongly the learned level moves the volatility (κ)", fixed=1,
        typical=(0.5, 1.5), limits=(0.001, 10),
    ),
    "initial_parent_variance": replace(
        in_log_odds(INITIAL_VARIANCE), meaning="Variance of the learned level at first", fixed=1
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Parent:
    """What one trial says of the volatility's level, as functions of that `level`."""

    mean: Scalar
    variance: Scalar
    """Both as predicted, before the outcome."""
    coupling: Scalar
    offset: Scalar
    """At a level of 0, the log of the volatility over the child's earlier variance."""
    surprise: Scalar
    """The child's new variance plus its squared change, over that earlier variance."""

    def log_ratio(self, level: Scalar) -> Scalar:
        return self.coupling * level + self.offset

    def derivatives(self, level: Scalar) -> tuple[Scalar, Scalar, Scalar]:
        """The log evidence's slope, its curvature, and the part of that which is never negative."""
        share, rest = _shares(self.log_ratio(level))
        error = self.surprise * rest - 1
        weight = self.coupling * share / 2
        curvature = self.coupling * weight * (share + (share - rest) * error)
        return weight * error, curvature, self.coupling * weight * rest

    def log_posterior(self, level: Scalar) -> Scalar:
        ratio = self.log_ratio(level)
        misfit = jax.nn.softplus(ratio) + self.surprise * jax.nn.sigmoid(-ratio)
        return -(misfit + (level - self.mean) ** 2 / self.variance) / 2


def classic(parent: Parent) -> Outputs:
    """One Newton step. Parameters that leave the parent no positive precision are impossible."""
    slope, curvature, _ = parent.derivatives(parent.mean)
    precision = 1 / parent.variance + curvature
    possible = precision > 0
    # The parent then skips the trial, so that a simulation can go on.
    variance = jnp.where(possible, 1 / jnp.where(possible, precision, 1), parent.variance)
    return {
        "parent_mean": parent.mean + jnp.where(possible, variance * slope, 0),
        "parent_variance": variance,
        "impossible": ~possible,
    }


def unbounded(parent: Parent) -> Outputs:
    """Blends a step from the prediction with one from where a large surprise puts the level."""
    prior_precision = 1 / parent.variance
    slope, _, concave = parent.derivatives(parent.mean)
    near_variance = 1 / (prior_precision + concave)
    near = parent.mean + near_variance * slope

    # By w + ln w = ln x, where w is Lambert's W(x), the mode needs no difference of large numbers.
    spread = parent.coupling**2 * parent.variance / 2
    log_size = jnp.log(spread * parent.surprise)
    log_w = log_lambert_w(log_size + spread - parent.log_ratio(parent.mean))
    mode = (log_size - log_w - parent.offset) / parent.coupling
    slope, curvature, concave = parent.derivatives(mode)
    curvature = jnp.where(prior_precision + curvature > 0, curvature, concave)
    far_variance = 1 / (prior_precision + curvature)
    far = mode + far_variance * (slope - (mode - parent.mean) * prior_precision)

    of_far, of_near = _shares(parent.log_posterior(far) - parent.log_posterior(near))
    within = of_near * near_variance + of_far * far_variance
    return {
        "parent_mean": of_near * near + of_far * far,
        "parent_variance": within + (of_near * (near - far)) * (of_far * (near - far)),
    }


def log_lambert_w(log_x: Scalar) -> Scalar:
    """ln W(x) from ln x: the root of exp(u) + u = ln x.

    >>> round(float(jnp.exp(log_lambert_w(0.0))), 6)
    0.567143
    """
    target = jax.lax.stop_gradient(log_x)
    root = jnp.minimum(target, jnp.log(jnp.maximum(target, 1)))
    for _ in range(2):  # Halley's method
        w = jnp.exp(root)
        newton = (w + root - target) / (w + 1)
        root -= newton / (1 - newton * w / (2 * (w + 1)))
    w = jnp.exp(root)
    return root - (w + root - log_x) / (w + 1)  # a last Newton step, which carries the derivative


def _shares(log_odds: Scalar) -> tuple[Scalar, Scalar]:
    """A share and the rest. Neither they nor their derivatives lose digits near 0 or 1."""
    positive = log_odds > 0
    odds = jnp.exp(jnp.where(positive, -log_odds, log_odds))
    larger = 1 / (1 + odds)
    smaller = odds * larger
    return jnp.where(positive, larger, smaller), jnp.where(positive, smaller, larger)


Rule = Callable[[Parent], Outputs]


def _unit(binary: bool, scale: Scale) -> float:
    """Of the volatility. For amounts, ω is stated for a scale of width 1."""
    return 1.0 if binary else scale.width**2


def _update(binary: bool, rule: Rule | None, params: Named, state: Named, trial: Named) -> Outputs:
    offset = params.tonic_volatility - jnp.log(state.variance / _unit(binary, trial.scale))
    learned = params.volatility_coupling * state.parent_mean if rule else 0
    predicted_precision = _shares(offset + learned)[1] / state.variance
    if binary:
        chance = jax.nn.sigmoid(state.log_odds).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        variance = 1 / (predicted_precision + chance * (1 - chance))
        change = variance * (trial.scale.chance(trial.outcome) - chance)
        child = {"log_odds": state.log_odds + change, "variance": variance}
    else:
        gain = 1 / (predicted_precision * params.noise_variance + 1)
        variance, change = gain * params.noise_variance, gain * (trial.outcome - state.belief)
        child = {"belief": state.belief + change, "variance": variance, "learning_rate": gain}
    if rule is None:
        return child
    parent = Parent(
        mean=state.parent_mean,
        variance=state.parent_variance + jnp.exp(params.meta_volatility),
        coupling=params.volatility_coupling,
        offset=offset,
        surprise=(variance + change**2) / state.variance,
    )
    return {**child, **rule(parent)}


def _drift(binary: bool, rule: Rule | None, params: Named, state: Named, scale: Scale) -> Outputs:
    learned = params.volatility_coupling * state.parent_mean if rule else 0
    log_volatility = jnp.minimum(params.tonic_volatility + learned, MOST_LOG_VOLATILITY)
    child = {"variance": state.variance + jnp.exp(log_volatility) * _unit(binary, scale)}
    if rule is None:
        return child
    return child | {"parent_variance": state.parent_variance + jnp.exp(params.meta_volatility)}


def _hgf(name: str, *, binary: bool, rule: Rule | None) -> Tracker:
    def initial(params: Named, scale: Scale) -> Outputs:
        child = {"variance": params.initial_variance}
        if rule is None:
            return child
        return child | {
            "parent_mean": INITIAL_PARENT,
            "parent_variance": params.initial_parent_variance,
        }

    if binary:
        own = {
            "tonic_volatility": TONIC_VOLATILITY,
            "initial_variance": replace(in_log_odds(INITIAL_VARIANCE), fixed=0.1),
        }
    else:
        own = {
            "tonic_volatility": replace(TONIC_VOLATILITY, typical=(-9, -4)),
            "noise_variance": NOISE_VARIANCE,
            "initial_variance": INITIAL_VARIANCE,
        }
    return Tracker(
        name=name,
        parameters=own | (_OF_PARENT if rule else {}),
        initial=initial,
        update=partial(_update, binary, rule),
        drift=partial(_drift, binary, rule),
        outcomes="binary" if binary else "any",
        instead="hgf-continuous" if binary else "",
        in_log_odds=binary,
    )


hgf2 = _hgf("hgf2", binary=True, rule=None)
hgf3 = _hgf("hgf3", binary=True, rule=unbounded)
hgf3_classic = _hgf("hgf3-classic", binary=True, rule=classic)
hgf_continuous = _hgf("hgf-continuous", binary=False, rule=unbounded)
