"""Do the tests of factors hold their level, and do their intervals cover the truth?

Run: python benchmarks/calibration_factors.py [STUDIES]

One part simulates trials and fits every person, session and condition. The other draws the
values themselves, for designs and distributions that would take too long to fit.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import deltarule as dr

dr.tune_process()  # before JAX is imported

from deltarule.analysis.factor_tests import factor_tests  # noqa: E402
from deltarule.analysis.group_tests import parameter_tests  # noqa: E402
from deltarule.inference import Engine, fit_model  # noqa: E402

SIZES = {"a": 14, "b": 8}
DRUG, MISSED, AT_ONCE = 0.15, 0.25, 100
SHAPES = {
    "normal": lambda z: z,
    "skewed": lambda z: np.exp(z / 2),
    "a third at a bound": lambda z: np.maximum(z, -0.43),
}


def fitted_studies(studies: int) -> Iterator[pd.DataFrame]:
    """Two sessions by drug, which alone has an effect. The smaller group has the shorter tasks."""
    for seed in range(-(-studies // AT_ONCE)):
        simulated = dr.simulate(
            model="fixed-rate",
            participants=max(SIZES.values()) * AT_ONCE,
            groups={name: {"learning_rate": 0.4} for name in SIZES},
            trials=40,
            factor={"session": [1, 2], "drug": ["placebo", "active"]},
            shift=[("learning_rate", DRUG, {"drug": "active"})],
            seed=seed,
        ).study
        data, rng = simulated.data, np.random.default_rng(seed)
        person = pd.factorize(data["participant"])[0]
        unit = data.groupby(["participant", "session", "drug"], sort=False)
        longest = np.where(data["group"] == "a", 40, 24)
        length = longest - rng.integers(0, 13, unit.ngroups)[unit.ngroup()]
        is_absent = (data["session"] == "2") & (rng.random(person.max() + 1) < MISSED)[person]
        place = person // AT_ONCE % max(SIZES.values())
        kept = (unit.cumcount() < length) & ~is_absent & (place < data["group"].map(SIZES))
        data = data.assign(study=person % AT_ONCE)[kept].reset_index(drop=True)
        study = replace(simulated, data=data)
        fit = fit_model(study, dr.get_model("fixed-rate"), Engine(seed=seed), intervals=False)
        rates = fit.parameters.query("parameter == 'learning_rate'")
        for _, rows in data.groupby("study"):
            own = rates[rates["participant"].isin(rows["participant"])]
            one = replace(fit, study=replace(study, data=rows), parameters=own)
            yield parameter_tests(one).query("question == 'factor' and groups == 'all'")


def drawn_studies(studies: int, shape: str) -> Iterator[pd.DataFrame]:
    """Three doses by two loads in groups of 24, 12 and 8. The smallest group varies most."""
    groups, rng = np.repeat(list("abc"), [24, 12, 8]), np.random.default_rng(0)
    cells = product(range(len(groups)), ["0", "1", "2"], ["low", "high"])
    rows = pd.DataFrame(cells, columns=["participant", "dose", "load"])
    rows["group"] = groups[rows["participant"]]
    spread = rows["group"].map({"a": 1, "b": 1.5, "c": 2}) * (1 + rows["dose"].astype(int) / 2)
    centre = SHAPES[shape](rng.standard_normal(1_000_000)).mean()
    for _ in range(studies):
        noise = spread * (SHAPES[shape](rng.standard_normal(len(rows))) - centre)
        values = noise + rng.normal(0, 2, len(groups))[rows["participant"]]
        values = values.mask(rng.random(len(rows)) < 0.15) + DRUG * (rows["load"] == "high")
        tests = factor_tests(values, rows[["dose", "load"]], rows, list("abc"))
        yield pd.DataFrame(tests).query("question == 'factor' and groups == 'all'")


def summary(studies: Iterator[pd.DataFrame], true_term: str) -> pd.Series:
    tests = pd.concat(studies).dropna(subset="p")
    true, null = (tests[(tests["term"] == true_term) == is_true] for is_true in (True, False))
    covers = (true["effect_low"] < DRUG) & (true["effect_high"] > DRUG)
    rejected = (null["p"] < 0.05).groupby(null["term"], sort=False).mean()
    counts = tests["term"].value_counts()
    print(f"Each term was tested in {counts.min()} to {counts.max()} studies.")
    return pd.concat([rejected, pd.Series({f"coverage of {true_term}": covers.mean()})])


def main(studies: int = 1000) -> None:
    percent = "{:.1%}".format
    drawn = {shape: summary(drawn_studies(studies, shape), "load") for shape in SHAPES}
    print(pd.DataFrame(drawn).to_string(float_format=percent), flush=True)
    print(summary(fitted_studies(studies), "drug").to_string(float_format=percent))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
