"""Error rates of the group tests, coverage of their intervals, and a check of model selection.

python benchmarks/calibration_tests.py [STUDIES]
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from statsmodels.regression.linear_model import OLS

from deltarule.analysis import significance
from deltarule.analysis.comparison import select_model
from deltarule.analysis.group_tests import run_tests
from deltarule.analysis.reliability import retest_reliability
from deltarule.analysis.robust import robust_regression, slope_test
from deltarule.streams import stream
from deltarule.study import Study
from deltarule.study.scale import Scale

Generator = np.random.Generator
SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "normal": lambda z: z,
    "skewed": np.exp,
    "a third at a bound": lambda z: z.clip(min=-0.43),
}


def null_study(rng: Generator) -> pd.DataFrame:
    """The tests of 3 x 30 people seen twice, where no group, session or age has an effect."""
    people = pd.DataFrame({"participant": np.arange(90).astype(str), "age": rng.uniform(8, 80, 90)})
    people["group"] = np.repeat(["a", "b", "c"], 30)
    sessions = people.merge(pd.DataFrame({"session": ["1", "2"]}), how="cross")
    values = {
        name: shape((rng.normal(size=90).repeat(2) + rng.normal(size=180)) / np.sqrt(2))
        for name, shape in SHAPES.items()
    }
    long = sessions.assign(**values).melt(list(sessions), var_name="measure")
    study = Study(sessions, Scale(0, 1, 1), covariates=("age",))
    return run_tests(long.assign(condition="all"), study, family="null")


def false_positives(studies: int) -> pd.DataFrame:
    tests = pd.concat(null_study(stream(0, "null", i)).assign(study=i) for i in range(studies))
    tests = tests[tests["question"] != "pair of groups"]
    raw = (tests["p"] < 0.05).groupby([tests["family"], tests["measure"]]).mean().unstack()
    smallest = tests.groupby(["family", "study"])["p_adjusted"].min()
    return raw.assign(**{"any, after Holm": (smallest < 0.05).groupby("family").mean()})


def slope_rejections(studies: int) -> pd.DataFrame:
    """How often 30 people show a slope: with one leverage point more, none, or a true slope."""
    points = [(3, 3), (5, 5), (10, 1), (10, 3), (10, -10), (1000, 0), (1000, 1000)]
    rates = {}
    for n_groups in (1, 3):
        rng, groups = stream(0, "leverage", n_groups), np.arange(31) % n_groups
        found = []
        for _ in range(studies):
            x, y = rng.normal(size=(2, 30))
            cases = {f"point at {at}": np.c_[[x, y], at] for at in points}
            cases |= {name: np.array([x, shape(y)]) for name, shape in SHAPES.items()}
            cases["r = 0.5"] = np.array([x, y + x / np.sqrt(3)])
            p = {name: slope_test(b, a, groups[: len(a)]).p for name, (a, b) in cases.items()}
            p["r = 0.5, least squares"] = _least_squares_p(*cases["r = 0.5"], groups[:30])
            found.append(pd.Series(p) < 0.05)
        rates[n_groups] = pd.DataFrame(found).mean()
    return pd.DataFrame(rates)


def _least_squares_p(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> float:
    return OLS(y, np.c_[x, np.eye(groups.max() + 1)[groups]]).fit().pvalues[0]


def term_rejections(studies: int) -> pd.Series:
    """The same for each term of two groups' lines, where all are zero and one point is far out."""
    rng, groups = stream(0, "terms"), np.arange(31) % 2
    samples = (np.c_[rng.normal(size=(2, 30)), (10, 3)] for _ in range(studies))
    p = [robust_regression(y, x, groups, interaction=True)["p"] for x, y in samples]
    return (pd.DataFrame(p) < 0.05).mean()


def coverage(studies: int, shift: float, n: int) -> dict[str, float]:
    """How often intervals hold the true effect, for normal groups `shift` SDs apart."""
    rng = stream(0, "coverage", shift, n)
    groups = np.repeat([0, 1, 2], n)
    middle_rank = stats.norm.cdf(shift * (groups[::n, None] - groups[::n]) / np.sqrt(2)).mean(1)
    between = np.var(shift * groups)
    hits = []
    for _ in range(studies):
        x = rng.normal(size=3 * n)
        a, b, c = np.split(rng.normal(shift * groups), 3)
        results = [
            (significance.mann_whitney(b, a), 2 * stats.norm.cdf(shift / np.sqrt(2)) - 1),
            (significance.wilcoxon(b), 2 * stats.norm.cdf(shift * np.sqrt(2)) - 1),
            (significance.kruskal_wallis(a, b, c), 12 * middle_rank.var()),
            (significance.anova(a, b, c), between / (between + 1)),
            (significance.two_sample_t(b, a), shift),
            (significance.one_sample_t(b), shift),
            (slope_test(np.r_[a, b, c] + shift * x, x, groups), shift),
        ]
        hit = {r.test: r.effect_low <= true <= r.effect_high for r, true in results}
        values = rng.normal(size=(n, 2)) + shift * rng.normal(size=(n, 1))
        long = pd.DataFrame(values, columns=["1", "2"]).melt(var_name="session", ignore_index=False)
        long = long.assign(participant=long.index, group="all", measure="x", condition="all")
        row = retest_reliability(long)
        hits.append(hit | {"ICC": row["low"][0] <= shift**2 / (shift**2 + 1) <= row["high"][0]})
    return pd.DataFrame(hits).mean().to_dict()


def selection_errors(rng: Generator, n: int, k: int) -> dict[str, float]:
    """Against a direct maximisation of the free energy, and draws from its Dirichlet."""
    values = rng.normal(rng.normal(0, 0.7, k), 2, (n, k))

    def free_energy(counts: np.ndarray) -> float:
        log_frequency = special.digamma(counts) - special.digamma(counts.sum())
        fit = special.logsumexp(values + log_frequency, axis=1).sum()
        return fit + special.gammaln(k) + stats.dirichlet.entropy(counts)

    best = optimize.minimize(lambda x: -free_energy(np.exp(x)), np.ones(k), jac="3-point")
    risk = special.expit(special.logsumexp(values, axis=1, b=1 / k).sum() + best.fun)
    winners = rng.dirichlet(np.exp(best.x), 2_000_000).argmax(axis=1)
    protected = (1 - risk) * np.bincount(winners, minlength=k) / len(winners) + risk / k
    ours = select_model(pd.DataFrame(values))
    return {
        "omnibus risk": abs(ours["omnibus_risk"][0] - risk),
        "protected exceedance": (ours["protected_exceedance"] - protected).abs().max(),
    }


def main(studies: int = 1000) -> None:
    print(f"Share of {studies} studies without any effect in which p < 0.05")
    print(false_positives(studies).round(3).to_string(), end="\n\n")
    print("Share in which the slope on a covariate has p < 0.05, by the number of groups")
    print(slope_rejections(studies).round(3).to_string(), end="\n\n")
    print(term_rejections(studies).round(3).to_string(), end="\n\n")
    print("Coverage of 95% intervals, by shift in SDs and people a group")
    designs = [(0.3, 15), (1.0, 15), (0.3, 40), (1.0, 40)]
    covered = {design: coverage(studies, *design) for design in designs}
    print(pd.DataFrame(covered).round(3).to_string(), end="\n\n")
    cases = [(n, k) for n in (5, 20, 100) for k in (2, 3, 5, 8)]
    errors = [selection_errors(stream(0, "selection", *case), *case) for case in cases]
    print(f"Largest difference from an independent model selection, over {len(cases)} cases")
    print(pd.DataFrame(errors).max().to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
