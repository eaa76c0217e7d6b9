"""Small simulated studies for the engine's tests."""

from dataclasses import replace

import numpy as np

from deltarule.inference import draw_values, simulate_study
from deltarule.models import get_model, get_models
from deltarule.models.catalogue import LEARNERS
from deltarule.paradigms import get_task
from deltarule.study import Scale

TASKS = {"updates": "helicopter-shifting", "ratings": "effort", "choices": "reversal"}


def simulated(
    model, people=6, trials=40, *, task=None, seed=0, circular=False, groups=None, means=None
):
    """A study and the values that produced it."""
    model = get_model(model)
    task = task or TASKS[model.response.scores]
    labels = [f"p{number}" for number in range(people)]
    design = get_task(task).for_model(model).design(labels, seed=seed, trials=trials, groups=groups)
    if model.learner.outcomes == "binary" and model.response.scores != "choices":
        design = with_binary_outcomes(design)
    if circular:
        design = replace(design, scale=Scale(design.scale.low, design.scale.high, 1, circular=True))
    values = draw_values(design, model, seed=seed, means=means)
    return simulate_study(design, model, values, seed=seed), values


def with_binary_outcomes(study):
    """Each outcome is a yes or a no, and lies beyond an end of the scale."""
    scale = study.scale
    no, yes = scale.low - scale.width / 8, scale.high + scale.width / 8
    data = study.data.assign(outcome=np.where(study.data["outcome"] > scale.middle, yes, no))
    return replace(study, data=data, scale=replace(scale, no_and_yes=(no, yes)))


def covering(names, trackers=LEARNERS):
    """These models, but of the learners that have variants only `trackers`, with one response each.

    A response is handed the same by any learner, and every further pair would be compiled anew.
    """
    groups = {}
    for model in get_models(names):
        is_tracker = LEARNERS[model.learner.name].variants
        if is_tracker and model.learner.name not in trackers:
            continue
        groups.setdefault(model.learner.name if is_tracker else model.name, []).append(model.name)
    return [group[place % len(group)] for place, group in enumerate(groups.values())]


def everything_free(name):
    declared = get_model(name).declared
    return get_model(name, free=[each for each in declared if declared[each].fixed is not None])


def with_gaps(study, seed, share=0.12):
    """Some predictions, some outcomes and some whole rows are missing."""
    data, rng = study.data.copy(), np.random.default_rng(seed)
    for column in ("prediction", "outcome"):
        data.loc[rng.random(len(data)) < share, column] = np.nan
    return replace(study, data=data[rng.random(len(data)) > share / 2].reset_index(drop=True))
