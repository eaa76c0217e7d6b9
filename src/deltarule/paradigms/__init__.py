"""The kinds of task, each with its models, measures, curves and generators of trials."""

from deltarule.errors import unknown
from deltarule.paradigms.choice import CHOICE
from deltarule.paradigms.paradigm import Curve, Measure, Paradigm, Regression, View
from deltarule.paradigms.prediction import PREDICTION
from deltarule.paradigms.probability import PROBABILITY
from deltarule.paradigms.rating import RATING
from deltarule.paradigms.task import Task
from deltarule.study import Study

__all__ = ["Curve", "Measure", "Paradigm", "Regression", "Task", "View"]

PARADIGMS = {paradigm.name: paradigm for paradigm in (PREDICTION, RATING, PROBABILITY, CHOICE)}
TASKS = {task.name: task for paradigm in PARADIGMS.values() for task in paradigm.tasks}


def paradigm_of(study: Study) -> Paradigm:
    return PARADIGMS[study.paradigm]


def get_task(name: str | Task) -> Task:
    """The task of that name.

    >>> get_task("effort").trials
    40
    """
    if isinstance(name, Task):
        return name
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    return TASKS[name]
