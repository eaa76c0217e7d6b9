"""Power: how often whole simulated studies, fitted and tested, find an effect."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from deltarule.analysis import significance
from deltarule.analysis.agents import keep_participants
from deltarule.analysis.estimator import Estimator, usable
from deltarule.analysis.factor_tests import FACTOR, factor_tests
from deltarule.analysis.plan import GROUPS, Plan
from deltarule.analysis.robust import slope_test
from deltarule.inference import Fit, simulate_study
from deltarule.inference.factorial import units_of
from deltarule.streams import stream
from deltarule.study import ALL, UNIT, Study
from deltarule.study.design import compared_levels, term_name

logger = logging.getLogger("deltarule")

ROWS_AT_ONCE = 1_000_000


def estimate_power(
    plan: Plan, estimator: Estimator, sizes: Sequence[int], trials: Sequence[int], studies: int
) -> dict[str, pd.DataFrame]:
    """The tables `power`, `power_studies` (a row a simulated study) and `power_population`.

    Each study is simulated at the largest size, and a smaller one is its first participants.
    """
    seed, rows, drawn = estimator.engine.seed, [], []
    runs = max(sizes) * len(plan.groups) * math.prod(map(len, plan.factors.values()))
    for length in trials:
        at_once = max(1, ROWS_AT_ONCE // (runs * length))
        for first in range(1, studies + 1, at_once):
            last = min(first + at_once - 1, studies)
            logger.info("%d trials: studies %d to %d of %d", length, first, last, studies)
            people = pd.concat(_recruit(plan, n, max(sizes), seed) for n in range(first, last + 1))
            study, units, values = _simulate(plan, people, length, seed)
            found = _run_studies(plan, estimator, study, units, sizes)
            rows += [{"trials": length} | row for row in found]
            if length == trials[0]:
                drawn.append(values.select_dtypes("number"))
    outcomes = pd.DataFrame(rows).sort_values(["trials", "participants", "study"])
    population = pd.concat(drawn).dropna(axis=1, how="all").agg(["mean", "std", "min", "max"]).T
    population = population.set_axis(["mean", "sd", "low", "high"], axis=1)
    return {
        "power": _summarise(outcomes, plan.alpha),
        "power_studies": outcomes.reset_index(drop=True),
        "power_population": population.reset_index(names="parameter"),
    }


def _recruit(plan: Plan, study: int, n: int, seed: int) -> pd.DataFrame:
    """A study's people. `x` is 0 where the mean is the effect's first value, 1 at its second."""
    groups = np.repeat(plan.groups, n)
    x = stream(seed, study, "ages").random(n) if plan.ages else 1.0 * (groups == GROUPS[1])
    places = np.arange(len(groups)) % n + 1
    labels = [f"{study}-{group}{place}" for group, place in zip(groups, places, strict=True)]
    return pd.DataFrame(
        {"group": groups, "x": x, "study": study, "place": places, "participant": labels}
    )


def _simulate(
    plan: Plan, people: pd.DataFrame, trials: int, seed: int
) -> tuple[Study, pd.DataFrame, pd.DataFrame]:
    """The study, what is known of each unit, and all the values that were drawn."""
    design = plan.design(list(people["participant"]), list(people["group"]), trials, seed)
    design = replace(design, covariates=("age",) if plan.ages else (), groups=GROUPS)
    if plan.ages:
        ages = pd.Series(np.interp(people["x"], [0, 1], plan.ages), people["participant"])
        design = replace(design, data=design.data.assign(age=design.data["participant"].map(ages)))
    units = units_of(design)[list(dict.fromkeys([*UNIT, *plan.factors]))].merge(people, how="left")
    units = _with_effect(plan, units)
    values = plan.draw(design, np.interp(units["x"], [0, 1], plan.effect), seed)
    study = simulate_study(design, plan.model, values, seed=seed, purpose="power")
    return study, units.assign(true=values[plan.parameter].to_numpy()), values


def _with_effect(plan: Plan, units: pd.DataFrame) -> pd.DataFrame:
    """With each unit's `x`, and the `contrast` on which a slope is the size of the effect."""
    if not plan.factors:
        return units.assign(contrast=units["x"])
    places = np.array(
        [pd.Index(own).get_indexer(units[name]) / (len(own) - 1) for name, own in plan.term.items()]
    )
    return units.assign(x=places.prod(axis=0), contrast=(places - 0.5).prod(axis=0))


