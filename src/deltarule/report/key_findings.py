"""The findings, in a few plain sentences."""

from collections.abc import Callable, Iterable

import pandas as pd

from deltarule.analysis.comparison import DECISIVE_EXCEEDANCE
from deltarule.analysis.measures import per_person
from deltarule.report.asymmetry import about_asymmetries
from deltarule.report.contents import Contents
from deltarule.report.effects import about_behaviour, about_parameters, main_results
from deltarule.report.held_out import about_held_out
from deltarule.report.misses import about_checks
from deltarule.report.plans import about_power
from deltarule.study import ALL
from deltarule.wording import (
    counted,
    decimal,
    in_words,
    listed,
    number,
    percent,
    probability,
    under,
    when,
    with_interval,
)

DECISIVE_DIFFERENCE = 6
"""The least lead in BIC that counts as strong evidence."""


def key_findings(contents: Contents) -> list[tuple[str, str]]:
    """The findings, main results first, each with its topic or with none if that goes on."""
    return contents.once(_by_topic)


def _by_topic(contents: Contents) -> list[tuple[str, str]]:
    measures = _medians(contents.table("measures"), contents.tests(), in_words)
    topics: dict[str, Iterable[str]] = {
        "Main results": main_results(contents),
        "Model": [_best_model(contents)],
        "Held out": [_together(about_held_out(contents))],
        "Behaviour": [measures, *about_behaviour(contents)],
        "Parameters": _parameters(contents.contenders),
        "Asymmetry": [_together(about_asymmetries(contents))],
        "Checks": [_together(about_checks(contents))],
        "Recovery": [_recovery(contents)],
        "Reliability": [_reliability(contents)],
        "Power": about_power(contents),
    }
    return [
        (when(not place, topic), text)
        for topic, texts in topics.items()
        for place, text in enumerate(filter(None, texts))
    ]


def _together(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, sentences))


def _best_model(contents: Contents) -> str:
    ranking = contents.ranking
    if ranking.empty:
        fits = contents.table("fits", model=contents.model, status="ok")
        if fits.empty:
            return ""
        people = counted(fits["participant"].nunique(), "participant")
        return f"The model {contents.model} was fitted to {people}, and compared with no other."
    best, second = ranking.iloc[0], ranking.iloc[1]
    narrowly = when(second["difference"] < DECISIVE_DIFFERENCE, ", but only narrowly")
    text = f"Of {len(ranking)} models, {best['model']} describes the data best{narrowly}: its "
    if pair := contents.contested:
        text = f"Of {len(ranking)} models, none wins. One method favours {pair[0]}: its "
        second = ranking[ranking["model"] == pair[1]].iloc[0]
    text += (
        f"{contents.criterion} is {number(second['difference'])} below that of {second['model']}"
    )
    parts = [f"{text}."]
    if best["n"] > 1:
        parts = [
            f"{text}, and it is ranked first for {best['n_best']:,} of {best['n']:,} participants.",
            _random_effects(ranking),
            _by_group(contents, None if pair else best["model"]),
        ]
    if contents.model != best["model"]:
        parts.append(f"The parameters tested are those of {contents.model}, named beforehand.")
    return _together(parts)


def _random_effects(ranking: pd.DataFrame) -> str:
    favourite = ranking.loc[ranking["exceedance"].idxmax()]
    chance = f"protected exceedance probability {probability(favourite['protected_exceedance'])}"
    decisive = favourite["protected_exceedance"] >= DECISIVE_EXCEEDANCE
    if favourite["model"] != ranking["model"].iloc[0]:
        verdict = f"disagrees: it {'prefers' if decisive else 'leans to'} {favourite['model']}"
    else:
        verdict = "agrees" if decisive else "leans the same way but is not decisive"
    return f"Random-effects selection {verdict} ({chance})."


