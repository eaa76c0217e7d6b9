# Generated from options/ by `python tests/editor_stub.py`. Do not edit.
# ruff: noqa: E501
# fmt: off
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from .models import Spec
from .papers import Replication
from .paradigms import Task
from .study import HoldsStudy, Study
from .workflow.job import Data, Specs
from .workflow.results import Results

def analyze(
    data: Data,
    model: Specs | None = None,
    *,
    parametric: bool = False,
    primary: Sequence[str] | None = None,
    latents_at: str = 'individual',
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    prior: Mapping[str, tuple[float, float] | None] | None = None,
    split: Mapping[str, str | Sequence[str]] | None = None,
    starts: int | None = None,
    hierarchical: str | None = None,
    within: str | Sequence[str] | Mapping[str, str | Sequence[str]] | None = None,
    add_model: Spec | Sequence[Spec] | None = None,
    cross_validate: bool = False,
    paradigm: str | None = None,
    where: Sequence[str] | None = None,
    column: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
    circular: bool = False,
    outcome_scale: Sequence[float] | None = None,
    outcome_units: str | None = None,
    confidence_scale: Sequence[float] | None = None,
    noise_sd: float | None = None,
    resolution: float | None = None,
    offered: Sequence[str] | None = None,
    missed: Sequence[str] | None = None,
    participants_file: str | PathLike[str] | pd.DataFrame | None = None,
    groups: Sequence[str] | None = None,
    covariate: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    by: Sequence[str] | None = None,
    response_after_outcome: bool = False,
    file_names: str | None = None,
    sheet: str | None = None,
    bids_task: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
    test_model: Spec | None = None,
    contrast: Sequence[tuple[str, str]] | None = None,
    recovery: int | None = None,
) -> Results:
    """Describe, fit, compare, check, recover and test. Saving the results writes the report.

    The parameters of the best model are tested, and again under the runner-up, unless
    `test_model` names a model chosen beforehand. `contrast` is a list of pairs.

    Args:
        data: A file or folder of trials, a DataFrame, a study from `read`, or earlier results.
        model: A model's name, a `Model`, or a list of them. `get_model` gives one of them options of its own.
        parametric: ANOVA and t-tests in place of rank tests.
        primary: A measure or parameter named beforehand; all else is exploratory.
        latents_at: Parameters for trials.tsv: individual, pooled or normative. Default: 'individual'.
        fix: Hold parameters: `fix={"lapse": 0.1}`.
        free: Free a parameter that is usually fixed.
        bound: Other bounds: `bound={"motor_noise": (0.1, 20)}`.
        prior: A Gaussian prior, by its mean and SD: `prior={"lapse": (0.1, 0.2)}`. None in their place removes one.
        split: A value for each level of a column: `split={"learning_rate": "drug"}`. A list crosses two columns.
        starts: Starting points a person.
        hierarchical: Pool participants, by EM ("em") or by sampling ("nuts").
        within: In a hierarchical fit, a column that moves every parameter within people, `within="drug"`, or only some: `within={"learning_rate": "drug"}`.
        add_model: A model beside the defaults.
        cross_validate: Also compare the models by held-out likelihood.
        paradigm: The kind of task: prediction, rating, probability or choice.
        where: Keep the rows that pass every test: `where=["phase=main", "block!=1,2"]`. A column's name alone keeps those where it is filled.
        column: The column that has each role: `column={"prediction": "bucket"}`.
        scale: The response scale's ends: `scale=(0, 100)`.
        circular: The scale is a circle.
        outcome_scale: The outcomes' range, or where no and yes lie on the scale.
        outcome_units: Whether that range is in the responses' units, if the data leave it open.
        confidence_scale: The ends of the ratings of confidence.
        noise_sd: SD of outcomes round their mean.
        resolution: The step between possible responses.
        offered: An option; on every trial, if no column says.
        missed: A choice that stands for a missed trial.
        participants_file: A table of groups and covariates.
        groups: The order to show the groups in.
        covariate: A column whose effect is tested.
        exclude: A participant to leave out.
        by: Fit this column's levels apart. Several cross.
        response_after_outcome: A row's estimate follows its outcome.
        file_names: What the names say, as in {participant}_block{block}.
        sheet: The one worksheet to read.
        bids_task: The one task to read from a BIDS dataset.
        encoding: The encoding of text that is not Unicode.
        decimal: The decimal mark, if 1,234 could be read two ways.
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
        test_model: Test this model, chosen beforehand, in place of the best.
        contrast: Test pairs of parameters against each other: `contrast=[("learning_rate_positive", "learning_rate_negative")]`.
        recovery: People simulated a model (50; 200 for the tested one). 0 skips recovery.
    """

