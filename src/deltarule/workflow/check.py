"""Two ways to doubt a fit: predictive checks, and recovery."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from deltarule.analysis import checks, recovery
from deltarule.analysis.refitting import recover_models
from deltarule.errors import InputError, unknown
from deltarule.inference import Fit
from deltarule.models import Model, Spec, get_model, is_built_in
from deltarule.options import CheckOptions, Estimation, Reading, RecoverOptions, lists_options, only
from deltarule.paradigms import paradigm_of
from deltarule.study import Study
from deltarule.workflow.earlier import earlier_model, is_variant_in
from deltarule.workflow.fit import Candidates
from deltarule.workflow.job import Data, Job, Specs, as_specs, stack
from deltarule.workflow.results import Results

logger = logging.getLogger("deltarule")

PEOPLE_A_MODEL = 50
PEOPLE_OF_TESTED_MODEL = 200
RULES = recovery.RULES | {"checks": checks.RULE}


@lists_options
def check(data: Data, model: Specs = None, **options: Unpack[CheckOptions]) -> Results:
    """Simulate everyone from their own fit, and put the behaviour beside what was observed.

    `set` overrides parameters in the simulations alone, to ask "what if?". Given the results of
    `fit` or `analyze` and no model, it checks their fits.
    """
    job, study, candidates = _earlier_or_new_fits("check", data, model, options)
    overrides = job.options.get("set", {})
    _check_overrides([fit.model for fit in candidates.ranked], study, overrides)
    tables = run_checks(candidates.ranked, job.seed, job.options["repeats"], overrides)
    return _finish(job, study, candidates, tables)


@lists_options
def recover(data: Data, model: Specs = None, **options: Unpack[RecoverOptions]) -> Results:
    """Simulate people like the fitted ones on the study's own trials, and fit them again.

    Given the results of `fit` or `analyze` and no model, it starts from their fits.
    """
    job, study, candidates = _earlier_or_new_fits("recover", data, model, options)
    tables = run_recovery(job, candidates.ranked, candidates.ranked[0], job.options.get("recovery"))
    return _finish(job, study, candidates, tables)


def run_checks(
    fits: Sequence[Fit], seed: int, repeats: int, overrides: Mapping[str, float]
) -> dict[str, pd.DataFrame]:
    logger.info("Simulating the fits for predictive checks")
    parts = []
    for fit in fits:
        values = with_values(fit.values, fit.model, fit.study, overrides)
        parts.append(
            checks.predictive_check(fit.study, fit.model, values, seed=seed, repeats=repeats)
        )
    return stack(parts)


def run_recovery(
    job: Job, fits: Sequence[Fit], tested: Fit, size: int | None
) -> dict[str, pd.DataFrame]:
    logger.info("Recovering parameters%s", " and models" if len(fits) > 1 else "")
    people = {fit.model.name: size or PEOPLE_A_MODEL for fit in fits}
    people[tested.model.name] = size or PEOPLE_OF_TESTED_MODEL
    fits = [tested, *(fit for fit in fits if fit is not tested)]
    return recover_models(
        tested.study, fits, job.estimator, people=people, compared=size or PEOPLE_A_MODEL
    )


def with_values(
    values: pd.DataFrame, model: Model, study: Study, overrides: Mapping[str, float]
) -> pd.DataFrame:
    """The values, with everyone's replaced for those of the overrides that the model has."""
    return values.assign(
        **{
            column: float(value)
            for name, value in overrides.items()
            if name in model.declared
            for column in model.names_in(study, name)
        }
    )


def refuse_incomparable(models: Sequence[Model]) -> None:
    scored = {model.scores: model.name for model in models}
    if len(scored) > 1:
        sides = " and ".join(f"{name} scores {what}" for what, name in scored.items())
        raise InputError(f"{sides}, so they cannot be compared. Choose models that score the same.")


def _check_overrides(models: Sequence[Model], study: Study, values: Mapping[str, float]) -> None:
    known = dict.fromkeys(name for model in models for name in model.declared)
    for name, value in values.items():
        if name not in known:
            raise unknown("parameter", name, known)
        for model in models:
            if name in model.declared:  # a value may pass the bounds, but not the model's limits
                model.changed(name, fixed=value).parameters_on(study.scale)


def _earlier_or_new_fits(
    command: str, data: Data, model: Specs, options: Mapping[str, Any]
) -> tuple[Job, Study, Candidates]:
    """The fits in earlier results, if nothing is asked that would change them; else new ones."""
    earlier = None
    if isinstance(data, Results) and model is not None and "models" in data.run:
        model = [_as_fitted(data, spec) for spec in as_specs(model)]
    elif isinstance(data, Results) and "models" in data.run:
        changes = only(Reading, options) | only(Estimation, options)
        unchanged = all(value is None and not data.run.get(key) for key, value in changes.items())
        # A model of the user's may have been edited since.
        if unchanged and data.fitted and Candidates(data.fitted).are_built_in:
            earlier = Candidates(data.fitted, data.run["fitting_seed"])
        model = [earlier_model(data, name) for name in data.run["models"]]
        options = {key: data.run.get(key) for key in ("starts", "hierarchical", "within")} | {
            **options
        }
    job = Job.start(command, model=model, **options)
    study = job.read(data)
    models = job.models(study)
    refuse_incomparable(models)
    candidates = earlier or Candidates.of(job, study, models)
    if not candidates.ranked:
        raise InputError("No fit converged, so there is nothing to simulate. `fit` shows why.")
    return job, study, candidates


def _as_fitted(results: Results, spec: Spec) -> Spec:
    """A user's model must be named again after loading, and keeps what was chosen for it."""
    if is_variant_in(results, spec):
        return earlier_model(results, str(spec))
    assert results.study is not None
    model = get_model(spec, scores=paradigm_of(results.study).observation)
    is_saved = model.name in results.run["models"] and not results.fitted
    if is_saved and not (is_built_in(model) or model.changes or model.splits):
        return earlier_model(results, model.name, model)
    return spec


def _finish(
    job: Job, study: Study, candidates: Candidates, tables: Mapping[str, pd.DataFrame], **keys: Any
) -> Results:
    best = candidates.ranked[0].model.name
    record = candidates.record() | {"tested_model": best, "rules": RULES} | keys
    everything = {**candidates.tables(), **tables}
    return job.finish(study, everything, candidates.by_name, simulated_on=study, **record)
