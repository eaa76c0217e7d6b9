"""What happens between one trial and the next."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from deltarule.study.scale import Scale, scales_of


def differs_from_previous(columns: pd.DataFrame) -> np.ndarray:
    """Whether each row is the first, or unlike the one before it."""
    return _differ(len(columns), (column for _, column in columns.items()))


def _differ(rows: int, columns: Iterable[pd.Series]) -> np.ndarray:
    differs = np.arange(rows) == 0
    for column in columns:
        differs[1:] |= np.asarray(column.array[1:] != column.array[:-1])
    return differs


def is_new_block(data: pd.DataFrame) -> np.ndarray:
    """Whether each row is the first of its block."""
    return _differ(len(data), (data[name] for name in ("participant", "session", "block")))


def is_followed(data: pd.DataFrame) -> np.ndarray:
    """Whether the next row is the very next trial of the same block."""
    return _is_followed(data, is_new_block(data))


def _is_followed(data: pd.DataFrame, new_block: np.ndarray) -> np.ndarray:
    trial = data["trial"].to_numpy()
    return ~np.roll(new_block, -1) & (np.roll(trial, -1) == trial + 1)


def transitions(data: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """A row for every row of a study's data.

    `new_block` marks a block's first row. `update` is the next prediction minus this one, and is
    NaN unless the update is scored: the next trial follows directly in the same block, and both
    predictions and this outcome are present. `shift` is the next trial's `start` minus this
    prediction, and 0 where that is not known. `stayed` goes by the row's own step.
    """
    new_block = is_new_block(data)
    follows = _is_followed(data, new_block)
    prediction = data["prediction"].to_numpy()
    prediction_error = scale.wrap(data["outcome"].to_numpy() - prediction)
    update = scale.wrap(np.roll(prediction, -1) - prediction)
    update = np.where(follows & ~np.isnan(prediction_error), update, np.nan)
    start = data["start"].to_numpy() if "start" in data else np.nan * prediction
    shift = scale.wrap(np.roll(start, -1) - prediction)
    scales, index = scales_of(data, scale)
    stayed = np.zeros(len(data), bool)
    for number, own in enumerate(scales):
        stayed[index == number] = own.stayed(update[index == number])
    return pd.DataFrame(
        {
            "new_block": new_block,
            "prediction_error": prediction_error,
            "update": update,
            "stayed": stayed,
            "shift": np.where(follows & (abs(shift) > scale.tolerance), shift, 0.0),
        },
        copy=False,
    )
