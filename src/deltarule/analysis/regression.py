"""A regression for each participant, on this trial's and earlier trials' variables."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deltarule.analysis.measures import has_numbers
from deltarule.errors import InputError, unknown
from deltarule.inference import latent_variables, normative_values
from deltarule.models import get_model
from deltarule.paradigms import Regression, paradigm_of
from deltarule.paradigms.paradigm import weight_name
from deltarule.paradigms.strata import LONG, Strata, lagged, with_conditions
from deltarule.study import Study

LAGGED = re.compile(r"(?P<name>.+)\[t-(?P<lag>\d+)\]")


def regress(
    study: Study,
    response: str,
    terms: Sequence[str],
    *,
    variables: Mapping[str, ArrayLike] | pd.DataFrame | None = None,
    standardize: Collection[str] = (),
    across_blocks: bool = False,
) -> pd.DataFrame:
    """Each participant's least-squares weights, as measures named `RESPONSE ~ TERM`.

    A term is a variable, an earlier trial's (`effort[t-1]`), or a product (`a * b[t-2]`). The
    variables are the study's columns, its paradigm's (such as `update` and `stayed`), and any
    further `variables` with a value for each row of the study. Those in `standardize` are z-scored
    within each session before lagging. A lag stops at a block's start unless `across_blocks`.
    There is always an intercept, and trials with a missing value are left out. The column `null`
    has `run_tests` test each weight against zero.
    """
    if isinstance(terms, str) or not terms:
        raise InputError("A regression needs a list of terms, such as ['outcome[t-1]'].")
    sessions = Strata.of_sessions(study)
    known = _variables(study, variables)
    known |= {name: sessions.z_scores(_numbers(known, name)) for name in standardize}

    def evaluate(term: str) -> np.ndarray:
        if term not in known and "*" in term:
            return np.prod([evaluate(factor.strip()) for factor in term.split("*")], axis=0)
        if term not in known and (match := LAGGED.fullmatch(term)):
            values = _numbers(known, match["name"])
            return lagged(study, values, int(match["lag"]), across_blocks=across_blocks)
        return _numbers(known, term)

    columns = [evaluate(term) for term in (response, *terms)]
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


def correlate(study: Study, first: str, second: str) -> pd.DataFrame:
    """Each participant's Pearson correlation of two variables over trials."""
    sessions, known = Strata.of_sessions(study), _variables(study, None)
    pair = np.array([_numbers(known, first), _numbers(known, second)])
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
    variables = dict(regression.variables(study))
    if regression.latents_of:
        model, whole = get_model(regression.latents_of), replace(study, by=None)
        latents = latent_variables(whole, model, normative_values(whole, model))
        variables = {**latents, **paradigm_of(study).variables(study), **variables}
    return regress(
        study,
        regression.response,
        regression.terms,
        variables=variables,
        standardize=regression.standardize,
        across_blocks=regression.across_blocks,
    )


def _variables(
    study: Study, further: Mapping[str, ArrayLike] | pd.DataFrame | None
) -> dict[str, ArrayLike]:
    known = {**study.data, **paradigm_of(study).variables(study)}
    for name, values in () if further is None else further.items():
        if np.shape(values) != (len(study.data),):
            raise InputError(
                f"The variable {name!r} has {np.size(values)} values. "
                f"Give one for each of the study's {len(study.data)} rows."
            )
        known[name] = values
    return known


def _numbers(known: Mapping[str, ArrayLike], name: str) -> np.ndarray:
    if name not in known:
        raise unknown("variable", name, known)
    try:
        return np.asarray(known[name], float)
    except (TypeError, ValueError):
        raise InputError(f"The variable {name!r} holds text. Code it as numbers first.") from None
