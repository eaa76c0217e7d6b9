"""Predictions of each person's behaviour on trials that their fit never saw.

This simulates the measures of one chosen part of a task. To compare models by the likelihood of
held-out trials, see `cross_validation`.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deltarule.analysis.measures import compute_measures
from deltarule.errors import InputError
from deltarule.inference import Engine, Fit, fit_model, simulate_study
from deltarule.models import Model
from deltarule.paradigms.strata import LONG
from deltarule.study import Study, takes_results

KEYS = [column for column in LONG if column != "value"]


def keep_trials(study: Study, kept: ArrayLike) -> Study:
    return replace(study, data=study.data[np.asarray(kept, bool)].reset_index(drop=True))


def expected_measures(
    study: Study,
    model: Model,
    values: pd.DataFrame,
    *,
    seed: int,
    repeats: int,
    measure: Callable[[Study], pd.DataFrame] = compute_measures,
) -> pd.DataFrame:
    """Each person's measures as a long table, averaged over simulations of their own trials."""
    simulated = [
        measure(simulate_study(study, model, values, seed=seed, purpose=f"expected {repeat}"))
        for repeat in range(repeats)
    ]
    return pd.concat(simulated).groupby(KEYS, sort=False, as_index=False)["value"].mean()


@takes_results
def predict_held_out(
    study: Study, model: Model, held_out: ArrayLike, engine: Engine, *, repeats: int = 10
) -> tuple[Fit, pd.DataFrame]:
    """Fit the model without the `held_out` rows, and simulate those from the estimates.

    Gives the fit, and each person's `observed` and `predicted` measures on the held-out rows. Hold
    out whole blocks, since a learner starts afresh on each part.
    """
    hidden = np.asarray(held_out, bool)
    if hidden.shape != (len(study.data),) or hidden.all() or not hidden.any():
        raise InputError(
            f"held_out needs True or False for each of the study's {len(study.data)} rows, "
            "and some of both."
        )
    fit, unseen = fit_model(keep_trials(study, ~hidden), model, engine), keep_trials(study, hidden)
    expected = expected_measures(unseen, model, fit.values, seed=engine.seed, repeats=repeats)
    observed = compute_measures(unseen, simulated_only=True).rename(columns={"value": "observed"})
    return fit, observed.merge(expected.rename(columns={"value": "predicted"}), on=KEYS)
