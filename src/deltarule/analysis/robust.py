"""Regressions across participants that a few outliers cannot carry, however far out they lie."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
lazy from scipy import optimize, stats
lazy from statsmodels.robust.norms import TukeyBiweight
lazy from statsmodels.robust.robust_linear_model import RLM

from deltarule.analysis.significance import SHUFFLES, TAIL, Result, Z, fisher_interval
from deltarule.errors import InputError, unknown
from deltarule.streams import stream

METHOD = (
    "Covariates were tested by Theil-Sen regression, with Kendall's test and the interval that "
    "follows from it (Sen, 1968), comparing people only within their group (Hirsch et al., 1982)."
)
"""What a methods text says of `slope_test`."""

MOST_TIED = 0.2
"""With more people than this on one value, such as a bound, a median slope is pulled to zero."""

MOST_PAIRS_LISTED = 500_000
"""Past this a slope of a given rank is searched for, so that the cost does not grow as n²."""

FEW_UNTIED = 20
"""With fewer people off each variable's commonest value, a rank correlation's p is shuffled."""

RESAMPLES = 599

Sample = np.ndarray
"""One group's predictor and response, as two rows."""


def robust_regression(
    y: ArrayLike,
    x: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    interaction: bool = False,
    reference: str | None = None,
    tuning: float | None = None,
) -> pd.DataFrame:
    """The Theil-Sen regression of y on x, a row a term.

    The terms are `intercept` and `slope`; with `groups`, each group's offset from the `reference`
    (the first, unless named) as `group: G`; and with `interaction`, its slope's as `slope: G`.
    `slope` has Kendall's test. The others divide the estimate by its bootstrap standard error, and
    refer that to t on `df` degrees of freedom for `p`, or to the normal for `p_normal`.

    With `tuning` this is instead the plain M-estimate with Tukey's biweight of that constant, as
    many papers report it. One person who is extreme in x can carry that estimate.
    """
    response, design, samples = _design(y, x, groups, interaction, reference)
    if not _identified(design):
        raise InputError(
            f"{len(design)} participants cannot tell apart the terms {', '.join(design)}. "
            "Use fewer terms, or a predictor that varies within groups."
        )
    if tuning is not None:
        return _wald_tests(design, *_biweight(response, design, tuning))
    terms = _wald_tests(design, _lines(samples, interaction), _bootstrap(samples, interaction))
    slope = _Slopes(list(samples.values())[: 1 if interaction else None]).test()
    columns = ["statistic", "df", "p", "p_normal", "low", "high"]
    terms.loc["slope", columns] = [slope.statistic, slope.df, slope.p, slope.p, *slope[-2:]]
    return terms


def slope_test(y: ArrayLike, x: ArrayLike, groups: ArrayLike | None = None) -> Result:
    """Whether y changes with x, given the group.

    This is the Theil-Sen regression. Where its slope says little, with a handful of people or with
    many on the same values, it is the partial correlation of ranks.
    """
    response, design, samples = _design(y, x, groups, False, None)
    if not _identified(design) or not np.ptp(response):
        return Result("robust regression", len(design))
    slopes = _Slopes(list(samples.values()))
    piled = np.unique(response, return_counts=True)[1].max() > MOST_TIED * len(response)
    if piled or not slopes.can_show_a_slope:
        return _partial_rank_correlation(response, design)
    return slopes.test()


