"""Runs a kernel that gives something for every trial, with one set of values a unit."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deltarule.inference.likelihood.compiling import compiled
from deltarule.inference.likelihood.pool import lanes_at_once, rows_at_once
from deltarule.inference.likelihood.program import Program
from deltarule.inference.likelihood.sequences import Indices, Sequences, padded
from deltarule.models.observations.observation import Columns

_MOST_IDLE_TRIALS = 20_000
"""Shorter units are padded to run with longer ones, where that costs less than compiling."""
_MOST_BLOCKS_KEPT = 64


def replayer(
    kernel: Callable[..., Any],
    sequences: Sequences,
    unit_ids: Indices,
    values: Mapping[str, NDArray[Any]],
) -> Callable[[Columns], Columns]:
    """From any further columns to what `kernel(program, values, columns)` gives each trial.

    Both are flat. The results are NaN for other units than these, and wherever they depend on a
    missing value.
    """
    missing = np.full(len(sequences.units), np.nan)
    table = np.array([values.get(name, missing) for name in sequences.program.value_names], float)
    table = table.reshape(-1, len(missing))
    calls = list(_in_lanes(sequences, unit_ids))

    @lru_cache(_MOST_BLOCKS_KEPT)
    def packed(call: int) -> tuple[Columns, Indices, NDArray[np.bool_]]:
        _, lanes, trials = calls[call]
        return sequences.block(lanes, trials), *sequences.rows(lanes, trials)

    def replayed(further: Columns) -> Columns:
        found: Columns = {}
        for call, (program, lanes, _) in enumerate(calls):
            own, (block, rows, real) = table[:, lanes], packed(call)
            columns = block | {name: column[rows] for name, column in further.items()}
            with jax.enable_x64():
                results = compiled(kernel, (program,), own, columns)(own, columns)
            for name, result in results.items():
                if name not in found:
                    found[name] = np.full(len(sequences.source), np.nan)
                found[name][rows[real]] = np.asarray(result)[real]
        return found

    return replayed


def _in_lanes(sequences: Sequences, unit_ids: Indices) -> Iterator[tuple[Program, Indices, int]]:
    """For each call its program, a unit for every lane, and their padded length."""
    lengths = padded(sequences.units["length"].to_numpy())
    kinds, scales = pd.factorize(pd.Series(sequences.scales))
    for kind, scale in enumerate(scales):
        left = unit_ids[kinds[unit_ids] == kind]
        while len(left):
            trials = int(lengths[left].max())
            _, alike, count = np.unique(lengths[left], return_inverse=True, return_counts=True)
            joins = count[alike] * (trials - lengths[left]) <= _MOST_IDLE_TRIALS
            some, left = left[joins], left[~joins]
            width = min(lanes_at_once(np.float64), max(rows_at_once() // trials, 1))
            for lanes in np.resize(some, (-(-len(some) // width), width)):
                yield replace(sequences.program, scale=scale), lanes, trials
