"""How many participants and trials a planned study needs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from deltarule.analysis.agents import keep_participants
from deltarule.analysis.estimator import Estimator
from deltarule.analysis.factor_tests import FEWEST_AT_A_LEVEL, GROUP
from deltarule.analysis.plan import Pilot, Plan
from deltarule.analysis.power import estimate_power
from deltarule.errors import InputError, unknown
from deltarule.inference import draw_values, simulate_study
from deltarule.inference.factorial import correlation_of, units_of
from deltarule.inference.likelihood.sequences import prepare
from deltarule.models import Model, Spec, get_model
from deltarule.options import Constraints, PowerOptions, lists_options, only
from deltarule.paradigms import Task, get_task, paradigm_of
from deltarule.study import Scale
from deltarule.workflow import record
from deltarule.workflow.earlier import earlier_model, is_variant_in
from deltarule.workflow.fit import declarations
from deltarule.workflow.job import Job
from deltarule.workflow.results import Results, load
from deltarule.workflow.simulate import check_values, parameter_of, refuse_other_task, scored_in


@lists_options
def power(
    task: str | Task | None = None,
    model: Spec | None = None,
    *,
    effect: Mapping[str, tuple[float, float]],
    **options: Unpack[PowerOptions],
) -> Results:
    """Simulate, fit and test whole studies, and count how many find the effect.

    `effect={"learning_rate": (0.4, 0.5)}` gives two groups' means, and `participants` a group's
    size. With `ages=(8, 18)` the mean instead changes linearly over those ages, in one group.
    With `factor={"drug": ["placebo", "active"]}` it changes within people, between those levels.
    People vary round their mean by `sd`, else as in the `pilot`, else as in a realistic population.
    With a pilot and no task, the studies replay the pilot's own trials.
    """
    job = Job.start("power", task=task, model=model, effect=effect, **options)
    given, seed, plan = job.options, job.seed, _plan(task, model, job.options)
    example = plan.design(["example"], ["A"], None, seed)
    _check_effect(plan, example.scale)
    _check_factors(plan, given)
    job = replace(job, estimator=_estimator(plan, job.estimator))
    lengths = given.get("trials") or [len(example.data) // len(units_of(example))]
    tables = estimate_power(plan, job.estimator, given["participants"], lengths, given["studies"])
    about = {
        **{"task": plan.task.name, "model": plan.model.name, "parameter": plan.parameter},
        **{"effect": plan.effect, "ages": plan.ages, "alpha": plan.alpha},
        **{"factors": plan.factors, "interaction": plan.interaction},
        "studies": given["studies"],
        "task_description": "" if isinstance(plan.task, Pilot) else plan.task.description,
        "test": plan.describe_test(job.estimator.hierarchical),
        "population": plan.describe_population(tables["power"]["true_sd"].iloc[-1]),
    }
    values = draw_values(example, plan.model, seed=seed)
    free = prepare(simulate_study(example, plan.model, values, seed=seed), plan.model).free().any()
    search = {plan.model.name: record.search(job.estimator, free.index[free], [free.sum()])}
    tables["models"] = declarations(plan.model, example)
    trials = plan.task.study if isinstance(plan.task, Pilot) else example
    return job.finish(None, tables, simulated_on=trials, power=about, search=search)


def _plan(task: str | Task | None, spec: Spec | None, given: Mapping[str, Any]) -> Plan:
    pilot, spec = _pilot(given["pilot"], spec) if "pilot" in given else (None, spec)
    chosen = get_task(task or "helicopter")
    if "ages" in given and given["participants"][0] < 4:
        raise InputError("A slope over --ages needs --participants of at least 4.")
    if pilot and not task and "schedule" in given:
        raise InputError("--schedule needs --task effort.")
    model = get_model(spec or chosen.model, scores=scored_in(chosen), **only(Constraints, given))
    if task or not pilot:
        refuse_other_task(model, chosen)
        chosen = chosen.for_model(model, given.get("confidence_scale"))
    elif "confidence_scale" in given:
        raise InputError("A pilot's own trials have their scale. Leave out --confidence-scale.")
    if pilot and task and _has_units(model) and not _is_alike(pilot.study.scale, chosen.scale):
        raise InputError(
            f"The pilot's scale or resolution is not the {chosen.name} task's. "
            "Leave out --task to plan with the pilot's own trials."
        )
    [(name, means)], source = given["effect"].items(), pilot if pilot and not task else chosen
    rest: dict[str, Any] = {
        key: given.get(key) for key in ("sd", "ages", "schedule", "parametric", "interaction")
    }
    rest["factors"] = factors = given.get("factor", {})
    rest["correlation"] = correlation_of(factors, given.get("correlation"))
    return Plan(model, name, means, source, pilot, given.get("set", {}), given["alpha"], **rest)


def _is_alike(of_pilot: Scale, of_task: Scale) -> bool:
    """A pilot's ratings of confidence count only if the task has any."""
    return of_task == (of_pilot if of_task.confidence else replace(of_pilot, confidence=None))


