"""The axes on which parameters are searched: 0 at the lower bound and 1 at the upper."""

from collections.abc import Iterable
from itertools import islice, product
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from deltarule.models import Parameter

Array = NDArray[Any]

Z_90 = 1.6448536269514722
"""Nine in ten draws of a standard normal lie within this of 0."""
MOST_DECLARED_STARTS = 16


@jax.tree_util.register_pytree_node_class
class Axes:
    """Maps between positions and values, for arrays whose last axis runs over these parameters.

    >>> Axes([Parameter(0, 99, stretch=1)]).value(np.array([0.5])).round(9)
    array([9.])
    """

    def __init__(self, parameters: Iterable[Parameter]) -> None:
        parameters = list(parameters)
        self.low = np.array([parameter.low for parameter in parameters], float)
        self.high = np.array([parameter.high for parameter in parameters], float)
        # An unstretched axis is the limit of a stretched one, to within rounding.
        self.growth = np.array(
            [np.log1p((p.high - p.low) / p.stretch) if p.stretch else 1e-20 for p in parameters]
        )
        self.reach = (self.high - self.low) / np.expm1(self.growth)

        declared = (np.ravel(p.also_start).tolist() or [np.nan] for p in parameters)
        starts = np.array([*islice(product(*declared), MOST_DECLARED_STARTS)], float)
        self.also_start = self.position(starts[~np.isnan(starts).all(axis=1)])
        """A row a start, with NaN where any value will do."""
        ranges = np.array([parameter.typical or (np.nan,) * 2 for parameter in parameters], float)
        ends = self.position(ranges.reshape(-1, 2).T).clip(0.02, 0.98)
        # The default also serves where new bounds leave the typical range outside.
        lower, upper = logit(np.where(ends[1] - ends[0] > 0.01, ends, [[0.1], [0.9]]))
        self.typical_mean, self.typical_sd = (lower + upper) / 2, (upper - lower) / (2 * Z_90)
        """The Gaussian over log-odds positions that has nine people in ten in the typical range."""

    def tree_flatten(self) -> tuple[tuple[Any, ...], None]:
        """A kernel takes the mapping as an argument, so that new bounds compile nothing."""
        return (self.low, self.high, self.growth, self.reach), None

    @classmethod
    def tree_unflatten(cls, _: None, mapping: tuple[Any, ...]) -> Axes:
        axes = cls.__new__(cls)
        axes.low, axes.high, axes.growth, axes.reach = mapping
        return axes

    def value(self, position: Any) -> Any:
        """Takes a NumPy or a JAX array."""
        arrays = position.__array_namespace__()
        value = self.low + self.reach * arrays.expm1(self.growth * position)
        return arrays.where(position >= 1, self.high, value)

    def slope(self, position: Array) -> Array:
        """The derivative of the value by the position."""
        return self.reach * self.growth * position.__array_namespace__().exp(self.growth * position)

    def position(self, value: Array) -> Array:
        return np.log1p((np.clip(value, self.low, self.high) - self.low) / self.reach) / self.growth

    def moments(self, centre: Array, spread: Array) -> tuple[Array, Array]:
        """The mean and SD of the values of people whose log-odds positions are Gaussian."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(32)
        values = np.stack([self.value(logistic(centre + spread * node)) for node in nodes])
        mean = np.average(values, axis=0, weights=weights)
        return mean, np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))


def logit(position: Any) -> Any:
    arrays = jax.numpy if isinstance(position, jax.Array) else np
    return arrays.log(position) - arrays.log1p(-position)


def logistic(log_odds: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
