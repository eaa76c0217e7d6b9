"""The comparison by held-out likelihood, and its methods."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from deltarule.analysis.cross_validation.differences import SCORE, by_person
from deltarule.report.contents import Contents
from deltarule.report.drawing import draw, shortened
from deltarule.report.held_out import about_held_out, held_out_ranking
from deltarule.report.page import Block, Figure, Heading, Table
from deltarule.report.panels import bars, points_in_rows
from deltarule.study import ALL
from deltarule.wording import counted, in_full, number, span

_HEADINGS = {
    "model": "model",
    SCORE: "Held-out log-likelihood",
    "held_out_difference": "Minus the best",
    "held_out_standard_error": "Standard error",
    "held_out_median": "Median difference",
    "n_below_chance": "Below chance",
}


def blocks(contents: Contents) -> Iterator[Block]:
    if (ranking := held_out_ranking(contents)).empty:
        return
    yield Heading("Held-out trials")
    yield (
        "Each model was fitted without some of a participant's responses, and scored on those, "
        "until all had had a turn. A higher log-likelihood is a better prediction. "
        + " ".join(about_held_out(contents))
    )
    yield _figure(contents, ranking)
    caption = (
        f"The models' predictions for {counted(int(ranking['held_out_n'].iloc[0]), 'participant')}"
        ". The standard error is that of the summed difference from the best model, and the "
        "median that of the participants' own differences. Below chance counts those who are "
        "predicted worse than by guessing."
    )
    yield Table(_frame(ranking), caption, ranking["held_out_difference"] == 0)
    if len(groups := contents.others("comparison", "group", ALL)):
        frame, first = groups[["group"]].join(_frame(groups)), groups["held_out_difference"] == 0
        yield Table(frame, strong=first.fillna(False), fold="Held-out trials in each group")


def methods(contents: Contents) -> Iterator[str]:
    if SCORE not in (fits := contents.table("fits", status="ok")):
        return
    ways = {"blocks": "whole blocks", "stretches": "stretches of consecutive trials"}
    used = [
        f"{ways[str(way)]} in {span(rows['n_folds'])} folds "
        f"({counted(rows['participant'].nunique(), 'participant')})"
        for way, rows in fits.groupby("held_out")
    ]
    yield f"We cross-validated within participants, holding out {in_full(used)}."
    yield contents.method("cross_validation")


def _frame(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[list(_HEADINGS)].rename(columns=_HEADINGS)


def _figure(contents: Contents, ranking: pd.DataFrame) -> Figure | str:
    scores = by_person(contents.table("fits"))
    best, *others = ranking["model"]
    if not np.isfinite(scores).all(axis=None):
        return ""
    behind = -ranking["held_out_difference"]
    texts = [
        number(gap) + (f" ± {number(error)}" if pd.notna(error) else "")
        for gap, error in zip(behind, ranking["held_out_standard_error"], strict=True)
    ]
    panels = [
        bars(
            dict(zip(ranking["model"], behind, strict=True)),
            "Held-out log-likelihood",
            "Below the best",
            texts=["best", *texts[1:]],
        ),
        points_in_rows(
            {model: scores[best] - scores[model] for model in others},
            "Each participant's score",
            f"Below that of {shortened(best)}",
        ),
    ]
    caption = (
        f"Cross-validation. (a) How far each model's score lies below that of {best}, with the "
        f"standard error. (b) The same for each participant; right of zero, {best} is the better."
    )
    return draw("held_out", caption, panels, columns=2, height=max(1.15, 0.19 * len(ranking)))
