"""Every call's options come from one declaration: keyword, flag, check, default and help."""

import ast
import inspect
import re

import pytest
from typer.main import get_command

import deltarule as dr
from deltarule.cli import execute
from deltarule.cli.app import app
from deltarule.options import CALLS, checked, declared, flag_of

COMMANDS = get_command(app).commands


@pytest.mark.parametrize("call", CALLS)
def test_each_option_is_a_flag_and_a_line_of_help(call):
    flags = {option.opts[0]: option for option in COMMANDS[call].params}
    function = getattr(dr, call)
    for name, option in declared(CALLS[call]).items():
        assert f"    {name}: {option.python_line}" in function.__doc__
        if name not in ("progress", "checkpoint") and (call, name) != ("simulate", "groups"):
            assert flags[flag_of(name)].help.startswith(option.line)
    parameters = inspect.signature(function).parameters
    assert parameters.keys() - {"data", "paper", "path"} == declared(CALLS[call]).keys()
    rest = function.__annotations__["options"].__args__[0]
    named = function.__annotations__.keys() - {"options", "return"}
    assert named | rest.__annotations__.keys() == parameters.keys()


@pytest.mark.parametrize("call", CALLS)
def test_help_in_python_shows_keywords_that_work_and_no_flags(call):
    for name, option in declared(CALLS[call]).items():
        assert not re.search(r"--\w|\b(NAME|COLUMN|FILE)\b", option.python_line)
        examples = re.findall(r"`(\w+)=(.+?)`", option.python_line)
        assert examples or "=" not in (option.metavar or "")
        for keyword, value in examples:
            assert keyword == name
            assert option.form.check(ast.literal_eval(value))


@pytest.mark.parametrize("name", COMMANDS)
def test_no_flag_takes_a_second_value_silently(name, capsys):
    for option in COMMANDS[name].params:
        flag = option.opts[0]
        if flag.startswith("--") and not (option.multiple or option.is_flag):
            assert execute([name, *[flag, *"1" * option.nargs] * 2]) == 2
            assert f"{flag} is given more than once" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "name", "value"),
    [
        ("fit", "seed", "one"),
        ("fit", "starts", 2.5),
        ("fit", "fix", {"lapse": float("nan")}),
        ("fit", "fix", ["lapse"]),
        ("fit", "bound", {"lapse": 0.5}),
        ("fit", "prior", {"lapse": "01"}),
        ("analyze", "contrast", ("ab", "cd")),
        ("analyze", "recovery", 2),
        ("analyze", "parametric", "no"),
        ("recover", "recovery", 0),
        ("check", "repeats", 1),
        ("simulate", "trials", [10, 20]),
        ("power", "effect", {"a": (0, 1), "b": (0, 1)}),
        ("power", "participants", "20,40"),
        ("power", "sd", 0),
    ],
)
def test_a_wrong_value_is_refused_by_its_name(call, name, value):
    needed = {"effect": {"a": (0, 1)}} if call == "power" else {}
    with pytest.raises(dr.InputError, match=f"^{flag_of(name)} is "):
        checked(CALLS[call], needed | {name: value})


def test_defaults_fill_in_for_none_but_not_for_zero():
    found = checked(CALLS["analyze"], {"seed": None, "recovery": 0, "primary": []})
    assert found == {"seed": 0, "recovery": 0, "latents_at": "individual", "progress": "notebook"}
