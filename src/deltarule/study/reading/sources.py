"""From a path or a DataFrame to the rows of trials that it holds, and what it declares of them."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deltarule.errors import InputError, unknown
from deltarule.options import Reading
from deltarule.study.names import column_key, natural_key
from deltarule.study.paradigms import PARADIGMS, roles_of, usual_paradigm
from deltarule.study.reading import bids, migration
from deltarule.study.reading.draft import Draft, Sheet, check_limit
from deltarule.study.reading.formats import SUFFIXES, read_sheets
from deltarule.study.reading.layouts import LAYOUTS
from deltarule.study.reading.sidecars import declared_for, read_sidecar
from deltarule.study.saving import declaration
from deltarule.study.study import Study
from deltarule.study.tsv import read_table
from deltarule.wording import counted, listed

ABOUT_THE_STUDY = ("readme", "license", "licence", "changes", "dataset_description")
NO_TABLE = re.compile(
    r"(?i)\.(log|psydat|psyexp|py|m|r|js|md|html|toml|pdf|png|jpe?g|svg|wav|mp[34]|nii|bval|bvec"
    r"|edf|eeg|vhdr|vmrk|fif|ini|db)(\.gz)?$"
)
UNREADABLE, MISNAMED = "in a format that cannot be read", "not named as BIDS names trials"
BROKEN = "of JSON that cannot be read"
UNJOINED = "named like a table of participants, but not given to --participants-file"
DOUBTFUL = (UNREADABLE, MISNAMED, BROKEN, UNJOINED)
"""The reasons for passing over a file that may well hold someone's trials or group."""


@dataclass
class Source:
    draft: Draft
    declared: dict[str, Any] = field(default_factory=dict)
    participants_file: Path | None = None
    session_files: Sequence[Path] = ()
    is_whole: bool = False
    """Whether it is the whole of the folder that `participants_file` describes."""

    @property
    def history(self) -> dict[str, Any] | None:
        """How the data were first read, if they are a study that we saved."""
        return self.declared.get("history")


def open_source(source: str | PathLike[str] | pd.DataFrame | Study, options: Reading) -> Source:
    if isinstance(source, Study):
        return Source(Draft.of_frame(source.data, source.source or "Study"), declaration(source))
    if isinstance(source, pd.DataFrame):
        return Source(Draft.of_frame(source, "DataFrame"))
    if not isinstance(source, str | PathLike):
        raise InputError(
            f"The data are a {type(source).__name__}. Give a file, a folder or a pandas DataFrame."
        )
    path = Path(source).expanduser()
    if not os.path.exists(path):  # noqa: PTH110, as Path.exists raises on a name that is too long
        raise InputError(f"{path} does not exist. Give the file or folder that holds the trials.")
    saved = path / "data.tsv" if path.is_dir() else path
    if saved.suffix == ".tsv" and "history" in (ours := read_sidecar(saved.with_suffix(".json"))):
        check_limit(saved, "bytes", saved.stat().st_size if saved.is_file() else 0)
        frame = read_table(saved)
        ours = migration.saved_study(ours, frame.columns)
        return Source(Draft.of_frame(frame.set_axis(np.arange(len(frame)) + 2), str(saved)), ours)
    return _open_files(path, options)


def _open_files(path: Path, options: Reading) -> Source:
    passed_over: dict[str, list[Path]] = defaultdict(list)
    files = _files_in(path, passed_over) if path.is_dir() else [path]
    root = path if path.is_dir() else None
    if bids.is_trial_file(files[0]):
        root = bids.folders_above(files[0])[0]
    people = _participants_file(root, options, passed_over)
    session_files = list(filter(_is_about_sessions, files)) if bids.is_trial_file(files[0]) else []
    files = _chosen(
        path,
        [f for f in files if not (session_files and _is_about_sessions(f))],
        options,
        passed_over,
    )
    check_limit(path, "bytes", sum(file.stat().st_size for file in files if file.exists()))
    first = declared_for(files[:1])
    names = {**first.get("column", {}), **options.get("column", {})}
    known = {*names.values(), *(role for roles in PARADIGMS.values() for role in roles.kinds)}
    known |= {name for layout in LAYOUTS for name in layout.columns.values()}
    sheets = _sheets_in(files, {column_key(name) for name in known if name}, options, passed_over)
    usual = usual_paradigm({name for sheet in sheets for name in sheet.table.column_names}, names)
    paradigm = roles_of(options.get("paradigm") or first.get("paradigm") or usual)
    sheets, left_out = _trial_sheets(sheets, [names.get(role, role) for role in paradigm.required])
    tasks = sorted({_task(sheet.path) for sheet in sheets if bids.is_trial_file(sheet.path)})
    if len(tasks) > 1:
        raise InputError(
            f"{path} holds several tasks: {listed(tasks)}. Choose one with --bids-task NAME."
        )
    draft = Draft.of_sheets(sheets, str(path))
    folder = f"{path if path.is_dir() else path.parent}{os.sep}"
    if left_out:
        shown = [
            f"{s.name.removeprefix(folder)} ({counted(len(s.table), 'row')})" for s in left_out
        ]
        count = counted(len(shown), "table")
        draft.warn(f"Left out {count} with no further trials: {listed(shown, 20)}.")
    for reason, paths in filter(itemgetter(1), passed_over.items()):
        shown = sorted(str(each).removeprefix(folder) for each in paths)
        count = counted(len(shown), "folder" if paths[0].is_dir() else "file")
        note = f"Left out {count} {reason}: {listed(shown, 20 if reason in DOUBTFUL else 3)}."
        (draft.warn if reason in DOUBTFUL else draft.notes.append)(note)
    declared = first if len(files) == 1 else declared_for([sheet.path for sheet in sheets])
    is_whole = root is not None and root.absolute() == path.absolute()
    return Source(draft, declared, people, session_files, is_whole)