@dataclass(frozen=True)
class _Slopes:
    """The slopes between any two people of one group who differ in the predictor.

    Their median is the estimate. Kendall's score counts the rising pairs less the falling ones, so
    a person weighs the same in it wherever they lie. High-breakdown regressions such as MM lack
    that bound: they trust a far point whenever a line through it suits the others tolerably.
    """

    samples: Sequence[Sample]

    def test(self) -> Result:
        score, n = self.score(0), sum(sample.shape[1] for sample in self.samples)
        z = np.sign(score) * (abs(score) - 1) / self._score_sd if score else 0.0
        outside = int(np.ceil((self.count - self._critical_score) / 2))
        limits = (
            self.ranked(outside - 1, self.count - outside) if outside > 0 else [-np.inf, np.inf]
        )
        p = 2 * special.ndtr(-abs(z))
        return Result("robust regression", n, z, np.nan, p, "slope", self.median(), *limits)

    @property
    def can_show_a_slope(self) -> bool:
        """Whether the test can succeed, and level pairs cannot then hold the median at zero."""
        level = sum(_tied(y, 2) for _, y in self.samples) / 2
        return level < self._critical_score < self.count

    @cached_property
    def count(self) -> int:
        return round(sum(_untied_pairs(x) for x, _ in self.samples))

    def median(self) -> float:
        if not self.count:
            return np.nan
        return float(np.mean(self.ranked((self.count - 1) // 2, self.count // 2)))

    def score(self, slope: float) -> int:
        """How many more of the slopes lie above this one than below it."""
        if self._listed is not None:
            return int(np.sign(self._listed - slope).sum())
        return sum(_kendall_score(x, y - slope * x) for x, y in self.samples)

    def ranked(self, *places: int) -> list[float]:
        """The slopes at these places, counted from 0, in rising order."""
        if self._listed is not None:
            return self._listed[list(places)].tolist()
        x, y = np.hstack(self.samples)
        steepest = 2 * np.ptp(y) / np.diff(np.unique(x)).min()
        precision = 1e-14 * np.ptp(y) / np.ptp(x)

        def excess(slope: float, place: int) -> int:
            return self.score(slope) - (self.count - 2 * place - 1)

        return [
            optimize.brentq(excess, -steepest, steepest, (place,), precision, maxiter=1000)
            if steepest
            else 0.0
            for place in places
        ]

    @cached_property
    def _listed(self) -> np.ndarray | None:
        if sum(sample.shape[1] ** 2 for sample in self.samples) > 2 * MOST_PAIRS_LISTED:
            return None
        slopes = []
        for x, y in self.samples:
            run, rise = x[:, None] - x, y[:, None] - y
            slopes.append(rise[run > 0] / run[run > 0])
        return np.sort(np.concatenate(slopes))

    @cached_property
    def _score_sd(self) -> float:
        """Over all orders of the responses within each group, allowing for ties."""
        variance = 0.0
        for x, y in self.samples:
            n = len(x)
            for size, weight in ((2, 1 / 2), (3, 1 / 9)):
                if n >= size:
                    tuples = special.perm(n, size)
                    untied = (tuples - _tied(x, size)) * (tuples - _tied(y, size))
                    variance += weight * untied / tuples
        return float(np.sqrt(variance))

    @property
    def _critical_score(self) -> float:
        return 1 + Z * self._score_sd  # 1 is the continuity correction


def _tied(values: np.ndarray, size: int) -> float:
    """The number of ordered pairs or triples whose values are all equal."""
    counts = np.unique(values, return_counts=True)[1].astype(float)
    return np.prod(counts - np.arange(size)[:, None], axis=0).sum()


def _untied_pairs(values: np.ndarray) -> float:
    return (len(values) * (len(values) - 1) - _tied(values, 2)) / 2


def _kendall_score(x: np.ndarray, y: np.ndarray) -> int:
    pairs = np.sqrt(_untied_pairs(x) * _untied_pairs(y))
    return round(stats.kendalltau(x, y).statistic * pairs) if pairs else 0


def _lines(samples: Mapping[str, Sample], interaction: bool) -> np.ndarray:
    """The terms, in the design's order. A group's intercept is its median residual."""
    groups = list(samples.values())
    if interaction:
        slopes = np.array([_Slopes([group]).median() for group in groups])
    else:
        slopes = np.full(len(groups), _Slopes(groups).median())
    levels = np.array([np.median(y - b * x) for (x, y), b in zip(groups, slopes, strict=True)])
    steeper: ArrayLike = slopes[1:] - slopes[0] if interaction else []
    return np.r_[levels[0], slopes[0], levels[1:] - levels[0], steeper]


def _bootstrap(samples: Mapping[str, Sample], interaction: bool) -> np.ndarray:
    """The terms' standard errors, from resampling people within their groups."""
    streams = {name: stream(0, "bootstrap", name) for name in samples}

    def resampled() -> dict[str, Sample]:
        return {g: streams[g].choice(each, each.shape[1], axis=1) for g, each in samples.items()}

    return np.nanstd([_lines(resampled(), interaction) for _ in range(RESAMPLES)], axis=0, ddof=1)


def _design(
    y: ArrayLike, x: ArrayLike, groups: ArrayLike | None, interaction: bool, reference: str | None
) -> tuple[np.ndarray, pd.DataFrame, dict[str, Sample]]:
    """The complete cases: the responses, the terms, and each group's sample, reference first."""
    both = np.array([x, y], float)
    complete = np.isfinite(both).all(axis=0)
    predictor, response = both = both[:, complete]
    labels = np.asarray([""] * len(complete) if groups is None else groups, str)[complete]
    names = list(dict.fromkeys(labels.tolist()))
    if groups is not None and reference is not None and names:
        if reference not in names:
            raise unknown("reference group", reference, names)
        names.sort(key=lambda name: name != reference)
    terms = {"intercept": np.ones(len(response)), "slope": predictor}
    terms |= {f"group: {name}": 1.0 * (labels == name) for name in names[1:]}
    if interaction:
        terms |= {f"slope: {name}": predictor * (labels == name) for name in names[1:]}
    order = np.lexsort(both)  # so that resampling does not depend on the order of the rows
    samples = {name: both[:, order[labels[order] == name]] for name in names}
    return response, pd.DataFrame(terms), samples


def _identified(design: pd.DataFrame) -> bool:
    n, n_terms = design.shape
    if n <= n_terms + 1:
        return False
    columns = design.to_numpy()
    lengths = np.linalg.norm(columns, axis=0)
    return bool(lengths.all() and np.linalg.matrix_rank(columns / lengths) == n_terms)


def _biweight(
    response: np.ndarray, design: pd.DataFrame, tuning: float
) -> tuple[np.ndarray, np.ndarray]:
    # Imported here, since it is slow to import and no command needs it but a replication.
    unit = response.std() or 1.0  # the library's tolerance is absolute
    with warnings.catch_warnings(action="ignore"):  # a perfect fit has no residual scale
        model = RLM(response / unit, design.to_numpy(), M=TukeyBiweight(tuning))
        fit = model.fit(conv="coefs", maxiter=200)
        return fit.params * unit, fit.bse * unit


def _wald_tests(design: pd.DataFrame, estimate: np.ndarray, error: np.ndarray) -> pd.DataFrame:
    df = float(len(design) - design.shape[1])
    statistic = estimate / np.where(error > 0, error, np.nan)
    margin = special.stdtrit(df, 1 - TAIL) * error
    columns = {
        "estimate": estimate,
        "standard_error": error,
        "statistic": statistic,
        "df": df,
        "p": 2 * special.stdtr(df, -np.abs(statistic)),
        "p_normal": 2 * special.ndtr(-np.abs(statistic)),
        "low": estimate - margin,
        "high": estimate + margin,
    }
    return pd.DataFrame(columns, index=pd.Index(design.columns, name="term"))


def _partial_rank_correlation(response: np.ndarray, design: pd.DataFrame) -> Result:
    n, df = len(design), len(design) - design.shape[1]
    ranks = stats.rankdata(np.column_stack([response, design["slope"]]), axis=0)
    groups = design.drop(columns="slope").to_numpy()
    residuals = ranks - groups @ np.linalg.lstsq(groups, ranks)[0]
    if np.ptp(residuals, axis=0).min() < 1e-6:
        return Result("rank correlation", n)
    r = np.corrcoef(residuals.T)[0, 1]
    p = special.betainc(df / 2, 0.5, 1 - r**2)
    commonest = min(np.unique(column, return_counts=True)[1].max() for column in ranks.T)
    if n - commonest < FEW_UNTIED:
        p = _shuffled_p(residuals, groups)
    return Result("rank correlation", n, r, df, p, *fisher_interval("Spearman r", r, df))


def _shuffled_p(residuals: np.ndarray, groups: np.ndarray) -> float:
    """How often shuffling the responses within their groups gives as strong a correlation."""
    rng, totals = stream(0, "shuffles"), np.zeros(SHUFFLES)
    group = np.unique(groups, axis=0, return_inverse=True)[1].ravel()
    for y, x in sorted(np.sort(residuals[group == g], axis=0).T.tolist() for g in set(group)):
        totals += rng.permuted(np.tile(y, (SHUFFLES, 1)), axis=1) @ x
    observed = abs(residuals[:, 0] @ residuals[:, 1])
    return float((1 + np.sum(abs(totals) >= observed * (1 - 1e-9))) / (1 + SHUFFLES))
