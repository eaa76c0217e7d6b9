"""A batch's log posterior, with the whole optimiser compiled round it.

The kernel works through a queue of runs. Whenever a lane's run ends, the lane takes the next, so
lanes stay busy and Python is needed only between queues. Its shapes depend on no study's size.
"""

from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from deltarule.inference.likelihood.batches import Batch, Placement, with_prior
from deltarule.inference.likelihood.compiling import compiled, computed_once
from deltarule.inference.likelihood.kernels import derivatives_over
from deltarule.inference.likelihood.pool import Pool, lanes_at_once, on_cpu
from deltarule.inference.likelihood.priors import Prior, of_every_kind
from deltarule.inference.likelihood.program import Program
from deltarule.inference.search.axes import Array
from deltarule.inference.search.optimiser import (
    Indices,
    Plan,
    Stopping,
    advance,
    begin,
    by_run,
    maximise,
)


class Queue(NamedTuple):
    plan: Plan
    first: Array
    length: Array
    """Of each run's chunks in the pool of trials."""


class Posterior:
    """An `Objective` that `maximise` hands over to the device."""

    def __init__(self, batch: Batch, prior: Prior | None, precision: type) -> None:
        """With no prior it is the log-likelihood."""
        pool, self.firsts, self.lengths = Pool.of(batch.read_columns, precision)
        priors = of_every_kind(prior, batch.axes)
        with jax.enable_x64():
            self.constants = jax.device_put((batch.placement, priors, pool))
        self.width = lanes_at_once(precision)
        self.capacity = self.width * (40 if on_cpu() else 8)
        self.fixed = batch.program, batch.free, self.width

    def __call__(self, unit_of_run: Indices, positions: Array) -> tuple[Array, Array, Array]:
        found = self.run(unit_of_run, Plan.of(positions), Stopping(0, 0))
        return found[0], found[2], found[3]

    def run(self, unit_of_run: Indices, plan: Plan, stopping: Stopping) -> list[Array]:
        """Each run's last log posterior, position, gradient and curvature, and its steps."""
        parts = []
        for first in range(0, len(unit_of_run), self.capacity):
            arguments = self._arguments(unit_of_run, plan, stopping, first)
            with jax.enable_x64():
                kernel = compiled(_work_through, self.fixed, *arguments)
                runs, *ends = jax.device_get(kernel(*arguments))
            order = np.argsort(runs[: arguments[1]])
            parts.append([each[order] for each in ends])
        return [np.concatenate(each) for each in zip(*parts, strict=True)]

    def _arguments(self, unit_of_run: Indices, plan: Plan, stopping: Stopping, first: int) -> Any:
        count = min(self.capacity, len(unit_of_run) - first)

        def stretch(array: Array) -> Array:
            whole = np.zeros((*array.shape[:-1], self.capacity), array.dtype)
            whole[..., :count] = array[..., first : first + count]
            return whole

        queue = Queue(plan, self.firsts[unit_of_run], self.lengths[unit_of_run])
        rules = jax.tree.map(np.float64, stopping)
        return jax.tree.map(stretch, queue), np.int64(count), rules, *self.constants


@maximise.register
def _(
    objective: Posterior, unit_of_run: Indices, starts: Array, stopping: Stopping, **plan: Any
) -> tuple[Array, Array]:
    log_posteriors, positions, *_ = objective.run(unit_of_run, Plan.of(starts, **plan), stopping)
    return log_posteriors, positions


def _work_through(
    program: Program,
    free: tuple[str, ...],
    width: int,
    queue: Queue,
    count: Any,
    stopping: Stopping,
    placement: Placement,
    priors: tuple[Prior, ...],
    pool: Pool,
) -> Any:
    """The first `count` runs' numbers and ends, in the order in which they end."""
    lanes = jnp.arange(width)

    def taken(runs: Any) -> Queue:
        return jax.tree.map(lambda each: each[..., runs.clip(max=count - 1)], queue)

    def step(carry: Any) -> Any:
        runs, run, n_ended, log = carry
        plan, first, length = computed_once(taken(runs))

        def evaluate(_: Any, values: Any) -> Any:
            values = computed_once(values.T.astype(pool.chunks.dtype))
            found = derivatives_over(program, free, values, pool.trials(first, length))
            return [jnp.moveaxis(each, -1, 0).astype(float) for each in found]

        found = reduce(with_prior, priors, placement.objective(evaluate))(runs, run.candidate.T)
        run, going = computed_once(advance(run, plan, stopping, computed_once(by_run(found))))
        ends = ~going & (runs < count)
        rank = jnp.cumsum(ends)
        ended_first = jnp.searchsorted(rank, lanes + 1).clip(max=width - 1)
        log = [
            jax.lax.dynamic_update_slice_in_dim(whole, new[ended_first], n_ended, 0)
            for whole, new in zip(log, entries(runs, run), strict=True)
        ]
        runs = jnp.where(ends, width + n_ended + rank - 1, runs)
        run = jax.tree.map(partial(jnp.where, going), run, begin(taken(runs).plan))
        return runs, run, n_ended + rank[-1], log

    def entries(runs: Any, run: Any) -> list[Any]:
        kept = runs, run.log_posterior, run.position, run.gradient, run.curvature, run.steps
        return [jnp.moveaxis(each, -1, 0) for each in kept]

    run, size = begin(taken(lanes).plan), len(queue.first) + width
    log = [jnp.zeros((size, *each.shape[1:]), each.dtype) for each in entries(lanes, run)]
    return jax.lax.while_loop(lambda carry: carry[2] < count, step, (lanes, run, 0, log))[3]
