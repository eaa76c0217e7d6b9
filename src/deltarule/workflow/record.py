"""What run.json says: enough to repeat a run, and to write its methods.

A report prints the sentences here from the record, so a saved run keeps its own when a method
changes.
"""

import json
import math
import platform
import sys
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from deltarule import forms
from deltarule.analysis.estimator import Estimator
from deltarule.inference import Fit
from deltarule.inference.hierarchical import em, nuts, population
from deltarule.inference.hierarchical.within import has_sessions
from deltarule.inference.search.multistart import ROUNDS, default_starts
from deltarule.paradigms import paradigm_of
from deltarule.study import Study
from deltarule.study.transitions import is_followed
from deltarule.wording import in_full
from deltarule.workflow.folder import FORMAT
lazy from deltarule.analysis.robust import METHOD

PACKAGES = ("deltarule", "jax", "numpy", "pandas", "scipy", "statsmodels", "numpyro")

SEARCH = (
    "Each participant's parameters maximised the likelihood, times any prior, by a bounded "
    "gradient search. Standard errors came from the Hessian, and 95% intervals from the profile "
    "of the same function, where it had fallen by 1.92."
)
POPULATION = (
    "Each parameter was mapped from its bounds to log odds. These were Gaussian across "
    "participants and independent between parameters, with one SD and a mean that depended on any "
    f"groups and covariates. The means had Gaussian priors (SD {population.MEAN_PRIOR_SD:g}) "
    "centred on the parameter's typical value, the slopes on z-scored covariates the same "
    "centred on zero, "
    f"and the SDs a Gamma(2, {population.SD_PRIOR_RATE:g}) prior (Chung et al., 2013)."
)
ONE_SET = (
    "Each participant had one set of parameters for all their sessions, and counted once, with the "
    "sessions that they had. Learning began anew in each session. A covariate counted by its mean "
    "over a participant's sessions."
)
WITHIN = (
    "Within participants, {}. These effects and all their interactions were added to the log odds, "
    "coded as deviations from the participant's mean. Each had its own SD between participants, "
    "and a mean that depended on any groups and covariates, with the same priors centred on zero; "
    "they were independent of each other. We give and test effects as differences of expected "
    "values in the parameter's own units, averaged over the other factors."
)
JOINT_RELIABILITY = (
    "The parameters' test-retest reliability was that of separate fits to each session. "
    "Where the hierarchical model let sessions move a parameter, we also give the intraclass "
    "correlations that its population implies for the true values, without the estimates' noise."
)
POOLED_RECOVERY = (
    "True values were drawn from the fitted population, with its groups and its effects within "
    "people, and each simulated person had all the sessions of one participant."
)
EM = (
    "The population's posterior mode was found by a Monte Carlo form of expectation-maximisation, "
    "which differs from the Laplace approximation usual in this field (Huys et al., 2011). Each "
    "participant's posterior was represented by importance samples from an adaptive defensive "
    "mixture (Hesterberg, 1995), on which the population took a damped Newton step with the "
    f"observed information (Louis, 1982). This ended when a round with {em.FINAL_DRAWS} draws for "
    f"each participant and each of their parameters and effects moved no term by {em.SETTLED:g} of "
    f"its standard error or more, or failed after {em.MOST_ROUNDS} rounds."
)
SAMPLER = (
    f"It ran {nuts.CHAINS} chains with {nuts.WARMUP} warm-up steps and a tree depth of at most "
    f"{nuts.MAX_TREE_DEPTH}. As convergence required, the draws a chain rose from {nuts.DRAWS} to "
    f"at most {nuts.MOST_DRAWS}, and the target acceptance rate from "
    f"{nuts.TARGET_ACCEPTANCES[0]} to at most {nuts.TARGET_ACCEPTANCES[-1]}."
)
"""For a run of many fits, which keeps no diagnostics of each."""
CIRCLE = (
    "A prediction error was taken the short way round the circle. In measures, regressions and "
    "checks, an update was the turn nearest half the prediction error."
)


