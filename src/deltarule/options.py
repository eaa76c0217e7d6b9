"""Each option, declared once: its keyword and type, its flag, its sidecar key, check and help.

A group of options is a `TypedDict` whose entries are `Annotated[type, Option(...)]`. A Python call
takes it as `**options: Unpack[Group]` and passes them through `checked`; `CALLS` names the group
that gives each command its flags. Nothing slow is imported here, because `--help` needs it.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, TypeVar

from deltarule import forms
from deltarule.errors import InputError, unknown
from deltarule.forms import COLUMNS, ENDS, FILE, NAME, NAMES, POSITIVE, SWITCH, Form, one_of

if TYPE_CHECKING:
    import pandas as pd

    from deltarule import Results
    from deltarule.models import Spec

Call = TypeVar("Call", bound=Callable[..., Any])
MOST = 1_000_000
"""Of participants, trials, simulated people or simulated studies."""
REPEATS = 10
ARGUMENTS = {
    "data": "A file or folder of trials, a DataFrame, a study from `read`, or earlier results.",
    "source": "A file or folder of trials, a DataFrame, a study, or earlier results.",
    "paper": "bruckner2020 or habicht2022.",
    "path": "A clone of the authors' repository.",
}
"""A line of help for what the calls take besides options."""


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None
    form: Form
    in_sidecar: bool = False
    """Whether it is a fact about the data, which may be declared beside them."""
    default: Any = None
    """The value if none is given, or `...` if one must be."""

    @property
    def line(self) -> str:
        """The help, with any default."""
        if self.default in (None, ...):
            return self.help
        values = self.default if isinstance(self.default, tuple) else [self.default]
        return f"{self.help} Default: {','.join(map(str, values))}."


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def declared(group: type) -> dict[str, Option]:
    """A group's options by their keywords."""
    return {name: hint.__metadata__[0] for name, hint in group.__annotations__.items()}


def checked(group: type, given: Mapping[str, Any]) -> Any:
    """The options in the forms that the code uses, with defaults for those that say nothing.

    >>> checked(Reading, {"by": "drug", "scale": [0, 1], "circular": False, "sheet": None})
    {'by': ('drug',), 'scale': (0.0, 1.0)}
    """
    options = declared(group)
    for name in given.keys() - options.keys():
        raise unknown("option", name, options)
    found = {}
    for name, value in given.items():
        form = options[name].form
        try:
            value = None if value is None else form.check(value)
        except (TypeError, ValueError):
            raise InputError(f"{flag_of(name)} is {value!r}. {form.remedy}") from None
        is_empty = isinstance(value, str | tuple | dict) and not value
        is_off = value is False and options[name].default is None
        if not (value is None or is_off or is_empty):
            found[name] = value
    for name, option in options.items():
        if option.default is not None and found.setdefault(name, option.default) is ...:
            raise InputError(f"{flag_of(name)} is needed. {option.form.remedy}")
    return found


def only(group: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that belong to this group."""
    return {name: value for name, value in options.items() if name in group.__annotations__}


def parsed(name: str, form: Form, typed: Any) -> Any:
    """The keyword's value for what was typed after a flag."""
    try:
        return form.parse(typed)
    except InputError as error:
        raise InputError(f"{flag_of(name)}: {error}") from None
    except ValueError:
        text = " ".join(typed) if isinstance(typed, list) else typed
        raise InputError(f"Cannot read {flag_of(name)} {text}. {form.remedy}") from None


def group_of(call: Callable[..., Any]) -> type:
    return {**CALLS, "read": Reading}[call.__name__]


def lists_options(call: Call) -> Call:
    """Names each option in the call's signature, and gives it a line in the docstring."""
    group, signature = group_of(call), inspect.signature(call)
    own = {
        name: each for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD
    }
    options = declared(group)
    keywords = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if option.form is SWITCH else option.default,
            annotation=group.__annotations__[name].__origin__,
        )
        for name, option in options.items()
        if name not in own
    ]
    call.__signature__ = signature.replace(parameters=[*own.values(), *keywords])  # type: ignore[attr-defined]
    lines = ARGUMENTS | {name: option.line for name, option in options.items()}
    listed = "".join(f"\n    {name}: {lines[name]}" for name in inspect.signature(call).parameters)
    call.__doc__ = f"{inspect.cleandoc(call.__doc__ or '')}\n\nArgs:{listed}"
    return call


