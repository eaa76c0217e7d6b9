"""The kinds of panel that reports use. Each function gives a panel for `drawing.draw`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from deltarule.report.drawing import FAINT, INK, MUTED, PALETTE, Panel, colours, shortened
from deltarule.wording import decimal, spaced

MOST_VECTOR_POINTS = 600
"""More points than this in one set are drawn as an image, to keep the file small."""


def points_by_group(
    samples: Mapping[str, ArrayLike],
    title: str = "",
    ylabel: str = "",
    *,
    note: str = "",
    reference: float | None = None,
    colour: Mapping[str, str] | None = None,
) -> Panel:
    """Everyone's value, with each group's median and quartiles.

    `note` is a line above the points, and `reference` a value to mark across the panel.
    """

    def panel(ax: Axes) -> None:
        palette = colour or colours(list(samples))
        _swarms(ax, [(x, samples[name], palette[name]) for x, name in enumerate(samples)], 1)
        if reference is not None:
            ax.axhline(reference, color=FAINT, linewidth=0.7, zorder=0)
        categories(ax, list(samples))
        finish(ax, title, "", ylabel, note)

    return panel


def points_in_rows(samples: Mapping[str, ArrayLike], title: str = "", xlabel: str = "") -> Panel:
    """Like `points_by_group` on its side, for long names. Zero is marked."""

    def panel(ax: Axes) -> None:
        swarms = [(y, sample, PALETTE[0]) for y, sample in enumerate(samples.values())]
        _swarms(ax, swarms, 1, sideways=True)
        ax.axvline(0, color=FAINT, linewidth=0.7, zorder=0)
        _rows(ax, list(samples))
        finish(ax, title, xlabel, "")

    return panel


def points_by_level(
    people: pd.DataFrame, colour: Mapping[str, str], title: str, ylabel: str, *, xlabel: str = ""
) -> Panel:
    """The groups side by side at each level, from a table with `level`, `group` and `value`."""

    def panel(ax: Axes) -> None:
        levels, width = list(people["level"].unique()), 0.85 / len(colour)
        offsets = {name: (i - (len(colour) - 1) / 2) * width for i, name in enumerate(colour)}
        swarms = [
            (levels.index(level) + offsets[group], values, colour[group])
            for (level, group), values in people.groupby(["level", "group"])["value"]
        ]
        _swarms(ax, swarms, width)
        categories(ax, levels)
        finish(ax, title, xlabel, ylabel)

    return panel


def scatter(
    x: ArrayLike,
    y: ArrayLike,
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
    *,
    groups: ArrayLike | None = None,
    colour: Mapping[str, str] | None = None,
    lines: Mapping[str, tuple[float, float]] | None = None,
    identity: bool = False,
    note: str = "",
) -> Panel:
    """Points, coloured by group. `lines` gives an intercept and slope by group, or under `all`."""

    def panel(ax: Axes) -> None:
        xs, ys = np.asarray(x, float), np.asarray(y, float)
        labels = np.full(len(xs), "") if groups is None else np.asarray(groups, str)
        palette = colour or colours(list(dict.fromkeys(labels)))
        for group, shade in palette.items():
            _dots(ax, xs[labels == group], ys[labels == group], shade)
        for group, (intercept, slope) in (lines or {}).items():
            own = xs[labels == group] if group in palette else xs
            ends = np.array([np.nanmin(own), np.nanmax(own)])
            ax.plot(ends, intercept + slope * ends, color=palette.get(group, INK))
        if identity:
            both = np.r_[xs, ys][np.isfinite(np.r_[xs, ys])]
            diagonal = [both.min(), both.max()] if len(both) else []
            ax.plot(diagonal, diagonal, color=MUTED, linewidth=0.7, linestyle="--", zorder=0)
        finish(ax, title, xlabel, ylabel, note)

    return panel


def recovery_grid(points: pd.DataFrame, notes: Mapping[str, str] | None = None) -> list[Panel]:
    """A panel a parameter, from a table with `parameter`, `true` and `estimate`."""
    return [
        scatter(
            rows["true"],
            rows["estimate"],
            spaced(str(name)),
            "True",
            "Recovered",
            identity=True,
            note=(notes or {}).get(str(name), ""),
        )
        for name, rows in points.groupby("parameter", sort=False)
    ]


def bars(
    values: Mapping[str, float],
    title: str = "",
    xlabel: str = "",
    *,
    texts: Sequence[str] | None = None,
) -> Panel:
    """Horizontal bars from the top down, with `texts` at their ends."""

    def panel(ax: Axes) -> None:
        drawn = ax.barh(range(len(values)), list(values.values()), 0.62, color=PALETTE[0])
        if texts is not None:
            ax.bar_label(drawn, texts, padding=2, fontsize=7)
            ax.margins(x=0.25)
        _rows(ax, list(values))
        finish(ax, title, xlabel, "")

    return panel


def share_matrix(
    shares: pd.DataFrame, title: str = "", xlabel: str = "", ylabel: str = ""
) -> Panel:
    """A table of shares between 0 and 1, shaded and labelled."""

    def panel(ax: Axes) -> None:
        n_rows, n_columns = shares.shape
        edges = np.arange(n_columns + 1) - 0.5, np.arange(n_rows + 1) - 0.5
        ax.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
        for (row, column), share in np.ndenumerate(shares.to_numpy(float)):
            shade = "white" if share > 0.55 else INK if share >= 0.005 else MUTED
            ax.text(column, row, decimal(share), ha="center", va="center", color=shade, size=7)
        ax.set_xticks(range(n_columns), [shortened(name) for name in shares.columns])
        _rows(ax, list(shares.index))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        finish(ax, title, xlabel, ylabel)

    return panel


def intervals(
    ax: Axes, x: ArrayLike, middle: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Any
) -> None:
    """Markers with vertical intervals; much quicker than matplotlib's error bars."""
    xs = np.asarray(x, float)
    ends = np.column_stack([low, high, np.full(len(xs), np.nan)]).astype(float).ravel()
    ax.plot(xs.repeat(3), ends, color=style["color"], linewidth=1)
    style = {"marker": "o", "linestyle": "", **style}
    ax.plot(xs, np.asarray(middle, float), **style)


