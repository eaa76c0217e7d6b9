"""The result tables, and the facts that every part of the report takes from them."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from deltarule.analysis.comparison import rival_model
from deltarule.analysis.measures import over_conditions
from deltarule.analysis.primary import is_overall, mark_with_effects
from deltarule.analysis.recovery import mark_recovery, too_alike
from deltarule.analysis.significance import ALPHA
from deltarule.models.model import split_levels
from deltarule.paradigms import PARADIGMS, Measure, Paradigm, Regression
from deltarule.study import ALL, Scale, Study

CRITERIA = {"summed_bic": "summed BIC", "integrated_bic": "integrated BIC"}


@dataclass(frozen=True, eq=False)
class Contents:
    tables: Mapping[str, pd.DataFrame]
    run: Mapping[str, Any]
    _worked_out: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def once[Result](self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """`work(self, *arguments)`, which is kept for whoever asks next."""
        if (key := (work, arguments)) not in self._worked_out:
            self._worked_out[key] = work(self, *arguments)
        return self._worked_out[key]

    def table(self, name: str, **where: Any) -> pd.DataFrame:
        """The rows with the given values; empty if the table is absent.

        Of a model that did not converge, only the declaration and the diagnostics are ever given.
        """
        table = self.tables.get(name, pd.DataFrame())
        withheld = self.run.get("unconverged")
        if withheld and "model" in table and name not in ("models", "diagnostics"):
            table = table[~table["model"].isin(withheld)]
        for column, value in where.items():
            if len(table):
                table = table[table[column] == value]
        return table

    def others(self, name: str, column: str, value: str) -> pd.DataFrame:
        """The rows without the given value."""
        table = self.table(name)
        return table[table[column] != value] if len(table) else table

    @property
    def model(self) -> str:
        """The model whose parameters are shown."""
        return self.run.get("tested_model") or self.run.get("best_model") or ""

    def original(self, model: str) -> str:
        """The model of which this is a variant, or else itself."""
        return self.run.get("variants", {}).get(model, {}).get("original", model)

    @property
    def groups(self) -> list[str]:
        return list(self.run.get("groups") or [ALL])

    @property
    def overrides(self) -> Mapping[str, float]:
        """The parameters that a "what if" set in its simulations."""
        return self.run.get("options", {}).get("set") or {}

    @property
    def primary(self) -> list[str]:
        """The hypotheses that were named beforehand."""
        return self.run.get("options", {}).get("primary") or []

    def method(self, procedure: str) -> str:
        """The run's own sentence on a procedure, if it used that."""
        return self.run.get("methods", {}).get(procedure, "")

    @property
    def paradigm(self) -> Paradigm:
        return PARADIGMS[self.run["paradigm"]]

    @cached_property
    def study(self) -> Study:
        """Enough of it for the paradigm to describe."""
        ends = self.run.get("scale")
        scale: Any = ends and Scale(**ends, resolution=self.run["resolution"])
        return Study(
            self.table("data"), scale, by=self.run.get("by"), paradigm=self.run["paradigm"]
        )

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """The declarations of the measures, by name."""
        return {each.name: each for paradigm in self._paradigms for each in paradigm.measures}

    def unit(self, measure: str) -> str:
        return self.measures[measure].unit if measure in self.measures else ""

    @cached_property
    def weights(self) -> dict[str, tuple[Regression, str]]:
        """For each regression weight, its regression and its term."""
        return {name: of for paradigm in self._paradigms for name, of in paradigm.weights.items()}

    @property
    def _paradigms(self) -> list[Paradigm]:
        """The run's own comes last, and prevails. Saved results may hold another's measures."""
        return sorted(PARADIGMS.values(), key=lambda each: each.name == self.run.get("paradigm"))

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The comparison for everyone, best model first; empty unless there are several."""
        everyone = self.table("comparison", group=ALL)
        return (
            everyone.sort_values("difference", kind="stable") if len(everyone) > 1 else everyone[:0]
        )

    @property
    def criterion(self) -> str:
        return CRITERIA[self.ranking["criterion"].iloc[0]]

    @cached_property
    def contested(self) -> tuple[str, ...]:
        """If no model wins, the first by the summed criterion and the first by random effects."""
        rival = len(self.ranking) and rival_model(self.ranking)
        return (self.ranking["model"].iloc[0], rival) if rival else ()

    @property
    def leading_models(self) -> list[str]:
        """Those that the report answers for: the tested one, the best, and any that contests it."""
        names = [self.model, self.run.get("best_model"), *self.contested]
        return list(dict.fromkeys(filter(None, names)))

    @cached_property
    def contenders(self) -> list[Contents]:
        """These results and, if no model wins, the same with each other contender shown."""
        tables = {name: table for name, table in self.tables.items() if name != "diagnostics"}
        runs = ({**self.run, "tested_model": name, "runner_up": None} for name in self.contested)
        return [self, *(Contents(tables, run) for run in runs if run["tested_model"] != self.model)]

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """The shown model's parameters, in the form of the measures."""
        names = {"parameter": "measure", "estimate": "value"}
        return self.table("parameters", model=self.model).rename(columns=names)

    @cached_property
    def averages(self) -> pd.DataFrame:
        """Each person's mean over the conditions, of the parameters that were tested on that."""
        tests = self.tests(self.model).reindex(columns=["question", "measure", "condition"])
        is_between = tests["question"].isin(["groups", "covariate"]) & (tests["condition"] == ALL)
        if not (self.model and is_between.any()):
            return pd.DataFrame(columns=["measure"])
        splits = self.run.get("splits", {}).get(self.model, {})
        origins = {n: of for of in splits for n in split_levels(self.study, of, splits[of]).index}
        means = over_conditions(self.estimates, origins)
        return means[means["measure"].isin(tests.loc[is_between, "measure"])]

    @cached_property
    def effects(self) -> pd.DataFrame:
        """The population effects of groups and covariates, with `primary` and `p_adjusted`."""
        rows = self.table("population", model=self.model)
        if rows.empty:
            return rows
        return mark_with_effects(self.table("tests"), rows, self.primary)[1]

    @property
    def reliability(self) -> pd.DataFrame:
        """That of the measures, and of the shown model's parameters."""
        rows = self.table("reliability").fillna({"model": ""})
        return rows[rows["model"].isin(["", self.model])] if len(rows) else rows

    def tests(self, model: str = "", *, weights: bool = False) -> pd.DataFrame:
        """The tests of a model's parameters or, with none, of the measures or regression weights.

        `found` is the verdict, and `overall` marks a test of everyone rather than of some groups.
        A model that was tested for an asymmetry alone has none here.
        """
        return self.once(Contents._marked_tests, model, weights).copy(deep=False)

    def _marked_tests(self, model: str, weights: bool) -> pd.DataFrame:
        tests = self.table("tests")
        aside = [a["model"] for a in self.run.get("asymmetries", ()) if a["contrasts_alone"]]
        if tests.empty or model in aside or (model and self.run.get("hierarchical")):
            marks = dict.fromkeys(["found", "overall", "primary"], bool)
            return pd.DataFrame(columns=["question", "measure", *marks]).astype(marks)
        tests = tests.fillna({"model": "", "term": ""}).astype({"term": str})
        is_weight = tests["measure"].isin(self.weights)
        tests = tests[(tests["model"] == model) & (is_weight == weights)]
        return tests.assign(found=tests["p_adjusted"] < ALPHA, overall=is_overall(tests))

    @cached_property
    def poorly_recovered(self) -> set[tuple[str, str]]:
        """The model and name of each parameter or contrast that is measured poorly.

        One in which people are merely alike can still show an effect of group or condition.
        """
        if (rows := self.table("recovery")).empty:
            return set()
        rows = rows.assign(recovers=rows["recovers"].astype(bool) | too_alike(rows))
        poor = rows.loc[~rows["recovers"], ["model", "parameter"]].to_numpy().tolist()
        if "recovers" in (tests := self.table("tests")):
            excused = mark_recovery(tests, rows)["recovers"].fillna(False)
            tests = tests[tests["recovers"].eq(False).fillna(False) & ~excused]
            poor += tests[["model", "measure"]].to_numpy().tolist()
        return set(map(tuple, poor))
