"""Sentences on how well the models predict held-out trials, and whether BIC agrees."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import pandas as pd

from deltarule.analysis.cross_validation.differences import CHANCE, SCORE, by_person, held_out_table
from deltarule.report.contents import Contents
from deltarule.study import ALL
from deltarule.wording import counted, listed, number, when

DECISIVE_ERRORS = 2


def held_out_ranking(contents: Contents) -> pd.DataFrame:
    """The comparison for everyone, from the best prediction to the worst; empty without one."""
    ranking = contents.ranking
    if SCORE not in ranking:
        return ranking[:0]
    return ranking.dropna(subset=SCORE).sort_values(SCORE, ascending=False, kind="stable")


def about_held_out(contents: Contents) -> Iterator[str]:
    if (ranking := held_out_ranking(contents)).empty:
        yield from _each_against_chance(contents.table("fits", status="ok"))
        return
    best, second = ranking.iloc[0], ranking.iloc[1]
    yield f"On held-out trials {best['model']} predicts best: {_lead_over(second)}."
    if second["held_out_median"] > 0:
        yield f"A minority carries that lead, as most are predicted better by {second['model']}."
    if (favourite := _overruled(ranking)) is None:
        yield f"The {contents.criterion} puts the same model first."
    elif favourite["model"] == second["model"]:
        yield f"The {contents.criterion} disagrees, and prefers {favourite['model']}."
    else:
        yield (
            f"The {contents.criterion} disagrees, and prefers {favourite['model']}. Held out, "
            f"{best['model']} beats that too: {_lead_over(favourite)}."
        )
    yield from _other_disagreements(contents, ranking)
    yield f"Under {best['model']}, {_below_chance(best)}."


def held_out_doubts(contents: Contents) -> Iterator[str]:
    ranking = held_out_ranking(contents)
    if len(ranking) and (favourite := _overruled(ranking)) is not None:
        yield (
            f"Held-out likelihood prefers {ranking['model'].iloc[0]}, and {contents.criterion} "
            f"{favourite['model']}. The first asks which model predicts better, and charges a "
            "parameter only for the harm that it does; the second charges each one the same. "
            "It is the second that picks the model whose parameters are shown, unless "
            "--test-model names one."
        )
    yield from unscored(contents)


def unscored(contents: Contents) -> Iterator[str]:
    fits = contents.table("fits", status="ok")
    if SCORE in fits and len(failed := fits.loc[fits[SCORE].isna(), "participant"].unique()):
        yield (
            f"Cross-validation gave no score for {listed(failed, 5)} under some model, so those "
            "trials leave the held-out comparison for every model."
        )


def _overruled(ranking: pd.DataFrame) -> Any:
    """The row of the model that BIC puts first, if another predicts better."""
    favourite = ranking.loc[ranking["difference"].idxmin()]
    return favourite if favourite[SCORE] < ranking[SCORE].max() else None


def _lead_over(other: Any) -> str:
    lead, error = -other["held_out_difference"], other["held_out_standard_error"]
    text = f"its log-likelihood is {number(lead)} above that of {other['model']}"
    if other["held_out_n"] < 2:
        return text
    return (
        f"{text} ({when(pd.notna(error), f'standard error {number(error)}; ')}median over "
        f"participants {number(-other['held_out_median'])})"
        + when(lead <= DECISIVE_ERRORS * error, ", which is too little to tell them apart")
    )


def _other_disagreements(contents: Contents, ranking: pd.DataFrame) -> Iterator[str]:
    first, favourite = ranking["model"].iloc[0], contents.ranking["model"].iloc[0]
    swapped = [
        f"{upper.model} above {lower.model}"
        for upper, lower in combinations(ranking.rename(columns={SCORE: "score"}).itertuples(), 2)
        if upper.score > lower.score
        and upper.difference > lower.difference
        and (upper.model, lower.model) != (first, favourite)
    ]
    if swapped:
        yield f"Unlike the {contents.criterion}, held-out trials put {listed(swapped, 3)}."
    groups = contents.others("comparison", "group", ALL).dropna(subset=SCORE)
    for group, rows in groups.groupby("group", sort=False):
        if (own := _overruled(rows)) is not None:
            yield (
                f"In {group}, held-out trials prefer {rows['model'][rows[SCORE].idxmax()]} and "
                f"the {contents.criterion} {own['model']}."
            )


def _below_chance(row: Any) -> str:
    count, among = int(row["n_below_chance"]), int(row["held_out_n"])
    verb = "scores" if 1 in (count, among) else "score"
    return f"{count:,} of {counted(among, 'participant')} {verb} below chance"


def _each_against_chance(fits: pd.DataFrame) -> Iterator[str]:
    if SCORE not in fits:
        return
    for model, rows in fits.dropna(subset=SCORE).groupby("model", sort=False):
        row, chance = held_out_table(rows).iloc[0], by_person(rows, CHANCE).to_numpy().sum()
        yield (
            f"On held-out trials {model} has a log-likelihood of {number(row[SCORE])}, where "
            f"chance gives {number(chance)}; {_below_chance(row)}."
        )