def categories(ax: Axes, names: Sequence[str]) -> None:
    """Name the places 0, 1, 2... along the horizontal axis."""
    ax.set_xticks(range(len(names)), [shortened(name) for name in names])
    ax.set_xlim(-0.6, len(names) - 0.4)


def finish(ax: Axes, title: str, xlabel: str, ylabel: str, note: str = "") -> None:
    """Label a panel, making room at its top for a note."""
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    if note:
        low, high = ax.get_ylim()
        ax.set_ylim(low, high + 0.1 * (note.count("\n") + 1) * (high - low))
        ax.text(0.03, 1, note, transform=ax.transAxes, va="top", color=MUTED, size=6.8)


def _rows(ax: Axes, names: Sequence[str]) -> None:
    ax.set_yticks(range(len(names)), [shortened(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def _swarms(
    ax: Axes, swarms: Sequence[tuple[float, ArrayLike, str]], width: float, sideways: bool = False
) -> None:
    """At each place a sample's points, and over them its median and quartiles."""
    quartiles, medians, lift = [], [], (np.nan, np.nan)
    turn = slice(None, None, -1 if sideways else 1)
    for x, sample, colour in swarms:
        values = np.asarray(sample, float)
        values = np.sort(values[np.isfinite(values)])
        if len(values):
            xs, ys = (x + width * _spread(values), values)[turn]
            _dots(ax, xs, ys, colour)
            low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
            quartiles += [(x, low), (x, high), lift]
            medians += [(x - width / 4, median), (x + width / 4, median), lift]
    ax.plot(*np.reshape(quartiles, (-1, 2)).T[turn], color=INK, linewidth=0.9)
    ax.plot(*np.reshape(medians, (-1, 2)).T[turn], color=INK, linewidth=1.6, solid_capstyle="butt")


def _dots(ax: Axes, x: np.ndarray, y: np.ndarray, colour: str) -> None:
    crowded = len(x) > MOST_VECTOR_POINTS
    size = 1.5 if crowded else 3.2
    ax.plot(x, y, "o", color=colour, alpha=0.65, markersize=size, mew=0, rasterized=crowded)


def _spread(ordered: np.ndarray) -> np.ndarray:
    """Sideways offsets, wider where more people have similar values, and the same every time."""
    reach = np.ptp(ordered) / 12
    near = np.searchsorted(ordered, ordered + reach, "right")
    near -= np.searchsorted(ordered, ordered - reach) + 1
    evenly_scattered = (np.arange(len(ordered)) * 0.618034 + 0.5) % 1 - 0.5
    return 0.66 * evenly_scattered * np.sqrt(near / max(near.max(), 6))
