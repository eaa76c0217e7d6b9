"""Times every command and its Python call, cold and warm, against a baseline in the same run.

    python benchmarks/speed.py --data DATA --baseline baseline.py [--only fit "analyze:5 simulated"]

Cold is with no compiled models on disk. The Python times are a later process's first call, with
its imports, and its second. DATA holds clones of the papers' data; without it, only simulated
studies are timed. The baseline is a script that takes `FOLDER --every N --out FITS.tsv`.
"""

import argparse
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from timing import MODEL, command, in_the_papers_layout, show, simulated, timed

SIZES = (5, 130, 1300)
LONG = 75
"""A command that takes more seconds than this is run only cold, unless --thorough."""

TWO_CALLS = """
import time
began = time.perf_counter()
import deltarule as dr
for _ in range(2):
    dr.{call}
    print(time.perf_counter() - began)
    began = time.perf_counter()
"""


class Case(NamedTuple):
    study: str
    arguments: list[object]
    call: str
    folder: Path | None = None
    """The data for the baseline to fit, if the case is a fit that it can do too."""
    yardstick: bool = False
    """Whether to set it against the baseline's time for the first study, as a measure of size."""


def cases(scratch: Path, data: Path | None, seed: int) -> Iterator[Case]:
    real = {}
    if data:
        clone = data / "bruckner2020" / "al_data"
        real = {
            "first experiment": clone / "first_experiment",
            "follow-up": clone / "follow_up_experiment",
        }
    studies = real | {
        f"{size} simulated": in_the_papers_layout(
            simulated(scratch, size, seed), scratch / str(size)
        )
        for size in SIZES
    }
    for name, path in studies.items():
        yield Case(name, ["fit", path, "--model", MODEL], f"fit({str(path)!r}, {MODEL!r})", path)
    for name, path in studies.items():
        for verb in ("describe", "analyze") if name != "follow-up" else ():
            call = f"{verb}({str(path)!r}).save(OUT, overwrite=True)"
            yield Case(name, [verb, path], call, yardstick=verb == "analyze")
    for size in SIZES:
        yield Case(
            f"{size} simulated",
            ["simulate", "--participants", size],
            f"simulate(participants={size})",
        )
    yield Case("its own", ["demo"], "demo().save(OUT, overwrite=True)", yardstick=True)
    effect = "learning_rate_negative"
    yield Case(
        "effort task, 100 studies of 20, 40 and 80 a group",
        ["power", "--task", "effort", "--effect", f"{effect}=0.2:0.4"],
        f"power(task='effort', effect={{{effect!r}: (0.2, 0.4)}})",
    )
    if data:
        path = str(real["first experiment"])
        yield Case(
            "first experiment, `--hierarchical em`",
            ["fit", path, "--model", MODEL, "--hierarchical", "em"],
            f"fit({path!r}, {MODEL!r}, hierarchical='em')",
            yardstick=True,
        )
        for paper in ("habicht2022", "bruckner2020"):
            path = str(data / paper)
            yield Case(
                paper,
                ["replicate", paper, path],
                f"replicate({paper!r}, {path!r}).save(OUT, overwrite=True)",
                yardstick=True,
            )


def against_baseline(python: str, script: Path, folder: Path, results: Path) -> tuple[float, str]:
    """The baseline's time, from a tenth of a large study, and who ends more than 0.1 lower."""
    ours = pd.read_csv(results / "fits.tsv", sep="\t", index_col="participant")["log_posterior"]
    every = 10 if len(ours) > 1000 else 1
    seconds = timed(
        script, folder, "--every", every, "--out", results.parent / "baseline.tsv", python=python
    ).seconds
    theirs = pd.read_csv(results.parent / "baseline.tsv", sep="\t", index_col="participant")
    lead = ours[theirs.index] - theirs["log_posterior"]
    return seconds * every, f"{(lead < -0.1).sum()} / {(lead > 0.1).sum()} of {len(lead)}"


def listed(numbers: Iterable[float]) -> str:
    return ", ".join(f"{number:.1f}" for number in numbers)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--baseline-python", default=sys.executable, help="one that has Numba")
    parser.add_argument("--only", nargs="+", default=[], metavar="COMMAND[:STUDY]")
    parser.add_argument("--thorough", action="store_true")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    given = parser.parse_args()
    print(
        f"Seed {given.seed}. --help answers in {timed('-m', 'deltarule', '--help').seconds:.2f} s."
    )
    usual = None
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        cache, out = scratch / "cache", scratch / "results"
        chosen = [
            case
            for case in cases(scratch, given.data, given.seed)
            if not given.only
            or {case.arguments[0], f"{case.arguments[0]}:{case.study}"} & {*given.only}
        ]
        for case in chosen:
            shutil.rmtree(cache, ignore_errors=True)
            cold = command(*case.arguments, out=out, cache=cache)
            repeat = given.thorough or cold.seconds < LONG
            warm = command(*case.arguments, out=out, cache=cache) if repeat else None
            runs = [cold, warm] if warm else [cold]
            baseline, optima = usual if case.yardstick else None, ""
            if case.folder and given.baseline:
                baseline, optima = against_baseline(
                    given.baseline_python, given.baseline, case.folder, out
                )
                usual = usual or baseline
            script = TWO_CALLS.format(call=case.call.replace("OUT", repr(str(out))))
            calls = timed("-c", script, cache=cache).output.split() if repeat else []
            times = [*(run.seconds for run in runs), *map(float, calls[:1])]
            ratios = [baseline / each for each in times] if baseline else []
            row = {
                "Command": f"`{case.arguments[0]}`",
                "Study": case.study,
                "Cold, warm (s)": listed(run.seconds for run in runs),
                "Python (s)": listed(map(float, calls)),
                "Peak (MB)": f"{max(run.megabytes for run in runs):.0f}",
                "Baseline (s)": f"{baseline:.0f}" if optima else "",
                "Times faster: cold, warm, Python": listed(ratios),
                "Lower optimum: ours / baseline's": optima,
            }
            show(row, header=case is chosen[0])


if __name__ == "__main__":
    main()
