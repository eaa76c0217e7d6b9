"""A methods section to adapt: what this run did, and only that, with its references."""

from collections.abc import Callable, Iterator

import pandas as pd

from deltarule.analysis import repeated_measures
from deltarule.analysis.primary import PRIMARY
from deltarule.analysis.significance import ALPHA
from deltarule.report.asymmetry import MIMICRY
from deltarule.report.contents import Contents
from deltarule.report.misses import overrides_in
from deltarule.report.page import Block, Bullets, Heading
from deltarule.report.plans import has_groups, planned_effect
from deltarule.report.references import cited_in
from deltarule.report.sections.behaviour import declared_measures, regression_sentences
from deltarule.report.sections.data import missed_trials
from deltarule.report.sections.fitting_methods import (
    comparison,
    declarations,
    estimation,
    models,
)
from deltarule.report.sections.value_tables import family_kinds
from deltarule.wording import counted, exact, in_full, in_words, number, when

READ_WITH = ("sheet", "bids_task", "decimal", "encoding", "outcome_units")
"""The options for reading that can change the data and leave no note."""
TESTS = {
    "Kruskal-Wallis": "Groups were compared with Kruskal-Wallis tests (effect size ε²).",
    "ANOVA": "Groups were compared with one-way ANOVA (effect size η²).",
    "Mann-Whitney": "Two groups were compared with Mann-Whitney tests (rank-biserial r).",
    "t": "Two groups were compared with Student's t tests (Cohen's d).",
    "Wilcoxon": "Differences within people, or from a fixed value, were tested with Wilcoxon "
    "signed-rank tests (rank-biserial r).",
    "one-sample t": "Differences within people, or from a fixed value, were tested with "
    "one-sample t tests (Cohen's d).",
    "rank correlation": "In very small samples, or where many people shared the same values, a "
    "covariate was tested by its partial rank correlation, given the group.",
}


def blocks(contents: Contents) -> Iterator[Block]:
    def paragraphs(*parts: Callable[[Contents], Iterator[str]]) -> list[str]:
        return [" ".join(filter(None, part(contents))) for part in parts]

    opening = paragraphs(_data, _behaviour, _power, models)
    rest = paragraphs(
        estimation, comparison, _checks, _recovery, _earning, _tests, _families, _software
    )
    yield from (*opening, *declarations(contents), *rest)
    if references := cited_in(" ".join([*opening, *rest])):
        yield Heading("References")
        yield Bullets(references, "references")


def _data(contents: Contents) -> Iterator[str]:
    run = contents.run
    if "paradigm" not in run:
        return
    trials, people = (counted(run[f"n_{noun}s"], noun) for noun in ("trial", "participant"))
    yield f"We analysed {trials} of {people}: {contents.paradigm.setting(contents.study)}."
    if (run.get("scale") or {}).get("circular"):
        yield contents.method("circle")
    if taken := [f"{role}: {source}" for role, source in run["columns"].items() if source != role]:
        yield f"The variables came from these columns or values ({'; '.join(taken)})."
    options = run.get("options", {})
    if given := [f"{in_words(name)} “{options[name]}”" for name in READ_WITH if name in options]:
        yield f"The files were read with {in_full(given)}."
    yield from run["notes"]
    yield from missed_trials(contents)


def _behaviour(contents: Contents) -> Iterator[str]:
    if measures := [f"{in_words(m.name)} ({m.meaning})" for m in declared_measures(contents)]:
        yield f"For each participant we computed {in_full(measures)}."
        if by := contents.run.get("by"):
            yield f"These were also computed for each level of {by}."
        yield contents.paradigm.measures_rules
    yield from regression_sentences(contents)


def _checks(contents: Contents) -> Iterator[str]:
    if (checks := contents.table("checks")).empty:
        return
    run = contents.run
    yield (
        f"For predictive checks we simulated every participant {run['repeats']} times from their "
        "own estimates, on their own trials."
    )
    for model in checks["model"].unique():
        if changed := overrides_in(contents, model):
            yield f"In the simulations alone, {model} had {changed} for everyone."
    yield run.get("rules", {}).get("checks", "")


def _recovery(contents: Contents) -> Iterator[str]:
    rules = contents.run.get("rules", {})
    if len(points := contents.table("recovered", model=contents.model)):
        yield (
            f"To assess parameter recovery (Wilson & Collins, 2019) we simulated people from "
            f"{contents.model} on the participants' own trial sequences, and fitted them in the "
            f"same way; {number(points['participant'].nunique())} could be fitted."
        )
        rows = contents.table("recovery", model=contents.model)
        like_fits = (rows["drawn_from"] == "fits").all()
        used = {
            "recovery_values": like_fits,
            "few_people": not like_fits,
            "realistic_range": rows.filter(["realistic_correlation"]).notna().any(axis=None),
            "checks": False,
            "convergence": False,
        }
        yield from (text for name, text in rules.items() if used.get(name, True))
    if len(confusion := contents.table("model_recovery")):
        yield (
            f"For model recovery, every model was fitted to {number(confusion['n'].max())} people "
            "simulated from each."
        )


def _earning(contents: Contents) -> Iterator[str]:
    yield from map(contents.method, ("earning", "drawn_outcomes"))


