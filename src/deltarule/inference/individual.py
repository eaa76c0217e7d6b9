"""Fits a model to each unit by itself."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.execution.engine import Engine
from deltarule.inference.fit import ESTIMATES, LIMIT_Z, OK, Fit, statuses, tables
from deltarule.inference.likelihood.batches import Batch, batches, with_prior
from deltarule.inference.likelihood.posterior import Posterior
from deltarule.inference.likelihood.priors import GaussianPrior
from deltarule.inference.likelihood.sequences import prepare
from deltarule.inference.search.axes import Array
from deltarule.inference.search.multistart import (
    Ends,
    Explored,
    Streams,
    default_starts,
    explore,
    finish,
)
from deltarule.inference.search.optimiser import Objective
from deltarule.inference.search.uncertainty import at_bound, position_errors, profile_intervals
from deltarule.models import Model
from deltarule.streams import stream
from deltarule.study import Study

Search = Callable[
    [Batch, GaussianPrior, Streams, int | None], tuple[Objective, Objective, Explored]
]
"""From a batch, its prior, each unit's random stream and any number of starts: the log posterior in
rough and in double precision, and its highest points to the last digits."""


def search_from_many_starts(
    batch: Batch, prior: GaussianPrior, streams: Streams, starts: int | None
) -> tuple[Objective, Objective, Explored]:
    rough = Posterior(batch, prior, batch.rough_precision)
    # The last few steps would not repay compiling the optimiser once more.
    exact = with_prior(batch.likelihood(np.float64), prior)
    starts, everyone = starts or default_starts(len(batch.free)), np.arange(len(streams))
    with ThreadPoolExecutor(1) as meanwhile:  # or every core would wait for each compilation
        meanwhile.submit(exact, everyone[:1], np.full((1, len(batch.free)), 0.5))
        found = explore(rough, batch.axes, streams, starts)
    log_posteriors, positions = finish(exact, everyone, found.positions)
    # An optimum on the edge of what a model allows may lie beyond it in double precision.
    if len(lost := everyone[np.isinf(log_posteriors) & np.isfinite(found.log_posteriors)]):
        again = explore(exact, batch.axes, streams, starts).positions[lost]
        log_posteriors[lost], positions[lost] = finish(exact, lost, again)
    return rough, exact, Explored(log_posteriors, positions, found.ends)


def fit_model(
    study: Study,
    model: Model,
    engine: Engine | None = None,
    *,
    intervals: bool = True,
    search: Search = search_from_many_starts,
) -> Fit:
    """Maximises each unit's log posterior. A unit that cannot be fitted gets a status.

    Without `intervals`, those and the standard errors are left empty, which saves time.
    """
    engine = engine or Engine()
    sequences = prepare(study, model, standard=True)
    free: pd.DataFrame = sequences.free()
    status = statuses(sequences, free.sum(axis=1).to_numpy() + 1)
    unit_ids = np.flatnonzero(status == OK)
    runs_each = engine.starts or default_starts(max(free.any().sum(), 1))
    jobs = (
        (
            batch,
            GaussianPrior.of([sequences.parameters[name] for name in batch.free]),
            engine.seed,
            engine.starts,
            intervals,
            search,
        )
        for batch in batches(sequences, unit_ids, free, runs_each, engine.workers)
    )
    results = engine.map(fit_batch, jobs, f"Fitting {model.name}", len(unit_ids))
    fits, found = tables(sequences, status, results, [*ESTIMATES, *LIMIT_Z])
    return Fit(model, study, fits, found.drop(columns=LIMIT_Z), limit_z=found[LIMIT_Z])


def start_streams(batch: Batch, seed: int) -> list[np.random.Generator]:
    # A model is known here by its free parameters, so a renamed copy gives the same result.
    return [stream(seed, *labels, *batch.free, "starts") for labels in batch.labels]


def fit_batch(
    batch: Batch,
    prior: GaussianPrior,
    seed: int,
    starts: int | None,
    intervals: bool,
    search: Search,
) -> Arrays:
    named = {"unit_ids": batch.unit_ids, "free": np.array(batch.free, str)}
    if not batch.free:
        nowhere = np.empty((len(batch.unit_ids), 0))
        log_posterior = batch.likelihood(np.float64, derivatives=False)(
            np.arange(len(nowhere)), nowhere
        )
        return {
            **named,
            "log_likelihood": log_posterior,
            "log_posterior": log_posterior,
            **dict.fromkeys([*ESTIMATES, *LIMIT_Z], nowhere),
        }

    axes, streams = batch.axes, start_streams(batch, seed)
    with np.errstate(invalid="ignore", over="ignore"):  # a run that is not finite is dropped
        rough, exact, (log_posteriors, positions, ends) = search(batch, prior, streams, starts)
        errors, limits = np.full_like(positions, np.nan), np.full((2, *positions.shape, 2), np.nan)
        if intervals:
            limits = _profile(rough, exact, log_posteriors, positions, ends)
            errors = position_errors(exact, positions)
    return {
        **named,
        "log_likelihood": log_posteriors - prior(positions)[0],
        "log_posterior": log_posteriors,
        "estimate": axes.value(positions),
        "standard_error": errors * axes.slope(positions),
        "at_bound": at_bound(positions),
        "low": axes.value(limits[0, ..., 0]),
        "high": axes.value(limits[0, ..., 1]),
        "low_z": limits[1, ..., 0],
        "high_z": limits[1, ..., 1],
    }


def _profile(
    rough: Objective, exact: Objective, log_posteriors: Array, best: Array, ends: Ends
) -> Array:
    """The limits' positions and their z. A higher optimum met on the way replaces the `best`."""
    limits, some = np.empty((2, *best.shape, 2)), np.arange(len(best))
    for tries_left in reversed(range(3)):
        found = profile_intervals(rough, some, best[some], ends)
        limits[:, some], higher = (found.positions, found.z), (found.highest != best[some]).any(1)
        if not (tries_left and higher.any()):
            break
        reached, there = finish(exact, some[higher], found.highest[higher])
        holds = reached > log_posteriors[some[higher]]
        if len(some := some[higher][holds]) == 0:
            break
        log_posteriors[some], best[some] = reached[holds], there[holds]
    return limits
