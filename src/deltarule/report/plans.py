"""A power analysis in words: what was planned, and what it found."""

from collections.abc import Iterator, Mapping
from typing import Any

from deltarule.analysis.factor_tests import GROUP
from deltarule.report.contents import Contents
from deltarule.wording import exact, number, percent, span, when

ENOUGH_POWER = 0.8

Plan = Mapping[str, Any]


def has_groups(plan: Plan) -> bool:
    """If so, the sizes are those of one group."""
    return not plan.get("ages") and (not plan.get("factors") or plan["interaction"] == GROUP)


def planned_effect(plan: Plan) -> str:
    """The parameter's means.

    >>> planned_effect({"effect": [0.4, 0.5], "ages": [8, 18]})
    'from 0.4 at age 8 to 0.5 at age 18'
    """
    first, second = map(exact, plan["effect"])
    if plan.get("ages"):
        young, old = map(exact, plan["ages"])
        return f"from {first} at age {young} to {second} at age {old}"
    if not plan.get("factors"):
        return f"{first} in one group and {second} in the other"
    name, levels = next(iter(plan["factors"].items()))
    effect = f"from {first} with {name} = {levels[0]} to {second} with {name} = {levels[-1]}"
    if not (other := plan["interaction"]):
        return effect
    if other == GROUP:
        return f"{effect} in one group, and {first} throughout in the other"
    without, *_, at = plan["factors"][other]
    return f"{effect} where {other} = {at}, and {first} throughout where {other} = {without}"


def trials_of(plan: Plan) -> str:
    return "trials" + when(plan.get("factors"), " a condition")


def about_power(contents: Contents) -> Iterator[str]:
    table = contents.table("power")
    if table.empty:
        return
    plan = contents.run["power"]
    if plan["effect"][0] == plan["effect"][1]:
        yield (
            f"With no true effect on {plan['parameter']}, the share of studies that report one "
            f"is {span(table['power'], percent)}; it should be {percent(plan['alpha'])}."
        )
        return
    whom = "participants" + when(has_groups(plan), " a group")
    for trials, rows in table.sort_values("participants").groupby("trials"):
        enough = rows[rows["power"] >= ENOUGH_POWER]
        row = enough.iloc[0] if len(enough) else rows.iloc[-1]
        low, high = percent(row["low"]), percent(row["high"])
        power = f"{percent(row['power'])} (95% interval {low} to {high})"
        size, goal = f"{number(row['participants'])} {whom}", f"{percent(ENOUGH_POWER)} power"
        length = f"{trials:,} {trials_of(plan)}"
        if len(enough):
            yield (
                f"With {length}, the smallest size tried that reaches {goal} is {size}, at {power}."
            )
        else:
            yield f"With {length}, no size tried reaches {goal}: {size} give {power}."
