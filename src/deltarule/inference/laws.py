"""The laws that every model must obey, checked numerically on a few short sequences."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deltarule.inference.draws import draw_values
from deltarule.inference.latents import latent_variables
from deltarule.inference.likelihood.batches import batches
from deltarule.inference.likelihood.sequences import prepare
from deltarule.inference.search.axes import Array
from deltarule.inference.simulation import simulate_study
from deltarule.models import Model, Spec, get_model
from deltarule.models.observations import Observation
from deltarule.models.observations.standard import rescaled
from deltarule.paradigms import PARADIGMS, TASKS, Task
from deltarule.study import Study, read

PEOPLE, TRIALS, REPEATS, PROBES = 6, 40, 4000, 4
_SESSION = ["participant", "session"]

Verdict = tuple[bool, str]


def check_model(model: Spec, data: Any = None, *, seed: int = 0) -> pd.DataFrame:
    """A row a law: whether the model `passed`, and in `detail` what was found.

    The model responds to a built-in task, or to the start of `data`, for one that reads columns
    of your own. A mistake that keeps it from running at all raises an `InputError`.
    """
    model = get_model(model)
    if data is None:
        task = _example_task(model).for_model(model)
        study = task.design([str(number) for number in range(PEOPLE)], seed=seed, trials=TRIALS)
    else:
        study = read(data)
    sessions = study.data.groupby(_SESSION, sort=False)
    few = study.data[(sessions.ngroup() < PEOPLE) & (sessions.cumcount() < TRIALS)]
    study = replace(study, data=few.reset_index(drop=True), by=None)

    case = _Case(study, model, draw_values(study, model, seed=seed), seed)
    rows = [("numbers are finite", *_finite(case))]
    if rows[0][1]:
        case = replace(case, study=simulate_study(study, model, case.values, seed=seed))
        rows += [(law, *check(case)) for law, check in _LAWS.items()]
    return pd.DataFrame(rows, columns=["law", "passed", "detail"])


def _example_task(model: Model) -> Task:
    """Of the first paradigm that scores the same, but for a learner that needs other outcomes."""
    if model.learner.outcomes == "binary" and model.response.scores != "choices":
        return next(task for task in TASKS.values() if task.scale.no_and_yes)
    scores = model.response.scores
    return next(each.example_task for each in PARADIGMS.values() if each.observation == scores)


@dataclass(frozen=True)
class _Case:
    study: Study
    model: Model
    values: pd.DataFrame
    seed: int

    @cached_property
    def trials(self) -> pd.DataFrame:
        return latent_variables(self.study, self.model, self.values)

    @cached_property
    def probes(self) -> list[tuple[Observation, int]]:
        """For each observation, a few rows that hold a block's first scored response."""
        found, data = [], self.study.data
        given = data[self.model.response.observation.column].notna()
        earlier = given.groupby([data[key] for key in (*_SESSION, "block")]).cumsum() - given
        for response in self.model.responses:
            scored = self.trials[self.scores(self.trials, response.observation).notna()]
            rows = scored.groupby([*_SESSION, "block"]).head(1).index
            # After a gap, unscored responses are drawn too, and the probe's chances vary with them.
            rows = rows[earlier[rows] <= max(1, earlier[rows].min())]
            found += [(response.observation, row) for row in rows[:PROBES]]
        return found

    @staticmethod
    def scores(trials: pd.DataFrame, observation: Observation) -> pd.Series:
        return trials.get(f"{observation.column}_log_likelihood", trials["log_likelihood"])

    def copies(self, row: int, count: int) -> tuple[Study, pd.DataFrame]:
        """A block up to this row as many people, who all have its participant's values."""
        data, keys = self.study.data, [*_SESSION, "block"]
        block = np.flatnonzero((data[keys] == data.loc[row, keys]).all(axis=1).loc[:row])
        labels = np.arange(count).astype(str)
        many = data.iloc[np.tile(block, count)].assign(participant=labels.repeat(len(block)))
        # The rest of the study comes along unsimulated, so that every column keeps its levels.
        rest = data.assign(participant="original " + data["participant"])
        values = self.values.merge(data.loc[[row] * count, _SESSION]).assign(participant=labels)
        return replace(self.study, data=pd.concat([many, rest], ignore_index=True)), values

    @cached_property
    def distributions(self) -> list[Array]:
        """For each probe, the probability of every possible response."""
        found = []
        for observation, row in self.probes:
            possible = observation.possible(self.study, row)
            study, values = self.copies(row, len(possible))
            last = _last_rows(study, len(possible))
            study.data.loc[last, observation.column] = possible
            scores = self.scores(latent_variables(study, self.model, values), observation)
            found.append(np.exp(scores[last].to_numpy()))
        return found


def _last_rows(study: Study, people: int) -> pd.Index:
    return study.data.drop_duplicates("participant", keep="last").index[:people]


def _finite(case: _Case) -> Verdict:
    trials, data = case.trials, case.study.data
    learned = data[[case.model.response.observation.column, "outcome"]].notna().all(axis=1)
    # These may be empty by rights: a ratio to no error, or an option that was not on offer.
    latents = trials.loc[:, "scored":].filter(regex="^(?!learning_rate|value_offered|.*log_lik)")
    broken = ~np.isfinite(latents) & learned.to_numpy()[:, None]
    broken["the response's probability"] = trials["scored"] & ~np.isfinite(trials["log_likelihood"])
    if not broken.any(axis=None):
        return True, f"on {len(trials)} trials"
    row = broken.any(axis=1).idxmax()
    return False, (
        f"{', '.join(broken.columns[broken.loc[row]])}: NaN or infinite on trial "
        f"{data['trial'][row]}. "
        "Look for a division by zero, the log or root of a negative number, or an empty cell."
    )


