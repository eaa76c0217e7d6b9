"""A batch's trials in one array of a standard size, from which any lane can read any unit's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from deltarule.inference.likelihood.compiling import compiled, computed_once
from deltarule.inference.likelihood.kernels import CHUNK, Trials, derivatives_over, is_complete
from deltarule.inference.likelihood.program import Program
from deltarule.inference.search.optimiser import Array, Indices
from deltarule.models.observations.observation import Columns, Row


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def rows_at_once() -> int:
    """The most trials in a batch, unless its sequences are long."""
    return 2**16 if on_cpu() else 2**22


def lanes_at_once(precision: type) -> int:
    """On a CPU, wider kernels gain little and leave more lanes idle."""
    return (128 if on_cpu() else 2**15) // np.dtype(precision).itemsize


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Pool:
    chunks: Any
    """A row for each chunk of trials, which a lane fetches whole: its columns one after another.
    A column of flags is the bits of one number."""
    complete: Any
    layout: tuple[tuple[str, tuple[int, ...], str], ...] = field(metadata={"static": True})
    """Each column's name, shape on one trial, and type."""

    @classmethod
    def of(cls, columns: Columns, precision: type) -> tuple[Pool, Indices, Indices]:
        """Also each unit's first chunk, and how many it has."""
        real = columns["@real"]
        trials, units = real.shape
        layout, parts = [], []
        for name, column in sorted(columns.items()):
            kind = np.dtype(precision) if column.dtype.kind == "f" else column.dtype
            layout.append((name, column.shape[2:], kind.name))
            part = column.reshape(trials // CHUNK, CHUNK, units, -1).transpose(2, 0, 3, 1)
            if column.dtype == bool:
                part = np.packbits(part, axis=-1, bitorder="little")
            parts.append(part.reshape(real.size // CHUNK, -1))
        filled: Array = np.concatenate(parts, axis=1, dtype=precision)
        size = rows_at_once() // CHUNK
        while size < len(filled):
            size *= 4
        chunks: Array = np.zeros((size, filled.shape[1]), precision)
        chunks[: len(filled)] = filled
        lengths = -(-real.sum(axis=0) // CHUNK)
        pool = cls(chunks, is_complete(columns), tuple(layout))
        return pool, np.arange(units) * trials // CHUNK, lengths

    def trials(self, first: Any, length: Any) -> Trials:
        """For lanes with these chunks. One that has run out repeats its last chunk, as padding."""

        def chunk(number: Any) -> Row:
            by_lane = computed_once(self.chunks[first + jnp.minimum(number, length - 1)])
            left, rows = computed_once(by_lane.T), {}
            for name, shape, kind in self.layout:
                own, left = jnp.split(left, [math.prod(shape) * (1 if kind == "bool" else CHUNK)])
                own = own.reshape(math.prod(shape), -1, len(first))
                if kind == "bool":
                    own = own.astype(np.int32) & (1 << jnp.arange(CHUNK, dtype=np.int32)[:, None])
                rows[name] = jnp.moveaxis(own, 0, -1).reshape(CHUNK, -1, *shape).astype(kind)
            is_left = computed_once(number < length)
            return rows | {name: rows[name] & is_left for name in ("@scored", "@real")}

        return Trials(chunk, length.max(), self.complete)


def pooled_derivatives(
    program: Program, free: tuple[str, ...], columns: Columns, precision: type
) -> Callable[[Indices, Array], list[Array]]:
    """`kernels.derivatives` as a function of units and the program's values, with a row a run."""
    pool, firsts, lengths = Pool.of(columns, precision)
    width = lanes_at_once(precision)
    with jax.enable_x64():
        pool = jax.device_put(pool)

    def derivatives(unit_of_run: Indices, values: Array) -> list[Array]:
        count = len(unit_of_run)
        blocks = np.arange(-(-count // width) * width).clip(max=count - 1).reshape(-1, width)
        inputs: list[tuple[Any, ...]] = [
            (values[runs].T.astype(precision), firsts[units], lengths[units], pool)
            for runs, units in zip(blocks, unit_of_run[blocks], strict=True)
        ]
        with jax.enable_x64():
            kernel = compiled(_derivatives, (program, free), *inputs[0])
            results = jax.device_get([kernel(*each) for each in inputs])
        joined = (np.concatenate(each, axis=-1) for each in zip(*results, strict=True))
        return [np.moveaxis(each, -1, 0)[:count].astype(float) for each in joined]

    return derivatives


def _derivatives(
    program: Program, free: tuple[str, ...], values: Any, first: Any, length: Any, pool: Pool
) -> Any:
    return derivatives_over(program, free, values, pool.trials(first, length))
