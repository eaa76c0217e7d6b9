"""Where EM starts: the population that fits Laplace's approximation of everyone's likelihood."""

from typing import NamedTuple

import numpy as np

from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.hierarchical.population import MEAN_PRIOR_SD, SD_PRIOR_RATE, Design
from deltarule.inference.likelihood.priors import PopulationPrior
from deltarule.inference.search.axes import Array, Axes

_STEPS = 30


class Start(NamedTuple):
    population: Array
    mean: Array
    covariance: Array
    """Of each participant's coefficients."""


def wide_prior(axes: Axes) -> PopulationPrior:
    """That of the first guesses."""
    return PopulationPrior(axes.typical_mean, np.maximum(1.5 * axes.typical_sd, 1.5))


def start_from(guess: Arrays, prior: PopulationPrior, design: Design) -> Start:
    """Plain EM on Gaussians, from each unit's posterior `mean` and `covariance` under the prior."""
    layout, matrix = design.layout, design.matrix
    weights, precision = layout.contrasts[layout.cell], np.linalg.inv(guess["covariance"])
    pull = (precision @ guess["mean"][..., None])[..., 0] - prior.centre / prior.spread**2
    of_data = np.zeros((layout.n_people, layout.size, layout.size))
    to_data = np.zeros((layout.n_people, layout.size, 1))
    np.add.at(
        of_data, layout.person, weights.mT @ (precision - np.diag(prior.spread**-2)) @ weights
    )
    np.add.at(to_data, layout.person, weights.mT @ pull[..., None])

    slopes, spread = design.prior_mean, np.where(layout.is_mean, wide_prior(layout.axes).spread, 1)
    sharing = np.bincount(layout.spread_of)
    for _ in range(_STEPS):
        covariance = np.linalg.inv(of_data + np.diag(spread**-2))
        mean = (covariance @ (to_data + (matrix @ slopes / spread**2)[..., None]))[..., 0]
        population = np.vstack([slopes, np.log(spread)])
        ridge = (spread.mean() / MEAN_PRIOR_SD) ** 2
        slopes = np.linalg.solve(
            matrix.T @ matrix + ridge * np.eye(len(slopes)),
            matrix.T @ mean + ridge * design.prior_mean,
        )
        squares = ((mean - matrix @ slopes) ** 2 + np.einsum("mii->mi", covariance)).sum(axis=0)
        count = len(matrix) * sharing[layout.spread_of] - 2 + SD_PRIOR_RATE * spread
        spread = np.sqrt(np.bincount(layout.spread_of, squares)[layout.spread_of] / count)
    return Start(population, mean, covariance)