def _by_group(contents: Contents, best: str | None) -> str:
    rows = contents.others("comparison", "group", ALL)
    if rows.empty:
        return ""
    each = rows.groupby("group", sort=False)
    winners = {
        f"by {contents.criterion}": each["difference"].idxmin(),
        "by random effects": each["exceedance"].idxmax(),
    }
    dissent = {}
    for method, places in winners.items():
        won = rows.loc[places]
        others = won[won["model"] != best].groupby("model", sort=False)["group"]
        if text := ", and ".join(f"{model} wins in {listed(where)}" for model, where in others):
            dissent[method] = text
    if not dissent:
        return "The same model comes first in every group, by both methods."
    if len(dissent) == 2 and len(set(dissent.values())) == 1:
        dissent = {"by both methods": dissent["by random effects"]}
    clauses = "; ".join(f"{method}, {text}" for method, text in dissent.items())
    return f"{'Not every group agrees' if best else 'Within the groups'}: {clauses}."


def _parameters(views: list[Contents]) -> list[str]:
    """Each model's findings. Whether its tests are exploratory is said once, at the end."""
    sentences = []
    for view in views:
        if view.run.get("hierarchical"):
            values = _population_means(view)
        else:
            values = _medians(view.estimates, view.tests(view.model), str)
        sentences.append(under(view.model, values) if len(views) > 1 else values)
        sentences += about_parameters(view)
    return list(dict.fromkeys(sentences[::-1]))[::-1]


def _population_means(contents: Contents) -> str:
    rows = contents.table("population", model=contents.model, term="mean").itertuples()
    means = listed(f"{r.parameter} {with_interval(r.estimate, r.low, r.high)}" for r in rows)
    return when(means, f"The population means, with 95% intervals, are {means}.")


def _medians(long: pd.DataFrame, tests: pd.DataFrame, name: Callable[[str], str]) -> str:
    """Where no groups are compared, the medians are what there is to say."""
    if long.empty or (tests["question"] == "groups").any():
        return ""
    people = per_person(long[long["condition"] == long["condition"].iloc[0]])
    medians = people.groupby("measure", sort=False)["value"].median()
    values = listed(f"{name(measure)} {number(value)}" for measure, value in medians.items())
    whose = "The medians are" if long["participant"].nunique() > 1 else "The participant has"
    where = long["condition"].iloc[0]
    return when(values, f"{whose} {values}{when(where != ALL, f' (in {where})')}.")


def _recovery(contents: Contents) -> str:
    rows = contents.table("recovery", model=contents.model)
    if rows.empty:
        return ""
    good = rows[rows["recovers"].astype(bool)]
    share = "all" if len(good) == len(rows) > 1 else f"{len(good)} of"
    whom = "data" if (rows["drawn_from"] == "fits").all() else "people of a realistic population"
    text = f"Fits to simulated {whom} recover {share} {counted(len(rows), 'parameter')}"
    if len(good):
        text += f" (r {'≥' if len(good) > 1 else '='} {decimal(good['correlation'].min())})"
    own = contents.table("model_recovery", simulated=contents.model, selected=contents.model)
    if len(own):
        text += f", and identify {contents.model} in {percent(own['share'].iloc[0])} of its cases"
    return f"{text}."


def _reliability(contents: Contents) -> str:
    def ends(column: str) -> str:
        rows = contents.reliability.reindex(columns=["model", "measure", column]).dropna()
        told = [
            f"{decimal(value)} for the {'parameter' if model else 'measure'} {measure}"
            for model, measure, value in rows.sort_values(column).to_numpy()
        ]
        return (
            f"runs from {told[0]} to {told[-1]}" if told[1:] else "".join(f"is {t}" for t in told)
        )

    plain, joint = ends("icc"), ends("joint")
    return _together(
        [
            when(plain, f"Test-retest reliability (ICC) {plain}."),
            when(joint, f"In the hierarchical model, test-retest reliability {joint}."),
        ]
    )
