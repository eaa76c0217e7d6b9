"""How the time and memory of a fit grow with participants, trials and cores (Linux).

The time is that of `dr.fit` alone, with the model compiled. Memory is the whole process's.
"""

import argparse
import os
import secrets
import tempfile
from pathlib import Path

from timing import MODEL, show, simulated, timed

FIT = """
import sys, time
import deltarule as dr
study = dr.read(sys.argv[1])
dr.fit(dr.simulate(model="{model}", participants=1), "{model}")
began = time.perf_counter()
dr.fit(study, "{model}")
print(time.perf_counter() - began)
"""
STUDIES = ((100, 400), (1000, 400), (1000, 40), (4, 4000), (4, 40_000), (10_000, 400))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--most", type=int, default=10**7, help="trials in a study")
    given = parser.parse_args()
    print(f"Seed {given.seed}.")
    with tempfile.TemporaryDirectory() as folder:
        for people, trials in (each for each in STUDIES if each[0] * each[1] <= given.most):
            study = simulated(Path(folder), people, given.seed, trials)
            timed("-c", FIT.format(model=MODEL), study)  # compiles whatever this study needs
            one_core = {min(os.sched_getaffinity(0))}
            for cores in (None, one_core)[: 1 + ((people, trials) == (1000, 400))]:
                timing = timed("-c", FIT.format(model=MODEL), study, cores=cores)
                row = {
                    "Study": f"{people:,} × {trials:,}{', on one core' * bool(cores)}",
                    "Time (s)": f"{float(timing.output):.2f}",
                    "Peak (MB)": f"{timing.megabytes:.0f}",
                }
                show(row, header=(people, trials) == STUDIES[0])


if __name__ == "__main__":
    main()
