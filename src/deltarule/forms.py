"""The kinds of value that options take: how each is typed after a flag, and how it is checked."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deltarule.errors import InputError


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Form:
    """A kind of value. `check` and `parse` raise ValueError or TypeError at a wrong one."""

    typed_as: Any
    """What the command line makes of it. A `list[str]` may be repeated; None has no flag."""
    check: Callable[[Any], Any] = _unchanged
    """From whatever Python or JSON may give to the one form that the code uses."""
    remedy: str = ""
    parse: Callable[[Any], Any] = _unchanged
    """From the command line's value to the keyword's."""


def _only_if(is_right: bool, value: Any) -> Any:
    if not is_right:
        raise ValueError(value)
    return value


def _ends(value: Any) -> tuple[float, float]:
    low, high = map(float, () if isinstance(value, str) else value)
    return _only_if(0 < high - low < math.inf, (low, high))


def _names(value: Any) -> tuple[str, ...]:
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    names = map(str, [value] if is_one else value)
    return tuple(dict.fromkeys(filter(None, _only_if(not isinstance(value, Mapping), names))))


def _names_or_none(value: Any) -> tuple[str, ...]:
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    return _names(value) or ("",) * ("" in ([value] if is_one else list(value)))


def _number(value: Any) -> float:
    return _only_if(math.isfinite(float(value)), float(value))


def _two_numbers(value: Any) -> tuple[float, float]:
    first, second = map(_number, () if isinstance(value, str) else value)
    return first, second


def _range(text: str) -> tuple[float, float]:
    return _two_numbers(text.split(":"))


def _pairs(pairs: Any) -> tuple[tuple[str, str], ...]:
    return tuple((a, b) for a, b in (_only_if(not isinstance(p, str), p) for p in pairs))


def _within(value: Any) -> tuple[tuple[str | None, str], ...]:
    """Pairs of a parameter, or None for every one, and a column.

    >>> _within(["session", "rate=drug"]), _within({"rate": ["drug", "load"]})
    (((None, 'session'), ('rate', 'drug')), (('rate', 'drug'), ('rate', 'load')))
    """
    if isinstance(value, Mapping):
        value = [(name, column) for name, columns in value.items() for column in _names(columns)]
    pairs = []
    for each in [value] if isinstance(value, str) else value:
        if isinstance(each, str):
            each = each.split("=", 1) if "=" in each else (None, each)
        name, column = each
        pairs.append((name and str(name), str(_only_if(name != "" and column != "", column))))
    return tuple(dict.fromkeys(pairs))


def _effect(value: Any) -> dict[str, tuple[float, float]]:
    [(name, means)] = dict(value).items()
    return {name: _two_numbers(means)}


def _levels(value: Any) -> tuple[str, ...]:
    levels = [str(level).strip() for level in (() if isinstance(value, str) else value)]
    return _only_if(all(levels) and 1 < len(levels) == len(set(levels)), tuple(levels))


def _shifts(value: Any) -> tuple[tuple[str, float, dict[str, str]], ...]:
    return tuple(
        (
            str(name),
            _number(amount),
            {str(k): str(v) for k, v in dict(_only_if(bool(at), at)).items()},
        )
        for name, amount, at in value
    )


def _typed_shift(text: str) -> tuple[str, float, dict[str, str]]:
    (name, amount), *at = (map(str.strip, part.split("=", 1)) for part in text.split(","))
    where = {column: level.strip() for column, level in at}
    return name, float(amount), _only_if(len(where) == len(at), where)


def count(least: int, most: int, *, or_zero: bool = False) -> Form:
    def check(value: Any) -> int:
        number = operator.index(value)
        return _only_if(least <= number <= most or (or_zero and number == 0), number)

    remedy = f"It must be {'0, or ' * or_zero}a whole number from {least} to {most:,}."
    return Form(int, check, remedy)


def counts(least: int, most: int, example: str) -> Form:
    """One number or several, which a command takes with commas between."""

    def check(value: Any) -> tuple[int, ...]:
        several = value if isinstance(value, Iterable) else [value]
        return tuple(sorted(set(map(count(least, most).check, several))))

    remedy = f"Give whole numbers from {least} to {most:,}, like {example}."
    return Form(str, check, remedy, lambda text: [int(part) for part in text.split(",")])


def one_of(*choices: str) -> Form:
    remedy = f"It must be {' or '.join(map(repr, choices))}."
    return Form(str, lambda value: _only_if(value in choices, value), remedy)


def assignments(
    remedy: str, check: Callable[[Any], Any] = _unchanged, parse: Callable[[str], Any] = str
) -> Form:
    """`NAME=VALUE`, once for each name, or a dictionary. `check` and `parse` take one value."""

    def check_all(values: Any) -> dict[str, Any]:
        items = _only_if(isinstance(values, Mapping), values).items()
        return {str(name): check(value) for name, value in items}

    def parse_all(texts: list[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for text in texts:
            name, value = text.split("=", 1)
            if name in found:
                raise InputError(f"{name} is given twice. Keep one.")
            found[name] = parse(value)
        return found

    return Form(list[str], check_all, remedy, parse_all)


SWITCH = Form(bool, lambda v: _only_if(v in (True, False), bool(v)), "It must be true or false.")
NAME = Form(str, str)
NAMES = Form(list[str], _names, "Give one as text, or several in a list.")
NAMES_OR_NONE = Form(list[str], _names_or_none, NAMES.remedy)
"""One empty name is kept, since it undoes what a saved study remembers."""
FILE = Form(Path)
POSITIVE = Form(
    float, lambda v: _only_if(0 < float(v) < math.inf, float(v)), "It must be a number above 0."
)
ENDS = Form(tuple[float, float], _ends, "Give its two ends, the lower first, as in 0 100.")
COLUMNS = assignments(
    "Write it like --column prediction=bucket, or in Python {'prediction': 'bucket'}.",
    lambda name: "" if name is None else str(name),
)
INTEGER = Form(int, operator.index, "It must be a whole number.")
SHARE = Form(float, lambda v: _only_if(0 < float(v) < 1, float(v)), "It must lie between 0 and 1.")
OBJECT = Form(str)
"""A name on the command line. Python may also give the thing itself, which its user checks."""
OBJECTS = Form(list[str])
PYTHON_ONLY = Form(None)
BOUNDS = assignments("Write it like --bound motor_noise=0.1:20.", _two_numbers, _range)
PRIORS = assignments(
    "Write it like --prior hazard_rate=0.1:0.2.",
    lambda value: None if value is None else _two_numbers(value),
    lambda text: None if text == "none" else _range(text),
)
SPLITS = assignments(
    "Write it like --split learning_rate=noise_sd, or --split learning_rate=drug,load.",
    lambda columns: (
        columns if isinstance(columns, str) else _only_if(any(columns), _names(columns))
    ),
)
WITHIN = Form(list[str], _within, "Write it like --within drug, or --within learning_rate=drug.")
CONTRASTS = Form(
    list[str],
    _pairs,
    "Write it like --contrast a:b, or in Python as a list of pairs, such as [('a', 'b')].",
    lambda texts: _pairs(text.split(":") for text in texts),
)
EFFECT = Form(
    str,
    _effect,
    "Give one effect with its two means, like --effect learning_rate=0.4:0.5, or in Python "
    "{'learning_rate': (0.4, 0.5)}.",
    lambda text: BOUNDS.parse([text]),
)
FACTORS = assignments(
    "Give it two or more distinct levels, like --factor drug=placebo,active, or in Python "
    "{'drug': ['placebo', 'active']}.",
    _levels,
    lambda text: text.split(","),
)
SHIFTS = Form(
    list[str],
    _shifts,
    "Write it like --shift learning_rate=0.15,drug=active, or in Python "
    "[('learning_rate', 0.15, {'drug': 'active'})].",
    lambda texts: list(map(_typed_shift, texts)),
)
CORRELATION = Form(
    float, lambda v: _only_if(0 <= float(v) <= 1, float(v)), "It must lie from 0 to 1."
)
AGES = Form(str, _ends, "Give two that rise, like --ages 8:18.", _range)


def values(flag: str) -> Form:
    """A number for each of some parameters."""
    return assignments(f"Write it like {flag} hazard_rate=0.1.", _number, _number)