def _tests(contents: Contents) -> Iterator[str]:
    run = contents.run
    if len(tests := contents.table("tests")):
        if (tests["test"] == "robust regression").any():
            yield contents.method("covariates")
        yield when((tests["question"] == "factor").any(), repeated_measures.METHOD)
        yield from (text for name, text in TESTS.items() if (tests["test"] == name).any())
        if len(slopes := tests.loc[tests["question"] == "covariate", "term"].unique()):
            yield f"Each covariate ({in_full(slopes)}) was tested by itself."
        if len(pairs := tests.loc[tests["question"] == "contrast", "measure"].unique()):
            yield f"We tested these contrasts within people: {in_full(pairs)}."
        yield from _asymmetries(contents)
        if tests["question"].str.startswith("groups x").any():
            yield "For a pair of levels, the groups were compared on each person's difference."
        if (tests["question"] == "sessions").any():
            yield "Except in tests of session or of factors, each person's sessions were averaged."
        if len(contents.averages):
            yield "Main effects between people were tested on each one's mean over the conditions."
        yield contents.method("gaps")
    if len(contents.effects):
        covariates = in_full(run.get("covariates", ()))
        yield (
            f"Effects on the parameters{when(covariates, f', those of {covariates} included,')} "
            "were read from the population model, with p from a t distribution matched to each "
            "effect's posterior. The shrunken individual estimates were not tested."
        )
    if len(contents.effects) or (contents.model and len(contents.tests(contents.model))):
        yield _choice_of_model(contents)
    if len(contents.table("reliability")):
        yield "Test-retest reliability was the intraclass correlation (McGraw & Wong, 1996)."


def _asymmetries(contents: Contents) -> Iterator[str]:
    about = contents.run.get("asymmetries", ())
    if pairs := [f"{a['model']} and {name}" for a in about for name in a["controls"]]:
        yield (
            f"{MIMICRY} (Katahira, 2018), so whichever model won we tested that difference under "
            f"both {', and under both '.join(pairs)}. It was taken to survive if it was found "
            "under both, in the same direction."
        )


def _choice_of_model(contents: Contents) -> str:
    run, model = contents.run, contents.model
    if run.get("options", {}).get("test_model"):
        return f"The model whose parameters were tested, {model}, was named beforehand."
    again = [name for name in run["models"] if name != model and len(contents.tests(name))]
    return when(
        run.get("exploratory"),
        f"Because {model} was selected on the same data, tests of its parameters are exploratory"
        f"{when(again, f', and were repeated under {in_full(again)}')}.",
    )


def _families(contents: Contents) -> Iterator[str]:
    effects = f"effects in the population of {contents.model}"
    primary = contents.effects.get("primary", ())
    tested = contents.table("tests").get("family", ())
    families = pd.Series([*tested, *(PRIMARY if named else effects for named in primary)])
    if families.empty:
        return
    sizes = families.groupby(family_kinds(families), sort=False).agg(["size", "nunique"])
    told = [
        f"“{name}” ({counted(size, 'test')}{when(n > 1, f' in {n:,} families, one a value')})"
        for name, size, n in sizes.itertuples()
    ]
    yield (
        f"All tests were two-sided, at a level of {ALPHA:g} after Holm's correction (Holm, 1979) "
        f"within each of these families: {'; '.join(told)}."
    )
    if contents.primary:
        yield (
            f"We named {in_full(contents.primary)} as primary. The primary tests were corrected "
            "among themselves, and all others are exploratory."
        )
    if families.str.startswith(f"{PRIMARY}, under ").any():
        yield "Their repeats under another model were corrected as if that model had been chosen."


def _power(contents: Contents) -> Iterator[str]:
    if not (plan := contents.run.get("power")):
        return
    table = contents.table("power")
    sizes, lengths = (
        in_full(map(number, sorted(table[name].unique()))) for name in ("participants", "trials")
    )
    sample = f"two groups of {sizes}" if has_groups(plan) else f"{sizes} participants"
    if plan.get("ages"):
        sample += ", with ages uniform from {} to {}".format(*map(exact, plan["ages"]))
    factors = plan.get("factors")
    unit = "participant" + when(factors, " and condition")
    is_graded = plan.get("ages") or factors
    schedule = when("schedule" in contents.run.get("options", {}), ", with our own schedule")
    yield (
        f"We estimated power by simulating {number(plan['studies'])} whole studies of each size "
        f"from {plan['model']}, and fitting that model to each. The sizes were {sample}, and "
        f"{lengths} trials a {unit} (task: {plan['task']}{schedule}). The mean of "
        f"{plan['parameter']} {'went linearly' if is_graded else 'was'} {planned_effect(plan)}."
    )
    if factors:
        crossed = in_full(f"{name} ({', '.join(levels)})" for name, levels in factors.items())
        yield f"Everyone did the task once in each condition of {crossed}."
    yield from (plan.get("task_description", ""), plan["population"], plan["test"])
    if plan.get("ages") and not contents.run.get("hierarchical"):
        yield contents.method("covariates")
    yield when(factors and not contents.run.get("hierarchical"), repeated_measures.METHOD)
    yield when(
        table["participants"].nunique() > 1, "A smaller study was the first people of a larger one."
    )
    yield (
        f"Power is the share of studies with p < {plan['alpha']:g}, with Wilson's 95% interval; a "
        "study that could not be tested counted as finding nothing."
    )


def _software(contents: Contents) -> Iterator[str]:
    run = contents.run
    seed = when("seed" in run, f", with random seed {run.get('seed')}")
    earlier = run.get("fitting_seed", run.get("seed"))
    seed += when(earlier != run.get("seed"), f" ({earlier} for the fits of the real data)")
    version = run.get("versions", {}).get("deltarule", "")
    yield f"All of this was computed with deltarule {version}{seed}."
