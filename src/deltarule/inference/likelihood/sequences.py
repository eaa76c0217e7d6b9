"""A study made ready for one model: which sequences there are, and what the model reads of them."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deltarule.errors import InputError
from deltarule.inference.likelihood.inspection import inspect, inspect_state
from deltarule.inference.likelihood.program import Program, observed_in, observed_prefix
from deltarule.inference.search.optimiser import Indices
from deltarule.models import Model, Parameter, built_in_parts, is_built_in, model_names
from deltarule.models.model import levels
from deltarule.models.observations import OBSERVATIONS
from deltarule.models.observations.observation import Columns
from deltarule.paradigms import paradigm_of
from deltarule.study import ALL, UNIT, Scale, Study
from deltarule.study.transitions import differs_from_previous, is_new_block
from deltarule.wording import listed, when


@dataclass(frozen=True)
class Sequences:
    """Flat columns, in which each row of `units` owns `length` rows from its `first`."""

    program: Program
    scale: Scale
    """The study's scale, in whose units the parameters are. The columns are on the program's."""
    parameters: dict[str, Parameter]
    units: pd.DataFrame
    columns: Columns
    source: Indices
    """For each row of the columns, its row in the study's data."""
    study: Study
    """In the order and the units of the columns."""
    scales: list[Scale]
    """The program's scale for each unit, whose steps may differ."""

    @property
    def observed(self) -> Columns:
        """What the model's first observation holds."""
        return observed_in(self.columns, self.program.observation)

    @cached_property
    def spans(self) -> Indices:
        """A row a unit: its `first` and its `length`."""
        return np.column_stack([self.units["first"], self.units["length"]])

    def count(self, flags: NDArray[Any]) -> NDArray[np.int64]:
        """For each unit, how many of its rows are flagged."""
        return np.add.reduceat(flags.astype(np.int64), self.spans[:, 0])

    def labels(self, unit_ids: Indices) -> list[tuple[str, ...]]:
        return [self._labels[unit] for unit in unit_ids]

    @cached_property
    def _labels(self) -> list[tuple[str, ...]]:
        return _rows(self.units, UNIT)

    def free(self) -> pd.DataFrame:
        """For each unit and parameter, whether it is neither fixed nor without effect."""
        free, scored = {}, self.columns["@scored"]
        of_further = {
            declared: observed_in(self.columns, response.observation)["scored"]
            for response in self.program.model.further
            for declared in response.parameters
        }
        for declared, names in self.program.names:
            for code, name in enumerate(names):
                parameter = self.parameters[name]
                matters = np.full(len(self.units), parameter.fixed is None)
                rows = self.columns.get(f"@level {declared}", np.zeros_like(scored)) == code
                if len(names) > 1 or declared in of_further:
                    matters &= self.count(rows & of_further.get(declared, scored)) > 0
                if parameter.only_with:
                    column = self.columns.get(parameter.only_with[0], np.zeros_like(scored))
                    matters &= self.count(rows & scored & (column != 0)) > 0
                free[name] = matters
        return pd.DataFrame(free)

    def held_values(self) -> dict[str, float]:
        """What each parameter is for a unit for which it is not free."""
        return {name: _held(parameter) for name, parameter in self.parameters.items()}

    def rows(self, unit_ids: Indices, trials: int = 0) -> tuple[Indices, NDArray[np.bool_]]:
        """Row numbers as trials by units, padded with a unit's last, and which are real."""
        first, length = self.spans[unit_ids].T
        trial = np.arange(trials or padded(length.max()))[:, None]
        return first + np.minimum(trial, length - 1), trial < length

    def block(self, unit_ids: Indices, trials: int = 0) -> Columns:
        """The units' columns, each as trials by units."""
        rows, real = self.rows(unit_ids, trials)
        block = {name: column[rows] for name, column in self.columns.items()}
        return {**block, "@scored": block["@scored"] & real, "@real": real}

    def alike(self, unit_ids: Indices, *traits: NDArray[Any]) -> Iterator[tuple[Program, Indices]]:
        """The units in sets that share a program, a padded length and any further traits.

        Those with no gaps are kept apart too, since they can take a faster path through a kernel.
        """
        complete = self.count(~(self.columns["@answered"] & self.columns["@learns"])) == 0
        lengths, scales = (
            padded(self.units["length"].to_numpy()),
            pd.factorize(pd.Series(self.scales))[0],
        )
        kinds = np.column_stack([lengths, scales, complete, *traits])[unit_ids]
        kind = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
        for one in np.unique(kind):
            first, *_ = some = unit_ids[kind == one]
            yield replace(self.program, scale=self.scales[first]), some

    def located(
        self, values: pd.DataFrame, needed: Container[str] | None = None
    ) -> tuple[Indices, dict[str, NDArray[np.float64]]]:
        """The units that a table of values names, and for every unit each parameter's value.

        A parameter that the table should give and does not is refused, unless it is not `needed`.
        """
        row = places_of(self.units, values, [key for key in UNIT if key in values])
        unit_ids = np.flatnonzero(row >= 0)
        if len(unit_ids) == 0:
            raise InputError("None of the participants with parameter values is in the study.")
        free, held, found, missing = self.free(), self.held_values(), {}, []
        for declared, names in self.program.names:
            for name in names:
                given = np.full(len(values), values.get(name, values.get(declared, np.nan)), float)
                given = np.append(given, np.nan)[row]
                if not (np.isnan(given) & free[name].to_numpy())[unit_ids].any():
                    found[name] = np.where(np.isnan(given), held[name], given)
                elif needed is None or declared in needed:
                    missing.append(name)
        if missing:
            raise InputError(f"{self.program.model.name} needs a value for: {', '.join(missing)}.")
        return unit_ids, found


