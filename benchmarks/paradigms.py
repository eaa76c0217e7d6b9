"""Times every command for every paradigm, small and large, as a command and through Python.

    python benchmarks/paradigms.py [--task NAME ...] [--only COMMAND ...]

Models are compiled beforehand, on another study. Each time is that of a whole new process, which
also saves its results.
"""

import argparse
import secrets
import tempfile
from pathlib import Path

from timing import command, show, timed

TASKS = {
    "helicopter": ("bayes+perseveration", "perseveration_midpoint", 2, 8),
    "effort": ("rw2", "learning_rate_negative", 0.2, 0.4),
    "probability": ("hgf2", "hazard_rate", 0.02, 0.1),
    "reversal": ("q2", "learning_rate", 0.2, 0.4),
}
"""One of each paradigm, with a model to check and an effect to plan for."""
COMMANDS = ("simulate", "describe", "fit", "check", "recover", "analyze", "power")
OF_ONE_SIZE = ("demo", "check-model")
SIZES = (10, 200)


def call_and_flags(verb: str, task: str, people: int, study: Path) -> tuple[str, list[object]]:
    _, name, low, high = TASKS[task]
    if verb == "demo":
        return repr(task), ["--task", task]
    if verb == "simulate":
        return f"{task!r}, participants={people}", ["--task", task, "--participants", people]
    if verb == "power":
        keywords = f"effect={{{name!r}: ({low}, {high})}}, participants=[{people // 2}], studies=20"
        flags = ["--effect", f"{name}={low}:{high}", "--participants", people // 2, "--studies", 20]
        return f"task={task!r}, {keywords}", ["--task", task, *flags]
    return repr(str(study)), [study]


def processes(verb: str, task: str, people: int, study: Path, out: Path) -> list[list[object]]:
    """Python's arguments for the command, and for the call."""
    if verb == "check-model":
        model = TASKS[task][0]
        flags, call = [model, "--data", study], f"check_model({model!r}, {str(study)!r})"
    else:
        arguments, flags = call_and_flags(verb, task, people, study)
        flags = [*flags, "--out", out, "--overwrite", "--quiet"]
        call = f"{verb}({arguments}).save({str(out)!r}, overwrite=True)"
    return [["-m", "deltarule", verb, *flags], ["-c", f"import deltarule as dr; dr.{call}"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", nargs="+", default=list(TASKS))
    parser.add_argument("--only", nargs="+", default=COMMANDS + OF_ONE_SIZE)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    given = parser.parse_args()
    print(f"Seed {given.seed}. Seconds as a command / through Python.")
    with tempfile.TemporaryDirectory() as folder:
        study, out = Path(folder, "study"), Path(folder, "results")
        for task in given.task:
            command("simulate", "--task", task, "--participants", 6, out=study)
            command("recover", study, "--recovery", 6, out=out)
            for verb in {"fit", "power", *OF_ONE_SIZE} & {*given.only}:
                timed(*processes(verb, task, SIZES[0], study, out)[0])
            for people in SIZES:
                sizes = "--participants", people, "--seed", given.seed
                command("simulate", "--task", task, *sizes, out=study)
                row: dict[str, object] = {"Task": f"`{task}`", "People": people}
                for verb in given.only:
                    is_due = people == SIZES[0] or verb not in OF_ONE_SIZE
                    both = processes(verb, task, people, study, out) if is_due else []
                    row[f"`{verb}`"] = " / ".join(f"{timed(*each).seconds:.1f}" for each in both)
                show(row, header=(task, people) == (given.task[0], SIZES[0]))


if __name__ == "__main__":
    main()
