"""Predictive checks: what people did, beside what a model does on the same trials."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deltarule.analysis.bins import Bins, bins_of, means_in_bins
from deltarule.analysis.measures import measures_by_strata
from deltarule.inference.simulation import simulator
from deltarule.models import Model
from deltarule.options import REPEATS
from deltarule.paradigms import Curve, Measure, paradigm_of
from deltarule.paradigms.paradigm import CURVES
from deltarule.paradigms.strata import Strata
from deltarule.study import ALL, Study

NEAR = 0.5
"""The verdict sorts misses by size: `near` up to this many SDs between participants, or `fails`."""
RULE = (
    "A check was a miss if the observed group mean lay outside the 95% interval of simulated "
    "means, which holds simulation noise alone. We give its size in predictive SDs (the SD of a "
    "simulated mean) and in between-participant SDs."
)


def predictive_check(
    study: Study, model: Model, values: pd.DataFrame, *, seed: int, repeats: int = REPEATS
) -> dict[str, pd.DataFrame]:
    """The table `checks` and those of the curves, from `repeats` simulations of everyone."""
    if "confidence" not in (response.observation.column for response in model.responses):
        # A simulation would only replay the recorded ratings, which checks nothing.
        study = replace(study, scale=replace(study.scale, confidence=None))
    study = study.repeater()({})
    bins, simulate = bins_of(study, paradigm_of(study).curves), simulator(study, model, values)
    measures, means = [], []
    for repeat in range(repeats):
        simulated = simulate(seed, f"check {repeat}")
        measures.append(_measures(simulated))
        means.append(means_in_bins(simulated, bins))

    repeated = pd.DataFrame(np.transpose(measures), _measure_keys(simulated))
    observed = pd.Series(_measures(study), _measure_keys(study))
    checks = _compare(observed, repeated, ["measure", "condition"])
    inside = checks["observed"].between(checks["low"], checks["high"])
    checks["verdict"] = np.select(
        [inside, checks["misfit"].abs() <= NEAR], ["inside", "near"], "fails"
    )
    checks["z"] = checks.pop("z")  # last, so that the earlier columns keep their places
    tables = {"checks": checks}

    for curve, own in means_in_bins(study, bins).items():
        repeated = pd.DataFrame(
            np.transpose([each[curve].ravel() for each in means]), bins[curve].keys(simulated)
        )
        rows = _compare(pd.Series(own.ravel(), bins[curve].keys(study)), repeated, ["bin"])
        rows = _along(curve, rows.drop(columns=["misfit", "z"]), bins[curve])
        tables[curve.table] = pd.concat([tables.get(curve.table), rows])

    for table in tables.values():
        table.insert(1, "model", model.name)
    return {name: _in_group_order(table, study) for name, table in tables.items()}


def observed_curves(study: Study) -> pd.DataFrame | None:
    """The table `curves` without any model: the mean of people's means, by group and for all."""
    bins, parts = bins_of(study, [c for c in paradigm_of(study).curves if c.table == CURVES]), []
    for curve, own in means_in_bins(study, bins).items():
        observed = pd.Series(own.ravel(), bins[curve].keys(study), name="y").dropna()
        people = observed.groupby(["group", "participant", "bin"]).mean().reset_index()
        means = _with_everyone(people).groupby(["group", "bin"])["y"].agg(n="size", observed="mean")
        parts.append(_along(curve, means.reset_index(), bins[curve]))
    return _in_group_order(pd.concat(parts), study) if parts else None


def _along(curve: Curve, rows: pd.DataFrame, bins: Bins) -> pd.DataFrame:
    """The rows with their place on the curve, and not their bin."""
    x = "x" if curve.table == CURVES else curve.x
    rows.insert(1, x, bins.middles[rows.pop("bin")])
    if curve.table == CURVES:
        rows.insert(1, "curve", curve.name)
    return rows.sort_values(x)


def _in_group_order(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    order = {group: place for place, group in enumerate([*study.group_order, ALL])}
    return table.sort_values(
        "group", key=lambda groups: groups.map(order), kind="stable", ignore_index=True
    )


def _with_everyone(people: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([people[people["group"] != ALL], people.assign(group=ALL)])


def _checked(study: Study) -> list[tuple[Strata, list[Measure]]]:
    parts = study.by_design(_checked, lambda: measures_by_strata(study, simulated_only=True))
    return [(replace(strata, shared={}), some) for strata, some in parts]


def _measures(study: Study) -> np.ndarray:
    found = [each.compute(study, strata) for strata, some in _checked(study) for each in some]
    return np.concatenate(found)


def _measure_keys(study: Study) -> pd.MultiIndex:
    """What each of `_measures` is."""
    tables = [
        strata.table({each.name: np.zeros(len(strata.labels)) for each in some})
        for strata, some in _checked(study)
    ]
    return pd.MultiIndex.from_frame(pd.concat(tables).drop(columns="value"))


def _compare(observed: pd.Series, repeated: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Group means, with the interval in which a new simulation's mean should fall.

    People are simulated independently, so the variance of a group's mean follows from each
    person's own. That needs far fewer repeats than quantiles of the mean would.
    """
    draws = repeated.reindex(observed.index).to_numpy()
    count = (~np.isnan(draws)).sum(axis=1)
    both = observed.notna().to_numpy() & (count > 1)
    draws, count = draws[both], count[both]
    sessions = observed.index[both].to_frame(index=False)
    people = Strata.of_alike(sessions, ["group", "participant", *keys])
    seen, simulated, variance, freedom = people.mean(
        [
            observed.to_numpy()[both],
            np.nanmean(draws, axis=1),
            np.nanvar(draws, axis=1, ddof=1) * (1 + 1 / count),
            count - 1,
        ]
    )
    variance /= people.count(count)
    members = _with_everyone(people.labels)
    groups, person = Strata.of_alike(members, ["group", *keys]), members.index.to_numpy()
    n, spread = groups.count(person), groups.sd(seen[person])
    seen, simulated = groups.mean([seen[person], simulated[person]])
    variance, weight = groups.total([variance[person], (variance**2 / freedom)[person]])
    with np.errstate(invalid="ignore"):
        freedom = np.nan_to_num(variance**2 / weight, nan=1)  # Welch-Satterthwaite
    predictive_sd = np.sqrt(variance) / n
    reach, miss = stdtrit(freedom, 0.975) * predictive_sd, simulated - seen
    columns = {
        "n": n,
        "observed": seen,
        "simulated": simulated,
        "low": simulated - reach,
        "high": simulated + reach,
        "misfit": miss / np.where(spread > 0, spread, np.nan),
        "z": miss / np.where(predictive_sd > 0, predictive_sd, np.nan),
    }
    return pd.DataFrame({**groups.labels, **columns})
