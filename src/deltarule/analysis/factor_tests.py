"""The main effects of factors within people, their interactions, and those with group."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from deltarule.analysis.repeated_measures import CellMeans, Estimate, between, wald_test
from deltarule.study import ALL, Study
from deltarule.study.design import (
    MOST_CELLS,
    compared_levels,
    condition_levels,
    ordered_levels,
    term_name,
)

FACTOR, PAIR_OF_LEVELS = "factor", "pair of levels"
"""The questions: a whole term and, where that has more than one, each difference within it."""
GROUP = "group"
FEWEST_AT_A_LEVEL = 3
MOST_GROUPS_PAIRED = 12

Row = dict[str, Any]
Pair = tuple[str, str]
Term = tuple[str, ...]
Splits = Mapping[str, pd.DataFrame]
"""For a split parameter, a row for each of its names, with its level of each factor."""
Covered = dict[Pair, bool]
"""The comparisons that a factor's test covers, and whether it does so between the groups too.

One is a measure with `conditions` or `sessions`, or two levels of a split parameter.
"""


def factors_in(long: pd.DataFrame, study: Study, splits: Splits) -> tuple[list[Row], Covered]:
    """The tests of factors on each measure, and the comparisons that only follow these up."""
    long = long.reset_index(drop=True)
    origins = {name: of for of, levels in splits.items() for name in levels.index}
    rows: list[Row] = []
    covered: Covered = {}
    for measure, values in long.groupby(long["measure"].replace(origins), sort=False):
        sources = {"sessions": values[["session"]]}
        if (in_condition := values["condition"] != ALL).any():
            values = values[in_condition]
            cells = condition_levels(study, values["condition"])
            sources["conditions"] = cells.loc[values["condition"]].set_axis(values.index)
        if measure in splits:
            sources["split"] = splits[measure].loc[values["measure"]].set_axis(values.index)
        columns = {name: of[name] for of in sources.values() for name in of if name != GROUP}
        levels = pd.DataFrame(columns, values.index)
        varies = levels.groupby(values["participant"]).nunique().max() > 1
        if not varies.any():
            continue
        own = list(factor_tests(values["value"], levels, values, study.group_order))
        for row in own:
            about = {"measure": measure, "condition": ALL}
            if row["question"] == PAIR_OF_LEVELS:
                about["family"] = f"pairs of levels ({measure}, {row['term']})"
            rows.append(row | about)
        tested = {row["term"] for row in own if row["groups"] == ALL and np.isfinite(row["p"])}
        names = values["measure"].unique()
        for source, of in sources.items():
            if (needed := set(varies.index[varies].intersection(of.columns))) and needed <= tested:
                by_group = {term_name([name, GROUP]) for name in needed} <= tested
                compared = product(names, names if source == "split" else [source])
                covered |= dict.fromkeys(compared, by_group)
    return rows, covered


def factor_tests(
    values: pd.Series, levels: pd.DataFrame, people: pd.DataFrame, groups: Sequence[str]
) -> Iterator[Row]:
    """The tests of one measure. Each value has a row of `levels`, and one of `people`.

    `levels` has a column of labels for each factor, and `people` has `participant` and `group`.
    """
    if (cells := _Cells.of(values, levels, people)) is None:
        return
    for term in _terms(list(cells.levels)):
        space = cells.space(term)
        everyone = CellMeans(cells.values, space)
        several = groups if len(groups) > 1 else ()
        each = {name: CellMeans(cells.values[cells.groups == name], space) for name in several}
        yield from _of_term(cells, term, everyone, each)


def are_confounded(levels: pd.DataFrame, people: pd.DataFrame) -> bool:
    """Whether a factor that could be tested alone cannot be beside the others."""

    def is_testable(name: str, among: pd.DataFrame) -> bool:
        cells = _Cells.of(pd.Series(0.0, levels.index), among, people)
        if cells is None or name not in cells.levels:
            return len(among.columns) > 1  # too many cells or too few people, which is no confound
        return bool(CellMeans(cells.values, cells.space((name,))).estimate(cells.whole((name,))))

    return any(is_testable(n, levels[[n]]) and not is_testable(n, levels) for n in levels.columns)


@dataclass(frozen=True)
class _Cells:
    values: np.ndarray
    """People by every combination of levels, of which the last factor's changes fastest."""
    groups: np.ndarray
    levels: Mapping[str, list[str]]

    @classmethod
    def of(cls, values: pd.Series, levels: pd.DataFrame, people: pd.DataFrame) -> _Cells | None:
        kept = values.notna().to_numpy(copy=True)
        for _, labels in levels.items():
            sizes = people["participant"].where(kept).groupby(labels).transform("nunique")
            kept &= (sizes >= FEWEST_AT_A_LEVEL).to_numpy()
        found = {str(name): ordered_levels(labels[kept]) for name, labels in levels.items()}
        found = {name: own for name, own in found.items() if len(own) > 1}
        shape = [len(own) for own in found.values()]
        if not found or math.prod(shape) > MOST_CELLS:
            return None
        codes = [pd.Index(own).get_indexer(levels[name][kept]) for name, own in found.items()]
        person, cell = people["participant"][kept], np.ravel_multi_index(codes, shape)
        table = values[kept].groupby([person, cell]).mean().unstack()
        groups = people["group"][kept].groupby(person).first()[table.index]
        return cls(
            table.reindex(columns=range(math.prod(shape))).to_numpy(), groups.to_numpy(), found
        )

    def space(self, term: Term) -> np.ndarray:
        """The projection on this term and all that do not contain it."""
        others = [each for each in _terms(list(self.levels)) if not set(each) > set(term)]
        return np.sum([np.linalg.pinv(rows) @ rows for rows in map(self.whole, others)], axis=0)

    def whole(self, term: Term) -> np.ndarray:
        """Contrasts that are all zero only if the term is."""
        return self._crossed(
            {name: np.diff(np.eye(len(self.levels[name])), axis=0) for name in term}
        )

    def differences(self, term: Term) -> Iterator[tuple[dict[str, Pair], np.ndarray]]:
        """Each way to take a pair of levels of each of the term's factors, with its contrast."""
        for chosen in product(*(compared_levels(self.levels[name]) for name in term)):
            pairs = dict(zip(term, chosen, strict=True))
            weights = {
                name: np.array([[(level == a) - (level == b) for level in self.levels[name]]])
                for name, (a, b) in pairs.items()
            }
            yield pairs, self._crossed(weights)

    def _crossed(self, weights: Mapping[str, np.ndarray]) -> np.ndarray:
        """Contrasts of some factors' levels, averaged over the levels of the rest."""
        means = {name: np.full((1, len(own)), 1 / len(own)) for name, own in self.levels.items()}
        return reduce(np.kron, (means | dict(weights)).values())


