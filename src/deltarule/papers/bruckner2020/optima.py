"""Finds the published likelihood's highest peak for each person, whatever the seed.

A repeated prediction earns at most a probability of 1 from the likelihood's spike, but a density of
up to 4 from its Gaussian if the intended update is 0 and the noise is at its least. So people who
often repeat have narrow peaks in corners that ordinary starts hardly ever reach.
"""

from functools import partial

import numpy as np

from deltarule.inference import Engine, Fit, fit_model
from deltarule.inference.likelihood.batches import Batch, with_prior
from deltarule.inference.likelihood.posterior import Posterior
from deltarule.inference.likelihood.priors import GaussianPrior
from deltarule.inference.search.multistart import Explored, Streams
from deltarule.inference.search.optimiser import Objective
from deltarule.inference.search.thorough import STARTS, search_thoroughly
from deltarule.models import Model
from deltarule.papers.bruckner2020.published import CONTROL, MIXTURE
from deltarule.study import Study

Ranges = dict[str, tuple[float, float]]

_LEARNS_ONLY_FROM_JUMPS: Ranges = {
    "motor_noise": (0.1, 0.1),
    "hazard_rate": (0.001, 0.001),
    "uncertainty_underestimation": (6, 10),
    "reward_bias": (-0.3, 0),
    "catch_noise": (8, 32),
    "perseveration_midpoint": (-30, -30),
    "perseveration_slope": (-0.1, 0),
}
"""Intends no update after a small error, so that the Gaussian takes over the spike's work."""

_NO_MOTOR_NOISE: Ranges = {"motor_noise": (0.1, 1), "update_noise": (0.2, 1), "start_bias": (0, 0)}
_ALL_UPDATE_NOISE: Ranges = {"motor_noise": (0.1, 0.1), "update_noise": (1, 1)}

COLLAPSES: dict[str, tuple[Ranges, ...]] = {
    MIXTURE.name: (
        _LEARNS_ONLY_FROM_JUMPS
        | {"update_noise": (0.3, 1), "surprise_sensitivity": (0.9, 1), "start_bias": (0, 1)},
        _LEARNS_ONLY_FROM_JUMPS | {"update_noise": (0.001, 0.3), "surprise_sensitivity": (0.3, 1)},
        _NO_MOTOR_NOISE,
    ),
    CONTROL.name: (
        _NO_MOTOR_NOISE,
        _ALL_UPDATE_NOISE,
        _ALL_UPDATE_NOISE
        | {"surprise_sensitivity": (1, 1), "hazard_rate": (0.001, 0.5), "reward_bias": (-0.3, 0.1)},
    ),
}
"""The ways in which each model's noise can collapse, as ranges of values to start from."""


def fit_published(study: Study, model: Model, engine: Engine, *, intervals: bool = True) -> Fit:
    """`fit_model` with the thorough search."""
    search = partial(_search, COLLAPSES[model.name])
    return fit_model(study, model, engine, intervals=intervals, search=search)


def _search(
    collapses: tuple[Ranges, ...],
    batch: Batch,
    prior: GaussianPrior,
    streams: Streams,
    starts: int | None,
) -> tuple[Objective, Objective, Explored]:
    ranges = [[each.get(name, (np.nan, np.nan)) for name in batch.free] for each in collapses]
    regions = batch.axes.position(np.array(ranges).mT)
    # A density needs no cells, so single precision serves however fine the scale is.
    rough = Posterior(batch, prior, np.float32)
    exact = with_prior(batch.likelihood(np.float64), prior)
    likelihood = batch.likelihood(np.float64, derivatives=False)
    objectives = rough, exact, lambda unit_of_run, at: likelihood(unit_of_run, at) + prior(at)[0]
    return (
        rough,
        exact,
        search_thoroughly(objectives, batch.axes, regions, streams, starts or STARTS),
    )
