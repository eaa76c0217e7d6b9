"""The whole modelling workflow in one call, and a demonstration of it on simulated people."""

import logging
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, Unpack

import pandas as pd

from deltarule.analysis.asymmetry import asymmetries
from deltarule.analysis.group_tests import (
    natural_contrasts,
    parameter_tests,
    parameters_as_measures,
)
from deltarule.analysis.primary import mark_primary, mark_with_effects, refuse_unknown_primary
from deltarule.analysis.recovery import mark_recovery
from deltarule.analysis.reliability import retest_reliability
from deltarule.errors import InputError, unknown
from deltarule.inference import Fit
from deltarule.models import Model, Spec, get_model, get_models
from deltarule.options import CALLS, REPEATS, AnalyzeOptions, Running, checked, lists_options
from deltarule.paradigms import Task, get_task, paradigm_of
from deltarule.study import Study
from deltarule.workflow.check import RULES, refuse_incomparable, run_checks, run_recovery
from deltarule.workflow.describe import behaviour, measure_names
from deltarule.workflow.fit import Candidates, models_with_latents
from deltarule.workflow.job import Data, Job, Specs, as_specs, stack
from deltarule.workflow.results import Results
from deltarule.workflow.simulate import simulate

logger = logging.getLogger("deltarule")

Contrasts = Sequence[tuple[str, str]]


@lists_options
def analyze(data: Data, model: Specs = None, **options: Unpack[AnalyzeOptions]) -> Results:
    """Describe, fit, compare, check, recover and test. Saving the results writes the report.

    The parameters of the best model are tested, and again under the runner-up, unless
    `test_model` names a model chosen beforehand. `contrast` is a list of pairs.
    """
    job = Job.start("analyze", model=model, **options)
    names, contrasts = job.options.get("primary", ()), job.options.get("contrast", ())
    test_model, recovery = job.options.get("test_model"), job.options.get("recovery")
    latents_at, parametric = job.options["latents_at"], "parametric" in job.options
    study = job.read(data)
    scores = paradigm_of(study).observation
    named_first = [] if test_model is None else [_named_variant(test_model, job, scores)]
    chosen, models = get_models(named_first, scores=scores), job.models(study, *named_first)
    refuse_incomparable(models)
    _check_contrasts(contrasts, models, study, job)
    traced = models_with_latents(study, models, latents_at)
    eligible = [each for each in models if not chosen or each.name == chosen[0].name]
    testable = _testable(eligible, study, contrasts, job)
    describing = cache(partial(behaviour, study, parametric))
    # Describing can wait for the fits to start, unless they too import SciPy, which could deadlock.
    if names or job.estimator.hierarchical:
        refuse_unknown_primary(names, measure_names(describing()), testable)

    first: list[Callable[[], Any]] = [partial(Candidates.of, job, study, models), describing]
    candidates, described = job.estimator.engine.each(operator.call, first)
    ranked = candidates.ranked
    exploratory = not chosen and len(models) > 1
    named = [fit for fit in ranked if chosen and fit.model.name == chosen[0].name]
    tested = named if chosen else candidates.contenders

    steps = [partial(run_checks, ranked, job.seed, REPEATS, {})]
    if tested and recovery != 0:
        steps.append(partial(run_recovery, job, ranked, tested[0], recovery))
    # Shrunken estimates are never tested: a hierarchical fit's effects are in `population`.
    doubted = []
    if not job.estimator.hierarchical:
        steps += [partial(_test, fit, contrasts, parametric, exploratory) for fit in tested]
        doubted = asymmetries([fit.model for fit in ranked], study)
    parts = [described, *job.estimator.engine.each(operator.call, steps)]
    tables: dict[str, Any] = candidates.tables() | candidates.trials(traced, latents_at)
    tables |= stack([*parts, {"reliability": tables.get("reliability")}], keep="tests")
    tables |= _mark_primary(tables, names, tested)
    untested = {each["model"] for each in doubted} - {fit.model.name for fit in tested}
    further = [_contrasts_alone(fit, parametric) for fit in ranked if fit.model.name in untested]
    tests = stack([{"tests": tables["tests"]}, *further], keep="tests")["tests"]
    tables["tests"] = mark_recovery(tests, tables.get("recovery"))
    return job.finish(
        study,
        tables,
        candidates.by_name,
        simulated_on=study if ranked else None,
        tested_model=tested[0].model.name if tested else None,
        exploratory=exploratory,
        asymmetries=[each | {"contrasts_alone": each["model"] in untested} for each in doubted],
        latents_at=latents_at,
        rules=RULES,
        **candidates.record(),
    )


