"""Runs a model once on a symbolic trial: to learn what it reads, and to explain its mistakes."""

import sysconfig
import traceback
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from deltarule.errors import InputError, unknown
from deltarule.inference.likelihood.program import MissingColumn, Program, Values
from deltarule.models import Model
from deltarule.models.observations.observation import Columns, Row
from deltarule.study import Scale

_MOST_KEPT = 256
"""Of what tracing has found. A model of the user's is a new program each time, and traced anew."""

_REMEDIES: dict[type[Exception], str] = {
    jax.errors.TracerBoolConversionError: (
        "A Python `if`, `and`, `or`, `min` or `max` cannot decide on a value that differs between "
        "trials. Use jnp.where(condition, a, b), &, |, jnp.minimum or jnp.maximum."
    ),
    jax.errors.TracerArrayConversionError: (
        "NumPy cannot compute on a model's values. Use jax.numpy: jnp.exp for np.exp, and so on."
    ),
    jax.errors.ConcretizationTypeError: (
        "`math`, `float` and `int` cannot compute on a model's values. Use jax.numpy: jnp.exp for "
        "math.exp, and so on."
    ),
}


def inspect_state(program: Program) -> Program:
    """With the names in the learner's `initial`, which decide how its trials are laid out."""
    with _explained(program.model):
        return replace(program, state_names=_state_names(program, program.model.parts))


@lru_cache(_MOST_KEPT)
def _state_names(program: Program, parts: Hashable) -> tuple[str, ...]:
    row = {f"@level {name}": 0 for name in program.model.splits}

    def initial(values: Values) -> list[str]:
        names.extend(program.initial(program.model.learner, values, row))
        return []

    names: list[str] = []
    jax.eval_shape(initial, dict.fromkeys(program.value_names, 0.5))
    return tuple(names)


def inspect(program: Program, columns: Columns, data: pd.DataFrame) -> tuple[Program, Columns]:
    """The program and the columns, with all other columns that the model reads."""
    with _explained(program.model):
        while True:
            layout = tuple((n, each.shape[1:], each.dtype) for n, each in sorted(columns.items()))
            found = _traced(program, program.model.parts, layout)
            if not isinstance(found, str):
                return replace(program, **found), columns
            if found not in data:
                raise _absent(found, data)
            column = data[found]
            if not pd.api.types.is_numeric_dtype(column):
                codes, levels = pd.factorize(column.astype(str), sort=True)
                program = replace(program, labels=(*program.labels, (found, (*levels,))))
                column = pd.Series(codes)
            columns = {**columns, found: column.to_numpy(float, na_value=np.nan)}


def _absent(name: str, data: pd.DataFrame) -> InputError:
    if name == "noise_sd":
        return InputError(
            "It needs the SD of outcomes round their mean. Pass --noise-sd X, or "
            "--column noise_sd=NAME."
        )
    return unknown("column", name, data.columns)


class _Watched(dict[str, Any]):
    """Notes which of its entries are read."""

    def __init__(self, values: Values, read: set[str]) -> None:
        super().__init__(values)
        self.read = read

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)


_ALWAYS_READ = ("outcome", "@scored", "@real", "@answered", "@learns")
"""By the engine, whatever the model does."""


@lru_cache(_MOST_KEPT)
def _traced(program: Program, parts: Hashable, layout: tuple[Any, ...]) -> dict[str, Any] | str:
    """What the program reads of columns with these names, shapes and types, or one it lacks."""
    by_learner: set[str] = set()
    by_responses: set[str] = set()
    of_scale: set[str] = set()

    class WatchedScale(Scale):
        def __getattribute__(self, name: str) -> Any:
            of_scale.add(name)
            return super().__getattribute__(name)

    def one_trial(row: Row, values: Values) -> Any:
        watched, own = _Watched(values, by_learner), replace(program, scale=scale)
        _, (handed, _) = own.step(watched, own.fresh_state(watched, row), row)
        return own.score(_Watched(values, by_responses), handed, row), own.to_centre(handed, row)

    scale = WatchedScale(**vars(program.scale))
    row = {name: np.zeros(shape, kind) for name, shape, kind in layout}
    try:
        with jax.enable_x64():
            traced = jax.make_jaxpr(one_trial)(row, dict.fromkeys(program.value_names, 0.5)).jaxpr
    except MissingColumn as missing:
        return str(missing.args[0])
    used = {id(each) for step in traced.eqns for each in step.invars} | {*map(id, traced.outvars)}
    unread = [name for name, each in zip(row, traced.invars, strict=False) if id(each) not in used]
    return {
        "read_by_learner": tuple(sorted(by_learner)),
        "read_by_responses": tuple(sorted(by_responses)),
        "unread": {name: row[name] for name in unread if name not in _ALWAYS_READ},
        "reads_steps": bool(of_scale & {"resolution", "offset", "__dict__"}),
    }


@contextmanager
def _explained(model: Model) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        remedies = (text for kind, text in _REMEDIES.items() if isinstance(error, kind))
        plain = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"Model {model.name}{_place(error)}: {next(remedies, plain)}") from error


def _place(error: Exception) -> str:
    """The last line of the user's own code on the way to the error."""
    libraries = (str(Path(__file__).parents[2]), sysconfig.get_path("stdlib"), "<frozen")
    frames = [
        f" ({Path(frame.filename).name}, line {frame.lineno}: {frame.line})"
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(libraries) and "site-packages" not in frame.filename
    ]
    return "".join(frames[-1:])
