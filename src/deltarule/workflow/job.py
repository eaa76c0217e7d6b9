"""What the calls that take data have in common: a study, models, an estimator and a record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from deltarule.analysis.confounds import confounds
from deltarule.analysis.cross_validation.differences import SCORE
from deltarule.analysis.cross_validation.scoring import METHOD
from deltarule.analysis.estimator import Estimator
from deltarule.analysis.measures import GAPS, has_gaps
from deltarule.inference import Engine
from deltarule.models import MODEL_NAMES, Model, Response, Spec, get_models
from deltarule.models.variants import own_options
from deltarule.options import CALLS, REPEATS, ModelChanges, Reading, checked, only
from deltarule.paradigms import paradigm_of
from deltarule.study import Study, read
from deltarule.workflow import record
from deltarule.workflow.results import Results, Table

type Data = str | Path | pd.DataFrame | Study | Results
type Specs = Spec | Sequence[Spec] | None

UNRECORDED = ("progress", "checkpoint", "scheduler")  # they change no result


@dataclass(frozen=True)
class Job:
    command: str
    options: Mapping[str, Any]
    estimator: Estimator

    @classmethod
    def start(cls, command: str, /, **given: Any) -> Job:
        options = checked(CALLS[command], given)
        settings = ("seed", "starts", "scheduler", "progress", "checkpoint")
        engine = Engine(**{name: options[name] for name in settings if name in options})
        estimator = Estimator(engine, options.get("hierarchical"), options.get("within", ()))
        return cls(command, options, estimator)

    @property
    def seed(self) -> int:
        return self.estimator.engine.seed

    def read(self, data: Data) -> Study:
        return read(data, **only(Reading, self.options))

    def models(self, study: Study, *further: Spec) -> list[Model]:
        """The models asked for, or else the defaults for this study."""
        specs = as_specs(self.options.get("model")) or paradigm_of(study).default_models(study)
        added = as_specs(self.options.get("add_model"))
        changes, scores = only(ModelChanges, self.options), paradigm_of(study).observation
        models = get_models([*specs, *added, *further], scores=scores, **changes)
        self.estimator.refuse_idle_splits(study, models, folds="cross_validate" in self.options)
        return self.estimator.as_fitted(study, models)

    def finish(
        self,
        study: Study | None,
        tables: Mapping[str, Table],
        fitted: Any = None,
        *,
        simulated_on: Study | None = None,
        **keys: Any,
    ) -> Results:
        options = {name: value for name, value in self.options.items() if name not in UNRECORDED}
        if fitted:
            keys["search"] = {
                name: record.search_of(self.estimator, fit) for name, fit in fitted.items()
            }
        if "checks" in tables:
            keys["repeats"] = options.get("repeats", REPEATS)
        if rules := keys.get("rules", {}) | record.rules(self.estimator, simulated_on):
            keys["rules"] = rules
        on_age = "ages" in options and not self.estimator.hierarchical
        keys["methods"] = record.methods(
            self.estimator,
            fits="search" in keys,
            circular=study is not None and study.scale.circular,
            slopes=on_age or bool("tests" in tables and study and study.covariates),
            simulated_on=simulated_on,
        )
        if fitted and study is not None:
            keys["methods"] |= record.repeats(self.estimator, study)
        if any(SCORE in fit.fits for fit in (fitted or {}).values()):
            keys["methods"]["cross_validation"] = METHOD
        if study is not None and "tests" in tables and has_gaps(study):
            keys["methods"]["gaps"] = GAPS
        if study is not None and (fitted or "tests" in tables):
            columns = self.estimator.factors(study, [fit.model for fit in (fitted or {}).values()])
            keys["confounds"] = list(confounds(study, columns, retested="reliability" in tables))
        run = record.run_record(
            self.command,
            study,
            options=options,
            seed=self.seed,
            device=self.estimator.engine.device,
            starts=options.get("starts"),
            hierarchical=self.estimator.hierarchical,
            within=self.estimator.within,
            **keys,
        )
        return Results(tables, run, study=study, fitted=fitted)


def as_specs(value: Any) -> list[Spec]:
    """Several models, or one. A tuple that ends in a response is one model's parts."""
    if isinstance(value, tuple) and len(value) > 1:
        last = value[-1]
        is_part = isinstance(last, str) and last not in MODEL_NAMES and not own_options(last)[1]
        if is_part or isinstance(last, Response):
            return [value]
    if value is None:
        return []
    return list(value) if pd.api.types.is_list_like(value) else [value]


def stack(parts: Sequence[Mapping[str, Any]], keep: str = "") -> dict[str, pd.DataFrame]:
    """Tables of the same name, one below the other. If empty, only the one to `keep` is given."""
    named: dict[str, list[pd.DataFrame]] = {}
    for part in parts:
        for name, table in part.items():
            if table is not None and (len(table) or name == keep):
                named.setdefault(name, []).append(table)
    return {
        name: pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
        for name, tables in named.items()
    }
