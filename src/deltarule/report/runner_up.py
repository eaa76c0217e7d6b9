"""Whether the effects on a model's parameters are found again under the runner-up."""

from typing import Any

import pandas as pd

from deltarule.analysis.factor_tests import FACTOR, PAIR_OF_LEVELS
from deltarule.analysis.primary import is_overall
from deltarule.analysis.repeated_measures import SHARE
from deltarule.report.contents import Contents
from deltarule.report.effect_sentences import Namer, effect_names
from deltarule.wording import listed, when

EFFECT = ["measure", "condition", "question", "term"]
"""The columns that tell one effect from another."""
SIDES = ["groups", "difference", "first", "second"]
UNSIGNED = ("epsilon squared", "eta squared", SHARE)


def under_runner_up(contents: Contents, found: pd.DataFrame, name: Namer) -> str:
    """A clause on which of these findings of the shown model hold."""
    runner_up = contents.run.get("runner_up")
    if not runner_up or runner_up == contents.model or found.empty:
        return ""
    again = contents.tests(runner_up)
    if again.empty:
        return ""
    shared = found["measure"].isin(again["measure"])
    if not shared.any():
        return f"the runner-up, {runner_up}, lacks {listed(found['measure'].unique())}"
    absent, found = listed(found.loc[~shared, "measure"].unique()), found[shared]
    ours, theirs = _by_effect(contents.tests(contents.model)), _by_effect(again)
    keys = found[EFFECT].itertuples(index=False, name=None)
    verdicts = pd.Series([_verdict(ours[key], theirs.get(key)) for key in keys], found.index)
    alike = verdicts.groupby(found["measure"]).transform("nunique") == 1

    def subjects(verdict: str) -> str:
        whole = found.loc[(verdicts == verdict) & alike, "measure"].unique()
        partly = found[(verdicts == verdict) & ~alike]
        return listed([*map(name, whole), *effect_names(partly, name)])

    kept, lost, turned, unordered = map(subjects, ["holds", "lost", "turned", "unordered"])
    untested = listed(effect_names(found[verdicts == "untested"], name))
    clauses = [
        when(kept, f"this holds for {kept}{when(lost, f' but not {lost}')}"),
        when(lost and not kept, f"this does not hold for {lost}"),
        when(turned, f"the effect on {turned} goes another way, so it does not hold"),
        when(unordered, f"{unordered} also differs, in an order that was not compared"),
        when(untested, f"there is no test of {untested}"),
        when(absent, f"it lacks {absent}"),
    ]
    return f"under the runner-up, {runner_up}, {'; '.join(filter(None, clauses))}"


def _by_effect(tests: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    """Each test of everyone, followed by any pairs of groups or levels that belong to it."""
    of_groups, of_levels = (tests["question"] == q for q in ("pair of groups", PAIR_OF_LEVELS))
    owned = tests.assign(question=tests["question"].mask(of_groups).ffill().mask(of_levels, FACTOR))
    is_of_everyone = is_overall(tests.assign(follow_up=False))
    return dict(iter(owned[is_of_everyone | of_groups].groupby(EFFECT)))


def _verdict(first: pd.DataFrame, second: pd.DataFrame | None) -> str:
    """An effect holds if it is found again, in the same direction.

    A share of variance has no direction. There the pairs that differed must keep their
    order or, if no single pair differed, the pair that came nearest.
    """
    if second is None:
        return "untested"
    if not second["found"].iloc[0]:
        return "lost"
    if first["effect"].iloc[0] in UNSIGNED:
        pairs = first.iloc[1:]
        first = pairs[pairs["found"]] if pairs["found"].any() else pairs.nsmallest(1, "p")
    both = first.merge(second, on=SIDES)
    if both.empty:
        return "unordered"
    return "holds" if (both["effect_size_x"] * both["effect_size_y"] > 0).all() else "turned"
