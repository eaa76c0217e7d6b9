"""What cross-validation costs, in fits of the same model to the same study.

    python benchmarks/cross_validation.py [DATA]

DATA is a study of choices to measure as well, such as that of Zorowitz et al. (2023). Three people
go first, so that no figure includes compiling.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from timing import show

import deltarule as dr

dr.tune_process()

from deltarule.analysis.cross_validation.folds import assign_folds  # noqa: E402
from deltarule.analysis.cross_validation.scoring import cross_validate  # noqa: E402
from deltarule.inference import fit_model  # noqa: E402
from deltarule.inference.likelihood.posterior import Posterior  # noqa: E402
from deltarule.inference.likelihood.sequences import prepare  # noqa: E402


def cost(work: Callable[..., Any], study: dr.Study, model: dr.Model) -> np.ndarray:
    """CPU seconds, and how often one person's likelihood and its gradient were evaluated."""
    counts, run = [], Posterior.run

    def counting(*arguments: Any) -> Any:
        *_, steps = found = run(*arguments)
        counts.append(int((steps + 1).sum()))
        return found

    few = study.data["participant"].isin(study.data["participant"].unique()[:3])
    work(replace(study, data=study.data[few]), model)
    began = time.process_time()
    with patch.object(Posterior, "run", counting):
        work(study, model)
    return np.array([time.process_time() - began, sum(counts)])


def cases() -> Iterator[tuple[str, dr.Study, str]]:
    simulated = [
        ("helicopter", "bayes+perseveration", 40, 200),
        ("effort", "rw2-prior-floor", 100, 40),
        ("reversal", "q1", 100, 100),
    ]
    for task, model, people, trials in simulated:
        study = dr.simulate(task, model, participants=people, trials=trials).study
        yield f"{task}, {people} × {trials}", study, model
    for path in sys.argv[1:]:
        for model in ("q1", "q2+kernel"):
            yield Path(path).parent.name, dr.read(path), model


def main() -> None:
    for place, (name, study, spec) in enumerate(cases()):
        model = dr.get_model(spec)
        fit, bare = (cost(partial(fit_model, intervals=on), study, model) for on in (True, False))
        folds = cost(cross_validate, study, model)
        row = {
            "Study": name,
            "Model": f"`{spec}`",
            "Folds": assign_folds(prepare(study, model))["fold"].max(),
            "CPU seconds": f"{folds[0]:.2f}",
            "In fits: time, evaluations": "{:.1f}, {:.1f}".format(*folds / fit),
            "In fits without intervals": "{:.1f}, {:.1f}".format(*folds / bare),
        }
        show(row, header=place == 0)


if __name__ == "__main__":
    main()