def check(
    data: Data,
    model: Specs | None = None,
    *,
    set: Mapping[str, float] | None = None,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    prior: Mapping[str, tuple[float, float] | None] | None = None,
    split: Mapping[str, str | Sequence[str]] | None = None,
    starts: int | None = None,
    hierarchical: str | None = None,
    within: str | Sequence[str] | Mapping[str, str | Sequence[str]] | None = None,
    add_model: Spec | Sequence[Spec] | None = None,
    cross_validate: bool = False,
    paradigm: str | None = None,
    where: Sequence[str] | None = None,
    column: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
    circular: bool = False,
    outcome_scale: Sequence[float] | None = None,
    outcome_units: str | None = None,
    confidence_scale: Sequence[float] | None = None,
    noise_sd: float | None = None,
    resolution: float | None = None,
    offered: Sequence[str] | None = None,
    missed: Sequence[str] | None = None,
    participants_file: str | PathLike[str] | pd.DataFrame | None = None,
    groups: Sequence[str] | None = None,
    covariate: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    by: Sequence[str] | None = None,
    response_after_outcome: bool = False,
    file_names: str | None = None,
    sheet: str | None = None,
    bids_task: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
    repeats: int = 10,
) -> Results:
    """Simulate everyone from their own fit, and put the behaviour beside what was observed.

    `set` overrides parameters in the simulations alone, to ask "what if?". Given the results of
    `fit` or `analyze` and no model, it checks their fits.

    Args:
        data: A file or folder of trials, a DataFrame, a study from `read`, or earlier results.
        model: A model's name, a `Model`, or a list of them. `get_model` gives one of them options of its own.
        set: Simulate everyone with these values: `set={"learning_rate": 0.3}`.
        fix: Hold parameters: `fix={"lapse": 0.1}`.
        free: Free a parameter that is usually fixed.
        bound: Other bounds: `bound={"motor_noise": (0.1, 20)}`.
        prior: A Gaussian prior, by its mean and SD: `prior={"lapse": (0.1, 0.2)}`. None in their place removes one.
        split: A value for each level of a column: `split={"learning_rate": "drug"}`. A list crosses two columns.
        starts: Starting points a person.
        hierarchical: Pool participants, by EM ("em") or by sampling ("nuts").
        within: In a hierarchical fit, a column that moves every parameter within people, `within="drug"`, or only some: `within={"learning_rate": "drug"}`.
        add_model: A model beside the defaults.
        cross_validate: Also compare the models by held-out likelihood.
        paradigm: The kind of task: prediction, rating, probability or choice.
        where: Keep the rows that pass every test: `where=["phase=main", "block!=1,2"]`. A column's name alone keeps those where it is filled.
        column: The column that has each role: `column={"prediction": "bucket"}`.
        scale: The response scale's ends: `scale=(0, 100)`.
        circular: The scale is a circle.
        outcome_scale: The outcomes' range, or where no and yes lie on the scale.
        outcome_units: Whether that range is in the responses' units, if the data leave it open.
        confidence_scale: The ends of the ratings of confidence.
        noise_sd: SD of outcomes round their mean.
        resolution: The step between possible responses.
        offered: An option; on every trial, if no column says.
        missed: A choice that stands for a missed trial.
        participants_file: A table of groups and covariates.
        groups: The order to show the groups in.
        covariate: A column whose effect is tested.
        exclude: A participant to leave out.
        by: Fit this column's levels apart. Several cross.
        response_after_outcome: A row's estimate follows its outcome.
        file_names: What the names say, as in {participant}_block{block}.
        sheet: The one worksheet to read.
        bids_task: The one task to read from a BIDS dataset.
        encoding: The encoding of text that is not Unicode.
        decimal: The decimal mark, if 1,234 could be read two ways.
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
        repeats: Simulations a person. Default: 10.
    """

