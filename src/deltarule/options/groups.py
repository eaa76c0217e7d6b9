"""The groups of options that several calls share."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from deltarule import forms
from deltarule.forms import COLUMNS, ENDS, FILE, NAME, NAMES, POSITIVE, SWITCH, Form, one_of
from deltarule.options.option import Option

if TYPE_CHECKING:
    import pandas as pd

    from deltarule.models import Spec


def _of_data(help: str, metavar: str | None, form: Form, in_python: str = "") -> Option:
    return Option(help, metavar, form, in_sidecar=True, in_python=in_python)


class Reading(TypedDict, total=False):
    """How trials are read."""

    paradigm: Annotated[
        str, _of_data("The kind of task: prediction, rating, probability or choice.", "NAME", NAME)
    ]
    where: Annotated[
        Sequence[str],
        _of_data(
            "Keep the rows with COLUMN=A,B or COLUMN!=A,B, or COLUMN filled.",
            "TEST",
            NAMES,
            in_python='Keep the rows that pass every test: `where=["phase=main", "block!=1,2"]`. '
            "A column's name alone keeps those where it is filled.",
        ),
    ]
    column: Annotated[
        Mapping[str, str],
        _of_data(
            "The column that has a role.",
            "ROLE=NAME",
            COLUMNS,
            in_python='The column that has each role: `column={"prediction": "bucket"}`.',
        ),
    ]
    scale: Annotated[
        Sequence[float],
        _of_data(
            "The response scale's ends.",
            "LOW HIGH",
            ENDS,
            in_python="The response scale's ends: `scale=(0, 100)`.",
        ),
    ]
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
        Mapping[str, float],
        Option(
            "Hold a parameter.",
            "NAME=VALUE",
            forms.values("--fix"),
            in_python='Hold parameters: `fix={"lapse": 0.1}`.',
        ),
    ]
    free: Annotated[Sequence[str], Option("Free a parameter that is usually fixed.", "NAME", NAMES)]
    bound: Annotated[
        Mapping[str, tuple[float, float]],
        Option(
            "Other bounds.",
            "NAME=LOW:HIGH",
            forms.BOUNDS,
            in_python='Other bounds: `bound={"motor_noise": (0.1, 20)}`.',
        ),
    ]
    prior: Annotated[
        Mapping[str, tuple[float, float] | None],
        Option(
            "A Gaussian prior; NAME=none removes one.",
            "NAME=MEAN:SD",
            forms.PRIORS,
            in_python='A Gaussian prior, by its mean and SD: `prior={"lapse": (0.1, 0.2)}`. '
            "None in their place removes one.",
        ),
    ]


class ModelChanges(Constraints, total=False):
    split: Annotated[
        Mapping[str, str | Sequence[str]],
        Option(
            "A value for each level of a column. NAME=A,B crosses two.",
            "NAME=COLUMN",
            forms.SPLITS,
            in_python='A value for each level of a column: `split={"learning_rate": "drug"}`. '
            "A list crosses two columns.",
        ),
    ]


class Starts(TypedDict, total=False):
    starts: Annotated[int | None, Option("Starting points a person.", "N", forms.count(1, 10_000))]


class Search(Starts, total=False):
    hierarchical: Annotated[
        str | None,
        Option(
            "Pool participants, by EM or by sampling.",
            "em|nuts",
            NAME,
            in_python='Pool participants, by EM ("em") or by sampling ("nuts").',
        ),
    ]


class Estimation(ModelChanges, Search, total=False):
    within: Annotated[
        str | Sequence[str] | Mapping[str, str | Sequence[str]] | None,
        Option(
            "In a hierarchical fit, a column that moves every parameter, or NAME, within people.",
            "[NAME=]COLUMN",
            forms.WITHIN,
            in_python="In a hierarchical fit, a column that moves every parameter within people, "
            '`within="drug"`, or only some: `within={"learning_rate": "drug"}`.',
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
        Option(
            "Simulate everyone with this value.",
            "NAME=VALUE",
            forms.values("--set"),
            in_python='Simulate everyone with these values: `set={"learning_rate": 0.3}`.',
        ),
    ]


class NewStudy(Simulation, total=False):
    schedule: Annotated[
        "str | Path | pd.DataFrame | None",
        Option("The effort task's points and thresholds.", "FILE", FILE),
    ]
    factor: Annotated[
        Mapping[str, Sequence[str]] | None,
        Option(
            "Everyone does the task at each level. Several cross.",
            "NAME=A,B",
            forms.FACTORS,
            in_python="Everyone does the task at each level: "
            '`factor={"drug": ["placebo", "active"]}`. Several cross.',
        ),
    ]
    correlation: Annotated[
        float | None,
        Option(
            "Of a person's true values in two conditions; by default 0.7.", "R", forms.CORRELATION
        ),
    ]
    confidence_scale: Annotated[
        Sequence[float] | None,
        Option(
            "For a model with +confidence; by default 0 100.",
            "LOW HIGH",
            ENDS,
            in_python="For a model with +confidence; by default (0, 100).",
        ),
    ]
