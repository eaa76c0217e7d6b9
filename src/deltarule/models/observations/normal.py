"""The Gaussian mass of a cell, where a fit spends much of its time."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from deltarule.models.observations.cells import Cell

_ROOT_HALF = math.sqrt(0.5)


def normal_mass(cell: Cell, mean: Any, sd: Any) -> Any:
    """The probability that N(mean, sd²) gives a cell.

    >>> round(float(normal_mass(Cell(-1.96, 1.96, 0, False), 0, 1)), 3)
    0.95
    """
    lower, upper = cell.lower - mean, cell.upper - mean
    # Mirrored into the upper tail, where erfc keeps the digits of a tiny difference.
    sign = jnp.where(lower + upper < 0, -1, jnp.ones_like(lower))
    per_sd = sign * _ROOT_HALF / sd
    erfc = _single_erfc if per_sd.dtype == jnp.float32 else jax.lax.erfc
    # XLA computes a quotient once, where it would repeat a product in each use.
    return (erfc(lower * per_sd) - erfc(upper * per_sd)) / (2 * sign)


def _fitted_factor() -> list[float]:
    z = np.linspace(0, 5, 400) ** 2
    t = 1 / (1 + z / 3)
    factor = [math.erfc(each) for each in z] * np.exp(z**2) / t
    return list(map(float, np.polyfit(t, factor, 8, w=1 / factor)))


_FACTOR = _fitted_factor()


@jax.custom_jvp
def _single_erfc(z: Any) -> Any:
    """erfc to single precision as t·polynomial(t)·exp(−z²), with t = 1/(1 + |z|/3).

    XLA's own has three branches, which it computes again for every derivative.
    """
    t = 1 / (1 + jnp.abs(z) / 3)
    factor: Any = _FACTOR[0]
    for coefficient in _FACTOR[1:]:
        factor = factor * t + coefficient
    tail = factor * jnp.exp(-z * z) / (1 + jnp.abs(z) / 3)  # a quotient, as above
    return jnp.where(z < 0, 2 - tail, tail)


_single_erfc.defjvps(lambda change, _, z: change * (-2 / math.sqrt(math.pi) * jnp.exp(-z * z)))
