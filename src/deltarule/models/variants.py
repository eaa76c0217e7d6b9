"""A variant: a model with choices of its own, which runs beside the original under another name."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from deltarule.errors import InputError, unknown
from deltarule.models.model import Model, Variant
from deltarule.options import ModelChanges, checked, declared, flag_of, parsed
from deltarule.wording import exact

_FLAG = re.compile(r"\s+--([a-z][\w-]*)(?:[\s=]+|$)(?!.*\.py:\w)")
"""Anything like it within the path to a user's file is part of that path."""
_CLASHING = ({"fix", "free"}, {"fix", "split"})


def own_options(text: str) -> tuple[str, dict[str, Any]]:
    """A model as typed, apart from the keywords of `get_model` that the flags after it stand for.

    >>> own_options("q1 --free lapse --fix learning_rate=0.3")
    ('q1', {'free': ('lapse',), 'fix': {'learning_rate': 0.3}, 'name': ''})
    """
    model, *rest = _FLAG.split(text)
    options, typed = declared(ModelChanges), dict[str, list[str]]()
    for flag, value in zip(rest[::2], rest[1::2], strict=True):
        if flag not in (*options, "name"):
            raise unknown(f"option of {model}", f"--{flag}", map(flag_of, (*options, "name")))
        if not value.strip():
            raise InputError(f"In the model {text!r}, --{flag} needs a value.")
        typed.setdefault(flag, []).append(value.strip())
    if not typed:
        return model, {}
    name, *further = typed.pop("name", [""])
    if further:
        raise InputError(f"In the model {text!r}, --name is given twice. Keep one.")
    given = {flag: parsed(flag, options[flag].form, values) for flag, values in typed.items()}
    return model, checked(ModelChanges, given) | {"name": name}


def as_variant(changed: Model, choices: Mapping[str, Any], name: str) -> Model:
    """The model in which the choices were made, under this name or else one that tells of them."""
    own = {option: _by_parameter(each) for option, each in checked(ModelChanges, choices).items()}
    original, earlier = changed.variant or (changed.name, {})
    own = {
        option: {**earlier.get(option, {}), **own.get(option, {})} for option in [*earlier, *own]
    }
    name = name.strip() or original + (f" ({described(own)})" if own else "")
    if not name.isprintable():
        raise InputError(f"A model cannot be named {name!r}. Use one line of plain text.")
    return replace(changed, name=name, variant=Variant(original, own))


def described(choices: Mapping[str, Mapping[str, Any]]) -> str:
    """A variant's choices in a few words.

    >>> described({"split": {"learning_rate": "drug"}, "fix": {"lapse": 0.1}})
    'learning_rate by drug, lapse = 0.1'
    """

    def words(option: str, value: Any) -> str:
        match option:
            case "fix":
                return f"= {value:.12g}"
            case "split":
                return f"by {value if isinstance(value, str) else ' and '.join(value)}"
            case "bound":
                return "from {} to {}".format(*map(exact, value))
            case "prior":
                return "with prior {} ± {}".format(*map(exact, value)) if value else "without prior"
        return "free"

    return ", ".join(
        f"{parameter} {words(option, value)}"
        for option, values in choices.items()
        for parameter, value in values.items()
    )


def refuse_overruling(model: Model, for_all: Mapping[str, Any]) -> None:
    """A choice for every model must not undo what sets a variant apart."""
    for own, parameters in model.variant.choices.items() if model.variant else ():
        for option, values in for_all.items():
            if option == own or {option, own} in _CLASHING:
                for parameter in set(values) & set(parameters):
                    raise InputError(
                        f"{model.name} has its own {flag_of(own)} for {parameter}, and "
                        f"{flag_of(option)} {parameter} applies to every model. Put that inside "
                        f'the models that are to have it: --model "MODEL {flag_of(option)} ...".'
                    )


def _by_parameter(values: Any) -> dict[str, Any]:
    return dict(values) if isinstance(values, Mapping) else dict.fromkeys(values)
