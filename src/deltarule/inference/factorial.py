"""A planned study in which everyone does the task once at each combination of some levels."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.paradigms.task import MAX_ROWS
from deltarule.streams import stream
from deltarule.study import ALL, Study
from deltarule.study.design import MOST_CELLS, fitted_by
from deltarule.study.names import column_key
from deltarule.study.paradigms import roles_of

CORRELATION = 0.7
"""Between a person's true values in any two cells, unless another is given."""

Factors = Mapping[str, Sequence[str]]
Designer = Callable[[list[str], list[str]], Study]
"""From labels and their groups to a study with one run of the task for each label."""


def in_every_cell(
    designer: Designer, labels: Sequence[str], groups: Sequence[str], factors: Factors, seed: int
) -> Study:
    """Each run has trials of its own. Sessions come in order, and other cells at random."""
    if not factors:
        return designer(list(labels), list(groups))
    _refuse_unusable(factors, designer(["example"], [ALL]), len(labels))
    sessions = list(factors.get("session", ["1"]))
    inner = {name: levels for name, levels in factors.items() if name != "session"}
    cells = list(product(*inner.values()))
    runs = pd.DataFrame(
        [
            (label, group, session, place, *cells[cell])
            for label, group in zip(labels, groups, strict=True)
            for session in sessions
            for place, cell in enumerate(
                stream(seed, label, session, "cells").permutation(len(cells))
            )
        ],
        columns=["participant", "group", "session", "block", *inner],
    )
    names = runs["participant"] + " run " + runs.groupby("participant").cumcount().astype(str)
    study = designer(list(names), list(runs["group"]))
    of_row = runs.iloc[pd.Index(names).get_indexer(study.data["participant"])].reset_index(
        drop=True
    )
    block = study.data["block"]
    of_row["block"] = block + of_row["block"] * (np.ptp(block) + 1)
    return fitted_by(replace(study, data=study.data.assign(**of_row)), list(inner))


def units_of(study: Study) -> pd.DataFrame:
    """The first row of each unit, in the order of `draw_values`, with its `condition`."""
    first = study.data.drop_duplicates(["participant", "session", *study.factors])
    return first.assign(condition=first[study.by] if study.by else ALL).reset_index(drop=True)


def correlation_of(factors: Factors, given: float | None) -> float:
    if given is not None and not factors:
        raise InputError("--correlation is between a person's conditions. Add --factor NAME=A,B.")
    return (CORRELATION if given is None else given) if factors else 0


def _refuse_unusable(factors: Factors, example: Study, people: int) -> None:
    if (n := math.prod(map(len, factors.values()))) > MOST_CELLS:
        raise InputError(
            f"The factors make {n:,} combinations, and the limit is {MOST_CELLS}. Use fewer levels."
        )
    if people * n * len(example.data) > MAX_ROWS:
        raise InputError(
            f"With {n} conditions that is more than {MAX_ROWS:,} trials in all. Ask for fewer."
        )
    taken = {*example.data, *roles_of(example.paradigm).kinds.keys() - {"condition"}} - {"session"}
    for name, levels in factors.items():
        if not name or (
            name != "session" and column_key(name) in map(column_key, [*taken, "session"])
        ):
            raise InputError(
                f"A factor cannot be named {name!r} in this task. Choose another name."
            )
        if ALL in levels:
            raise InputError(
                f"{ALL!r} stands for every level of {name}. Call that level otherwise."
            )
        taken.add(name)
