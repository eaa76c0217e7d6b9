"""The batched log-likelihood and its derivatives, for any program.

A *lane* is one sequence with one set of values. Lanes lie on the last axis, where they vectorise.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from deltarule.inference.likelihood.compiling import computed_once
from deltarule.inference.likelihood.program import Program, Values
from deltarule.models.observations.observation import Row

CHUNK = 8
"""Trials taken in one step. Memory then does not grow with a sequence, and stays in the cache."""


class Trials(NamedTuple):
    """Where the lanes' trials come from."""

    chunk: Callable[[Any], Row]
    """From a chunk's number to its columns, as trials by lanes."""
    n_chunks: Any
    complete: Any
    """Whether no trial lacks a response or an outcome."""

    @classmethod
    def of(cls, columns: Row) -> Trials:
        def chunk(number: Any) -> Row:
            take = partial(
                jax.lax.dynamic_slice_in_dim, start_index=number * CHUNK, slice_size=CHUNK
            )
            return jax.tree.map(take, dict(columns))

        return cls(chunk, len(columns["@scored"]) // CHUNK, is_complete(columns))


def is_complete(columns: Row) -> Any:
    return (columns["@answered"] & columns["@learns"]).all()


def log_likelihood(program: Program, values: Any, columns: Row) -> Any:
    """Each lane's log-likelihood, from values as parameters by lanes."""
    named, trials = dict(zip(program.value_names, values, strict=True)), Trials.of(columns)

    def add(number: Any, carry: Any) -> Any:
        rows = _rows(program, trials, number)
        state, handed = _learn(program, named, carry[0], rows)
        return state, carry[1] + sum(_over_trials(program.score)(named, handed, rows))

    first = _fresh(program, named, trials), _no_total(values)
    return jax.lax.fori_loop(0, trials.n_chunks, add, first)[1]


def derivatives(program: Program, free: tuple[str, ...], values: Any, columns: Row) -> Any:
    """Each lane's log-likelihood, gradient, and summed outer product of trials' gradients."""
    return derivatives_over(program, free, values, Trials.of(columns))


def derivatives_over(program: Program, free: tuple[str, ...], values: Any, trials: Trials) -> Any:
    """Derivatives go forward through the learner for its few parameters, and backward through the
    response, which needs no scan. The outer product stands in for the curvature.
    """
    named = dict(zip(program.value_names, values, strict=True))
    learned = [name for name in free if name in program.read_by_learner]
    direct = [name for name in free if name in program.read_by_responses]
    # A belief that is read only in place of a missed response costs a third more to derive. Double
    # precision does too little of the work to repay compiling the learner with and without.
    stands_in = program.observation.hands == "belief" and "belief" not in program.state_names
    skips_gaps = stands_in and values.dtype == jnp.float32

    def forward(function: Any, state: Any, tangents: Any, out_axes: Any) -> Any:
        """`function(values, state)`, and its derivatives by the learner's parameters."""

        def along(direction: Any, tangent: Any) -> Any:
            steps = jnp.broadcast_to(direction[:, None], (len(learned), values.shape[1]))
            return jax.jvp(
                lambda some, state: function({**named, **some}, state),
                ({name: named[name] for name in learned}, state),
                (dict(zip(learned, steps, strict=True)), tangent),
            )

        directions = jnp.eye(len(learned), dtype=values.dtype)
        return jax.vmap(along, out_axes=(None, out_axes))(directions, tangents)

    def learn(program: Program, state: Any, tangents: Any, rows: Row) -> Any:
        return forward(partial(_learn, program, rows=rows), state, tangents, (0, 1))

    def score_and_gradients(named: Values, handed: Any, row: Row) -> Any:
        def score(some: Values, handed: Any) -> Any:
            return program.score({**named, **some}, handed, row)

        return jax.value_and_grad(score, (0, 1))({name: named[name] for name in direct}, handed)

    def add(number: Any, carry: Any) -> Any:
        rows, (state, tangents, totals) = _rows(program, trials, number), carry
        if skips_gaps:
            either = (partial(learn, replace(program, complete=each)) for each in (True, False))
            found = jax.lax.cond(trials.complete, *either, state, tangents, rows)
        else:
            found = learn(program, state, tangents, rows)
        (state, handed), (tangents, handed_tangents) = found
        scores, (by_value, by_handed) = _over_trials(score_and_gradients)(named, handed, rows)
        by_handed = computed_once(jax.tree.leaves(by_handed))

        def slope(name: str) -> Any:
            parts = [by_value[name]] if name in direct else []
            if name in learned:
                pairs = zip(by_handed, jax.tree.leaves(handed_tangents), strict=True)
                products = (each * tangent[:, learned.index(name)] for each, tangent in pairs)
                parts += [each.sum(axis=range(2, each.ndim)) for each in products]
            return sum(parts[1:], parts[0]) if parts else jnp.zeros_like(scores)

        # Within a stack, XLA may compute them one number at a time.
        apart = computed_once([jnp.where(rows["@scored"], slope(name), 0) for name in free])
        slopes = computed_once(jnp.stack(apart, 1))
        # XLA's own reductions over trials are several times slower than these sums.
        added = sum(scores), sum(slopes), sum(each[:, None] * each[None] for each in slopes)
        return state, tangents, jax.tree.map(jnp.add, totals, added)

    first = forward(lambda values, _: _fresh(program, values, trials), None, None, 0)
    zeros = (jnp.zeros((len(free),) * rank + values[0].shape, values.dtype) for rank in (1, 2))
    return jax.lax.fori_loop(0, trials.n_chunks, add, (*first, (_no_total(values), *zeros)))[2]


def _no_total(values: Any) -> Any:
    """In double precision: over 40,000 trials, single would round the sum by a tenth."""
    return jnp.zeros(values[0].shape, float)


def _rows(program: Program, trials: Trials, number: Any) -> Row:
    rows = trials.chunk(number)
    zeros = {
        name: jnp.zeros(
            rows["outcome"].shape + zero.shape,
            rows["outcome"].dtype if zero.dtype.kind == "f" else zero.dtype,
        )
        for name, zero in program.unread.items()
    }
    return {**zeros, **rows}


def _fresh(program: Program, values: Values, trials: Trials) -> Any:
    """The learner's first state, and the totals on which any response is centred."""
    rows = _rows(program, trials, 0)
    state = jax.vmap(program.fresh_state)(values, jax.tree.map(lambda each: each[0], rows))
    if not any(response.centred for response in program.model.responses):
        return state, {}

    def totalled(state: Any, rows: Row) -> Any:
        (state, _), handed = _learn(program, values, (state, {}), rows)
        return state, jax.tree.map(sum, program.to_centre(handed, rows))

    def add(number: Any, carry: Any) -> Any:
        state, totals = totalled(carry[0], _rows(program, trials, number))
        return state, jax.tree.map(jnp.add, carry[1], totals)

    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(totalled, state, rows)[1])
    return state, jax.lax.fori_loop(0, trials.n_chunks, add, (state, zeros))[1]


def _learn(program: Program, values: Values, before: Any, rows: Row) -> Any:
    """What is known after these trials, and what the responses are handed on each."""

    def step(state: Any, row: Row) -> Any:
        after, (handed, _) = jax.vmap(program.step)(values, state, row)
        return after, handed

    state, handed = jax.lax.scan(step, before[0], rows)
    return (state, before[1]), program.centred(handed, before[1])


def _over_trials(function: Any) -> Any:
    return jax.vmap(jax.vmap(function), (None, 0, 0))
