"""The population model's posterior, in coordinates in which it is easy to sample.

Products of matrices are written as sums, and nothing is scattered to an index. Only so can XLA
compile a whole chain as one function, which is several times as fast.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from deltarule.inference.hierarchical.cohorts import Cohort, Part
from deltarule.inference.hierarchical.em import Estimate
from deltarule.inference.hierarchical.population import Design
from deltarule.inference.likelihood import kernels
from deltarule.inference.search.axes import Array
from deltarule.inference.search.optimiser import Indices

_VECTOR = 8
"""Lanes come in multiples of this, which fill a processor's vectors."""


@dataclass(frozen=True, eq=False)
class Target:
    """A partially non-centred form, in which the posterior is near a standard normal.

    The centred form mixes badly where a person's data say little, and the non-centred form where
    they say much. So each person's coefficients are standardised by the mean and SD that they would
    have, given the population, if the likelihood were Gaussian. That is only a change of variables:
    a poor approximation costs time, and leaves the posterior as it is.
    """

    parts: tuple[Part, ...]
    design: Design
    population: Array
    population_root: Array
    """From standard normals to the population's errors."""
    precision: Array
    precision_times_mean: Array
    """Of the Gaussians that stand for the likelihood, as participants by coefficients."""
    own_root: Array
    """Of the correlations in each participant's posterior."""

    @classmethod
    def around(cls, found: Estimate, everyone: Cohort, design: Design) -> Target:
        variance = np.einsum("mii->mi", found.own_covariance)
        of_population = np.exp(-2 * found.population[-1])
        of_person = np.maximum(1 / variance, of_population)
        return cls(
            everyone.parts,
            design,
            found.population,
            np.linalg.cholesky(found.covariance)[design.free_term],
            of_person - of_population,
            of_person * found.mean - of_population * design.centres(found.population),
            np.linalg.cholesky(found.own_covariance) / np.sqrt(variance)[..., None],
        )

    @property
    def size(self) -> int:
        return int(self.population_root.shape[-1] + self.precision.size)

    def unpack(self, point: Any) -> tuple[Any, Any, Any]:
        """The population, the participants' coefficients, and the log Jacobian up to a constant."""
        shared, own = jnp.split(point, [self.population_root.shape[-1]])
        population = self.population + _times(self.population_root, shared)
        mean, sd = self._given(population)
        standard = _times(self.own_root, own.reshape(mean.shape))
        return population, mean + sd * standard, jnp.log(sd).sum()

    def potential(self, point: Any) -> Any:
        """Minus the log posterior density, up to a constant."""
        population, coefficients, log_jacobian = self.unpack(point)
        data = jax.custom_vjp(lambda coefficients: self._with_gradient(coefficients)[0])
        data.defvjp(self._with_gradient, lambda gradient, weight: (weight * gradient,))
        distances = (coefficients - self._centres(population)) / jnp.exp(population[-1])
        people = -(distances**2 / 2 + population[-1]).sum()
        return -(data(coefficients) + people + self.design.log_prior(population) + log_jacobian)

    def jump(self, point: Any, key: Any, tries: int) -> Any:
        """Metropolis-Hastings steps that offer each person fresh values from the population.

        A person's posterior often has several peaks, and a trajectory seldom crosses between them.
        The proposal is the person's prior, so the ratio of likelihoods alone decides.
        """
        population, coefficients, _ = self.unpack(point)
        count, size = coefficients.shape
        uniform = jax.random.uniform(key, (1 + tries, count, 1 + size), minval=1e-12)
        normal = np.sqrt(2) * jax.lax.erf_inv(2 * uniform[1:, :, 1:] - 1)
        offers = self._centres(population) + jnp.exp(population[-1]) * normal

        def attempt(current: Any, offer: Any) -> tuple[Any, None]:
            offered, log_uniform = offer
            scores = self._of_people([_score(part, offered) for part in self.parts])
            taken = scores - current[1] > log_uniform
            values = jnp.where(taken[:, None], offered, current[0])
            return (values, jnp.where(taken, scores, current[1])), None

        # The present values are the first offer, so that the likelihood is compiled just once.
        every = jnp.vstack([coefficients[None], offers]), jnp.log(uniform[..., 0])
        (coefficients, _), _ = jax.lax.scan(
            attempt, (coefficients, jnp.full(count, -np.inf)), every
        )
        mean, sd = self._given(population)
        own = _times(np.linalg.inv(self.own_root), (coefficients - mean) / sd)
        return jnp.hstack([point[: -own.size], own.ravel()])

    def _centres(self, population: Any) -> Any:
        return (self.design.matrix[..., None] * population[:-1]).sum(axis=1)

    def _given(self, population: Any) -> tuple[Any, Any]:
        """The mean and SD of the participants' coefficients, were the likelihood Gaussian."""
        of_population = jnp.exp(-2 * population[-1])
        variance = 1 / (self.precision + of_population)
        pull = self.precision_times_mean + of_population * self._centres(population)
        return variance * pull, jnp.sqrt(variance)

    def _with_gradient(self, coefficients: Any) -> tuple[Any, Any]:
        """The summed log-likelihood and its gradient, by the engine's fast derivatives."""
        scores, gradients = zip(*map(partial(_derivatives, coefficients), self.parts), strict=True)
        return sum(each.sum() for each in scores), self._of_people(gradients)

    def _of_people(self, of_parts: Any) -> Any:
        """Each person's sum of what their units give."""
        padded = jnp.concatenate([*of_parts, jnp.zeros_like(of_parts[0][:1])])
        return padded[self._units_of_people].sum(axis=1)

    @cached_property
    def _units_of_people(self) -> Indices:
        """A row a person, filled up with the place after the last unit."""
        owner = np.concatenate([part.owner for part in self.parts])
        counts = np.bincount(owner)
        table = np.full((len(counts), counts.max()), len(owner))
        table[np.arange(counts.max()) < counts[:, None]] = np.argsort(owner, kind="stable")
        return table


def _times(matrices: Any, vectors: Any) -> Any:
    return (matrices * vectors[..., None, :]).sum(axis=-1)


def _score(part: Part, coefficients: Any) -> Any:
    values = _values(part, _times(part.weights, coefficients[part.owner]))
    scores = kernels.log_likelihood(part.batch.program, *_in_lanes(part, values))
    return scores[: len(values)].astype(float)


def _derivatives(coefficients: Any, part: Part) -> tuple[Any, Any]:
    """Each unit's log-likelihood, and its gradient by its person's coefficients."""
    batch, count = part.batch, len(part.owner)
    log_odds = _times(part.weights, coefficients[part.owner])
    values, slope = jax.jvp(partial(_values, part), (log_odds,), (jnp.ones_like(log_odds),))
    scores, gradient, _ = kernels.derivatives(batch.program, batch.free, *_in_lanes(part, values))
    by_log_odds = gradient.T[:count] * batch.factor * slope
    return scores[:count].astype(float), _times(part.weights.mT, by_log_odds)


def _values(part: Part, log_odds: Any) -> Any:
    return part.batch.axes.value(jax.nn.sigmoid(log_odds))


def _in_lanes(part: Part, values: Any) -> tuple[Any, Any]:
    """A kernel's values and columns, in the precision of EM's importance weights."""
    batch, count = part.batch, len(values)
    units, precision = np.arange(count + -count % _VECTOR) % count, batch.rough_precision
    columns = {
        name: column[:, units].astype(precision if column.dtype.kind == "f" else column.dtype)
        for name, column in batch.columns.items()
    }
    lanes = batch.program_values(values)[units].T.astype(precision)
    return jax.lax.optimization_barrier((lanes, columns))