def run_record(command: str, study: Study | None = None, **keys: Any) -> dict[str, Any]:
    """The content of run.json. Make it when the work is done: it names the packages used."""
    loaded = [sys.modules[name] for name in PACKAGES if name in sys.modules]
    record = {
        "format": FORMAT,
        "command": command,
        "report": True,
        "versions": {
            "python": platform.python_version(),
            **{package.__name__: package.__version__ for package in loaded},
        },
        **({} if study is None else _about(study)),
        **keys,
    }
    return json.loads(json.dumps(record, default=_plain))


def methods(
    estimator: Estimator, *, fits: bool, circular: bool, slopes: bool, simulated_on: Study | None
) -> dict[str, str]:
    """The sentences on the procedures that a run used."""
    sentences = {"circle": CIRCLE} if circular else {}
    if fits:
        sentences |= (
            {"population": POPULATION, "em": EM} if estimator.hierarchical else {"search": SEARCH}
        )
    if estimator.hierarchical == "nuts":
        sentences["sampler"] = SAMPLER
    if slopes:
        sentences["covariates"] = METHOD
    if simulated_on is not None:
        paradigm = paradigm_of(simulated_on)
        sentences["earning"] = paradigm.earning
        sentences["drawn_outcomes"] = paradigm.drawn_outcomes(simulated_on)
    return {name: text for name, text in sentences.items() if text}


def repeats(estimator: Estimator, study: Study) -> dict[str, str]:
    """The sentences on how a hierarchical fit treated sessions and conditions."""
    sentences: dict[str, str] = {}
    if estimator.hierarchical and has_sessions(study):
        sentences |= {"sessions": ONE_SET, "joint_reliability": JOINT_RELIABILITY}
    if pairs := forms.WITHIN.check(estimator.within):
        moves = [f"{column} moved {name or 'every free parameter'}" for name, column in pairs]
        sentences["within"] = WITHIN.format(in_full(moves))
    return sentences


def rules(estimator: Estimator, study: Study | None = None) -> dict[str, str]:
    """The rules behind any verdict on the fits themselves, and those that depend on the fits."""
    found = {"convergence": nuts.RULE} if estimator.hierarchical == "nuts" else {}
    if study is not None and estimator.pools_repeats(study):
        found["recovery_values"] = POOLED_RECOVERY
    return found


def search(estimator: Estimator, free: Iterable[str], counts: Iterable[int]) -> dict[str, Any]:
    """What was estimated and from how many starts, given how many parameters people had free."""
    names = list(free)
    sizes = [len(names)] if estimator.hierarchical else counts  # there everyone has every parameter
    starts = sorted({estimator.engine.starts or default_starts(size) for size in sizes if size})
    most = sum(math.ceil(share * max(starts, default=0)) for share, _ in ROUNDS)
    return {"free": names, "starts": starts, "most_runs": most}


def search_of(estimator: Estimator, fit: Fit) -> dict[str, Any]:
    counts = fit.fits.loc[fit.fits["status"] == "ok", "n_parameters"]
    return search(estimator, fit.parameters["parameter"].unique(), counts.unique().tolist())


def _about(study: Study) -> dict[str, Any]:
    scale = study.scale
    keys = ["low", "high", "circular", "offset"] + ["no_and_yes"] * bool(scale.no_and_yes)
    return {
        "source": study.source,
        "data_hash": study.digest(),
        "columns": study.columns,
        "scale": {key: getattr(scale, key) for key in keys},
        "resolution": scale.resolution,
        "notes": study.notes,
        "warnings": study.warnings,
        "groups": study.group_order,
        "covariates": study.covariates,
        "by": study.by,
        "paradigm": study.paradigm,
        "n_participants": study.data["participant"].nunique(),
        # Realigning adds a row, which is no trial, for each response that none follows.
        "n_trials": int(is_followed(study.data).sum()) if study.realigned else len(study.data),
    }


def _plain(value: Any) -> Any:
    """An option that JSON has no form for. A table or a client is named, never copied in."""
    if isinstance(value, np.generic | np.ndarray | pd.Series | pd.Index):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range | set | frozenset):
        return sorted(value)
    if isinstance(value, PathLike):
        return fspath(value)
    name = getattr(value, "name", None)
    return name if isinstance(name, str) else f"a {type(value).__name__}"
