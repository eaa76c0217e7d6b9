"""Sums, means and least squares for every participant at once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deltarule.study import ALL, Study
from deltarule.study.transitions import differs_from_previous, is_new_block

LONG = ["participant", "session", "group", "condition", "measure", "value"]
"""The columns of every table of per-participant values."""

# Relative sizes below which a predictor's spread, or its independence of the others, is rounding.
CONSTANT = 1e-9
COLLINEAR = 1e-10


@dataclass(frozen=True, eq=False)
class Strata:
    """A study's rows in strata, each one session of one participant, in one condition.

    The methods take a value a row (or several such arrays), skip NaN, and give a value a stratum.
    """

    labels: pd.DataFrame
    of_row: np.ndarray
    shared: dict[str, Any] = field(default_factory=dict)
    """Where measures keep what several of them need."""

    @classmethod
    def of_sessions(cls, study: Study) -> Strata:
        rows = study.data[["participant", "session", "group"]]
        first = differs_from_previous(rows[["participant", "session"]])
        labels = rows.iloc[np.flatnonzero(first)].assign(condition=ALL)
        return cls(labels.reset_index(drop=True), first.cumsum() - 1)

    @classmethod
    def of_alike(cls, rows: pd.DataFrame, keys: list[str]) -> Strata:
        """The rows of any table that share these keys, in the order in which they first appear."""
        of_row = rows.groupby(keys, sort=False).ngroup().to_numpy()
        first = np.unique(of_row, return_index=True)[1]
        return cls(rows[keys].iloc[first].reset_index(drop=True), of_row)

    def split(self, levels: pd.Series, name: Callable[[Any], str] = str) -> Strata:
        """Each stratum divided by a value a row, which names the condition."""
        codes, names = pd.factorize(levels, use_na_sentinel=False)
        kept, of_row = np.unique(self.of_row * len(names) + codes, return_inverse=True)
        conditions = np.array([name(level) for level in names])[kept % len(names)]
        labels = self.labels.iloc[kept // len(names)].assign(condition=conditions)
        return Strata(labels.reset_index(drop=True), of_row)

    def total(self, values: ArrayLike) -> np.ndarray:
        values = np.asarray(values, float)
        return self._sum(np.where(np.isnan(values), 0, values))

    def count(self, values: ArrayLike) -> np.ndarray:
        return self._sum(~np.isnan(np.asarray(values, float))).astype(int)

    def mean(self, values: ArrayLike) -> np.ndarray:
        return _ratio(self.total(values), self.count(values))

    def median(self, values: ArrayLike) -> np.ndarray:
        keys = pd.Categorical.from_codes(self.of_row, range(len(self.labels)), validate=False)
        frame = pd.DataFrame(np.asarray(values, float).T, copy=False)
        medians = frame.groupby(keys, observed=False).median().to_numpy(copy=True)
        return medians.T.reshape(*np.shape(values)[:-1], -1)

    def sd(self, values: ArrayLike) -> np.ndarray:
        return self._sd_about_zero(self.centred(values))

    def _sd_about_zero(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(_ratio(self.total(values**2), self.count(values) - 1))

    def _sum(self, values: np.ndarray) -> np.ndarray:
        """Rows in a run are summed first, which is far quicker than adding each to its stratum."""
        runs = np.add.reduceat(np.atleast_2d(values), self._runs, axis=1, dtype=float)
        sums = [np.bincount(self.of_row[self._runs], each, len(self.labels)) for each in runs]
        return np.reshape(sums, (*values.shape[:-1], len(self.labels)))

    @cached_property
    def _runs(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.of_row, prepend=-1))

    def centred(self, values: ArrayLike) -> np.ndarray:
        """Each row's distance from its stratum's mean; exactly 0 where that does not vary."""
        values = np.asarray(values, float)
        mean = self.mean(values)
        distances = values - mean.take(self.of_row, axis=-1)
        varies = self._sd_about_zero(distances) > CONSTANT * np.abs(mean)
        return distances * varies.take(self.of_row, axis=-1)

    def z_scores(self, values: ArrayLike) -> np.ndarray:
        """A value a row. A stratum that does not vary is 0 throughout."""
        sd = self.sd(values)[self.of_row]
        return self.centred(values) / np.where(sd > 0, sd, 1)

    def slopes(self, response: ArrayLike, *predictors: ArrayLike) -> np.ndarray:
        """Least-squares weights with an intercept, as predictors x strata.

        A predictor that is constant in a stratum is left out there. A stratum has no weights if the
        others are collinear, or if its complete rows leave no residual.
        """
        columns = np.array([response, *predictors], float)
        columns[:, np.isnan(columns).any(axis=0)] = np.nan
        columns = self.centred(columns)
        y, xs = columns[0], columns[1:]
        products = np.array([self.total(x * columns) for x in xs]).T
        moments, gram = products[:, 0], products[:, 1:]
        lengths = np.sqrt(np.diagonal(gram, axis1=1, axis2=2))
        varies = lengths > 0
        lengths[~varies] = 1
        gram /= lengths[:, :, None] * lengths[:, None, :]
        gram[:, range(len(xs)), range(len(xs))] = 1
        solvable = np.linalg.eigvalsh(gram)[:, 0] > COLLINEAR
        solvable &= self.count(y) > varies.sum(axis=1) + 1
        gram[~solvable] = np.eye(len(xs))
        weights = np.linalg.solve(gram, (moments / lengths)[..., None])[..., 0] / lengths
        return np.where(varies & solvable[:, None], weights, np.nan).T

    def table(self, measures: dict[str, np.ndarray]) -> pd.DataFrame:
        """The long table, without a measure in a condition where nobody has it."""
        conditions = pd.factorize(self.labels["condition"])[0]
        values = np.array(list(measures.values()))
        anyone = np.array([np.bincount(conditions, ~np.isnan(row)) > 0 for row in values])
        measure, stratum = np.nonzero(anyone[:, conditions])
        names = np.array(list(measures))[measure]
        return self.labels.iloc[stratum].assign(measure=names, value=values[measure, stratum])


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)


def with_conditions(study: Study, sessions: Strata) -> list[Strata]:
    """Whole sessions and, if the study has several conditions, each of them."""
    column = study.by or "condition"
    if column not in study.data or study.data[column].nunique() < 2:
        return [sessions]
    return [sessions, sessions.split(study.data[column])]


def block_conditions(study: Study) -> dict[int, str]:
    """For each block, its name as a condition. None has one if a real condition has such a name."""
    data, column = study.data, study.by or "condition"
    names = {block: f"block {block}" for block in np.unique(data.get("block", []))}
    taken = column in data and not set(names.values()).isdisjoint(data[column].unique())
    return {} if taken or len(names) < 2 else names


def lagged(study: Study, values: ArrayLike, lag: int, *, across_blocks: bool) -> np.ndarray:
    """For each row, the value `lag` trials earlier; NaN if that trial is missing."""
    data = study.data
    new_block = is_new_block(data)
    clock = np.where(new_block, 1, data["trial"].diff()).cumsum()
    stretch = Strata.of_sessions(study).of_row if across_blocks else new_block.cumsum()
    earlier = np.searchsorted(clock, clock - lag)
    found = (clock[earlier] == clock - lag) & (stretch[earlier] == stretch)
    return np.where(found, np.asarray(values, float)[earlier], np.nan)
