"""Figures of per-participant values: measures, regression weights and parameters alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from deltarule.analysis.group_tests import contrasts_in
from deltarule.analysis.measures import per_person
from deltarule.paradigms.strata import block_conditions
from deltarule.report.contents import Contents
from deltarule.report.drawing import Panel, colours, draw
from deltarule.report.page import Figure
from deltarule.report.panels import points_by_group, points_by_level, scatter
from deltarule.study import ALL
from deltarule.wording import in_words, p_value, spaced, when

MOST_LEVELS = 12
POOR_RECOVERY = " † The parameter is poorly recovered."
POINTS = "Points are participants; bars show medians and quartiles."


@dataclass(frozen=True, eq=False)
class Values:
    """A long table and its tests. `name` is the figures' stem, and `subject` opens the captions."""

    contents: Contents
    name: str
    subject: str
    long: pd.DataFrame
    tests: pd.DataFrame
    model: str = ""

    @cached_property
    def people(self) -> pd.DataFrame:
        """A value a person for each measure, and for each contrast of two that was tested."""
        people = per_person(self.long)
        each = {
            name: rows.set_index(["condition", "group", "participant"])["value"]
            for name, rows in people.groupby("measure")
        }
        differences = [
            (each[first] - each[second]).dropna().reset_index().assign(measure=name)
            for name, (first, second) in contrasts_in(self.tests).items()
        ]
        averages = self.contents.averages
        tested = [averages] * (len(averages) > 0 and self.model == self.contents.model)
        return pd.concat([*tested, people, *differences], ignore_index=True)

    def label(self, measure: str) -> str:
        return measure + when((self.model, measure) in self.contents.poorly_recovered, " †")

    @property
    def footnote(self) -> str:
        names = self.long["measure"].unique()
        return when(any(self.label(name) != name for name in names), POOR_RECOVERY)

    def figures(self) -> Iterator[Figure]:
        if self.people["participant"].nunique() < 2:
            return
        overall = self.people[self.people["condition"] == ALL]
        by_condition = self.people[self.people["condition"] != ALL]
        if len(overall):
            yield self._by_group(overall)
        if len(by_condition):
            yield self._by_level(by_condition, "condition")
        if self.long["session"].nunique() > 1:
            sessions = per_person(self.long, "session")
            yield self._by_level(sessions[sessions["condition"] == self._main_condition], "session")
        for place, covariate in enumerate(self.contents.run.get("covariates", ()), 1):
            if (self.tests["question"] == "covariate").any():
                yield self._by_covariate(covariate, place)

    @property
    def _main_condition(self) -> str:
        return self.long["condition"].iloc[0]

    @property
    def _colours(self) -> dict[str, str]:
        return colours(self.contents.groups)

    def _by_group(self, people: pd.DataFrame) -> Figure:
        asked = self.tests["question"].isin(["baseline", "contrast"])
        against_zero, panels = set(self.tests.loc[asked, "measure"]), []
        for measure, rows in people.groupby("measure", sort=False):
            samples = {g: rows.loc[rows["group"] == g, "value"] for g in self.contents.groups}
            panels.append(
                points_by_group(
                    samples,
                    *self._titles(measure),
                    note=self._p(measure=measure, question="groups", condition=ALL),
                    reference=0 if measure in against_zero else None,
                )
            )
        grouped = len(self.contents.groups) > 1
        tested = (self.tests["question"] == "groups").any()
        caption = f"{self.subject}{when(grouped, ' by group')}. {POINTS}"
        is_averaged = self.model and len(self.contents.averages)
        caption += when(is_averaged, " A value that differs by condition is averaged over those.")
        caption += when(tested, " The p values test the groups, after Holm's correction.")
        return self._draw("", caption, panels, legend=False)

    def _by_level(self, people: pd.DataFrame, factor: str) -> Figure:
        levels = people[factor].unique()
        by_block = set(levels) <= set(block_conditions(self.contents.study).values())
        panels = [
            points_by_level(
                rows[rows[factor].isin(levels[:MOST_LEVELS])].rename(columns={factor: "level"}),
                self._colours,
                *self._titles(measure),
                xlabel=when(factor == "session", "Session"),
            )
            for measure, rows in people.groupby("measure", sort=False)
        ]
        caption = f"{self.subject} by {'block' if by_block else factor}"
        caption += when(factor == "session", self._in_condition) + f". {POINTS}"
        caption += when(len(levels) > MOST_LEVELS, f" The first {MOST_LEVELS} levels are shown.")
        return self._draw(f"_by_{factor}", caption, panels, levels=len(levels))

    def _by_covariate(self, covariate: str, place: int) -> Figure:
        sessions = self.contents.table("data").drop_duplicates(["participant", "session"])
        of_person = sessions.groupby("participant")[covariate].mean()
        people = self.people[self.people["condition"] == self._main_condition]
        about = {"question": "covariate", "term": covariate, "condition": self._main_condition}
        panels = []
        for measure, rows in people.groupby("measure", sort=False):
            title, ylabel = self._titles(measure)
            panels.append(
                scatter(
                    rows["participant"].map(of_person),
                    rows["value"],
                    title,
                    covariate,
                    ylabel,
                    groups=rows["group"],
                    colour=self._colours,
                    note=self._p(measure=measure, groups=ALL, **about),
                )
            )
        caption = (
            f"{self.subject} against {covariate}{self._in_condition}. Points are participants. "
            "The p values test the slope given the group, after Holm's correction."
        )
        return self._draw(f"_by_covariate_{place}", caption, panels)

    @property
    def _in_condition(self) -> str:
        return when(self._main_condition != ALL, f", in {self._main_condition}")

    def _titles(self, measure: str) -> tuple[str, str]:
        if measure in self.contents.weights:
            regression, term = self.contents.weights[measure]
            return spaced(term.replace("*", "×")), f"Weight on {in_words(regression.response)}"
        unit = "Estimate" if self.model else self.contents.unit(measure)
        return spaced(self.label(measure)), unit

    def _p(self, **where: str) -> str:
        rows = self.tests
        for column, value in where.items():
            rows = rows[rows[column] == value] if len(rows) else rows
        return p_value(rows["p_adjusted"].iloc[0], "corrected p") if len(rows) else ""

    def _draw(
        self, suffix: str, caption: str, panels: list[Panel], legend: bool = True, levels: int = 1
    ) -> Figure:
        is_crowded = levels > 3 or levels * len(self.contents.groups) > 6
        columns = 2 if len(panels) in (1, 2, 4) or is_crowded else 3
        key = self._colours if legend and len(self._colours) > 1 else None
        return draw(
            self.name + suffix, caption + self.footnote, panels, columns=columns, legend=key
        )
