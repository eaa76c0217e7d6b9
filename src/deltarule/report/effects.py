"""Which effects the opening tells, and in what order. A verdict rests on the corrected p."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from deltarule.analysis.factor_tests import FACTOR
from deltarule.analysis.primary import is_named
from deltarule.analysis.significance import ALPHA
from deltarule.report.contents import Contents
from deltarule.report.effect_sentences import effect_names, of_population, of_test
from deltarule.report.runner_up import UNSIGNED, under_runner_up
from deltarule.study import ALL
from deltarule.wording import counted, in_words, listed, p_value, sentence, when

AGAINST_A_VALUE = ["baseline", "contrast"]
"""The questions that any study asks, whatever its design."""
MOST_TOLD = 6
"""Of the effects on one kind of value. Primary ones are all told."""
ASKED = ["measure", "question", "term"]


def main_results(contents: Contents) -> list[str]:
    """The primary hypotheses or, if none was named, the effects that the design is there for."""
    of_models = [clause for view in contents.contenders for clause in _Values.of(view).main()]
    of_measures = list(_Values(contents).main())
    notes = list(_named_beforehand(contents)) if contents.primary else []
    if of_models and contents.run.get("exploratory"):
        subject = "Even the primary tests" if contents.primary else "The tests"
        notes.insert(0, _chosen_on_the_data(subject))
    if contents.primary:
        of_measures += _Values(contents, weights=True).main()
    return _sentences([*of_models, *of_measures], when(contents.primary, "Primary")) + notes


def about_behaviour(contents: Contents) -> list[str]:
    """What `main_results` leaves to be said of the measures and regression weights."""
    clauses = [*_Values(contents).further(), *_Values(contents, weights=True).further()]
    return _sentences(clauses, when(contents.primary, "Exploratory"))


def about_parameters(contents: Contents) -> list[str]:
    """What `main_results` leaves to be said of the shown model's parameters."""
    values = _Values.of(contents)
    told = _sentences(values.further(), when(contents.primary, "Exploratory"))
    if told and contents.run.get("exploratory") and not (contents.primary or any(values.main())):
        told.append(_chosen_on_the_data("The tests"))
    return told


def _sentences(clauses: Iterable[str], label: str) -> list[str]:
    return [f"{label}: {each}." if label else sentence(each) for each in clauses if each]


def _chosen_on_the_data(tests: str) -> str:
    return f"{tests} of parameters are exploratory, as the model was chosen on the same data."


def _named_beforehand(contents: Contents) -> Iterator[str]:
    tables = [contents.tests(), contents.tests(weights=True), _Values.of(contents).tests]
    named = [rows[rows["primary"]] for rows in tables if len(rows)]
    yield (
        f"Named beforehand as primary: {listed(contents.primary)}, with "
        f"{counted(sum(map(len, named)), 'test')} in one corrected family. All else is exploratory."
    )
    for name in contents.primary:
        models = {model for rows in named for model in rows.loc[is_named(rows, [name]), "model"]}
        if not models:
            yield f"There is no test of {name}: the tested model or the design does not give one."
        elif len(models) > 1:
            yield f"Both the model-free measure {name} and the parameter of that name are primary."