def _of_data(help: str, metavar: str | None, form: Form) -> Option:
    return Option(help, metavar, form, in_sidecar=True)


class Reading(TypedDict, total=False):
    """How trials are read."""

    paradigm: Annotated[
        str, _of_data("The kind of task: prediction, rating, probability or choice.", "NAME", NAME)
    ]
    where: Annotated[
        Sequence[str],
        _of_data("Keep the rows with COLUMN=A,B or COLUMN!=A,B, or COLUMN filled.", "TEST", NAMES),
    ]
    column: Annotated[
        Mapping[str, str], _of_data("The column that has a role.", "ROLE=NAME", COLUMNS)
    ]
    scale: Annotated[Sequence[float], _of_data("The response scale's ends.", "LOW HIGH", ENDS)]
    circular: Annotated[bool, _of_data("The scale is a circle.", None, SWITCH)]
    outcome_scale: Annotated[
        Sequence[float],
        _of_data("The outcomes' range, or where no and yes lie on the scale.", "LOW HIGH", ENDS),
    ]
    outcome_units: Annotated[
        str,
        _of_data(
            "Whether that range is in the responses' units, if the data leave it open.",
            "same|other",
            one_of("same", "other"),
        ),
    ]
    confidence_scale: Annotated[
        Sequence[float], _of_data("The ends of the ratings of confidence.", "LOW HIGH", ENDS)
    ]
    noise_sd: Annotated[float, _of_data("SD of outcomes round their mean.", "X", POSITIVE)]
    resolution: Annotated[float, _of_data("The step between possible responses.", "X", POSITIVE)]
    offered: Annotated[
        Sequence[str], _of_data("An option; on every trial, if no column says.", "LABEL", NAMES)
    ]
    missed: Annotated[
        Sequence[str], _of_data("A choice that stands for a missed trial.", "CODE", NAMES)
    ]
    participants_file: Annotated[
        "str | PathLike[str] | pd.DataFrame",
        Option("A table of groups and covariates.", "FILE", FILE),
    ]
    groups: Annotated[Sequence[str], _of_data("The order to show the groups in.", "NAME", NAMES)]
    covariate: Annotated[Sequence[str], _of_data("A column whose effect is tested.", "NAME", NAMES)]
    exclude: Annotated[Sequence[str], Option("A participant to leave out.", "LABEL", NAMES)]
    by: Annotated[
        Sequence[str],
        _of_data("Fit this column's levels apart. Several cross.", "COLUMN", forms.NAMES_OR_NONE),
    ]
    response_after_outcome: Annotated[
        bool, _of_data("A row's estimate follows its outcome.", None, SWITCH)
    ]
    file_names: Annotated[
        str, _of_data("What the names say, as in {participant}_block{block}.", "PATTERN", NAME)
    ]
    sheet: Annotated[str, Option("The one worksheet to read.", "NAME", NAME)]
    bids_task: Annotated[str, Option("The one task to read from a BIDS dataset.", "NAME", NAME)]
    encoding: Annotated[str, Option("The encoding of text that is not Unicode.", "NAME", NAME)]
    decimal: Annotated[
        str, _of_data("The decimal mark, if 1,234 could be read two ways.", ".|,", one_of(".", ","))
    ]


class Running(TypedDict, total=False):
    seed: Annotated[int, Option("Seed of all draws.", "N", forms.INTEGER, default=0)]
    scheduler: Annotated[Any, Option("Fit on this Dask cluster.", "ADDRESS", forms.OBJECT)]
    progress: Annotated[
        bool | Literal["notebook"],
        Option(
            "Show progress: True, False, or in a notebook only.",
            None,
            forms.PYTHON_ONLY,
            default="notebook",
        ),
    ]
    checkpoint: Annotated[
        str | Path | None,
        Option("A folder for finished fits, from which a run goes on.", None, forms.PYTHON_ONLY),
    ]


