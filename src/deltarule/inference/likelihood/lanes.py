"""Feeds any number of (sequence, values) pairs to a kernel that takes a fixed number of lanes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from deltarule.inference.likelihood.compiling import compiled
from deltarule.inference.likelihood.sequences import Indices
from deltarule.models.observations.observation import Columns

_FULL_ENOUGH = 0.85
"""Below this share of busy lanes, packing the data afresh costs less than the idle ones."""


def lane_count(trials: int, wanted: int, precision: type) -> int:
    """Enough lanes to fill the device, and on a CPU few enough to stay in its cache."""
    if jax.default_backend() == "cpu":
        return (256 if trials > 150 else 1024) // np.dtype(precision).itemsize
    return int(np.clip(4 ** np.ceil(np.log2(min(wanted, 2**22 / trials)) / 2), 256, 4**8))


class Lanes:
    """Calls `kernel(*fixed, values, columns)`, keeping the lanes' data on the device between calls.

    A lane's result depends on nothing but its own data and values.
    """

    def __init__(
        self, kernel: Callable[..., Any], fixed: tuple[Any, ...], columns: Columns, precision: type
    ) -> None:
        self.compiled = partial(compiled, kernel, fixed)
        self.precision = precision
        self.columns = {
            name: column.astype(precision) if column.dtype.kind == "f" else column
            for name, column in columns.items()
        }
        self.trials, self.n_units = columns["@scored"].shape
        self.width = 0
        self.kernel: Any = None
        self.capacity = np.zeros(self.n_units, np.intp)
        self.blocks: list[Columns] = []

    def __call__(self, unit_of_run: Indices, values: NDArray[np.float64]) -> Any:
        """A row of results for each of `values`, whose sequences `unit_of_run` gives, rising."""
        wanted = np.bincount(unit_of_run, minlength=self.n_units)
        self.width = self.width or lane_count(self.trials, len(unit_of_run), self.precision)
        needed = -(-len(unit_of_run) // self.width)
        with jax.enable_x64():
            if (wanted > self.capacity).any() or needed < _FULL_ENOUGH * len(self.blocks):
                self._pack(unit_of_run, wanted, needed)
            lanes = (
                np.arange(len(unit_of_run))
                + (_firsts(self.capacity) - _firsts(wanted))[unit_of_run]
            )
            spread: NDArray[Any] = np.empty(
                (len(self.blocks) * self.width, values.shape[1]), self.precision
            )
            spread[:] = values[0]
            spread[lanes] = values
            inputs = spread.reshape(len(self.blocks), self.width, -1).transpose(0, 2, 1).copy()
            self.kernel = self.kernel or self.compiled(inputs[0], self.blocks[0])
            results = [self.kernel(*pair) for pair in zip(inputs, self.blocks, strict=True)]

        def gathered(*parts: Any) -> NDArray[np.float64]:
            joined = np.concatenate(list(map(np.asarray, parts)), axis=-1)
            return np.moveaxis(joined, -1, 0)[lanes].astype(float, copy=False)

        return jax.tree.map(gathered, *results)

    def _pack(self, unit_of_run: Indices, wanted: Indices, n_blocks: int) -> None:
        self.capacity = wanted
        # Many draws for one sequence fill several blocks alike, which then share their data.
        blocks = np.resize(unit_of_run, (n_blocks, self.width))
        distinct = {block.tobytes(): block for block in blocks}
        data = {
            key: {name: column.take(block, axis=1) for name, column in self.columns.items()}
            for key, block in distinct.items()
        }
        if jax.default_backend() != "cpu":  # which reads NumPy's memory faster than JAX can wrap it
            data = jax.device_put(data)
        self.blocks = [data[block.tobytes()] for block in blocks]


def _firsts(counts: Indices) -> Indices:
    return np.cumsum(counts) - counts
