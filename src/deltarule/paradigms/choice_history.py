"""Each choice beside those before it. As in the models, a context's history ends with its block."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from deltarule.paradigms.bandits import known_payoffs
from deltarule.study import Study
from deltarule.study.options_on_offer import numbered_slots, places_among
from deltarule.study.transitions import is_new_block
from deltarule.study.wins import outcome_ranges

BEFORE_REVERSAL, AFTER_REVERSAL = 5, 10


def _by_design[Fact](find: Callable[[History], Fact]) -> cached_property[Fact]:
    return cached_property(lambda history: history.study.by_design(find, partial(find, history)))


@dataclass(frozen=True, eq=False)
class History:
    """Arrays with a value a row, or rows by slots. NaN marks a row of which one says nothing."""

    study: Study

    @_by_design
    def _numbered(self) -> tuple[np.ndarray, pd.Index]:
        return numbered_slots(self.study.data)

    @property
    def slots(self) -> np.ndarray:
        """The options on offer, as places among `labels`; -1 in an empty slot."""
        return self._numbered[0]

    @property
    def labels(self) -> pd.Index:
        return self._numbered[1]

    @property
    def offered(self) -> np.ndarray:
        return self.slots >= 0

    def slot_of(self, options: np.ndarray) -> np.ndarray:
        return (self.slots == options[:, None]) & self.offered

    @cached_property
    def choice(self) -> np.ndarray:
        """Each row's place among `labels`, or -1."""
        return places_among(self.labels, self._column("choice"))

    @_by_design
    def best_option(self) -> np.ndarray:
        return places_among(self.labels, self._column("best_option"))

    @cached_property
    def is_free(self) -> np.ndarray:
        """Whether the participant chose, unforced, among several options."""
        return (self.choice >= 0) & self._may_choose

    @_by_design
    def _may_choose(self) -> np.ndarray:
        return ~self._column("forced").eq(1).to_numpy() & (self.offered.sum(axis=1) > 1)

    @_by_design
    def context(self) -> np.ndarray:
        return pd.factorize(self._column("context"), use_na_sentinel=False)[0]

    @_by_design
    def stream(self) -> np.ndarray:
        """The same for the rows of one context in one block."""
        return _combined(is_new_block(self.study.data).cumsum(), self.context)

    def earlier(self, lag: int) -> np.ndarray:
        """The row of the context's `lag`th last choice, forced or free; -1 if there is none."""
        rows = np.flatnonzero(self.choice >= 0)
        found = np.full(len(self.choice), -1)
        found[rows] = pd.Series(rows).groupby(self.stream[rows]).shift(lag, fill_value=-1)
        return found

    @cached_property
    def valence(self) -> np.ndarray:
        """`outcome` and `forgone`, from -1 at the lowest of the context's range to 1 at its top."""
        seen = np.array([self._column("outcome"), self._column("forgone")], float)
        low, high = outcome_ranges(self.study.data, self.study.scale.low, self.study.scale.high)
        # Rounded, so that units cannot tip an outcome that lies in the middle.
        return ((2 * seen - (low + high)) / np.where(high > low, high - low, 1)).round(9)

    @cached_property
    def won(self) -> np.ndarray:
        return np.where(np.isnan(self.valence[0]), np.nan, self.valence[0] > 0)

    @cached_property
    def stayed(self) -> np.ndarray:
        """Whether a free choice repeats the last one, where that was on offer."""
        last = self.last(self.choice, -1)
        return np.where(self.is_free & self.slot_of(last).any(axis=1), self.choice == last, np.nan)

    def stayed_after(self, *, win: bool) -> np.ndarray:
        return np.where(self.last(self.won, np.nan) == win, self.stayed, np.nan)

    def last(self, values: np.ndarray, absent: float) -> np.ndarray:
        """For each row, the value at the context's last choice."""
        return np.append(values, absent)[self._previous]

    @cached_property
    def _previous(self) -> np.ndarray:
        return self.earlier(1)

    @_by_design
    def has_best_option(self) -> bool:
        return bool(self._column("best_option").notna().any())

    @cached_property
    def correct(self) -> np.ndarray:
        """Whether a free choice took `best_option`, where that was on offer."""
        best = self.best_option
        return np.where(self.is_free & self.slot_of(best).any(axis=1), self.choice == best, np.nan)

    @cached_property
    def correct_in_hindsight(self) -> np.ndarray:
        """Without any `best_option`, whether a free choice took what paid most on that trial."""
        if self.has_best_option:
            return np.full(len(self.choice), np.nan)
        return self.took_most(known_payoffs(self.study))

    def took_most(self, worth: np.ndarray) -> np.ndarray:
        """Whether no option was worth more than a free choice, where all are known and differ."""
        most = np.where(self.offered, worth, -np.inf).max(axis=1)
        differ = most > np.where(self.offered, worth, np.inf).min(axis=1)
        taken = np.where(self.slot_of(self.choice), worth, -np.inf).max(axis=1)
        return np.where(self.is_free & differ, taken == most, np.nan)

    @cached_property
    def mean_outcomes(self) -> np.ndarray:
        """Rows by slots: what each option paid, on average, when chosen in this stream."""
        outcomes = pd.Series(self.valence[0]).where(self.choice >= 0)
        size = len(self.labels) + 1
        means = outcomes.groupby(self.stream * size + self.choice).mean().round(9)
        wanted = self.stream[:, None] * size + self.slots
        return means.reindex(wanted.ravel()).to_numpy().reshape(wanted.shape)

    @_by_design
    def trial_in_context(self) -> np.ndarray:
        """From 1 in each block. A skipped trial number counts, unless its context is in doubt."""
        data = self.study.data
        steps = np.where(is_new_block(data) | self.context.any(), 1, data["trial"].diff())
        return pd.Series(steps).groupby(self.stream).cumsum().to_numpy()

    @_by_design
    def trials_from_reversal(self) -> np.ndarray:
        """0 where the same options have another best one than last time. NaN far from any."""
        alike = _combined(self.stream, *np.sort(self.slots, axis=1).T)
        best = pd.Series(self.best_option).where(lambda option: option >= 0)
        before = best.groupby(alike).ffill().groupby(alike).shift()
        # Only where nothing is interleaved is a skipped trial known to have been of this kind.
        is_alone = best.groupby(alike).transform("size") == np.bincount(self.stream)[self.stream]
        clock = (best.groupby(alike).cumcount() + 1.0).mask(is_alone, self.trial_in_context)
        reversals = clock.where(best.notna() & before.notna() & (best != before)).groupby(alike)
        since, until = clock - reversals.ffill(), clock - reversals.bfill()
        return since.where(since < AFTER_REVERSAL, until[until >= -BEFORE_REVERSAL]).to_numpy()

    def _column(self, name: str) -> pd.Series:
        data = self.study.data
        return data[name] if name in data else pd.Series(np.nan, data.index)


def _combined(*codes: np.ndarray) -> np.ndarray:
    return pd.DataFrame(dict(enumerate(codes))).groupby([*range(len(codes))]).ngroup().to_numpy()
