"""What counts as a win in a study of choices."""

import numpy as np
import pandas as pd


def outcome_ranges(data: pd.DataFrame, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the range against which each row's outcome is a win or a loss.

    They are `low` and `high`, unless there are contexts or conditions, which each have their own.
    """
    kinds = [data[name] for name in ("context", "condition") if name in data]
    kind = data.groupby(kinds, dropna=False).ngroup().to_numpy() if kinds else np.zeros(1, int)
    if not kind.any():
        return np.full(len(data), low), np.full(len(data), high)
    lows, highs = np.full((2, kind.max() + 1), np.nan)
    for seen in (data[name].to_numpy(float) for name in ("outcome", "forgone") if name in data):
        np.fmin.at(lows, kind, seen)
        np.fmax.at(highs, kind, seen)
    return np.nan_to_num(lows, nan=low)[kind], np.nan_to_num(highs, nan=high)[kind]
