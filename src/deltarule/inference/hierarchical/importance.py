"""Each participant's posterior as weighted draws, which any nearby population can reweight."""

from math import lgamma

import numpy as np

from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.hierarchical.cohorts import Cohort
from deltarule.inference.individual import start_streams
from deltarule.inference.likelihood.batches import Batch
from deltarule.inference.likelihood.posterior import Posterior
from deltarule.inference.likelihood.priors import PopulationPrior
from deltarule.inference.search.axes import Array, logit
from deltarule.inference.search.multistart import default_starts, explore
from deltarule.streams import stream

TAIL_DEGREES = 6
FROM_POPULATION = 1 / 8
"""The share of draws taken from the population, which bounds the weights (Hesterberg 1995)."""
MOST_TRIES, POOR_SHARE = 5, 0.04


def first_guess(batch: Batch, prior: PopulationPrior, seed: int, starts: int | None) -> Arrays:
    """Laplace's approximation of each posterior, under one wide population."""
    objective = Posterior(batch, prior, batch.rough_precision)
    starts = starts or default_starts(len(batch.free))
    with np.errstate(invalid="ignore", over="ignore"):
        log_posteriors, positions, _ = explore(
            objective, batch.axes, start_streams(batch, seed), starts
        )
        positions = positions.clip(1e-4, 1 - 1e-4)
        curvature = objective(np.arange(len(positions)), positions)[2]
    slope, finite = positions * (1 - positions), np.isfinite(log_posteriors)
    curvature[~finite] = np.eye(len(batch.free))
    covariance = np.linalg.inv(curvature * slope[:, :, None] * slope[:, None, :])
    return {
        "unit_ids": batch.unit_ids,
        "mean": logit(positions),
        "covariance": covariance,
        "finite": finite,
    }


def draw_and_score(
    cohort: Cohort,
    mean: Array,
    covariance: Array,
    centre: Array,
    spread: Array,
    count: int,
    purpose: tuple[int, int],
) -> Arrays:
    """Draws coefficients near each person's posterior, and some from their population.

    `draws` is people by coefficients by draws. `log_ratio` is the log of likelihood over proposal.
    A person whose weight falls on a few draws gets a better proposal and is drawn again.
    """
    seed, round_ = purpose
    streams = [stream(seed, *labels, "importance", round_) for labels in cohort.labels]
    likelihood = cohort.likelihood()
    sample: Arrays = {
        "unit_ids": cohort.people,
        "mean": mean.copy(),
        "covariance": covariance.copy(),
        "draws": np.empty((*mean.shape, count), np.float32),
        "log_ratio": np.empty((len(mean), count)),
    }
    poor = np.arange(len(mean))
    for _ in range(MOST_TRIES):
        draws, proposal = _propose(
            [streams[unit] for unit in poor],
            sample["mean"][poor],
            sample["covariance"][poor],
            centre[poor],
            spread,
            count,
        )
        scores = likelihood(poor, draws)
        log_ratio = np.where(np.isfinite(scores), scores - proposal, -np.inf)
        sample["draws"][poor], sample["log_ratio"][poor] = draws, log_ratio
        weights = weighted({"draws": draws, "log_ratio": log_ratio}, centre[poor], spread)[1]
        sample["mean"][poor], sample["covariance"][poor] = _adapted(
            draws, weights, sample["covariance"][poor]
        )
        poor = poor[effective_draws(weights) < POOR_SHARE * count]
        if len(poor) == 0:
            break
    return sample


def _propose(
    streams: list[np.random.Generator],
    mean: Array,
    covariance: Array,
    centre: Array,
    spread: Array,
    count: int,
) -> tuple[Array, Array]:
    """Draws from a mixture of a t distribution and the population, and their log density."""
    near = count - int(count * FROM_POPULATION)
    normal = np.array([each.standard_normal((len(spread), count)) for each in streams])
    widening = np.array([each.chisquare(TAIL_DEGREES, near) for each in streams]) / TAIL_DEGREES
    root = np.linalg.cholesky(covariance)
    around_posterior = mean[..., None] + root @ normal[..., :near] / np.sqrt(widening)[:, None]
    from_population = centre[..., None] + spread[:, None] * normal[..., near:]
    draws = np.concatenate([around_posterior, from_population], axis=2)
    return draws, np.logaddexp(
        np.log(near / count) + _log_student(draws, mean, root),
        np.log(1 - near / count)
        + log_gaussian((draws - centre[..., None]) / spread[:, None], spread),
    )


