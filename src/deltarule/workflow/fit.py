"""Fits of one or more models, as tables. Nothing slow to import belongs here."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from deltarule.analysis.cross_validation.scoring import with_held_out_scores
from deltarule.analysis.estimator import usable
from deltarule.errors import InputError, unknown
from deltarule.inference import Fit, fit_model, latent_variables, normative_values, pooled_values
from deltarule.inference.hierarchical.within import has_sessions
from deltarule.models import Model, built_in_parts, is_built_in
from deltarule.options import FitOptions, lists_options
from deltarule.study import Study
from deltarule.wording import listed
from deltarule.workflow.job import Data, Job, Specs, stack
from deltarule.workflow.results import Results, Table
lazy from deltarule.analysis.comparison import compare_fits, ranked_models, rival_model
lazy from deltarule.analysis.group_tests import parameters_as_measures
lazy from deltarule.analysis.reliability import beside_joint
lazy from deltarule.analysis.significance import holm

logger = logging.getLogger("deltarule")

LATENTS_AT: dict[str, Callable[[Fit], pd.DataFrame]] = {
    "individual": lambda fit: fit.values,
    "pooled": pooled_values,
    "normative": lambda fit: normative_values(fit.study, fit.model),
}


@lists_options
def fit(data: Data, model: Specs = None, **options: Unpack[FitOptions]) -> Results:
    """Fit a model, or a list of them, to every participant.

    The results have `fits`, `parameters` and `trials`, and a `comparison` if there are several
    models.
    """
    job = Job.start("fit", model=model, **options)
    latents_at = job.options["latents_at"]
    study = job.read(data)
    models = job.models(study)
    traced = models_with_latents(study, models, latents_at)
    candidates = Candidates.of(job, study, models)
    tables = candidates.tables() | candidates.trials(traced, latents_at)
    keys = {"report": False, "latents_at": latents_at, **candidates.record()}
    return job.finish(study, tables, candidates.by_name, **keys)


def models_with_latents(study: Study, models: Sequence[Model], latents_at: str) -> list[Model]:
    """The models that `trials` can hold. Not every one has normative parameters."""
    if latents_at not in LATENTS_AT:
        raise unknown("--latents-at", latents_at, LATENTS_AT)
    lacking = {}
    for model in models if latents_at == "normative" else ():
        try:
            normative_values(study, model)
        except InputError as error:
            lacking[model] = error
    if len(lacking) == len(models):
        raise lacking[models[0]]
    for model in lacking:
        logger.warning("%s has no normative parameters, so trials leaves it out.", model.name)
    return [model for model in models if model not in lacking]


@dataclass(frozen=True)
class Candidates:
    """The candidate models' fits of one study, and which of them is best."""

    by_name: Mapping[str, Fit]
    seed: int = 0

    @classmethod
    def of(cls, job: Job, study: Study, models: Sequence[Model]) -> Candidates:
        for model in models:
            model.parameters_in(study)  # refuses bad bounds before the first model's work
        logger.info("Fitting %s", ", ".join(model.name for model in models))
        fitted = job.estimator.engine.each(partial(job.estimator.fit, study), models)
        fits = {each.model.name: each for each in fitted}
        _require_someone_fitted(pd.concat([each.fits for each in fits.values()]))
        for name, each in fits.items():
            if not usable(each):
                logger.warning(
                    "The hierarchical fit of %s did not converge, so its estimates are withheld. "
                    "See diagnostics.tsv; a model with fewer free parameters may converge.",
                    name,
                )
        if job.estimator.hierarchical and has_sessions(study):
            fits = {name: _with_reliability(each, job) for name, each in fits.items()}
        if "cross_validate" in job.options:
            fits = with_held_out_scores(fits, job.estimator.engine)
        return cls(fits, job.seed)

    @property
    def are_built_in(self) -> bool:
        return all(is_built_in(each.model) for each in self.by_name.values())

    @cached_property
    def presentable(self) -> list[Fit]:
        return [each for each in self.by_name.values() if usable(each)]

    @cached_property
    def comparison(self) -> pd.DataFrame | None:
        if len(self.by_name) < 2 or len({f.model.scores for f in self.presentable}) != 1:
            return None
        return compare_fits(self.presentable)

    @cached_property
    def ranked(self) -> list[Fit]:
        """The fits that have any estimates, from the best model to the worst."""
        fits = self.presentable
        if self.comparison is not None and len(self.comparison):
            fits = [self.by_name[name] for name in ranked_models(self.comparison)]
        return [each for each in fits if len(each.values)]

    @cached_property
    def rival(self) -> str | None:
        """The model that random effects decisively prefer to the first of `ranked`."""
        if self.comparison is None:
            return None
        return rival_model(self.comparison)

    @property
    def contenders(self) -> list[Fit]:
        """The first fit and its runner-up, which is the rival if there is one."""
        others = sorted(self.ranked[1:], key=lambda each: each.model.name != self.rival)
        return self.ranked[:1] + others[:1]

    def tables(self) -> dict[str, Table]:
        parts = [
            {"fits": each.fits, "parameters": each.parameters}
            | {"population": _corrected_population(each), "evidence": each.evidence}
            | {"reliability": each.reliability}
            for each in self.presentable
        ]
        parts += [
            {"models": declarations(each.model, each.study), "diagnostics": each.diagnostics}
            for each in self.by_name.values()
        ]
        return {**stack([*parts, {"comparison": self.comparison}], keep="parameters")}

    def trials(self, models: Sequence[Model], latents_at: str) -> dict[str, Table]:
        fits = [each for each in self.presentable if each.model in models]
        later = partial(_trials, fits, latents_at)
        # A model of the user's may be edited before the table is first read.
        return {"trials": later if self.are_built_in else later()} if fits else {}

    def record(self) -> dict[str, Any]:
        first = next(iter(self.by_name.values()))
        names = [each.model.name for each in self.contenders]
        return {
            "best_model": names[0] if names else None,
            "runner_up": names[1] if names[1:] else None,
            "rival_model": self.rival,
            "models": list(self.by_name),
            "built_in": {name: built_in_parts(f.model) for name, f in self.by_name.items()},
            "fitting_seed": self.seed,
            "splits": {name: f.model.splits for name, f in self.by_name.items() if f.model.splits},
            "variants": {
                name: each.model.variant._asdict()
                for name, each in self.by_name.items()
                if each.model.variant
            },
            "observations": [
                {
                    key: getattr(each.observation, key)
                    for key in ("name", "meaning", "follows_outcome")
                }
                for each in first.model.responses
            ],
            "unconverged": [name for name, each in self.by_name.items() if not usable(each)],
        }


