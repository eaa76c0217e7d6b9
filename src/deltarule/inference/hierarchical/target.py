"""The population model's posterior, in coordinates in which it is easy to sample."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from deltarule.inference.hierarchical.cohorts import Cohort, Part
from deltarule.inference.hierarchical.em import Estimate
from deltarule.inference.hierarchical.population import Design
from deltarule.inference.likelihood import kernels
from deltarule.inference.likelihood.batches import Batch
from deltarule.inference.search.axes import Array


@dataclass(frozen=True, eq=False)
class Target:
    """A partially non-centred form, in which the posterior is near a standard normal.

    The centred form mixes badly where a person's data say little, and the non-centred form where
    they say much. So each person's log odds are standardised by the mean and SD that they would
    have, given the population, if the likelihood were Gaussian. That is only a change of variables:
    a poor approximation costs time, and leaves the posterior as it is.
    """

    parts: tuple[Part, ...]
    design: Design
    population: Array
    population_errors: Array
    precision: Array
    precision_times_mean: Array
    """Of the Gaussians that stand for the likelihood, as participants by parameters."""

    @classmethod
    def around(cls, found: Estimate, everyone: Cohort, design: Design) -> "Target":
        of_population = np.exp(-2 * found.population[-1])
        of_person = np.maximum(1 / np.einsum("mii->mi", found.own_covariance), of_population)
        return cls(
            everyone.parts,
            design,
            found.population,
            np.sqrt(np.diag(found.covariance)),
            of_person - of_population,
            of_person * found.mean - of_population * design.centres(found.population),
        )

    @property
    def size(self) -> int:
        return self.population_errors.size + self.precision.size

    def unpack(self, point: Any) -> tuple[Any, Any, Any]:
        """The population, the participants' log odds, and the log Jacobian up to a constant."""
        shared, own = jnp.split(point, [self.population_errors.size])
        population = self.population + (self.population_errors * shared)[self.design.free_term]
        mean, sd = self._given(population)
        return population, mean + sd * own.reshape(mean.shape), jnp.log(sd).sum()

    def potential(self, point: Any) -> Any:
        """Minus the log posterior density, up to a constant."""
        population, log_odds, log_jacobian = self.unpack(point)
        log_sd = population[-1]
        data = sum(_log_likelihood(part.batch)(_values(part, log_odds)) for part in self.parts)
        distances = (log_odds - self.design.centres(population)) / jnp.exp(log_sd)
        people = -(distances**2 / 2 + log_sd).sum()
        return -(data + people + self.design.log_prior(population) + log_jacobian)

    def jump(self, point: Any, key: Any, tries: int) -> Any:
        """Metropolis-Hastings steps that offer each person fresh values from the population.

        A person's posterior often has several peaks, and a trajectory seldom crosses between them.
        The proposal is the person's prior, so the ratio of likelihoods alone decides.
        """
        population, log_odds, _ = self.unpack(point)
        centres, spread = self.design.centres(population), jnp.exp(population[-1])

        def attempt(current: Any, key: Any) -> tuple[Any, None]:
            for_values, for_choice = jax.random.split(key)
            offered = centres + spread * jax.random.normal(for_values, centres.shape)
            scores = self._log_likelihoods(offered)
            taken = scores - current[1] > -jax.random.exponential(for_choice, scores.shape)
            values = jnp.where(taken[:, None], offered, current[0])
            return (values, jnp.where(taken, scores, current[1])), None

        start = log_odds, self._log_likelihoods(log_odds)
        (log_odds, _), _ = jax.lax.scan(attempt, start, jax.random.split(key, tries))
        mean, sd = self._given(population)
        return point.at[self.population_errors.size :].set(((log_odds - mean) / sd).ravel())

    def _given(self, population: Any) -> tuple[Any, Any]:
        """The mean and SD of the participants' log odds, were the likelihood Gaussian."""
        of_population = jnp.exp(-2 * population[-1])
        variance = 1 / (self.precision + of_population)
        pull = self.precision_times_mean + of_population * self.design.centres(population)
        return variance * pull, jnp.sqrt(variance)

    def _log_likelihoods(self, log_odds: Any) -> Any:
        scores = jnp.zeros(len(log_odds))
        for part in self.parts:
            batch = part.batch
            values = batch.program_values(_values(part, log_odds))
            scores = scores.at[part.owner].add(
                kernels.log_likelihood(batch.program, values.T, batch.columns)
            )
        return scores


def _values(part: Part, coefficients: Any) -> Any:
    log_odds = (part.weights * coefficients[part.owner, None]).sum(axis=2)
    return part.batch.axes.value(jax.nn.sigmoid(log_odds))


def _log_likelihood(batch: Batch) -> Any:
    """The batch's summed log-likelihood by its free values, with the engine's fast derivatives."""

    def with_gradient(values: Any) -> tuple[Any, Any]:
        log_likelihoods, gradient, _ = kernels.derivatives(
            batch.program, batch.free, batch.program_values(values).T, batch.columns
        )
        return log_likelihoods.sum(), gradient.T * batch.factor

    total = jax.custom_vjp(lambda values: with_gradient(values)[0])
    total.defvjp(with_gradient, lambda gradient, weight: (weight * gradient,))
    return total
