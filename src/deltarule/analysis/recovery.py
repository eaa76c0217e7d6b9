"""Whether parameters and models can be told from data like a study's own."""

from itertools import combinations

import numpy as np
import pandas as pd

from deltarule.analysis.group_tests import contrasts_in
from deltarule.inference.draws import FEWEST_ESTIMATES
from deltarule.inference.spread import SPREAD_ALPHA
from deltarule.paradigms.strata import Strata
from deltarule.study import UNIT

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
    true, estimate, low, high = points[["true", "estimate", "low", "high"]].to_numpy(float).T
    rows = Strata.of_alike(points, ["model", "parameter"])
    # A difference between conditions or sessions is none between people.
    conditions = Strata.of_alike(points, ["model", "parameter", "session", "condition"])
    pair = conditions.centred([true, estimate])
    pair[:, np.isnan(true)] = np.nan
    ranks = pd.DataFrame(pair.T).groupby(rows.of_row).rank().to_numpy().T
    correlation = _correlation(rows, pair)
    return rows.labels.assign(
        n=np.bincount(rows.of_row),
        true_sd=np.nan_to_num(rows.sd(pair[0])),
        correlation=correlation,
        rank_correlation=_correlation(rows, ranks),
        bias=rows.mean(estimate - true),
        rmse=np.sqrt(rows.mean((estimate - true) ** 2)),
        coverage=rows.mean((low <= true) & (true <= high)),
        recovers=correlation >= LEAST_CORRELATION,
    )


def _correlation(strata: Strata, pair: np.ndarray) -> np.ndarray:
    x, y = strata.centred(pair)
    xy, xx, yy = strata.total([x * y, x * x, y * y])
    return (xy / np.sqrt(np.where(xx * yy > 0, xx * yy, np.nan))).clip(-1, 1)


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
