"""A study: one validated table of trials, its scale, and how it was read."""

import hashlib
import json
import textwrap
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from deltarule.study.origin import Origin
from deltarule.study.paradigms import PREDICTION, roles_of
from deltarule.study.scale import Scale, scales_of
from deltarule.study.transitions import is_followed, is_new_block, transitions
from deltarule.wording import counted, listed

ALL = "all"
"""The group or condition that stands for everyone, or for every trial."""

UNIT = ["participant", "session", "condition"]
"""What is fitted apart. `condition` is a level of the study's `by` column, else `ALL`."""


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Trials of many participants, as `deltarule.read` gives them.

    `data` has a row a trial and a default index. Each session's rows are together, in the order
    they happened. It always has `participant`, `session` and `group` (text; `"1"` and `"all"` where
    the files have none), `block` and `trial` (integers), and `prediction` and `outcome` (floats,
    NaN where missed). Other roles appear only if the files have them: `condition` as text, the rest
    as floats, with `changepoint`, `catch`, `reward` and `success` coded 0 and 1. All other columns,
    covariates included, are kept under their own names. Where participants differ in the step
    between their responses, `response_step` and `response_offset` give each row's.

    In a study of probabilities, `outcome` and `true_mean` are in the responses' units, between the
    scale's `no_and_yes`.

    A study of choices has `choice` (text, NaN where missed) in place of `prediction`, and always
    `offered_1`, `offered_2` and so on (text, NaN where fewer were on offer).
    """

    data: pd.DataFrame
    scale: Scale
    """With the commonest step; `scales()` gives each one. For choices, the outcomes' range."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For each role, where in the files it came from."""
    covariates: tuple[str, ...] = ()
    """Numeric columns, constant within a session, whose effects are tested."""
    by: str | None = None
    """The column whose levels are fitted apart."""
    groups: tuple[str, ...] = ()
    """The groups in the order to show them; if empty, as they first appear."""
    notes: tuple[str, ...] = ()
    """What was left out or assumed while reading, a sentence each."""
    source: str = ""
    realigned: bool = False
    """Whether responses given after their outcomes were moved to the next trial's row."""
    paradigm: str = PREDICTION.name
    """The kind of task."""
    warnings: tuple[str, ...] = ()
    """Those of the notes that need attention: what was left out, and what may be a mistake."""
    hints: tuple[str, ...] = ()
    """Those of the warnings that the data themselves give, and that each reading works out anew."""
    crossed: tuple[str, ...] = ()
    """The columns whose combinations are the levels of `by`, if there are several."""
    origins: Mapping[str, Origin] = field(default_factory=dict)
    """For each column that was renamed, converted or moved, what it was in the files."""
    _design: dict[Hashable, Any] | None = field(default=None, init=False)
    """What `by_design` has found, among the studies that `repeater` gives."""

    @property
    def factors(self) -> tuple[str, ...]:
        """The columns that `--by` named."""
        return (self.crossed or (self.by,)) if self.by else ()

    def scales(self) -> tuple[list[Scale], np.ndarray]:
        """The distinct scales, and each row's index among them. A session has just one."""
        return scales_of(self.data, self.scale)

    def repeater(self) -> Callable[[Mapping[str, Any]], Study]:
        """Gives these trials again with other columns of responses, and of what they earned."""
        design: dict[Hashable, Any] = {}

        def repeated(responses: Mapping[str, Any]) -> Study:
            study = replace(self, data=self.data.assign(**responses))
            object.__setattr__(study, "_design", design)
            return study

        return repeated

    def by_design[Fact](self, name: Hashable, find: Callable[[], Fact]) -> Fact:
        """What `find` gives, which no response may affect. Repeats of one design find it once."""
        if self._design is None:
            return find()
        if name not in self._design:
            self._design[name] = find()
        fact: Fact = self._design[name]
        return fact

    def as_in_files(self) -> dict[str, pd.Series]:
        """The columns of `origins` with the names, units and rows that they had in the files."""
        found = {}
        for column, origin in self.origins.items():
            if (cells := self.data.get(column)) is None:
                continue
            if (origin.factor, origin.intercept) != (1, 0):
                cells = (cells - origin.intercept) / origin.factor
            if origin.moved:
                cells = cells.shift(-1).where(is_followed(self.data))
            found[origin.name] = cells
        return found

    @property
    def group_order(self) -> list[str]:
        present = list(self.data["group"].unique())
        return [group for group in self.groups if group in present] or present

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """For positions: each row's prediction error, and the update and shift that followed."""
        return transitions(self.data, self.scale)

    @property
    def missed(self) -> pd.DataFrame:
        """A row a group: its participants, trials, missed trials and their share.

        A trial is missed if it has no response, or if its number is skipped within a block.
        """
        is_first = is_new_block(self.data)
        skipped = np.where(is_first, 0, self.data["trial"].diff() - 1).astype(int)
        # Realigning leaves each block a first row on which no response was asked for.
        is_asked = ~(is_first & self.realigned)
        is_empty = self.data[roles_of(self.paradigm).response].isna()
        rows = self.data[["group", "participant"]].assign(
            trials=skipped + is_asked, missed=skipped + (is_asked & is_empty)
        )
        table = rows.groupby("group").agg(
            participants=("participant", "nunique"),
            trials=("trials", "sum"),
            missed=("missed", "sum"),
        )
        table = table.loc[self.group_order].reset_index()
        return table.assign(share=table["missed"] / table["trials"])

    def digest(self) -> str:
        """A SHA-256 hash of the table and its scale, whatever files they were read from."""
        scale = self.scale
        ends = [float(scale.low), float(scale.high), float(scale.resolution), bool(scale.circular)]
        ends += [float(scale.offset)] if scale.offset else []
        ends += map(float, scale.no_and_yes or ())
        if rated := scale.confidence:
            ends += map(float, (rated.low, rated.high, rated.resolution, rated.offset))
        digest = hashlib.sha256(json.dumps(ends).encode())
        for name in sorted(self.data.columns):
            cells = self.data[name]
            if pd.api.types.is_numeric_dtype(cells):
                numbers = cells.to_numpy(float, na_value=np.nan)
                labels: list[str] = []
                numbers = np.where(np.isnan(numbers), np.nan, numbers + 0.0)  # one NaN, one zero
            else:
                numbers, distinct = pd.factorize(cells.astype("str"))
                labels = distinct.tolist()
            digest.update(json.dumps([name, labels]).encode() + numbers.astype("<f8").tobytes())
        return digest.hexdigest()

    def __repr__(self) -> str:
        wrapper = textwrap.TextWrapper(
            100, subsequent_indent=" " * 12, break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(wrapper.fill(f"{name:12}{fact}") for name, fact in self._facts())

    def _repr_html_(self) -> str:
        left = 'style="text-align: left"'
        rows = "".join(
            f"<tr><th {left}>{name}</th><td {left}>{escape(fact)}</td></tr>"
            for name, fact in self._facts()
        )
        # The classes keep a notebook from typesetting labels that hold dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table>{rows}</table>'
            f"{self.data.head().to_html(index=False, border=0)}</div>"
        )

    def _facts(self) -> list[tuple[str, str]]:
        data, missed, n_sessions = self.data, self.missed, self.data["session"].nunique()
        size = [counted(data["participant"].nunique(), "participant")]
        size += [counted(n_sessions, "session")] * (n_sessions > 1) + [counted(len(data), "row")]
        groups = [f"{row.group} ({row.participants})" for row in missed.itertuples()]
        origins = [r if r == name else f"{r} = {name}" for r, name in self.columns.items()]
        ends = self.scale.no_and_yes
        facts = [
            ("Study", ", ".join(size) + (f" from {self.source}" if self.source else "")),
            ("Paradigm", self.paradigm),
            ("Scale", str(self.scale))
            if roles_of(self.paradigm).has_positions
            else ("Outcomes", f"{self.scale.low:g} to {self.scale.high:g}"),
            ("Outcomes", "no at {:g} and yes at {:g}".format(*ends) if ends else ""),
            ("Confidence", str(self.scale.confidence or "")),
            ("Groups", listed(groups) if self.group_order != [ALL] else ""),
            ("Missed", f"{missed['missed'].sum():,} of {missed['trials'].sum():,} trials"),
            ("Columns", ", ".join(origins)),
            ("Covariates", ", ".join(self.covariates)),
            ("Fitted by", self.by),
            *(("Warning" if note in self.warnings else "Note", note) for note in self.notes),
        ]
        return [(name, fact) for name, fact in facts if fact]
