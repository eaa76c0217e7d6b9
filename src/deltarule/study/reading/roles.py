"""Deciding which column plays which role, and giving each its type."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import product

import numpy as np
import pandas as pd

from deltarule.errors import InputError, unknown
from deltarule.options import Reading, flag_of
from deltarule.study.names import column_key, tidy, unused_name
from deltarule.study.paradigms import PARADIGMS
from deltarule.study.reading.conversion import (
    Numbers,
    plain_numbers,
    to_labels,
    to_numbers,
    to_plain,
)
from deltarule.study.reading.draft import Draft
from deltarule.study.reading.file_names import column_of_people
from deltarule.study.reading.mistakes import pull
from deltarule.study.reading.outcomes import YES_OR_NO
from deltarule.wording import listed

SPENT = ("run", "new_block")
"""Roles that only serve to number the blocks, and mean nothing afterwards."""


def find_column(name: str, columns: Collection[str], source: str) -> str | None:
    """The column of that name, whatever its case and spacing."""
    name = tidy(name)
    alike = [name] if name in columns else [c for c in columns if column_key(c) == column_key(name)]
    if len(alike) > 1 or (alike and f"{alike[0]} (2)" in columns):
        raise InputError(f"{source} has two columns named {name!r}. Rename or remove one.")
    return alike[0] if alike else None


def no_such_column(
    source: str, name: str, columns: Collection[str], remedy: str, likely: list[str] | None = None
) -> InputError:
    """Unless the `likely` columns are given, one is suggested by its spelling."""
    likely = get_close_matches(name, columns, 1) if likely is None else likely
    guess = "".join(f" Did you mean {match!r}?" for match in likely[:1])
    if not len(columns):
        return InputError(f"{source} is empty. Restore it, or give another.")
    has = f"Its columns are: {listed((column[:200] for column in columns), 40)}."
    return InputError(f"{source} has no column {name!r}.{guess} {has} {remedy}")


def match_roles(
    draft: Draft, roles: Iterable[str], named: Mapping[str, str], usual: Mapping[str, str] | None
) -> dict[str, str]:
    """Each role's column: the one `named`, else the layout's `usual` one, else its namesake.

    In a study that we saved there is no layout, and a role's column has exactly its name.
    """
    columns = list(draft.data.columns)
    claimed = {column_key(name): role for role, name in {**(usual or {}), **named}.items()}
    matches = {}
    for role in roles:
        if role in named:
            match = named[role] and find_column(named[role], columns, draft.source)
            if match is None:
                remedy = f"Name one of them with --column {role}=NAME."
                raise no_such_column(draft.source, named[role], columns, remedy)
        elif usual is None:
            match = role if role in columns and role not in SPENT else None
        else:
            names = [usual.get(role, role), role, *draft.roles.other_names.get(role, ())]
            # A column that marks the blocks may well serve as their condition too.
            free = [n for n in names if role == "block" or claimed.get(column_key(n), role) == role]
            match = next(filter(None, (find_column(n, columns, draft.source) for n in free)), None)
        if match:
            matches[role] = match
    return matches


def check_options(draft: Draft, options: Reading) -> None:
    """Refuse the roles and options that belong to another paradigm."""
    own, named = draft.roles, list(filter(options["column"].get, options["column"]))
    for other in PARADIGMS.values():
        theirs = other.among(named).kinds
        foreign = [f"--column {r}=" for r in named if r in theirs and r not in own.kinds]
        foreign += [flag_of(n) for n in other.options if n in options and n not in own.options]
        if foreign:
            aside = "" if own.has_positions else " The outcomes' range is --outcome-scale LOW HIGH."
            raise InputError(
                f"{draft.source} is read as the {own.name} paradigm, which has no use for "
                f"{listed(foreign)}. Pass --paradigm {other.name}, or leave that out.{aside}"
            )
    for role in named:
        if role not in own.kinds:
            raise unknown("role in --column ROLE=NAME:", role, own.kinds)


def note_other_roles(draft: Draft) -> None:
    """A column never decides the paradigm, but may show that the user meant another."""
    own, present = draft.roles, set(map(column_key, draft.data))
    for other in PARADIGMS.values():
        keys = {column_key(role) for role in other.kinds if role not in own.kinds}
        names = [name for name in draft.data if column_key(name) in keys]
        if names and other.response in present:
            draft.notes.append(
                f"No role was given to {listed(names)}, as the paradigm is {own.name}. For a "
                f"{other.name} task, pass --paradigm {other.name}."
            )


def require(draft: Draft, role: str, matches: Mapping[str, str], options: Reading) -> None:
    """A column is only suggested if its values fit the role."""
    if role in matches:
        return
    remedy = f"Say which holds the {role} with --column {role}=NAME."
    free = draft.data.columns.difference(list(matches.values()), sort=False)
    if role == "participant":
        remedy += " If each participant has a file of their own, give the folder."
        likely = list(filter(None, [column_of_people(draft, matches)]))
    elif not draft.roles.has_positions:
        likely = get_close_matches(role, free, 1, cutoff=0.8)
    else:
        if role == "prediction" and "scale" not in options:
            remedy += " If people chose among options, pass --column choice=NAME."
        numbers = {name: to_numbers(draft.data[name][:2000]) for name in draft.data.columns[:60]}
        values = {
            name: n.values for name, n in numbers.items() if 2 * n.is_text.sum() < len(n.values)
        }
        likely = _learning_columns(values, role, matches, options.get("scale"))
        likely += get_close_matches(role, free.intersection(list(values)), 1, cutoff=0.9)
    raise no_such_column(draft.source, role, list(draft.data.columns), remedy, likely)


def _learning_columns(
    values: Mapping[str, np.ndarray],
    role: str,
    matches: Mapping[str, str],
    scale: Sequence[float] | None,
) -> list[str]:
    """A prediction moves towards the outcome just seen, which a hidden mean does not."""
    low, high = scale or (-np.inf, np.inf)
    free = [
        name
        for name, own in values.items()
        if name not in matches.values() and ((own < low) | (own > high)).mean() < 0.1
    ]
    sides = [[matches[r]] if matches.get(r) in values else free for r in ("prediction", "outcome")]
    strength = {}
    for pair in product(*sides):
        is_whole = ~np.isnan(values[pair[0]] + values[pair[1]])
        prediction, outcome = (values[name][is_whole] for name in pair)
        if pair[0] != pair[1]:
            weights, t = pull(np.diff(prediction), [(outcome - prediction)[:-1], prediction[:-1]])
            strength[pair[role == "outcome"], pair] = t[0] * (0.02 < weights[0] < 1.5)
    return [
        name
        for name, pair in sorted(strength, key=lambda k: -strength[k])
        if strength[name, pair] > 6
    ]


def assign_roles(draft: Draft, matches: Mapping[str, str]) -> None:
    """Rename the columns to their roles, moving aside others that bear a role's name."""
    data, roles = draft.data, draft.roles
    if matches[roles.response] == matches["outcome"]:
        raise InputError(
            f"{matches['outcome']!r} is named as both the {roles.response} and the outcome. "
            "Correct one --column."
        )
    found = [role for role in roles.kinds if role in matches]
    columns = {role: data[matches[role]] for role in found}
    origins = {role: draft.origin_of(matches[role]) for role in found}
    for name in data.columns.difference(list(matches.values()), sort=False):
        kept = name
        if name in (*roles.kinds, "prediction") and (name in matches or name not in SPENT):
            kept = f"{name}_original"
            if kept in roles.among([kept]).kinds:  # it would pass for another option's column
                kept = f"original_{name}"
            kept = unused_name(kept, data.columns)
        columns[kept], origins[kept] = data[name], draft.origin_of(name)
    draft.data = pd.DataFrame(columns)
    draft.columns = {role: draft.columns.get(role, matches[role]) for role in found}
    draft.origins = origins


