"""Hierarchical one-rate Q-learning, sampled by deltarule's NUTS and by Stan, on the same choices.

    micromamba create -y -p /tmp/stan -c conda-forge cmdstan
    python benchmarks/peer_stan.py /tmp/stan [--people 20 200] [--seeds 0 1 2 3]

The model, its priors and the data (100 trials of the bandit task) are the same. Stan's is
non-centred, with one vectorised likelihood, and has Stan's default settings. Each side runs 4
chains on all cores, and is timed from nothing: Stan's compiler and sampler, against a whole
`deltarule fit` with an empty cache. The effective draws are those in the bulk of whichever
population mean, population SD or personal parameter has the fewest.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import arviz
import numpy as np
import pandas as pd
import xarray
from timing import command, show

import deltarule as dr
from deltarule.inference.hierarchical.nuts import CHAINS
from deltarule.inference.hierarchical.population import MEAN_PRIOR_SD, SD_PRIOR_RATE
from deltarule.inference.search.axes import Axes
from deltarule.models import get_model

NAMES = ["inverse_temperature", "learning_rate"]
MODEL = f"""
data {{
  int people;
  int trials;
  array[people, trials] int second;
  array[people, trials] real outcome;
  vector[2] typical, reach, growth;
}}
parameters {{
  vector[2] centre;
  vector<lower=0>[2] spread;
  array[2] vector[people] z;
}}
transformed parameters {{
  array[2] vector[people] value;
  for (k in 1:2)
    value[k] = reach[k] * expm1(growth[k] * inv_logit(centre[k] + spread[k] * z[k]));
}}
model {{
  centre ~ normal(typical, {MEAN_PRIOR_SD});
  spread ~ gamma(2, {SD_PRIOR_RATE});
  for (k in 1:2) z[k] ~ std_normal();
  for (i in 1:people) {{
    array[2] real q = {{0.5, 0.5}};
    vector[trials] lead;
    for (t in 1:trials) {{
      int taken = second[i, t] + 1;
      lead[t] = q[2] - q[1];
      q[taken] += value[2, i] * (outcome[i, t] - q[taken]);
    }}
    second[i] ~ bernoulli_logit(value[1, i] * lead);
  }}
}}
"""


def seconds(work: Callable[[], object]) -> np.ndarray:
    """On the clock, and of the CPU time of the processes that it starts."""

    def now() -> np.ndarray:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), used.ru_utime + used.ru_stime])

    began = now()
    work()
    return now() - began


def compile_stan(environment: Path, folder: Path) -> None:
    (folder / "q1.stan").write_text(MODEL)
    make = ["make", "-C", environment / "bin" / "cmdstan", "STANCFLAGS=--O1", folder / "q1"]
    subprocess.run(["micromamba", "run", "-p", environment, *make], check=True, capture_output=True)


def sample_stan(study: dr.Study, folder: Path, draws: int, seed: int) -> None:
    parameters, people = get_model("q1").parameters_in(study), study.data["participant"].nunique()
    axes = Axes(parameters[name] for name in NAMES)
    data = {
        "second": (study.data["choice"] == "B").to_numpy(int).reshape(people, -1),
        "outcome": study.data["outcome"].to_numpy().reshape(people, -1),
        "typical": axes.typical_mean,
        "reach": axes.reach,
        "growth": axes.growth,
    }
    sizes = {"people": people, "trials": len(study.data) // people}
    (folder / "data.json").write_text(json.dumps(sizes | data, default=np.ndarray.tolist))

    def chain(number: int) -> None:
        settings = f"sample num_warmup={draws} num_samples={draws} random seed={seed} id={number}"
        files = f"data file=data.json output file=chain{number}.csv"
        arguments = [folder / "q1", *settings.split(), *files.split()]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(chain, range(1, CHAINS + 1)))


def stans_draws(folder: Path) -> np.ndarray:
    """Chains by draws by the two means, the two SDs, and everyone's values."""
    chains = [pd.read_csv(folder / f"chain{n}.csv", comment="#") for n in range(1, CHAINS + 1)]
    return np.stack([each.filter(regex=r"^(centre|spread|value)\.") for each in chains])


def our_draws(out: Path) -> np.ndarray:
    drawn = xarray.load_dataset(out / "posterior_q1.nc", group="posterior").sel(parameter=NAMES)
    parts = [drawn[name].to_numpy() for name in ("population_mean", "population_sd", "value")]
    return np.dstack([part.reshape(*part.shape[:2], -1) for part in parts])


def row(people: int, sampler: str, taken: np.ndarray, draws: np.ndarray) -> dict[str, object]:
    drawn = xarray.Dataset({"each": (("chain", "draw", "quantity"), draws)})
    fewest = float(arviz.ess(drawn, method="bulk")["each"].min())
    return {
        "People": people,
        "Sampler": sampler,
        "Seconds": round(taken[0], 1),
        "CPU seconds": round(taken[1], 1),
        "Effective draws": round(fewest),
        "A second": round(fewest / taken[0], 1),
        "A CPU second": round(fewest / taken[1], 1),
        "R-hat": round(float(arviz.rhat(drawn)["each"].max()), 3),
        "Means and SDs": ", ".join(f"{each:.2f}" for each in draws.mean(axis=(0, 1))[:4]),
    }


def compare(people: int, folder: Path, compiling: np.ndarray, draws: int, seed: int) -> None:
    simulated, out = dr.simulate("bandit", "q1", people, seed=seed), folder / "fit"
    data = simulated.save(folder / f"study{people}-{seed}")
    sampling = seconds(lambda: sample_stan(simulated.study, folder, draws, seed))
    show(row(people, "Stan", compiling + sampling, stans_draws(folder)), header=True)
    options = ["--model", "q1", "--hierarchical", "nuts", "--seed", seed]
    cache = folder / f"cache{people}-{seed}"
    ours = seconds(lambda: command("fit", data, *options, out=out, cache=cache))
    show(row(people, "deltarule", ours, our_draws(out)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("environment", type=Path)
    parser.add_argument("--people", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--stan-draws", type=int, default=1000, help="a chain, and as many to warm")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        compiling = seconds(lambda: compile_stan(given.environment.resolve(), Path(name)))
        print("Stan compiled in {:.1f} s ({:.1f} s of CPU time).".format(*compiling))
        for people, seed in product(given.people, given.seeds):
            compare(people, Path(name), compiling, given.stan_draws, seed)


if __name__ == "__main__":
    main()