def places_of(wanted: pd.DataFrame, among: pd.DataFrame, keys: list[str]) -> Indices:
    """For each wanted row, the place of the one with its keys, or -1. A merge is far slower."""
    places = {labels: place for place, labels in enumerate(_rows(among, keys))}
    if len(places) < len(among):
        raise InputError(f"Parameter values need one row for each {listed(keys or UNIT)}.")
    return np.array([places.get(labels, -1) for labels in _rows(wanted, keys)], np.intp)


def _rows(table: pd.DataFrame, keys: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(table[key].tolist() for key in keys), strict=True))


def prepare(study: Study, model: Model, *, standard: bool = False) -> Sequences:
    """Checks that the model can run on the study, before anything is compiled.

    With `standard`, the columns are on the standard scale if the model allows that.
    """
    parameters = model.parameters_in(study)
    names = tuple((name, tuple(model.names_in(study, name))) for name in model.declared)
    ordered, source, units = in_unit_order(study, model)
    _refuse_other_outcomes(study, model)
    program = Program(model, study.scale, names)
    if is_built_in(model):
        program = replace(program, identity=tuple(built_in_parts(model).values()))
    program = inspect_state(program)
    _refuse_without_variance(model, program.state_names)
    if standard and all(part.scale_free for part in model.parts):
        ordered = program.observation.standardised(ordered, program.state_names)
    first = units["first"].to_numpy()
    columns = _columns(ordered, program, first)
    further = {
        each.observation.column: each.observation.by_trial(ordered) for each in model.further
    }
    data = ordered.data.assign(**further) if further else ordered.data
    program, columns = inspect(replace(program, scale=ordered.scale), columns, data)
    scales, index = ordered.scales()
    own = [scales[each] for each in index[first]]
    return Sequences(program, study.scale, parameters, units, columns, source, ordered, own)


