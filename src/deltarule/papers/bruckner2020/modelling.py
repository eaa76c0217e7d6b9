"""The paper's models under its likelihood and the default one, with their checks and recovery."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from deltarule.analysis.agents import clone_participants
from deltarule.analysis.comparison import compare_fits
from deltarule.analysis.held_out import expected_measures
from deltarule.analysis.recovery import recovered_points, summarise_recovery
from deltarule.inference import Engine, Fit, fit_model, simulate_study
from deltarule.inference.draws import draw_like
from deltarule.models import Model, get_model
from deltarule.papers.bruckner2020.behaviour import measure_learning
from deltarule.papers.bruckner2020.experiments import Tables
from deltarule.papers.bruckner2020.optima import fit_published
from deltarule.papers.bruckner2020.published import (
    CONTROL,
    MIXTURE,
    NO_PERSEVERATION,
    SIMULATOR,
    as_published,
)
from deltarule.study import Study

AS_FITTED, NOT_PERSEVERATING = "as fitted", "without perseveration"
REPEATS = {AS_FITTED: 3, NOT_PERSEVERATING: 100}
"""The paper has 3 for both. A conclusion is tested on the second, and chance must not decide it."""


@dataclass(frozen=True)
class Likelihood:
    """One way of fitting the paper's two models."""

    name: str
    prepare: Callable[[Study], Study]
    mixture: Model
    control: Model
    simulator: Model
    search: Callable[..., Fit]
    agents_each: int
    """In recovery, for each person. The thorough search is too slow for more than 1."""

    def fit(self, study: Study, model: Model, engine: Engine, *, intervals: bool = False) -> Fit:
        return self.search(self.prepare(study), model, engine, intervals=intervals)


PUBLISHED = Likelihood("published", as_published, MIXTURE, CONTROL, SIMULATOR, fit_published, 1)
_OUR_MIXTURE = get_model("bayes+perseveration")
DEFAULT = Likelihood(
    "default", lambda study: study, _OUR_MIXTURE, get_model("bayes"), _OUR_MIXTURE, fit_model, 4
)
SATISFICING = get_model("bayes+satisficing")
LATE_CATCH = replace(_OUR_MIXTURE, name="bayes+perseveration, published catch timing")


def fit_tables(mixture: Fit, rivals: Sequence[Fit]) -> Tables:
    """Every fit, and the mixture model against each rival alone."""
    fits = [mixture, *rivals]
    tables = {
        "fits": pd.concat([fit.fits for fit in fits]),
        "parameters": pd.concat([fit.parameters for fit in fits]),
    }
    if rivals:
        pairs = [compare_fits([mixture, fit]).assign(rival=fit.model.name) for fit in rivals]
        tables["comparison"] = pd.concat(pairs)
    return tables


def predictive_checks(mixture: Fit, simulator: Model, seed: int) -> Tables:
    """Everyone's measures, simulated as fitted and, in the first experiment, not perseverating."""
    cases = {AS_FITTED: mixture.values}
    if "start" not in mixture.study.data:
        cases[NOT_PERSEVERATING] = mixture.values.assign(**NO_PERSEVERATION)
    simulated = [
        expected_measures(
            mixture.study,
            simulator,
            values,
            seed=seed,
            repeats=REPEATS[case],
            measure=measure_learning,
        ).assign(model=mixture.model.name, simulation=case)
        for case, values in cases.items()
    ]
    return {"simulations": pd.concat(simulated)}


def recovery(fit: Fit, likelihood: Likelihood, engine: Engine) -> Tables:
    """Agents like the people, each parameter drawn on its own, and searched as the people were."""
    n, seed = likelihood.agents_each * len(fit.values), engine.seed
    agents = clone_participants(fit.study, n, seed=seed, purpose="agent")
    values = draw_like(fit, agents, seed=seed)
    # The control model is the mixture without its perseveration.
    played = values.assign(**NO_PERSEVERATION) if fit.model == likelihood.control else values
    simulated = simulate_study(agents, likelihood.simulator, played, seed=seed, purpose="recovery")
    refit = likelihood.fit(simulated, fit.model, engine)
    points = recovered_points(fit.model.name, values, refit.parameters)
    return {
        "recovered": points.drop(columns=["low", "high"]),
        "recovery": summarise_recovery(points).drop(columns="coverage"),
    }
