"""Every test that a study's design calls for, on any table of per-participant values."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from deltarule.analysis import significance
from deltarule.analysis.factor_tests import (
    MOST_GROUPS_PAIRED,
    Covered,
    Pair,
    Row,
    Splits,
    factors_in,
)
from deltarule.analysis.measures import by_person, over_conditions
from deltarule.analysis.robust import slope_test
from deltarule.analysis.significance import Result, holm
from deltarule.errors import InputError, unknown
from deltarule.models.model import split_levels
from deltarule.paradigms import paradigm_of
from deltarule.paradigms.strata import LONG, block_conditions
from deltarule.study import ALL, UNIT, Study, takes_results
from deltarule.study.design import level_pairs
lazy from deltarule.inference import Fit
lazy from deltarule.models import Model

COLUMNS = [
    *["measure", "model", "condition", "test", "groups", "n", "statistic", "p", "family"],
    *["p_adjusted", "effect_size", "effect_low", "effect_high", "effect", "df", "question"],
    *["term", "exploratory", "primary", "first", "second"],
    *["across", "difference", "df_effect", "follow_up", "split_from"],
]
BLANK = dict.fromkeys(["first", "second", "across", "difference"], "") | {"follow_up": False}


@takes_results
def run_tests(
    long: pd.DataFrame,
    study: Study,
    *,
    family: str,
    model: str = "",
    parametric: bool = False,
    exploratory: bool = False,
    against: Mapping[str, float] | None = None,
    contrasts: Sequence[Pair] = (),
    splits: Splits | None = None,
) -> pd.DataFrame:
    """Test groups, factors within people and covariates on each measure of a long table.

    A measure is also tested against its null value: the one in `against`, in the table's column
    `null`, or that the paradigm declares. `contrasts` names pairs of measures to compare within
    people. Holm's correction runs over all the tests that ask one question, and over each measure's
    pairs of groups; the families' names begin with `family`.
    """
    names = list(long["measure"].unique())
    for name in [*(against or {}), *(name for pair in contrasts for name in pair)]:
        if name not in names:
            raise unknown("measure to test", name, names)
    nulls = {} if model else paradigm_of(study).nulls
    if "null" in long:
        nulls |= long.groupby("measure")["null"].first().dropna().to_dict()
    pairs = list(dict.fromkeys((a, b) for a, b in contrasts))
    tester = _Tester.of(study, parametric)
    origins = {name: of for of, levels in (splits or {}).items() for name in levels.index}
    over_blocks = long[~long["condition"].isin(tester.blocks)]
    averaged = _of_averages(over_conditions(over_blocks, origins), tester)
    origins |= {of: of for of in splits or {}}
    origins |= {difference_name((a, b)): origins[a] for a, b in pairs if _alike(a, b, origins)}
    factors, covered = factors_in(over_blocks, study, splits or {})
    others = _questions(long, tester, nulls | dict(against or {}), pairs, covered) if names else []
    rows = [BLANK | row for row in (*averaged, *others, *factors) if np.isfinite(row["p"])]
    tests = pd.DataFrame(rows, columns=COLUMNS)
    tests = tests.astype({"p": float, "family": str, "df_effect": float, "follow_up": bool})
    tests["split_from"] = [origins.get(name, "") for name in tests["measure"]]
    tests = tests.assign(model=model, exploratory=exploratory, primary=False)
    tests["family"] = f"{family}: " + tests["family"]
    tests["p_adjusted"] = tests.groupby("family")["p"].transform(holm)
    return tests


def parameters_as_measures(fit: Fit) -> pd.DataFrame:
    """The estimates of the fits that succeeded, as a long table."""
    fitted = fit.fits.loc[fit.fits["status"] == "ok", UNIT]
    estimates = fit.parameters.merge(fitted, on=UNIT)
    return estimates.rename(columns={"parameter": "measure", "estimate": "value"})[LONG]


def parameter_tests(fit: Fit, *, contrasts: Sequence[Pair] = (), **options: Any) -> pd.DataFrame:
    """`run_tests` on an individual fit's estimates, with the tests that its parameters declare."""
    if fit.population is not None:
        raise InputError(
            "A hierarchical fit draws estimates toward their group's mean, so tests on them would "
            "manufacture effects. Read the effects from its `population` table."
        )
    model, study, estimates = fit.model, fit.study, parameters_as_measures(fit)
    names, declared = list(estimates["measure"].unique()), model.parameters_in(study)
    return run_tests(
        estimates,
        study,
        family=f"parameters of {model.name}",
        model=model.name,
        against={name: null for name in names if (null := declared[name].null) is not None},
        contrasts=[*contrasts, *natural_contrasts(model, study, names)],
        splits={name: split_levels(study, name, by) for name, by in model.splits.items()},
        **options,
    )


