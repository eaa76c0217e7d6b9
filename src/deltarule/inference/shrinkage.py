"""Each unit's most probable values under a prior that is learned from all units' scored trials.

The prior is Gaussian on the log-odds positions, as in a hierarchical fit. Here each likelihood is
replaced by a Gaussian at the unit's mode (Laplace's approximation), which needs no sampling, so the
whole costs about one ordinary fit. Nothing depends on a response that is not scored, except through
what the model itself reads of it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.execution.engine import Engine
from deltarule.inference.fit import OK, statuses
from deltarule.inference.hierarchical.cohorts import unit_batches
from deltarule.inference.hierarchical.population import MEAN_PRIOR_SD, SD_PRIOR_RATE
from deltarule.inference.hierarchical.start import wide_prior
from deltarule.inference.individual import start_streams
from deltarule.inference.likelihood.batches import Batch
from deltarule.inference.likelihood.posterior import Posterior
from deltarule.inference.likelihood.priors import PopulationPrior
from deltarule.inference.likelihood.sequences import Sequences
from deltarule.inference.search.axes import Array, Axes, logistic, logit
from deltarule.inference.search.multistart import default_starts, explore, maximise_all

ROUNDS = 3
"""Of learning the prior and searching again under it."""
_STEPS_A_ROUND = 15
_NUDGE = 0.02
"""In log odds: enough for a difference of gradients in single precision."""
_SHARE_OF_STARTS = 1 / 3
"""A prior smooths the surface, and every round adds a start."""


class Shrunken(NamedTuple):
    values: pd.DataFrame
    """A row a unit, and a column for each parameter that matters to any of them."""
    prior: PopulationPrior


def shrunken_values(sequences: Sequences, engine: Engine, title: str) -> Shrunken:
    """Every unit has every value: where its own trials say nothing, the prior's centre."""
    free, unit_ids = sequences.free(), np.arange(len(sequences.units))
    names = tuple(free.columns[free.any()])
    axes = Axes(sequences.parameters[name] for name in names)
    prior = wide_prior(axes)
    if not names:
        return Shrunken(pd.DataFrame(index=unit_ids), prior)
    starts = int(np.ceil(_SHARE_OF_STARTS * (engine.starts or default_starts(len(names)))))
    work = list(unit_batches(sequences, names, unit_ids, starts, engine.workers))
    # Someone who never moved would teach the prior that people have no noise.
    informative = statuses(sequences, 1) == OK

    jobs = ((batch, prior, engine.seed, starts) for batch in work)
    modes = in_order(engine.map(first_modes, jobs, title, len(unit_ids)))
    for round_ in range(ROUNDS):
        used = informative & modes["finite"]
        prior = learned_prior(modes["precision"][used], modes["pull"][used], axes, prior)
        starts_of_unit = [modes["positions"]]
        if round_ == 1:  # a lesser peak near the centre may now be the highest
            starts_of_unit.append(np.tile(logistic(prior.centre), (len(unit_ids), 1)))
        again = ((batch, prior, np.stack(starts_of_unit, 1)[batch.unit_ids]) for batch in work)
        modes = in_order(engine.map(next_modes, again, title, len(unit_ids)))
    values = np.where(modes["finite"][:, None], axes.value(modes["positions"]), np.nan)
    return Shrunken(pd.DataFrame(values, columns=names), prior)


def in_order(results: list[Arrays]) -> Arrays:
    """Batches' results as one, by unit."""
    joined = {name: np.concatenate([each[name] for each in results]) for name in results[0]}
    order = np.argsort(joined["unit_ids"])
    return {name: column[order] for name, column in joined.items()}


def first_modes(batch: Batch, prior: PopulationPrior, seed: int, starts: int) -> Arrays:
    """From random starts alone."""
    posterior = Posterior(batch, prior, batch.rough_precision)
    with np.errstate(invalid="ignore", over="ignore"):
        found = explore(posterior, batch.axes, start_streams(batch, seed), starts)
        return _gaussians(batch, found.positions)


def next_modes(batch: Batch, prior: PopulationPrior, starts: Array) -> Arrays:
    """From given starts: units by runs by parameters."""
    posterior, units = Posterior(batch, prior, batch.rough_precision), np.arange(len(starts))
    with np.errstate(invalid="ignore", over="ignore"):
        log_posteriors, found = maximise_all(posterior, units, starts)
        return _gaussians(batch, found[units, log_posteriors.argmax(axis=1)])


def _gaussians(batch: Batch, positions: Array) -> Arrays:
    """Near these positions, the log-likelihood of log odds x is pull·x − x·precision·x / 2.

    The precision is from differences of gradients. The search's own curvature is far too low for
    someone who is seldom surprising, and the prior would swing from round to round.
    """
    (count, size), log_odds = positions.shape, logit(positions.clip(1e-5, 1 - 1e-5))
    near = logistic(log_odds[:, None] + _NUDGE * np.eye(size + 1, size, -1))
    log_likelihood, gradient, _ = Posterior(batch, None, batch.rough_precision)(
        np.arange(count).repeat(size + 1), near.reshape(-1, size)
    )
    gradient = gradient.reshape(near.shape) * near * (1 - near)
    finite = np.isfinite(log_likelihood.reshape(count, -1) + gradient.sum(axis=2)).all(axis=1)
    change = np.where(finite[:, None, None], gradient[:, :1] - gradient[:, 1:], 0) / _NUDGE
    sizes, directions = np.linalg.eigh((change + change.mT) / 2)
    precision = (directions * sizes.clip(0)[:, None]) @ directions.mT
    return {
        "unit_ids": batch.unit_ids,
        "positions": positions,
        "precision": precision,
        "pull": np.einsum("upq,uq->up", precision, log_odds) + gradient[:, 0],
        "finite": finite,
    }


def learned_prior(
    precision: Array, pull: Array, axes: Axes, start: PopulationPrior
) -> PopulationPrior:
    """The most probable population, given Gaussian likelihoods and a hierarchical fit's priors.

    Its fixed point is that of EM, which would take hundreds of steps where people hardly differ.
    It keeps near the `start`, since the Gaussians hold only there.
    """
    centre, spread = start.centre, start.spread
    for _ in range(_STEPS_A_ROUND):
        own = np.diag(spread**-2)
        covariance = np.linalg.inv(precision + own)
        from_data = np.einsum("upq,uq->up", covariance, pull)
        centre = np.linalg.solve(
            (own - own @ covariance @ own).sum(axis=0) + np.eye(len(own)) / MEAN_PRIOR_SD**2,
            own @ from_data.sum(axis=0) + axes.typical_mean / MEAN_PRIOR_SD**2,
        )
        centre = centre.clip(start.centre - 3 * start.spread, start.centre + 3 * start.spread)
        deviations = from_data + covariance @ (own @ centre) - centre
        determined = (1 - np.einsum("upp->up", covariance) / spread**2).sum(axis=0)
        squares = (deviations**2).sum(axis=0) + 2 * spread**2
        spread = np.sqrt(squares / (determined + SD_PRIOR_RATE * spread)).clip(max=2 * start.spread)
    return PopulationPrior(centre, spread)
