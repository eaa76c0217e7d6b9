"""Fits a model to everyone at once, with partial pooling."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from deltarule.errors import unknown
from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.execution.engine import Engine
from deltarule.inference.fit import NOT_FINITE, OK, Fit, statuses, tables
from deltarule.inference.hierarchical import em, nuts
from deltarule.inference.hierarchical.cohorts import cohort_of, cohorts, unit_batches
from deltarule.inference.hierarchical.estimates import individual_estimates, population_table
from deltarule.inference.hierarchical.implied import implied_reliability
from deltarule.inference.hierarchical.importance import first_guess
from deltarule.inference.hierarchical.layout import Layout, layout_for
from deltarule.inference.hierarchical.population import Design, Pooled, design_for
from deltarule.inference.hierarchical.start import start_from, wide_prior
from deltarule.inference.hierarchical.within import (
    moving_columns,
    refuse_unusable_columns,
    with_conditions,
)
from deltarule.inference.likelihood.priors import PopulationPrior
from deltarule.inference.likelihood.sequences import Sequences, prepare
from deltarule.inference.search.axes import Array, Axes
from deltarule.inference.search.multistart import default_starts
from deltarule.models import Model
from deltarule.streams import stream
from deltarule.study import ALL, UNIT, Study

METHODS = ("em", "nuts")
_POPULATION_DRAWS = 4000


def fit_hierarchical(
    study: Study, model: Model, engine: Engine | None = None, method: str = "em", within: Any = ()
) -> Fit:
    """Shrunken estimates, the population's effects, and the integrated evidence.

    A person has one set of parameters for all their sessions, which the columns in `within` move.
    The fit's model is split by those of them that change in the course of a session.
    """
    engine = engine or Engine()
    _check(study, model, method, within)
    model = with_conditions(study, model, within)
    sequences = prepare(study, model, standard=True)
    units, status = _with_covariates(study, sequences.units), statuses(sequences, 1)
    for covariate in study.covariates:
        status[units[covariate].isna() & (status == OK)] = f"no value for {covariate}"

    def design_of_fitted() -> Design:
        unit_ids = np.flatnonzero(status == OK)
        layout = layout_for(study, sequences, unit_ids, moving_columns(study, model, within))
        return design_for(study, units.iloc[unit_ids[layout.first_units]], layout)

    design, title = design_of_fitted(), f"Fitting {model.name}"
    prior = wide_prior(Axes(sequences.parameters[name] for name in design.layout.free))
    guess = _first_guesses(sequences, design.layout, prior, engine, title)
    if not (finite := guess["finite"]).all():
        status[guess["unit_ids"][~finite]] = NOT_FINITE
        free, design = pd.Index(design.layout.free), design_of_fitted()
        kept = free.get_indexer(design.layout.free)
        prior = PopulationPrior(prior.centre[kept], prior.spread[kept])
        guess = {
            "mean": guess["mean"][np.ix_(finite, kept)],
            "covariance": guess["covariance"][np.ix_(finite, kept, kept)],
        }
    layout = design.layout
    work = cohorts(sequences, layout, em.ADAPTING_DRAWS * layout.size // 8, engine.workers)
    found = em.estimate(work, design, start_from(guess, prior, design), engine, title)

    diagnostics, converged, posterior = found.diagnostics, found.converged, None
    if method == "nuts":
        everyone = cohort_of(sequences, layout, np.arange(layout.n_people))
        draws, samples, posterior, diagnostics, converged = nuts.sample(
            everyone, design, found, engine
        )
    else:
        draws, samples = _population_draws(found, design, engine.seed), found.samples

    fits, parameters = _unit_tables(sequences, status, design, samples, found.log_evidence)
    pooled = Pooled(design, found.population, units[UNIT].iloc[layout.unit_ids])
    further = {
        "population": population_table(draws, design),
        "evidence": _evidence_table(fits, design),
        "diagnostics": pd.DataFrame(diagnostics.items(), columns=["name", "value"]),
        "reliability": implied_reliability(draws, design, pooled.units),
    }
    for table in further.values():
        table.insert(0, "model", model.name)
    rest = {"converged": converged, "posterior": posterior, "pooled": pooled, **further}
    return Fit(model, study, fits, parameters, **rest)


def _check(study: Study, model: Model, method: str, within: Any) -> None:
    if method not in METHODS:
        raise unknown("hierarchical method", method, METHODS)
    if method == "nuts":
        nuts.require_libraries()
    refuse_unusable_columns(study, within)
    if ignored := [name for name, change in model.changes.items() if change.get("prior")]:
        logging.getLogger("deltarule").warning(
            "In a hierarchical fit the population is the prior, in place of yours for %s.",
            ", ".join(ignored),
        )


def _with_covariates(study: Study, units: pd.DataFrame) -> pd.DataFrame:
    """A covariate that changes between a person's sessions counts by its mean over them."""
    sessions = study.data.groupby(["participant", "session"])[list(study.covariates)].first()
    return units.join(sessions.groupby("participant").mean(), on="participant")


