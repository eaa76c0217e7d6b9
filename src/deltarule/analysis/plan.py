"""A planned study: its design, its people, and the effect that it is to find."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from deltarule.analysis.agents import clone_participants
from deltarule.analysis.factor_tests import GROUP
from deltarule.errors import InputError
from deltarule.inference import draw_values
from deltarule.inference.draws import draw_normal, draw_round
from deltarule.inference.factorial import Factors, in_every_cell
from deltarule.models import Model
from deltarule.paradigms.task import Schedule, Task
from deltarule.streams import stream
from deltarule.study import ALL, UNIT, Study
from deltarule.study.design import term_name
from deltarule.wording import when

GROUPS = ("A", "B")
FEWEST_DEGREES_OF_FREEDOM = 2


@dataclass(frozen=True)
class Pilot:
    """An earlier study's fits, as the population and the task of a planned one."""

    study: Study
    parameters: pd.DataFrame
    hierarchical: bool
    name: str = "the pilot's own trials"

    @property
    def estimates(self) -> pd.DataFrame:
        return self.parameters.pivot(index=UNIT, columns="parameter", values="estimate")

    def design(self, labels: list[str], groups: list[str], trials: int | None, seed: int) -> Study:
        """Gives new people the pilot's sequences, cut or repeated to a length."""
        trials = trials or int(self.study.data.groupby(["participant", "session"]).size().median())
        clones = clone_participants(
            self.study, len(labels), seed=seed, purpose=labels[0], trials=trials
        )
        participant, group = (pd.array(each, "str").repeat(trials) for each in (labels, groups))
        return replace(clones, data=clones.data.assign(participant=participant, group=group))

    def spread(self, name: str) -> float:
        """The SD of a parameter's estimates within the pilot's groups."""
        rows = self.parameters[self.parameters["parameter"] == name]
        cells = rows.groupby(["group", "session", "condition"])["estimate"]
        freedom = len(rows) - cells.ngroups
        squares = ((rows["estimate"] - cells.transform("mean")) ** 2).sum()
        if freedom < FEWEST_DEGREES_OF_FREEDOM or not squares:
            raise InputError(f"The pilot does not show how much {name} varies. Pass --sd.")
        # Shrunken estimates vary less than the people do, by their posterior variance.
        hidden = (rows["standard_error"] ** 2).mean() if self.hierarchical else 0
        return float(np.sqrt(squares / freedom + hidden))

    def lend_values(self, values: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Give each person the estimates of one of the pilot's, drawn with replacement."""
        person, people = pd.factorize(values["participant"])
        lent = self.estimates.sample(len(people), replace=True, random_state=rng).iloc[person]
        values = values.copy()
        values.update(lent.set_axis(values.index))
        return values


@dataclass(frozen=True)
class Plan:
    """A planned study, and the effect that it is to find."""

    model: Model
    parameter: str
    effect: tuple[float, float]
    """The parameter's mean in the two groups, or at the ends of `ages` or of the first factor."""
    task: Task | Pilot
    pilot: Pilot | None
    overrides: Mapping[str, float]
    alpha: float
    sd: float | None = None
    ages: tuple[float, float] | None = None
    schedule: Schedule | None = None
    parametric: bool | None = None
    factors: Factors = field(default_factory=dict)
    interaction: str | None = None
    """A second factor, or the group, at whose first level the first factor does nothing."""
    correlation: float = 0

    @property
    def groups(self) -> tuple[str, ...]:
        is_one = self.ages or (self.factors and self.interaction != GROUP)
        return (ALL,) if is_one else GROUPS

    @property
    def term(self) -> dict[str, list[str]]:
        """The factors whose main effect or interaction is tested, with their levels."""
        known = {**self.factors, GROUP: GROUPS}
        names = filter(None, [*list(self.factors)[:1], self.interaction])
        return {name: list(known[name]) for name in names}

    def design(self, labels: list[str], groups: list[str], trials: int | None, seed: int) -> Study:
        def one_run(labels: list[str], groups: list[str]) -> Study:
            if isinstance(task := self.task, Pilot):
                return task.design(labels, groups, trials, seed)
            return task.design(
                labels, seed=seed, trials=trials, groups=groups, schedule=self.schedule
            )

        return in_every_cell(one_run, labels, groups, self.factors, seed)

    def draw(self, study: Study, means: np.ndarray, seed: int) -> pd.DataFrame:
        """Each unit's values, given its expected value of the parameter."""
        name, sd = self.parameter, self.sd
        values = draw_values(
            study, self.model, seed=seed, means={name: means}, correlation=self.correlation
        )
        rng = stream(seed, values["participant"].iloc[0], "planned population")
        if self.pilot:
            values, sd = self.pilot.lend_values(values, rng), sd or self.pilot.spread(name)
        if sd:
            parameter = self.model.parameters_on(study.scale)[name]
            normal = draw_normal(values, 1, self.correlation, seed, "planned effect")[:, 0]
            values[name] = draw_round(means, sd, (parameter.low, parameter.high), normal)
        return values.assign(**self.overrides)

    def describe_test(self, hierarchical: str | None) -> str:
        subject = "the slope on age" if self.ages else "the difference between the groups"
        if self.factors:
            subject = (
                f"the {'interaction' if self.interaction else 'effect of'} {term_name(self.term)}"
            )
        if hierarchical:
            how = f"in the population model of a hierarchical fit ({hierarchical.upper()})"
        elif self.factors:
            how = "by the repeated-measures test of the estimates, fitted to each condition apart"
        elif self.ages:
            how = "by Theil-Sen regression of the individual estimates (by ranks if many are tied)"
        else:
            name = "t" if self.parametric else "Mann-Whitney"
            how = f"by a {name} test of the individual estimates"
        return f"Each study tested {subject} {how}, two-sided and uncorrected at {self.alpha:g}."

    def describe_population(self, drawn_sd: float) -> str:
        others = "drawn from the model's realistic population"
        if self.pilot:
            others = f"resampled from the pilot's {len(self.pilot.estimates)} fits"
        held = "".join(f" Everyone had {key} = {value:g}." for key, value in self.overrides.items())
        alike = f" A person's values in two conditions correlated at about {self.correlation:g}."
        return (
            f"People varied round their mean of {self.parameter} with an SD of {drawn_sd:.2g}. "
            f"Their other parameters were {others}.{held}{when(self.factors, alike)}"
        )
