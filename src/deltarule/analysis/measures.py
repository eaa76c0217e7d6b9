"""Model-free measures of each participant's behaviour, as the study's paradigm declares them."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from deltarule.paradigms import Measure, paradigm_of
from deltarule.paradigms.strata import Strata, block_conditions, with_conditions
from deltarule.study import ALL, Study, takes_results

FEWEST_CHANGES = 3
GAPS = (
    "Where someone had other sessions or conditions than most, their mean was corrected for the "
    "usual effect of those: the mean change within people, winsorised at the quartiles (or none, "
    "if the median change was zero)."
)


@takes_results
def compute_measures(study: Study, *, simulated_only: bool = False) -> pd.DataFrame:
    """Every measure that the study's columns allow, for whole sessions and by condition.

    Some are also given by block. `simulated_only` keeps those that a simulation can change.
    """
    tables = [
        strata.table({measure.name: measure.compute(study, strata) for measure in some})
        for strata, some in measures_by_strata(study, simulated_only)
    ]
    return pd.concat(tables, ignore_index=True)


def measures_by_strata(study: Study, simulated_only: bool) -> list[tuple[Strata, list[Measure]]]:
    """Each way in which the study is divided, with the measures to compute on it."""
    measures = [
        measure
        for measure in paradigm_of(study).measures
        if has_numbers(study, measure.needs) and measure.given(study)
        if measure.simulated or not simulated_only
    ]
    sessions = Strata.of_sessions(study)
    parts = [(strata, measures) for strata in with_conditions(study, sessions)]
    by_block = [measure for measure in measures if measure.by_block]
    if by_block and (names := block_conditions(study)):
        parts.append((sessions.split(study.data["block"], names.__getitem__), by_block))
    return parts


def has_numbers(study: Study, columns: Iterable[str]) -> bool:
    return all(pd.api.types.is_numeric_dtype(study.data.get(column)) for column in columns)


def per_person(long: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """One value for each person, measure, condition and further key: nobody counts twice."""
    people = long.groupby(["measure", "condition", *keys, "participant"], sort=False)
    table = people.agg({"group": "first", "value": "mean"}).dropna(subset="value")
    if "session" not in keys and len(table) and long["session"].nunique() > 1:
        each = long.groupby([*table.index.names, "session"])["value"].mean().dropna()
        values = each.groupby(["measure", "condition", *keys], group_keys=False)
        table["value"] -= values.apply(lambda own: _bias_of_gaps(own.unstack()))
    return table.reset_index()


def over_conditions(long: pd.DataFrame, origins: Mapping[str, str]) -> pd.DataFrame:
    """Each person's mean of what has a value only by condition, or by level of a split.

    `origins` gives the parameter of which a name is a level. The form is that of `per_person`.
    """
    has_whole = (long["condition"] == ALL).groupby(long["measure"]).transform("any")
    people = per_person(long[long["measure"].isin(origins) | ~has_whole])
    tables = []
    for name, rows in people.groupby(people["measure"].replace(origins), sort=False):
        wide = rows.pivot(
            index=["participant", "group"], columns=["measure", "condition"], values="value"
        )
        if wide.shape[1] > 1:
            means = wide.mean(axis=1) - _bias_of_gaps(wide.sort_index(axis=1))
            tables.append(means.reset_index(name="value").assign(measure=name, condition=ALL))
    return pd.concat([people[:0], *tables], ignore_index=True)


def has_gaps(study: Study) -> bool:
    """Whether someone lacks a session or a condition that another has."""
    for column in filter(None, ["session", study.by]):
        own = study.data.groupby("participant")[column].nunique()
        if own.max() > 1 and own.min() < study.data[column].nunique():
            return True
    return False


def _bias_of_gaps(wide: pd.DataFrame) -> pd.Series:
    """What it adds to each row's mean that it has other columns than most rows have.

    Were it left in, a change between sessions would pass for a difference between groups that
    drop out unequally. A column's effect is the winsorised mean change from the fullest one. It is
    zero where the median is, so that people who share a value, often a bound, stay tied.
    """
    values = wide.to_numpy(float)
    seen = ~np.isnan(values)
    if seen.all():
        return pd.Series(0.0, wide.index)
    changes = values - values[:, [seen.sum(axis=0).argmax()]]
    effects = np.array([_usual_change(each[~np.isnan(each)]) for each in changes.T])
    with np.errstate(invalid="ignore"):  # a row may be empty
        own = np.where(seen, effects, 0).sum(axis=1) / seen.sum(axis=1)
    sizes, counts = np.unique(own[~np.isnan(own)], return_counts=True)
    commonest = sizes[counts.argmax()] if len(sizes) else np.nan
    return pd.Series(np.nan_to_num(own - commonest), wide.index)


def _usual_change(changes: np.ndarray) -> float:
    if len(changes) < FEWEST_CHANGES:
        return np.nan
    low, median, high = np.quantile(changes, [0.25, 0.5, 0.75])
    return changes.clip(low, high).mean() if median else 0.0


def by_person(long: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """`per_person` with a row a person, and a column for each measure, condition and key."""
    columns = ["measure", "condition", *keys]
    wide = per_person(long, *keys).pivot(index="participant", columns=columns, values="value")
    return wide.reindex(columns=pd.MultiIndex.from_frame(long[columns].drop_duplicates()))
