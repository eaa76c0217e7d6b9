"""Each participant's trials against a model, as the report's viewer and a figure both show them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deltarule.paradigms import View
from deltarule.report.contents import Contents
from deltarule.study import ALL, UNIT
from deltarule.study.transitions import is_new_block
from deltarule.wording import number, when

NOT_LATENT = [
    *[*UNIT, "group", "model", "block", "trial", "scored", "log_likelihood"],
    *["prediction_error", "predicted_update", "belief"],
]
SESSION = ["participant", "session"]
MOST_TICKS = 10
ROUND_NUMBERS = np.r_[1, 2, 5, np.outer(10 ** np.arange(16), [10, 20, 25, 50]).ravel()]


@dataclass(frozen=True)
class TrialAxis:
    """Where a session's rows lie. A skipped trial leaves a gap, and ticks name real trials.

    >>> axis = TrialAxis.of(np.array([1, 2, 4, 1, 2]), np.array([1, 0, 0, 1, 0], bool))
    >>> axis.places.tolist(), axis.ticks, axis.label
    ([0, 1, 3, 4, 5], [(0, 1), (1, 2), (2, 3), (3, 4), (4, 1), (5, 2)], 'Trial within its block')
    """

    places: np.ndarray
    blocks: np.ndarray
    """The rows on which a block begins, after the first."""
    ticks: list[tuple[int, int]]
    """Each one's place and trial."""
    label: str

    @classmethod
    def of(cls, trials: np.ndarray, is_first: np.ndarray) -> TrialAxis:
        moves = np.diff(trials, prepend=trials[0])
        # A block goes on counting, or starts again; perhaps from a number far away, such as 2001.
        restarts = is_first & ((moves <= 0) | (moves > len(trials) / MOST_TICKS + 1))
        restarts[0] = True
        places = np.where(restarts, 1, moves).cumsum() - 1
        firsts = np.flatnonzero(restarts)
        lows, highs = trials[firsts], trials[np.roll(restarts, -1)]
        apart = (places[-1] + 1) / MOST_TICKS
        fitting = ROUND_NUMBERS[(highs - lows).max() + 1 >= ROUND_NUMBERS]
        step = int(next((size for size in fitting if size >= apart), fitting[-1]))
        ticks: list[tuple[int, int]] = []
        for start, low, high in zip(places[firsts], lows, highs, strict=True):
            for trial in range(-(-low // step) * step, high + 1, step):
                if not ticks or start + trial - low - ticks[-1][0] >= apart:
                    ticks.append((int(start + trial - low), trial))
        label = "Trial" + when((moves[1:] <= 0).any(), " within its block")
        return cls(places, np.flatnonzero(is_first)[1:], ticks or [(0, int(trials[0]))], label)


@dataclass(frozen=True)
class Session:
    participant: str
    session: str
    group: str
    label: str
    notes: Sequence[str]
    """The estimates, or why there are none."""
    axis: TrialAxis
    series: Sequence[np.ndarray]
    """In the order of the view's."""
    latents: Mapping[str, np.ndarray]

    @property
    def title(self) -> str:
        return f"Participant {self.label}" + when(self.group != ALL, f" · Group: {self.group}")


@dataclass(frozen=True, eq=False)
class Trials:
    """The paradigm's view of the study's first `most` trials, under the shown model."""

    contents: Contents
    most: int | None = None

    @cached_property
    def data(self) -> pd.DataFrame:
        return self.contents.table("data")[: self.most]

    @cached_property
    def modelled(self) -> pd.DataFrame:
        return self.contents.table("trials", model=self.contents.model)[: len(self.data)]

    @cached_property
    def view(self) -> View:
        contents, modelled = self.contents, self.modelled
        follows = bool(len(modelled)) and contents.run["observations"][0]["follows_outcome"]
        return contents.paradigm.view(replace(contents.study, data=self.data), modelled, follows)

    @property
    def about_model(self) -> str:
        names = {"model": self.contents.model, "parameters": self.contents.run.get("latents_at")}
        return when(len(self.modelled), self.view.about_model.format(**names))

    @cached_property
    def series(self) -> list[np.ndarray]:
        return [_finite(values) for *_, values in self.view.series]

    @cached_property
    def latents(self) -> dict[str, np.ndarray]:
        """What a lower panel can show."""
        below: Any = self.view.below
        if below is None:
            below = self.modelled.drop(columns=NOT_LATENT, errors="ignore")
        columns = {name: _finite(values) for name, values in below.items()}
        return {name: values for name, values in columns.items() if not np.isnan(values).all()}

    def sessions(self, participant: str | None = None) -> Iterator[Session]:
        """Everyone's or one participant's, in the order of the data."""
        data, notes = self.data, self._notes()
        is_first, trials = is_new_block(data), data["trial"].to_numpy()
        several = data["session"].nunique() > 1
        each = sorted(data.groupby(SESSION).indices.items(), key=lambda session: session[1][0])
        for (who, session), rows in each:
            if participant in (None, who):
                yield Session(
                    who,
                    session,
                    data["group"].iloc[rows[0]],
                    who + when(several, f", session {session}"),
                    notes.get((who, session), []),
                    TrialAxis.of(trials[rows], is_first[rows]),
                    [values[rows] for values in self.series],
                    {name: values[rows] for name, values in self.latents.items()},
                )

    def _notes(self) -> dict[tuple[str, str], list[str]]:
        notes: dict[tuple[str, str], list[str]] = {}

        def add(row: Any, text: str) -> None:
            text += when(row.condition != ALL, f" in {row.condition}")
            notes.setdefault((row.participant, row.session), []).append(text)

        for row in self.contents.table("fits", model=self.contents.model).itertuples():
            if row.status != "ok":
                add(row, f"Not fitted: {row.status}")
        for row in self.contents.estimates.itertuples():
            add(row, f"{row.measure} {number(row.value)}{when(row.at_bound, ' (at a bound)')}")
        return notes


def extent(values: Any, low: float, high: float) -> tuple[float, float]:
    """From `low` to `high`, and as much further as it takes to leave no value out."""
    least = np.fmin.reduce(values, None, initial=low)
    most = np.fmax.reduce(values, None, initial=high)
    return float(least), float(most)


def latent_extent(values: np.ndarray) -> tuple[float, float]:
    """0 to 1 for a rate or a chance, but less for what would be a flat line on that.

    >>> [latent_extent(np.array(each)) for each in ([0.2, 0.6], [-3.0, 40], [1e-4, 0.002], [0.0])]
    [(0.0, 1.0), (-3.0, 40.0), (0.0, 0.002), (0.0, 1.0)]
    """
    least, most = extent(values, 0, 0)
    return least, most if 0 < most - least < 0.1 else max(most, 1.0)


def _finite(values: Any) -> np.ndarray:
    numbers = np.asarray(values, float)
    return np.where(np.isfinite(numbers), numbers, np.nan)
