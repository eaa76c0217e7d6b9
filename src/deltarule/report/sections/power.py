"""How often a planned study would find its effect."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deltarule.report.contents import Contents
from deltarule.report.drawing import FAINT, MUTED, Panel, colours, draw
from deltarule.report.page import Block, Figure, Table
from deltarule.report.panels import finish, intervals
from deltarule.report.plans import ENOUGH_POWER, has_groups, planned_effect, trials_of
from deltarule.wording import decimal, number, percent, when, with_interval


def question(plan: Mapping[str, Any]) -> str:
    effect = planned_effect(plan)
    return f"Mean {plan['parameter']} {effect} · model {plan['model']} · task: {plan['task']}"


def blocks(contents: Contents) -> Iterator[Block]:
    table = contents.table("power")
    if table.empty:
        return
    plan = contents.run["power"]
    yield _figure(contents)
    frame = table[["participants", "trials"]].assign(
        power=[with_interval(row.power, row.low, row.high, percent) for row in table.itertuples()],
        true_effect=table["true_effect"],
        recovered_effect=table["recovered_effect"],
        recovery_r=table["correlation"].map(decimal),
    )
    caption = (
        f"Power with its 95% interval, from {number(plan['studies'])} simulated studies of each "
        f"size. Participants are {'those of one group' if has_groups(plan) else 'the total'}. The "
        "effects are means over studies; r relates people's true and recovered values. "
        f"Shaded rows reach {percent(ENOUGH_POWER)}."
    )
    yield Table(frame, caption, table["power"] >= ENOUGH_POWER)
    if len(population := contents.table("power_population")):
        names = {"sd": "SD", "low": "lowest", "high": "highest"}
        yield Table(population.rename(columns=names), f"The people drawn. {plan['population']}")


def _figure(contents: Contents) -> Figure:
    table, plan = contents.table("power").sort_values("participants"), contents.run["power"]
    lengths = {f"{trials:,} {trials_of(plan)}": rows for trials, rows in table.groupby("trials")}
    styles = {
        label: {"color": colour, "marker": "os^Dv"[place % 5], "linestyle": "-"}
        for place, (label, colour) in enumerate(colours(list(lengths)).items())
    }
    sizes = table["participants"].unique()
    is_log = sizes[-1] > 5 * sizes[0]
    forth, back = (np.log, np.exp) if is_log else (np.positive, np.positive)
    ticks = sizes[_apart(forth(sizes), [number(size) for size in sizes])]

    def against_size(columns: list[str], title: str, ylabel: str, marks: list[float]) -> Panel:
        def panel(ax: Axes) -> None:
            for mark in marks:
                ax.axhline(mark, color=MUTED if mark else FAINT, linewidth=0.7, linestyle="--")
            for place, (label, rows) in enumerate(lengths.items()):
                aside = (place - (len(lengths) - 1) / 2) * np.ptp(forth(sizes)) / 70
                x = back(forth(rows["participants"]) + aside)
                intervals(ax, x, *(rows[column] for column in columns), **styles[label])
            ax.margins(y=0.15)
            ax.set_xscale("log" if is_log else "linear")
            ax.minorticks_off()
            ax.set_xticks(ticks, map(number, ticks))
            finish(ax, title, "Participants" + when(has_groups(plan), " a group"), ylabel)
            if columns[0] == "power":
                ax.set_ylim(0, 1.03)

        return panel

    marks = [plan["alpha"], ENOUGH_POWER]
    panels = [
        against_size(["power", "low", "high"], "Power", "Share of studies", marks),
        against_size(
            ["recovered_effect"] * 3,
            "Recovered effect",
            "Mean effect",
            [0, table["true_effect"].mean()],
        ),
    ]
    caption = (
        f"Power to find the effect on {plan['parameter']}. (a) Vertical lines are 95% intervals; "
        f"dashed lines mark the test's level and {percent(ENOUGH_POWER)}. (b) The effect in the "
        "estimates; the dark dashed line is the true one."
        + when(is_log, " The axis of participants is logarithmic.")
    )
    return draw("power", caption, panels, columns=2, height=2.0, legend=styles)


def _apart(places: np.ndarray, labels: Sequence[str]) -> list[int]:
    """Which labels can stand along the axis without touching."""
    letter, kept = np.ptp(places) / 46, [0]
    for index in range(1, len(places)):
        needed = letter * (len(labels[index]) + len(labels[kept[-1]]) + 1) / 2
        if places[index] - places[kept[-1]] >= needed:
            kept.append(index)
    return kept
