"""Factors that cross: the cells that their levels make, and the order in which levels compare."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from deltarule.study.names import natural_key
from deltarule.study.reading.conversion import to_labels
from deltarule.study.study import Study

MOST_LEVELS_PAIRED = 4
MOST_CELLS = 64
"""Of the factors that are tested together, sessions included."""


def term_name(factors: Iterable[str]) -> str:
    return " x ".join(factors)


def cell_names(levels: pd.DataFrame) -> pd.Series:
    """Each row's combination of levels, for people to read.

    >>> cell_names(pd.DataFrame({"drug": ["active"], "dose": [2.0]})).item()
    'drug=active, dose=2'
    """
    first, *others = (f"{name}=" + to_labels(column) for name, column in levels.items())
    return first.str.cat(others, sep=", ") if others else first


def fitted_by(study: Study, factors: Sequence[str]) -> Study:
    """The study with each combination of these columns as a condition."""
    by = term_name(factors) or None
    if len(factors) < 2:
        return replace(study, by=by, crossed=())
    data = study.data.assign(**{term_name(factors): cell_names(study.data[list(factors)])})
    return replace(study, data=data, by=by, crossed=tuple(factors))


def condition_levels(study: Study, conditions: Iterable[str]) -> pd.DataFrame:
    """A row for each of these conditions, with its level of each factor."""
    names = pd.Index(list(conditions), dtype="str").unique()
    if not study.crossed:
        return pd.DataFrame({study.by or "condition": names}, names)
    cells = study.data.drop_duplicates(study.by).set_index(study.by)
    return cells[list(study.crossed)].apply(to_labels).reindex(names)


def ordered_levels(labels: Iterable[str]) -> list[str]:
    """The distinct labels in an order that does not depend on who came first.

    >>> ordered_levels(["10", "-1", "2"]), ordered_levels(["day 10", "day 9"])
    (['-1', '2', '10'], ['day 9', 'day 10'])
    """
    distinct = sorted(set(labels))
    numbers = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce")
    if numbers.notna().all():
        return [distinct[place] for place in numbers.argsort(kind="stable")]
    return sorted(distinct, key=lambda label: natural_key(label.casefold()))


def compared_levels(labels: Iterable[str]) -> list[tuple[str, str]]:
    """The pairs of levels whose difference is given, first minus second.

    With numbers in them that is the higher minus the lower. Words go by the alphabet.

    >>> compared_levels(["1", "2"]), compared_levels(["placebo", "active"])
    ([('2', '1')], [('active', 'placebo')])
    """
    levels = ordered_levels(labels)
    are_numbered = all(re.search(r"\d", level) for level in levels)
    return [pair if are_numbered else (pair[1], pair[0]) for pair in level_pairs(levels)]


def level_pairs(levels: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of (later, earlier) levels: all of them or, past four levels, each with the first.

    >>> level_pairs(["a", "b", "c"])
    [('b', 'a'), ('c', 'a'), ('c', 'b')]
    """
    if len(levels) > MOST_LEVELS_PAIRED:
        return [(level, levels[0]) for level in levels[1:]]
    return [(later, earlier) for earlier, later in combinations(levels, 2)]