@dataclass(frozen=True, eq=False)
class _Values:
    """The measures, the regression weights or the shown model's parameters, told in clauses."""

    contents: Contents
    parameters: bool = False
    weights: bool = False

    @classmethod
    def of(cls, contents: Contents) -> _Values:
        return cls(contents, parameters=True)

    def main(self) -> Iterator[str]:
        if self.tests.empty:
            return
        if not self.contents.primary:
            yield from self._told(self._overall[~self._overall["question"].isin(AGAINST_A_VALUE)])
            return
        named = self.tests[self.tests["primary"]]
        yield from self._findings(named, len(named))
        if len(missed := named[~named["found"]]):
            names = listed(effect_names(missed, self._name))
            yield self._under_model(f"no effect was found for {names} ({_smallest_p(missed)})")

    def further(self) -> Iterator[str]:
        if self.tests.empty:
            return
        # Some tests ask a primary question again, of a part of the data.
        rest = self._overall[~self._overall.groupby(ASKED)["primary"].transform("any")]
        is_of_design = ~rest["question"].isin(AGAINST_A_VALUE)
        if self.weights:
            yield from self._findings(rest[is_of_design], MOST_TOLD // 2)
        else:
            yield from self._told(rest if self.contents.primary else rest[~is_of_design])

    @cached_property
    def tests(self) -> pd.DataFrame:
        """For a hierarchical fit, the effects in its population."""
        if not self.parameters:
            return self.contents.tests(weights=self.weights)
        if len(effects := self.contents.effects):
            blank = dict.fromkeys(["level", "reference", "difference"], "")
            return (
                effects.astype(dict.fromkeys(blank, object))
                .fillna(blank)
                .assign(
                    question=np.where(effects["kind"] == "group", "groups", FACTOR),
                    term=effects["factor"],
                    condition=ALL,
                    found=effects["p_adjusted"] < ALPHA,
                    overall=True,
                )
            )
        return self.contents.tests(self.contents.model) if self.contents.model else pd.DataFrame()

    @property
    def _overall(self) -> pd.DataFrame:
        return self.tests[self.tests["overall"] | self.tests["primary"]]

    @property
    def _noun(self) -> str:
        return (
            "parameter" if self.parameters else "regression weight" if self.weights else "measure"
        )

    def _name(self, value: str) -> str:
        if not self.parameters:
            return f"the weight {value}" if self.weights else in_words(value)
        is_poor = (self.contents.model, value) in self.contents.poorly_recovered
        return value + when(is_poor, " (poorly recovered)")

    def _under_model(self, clause: str) -> str:
        return when(self.parameters, f"under {self.contents.model}, ") + clause

    def _told(self, tests: pd.DataFrame) -> Iterator[str]:
        """The findings, and each part of the design that gave none."""
        yield from self._findings(tests, MOST_TOLD)
        noun = when(self.tests["primary"].any(), "other ") + self._noun
        missed = tests[~tests.groupby(["question", "term"])["found"].transform("any")]
        if len(rows := missed[missed["question"] == "groups"]):
            clause = f"no {noun} was found to differ between the groups ({_smallest_p(rows)})"
            yield self._under_model(clause)
        if len(rows := missed[missed["question"].isin([FACTOR, "covariate"])]):
            terms = listed(rows["term"].unique())
            clause = f"no effect on any {noun} was found for {terms} ({_smallest_p(rows)})"
            yield self._under_model(clause)

    def _findings(self, tests: pd.DataFrame, most: int) -> Iterator[str]:
        found = tests[tests["found"]].sort_values("p", kind="stable")
        if found.empty:
            return
        contents = self.contents
        if self.parameters and len(contents.effects):
            effects = list(found.itertuples())
            clauses = [of_population(each, self._name(each.measure)) for each in effects[:most]]
        else:
            effects = _distinct(found)
            clauses = [self._clause(rows) for rows in effects[:most]]
        yield from map(self._under_model, clauses)
        if (more := len(effects) - most) > 0:
            yield self._under_model(
                f"the tables have {counted(more, 'more effect')} on {self._noun}s"
            )
        if self.parameters:
            yield under_runner_up(contents, found, self._name)

    def _clause(self, rows: pd.DataFrame) -> str:
        test, contents = next(rows.itertuples()), self.contents
        table = "regression" if self.weights else "measures"
        long = contents.estimates if self.parameters else contents.table(table)
        also = listed(rows["condition"].iloc[1:], 3)
        subject = self._name(test.measure)
        is_between = test.question in ("groups", "covariate") and test.condition == ALL
        if self.parameters and is_between and test.measure in set(contents.averages["measure"]):
            subject += " (averaged over conditions)"
            long = contents.averages.assign(session=ALL)
        clause = of_test(test, subject, self.tests, long)
        return clause + when(also, f", and it goes the same way in {also}")


def _distinct(found: pd.DataFrame) -> list[pd.DataFrame]:
    """Each effect once: over all trials if it is found there, else with its conditions."""
    is_whole = found["condition"] == ALL
    found = found[is_whole | ~is_whole.groupby([found[key] for key in ASKED]).transform("any")]
    way = (
        (found["effect_size"] > 0)
        .astype(str)
        .mask(found["effect"].isin(UNSIGNED), found["condition"])
    )
    return [rows for _, rows in found.groupby([*ASKED, way], sort=False)]


def _smallest_p(tests: pd.DataFrame) -> str:
    return p_value(tests["p_adjusted"].min(), f"{when(len(tests) > 1, 'smallest ')}corrected p")
