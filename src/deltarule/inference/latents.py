"""What a model believed on every trial, and how probable it found every response."""

from typing import Any

import jax
import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.inference.fit import Fit
from deltarule.inference.likelihood.priors import GaussianPrior
from deltarule.inference.likelihood.program import Program, observed_in
from deltarule.inference.likelihood.replay import replayer
from deltarule.inference.likelihood.sequences import Sequences, in_unit_order, prepare
from deltarule.models import Model
from deltarule.models.observations.observation import Row
from deltarule.study import UNIT, Study

FIRST_COLUMNS = [
    "prediction_error",
    "predicted_update",
    "learning_rate",
    "log_likelihood",
    "belief",
]


def trial_by_trial(program: Program, values: Any, columns: Row) -> Any:
    def one(values: Any, columns: Row) -> Any:
        named = dict(zip(program.value_names, values, strict=True))
        handed, latents = program.run(named, columns)
        scores = jax.vmap(program.scores, (None, 0, 0))(named, handed, columns)
        return {**latents, **{f"@score {place}": score for place, score in enumerate(scores)}}

    return jax.vmap(one, 1, 1)(values, columns)


def latent_variables(study: Study, model: Model, values: pd.DataFrame) -> pd.DataFrame:
    """A row for each row of the data, empty for units that `values` lacks.

    `scored` and `log_likelihood` concern the row's own responses, and the rest its outcome. With
    several responses, each also has a `COLUMN_log_likelihood`.
    """
    sequences = prepare(study, model)
    empty = np.full(len(sequences.source), np.nan)
    found = dict.fromkeys(FIRST_COLUMNS, empty)
    if len(values):
        unit_ids, given = sequences.located(values, model.learner.parameters)
        found = replayer(trial_by_trial, sequences, unit_ids, given)({})
    scored, scores = [], {}
    for place, observation in enumerate(response.observation for response in model.responses):
        later = int(observation.follows_outcome)
        scored.append(np.roll(observed_in(sequences.columns, observation)["scored"], later))
        own = np.roll(found.pop(f"@score {place}", empty), later)
        scores[f"{observation.column}_log_likelihood"] = np.where(scored[-1], own, np.nan)
    has = model.response.observation.has_latent
    found = {n: np.where(has(n, sequences.columns), each, np.nan) for n, each in found.items()}
    total = np.sum([*scores.values()], axis=0, where=np.array(scored))
    found["log_likelihood"] = np.where(np.any(scored, axis=0), total, np.nan)
    found |= scores if model.further else {}

    unit = np.arange(len(sequences.units)).repeat(sequences.units["length"])
    table = (
        sequences.units[UNIT]
        .iloc[unit]
        .set_axis(sequences.source)
        .assign(
            model=model.name,
            block=study.data["block"],
            trial=study.data["trial"],
            scored=np.any(scored, axis=0),
            **{name: found[name] for name in [*FIRST_COLUMNS, *found] if name in found},
        )
    )
    return table.sort_index().reset_index(drop=True)


def log_posterior(study: Study, model: Model, values: pd.DataFrame) -> pd.DataFrame:
    """The log-likelihood and the log posterior of each unit in `values`."""
    sequences = prepare(study, model)
    unit_ids, given = sequences.located(values)
    found = replayer(trial_by_trial, sequences, unit_ids, given)({})
    scores = np.sum([found[f"@score {place}"] for place in range(len(model.responses))], axis=0)
    total = np.add.reduceat(scores, sequences.units["first"].to_numpy())
    table = sequences.units[UNIT].assign(
        log_likelihood=total, log_posterior=total + _log_prior(sequences, given)
    )
    return table.iloc[unit_ids].reset_index(drop=True)


def pooled_values(fit: Fit) -> pd.DataFrame:
    """Every fitted unit at the median of the estimates."""
    values = fit.values
    return values[UNIT].assign(**values.drop(columns=UNIT).median())


def normative_values(study: Study, model: Model) -> pd.DataFrame:
    """Every unit as an ideal learner. No response is ideal, so its parameters are left out."""
    values = {}
    for name, parameter in model.parameters_on(study.scale).items():
        if name not in model.learner.parameters or (
            parameter.normative is None and parameter.fixed is not None
        ):
            continue
        if parameter.normative is None:
            raise InputError(
                f"{model.name} has no normative value for {name}. Use --latents-at individual or "
                "pooled, or declare one with Parameter(..., normative=VALUE)."
            )
        ideal = parameter.normative
        values[name] = float(ideal(study.data) if callable(ideal) else ideal)
    return in_unit_order(study, model)[2][UNIT].assign(**values)


def _log_prior(sequences: Sequences, given: dict[str, Any]) -> Any:
    prior = GaussianPrior.of(list(sequences.parameters.values()))
    densities = prior.log_densities(np.column_stack([given[name] for name in sequences.parameters]))
    return (densities * sequences.free().to_numpy()).sum(axis=1)
