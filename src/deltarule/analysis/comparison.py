"""Which model describes the data best, for everyone and in each group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy  # its slow parts load when first used, which can be while the fits run
from scipy import special

from deltarule.analysis.cross_validation.differences import SCORE, held_out_table
from deltarule.errors import InputError
from deltarule.study import ALL, UNIT
lazy from deltarule.inference import Fit

PRIOR_COUNT = 1.0
"""The Dirichlet prior on model frequencies is uniform."""

MAX_ITERATIONS = 1_000_000
DECISIVE_EXCEEDANCE = 0.9
COLUMNS = [
    *["group", "model", "summed_bic", "n_best", "frequency", "exceedance", "protected_exceedance"],
    *["omnibus_risk", "summed_aic", "integrated_bic", "criterion", "difference", "n"],
]


def compare_fits(fits: Sequence[Fit]) -> pd.DataFrame:
    """`compare_models` on fits, which must score the same responses of the same study."""
    first = fits[0]
    for fit in fits[1:]:
        pair = f"{first.model.name} and {fit.model.name}"
        if fit.study is not first.study and (
            fit.study.scale != first.study.scale or not fit.study.data.equals(first.study.data)
        ):
            raise InputError(
                f"{pair} were fitted to different data, scales or resolutions. "
                "Fit both to one study."
            )
        if fit.model.scores != first.model.scores:
            raise InputError(
                f"{pair} cannot be compared: one scores {first.model.scores} and the "
                f"other {fit.model.scores}. Choose models whose responses score the same."
            )
    table = pd.concat([fit.fits for fit in fits], ignore_index=True)
    return compare_models(table, first.study.group_order)


def compare_models(fits: pd.DataFrame, group_order: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each group (`all` first) and model (best first), from a table of fits.

    Individual fits are ranked by summed BIC. Hierarchical fits have a `log_evidence` instead, and
    are ranked by the integrated BIC, which is -2 times its sum. Cross-validated fits also get
    their held-out scores, which do not change the ranking.
    """
    shared = _shared_fits(fits)
    groups = list(group_order) or list(shared["group"].unique())
    subsets = [(ALL, shared)]
    if len(groups) > 1:
        subsets += [(group, shared[shared["group"] == group]) for group in groups]
    tables = [_compare(group, rows) for group, rows in subsets if len(rows)]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def ranked_models(comparison: pd.DataFrame) -> list[str]:
    """The models' names, from the best for everyone to the worst."""
    everyone = comparison[comparison["group"] == ALL]
    return list(everyone.sort_values("difference", kind="stable")["model"])


def rival_model(comparison: pd.DataFrame) -> str | None:
    """The model that random effects decisively prefer to the first by the summed criterion.

    If there is one, no model wins. It need not be the summed criterion's runner-up.
    """
    everyone = comparison[comparison["group"] == ALL]
    favourites = everyone.loc[everyone["protected_exceedance"] >= DECISIVE_EXCEEDANCE, "model"]
    return next((name for name in favourites if name != ranked_models(comparison)[0]), None)


def log_evidence_matrix(fits: pd.DataFrame) -> pd.DataFrame:
    """Participants x models, summed over each person's sessions and conditions."""
    return _matrix(_shared_fits(fits))


def _matrix(shared: pd.DataFrame) -> pd.DataFrame:
    sums = shared.groupby(["participant", "model"], sort=False)["log_evidence"].sum()
    return sums.unstack()[shared["model"].unique()]


def _shared_fits(fits: pd.DataFrame) -> pd.DataFrame:
    """The fits of the people whom every model fitted, each with a `log_evidence`."""
    unit = [column for column in UNIT if column in fits]
    if fits.duplicated([*unit, "model"]).any():
        raise InputError("A model has two fits of one participant. Give each model its own name.")
    if (fits.groupby(unit)["model"].size() != fits["model"].nunique()).any():
        raise InputError("The models were fitted to different people. Fit all to one study.")
    fitted = (fits["status"] == "ok").groupby([fits[column] for column in unit]).transform("all")
    shared = fits[fitted]
    unequal = shared.groupby(unit)["n_trials"].transform("nunique") > 1
    if unequal.any():
        rows = shared[shared["participant"] == shared.loc[unequal, "participant"].iloc[0]]
        counts = rows.groupby("model", sort=False)["n_trials"].sum()
        raise InputError(
            f"The models score different trials of participant {rows['participant'].iloc[0]} "
            f"({', '.join(f'{model}: {n}' for model, n in counts.items())}), so they cannot be "
            "compared. Choose models whose responses score the same."
        )
    if "log_evidence" not in shared or shared["log_evidence"].isna().all():
        return shared.assign(log_evidence=-shared["bic"] / 2)
    if shared["log_evidence"].isna().any():
        raise InputError(
            "Integrated evidence cannot be compared with BIC. Fit every model hierarchically, "
            "or none."
        )
    return shared.assign(bic=np.nan, aic=np.nan)


