"""The tasks in a browser, recorded as a BIDS dataset that `deltarule.read` takes as it is."""

from deltarule.experiment.serving import run
from deltarule.experiment.settings import write_settings

__all__ = ["run", "write_settings"]