def _first_guesses(
    sequences: Sequences, layout: Layout, prior: PopulationPrior, engine: Engine, title: str
) -> Arrays:
    starts = engine.starts or default_starts(len(sequences.parameters))
    work = unit_batches(sequences, layout.free, layout.unit_ids, starts, engine.workers)
    jobs = ((batch, prior, engine.seed, engine.starts) for batch in work)
    found = engine.map(first_guess, jobs, title, len(layout.unit_ids))
    joined = {name: np.concatenate([each[name] for each in found]) for name in found[0]}
    order = np.argsort(joined["unit_ids"])
    return {name: column[order] for name, column in joined.items()}


def _population_draws(found: em.Estimate, design: Design, seed: int) -> Array:
    """From the t distribution that the information gives, in mirrored pairs to centre it."""
    rng, degrees = stream(seed, "population draws"), design.degrees_of_freedom
    normal = rng.standard_normal((_POPULATION_DRAWS // 2, len(found.covariance)))
    steps = normal @ np.linalg.cholesky(found.covariance).T
    steps /= np.sqrt(rng.chisquare(degrees, (len(steps), 1)) / degrees)
    return np.asarray(found.population + np.vstack([steps, -steps])[:, design.free_term])


def _unit_tables(
    sequences: Sequences, status: Array, design: Design, samples: list[Arrays], log_evidence: Array
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`fits` and `parameters`. A person's evidence is shared among their units by scored trials.

    So is their even share of the penalty of the integrated BIC (Huys et al., 2011).
    """
    layout, (share, of_person) = design.layout, np.full((2, len(status)), np.nan)
    trials = sequences.count(sequences.observed["scored"])[layout.unit_ids]
    share[layout.unit_ids] = trials / np.bincount(layout.person, trials)[layout.person]
    of_person[layout.unit_ids] = log_evidence[layout.person]
    results = [individual_estimates(sample, design) for sample in samples]
    for result in results:
        result["log_likelihood"] = (share * of_person)[result["unit_ids"]]
        result["log_posterior"] = np.full(len(result["unit_ids"]), np.nan)
    fits, parameters = tables(sequences, status, results)
    penalty = design.tying.shape[1] * np.log(trials.sum()) / (2 * layout.n_people)
    penalised = fits["log_likelihood"] - share * penalty
    return fits.assign(bic=np.nan, aic=np.nan, log_evidence=penalised), parameters


def _evidence_table(fits: pd.DataFrame, design: Design) -> pd.DataFrame:
    sums = {
        ALL: fits["log_evidence"].sum(),
        **fits.groupby("group")["log_evidence"].sum()[list(design.groups)],
    }
    return pd.DataFrame({"group": list(sums), "integrated_bic": -2 * np.array(list(sums.values()))})
