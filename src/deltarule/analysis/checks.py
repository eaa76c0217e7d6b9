"""Predictive checks: what people did, beside what a model does on the same trials."""

from collections import ChainMap
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deltarule.analysis.measures import compute_measures
from deltarule.inference.simulation import simulator
from deltarule.models import Model
from deltarule.options import REPEATS
from deltarule.paradigms import Curve, paradigm_of
from deltarule.paradigms.paradigm import CURVES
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
    edges = _edges(study)
    points = _binned(study, edges)
    edges = {curve: edges[curve] for curve in points}
    measures, binned, simulate = [], [], simulator(study, model, values)
    for repeat in range(repeats):
        simulated = simulate(seed, f"check {repeat}")
        measures.append(_measures(simulated))
        binned.append(_binned(simulated, edges))

    checks = _compare(*_align(_measures(study), measures), ["measure", "condition"])
    inside = checks["observed"].between(checks["low"], checks["high"])
    checks["verdict"] = np.select(
        [inside, checks["misfit"].abs() <= NEAR], ["inside", "near"], "fails"
    )
    checks["z"] = checks.pop("z")  # last, so that the earlier columns keep their places
    tables = {"checks": checks}

    for curve, observed in points.items():
        simulations = [each.get(curve, observed[:0])["y"] for each in binned]
        rows = _compare(*_align(observed["y"], simulations), ["bin"]).drop(columns=["misfit", "z"])
        tables[curve.table] = pd.concat([tables.get(curve.table), _along(curve, rows, observed)])

    for table in tables.values():
        table.insert(1, "model", model.name)
    return {name: _in_group_order(table, study) for name, table in tables.items()}


def observed_curves(study: Study) -> pd.DataFrame | None:
    """The table `curves` without any model: the mean of people's means, by group and for all."""
    edges = {curve: each for curve, each in _edges(study).items() if curve.table == CURVES}
    parts = []
    for curve, observed in _binned(study, edges).items():
        people = observed["y"].groupby(["group", "participant", "bin"]).mean().reset_index()
        means = _with_everyone(people).groupby(["group", "bin"])["y"].agg(n="size", observed="mean")
        parts.append(_along(curve, means.reset_index(), observed))
    return _in_group_order(pd.concat(parts), study) if parts else None


def _edges(study: Study) -> dict[Curve, np.ndarray | None]:
    return {curve: curve.edges and curve.edges(study) for curve in paradigm_of(study).curves}


def _along(curve: Curve, rows: pd.DataFrame, observed: pd.DataFrame) -> pd.DataFrame:
    """The rows with their place on the curve, and not their bin."""
    x = "x" if curve.table == CURVES else curve.x
    rows.insert(1, x, rows.pop("bin").map(observed["x"].groupby("bin").mean()))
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


def _measures(study: Study) -> pd.Series:
    keys = ["group", "participant", "session", "measure", "condition"]
    return compute_measures(study, simulated_only=True).set_index(keys)["value"]


def _binned(study: Study, edges: dict[Curve, np.ndarray | None]) -> dict[Curve, pd.DataFrame]:
    """For each of these curves that the study has, each session's mean `x` and `y` in each bin."""
    known: ChainMap[str, Any] = ChainMap({**paradigm_of(study).variables(study)}, study.data)
    people, binned = study.data[["group", "participant", "session"]], {}
    for curve, between in edges.items():
        own = known.new_child({**curve.variables(study)})
        weight = own[curve.weight] if curve.weight else 1.0
        table = people.assign(x=own[curve.x], y=own[curve.y] * weight, weight=weight)
        table = table.dropna(subset=["x", "y"])
        if len(table):
            table["bin"] = table["x"] if between is None else np.searchsorted(between, table["x"])
            means = table.groupby([*people, "bin"], sort=False).mean()
            binned[curve] = means.assign(y=means["y"] / means["weight"])
    return binned


def _align(observed: pd.Series, repeats: list[pd.Series]) -> tuple[pd.Series, pd.DataFrame]:
    """The rows that were both observed and simulated, with a column a repeat."""
    observed = observed.dropna()
    repeated = pd.concat([each.reindex(observed.index) for each in repeats], axis=1)
    both = repeated.count(axis=1) > 1
    return observed[both], repeated[both]


def _compare(observed: pd.Series, repeated: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Group means, with the interval in which a new simulation's mean should fall.

    People are simulated independently, so the variance of a group's mean follows from each
    person's own. That needs far fewer repeats than quantiles of the mean would.
    """
    count = repeated.count(axis=1)
    sessions = pd.DataFrame(
        {
            "observed": observed,
            "simulated": repeated.mean(axis=1),
            "variance": repeated.var(axis=1) * (1 + 1 / count),
            "freedom": count - 1,
        }
    )
    of_person = sessions.groupby(["group", "participant", *keys], sort=False)
    people = of_person.mean()
    people["variance"] /= of_person.size()
    people = people.assign(weight=people["variance"] ** 2 / people["freedom"]).reset_index()
    groups = _with_everyone(people).groupby(["group", *keys], sort=False)
    table = groups.agg(
        n=("observed", "size"),
        observed=("observed", "mean"),
        simulated=("simulated", "mean"),
        spread=("observed", "std"),
        variance=("variance", "sum"),
        weight=("weight", "sum"),
    )
    variance, spread = table.pop("variance"), table.pop("spread")
    freedom = (variance**2 / table.pop("weight")).fillna(1)  # Welch-Satterthwaite
    predictive_sd = np.sqrt(variance) / table["n"]
    reach, miss = stdtrit(freedom, 0.975) * predictive_sd, table["simulated"] - table["observed"]
    return table.assign(
        low=table["simulated"] - reach,
        high=table["simulated"] + reach,
        misfit=miss / spread.where(spread > 0),
        z=miss / predictive_sd.where(predictive_sd > 0),
    ).reset_index()
