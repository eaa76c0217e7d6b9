"""What an option is, and how the values given for a group of them are checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from deltarule.errors import InputError, unknown
from deltarule.forms import Form


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None
    form: Form
    in_sidecar: bool = False
    """Whether it is a fact about the data, which may be declared beside them."""
    default: Any = None
    """The value if none is given, or `...` if one must be."""
    in_python: str = ""
    """The keyword's help, where its value is written unlike the flag's."""

    @property
    def line(self) -> str:
        """The flag's help, with any default."""
        values = self.default if isinstance(self.default, tuple) else [self.default]
        return self._with_default(self.help, ",".join(map(str, values)))

    @property
    def python_line(self) -> str:
        """The keyword's help, with any default."""
        return self._with_default(self.in_python or self.help, repr(self.default))

    def _with_default(self, help: str, shown: str) -> str:
        return help if self.default in (None, ...) else f"{help} Default: {shown}."


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def declared(group: type) -> dict[str, Option]:
    """A group's options by their keywords."""
    return {name: hint.__metadata__[0] for name, hint in group.__annotations__.items()}


def checked(group: type, given: Mapping[str, Any]) -> Any:
    """The options in the forms that the code uses, with defaults for those that say nothing.

    >>> from deltarule.options import Reading
    >>> checked(Reading, {"by": "drug", "scale": [0, 1], "circular": False, "sheet": None})
    {'by': ('drug',), 'scale': (0.0, 1.0)}
    """
    options = declared(group)
    for name in given.keys() - options.keys():
        raise unknown("option", name, options)
    found = {}
    for name, value in given.items():
        form = options[name].form
        try:
            value = None if value is None else form.check(value)
        except TypeError, ValueError:
            raise InputError(f"{flag_of(name)} is {value!r}. {form.remedy}") from None
        is_empty = isinstance(value, str | tuple | dict) and not value
        is_off = value is False and options[name].default is None
        if not (value is None or is_off or is_empty):
            found[name] = value
    for name, option in options.items():
        if option.default is not None and found.setdefault(name, option.default) is ...:
            raise InputError(f"{flag_of(name)} is needed. {option.form.remedy}")
    return found


def only(group: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that belong to this group."""
    return {name: value for name, value in options.items() if name in group.__annotations__}


def parsed(name: str, form: Form, typed: Any) -> Any:
    """The keyword's value for what was typed after a flag."""
    try:
        return form.parse(typed)
    except InputError as error:
        raise InputError(f"{flag_of(name)}: {error}") from None
    except ValueError:
        text = " ".join(typed) if isinstance(typed, list) else typed
        raise InputError(f"Cannot read {flag_of(name)} {text}. {form.remedy}") from None
