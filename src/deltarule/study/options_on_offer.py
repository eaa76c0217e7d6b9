"""The options of a choice study, by slot: `offered_1`, `offered_2` and so on.

Reading always fills these columns, so that each row says by itself what could be chosen.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

OFFERED = re.compile(r"offered_[1-9]\d*")


def offered_labels(data: pd.DataFrame) -> pd.DataFrame:
    """A column a slot, with the option's label, or NaN where fewer were on offer."""
    return data[sorted(filter(OFFERED.fullmatch, data.columns), key=lambda name: int(name[8:]))]


def numbered_slots(data: pd.DataFrame) -> tuple[np.ndarray, pd.Index]:
    """Rows by slots: each option's place among the labels, or -1 in an empty slot. Also those."""
    slots = offered_labels(data)
    codes, labels = pd.factorize(pd.concat([slots[name] for name in slots]))
    return codes.reshape(slots.shape[::-1]).T, labels


def places_among(labels: pd.Index, options: pd.Series) -> np.ndarray:
    """Each row's place among the labels, or -1."""
    codes, found = pd.factorize(options)
    return np.append(labels.get_indexer(found), -1)[codes]


def columns_of(names: Iterable[str], role: str) -> dict[str, str]:
    """Each option's column `payoff_LABEL` or `stake_LABEL`, by its label."""
    return {name.removeprefix(f"{role}_"): name for name in names if name.startswith(f"{role}_")}


def by_slot(data: pd.DataFrame, role: str) -> np.ndarray | None:
    """Rows by slots, from the columns `payoff_LABEL` or `stake_LABEL`; None without any."""
    slots, labels = numbered_slots(data)
    columns = pd.Index([f"{role}_{label}" for label in labels])
    if not columns.isin(data.columns).any():
        return None
    values = data.reindex(columns=columns).to_numpy(float)
    values = np.column_stack([values, np.full(len(data), np.nan)])  # for the code -1
    return values[np.arange(len(data))[:, None], slots]