def demo(
    task: str | Task | None = None,
    *,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
) -> Results:
    """Simulate a small study in which the groups differ, and analyse it.

    Args:
        task: helicopter, helicopter-shifting, effort, probability, bandit, reversal or restless. Default: 'helicopter'.
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
    """

def describe(
    data: Data,
    *,
    parametric: bool = False,
    primary: Sequence[str] | None = None,
    paradigm: str | None = None,
    where: Sequence[str] | None = None,
    column: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
    circular: bool = False,
    outcome_scale: Sequence[float] | None = None,
    outcome_units: str | None = None,
    confidence_scale: Sequence[float] | None = None,
    noise_sd: float | None = None,
    resolution: float | None = None,
    offered: Sequence[str] | None = None,
    missed: Sequence[str] | None = None,
    participants_file: str | PathLike[str] | pd.DataFrame | None = None,
    groups: Sequence[str] | None = None,
    covariate: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    by: Sequence[str] | None = None,
    response_after_outcome: bool = False,
    file_names: str | None = None,
    sheet: str | None = None,
    bids_task: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
) -> Results:
    """How the data were read, the model-free measures, regressions and curves, and tests.

    Args:
        data: A file or folder of trials, a DataFrame, a study from `read`, or earlier results.
        parametric: ANOVA and t-tests in place of rank tests.
        primary: A measure or parameter named beforehand; all else is exploratory.
        paradigm: The kind of task: prediction, rating, probability or choice.
        where: Keep the rows that pass every test: `where=["phase=main", "block!=1,2"]`. A column's name alone keeps those where it is filled.
        column: The column that has each role: `column={"prediction": "bucket"}`.
        scale: The response scale's ends: `scale=(0, 100)`.
        circular: The scale is a circle.
        outcome_scale: The outcomes' range, or where no and yes lie on the scale.
        outcome_units: Whether that range is in the responses' units, if the data leave it open.
        confidence_scale: The ends of the ratings of confidence.
        noise_sd: SD of outcomes round their mean.
        resolution: The step between possible responses.
        offered: An option; on every trial, if no column says.
        missed: A choice that stands for a missed trial.
        participants_file: A table of groups and covariates.
        groups: The order to show the groups in.
        covariate: A column whose effect is tested.
        exclude: A participant to leave out.
        by: Fit this column's levels apart. Several cross.
        response_after_outcome: A row's estimate follows its outcome.
        file_names: What the names say, as in {participant}_block{block}.
        sheet: The one worksheet to read.
        bids_task: The one task to read from a BIDS dataset.
        encoding: The encoding of text that is not Unicode.
        decimal: The decimal mark, if 1,234 could be read two ways.
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
    """

