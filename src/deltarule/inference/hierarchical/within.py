"""What `--within` asks for: the columns that move each parameter within a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deltarule.errors import InputError, unknown
from deltarule.forms import WITHIN
from deltarule.models import Model
from deltarule.models.model import MOST_LEVELS, levels, split_columns
from deltarule.study import Study
from deltarule.study.design import compared_levels


@dataclass(frozen=True)
class Factor:
    """A column that changes within people."""

    name: str
    levels: tuple[str, ...]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each difference, as a level and its reference."""
        return compared_levels(self.levels)


def moving_columns(study: Study, model: Model, within: Any) -> dict[str, tuple[str, ...]]:
    """For each of the model's free parameters, the columns that move it."""
    asked = [(name, _column(study, column)) for name, column in WITHIN.check(within)]
    return {
        parameter: tuple(
            dict.fromkeys(column for name, column in asked if name in (None, parameter))
        )
        for parameter in model.declared
        if model.is_free(parameter)
    }


def with_conditions(study: Study, model: Model, within: Any) -> Model:
    """The model with each parameter split by the columns that move it in the course of a unit.

    Sessions and the levels of `--by` need no split, since each is a unit with values of its own.
    """
    for name, columns in moving_columns(study, model, within).items():
        split = split_columns(study, model.splits.get(name, ()))
        if added := [each for each in columns if each not in (*split, *_of_units(study))]:
            model = model.split({name: (*split, *added)})
    return model


def _of_units(study: Study) -> tuple[str, ...]:
    """The columns that tell a person's units apart."""
    return ("session", *study.factors)


def has_sessions(study: Study) -> bool:
    return bool(study.data.groupby("participant")["session"].nunique().max() > 1)


def refuse_unknown_parameters(models: Sequence[Model], within: Any) -> None:
    """As with `--split`, a name need only be a parameter of one of the models."""
    asked = WITHIN.check(within)
    known = dict.fromkeys(name for model in models for name in model.declared)
    for name in (name for name, _ in asked if name is not None):
        if name not in known:
            raise unknown("parameter", name, known)
        if not any(model.is_free(name) for model in models):
            raise InputError(f"{name} is fixed, so --within cannot move it. Add --free {name}.")


def refuse_unusable_columns(study: Study, within: Any) -> None:
    columns = dict.fromkeys(_column(study, column) for _, column in WITHIN.check(within))
    for column in columns:
        cells = study.data[column]
        if cells.groupby(study.data["participant"]).nunique().max() < 2:
            raise InputError(
                f"--within {column}: nobody has more than one {column}. For something that differs "
                f"between people, use --column group={column} or --covariate {column}."
            )
        if cells.nunique() > MOST_LEVELS:
            raise InputError(
                f"--within {column}: it has {cells.nunique():,} levels, and the limit is "
                f"{MOST_LEVELS}. Name a column of conditions."
            )
        if cells[study.data["outcome"].notna()].hasnans:
            raise InputError(f"--within {column}: it is empty on some trials. Fill it in.")
    for column in (each for each in study.factors if each not in columns):
        raise InputError(
            f"A hierarchical fit gives a person one set of parameters, whatever --by {column} "
            f"says. To let {column} move them, add --within {column}, or use --split "
            f"PARAMETER={column} in its place."
        )


def factor_of(study: Study, column: str) -> tuple[Factor, Any]:
    """The column as a factor, and each row's level as a number."""
    codes, names = levels(study, (column,))
    return Factor(column, tuple(names)), codes


def _column(study: Study, name: str) -> str:
    """A column by its name in the study, or by the name that it had in the files."""
    roles = [role for role, origin in study.columns.items() if origin == name]
    for column in (name, *roles):
        if column in study.data:
            return column
    raise unknown("column", name, study.data.columns)
