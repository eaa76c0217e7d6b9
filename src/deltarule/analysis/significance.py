"""Two-sided tests on plain samples, each with its effect size and that one's 95% interval.

Missing values are dropped. A test that the sample cannot support, because it is too small or does
not vary, has NaN for its statistic and p.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
lazy from scipy import optimize, stats

from deltarule.streams import stream

ALPHA = 0.05
"""A corrected p below this counts as a finding."""

TAIL = 0.025
Z = float(special.ndtri(1 - TAIL))

# Past these sizes the normal approximation is as good as the exact distribution, and far quicker.
EXACT_SIGNED_RANKS = 50
EXACT_RANK_SUMS = 200
# Below these, ties call for a permutation test. If all but one person sit at a bound, and that one
# is a group, the normal approximation gives p < 0.000001, though the chance is one in n.
SMALL_GROUP = 8
FEW_DIFFERENCES = 14
SHUFFLES = 9999
MOST_SHUFFLED_VALUES = 10_000_000

Effect = tuple[str, float, float, float]
"""Its name, size and limits."""


class Result(NamedTuple):
    """`df` is the residual degrees of freedom, or for Kruskal-Wallis those of its chi-square."""

    test: str
    n: int
    statistic: float = np.nan
    df: float = np.nan
    p: float = np.nan
    effect: str = ""
    effect_size: float = np.nan
    effect_low: float = np.nan
    effect_high: float = np.nan


def kruskal_wallis(*samples: ArrayLike) -> Result:
    """H, with epsilon squared: the share of the ranks' variance that lies between groups."""
    groups, n = _present(samples)
    if not _comparable(groups):
        return Result("Kruskal-Wallis", n)
    h, p = stats.kruskal(*groups)
    effect = variance_explained("epsilon squared", h / (n - 1), n, len(groups))
    return Result("Kruskal-Wallis", n, h, len(groups) - 1, _permuted(groups) or p, *effect)


def mann_whitney(first: ArrayLike, second: ArrayLike) -> Result:
    """The first sample's U. The effect is positive when the first tends to be larger.

    >>> result = mann_whitney([3, 5, 6], [1, 2, 4])
    >>> print(result.statistic, round(result.p, 3), round(result.effect_size, 3))
    8.0 0.2 0.778
    """
    groups, n = _present([first, second])
    if not _comparable(groups):
        return Result("Mann-Whitney", n)
    u, p = stats.mannwhitneyu(*groups, method="auto" if n <= EXACT_RANK_SUMS else "asymptotic")
    effect = rank_biserial(u, *map(len, groups))
    return Result("Mann-Whitney", n, u, np.nan, _permuted(groups) or p, *effect)


def wilcoxon(differences: ArrayLike, *, exact: bool = True) -> Result:
    """The smaller signed-rank sum W, with zeros left out.

    If `exact`, so is p for up to 50 differences, or 13 with ties. Else it is approximate.
    """
    values = _finite(differences)
    changes = values[values != 0]
    if len(values) < 2 or not len(changes):
        return Result("Wilcoxon", len(values))
    ranks = stats.rankdata(np.abs(changes))
    tabulated = exact and len(np.unique(ranks)) == len(ranks) <= EXACT_SIGNED_RANKS
    w, p = stats.wilcoxon(changes, method="exact" if tabulated else "asymptotic")
    if exact and not tabulated and len(ranks) < FEW_DIFFERENCES:
        signed = [ranks * np.sign(changes)]
        p = stats.permutation_test(signed, np.sum, permutation_type="samples").pvalue
    effect = paired_rank_biserial(ranks[changes > 0].sum(), len(ranks))
    return Result("Wilcoxon", len(values), w, np.nan, p, *effect)


def anova(*samples: ArrayLike) -> Result:
    """One-way F, with eta squared."""
    groups, n = _present(samples)
    if not _comparable(groups) or not any(map(np.ptp, groups)):
        return Result("ANOVA", n)
    f, p = stats.f_oneway(*groups)
    if f < 0:  # equal means, and rounding
        f, p = 0.0, 1.0
    between, within = len(groups) - 1, n - len(groups)
    share = f * between / (f * between + within)
    effect = variance_explained("eta squared", share, n, len(groups))
    return Result("ANOVA", n, f, within, p, *effect)


def two_sample_t(first: ArrayLike, second: ArrayLike, *, pooled_sd: bool = True) -> Result:
    """Student's t. Without `pooled_sd`, d weighs both samples' variances equally."""
    groups, n = _present([first, second])
    if not _comparable(groups) or not any(map(np.ptp, groups)):
        return Result("t", n)
    moments = np.array([(each.mean(), each.std(ddof=len(each) > 1), len(each)) for each in groups])
    t, p = stats.ttest_ind_from_stats(*moments.flat)  # ttest_ind warns if one sample is constant
    means, sds, sizes = moments.T
    d = (means[0] - means[1]) / np.sqrt(
        np.average(sds**2, weights=sizes - 1 if pooled_sd else None)
    )
    return Result("t", n, t, n - 2, p, *cohens_d(d, *sizes))


def one_sample_t(values: ArrayLike) -> Result:
    """The mean against zero. For a paired test pass the differences."""
    sample = _finite(values)
    n = len(sample)
    if n < 2 or not np.ptp(sample):
        return Result("one-sample t", n)
    t, p = stats.ttest_1samp(sample, 0)
    return Result("one-sample t", n, t, n - 1, p, *cohens_d(t / np.sqrt(n), n))