def convert_plain_numbers(draft: Draft, matches: Mapping[str, str], options: Reading) -> None:
    """Ahead of the rest, because every later look at text costs more than one at numbers."""
    ends = [*options.get("scale", ()), *options.get("outcome_scale", ())]
    if options.get("decimal") == "," or max(map(abs, ends), default=0) >= 1000:
        return
    if not {"participant", "trial"} & matches.keys():
        return  # only the text tells a missed trial's `n/a` from a blank row
    labels = {name for role, name in matches.items() if draft.roles.kinds[role] == "label"}
    for name in set(matches.values()) - labels:
        if draft.data[name].dtype == "str":
            numbers = plain_numbers(draft.data[name], may_be_thousands=False)
            draft.data[name] = draft.data[name] if numbers is None else numbers


def convert_roles(draft: Draft, options: Reading) -> None:
    """Labels become text and the rest numbers. An optional role with nothing in it is dropped."""
    converted: dict[str, pd.Series | np.ndarray] = {}
    for role in draft.columns:
        if (kind := draft.roles.kinds[role]) == "label":
            converted[role] = to_labels(draft.data[role])
            continue
        # With no scale given, a later step asks for one.
        ends = options.get("scale", [0]) if kind == "position" or role == "noise_sd" else ()
        if kind == "amount" or role in ("outcome", "true_mean", "noise_sd"):
            ends = options.get("outcome_scale", ends)
        largest = max(map(abs, ends), default=None)
        converted[role] = numbers_in(draft, role, options.get("decimal"), largest)
    draft.data = draft.data.assign(**converted)
    for role in [role for role in converted if draft.data[role].isna().all()]:
        if role in draft.roles.required:
            content = "labels" if draft.roles.kinds[role] == "label" else "numbers"
            raise InputError(
                f"{draft.source}: the {role} column ({draft.columns[role]}) holds no {content}. "
                f"Name another with --column {role}=NAME."
            )
        if role != "participant":
            draft.warn(f"The column {draft.columns.pop(role)} is empty, and was left out.")
            del draft.data[role]


