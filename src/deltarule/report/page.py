"""A self-contained page of sections, tables and figures. All text is escaped here."""

import base64
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from deltarule.wording import MISSING, number, spaced
lazy from deltarule.report.style import Plot
lazy from deltarule.report.svg import svg_of

type Plotter = Callable[[], Plot]
"""An alias, as a dataclass evaluates its annotations and `Plot` would import matplotlib."""

NUMERIC = re.compile(r"(.{1,14} = )?[<>−-]? ?[\d.,]+(e.\d+)?%?( [\[(].*[\])]| to \S+)?|–|")
MOST_ROWS = 400


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    """A list. Its `tone` is `findings`, `attention` or `references`, or plain."""

    items: Sequence[str]
    tone: str = ""


@dataclass(frozen=True)
class Terms:
    """Short labels, each beside its text. Its `tone` is `findings` or `columns`, or plain."""

    items: Sequence[tuple[str, str]]
    tone: str = ""


@dataclass(frozen=True)
class Figure:
    """What `drawing.draw` gives. `name` is the stem of its file, and must be a safe one."""

    name: str
    caption: str
    plot: Plotter
    """Draws it anew."""

    @cached_property
    def svg(self) -> bytes:
        return svg_of(self.plot())

    @property
    def points(self) -> int:
        """Its width."""
        return int(re.findall(rb'width="(\d+)', self.svg[:1000])[0])

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers are shown to three figures. Rows where `strong` is true stand out.

    A table with a `fold` is hidden behind that text until the reader opens it.
    """

    frame: pd.DataFrame
    caption: str = ""
    strong: Collection[bool] = ()
    fold: str = ""

    def layout(self) -> dict[str, Any]:
        shown = self.frame.head(MOST_ROWS)
        columns = [[_text(value) for value in column] for _, column in shown.items()]
        marked = list(self.strong) or [False] * len(shown)
        return {
            "headings": [name if " " in name else _heading(name) for name in map(str, shown)],
            "numeric": [all(map(NUMERIC.fullmatch, column)) for column in columns],
            "rows": list(zip(zip(*columns, strict=True), marked, strict=False)),
            "left_out": len(self.frame) - len(shown),
        }


@dataclass(frozen=True)
class Viewer:
    """Each participant's trials, drawn by the browser from this data."""

    data: Mapping[str, Any]


Block = str | Heading | Bullets | Terms | Figure | Table | Viewer
"""A string is a paragraph."""


class Section:
    """A titled run of blocks. One without any is left off the page."""

    def __init__(self, title: str, blocks: Iterable[Block]) -> None:
        self.title = title
        self.blocks = [block for block in blocks if block]
        self.anchor = re.sub(r"\W+", "-", title.lower())


def figures_in(sections: Iterable[Section]) -> dict[str, Figure]:
    blocks = (block for section in sections for block in section.blocks)
    return {block.name: block for block in blocks if isinstance(block, Figure)}


def write_page(
    folder: Path, title: str, sections: Iterable[Section], *, subtitle: str = "", footer: str = ""
) -> Path:
    """Write report.html, and each figure as figures/NAME.svg."""
    shown = [section for section in sections if section.blocks]
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures_in(shown).items():
        (folder / "figures").mkdir(exist_ok=True)
        (folder / "figures" / f"{name}.svg").write_bytes(figure.svg)
    path = folder / "report.html"
    page = rendered("page.html", title=title, subtitle=subtitle, sections=shown, footer=footer)
    path.write_text(page, encoding="utf-8")
    return path


def rendered(template: str, **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["css_text"] = lambda text: re.sub(r"\W", lambda m: f"\\{ord(m[0]):x} ", text)
    return templates.get_template(template).render(values)


def _heading(name: str) -> str:
    return name if name in ("n", "p", "r", "df") else spaced(name)


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return number(value)
    return MISSING if pd.isna(value) else str(value)
