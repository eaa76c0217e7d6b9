"""Text stays on the page and clear of other text, however long the names are."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from deltarule.report.drawing import colours, draw
from deltarule.report.panels import bars, points_by_group, scatter, share_matrix
from deltarule.report.style import styled
from deltarule.report.svg import fix_axes

LONG = "children with a diagnosis of depression, wave {}"


@pytest.fixture(autouse=True)
def our_fonts():
    with styled():
        yield


def laid_out(figure):
    plot = figure.plot()
    plot.draw_without_rendering()
    return plot


@pytest.mark.parametrize(
    "name", ["g{}", "young adults {}", "{} WWWWWWWW children of the first wave", "W" * 30 + "{}"]
)
def test_labels_fit(name):
    samples = {name.format(i): np.arange(5) for i in range(3)}
    panel = points_by_group(samples, "Prediction error × changepoint probability", "Weight")
    plot = laid_out(draw("test", "", [panel] * 5, height=1.4, legend=colours(list(samples))))
    for ax in plot.axes:
        level = [t.get_window_extent() for t in ax.get_xticklabels() if not t.get_rotation()]
        assert not any(a.overlaps(b) for a, b in combinations(level, 2))
    boxes = [each.get_tightbbox() for each in (*plot.axes, *plot.legends)]
    assert all(plot.bbox.contains(*box.min) and plot.bbox.contains(*box.max) for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert plot.axes[0].bbox.height / plot.dpi == pytest.approx(1.4, abs=0.3)


def test_the_report_draws_each_panel_once():
    draws = []
    figure = draw("test", "", [lambda ax: ax.figure.canvas.mpl_connect("draw_event", draws.append)])
    assert figure.svg == figure.svg
    assert len(draws) == 1


def test_fixed_axes_look_and_lie_as_matplotlibs_own():
    slanted = points_by_group({LONG.format(i): [-1, 0.5] for i in range(4)}, "Title", "Weight")
    panels = [
        slanted,
        bars({LONG: 3, "b": 9}, "Bars", "Length"),
        lambda ax: ax.set(xscale="log", xlim=(1, 50), yticks=[], ylabel="No ticks"),
        share_matrix(pd.DataFrame(np.eye(2), ["a", "b"], ["a", "b"]), "", "Columns", "Rows"),
        scatter([0, 1000], [1e9, 3e9], "A power of ten stands apart", "x", "y"),
        slanted,
    ]

    def pixels(fixed):
        plot = draw("test", "", panels, columns=2).plot()
        canvas = FigureCanvasAgg(plot)
        if fixed:
            fix_axes(plot, canvas.get_renderer())
        canvas.draw()
        n_own = sum(axis.get_visible() for ax in plot.axes for axis in (ax.xaxis, ax.yaxis))
        return np.array(canvas.buffer_rgba()), n_own

    (ours, n_left), (theirs, _) = pixels(True), pixels(False)
    assert n_left == 2  # the one with minor ticks, and the one with a power of ten
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("groups", [2, 7])
def test_long_names_are_given_in_full(groups):
    samples = {LONG.format(i): np.arange(5) for i in range(groups)}
    panels = [points_by_group(samples), bars(dict.fromkeys(samples, 1))]
    plot = laid_out(draw("test", "", panels, columns=2, legend=colours(list(samples))))
    named = plot.axes[0].get_xticklabels(), plot.axes[1].get_yticklabels(), plot.legends[0].texts
    for labels in named:
        assert [label.get_text().replace("\n", " ") for label in labels] == list(samples)


@pytest.mark.slow
@pytest.mark.parametrize(("panels", "columns"), [(12, 2), (21, 3)])
def test_many_panels_fit_one_page(panels, columns):
    panel = points_by_group({LONG.format(i): np.arange(5) for i in range(4)}, "Title", "Weight")
    plot = laid_out(draw("test", "", [panel] * panels, columns=columns))
    assert len(plot.axes) == panels
    assert plot.get_figheight() * 25.4 <= 210
    assert min(ax.bbox.height for ax in plot.axes) / plot.dpi > 0.5
