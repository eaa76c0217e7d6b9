"""The options of each call: the groups that it takes, and those that are its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from deltarule import forms
from deltarule.forms import FILE, NAME, POSITIVE
from deltarule.options.groups import (
    Constraints,
    Estimation,
    Hypotheses,
    Latents,
    ModelChanges,
    NewStudy,
    Parametric,
    Reading,
    Running,
    Search,
    Simulation,
    Starts,
)
from deltarule.options.option import Option

if TYPE_CHECKING:
    from deltarule.models import Spec
    from deltarule.workflow.results import Results

MOST = 1_000_000
"""Of participants, trials, simulated people or simulated studies."""
REPEATS = 10


class DescribeOptions(Hypotheses, Reading, Running, total=False):
    pass


class FitOptions(Latents, Estimation, Reading, Running, total=False):
    pass


class AnalyzeOptions(Hypotheses, FitOptions, total=False):
    test_model: Annotated[
        "Spec | None",
        Option("Test this model, chosen beforehand, in place of the best.", "NAME", forms.OBJECT),
    ]
    contrast: Annotated[
        Sequence[tuple[str, str]] | None,
        Option(
            "Test two parameters against each other.",
            "NAME:NAME",
            forms.CONTRASTS,
            in_python="Test pairs of parameters against each other: "
            '`contrast=[("learning_rate_positive", "learning_rate_negative")]`.',
        ),
    ]
    recovery: Annotated[
        int | None,
        Option(
            "People simulated a model (50; 200 for the tested one). 0 skips recovery.",
            "N",
            forms.count(3, MOST, or_zero=True),
        ),
    ]


class CheckOptions(Simulation, Estimation, Reading, Running, total=False):
    repeats: Annotated[
        int, Option("Simulations a person.", "N", forms.count(2, 10_000), default=REPEATS)
    ]


class RecoverOptions(Estimation, Reading, Running, total=False):
    recovery: Annotated[
        int | None, Option("People a model (50; 200 for the best).", "N", forms.count(3, MOST))
    ]


class SimulateOptions(NewStudy, ModelChanges, Running, total=False):
    trials: Annotated[
        int | None, Option("A person; by default the task's own.", "N", forms.count(1, MOST))
    ]
    groups: Annotated[
        Mapping[str, Mapping[str, float]] | None,
        Option("Each group's means of some parameters.", None, forms.PYTHON_ONLY),
    ]
    shift: Annotated[
        Sequence[tuple[str, float, Mapping[str, str]]] | None,
        Option(
            "Add to a parameter's mean at some levels.",
            "NAME=X,FACTOR=LEVEL",
            forms.SHIFTS,
            in_python="Add to a parameter's mean at some levels: "
            '`shift=[("learning_rate", 0.15, {"drug": "active"})]`.',
        ),
    ]


class PowerOptions(NewStudy, Parametric, Constraints, Search, Running, total=False):
    participants: Annotated[
        int | Sequence[int],
        Option(
            "Sizes of a group.",
            "N,N",
            forms.counts(2, MOST, "--participants 20,40"),
            default=(20, 40, 80),
        ),
    ]
    trials: Annotated[
        int | Sequence[int] | None,
        Option("A person; by default the task's.", "N,N", forms.counts(2, MOST, "--trials 40,80")),
    ]
    ages: Annotated[
        tuple[float, float] | None,
        Option(
            "Test a slope: the mean goes from A to B over these ages.",
            "LOW:HIGH",
            forms.AGES,
            in_python="Test a slope: the effect's means are those at two ages, `ages=(8, 18)`.",
        ),
    ]
    interaction: Annotated[
        str | None,
        Option("Test the first factor's interaction with this one, or with group.", "NAME", NAME),
    ]
    sd: Annotated[float | None, Option("The parameter's SD between people.", "X", POSITIVE)]
    pilot: Annotated[
        "str | Path | Results | None",
        Option("Draw people like those fitted here.", "RESULTS", FILE),
    ]
    studies: Annotated[int, Option("Simulated studies.", "N", forms.count(1, MOST), default=100)]
    alpha: Annotated[float, Option("The test's level.", "X", forms.SHARE, default=0.05)]


class ReplicateOptions(Starts, Running, total=False):
    pass


def _after(group: type, **first: Option) -> type:
    """The group, after the options that a call's own signature names, and gives a type."""
    hints = {name: Annotated[Any, option] for name, option in first.items()}
    return type(group.__name__, (), {"__annotations__": hints | group.__annotations__})


TASK_NAMES = (
    *("helicopter", "helicopter-shifting", "effort", "probability"),
    *("bandit", "reversal", "restless"),
)
"""Those of `paradigms.TASKS`, which is too slow to import for the help."""
_TASKS = f"{', '.join(TASK_NAMES[:-1])} or {TASK_NAMES[-1]}."
_TASK = Option(_TASKS, "NAME", forms.OBJECT, default=TASK_NAMES[0])
_MODELS = Option(
    'A model, or FILE.py:OBJECT. Options for it alone go in its quotes: "q1 --free lapse".',
    "NAME",
    forms.OBJECTS,
    in_python="A model's name, a `Model`, or a list of them. `get_model` gives one of them "
    "options of its own.",
)

CALLS: dict[str, type] = {
    "demo": _after(Running, task=_TASK),
    "analyze": _after(AnalyzeOptions, model=_MODELS),
    "describe": DescribeOptions,
    "fit": _after(FitOptions, model=_MODELS),
    "check": _after(CheckOptions, model=_MODELS),
    "recover": _after(RecoverOptions, model=_MODELS),
    "simulate": _after(
        SimulateOptions,
        task=_TASK,
        model=Option("By default the task's usual model.", "NAME", forms.OBJECT),
        participants=Option("How many.", "N", forms.count(1, MOST), default=30),
    ),
    "power": _after(
        PowerOptions,
        effect=Option(
            "A parameter's means in two groups, or at the first factor's levels.",
            "NAME=A:B",
            forms.EFFECT,
            default=...,
            in_python="A parameter's means in two groups, or at the first factor's levels: "
            '`effect={"learning_rate": (0.4, 0.5)}`.',
        ),
        task=Option(f"{_TASKS} By default the pilot's, or helicopter.", "NAME", forms.OBJECT),
        model=Option("By default the pilot's, or the task's usual model.", "NAME", forms.OBJECT),
    ),
    "replicate": ReplicateOptions,
}
"""All the options of each Python call, and of the command of its name."""
