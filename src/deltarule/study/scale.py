"""The line or circle on which predictions and outcomes lie."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

STEP, OFFSET = "response_step", "response_offset"
"""The columns that give each row's own grid, in a study whose participants differ in it."""


@dataclass(frozen=True)
class Scale:
    """Possible responses are `low + offset + k * resolution`, from `low` to `high`.

    The step need not divide a line, but does divide a circle. The methods take NumPy or JAX arrays.
    """

    low: float
    high: float
    resolution: float
    circular: bool = False
    offset: float = 0.0
    no_and_yes: tuple[float, float] | None = None
    """Where yes-or-no outcomes lie, and so the chances 0 and 1. A slider may stop short of them."""
    confidence: Scale | None = None
    """That of the ratings of confidence, in a study that has them."""

    def __str__(self) -> str:
        shape = ", circular" if self.circular else ""
        start = f" from {self.first:g}" if self.offset else ""
        return f"{self.low:g} to {self.high:g} in steps of {self.resolution:g}{start}{shape}"

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def n_cells(self) -> int:
        """How many responses can be given. A circle's two ends are one.

        >>> scale = Scale(0, 100, 3, offset=2)
        >>> scale.first, scale.last, scale.n_cells
        (2, 98, 33)
        """
        if self.circular:
            return round(self.width / self.resolution)
        return int((self.width - self.offset) / self.resolution + 1e-6) + 1

    @property
    def first(self) -> float:
        """The lowest possible response."""
        return self.low + self.offset

    @property
    def last(self) -> float:
        """The highest possible response."""
        return min(self.first + (self.n_cells - 1) * self.resolution, self.high)

    @property
    def tolerance(self) -> float:
        """Smaller differences are rounding error, which would otherwise depend on the units."""
        return 1e-9 * self.resolution

    @property
    def reach(self) -> float:
        """The distance from a chance of 0 to one of 1: without `no_and_yes`, the width."""
        return self.position(1.0) - self.position(0.0)

    def chance(self, position: Any) -> Any:
        """The probability for which a position stands. Without `no_and_yes` the ends are 0 and 1.

        >>> Scale(10, 90, 1, no_and_yes=(0, 100)).chance(25), Scale(1, 5, 1).chance(2)
        (0.25, 0.25)
        """
        no, yes = self.no_and_yes or (self.low, self.high)
        return (position - no) / (yes - no)

    def position(self, chance: Any) -> Any:
        """The inverse of `chance`."""
        no, yes = self.no_and_yes or (self.low, self.high)
        return no + chance * (yes - no)

    def stretched(self, low: float, high: float) -> Scale:
        """The same scale in other units, without the conversion's rounding error."""
        step = (high - low) / round(self.width / self.resolution, 9)
        offset = step * round(self.offset / self.resolution, 9)
        stretched = replace(self, low=low, high=high, resolution=step, offset=offset)
        if self.no_and_yes is None:
            return stretched
        shares = ((end - self.low) / self.width for end in self.no_and_yes)
        no, yes = (round(low + share * (high - low), 11) for share in shares)
        return replace(stretched, no_and_yes=(no, yes))

    def wrap(self, difference: Any) -> Any:
        """A difference of two positions, taken the short way round if this is a circle.

        >>> Scale(0, 360, 1, circular=True).wrap(350.0 - 10.0)
        -20.0
        """
        if not self.circular:
            return difference
        turns = ((difference + self.tolerance) / self.width + 0.5) // 1
        return difference - turns * self.width

    def confine(self, position: Any) -> Any:
        """The position on the scale: clipped to a line's ends, or wound onto a circle."""
        if self.circular:
            return self.middle + self.wrap(position - self.middle)
        return position.clip(self.low, self.high)

    def stayed(self, update: Any) -> Any:
        """Whether an update is too small to have left its cell."""
        return abs(update) < self.resolution / 2 - self.tolerance


def scales_of(data: pd.DataFrame, commonest: Scale) -> tuple[list[Scale], np.ndarray]:
    """The distinct scales of these rows as they first appear, and each row's index among them."""
    if STEP not in data:
        return [commonest], np.zeros(len(data), int)
    index, grids = pd.factorize(data[STEP].to_numpy() + 1j * data[OFFSET].to_numpy())
    scales = [replace(commonest, resolution=grid.real, offset=grid.imag) for grid in grids.tolist()]
    return scales, index
