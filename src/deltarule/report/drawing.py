"""Grids of panels that fit a journal's page, however long their labels are."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator

from deltarule.report.page import Figure
from deltarule.report.style import (
    FAINT,
    INK,
    MUTED,
    PALETTE,
    SCREEN_DPI,
    Plot,
    measuring,
    text_size,
)

__all__ = ["FAINT", "INK", "MUTED", "PALETTE", "Panel", "colours", "draw", "shortened"]

Panel = Callable[[Axes], object]
Legend = Mapping[str, str | dict[str, Any]]

# Inches: the page with room for a caption, and what a panel's title, numbers and axis labels
# usually take of it.
WIDTH, HEIGHT, ABOVE_AND_BELOW, BESIDE = 7.2, 8.25, 0.56, 0.6
LOW_PANEL, LOWEST_PANEL = 0.8, 0.5
LINE, LONGEST_LINE = 0.125, 1.3  # a line of text's height, and a slanted one's length
MOST_COLUMNS = 5
PADS: dict[str, Any] = {"w_pad": 0.06, "h_pad": 0.06}


def draw(
    name: str,
    caption: str,
    panels: Sequence[Panel],
    *,
    columns: int = 3,
    height: float = 1.45,
    width: float = WIDTH,
    legend: Legend | None = None,
) -> Figure:
    """A grid of lettered panels, each a function that draws on the axes it is given.

    `height` is about that of a panel's plotting area and `width` that of a full row, in inches.
    `legend` gives each label a colour, or the keywords of a line. Nothing is drawn until the
    figure is asked for.
    """
    return Figure(name, caption, partial(_plot, panels, columns, height, width, legend))


def colours(names: Sequence[str]) -> dict[str, str]:
    """A colour for each group or model, in order."""
    return {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(names)}


def shortened(label: str, length: int = 80) -> str:
    # A control character would make the SVG invalid.
    label = "".join(letter if letter.isprintable() else " " for letter in label)
    half = (length - 1) // 2
    return label if len(label) <= length else f"{label[:half]}…{label[-half:]}"


def _plot(
    panels: Sequence[Panel], columns: int, height: float, width: float, legend: Legend | None
) -> Plot:
    """What would be taller than a page gets lower panels, and failing that more columns."""
    with measuring():
        for across in range(columns, max(columns, MOST_COLUMNS) + 1):
            slot, used = width / across, min(across, len(panels))
            rows = math.ceil(len(panels) / used)
            plot = Plot((slot * used, 1), SCREEN_DPI, layout=ConstrainedLayoutEngine(**PADS))
            margins = rows * ABOVE_AND_BELOW + (_add_legend(plot, legend) if legend else 0)
            margins += _add_panels(plot, panels, used, min(height, (HEIGHT - margins) / rows))
            if (fitting := (HEIGHT - margins) / rows) >= min(height, LOW_PANEL):
                break
        plot.set_figheight(margins + rows * min(height, max(fitting, LOWEST_PANEL)))
    return plot


def _add_panels(plot: Plot, panels: Sequence[Panel], columns: int, height: float) -> float:
    """Draw them, and give the further height that their labels need."""
    grid = plot.add_gridspec(math.ceil(len(panels) / columns), columns)
    slot, axes = plot.get_figwidth() / columns, []
    for place, panel in enumerate(panels):
        axes.append(ax := plot.add_subplot(grid[place]))
        for axis, most in ((ax.xaxis, 6 if slot > 2 else 3), (ax.yaxis, 6)):
            axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=3))
        panel(ax)
        if 1 < len(panels) <= len(ascii_lowercase):
            corner = (0, 1), (-22, 6), "axes fraction", "offset points"
            ax.annotate(ascii_lowercase[place], *corner, size=9, weight="bold")
    names = [[name.get_text() for name in _names(ax.xaxis)] for ax in axes]
    further = [0.0] * grid.nrows
    for place, ax in enumerate(axes):
        room, titles = _fit_titles(ax, slot, height)
        below = _fit_names(ax, room)
        if below > 3 * LINE and names[place] in names[(place // columns + 1) * columns :]:
            ax.tick_params(labelbottom=False)  # long names are given once, in the lowest row
            below = 0
        further[place // columns] = max(further[place // columns], titles + below)
    return sum(further)


def _add_legend(plot: Plot, entries: Legend) -> float:
    """Put the legend above the panels, and give its height."""
    styles = [
        {"color": style, "marker": "o", "linestyle": ""} if isinstance(style, str) else style
        for style in entries.values()
    ]
    width, labels = plot.get_figwidth(), [Text(text=shortened(label)) for label in entries]
    lines = max(_wrap(label, width - 0.5) for label in labels)
    widths = [_width(label) + 0.45 for label in labels]
    across = len(labels) if sum(widths) <= width else max(int(width / max(widths)), 1)
    legend = plot.legend(
        [Line2D([], [], **style) for style in styles],
        ["label"] * len(labels),  # matplotlib hides a label that begins with an underscore
        loc="outside upper center",
        ncols=across,
        borderaxespad=0,
        handletextpad=0.4,
        columnspacing=1.4,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label.get_text())
    return 0.08 + (0.16 + LINE * lines) * math.ceil(len(labels) / across)


def _fit_titles(ax: Axes, slot: float, height: float) -> tuple[float, float]:
    """Break the text that would collide, which no layout engine does.

    Gives the width of the plotting area, and the further height that the panel then needs.
    """
    rows = _names(ax.yaxis)
    if sum(_wrap(row, slot / 2) for row in rows):
        ax.set_yticks(ax.get_yticks(), [row.get_text() for row in rows], linespacing=0.95)
    width = slot - max(BESIDE, 0.2 + max(map(_width, rows), default=0))
    title = ax.set_title(ax.get_title("left"))
    _wrap(ax.yaxis.label, height + 0.3)
    lines = _wrap(title, width + 0.1) + _wrap(ax.xaxis.label, width + 0.2)
    for text in (title, ax.xaxis.label, ax.yaxis.label):  # so that a user can set "$\\alpha$"
        text.set_parse_math("$" not in text.get_text())
    return width, LINE * lines


def _fit_names(ax: Axes, width: float) -> float:
    """Break or slant the names of categories, and give the further height that they need."""
    names = _names(ax.xaxis)
    room = width / max(len(names), 1) - 0.03
    if max(map(_width, names), default=0) <= room:
        return 0
    words = [Text(text=word.strip(), size=7) for name in names for word in _words(name.get_text())]
    is_level = max(map(_width, words)) <= room
    # Slanted lines must not run into those of the next name.
    most_lines = max(int(0.87 * room / LINE), 1)
    slanted = max(LONGEST_LINE, 1.25 * max(map(_width, names)) / most_lines)
    lines = max(_wrap(name, room if is_level else slanted) for name in names)
    ax.set_xticks(ax.get_xticks(), [name.get_text() for name in names])
    if is_level:
        return LINE * lines
    slant = 60 if room < 0.22 or lines or _width(names[0]) > BESIDE + room else 30
    for name in names:
        name.set(rotation=slant, ha="right", va="center_baseline", rotation_mode="anchor")
    return max(map(_width, names)) * math.sin(math.radians(slant))


def _names(axis: Axis) -> list[Text]:
    """The labels of an axis of categories."""
    locator = axis.get_major_locator()
    is_named = isinstance(locator, FixedLocator) and (np.diff(locator()) == 1).all()
    return axis.get_ticklabels() if is_named else []


def _width(text: Text, words: str | None = None) -> float:
    """Of the text, or of other words in its font."""
    font = text.get_fontproperties().copy()
    lines = (text.get_text() if words is None else words).split("\n")
    return max(text_size(line, font, False)[0] if line else 0 for line in lines) / 72


def _words(line: str) -> list[str]:
    """The pieces between which a line may break.

    >>> _words("bayes+start-bias, first_wave")
    ['bayes+', 'start-', 'bias, ', 'first_', 'wave']
    """
    return re.split(r"(?<=\S[ +_/-])(?=\S)", line)


def _wrap(text: Text, room: float) -> int:
    """Break the text into lines that fit, and give the number of breaks that it then has."""
    if _width(text) > room:
        lines = []
        for line in text.get_text().split("\n"):
            lines.append("")
            for word in _words(line):
                for piece in word if _width(text, word.rstrip()) > room else [word]:
                    if lines[-1] and _width(text, (lines[-1] + piece).rstrip()) > room:
                        lines.append("")
                    lines[-1] += piece
        text.set_text("\n".join(line.strip() for line in lines))
    return text.get_text().count("\n")