def correlation(x: ArrayLike, y: ArrayLike, *, ranks: bool = False) -> Result:
    """Pearson's r, or with `ranks` Spearman's. The statistic is r itself."""
    pairs = np.array([x, y], float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    name, n = "Spearman" if ranks else "Pearson", pairs.shape[1]
    if n < 3 or not np.ptp(pairs, axis=1).all():
        return Result(name, n)
    r, p = (stats.spearmanr if ranks else stats.pearsonr)(*pairs)
    return Result(name, n, r, n - 2, p, *fisher_interval(f"{name} r", r, n - 2))


def holm(p: ArrayLike) -> np.ndarray:
    """Holm's (1979) step-down correction. NaN is no test, and does not count.

    >>> holm([0.04, 0.01, np.nan]).tolist()
    [0.04, 0.02, nan]
    """
    # statsmodels collects garbage on each call, which takes 85 ms for each family of tests.
    raw = np.asarray(p, float)
    order = np.argsort(raw)[: np.isfinite(raw).sum()]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _permuted(groups: list[np.ndarray]) -> float | None:
    """The permutation test's p, if the samples need one. It depends on them alone."""
    groups = sorted(map(np.sort, groups), key=len)
    values = np.concatenate(groups)
    if len(groups[0]) >= SMALL_GROUP or len(np.unique(values)) == len(values):
        return None
    ranks = stats.rankdata(values) - (len(values) + 1) / 2
    sizes = np.array([len(group) for group in groups])

    def spread(dealt: np.ndarray, axis: int) -> np.ndarray:
        return (np.add.reduceat(dealt, sizes.cumsum() - sizes, axis) ** 2 / sizes).sum(axis)

    return stats.permutation_test(
        [ranks],
        spread,
        permutation_type="pairings",  # as separate samples, a group of one would be refused
        n_resamples=int(np.clip(MOST_SHUFFLED_VALUES // len(ranks), 199, SHUFFLES)),
        alternative="greater",
        rng=stream(0, "shuffles"),
    ).pvalue


def _finite(values: ArrayLike) -> np.ndarray:
    sample = np.asarray(values, float)
    return sample[np.isfinite(sample)]


def _present(samples: Iterable[ArrayLike]) -> tuple[list[np.ndarray], int]:
    groups = [sample for sample in map(_finite, samples) if len(sample)]
    return groups, sum(map(len, groups))


def _comparable(groups: list[np.ndarray]) -> bool:
    return 2 <= len(groups) < sum(map(len, groups)) and np.ptp(np.concatenate(groups)) > 0


def rank_biserial(u: float, n_first: int, n_second: int) -> Effect:
    """P(first > second) - P(first < second), with Newcombe's (2006) score interval, method 5."""
    pairs, others = n_first * n_second, (n_first + n_second) / 2 - 1
    return _score_interval(u / pairs, lambda share: (1 + others * _overlap(share)) / pairs)


def paired_rank_biserial(positive_rank_sum: float, n: int) -> Effect:
    """The share of the rank sum that is positive minus the share that is negative.

    The interval is Newcombe's with the signed-rank statistic's own variance at no effect.
    """
    share = positive_rank_sum / (n * (n + 1) / 2)
    return _score_interval(share, lambda share: _overlap(share) * (2 * n + 1) / (n * (n + 1)))


def _overlap(share: float) -> float:
    """Hanley and McNeil's (1982) covariance of two comparisons that share an observation."""
    return (1 - share) / (2 - share) + share / (1 + share)


def _score_interval(observed: float, variance_factor: Callable[[float], float]) -> Effect:
    def excess(share: float) -> float:
        return abs(observed - share) - Z * np.sqrt(share * (1 - share) * variance_factor(share))

    inside = np.clip(observed, 1e-12, 1 - 1e-12)  # 0 and 1 are roots of their own
    low = optimize.brentq(excess, 0, inside) if observed > 0 else 0
    high = optimize.brentq(excess, inside, 1) if observed < 1 else 1
    return "rank-biserial r", 2 * observed - 1, 2 * low - 1, 2 * high - 1


def variance_explained(name: str, share: float, n: int, n_groups: int) -> Effect:
    """The share of variance between groups, with the interval from the noncentral F.

    The sample share is biased upward, so the interval is widened to hold it where need be.
    """
    between, within = n_groups - 1, n - n_groups
    if share > 1 - 1e-6:
        return name, share, np.nan, np.nan
    f = share / between / ((1 - share) / within)

    def limit(probability: float) -> float:
        def excess(candidate: float) -> float:
            noncentrality = n * candidate / (1 - candidate)
            # Far in the tail the library gives NaN for what is zero.
            return np.nan_to_num(special.ncfdtr(between, within, noncentrality, f)) - probability

        return optimize.brentq(excess, 0, 1 - (1 - share) / 100) if excess(0) > 0 else 0.0

    return name, share, limit(1 - TAIL), max(limit(TAIL), share)


def cohens_d(d: float, *sizes: int) -> Effect:
    """The d of one or two samples, with Hedges and Olkin's (1985) large-sample interval."""
    error = np.sqrt(sum(1 / n for n in sizes) + d**2 / (2 * (sum(sizes) - len(sizes))))
    return "Cohen's d", d, d - Z * error, d + Z * error


def fisher_interval(name: str, r: float, df: int) -> Effect:
    """A correlation whose t test has `df` degrees of freedom, with Fisher's interval."""
    if df < 2 or abs(r) >= 1:
        return name, r, np.nan, np.nan
    low, high = np.tanh(np.arctanh(r) + np.array([-Z, Z]) / np.sqrt(df - 1))
    return name, r, low, high
