"""Simulated studies, with the parameters that made them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from deltarule.errors import InputError, unknown
from deltarule.inference import draw_values, simulate_study
from deltarule.inference.draws import population_of
from deltarule.inference.factorial import correlation_of, in_every_cell, units_of
from deltarule.models import Model, Parameter, Spec, get_model
from deltarule.options import ModelChanges, SimulateOptions, lists_options, only
from deltarule.paradigms import TASKS, Task, get_task
from deltarule.study import ALL, UNIT, Scale, Study
from deltarule.wording import listed
from deltarule.workflow.job import Job
from deltarule.workflow.results import Results

Shift = tuple[str, float, Mapping[str, str]]
"""A parameter, an amount, and the level of each factor (or the group) at which it is added."""


@lists_options
def simulate(
    task: str | Task | None = None,
    model: Spec | None = None,
    participants: int | None = None,
    **options: Unpack[SimulateOptions],
) -> Results:
    """A simulated study: `data`, `true_parameters`, and `study` for the other calls to take.

    `set` gives everyone one value of a parameter; the rest are drawn from realistic ranges.
    `groups` gives each group's mean of some parameters, round which its `participants` vary:
    `{"young": {"learning_rate": 0.3}, "old": {"learning_rate": 0.5}}`.
    With `factor={"drug": ["placebo", "active"]}` everyone does the task at each level, and
    `shift=[("learning_rate", 0.15, {"drug": "active"})]` plants an effect.
    """
    job = Job.start("simulate", task=task, model=model, participants=participants, **options)
    asked = job.options
    task, overrides = get_task(asked["task"]), asked.get("set", {})
    groups = asked.get("groups", {ALL: {}})
    chosen = get_model(model or task.model, scores=scored_in(task), **only(ModelChanges, asked))
    refuse_other_task(chosen, task)
    task = task.for_model(chosen, asked.get("confidence_scale"))
    for values in (overrides, *groups.values()):
        check_values(chosen, task.scale, values)

    membership = np.repeat(list(groups), asked["participants"]).tolist()
    digits = max(3, len(str(len(membership))))
    labels = [f"sim{number:0{digits}}" for number in range(1, len(membership) + 1)]
    trials, schedule = asked.get("trials"), asked.get("schedule")
    factors = asked.get("factor", {})
    correlation = correlation_of(factors, asked.get("correlation"))

    def one_run(labels: list[str], groups: list[str]) -> Study:
        return task.design(labels, seed=job.seed, trials=trials, groups=groups, schedule=schedule)

    design = in_every_cell(one_run, labels, membership, factors, job.seed)
    units = units_of(design)
    means, held = _means(groups, units["group"]), dict(overrides)
    shifts = _summed(asked.get("shift", ()), units, {**factors, "group": list(groups)})
    for name, amounts in shifts.items():
        if name in held:
            held[name] = held[name] + amounts
            for extreme in (held[name].min(), held[name].max()):
                check_values(chosen, task.scale, {name: extreme})
        else:
            usual = population_of(chosen, task.scale).set_index("parameter")["mean"]
            means[name] = means.get(name, usual.get(name, np.nan)) + amounts
    values = draw_values(design, chosen, seed=job.seed, means=means, correlation=correlation)
    values = values.assign(**held)
    study = simulate_study(design, chosen, values, seed=job.seed, purpose="simulate")
    study = replace(study, groups=tuple(groups))
    truth = {"true_parameters": _long(values, study, chosen)}
    return job.finish(study, truth, report=False, task=task.name, simulated_model=chosen.name)


def scored_in(task: Task) -> str:
    return get_model(task.model).response.scores


def refuse_other_task(model: Model, task: Task) -> None:
    """Refuse a task whose participants give another kind of response than the model does."""

    def suits(task: Task) -> bool:
        return get_model(task.model).response.observation.column == column

    column = model.response.observation.column
    if not suits(task):
        names = listed(name for name, each in TASKS.items() if suits(each))
        raise InputError(
            f"{model.name} gives a {column}, which the {task.name} task does not ask for. "
            f"Pass --task with one of {names}."
        )


def check_values(model: Model, scale: Scale, values: Mapping[str, float]) -> None:
    """Refuse a value that the model has no parameter for, or that no fit could find."""
    for name, value in values.items():
        parameter = parameter_of(model, scale, name)
        if not parameter.low <= value <= parameter.high:
            raise InputError(
                f"{name}={value:g} is outside its bounds, {parameter.low:g} to {parameter.high:g}. "
                f"Choose a value within them, or widen them with --bound {name}=LOW:HIGH."
            )


def parameter_of(model: Model, scale: Scale, name: str) -> Parameter:
    parameters = model.parameters_on(scale)
    if name not in parameters:
        raise unknown(f"parameter of {model.name}", name, parameters)
    return parameters[name]


def _means(
    groups: Mapping[str, Mapping[str, float]], membership: pd.Series
) -> dict[str, np.ndarray]:
    table = pd.DataFrame(list(groups.values()), index=list(groups))
    for name in table.columns[table.isna().any()]:
        raise InputError(f"Only some groups have a mean of {name}. Give one for every group.")
    return {name: column[list(membership)].to_numpy(float) for name, column in table.items()}


def _summed(
    shifts: Sequence[Shift], units: pd.DataFrame, levels: Mapping[str, Sequence[str]]
) -> dict[str, np.ndarray]:
    """For each shifted parameter, what each unit gets in all."""
    totals: dict[str, np.ndarray] = {}
    for parameter, amount, where in shifts:
        for factor, level in where.items():
            if factor not in levels:
                raise unknown("factor in --shift", factor, levels)
            if level not in levels[factor]:
                raise unknown(f"level of {factor}", level, levels[factor])
        applies = np.all([units[factor] == level for factor, level in where.items()], axis=0)
        totals[parameter] = totals.get(parameter, 0) + amount * applies
    return totals


def _long(values: pd.DataFrame, study: Study, model: Model) -> pd.DataFrame:
    names = [name for name in model.parameters_in(study) if name in values]
    long = values.melt(UNIT, names, var_name="parameter", ignore_index=False)
    long = long.sort_index(kind="stable").dropna(subset="value").reset_index(drop=True)
    group_of = study.data.groupby("participant")["group"].first()
    long.insert(2, "group", long["participant"].map(group_of))
    long.insert(4, "model", model.name)
    return long
