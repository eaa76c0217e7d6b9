"""Times every command for every paradigm, small and large, as a command and through Python.

    python benchmarks/paradigms.py [--task NAME ...] [--only COMMAND ...]

Models are compiled beforehand, on another study. Each time is that of a whole new process.
"""

import argparse
import secrets
import tempfile
from pathlib import Path

from timing import command, show, timed

TASKS = {
    "helicopter": ("perseveration_midpoint", 2, 8),
    "effort": ("learning_rate_negative", 0.2, 0.4),
    "probability": ("learning_rate", 0.1, 0.2),
    "reversal": ("learning_rate", 0.2, 0.4),
}
"""One of each paradigm, and an effect to plan for."""
COMMANDS = ("simulate", "describe", "fit", "check", "recover", "analyze", "power")
SIZES = (10, 200)


def call_and_flags(verb: str, task: str, people: int, study: Path) -> tuple[str, list[object]]:
    name, low, high = TASKS[task]
    if verb == "simulate":
        return f"{task!r}, participants={people}", ["--task", task, "--participants", people]
    if verb == "power":
        keywords = f"effect={{{name!r}: ({low}, {high})}}, participants=[{people // 2}], studies=20"
        flags = ["--effect", f"{name}={low}:{high}", "--participants", people // 2, "--studies", 20]
        return f"task={task!r}, {keywords}", ["--task", task, *flags]
    return repr(str(study)), [study]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", nargs="+", default=list(TASKS))
    parser.add_argument("--only", nargs="+", default=COMMANDS)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    given = parser.parse_args()
    print(f"Seed {given.seed}. Seconds as a command / through Python.")
    with tempfile.TemporaryDirectory() as folder:
        study, out = Path(folder, "study"), Path(folder, "results")
        for task in given.task:
            command("simulate", "--task", task, "--participants", 6, out=study)
            command("analyze", study, "--recovery", 6, out=out)
            for people in SIZES:
                sizes = "--participants", people, "--seed", given.seed
                command("simulate", "--task", task, *sizes, out=study)
                row: dict[str, object] = {"Task": f"`{task}`", "People": people}
                for verb in given.only:
                    call, flags = call_and_flags(verb, task, people, study)
                    save = f"save({str(out)!r}, overwrite=True)"
                    script = f"import deltarule as dr; dr.{verb}({call}).{save}"
                    both = command(verb, *flags, out=out), timed("-c", script)
                    row[f"`{verb}`"] = " / ".join(f"{each.seconds:.1f}" for each in both)
                show(row, header=(task, people) == (given.task[0], SIZES[0]))


if __name__ == "__main__":
    main()
