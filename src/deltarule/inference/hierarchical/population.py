"""The population model: Gaussian coefficients, their means set by group and covariates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.inference.hierarchical.layout import Layout
from deltarule.inference.search.axes import Array, logistic
from deltarule.inference.search.optimiser import Indices
from deltarule.study import Study

MEAN_PRIOR_SD = 2.5
"""Of a group's mean, a slope or an effect, in log odds: nearly the whole range of a parameter."""

SD_PRIOR_RATE = 1.0
"""The SD's prior is Gamma(2, rate), which keeps it from collapsing to 0 (Chung et al. 2013)."""

_SPARE_PEOPLE = 3
"""Beyond one for each group and covariate. With fewer, a t distribution has no SD."""


@dataclass(frozen=True)
class Design:
    """A population is an array of terms by coefficients: groups' means, slopes, and the log SD.

    So an effect within people has its own mean in each group and its own slope on each covariate,
    which are its interactions with them. The methods that a sampler needs take NumPy or JAX arrays.
    """

    layout: Layout
    matrix: Array
    """Participants by groups (0 or 1), then by covariates (z-scored)."""
    groups: tuple[str, ...]
    covariates: tuple[str, ...]
    covariate_sds: Array
    prior_mean: Array
    degrees_of_freedom: int

    @cached_property
    def free_term(self) -> Indices:
        """For each entry of a population, which of its free terms it is. Some share an SD."""
        means = np.arange(self.prior_mean.size).reshape(self.prior_mean.shape)
        return np.vstack([means, means.size + self.layout.spread_of])

    @cached_property
    def tying(self) -> Array:
        """The flattened population's entries by its free terms, as 0 and 1."""
        return np.eye(self.free_term.max() + 1)[self.free_term.ravel()]

    def tied(self, population: Array) -> Array:
        """The free terms of a population, as the means of their entries."""
        return np.asarray(population.ravel() @ self.tying / self.tying.sum(axis=0))

    def centres(self, population: Any) -> Any:
        return self.matrix @ population[..., :-1, :]

    def priors(self, population: Array) -> tuple[Array, Array]:
        """Each participant's centres, and the SDs round them."""
        return self.centres(population), np.exp(population[-1])

    def log_prior(self, population: Any) -> Any:
        """The log density of the means and of the SD's logarithm, up to a constant."""
        means = ((population[:-1] - self.prior_mean) / MEAN_PRIOR_SD) ** 2
        sds = 2 * population[-1] - SD_PRIOR_RATE * np.e ** population[-1]
        return (self._shares * sds).sum() - means.sum() / 2

    def prior_slopes(self, population: Array) -> tuple[Array, Array]:
        """The log prior's gradient, and minus its second derivatives."""
        pull = SD_PRIOR_RATE * np.exp(population[-1])
        means = (self.prior_mean - population[:-1]) / MEAN_PRIOR_SD**2
        return np.vstack([means, self._shares * (2 - pull)]), np.vstack(
            [np.full(means.shape, MEAN_PRIOR_SD**-2), self._shares * pull]
        )

    @cached_property
    def _shares(self) -> Array:
        """A shared SD has its prior once."""
        return 1 / np.bincount(self.layout.spread_of)[self.layout.spread_of]


def design_for(study: Study, people: pd.DataFrame, layout: Layout) -> Design:
    """`people` has each modelled participant's label, group and covariates."""
    groups = tuple(group for group in study.group_order if group in set(people["group"]))
    covariates = people[list(study.covariates)].to_numpy(float)
    sds = covariates.std(axis=0)
    scored = (covariates - covariates.mean(axis=0)) / np.where(sds > 0, sds, 1)
    members = [people["group"] == group for group in groups]
    matrix = np.column_stack([*members, scored]).astype(float)
    fewest, needed = len(matrix), matrix.shape[1] + _SPARE_PEOPLE
    if fewest < needed:
        raise InputError(
            f"A hierarchical fit of this design needs at least {needed} participants, "
            f"and {fewest} can be fitted. Leave out --hierarchical."
        )
    if np.linalg.matrix_rank(matrix) < matrix.shape[1]:
        raise InputError(
            f"The effects of {', '.join(study.covariates)} cannot be told from the groups' or each "
            "other's. Leave out a covariate that does not vary within groups."
        )
    for cells in (each for each in layout.parameters if each.factors):
        for condition, seen in zip(cells.conditions, layout.observed.T[cells.places], strict=True):
            fewest = min(fewest, int(seen.sum()))
            if fewest < needed or np.linalg.matrix_rank(matrix[seen]) < matrix.shape[1]:
                raise InputError(
                    f"--within needs {needed} or more participants in every combination of levels, "
                    f"and some from each group. But {cells.name} can be fitted for {seen.sum()} "
                    f"with {condition}. Leave out a --within, or those trials with --where."
                )
    is_group = np.arange(matrix.shape[1]) < len(groups)
    prior_mean = np.outer(is_group, layout.axes.typical_mean * layout.is_mean)
    degrees = fewest - matrix.shape[1]
    return Design(layout, matrix, groups, tuple(study.covariates), sds, prior_mean, degrees)


@dataclass(frozen=True)
class Pooled:
    """A fitted population, as the prior of each unit and as a source of people like them."""

    design: Design
    population: Array
    units: pd.DataFrame
    """The participant, session and condition of each fitted unit."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.design.layout.free

    @property
    def centres(self) -> Array:
        """Units by `names`: the prior's mean of the log-odds position."""
        return self.design.layout.of_units(self.design.centres(self.population))

    @property
    def spreads(self) -> Array:
        """Units by `names`: its SD."""
        layout = self.design.layout
        return np.asarray(
            np.sqrt(layout.contrasts**2 @ np.exp(2 * self.population[-1]))[layout.cell]
        )

    def sample(self, count: int, rng: np.random.Generator) -> list[str]:
        """This many participants, each once before any twice, or as many as fill every cell."""
        design, order = self.design, rng.permutation(self.design.layout.n_people)
        members = design.matrix[:, : len(design.groups), None] * design.layout.observed[:, None]
        so_far = members[order].cumsum(axis=0)
        enough = so_far >= np.minimum(so_far[-1], design.matrix.shape[1] + _SPARE_PEOPLE)
        count = max(count, int(enough.all(axis=(1, 2)).argmax()) + 1)
        return list(self.units["participant"].unique()[np.resize(order, count)])

    def draw(self, like: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
        """New people's values. By each one's label, `like` says whose units and group they have."""
        layout = self.design.layout
        sources = pd.Index(self.units["participant"].unique()).get_indexer(like)
        centres, spread = self.design.priors(self.population)
        coefficients = rng.normal(centres[sources], spread)
        cells = layout.axes.value(logistic(coefficients @ layout.contrasts.T))
        new, unit = np.nonzero(sources[:, None] == layout.person)
        values = np.where(layout.matters[unit], cells[new[:, None], layout.cell[unit]], np.nan)
        keys = self.units.iloc[unit].reset_index(drop=True).assign(participant=like.index[new])
        return keys.join(pd.DataFrame(values, columns=list(self.names)))
