"""Priors for a search, in NumPy or in JAX.

Called with positions, a prior gives its log density, its gradient and its curvature's diagonal.
"""

from dataclasses import dataclass

import jax
import numpy as np

from deltarule.inference.search.axes import Array, Axes, logit
from deltarule.models import Parameter


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class GaussianPrior:
    """Independent priors on the values. A precision of 0 means that there is none."""

    axes: Axes
    mean: Array
    precision: Array

    @classmethod
    def of(cls, parameters: list[Parameter]) -> GaussianPrior:
        priors = np.array([parameter.prior or (0, np.inf) for parameter in parameters], float)
        mean, sd = priors.reshape(-1, 2).T
        return cls(Axes(parameters), mean, sd**-2)

    def log_densities(self, values: Array) -> Array:
        xp = self.precision.__array_namespace__()
        constant = xp.log(xp.where(self.precision > 0, self.precision / (2 * np.pi), 1))
        return (constant - self.precision * (values - self.mean) ** 2) / 2

    def __call__(self, positions: Array) -> tuple[Array, Array, Array]:
        values, slope = self.axes.value(positions), self.axes.slope(positions)
        gradient = self.precision * (self.mean - values) * slope
        return self.log_densities(values).sum(axis=1), gradient, self.precision * slope**2


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class PopulationPrior:
    """The Gaussian density of log-odds positions."""

    centre: Array
    spread: Array

    def __call__(self, positions: Array) -> tuple[Array, Array, Array]:
        inside = positions.clip(1e-5, 1 - 1e-5)
        distance = (logit(inside) - self.centre) / self.spread
        slope = 1 / (inside * (1 - inside) * self.spread)
        return -(distance**2).sum(axis=1) / 2, -distance * slope, slope**2


Prior = GaussianPrior | PopulationPrior


def of_every_kind(prior: Prior | None, axes: Axes) -> tuple[Prior, ...]:
    """The prior, and a flat one of the other kind, so that one kernel serves both."""
    zero = np.zeros(len(axes.low))
    flat: tuple[Prior, ...] = GaussianPrior(axes, zero, zero), PopulationPrior(zero, zero + np.inf)
    return tuple(prior if isinstance(prior, type(each)) else each for each in flat)
