"""Writes calls.pyi from the declarations in options/: python tests/editor_stub.py"""

import ast
import inspect
import textwrap
from pathlib import Path

from deltarule import calls, options
from deltarule.options import by_call, groups

STUB = Path(__file__).parents[1] / "src/deltarule/calls.pyi"
HEADER = """\
# Generated from options/ by `python tests/editor_stub.py`. Do not edit.
# ruff: noqa: E501
# fmt: off
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from .models import Spec
from .papers import Replication
from .paradigms import Task
from .study import HoldsStudy, Study
from .workflow.job import Data, Specs
from .workflow.results import Results
"""


def text_of(annotation):
    """As it stands in the source, which unlike its repr is the same in every Python."""
    return annotation.value if isinstance(annotation, ast.Constant) else ast.unparse(annotation)


def option_types():
    """By each option's help, as one name may have several declarations."""
    return {
        options.declared(getattr(module, group.name))[line.target.id].help: text_of(
            line.annotation.slice.elts[0]
        )
        for module in (groups, by_call)
        for group in ast.parse(inspect.getsource(module)).body
        if isinstance(group, ast.ClassDef) and group.bases
        for line in group.body
        if isinstance(line, ast.AnnAssign)
    }


def definition(call, types):
    source = ast.parse(inspect.getsource(call)).body[0]
    own = {a.arg: text_of(a.annotation) for a in (*source.args.args, *source.args.kwonlyargs)}
    declared, lines = options.declared(options.group_of(call)), []
    for name, parameter in inspect.signature(call).parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in lines:
            lines.append("*")
        kind = own.get(name) or types[declared[name].help]
        kind += " | None" * (parameter.default is None and not kind.endswith("None"))
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        lines.append(f"{name}: {kind}{default}")
    parameters = "".join(f"    {line},\n" for line in lines)
    docstring = textwrap.indent(f'"""{call.__doc__}\n"""', "    ")
    return f"def {call.__name__}(\n{parameters}) -> {text_of(source.returns)}:\n{docstring}\n"


def stub():
    types = option_types()
    return "\n".join([HEADER, *(definition(getattr(calls, name), types) for name in calls.__all__)])


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
