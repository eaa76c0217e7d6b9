"""Figures and a page, drawn from the result tables and the record of the run alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from deltarule.report.caveats import caveats
from deltarule.report.contents import Contents
from deltarule.report.key_findings import key_findings
lazy from deltarule.report.sections import write

__all__ = ["attention", "findings", "write_report"]


def findings(tables: Mapping[str, pd.DataFrame], run: Mapping[str, Any]) -> list[str]:
    """What the results show, in plain sentences."""
    return [text for _, text in key_findings(Contents(tables, run))]


def attention(tables: Mapping[str, pd.DataFrame], run: Mapping[str, Any]) -> list[str]:
    """What should be looked at before the findings are trusted, in plain sentences."""
    return list(caveats(Contents(tables, run)))


def write_report(tables: Mapping[str, pd.DataFrame], run: Mapping[str, Any], folder: Path) -> Path:
    """Write report.html and figures/, leaving out the sections whose tables are absent."""
    return write(Contents(tables, run), Path(folder))
