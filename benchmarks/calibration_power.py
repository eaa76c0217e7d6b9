"""Is `power` calibrated? With no effect it should be 5%, and with one, what theory says.

Run: python benchmarks/calibration_power.py [STUDIES]
"""

import sys

import pandas as pd
from statsmodels.stats.power import TTestIndPower

import deltarule as dr

PEOPLE, SD = 20, 0.15


def main(studies: int = 1000) -> None:
    dr.tune_process()
    none, some = {"learning_rate": (0.5, 0.5)}, {"learning_rate": (0.45, 0.55)}
    usual = {"model": "fixed-rate", "participants": PEOPLE, "trials": 100, "studies": studies}
    # With so little motor noise the estimates are all but exact, so a t test's power is known.
    exact = {"sd": SD, "parametric": True, "set": {"motor_noise": 1, "update_noise": 0.02}}
    cases = {
        "no effect, two groups": (0.05, usual | {"effect": none}),
        "no effect, slope on age": (0.05, usual | {"effect": none, "ages": (8, 18), "seed": 1}),
        "no effect, rw2 on 40 ratings": (
            0.05,
            usual
            | {"task": "effort", "model": "rw2", "trials": 40}
            | {"effect": {"learning_rate_negative": (0.3, 0.3)}},
        ),
        "no effect, within people": (
            0.05,
            usual | {"effect": none, "factor": {"drug": ["placebo", "active"]}, "seed": 3},
        ),
        "d = 0.67, t test": (
            TTestIndPower().power(0.1 / SD, PEOPLE, 0.05),
            usual | exact | {"effect": some, "seed": 2},
        ),
    }
    rows = [
        {"case": name, "expected": expected} | dr.power(**plan).power.iloc[0].to_dict()
        for name, (expected, plan) in cases.items()
    ]
    table = pd.DataFrame(rows)[["case", "studies", "expected", "power", "low", "high"]]
    print(table.astype({"studies": int}).to_string(index=False, float_format="{:.3f}".format))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
