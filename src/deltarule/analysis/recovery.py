"""Whether parameters and models can be told from data like a study's own."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from deltarule.analysis.estimator import Estimator, usable
from deltarule.analysis.group_tests import contrasts_in
from deltarule.inference import Fit, draw_values, simulate_study
from deltarule.inference.draws import FEWEST_ESTIMATES, covers_a_range, draw_like
from deltarule.inference.spread import SPREAD_ALPHA
from deltarule.models import Model
from deltarule.streams import stream
from deltarule.study import UNIT, Study
from deltarule.study.transitions import differs_from_previous

logger = logging.getLogger("deltarule")

LEAST_CORRELATION = 0.7
RULES = {
    "recovery": "A parameter was taken to recover if its true and recovered values correlated at "
    f"r ≥ {LEAST_CORRELATION}, so that the estimates carry about half of the true variance.",
    "recovery_values": "True values were drawn, for each parameter and condition independently, "
    "from the population behind the first session's estimates with their noise taken out. A "
    "Gaussian on the log odds of the parameter's position between its bounds was fitted by maximum "
    "likelihood to the participants' profile likelihoods (each interpolated from four points and "
    "widened for its degrees of freedom). Its spread was taken as zero unless a likelihood-ratio "
    f"test found one (p < {SPREAD_ALPHA}).",
    "few_people": f"With fewer than {FEWEST_ESTIMATES} fitted people, true values were drawn from "
    "the model's realistic population, independently for each parameter.",
    "realistic_range": "Any parameter of the tested model that did not recover was then simulated "
    "over its realistic range, to see whether these people merely differ too little in it.",
    "coverage": "Coverage is the share of 95% intervals that contained the true value.",
}


def keep_participants(study: Study, participants: Sequence[str] | pd.Series) -> Study:
    kept = study.data[study.data["participant"].isin(participants)]
    return replace(study, data=kept.reset_index(drop=True))


def clone_participants(
    study: Study, n: int, *, seed: int, purpose: str, trials: int | None = None
) -> Study:
    """`n` agents, each with the trials and gaps of one recorded session.

    Every session is used once before any is used twice. With `trials`, a sequence is cut to that
    length, or begun again in new blocks.
    """
    data = study.data
    firsts = np.flatnonzero(differs_from_previous(data[["participant", "session"]]))
    chosen = np.resize(stream(seed, purpose, "sequences").permutation(len(firsts)), n)
    recorded = np.diff(firsts, append=len(data))[chosen]
    lengths = recorded if trials is None else np.full(n, trials)
    agent = np.repeat(np.arange(n), lengths)
    place = np.arange(len(agent)) - (np.cumsum(lengths) - lengths)[agent]
    lap, row = np.divmod(place, recorded[agent])
    clones = data.iloc[firsts[chosen][agent] + row].reset_index(drop=True)
    labels = pd.array([f"{purpose} {number}" for number in range(1, n + 1)], dtype="str")
    return replace(
        study,
        data=clones.assign(
            participant=labels.take(agent),
            session="1",
            block=clones["block"] + lap * (np.ptp(data["block"]) + 1),
        ),
    )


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
    engine, generating = estimator.engine, [fit for fit in fits if people.get(fit.model.name)]

    def simulated(fit: Fit) -> _Agents:
        return _agents(study, fit, estimator, people[fit.model.name], compared, draw)

    def recovered(fit: Fit) -> tuple[Fit, pd.DataFrame | None, pd.DataFrame | None]:
        own, is_first = agents[fit.model.name], fit is generating[0]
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

    names = [fit.model.name for fit in generating]
    agents = dict(zip(names, engine.each(simulated, generating), strict=True))
    results = engine.each(recovered, generating)
    refits = {refit.model.name: refit for refit, *_ in results}
    points, summaries = ([each[at] for each in results if each[at] is not None] for at in (1, 2))
    cohorts = {name: each.cohort for name, each in agents.items()}
    tables = {}
    if points:
        found = pd.concat(points, ignore_index=True)
        tables = {
            "recovery": pd.concat(summaries, ignore_index=True),
            "recovered": found,
            "tradeoffs": _of_unlike(find_tradeoffs(found), fits if estimator.within else ()),
        }
    if len(fits) > 1 and compared:
        scores = engine.each(
            lambda fit: _score(fit.model, cohorts, refits.get(fit.model.name), estimator), fits
        )
        tables["model_recovery"] = _confusion(pd.concat(scores, axis=1), cohorts)
    return tables


class _Agents(NamedTuple):
    design: Study
    values: pd.DataFrame
    like_fits: bool
    study: Study
    """The design with their responses."""
    cohort: Study
    """The first of them, whom every model is to fit."""


def _agents(
    study: Study,
    fit: Fit,
    estimator: Estimator,
    n: int,
    compared: int,
    draw: Callable[..., pd.DataFrame],
) -> _Agents:
    seed = estimator.engine.seed
    if estimator.pools_repeats(study):
        (design, values, compared), like_fits = _people_like(fit, n, compared, seed), True
    else:
        fitted = keep_participants(study, fit.values["participant"])
        design = clone_participants(fitted, n, seed=seed, purpose=fit.model.name)
        # Shrunken estimates owe their spread partly to its prior, which is never zero.
        individual = (
            Estimator(estimator.engine).fit(fitted, fit.model) if estimator.hierarchical else fit
        )
        values, like_fits = draw(individual, design, seed=seed), covers_a_range(individual)
    simulated = simulate_study(design, fit.model, values, seed=seed, purpose="recovery")
    labels = values["participant"].unique()
    cohort = (
        keep_participants(simulated, labels[:compared]) if labels[compared:].size else simulated
    )
    return _Agents(design, values, like_fits, simulated, cohort)


def _people_like(fit: Fit, n: int, compared: int, seed: int) -> tuple[Study, pd.DataFrame, int]:
    """Agents from a hierarchical fit's population, each with all the sessions of one participant.

    Also their values, and how many of the first of them make a cohort that can be fitted.
    """
    assert fit.pooled is not None
    name, data = fit.model.name, fit.study.data
    sources, cohort = (
        fit.pooled.sample(count, stream(seed, name, "sequences")) for count in (n, compared)
    )
    like = pd.Series(sources, [f"{name} {number}" for number in range(1, len(sources) + 1)])
    rows = data.groupby("participant").indices
    taken = [rows[source] for source in sources]
    clones = data.iloc[np.concatenate(taken)].reset_index(drop=True)
    clones["participant"] = like.index.repeat([len(each) for each in taken])
    values = fit.pooled.draw(like, stream(seed, name, "recovery"))
    return replace(fit.study, data=clones), values, len(cohort)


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


def recovered_points(model: str, values: pd.DataFrame, parameters: pd.DataFrame) -> pd.DataFrame:
    """Each estimate beside the value that its data were simulated with."""
    names = [name for name in parameters["parameter"].unique() if name in values]
    truth = values.melt(UNIT, names, var_name="parameter", value_name="true")
    found = parameters[[*UNIT, "parameter", "estimate", "low", "high"]].dropna(subset="estimate")
    points = truth.merge(found, on=[*UNIT, "parameter"])
    points.insert(0, "model", model)
    return points


def summarise_recovery(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and parameter. With no true spread there is no correlation."""
    rows = []
    for (model, parameter), each in points.groupby(["model", "parameter"], sort=False):
        error = each["estimate"] - each["true"]
        # A difference between conditions or sessions is none between people.
        conditions = each.groupby(["session", "condition"])[["true", "estimate"]]
        varies = conditions.nunique()["true"].max() > 1
        pair = each[["true", "estimate"]] - (conditions.transform("mean") if varies else np.nan)
        correlation = pair.corr().to_numpy()[0, 1]
        rows.append(
            {
                "model": model,
                "parameter": parameter,
                "n": len(each),
                "true_sd": pair["true"].std() if varies else 0.0,
                "correlation": correlation,
                "rank_correlation": pair.corr("spearman").to_numpy()[0, 1],
                "bias": error.mean(),
                "rmse": np.sqrt((error**2).mean()),
                "coverage": each["true"].between(each["low"], each["high"]).mean(),
                "recovers": bool(correlation >= LEAST_CORRELATION),
            }
        )
    return pd.DataFrame(rows)


