"""Whether a difference between two learning rates is more than a habit of repeating choices.

A model that cannot repeat for repetition's sake does so by learning less from bad news
(Katahira, 2018). So the difference is tested again with a response that has a memory.
"""

from collections.abc import Sequence
from typing import Any

from deltarule.analysis.group_tests import natural_contrasts
from deltarule.models import Learner, Model
from deltarule.models.catalogue import RESPONSES
from deltarule.study import Study


def asymmetries(models: Sequence[Model], study: Study) -> list[dict[str, Any]]:
    """For run.json: the models in which habit could mimic a parameter `versus` another.

    `memory` names its response's, if any. `controls` are the models that add one to its learner,
    and `advised` is the fullest built-in response that would.
    """
    with_habits = {
        each.observation: {"response": each.name, "memory": each.memory.name}
        for each in sorted(RESPONSES.values(), key=lambda each: len(each.parameters))
        if each.memory
    }
    found = []
    for model in models:
        free = [name for name, each in model.parameters_in(study).items() if each.fixed is None]
        declared = {
            pair
            for name, each in model.learner.parameters.items()
            if each.versus in model.declared
            for pair in zip(*(model.names_in(study, n) for n in (name, each.versus)), strict=False)
        }
        pairs = [pair for pair in natural_contrasts(model, study, free) if pair in declared]
        if pairs and (advised := with_habits.get(model.response.observation)):
            memory = _memory(model, study)
            controls = [m.name for m in models if _learn_alike(m, model) and _memory(m, study)]
            about = {"memory": memory and memory.name, "controls": [] if memory else controls}
            found.append({"model": model.name, "pairs": pairs, "advised": advised, **about})
    return found


def _memory(model: Model, study: Study) -> Learner | None:
    """That of its response, unless its weight is fixed where it has no effect."""
    parameters = model.parameters_on(study.scale)
    own = [parameters[name] for name in model.response.parameters]
    is_off = any(each.null is not None and each.fixed == each.null for each in own)
    return None if is_off else model.response.memory


def _learn_alike(one: Model, other: Model) -> bool:
    return one.learner is other.learner and all(
        one.splits.get(name) == other.splits.get(name) and one.is_free(name) == other.is_free(name)
        for name in one.learner.parameters
    )
