"""The look of the figures, which each one carries with it: no global setting is changed."""

import io
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.rcsetup import cycler
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C8C8C", "#B8A900"]
INK, MUTED, FAINT = "#1c2229", "#69727c", "#c9ced4"

STYLE = {
    "font.size": 7.5,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that text is as wide in pixels as in a vector file
    "text.parse_math": False,  # labels are the user's own text
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "legend.frameon": False,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in
       {"labelsize": 7, "major.size": 2.5, "major.width": 0.6, "major.pad": 2}.items()},
}  # fmt: skip

SAVING: dict[Any, Any] = {
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # text stays text, so it can be searched and edited
    "svg.hashsalt": "deltarule",  # the same figure gives the same file
    "pdf.fonttype": 42,  # TrueType, as journals ask
    "ps.fonttype": 42,
}
SCREEN_DPI = 120


def styled() -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", STYLE, SAVING])


@contextmanager
def measuring() -> Iterator[None]:
    """Our style, for text that an SVG file will hold as text."""
    with styled(), warnings.catch_warnings():
        # The reader's own fonts draw the text. Ours only estimate its size.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


@lru_cache(4096)
def text_size(line: str, font: FontProperties, ismath: Any) -> tuple[float, float, float]:
    """Width, height and descent in points, while `measuring`. Most labels come up many times."""
    return text_to_path.get_text_width_height_descent(line, font, ismath)


class Plot(matplotlib.figure.Figure):
    """A matplotlib figure that keeps its style wherever it is drawn, and shows in a notebook."""

    def draw(self, renderer: RendererBase) -> None:
        with styled():  # ticks are made, and fonts are found, only now
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Bbox:
        with styled():
            return super().get_tightbbox(*args, **kwargs)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with matplotlib.rc_context(SAVING):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=2 * SCREEN_DPI)  # sharp on a dense screen
        return buffer.getvalue(), {"width": round(self.get_figwidth() * SCREEN_DPI)}