def fit(
    data: Data,
    model: Specs | None = None,
    *,
    latents_at: str = 'individual',
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    prior: Mapping[str, tuple[float, float] | None] | None = None,
    split: Mapping[str, str | Sequence[str]] | None = None,
    starts: int | None = None,
    hierarchical: str | None = None,
    within: str | Sequence[str] | Mapping[str, str | Sequence[str]] | None = None,
    add_model: Spec | Sequence[Spec] | None = None,
    cross_validate: bool = False,
    paradigm: str | None = None,
    where: Sequence[str] | None = None,
    column: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
    circular: bool = False,
    outcome_scale: Sequence[float] | None = None,
    outcome_units: str | None = None,
    confidence_scale: Sequence[float] | None = None,
    noise_sd: float | None = None,
    resolution: float | None = None,
    offered: Sequence[str] | None = None,
    missed: Sequence[str] | None = None,
    participants_file: str | PathLike[str] | pd.DataFrame | None = None,
    groups: Sequence[str] | None = None,
    covariate: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    by: Sequence[str] | None = None,
    response_after_outcome: bool = False,
    file_names: str | None = None,
    sheet: str | None = None,
    bids_task: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
) -> Results:
    """Fit a model, or a list of them, to every participant.

    The results have `fits`, `parameters` and `trials`, and a `comparison` if there are several
    models.

    Args:
        data: A file or folder of trials, a DataFrame, a study from `read`, or earlier results.
        model: A model's name, a `Model`, or a list of them. `get_model` gives one of them options of its own.
        latents_at: Parameters for trials.tsv: individual, pooled or normative. Default: 'individual'.
        fix: Hold parameters: `fix={"lapse": 0.1}`.
        free: Free a parameter that is usually fixed.
        bound: Other bounds: `bound={"motor_noise": (0.1, 20)}`.
        prior: A Gaussian prior, by its mean and SD: `prior={"lapse": (0.1, 0.2)}`. None in their place removes one.
        split: A value for each level of a column: `split={"learning_rate": "drug"}`. A list crosses two columns.
        starts: Starting points a person.
        hierarchical: Pool participants, by EM ("em") or by sampling ("nuts").
        within: In a hierarchical fit, a column that moves every parameter within people, `within="drug"`, or only some: `within={"learning_rate": "drug"}`.
        add_model: A model beside the defaults.
        cross_validate: Also compare the models by held-out likelihood.
        paradigm: The kind of task: prediction, rating, probability or choice.
        where: Keep the rows that pass every test: `where=["phase=main", "block!=1,2"]`. A column's name alone keeps those where it is filled.
        column: The column that has each role: `column={"prediction": "bucket"}`.
        scale: The response scale's ends: `scale=(0, 100)`.
        circular: The scale is a circle.
        outcome_scale: The outcomes' range, or where no and yes lie on the scale.
        outcome_units: Whether that range is in the responses' units, if the data leave it open.
        confidence_scale: The ends of the ratings of confidence.
        noise_sd: SD of outcomes round their mean.
        resolution: The step between possible responses.
        offered: An option; on every trial, if no column says.
        missed: A choice that stands for a missed trial.
        participants_file: A table of groups and covariates.
        groups: The order to show the groups in.
        covariate: A column whose effect is tested.
        exclude: A participant to leave out.
        by: Fit this column's levels apart. Several cross.
        response_after_outcome: A row's estimate follows its outcome.
        file_names: What the names say, as in {participant}_block{block}.
        sheet: The one worksheet to read.
        bids_task: The one task to read from a BIDS dataset.
        encoding: The encoding of text that is not Unicode.
        decimal: The decimal mark, if 1,234 could be read two ways.
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
    """