def natural_contrasts(model: Model, study: Study, estimated: Collection[str]) -> list[Pair]:
    """Each parameter against its `versus`, and the levels of a split one against each other."""
    names = {name: model.names_in(study, name) for name in model.declared}
    pairs: list[Pair] = []
    for name, parameter in model.declared.items():
        other = parameter.versus
        if other and other in names and model.splits.get(name) == model.splits.get(other):
            pairs += zip(names[name], names[other], strict=True)
    for levels in names.values():
        pairs += level_pairs([level for level in levels if level in estimated])
    return [(a, b) for a, b in pairs if a in estimated and b in estimated]


def contrasts_in(tests: pd.DataFrame) -> dict[str, Pair]:
    """For each `measure` of the tests that is a difference of two, those two."""
    rows = tests.reindex(columns=["question", "measure", "first", "second"]).dropna().to_numpy()
    return {name: (a, b) for question, name, a, b in rows if question == "contrast"}


def difference_name(pair: Pair) -> str:
    return " - ".join(pair)


def _alike(first: str, second: str, origins: Mapping[str, str]) -> bool:
    return first in origins and origins[first] == origins.get(second)


def _tidy(values: pd.Series, size: float) -> np.ndarray:
    """To 11 digits of the size, so that ranks tie where only rounding differs."""
    return np.round(values.to_numpy(), 11 - int(np.ceil(np.log10(size or 1))))


def _of_averages(people: pd.DataFrame, tester: _Tester) -> Iterator[Row]:
    """The main effects of group and covariates, where no value is of all trials."""
    for measure, rows in people.groupby("measure", sort=False):
        means = rows.set_index("participant")["value"].reindex(tester.people)
        values, about = _tidy(means, means.abs().max()), {"measure": measure, "condition": ALL}
        yield from tester.between_groups(values, about)
        yield from tester.covariates(values, about)


def _questions(
    long: pd.DataFrame,
    tester: _Tester,
    nulls: Mapping[str, float],
    contrasts: Sequence[Pair],
    covered: Covered,
) -> Iterator[Row]:
    table = by_person(long).reindex(tester.people)
    sizes = long["value"].abs().groupby(long["measure"]).max().fillna(0)
    over_blocks = [(name, level) for name, level in table if level not in tester.blocks]

    def tidy(values: pd.Series, measure: str) -> np.ndarray:
        return _tidy(values, sizes[measure])

    for measure, condition in over_blocks:
        values = tidy(table[measure, condition], measure)
        about = {"measure": measure, "condition": condition}
        yield from tester.between_groups(values, about)
        yield from tester.covariates(values, about)
        if (null := nulls.get(measure)) is not None:
            yield from tester.within_people(values - null, "baseline", f"{null:g}", about)

    for measure in long["measure"].unique():
        blocks = [level for level in table[measure] if level in tester.blocks]
        others = [level for level in table[measure] if level not in (ALL, *blocks)]
        about = {"measure": measure, "condition": ALL}
        for pair in level_pairs(others) + level_pairs(blocks[:1] + blocks[1:][-1:]):
            follows = covered.get((measure, "conditions")) if pair[0] in others else None
            values = tidy(table[measure, pair[0]] - table[measure, pair[1]], measure)
            yield from tester.change(values, "conditions", pair, about, follows)

    if long["session"].nunique() > 1:
        sessions = by_person(long, "session").reindex(tester.people)
        for (measure, condition), pair in product(over_blocks, level_pairs(tester.sessions)):
            later, earlier = ((measure, condition, session) for session in pair)
            if {later, earlier} <= set(sessions):
                values = tidy(sessions[later] - sessions[earlier], measure)
                about = {"measure": measure, "condition": condition}
                follows = covered.get((measure, "sessions"))
                yield from tester.change(values, "sessions", pair, about, follows)

    for first, second in contrasts:
        for condition in table[first].columns.intersection(table[second].columns):
            values = tidy(table[first, condition] - table[second, condition], first)
            about = {"measure": difference_name((first, second)), "condition": condition}
            within, between = _following(about, covered.get((first, second)))
            yield from tester.within_people(values, "contrast", "", within | _of((first, second)))
            yield from tester.between_groups(values, between)


