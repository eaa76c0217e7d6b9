"""The shown model's estimates, with their tests or their population effects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from deltarule.analysis.significance import ALPHA
from deltarule.report.contents import Contents
from deltarule.report.drawing import Panel, colours, draw
from deltarule.report.page import Block, Figure, Heading, Table
from deltarule.report.panels import categories, finish, intervals
from deltarule.report.sections.value_figures import Values
from deltarule.report.sections.value_tables import PRIMARY_NOTE, SHADED, every_test, status, tables
from deltarule.study import ALL
from deltarule.wording import (
    exact,
    number,
    percent,
    probability,
    spaced,
    when,
    with_interval,
)


def blocks(contents: Contents) -> Iterator[Block]:
    model = contents.model
    if len(contents.estimates):
        tests = contents.tests(model)
        values = Values(
            contents, "parameters", f"Parameters of {model}", contents.estimates, tests, model
        )
        yield _status(contents, tests)
        yield from _declarations(values)
        if len(contents.table("population", model=model)):
            yield from _population(values)
            yield Heading("Individual estimates")
            yield (
                "Each estimate is drawn toward the mean of its own group, which makes the groups "
                "look further apart than the evidence warrants."
                f"{when(contents.method('within'), ' The same goes for conditions and sessions.')} "
                "They are shown, and never tested."
            )
        yield from values.figures()
        yield from tables(values)
        yield from _runner_up(contents)
    if len(diagnostics := contents.table("diagnostics")):
        yield Heading("Convergence")
        yield _diagnostics(contents, diagnostics)


def _status(contents: Contents, tests: pd.DataFrame) -> str:
    if contents.run.get("exploratory") and (len(tests) or len(contents.effects)):
        return (
            f"The model {contents.model} was chosen on these same data, so the tests of its "
            f"parameters are exploratory{when(contents.primary, ', even the primary ones')}. "
            "For a confirmatory test, name a model beforehand with --test-model."
        )
    return f"These are the estimates of {contents.model}."


def _declarations(values: Values) -> Iterator[Table]:
    declared = values.contents.table("models", model=values.model)
    at_bound = values.long.groupby("measure")["at_bound"].mean()
    individual = not values.contents.run.get("hierarchical")
    rows = [
        {
            "parameter": values.label(row.parameter),
            "meaning": row.meaning,
            "bounds": f"{exact(row.low)} to {exact(row.high)}"
            if pd.isna(row.fixed)
            else f"fixed at {exact(row.fixed)}",
            "prior": None if pd.isna(row.prior_sd) else f"N({row.prior_mean:g}, {row.prior_sd:g}²)",
            "at_a_bound": percent(at_bound[row.parameter])
            if row.parameter in at_bound and individual
            else None,
        }
        for row in declared.sort_values("fixed", key=pd.notna, kind="stable").itertuples()
        if row.parameter in at_bound or pd.notna(row.fixed)
    ]
    if rows:
        caption = f"The parameters of {values.model}, in the data's units.{values.footnote}"
        yield Table(pd.DataFrame(rows).dropna(axis=1, how="all"), caption)


def _runner_up(contents: Contents) -> Iterator[Table]:
    model = contents.run.get("runner_up")
    if model and model != contents.model and len(tests := contents.tests(model)):
        long = contents.table("parameters", model=model).rename(columns={"parameter": "measure"})
        values = Values(contents, "runner_up", "", long, tests, model)
        yield every_test(values, f"The same tests under the runner-up, {model}")


def _population(values: Values) -> Iterator[Block]:
    contents = values.contents
    rows, effects = contents.table("population", model=values.model), contents.effects

    def frame(table: pd.DataFrame) -> pd.DataFrame:
        return table[["parameter", "term"]].assign(
            parameter=table["parameter"].map(values.label),
            estimate=[with_interval(row.estimate, row.low, row.high) for row in table.itertuples()],
        )

    yield Heading("The population")
    if contents.method("sessions") and not rows["factor"].eq("session").any():
        yield (
            "Each participant has one set of parameters for all their sessions, and counts once. "
            "To let sessions differ, and get the joint model's reliability, add --within session."
        )
    yield _population_figure(values, rows)
    if len(effects):
        shown = frame(effects).assign(p=effects["p"].map(probability))
        shown["Corrected p"] = effects["p_adjusted"].map(probability)
        shown = shown.assign(**status(effects, bool(contents.run.get("exploratory"))))
        label = when(contents.primary, " The tests are exploratory.")
        caption = (
            "The effects in the population model, in each parameter's own units and corrected as "
            "one family. "
            f"{SHADED}{PRIMARY_NOTE if effects['primary'].any() else label}{values.footnote}"
        )
        yield Table(shown, caption, effects["p_adjusted"] < ALPHA)
    yield Table(frame(rows.drop(effects.index)), fold="Population means and SDs")


def _population_figure(values: Values, population: pd.DataFrame) -> Figure:
    groups = values.contents.groups
    means = population[population["kind"] == "mean"].fillna({"level": "", "group": ""})
    means = means[(means["group"] != "") == (means["group"] != "").any()]

    def panel_of(name: str, rows: pd.DataFrame) -> Panel:
        cells = [cell for cell in rows["level"].unique() if cell]

        def panel(ax: Axes) -> None:
            for place, (group, colour) in enumerate(colours(groups).items()):
                own = rows[rows["group"].isin([group, ""]) & rows["level"].isin(cells or [""])]
                aside = 0.6 * (place + 0.5) / len(groups) - 0.3
                x = np.arange(len(own)) + (aside if cells else place)
                intervals(ax, x, own["estimate"], own["low"], own["high"], color=colour)
            categories(ax, cells or ["everyone" if group == ALL else group for group in groups])
            finish(ax, spaced(values.label(name)), "", "Population mean")

        return panel

    panels = [panel_of(*each) for each in means.groupby("parameter", sort=False)]
    caption = f"Population means under {values.model}, with 95% intervals.{values.footnote}"
    has_cells = means["level"].ne("").any()
    return draw(
        "population",
        caption,
        panels,
        columns=2 if len(panels) in (2, 4) or has_cells else 3,
        height=1.2,
        legend=colours(groups) if has_cells and groups[1:] else None,
    )


def _diagnostics(contents: Contents, diagnostics: pd.DataFrame) -> Table:
    table = diagnostics.pivot(index="model", columns="name", values="value")
    table = table.loc[diagnostics["model"].unique(), diagnostics["name"].unique()]
    table = table.drop(columns="converged", errors="ignore").map(lambda value: number(value, 4))
    table = table.rename(columns={"largest_r_hat": "Largest R-hat"})
    table.insert(0, "converged", ~table.index.isin(contents.run.get("unconverged", ())))
    caption = "Diagnostics of the hierarchical fits. A fit that did not converge gives no results."
    return Table(table.reset_index(), caption)