def _sums_to_one(case: _Case) -> Verdict:
    worst = max((each.sum() for each in case.distributions), key=lambda total: abs(total - 1))
    return bool(abs(worst - 1) < 1e-5), f"the worst sum is {worst:.7f}"


def _frequencies_match(case: _Case) -> Verdict:
    gaps = []
    for (observation, row), probabilities in zip(case.probes, case.distributions, strict=True):
        study, values = case.copies(row, REPEATS)
        simulated = simulate_study(study, case.model, values, seed=case.seed)
        drawn = simulated.data.loc[_last_rows(simulated, REPEATS), observation.column].to_numpy()
        possible = observation.possible(case.study, row)
        if possible.dtype.kind == "f":
            nearest = abs(study.scale.wrap(drawn[:, None] - possible)).argmin(axis=1)
        else:
            nearest = pd.Index(possible).get_indexer(drawn)
        shares = np.bincount(nearest, minlength=len(possible)) / REPEATS
        gaps.append(abs(np.cumsum(shares - probabilities)).max())
    # Chance passes this once in 100,000 (the Dvoretzky-Kiefer-Wolfowitz inequality).
    allowed = np.sqrt(np.log(2 / 1e-5) / (2 * REPEATS))
    return bool(
        max(gaps) < allowed
    ), f"cumulative shares differ by {max(gaps):.3f}; chance allows {allowed:.3f}"


def _gradients_match(case: _Case) -> Verdict:
    sequences, step = prepare(case.study, case.model), 1e-7
    errors: dict[str, list[float]] = {}
    for batch in batches(sequences, np.arange(len(sequences.units)), sequences.free(), 1):
        if not batch.free:
            continue
        size = len(batch.free)
        centre = batch.axes.position(case.values.loc[batch.unit_ids, list(batch.free)].to_numpy())
        points = centre[:, None] + step * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
        unit_of_run = np.arange(len(centre)).repeat(points.shape[1])
        log_posteriors, gradients, _ = batch.likelihood(np.float64)(
            unit_of_run, points.reshape(-1, size)
        )
        _, above, below = np.split(log_posteriors.reshape(points.shape[:2]), [1, 1 + size], axis=1)
        differences = (above - below) / (2 * step)
        relative = abs(gradients[:: points.shape[1]] - differences) / (1 + abs(differences))
        for name, column in zip(batch.free, np.nan_to_num(relative, nan=np.inf).T, strict=True):
            errors.setdefault(name, []).extend(column)
    if wrong := [name for name, each in errors.items() if max(each) > 1e-3]:
        return False, (
            f"not for {', '.join(wrong)}. Look for a root at zero, or a NaN in the unused branch "
            "of a jnp.where."
        )
    return True, f"for {len(errors)} parameters"


def _causal(case: _Case) -> Verdict:
    data, scale = case.study.data, case.study.scale
    sessions = data.groupby(_SESSION, sort=False)
    later = sessions.cumcount() >= sessions["trial"].transform("size") // 2
    other = simulate_study(case.study, case.model, case.values, seed=case.seed + 1).data
    other["outcome"] = 2 * scale.middle - data["outcome"]
    columns = ["outcome", *(response.observation.column for response in case.model.responses)]
    mirrored = {name: data[name].mask(later, other[name]) for name in columns}
    changed = latent_variables(
        replace(case.study, data=data.assign(**mirrored)), case.model, case.values
    )
    first = later & ~later.shift(fill_value=False)
    unseen = replace(case.study, data=data.assign(outcome=mirrored["outcome"]))
    with_other, with_own = (
        case.scores(trials, case.model.response.observation)[first]
        for trials in (latent_variables(unseen, case.model, case.values), case.trials)
    )
    if not with_other.equals(with_own):
        return False, (
            "a response depends on its own trial's outcome, which came after it. Keep the last "
            "outcome in the learner's state, and read it from there."
        )
    # Centring over a whole session only renames a response's intercept. What it reads is compared.
    centred = [each.observation.column for each in case.model.responses if each.centred]
    renamed = [f"{column}_log_likelihood" for column in centred] + ["log_likelihood"] * len(centred)
    one, other = (trials[~later].drop(columns=renamed) for trials in (changed, case.trials))
    return one.equals(other), "after changing each session's second half"


def _unit_free(case: _Case) -> Verdict:
    old = case.study.scale
    new = old.stretched(-3.0, 7 * old.width - 3)
    values = {
        name: parameter.convert(case.values.get(name, parameter.fixed), old, new)
        for name, parameter in case.model.parameters_in(case.study).items()
        if name in case.values or parameter.fixed is not None
    }
    plain = replace(case.model, changes={})  # whose bounds would be in the old units
    scores = latent_variables(rescaled(case.study, new), plain, case.values.assign(**values))
    gap = (
        (scores["log_likelihood"] - case.trials["log_likelihood"])[scores["scored"]]
        .abs()
        .max(skipna=False)
    )
    if gap < 1e-6:
        return True, "on a scale seven times as wide"
    return False, (
        f"a trial's log-likelihood changes by {gap:.2g} on a scale seven times as wide. Give a "
        'parameter in the data\'s units unit="distance", and write a constant as a share of '
        "trial.scale.width."
    )


_LAWS = {
    "probabilities sum to one": _sums_to_one,
    "simulated frequencies match them": _frequencies_match,
    "gradients match finite differences": _gradients_match,
    "a later trial cannot change an earlier one": _causal,
    "units do not matter": _unit_free,
}
