"""Who takes part in a study, and the secret that each of them writes with."""

import hmac
import json
import logging
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import count
from pathlib import Path

from deltarule.errors import InputError
from deltarule.experiment import bids
from deltarule.experiment.labels import check_group, check_label, refuse_lookalike
from deltarule.experiment.script import MAIN, PLAN_FORMAT, Row, in_blocks
from deltarule.experiment.session import SCRIPTS, Session
from deltarule.experiment.settings import Settings
from deltarule.paradigms.task import Task


@dataclass
class Roster:
    root: Path
    task: Task
    settings: Settings
    key: bytes = field(repr=False)
    seed: int = 0
    session: str = bids.FIRST_SESSION
    schedule: list[Row] | None = None

    def __post_init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._lock = threading.RLock()

    def secret(self, label: str = "") -> str:
        """The end of a participant's link; without a label, of the experimenter's."""
        name = f"{label}/{self.session}"
        return f"{label}.{hmac.digest(self.key, name.encode(), 'sha256')[:16].hex()}"

    def holder_of(self, secret: str) -> str | None:
        """Whose secret this is: a label, "" for the experimenter, or None."""
        label = secret.partition(".")[0]
        return label if hmac.compare_digest(secret.encode(), self.secret(label).encode()) else None

    def find(self, label: str) -> Session | None:
        with self._lock:
            if not self._files(label).plan.exists():
                self._sessions.pop(label, None)
            elif label not in self._sessions:
                self._sessions[label] = Session(self._files(label), self.settings)
            return self._sessions.get(label)

    def unfinished(self) -> dict[str, Session]:
        sessions = {}
        for label in self._labels():
            try:
                if (session := self.find(label)) and not session.finished:
                    sessions[label] = session
            except InputError as error:
                logging.getLogger("deltarule").warning("%s", error)
        return sessions

    def groups(self) -> dict[str, str | None]:
        """Everyone who has a folder or a row of participants.tsv."""
        with self._lock:
            people = bids.read_participants(self.root)
            return dict.fromkeys(self._labels()) | {name: _group(people[name]) for name in people}

    def lacks(self, label: str, session: str) -> bool:
        """Whether that is another session than this one, and has none of this person's trials."""
        files = bids.Files(self.root, self.task.name, label, session)
        return session != self.session and not files.folder.exists()

    def enrol(self, label: str, group: str | None = None) -> Row:
        """Plan a new participant's trials, or say how far an unfinished one has come."""
        label = check_label(label)
        with self._lock:
            refuse_lookalike(label, self.groups(), "participant")
            self._check_group(label, group)
            people = bids.read_participants(self.root)
            person = people.setdefault(label, {"participant_id": f"sub-{label}"})
            if group and _group(person) not in (None, group):
                raise InputError(
                    f"{label} is in the group {_group(person)}, not {group}. Choose another label, "
                    "leave the group out, or correct it on the experimenter's page."
                )
            session, files = self.find(label), self._files(label)
            if session.finished if session else files.folder.exists() or files.responses.exists():
                raise InputError(
                    f"{label} has already taken part, and data are never overwritten. "
                    "Choose another label, or for another visit start the server with --session."
                )
            if group:
                person["group"] = group
            bids.write_participants(self.root, people)
            if not session:
                self._plan(label, self._index(label, people))
            progress = session and session.progress
            return {"label": label, "secret": self.secret(label), "progress": progress}

    def regroup(self, label: str, group: str | None) -> None:
        """Correct a group. Someone who has not begun takes a place in its counterbalancing."""
        with self._lock:
            if label not in (groups := self.groups()):
                raise InputError(f"{label} is not in this study.")
            self._check_group(label, group)
            if groups[label] == (group or None):
                return
            people = bids.read_participants(self.root)
            people.setdefault(label, {"participant_id": f"sub-{label}"})["group"] = group
            bids.write_participants(self.root, people)
            if self._plans(label) == [self._files(label).plan] and self._withdraw(label):
                self._plan(label, self._free_place(label, people))

    def remove(self, label: str) -> None:
        """Undo `enrol`. Other sessions stay, and so does a row to which the lab has added."""
        with self._lock:
            people, plan = bids.read_participants(self.root), self._files(label).plan
            if not self._withdraw(label):
                raise InputError(f"Only someone who has not begun can be removed, unlike {label}.")
            plan.unlink()
            with suppress(OSError):  # a folder that holds anything else stays
                plan.parent.rmdir()
                plan.parent.parent.rmdir()
            filled = {name for name, cell in people.get(label, {}).items() if _is_filled(cell)}
            if label not in self._labels() and filled <= {"participant_id", "group"}:
                people.pop(label, None)
                bids.write_participants(self.root, people)

    def _withdraw(self, label: str) -> bool:
        session = self.find(label)
        if session is None or not session.withdraw():
            return False
        del self._sessions[label]
        return True

    def _check_group(self, label: str, group: str | None) -> None:
        check_group(group)
        if group:
            others = {each for name, each in self.groups().items() if each and name != label}
            refuse_lookalike(group, others, "group")

    def _index(self, label: str, people: dict[str, Row]) -> int:
        """A person's place in their group's counterbalancing, which later sessions keep."""
        place = self._place(label)
        return self._free_place(label, people) if place is None else place

    def _free_place(self, label: str, people: dict[str, Row]) -> int:
        peers = {name for name in people if _group(people[name]) == _group(people[label])}
        taken = set(map(self._place, peers - {label}))
        return next(place for place in count() if place not in taken)

    def _place(self, label: str) -> int | None:
        for plan in self._plans(label):
            with suppress(ValueError, KeyError):  # a damaged plan stops its own session alone
                return json.loads(plan.read_bytes())["index"]
        return None

    def _plans(self, label: str) -> list[Path]:
        return sorted((self.root / "sourcedata" / f"sub-{label}").rglob("plan.json"))

    def _plan(self, label: str, index: int) -> None:
        first = self.session == bids.FIRST_SESSION
        rng = self.task.stream(self.seed, label if first else f"{label}/{self.session}")
        phases = SCRIPTS[self.task.name].plan(self.task, self.settings, rng, index)
        if self.schedule is not None:
            phases[MAIN] = in_blocks(self.schedule)
        plan = {"task": self.task.name, "version": version("deltarule"), "seed": self.seed}
        plan |= {"format": PLAN_FORMAT, "index": index, "settings": self.settings, "phases": phases}
        bids.write_json(self._files(label).plan, plan)

    def _files(self, label: str) -> bids.Files:
        return bids.Files(self.root, self.task.name, label, self.session)

    def _labels(self) -> list[str]:
        folders = [*self.root.glob("sub-*"), *self.root.glob("sourcedata/sub-*")]
        return sorted({folder.name.removeprefix("sub-") for folder in folders})


def _group(person: Row) -> str | None:
    return person["group"] if _is_filled(person.get("group")) else None


def _is_filled(cell: str | None) -> bool:
    return cell not in (None, "", bids.MISSING)
