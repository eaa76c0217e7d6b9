"""What `deltarule models` prints."""

from collections.abc import Iterator

import pandas as pd
from rich.console import Console
from rich.table import Column, Table

from deltarule.models import get_model, list_models
from deltarule.study.paradigms import PARADIGMS

_DECLARATION = ["parameter", "low", "high", "fixed", "prior", "meaning"]


def print_models(paradigm: str | None) -> None:
    """One paradigm's models are listed singly, and all of them by learner."""
    listed = list_models(paradigm)
    learners = {name: get_model(name).learner.name for name in listed["model"].unique()}
    listed["learner"] = listed["model"].map(learners)
    console = Console(markup=False, highlight=False)
    console.print(_by_model(listed) if paradigm else _by_learner(listed), "", _parameters(listed))
    if not paradigm or "confidence_scale" in PARADIGMS[paradigm].options:
        console.print("\nFor ratings of confidence, add +confidence to a model with uncertainty.")
    if not paradigm:
        console.print(f"\nFor one kind of task, add --paradigm {'|'.join(PARADIGMS)}.")


def _table(first: str, *others: str | Column) -> Table:
    return Table(Column(first, no_wrap=True), *others, box=None, pad_edge=False)


def _by_model(listed: pd.DataFrame) -> Table:
    table = _table("Model", "Free parameters")
    for name, rows in listed.groupby("model", sort=False):
        table.add_row(str(name), ", ".join(rows.loc[rows["fixed"].isna(), "parameter"]))
    return table


def _by_learner(listed: pd.DataFrame) -> Table:
    suited = {paradigm: set(list_models(paradigm)["model"]) for paradigm in PARADIGMS}
    table = _table("Learner", Column("Paradigms", max_width=24), "Models")
    for name, models in listed.groupby("learner", sort=False)["model"].unique().items():
        paradigms = [paradigm for paradigm, own in suited.items() if not own.isdisjoint(models)]
        table.add_row(str(name), ", ".join(paradigms), ", ".join(models))
    return table


def _parameters(listed: pd.DataFrame) -> Table:
    """A name that learners declare in different ways has a row for each."""
    table = _table("Parameter", Column("Bounds", no_wrap=True), "Meaning")
    # A learner's first model has it as declared, where a later one may have freed it.
    declared = listed.drop_duplicates(["learner", "parameter", "meaning"])
    for name, uses in declared.groupby("parameter", sort=False):
        kinds = [rows for _, rows in uses.groupby(_DECLARATION, sort=False, dropna=False)]
        is_by_learner = any(set(rows["learner"]).isdisjoint(kinds[0]["learner"]) for rows in kinds)
        for rows in kinds:
            first = rows.iloc[0]
            users = [f"In {', '.join(rows['learner'].unique())}"] * is_by_learner
            meaning = ". ".join([*_remarks(first), *users]) + "."
            table.add_row(str(name), f"{first['low']:g} to {first['high']:g}", meaning)
    return table


def _remarks(row: pd.Series) -> Iterator[str]:
    yield row["meaning"].rstrip(".")
    if row["stated_on"] > 0:
        yield f"Stated for a scale from 0 to {row['stated_on']:g}"
    if row["prior"]:
        yield f"Prior {row['prior']}"
    if row["only_with"]:
        yield f"Free only for someone with {row['only_with']}"
    if pd.notna(row["fixed"]):
        yield f"Fixed at {row['fixed']:g} unless freed"