def too_alike(recovery: pd.DataFrame) -> pd.Series:
    """The parameters that the task can measure, but in which these people differ too little."""
    rows = recovery.reindex(columns=["true_sd", "realistic_sd", "realistic_correlation"])
    is_measurable = rows["realistic_correlation"] >= LEAST_CORRELATION
    return is_measurable & (rows["true_sd"] < rows["realistic_sd"])


def mark_recovery(tests: pd.DataFrame, recovery: pd.DataFrame | None) -> pd.DataFrame:
    """The tests with `recovers`, where that is known.

    A contrast needs both of its parameters, and a factor every level of the one that it splits.
    """
    rows, pairs = () if recovery is None else recovery.itertuples(), contrasts_in(tests)
    levels: dict[tuple[str, str], list[str]] = {}
    for test in tests[tests["question"] == "contrast"].itertuples():
        levels.setdefault((test.model, test.split_from), []).extend(pairs[test.measure])
    verdicts = {(row.model, row.parameter): row.recovers for row in rows}
    sides = [
        [
            verdicts.get((model, name))
            for name in levels.get((model, measure), pairs.get(measure, [measure]))
        ]
        for model, measure in zip(tests["model"], tests["measure"], strict=True)
    ]
    marks = [None if None in found else all(found) for found in sides]
    return tests.assign(recovers=pd.array(marks, dtype="boolean"))


def find_tradeoffs(points: pd.DataFrame) -> pd.DataFrame:
    """For each pair of a model's parameters, the rank correlation of their recovery errors."""
    rows = []
    for model, each in points.groupby("model", sort=False):
        errors = each.assign(error=each["estimate"] - each["true"])
        names = list(each["parameter"].unique())
        matrix = errors.pivot(index=UNIT, columns="parameter", values="error").corr("spearman")
        rows += [(model, *pair, matrix.loc[pair]) for pair in combinations(names, 2)]
    return pd.DataFrame(rows, columns=["model", "parameter", "other", "correlation"])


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


def _score(
    model: Model, cohorts: Mapping[str, Study], own: Fit | None, estimator: Estimator
) -> pd.Series:
    """The model's log evidence for every agent. `own` is its fit of the agents that it made."""
    if estimator.hierarchical:
        # A cohort is a population of its own.
        fits = [
            own if own and own.study is cohort else estimator.without_sampling.fit(cohort, model)
            for cohort in cohorts.values()
        ]
    else:
        # An individual fit does not depend on who else is fitted: the model's own agents are done
        # already, and all the others can go together.
        fits = [own] if own else []
        if others := [cohort for name, cohort in cohorts.items() if name != model.name]:
            data = pd.concat([cohort.data for cohort in others], ignore_index=True)
            fits.append(estimator.fit(replace(others[0], data=data), model, intervals=False))
    return pd.concat([_evidence(fit) for fit in fits]).rename(model.name)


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
