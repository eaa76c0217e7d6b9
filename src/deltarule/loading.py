"""Opens a results folder as the kind of results that wrote it."""

from pathlib import Path

from deltarule.workflow import results
lazy from deltarule.papers import Replication


def load(folder: str | Path) -> results.Results:
    """The results that `save` or a command wrote to this folder."""
    loaded = results.load(folder)
    if "paper" not in loaded.run:
        return loaded
    return Replication(loaded.tables, loaded.run)
