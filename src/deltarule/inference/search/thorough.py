"""A search for surfaces with narrow peaks and kinks, on which seeds must agree to the last digit.

It costs several times the default search. Which peak is highest is settled by basin hopping (Wales
and Doye, 1997), and where its top lies by differential evolution (Storn and Price, 1997).
"""

from collections.abc import Callable

import numpy as np

from deltarule.inference.search.axes import Array, Axes
from deltarule.inference.search.multistart import (
    EXPLORING,
    FINISHING,
    Ends,
    Explored,
    Streams,
    finish,
    fresh_starts,
    maximise_all,
    variations,
)
from deltarule.inference.search.optimiser import Indices, Objective, maximise
from deltarule.inference.search.uncertainty import at_bound, observed_information

LogPosterior = Callable[[Indices, Array], Array]
"""An objective without its derivatives."""

STARTS = 48
"""In a round. The first round has twice as many."""
MOST_ROUNDS, MOST_PATIENCE = 60, 12
SAME_PEAK, SAME_HILL, RIVAL = 0.02, 0.3, 8.0
"""How far below the best a run may end, and still count as each of these."""
HOPPING = EXPLORING._replace(same_basin=0.1)
POPULATION, MOST_GENERATIONS = 64, 500
SCAN = np.linspace(0, 1, 65)


