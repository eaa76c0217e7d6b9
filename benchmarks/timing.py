"""Times whole processes, and makes the studies that the speed benchmarks run on."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

MODEL = "bayes+perseveration"


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(
    *arguments: object,
    cache: Path | None = None,
    cores: set[int] | None = None,
    python: str = sys.executable,
) -> Timing:
    """Runs Python with these arguments. Peak memory is the largest process's, on Linux."""
    environment = os.environ | ({"DELTARULE_CACHE": str(cache)} if cache else {})
    began = time.perf_counter()
    with subprocess.Popen(
        [python, *map(str, arguments)],
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=(lambda: os.sched_setaffinity(0, cores)) if cores else None,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {arguments}")
    return Timing(time.perf_counter() - began, usage.ru_maxrss / 1024, output)


def command(*arguments: object, out: Path, **settings: object) -> Timing:
    return timed("-m", "deltarule", *arguments, "--out", out, "--overwrite", "--quiet", **settings)


def simulated(folder: Path, people: int, seed: int, trials: int = 400) -> Path:
    out = folder / f"simulated-{people}x{trials}"
    sizes = ["--participants", people, "--trials", trials, "--seed", seed]
    command("simulate", "--task", "helicopter", "--model", MODEL, *sizes, out=out)
    return out


def in_the_papers_layout(study: Path, folder: Path) -> Path:
    """A simulated study as the helicopter files, which are all that the baseline reads."""
    data = pd.read_csv(study / "data.tsv", sep="\t")
    for number, (_, rows) in enumerate(data.groupby("participant"), start=1):
        table = pd.DataFrame(
            {
                "subj_num": number,
                "age_group": 1 + number % 4,
                "new_block": rows["block"].diff().ne(0).astype(int),
                "x_t": rows["outcome"],
                "b_t": rows["prediction"],
                "mu_t": rows["true_mean"],
                "c_t": rows["changepoint"],
                "r_t": rows["reward"],
                "sigma": rows["noise_sd"],
                "v_t": rows.groupby("block")["catch"].shift(fill_value=0),
                "cond": "main",
            }
        )
        path = folder / f"sub_{number}" / "behav" / f"sub-{number}_task-helicopter_behav.tsv"
        path.parent.mkdir(parents=True)
        table.to_csv(path, sep="\t", index=False, float_format="%.10g")
    return folder


def show(row: dict[str, object], *, header: bool = False) -> None:
    """Prints a Markdown table a row at a time, as each takes minutes."""
    if header:
        print(f"\n| {' | '.join(row)} |\n|{'---|' * len(row)}")
    print(f"| {' | '.join(map(str, row.values()))} |", flush=True)