def _terms(factors: Sequence[str]) -> list[Term]:
    return [term for size in range(len(factors)) for term in combinations(factors, size + 1)]


def _of_term(
    cells: _Cells, term: Term, everyone: CellMeans, each: Mapping[str, CellMeans]
) -> Iterator[Row]:
    differences = list(cells.differences(term))
    pairs, contrasts = differences[0] if len(differences) == 1 else ({}, cells.whole(term))
    whole = _row(everyone.estimate(contrasts), term, pairs, FACTOR)
    yield whole
    if not pairs and np.isfinite(whole["p"]):
        yield from (_follow_up(everyone.estimate(row), term, of) for of, row in differences)

    own = {name: found for name, fit in each.items() if (found := fit.estimate(contrasts))}
    for name, estimate in own.items():
        yield _row(estimate, term, pairs, f"{FACTOR}, within each group") | {"groups": name}
    if len(own) < 2:
        return
    two = list(combinations(own, 2)) if len(own) <= MOST_GROUPS_PAIRED else []
    term, is_single = (*term, GROUP), pairs and len(own) == 2
    sides = pairs | {GROUP: two[0]} if is_single else {}
    whole = _row(between(list(own.values())), term, sides, f"groups x {FACTOR}")
    yield whole
    for of, row in differences if not is_single and np.isfinite(whole["p"]) else ():
        known = {name: found for name in own if (found := each[name].estimate(row))}
        for a, b in (pair for pair in two if set(pair) <= set(known)):
            yield _follow_up(between([known[a], known[b]]), term, of | {GROUP: (a, b)})


def _row(estimate: Estimate | None, term: Term, pairs: Mapping[str, Pair], family: str) -> Row:
    """`pairs` make one `difference` of the earlier factors, compared `across` the last one."""
    first, second = pairs.get(term[-1], ("", ""))
    earlier = (f"{name} ({a} - {b})" for name, (a, b) in list(pairs.items())[:-1])
    return wald_test(estimate)._asdict() | {
        **{"question": FACTOR, "term": term_name(term), "groups": ALL, "family": family},
        **{"first": first, "second": second, "across": term[-1], "difference": term_name(earlier)},
        "df_effect": len(estimate.values) if estimate else np.nan,
    }


def _follow_up(estimate: Estimate | None, term: Term, pairs: Mapping[str, Pair]) -> Row:
    return _row(estimate, term, pairs, "") | {"question": PAIR_OF_LEVELS, "follow_up": True}