class Saving(TypedDict, total=False):
    """What a command does with the results of its call."""

    out: Annotated[Path, Option("Results folder.", "DIR", FILE, default=Path("results"))]
    overwrite: Annotated[bool, Option("Replace earlier results.", None, SWITCH)]
    quiet: Annotated[bool, Option("Print only warnings and errors.", None, SWITCH)]


class Constraints(TypedDict, total=False):
    fix: Annotated[
        Mapping[str, float], Option("Hold a parameter.", "NAME=VALUE", forms.values("--fix"))
    ]
    free: Annotated[Sequence[str], Option("Free a parameter that is usually fixed.", "NAME", NAMES)]
    bound: Annotated[
        Mapping[str, tuple[float, float]], Option("Other bounds.", "NAME=LOW:HIGH", forms.BOUNDS)
    ]
    prior: Annotated[
        Mapping[str, tuple[float, float] | None],
        Option("A Gaussian prior; NAME=none removes one.", "NAME=MEAN:SD", forms.PRIORS),
    ]


class ModelChanges(Constraints, total=False):
    split: Annotated[
        Mapping[str, str | Sequence[str]],
        Option(
            "A value for each level of a column. NAME=A,B crosses two.", "NAME=COLUMN", forms.SPLITS
        ),
    ]


class Starts(TypedDict, total=False):
    starts: Annotated[int | None, Option("Starting points a person.", "N", forms.count(1, 10_000))]


class Search(Starts, total=False):
    hierarchical: Annotated[
        str | None, Option("Pool participants, by EM or by sampling.", "em|nuts", NAME)
    ]


class Estimation(ModelChanges, Search, total=False):
    within: Annotated[
        str | Sequence[str] | Mapping[str, str | Sequence[str]] | None,
        Option(
            "In a hierarchical fit, a column that moves every parameter, or NAME, within people.",
            "[NAME=]COLUMN",
            forms.WITHIN,
        ),
    ]
    add_model: Annotated[
        "Spec | Sequence[Spec] | None",
        Option("A model beside the defaults.", "NAME", forms.OBJECTS),
    ]
    cross_validate: Annotated[
        bool, Option("Also compare the models by held-out likelihood.", None, SWITCH)
    ]


class Latents(TypedDict, total=False):
    latents_at: Annotated[
        str,
        Option(
            "Parameters for trials.tsv: individual, pooled or normative.",
            "WHICH",
            NAME,
            default="individual",
        ),
    ]


class Parametric(TypedDict, total=False):
    parametric: Annotated[bool, Option("ANOVA and t-tests in place of rank tests.", None, SWITCH)]


class Hypotheses(Parametric, total=False):
    primary: Annotated[
        Sequence[str] | None,
        Option("A measure or parameter named beforehand; all else is exploratory.", "NAME", NAMES),
    ]


class Simulation(TypedDict, total=False):
    set: Annotated[
        Mapping[str, float] | None,
        Option("Simulate everyone with this value.", "NAME=VALUE", forms.values("--set")),
    ]


class NewStudy(Simulation, total=False):
    schedule: Annotated[
        "str | Path | pd.DataFrame | None",
        Option("The effort task's points and thresholds.", "FILE", FILE),
    ]
    factor: Annotated[
        Mapping[str, Sequence[str]] | None,
        Option("Everyone does the task at each level. Several cross.", "NAME=A,B", forms.FACTORS),
    ]
    correlation: Annotated[
        float | None,
        Option(
            "Of a person's true values in two conditions; by default 0.7.", "R", forms.CORRELATION
        ),
    ]
    confidence_scale: Annotated[
        Sequence[float] | None,
        Option("For a model with +confidence; by default 0 100.", "LOW HIGH", ENDS),
    ]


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
        Option("Test two parameters against each other.", "NAME:NAME", forms.CONTRASTS),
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
        Option("Add to a parameter's mean at some levels.", "NAME=X,FACTOR=LEVEL", forms.SHIFTS),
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
        Option("Test a slope: the mean goes from A to B over these ages.", "LOW:HIGH", forms.AGES),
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
        ),
        task=Option(f"{_TASKS} By default the pilot's, or helicopter.", "NAME", forms.OBJECT),
        model=Option("By default the pilot's, or the task's usual model.", "NAME", forms.OBJECT),
    ),
    "replicate": ReplicateOptions,
}
"""All the options of each Python call, and of the command of its name."""