@lists_options
def demo(task: str | Task | None = None, **options: Unpack[Running]) -> Results:
    """Simulate a small study in which the groups differ, and analyse it."""
    asked = checked(CALLS["demo"], {"task": task, **options})
    chosen = get_task(asked["task"])
    simulated = simulate(chosen, **vars(chosen.demonstration), seed=asked["seed"])
    results = analyze(simulated, recovery=30, **options)
    tables = results.tables.and_also(true_parameters=simulated.true_parameters)
    return Results(tables, results.run | {"demo": True}, study=results.study, fitted=results.fitted)


def _named_variant(spec: Spec, job: Job, scores: str) -> Spec:
    """The spec or, if it is just the name of a variant among the job's models, that one's."""
    asked = [*as_specs(job.options.get("model")), *as_specs(job.options.get("add_model"))]
    variants = {m.name: each for each in asked if (m := get_model(each, scores=scores)).variant}
    return variants.get(spec, spec) if isinstance(spec, str) else spec


def _check_contrasts(contrasts: Contrasts, models: Sequence[Model], study: Study, job: Job) -> None:
    if contrasts and job.estimator.hierarchical:
        raise InputError(
            "--contrast tests individual estimates, which a hierarchical fit shrinks. "
            "Leave out one of the two options."
        )
    known = dict.fromkeys(name for model in models for name in model.parameters_in(study))
    for name in (name for pair in contrasts for name in pair if name not in known):
        raise unknown("parameter", name, known)


def _testable(
    models: Sequence[Model], study: Study, contrasts: Contrasts, job: Job
) -> list[str | tuple[str, str]]:
    """The parameters and contrasts that would be tested under one or another of these models."""
    names: list[str | tuple[str, str]] = []
    for model in models:
        free = [name for name, each in model.parameters_in(study).items() if each.fixed is None]
        pairs = (
            []
            if job.estimator.hierarchical
            else [*contrasts, *natural_contrasts(model, study, free)]
        )
        names += [*model.splits, *free, *((a, b) for a, b in pairs if a in free and b in free)]
    return names


def _mark_primary(
    tables: Mapping[str, pd.DataFrame], names: Sequence[str], tested: Sequence[Fit]
) -> dict[str, pd.DataFrame]:
    if not tested or tested[0].population is None:
        runner_up = tested[1].model.name if tested[1:] else None
        return {"tests": mark_primary(tables["tests"], names, runner_up=runner_up)}
    population = tables["population"].copy()
    own = population[population["model"] == tested[0].model.name]
    tests, effects = mark_with_effects(tables["tests"], own, names)
    population.update(effects[["p_adjusted", "primary"]])
    return {"tests": tests, "population": population}


def _contrasts_alone(fit: Fit, parametric: bool) -> dict[str, pd.DataFrame]:
    tests = parameter_tests(fit, parametric=parametric, exploratory=True)
    return {"tests": tests[tests["question"] == "contrast"]}


def _test(
    fit: Fit, contrasts: Contrasts, parametric: bool, exploratory: bool
) -> dict[str, pd.DataFrame]:
    estimates = parameters_as_measures(fit)
    possible = [pair for pair in contrasts if set(pair) <= set(estimates["measure"])]
    for pair in contrasts:
        if pair not in possible:
            logger.warning(
                "%s does not estimate both %s and %s, so it has no test of their contrast.",
                fit.model.name,
                *pair,
            )
    tests = parameter_tests(fit, contrasts=possible, parametric=parametric, exploratory=exploratory)
    return {
        "tests": tests,
        "reliability": retest_reliability(estimates, model=fit.model.name),
    }