def _adapted(draws: Array, weights: Array, covariance: Array) -> tuple[Array, Array]:
    """The next proposal. The heaviest weights are levelled, as a few draws cannot give a shape."""
    size = draws.shape[1]
    ceiling = np.partition(weights, -size, axis=1)[:, -size, None]
    levelled = np.minimum(weights, ceiling.clip(1e-300))
    levelled /= levelled.sum(axis=1, keepdims=True)
    mean, scatter = moments(draws, levelled)
    trust = (1 / (1 + size / effective_draws(levelled)))[:, None, None]
    return mean, trust * scatter + (1 - trust) * covariance


def carried_over(
    mean: Array, covariance: Array, before: tuple[Array, Array], after: tuple[Array, Array]
) -> tuple[Array, Array]:
    """Posterior moments under other centres and spreads, as if the likelihood were Gaussian.

    A posterior that is wider than its prior stays wider by as much.
    """
    (centre, spread), (new_centre, new_spread) = before, after
    sizes, directions = np.linalg.eigh(covariance / np.outer(spread, spread))
    precision = (
        (directions / sizes.clip(1e-12, 1)[:, None]) @ directions.mT / np.outer(spread, spread)
    )
    excess = (directions * (sizes - 1).clip(0)[:, None]) @ directions.mT
    new = np.linalg.inv(precision + np.diag(new_spread**-2 - spread**-2))
    pull = (new_centre - mean) / new_spread**2 - (centre - mean) / spread**2
    return mean + (new @ pull[..., None])[..., 0], new + excess * np.outer(new_spread, new_spread)


def log_gaussian(distances: Array, spread: Array) -> Array:
    """The log density at distances in SDs, given as units by parameters by draws."""
    squared = np.einsum("mpk,mpk->mk", distances, distances)
    return np.asarray(-squared / 2 - np.log(spread * np.sqrt(2 * np.pi)).sum())


def weighted(sample: Arrays, centre: Array, spread: Array) -> tuple[Array, Array, Array]:
    """Under a population: each unit's log evidence, its draws' weights, and their distances."""
    distances = (sample["draws"] - centre[..., None]) / spread[:, None]
    log_weights = sample["log_ratio"] + log_gaussian(distances, spread)
    peak = log_weights.max(axis=1, keepdims=True)
    weights = np.exp(log_weights - peak)
    total = weights.sum(axis=1, keepdims=True)
    return (peak + np.log(total / weights.shape[1]))[:, 0], weights / total, distances


def moments(values: Array, weights: Array) -> tuple[Array, Array]:
    """Each unit's weighted mean and covariance."""
    mean = (values @ weights[..., None])[..., 0]
    centred = values - mean[..., None]
    return mean, (centred * weights[:, None]) @ centred.mT


def effective_draws(weights: Array) -> Array:
    return np.asarray(1 / (weights**2).sum(axis=-1))


def _log_student(draws: Array, mean: Array, root: Array) -> Array:
    size, degrees = mean.shape[1], TAIL_DEGREES
    whitened = np.linalg.inv(root) @ (draws - mean[..., None])
    squared = np.einsum("mpk,mpk->mk", whitened, whitened)
    constant = (
        lgamma((degrees + size) / 2) - lgamma(degrees / 2) - size / 2 * np.log(degrees * np.pi)
    )
    log_volume = np.log(np.einsum("mii->mi", root)).sum(axis=1, keepdims=True)
    return np.asarray(constant - log_volume - (degrees + size) / 2 * np.log1p(squared / degrees))
