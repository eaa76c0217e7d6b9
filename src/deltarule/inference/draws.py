"""Every way of drawing people to simulate. Parameters are drawn independently of each other.

A model's realistic population is Gaussian on each parameter's log-odds position.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import betaincinv, ndtr, ndtri

from deltarule.errors import InputError, unknown
from deltarule.inference.fit import Fit
from deltarule.inference.likelihood.sequences import prepare
from deltarule.inference.search.axes import Z_90, Array, Axes, logistic
from deltarule.models import Model, Parameter
from deltarule.streams import stream
from deltarule.study import UNIT, Scale, Study
lazy from deltarule.inference.spread import fitted_population

FEWEST_ESTIMATES = 10
"""Fewer estimates than this say too little about the range that a parameter covers."""


def draw_values(
    study: Study,
    model: Model,
    *,
    seed: int = 0,
    purpose: str = "population",
    means: Mapping[str, Any] | None = None,
    correlation: float = 0,
) -> pd.DataFrame:
    """Values for each of the study's units, NaN for a parameter that has no effect on one.

    For a parameter in `means` (one number, or one a unit), people vary round that expected value.
    The units of one person have this `correlation` in log odds.
    """
    sequences = prepare(study, model)
    free, names = sequences.free(), list(sequences.parameters)
    axes = Axes(sequences.parameters.values())
    centres = np.tile(axes.typical_mean, (len(free), 1))
    for name, mean in (means or {}).items():
        if name not in free.columns[free.any()]:
            raise unknown(
                f"free parameter of {model.name} on this task", name, free.columns[free.any()]
            )
        centres[:, names.index(name)] = _centre_for(
            name, sequences.parameters[name], np.asarray(mean, float)
        )
    spread = draw_normal(sequences.units, len(names), correlation, seed, model.name, purpose)
    values = pd.DataFrame(axes.value(logistic(centres + axes.typical_sd * spread)), columns=names)
    return pd.concat([sequences.units[UNIT], values.where(free).loc[:, free.any()]], axis=1)


def draw_normal(units: pd.DataFrame, n: int, correlation: float, seed: int, *purpose: str) -> Array:
    """`n` standard normal numbers for each unit, correlated between those of one person."""

    def drawn(labels: Any) -> Array:
        return np.array([stream(seed, *each, *purpose).standard_normal(n) for each in labels])

    own = drawn(units[UNIT].to_numpy())
    if not correlation:
        return own
    shared = drawn(units[["participant"]].to_numpy())
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own


def covers_a_range(fit: Fit) -> bool:
    return fit.units["participant"].nunique() >= FEWEST_ESTIMATES


def draw_like(fit: Fit, agents: Study, *, seed: int) -> pd.DataFrame:
    """Values for the agents, from the population behind individual fits, without their noise.

    If the fit has too few people, the model's realistic population stands in.
    """
    values = draw_values(agents, fit.model, seed=seed, purpose="recovery")
    if not covers_a_range(fit):
        return values
    parameters = fit.model.parameters_in(fit.study)
    for (condition, name), (centre, spread) in fitted_population(fit).items():
        rows = values["condition"] == condition
        if name in values and (n := rows.sum()):
            rng = stream(seed, fit.model.name, condition, name, "recovery")
            # One draw from each n-th of the distribution, so that few agents still span it.
            log_odds = centre + spread * ndtri((rng.permutation(n) + rng.random(n)) / n)
            values.loc[rows, name] = Axes([parameters[name]]).value(logistic(log_odds))
    return values


def draw_uniform(
    fit: Fit, agents: Study, *, seed: int, ranges: Mapping[str, tuple[float, float]] | None = None
) -> pd.DataFrame:
    """Values drawn evenly over their bounds or `ranges`, as in many published recovery studies.

    Narrowing one parameter's range leaves the others' values as they were.
    """
    values = draw_values(agents, fit.model, seed=seed, purpose="recovery")
    parameters = fit.model.parameters_in(agents)
    free = {name: (p.low, p.high) for name, p in parameters.items() if name in values}
    for name in set(ranges or {}) - set(free):
        raise unknown("free parameter", name, free)
    for name, (low, high) in (free | dict(ranges or {})).items():
        rng = stream(seed, fit.model.name, name, "uniform")
        values[name] = rng.uniform(low, high, len(values))
    return values


def draw_round(means: Array, sd: float, bounds: tuple[float, float], normal: Array) -> Array:
    """Values within the bounds that have these means and this SD: a scaled beta distribution.

    Each lies at the quantile of its `normal` number. Close to a bound no distribution has so large
    an SD, and it is reduced to what fits.

    >>> normal = np.random.default_rng(0).standard_normal(20_000)
    >>> drawn = draw_round(np.full(20_000, 10.0), 4, (0, 60), normal)
    >>> round(drawn.mean()), round(drawn.std())
    (10, 4)
    """
    low, high = bounds
    share = (means - low) / (high - low)
    concentration = np.maximum(share * (1 - share) * ((high - low) / sd) ** 2 - 1, 0.1)
    shapes = share * concentration, (1 - share) * concentration
    return low + (high - low) * betaincinv(*shapes, ndtr(normal))


def population_of(model: Model, scale: Scale) -> pd.DataFrame:
    """Each free parameter's mean and SD, and the `low` to `high` that holds nine people in ten."""
    free = {name: p for name, p in model.parameters_on(scale).items() if p.fixed is None}
    axes = Axes(free.values())
    centre, spread = axes.typical_mean, axes.typical_sd
    mean, sd = axes.moments(centre, spread)
    low, high = (axes.value(logistic(centre + side * Z_90 * spread)) for side in (-1, 1))
    return pd.DataFrame({"parameter": list(free), "mean": mean, "sd": sd, "low": low, "high": high})


def _centre_for(name: str, parameter: Parameter, mean: Array) -> Array:
    if not ((parameter.low < mean) & (mean < parameter.high)).all():
        raise InputError(
            f"People cannot vary round a mean {name} at or beyond its bounds. "
            f"Choose one between {parameter.low:g} and {parameter.high:g}."
        )
    axes, centres = Axes([parameter]), np.linspace(-15, 15, 6001)
    return np.interp(mean, axes.moments(centres[:, None], axes.typical_sd)[0][:, 0], centres)
