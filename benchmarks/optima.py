"""How far default fits end below the best optima known, at several seeds.

    python benchmarks/optima.py STUDY MODEL BEST.tsv

BEST.tsv has a `participant` and a `log_posterior` column, as fits.tsv has after `--starts 256`.
"""

import argparse

import pandas as pd
from timing import show

import deltarule as dr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("study", "model", "best"):
        parser.add_argument(name)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    given = parser.parse_args()
    study = dr.read(given.study)
    best = pd.read_csv(given.best, sep="\t", dtype={"participant": str}).set_index("participant")
    for seed in given.seeds:
        fits = dr.fit(study, given.model, seed=seed).fits.set_index("participant")
        short = best["log_posterior"] - fits["log_posterior"]
        row = {"Seed": seed, "Over 0.1 short": (short > 0.1).sum(), "Worst": f"{short.max():.2f}"}
        show(row, header=seed == given.seeds[0])


if __name__ == "__main__":
    main()