def _corrected_population(fit: Fit) -> pd.DataFrame | None:
    """A model's effects are one family, unless `analyze` is told of primary ones."""
    if (table := fit.population) is None:
        return None
    origins = {name: of for of in fit.model.splits for name in fit.model.names_in(fit.study, of)}
    split_from = [origins.get(name, "") for name in table["parameter"]]
    return table.assign(p_adjusted=holm(table["p"]), primary=False, split_from=split_from)


def _with_reliability(fit: Fit, job: Job) -> Fit:
    """Shrunken estimates agree between sessions by design, so the ICC is of individual fits."""
    if not usable(fit) or fit.reliability is None:
        return fit
    alone = fit_model(fit.study, fit.model, job.estimator.engine, intervals=False)
    table = beside_joint(parameters_as_measures(alone), fit.reliability, model=fit.model.name)
    return replace(fit, reliability=table)


def _require_someone_fitted(fits: pd.DataFrame) -> None:
    if (fits["status"] == "ok").any():
        return
    people = fits.drop_duplicates("participant")
    reasons = [f"{row.participant} ({row.status})" for row in people.itertuples()]
    raise InputError(
        f"No participant can be fitted: {listed(reasons, 3)}. Check with `describe` that the "
        "columns, blocks and scale were read as you meant."
    )


def _trials(fits: Sequence[Fit], latents_at: str) -> pd.DataFrame:
    tables = [latent_variables(fit.study, fit.model, LATENTS_AT[latents_at](fit)) for fit in fits]
    return pd.concat(tables, ignore_index=True)


def declarations(model: Model, study: Study) -> pd.DataFrame:
    """The model's rows of models.tsv."""
    rows = [
        (
            model.name,
            name,
            parameter.meaning,
            parameter.low,
            parameter.high,
            parameter.fixed,
            *(parameter.prior or (np.nan, np.nan)),
        )
        for name, parameter in model.parameters_in(study).items()
    ]
    numbers = ["low", "high", "fixed", "prior_mean", "prior_sd"]
    table = pd.DataFrame(rows, columns=["model", "parameter", "meaning", *numbers])
    return table.astype(dict.fromkeys(numbers, float))
