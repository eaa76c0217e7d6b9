"""How sure an estimate is: its standard error from the Hessian, and its 95% profile interval.

Where parameters trade off along a curved ridge, an estimate ± 1.96 SE covers as little as 86%. So
each parameter is moved away from its estimate, with the others fitted anew, until the log posterior
has dropped by 1.92. A drop is measured as z, the root of twice the drop, which grows about in
proportion to the distance.
"""

from typing import NamedTuple

import numpy as np

from deltarule.inference.search.axes import Array
from deltarule.inference.search.multistart import Ends
from deltarule.inference.search.optimiser import Indices, Objective, Stopping, maximise
from deltarule.streams import stream

Z_95 = 1.959963984540054
NEAR_ENOUGH = 0.12
"""Of a limit's z to 1.96. Interpolation covers the rest of the way."""
MOST_TRIES, MOST_RESTARTS = 14, 6
WIDE = 0.3
"""Of a problem's intervals, as the geometric mean of their shares of the axes."""
PROFILING = Stopping(steps=15, gain=0.005)
RESTARTING = Stopping(steps=15, gain=0.01, share_of_lag=0.05)


class Limits(NamedTuple):
    positions: Array
    """Problems by coordinates by the lower and the upper side."""
    z: Array
    """At each limit: 1.96, or less where a bound came first."""
    highest: Array
    """For each problem its estimate, or a clearly higher point if one was met on the way."""


def profile_intervals(objective: Objective, problems: Indices, best: Array, ends: Ends) -> Limits:
    """These problems' limits. They take in any other optimum that the search found high enough."""
    profile = _Profile(objective, problems, best, ends.among(problems))
    runs = np.flatnonzero((profile.room > 0) & np.isfinite(profile.top))
    profile.walk(runs)
    # The others may do better on another ridge. Where that happens once it may happen again, and
    # where the intervals are wide one start is too few to tell.
    for restart in range(MOST_RESTARTS):
        runs = runs[profile.distance[runs] < profile.room[runs]]
        if len(runs) == 0:
            break
        short = profile.restart(runs, stream(0, "profile", restart))
        profile.walk(short)
        is_doubtful = np.diff(profile.limits).prod(axis=(1, 2)) > WIDE ** best.shape[1]
        is_doubtful[profile.unit_of_run[short]] = True
        runs = runs[is_doubtful[profile.unit_of_run[runs]]]
    return Limits(profile.limits, profile.z.reshape(*best.shape, 2), profile.highest)


class _Profile:
    """A run for each problem, coordinate and side. Distances are from the estimate, outward."""

    def __init__(self, objective: Objective, problems: Indices, best: Array, ends: Ends) -> None:
        count, size = best.shape
        top, _, curvature = objective(problems, best)
        covariance = _inverse(np.nan_to_num(curvature, posinf=0, neginf=0) + 10 * np.eye(size))
        unit_of_run, held, side = (each.ravel() for each in np.indices((count, size, 2)))
        variance = covariance[unit_of_run, held, held]
        self.objective, self.problems = objective, problems
        self.unit_of_run, self.held, self.sign = unit_of_run, held, 2.0 * side - 1
        self.top, self.estimate = top[unit_of_run], best[unit_of_run, held]
        self.highest, self.highest_log_posterior = best.copy(), top + 0.05
        self.room = abs(side - self.estimate)
        self.path = covariance[unit_of_run, held] * (self.sign / variance)[:, None]
        """How all coordinates move for a unit of distance."""
        self.inner, self.inner_z = best[unit_of_run], np.zeros(len(unit_of_run))
        """The furthest point known to lie within the limit."""

        rivals = np.flatnonzero(ends.log_posteriors > top[ends.unit_of_run] - Z_95**2 / 2)
        runs = (2 * size * ends.unit_of_run[rivals, None] + np.arange(2 * size)).ravel()
        rivals = rivals.repeat(2 * size)
        reach = self._reach(runs, ends.positions[rivals])
        order = np.lexsort((-reach, runs))
        furthest = order[np.unique(runs[order], return_index=True)[1]]
        furthest = furthest[reach[furthest] > np.sqrt(variance[runs[furthest]])]
        runs, rivals = runs[furthest], rivals[furthest]
        self.inner[runs] = ends.positions[rivals]
        self.inner_z[runs] = self._z(runs, ends.log_posteriors[rivals])

        remaining = (Z_95 - self.inner_z) * np.sqrt(variance)
        reach = self._reach(np.arange(len(unit_of_run)), self.inner)
        self.distance = np.minimum(reach + remaining, self.room)
        self.z = np.where(self.room > 0, Z_95, 0)

    @property
    def limits(self) -> Array:
        return (
            (self.estimate + self.sign * self.distance).clip(0, 1).reshape(len(self.highest), -1, 2)
        )

    def walk(self, runs: Indices) -> None:
        """Steps outward until a limit is passed, and then closes in on it."""
        outer, outer_z = np.full((2, len(self.unit_of_run)), np.nan)
        for _ in range(MOST_TRIES):
            if len(runs) == 0:
                break
            tried, origin, origin_z = self.distance[runs], self.inner[runs], self.inner_z[runs]
            step = (tried - self._reach(runs, origin)).clip(1e-9)
            starts = (origin + self.path[runs] * step[:, None]).clip(0, 1)
            z, found = self._refit(runs, starts, PROFILING, damping=0.03)
            self.path[runs] = (found - origin) / step[:, None]
            inside, near_enough = z < Z_95, abs(z - Z_95) < NEAR_ENOUGH
            self.inner[runs[inside]], self.inner_z[runs[inside]] = found[inside], z[inside]
            outer[runs[~inside]], outer_z[runs[~inside]] = tried[~inside], z[~inside]

            near, near_z = self._reach(runs, self.inner[runs]), self.inner_z[runs]
            share = (Z_95 - near_z) / (outer_z[runs] - near_z)
            # On a plateau that ends in a cliff, interpolation alone would hardly move.
            share = np.where(near_enough, share, share.clip(0.3, 0.9))
            onward = step * (Z_95 - z) / (z - origin_z).clip(1e-9)
            onward = np.minimum(onward, tried * np.where(near_enough, Z_95 / z - 1, 3))
            self.distance[runs] = np.where(
                np.isnan(outer[runs]),
                np.minimum(tried + onward, self.room[runs]),
                near + (outer[runs] - near) * share,
            )
            at_bound, at_cliff = inside & (tried >= self.room[runs]), outer[runs] < 1.001 * near
            self.z[runs[at_bound]] = z[at_bound]
            runs = runs[~(near_enough | at_bound | at_cliff)]

    def restart(self, runs: Indices, rng: np.random.Generator) -> Indices:
        """Refits the others at these limits from a random start. Gives those that are short."""
        limits, size = self.limits, self.inner.shape[1]
        low, high = limits[self.unit_of_run[runs]].transpose(2, 0, 1)
        # Every problem gets the same draws, so that none depends on which others there are.
        starts = low + (high - low) * rng.random((2 * size, size))[runs % (2 * size)]
        starts[np.arange(len(runs)), self.held[runs]] = limits.ravel()[runs]
        z, found = self._refit(runs, starts, RESTARTING, damping=0.3)
        is_short = z < Z_95 - NEAR_ENOUGH / 2
        short, z = runs[is_short], z[is_short]
        self.inner[short], self.inner_z[short] = found[is_short], z
        self.path[short] = self.sign[short, None] * np.eye(size)[self.held[short]]
        further = self.distance[short] * np.minimum(Z_95 / z, 2)
        self.distance[short] = np.minimum(further, self.room[short])
        return short

    def _refit(
        self, runs: Indices, starts: Array, stopping: Stopping, damping: float
    ) -> tuple[Array, Array]:
        """The z and the position that each run reaches with its own coordinate held."""
        unit_of_run, goal = self.unit_of_run[runs], self.top[runs] - Z_95**2 / 2
        plan = {"damping": damping, "held": self.held[runs], "known_best": goal}
        problems = self.problems[unit_of_run]
        log_posteriors, found = maximise(self.objective, problems, starts, stopping, **plan)
        np.maximum.at(self.highest_log_posterior, unit_of_run, log_posteriors)
        record = log_posteriors == self.highest_log_posterior[unit_of_run]
        self.highest[unit_of_run[record]] = found[record]
        return self._z(runs, log_posteriors), found

    def _reach(self, runs: Indices, points: Array) -> Array:
        own = points[np.arange(len(runs)), self.held[runs]]
        return self.sign[runs] * (own - self.estimate[runs])

    def _z(self, runs: Indices, log_posteriors: Array) -> Array:
        return np.sqrt(2 * (self.top[runs] - log_posteriors).clip(1e-6, 1e6))