def numbers_in(
    draft: Draft, column: str, decimal: str | None, largest: float | None = None
) -> np.ndarray:
    """A column's numbers, or a message about its first cell that is not one."""
    name, cells = draft.columns.get(column, column), draft.data[column]
    kinds = {role: draft.roles.kinds[role] for role in draft.columns}
    is_flag = kinds.get(column) == "flag"
    words = kinds.get(column) in ("flag", "amount") or column == "reward"
    numbers = to_numbers(cells, decimal, largest, words)
    if column == "trial" and numbers.is_ambiguous.any():
        numbers = to_numbers(cells, decimal=".")
    elif numbers.is_ambiguous.any():  # the other columns may show which mark is the decimal one
        others = draft.data[[role for role in kinds if kinds[role] in ("position", "amount")]]
        texts = [cells, *(others[name] for name in others if others[name].dtype == "str")]
        pooled = to_numbers(pd.concat(texts), decimal, largest)
        numbers = Numbers(*(part[: len(cells)] for part in pooled))
    remedy = "Correct it, or leave the cell empty if it is missing."
    if column in draft.columns and column not in draft.roles.required:
        remedy += f" If this column means something else, pass --column {column}= to ignore it."
    if column == "outcome" and numbers.is_text.any() and not words:
        is_yes_or_no = not to_numbers(cells, decimal, largest, words=True).is_text.any()
        remedy = YES_OR_NO if is_yes_or_no else remedy
    is_wrong, expected = numbers.is_text, "a number"
    if is_flag:
        is_wrong = is_wrong | ~(np.isin(numbers.values, (0, 1)) | np.isnan(numbers.values))
        expected = "0 or 1"
    draft.refuse(
        is_wrong, lambda row: f"{name} is {str(row[column])[:80]!r}, not {expected}. {remedy}"
    )
    draft.refuse(
        numbers.is_ambiguous,
        lambda row: (
            f"{name} is {row[column]!r}, whose mark could stand for decimals or for thousands. "
            "Name the decimal mark with --decimal , or --decimal ."
        ),
    )
    return numbers.values


def convert_others(draft: Draft, decimal: str | None, typed: bool) -> None:
    """Text from files becomes numbers where it can. A DataFrame's text is taken at its word."""
    for name in draft.data.columns.difference(list(draft.columns)):
        cells = draft.data[name]
        if not (typed and cells.dtype == "str"):
            draft.data[name] = to_plain(cells, decimal)
