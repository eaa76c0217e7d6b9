"""People's data in pieces of work. All of a person's units stay together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from deltarule.inference.hierarchical.layout import Layout
from deltarule.inference.likelihood.batches import Batch, batches
from deltarule.inference.likelihood.sequences import Sequences
from deltarule.inference.search.axes import Array, logistic
from deltarule.inference.search.optimiser import Indices

_MOST_SQUARES = 2**14
"""A cohort's people times the square of their coefficients, with which its draws' memory grows."""


class Part(NamedTuple):
    """Some of a cohort's units, which share a kernel."""

    batch: Batch
    owner: Indices
    """For each unit, its person's place in the cohort."""
    weights: Array
    """Units by free values by coefficients: what gives the log odds."""


@dataclass(frozen=True)
class Cohort:
    """Pure data, so that it can be sent to another process."""

    people: Indices
    labels: list[tuple[str, ...]]
    parts: tuple[Part, ...]

    def likelihood(self) -> Callable[[Indices, Array], Array]:
        """A function of some places in the cohort, and their coefficients by draws."""
        of_parts = [
            batch.likelihood(batch.rough_precision, derivatives=False) for batch, *_ in self.parts
        ]

        def log_likelihoods(some: Indices, draws: Array) -> Array:
            count, total = draws.shape[2], np.zeros(draws.shape[::2])
            for (batch, owner, weights), of_units in zip(self.parts, of_parts, strict=True):
                if len(units := np.flatnonzero(np.isin(owner, some))):
                    rows = np.searchsorted(some, owner[units])
                    log_odds = (draws[rows].mT @ weights[units].mT).reshape(-1, len(batch.free))
                    scores = of_units(units.repeat(count), logistic(log_odds))
                    for row, own in zip(rows, scores.reshape(-1, count), strict=True):
                        total[row] += own
            return total

        return log_likelihoods


def unit_batches(
    sequences: Sequences, free: tuple[str, ...], unit_ids: Indices, runs_each: int, workers: int = 0
) -> Iterator[Batch]:
    """Everyone has every parameter. One that cannot affect a person stays at its prior."""
    flags = {name: name in free for name in sequences.parameters}
    table = pd.DataFrame(flags, sequences.units.index)
    return batches(sequences, unit_ids, table, runs_each, workers)


def cohorts(sequences: Sequences, layout: Layout, runs_each: int, workers: int = 0) -> list[Cohort]:
    """Enough to keep the workers busy, divided as the people's first units would be."""
    firsts, units_each = layout.unit_ids[layout.first_units], len(layout.person) // layout.n_people
    most = max(_MOST_SQUARES // layout.size**2, 1)
    return [
        cohort_of(sequences, layout, np.searchsorted(firsts, batch.unit_ids[first : first + most]))
        for batch in unit_batches(sequences, layout.free, firsts, runs_each * units_each, workers)
        for first in range(0, len(batch.unit_ids), most)
    ]


def cohort_of(sequences: Sequences, layout: Layout, people: Indices) -> Cohort:
    """Its parts are not divided further, so the number of cores cannot change their rounding."""
    unit_ids, parts = layout.unit_ids[np.isin(layout.person, people)], []
    for batch in unit_batches(sequences, layout.free, unit_ids, 0):
        units = np.searchsorted(layout.unit_ids, batch.unit_ids)
        owner = np.searchsorted(people, layout.person[units])
        parts.append(Part(batch, owner, layout.contrasts[layout.cell[units]]))
    labels = sequences.labels(layout.unit_ids[layout.first_units[people]])
    return Cohort(people, labels, tuple(parts))
