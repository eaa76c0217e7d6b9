"""Simulates each fitted model and fits it again: by itself, and by the other models."""

import logging
import operator
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from deltarule.analysis.agents import Agents, agents_like
from deltarule.analysis.estimator import Estimator, usable
from deltarule.analysis.recovery import find_tradeoffs, recovered_points, summarise_recovery
from deltarule.inference import Fit, draw_values, simulate_study
from deltarule.inference.draws import draw_like
from deltarule.models import Model
from deltarule.study import Study

logger = logging.getLogger("deltarule")


def recover_models(
    study: Study,
    fits: Sequence[Fit],
    estimator: Estimator,
    *,
    people: Mapping[str, int],
    compared: int,
    draw: Callable[..., pd.DataFrame] = draw_like,
) -> dict[str, pd.DataFrame]:
    """Parameter recovery for each fitted model, and the confusion matrix of them all.

    `people` says how many agents each model simulates and refits. The first `compared` of each
    are also fitted by every other model. A model without `people` is only a candidate.
    `draw(fit, agents, seed=)` gives the agents' values. Only the first model is sampled by NUTS.
    """
    generating = [fit for fit in fits if people.get(fit.model.name)]
    compares, drawing = len(fits) > 1 and compared > 0, {f: threading.Lock() for f in generating}

    @cache
    def drawn(fit: Fit) -> Agents:
        return agents_like(study, fit, estimator, people[fit.model.name], compared, draw)

    def agents_of(fit: Fit) -> Agents:
        """Drawn by the first step that needs them, so that no step waits for more than it must."""
        with drawing[fit]:
            return drawn(fit)

    def recovered(fit: Fit) -> tuple[Fit, pd.DataFrame | None, pd.DataFrame | None]:
        own, is_first = agents_of(fit), fit is generating[0]
        refit = (estimator if is_first else estimator.without_sampling).fit(own.study, fit.model)
        if not usable(refit):
            logger.warning("Refitting %s to its own simulation did not converge.", fit.model.name)
            return refit, None, None
        points = recovered_points(fit.model.name, own.values, refit.parameters)
        summary = summarise_recovery(points)
        summary["drawn_from"] = "fits" if own.like_fits else "population"
        if is_first and own.like_fits and draw is draw_like and not estimator.pools_repeats(study):
            summary = _with_realistic_range(summary, own.design, fit.model, own.values, estimator)
        return refit, points, summary

    def scored(fit: Fit) -> list[pd.Series]:
        return _scores(fit, {each: agents_of(each) for each in generating}, estimator)

    steps: list[Callable[[], Any]] = [partial(recovered, fit) for fit in generating]
    steps += [partial(scored, fit) for fit in fits if compares]
    done = estimator.engine.each(operator.call, steps)
    results, scores = done[: len(generating)], done[len(generating) :]
    points, summaries = ([each[at] for each in results if each[at] is not None] for at in (1, 2))
    tables = {}
    if points:
        found = pd.concat(points, ignore_index=True)
        tables = {
            "recovery": pd.concat(summaries, ignore_index=True),
            "recovered": found,
            "tradeoffs": _of_unlike(find_tradeoffs(found), fits if estimator.within else ()),
        }
    if compares:
        evidence = {fit.model.name: own for fit, own in zip(fits, scores, strict=True)}
        for fit, (refit, *_) in zip(generating, results, strict=True):
            if _refit_serves(agents_of(fit), estimator):
                evidence[fit.model.name].append(_evidence(refit))
        tables["model_recovery"] = _confusion(
            pd.concat({name: pd.concat(own) for name, own in evidence.items()}, axis=1),
            {fit.model.name: agents_of(fit).cohort for fit in generating},
        )
    return tables


def _with_realistic_range(
    summary: pd.DataFrame, agents: Study, model: Model, values: pd.DataFrame, estimator: Estimator
) -> pd.DataFrame:
    """How the parameters that fail would recover if people varied in them as they usually do."""
    seed, failed = estimator.engine.seed, summary.loc[~summary["recovers"], "parameter"]
    if failed.empty:
        return summary
    realistic = draw_values(agents, model, seed=seed, purpose="realistic range")
    values = values.assign(**realistic[failed])
    simulated = simulate_study(agents, model, values, seed=seed, purpose="realistic range")
    refit = estimator.without_sampling.fit(simulated, model, intervals=False)
    if not usable(refit):
        return summary
    again = summarise_recovery(recovered_points(model.name, values, refit.parameters))
    again = again.set_index("parameter").reindex(failed).set_axis(failed.index)
    return summary.assign(realistic_sd=again["true_sd"], realistic_correlation=again["correlation"])


def _of_unlike(tradeoffs: pd.DataFrame, pooled: Sequence[Fit]) -> pd.DataFrame:
    """Without the pairs of one parameter's levels in these fits, whose errors pooling ties."""
    alike = {
        (fit.model.name, *pair)
        for fit in pooled
        for name in fit.model.splits
        for pair in permutations(fit.model.names_in(fit.study, name), 2)
    }
    pairs = pd.MultiIndex.from_frame(tradeoffs[["model", "parameter", "other"]])
    return tradeoffs.loc[[pair not in alike for pair in pairs]].reset_index(drop=True)


def _refit_serves(agents: Agents, estimator: Estimator) -> bool:
    """Whether the fit of all these agents holds the evidence of their cohort.

    An individual fit does not depend on who else is fitted, but a hierarchical one does.
    """
    return not estimator.hierarchical or agents.cohort is agents.study


def _scores(fit: Fit, agents: Mapping[Fit, Agents], estimator: Estimator) -> list[pd.Series]:
    """The model's log evidence for the cohorts of which its own refit says nothing."""
    is_done = fit in agents and _refit_serves(agents[fit], estimator)
    cohorts = [own.cohort for of, own in agents.items() if not (of is fit and is_done)]
    if cohorts and not estimator.hierarchical:
        data = pd.concat([cohort.data for cohort in cohorts], ignore_index=True)
        cohorts = [replace(cohorts[0], data=data)]
    quick = partial(estimator.without_sampling.fit, model=fit.model, intervals=False)
    return [_evidence(quick(cohort)) for cohort in cohorts]


def _evidence(fit: Fit) -> pd.Series:
    """Each person's, NaN if their fit failed. As with real data, only a converged model can win."""
    table = fit.fits
    evidence = -table["bic"] / 2 if fit.evidence is None else table["log_evidence"]
    evidence = evidence.where(table["status"] == "ok") - (0 if usable(fit) else np.inf)
    return evidence.groupby(table["participant"]).sum(skipna=False)


def _confusion(evidence: pd.DataFrame, cohorts: Mapping[str, Study]) -> pd.DataFrame:
    rows = []
    for simulated, cohort in cohorts.items():
        scored = evidence.reindex(cohort.data["participant"].unique()).dropna()
        scored = scored[np.isfinite(scored).any(axis=1)]
        winners = scored.idxmax(axis=1)
        rows += [(simulated, name, (winners == name).mean(), len(scored)) for name in evidence]
    return pd.DataFrame(rows, columns=["simulated", "selected", "share", "n"])
