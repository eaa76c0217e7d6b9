"""Which model is best, for everyone and by group."""

from collections.abc import Iterator

import pandas as pd

from deltarule.analysis.comparison import log_evidence_matrix
from deltarule.report.caveats import no_winner
from deltarule.report.contents import Contents
from deltarule.report.drawing import draw, shortened
from deltarule.report.page import Block, Figure, Table, Terms
from deltarule.report.panels import bars, points_in_rows, share_matrix
from deltarule.report.references import model_parts
from deltarule.report.sections import cross_validation
from deltarule.study import ALL
from deltarule.wording import decimal, number, probability, sentence, spaced


def blocks(contents: Contents) -> Iterator[Block]:
    ranking = contents.ranking
    if ranking.empty:
        return
    if parts := model_parts(contents):
        yield Terms([(part, sentence(meaning)) for part, meaning in parts.items()])
    yield (
        f"The {contents.criterion} ranks the models, supposing that one model describes "
        "everyone; lower is better. Random-effects selection lets people differ, and asks which "
        "model is the most common. The chance that all are equally common (the omnibus risk) is "
        f"{probability(ranking['omnibus_risk'].iloc[0])}."
    )
    yield no_winner(contents)
    yield _figure(contents)
    caption = (
        f"The models, compared on the same trials of {number(ranking['n'].iloc[0])} participants. "
        "Frequency is the estimated share of people whom a model describes; exceedance is the "
        "probability that it is the most common, and protected exceedance allows for chance."
    )
    first = (ranking["difference"] == 0) | ranking["model"].isin(contents.contested)
    yield Table(_frame(contents, ranking), caption, first)
    if len(groups := contents.others("comparison", "group", ALL)):
        frame = groups[["group"]].join(_frame(contents, groups))
        yield Table(frame, strong=groups["difference"] == 0, fold="The comparison in each group")
    yield from cross_validation.blocks(contents)


def _frame(contents: Contents, rows: pd.DataFrame) -> pd.DataFrame:
    sums = {
        "summed_bic": "Summed BIC",
        "summed_aic": "Summed AIC",
        "integrated_bic": "Integrated BIC",
    }
    return (
        rows[["model", *sums, "difference", "n_best"]]
        .dropna(axis=1, how="all")
        .rename(columns=sums | {"difference": "Above the lowest", "n_best": "Best for"})
        .assign(
            frequency=rows["frequency"].map(decimal),
            exceedance=rows["exceedance"].map(probability),
            protected_exceedance=rows["protected_exceedance"].map(probability),
        )
    )


def _figure(contents: Contents) -> Figure:
    ranking, comparison = contents.ranking, contents.table("comparison")
    models = list(ranking["model"])
    best = models[0]
    evidence = log_evidence_matrix(contents.table("fits"))
    unit = "share" if contents.run.get("hierarchical") else "BIC"

    def by_group(values: pd.Series) -> pd.DataFrame:
        table = comparison.assign(value=values).pivot(
            index="model", columns="group", values="value"
        )
        return table.loc[models, comparison["group"].unique()]

    panels = [
        bars(
            dict(zip(models, ranking["difference"], strict=True)),
            spaced(contents.criterion),
            "Above the lowest",
            texts=["lowest", *ranking["difference"][1:].map(number)],
        ),
        points_in_rows(
            {model: 2 * (evidence[best] - evidence[model]) for model in models[1:]},
            f"Each participant's {unit}",
            f"Above that of {shortened(best)}",
        ),
        share_matrix(by_group(comparison["n_best"] / comparison["n"]), "Best fit"),
        share_matrix(by_group(comparison["protected_exceedance"]), "Protected exceedance"),
    ]
    caption = (
        f"Model comparison. (a) How far each model's {contents.criterion} lies above that of "
        f"{best}. (b) The same for each participant; right of zero, {best} is the better. (c) The "
        "share of participants whom each model fits best. (d) The probability that it is the most "
        "common."
    )
    return draw("comparison", caption, panels, columns=2, height=max(1.15, 0.19 * len(models)))
