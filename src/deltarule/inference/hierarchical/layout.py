"""How a person's coefficients give the parameters of each of their sessions and conditions.

A *cell* is one parameter at one level of each factor that moves it. A parameter has as many
*coefficients* as cells, all in log odds: the person's mean over the cells, and their own main
effects and interactions. With no factor, cell and coefficient are the parameter itself.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.inference.hierarchical.within import Factor, factor_of
from deltarule.inference.likelihood.sequences import Sequences
from deltarule.inference.search.axes import Array, Axes
from deltarule.inference.search.optimiser import Indices
from deltarule.models import Parameter
from deltarule.models.model import levels, split_columns
from deltarule.study import Study

MOST_COEFFICIENTS = 64
"""A person's. The draws that importance sampling needs grow steeply with their number."""


@dataclass(frozen=True)
class Cells:
    """One parameter's cells, with the last factor changing fastest."""

    name: str
    parameter: Parameter
    factors: tuple[Factor, ...]
    first: int
    """Where they begin among all cells, and among all coefficients."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(factor.levels) for factor in self.factors)

    @property
    def places(self) -> slice:
        return slice(self.first, self.first + prod(self.shape))

    @cached_property
    def axes(self) -> Axes:
        return Axes([self.parameter])

    @property
    def contrasts(self) -> Array:
        """Cells by coefficients."""
        return reduce(np.kron, map(_contrasts, self.shape), np.ones((1, 1)))

    @property
    def conditions(self) -> list[str]:
        levels = ([f"{each.name}={level}" for level in each.levels] for each in self.factors)
        return [", ".join(cell) for cell in product(*levels)]


def _contrasts(count: int) -> Array:
    """The mean, and Helmert's contrasts. If these share an SD, so does every difference of levels.

    >>> _contrasts(2).tolist()
    [[1.0, 0.5], [1.0, -0.5]]
    """
    steps = np.arange(1, count)
    helmert = np.triu(np.ones((count, count - 1))) - np.eye(count, count - 1, -1) * steps
    return np.column_stack([np.ones(count), helmert / np.sqrt(2 * steps * (steps + 1))])


@dataclass(frozen=True)
class Layout:
    parameters: tuple[Cells, ...]
    free: tuple[str, ...]
    """The names of a unit's values."""
    unit_ids: Indices
    person: Indices
    """For each of those units, whose it is."""
    cell: Indices
    """Units by free values: which cell each is."""
    matters: Array
    """Units by free values: whether it affects any of the unit's scored trials."""

    @property
    def size(self) -> int:
        return self.parameters[-1].places.stop

    @property
    def n_people(self) -> int:
        return int(self.person.max()) + 1

    @cached_property
    def first_units(self) -> Indices:
        """Each person's, among `unit_ids`."""
        return np.unique(self.person, return_index=True)[1]

    @cached_property
    def contrasts(self) -> Array:
        """All cells by all coefficients."""
        matrix = np.zeros((self.size, self.size))
        for each in self.parameters:
            matrix[each.places, each.places] = each.contrasts
        return matrix

    @cached_property
    def axes(self) -> Axes:
        """Those of the cells."""
        return Axes(each.parameter for each in self.parameters for _ in each.conditions)

    @property
    def cell_names(self) -> list[str]:
        return [
            f"{each.name}[{condition}]" if condition else each.name
            for each in self.parameters
            for condition in each.conditions
        ]

    @property
    def coefficient_names(self) -> list[str]:
        names = []
        for each in self.parameters:
            for index in np.ndindex(each.shape):
                effects = [
                    factor.name + f" {number}" * (len(factor.levels) > 2)
                    for factor, number in zip(each.factors, index, strict=True)
                    if number
                ]
                names.append(f"{each.name}: {' x '.join(effects)}" if effects else each.name)
        return names

    @property
    def is_mean(self) -> Array:
        """For each coefficient, whether it is a person's mean rather than an effect."""
        return np.isin(np.arange(self.size), [each.first for each in self.parameters])

    @property
    def spread_of(self) -> Indices:
        """For each coefficient, the number of its SD. Those of one effect share theirs."""
        numbers: dict[tuple[int, ...], int] = {}
        effects = (
            (each.first, *np.sign(index))
            for each in self.parameters
            for index in np.ndindex(each.shape)
        )
        return np.array([numbers.setdefault(effect, len(numbers)) for effect in effects])

    @property
    def observed(self) -> Array:
        """People by cells: whether they have trials in it."""
        table = np.zeros((self.n_people, self.size), bool)
        unit, value = np.nonzero(self.matters)
        table[self.person[unit], self.cell[unit, value]] = True
        return table

    def of_units(self, coefficients: Array) -> Array:
        """Each unit's log odds, from people by coefficients."""
        return np.asarray((coefficients @ self.contrasts.T)[self.person[:, None], self.cell])


def layout_for(
    study: Study, sequences: Sequences, unit_ids: Indices, moving: dict[str, tuple[str, ...]]
) -> Layout:
    """For the units that can be fitted. `moving` gives the columns that move each parameter."""
    if len(unit_ids) == 0:
        raise InputError("No participant can be fitted. Fit without --hierarchical to see why.")
    model, matters = sequences.program.model, sequences.free().iloc[unit_ids]
    free = tuple(matters.columns[matters.any()])
    if not free:
        raise InputError("A hierarchical fit needs a free parameter. Free one, or leave it out.")
    unit_rows = sequences.source[sequences.units["first"].to_numpy()[unit_ids]]
    factors = {each: factor_of(study, each) for columns in moving.values() for each in columns}
    parameters: dict[str, Cells] = {}
    cell = np.empty((len(unit_ids), len(free)), np.intp)
    for declared, names in sequences.program.names:
        columns = moving.get(declared, ())
        split = split_columns(study, model.splits.get(declared, ()))
        # The levels of a plain --split are parameters of their own.
        apart = tuple(column for column in split if column not in columns)
        for code, value in ((code, value) for code, value in enumerate(names) if value in free):
            row, name = _a_row_of(study, split, code), declared
            if apart:
                codes, labels = levels(study, apart)
                name = f"{declared}[{labels[codes[row]]}]"
            if name not in parameters:
                first = max((each.places.stop for each in parameters.values()), default=0)
                own = tuple(factors[column][0] for column in columns)
                parameters[name] = Cells(name, sequences.parameters[value], own, first)
            place = 0
            for column, count in zip(columns, parameters[name].shape, strict=True):
                place = place * count + factors[column][1][row if column in split else unit_rows]
            cell[:, free.index(value)] = parameters[name].first + place
    person = pd.factorize(sequences.units["participant"].iloc[unit_ids])[0]
    layout = Layout(
        tuple(parameters.values()), free, unit_ids, person, cell, matters[list(free)].to_numpy()
    )
    if layout.size > MOST_COEFFICIENTS and any(moving.values()):
        raise InputError(
            f"--within would give each person {layout.size} values under {model.name}, and the "
            f"limit is {MOST_COEFFICIENTS}. Move fewer parameters, with --within NAME=COLUMN."
        )
    return layout


def _a_row_of(study: Study, split: list[str], code: int) -> int:
    """A row of the study on which a split parameter takes its value of this number."""
    if not split:
        return 0
    filled = study.data[split].notna().all(axis=1).to_numpy()
    return int(np.argmax(filled & (levels(study, split)[0] == code)))
