"""The list of commands, each with the flags that `deltarule.options` declares for it."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from deltarule import __version__
from deltarule.cli import commands
from deltarule.errors import InputError
from deltarule.options import (
    CALLS,
    Estimation,
    Option,
    Reading,
    Running,
    Saving,
    declared,
    flag_of,
    parsed,
)

PANELS = {
    **dict.fromkeys(["model", *declared(Estimation)], "Models"),
    **dict.fromkeys(declared(Reading), "Reading"),
    **dict.fromkeys([*declared(Running), *declared(Saving)], "Running"),
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one, where Typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            is_single = not (option.multiple or getattr(option, "is_flag", False))
            if is_single and given.count(option) > 1:
                raise InputError(f"{option.opts[0]} is given more than once. Keep one.")
        return super().parse_args(ctx, args)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"deltarule {__version__}")
        raise typer.Exit


@app.callback()
def _introduction(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Fit, compare and check models of learning from prediction errors. Start with: demo."""


def _add(command: Callable[..., None], *groups: type) -> None:
    """The command gets the groups' flags, and finds those that were given in its `**options`."""
    flags = {
        name: option
        for group in groups
        for name, option in declared(group).items()
        if option.form.typed_as is not None
    }

    def with_keywords(**typed: Any) -> None:
        given = {name: value for name, value in typed.items() if value not in (None, [])}
        keywords = {
            name: parsed(name, flags[name].form, given[name]) for name in given.keys() & flags
        }
        command(**given | keywords)

    own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
    added = [_parameter(name, option) for name, option in flags.items()]
    with_keywords.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    name = command.__name__.replace("_", "-")
    app.command(name, cls=_Command, help=command.__doc__)(with_keywords)


def _parameter(name: str, option: Option) -> inspect.Parameter:
    """A declared option as Typer takes it. The Python call fills in any default."""
    kind = option.form.typed_as
    about = typer.Option(
        flag_of(name),
        help=option.line + " Repeatable." * (kind == list[str]),
        metavar=option.metavar,
        rich_help_panel=PANELS.get(name),
        show_default=False,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if option.default is ... else None,
        annotation=Annotated[kind | None, about],
    )


for _name, _group in CALLS.items():
    _add(getattr(commands, _name), _group, Saving)
_add(commands.models)
_add(commands.check_model, Reading)
_add(commands.run)
_add(commands.settings)
