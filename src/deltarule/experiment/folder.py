"""Claiming a study folder: its task, its settings, its secret, and one server at a time."""

import json
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from deltarule.disk import make_folder
from deltarule.errors import InputError
from deltarule.experiment.bids import FIRST_SESSION, write_json
from deltarule.experiment.settings import SHARED, Settings
from deltarule.experiment.storage import write_durably

SETTINGS = Path("code", "settings.toml")
SCHEDULE = Path("code", "schedule.tsv")
MARKER = Path("sourcedata", "study.json")
PRIVATE = ".private"


def check_folder(root: Path, task: str) -> None:
    """Refuse a folder that holds anything but a study of this task."""
    if (root / MARKER).exists():
        held = json.loads((root / MARKER).read_bytes())["task"]
        if held != task:
            raise InputError(f"{root} holds a study of the {held} task. Choose another --out.")
    elif root.exists() and any(not entry.name.startswith(".") for entry in root.iterdir()):
        raise InputError(
            f"{root} holds files that `deltarule run` did not write. Choose a new or empty --out."
        )


def sessions_in(root: Path) -> list[str]:
    return sorted({path.name.removeprefix("ses-") for path in root.glob("sourcedata/*/ses-*")})


def first_session(root: Path, present: str) -> str:
    """The lowest of numbered sessions, which is 1 at most. Of named ones, that planned first."""
    names = [*sessions_in(root), present]
    if all(map(str.isdigit, names)):
        return min([*names, FIRST_SESSION], key=int)
    plans = _plans_by_age(root)
    return plans[0].parent.name.removeprefix("ses-") if plans else present


def only_session(root: Path) -> str:
    """The session to record when none is named, which is plain only while there is just one."""
    names = sessions_in(root)
    if set(names) - {FIRST_SESSION}:
        raise InputError(
            f"{root} has the sessions {', '.join(names)}. Say which this is with --session LABEL."
        )
    return FIRST_SESSION


def changed_settings(root: Path, settings: Settings) -> list[str]:
    """How the task's rules differ from those in the newest plan."""
    for plan in _plans_by_age(root)[-1:]:
        with suppress(ValueError, KeyError):  # a damaged plan is reported with its session
            before = json.loads(plan.read_bytes())["settings"]
            return [
                f"{name} {json.dumps(value)} (was {json.dumps(before[name])})"
                for name, value in settings.items()
                if name not in SHARED and before.get(name, value) != value
            ]
    return []


def _plans_by_age(root: Path) -> list[Path]:
    return sorted(root.glob("sourcedata/*/ses-*/plan.json"), key=lambda plan: plan.stat().st_mtime)


@contextmanager
def claim(root: Path, task: str) -> Iterator[bytes]:
    """Hold the folder against other servers, and give the key from which its links derive."""
    private = root / PRIVATE
    make_folder(root)
    private.mkdir(mode=0o700, exist_ok=True)
    # SQLite's file lock works on every system, and is released even if the process is killed.
    with closing(sqlite3.connect(private / "lock", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise InputError(
                f"Another `deltarule run` is using {root}. Add participants on its experimenter "
                "page, or stop it first."
            ) from error
        if not (root / MARKER).exists():
            write_json(root / MARKER, {"task": task})
        if not (private / "key").exists():
            write_durably(private / ".gitignore", "*\n")
            write_durably(private / "key", secrets.token_hex(32))
        yield (private / "key").read_bytes()


def keep_copy(given: Path, text: str, kept: Path, default: str | None = None) -> None:
    """Keep a file's text in the study, so that an option forgotten one day changes nothing."""
    if given == kept:
        return
    if kept.exists() and kept.read_text(encoding="utf-8", errors="replace") not in (text, default):
        raise InputError(
            f"{given} differs from {kept}, which this study has used so far. To go on as before, "
            "leave the option out. To change it for new participants, edit or delete that file."
        )
    write_durably(kept, text)
