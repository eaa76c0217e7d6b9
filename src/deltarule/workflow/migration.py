"""A results folder of format 1, which version 0.1.0 wrote, in the form that a run has today."""

import re
from collections.abc import Collection, Mapping
from itertools import combinations
from typing import Any

import pandas as pd

from deltarule.inference.hierarchical.population_terms import Term
from deltarule.models.catalogue import LEARNERS, RESPONSES
from deltarule.study import Study

METHODS = {
    "search": "Each participant's parameters maximised the likelihood, times any prior, by a "
    "bounded gradient search from random starting points. Standard errors came from the Hessian, "
    "and 95% intervals from an approximate profile of the same function.",
    "population": "Each parameter was mapped from its bounds to log odds, which were Gaussian "
    "across participants with a mean that depended on any groups and covariates. Means and slopes "
    "had Gaussian priors (SD 2.5), and the SDs a Gamma(2, 1) prior (Chung et al., 2013).",
    "em": "The population's posterior mode was found by expectation-maximisation with importance "
    "sampling and Newton steps (Louis, 1982), and no Laplace approximation of the evidence.",
    "sampler": "It ran 4 chains of 750 draws after 400 of warm-up. A fit counted as converged if "
    "the population's terms had R-hat ≤ 1.02 and 200 effective draws, and at most 1% of the draws "
    "diverged.",
    "covariates": "Covariates were tested by regression with Tukey's biweight (c = 4.685, t on "
    "half the residual degrees of freedom), given the group.",
    "circle": "Prediction errors and updates were each taken the short way round the circle.",
}
REPEATS = 10
OBSERVATIONS = {
    "updates": {"meaning": "update between consecutive trials of a block", "follows_outcome": True},
    "ratings": {"meaning": "rating", "follows_outcome": False},
}
PARTS = {
    "learner": ("fixed-rate", "bayes", "optimal", "rw1", "rw2"),
    "response": ("gaussian", "perseveration", "satisficing", "rating"),
}
"""These four are what that version did and had, so they never change."""

Tables = Mapping[str, pd.DataFrame]


def migrated_record(run: Mapping[str, Any], tables: Tables, study: Study | None) -> dict[str, Any]:
    new = {key: value for key, value in run.items() if key not in ("effort_task", "scores")}
    new |= {"format": 2, "migrated_from": 1, "methods": dict(METHODS), "search": {}}
    new |= {"within": [], "variants": {}, "confounds": []}
    if starts := run.get("starts"):
        subject = "The search" + " for each participant's first guess" * bool(run["hierarchical"])
        sentence = f" {subject} began with {starts} starting points."
        new["methods"]["em" if run["hierarchical"] else "search"] += sentence
    if study is not None:
        new |= {"paradigm": study.paradigm, "warnings": list(study.warnings)}
    if "scale" in run:
        new["scale"] = run["scale"] | {"offset": 0.0}
    if "checks" in tables:
        new["repeats"] = run.get("options", {}).get("repeats", REPEATS)
    if "scores" in run:
        estimated = tables.get("parameters")
        new |= {
            "observations": [{"name": run["scores"], **OBSERVATIONS[run["scores"]]}],
            "rival_model": None,
            "fitting_seed": run["seed"],
            "built_in": {name: _likely_parts(name, run, tables) for name in run["models"]},
            "search": {
                name: {"free": _parameters_of(name, estimated), "starts": [], "most_runs": 0}
                for name in run["models"]
            },
        }
    return new


def migrated_tables(tables: Tables, study: Study | None) -> dict[str, pd.DataFrame]:
    """With the columns that can be worked out. A check's `z` cannot."""
    new = dict(tables)
    if "tests" in tables and study is not None:
        blank = dict.fromkeys(["across", "difference", "split_from"], "")
        marks = {"primary": False, "follow_up": False, "df_effect": float("nan")}
        new["tests"] = tables["tests"].assign(**blank, **marks, **_sides(tables, study))
    if "population" in tables and study is not None:
        new["population"] = _described(tables["population"], study)
    if "recovered" in tables:
        spread = tables["recovered"].groupby(["model", "parameter"])["true"].std()
        new["recovery"] = tables["recovery"].join(spread.rename("true_sd"), on=spread.index.names)
    return new


def _described(population: pd.DataFrame, study: Study) -> pd.DataFrame:
    """With what each term is about. That version had effects of groups and covariates only."""
    groups = study.group_order
    terms = [Term("", "mean", "mean"), Term("", "sd", "sd")]
    terms += [Term("", f"mean: {group}", "mean", group=group) for group in groups]
    terms += [Term("", name, "covariate", name, name) for name in study.covariates]
    terms += [
        Term("", f"{one} - {other}", "group", "group", "group", one, other)
        for one, other in combinations(groups, 2)
    ]
    about = pd.DataFrame(terms).drop(columns="parameter").drop_duplicates("term")
    return population.merge(about, how="left", on="term")


def _parameters_of(model: str, table: pd.DataFrame | None) -> list[str]:
    return [] if table is None else list(table.loc[table["model"] == model, "parameter"].unique())


def _likely_parts(model: str, run: Mapping[str, Any], tables: Tables) -> dict[str, str]:
    """The parts that seem built in: a namesake shows by its file, or by other parameters."""
    learner, _, response = model.partition("+")
    names = {
        "learner": re.sub(r"^(rw[12])(-prior)?(-floor)?$", r"\1", learner),
        "response": response or ("rating" if run["scores"] == "ratings" else "gaussian"),
    }
    declared = {*_parameters_of(model, tables["models"]), *run["splits"].get(model, ())}
    known: dict[str, Mapping[str, Any]] = {"learner": LEARNERS, "response": RESPONSES}
    return {
        kind: name
        for kind, name in names.items()
        if name in PARTS[kind]
        and not re.search(rf"\.py:{re.escape(name)}\b", str(run["options"]))
        and known[kind][name].parameters.keys() <= declared
    }


def _sides(tables: Tables, study: Study) -> dict[str, pd.Series]:
    """What each test compared, first minus second. That version kept the two only as one text."""

    def labels(*columns: str) -> set[str]:
        found = [table[name] for table in tables.values() for name in columns if name in table]
        return {label for column in found for label in column.dropna().unique()}

    levels = labels("condition", "session")
    measures, groups = labels("measure", "parameter"), study.group_order

    def sides(test: Any) -> tuple[str, str]:
        if "groups" in test.question:
            return _split(test.groups, " vs ", groups)
        if test.question == "contrast":
            return _split(test.measure, " - ", measures)
        if test.question in ("conditions", "sessions"):
            return _split(test.term, " - ", levels)
        return "", ""

    pairs = map(sides, tables["tests"].itertuples())
    return dict(pd.DataFrame(pairs, columns=["first", "second"], dtype="str").items())


def _split(text: str, joiner: str, labels: Collection[str]) -> tuple[str, str]:
    """The two labels that were joined, either of which may itself hold the joiner.

    >>> _split("a - b - c", " - ", {"a - b", "c"})
    ('a - b', 'c')
    """
    for match in re.finditer(f"(?={joiner})", text):
        first, second = text[: match.start()], text[match.start() + len(joiner) :]
        if first in labels and second in labels:
            return first, second
    return "", ""
