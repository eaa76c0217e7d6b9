"""Sentences about predictive checks. Whatever lies outside its interval is a miss, with a size."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from deltarule.report.contents import Contents
from deltarule.study import ALL
from deltarule.wording import (
    counted,
    exact,
    in_full,
    in_words,
    listed,
    number,
    span,
    when,
    with_interval,
)

SIZES = {"z": "predictive SDs", "misfit": "between-participant SDs"}


def misses(checks: pd.DataFrame) -> pd.DataFrame:
    """The checks outside their intervals, the furthest first."""
    rows = checks[checks["verdict"] != "inside"]
    return rows.sort_values(
        size_column(rows), key=abs, ascending=False, kind="stable", na_position="first"
    )


def size_column(checks: pd.DataFrame) -> str:
    return next(column for column in SIZES if column in checks)


def size(rows: pd.DataFrame) -> str:
    """How far off these misses are, in the first unit that all of them have.

    Format 1 has no `z`, nor has a simulation that never varies, and one person has no `misfit`.
    """
    for column, unit in SIZES.items():
        if column in rows and rows[column].notna().all():
            return f"{span(rows[column].abs(), _rounded)} {unit}"
    return f"{span((rows['simulated'] - rows['observed']).abs(), _rounded)} in its own units"


def overrides_in(contents: Contents, model: str) -> str:
    """What a "what if" changed in this model's simulations."""
    split = contents.run.get("splits", {}).get(model, ())
    declared = {*contents.table("models", model=model)["parameter"], *split}
    return in_full(
        f"{name} set to {exact(value)}"
        for name, value in contents.overrides.items()
        if name in declared
    )


def about_checks(contents: Contents) -> Iterator[str]:
    for model, checks in _of_leading_models(contents):
        missed = misses(checks)
        sizes = [
            f"{in_words(str(measure))} (by {size(rows)})"
            for measure, rows in missed.groupby("measure", sort=False)
        ]
        kept = checks.loc[~checks["measure"].isin(missed["measure"]), "measure"].unique()
        clauses = [
            when(sizes, f"misses on {in_full(sizes)}"),
            when(len(kept), f"reproduces {listed(map(in_words, kept))}"),
        ]
        changed = overrides_in(contents, model)
        source = f"with {changed}" if changed else "from its fits"
        yield f"Simulated {source}, {model} {'; it '.join(filter(None, clauses))}."
    yield from _other_models(contents)


def missed_checks(contents: Contents) -> Iterator[str]:
    """A sentence for each measure that a leading model misses."""
    for model, checks in _of_leading_models(contents):
        if overrides_in(contents, model):  # a "what if" that misses is no fault of the model
            continue
        for measure, rows in misses(checks).groupby("measure", sort=False):
            worst, total = rows.iloc[0], (checks["measure"] == measure).sum()
            where = ", ".join(label for label in worst[["group", "condition"]] if label != ALL)
            share = when(total > 1, f" in {len(rows):,} of {counted(total, 'check')},")
            yield (
                f"The model {model} misses on {in_words(str(measure))}{share} by "
                f"{size(rows)}{when(len(rows) > 1, ', most of all')} "
                f"for {where or 'everyone'}: observed {number(worst['observed'])}, simulated "
                f"{with_interval(*worst[['simulated', 'low', 'high']])}."
            )


def _of_leading_models(contents: Contents) -> Iterator[tuple[str, pd.DataFrame]]:
    for model in contents.leading_models:
        if len(checks := contents.table("checks", model=model)):
            yield model, checks


def _other_models(contents: Contents) -> Iterator[str]:
    """The misses that all models share, and those that set others apart from the leading ones."""
    checks = contents.table("checks")
    if checks.empty or (n_models := checks["model"].nunique()) < 2:
        return
    shared, apart = [], defaultdict(list)
    for name, models in misses(checks).groupby("measure", sort=False)["model"].unique().items():
        if len(models) == n_models:
            shared.append(in_words(str(name)))
        elif others := [model for model in models if model not in contents.leading_models]:
            who = f"{listed(sorted(others), 3)} miss{when(len(others) == 1, 'es')}"
            apart[who].append(in_words(str(name)))
    clauses = "; ".join(f"{who} on {listed(names)}" for who, names in apart.items())
    yield when(shared, f"Every model misses on {listed(shared)}.")
    yield when(clauses, f"Of the other models, {clauses}.")


def _rounded(value: float) -> str:
    return number(value, 2)
