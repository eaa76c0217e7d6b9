"""Fits a model without each fold's responses, and scores those at the estimates.

The learner runs over every trial in both steps. Only the scoring is held out.
"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from deltarule.analysis.cross_validation.differences import CHANCE, SCORE
from deltarule.analysis.cross_validation.folds import assign_folds
from deltarule.analysis.estimator import usable
from deltarule.inference import Engine, Fit
from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.fit import OK
from deltarule.inference.hierarchical.cohorts import unit_batches
from deltarule.inference.likelihood.batches import Batch
from deltarule.inference.likelihood.program import observed_in, observed_prefix
from deltarule.inference.likelihood.sequences import Sequences, prepare
from deltarule.inference.search.axes import Array
from deltarule.inference.shrinkage import in_order, shrunken_values
from deltarule.models import Model
from deltarule.models.model import split_columns
from deltarule.study import UNIT, Study

logger = logging.getLogger("deltarule")

METHOD = (
    "Only the scoring was held out: the models met every outcome and, where they depend on earlier "
    "responses, every response. Participants began at different folds, and each level of a split "
    "parameter kept trials to train on. In each fold, each participant's estimates for each "
    "session were the posterior mode under a prior that replaced any other: one Gaussian for each "
    "parameter's log odds, common to all groups, and learned from that fold's training trials by "
    "empirical Bayes with Laplace's approximation (after Huys et al., 2011), in three rounds. The "
    "held-out responses were scored at those estimates. The standard error of a summed difference "
    "between models was √n times the SD of the participants' differences (as in Vehtari et al., "
    "2017, but over participants and not trials). Chance gave every possible response the same "
    "probability."
)


class CrossValidation(NamedTuple):
    scores: pd.DataFrame
    """A row a unit, with the columns that a fit's `fits` gains."""
    folds: Array
    """For each row of the study's data, the fold that scores it, or 0."""
    estimates: pd.DataFrame
    """A row for each fold and unit, and a column a parameter."""


def with_held_out_scores(fits: Mapping[str, Fit], engine: Engine) -> dict[str, Fit]:
    """The fits with further columns. Their estimates rest on every trial, so none is used."""
    found, models = dict(fits), [fit.model for fit in fits.values()]
    for name, fit in fits.items():
        if not usable(fit):
            continue
        logger.info("Cross-validating %s", name)
        own = [key for key, change in fit.model.changes.items() if change.get("prior")]
        if own and fit.population is None:  # a hierarchical fit has said the same
            logger.warning(
                "Cross-validation learns its prior, in place of yours for %s.", ", ".join(own)
            )
        scores = cross_validate(fit.study, fit.model, engine, models).scores
        scores = scores.merge(fit.fits.loc[fit.fits["status"] == OK, UNIT])
        table = fit.fits.merge(scores.astype({"n_folds": "Int64"}), how="left", on=UNIT)
        found[name] = replace(fit, fits=table)
    return found


def cross_validate(
    study: Study, model: Model, engine: Engine | None = None, beside: Iterable[Model] = ()
) -> CrossValidation:
    """Models that are given the same ones `beside` them have the same folds."""
    engine, sequences = engine or Engine(), prepare(study, model, standard=True)
    splits = (by for each in (model, *beside) for by in each.splits.values())
    assigned = assign_folds(sequences, sorted({(*split_columns(study, by),) for by in splits}))
    folds, total, estimates = assigned["fold"].to_numpy(), np.zeros(len(sequences.units)), []
    for fold in np.unique(folds[folds > 0]).tolist():
        title = f"Cross-validating {model.name}, fold {fold}"
        values = shrunken_values(_scoring_only(sequences, folds != fold), engine, title).values
        total += _log_likelihoods(_scoring_only(sequences, folds == fold), values, engine, title)
        estimates.append(sequences.units[UNIT].assign(fold=fold).join(values))

    whole_blocks = sequences.count(assigned["whole_blocks"].to_numpy()) > 0
    scores = {
        SCORE: total,
        CHANCE: _chance(sequences),
        "held_out": np.where(whole_blocks, "blocks", "stretches"),
        "n_folds": sum(sequences.count(folds == fold) > 0 for fold in range(1, folds.max() + 1)),
    }
    return CrossValidation(
        sequences.units[UNIT].assign(**scores),
        folds[np.argsort(sequences.source)],
        pd.concat(estimates, ignore_index=True) if estimates else pd.DataFrame(),
    )


def _scoring_only(sequences: Sequences, rows: Array) -> Sequences:
    responses = sequences.program.model.responses
    flags = ["@scored", *(f"{observed_prefix(each.observation)}scored" for each in responses)]
    masked = {name: sequences.columns[name] & rows for name in flags}
    return replace(sequences, columns=sequences.columns | masked)


def _log_likelihoods(
    sequences: Sequences, values: pd.DataFrame, engine: Engine, title: str
) -> Array:
    unit_ids = np.arange(len(values))
    jobs = (
        (batch, values.to_numpy(float)[batch.unit_ids])
        for batch in unit_batches(sequences, tuple(values), unit_ids, 1, engine.workers)
    )
    return in_order(engine.map(score_batch, jobs, title, len(unit_ids)))["log_likelihood"]


def score_batch(batch: Batch, values: Array) -> Arrays:
    # The search's kernel would turn a NaN, even one in a derivative, into a score of -inf.
    likelihood = batch.likelihood(np.float64, derivatives=False)
    scores = likelihood(np.arange(len(values)), batch.axes.position(values))
    return {"unit_ids": batch.unit_ids, "log_likelihood": scores}


def _chance(sequences: Sequences) -> Array:
    """Each unit's log-likelihood if every possible response were as likely as any other."""
    total = np.zeros(len(sequences.source))
    for observation in (each.observation for each in sequences.program.model.responses):
        scored = observed_in(sequences.columns, observation)["scored"]
        total -= np.log(np.where(scored, observation.n_possible(sequences.study), 1))
    return np.add.reduceat(total, sequences.units["first"].to_numpy())