def _run_studies(
    plan: Plan, estimator: Estimator, simulated: Study, people: pd.DataFrame, sizes: Sequence[int]
) -> Iterator[dict[str, float]]:
    # Individual fits do not depend on the sample, so one fit of everyone serves every study.
    if not estimator.hierarchical:
        fit = estimator.fit(simulated, plan.model, intervals=False)
        people = _with_estimates(people, fit, plan.parameter)
    for (number, recruited), size in product(people.groupby("study"), sizes):
        sample = recruited[recruited["place"] <= size]
        if estimator.hierarchical:
            fit = estimator.fit(keep_participants(simulated, sample["participant"]), plan.model)
            sample = _with_estimates(sample, fit, plan.parameter)
            p, effect = _population_effect(plan, fit)
        else:
            p, effect = _test(plan, sample), _slope(sample["contrast"], sample["estimate"])
        yield {
            "participants": size,
            "study": number,
            "p": p,
            "true_sd": (sample["true"] - np.interp(sample["x"], [0, 1], plan.effect)).std(),
            "true_effect": _slope(sample["contrast"], sample["true"]),
            "recovered_effect": effect,
            "correlation": _correlation(sample["true"], sample["estimate"]),
        }


def _with_estimates(people: pd.DataFrame, fit: Fit, parameter: str) -> pd.DataFrame:
    estimates = fit.parameters.loc[fit.parameters["parameter"] == parameter, [*UNIT, "estimate"]]
    return people.merge(estimates, how="left", on=UNIT).astype({"estimate": float})


def _test(plan: Plan, sample: pd.DataFrame) -> float:
    if plan.factors:
        tests = factor_tests(sample["estimate"], sample[list(plan.factors)], sample, plan.groups)
        wanted = FACTOR, term_name(plan.term), ALL
        found = (
            row["p"] for row in tests if (row["question"], row["term"], row["groups"]) == wanted
        )
        return next(found, np.nan)
    if plan.ages:
        return slope_test(sample["estimate"], sample["x"]).p
    test = significance.two_sample_t if plan.parametric else significance.mann_whitney
    estimates, groups = sample["estimate"].to_numpy(), sample["group"].to_numpy()
    return test(*(estimates[groups == group] for group in GROUPS)).p


def _population_effect(plan: Plan, fit: Fit) -> tuple[float, float]:
    """The p value, and the change from the effect's first mean to its second."""
    if not usable(fit) or fit.population is None:
        return np.nan, np.nan
    terms = fit.population[fit.population["parameter"] == plan.parameter].set_index("term")
    if plan.factors:
        row = terms[terms["p"].notna() & (terms["factor"] == term_name(plan.term))].iloc[0]
        return row["p"], row["estimate"] * math.prod(map(_sign, plan.term.values()))
    if plan.ages:
        return terms.at["age", "p"], terms.at["age", "estimate"] * (plan.ages[1] - plan.ages[0])
    return terms.at["A - B", "p"], -terms.at["A - B", "estimate"]


def _sign(levels: Sequence[str]) -> int:
    """Whether the population's table takes the first of two levels from the second."""
    return 1 if compared_levels(levels) == [(levels[1], levels[0])] else -1


def _slope(x: pd.Series, y: pd.Series) -> float:
    (xx, xy), _ = _products(x, y)
    return xy / xx if xx else np.nan


def _correlation(x: pd.Series, y: pd.Series) -> float:
    (xx, xy), (_, yy) = _products(x, y)
    return xy / np.sqrt(xx * yy) if xx * yy else np.nan


def _products(x: pd.Series, y: pd.Series) -> np.ndarray:
    """The summed squares and products of the complete pairs' distances from their means."""
    pairs = np.array([x, y], float)
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    pairs = pairs - pairs[:, :1]  # so that a constant is exactly 0
    pairs -= pairs.sum(axis=1, keepdims=True) / max(pairs.shape[1], 1)
    return pairs @ pairs.T


def _summarise(outcomes: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """A study whose test could not be made found nothing, and stays in the denominator."""
    rows = []
    for (trials, size), cell in outcomes.groupby(["trials", "participants"]):
        found = int((cell["p"] < alpha).sum())
        low, high = binomtest(found, len(cell)).proportion_ci(method="wilson")
        rows.append(
            {"participants": size, "trials": trials, "power": found / len(cell)}
            | {"low": low, "high": high, "studies": len(cell), "untested": cell["p"].isna().sum()}
            | cell[["true_sd", "true_effect", "recovered_effect", "correlation"]].mean().to_dict()
        )
    return pd.DataFrame(rows)
