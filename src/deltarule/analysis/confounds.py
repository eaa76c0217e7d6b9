"""What a study's design cannot tell apart, whatever the responses were."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import pandas as pd

from deltarule.study import Study
from deltarule.study.reading.conversion import to_labels
from deltarule.wording import percent
lazy from deltarule.analysis.factor_tests import are_confounded

UNEQUAL_SHARES = 0.25
"""The gap between two groups, in the share of their people who have a level, that is flagged."""


def confounds(study: Study, columns: Sequence[str], *, retested: bool) -> Iterator[str]:
    """Sentences on the study's own factors and these further ones.

    `retested` says that the results hold a test-retest reliability.
    """
    of_measures = study.factors or tuple(study.data.columns.intersection(["condition"]))
    names = [name for name in dict.fromkeys([*of_measures, *columns, "session"]) if name != "group"]
    if names == ["session"]:
        return
    keys = ["participant", "group", *names]
    cells = study.data[keys].drop_duplicates().dropna().reset_index(drop=True).apply(to_labels)
    names = [name for name in names if cells[name].nunique() > 1]
    within = [name for name in names if changes_within(cells, name, ["participant"])]
    for name in (name for name in names if name not in (*within, "session")):
        yield (
            f"Nobody has more than one {name}, so it has no test as a factor within people. To "
            f"compare its levels, read it as the group: --column group={name}."
        )
    for pair in combinations(within, 2):
        if are_confounded(cells[list(pair)], cells):
            yield (
                f"The effects of {pair[0]} and {pair[1]} cannot be told apart, since the two "
                "change together in all or nearly all participants. What is reported for either "
                "may be due to the other."
            )
    for name in (name for name in within if name != "session"):
        if name in of_measures:
            yield from _unequal_groups(cells, name)
        if retested and not changes_within(cells, name, ["participant", "session"]):
            yield (
                f"A person's sessions differ in {name}. Any effect of it lowers the test-retest "
                "reliability (ICC) of whole sessions."
            )


def changes_within(data: pd.DataFrame, column: str, keys: Sequence[str]) -> bool:
    return bool(data[column].groupby([data[key] for key in keys]).nunique().max() > 1)


def _unequal_groups(cells: pd.DataFrame, name: str) -> Iterator[str]:
    sizes = cells.groupby("group")["participant"].nunique()
    shares = cells.groupby([name, "group"])["participant"].nunique().unstack(fill_value=0) / sizes
    gaps = shares.max(axis=1) - shares.min(axis=1)
    if gaps.max() > UNEQUAL_SHARES:
        own = shares.loc[level := gaps.idxmax()]
        yield (
            f"{percent(own.min())} of {own.idxmin()} have {name} = {level}, against "
            f"{percent(own.max())} of {own.idxmax()}. A value of all trials then mixes the effect "
            f"of {name} with that of group, so compare the groups within a condition."
        )