def _compare(group: str, shared: pd.DataFrame) -> pd.DataFrame:
    matrix = _matrix(shared)
    sums = shared.groupby("model")[["bic", "aic"]].sum(min_count=1)
    table = select_model(matrix).set_index("model")
    table = table.assign(summed_bic=sums["bic"], summed_aic=sums["aic"], integrated_bic=np.nan)
    criterion = "summed_bic" if sums["bic"].notna().all() else "integrated_bic"
    table[criterion] = score = -2 * matrix.sum()
    table = table.assign(
        group=group,
        n=len(matrix),
        n_best=np.bincount(matrix.to_numpy().argmax(axis=1), minlength=len(table)),
        criterion=criterion,
        difference=score - score.min(),
    )
    table = table.sort_values("difference", kind="stable").reset_index()[COLUMNS]
    return table.join(held_out_table(shared), on="model") if SCORE in shared else table


def select_model(log_evidence: pd.DataFrame) -> pd.DataFrame:
    """How common each model is, from log evidences with a row a participant and a column a model.

    `exceedance` is the probability that a model is the most common (Stephan et al., 2009).
    `protected_exceedance` allows for the `omnibus_risk`, the probability that all are equally
    common (Rigoux et al., 2014). From BIC, pass `-bic / 2`.
    """
    table = pd.DataFrame(log_evidence)
    values = _checked(table)
    likelihood = np.exp(values - values.max(axis=1, keepdims=True))
    counts = _posterior_counts(likelihood)
    exceedance = _exceedance(counts)
    risk = _omnibus_risk(likelihood, counts)
    return pd.DataFrame(
        {
            "model": table.columns,
            "frequency": counts / counts.sum(),
            "exceedance": exceedance,
            "protected_exceedance": (1 - risk) * exceedance + risk / len(counts),
            "omnibus_risk": risk,
        }
    )


def _checked(table: pd.DataFrame) -> np.ndarray:
    if table.empty:
        raise InputError("The log evidences are empty. Give a row a participant, a column a model.")
    for model, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            raise InputError(
                f"The log evidences' column {model!r} is not numeric. Every column must be a "
                "model; put participants' labels in the index."
            )
    values = table.to_numpy(float, na_value=np.nan)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"The log evidence of participant {table.index[row]} under model "
            f"{table.columns[column]} is {values[row, column]}. Leave that participant out."
        )
    return values


def _expected_log_frequency(counts: np.ndarray) -> np.ndarray:
    return special.digamma(counts) - special.digamma(counts.sum())


def _posterior_counts(likelihood: np.ndarray) -> np.ndarray:
    """The variational Dirichlet posterior: the prior plus each person's share in each model."""
    counts = np.full(likelihood.shape[1], PRIOR_COUNT)
    for _ in range(MAX_ITERATIONS):
        weights = np.exp(_expected_log_frequency(counts))
        previous = counts
        counts = PRIOR_COUNT + weights * (likelihood.T @ (1 / (likelihood @ weights)))
        if np.abs(counts - previous).max() < 1e-11 * counts.sum():
            return counts
    raise ArithmeticError("Random-effects model selection did not converge.")


def _exceedance(counts: np.ndarray) -> np.ndarray:
    """A Dirichlet is independent gammas, normalised: integrate the chance each is the largest."""
    others = ~np.eye(len(counts), dtype=bool)

    def density(x: float) -> np.ndarray:
        own = np.exp(special.xlogy(counts - 1, x) - x - special.gammaln(counts))
        return own * np.where(others, special.gammainc(counts, x), 1).prod(axis=1)

    low, high = special.gammaincinv(counts.max(), 1e-15), special.gammainccinv(counts.max(), 1e-15)
    exceedance = scipy.integrate.quad_vec(density, low, high, epsabs=1e-11, epsrel=1e-10)[0]
    return exceedance / exceedance.sum()


def _omnibus_risk(likelihood: np.ndarray, counts: np.ndarray) -> float:
    """Equal frequencies against free ones, the latter by its variational free energy."""
    prior, log_frequency = np.full_like(counts, PRIOR_COUNT), _expected_log_frequency(counts)
    divergence = _log_beta(prior) - _log_beta(counts) + (counts - prior) @ log_frequency
    free = np.log(likelihood @ np.exp(log_frequency)).sum() - divergence
    equal = np.log(likelihood.mean(axis=1)).sum()
    return float(special.expit(equal - free))


def _log_beta(counts: np.ndarray) -> float:
    return special.gammaln(counts).sum() - special.gammaln(counts.sum())
