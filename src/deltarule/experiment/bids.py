"""The names and contents of the files of a BIDS dataset."""

import csv
import io
import json
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from deltarule.errors import InputError
from deltarule.experiment.script import Row
from deltarule.experiment.storage import write_durably
from deltarule.paradigms.task import Task

MISSING = "n/a"
FIRST_SESSION = "1"
"""Every study has sessions, so that a second visit can be added to any of them."""
LEADING_COLUMNS = ("phase", "block", "trial", "prediction", "outcome", "response_time")
COLUMNS = tomllib.loads(Path(__file__).with_name("columns.toml").read_text(encoding="utf-8"))
README = """\
# The {task} task

Collected with deltarule {version}. `deltarule analyze` reads this folder as it is.

- `sub-*/`: each participant's trials, without practice. The JSON files describe the columns.
- `participants.tsv`: who took part. Further columns, such as age, can be added.
- `code/`: the settings that new participants are given.
- `sourcedata/`: each participant's seed, settings and planned trials, their practice, and a log of
  every response with its date and time.
"""


@dataclass(frozen=True)
class Files:
    """Where one session's files lie."""

    root: Path
    task: str
    participant: str
    session: str

    @property
    def entities(self) -> list[str]:
        return [f"sub-{self.participant}", f"ses-{self.session}"]

    @property
    def folder(self) -> Path:
        return self.root.joinpath(*self.entities)

    @property
    def trials(self) -> Path:
        name = "_".join([*self.entities, f"task-{self.task.replace('-', '')}", "beh.tsv"])
        return self.folder / "beh" / name

    @property
    def plan(self) -> Path:
        return self.root.joinpath("sourcedata", *self.entities, "plan.json")

    @property
    def responses(self) -> Path:
        return self.plan.with_name("responses.jsonl")

    @property
    def practice(self) -> Path:
        return self.plan.with_name("practice.tsv")


def write_json(path: Path, content: Any) -> None:
    write_durably(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def table_text(rows: list[Row], leading: tuple[str, ...] = LEADING_COLUMNS) -> str:
    """Rows as a BIDS table.

    >>> table_text([{"caught": 1.0, "trial": 1}, {"trial": 2}]).split()
    ['trial', 'caught', '1', '1', '2', 'n/a']
    """
    present = dict.fromkeys(name for row in rows for name in row)
    names = list(dict.fromkeys([*(name for name in leading if name in present), *present]))
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(names)
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return MISSING if value in (None, "") else value


def describe_dataset(root: Path, task: Task) -> None:
    """Write the files that describe the whole dataset, keeping any that the lab has edited."""
    release = version("deltarule")
    if not (root / "dataset_description.json").exists():
        description = {
            "Name": f"The {task.name} task",
            "BIDSVersion": "1.10.0",
            "DatasetType": "raw",
            "GeneratedBy": [{"Name": "deltarule", "Version": release}],
        }
        write_json(root / "dataset_description.json", description)
    if not any(root.glob("README*")):
        write_durably(root / "README.md", README.format(task=task.name, version=release))


def write_trials(files: Files, task: Task, rows: list[Row]) -> None:
    """Write a session's table, and the sidecar that says how to read it."""
    path = files.trials.with_suffix(".json")
    columns = {name: COLUMNS[name] for name in rows[0]}
    if len(rows) == 1:
        scale = task.scale
        software = {"SoftwareName": "deltarule", "SoftwareVersion": version("deltarule")}
        sidecar = {
            "TaskName": task.name,
            "StimulusPresentation": software,
            "deltarule": {
                "paradigm": task.paradigm,
                "scale": [scale.low, scale.high],
                "resolution": scale.resolution,
            },
        }
        write_json(path, sidecar | columns)
    else:
        with suppress(FileNotFoundError, ValueError):  # a lab's mistake there must stop nobody
            described = json.loads(path.read_bytes())
            if new := {name: columns[name] for name in columns if name not in described}:
                write_json(path, described | new)
    write_durably(files.trials, table_text(rows))


def read_participants(root: Path) -> dict[str, Row]:
    """The rows of participants.tsv by label, with whatever columns the lab has added."""
    path = root / "participants.tsv"
    if not path.exists():
        return {}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        people = {row["participant_id"].removeprefix("sub-"): row for row in rows}
        if len(people) < len(rows) or any(None in row for row in rows):
            raise ValueError("a participant has two rows, or a row has more cells than the header")
    except (KeyError, ValueError, AttributeError, csv.Error) as error:
        raise InputError(
            f"{path} cannot be read ({error}). Save it as tab-separated UTF-8 text, with a "
            "participant_id column and a row a participant."
        ) from error
    return people


def write_participants(root: Path, people: dict[str, Row]) -> None:
    if not people:
        (root / "participants.tsv").unlink(missing_ok=True)
        return
    write_durably(root / "participants.tsv", table_text(list(people.values()), ("participant_id",)))
    sidecar = root / "participants.json"
    if not sidecar.exists() and any("group" in row for row in people.values()):
        write_json(sidecar, {"group": {"Description": "The group that the experimenter entered"}})
