"""A model: a learner and its responses, with a user's choices about their parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deltarule.errors import InputError, unknown
from deltarule.models.parameter import Parameter
from deltarule.models.parts import Learner, Response
from deltarule.study import Scale, Study
from deltarule.study.design import cell_names, term_name

Split = str | Sequence[str]
"""A column, or several that cross: in a list, or as typed with commas between."""


class Variant(NamedTuple):
    """How a model under a name of its own came from another."""

    original: str
    choices: Mapping[str, Mapping[str, Any]]
    """For an option such as `fix`, the parameters that it was given, each with its value."""


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    learner: Learner
    response: Response
    changes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For a parameter, the fields of its declaration that are replaced, in the data's units."""
    splits: Mapping[str, Split] = field(default_factory=dict)
    """For a parameter, the columns for each of whose levels it has a value of its own."""
    further: tuple[Response, ...] = ()
    """Responses for other columns of the data, such as a rating of confidence."""
    variant: Variant | None = None

    def __repr__(self) -> str:
        return f"Model({self.name!r})"

    @property
    def responses(self) -> tuple[Response, ...]:
        return (self.response, *self.further)

    @property
    def scores(self) -> str:
        """What it scores. Only models that score the same can be compared."""
        return " and ".join(response.scores for response in self.responses)

    @property
    def parts(self) -> tuple[Learner | Response, ...]:
        return (self.response, self.learner, *self.further)

    @property
    def declared(self) -> dict[str, Parameter]:
        return {name: each for part in self.parts for name, each in part.parameters.items()}

    def changed(self, parameter: str, **fields: Any) -> Model:
        """With these fields of a parameter's declaration replaced, if it has that parameter."""
        if parameter not in self.declared:
            return self
        merged = {**self.changes.get(parameter, {}), **fields}
        return replace(self, changes={**self.changes, parameter: merged})

    def split(self, columns: Mapping[str, Split]) -> Model:
        own = {name: column for name, column in columns.items() if name in self.declared}
        return replace(self, splits={**self.splits, **own})

    def is_free(self, parameter: str) -> bool:
        if parameter not in self.declared:
            return False
        return self.changes.get(parameter, {}).get("fixed", self.declared[parameter].fixed) is None

    def parameters_on(self, scale: Scale) -> dict[str, Parameter]:
        """Every parameter, fixed ones too, in the units of this scale."""
        return {name: self._on(name, scale) for name in self.declared}

    def parameters_in(self, study: Study) -> dict[str, Parameter]:
        """As `parameters_on`, with a split parameter once a level: `learning_rate[25]`."""
        coarsest = max(study.scales()[0], key=lambda scale: scale.resolution)
        return {
            full_name: parameter
            for name, parameter in self.parameters_on(coarsest).items()
            for full_name in self.names_in(study, name)
        }

    def names_in(self, study: Study, parameter: str) -> list[str]:
        if parameter not in self.splits:
            return [parameter]
        return list(split_levels(study, parameter, self.splits[parameter]).index)

    def _on(self, name: str, scale: Scale) -> Parameter:
        try:
            parameter = replace(self.declared[name].on(scale), **self.changes.get(name, {}))
        except InputError as error:
            raise InputError(f"{name} in {self.name}: {error}") from None
        least, most = parameter.limits
        used = [parameter.low, parameter.high] if parameter.fixed is None else [parameter.fixed]
        if not all(least <= value <= most for value in used):
            raise InputError(
                f"{self.name} is defined only for {name} from {least:g} to {most:g}. "
                "Fix or bound it within that range."
            )
        return parameter


MOST_LEVELS = 12


def levels(study: Study, split: Split) -> tuple[Any, list[str]]:
    """Each row's level of what splits a parameter, as a number, and the levels' names."""
    codes, cells = _cells(study, split)
    return codes, list(cells.index)


def split_levels(study: Study, parameter: str, split: Split) -> pd.DataFrame:
    """A row for each name that a split parameter goes by, with its level of each column."""
    return _cells(study, split)[1].rename(index=lambda level: f"{parameter}[{level}]")


def split_columns(study: Study, split: Split) -> list[str]:
    """A column whose own name has a comma is still one column."""
    if isinstance(split, str):
        split = [split] if split in study.data else [name.strip() for name in split.split(",")]
    for column in split:
        if column not in study.data:
            raise unknown("column", column, study.data.columns)
    return list(dict.fromkeys(split))


def _cells(study: Study, split: Split) -> tuple[Any, pd.DataFrame]:
    columns = split_columns(study, split)
    grouped = study.data.groupby(columns)
    if grouped.ngroups > MOST_LEVELS:
        raise InputError(
            f"{term_name(columns)} has {grouped.ngroups} levels, and a parameter is split by at "
            f"most {MOST_LEVELS}. Split by a column with fewer."
        )
    for column in columns:
        if study.data.loc[study.data["outcome"].notna(), column].hasnans:
            raise InputError(
                f"{column} is empty on some trials. Fill it in to split a parameter by it."
            )
    cells = grouped.size().index.to_frame(index=False)
    cells = cells.map(lambda level: f"{level:g}" if isinstance(level, float) else str(level))
    names = cell_names(cells) if len(columns) > 1 else cells[columns[0]]
    return grouped.ngroup().fillna(0).to_numpy(np.int64), cells.set_axis(list(names))