def _following(about: Row, by_group: bool | None) -> tuple[Row, Row]:
    """For a difference's test in everyone and between groups, given its entry in `Covered`."""
    return about | {"follow_up": by_group is not None}, about | {"follow_up": bool(by_group)}


@dataclass(frozen=True)
class _Tester:
    """Asks each question of an array with a value a person."""

    people: pd.Index
    labels: np.ndarray
    members: dict[str, np.ndarray]
    sessions: list[str]
    blocks: set[str]
    predictors: pd.DataFrame
    parametric: bool

    @classmethod
    def of(cls, study: Study, parametric: bool) -> _Tester:
        sessions = study.data.drop_duplicates(["participant", "session"])
        people = sessions.groupby("participant", sort=False)
        groups = people["group"].first()
        labels = groups.to_numpy(str)
        members = {group: labels == group for group in study.group_order}
        predictors = people[list(study.covariates)].mean()
        order = list(sessions["session"].unique())
        blocks = set(block_conditions(study).values())
        return cls(groups.index, labels, members, order, blocks, predictors, parametric)

    def between_groups(
        self, values: np.ndarray, about: Row, question: str = "groups", term: str = ""
    ) -> Iterator[Row]:
        """One test of all groups and, where there are more than two, one of each pair."""
        samples = {group: values[member] for group, member in self.members.items()}
        samples = {group: sample for group, sample in samples.items() if np.isfinite(sample).any()}
        many = significance.anova if self.parametric else significance.kruskal_wallis
        two = significance.two_sample_t if self.parametric else significance.mann_whitney
        if len(samples) == 2:
            result = two(*samples.values())
            yield _row(result, about | _of(samples), question, term, " vs ".join(samples))
        elif len(samples) > 2:
            yield _row(many(*samples.values()), about, question, term, ALL)
        if 2 < len(samples) <= MOST_GROUPS_PAIRED:
            subject = ", ".join(filter(None, [about["measure"], about["condition"], term]))
            for pair in combinations(samples, 2):
                result = two(samples[pair[0]], samples[pair[1]])
                row = _row(result, about | _of(pair), "pair of groups", term, " vs ".join(pair))
                yield row | {"family": f"pairs of groups ({subject})"}

    def within_people(
        self, differences: np.ndarray, question: str, term: str, about: Row
    ) -> Iterator[Row]:
        test = significance.one_sample_t if self.parametric else significance.wilcoxon
        yield _row(test(differences), about, question, term, ALL)
        for group, member in self._several_groups():
            yield _row(test(differences[member]), about, question, term, group, in_group=True)

    def change(
        self, change: np.ndarray, factor: str, pair: Pair, about: Row, follows: bool | None
    ) -> Iterator[Row]:
        term, (within, between) = difference_name(pair), _following(about, follows)
        yield from self.within_people(change, factor, term, within | _of(pair))
        yield from self.between_groups(change, between, f"groups x {factor}", term)

    def covariates(self, values: np.ndarray, about: Row) -> Iterator[Row]:
        for name, column in self.predictors.items():
            x = column.to_numpy(float)
            yield _row(slope_test(values, x, self.labels), about, "covariate", name, ALL)
            for group, member in self._several_groups():
                result = slope_test(values[member], x[member])
                yield _row(result, about, "covariate", name, group, in_group=True)

    def _several_groups(self) -> list[tuple[str, np.ndarray]]:
        return list(self.members.items()) if len(self.members) > 1 else []


def _row(
    result: Result, about: Row, question: str, term: str, groups: str, in_group: bool = False
) -> Row:
    family = f"{question}, within each group" if in_group else question
    labels = {"question": question, "term": term, "groups": groups, "family": family}
    return result._asdict() | about | labels


def _of(pair: Collection[str]) -> Row:
    return dict(zip(("first", "second"), pair, strict=True))
