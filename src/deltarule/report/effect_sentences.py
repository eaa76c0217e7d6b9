"""One effect in one clause: who is higher, by how much, and how sure that is."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from deltarule.analysis.factor_tests import FACTOR, GROUP, PAIR_OF_LEVELS, Pair
from deltarule.analysis.group_tests import contrasts_in, difference_name
from deltarule.analysis.measures import per_person
from deltarule.analysis.repeated_measures import DIFFERENCE
from deltarule.study import ALL
from deltarule.wording import decimal, in_full, number, p_value, when

QUESTIONS = {
    "groups": "groups",
    "pair of groups": "{term}",
    "conditions": "{term}",
    "sessions": "session {term}",
    "groups x conditions": "groups, on {term}",
    "groups x sessions": "groups, on session {term}",
    FACTOR: "{term}",
    PAIR_OF_LEVELS: "{term}",
    "covariate": "slope on {term}",
    "baseline": "against {term}",
    "contrast": "against 0",
}
CHANGES = {
    **dict.fromkeys(["conditions", "groups x conditions"], "condition"),
    **dict.fromkeys(["sessions", "groups x sessions"], "session"),
}
"""The questions about a difference between two levels, and the column that holds those."""
WITHIN_PEOPLE = {"groups x conditions": "conditions", "groups x sessions": "sessions"}
"""For each question whether groups differ in a change, the one about that change in everyone."""
OF_MEANS = ("t", "ANOVA", "one-sample t")
MOST_GROUPS_QUOTED = 5
Namer = Callable[[str], str]


def question_of(test: Any, *, sides: bool = False) -> str:
    """What a test asks and, with `sides`, which levels of a factor it subtracts."""
    asked = QUESTIONS[test.question].format(term=test.term)
    if not (sides and test.effect == DIFFERENCE):
        return asked
    own = f"{test.across} ({difference_name((test.first, test.second))})"
    return " x ".join(filter(None, [test.difference, own]))


def effect_names(tests: pd.DataFrame, name: Namer) -> list[str]:
    """Each value once, with the questions that these tests ask of it."""
    asked: dict[str, list[str]] = {}
    for test in tests.itertuples():
        where = when(test.condition != ALL, f" in {test.condition}")
        asked.setdefault(test.measure, []).append(question_of(test) + where)
    return [f"{name(value)} [{'; '.join(questions)}]" for value, questions in asked.items()]


def of_test(test: Any, subject: str, tests: pd.DataFrame, long: pd.DataFrame) -> str:
    """What a row of `tests` found. `long` has the values that were tested."""
    subject += when(test.condition != ALL, f" (in {test.condition})")
    p = p_value(test.p_adjusted, "corrected p")
    if test.question == FACTOR:
        return _of_factor(test, subject, tests, p)
    if test.question == "covariate":
        if test.effect == "slope":
            return _slope(subject, test.term, _limits(test), p)
        return f"{subject} {_rises(test.effect_size)} with {test.term} ({_size(test)}; {p})"
    values = _tested_values(test, tests, long)
    if test.question in ("baseline", "contrast", "conditions", "sessions"):
        return _within_people(test, subject, values, p)
    if column := CHANGES.get(test.question):
        subject = f"the change in {subject} ({when(column == 'session', 'session ')}{test.term})"
    return _between_groups(test, subject, values, long, p)


def of_population(effect: Any, subject: str) -> str:
    """What a row of a hierarchical fit's `population` found."""
    p, limits = (
        p_value(effect.p_adjusted, "corrected p"),
        (effect.estimate, effect.low, effect.high),
    )
    subject = _effect_on(f"the population mean of {subject}", effect.difference)
    if not effect.level:
        return _slope(subject, effect.across, limits, p)
    sides = _sides(effect.estimate, effect.across, effect.level, effect.reference)
    return f"{subject} is {sides}, {_by(limits, p)}"


def _of_factor(test: Any, subject: str, tests: pd.DataFrame, p: str) -> str:
    def difference(row: Any, subject: str, *evidence: str) -> str:
        sides = _sides(row.effect_size, row.across, row.first, row.second)
        return f"{_effect_on(subject, row.difference)} is {sides}, {_by(_limits(row), *evidence)}"

    if test.effect == DIFFERENCE:
        return difference(test, subject, p)
    pairs = _follow_ups(test, tests)
    whole = f"there is an effect of {test.term} on {subject}"
    if pairs.empty:
        return f"{whole} ({_size(test)}; {p})"
    clearest = next(pairs.nsmallest(1, "p").itertuples())
    return f"{whole} ({p}): most clearly, {difference(clearest, 'it')}"


def _follow_ups(test: Any, tests: pd.DataFrame) -> pd.DataFrame:
    """The single differences within a factor's test."""
    is_own = (tests["measure"] == test.measure) & (tests["term"] == test.term)
    return tests[is_own & (tests["question"] == PAIR_OF_LEVELS)]


def _within_people(test: Any, subject: str, values: pd.Series, p: str) -> str:
    is_up, null = test.effect_size > 0, float(test.term) if test.question == "baseline" else 0
    if test.question in CHANGES:
        across = "session" if test.question == "sessions" else GROUP  # a condition has its name
        claim = _sides(test.effect_size, across, test.first, test.second)
    else:
        claim = f"{'above' if is_up else 'below'} {test.term if null else 'zero'}"
    kind = _centre_of(test)
    centre = values.agg(kind) - null
    if centre * test.effect_size > 0:
        return f"{subject} is {claim}, by a {kind} of {number(abs(centre))} ({p})"
    return f"{subject} tends to be {claim} ({_size(test)}; {p})"


