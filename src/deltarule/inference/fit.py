"""The result of fitting one model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.hierarchical.population import Pooled
from deltarule.inference.likelihood.sequences import Sequences, places_of
from deltarule.models import Model
from deltarule.study import UNIT, Study

OK = "ok"
NOT_FINITE = "the likelihood is not finite: look for empty cells, or run check-model"
ESTIMATES = ["estimate", "standard_error", "at_bound", "low", "high"]
LIMIT_Z = ["low_z", "high_z"]


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    study: Study = field(repr=False)
    fits: pd.DataFrame = field(repr=False)
    parameters: pd.DataFrame = field(repr=False)
    # The rest belong to hierarchical fits.
    population: pd.DataFrame | None = field(default=None, repr=False)
    evidence: pd.DataFrame | None = field(default=None, repr=False)
    diagnostics: pd.DataFrame | None = field(default=None, repr=False)
    converged: bool | None = None
    posterior: Any = field(default=None, repr=False)
    limit_z: pd.DataFrame | None = field(default=None, repr=False)
    """Beside an individual fit's `parameters`: the profile's z at each end of the interval."""
    pooled: Pooled | None = field(default=None, repr=False)
    reliability: pd.DataFrame | None = field(default=None, repr=False)
    """A hierarchical fit's population, and the test-retest reliability that it implies."""

    @property
    def units(self) -> pd.DataFrame:
        """The participants, sessions and conditions whose fits succeeded."""
        return self.fits[UNIT][self.fits["status"] == OK].reset_index(drop=True)

    @property
    def values(self) -> pd.DataFrame:
        """The estimates with a row a fitted unit and a column a parameter."""
        units = self.units
        row = places_of(self.parameters, units, UNIT)
        column, names = pd.factorize(self.parameters["parameter"])
        wide = np.full((len(units), len(names)), np.nan)
        wide[row[row >= 0], column[row >= 0]] = self.parameters["estimate"].to_numpy()[row >= 0]
        return pd.concat([units, pd.DataFrame(wide, columns=names)], axis=1)


def statuses(sequences: Sequences, needed: Any) -> Any:
    """For each unit, `OK` or why it cannot be fitted with at least `needed` scored trials."""
    observed, first = sequences.observed, sequences.units["first"].to_numpy()
    scored = sequences.count(observed["scored"])
    moved = sequences.program.observation.varies(observed, first)
    status = np.full(len(scored), OK, object)
    status[~moved & (scored > 1)] = sequences.program.observation.unvarying
    needed = np.broadcast_to(needed, scored.shape)
    for unit in np.flatnonzero(scored < needed):
        status[unit] = f"too few trials: {scored[unit]} scored, {needed[unit]} needed"
    status[scored == 0] = "no trial can be scored"
    return status


def tables(
    sequences: Sequences, status: Any, results: list[Arrays], columns: list[str] = ESTIMATES
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `fits` and `parameters` tables from batches' results.

    A result has its `unit_ids`, the names of its `free` parameters, their `columns`, and each
    unit's `log_likelihood` and `log_posterior`.
    """
    keys = sequences.units.drop(columns=["first", "length"]).assign(
        model=sequences.program.model.name
    )
    free, names = sequences.free().to_numpy(), list(sequences.parameters)
    log_likelihoods = {
        name: np.full(len(keys), np.nan) for name in ("log_likelihood", "log_posterior")
    }
    estimates = {name: np.full(free.shape, np.nan) for name in columns}
    for result in results:
        cells = np.ix_(result["unit_ids"], pd.Index(names).get_indexer(result["free"]))
        for name, column in log_likelihoods.items():
            column[result["unit_ids"]] = np.where(np.isfinite(result[name]), result[name], np.nan)
        for name, table in estimates.items():
            table[cells] = result[name]
    status = np.where(
        (status == OK) & np.isnan(log_likelihoods["log_likelihood"]), NOT_FINITE, status
    )

    scored, size = sequences.count(sequences.observed["scored"]), free.sum(axis=1)
    deviance = -2 * log_likelihoods["log_likelihood"]
    fits = keys.assign(
        n_trials=scored,
        n_parameters=size,
        **log_likelihoods,
        bic=deviance + size * np.log(scored.clip(1)),
        aic=deviance + 2 * size,
        status=pd.array(status, dtype="str"),
    )
    unit, column = np.nonzero(free & (status == OK)[:, None])
    parameters = (
        keys.iloc[unit]
        .reset_index(drop=True)
        .assign(
            parameter=pd.array(np.array(names, object)[column], dtype="str"),
            **{name: table[unit, column] for name, table in estimates.items()},
        )
    )
    return fits, parameters.astype({"at_bound": bool})
