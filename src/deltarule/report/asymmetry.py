"""Sentences on whether a difference between two learning rates survives control for habit."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from deltarule.analysis.group_tests import difference_name
from deltarule.analysis.measures import per_person
from deltarule.analysis.significance import ALPHA
from deltarule.report.contents import Contents
from deltarule.report.effect_sentences import agree
from deltarule.study import ALL
from deltarule.wording import in_words, number, p_value, when

MIMICRY = "Repeating one's choices can pass for a difference between learning rates"


def about_asymmetries(contents: Contents) -> Iterator[str]:
    declared = {each["model"]: each for each in contents.run.get("asymmetries", ())}
    controls = {name for each in declared.values() for name in each["controls"]}
    for model, about in declared.items():
        for pair in about["pairs"] if model not in controls else ():
            yield from _about_pair(contents, about, declared, difference_name(pair))


def _about_pair(
    contents: Contents, about: Mapping[str, Any], declared: Mapping[str, Any], contrast: str
) -> Iterator[str]:
    model = about["model"]
    tests = contents.table("tests", question="contrast", measure=contrast)
    if tests.empty:
        return
    tests = tests[tests["model"].isin([model, *about["controls"]])]
    tests = tests.assign(found=tests["p_adjusted"] < ALPHA)
    for place in _where_found(tests):
        rows = {row.model: row for row in place.itertuples()}
        if model not in rows:
            continue
        own = rows.pop(model)
        where = ", ".join(label for label in (own.groups, own.condition) if label != ALL)
        yield (
            f"Under {model}, {own.first} {_direction(own)} {own.second}"
            f"{when(where, f' in {where}')} ({_evidence(contents, own)})."
        )
        for name, test in rows.items():
            control = f"control for the {in_words(declared[name]['memory'])}"
            yield f"{_verdict(own, test)} {control} ({name}: {_evidence(contents, test)})."
        if about["memory"]:
            yield f"That is with control for the {in_words(about['memory'])}."
        elif not rows:
            advised = about["advised"]
            learner = contents.original(model).partition("+")[0]
            remedy = f"; to find out, also fit {learner}+{advised['response']}"
            remedy += when(contents.original(model) != model, " with the same changes")
            yield (
                f"{MIMICRY}. Whether this one survives control for the "
                f"{in_words(advised['memory'])} is not known{when(not about['controls'], remedy)}."
            )


def _where_found(tests: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """In each condition the tests of everyone or, if those find nothing, of the groups that do."""
    for _, rows in tests.groupby("condition", sort=False):
        groups = list(rows.loc[rows["found"], "groups"].unique())
        for group in [ALL] if ALL in groups else groups:
            yield rows[rows["groups"] == group]


def _direction(test: Any) -> str:
    if not test.found:
        return "was not found to differ from"
    return "is above" if test.effect_size > 0 else "is below"


def _verdict(plain: Any, controlled: Any) -> str:
    if not plain.found:
        return "A difference appears with" if controlled.found else "Nor is any found with"
    if not controlled.found:
        return "The difference does not survive"
    is_alike = plain.effect_size * controlled.effect_size > 0
    return "The difference survives" if is_alike else "The difference reverses with"


def _evidence(contents: Contents, test: Any) -> str:
    rows = contents.table("parameters", model=test.model, condition=test.condition)
    people = per_person(rows.rename(columns={"parameter": "measure", "estimate": "value"}))
    people = people if test.groups == ALL else people[people["group"] == test.groups]
    medians = people.groupby("measure")["value"].median()
    poor = (test.model, test.measure) in contents.poorly_recovered
    first, second = medians[[test.first, test.second]]
    is_at_odds = test.found and not agree(test.effect_size, first, second)
    return (
        f"{when(is_at_odds, 'by the ranks of the differences, though with ')}"
        f"medians {number(first)} and {number(second)}, "
        f"{p_value(test.p_adjusted, 'corrected p')}{when(poor, '; poorly recovered')}"
    )