def power(
    task: str | Task | None = None,
    model: Spec | None = None,
    *,
    effect: Mapping[str, tuple[float, float]],
    set: Mapping[str, float] | None = None,
    schedule: str | Path | pd.DataFrame | None = None,
    factor: Mapping[str, Sequence[str]] | None = None,
    correlation: float | None = None,
    confidence_scale: Sequence[float] | None = None,
    parametric: bool = False,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    prior: Mapping[str, tuple[float, float] | None] | None = None,
    starts: int | None = None,
    hierarchical: str | None = None,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
    participants: int | Sequence[int] = (20, 40, 80),
    trials: int | Sequence[int] | None = None,
    ages: tuple[float, float] | None = None,
    interaction: str | None = None,
    sd: float | None = None,
    pilot: str | Path | Results | None = None,
    studies: int = 100,
    alpha: float = 0.05,
) -> Results:
    """Simulate, fit and test whole studies, and count how many find the effect.

    `effect={"learning_rate": (0.4, 0.5)}` gives two groups' means, and `participants` a group's
    size. With `ages=(8, 18)` the mean instead changes linearly over those ages, in one group.
    With `factor={"drug": ["placebo", "active"]}` it changes within people, between those levels.
    People vary round their mean by `sd`, else as in the `pilot`, else as in a realistic population.
    With a pilot and no task, the studies replay the pilot's own trials.

    Args:
        task: helicopter, helicopter-shifting, effort, probability, bandit, reversal or restless. By default the pilot's, or helicopter.
        model: By default the pilot's, or the task's usual model.
        effect: A parameter's means in two groups, or at the first factor's levels: `effect={"learning_rate": (0.4, 0.5)}`.
        set: Simulate everyone with these values: `set={"learning_rate": 0.3}`.
        schedule: The effort task's points and thresholds.
        factor: Everyone does the task at each level: `factor={"drug": ["placebo", "active"]}`. Several cross.
        correlation: Of a person's true values in two conditions; by default 0.7.
        confidence_scale: For a model with +confidence; by default (0, 100).
        parametric: ANOVA and t-tests in place of rank tests.
        fix: Hold parameters: `fix={"lapse": 0.1}`.
        free: Free a parameter that is usually fixed.
        bound: Other bounds: `bound={"motor_noise": (0.1, 20)}`.
        prior: A Gaussian prior, by its mean and SD: `prior={"lapse": (0.1, 0.2)}`. None in their place removes one.
        starts: Starting points a person.
        hierarchical: Pool participants, by EM ("em") or by sampling ("nuts").
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
        participants: Sizes of a group. Default: (20, 40, 80).
        trials: A person; by default the task's.
        ages: Test a slope: the effect's means are those at two ages, `ages=(8, 18)`.
        interaction: Test the first factor's interaction with this one, or with group.
        sd: The parameter's SD between people.
        pilot: Draw people like those fitted here.
        studies: Simulated studies. Default: 100.
        alpha: The test's level. Default: 0.05.
    """

