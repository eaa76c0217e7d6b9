"""A results folder appears whole or not at all, and never replaces what someone else wrote."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deltarule.disk import make_folder, put_in_place
from deltarule.errors import InputError

FORMAT = 2
RECORD = "run.json"
WRITER = "deltarule"
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # left by file browsers, and missed by nobody


def read_record(folder: Path) -> dict[str, Any] | None:
    """The folder's run.json, or None unless deltarule wrote it."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except OSError, ValueError:
        return None
    return record if isinstance(record, dict) and record.get("written_by") == WRITER else None


def check_destination(folder: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot be written, or whose replacement would lose something."""
    target = folder.resolve()
    if problem := _why_unusable(target, inputs):
        raise InputError(f"{folder} {problem}. Choose another folder with --out.")
    present = _files_in(target)
    if not present:
        return
    record = read_record(target)
    if record is None:
        raise InputError(
            f"{folder} is not empty and deltarule did not write it, so it is never replaced. "
            "Choose another folder with --out."
        )
    if not overwrite:
        raise InputError(
            f"{folder} already holds results. Pass --overwrite to replace them, "
            "or choose another folder with --out."
        )
    if foreign := sorted(present - {RECORD, *record.get("files", ())}):
        raise InputError(
            f"{folder} holds {foreign[0]}, which deltarule did not write and --overwrite would "
            "delete. Move it, or choose another folder with --out."
        )


@contextmanager
def staged(
    folder: Path, record: Mapping[str, Any], overwrite: bool, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """An empty folder to fill. It gets its run.json and takes `folder`'s place if all goes well."""
    check_destination(folder, overwrite, inputs)
    target = folder.resolve()
    make_folder(target.parent)
    with _scratch_beside(target) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        record = {**record, "written_by": WRITER, "files": sorted(_files_in(new))}
        text = json.dumps(record, indent=2, ensure_ascii=False)
        (new / RECORD).write_text(text + "\n", encoding="utf-8")
        check_destination(folder, overwrite)  # another run may have finished meanwhile
        try:
            if target.exists():
                target.rename(old)
            put_in_place(new, target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    """Beside the target, since a rename is atomic only within one file system.

    Not by `tempfile`, whose folders are private: on Windows, all that is made in them stays so.
    """
    scratch = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def checkpoint_beside(folder: Path) -> Path:
    """Where a run that is to fill `folder` keeps its finished batches."""
    target = folder.resolve()
    return target.with_name(f".{target.name}.checkpoint")


def _why_unusable(target: Path, inputs: Iterable[Path]) -> str | None:
    if Path.cwd().is_relative_to(target):
        return "is or holds the current folder, and results need a folder of their own"
    if os.path.ismount(target):
        return "is a mount point, and results need a folder of their own inside it"
    for path in inputs:
        if path.exists() and path.resolve().is_relative_to(target):
            return f"would replace this run's input, {path}"
    nearest = next(path for path in (target, *target.parents) if path.exists())
    if not nearest.is_dir():
        return f"cannot be a folder, because {nearest} is a file"
    if not os.access(target.parent if nearest == target else nearest, os.W_OK):
        return "is in a folder that you may not write to"
    return None


def _files_in(folder: Path) -> set[str]:
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.name not in LITTER and (path.is_symlink() or not path.is_dir())
    }
