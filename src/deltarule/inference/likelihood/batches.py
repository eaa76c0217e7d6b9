"""A batch: a few units' data with all that is needed to compute their likelihood, anywhere."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from deltarule.inference.likelihood import kernels
from deltarule.inference.likelihood.lanes import Lanes
from deltarule.inference.likelihood.pool import on_cpu, pooled_derivatives, rows_at_once
from deltarule.inference.likelihood.priors import Prior
from deltarule.inference.likelihood.program import Program
from deltarule.inference.likelihood.sequences import Sequences, padded
from deltarule.inference.search.axes import Array, Axes
from deltarule.inference.search.optimiser import Indices, Objective
from deltarule.models.observations.observation import Columns


class Placement(NamedTuple):
    """From positions on the search's axes to the program's values, in NumPy or in JAX."""

    axes: Axes
    offset: Array
    factor: Array
    source: Indices
    """For each of the program's values, the free parameter that it is, or -1."""

    def program_values(self, values: Any) -> Any:
        if values.shape[-1] == 0:
            return np.broadcast_to(self.offset, (*values.shape[:-1], len(self.offset)))
        return self.offset + (values * self.factor)[..., self.source] * (self.source >= 0)

    def objective(self, derivatives: Callable[[Indices, Array], Any]) -> Objective:
        """By the chain rule, from the derivatives at the program's values."""

        def objective(unit_of_run: Indices, positions: Array) -> tuple[Array, Array, Array]:
            values = self.program_values(self.axes.value(positions))
            log_likelihood, gradient, curvature = derivatives(unit_of_run, values)
            slope = self.axes.slope(positions) * self.factor
            return log_likelihood, gradient * slope, curvature * (slope[:, None] * slope[..., None])

        return objective


@dataclass(frozen=True)
class Batch:
    """Pure data, so that it can be sent to another process. Values are in the study's units."""

    program: Program
    free: tuple[str, ...]
    axes: Axes
    columns: Columns
    unit_ids: Indices
    labels: list[tuple[str, ...]]
    offset: Array
    """The program's values when every free one is 0."""
    factor: Array
    """What the program's free values grow by when the study's grow by 1."""
    rough_precision: type

    @property
    def read_columns(self) -> Columns:
        return {n: each for n, each in self.columns.items() if n not in self.program.unread}

    @property
    def placement(self) -> Placement:
        source = [self.free.index(n) if n in self.free else -1 for n in self.program.value_names]
        return Placement(self.axes, self.offset, self.factor, np.array(source))

    def program_values(self, values: Any) -> Any:
        return self.placement.program_values(values)

    def likelihood(self, precision: type, *, derivatives: bool = True) -> Any:
        """The log-likelihood as a function of units and positions; by default an `Objective`."""
        if not derivatives:
            plain = Lanes(kernels.log_likelihood, (self.program,), self.read_columns, precision)
            return lambda unit_of_run, positions: plain(
                unit_of_run, self.program_values(self.axes.value(positions))
            )
        derived = pooled_derivatives(self.program, self.free, self.read_columns, precision)
        return self.placement.objective(derived)


def with_prior(likelihood: Objective, prior: Prior) -> Objective:
    def objective(unit_of_run: Indices, positions: Array) -> tuple[Array, Array, Array]:
        log_likelihood, gradient, curvature = likelihood(unit_of_run, positions)
        log_density, prior_gradient, prior_curvature = prior(positions)
        curvature = curvature + np.eye(positions.shape[1]) * prior_curvature[..., None]
        return log_likelihood + log_density, gradient + prior_gradient, curvature

    return objective


def batches(
    sequences: Sequences, unit_ids: Indices, free: Any, runs_each: int, workers: int = 0
) -> Iterator[Batch]:
    """Divides units into batches that keep so many workers, or every core, busy in bounded memory.

    `free` is a table of flags like `sequences.free()`. With no runs, only unlike units are parted.
    """
    held = sequences.held_values()
    scales = sequences.scale, sequences.program.scale
    for program, alike in sequences.alike(unit_ids, free.to_numpy()):
        scale = program.scale
        # Single precision is twice as fast, where it can still tell neighbouring cells apart.
        is_coarse = max(abs(scale.low), abs(scale.high)) < 2e4 * scale.resolution
        # A user's model may underflow in it, or blur a clock's times, and nothing would show that.
        rough = np.float32 if is_coarse and program.is_built_in else np.float64
        if not program.reads_steps:
            program = replace(program, scale=replace(scale, resolution=scale.width, offset=0.0))
        names = tuple(free.columns[free.iloc[alike[0]].to_numpy()])
        parameters = [sequences.parameters[name] for name in names]
        offset = [
            sequences.parameters[name].convert(0.0 if name in names else held[name], *scales)
            for name in program.value_names
        ]
        factor = np.array([parameter.factor(*scales) for parameter in parameters])
        trials = padded(sequences.units["length"].iloc[alike[0]])
        count = _batch_count(len(alike), trials, runs_each, workers or cores()) if runs_each else 1
        # Dealt out like cards, since neighbours in a file tend to be equally hard to fit.
        for some in (alike[first::count] for first in range(count)):
            block, labels = sequences.block(some), sequences.labels(some)
            yield Batch(
                program,
                names,
                Axes(parameters),
                block,
                some,
                labels,
                np.array(offset),
                factor,
                rough,
            )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batch_count(units: int, trials: int, runs_each: int, workers: int) -> int:
    smallest = 2e4 if on_cpu() else 4e6
    # Long sequences share a batch too, as far as memory allows: one alone leaves most lanes idle.
    most = max(rows_at_once() // trials, min(8 * rows_at_once() // trials, 8), 1)
    fewest = np.ceil(units / most)
    even = workers * np.ceil(fewest / workers)
    return int(np.clip(min(even, units * trials * runs_each // smallest), fewest, units))
