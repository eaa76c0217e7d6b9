"""Shows a call's options to `help` and to notebooks, in its signature and docstring."""

import inspect
from collections.abc import Callable
from typing import Any

from deltarule.forms import SWITCH
from deltarule.options.by_call import CALLS
from deltarule.options.groups import Reading
from deltarule.options.option import declared

ARGUMENTS = {
    "data": "A file or folder of trials, a DataFrame, a study from `read`, or earlier results.",
    "source": "A file or folder of trials, a DataFrame, a study, or earlier results.",
    "paper": "bruckner2020 or habicht2022.",
    "path": "A clone of the authors' repository.",
}
"""A line of help for what the calls take besides options."""


def group_of(call: Callable[..., Any]) -> type:
    return {**CALLS, "read": Reading}[call.__name__]


def lists_options[Call: Callable[..., Any]](call: Call) -> Call:
    """Names each option in the call's signature, and gives it a line in the docstring."""
    group, signature = group_of(call), inspect.signature(call)
    own = {
        name: each for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD
    }
    options = declared(group)
    keywords = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if option.form is SWITCH else option.default,
            annotation=group.__annotations__[name].__origin__,
        )
        for name, option in options.items()
        if name not in own
    ]
    call.__signature__ = signature.replace(parameters=[*own.values(), *keywords])  # type: ignore[attr-defined]
    lines = ARGUMENTS | {name: option.python_line for name, option in options.items()}
    listed = "".join(f"\n    {name}: {lines[name]}" for name in inspect.signature(call).parameters)
    call.__doc__ = f"{inspect.cleandoc(call.__doc__ or '')}\n\nArgs:{listed}"
    return call