def _check_factors(plan: Plan, given: Mapping[str, Any]) -> None:
    if not plan.factors:
        if plan.interaction:
            raise InputError("--interaction is with a factor within people. Add --factor NAME=A,B.")
        return
    if plan.ages:
        raise InputError("--ages and --factor plan different effects. Keep one.")
    if plan.interaction not in (None, *(known := [*list(plan.factors)[1:], GROUP])):
        raise unknown("--interaction with the first factor", str(plan.interaction), known)
    if given["participants"][0] < FEWEST_AT_A_LEVEL:
        raise InputError(f"A --factor needs --participants of at least {FEWEST_AT_A_LEVEL}.")
    if "hierarchical" in given and any(len(levels) > 2 for levels in plan.term.values()):
        raise InputError(
            "A hierarchical fit tests a factor's levels in pairs. Plan with the two that matter."
        )


def _estimator(plan: Plan, estimator: Estimator) -> Estimator:
    return replace(estimator, within=tuple(plan.factors)) if estimator.hierarchical else estimator


def _has_units(model: Model) -> bool:
    is_scale_free = all(part.scale_free for part in model.parts)
    return not is_scale_free or any(each.unit for each in model.declared.values())


def _pilot(source: str | Results, spec: Spec | None) -> tuple[Pilot, Model]:
    results = source if isinstance(source, Results) else load(source)
    if results.study is None or "parameters" not in results.tables:
        raise InputError("The pilot holds no fits. Give the results of `fit` or `analyze`.")
    best = results.run.get("tested_model") or results.run["best_model"]
    if is_variant_in(results, spec):
        best, spec = spec, None
    name = get_model(spec, scores=paradigm_of(results.study).observation).name if spec else best
    parameters = results.parameters[results.parameters["model"] == name].dropna(subset="estimate")
    if parameters.empty:
        raise unknown("model in the pilot", name, results.parameters["model"].unique())
    study = replace(keep_participants(results.study, parameters["participant"]), by=None)
    pilot = Pilot(study, parameters, bool(results.run["hierarchical"]))
    return pilot, earlier_model(results, name, spec)


def _check_effect(plan: Plan, scale: Scale) -> None:
    model, name = plan.model, plan.parameter
    check_values(model, scale, plan.overrides)
    parameter = parameter_of(model, scale, name)
    if not all(parameter.low < mean < parameter.high for mean in plan.effect):
        raise InputError(
            f"People vary round their mean, so the means of {name} must lie inside its bounds, "
            f"{parameter.low:g} to {parameter.high:g}. Move them, or widen the bounds with --bound."
        )
    if name in plan.overrides:
        raise InputError(f"{name} has both --effect and --set. Keep one.")
    if parameter.fixed is not None:
        raise InputError(f"{name} is fixed in {model.name}. Pass --free {name} to estimate it.")
    if model.splits:
        raise InputError("Power takes no split parameters. Leave out --split, also in a pilot.")