def _inverse(curvature: Array) -> Array:
    """Positive definite, even where rounding has left a sharp ridge curving the wrong way."""
    size = np.sqrt(np.einsum("rii->ri", curvature))
    sizes = size[:, :, None] * size[:, None, :]
    curvatures, directions = np.linalg.eigh(curvature / sizes)
    return (directions / abs(curvatures).clip(1e-9)[:, None, :]) @ directions.mT / sizes


AT_BOUND = 1e-6
_STEP = 1e-7


def at_bound(positions: Array) -> Array:
    return np.minimum(positions, 1 - positions) < AT_BOUND


def position_errors(objective: Objective, positions: Array) -> Array:
    """The SE of each position. NaN at a bound, and where the Hessian does not determine it."""
    information = observed_information(objective, positions)
    diagonal = np.einsum("rii->ri", information)
    usable = ~at_bound(positions) & (diagonal > 1e-4)
    size = np.sqrt(np.where(usable, diagonal, 1))
    both = usable[:, :, None] & usable[:, None, :]
    scaled = np.where(
        both, information / size[:, :, None] / size[:, None, :], np.eye(size.shape[1])
    )
    curvatures, directions = np.linalg.eigh(scaled)
    flat = (curvatures < 1e-5)[:, None, :]
    usable &= (directions**2 * flat).sum(axis=2) < 1e-4
    variances = (directions**2 / np.where(flat, np.inf, curvatures[:, None, :])).sum(axis=2)
    return np.where(usable, np.sqrt(variances) / size, np.nan)


def observed_information(objective: Objective, positions: Array) -> Array:
    """Minus the Hessian, from differences of the exact gradient, which need no further compiling.

    An optimum often lies on a kink, where a difference across it would pass for great precision.
    So each coordinate steps both ways, and the side where the gradient changes less is kept.
    """
    count, size = positions.shape
    steps = _STEP * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
    nearby = (positions.clip(_STEP, 1 - _STEP)[:, None] + steps).reshape(-1, size)
    gradients = objective(np.arange(count).repeat(len(steps)), nearby)[1].reshape(count, -1, size)
    centre, above, below = np.split(
        np.nan_to_num(gradients, posinf=0, neginf=0), [1, 1 + size], axis=1
    )
    above, below = centre - above, below - centre
    smoother = abs(above).sum(axis=2, keepdims=True) < abs(below).sum(axis=2, keepdims=True)
    information = np.where(smoother, above, below) / _STEP
    return (information + information.mT) / 2
