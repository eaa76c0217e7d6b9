"""Simulated people on a study's own trials, with values like those of the fitted ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from deltarule.analysis.estimator import Estimator
from deltarule.inference import Fit, simulate_study
from deltarule.inference.draws import covers_a_range
from deltarule.streams import stream
from deltarule.study import Study
from deltarule.study.transitions import differs_from_previous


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


class Agents(NamedTuple):
    design: Study
    values: pd.DataFrame
    like_fits: bool
    study: Study
    """The design with their responses."""
    cohort: Study
    """The first of them, whom every model is to fit."""


def agents_like(
    study: Study,
    fit: Fit,
    estimator: Estimator,
    n: int,
    compared: int,
    draw: Callable[..., pd.DataFrame],
) -> Agents:
    """`n` of them, of whom the first `compared` are the cohort."""
    seed = estimator.engine.seed
    if estimator.pools_repeats(study):
        (design, values, compared), like_fits = _people_like(fit, n, compared, seed), True
    else:
        fitted = keep_participants(study, fit.units["participant"])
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
    return Agents(design, values, like_fits, simulated, cohort)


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
