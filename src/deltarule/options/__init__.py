"""Each option, declared once: its keyword and type, its flag, its sidecar key, check and help.

A group of options is a `TypedDict` whose entries are `Annotated[type, Option(...)]`. A Python call
takes it as `**options: Unpack[Group]` and passes them through `checked`; `CALLS` names the group
that gives each command its flags. Nothing slow is imported here, because `--help` needs it.
"""

from deltarule.options.by_call import (
    CALLS,
    REPEATS,
    TASK_NAMES,
    AnalyzeOptions,
    CheckOptions,
    DescribeOptions,
    FitOptions,
    PowerOptions,
    RecoverOptions,
    ReplicateOptions,
    SimulateOptions,
)
from deltarule.options.groups import Constraints, Estimation, ModelChanges, Reading, Running, Saving
from deltarule.options.option import Option, checked, declared, flag_of, only, parsed
from deltarule.options.signatures import group_of, lists_options

__all__ = [
    "CALLS",
    "REPEATS",
    "TASK_NAMES",
    "AnalyzeOptions",
    "CheckOptions",
    "Constraints",
    "DescribeOptions",
    "Estimation",
    "FitOptions",
    "ModelChanges",
    "Option",
    "PowerOptions",
    "Reading",
    "RecoverOptions",
    "ReplicateOptions",
    "Running",
    "Saving",
    "SimulateOptions",
    "checked",
    "declared",
    "flag_of",
    "group_of",
    "lists_options",
    "only",
    "parsed",
]