def agree(size: float, first: float, second: float) -> bool:
    """Whether two medians go the way of a test of ranks. They can tie, or go against it.

    >>> agree(-0.4, 1, 2), agree(0.4, 1, 2), agree(0.4, 0.1 + 0.2, 0.3)
    (True, False, False)
    """
    return bool(size * (first - second) > 0) and not math.isclose(first, second)


def _between_groups(test: Any, subject: str, values: pd.Series, long: pd.DataFrame, p: str) -> str:
    if values.empty:
        return f"{subject} differs between the groups ({_size(test)}; {p})"
    kind, groups = _centre_of(test), long.groupby("participant")["group"].first()
    centres = values.groupby(groups).agg(kind)
    if not test.first:
        # The test singles out no pair, and its ranks can order the groups unlike their medians.
        ranks = values.rank().groupby(groups).mean()
        return f"{subject} differs between the groups ({p}): {_in_order(centres, kind, ranks)}"
    if agree(test.effect_size, centres[test.first], centres[test.second]):
        (high, upper), (low, lower) = centres[[test.first, test.second]].nlargest(2).items()
        return (
            f"{subject} is higher in {high} than in {low}, by {number(upper - lower)} "
            f"({kind}s {number(upper)} and {number(lower)}; {p})"
        )
    return (
        f"{subject} tends to be {_sides(test.effect_size, GROUP, test.first, test.second)} "
        f"({_size(test)}, though with {kind}s {number(centres[test.first])} and "
        f"{number(centres[test.second])}; {p})"
    )


def _in_order(centres: pd.Series, kind: str, ranks: pd.Series) -> str:
    """The groups' medians or means from the highest down or, of many groups, the two ends."""
    shown = centres.sort_values(ascending=False, kind="stable").map(number)
    if centres.nunique() == 1:
        return (
            f"every {kind} is {shown.iloc[0]}, but the mean rank is highest in {ranks.idxmax()} "
            f"and lowest in {ranks.idxmin()}"
        )
    told = [f"{centre} in {group}" for group, centre in shown.items()]
    if len(told) > MOST_GROUPS_QUOTED:
        return f"the {kind}s run from {told[0]} down to {told[-1]}"
    return f"the {kind}s are {in_full(told)}"


def _tested_values(test: Any, tests: pd.DataFrame, long: pd.DataFrame) -> pd.Series:
    """The value of each person that a test ranked or averaged; none if the table lacks them."""
    column = CHANGES.get(test.question)
    pair = None if column else contrasts_in(tests).get(test.measure)
    rows = long[long["measure"].isin(pair or [test.measure])] if len(long) else long
    if len(rows) and column != "condition":
        rows = rows[rows["condition"] == test.condition]
    if rows.empty:
        return pd.Series(dtype=float)
    if not (column or pair):
        return per_person(rows).set_index("participant")["value"]
    people = per_person(rows, *["session"] * (column == "session"))
    wide = people.pivot(index="participant", columns=column or "measure", values="value")
    first, second = pair or _levels_subtracted(test, tests)
    if first not in wide or second not in wide:
        return pd.Series(dtype=float)
    return (wide[first] - wide[second]).dropna()


def _levels_subtracted(test: Any, tests: pd.DataFrame) -> Pair:
    """A test between groups has groups for its sides. That of the change itself has the levels."""
    if test.question not in WITHIN_PEOPLE:
        return test.first, test.second
    is_own = (tests["measure"] == test.measure) & (tests["term"] == test.term)
    changes = tests[is_own & (tests["question"] == WITHIN_PEOPLE[test.question])]
    return next(zip(changes["first"], changes["second"], strict=True), ("", ""))


def _centre_of(test: Any) -> str:
    return "mean" if test.test in OF_MEANS else "median"


def _effect_on(subject: str, difference: str) -> str:
    return f"the effect of {difference} on {subject}" if difference else subject


def _sides(size: float, across: str, first: str, second: str) -> str:
    place = {GROUP: "in", "session": "in session", "condition": "in condition"}.get(across)
    place = place or f"with {across} ="
    return f"{'higher' if size > 0 else 'lower'} {place} {first} than {place} {second}"


def _slope(subject: str, covariate: str, limits: tuple[float, ...], p: str) -> str:
    return f"{subject} {_rises(limits[0])} with {covariate}, {_by(limits, p, unit=' a unit')}"


def _rises(size: float) -> str:
    return "rises" if size > 0 else "falls"


def _limits(test: Any) -> tuple[float, float, float]:
    return test.effect_size, test.effect_low, test.effect_high


def _by(limits: tuple[float, ...], *evidence: str, unit: str = "") -> str:
    """The words give the sign, so the size and its interval are turned to go with them."""
    size, *ends = (value if limits[0] > 0 else -value for value in limits)
    interval = f"95% interval {number(min(ends))} to {number(max(ends))}"
    return f"by {number(size)}{unit} ({'; '.join([interval, *evidence])})"


def _size(test: Any) -> str:
    return f"{test.effect} = {decimal(test.effect_size)}"
