"""The code blocks of a page of the manual, and running them in order."""

import re
import shlex
from pathlib import Path

from deltarule.cli import execute

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = [page for page in PAGES if page.name.startswith("tutorial-")]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return list(BLOCK.finditer(page.read_text(encoding="utf-8")))


def run_blocks(page, blocks, folder, monkeypatch, namespace=None):
    """A block that begins `# file: NAME` is also saved under that name."""
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    namespace = namespace or {"__name__": "__main__"}
    for block in blocks:
        language, code = block.groups()
        if language == "sh":
            for arguments in _commands(code):
                assert execute(arguments) == 0, f"{page.name}: deltarule {shlex.join(arguments)}"
            continue
        if file := re.match(r"# file: (\S+)", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        padding = "\n" * block.string.count("\n", 0, block.start(2))  # keeps the page's numbering
        exec(compile(padding + code, str(page), "exec"), namespace)


def _commands(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("deltarule ")]
