"""Which trials are held out together. That depends on the design and on missed trials alone."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from deltarule.inference.likelihood.sequences import Sequences
from deltarule.models.model import levels
from deltarule.study import UNIT

FOLDS = 5
LEAST_BLOCKS = 3
MOST_OF_ALL, MOST_OF_A_LEVEL = 1 / 2, 3 / 4
"""The largest share of a unit's scored trials, and of those of a split's level, in one fold."""


def assign_folds(sequences: Sequences, splits: Iterable[Any] = ()) -> pd.DataFrame:
    """For each row of the sequences its `fold` (0 if not scored), and whether `whole_blocks` go.

    Every level of the `splits` keeps trials to train on. Otherwise a model with a value for each
    level would lose for want of data that the same model without the split does not need.
    """
    units, study = sequences.units, sequences.study
    codes = [levels(study, by)[0] for by in splits] or [np.zeros(len(study.data), int)]
    rows = pd.DataFrame(
        {
            "unit": np.arange(len(units)).repeat(units["length"]),
            "block": study.data["block"].to_numpy(),
            "level": np.unique(codes, axis=1, return_inverse=True)[1].ravel(),
            "source": sequences.source,
        }
    )
    # In the order in which they happened, whichever order the model takes them in.
    scored = rows[sequences.columns["@scored"]].sort_values("source")
    dealt, cut = _dealt_blocks(scored), _stretches(scored)
    whole_blocks = _leaves_enough(scored.assign(fold=dealt), codes)
    fold = dealt.where(whole_blocks, cut)

    # Units begin at different folds, so that each fold's prior knows every part of the task.
    turn = units.groupby(UNIT[::-1]).ngroup().to_numpy()[scored["unit"]]
    count = (fold.groupby(scored["unit"]).transform("max") + 1).where(whole_blocks, FOLDS)
    return pd.DataFrame(
        {
            "fold": ((fold + turn) % count + 1).reindex(rows.index, fill_value=0),
            "whole_blocks": whole_blocks.reindex(rows.index, fill_value=False),
        }
    )


def _dealt_blocks(scored: pd.DataFrame) -> pd.Series:
    """Blocks go round the folds like cards, one level's after another's."""
    blocks = scored.groupby(["unit", "block"], sort=False, as_index=False)["level"].first()
    place = blocks.sort_values("level", kind="stable").groupby("unit").cumcount().sort_index()
    number = scored.groupby(["unit", "block"], sort=False).ngroup()
    return pd.Series(place.to_numpy()[number] % FOLDS, scored.index)


def _stretches(scored: pd.DataFrame) -> pd.Series:
    """Each level's trials, cut into consecutive stretches of equal length."""
    each = scored.groupby(["unit", "level"])["source"]
    return each.cumcount() * FOLDS // each.transform("size")


def _leaves_enough(scored: pd.DataFrame, codes: list[Any]) -> pd.Series:
    """For each row, whether its unit's folds are enough, and none of them holds too much."""

    def share_in_fold(*among: Any) -> pd.Series:
        held = scored.groupby(["unit", *among, "fold"])["source"].transform("size")
        return held / scored.groupby(["unit", *among])["source"].transform("size")

    fair = share_in_fold() <= MOST_OF_ALL
    for each in codes:
        fair &= share_in_fold(each[scored.index]) <= MOST_OF_A_LEVEL
    n_folds = scored.groupby("unit")["fold"].transform("nunique")
    return fair.groupby(scored["unit"]).transform("all") & (n_folds >= LEAST_BLOCKS)
