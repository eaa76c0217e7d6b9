"""A task as a script: a generator that yields screens and is sent the responses to them.

A script depends on nothing but its plan and those responses, so replaying them restores it.
"""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deltarule.errors import InputError
from deltarule.experiment.settings import Settings, fill
from deltarule.paradigms.task import Task

Row = dict[str, Any]
Block = list[Row]
Phases = dict[str, list[Block]]

MAIN = "main"
"""The phase that is analysed. Every other phase is practice."""
PLAN_FORMAT = 2
"""A log is replayed screen by screen, so a plan keeps the running order of its own format."""


@dataclass(frozen=True)
class Number:
    """The numbers from `low` to `high` that a response may hold."""

    low: float
    high: float
    whole: bool = False
    optional: bool = False

    def __contains__(self, value: object) -> bool:
        if value is None:
            return self.optional
        if isinstance(value, bool) or not isinstance(value, int if self.whole else int | float):
            return False
        return self.low <= value <= self.high


SECONDS = Number(0, 1e8)
SECONDS_IF_ANY = Number(0, 1e8, optional=True)
FLAG = Number(0, 1, whole=True)


@dataclass(frozen=True)
class Screen:
    """All that the page is told, and what it must answer with."""

    kind: str
    shows: Row
    expects: Mapping[str, Number] = field(default_factory=dict)

    def check(self, response: Row) -> None:
        needed = {name for name, allowed in self.expects.items() if not allowed.optional}
        if not needed <= response.keys() <= self.expects.keys():
            raise InputError(f"This screen takes {', '.join(self.expects) or 'no values'}.")
        for name, allowed in self.expects.items():
            if response.get(name) not in allowed:
                raise InputError(f"{name} must be a number from {allowed.low} to {allowed.high}.")

    def in_full(self, response: Row) -> Row:
        """With None for each optional value that was left out."""
        return dict.fromkeys(self.expects) | response


Screens = Generator[Screen, Row]


class Script(ABC):
    """One participant's way through a task. Finished trials collect in `trials` and `practice`."""

    trouble: str | None = None
    """What keeps the participant from going on, for as long as the experimenter could `assist`."""

    def __init__(self, task: Task, settings: Settings, plan: Row) -> None:
        self.task, self.settings = task, settings
        self.phases: Phases = plan["phases"]
        self.index: int = plan["index"]
        self.plan_format: int = plan.get("format", 1)
        self.trials: list[Row] = []
        self.practice: list[Row] = []
        self.score = 0

    @staticmethod
    @abstractmethod
    def plan(task: Task, settings: Settings, rng: np.random.Generator, index: int) -> Phases:
        """Draw every phase's trials. The main ones come first, as they do in a simulation."""

    @abstractmethod
    def introduce(self) -> Screens:
        """The instructions and the practice."""

    @abstractmethod
    def play_block(self, block: Block, phase: str, heading: str) -> Screens:
        """A block's trials, after the message that announces it."""

    @property
    @abstractmethod
    def look(self) -> Row:
        """Which scene the page draws, and what stays the same in it throughout."""

    def assist(self) -> None:
        """Let the participant go on in spite of their `trouble`."""
        raise InputError("This participant is not stuck.")

    def screens(self) -> Screens:
        yield from self.introduce()
        self.score = 0
        yield self.say("begin", "trophy")
        blocks = self.phases[MAIN]
        for number, block in enumerate(blocks, 1):
            if number > 1:
                yield self.say("rest", "trophy")
            heading = self.words("round", block=number, blocks=len(blocks))
            yield from self.play_block(block, MAIN, heading)
        yield Screen("end", self.say("end", "trophy").shows)

    def words(self, name: str, **values: object) -> str:
        return fill(self.settings["text"][name], score=self.score, **values)

    def say(self, name: str, picture: str, **values: object) -> Screen:
        shows = {"text": self.words(name, **values), "picture": picture}
        if f"{name}_touch" in self.settings["text"]:
            shows["text_touch"] = self.words(f"{name}_touch", **values)
        return Screen("message", shows)

    def record(self, phase: str, row: Row) -> None:
        if phase == MAIN:
            self.trials.append(row)
        else:
            self.practice.append({"phase": phase} | row)


def in_blocks(rows: Iterable[Row]) -> list[Block]:
    blocks: dict[int, Block] = {}
    for row in rows:
        blocks.setdefault(row["block"], []).append(row)
    return list(blocks.values())


def draw_blocks(
    task: Task, rng: np.random.Generator, index: int, blocks: int, length: int, **settings: Any
) -> list[Block]:
    """Blocks of trials from the task's generator, or none if their length is 0."""
    if not length:
        return []
    table = task.generate(rng, blocks * length, index, blocks=blocks, **settings)
    return in_blocks(table.to_dict("records"))
