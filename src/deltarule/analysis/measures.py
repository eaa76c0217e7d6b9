"""Model-free measures of each participant's behaviour, as the study's paradigm declares them."""

from collections.abc import Iterable

import pandas as pd

from deltarule.paradigms import paradigm_of
from deltarule.paradigms.strata import Strata, block_conditions, with_conditions
from deltarule.study import Study, takes_results


@takes_results
def compute_measures(study: Study, *, simulated_only: bool = False) -> pd.DataFrame:
    """Every measure that the study's columns allow, for whole sessions and by condition.

    Some are also given by block. `simulated_only` keeps those that a simulation can change.
    """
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
    tables = [
        strata.table({measure.name: measure.compute(study, strata) for measure in some})
        for strata, some in parts
    ]
    return pd.concat(tables, ignore_index=True)


def has_numbers(study: Study, columns: Iterable[str]) -> bool:
    return all(pd.api.types.is_numeric_dtype(study.data.get(column)) for column in columns)


def per_person(long: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """One value for each person, measure, condition and further key: nobody counts twice."""
    people = long.groupby(["measure", "condition", *keys, "participant"], sort=False)
    return people.agg({"group": "first", "value": "mean"}).dropna(subset="value").reset_index()


def by_person(long: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """`per_person` with a row a person, and a column for each measure, condition and key."""
    columns = ["measure", "condition", *keys]
    wide = per_person(long, *keys).pivot(index="participant", columns=columns, values="value")
    return wide.reindex(columns=pd.MultiIndex.from_frame(long[columns].drop_duplicates()))