def _participants_file(
    root: Path | None, options: Reading, passed_over: dict[str, list[Path]]
) -> Path | None:
    """The table at the top of the folder. Its namesakes stay among the files passed over."""
    tops = {file.name.lower(): file for file in root.iterdir()} if root else {}
    names = (f"participants{end}" for end in SUFFIXES if "json" not in end)
    found = next((tops[name] for name in names if name in tops), None)
    if isinstance(joined := options.get("participants_file", found), str | PathLike):
        used = Path(joined).expanduser().resolve()
        with_sidecar = (used, used.with_suffix(".json"))
        passed_over[UNJOINED] = [
            f for f in passed_over[UNJOINED] if f.resolve() not in with_sidecar
        ]
    return found


def _sheets_in(
    files: list[Path], known: set[str], options: Reading, passed_over: dict[str, list[Path]]
) -> list[Sheet]:
    """Beside tables of other formats, JSON is usually a program's settings, and stops nothing."""
    others = [file for file in files if file.suffix != ".json"]
    sheets = read_sheets(others or files, known, options)
    for file in files if others else ():
        try:
            sheets += read_sheets([file], known, options) if file.suffix == ".json" else []
        except InputError:
            passed_over[BROKEN].append(file)
    places = {file: place for place, file in enumerate(files)}
    return sorted(sheets, key=lambda sheet: places[sheet.path])


def _files_in(folder: Path, passed_over: dict[str, list[Path]]) -> list[Path]:
    """In a BIDS dataset its trial files and then its tables of sessions; elsewhere every table."""
    found, is_dataset = _walk(folder, passed_over)
    passed_over[UNJOINED] = [f for f in found if f.name.lower().partition(".")[0] == "participants"]
    found = sorted(set(found) - set(passed_over[UNJOINED]), key=lambda file: natural_key(str(file)))
    tables = [file for file in found if file.name.lower().endswith(SUFFIXES)]
    plain = [file for file in tables if file.suffix.lower() != ".json"]
    is_named_so = all(file.name.startswith(("sub-", "task-")) for file in plain)
    in_bids = [file for file in plain if bids.is_trial_file(file)]
    if in_bids and (is_dataset or is_named_so):
        files = in_bids + [file for file in plain if _is_about_sessions(file)]
        others = [file for file in set(found) - set(files) if file.suffix != ".json"]
    else:
        sidecars = {file.with_name(f"{bids.stem(file)}.json") for file in plain}
        files = [file for file in tables if file not in sidecars]
        others = list(set(found) - set(files))
    for file in others:
        if file.suffix == ".json":
            reason = "of JSON named like a table, read only for options"
        elif NO_TABLE.search(file.name) or bids.suffix(file) in bids.NOT_TRIALS:
            reason = "of logs, code, recordings or pictures"
        else:
            reason = MISNAMED if file.name.lower().endswith(SUFFIXES) else UNREADABLE
        passed_over[reason].append(file)
    if not files:
        raise InputError(
            f"{folder} holds no CSV, TSV, JSON, Excel, Parquet or .mat file of trials. "
            "Check the path, and unpack any .zip."
        )
    return files


def _walk(folder: Path, passed_over: dict[str, list[Path]]) -> tuple[list[Path], bool]:
    """The files that are neither hidden nor about the study, and whether it is a BIDS dataset."""
    files: list[Path] = []
    datasets, seen, n_files = [], set(), 0
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_cannot_list):
        status = os.stat(parent)  # noqa: PTH116
        if is_results := "run.json" in names and parent != str(folder) and _is_results(parent):
            passed_over["of earlier results"].append(Path(parent))
        if is_results or (status.st_dev, status.st_ino) in seen:
            folders.clear()
            continue
        seen.add((status.st_dev, status.st_ino))
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        if "dataset_description.json" in names:
            datasets.append(parent)
        if parent in datasets or any(name.startswith("sub-") for name in folders):
            for name in bids.NOT_RAW_DATA.intersection(folders):
                passed_over["that BIDS keeps for other things"].append(Path(parent, name))
                folders.remove(name)
        n_files += len(folders) + len(names)
        check_limit(folder, "files", n_files)
        files += [Path(parent, name) for name in names if not _is_aside(name.lower())]
    if len(datasets) > 1:
        raise InputError(f"{folder} holds several datasets: {listed(sorted(datasets))}. Give one.")
    return files, bool(datasets)


