"""Contrasts of cell means within people, whichever cells each person has.

The model is least squares with an intercept for each person. Its standard errors are clustered by
person (CR2), with the degrees of freedom of Pustejovsky and Tipton (2018). With no cell missing,
that is the paired t test or Hotelling's T², so it assumes neither sphericity nor equal variances.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from deltarule.analysis.significance import TAIL, Result

T_TEST, F_TEST = "repeated-measures t", "repeated-measures F"
DIFFERENCE, SHARE = "mean difference", "partial eta squared"
METHOD = (
    "Factors within people were tested on means, by least squares with an intercept for each "
    "person. Each term was adjusted for the terms that do not contain it (Type II), so main "
    "effects pool the groups. Standard errors were clustered by person (CR2), with small-sample "
    "degrees of freedom (Pustejovsky & Tipton, 2018); with no cell missing, this is the paired t "
    "test or Hotelling's T². Interactions with group compared each group's own estimates without "
    "assuming equal variances (Zhang, 2012), which for two groups and one difference is Welch's "
    "t test."
)
ROUNDING = 1e-9


class Estimate(NamedTuple):
    """Some contrasts, their covariance and its degrees of freedom, and the people behind them."""

    values: np.ndarray
    covariance: np.ndarray
    df: float
    n: int


class CellMeans:
    """A fit to `values`, people by cells with NaN for a gap. `space` projects on the model's terms.

    People who have the same cells share all but their residuals, so the work is by pattern.
    """

    def __init__(self, values: np.ndarray, space: np.ndarray) -> None:
        values = values[np.isfinite(values).sum(axis=1) > 1]
        is_seen = np.isfinite(values)
        seen, pattern, self.counts = np.unique(
            is_seen, axis=0, return_inverse=True, return_counts=True
        )
        self.pattern, self.size = pattern.ravel(), np.abs(values[is_seen]).max(initial=0)
        shares = seen / seen.sum(axis=1, keepdims=True)
        self.centring = seen[:, :, None] * (np.eye(len(space)) - shares[:, None, :])
        self.information = space @ np.tensordot(self.counts, self.centring, 1) @ space
        self.inverse = _power(self.information, -1)
        centred = np.where(is_seen, values - np.nanmean(values, axis=1, keepdims=True), 0)
        self.means = self.inverse @ centred.sum(axis=0)
        self.residuals = centred - (self.centring @ self.means)[self.pattern]
        # A residual varies less than an error does, by the person's own pull on the fit.
        self.left_over = self.centring - self.centring @ self.inverse @ self.centring
        self.inflation = _power(self.left_over, -0.5)

    def estimate(self, contrasts: np.ndarray) -> Estimate | None:
        """Nothing if the design cannot tell a contrast apart, or it rests on one person."""
        weights = contrasts @ self.inverse
        if not np.allclose(weights @ self.information, contrasts):
            return None
        influence = weights @ self.inflation
        standard = _power(weights @ contrasts.T, -0.5) @ influence
        expected = standard @ self.left_over @ standard.mT
        if not np.allclose(np.tensordot(self.counts, expected, 1), np.eye(len(contrasts))):
            return None
        scores = np.einsum("iqk,ik->iq", influence[self.pattern], self.residuals)
        scores[np.abs(scores) * len(scores) < ROUNDING * self.size] = 0
        # The variance of the covariance's entries sums a term for every two people.
        shared = standard @ _power(self.inverse, 0.5)
        flat = shared.reshape(len(shared), -1)
        pairs = (flat.T * self.counts @ flat).reshape(shared.shape[1:] * 2)
        variance = np.einsum("apbr,bpar->", pairs, pairs) + np.sum(pairs**2)
        variance += self.counts @ (_spread(expected) - _spread(shared @ shared.mT))
        q, informs = len(contrasts), np.abs(standard).max(axis=(1, 2)) > ROUNDING
        n = int(self.counts @ informs)
        return Estimate(contrasts @ self.means, scores.T @ scores, q * (q + 1) / variance, n)


def between(estimates: Sequence[Estimate]) -> Estimate | None:
    """The first group's contrasts minus each other's, with Zhang's (2012) degrees of freedom."""
    others = len(estimates) - 1
    signs = np.vstack([np.ones(others), -np.eye(others)])
    parts = np.array(
        [np.kron(np.outer(s, s), each.covariance) for s, each in zip(signs, estimates, strict=True)]
    )
    covariance = parts.sum(axis=0)
    if _is_singular(covariance):
        return None
    variance = _spread(np.linalg.solve(covariance, parts)) @ [1 / each.df for each in estimates]
    values = np.concatenate([estimates[0].values - each.values for each in estimates[1:]])
    q = len(values)
    return Estimate(values, covariance, q * (q + 1) / variance, sum(each.n for each in estimates))


def wald_test(estimate: Estimate | None) -> Result:
    """Whether the contrasts are all zero. One contrast is given in the values' own units."""
    if estimate is None or _is_singular(estimate.covariance):
        return Result(T_TEST, 0)
    values, covariance, df, n = estimate
    q, df = len(values), round(df - len(values) + 1, 9)
    if df < 1:
        return Result(F_TEST, n)
    if q == 1:
        size, error = values.item(), np.sqrt(covariance.item())
        p, margin = 2 * special.stdtr(df, -abs(size / error)), special.stdtrit(df, 1 - TAIL) * error
        return Result(
            T_TEST, n, size / error, df, p, DIFFERENCE, size, size - margin, size + margin
        )
    f = values @ np.linalg.solve(covariance, values) * df / (q * estimate.df)
    return Result(F_TEST, n, f, df, special.fdtrc(q, df, f), SHARE, q * f / (q * f + df))


def _power(symmetric: np.ndarray, exponent: float) -> np.ndarray:
    """Of each matrix, leaving its null space as it is."""
    sizes, directions = np.linalg.eigh(symmetric)
    counts = sizes > ROUNDING
    powers = counts * np.where(counts, sizes, 1) ** exponent
    return directions * powers[..., None, :] @ directions.mT


def _spread(matrices: np.ndarray) -> np.ndarray:
    """The summed variance of the entries of a Wishart matrix with this mean, on one degree."""
    return np.einsum("iab,iba->i", matrices, matrices) + np.einsum("iaa->i", matrices) ** 2


def _is_singular(covariance: np.ndarray) -> bool:
    sizes = np.linalg.eigvalsh(covariance)
    return bool(sizes[0] <= ROUNDING**1.5 * sizes[-1])
