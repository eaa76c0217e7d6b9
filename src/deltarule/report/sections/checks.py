"""What people did, beside what each model does on the same trials."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from deltarule.paradigms import Curve
from deltarule.paradigms.paradigm import CURVES
from deltarule.report.contents import Contents
from deltarule.report.drawing import FAINT, INK, Panel, colours, draw, shortened
from deltarule.report.misses import SIZES, misses, overrides_in, size_column
from deltarule.report.page import Block, Figure, Table
from deltarule.report.panels import categories, finish, intervals
from deltarule.study import ALL
from deltarule.wording import number, spaced, when, with_interval

MOST_PANELS = 12
MANY_POINTS = 30
Styles = dict[str, dict[str, Any]]


def blocks(contents: Contents) -> Iterator[Block]:
    checks = contents.table("checks")
    if checks.empty:
        return
    checked = list(checks["model"].unique())
    leading = [model for model in contents.leading_models if model in checked]
    models = list(dict.fromkeys([*leading, *checked]))
    styles = {
        model: {"color": colour, "marker": marker, "linestyle": "", "markersize": 3.5}
        for (model, colour), marker in zip(colours(models).items(), cycle("os^Dv<>P"))
    }
    yield (
        "Each participant was simulated from their own estimates, on the trials they saw. A model "
        "can win a comparison and still miss the behaviour of interest. A check is a miss if the "
        "observed mean lies outside the 95% interval of the simulations, as up to one in twenty "
        "will under a true model. A miss in predictive SDs shows how sure it is, and in "
        "between-participant SDs how much it matters."
    )
    yield " ".join(filter(None, map(contents.method, ("earning", "drawn_outcomes"))))
    for model in models:
        if changed := overrides_in(contents, model):
            yield f"The model {model} was simulated with {changed}."
    yield _measures(contents, checks, styles)
    for model in leading:
        own = checks[checks["model"] == model]
        if len(missed := misses(own)):
            caption = (
                f"Every miss of {model}: {len(missed):,} of its {len(own):,} checks, the furthest "
                "first. Sizes are simulated minus observed; brackets hold 95% predictive intervals."
            )
            yield Table(_listing(missed).drop(columns="model"), caption)
    if len(models) > 1:
        yield _overview(checks, models)
    yield from curve_figures(contents, dict(list(styles.items())[:4]))
    missed = checks["verdict"] != "inside"
    yield Table(
        _listing(checks).assign(miss=missed), strong=missed, fold=f"All {len(checks):,} checks"
    )


def _listing(checks: pd.DataFrame) -> pd.DataFrame:
    return checks[["model", "group", "measure", "condition", "observed"]].assign(
        simulated=[with_interval(row.simulated, row.low, row.high) for row in checks.itertuples()],
        **{spaced(unit): checks[column] for column, unit in SIZES.items() if column in checks},
    )


def _overview(checks: pd.DataFrame, models: list[str]) -> Table:
    column = size_column(checks)

    def count(rows: pd.DataFrame) -> str:
        missed = misses(rows)[column].abs()
        largest = when(missed.notna().any(), f" ({number(missed.max(), 2)})")
        return f"{len(missed):,} of {len(rows):,}{largest}"

    table = checks.groupby(["model", "measure"], sort=False).apply(count).unstack()
    caption = (
        "How many checks each model misses, over groups and conditions. In brackets, the largest "
        f"miss in {SIZES[column]}."
    )
    return Table(table.loc[models, checks["measure"].unique()].reset_index(), caption)


def _measures(contents: Contents, checks: pd.DataFrame, styles: Styles) -> Figure:
    groups = contents.groups if len(contents.groups) > 1 else [ALL]
    offsets = np.linspace(-0.38, 0.38, len(styles) + 2)[1:-1]

    def panel_of(measure: str, condition: str, rows: pd.DataFrame) -> Panel:
        def panel(ax: Axes) -> None:
            shown = rows[rows["group"].isin(groups)]
            x = shown["group"].map(groups.index)
            observed = shown["observed"].groupby(x).first()
            ax.hlines(observed, observed.index - 0.4, observed.index + 0.4, INK, linewidth=1.4)
            for offset, (model, style) in zip(offsets, styles.items(), strict=True):
                own = shown[shown["model"] == model]
                at = x[own.index] + offset
                intervals(ax, at, own["simulated"], own["low"], own["high"], **style)
            categories(ax, groups)
            title = spaced(measure) + when(condition != ALL, f", {condition}")
            finish(ax, title, "", contents.unit(measure))

        return panel

    each = checks.groupby(["measure", "condition"], sort=False)
    ordered = sorted(each, key=lambda pair: pair[0][1] != ALL)[:MOST_PANELS]
    caption = "Observed and simulated group means. Vertical lines are 95% predictive intervals."
    caption += when(len(each) > MOST_PANELS, f" These are {MOST_PANELS} of {len(each):,} panels.")
    return draw(
        "checks",
        caption,
        [panel_of(measure, condition, rows) for (measure, condition), rows in ordered],
        columns=2 if len(ordered) in (2, 4) or len(styles) * len(groups) > 16 else 3,
        height=1.6,
        legend={"observed": {"color": INK}, **styles},
    )


def curve_figures(contents: Contents, styles: Styles) -> Iterator[Figure]:
    """The observed curves, beside those of the models that have a style."""
    for curve in contents.paradigm.curves if "paradigm" in contents.run else ():
        yield from _curve(contents, curve, styles)


def _curve(contents: Contents, curve: Curve, styles: Styles) -> Iterator[Figure]:
    if curve.table == CURVES:
        points = contents.table(CURVES, curve=curve.name)
    else:
        points = contents.table(curve.table).rename(columns={curve.x: "x"})
    if points.empty:
        return

    def panel_of(group: str, rows: pd.DataFrame) -> Panel:
        def panel(ax: Axes) -> None:
            ax.sharey(ax.figure.axes[0])  # or groups that differ would look alike
            if curve.diagonal:
                ends = rows["x"].agg(["min", "max"])
                ax.plot(ends, ends, color=FAINT, linewidth=0.7, linestyle="--")
            for model, style in reversed(styles.items()):
                own, colour = rows[rows["model"] == model], style["color"]
                x = own["x"]
                ax.fill_between(x, own["low"], own["high"], color=colour, alpha=0.15, linewidth=0)
                ax.plot(x, own["simulated"], color=colour, linewidth=1)
            observed = rows.drop_duplicates("x")
            ax.plot(observed["x"], observed["observed"], "o", color=INK, markersize=2.8)
            title = "Everyone" if group == ALL else shortened(group)
            finish(ax, title, curve.xlabel, curve.ylabel)

        return panel

    each = dict(list(points.groupby("group")))
    groups = [group for group in contents.groups if group in each][:MOST_PANELS] or [ALL]
    is_long = len(groups) <= 2 and points["x"].nunique() > MANY_POINTS
    yield draw(
        curve.name,
        curve.caption + when(styles, " Bands are 95% predictive intervals."),
        [panel_of(group, each[group]) for group in groups],
        columns=1 if is_long else 2 if len(groups) in (1, 2, 4) else 3,
        height=1.7,
        legend={"observed": INK} | {model: {"color": s["color"]} for model, s in styles.items()},
    )
