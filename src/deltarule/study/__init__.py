"""Files in, one validated table and its scale out."""

from deltarule.study.holders import HoldsStudy, takes_results
from deltarule.study.reading.steps import read
from deltarule.study.saving import write_study
from deltarule.study.scale import Scale
from deltarule.study.study import ALL, UNIT, Study
from deltarule.study.tsv import read_table, write_table

__all__ = [
    "ALL",
    "UNIT",
    "HoldsStudy",
    "Scale",
    "Study",
    "read",
    "read_table",
    "takes_results",
    "write_study",
    "write_table",
]
