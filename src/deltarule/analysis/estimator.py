"""One way of fitting, so that simulated people are searched exactly as real ones are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from deltarule import inference
from deltarule.errors import InputError, unknown
from deltarule.inference import Engine, Fit
from deltarule.inference.hierarchical.fit import METHODS
from deltarule.inference.hierarchical.within import (
    has_sessions,
    refuse_unknown_parameters,
    refuse_unusable_columns,
    with_conditions,
)
from deltarule.models import Model
from deltarule.study import Study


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
    def without_sampling(self) -> "Estimator":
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

    def fit(self, study: Study, model: Model, *, intervals: bool = True) -> Fit:
        if self.hierarchical:
            return inference.fit_hierarchical(
                study, model, self.engine, method=self.hierarchical, within=self.within
            )
        return inference.fit_model(study, model, self.engine, intervals=intervals)


def usable(fit: Fit) -> bool:
    """Whether a fit may be presented: a hierarchical one must have converged."""
    return fit.converged is None or bool(fit.converged)