def read(
    source: str | PathLike[str] | pd.DataFrame | Study | HoldsStudy,
    *,
    paradigm: str | None = None,
    where: Sequence[str] | None = None,
    column: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
    circular: bool = False,
    outcome_scale: Sequence[float] | None = None,
    outcome_units: str | None = None,
    confidence_scale: Sequence[float] | None = None,
    noise_sd: float | None = None,
    resolution: float | None = None,
    offered: Sequence[str] | None = None,
    missed: Sequence[str] | None = None,
    participants_file: str | PathLike[str] | pd.DataFrame | None = None,
    groups: Sequence[str] | None = None,
    covariate: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    by: Sequence[str] | None = None,
    response_after_outcome: bool = False,
    file_names: str | None = None,
    sheet: str | None = None,
    bids_task: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Study:
    """Read trials from a file, a folder, a BIDS dataset or a DataFrame.

    >>> trials = pd.DataFrame({"id": "007", "prediction": [4, 5, 3], "outcome": [6, 2, 3]})
    >>> read(trials, column={"participant": "id"}, scale=(1, 7)).transitions["update"].tolist()
    [1.0, -2.0, nan]

    Args:
        source: A file or folder of trials, a DataFrame, a study, or earlier results.
        paradigm: The kind of task: prediction, rating, probability or choice.
        where: Keep the rows that pass every test: `where=["phase=main", "block!=1,2"]`. A column's name alone keeps those where it is filled.
        column: The column that has each role: `column={"prediction": "bucket"}`.
        scale: The response scale's ends: `scale=(0, 100)`.
        circular: The scale is a circle.
        outcome_scale: The outcomes' range, or where no and yes lie on the scale.
        outcome_units: Whether that range is in the responses' units, if the data leave it open.
        confidence_scale: The ends of the ratings of confidence.
        noise_sd: SD of outcomes round their mean.
        resolution: The step between possible responses.
        offered: An option; on every trial, if no column says.
        missed: A choice that stands for a missed trial.
        participants_file: A table of groups and covariates.
        groups: The order to show the groups in.
        covariate: A column whose effect is tested.
        exclude: A participant to leave out.
        by: Fit this column's levels apart. Several cross.
        response_after_outcome: A row's estimate follows its outcome.
        file_names: What the names say, as in {participant}_block{block}.
        sheet: The one worksheet to read.
        bids_task: The one task to read from a BIDS dataset.
        encoding: The encoding of text that is not Unicode.
        decimal: The decimal mark, if 1,234 could be read two ways.
    """

def recover(
    data: Data,
    model: Specs | None = None,
    *,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    prior: Mapping[str, tuple[float, float] | None] | None = None,
    split: Mapping[str, str | Sequence[str]] | None = None,
    starts: int | None = None,
    hierarchical: str | None = None,
    within: str | Sequence[str] | Mapping[str, str | Sequence[str]] | None = None,
    add_model: Spec | Sequence[Spec] | None = None,
    cross_validate: bool = False,
    paradigm: str | None = None,
    where: Sequence[str] | None = None,
    column: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
    circular: bool = False,
    outcome_scale: Sequence[float] | None = None,
    outcome_units: str | None = None,
    confidence_scale: Sequence[float] | None = None,
    noise_sd: float | None = None,
    resolution: float | None = None,
    offered: Sequence[str] | None = None,
    missed: Sequence[str] | None = None,
    participants_file: str | PathLike[str] | pd.DataFrame | None = None,
    groups: Sequence[str] | None = None,
    covariate: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    by: Sequence[str] | None = None,
    response_after_outcome: bool = False,
    file_names: str | None = None,
    sheet: str | None = None,
    bids_task: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
    recovery: int | None = None,
) -> Results:
    """Simulate people like the fitted ones on the study's own trials, and fit them again.

    Given the results of `fit` or `analyze` and no model, it starts from their fits.

    Args:
        data: A file or folder of trials, a DataFrame, a study from `read`, or earlier results.
        model: A model's name, a `Model`, or a list of them. `get_model` gives one of them options of its own.
        fix: Hold parameters: `fix={"lapse": 0.1}`.
        free: Free a parameter that is usually fixed.
        bound: Other bounds: `bound={"motor_noise": (0.1, 20)}`.
        prior: A Gaussian prior, by its mean and SD: `prior={"lapse": (0.1, 0.2)}`. None in their place removes one.
        split: A value for each level of a column: `split={"learning_rate": "drug"}`. A list crosses two columns.
        starts: Starting points a person.
        hierarchical: Pool participants, by EM ("em") or by sampling ("nuts").
        within: In a hierarchical fit, a column that moves every parameter within people, `within="drug"`, or only some: `within={"learning_rate": "drug"}`.
        add_model: A model beside the defaults.
        cross_validate: Also compare the models by held-out likelihood.
        paradigm: The kind of task: prediction, rating, probability or choice.
        where: Keep the rows that pass every test: `where=["phase=main", "block!=1,2"]`. A column's name alone keeps those where it is filled.
        column: The column that has each role: `column={"prediction": "bucket"}`.
        scale: The response scale's ends: `scale=(0, 100)`.
        circular: The scale is a circle.
        outcome_scale: The outcomes' range, or where no and yes lie on the scale.
        outcome_units: Whether that range is in the responses' units, if the data leave it open.
        confidence_scale: The ends of the ratings of confidence.
        noise_sd: SD of outcomes round their mean.
        resolution: The step between possible responses.
        offered: An option; on every trial, if no column says.
        missed: A choice that stands for a missed trial.
        participants_file: A table of groups and covariates.
        groups: The order to show the groups in.
        covariate: A column whose effect is tested.
        exclude: A participant to leave out.
        by: Fit this column's levels apart. Several cross.
        response_after_outcome: A row's estimate follows its outcome.
        file_names: What the names say, as in {participant}_block{block}.
        sheet: The one worksheet to read.
        bids_task: The one task to read from a BIDS dataset.
        encoding: The encoding of text that is not Unicode.
        decimal: The decimal mark, if 1,234 could be read two ways.
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
        recovery: People a model (50; 200 for the best).
    """

def replicate(
    paper: str,
    path: str | Path,
    *,
    starts: int | None = None,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
) -> Replication:
    """Redo `bruckner2020` or `habicht2022` on a clone of the authors' repository.

    `results.claims` has each printed number beside ours, and `results.save(folder)` also writes
    the report.

    Args:
        paper: bruckner2020 or habicht2022.
        path: A clone of the authors' repository.
        starts: Starting points a person.
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
    """

def simulate(
    task: str | Task | None = None,
    model: Spec | None = None,
    participants: int | None = None,
    *,
    set: Mapping[str, float] | None = None,
    schedule: str | Path | pd.DataFrame | None = None,
    factor: Mapping[str, Sequence[str]] | None = None,
    correlation: float | None = None,
    confidence_scale: Sequence[float] | None = None,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    prior: Mapping[str, tuple[float, float] | None] | None = None,
    split: Mapping[str, str | Sequence[str]] | None = None,
    seed: int = 0,
    scheduler: Any | None = None,
    progress: bool | Literal['notebook'] = 'notebook',
    checkpoint: str | Path | None = None,
    trials: int | None = None,
    groups: Mapping[str, Mapping[str, float]] | None = None,
    shift: Sequence[tuple[str, float, Mapping[str, str]]] | None = None,
) -> Results:
    """A simulated study: `data`, `true_parameters`, and `study` for the other calls to take.

    `set` gives everyone one value of a parameter; the rest are drawn from realistic ranges.
    `groups` gives each group's mean of some parameters, round which its `participants` vary:
    `{"young": {"learning_rate": 0.3}, "old": {"learning_rate": 0.5}}`.
    With `factor={"drug": ["placebo", "active"]}` everyone does the task at each level, and
    `shift=[("learning_rate", 0.15, {"drug": "active"})]` plants an effect.

    Args:
        task: helicopter, helicopter-shifting, effort, probability, bandit, reversal or restless. Default: 'helicopter'.
        model: By default the task's usual model.
        participants: How many. Default: 30.
        set: Simulate everyone with these values: `set={"learning_rate": 0.3}`.
        schedule: The effort task's points and thresholds.
        factor: Everyone does the task at each level: `factor={"drug": ["placebo", "active"]}`. Several cross.
        correlation: Of a person's true values in two conditions; by default 0.7.
        confidence_scale: For a model with +confidence; by default (0, 100).
        fix: Hold parameters: `fix={"lapse": 0.1}`.
        free: Free a parameter that is usually fixed.
        bound: Other bounds: `bound={"motor_noise": (0.1, 20)}`.
        prior: A Gaussian prior, by its mean and SD: `prior={"lapse": (0.1, 0.2)}`. None in their place removes one.
        split: A value for each level of a column: `split={"learning_rate": "drug"}`. A list crosses two columns.
        seed: Seed of all draws. Default: 0.
        scheduler: Fit on this Dask cluster.
        progress: Show progress: True, False, or in a notebook only. Default: 'notebook'.
        checkpoint: A folder for finished fits, from which a run goes on.
        trials: A person; by default the task's own.
        groups: Each group's means of some parameters.
        shift: Add to a parameter's mean at some levels: `shift=[("learning_rate", 0.15, {"drug": "active"})]`.
    """