def search_thoroughly(
    objectives: tuple[Objective, Objective, LogPosterior],
    axes: Axes,
    regions: Array,
    streams: Streams,
    starts: int,
) -> Explored:
    """Each problem's highest point, to the last digits, and the runs behind it.

    `objectives` are one function in single precision, in double, and without derivatives.
    `regions` are boxes in which narrow peaks are expected, as regions by (lower, upper) by
    coordinates, with NaN where a box leaves a coordinate open.
    """
    rough, exact, plain = objectives
    ends = _hop(rough, axes, regions, streams, starts)
    population = np.stack([_hilltop(ends, problem) for problem in range(len(streams))])
    count, _, size = population.shape

    # On a smooth peak, climbs from all sides meet. On a kink each stalls somewhere else.
    sides = population[:, :: POPULATION // 4].reshape(-1, size)
    log_posteriors, tops = maximise(
        exact, np.arange(count).repeat(4), sides, FINISHING, damping=0.01
    )
    log_posteriors, tops = log_posteriors.reshape(count, 4), tops.reshape(count, 4, size)
    population[:, 0] = positions = tops[np.arange(count), log_posteriors.argmax(axis=1)]
    if len(apart := np.flatnonzero(np.ptp(log_posteriors, axis=1) > 1e-8)):
        positions[apart] = _evolve(plain, apart, population[apart], streams)
    return Explored(
        *_polish(exact, finish(exact, np.arange(count), _scan(plain, positions))[1]), ends
    )


def _hop(objective: Objective, axes: Axes, regions: Array, streams: Streams, starts: int) -> Ends:
    """Climbs in rounds, until several in a row have gained nothing.

    The more of a problem's runs end on rival peaks, the more rounds. A lone peak takes only two.
    """
    count, size = len(streams), len(axes.low)
    best, positions = np.full(count, -np.inf), np.full((count, size), 0.5)
    log_posteriors, ends = [np.empty(0)] * count, [np.empty((0, size))] * count
    going, patience, last_gain = np.arange(count), np.zeros(count), np.zeros(count)
    for round_ in range(MOST_ROUNDS):
        shape = (8, starts if round_ else 2 * starts, size)
        draws = np.stack([streams[problem].random(shape) for problem in going.tolist()], axis=1)
        candidates = _candidates(axes, regions, positions[going] if round_ else None, draws)
        found = maximise_all(objective, going, candidates, (best, positions), HOPPING)
        for problem, reached, new_ends in zip(going, *found, strict=True):
            if reached.max() > best[problem] + SAME_PEAK / 4:
                last_gain[problem] = round_
            log_posteriors[problem] = own = np.concatenate([log_posteriors[problem], reached])
            ends[problem] = np.concatenate([ends[problem], new_ends])
            best[problem], positions[problem] = own.max(), ends[problem][own.argmax()]
            lags = best[problem] - own
            on_rivals = 1 - np.sum(lags < SAME_PEAK) / max(np.sum(lags < RIVAL), 1)
            patience[problem] = 1 + round(MOST_PATIENCE * on_rivals)
        going = going[round_ - last_gain[going] < patience[going]]
        if len(going) == 0:
            break
    unit_of_run = np.arange(count).repeat([len(own) for own in log_posteriors])
    return Ends(unit_of_run, np.concatenate(log_posteriors), np.concatenate(ends))


def _hilltop(ends: Ends, problem: int) -> Array:
    """A population of a problem's ends, spread over the top of its best hill, highest first."""
    log_posteriors, positions = (each[ends.unit_of_run == problem] for each in ends[1:])
    ranks = np.linspace(
        0, np.sum(log_posteriors >= log_posteriors.max() - SAME_HILL) - 1, POPULATION
    )
    return positions[np.argsort(-log_posteriors, kind="stable")[ranks.astype(int)]]


def _candidates(axes: Axes, regions: Array, best: Array | None, draws: Array) -> Array:
    """In turn: starts anywhere, starts in each region and, once there is one, near the best."""

    def within(region: Array, others: Array) -> Array:
        low, high = region
        return np.where(np.isnan(low), others, low + (high - low) * draws[6])

    anywhere = fresh_starts(axes, draws[:2])
    kinds = [anywhere, *(within(region, anywhere) for region in regions)]
    if best is not None:
        reach = 100 ** -draws[7, ..., :1]  # from the whole axis down to a hundredth of it
        nudged = (best[:, None] + reach * (draws[2] - 0.5)).clip(0, 1)
        kinds += [variations(best, draws[2:6]), nudged] * 2
        kinds += [within(region, nudged) for region in regions]
    return np.choose(np.arange(draws.shape[2])[:, None] % len(kinds), kinds)


def _evolve(
    function: LogPosterior, problems: Indices, population: Array, streams: Streams
) -> Array:
    """The best member of each population, once the better half are equally high.

    A member moves toward one of the best quarter, and along the difference of two others.
    """

    def evaluate(rows: Indices, members: Array) -> Array:
        flat = function(problems[rows].repeat(POPULATION), np.concatenate(members))
        return np.nan_to_num(flat, nan=-np.inf).reshape(len(rows), POPULATION)

    going = np.arange(len(problems))
    log_posteriors = evaluate(going, population)
    for _ in range(MOST_GENERATIONS):
        draws = np.stack([streams[each].random((4, POPULATION)) for each in problems[going]], 1)
        members, rows = population[going], np.arange(len(going))[:, None]
        ranked = members[rows, np.argsort(-log_posteriors[going], axis=1, kind="stable")]
        leader, one, other = (
            ranked[rows, (share * POPULATION).astype(int)] for share in (draws[0] / 4, *draws[1:3])
        )
        step = (0.4 + 0.5 * draws[3, ..., None]) * (leader - members + one - other)
        trials = (members + step).clip(0, 1)
        tried = evaluate(going, trials)
        population[going] = np.where((tried > log_posteriors[going])[..., None], trials, members)
        log_posteriors[going] = np.maximum(tried, log_posteriors[going])
        going = going[
            log_posteriors[going].max(axis=1) - np.median(log_posteriors[going], axis=1) > 1e-11
        ]
        if len(going) == 0:
            break
    return population[np.arange(len(problems)), log_posteriors.argmax(axis=1)]


def _scan(function: LogPosterior, positions: Array) -> Array:
    """Tries a grid along each axis, and takes the first point that is as high as any.

    Where the data say nothing of a parameter, its estimate would otherwise be the seed's choice.
    """
    count, size = positions.shape
    problems = np.arange(count)
    for axis in range(size):
        points = positions[:, None].repeat(len(SCAN) + 1, axis=1)
        points[:, :-1, axis] = SCAN
        log_posteriors = function(problems.repeat(len(SCAN) + 1), points.reshape(-1, size))
        log_posteriors = np.nan_to_num(log_posteriors, nan=-np.inf).reshape(count, -1)
        highest = log_posteriors >= log_posteriors.max(axis=1, keepdims=True) - 1e-10
        positions = points[problems, highest.argmax(axis=1)]
    return positions


def _polish(objective: Objective, positions: Array) -> tuple[Array, Array]:
    """Newton's steps with the true Hessian, which take a smooth peak to about ten digits.

    A rank test needs them where two people's estimates all but tie. On a kink no step is kept.
    """
    problems = np.arange(len(positions))
    log_posteriors, gradient, _ = objective(problems, positions)
    information = observed_information(objective, positions)
    free = ~at_bound(positions) & (np.einsum("rii->ri", information) > 1e-4)
    inverse = np.linalg.pinv(information * free[:, :, None] * free[:, None, :], hermitian=True)
    for _ in range(3):
        step = free * np.einsum("rij,rj->ri", inverse, np.nan_to_num(gradient))
        there = (positions + step).clip(0, 1)
        reached, new_gradient, _ = objective(problems, there)
        kept = reached > log_posteriors - 1e-11  # the last steps gain less than rounding hides
        log_posteriors[kept], gradient[kept] = reached[kept], new_gradient[kept]
        positions[kept] = there[kept]
    return log_posteriors, positions