def _is_results(folder: str) -> bool:
    """Other programs write a run.json too."""
    try:
        return json.loads(Path(folder, "run.json").read_bytes())["written_by"] == "deltarule"
    except OSError, ValueError, LookupError, TypeError:
        return False


def _cannot_list(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be opened: {error.strerror}. Check the folder.")


def _is_aside(name: str) -> bool:
    return name.startswith((".", "~$")) or name.partition(".")[0] in ABOUT_THE_STUDY


def _is_about_sessions(file: Path) -> bool:
    return file.name.startswith("sub-") and file.name.endswith("_sessions.tsv")


def _task(file: Path) -> str:
    return bids.entities(file).get("task", "")


def _chosen(
    path: Path, files: list[Path], options: Reading, passed_over: dict[str, list[Path]]
) -> list[Path]:
    if isinstance(people := options.get("participants_file"), str | PathLike) and path.is_dir():
        files = [file for file in files if file.absolute() != Path(people).absolute()]
    if task := options.get("bids_task"):
        tasks = sorted({_task(file) for file in files} - {""})
        if task not in tasks:
            raise unknown(f"task in {path}:", task, tasks or ["(it names none)"])
        if others := [file for file in files if _task(file) != task]:
            passed_over["of other tasks"] = others
        files = [file for file in files if _task(file) == task]
    if not files:
        raise InputError(f"{path} holds no file of trials. Check the path.")
    return files


def _trial_sheets(sheets: list[Sheet], names: Sequence[str]) -> tuple[list[Sheet], list[Sheet]]:
    """Those with trials, and those that are plainly about something else or end before any."""
    keys = [set(map(column_key, sheet.table.column_names)) for sheet in sheets]
    names = max(
        [names, *(layout.signature[:2] for layout in LAYOUTS)],
        key=lambda names: sum(map(set(map(column_key, names)).issubset, keys)),
    )
    needed = set(map(column_key, names))
    complete = [sheet for sheet, has in zip(sheets, keys, strict=True) if needed <= has]
    if not complete:  # the message about missing columns will list this one's
        return [max(sheets, key=lambda sheet: sheet.table.num_columns)], []
    usual = next(has for has in keys if needed <= has)
    every = set().union(*(has for has in keys if needed <= has))
    usual_length = np.median([len(sheet.table) for sheet in complete])
    file_names = {sheet.path.name for sheet in complete}
    tasks = {_task(sheet.path) for sheet in complete}
    in_json = any(sheet.path.suffix == ".json" for sheet in complete)
    trials: list[Sheet] = []
    others: list[Sheet] = []
    for sheet, has in zip(sheets, keys, strict=True):
        is_alike = needed & has or len(has & usual) > len(usual) / 2 or sheet.path.suffix == ".mat"
        # Online programs only write the columns that a participant reached before quitting.
        has_quit = has < every and len(sheet.table) < usual_length / 2
        is_settings = sheet.path.suffix == ".json" and (len(sheet.table) == 1 or not in_json)
        if needed <= has:
            is_wanted = len(sheet.table) and not _is_repeated(sheet, file_names)
            (trials if is_wanted else others).append(sheet)
        elif is_alike and not (has_quit or is_settings or _is_other_task(sheet, tasks)):
            lacking = next(name for name in names if column_key(name) not in has)
            remedy = "choose a sheet with --sheet NAME" if sheet.worksheet else "move it elsewhere"
            raise InputError(
                f"{sheet.name} has no column {lacking!r}, unlike the others. Name its columns as "
                f"theirs are named, or {remedy}."
            )
        else:
            others.append(sheet)
    return (trials, others) if trials else (complete[:1], [])


def _is_other_task(sheet: Sheet, tasks: set[str]) -> bool:
    """Another task's file, or a scanner's events file, may well share columns with the trials."""
    is_imaging = sheet.path.name.endswith("_events.tsv") and sheet.path.parent.name != "beh"
    return is_imaging or _task(sheet.path) not in tasks


def _is_repeated(sheet: Sheet, behavioural: set[str]) -> bool:
    """Whether this is an events file whose trials are in a behavioural file as well."""
    name = sheet.path.name
    return name.endswith("_events.tsv") and name.replace("_events.", "_beh.") in behavioural
