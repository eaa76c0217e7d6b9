"""A study while it is being read: its cells, where each row came from, and what was noticed."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from deltarule.errors import InputError
from deltarule.study.names import column_key, tidy, unused_name
from deltarule.study.origin import Origin
from deltarule.study.paradigms import PREDICTION, Roles
from deltarule.wording import counted, listed

LIMITS = {
    "bytes": 2_000_000_000,
    "files": 100_000,
    "rows": 20_000_000,
    "columns": 2_000,
    "cells": 400_000_000,
    "worksheet cells": 50_000_000,
    "trials in a session": 100_000,
    "options in a context": 200,
}
"""Each is far above any real study, and is checked before the work."""


def check_limit(where: object, what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(
            f"{where} has {count:,} {what}, and the limit is {LIMITS[what]:,}. "
            "Leave out what is not trial data, or split it."
        )


def check_shape(where: object, n_rows: int, n_columns: int) -> None:
    check_limit(where, "rows", n_rows)
    check_limit(where, "columns", n_columns)
    check_limit(where, "cells", n_rows * n_columns)


@dataclass(frozen=True)
class Sheet:
    """The table in one file or worksheet."""

    path: Path
    table: pa.Table
    rows: Any
    """The number that a spreadsheet would show beside each row."""
    worksheet: str | None = None
    n_titles: int = 0
    """How many filled rows stand above the header."""
    unread: Sequence[str] = ()
    """The workbook's other sheets that were hidden or not asked for."""
    short_rows: Sequence[int] = ()

    @property
    def name(self) -> str:
        return f"{self.path}, sheet {self.worksheet}" if self.worksheet else str(self.path)


@dataclass
class Draft:
    """The index of `data` survives sorting and dropping, and leads back to a file and a row."""

    source: str
    data: pd.DataFrame
    row_numbers: Any
    sheet_numbers: np.ndarray
    sheets: Sequence[Sheet] = ()
    columns: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    roles: Roles = PREDICTION
    origins: dict[str, Origin] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, source: str) -> Draft:
        check_shape(source, *frame.shape)
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        data = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
        data.columns = pd.Index(distinct_names(data.columns))
        return cls(source, data, frame.index, np.zeros(len(frame), int))

    @classmethod
    def of_sheets(cls, sheets: Sequence[Sheet], source: str) -> Draft:
        tables = _with_common_columns([sheet.table for sheet in sheets])
        lengths = [len(table) for table in tables]
        check_shape(source, sum(lengths), len({n for table in tables for n in table.column_names}))
        stacked = pa.concat_tables(tables, promote_options="default").combine_chunks()
        draft = cls(
            source,
            stacked.to_pandas(use_threads=False, ignore_metadata=True),
            np.concatenate([sheet.rows for sheet in sheets]).astype(int),
            np.repeat(np.arange(len(sheets)), lengths),
            sheets,
        )
        if titled := [sheet for sheet in sheets if sheet.n_titles]:
            count = counted(sum(sheet.n_titles for sheet in titled), "row")
            draft.warn(f"Left out {count} above the header (the first in {titled[0].name}).")
        if short := [f"{sheet.name}, row {row}" for sheet in sheets for row in sheet.short_rows]:
            draft.warn(
                f"The last cells were taken as empty in {counted(len(short), 'row')} shorter than "
                f"the header (the first: {short[0]})."
            )
        if unread := {f"{name} of {s.path.name}": 0 for s in sheets for name in s.unread}:
            draft.warn(f"Left out the sheets that are hidden or not chosen: {listed([*unread])}.")
        return draft

    @property
    def sheet_of_rows(self) -> np.ndarray:
        return self.sheet_numbers[self.data.index]

    def where(self, index: Any) -> str:
        name = self.sheets[self.sheet_numbers[index]].name if self.sheets else self.source
        return f"{name}, row {self.row_numbers[index]}"

    def refuse(self, is_wrong: Any, problem: str | Callable[[pd.Series], str]) -> None:
        """Stop at the first wrong row, if there is one. `problem` says what and what to do."""
        if np.any(is_wrong):
            wrong = self.data.index[np.asarray(is_wrong)]
            first = wrong.min()
            row = self.data.loc[[first]].astype(object).iloc[0]
            text = problem if isinstance(problem, str) else problem(row)
            others = f" ({counted(len(wrong), 'row')} in all.)" if len(wrong) > 1 else ""
            raise InputError(f"{self.where(first)}: {text}{others}")

    def leave_out(self, is_unwanted: Any, reason: str, is_routine: bool = False) -> None:
        """Drop rows, and say how many and why. What is routine needs nobody's attention."""
        unwanted = self.data.index[np.asarray(is_unwanted)]
        if len(unwanted):
            first = self.where(unwanted[0])
            note = f"Left out {counted(len(unwanted), 'row')} {reason} (the first: {first})."
            (self.notes.append if is_routine else self.warn)(note)
            self.data = self.data.drop(unwanted)

    def origin_of(self, column: str) -> Origin:
        return self.origins.get(column, Origin(column))

    def keep_copy(self, role: str, name: str) -> None:
        """Keep the files' values under another name, because the role's are about to be recoded."""
        self.data[name], self.origins[name] = self.data[role], self.origin_of(role)
        self.origins.pop(role, None)

    def set_aside(self, role: str, name: str) -> str:
        """Keep a column under another name, with no role. Returns the name it got."""
        name = unused_name(name, self.data.columns)
        self.data = self.data.rename(columns={role: name})
        self.columns.pop(role, None)
        self.origins[name] = self.origins.pop(role, Origin(role))
        return name

    def convert(self, role: str, old: Sequence[float], new: Sequence[float]) -> None:
        """Change a column's units, so that the `old` two ends become the `new`."""
        old_width, width = old[1] - old[0], new[1] - new[0]
        self.data[role] = new[0] + (self.data[role] - old[0]) / old_width * width
        self.columns[role] += f", from {old[0]:g} to {old[1]:g} onto {new[0]:g} to {new[1]:g}"
        factor = width / old_width
        self.origins[role] = self.origin_of(role).converted(factor, new[0] - old[0] * factor)

    def warn(self, note: str) -> None:
        """A note that the user should see at once, because it may not be what they meant."""
        self.notes.append(note)
        self.warnings.append(note)
        logging.getLogger("deltarule").warning("%s", note)


def distinct_names(names: Iterable[object]) -> list[str]:
    """A header's cells as column names: tidy, none empty and no two alike."""
    header = [tidy(str(name)) for name in names]
    check_limit("The header", "columns", len(header))
    if all(header) and len(set(header)) == len(header):
        return header
    distinct: list[str] = []
    for position, name in enumerate(header, 1):
        distinct.append(unused_name(name or f"column {position}", distinct))
    return distinct


def _with_common_columns(tables: list[pa.Table]) -> list[pa.Table]:
    """Files may spell one column's name differently, or store it as different types."""
    if all(table.schema == tables[0].schema for table in tables):
        return tables
    spelling: dict[str, str] = {}
    types: dict[str, set[pa.DataType]] = {}
    renamed = []
    for table in tables:
        names = [spelling.setdefault(column_key(name), name) for name in table.column_names]
        renamed.append(table.rename_columns(names) if len(set(names)) == len(names) else table)
        for column in renamed[-1].schema:
            types.setdefault(column.name, set()).add(column.type)
    common = {
        name: kinds.pop() if len(kinds) == 1 else pa.string() for name, kinds in types.items()
    }
    return [
        table.cast(pa.schema({name: common[name] for name in table.column_names}))
        for table in renamed
    ]