def in_unit_order(study: Study, model: Model) -> tuple[Study, Indices, pd.DataFrame]:
    """The study with the rows of each unit and stream together, their old places, and the units.

    A unit's row gives its `group`, its `first` row and its `length`.
    """
    data, observation = study.data, model.response.observation
    if observation.column != OBSERVATIONS[paradigm_of(study).observation].column:
        raise InputError(
            f"{model.name} scores {observation.name}, but this is a {study.paradigm} study. Choose "
            f"another model, such as {_advised(study, model)}, or another --paradigm."
        )
    keys = data[["participant", "session", "group"]].assign(condition=ALL)
    block, streams = np.cumsum(is_new_block(data)), observation.streams(study)
    if study.by is not None:
        keys["condition"] = data[study.by].astype(str)
        changes = keys["condition"].groupby([block, streams]).nunique() > 1
        if changes.any() and not all(each.observation.can_skip_trials for each in model.responses):
            raise InputError(
                f"{study.by} changes within blocks, so fitting its levels apart would hide "
                f"outcomes that people learned from. Use --split PARAMETER={study.by} instead."
            )
    source = np.arange(len(data))
    if study.by is not None or streams.any():
        unit = keys.groupby(UNIT, sort=False).ngroup()
        source = np.lexsort([streams, block * (not model.learner.across_blocks), unit])
        keys = keys.iloc[source]
        study = replace(study, data=data.iloc[source].reset_index(drop=True), by=None)
    first = np.flatnonzero(differs_from_previous(keys[UNIT]))
    units = keys.iloc[first].reset_index(drop=True)
    return study, source, units.assign(first=first, length=np.diff(first, append=len(data)))


def _advised(study: Study, model: Model) -> str:
    """A model that suits the study, with the same learner if that can be."""
    paradigm, learner = paradigm_of(study), built_in_parts(model).get("learner")
    same = (name for name in model_names(paradigm.observation) if name.split("+")[0] == learner)
    return next(same, paradigm.default_models(study)[0])


def _refuse_other_outcomes(study: Study, model: Model) -> None:
    learner = model.learner
    if learner.outcomes == "any":
        return
    is_binary = model.response.observation.has_binary_outcomes(study)
    if is_binary != (learner.outcomes == "binary"):
        kinds = ["amounts", "yes-or-no outcomes"]
        further = [each.name for each in model.responses if model.name != learner.name]
        might_be = not is_binary and study.data["outcome"].nunique() == 2
        raise InputError(
            f"{learner.name} learns from {kinds[not is_binary]}, and this {study.paradigm} study "
            f"has {kinds[is_binary]}. Try {'+'.join([learner.instead, *further])}."
            + when(might_be, " If they are no and yes, see --paradigm and --outcome-scale.")
        )


def _refuse_without_variance(model: Model, state_names: Container[str]) -> None:
    for response in model.responses:
        if response.reads == "belief_variance" and response.reads not in state_names:
            raise InputError(
                f"{response.name} reads how uncertain the learner is, and {model.learner.name} "
                "has no belief_variance. Try "
                f"{'+'.join(['kalman', *(each.name for each in model.responses)])}."
            )


def _columns(study: Study, program: Program, first: Indices) -> Columns:
    """The study as flat arrays, with no gap left as NaN where a model would compute with it."""
    model, starts_afresh = program.model, np.zeros(len(study.data), bool)
    starts_afresh[first] = True
    starts_afresh[1:] |= np.diff(program.observation.streams(study)) != 0
    if not model.learner.across_blocks:
        starts_afresh |= is_new_block(study.data)
    observed = {each.observation: each.observation.observed(study) for each in model.responses}
    return {
        **program.observation.trials(study, starts_afresh, program.state_names),
        **{observed_prefix(of) + n: c for of, own in observed.items() for n, c in own.items()},
        "@scored": np.any([own["scored"] for own in observed.values()], axis=0),
        "@real": np.ones(len(study.data), bool),  # as against the padding of a block
        **{f"@level {name}": levels(study, by)[0] for name, by in model.splits.items()},
    }


def padded(length: Any) -> Any:
    """Few padded lengths, so that a compilation serves many, and none of them wastes much.

    >>> padded(np.array([3, 40, 41, 396, 400, 4000])).tolist()
    [40, 40, 56, 400, 400, 4528]
    """
    return _LENGTHS[np.searchsorted(_LENGTHS, length)]


# Steps of a factor √2, through the usual 40, 200 and 400, in whole chunks of 8 trials.
_LENGTHS = np.r_[40, 56, 8 * np.ceil(50 * 2 ** (np.arange(-5, 30) / 2) - 1e-9)].astype(int)


def _held(parameter: Parameter) -> float:
    if parameter.fixed is not None:
        return parameter.fixed
    return parameter.only_with[1] if parameter.only_with else (parameter.low + parameter.high) / 2
