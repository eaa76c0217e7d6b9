"""Do individual fits' 95% intervals end where they should, and contain the true value?

Run: python benchmarks/calibration_intervals.py [PEOPLE] [PEOPLE_REPROFILED]
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import deltarule as dr
from deltarule.study import UNIT

CASES = [
    ("helicopter", "fixed-rate"),
    ("helicopter", "bayes+perseveration"),
    ("helicopter-shifting", "bayes+satisficing"),
    ("effort", "rw2-prior-floor"),
    ("reversal", "q1"),
    ("reversal", "q1+kernel"),
]
STARTS = 8


def drops(fit, people: int) -> pd.Series:
    """How far the log posterior has fallen at each limit that is not at a bound.

    The other parameters are fitted anew in double precision: from the estimates, from variations
    of them, and from random starts.
    """
    # These import JAX, which must wait until the process is tuned.
    from deltarule.inference.likelihood.batches import batches
    from deltarule.inference.likelihood.posterior import Posterior
    from deltarule.inference.likelihood.priors import GaussianPrior
    from deltarule.inference.likelihood.sequences import prepare
    from deltarule.inference.search.optimiser import Stopping, maximise

    sequences, rng, found = (
        prepare(fit.study, fit.model, standard=True),
        np.random.default_rng(0),
        [],
    )
    tables = {
        name: fit.parameters.pivot(index=UNIT, columns="parameter", values=name)
        for name in ("estimate", "low", "high")
    }
    for batch in batches(sequences, np.arange(people), sequences.free(), 1):
        prior = GaussianPrior.of([sequences.parameters[name] for name in batch.free])
        posterior = Posterior(batch, prior, np.float64)
        best, low, high = (
            batch.axes.position(table.loc[batch.labels, list(batch.free)].to_numpy())
            for table in tables.values()
        )
        limits = np.stack([low, high], axis=2)
        unit_of_run, held, side = (
            each.repeat(STARTS) for each in np.nonzero(np.minimum(limits, 1 - limits) > 1e-6)
        )
        runs, kind = np.arange(len(unit_of_run)), np.arange(len(unit_of_run))[:, None] % STARTS
        nearby = low[unit_of_run] + (high - low)[unit_of_run] * rng.random(best[unit_of_run].shape)
        starts = np.select(
            [kind == 0, kind < 6], [best[unit_of_run], nearby], rng.random(nearby.shape)
        )
        starts[runs, held] = limits[unit_of_run, held, side]

        stopping = Stopping(steps=60, gain=1e-4)
        log_posteriors = maximise(posterior, unit_of_run, starts, stopping, held=held)[0]
        top = fit.fits["log_posterior"].to_numpy()[batch.unit_ids][unit_of_run]
        names = np.array(batch.free)[held[::STARTS]]
        found.append(pd.Series((top - log_posteriors).reshape(-1, STARTS).min(axis=1), names))
    return pd.concat(found)


def print_share_right(name: str, fallen: pd.Series) -> None:
    right = fallen.between(1.7, 2.2)
    print(f"{name}: {right.mean():.1%} of {len(right)} limits have a drop of 1.7 to 2.2")


def measure(task: str, model: str, people: int, reprofiled: int) -> pd.DataFrame:
    simulated = dr.simulate(task, model, people)
    fit = dr.fit(simulated, model).fitted[model]
    points = fit.parameters.merge(simulated.true_parameters, on=[*UNIT, "parameter"])
    each = points.assign(covered=points["value"].between(points["low"], points["high"]))
    each, fallen = each.groupby("parameter", sort=False), drops(fit, reprofiled)
    print_share_right(model, fallen)
    return pd.DataFrame(
        {
            "correlation": each.apply(lambda rows: rows["value"].corr(rows["estimate"])),
            "coverage": each["covered"].mean(),
            "too_short": (fallen < 1.7).groupby(level=0).mean(),
            "too_long": (fallen > 2.2).groupby(level=0).mean(),
        }
    )


def main(people: int = 1000, reprofiled: int = 100) -> None:
    dr.tune_process()
    for task, model in CASES:
        print(measure(task, model, people, reprofiled).to_string(float_format="{:.3f}".format))
    if data := os.environ.get("DELTARULE_DATA"):
        model, path = "bayes+perseveration", Path(data, "bruckner2020/al_data/first_experiment")
        print_share_right("Real people", drops(dr.fit(path, model).fitted[model], reprofiled))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
