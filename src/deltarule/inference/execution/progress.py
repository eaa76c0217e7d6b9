"""Progress bars, for a terminal or a notebook."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

Wanted = bool | Literal["notebook"]
SECONDS_BETWEEN_UPDATES = 0.2


@contextmanager
def progress_bar(wanted: Wanted, title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that counts so many more units as done."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if wanted and hasattr(shell, "kernel"):
        yield _line_of_cell(shell).start(title, total)
    elif wanted and wanted != "notebook" and sys.stderr.isatty():
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(escape(title), total=total)
            yield lambda done: bar.advance(task, done)
    else:
        yield lambda done: None


class _NotebookLine:
    """One line for all the steps of a cell, gone when the cell ends. Rich's needs widgets."""

    def __init__(self, shell: Any) -> None:
        from IPython.display import display

        self.shell, self.steps = shell, 0
        self.output = display({"text/plain": ""}, raw=True, display_id=True)
        shell.events.register("post_run_cell", self.clear)

    def start(self, title: str, total: int) -> Callable[[int], None]:
        self.steps += 1
        label, done, shown_at = f"Step {self.steps}: {title}", 0, -float("inf")

        def advance(more: int) -> None:
            nonlocal done, shown_at
            done += more
            if done >= total or time.monotonic() - shown_at > SECONDS_BETWEEN_UPDATES:
                shown_at, text = time.monotonic(), f"{label}, {done:,} of {total:,}"
                bar = f'<progress value="{done}" max="{total}"></progress> {html.escape(text)}'
                self.output.update({"text/plain": text, "text/html": bar}, raw=True)

        advance(0)
        return advance

    def clear(self, result: object) -> None:
        self.shell.events.unregister("post_run_cell", self.clear)
        _line_of_cell.cache_clear()
        self.output.update({"text/plain": "", "text/html": ""}, raw=True)


_line_of_cell = cache(_NotebookLine)
