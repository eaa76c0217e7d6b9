"""A model's parameter: its bounds, prior and meaning, declared once."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.study import Scale

Unit = Literal["distance", "per_distance", "position", "variance"]


@dataclass(frozen=True)
class Parameter:
    """A number that a fit looks for between `low` and `high`.

    >>> Parameter(0, 60, "How near is near enough", unit="distance").on(Scale(0, 1, 0.01)).high
    0.2
    """

    low: float
    high: float
    meaning: str = ""
    _: KW_ONLY
    prior: tuple[float, float] | None = None
    """Mean and SD of a Gaussian prior."""
    fixed: float | None = None
    """The value it is held at unless freed."""
    typical: tuple[float, float] | None = None
    """Where nine people in ten lie, for simulations. By default the middle 80% of the bounds."""
    normative: float | Callable[[pd.DataFrame], float] | None = None
    """An ideal learner's value, or how to get it from the study's data."""
    null: float | None = None
    """The value that means no effect, against which its estimates are tested."""
    versus: str | None = None
    """Another parameter, against which its estimates are tested within people."""
    only_with: tuple[str, float] | None = None
    """A column without which it has no effect, and its value for someone who lacks that."""
    stretch: float | None = None
    """Search on the axis log(value - low + stretch), for a parameter whose small values matter."""
    also_start: float | tuple[float, ...] = ()
    """Where an optimum may hide, far from the typical. Each combination of these is a start."""
    unit: Unit | None = None
    """If given, the numbers here hold for a scale from 0 to `stated_on`, and follow the study's."""
    stated_on: float = 300.0
    of_confidence: bool = False
    """Its `unit` is that of the ratings of confidence, not of the predictions."""
    high_in_cells: float = 0.0
    """The upper bound is at least this many steps of the scale's resolution."""
    limits: tuple[float, float] = (-math.inf, math.inf)
    """Outside these the model is not defined, so no bound or fixed value may lie there."""

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise InputError(f"Bounds must be finite and rise, not {self.low} to {self.high}.")
        if self.prior and not (math.isfinite(self.prior[0]) and 0 < self.prior[1] < math.inf):
            raise InputError(f"A prior is a mean and a positive SD, not {self.prior}.")

    def factor(self, source: Scale, target: Scale) -> float:
        """By how much its differences grow when the data go from one scale to another."""
        power = {"distance": 1, "position": 1, "per_distance": -1, "variance": 2, None: 0}
        return (self._own(target).width / self._own(source).width) ** power[self.unit]

    def convert(self, value: Any, source: Scale, target: Scale) -> Any:
        """The value that means the same on another scale."""
        if self.unit == "position":
            above_low = (value - self._own(source).low) * self.factor(source, target)
            return self._own(target).low + above_low
        return value * self.factor(source, target)

    def on(self, scale: Scale) -> Parameter:
        """This declaration in the units of a study's scale."""
        if self.unit is None:
            return self
        if self.of_confidence and scale.confidence is None:
            raise InputError(
                "The study has no ratings of confidence. Pass --confidence-scale LOW HIGH and, "
                "unless their column is called confidence, --column confidence=NAME."
            )
        stated, scale = Scale(0, self.stated_on, 1), self._own(scale)
        factor = self.factor(stated, scale)

        def one(value: Any) -> Any:
            return self.convert(value, stated, scale) if isinstance(value, int | float) else value

        def both(pair: Any) -> Any:
            return pair and (one(pair[0]), one(pair[1]))

        return replace(
            self,
            low=one(self.low),
            high=max(one(self.high), self.high_in_cells * scale.resolution or -math.inf),
            prior=self.prior and (one(self.prior[0]), self.prior[1] * factor),
            fixed=one(self.fixed),
            typical=both(self.typical),
            normative=one(self.normative),
            also_start=tuple(map(one, np.ravel(self.also_start).tolist())),
            null=one(self.null),
            only_with=self.only_with and (self.only_with[0], one(self.only_with[1])),
            stretch=self.stretch and self.stretch * factor,
            limits=both(self.limits),
        )

    def _own(self, scale: Scale) -> Scale:
        return (self.of_confidence and scale.confidence) or scale
