"""What trials are grouped by: identity, groups, conditions, factors and covariates."""

from collections.abc import Sequence

import pandas as pd

from deltarule.errors import InputError
from deltarule.study.design import cell_names, term_name
from deltarule.study.names import column_key, unused_name
from deltarule.study.paradigms import COMMON_ROLES
from deltarule.study.reading.draft import Draft
from deltarule.study.reading.roles import find_column, no_such_column, numbers_in
from deltarule.study.study import ALL
from deltarule.study.transitions import is_new_block
from deltarule.wording import listed

MOST_LEVELS = 100


def check_identity(draft: Draft) -> None:
    """Every row must say whose it is and where it belongs."""
    for role in ("participant", "session", "run", "block", "trial"):
        if role in draft.columns:
            remedy = "" if role == "participant" else f", or pass --column {role}= to ignore it"
            draft.refuse(
                draft.data[role].isna(),
                f"the {role} ({draft.columns[role]}) is missing. Fill it in on every row{remedy}.",
            )
    if "session" not in draft.data:
        draft.data["session"] = "1"


def settle_groups(draft: Draft) -> None:
    """A participant has one group, which need only be written once."""
    data = draft.data
    if "group" not in data:
        data["group"] = ALL
        return
    group = data.groupby("participant")["group"].transform("first")
    draft.refuse(
        group.isna(),
        lambda row: (
            f"participant {row.participant!r} has no group. Fill it in, leave them out with "
            "--exclude LABEL, or pass --column group= to analyse without groups."
        ),
    )
    draft.refuse(
        data["group"].notna() & (data["group"] != group),
        lambda row: (
            f"participant {row.participant!r} is in group {row.group!r} here and in "
            f"{group[row.name]!r} before. Give different people different labels; for something "
            f"that changes within a person, pass --column condition={draft.columns['group']}."
        ),
    )
    data["group"] = group
    refuse_two_spellings(draft, "group")
    if group.nunique() > 1:
        _rename_all(draft, "group")


def refuse_two_spellings(draft: Draft, role: str) -> None:
    spellings: dict[str, str] = {}
    for name in draft.data[role].unique():
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            draft.refuse(
                draft.data[role] == name,
                f"the {role}s {name!r} and {other!r} differ only in case. Use one, or tell them "
                "apart by more.",
            )


def settle_levels(draft: Draft, column: str) -> None:
    """Every trial needs a level of the condition, and of the column that is fitted apart."""
    draft.data[column] = filled_within_blocks(draft.data, column)
    remedy = "--column condition= to ignore the column" if column == "condition" else "another --by"
    draft.refuse(
        draft.data[column].isna(), f"the {column} is missing. Fill it in, or pass {remedy}."
    )
    if column != "group":
        _rename_all(draft, column)


def filled_within_blocks(data: pd.DataFrame, column: str) -> pd.Series:
    """A column with its empty cells filled in, in the blocks where it has just one value."""
    if not data[column].hasnans:
        return data[column]
    blocks = data[column].groupby(is_new_block(data).cumsum())
    return data[column].fillna(blocks.transform("first").where(blocks.transform("nunique") == 1))


def _rename_all(draft: Draft, column: str) -> None:
    levels = draft.data[column]
    if isinstance(levels.dtype, pd.StringDtype) and (levels == ALL).any():
        name = unused_name(f"{ALL} ({column})", levels.unique())
        draft.data[column] = levels.replace(ALL, name)
        draft.notes.append(
            f"The {column} {ALL!r} is called {name!r}, because {ALL!r} stands for the whole study."
        )


def column_for(draft: Draft, name: str, option: str) -> str:
    """The column that an option names, by its name in the files or by its role."""
    column = find_column(name, draft.data.columns, draft.source)
    roles = [
        role for role, origin in draft.columns.items() if column_key(origin) == column_key(name)
    ]
    if column is None and not roles:
        remedy = f"Name one of them with {option}, or add it with --participants-file FILE."
        raise no_such_column(draft.source, name, list(draft.data.columns), remedy)
    return column or roles[0]


def settle_factors(draft: Draft, names: Sequence[str]) -> tuple[str | None, tuple[str, ...]]:
    """The column whose levels are fitted apart and, if it crosses several, those columns.

    An empty name is none, and so undoes the `--by` that a saved study remembers.
    """
    factors = tuple(dict.fromkeys(column_for(draft, name, "--by") for name in names if name))
    for name in draft.data.columns.intersection(["condition", *factors]):
        settle_levels(draft, name)
    if not factors:
        return None, ()
    by = term_name(factors)
    if crossed := factors[1:] and factors:
        draft.data[by] = cell_names(draft.data[list(factors)])
    n_levels = draft.data[by].nunique()
    if n_levels > MOST_LEVELS:
        raise InputError(
            f"{draft.source}: --by {by} would fit {n_levels:,} levels apart, and the limit is "
            f"{MOST_LEVELS}. Name a column of conditions."
        )
    return by, crossed


def settle_covariate(draft: Draft, name: str, decimal: str | None) -> str:
    """One number a session, which need only be written once. Returns the column's name."""
    column = column_for(draft, name, "--covariate")
    data = draft.data
    values = data[["participant", "session"]].assign(value=numbers_in(draft, column, decimal))
    first = values.groupby(["participant", "session"])["value"].transform("first")
    draft.refuse(
        values["value"].notna() & (values["value"] != first),
        lambda row: (
            f"the covariate {column} changes within a session of participant {row.participant!r}. "
            "Give it one value a session; for something that changes by trial, use --by."
        ),
    )
    if column in COMMON_ROLES:
        column = f"{column}_number"
    data[column] = first
    if first.hasnans:
        lacking = data.loc[first.isna(), "participant"].unique().tolist()
        draft.warn(f"The covariate {column} is missing for: {listed(lacking)}.")
    return column
