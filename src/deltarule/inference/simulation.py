"""Simulates participants on recorded sequences, from the same definitions that are fitted."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.inference.likelihood.program import Program, Values
from deltarule.inference.likelihood.replay import replayer
from deltarule.inference.likelihood.sequences import prepare
from deltarule.models import Model, Response
from deltarule.models.observations.observation import Row, State
from deltarule.paradigms import paradigm_of
from deltarule.streams import stream
from deltarule.study import Study


def simulate_study(
    study: Study, model: Model, values: pd.DataFrame, *, seed: int = 0, purpose: str = "simulation"
) -> Study:
    """The units in `values` respond anew on the study's trials, and miss the same ones."""
    # A study of its own, which shares nothing with repeats and so may be edited.
    return replace(simulator(study, model, values)(seed, purpose))


def simulator(study: Study, model: Model, values: pd.DataFrame) -> Callable[[int, str], Study]:
    """`simulate_study` as a function of the seed and the purpose, which is quicker to repeat."""
    sequences = prepare(study, model)
    unit_ids, given = sequences.located(values)
    replayed = replayer(responses, sequences, unit_ids, given)
    units = list(zip(sequences.labels(unit_ids), sequences.spans[unit_ids].tolist(), strict=True))
    names = [name for response in model.responses for name in _uniforms_of(response)]
    payoffs_in = paradigm_of(study).payoffs
    payoffs = payoffs_in and payoffs_in(study)

    kept = np.isin(np.arange(len(sequences.units)), unit_ids).repeat(sequences.spans[:, 1])
    rows = np.flatnonzero(kept)[np.argsort(sequences.source[kept], kind="stable")]
    recorded = sequences.study.repeater()({})
    repeated = replace(study, data=recorded.data.iloc[rows].reset_index(drop=True)).repeater()
    observations = [response.observation for response in model.responses]
    asked = [kept & pd.notna(each.by_trial(recorded)) for each in observations]

    def simulated(seed: int, purpose: str) -> Study:
        uniforms = np.zeros((len(kept), len(names)))
        for labels, (first, length) in units:
            stream(seed, *labels, model.name, purpose).random(out=uniforms[first : first + length])
        chance = dict(zip(names, uniforms.T, strict=True))
        if payoffs:
            chance["@payoffs"] = payoffs(seed, f"{model.name} {purpose}")[sequences.source]
        drawn = replayed(chance)
        new: dict[str, Any] = {}
        for observation, is_asked in zip(observations, asked, strict=True):
            own = drawn[observation.column]
            if np.isnan(own[is_asked]).any():
                raise InputError(
                    f"{model.name} gives NaN in a simulation. Run check-model to see where."
                )
            new |= observation.simulated(recorded, own, sequences.columns | chance)
        return repeated({name: column[rows] for name, column in new.items()})

    return simulated


def responses(program: Program, values: Any, columns: Row) -> Any:
    def one(values: Any, columns: Row) -> Any:
        named = dict(zip(program.value_names, values, strict=True))
        first = {name: column[0] for name, column in columns.items()}
        waiting = {
            observation.column: first[observation.column]
            for observation in (response.observation for response in program.model.responses)
            if observation.follows_outcome
        }
        carry = program.fresh_state(named, first), waiting
        _, drawn = jax.lax.scan(partial(_trial, program, named), carry, columns)
        return drawn | _centred(program, named, {**columns, **drawn})

    return jax.vmap(one, 1, 1)(values, columns)


def _centred(program: Program, values: Values, columns: Row) -> Row:
    """The responses that are centred over a whole sequence, and so wait for all the others."""
    drawn = {}
    for place, response in enumerate(program.model.responses):
        if response.centred:
            handed = program.run(values, columns)[0][place]
            draw = partial(_draw, program, response, values)
            drawn[response.observation.column] = jax.vmap(draw)(handed, columns)
    return drawn


def _draw(program: Program, response: Response, values: Values, handed: Any, row: Row) -> Any:
    uniforms = [row[name] for name in _uniforms_of(response)]
    rule = program.rule(response, values, handed, row)
    return response.observation.draw(rule, row, program.scale, uniforms)


def _trial(program: Program, values: Values, carry: tuple[State, Row], row: Row) -> Any:
    """`waiting` holds the responses that were drawn after the last outcome, and belong here."""
    state, waiting = carry

    def draw(response: Response, before: State, after: State, row: Row) -> Any:
        return _draw(program, response, values, program.handed(response, before, after, row), row)

    in_turn = [response for response in program.model.responses if not response.centred]
    for response in in_turn:
        column = response.observation.column
        if column in waiting:
            row = response.observation.resume(row, waiting[column], program.scale)
        else:
            before = program.begin(values, state, row)
            drawn = draw(response, before, before, row)
            if response in program.model.further and column in row:  # a gap is one in the fit too
                drawn = jnp.where(jnp.isnan(row[column]), jnp.nan, drawn)
            row = {**row, column: drawn}
    row = program.observation.earned(row, program.scale)
    before = program.begin(values, state, row)
    after, _, row = program.learn(values, before, row)
    row = program.observation.before_drawing(row, program.scale)
    columns = {response.observation.column: response for response in in_turn}
    waiting = {column: draw(columns[column], before, after, row) for column in waiting}
    return (after, waiting), {column: row[column] for column in columns}


def _uniforms_of(response: Response) -> list[str]:
    return [f"@uniform {number} of {response.observation.column}" for number in (1, 2)]
