"""What a paradigm declares. The analyses and the report read these, and guess nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deltarule.paradigms.strata import Strata
from deltarule.paradigms.task import Task
from deltarule.study import Study

Variables = Callable[[Study], Mapping[str, ArrayLike]]
"""Gives named variables, each with a value for every row of the study."""

Payoffs = Callable[[int, str], np.ndarray]
"""From a seed and a purpose, what each option on offer pays, as rows by slots."""

CURVES = "curves"
"""The table that curves share. Its columns `curve` and `x` say which, and where on it."""


@dataclass(frozen=True)
class Measure:
    """A model-free number for each participant."""

    name: str
    meaning: str
    unit: str
    compute: Callable[[Study, Strata], np.ndarray]
    """A value a stratum, NaN where it is undefined. A measure that nobody has is left out."""
    _: KW_ONLY
    null: float | None = None
    """The value that means no effect, against which it is tested."""
    needs: tuple[str, ...] = ()
    """The numeric columns without which a study does not have it."""
    given: Callable[[Study], bool] = lambda study: True
    """Any further condition for a study to have it."""
    simulated: bool = True
    """Whether a simulation can change it, so that it can check a model."""
    by_block: bool = False


@dataclass(frozen=True)
class Regression:
    """A regression for each participant, in the terms of `analysis.regression.regress`."""

    response: str
    terms: tuple[str, ...]
    sentence: str
    """What the report says of it. Regressions may share one."""
    _: KW_ONLY
    needs: tuple[str, ...] = ()
    given: Callable[[Study], bool] = lambda study: True
    """Any further condition for a study to have it."""
    variables: Variables = lambda study: {}
    latents_of: str | None = None
    """A model whose latent variables, at its normative parameters, are variables too."""
    standardize: tuple[str, ...] = ()
    across_blocks: bool = False
    estimate: Callable[[Study, Strata], np.ndarray] | None = None
    """In place of least squares: the weights, as terms by strata."""


def weight_name(response: str, term: str) -> str:
    return f"{response} ~ {term}"


@dataclass(frozen=True, kw_only=True)
class Curve:
    """The mean of the variable `y` in bins of the variable `x`, observed and simulated."""

    name: str
    x: str
    y: str
    xlabel: str
    ylabel: str
    caption: str
    edges: Callable[[Study], np.ndarray] | None = None
    """Between the bins. Without them, each value of `x` is a bin."""
    weight: str | None = None
    """The variable by which a person's trials in a bin are weighted."""
    variables: Variables = lambda study: {}
    """Any that the paradigm does not have."""
    diagonal: bool = False
    """Whether to draw y = x for reference."""
    table: str = CURVES
    """A table of its own has no `curve` column, and names the column of `x` after it."""


@dataclass(frozen=True, kw_only=True)
class View:
    """What the report draws of a participant, trial by trial."""

    ylabel: str
    low: float
    high: float
    series: Sequence[tuple[str, Literal["truth", "outcome", "model", "response"], ArrayLike]]
    """Each one's label, how it is drawn, and its value on every row of the study."""
    about_model: str
    """What the model's series are, with places for its `{model}` and `{parameters}`."""
    circular: bool = False
    levels: tuple[str, ...] = ()
    """Names for evenly spaced heights from `low` to `high`, in place of numbers."""
    below: Mapping[str, ArrayLike] | None = None
    """What a lower panel can show, if not the learner's own latent variables."""


@dataclass(frozen=True, kw_only=True)
class Paradigm:
    """A kind of task. Its roles, which reading needs, are in `study.paradigms`."""

    name: str
    observation: str
    """What its usual models score."""
    default_models: Callable[[Study], list[str]]
    tasks: tuple[Task, ...]
    example_task: Task
    """The one on which `check_model` tries a model that scores this `observation`."""
    variables: Variables
    """What regressions and curves may name, besides the study's columns."""
    measures: tuple[Measure, ...]
    regressions: tuple[Regression, ...]
    curves: tuple[Curve, ...]
    inattentive: Callable[[Study], Sequence[str]]
    """The participants who hardly followed the task."""
    inattention: str
    """What they did, to follow "3 participants"."""
    setting: Callable[[Study], str]
    """What the trials hold, to follow "400 trials:"."""
    view: Callable[[Study, pd.DataFrame, bool], View]
    """Given a model's latent variables, if any, and whether what it scores follows the outcome."""
    payoffs: Callable[[Study], Payoffs] | None = None
    """How a simulated response earns its outcome.

    With None, outcomes do not depend on the response, and the recorded ones are replayed.
    """
    earning: str = ""
    """The same, for a methods section."""
    drawn_outcomes: Callable[[Study], str] = lambda study: ""
    """How the payoffs that a study does not hold are made up, if it lacks any."""
    measures_rules: str = ""
    """What the measures' meanings take for granted."""
    measures_note: str = ""
    """What a reader of the measures should know."""

    @property
    def weights(self) -> dict[str, tuple[Regression, str]]:
        """For the name of each default regression weight, its regression and its term."""
        return {weight_name(r.response, t): (r, t) for r in self.regressions for t in r.terms}

    @property
    def nulls(self) -> dict[str, float]:
        """The value that means no effect, for each measure that has one and each weight."""
        declared = {each.name: each.null for each in self.measures if each.null is not None}
        return declared | dict.fromkeys(self.weights, 0.0)
