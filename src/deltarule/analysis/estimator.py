"""One way of fitting, so that simulated people are searched exactly as real ones are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from deltarule import inference
from deltarule.analysis.confounds import changes_within
from deltarule.errors import InputError, unknown
from deltarule.inference import Engine, Fit
from deltarule.inference.hierarchical.fit import METHODS
from deltarule.inference.hierarchical.within import (
    has_sessions,
    moving_columns,
    refuse_unknown_parameters,
    refuse_unusable_columns,
    with_conditions,
)
from deltarule.models import Model
from deltarule.models.model import split_columns
from deltarule.study import Study
from deltarule.wording import when


@dataclass(frozen=True)
class Estimator:
    engine: Engine
    hierarchical: str | None = None
    within: Any = ()
    """The columns that move parameters within a person, in any form that `--within` takes."""

    def __post_init__(self) -> None:
        if self.hierarchical not in (None, *METHODS):
            raise unknown("hierarchical method", str(self.hierarchical), METHODS)
        if self.within and not self.hierarchical:
            raise InputError(
                "--within is for hierarchical fits. Add --hierarchical em, or test individual "
                "fits between conditions with --by or --split."
            )

    @property
    def without_sampling(self) -> Estimator:
        """The same with EM for NUTS. Both give EM's evidence, which is all that compares models."""
        return replace(self, hierarchical=self.hierarchical and "em")

    def pools_repeats(self, study: Study) -> bool:
        """Whether it joins a person's sessions or conditions in one model of that person."""
        return bool(self.hierarchical and (self.within or has_sessions(study)))

    def as_fitted(self, study: Study, models: Sequence[Model]) -> list[Model]:
        """The models as its fits will hold them, with a value for each condition of `within`."""
        if not self.hierarchical:
            return list(models)
        refuse_unknown_parameters(models, self.within)
        refuse_unusable_columns(study, self.within)
        return [with_conditions(study, model, self.within) for model in models]

    def factors(self, study: Study, models: Sequence[Model]) -> list[str]:
        """The columns by which these models' parameters may differ, besides the study's own."""
        splits = (split_columns(study, by) for model in models for by in model.splits.values())
        moved = (c for model in models for c in moving_columns(study, model, self.within).values())
        return list(dict.fromkeys(name for columns in (*splits, *moved) for name in columns))

    def refuse_idle_splits(self, study: Study, models: Sequence[Model], *, folds: bool) -> None:
        """Models that differ only by a split which changes no fit would tie, whatever the truth.

        With `folds` they are cross-validated, for which every session is fitted apart.
        """
        units = ["participant", "session", *study.factors]

        def splits(model: Model) -> set[tuple[str, str]]:
            return {(p, c) for p, by in model.splits.items() for c in split_columns(study, by)}

        def why_idle(model: Model, parameter: str, column: str) -> str:
            if column in moving_columns(study, model, self.within).get(parameter, ()):
                return f"--within gives {parameter} a value for each {column}. Leave one out."
            if (self.hierarchical and not folds) or changes_within(study.data, column, units):
                return ""
            if changes_within(study.data, column, units[:2]):
                return f'--by fits each {column} apart. Leave it out, or pass --by "" to undo it.'
            return (
                f"{column} never changes within a session, and each session is fitted apart. "
                f"Compare them with --hierarchical em{when(folds, ' and no --cross-validate')}."
            )

        for one, other in combinations(models, 2):
            first, second = ((m.parts, m.parameters_on(study.scale)) for m in (one, other))
            if first != second:
                continue
            reasons = [why_idle(one, *each) for each in sorted(splits(one) ^ splits(other))]
            if reasons and all(reasons):
                raise InputError(
                    f"{one.name} and {other.name} would be the same model here, since {reasons[0]}"
                )

    def fit(self, study: Study, model: Model, *, intervals: bool = True) -> Fit:
        if self.hierarchical:
            return inference.fit_hierarchical(
                study, model, self.engine, method=self.hierarchical, within=self.within
            )
        return inference.fit_model(study, model, self.engine, intervals=intervals)


def usable(fit: Fit) -> bool:
    """Whether a fit may be presented: a hierarchical one must have converged."""
    return fit.converged is None or bool(fit.converged)
