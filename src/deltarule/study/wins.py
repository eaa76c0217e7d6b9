"""What counts as a win in a study of choices."""

import numpy as np
import pandas as pd


def outcome_ranges(data: pd.DataFrame, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the range against which each row's outcome is a win or a loss.

    They are `low` and `high`, unless there are contexts or conditions, which each have their own.
    """
    kinds = data.reindex(columns=["context", "condition"])
    kind = kinds.groupby(list(kinds), dropna=False).ngroup().to_numpy()
    if not kind.any():
        return np.full(len(data), low), np.full(len(data), high)
    seen = data.reindex(columns=["outcome", "forgone"]).astype(float).groupby(kind)
    lows, highs = seen.transform("min").min(axis=1), seen.transform("max").max(axis=1)
    return lows.fillna(low).to_numpy(), highs.fillna(high).to_numpy()
