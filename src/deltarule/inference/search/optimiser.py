"""Bounded Levenberg-Marquardt, with many runs stepped together. It knows nothing of models.

A step is written for NumPy and JAX alike. `maximise` drives it from Python for any objective, and
`likelihood/posterior.py` inside a compiled loop. A run depends on nothing but its own `Plan`.
"""

from collections.abc import Callable
from functools import singledispatch
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Indices = NDArray[np.intp]

Objective = Callable[[Indices, Array], tuple[Array, Array, Array]]
"""From problem numbers (rising) and positions in the unit box: log posteriors, gradients, and any
positive semi-definite stand-ins for minus the Hessians."""


class Stopping(NamedTuple):
    steps: int
    gain: float
    """A run ends when its next step promises less than this ..."""
    share_of_lag: float = 0.0
    """... plus this share of how far it lies below the best known: losers need no polish."""
    same_basin: float = 0.0
    """A run merges with the best known optimum once its own curvature puts it within this drop."""
    near_top: float = 0.0
    """After a gain below this, a run keeps the curvature that it has learned. The objective's
    stand-in would make the last digits come slowly."""


class Plan(NamedTuple):
    """What is fixed when a run starts. Runs lie on the last axis, where they vectorise."""

    start: Array
    damping: Array
    held: Array
    """The coordinate that stays at its start, or -1."""
    known_best: Array
    known_optimum: Array

    @classmethod
    def of(
        cls,
        starts: Array,
        damping: Any = 1.0,
        held: Any = -1,
        known_best: Any = -np.inf,
        known_optimum: Any = np.nan,
    ) -> Plan:
        """From arrays with a row a run, or one value for all."""
        damping, held, known_best = (
            np.full(len(starts), each, float) for each in (damping, held, known_best)
        )
        return cls(starts.T, damping, held, known_best, np.full(starts.shape, known_optimum).T)


class Run(NamedTuple):
    """The highest point so far, and the `candidate` to try next."""

    position: Array
    log_posterior: Array
    gradient: Array
    curvature: Array
    ridge: Array
    damping: Array
    candidate: Array
    steps: Array


def begin(plan: Plan) -> Run:
    start, xp = plan.start, plan.start.__array_namespace__()
    nowhere, flat = xp.zeros_like(start[0]) - np.inf, xp.zeros_like(start)
    curvature, steps = flat[:, None] * flat[None], xp.zeros_like(start[0]) - 1
    return Run(start, nowhere, flat, curvature, flat + _FLAT, plan.damping, start, steps)


def by_run(found: Any) -> list[Array]:
    """What an objective gives, with the runs on the last axis."""
    return [each.__array_namespace__().moveaxis(each, 0, -1) for each in found]


def advance(run: Run, plan: Plan, stopping: Stopping, found: Any) -> tuple[Run, Array]:
    """Takes in what the objective gave at the candidates. Also says which runs go on."""
    xp = run.position.__array_namespace__()
    log_posterior, gradient, curvature = found
    is_finite = xp.isfinite(log_posterior + _dot(gradient + _diagonal(curvature), 1))
    gain = xp.where(is_finite, log_posterior, -np.inf) - run.log_posterior
    better, is_first = gain > 0, run.steps < 0

    step = run.candidate - run.position
    expected = _dot(step, run.gradient - _times(run.curvature, step) / 2)
    agreement = (gain / xp.maximum(expected, 1e-12)).clip(0, 1)
    factor = xp.where(better, xp.maximum(1 / 3, 1 - (2 * agreement - 1) ** 3), 6)
    damping = xp.maximum(run.damping * xp.where(is_first, 1, factor), 1e-6)
    ridge = xp.where(better, xp.maximum(_diagonal(curvature) / 2 + _FLAT, run.ridge / 2), run.ridge)
    # A step that fails still shows the curvature along it.
    curvature = xp.where(gain > stopping.near_top, curvature, run.curvature)
    corrected = _corrected(curvature, step, run.gradient - gradient)
    curvature = xp.where(is_finite & ~is_first, corrected, curvature)
    there = run.candidate, log_posterior, gradient
    position, log_posterior, gradient = (
        xp.where(better, new, old) for new, old in zip(there, run, strict=False)
    )

    is_held = xp.arange(len(position))[:, None] == plan.held
    system = curvature + np.eye(len(position))[..., None] * (damping * ridge)
    step, promise = _next_step(position, gradient, system, is_held)
    lag, away = (plan.known_best - log_posterior).clip(0), plan.known_optimum - position
    drop = (_dot(away, _times(curvature, away)) + _FLAT * _dot(away, away)) / 2
    merges = (lag > 0) & (drop < stopping.same_basin)
    going = promise > stopping.gain + stopping.share_of_lag * lag
    going &= ~merges & (run.steps + 1 < stopping.steps)
    candidate = (position + step).clip(0, 1)
    position = xp.where(merges, plan.known_optimum, position)
    log_posterior = xp.where(merges, plan.known_best, log_posterior)
    kept = position, log_posterior, gradient, curvature, ridge, damping
    return Run(*kept, candidate, run.steps + 1), going


