"""The rating models: their comparison, a rival that the paper did not try, and recovery."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from deltarule.analysis.comparison import compare_fits
from deltarule.analysis.estimator import Estimator
from deltarule.analysis.group_tests import parameter_tests
from deltarule.analysis.refitting import recover_models
from deltarule.analysis.significance import correlation
from deltarule.inference import Engine, Fit
from deltarule.inference.draws import draw_like, draw_uniform
from deltarule.models import get_model, get_models
from deltarule.papers.claims import Computed
from deltarule.paradigms import paradigm_of
from deltarule.study import Study

WINNER, SYMMETRIC = "rw2-prior-floor", "rw1-prior-floor"
"""The paper's best model, and its second best, which has one learning rate."""

RIVAL = "rw1-prior-floor-bias"
"""One learning rate and a constant added to every rating: as many parameters as the winner."""

OF_INTEREST = ("learning_rate_positive", "learning_rate_negative", "prior_belief")
"""The parameters that the supplement calls so."""

AGENTS = 500
REALISTIC_FLOOR = 0.003
"""About the median of the real estimates."""

DESIGNS: dict[str, Callable[..., pd.DataFrame]] = {
    "stated": draw_uniform,
    "realistic": partial(draw_uniform, ranges={"noise_floor": (0, REALISTIC_FLOOR)}),
    "as fitted": draw_like,
}
"""How each recovery study draws its agents' parameters."""


def modelling_tables(study: Study, engine: Engine) -> dict[str, pd.DataFrame]:
    estimator = Estimator(engine)
    rival = replace(get_model(SYMMETRIC, free=["rating_bias"]), name=RIVAL)
    fits = {
        model.name: estimator.fit(study, model)
        for model in [*get_models(paradigm_of(study).default_models(study)), rival]
    }
    duels = [
        compare_fits([fits[WINNER], fits[name]]).assign(against=name) for name in (SYMMETRIC, RIVAL)
    ]
    tests = [parameter_tests(fits[name], parametric=True) for name in (WINNER, RIVAL)]
    parts = {
        "fits": [fit.fits for fit in fits.values()],
        "parameters": [fit.parameters for fit in fits.values()],
        "comparison": [compare_fits([fit for name, fit in fits.items() if name != RIVAL])],
        "head_to_head": duels,
        "tests": tests,
        **_recovery_studies(study, [fits[SYMMETRIC], fits[WINNER]], estimator),
    }
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def _recovery_studies(
    study: Study, fits: list[Fit], estimator: Estimator
) -> dict[str, list[pd.DataFrame]]:
    people = {fit.model.name: AGENTS for fit in fits}
    parts: dict[str, list[pd.DataFrame]] = {"recovery": [], "recovered": [], "model_recovery": []}
    for design, draw in DESIGNS.items():
        found = recover_models(study, fits, estimator, people=people, compared=AGENTS, draw=draw)
        for name, tables in parts.items():
            table = found[name].drop(columns="drawn_from", errors="ignore")
            tables.append(table.assign(design=design))
    return parts


def recovery_numbers(tables: Mapping[str, pd.DataFrame], design: str) -> Computed:
    points, confusion = (
        tables[name][tables[name]["design"] == design] for name in ("recovered", "model_recovery")
    )
    results = {
        str(name): correlation(rows["true"], rows["estimate"])
        for name, rows in points[points["model"] == WINNER].groupby("parameter", sort=False)
    }
    correct = confusion[confusion["simulated"] == confusion["selected"]]
    return {
        "Parameter recovery": {name: {"r": r.statistic, "p": r.p} for name, r in results.items()},
        "Model recovery": {
            row.simulated: {"% selected": 100 * row.share} for row in correct.itertuples()
        },
    }
