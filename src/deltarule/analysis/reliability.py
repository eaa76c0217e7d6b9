"""Test-retest reliability: whether people keep their values from session to session."""

import numpy as np
import pandas as pd
from scipy import special

from deltarule.analysis.measures import by_person
from deltarule.analysis.significance import TAIL
from deltarule.study.design import level_pairs

COLUMNS = [
    *["measure", "model", "condition", "sessions", "n", "icc", "low", "high"],
    *["consistency", "consistency_low", "consistency_high"],
]
FEWEST_PEOPLE = 3


def retest_reliability(long: pd.DataFrame, *, model: str = "") -> pd.DataFrame:
    """Intraclass correlations of each measure, with 95% intervals (McGraw and Wong, 1996).

    `icc` is absolute agreement, ICC(A,1); `consistency`, ICC(C,1), forgives a change that everyone
    shares. A row uses the people who have all of its sessions. With more than two sessions there
    are also rows for pairs of them.
    """
    sessions = list(long["session"].unique())
    if len(sessions) < 2:
        return pd.DataFrame(columns=COLUMNS)
    sets = [sessions]
    if len(sessions) > 2:
        sets += [[earlier, later] for later, earlier in level_pairs(sessions)]
    table = by_person(long, "session")
    rows = []
    for measure, condition in table.columns.droplevel(2).unique():
        for chosen in sets:
            keys = [(measure, condition, session) for session in chosen]
            values = table.reindex(columns=keys).dropna().to_numpy()
            if len(values) >= FEWEST_PEOPLE and np.ptp(values, axis=0).any():
                labels = [measure, model, condition, ", ".join(chosen), len(values)]
                rows.append([*labels, *_intraclass_correlations(values)])
    return pd.DataFrame(rows, columns=COLUMNS)


def beside_joint(estimates: pd.DataFrame, joint: pd.DataFrame, *, model: str) -> pd.DataFrame:
    """The reliability of individual estimates, and what a joint model of all sessions implies."""
    table = retest_reliability(estimates, model=model)
    if joint.empty:
        return table
    joint = joint.assign(sessions=", ".join(estimates["session"].unique()))
    keys = ["measure", "model", "condition", "sessions"]
    both = table.astype(dict.fromkeys(COLUMNS[4:], float)).merge(joint, how="outer", on=keys)
    return both.fillna({"n": 0}).astype({"n": int})


def _intraclass_correlations(values: np.ndarray) -> list[float]:
    """Agreement and consistency, each with its interval, from people x sessions."""
    n, k = values.shape
    person_means, session_means = values.mean(axis=1), values.mean(axis=0)
    people, sessions = k * person_means.var(ddof=1), n * session_means.var(ddof=1)
    residuals = values - person_means[:, None] - session_means + values.mean()
    df_error = (n - 1) * (k - 1)
    # The floor keeps the limits defined when sessions agree perfectly.
    error = max((residuals**2).sum() / df_error, 1e-12 * people)

    def with_limits(df: float) -> np.ndarray:
        """The mean square between people, and what it might be given `df` for the error."""
        return people / np.array([1, *special.fdtri(n - 1, df, [1 - TAIL, TAIL])])

    def icc(people: np.ndarray, drift: float) -> np.ndarray:
        return (people - error) / (people + (k - 1) * error + drift)

    drift = k * (sessions - error) / n
    agreement = icc(people, drift)
    a = k * agreement * sessions
    b = (n * (1 + (k - 1) * agreement) - k * agreement) * error
    satterthwaite = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / df_error)
    return [*icc(with_limits(satterthwaite), drift), *icc(with_limits(df_error), 0)]
