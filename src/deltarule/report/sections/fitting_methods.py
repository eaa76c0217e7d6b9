"""The part of the methods on the models, and on how they were fitted and compared."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from deltarule.models.variants import described
from deltarule.report.contents import Contents
from deltarule.report.page import Block, Bullets
from deltarule.report.references import adaptations, model_parts, unnamed_responses
from deltarule.report.sections import cross_validation
from deltarule.report.sections.data import failures
from deltarule.wording import exact, in_full, number, span, when

SAMPLER_SETTINGS = {
    "chains": "{} chains",
    "warmup_per_chain": "{} warm-up steps a chain",
    "draws_per_chain": "{} kept draws a chain",
    "target_acceptance": "a target acceptance rate of {}",
    "max_tree_depth": "a tree depth of at most {}",
}


def declarations(contents: Contents) -> Iterator[Block]:
    """Each model's bounds, priors and fixed values, as they were after any option."""
    if (table := contents.table("models")).empty:
        return
    yield "The parameters were as follows, with their bounds in the data's units."
    each = table.groupby("model", sort=False)
    yield Bullets([_declaration(contents, str(model), rows) for model, rows in each])


def _declaration(contents: Contents, model: str, rows: pd.DataFrame) -> str:
    def bounded(row: Any) -> str:
        prior = when(
            pd.notna(row.prior_sd) and not contents.run.get("hierarchical"),
            f"; Gaussian prior with mean {exact(row.prior_mean)} and SD {exact(row.prior_sd)}",
        )
        return f"{row.parameter} ({exact(row.low)} to {exact(row.high)}{prior})"

    fixed, free = rows[rows["fixed"].notna()], rows[rows["fixed"].isna()]
    estimated = contents.run.get("search", {}).get(model, {}).get("free")
    used = free["parameter"].isin(estimated or free["parameter"])
    splits = contents.run.get("splits", {}).get(model, {})
    kinds = {
        "Free": map(bounded, free[used].itertuples()),
        "Fixed": (f"{row.parameter} = {exact(row.fixed)}" for row in fixed.itertuples()),
        "With a value for each level": (
            described({"split": {name: by}}) for name, by in splits.items()
        ),
        "Without effect in these data, and not estimated": free.loc[~used, "parameter"],
    }
    texts = {kind: in_full(items) for kind, items in kinds.items()}
    return f"{model}. " + " ".join(f"{kind}: {text}." for kind, text in texts.items() if text)


def models(contents: Contents) -> Iterator[str]:
    run = contents.run
    if names := run.get("models"):
        yield f"We fitted {in_full(names)}."
    for name, variant in run.get("variants", {}).items():
        changes = described(variant["choices"]) or "another name"
        yield f"The model {name} was {variant['original']} with {changes}."
    if known := [f"{part} is {meaning}" for part, meaning in model_parts(contents).items()]:
        yield f"In the models' names, {'; '.join(known)}."
    yield from unnamed_responses(contents)
    yield from adaptations(contents)
    for model, built_in in run.get("built_in", {}).items():
        if own := [kind for kind in ("learner", "response") if kind not in built_in]:
            yield f"For {model} we used our own {in_full(own)}."
    if scored := in_full(f"each {each['meaning']}" for each in run.get("observations", ())):
        yield f"The likelihood was the probability of {scored}, among the possible responses."


def estimation(contents: Contents) -> Iterator[str]:
    run = contents.run
    if "models" not in run and "power" not in run:
        return
    if run.get("hierarchical"):
        yield from _hierarchical(contents)
    else:
        yield contents.method("search")
    yield _starts(run)
    if run.get("by"):
        yield f"Each level of {run['by']} was fitted apart."
    if len(fits := contents.table("fits")) and fits["session"].nunique() > 1:
        yield "Each session was fitted apart."
    yield from failures(contents)
    if "trials" in contents.tables:
        values = {
            "individual": "each participant's own estimates",
            "pooled": "the medians of the estimates",
            "normative": "an ideal learner's parameters",
        }
        yield f"Trial-by-trial latent variables were computed at {values[run['latents_at']]}."


def _starts(run: Mapping[str, Any]) -> str:
    subject = "The search" + when(run.get("hierarchical"), " for each participant's first guess")
    alike: dict[tuple[str, int], list[str]] = {}
    for model, search in run.get("search", {}).items():
        if search["starts"]:
            key = span(pd.Series(search["starts"])), search["most_runs"]
            alike.setdefault(key, []).append(model)
    counts = "; ".join(
        f"{starts} at first and at most {most:,} in all"
        + when(len(run["search"]) > 1, f" for {in_full(names)}")
        for (starts, most), names in alike.items()
    )
    return when(
        counts,
        f"{subject} ran from random starting points, and while the runs disagreed from more, some "
        f"of them variations of the best so far: {counts}. Further runs began at any values near "
        "which a model is known to have narrow peaks.",
    )


def _hierarchical(contents: Contents) -> Iterator[str]:
    yield "The model was hierarchical, with the population as each participant's prior."
    yield from map(contents.method, ("population", "sessions", "within", "em"))
    yield when(len(contents.reliability), contents.method("joint_reliability"))
    if contents.run["hierarchical"] == "em":
        yield "Intervals came from the observed information, with the tails of a t distribution."
        return
    yield (
        "That gave the evidence, and a start for the No-U-Turn sampler (Hoffman & Gelman, 2014), "
        "from whose draws the estimates and intervals came."
    )
    table = contents.table("diagnostics")
    values = dict(list(table.groupby("name")["value"])) if len(table) else {}
    settings = [
        form.format(span(values[name], exact))
        for name, form in SAMPLER_SETTINGS.items()
        if name in values
    ]
    yield f"It ran with {in_full(settings)}." if settings else contents.method("sampler")
    yield contents.run.get("rules", {}).get("convergence", "")


def comparison(contents: Contents) -> Iterator[str]:
    yield from _by_criterion(contents)
    yield from cross_validation.methods(contents)


def _by_criterion(contents: Contents) -> Iterator[str]:
    if (ranking := contents.ranking).empty:
        return
    integrated = contents.run.get("hierarchical")
    yield (
        f"Models were compared on the same trials of {number(ranking['n'].iloc[0])} participants "
        f"by {contents.criterion} ({'Huys et al., 2011' if integrated else 'Schwarz, 1978'}), and "
        "by random-effects selection (Stephan et al., 2009) with protected exceedance "
        "probabilities (Rigoux et al., 2014), taking as each participant's log evidence "
        f"−1/2 times their {'share of the integrated BIC' if integrated else 'BIC'}."
    )
    if pair := contents.contested:
        yield f"The two disagreed, so we give the parameters of both {pair[0]} and {pair[1]}."
