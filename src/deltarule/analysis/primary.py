"""Hypotheses named beforehand: their tests are corrected among themselves, and the rest explore."""

import logging
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from deltarule.analysis.factor_tests import Pair
from deltarule.analysis.group_tests import contrasts_in, difference_name
from deltarule.analysis.significance import holm
from deltarule.errors import unknown
from deltarule.study import ALL

logger = logging.getLogger("deltarule")

PRIMARY = "primary"
"""The family of the primary tests."""
OF_ALL_GROUPS = ("groups", "groups x conditions", "groups x sessions")


def mark_primary(
    tests: pd.DataFrame,
    names: Collection[str],
    *,
    questions: Collection[str] | None = None,
    runner_up: str | None = None,
) -> pd.DataFrame:
    """The tests, with those of the named values corrected as one family and all else exploratory.

    A name's tests are those of everyone, over all trials where there is such a test. Pairs of
    groups or of levels, and tests within a group or a condition, only follow them up. `questions`
    narrows them further, say to `["groups"]`. A primary test that was exploratory, because its
    model was chosen on the same data, stays so.

    The `runner_up` model's tests are repeats, and never primary. To meet the same standard, the
    named ones are corrected as they would have been had that model won.
    """
    if not names or tests.empty:
        return tests
    index, tests = tests.index, tests.reset_index(drop=True)
    model = tests["model"].fillna("")
    # One level of a split parameter, named alone, has no test of the factor to follow up.
    split_from = tests["split_from"].fillna("")
    is_alone = (split_from != "") & ~is_named(tests[["model"]].assign(measure=split_from), names)
    named = is_named(tests, names) & is_overall(
        tests.assign(follow_up=tests["follow_up"] & ~is_alone)
    )
    if questions is not None:
        named &= tests["question"].isin(questions)
    value = tests["measure"].where((split_from == "") | is_alone, split_from)
    whole = (tests["condition"] == ALL) & (value == tests["measure"])
    alike = [model, value, tests["question"], tests["term"].fillna("")]
    named &= whole | ~whole.groupby(alike).transform("any")

    repeated = named & (model == runner_up)
    primary = named & ~repeated
    family = tests["family"].mask(primary, PRIMARY).mask(repeated, f"{PRIMARY}, under {runner_up}")
    adjusted = tests["p"].groupby(family).transform(holm)
    instead = tests["p"].where(repeated | (primary & (model == "")))
    return tests.assign(
        family=family,
        p_adjusted=adjusted.mask(repeated, holm(instead)),
        exploratory=tests["exploratory"] | ~primary,
        primary=primary,
    ).set_axis(index)


def mark_with_effects(
    tests: pd.DataFrame, population: pd.DataFrame, names: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tests and a hierarchical fit's effects, whose primary ones form one family together.

    The other effects are a family of their own.
    """
    rows = population[population["p"].notna()]
    effects = rows.assign(measure=rows["parameter"], p_adjusted=holm(rows["p"]), primary=False)
    if not names or effects.empty:
        return mark_primary(tests, names), effects
    labels: dict[str, Any] = {
        "question": "population",
        "family": "population",
        "groups": ALL,
        "condition": ALL,
    }
    labels |= {
        "split_from": effects.get("split_from", ""),
        "exploratory": False,
        "follow_up": False,
    }
    both = [table for table in (tests, effects.assign(**labels)) if len(table)]
    marked = mark_primary(pd.concat(both), names)

    def with_marks(table: pd.DataFrame, marks: pd.DataFrame, *columns: str) -> pd.DataFrame:
        return table.assign(**marks[["p_adjusted", "primary", *columns]])

    return (
        with_marks(tests, marked.iloc[: len(tests)], "family", "exploratory"),
        with_marks(effects, marked.iloc[len(tests) :]),
    )


def is_overall(tests: pd.DataFrame) -> pd.Series:
    """Whether each test is of everyone, and of a whole factor rather than some of its levels."""
    return ((tests["groups"] == ALL) | tests["question"].isin(OF_ALL_GROUPS)) & ~tests["follow_up"]


def names_of(
    value: str, *, parameter: bool, pair: Pair | None = None, split_from: str = ""
) -> set[str]:
    """The names that make this measure, weight, parameter or contrast of a `pair` primary.

    A split parameter's name stands for its levels and their contrasts. A prefix tells a measure
    from a parameter of the same name.

    >>> sorted(names_of("rate[loud]", parameter=True, split_from="rate"))
    ['parameter:rate', 'parameter:rate[loud]', 'rate', 'rate[loud]']
    """
    names = {value, ":".join(pair or [value]), split_from or value} if parameter else {value}
    return names | {f"{'parameter' if parameter else 'measure'}:{name}" for name in names}


def refuse_unknown_primary(
    names: Iterable[str], measures: Collection[str], parameters: Collection[str | Pair] = ()
) -> None:
    """Refuse a name that stands for nothing, and warn of one that stands for two things."""
    of_measures = {name for value in measures for name in names_of(value, parameter=False)}
    pairs = dict((p, None) if isinstance(p, str) else (difference_name(p), p) for p in parameters)
    of_parameters = {n for p in pairs for n in names_of(p, parameter=True, pair=pairs[p])}
    for name in map(str, names):
        if name not in of_measures | of_parameters:
            raise unknown("--primary", name, dict.fromkeys([*measures, *pairs]))
        if name in of_measures & of_parameters:
            logger.warning(
                "%s is both a model-free measure and a parameter, so the tests of both are "
                "primary. For one alone, give --primary measure:%s or --primary parameter:%s.",
                *[name] * 3,
            )


def is_named(tests: pd.DataFrame, names: Collection[str]) -> pd.Series:
    """Whether each test is of a value for which one of the names stands."""
    wanted, pairs = {names} if isinstance(names, str) else set(names), contrasts_in(tests)
    rows = tests.reindex(columns=["measure", "model", "split_from"]).astype(object).fillna("")
    named = [
        bool(wanted & names_of(value, parameter=bool(model), pair=pairs.get(value), split_from=of))
        for value, model, of in rows.to_numpy()
    ]
    return pd.Series(named, tests.index, bool)
