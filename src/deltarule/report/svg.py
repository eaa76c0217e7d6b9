"""A figure's file for the report, laid out once and drawn once."""

import io
from copy import copy
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backend_bases import FigureCanvasBase, RendererBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.transforms import Affine2D, Bbox

from deltarule.report.style import SAVING, Plot, measuring, text_size

POINTS = 72


def svg_of(plot: Plot) -> bytes:
    """This uses the figure up: its layout and axes are fixed from here on."""
    file, (width, height), dpi = io.StringIO(), plot.get_size_inches(), SAVING["savefig.dpi"]
    with measuring():
        plot.set_dpi(POINTS)
        anonymous = {"Date": None, "Creator": None}
        vector = _Renderer(width * POINTS, height * POINTS, file, image_dpi=dpi, metadata=anonymous)
        renderer: Any = MixedModeRenderer(plot, width, height, dpi, vector)
        _Canvas(plot).renderer = renderer
        fix_axes(plot, renderer)
        if engine := plot.get_layout_engine():
            engine.execute(plot)
        plot.set_layout_engine(None)
        for ax in plot.axes:  # the solver's last digits vary, and would change the file
            ax.set_position(Bbox(ax.get_position().get_points().round(6)))
        plot.draw(renderer)
        renderer.finalize()
    return file.getvalue().encode()


class _Renderer(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        return text_size(s, prop, ismath)


class _Canvas(FigureCanvasBase):
    """Lets the layout measure with the renderer that will draw."""

    renderer: RendererBase

    def get_renderer(self) -> RendererBase:
        return self.renderer


def fix_axes(plot: Plot, renderer: RendererBase) -> None:
    """Put a `_FixedAxis` for each axis that has no more than ticks and a label, as nearly all do.

    Matplotlib's own works out and measures its ticks a dozen times, which is half a figure's cost.
    """
    for ax in plot.axes:
        for along, (axis, side) in enumerate([(ax.xaxis, "bottom"), (ax.yaxis, "left")]):
            places = np.asarray(axis.get_majorticklocs())
            names = axis.get_major_formatter().format_ticks(list(places))
            if _is_plain(axis):
                ax.add_artist(_FixedAxis(axis, along, places, names, renderer))
                axis.set_visible(False)
                ax.spines[side].set_in_layout(False)  # or it would work the ticks out again


def _is_plain(axis: Axis) -> bool:
    first, offset = axis.majorTicks[0], axis.get_major_formatter().get_offset()
    has_more = any(each.get_visible() for each in (first.gridline, first.tick2line, first.label2))
    is_drawn = axis.axes.axison and axis.get_visible()
    return is_drawn and not (has_more or offset or len(axis.get_minorticklocs()))


class _FixedAxis(Artist):
    """An axis whose limits are final, though its panel may move. All ticks look like the first."""

    def __init__(
        self, axis: Axis, along: int, places: np.ndarray, names: list[str], renderer: Any
    ) -> None:
        super().__init__()
        self.set_zorder(axis.get_zorder())
        self.set_clip_on(False)
        first, across, ax = axis.majorTicks[0], 1 - along, axis.axes
        self.panel = ax.bbox
        low, high = sorted(axis.get_view_interval())
        slack = 1e-10 * (high - low)
        is_shown = (low - slack <= places) & (places <= high + slack)
        self.points = np.outer(places[is_shown], np.eye(2)[along])
        self.marks = copy(first.tick1line)
        self.marks.set_data(*self.points.T)

        self.texts, boxes = [], []
        for point, name in zip(self.points, np.array(names, object)[is_shown], strict=True):
            box = np.zeros((2, 2))
            box[0, across] = -first.get_tick_padding() * renderer.points_to_pixels(1)
            if name and first.label1.get_visible():
                self.texts.append(text := copy(first.label1))
                text.set_text(name)
                text.set_position((point[0], point[1]))
                anchor = self.marks.get_transform().transform(point)
                box = text.get_window_extent(renderer).get_points() - anchor
            boxes.append(box)
        self.reach = np.reshape(boxes, (-1, 2, 2))
        """The corners of each tick's text, in pixels from its mark."""

        depth = self.reach[:, 0, across].min(initial=0) - renderer.points_to_pixels(axis.labelpad)
        beyond = ax.transAxes + Affine2D().translate(*np.eye(2)[across] * depth)
        axis.set_label_coords(across / 2, along / 2, transform=beyond)
        self.texts.append(axis.label)
        self.margins = np.zeros((2, 2))
        """How far the label lies beyond the panel. Its length is not the layout's concern."""
        if axis.label.get_text():
            corner = axis.label.get_window_extent(renderer).min
            self.margins[0, across] = corner[across] - self.panel.min[across]

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        marks = self.marks.get_transform().transform(self.points)
        corners = (marks[:, None] + self.reach).reshape(-1, 2)
        corners = np.vstack([corners, self.panel.get_points() + self.margins])
        return Bbox([corners.min(axis=0), corners.max(axis=0)])

    def draw(self, renderer: RendererBase) -> None:
        for artist in (self.marks, *self.texts):
            artist.draw(renderer)
