"""What the terms of a regression may name, and their value on every trial."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deltarule.errors import InputError, unknown
from deltarule.paradigms import paradigm_of
from deltarule.paradigms.strata import Strata, lagged
from deltarule.study import Study
from deltarule.study.paradigms import roles_of
from deltarule.wording import listed

TRIAL = ["participant", "session", "block", "trial"]
LAGGED = re.compile(r"(?P<inner>.+)\[t-(?P<lag>\d+)\]")
ABSOLUTE = re.compile(r"abs\((?P<inner>.+)\)")

type Further = Mapping[str, ArrayLike] | pd.DataFrame


class Fitted(Protocol):
    """The results of `fit` or `analyze`, or of loading their folder."""

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]: ...


@dataclass(frozen=True)
class Terms:
    """Call it with a term for a value a row."""

    study: Study
    known: Mapping[str, ArrayLike]
    ambiguous: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a name that means different things, the full names of those that are not the data's."""
    across_blocks: bool = False

    @classmethod
    def of(
        cls,
        study: Study,
        further: Further | None = None,
        fit: Fitted | None = None,
        model: str | None = None,
    ) -> Terms:
        given = dict(() if further is None else further.items())
        for name, values in given.items():
            _check_rows(study, name, values)
        if fit is None and model is not None:
            raise InputError(f"To use the variables of {model}, pass its results as fit=.")
        columns = {**study.as_in_files(), **study.data}
        derived = {
            name: values
            for name, values in paradigm_of(study).variables(study).items()
            if name not in columns or pd.notna(np.asarray(values)).any()
        }
        own = {**columns, **derived, **given}
        hidden = {name: columns[name] for name in derived if name in columns and name not in given}
        latents = {} if fit is None else _latents(study, fit, model)
        known = {**latents, **own} | {f"model.{name}": each for name, each in latents.items()}
        ambiguous: dict[str, list[str]] = {}
        for source, others in (("model", latents), ("file", hidden)):
            for name in filter(own.__contains__, others):
                known |= {f"{source}.{name}": others[name], f"data.{name}": own[name]}
                if _differ(own[name], others[name]):
                    ambiguous.setdefault(name, []).append(f"{source}.{name}")
        return cls(study, known, ambiguous)

    def standardized(self, terms: Collection[str]) -> Terms:
        """With these z-scored within each session, wherever they appear."""
        sessions = Strata.of_sessions(self.study)
        scores = {term: sessions.z_scores(self(term)) for term in terms}
        return replace(self, known={**self.known, **scores})

    def __call__(self, term: str) -> np.ndarray:
        if term in self.known:
            return self._numbers(term)
        if len(factors := _factors(term)) > 1:
            return np.prod([self(factor) for factor in factors], axis=0)
        if match := LAGGED.fullmatch(term):
            values, lag = self(match["inner"].strip()), int(match["lag"])
            return lagged(self.study, values, lag, across_blocks=self.across_blocks)
        if match := ABSOLUTE.fullmatch(term):
            return np.abs(self(match["inner"].strip()))
        raise unknown("variable", term, self.known)

    def _numbers(self, name: str) -> np.ndarray:
        if name in self.ambiguous:
            raise InputError(
                f"There is more than one {name}, and they differ. Say which you mean: "
                f"{', '.join(self.ambiguous[name])} or data.{name}, which deltarule takes from the "
                "trials."
            )
        try:
            return np.asarray(self.known[name], float)
        except TypeError, ValueError:
            raise InputError(
                f"The variable {name!r} holds text. Code it as numbers first."
            ) from None


def _check_rows(study: Study, name: str, values: ArrayLike) -> None:
    if np.shape(values) != (len(study.data),):
        raise InputError(
            f"The variable {name!r} has {np.size(values)} values. "
            f"Give one for each of the study's {len(study.data)} rows."
        )
    # An index that only starts later, or starts again, comes of selecting or stacking tables.
    index = values.index if isinstance(values, pd.Series) else pd.RangeIndex(0)
    if index.dtype.kind == "i" and index.is_unique and not index.is_monotonic_increasing:
        raise InputError(
            f"The rows of the variable {name!r} have been reordered, as its index shows. Put them "
            "in the order of study.data, with .sort_index() if they came from there. If they are "
            "in that order, pass .to_numpy()."
        )


def _factors(term: str) -> list[str]:
    """What is multiplied, outside any brackets.

    >>> _factors("abs(a * b) * c[t-1]")
    ['abs(a * b)', 'c[t-1]']
    """
    factors, depth = [""], 0
    for letter in term:
        depth += (letter == "(") - (letter == ")")
        if letter == "*" and depth == 0:
            factors.append("")
        else:
            factors[-1] += letter
    return [factor.strip() for factor in factors]


def _latents(study: Study, fit: Fitted, model: str | None) -> dict[str, pd.Series]:
    """A model's columns of `trials` on the study's rows, empty for anyone who was not fitted."""
    tables = getattr(fit, "tables", {})
    if "trials" not in tables:
        raise InputError(
            "fit= takes the results of dr.fit or dr.analyze, or their folder opened with dr.load. "
            "Give any other table as variables=."
        )
    trials = tables["trials"]
    models = list(trials["model"].unique())
    if model is None and len(models) > 1:
        raise InputError(f"These results hold {listed(models)}. Name one of them with model=.")
    if model not in (None, *models):
        raise unknown("model", str(model), models)
    # Studies often share their outcomes, and a simulation replays them, so responses count too.
    keys, roles = study.data[TRIAL], list(roles_of(study.paradigm).required)
    fitted_to = keys.merge(tables["data"].reindex(columns=TRIAL + roles), how="left", on=TRIAL)
    if any(fitted_to[r].isna().all() or _differ(study.data[r], fitted_to[r]) for r in roles):
        raise InputError("These results were fitted to other trials. Regress on their own .study.")
    rows = keys.merge(trials[trials["model"] == (model or models[0])], how="left", on=TRIAL)
    latents = rows.drop(columns=[*TRIAL, "condition"]).select_dtypes("number")
    return dict(latents.dropna(axis=1, how="all").items())


def _differ(one: ArrayLike, other: ArrayLike) -> bool:
    """Whether they do by more than rounding, on any row that has both."""
    first, second = (pd.Series(np.asarray(each)) for each in (one, other))
    if not all(map(pd.api.types.is_numeric_dtype, (first, second))):
        return bool((first.ne(second) & first.notna() & second.notna()).any())
    first, second = first.astype(float), second.astype(float)
    return bool((abs(first - second) > 1e-6 * first.abs().max()).any())