@singledispatch
def maximise(
    objective: Objective, unit_of_run: Indices, starts: Array, stopping: Stopping, **plan: Any
) -> tuple[Array, Array]:
    """Each run's final log posterior, which is -inf if its start's was, and its position.

    The keywords are those of `Plan.of`.
    """
    planned, runs = Plan.of(starts, **plan), np.arange(len(starts))
    run, log_posteriors, positions = begin(planned), np.empty(len(starts)), starts.copy()
    while len(runs):
        found = by_run(objective(unit_of_run[runs], run.candidate.T))
        with np.errstate(all="ignore"):  # a point that is not finite is never taken
            run, going = advance(run, planned, stopping, found)
        log_posteriors[runs], positions[runs] = run.log_posterior, run.position.T
        run, planned = (type(each)(*(a[..., going] for a in each)) for each in (run, planned))  # type: ignore[assignment]
        runs = runs[going]
    return log_posteriors, positions


_FLAT = 10
"""The least curvature assumed, which keeps a step in a flat direction from crossing the box."""


def _next_step(position: Array, gradient: Array, system: Array, is_held: Array) -> Any:
    """The damped Newton step, and what it would gain if there were no bounds in its way.

    A step goes little more than half the way to a bound, where a run would often stick. The
    coordinates that this stops stay there, and the others are solved for again.
    """
    xp = position.__array_namespace__()
    least, most = (
        (-0.02 - position / 2).clip(-position),
        (0.52 - position / 2).clip(max=1 - position),
    )
    free = ~(is_held | ((position <= 0) & (gradient < 0)) | ((position >= 1) & (gradient > 0)))
    unbounded = _solve(system, gradient, free)
    is_stopped = (unbounded < least) | (unbounded > most)
    stopped = xp.where(is_stopped, unbounded.clip(least, most), 0)
    others = _solve(system, gradient - _times(system, stopped), free & ~is_stopped)
    return (stopped + others).clip(least, most), _dot(unbounded, gradient) / 2


def _solve(system: Array, target: Array, free: Array) -> Array:
    """In the free coordinates, by Gauss-Jordan elimination. The others get 0.

    A positive definite system needs no pivoting. LAPACK would take the runs one by one, and cannot
    be called from within a compiled loop.
    """
    xp, size = target.__array_namespace__(), len(target)
    both = free[:, None] & free[None]
    equations = xp.where(both, system, np.eye(size)[..., None]), xp.where(free, target, 0)

    def eliminate(row: Any, equations: Any) -> Any:
        system, target = equations
        is_pivot, column = (xp.arange(size) == row)[:, None], system[:, row]
        pivot, aim = system[row] / column[row], target[row] / column[row]
        system = xp.where(is_pivot[:, None], pivot, system - column[:, None] * pivot)
        return system, xp.where(is_pivot, aim, target - column * aim)

    if xp is not np:
        return jax.lax.fori_loop(0, size, eliminate, equations)[1]
    for row in range(size):
        equations = eliminate(row, equations)
    return equations[1]


def _corrected(curvature: Array, step: Array, change: Array) -> Array:
    """A BFGS update with Powell damping: learns the true curvature along the step."""
    assumed = _times(curvature, step)
    along, measured = _dot(step, assumed) + 1e-12, _dot(step, change)
    weight = 0.8 * along / (along - measured).clip(0.8 * along)
    change = assumed + weight * (change - assumed)
    measured = along + weight * (measured - along)
    return curvature + change[:, None] * (change / measured) - assumed[:, None] * (assumed / along)


def _diagonal(matrices: Array) -> Array:
    return matrices.reshape(len(matrices) ** 2, -1)[:: len(matrices) + 1]


def _dot(first: Any, second: Any) -> Any:
    products = first * second
    # NumPy's order of summing, and so its rounding, would depend on how many runs there are.
    return sum(products) if isinstance(products, np.ndarray) else products.sum(0)


def _times(symmetric: Array, vectors: Array) -> Array:
    return _dot(symmetric, vectors[:, None])
