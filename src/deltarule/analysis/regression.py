"""A regression for each participant, on this trial's and earlier trials' variables."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from deltarule.analysis.measures import has_numbers
from deltarule.analysis.terms import Fitted, Further, Terms
from deltarule.errors import InputError
from deltarule.inference import latent_variables, normative_values
from deltarule.models import get_model
from deltarule.paradigms import Regression, paradigm_of
from deltarule.paradigms.paradigm import weight_name
from deltarule.paradigms.strata import LONG, Strata, with_conditions
from deltarule.study import Study, takes_results


@takes_results
def regress(
    study: Study,
    response: str,
    terms: Sequence[str],
    *,
    variables: Further | None = None,
    fit: Fitted | None = None,
    model: str | None = None,
    standardize: Collection[str] = (),
    across_blocks: bool = False,
) -> pd.DataFrame:
    """Each participant's least-squares weights, as measures named `RESPONSE ~ TERM`.

    A term is a variable, an earlier trial's (`effort[t-1]`), an absolute value (`abs(update)`), or
    a product (`a * b[t-2]`). The variables are the study's columns, also by their names in the
    files; its paradigm's (such as `update` and `stayed`); the latent variables of a `fit`, whose
    `model` must be named if it has several; and any further `variables` with a value for each row.

    Those in `standardize` are z-scored within each session before anything else is done to them.
    A lag stops at a block's start unless `across_blocks`. There is always an intercept, and trials
    with a missing value are left out. The column `null` has `run_tests` test each weight against 0.
    """
    if isinstance(terms, str) or not terms:
        raise InputError("A regression needs a list of terms, such as ['outcome[t-1]'].")
    known = replace(Terms.of(study, variables, fit, model), across_blocks=across_blocks)
    columns = list(map(known.standardized(standardize), (response, *terms)))
    return _weights(study, response, terms, lambda strata: strata.slopes(*columns))


def _weights(
    study: Study, response: str, terms: Sequence[str], estimate: Callable[[Strata], np.ndarray]
) -> pd.DataFrame:
    names = [weight_name(response, term) for term in terms]
    tables = [
        strata.table(dict(zip(names, estimate(strata), strict=True)))
        for strata in with_conditions(study, Strata.of_sessions(study))
    ]
    return pd.concat(tables, ignore_index=True).assign(null=0.0)


@takes_results
def correlate(
    study: Study, first: str, second: str, *, fit: Fitted | None = None, model: str | None = None
) -> pd.DataFrame:
    """Each participant's Pearson correlation over trials of two terms, as `regress` takes them."""
    sessions, known = Strata.of_sessions(study), Terms.of(study, None, fit, model)
    pair = np.array([known(first), known(second)])
    pair[:, np.isnan(pair).any(axis=0)] = np.nan
    (r,) = sessions.slopes(*map(sessions.z_scores, pair))
    r[sessions.sd(pair[0]) == 0] = np.nan
    return sessions.table({f"correlation of {first} and {second}": r}).reset_index(drop=True)


def default_regressions(study: Study) -> pd.DataFrame:
    """The weights of those of the paradigm's regressions that the study's columns allow."""
    declared = paradigm_of(study).regressions
    allowed = [each for each in declared if has_numbers(study, each.needs) and each.given(study)]
    if not allowed:
        return pd.DataFrame(columns=LONG).astype({"value": float})
    return pd.concat([_run(study, each) for each in allowed], ignore_index=True)[LONG]


def _run(study: Study, regression: Regression) -> pd.DataFrame:
    if estimate := regression.estimate:
        return _weights(study, regression.response, regression.terms, partial(estimate, study))
    # Given outright, the paradigm's variables are not doubted for a namesake in the files.
    variables = {**paradigm_of(study).variables(study), **regression.variables(study)}
    if regression.latents_of:
        model, whole = get_model(regression.latents_of), replace(study, by=None)
        latents = latent_variables(whole, model, normative_values(whole, model))
        variables = {**latents, **variables}
    return regress(
        study,
        regression.response,
        regression.terms,
        variables=variables,
        standardize=regression.standardize,
        across_blocks=regression.across_blocks,
    )
