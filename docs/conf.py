"""The site: `sphinx-build -W -c docs . site`, from the repository's root.

The root is the source, so that a link works both here and on the repository's own pages.
"""

import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx

from deltarule import __version__

project = "deltarule"
release = __version__
copyright = "The deltarule developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs", "docs/*.md", "docs/*.rst"]
exclude_patterns = [".*"]

myst_heading_anchors = 4
default_role = "literal"  # docstrings mark code with single backticks
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
smartquotes = False  # or the two hyphens of an option become a dash
html_theme = "furo"
html_title = "deltarule"


def add_menu(app: Sphinx, name: str, source: list[str]) -> None:
    """The menu is the README's table of pages, so that they are listed once."""
    if name == root_doc:
        table = source[0].partition("\n## Documentation\n")[2]
        pages = "\n".join(re.findall(r"\]\(([\w/-]+)\.md\)", table))
        source[0] += f"\n```{{toctree}}\n:hidden:\n\n{pages}\ndocs/reference\n```\n"


def add_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.name == "html":
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_menu)
    app.connect("build-finished", add_front_page)
