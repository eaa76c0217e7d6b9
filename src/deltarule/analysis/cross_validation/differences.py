"""Held-out scores summed over people, and how far each model's lies below the best."""

import numpy as np
import pandas as pd

from deltarule.study import UNIT

SCORE, CHANCE = "held_out_log_likelihood", "chance_log_likelihood"
_ROUNDING = 1e-6
"""A model that is chance itself does not score below it."""


def by_person(fits: pd.DataFrame, column: str = SCORE) -> pd.DataFrame:
    """Participants by models, summed over the sessions and conditions that every model scored."""
    scored = fits[SCORE].notna().groupby([fits[key] for key in UNIT]).transform("all")
    sums = fits[scored].groupby(["participant", "model"], sort=False)[column].sum()
    return sums.unstack().reindex(columns=fits["model"].unique())


def held_out_table(fits: pd.DataFrame) -> pd.DataFrame:
    """A row a model. People are the independent observations behind the standard error.

    A model that gave a held-out response no chance at all scores −∞, with no standard error.
    """
    scores = by_person(fits)
    if scores.empty:
        return pd.DataFrame({SCORE: np.nan, "held_out_n": 0}, scores.columns)
    with np.errstate(invalid="ignore"):
        differences = scores.sub(scores[scores.sum().idxmax()], axis=0)
        return pd.DataFrame(
            {
                SCORE: scores.sum(),
                "held_out_difference": differences.sum(skipna=False),
                "held_out_standard_error": differences.std(skipna=False) * np.sqrt(len(scores)),
                "held_out_median": differences.median(),
                "n_below_chance": (scores < by_person(fits, CHANCE) - _ROUNDING).sum(),
                "held_out_n": len(scores),
            }
        )
