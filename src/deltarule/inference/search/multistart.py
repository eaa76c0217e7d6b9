"""The multi-start search: explore widely and cheaply, vary the best found, then finish exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deltarule.inference.search.axes import Array, Axes, logistic, logit
from deltarule.inference.search.optimiser import Indices, Objective, Stopping, maximise

EXPLORING = Stopping(steps=40, gain=1e-3, share_of_lag=0.005, same_basin=0.5)
FINISHING = Stopping(steps=40, gain=1e-9, near_top=0.1)
ROUNDS = ((1 / 3, 1), (2 / 3, 0.7), (0.5, 0.5), (1.2, 0.35), (3, 0.3), (8, 0))
"""For every start: a round's runs, and how many runs so far must have ended at the best optimum for
that to be the last round. Only rugged surfaces get to the later ones. The first is small, since the
runs after it can merge with what it found."""
SAME_OPTIMUM = 0.05

Streams = Sequence[np.random.Generator]


class Ends(NamedTuple):
    """Where every run ended."""

    unit_of_run: Indices
    log_posteriors: Array
    positions: Array

    def among(self, problems: Indices) -> Ends:
        """The runs of these problems, which are numbered anew from 0."""
        kept = np.isin(self.unit_of_run, problems)
        unit_of_run = np.searchsorted(problems, self.unit_of_run[kept])
        return Ends(unit_of_run, self.log_posteriors[kept], self.positions[kept])


class Explored(NamedTuple):
    """Each problem's best, and the runs behind it."""

    log_posteriors: Array
    positions: Array
    ends: Ends


def default_starts(n_parameters: int) -> int:
    return max(6, min(6 * n_parameters - 4, 18), 2 * n_parameters)


def finish(objective: Objective, problems: Indices, positions: Array) -> tuple[Array, Array]:
    """Each problem's optimum, to the last digits, from a position near it."""
    return maximise(objective, problems, positions, FINISHING, damping=0.01)


def explore(objective: Objective, axes: Axes, streams: Streams, starts: int) -> Explored:
    """Runs from random starts, and then also from variations of the best while runs disagree.

    Each problem has one of the random streams.
    """
    size = len(axes.low)
    best, positions = np.full(len(streams), -np.inf), np.full((len(streams), size), 0.5)
    unsettled, agreeing = np.arange(len(streams)), np.zeros(len(streams), int)
    ends = []
    for round_, (share, agreement) in enumerate(ROUNDS):
        shape = (6, int(np.ceil(share * starts)), size)
        draws = np.stack([streams[problem].random(shape) for problem in unsettled.tolist()], axis=1)
        candidates = fresh_starts(axes, draws[:2])
        if round_ > 1:
            varied = np.arange(shape[1]) % 5 < 3
            candidates[:, varied] = variations(positions[unsettled], draws[2:, :, varied])
        elif round_ == 1:
            candidates = np.hstack([candidates, declared_starts(axes, positions[unsettled])])
        log_posteriors, found = maximise_all(objective, unsettled, candidates, (best, positions))
        unit_of_run = unsettled.repeat(candidates.shape[1])
        ends.append((unit_of_run, log_posteriors.ravel(), found.reshape(-1, size)))

        top = log_posteriors.max(axis=1)
        improved, higher = top > best[unsettled] + SAME_OPTIMUM, top > best[unsettled]
        positions[unsettled[higher]] = found[higher, log_posteriors[higher].argmax(axis=1)]
        best[unsettled[higher]] = top[higher]
        agreeing[unsettled[improved]] = 0
        agreeing[unsettled] += (log_posteriors > best[unsettled, None] - SAME_OPTIMUM).sum(axis=1)
        unsettled = unsettled[agreeing[unsettled] < agreement * starts]
        if len(unsettled) == 0:
            break
    return Explored(best, positions, Ends(*map(np.concatenate, zip(*ends, strict=True))))


def maximise_all(
    objective: Objective,
    problems: Indices,
    candidates: Array,
    known: tuple[Array, Array] | None = None,
    stopping: Stopping = EXPLORING,
) -> tuple[Array, Array]:
    """From problems by runs by coordinates. `known` has every problem's best so far, and where."""
    unit_of_run = problems.repeat(candidates.shape[1])
    starts = candidates.reshape(-1, candidates.shape[2])
    plan = {}
    if known:
        plan = {"known_best": known[0][unit_of_run], "known_optimum": known[1][unit_of_run]}
    log_posteriors, positions = maximise(objective, unit_of_run, starts, stopping, **plan)
    return log_posteriors.reshape(candidates.shape[:2]), positions.reshape(candidates.shape)


def fresh_starts(axes: Axes, draws: Array) -> Array:
    """Wider than people usually lie, with some coordinates by a bound, where narrow optima hide."""
    where, to_bound = draws
    spread = logistic(axes.typical_mean + axes.typical_sd * logit(where.clip(1e-9)))
    return np.where(to_bound < 0.15, _by_bound(where), spread)


def declared_starts(axes: Axes, best: Array) -> Array:
    """Each problem's best so far, with the parameters' `also_start` values in their place."""
    return np.where(np.isnan(axes.also_start), best[:, None].clip(0.02, 0.98), axes.also_start)


def variations(positions: Array, draws: Array) -> Array:
    """Redraws about a third of the coordinates, and nudges the others."""
    where, to_bound, redraw, nudge = draws
    redrawn = np.where(to_bound < 0.3, _by_bound(where), where)
    nudged = (positions[:, None] + 0.1 * (nudge - 0.5)).clip(0.001, 0.999)
    return np.where(redraw <= np.maximum(0.35, redraw.min(axis=-1, keepdims=True)), redrawn, nudged)


def _by_bound(where: Array) -> Array:
    return 0.001 + 0.998 * where.round()
