"""The rules and running order of the effort task."""

import numpy as np

from deltarule.errors import InputError
from deltarule.experiment.script import (
    FLAG,
    MAIN,
    SECONDS,
    SECONDS_IF_ANY,
    Block,
    Number,
    Phases,
    Row,
    Screen,
    Screens,
    Script,
    draw_blocks,
)
from deltarule.experiment.settings import Settings
from deltarule.paradigms.rating import FEWEST_POINTS, MOST_POINTS
from deltarule.paradigms.task import Task
from deltarule.wording import counted

PRACTICE, MAXIMUM = "practice", "maximum"
PRESSING = {
    "presses": Number(0, 10_000, whole=True),
    "first_press_time": SECONDS_IF_ANY,
    "touch": FLAG,
    "interrupted": FLAG,
    "repeated": Number(0, 1, whole=True, optional=True),  # version 0.1.0 never repeated
}
FAST_PRESSES_A_SECOND = 12
"""Fills the battery while the person's own maximum is still being measured."""


class EffortScript(Script):
    maximum = 0
    is_accepted = False
    """Whether the experimenter has accepted a maximum below `minimum_presses`."""

    @staticmethod
    def plan(task: Task, settings: Settings, rng: np.random.Generator, index: int) -> Phases:
        return {
            MAIN: draw_blocks(task, rng, index, settings["blocks"], settings["trials_per_block"]),
            PRACTICE: draw_blocks(task, rng, index, 1, settings["practice_trials"]),
        }

    @property
    def look(self) -> Row:
        return {"scene": "effort", "points": [FEWEST_POINTS, MOST_POINTS]} | {
            name: self.settings[name]
            for name in ("ready_seconds", "press_seconds", "outcome_seconds")
        }

    def introduce(self) -> Screens:
        yield self.say("story", "story")
        yield from self._measure_maximum()
        for name in ("threshold", "drift", "ratings"):
            yield self.say(name, name)
        for block in self.phases[PRACTICE]:
            yield from self.play_block(block, PRACTICE, self.words("practice"))

    def assist(self) -> None:
        if not self.trouble:
            return super().assist()
        if not self.maximum:
            raise InputError(
                "No press has arrived yet, so there is no round to accept. Show them the key or "
                "the button, and let them try once more."
            )
        self.is_accepted, self.trouble = True, None

    def _measure_maximum(self) -> Screens:
        full = FAST_PRESSES_A_SECOND * self.settings["press_seconds"]
        rounds, message, enough = 0, "maximum", False
        while rounds < self.settings["maximum_rounds"] or not enough:
            yield self.say(message, "battery")
            if self.is_accepted:
                break
            response = yield Screen("press", {"full": max(full, 1.2 * self.maximum)}, PRESSING)
            rounds += 1
            self.record(MAXIMUM, {"trial": rounds} | response)
            self.maximum = max(self.maximum, response["presses"])
            enough = self.is_accepted or self.maximum >= self.settings["minimum_presses"]
            is_stuck = not enough and rounds >= self.settings["maximum_rounds"]
            trouble = f"Stuck: too few presses after {counted(rounds, 'round')}."
            self.trouble = trouble if is_stuck else None
            message = "faster" if enough else "too_few"

    def play_block(self, block: Block, phase: str, heading: str) -> Screens:
        text = heading if phase == MAIN else self.words("try_out")
        yield Screen("message", {"text": text, "picture": "story"})
        for done, trial in enumerate(block):
            view = {"heading": heading, "progress": done / len(block), "score": self.score}
            yield from self._trial(trial, phase, view)

    def _trial(self, trial: Row, phase: str, view: Row) -> Screens:
        rating = {
            "rating": Number(self.task.scale.low, self.task.scale.high, whole=True),
            "response_time": SECONDS,
            "touch": FLAG,
            "interrupted": FLAG,
        }
        needed = yield Screen("rate", view | {"about": "effort"}, rating)
        offered = yield Screen("rate", view | {"about": "reward"}, rating)
        pressed = yield Screen("press", view | {"full": self.maximum}, PRESSING)
        effort = 100 * pressed["presses"] / self.maximum
        success = effort >= trial["effort_threshold"]
        points = int(trial["points"]) if trial["points"] % 1 == 0 else trial["points"]
        self.score = round(self.score + success * points, 6)
        responses = (needed, offered, pressed)
        self.record(
            phase,
            trial
            | {
                "prediction": offered["rating"],
                "response_time": offered["response_time"],
                "effort_belief": needed["rating"],
                "effort_belief_time": needed["response_time"],
            }
            | pressed
            | {flag: max(each[flag] for each in responses) for flag in ("touch", "interrupted")}
            | {"maximum_presses": self.maximum, "effort": effort, "success": int(success)}
            | {"score": self.score},
        )
        text = self.words("success" if success else "failure", points=points)
        shows = {"text": text, "success": success, "points": points}
        yield Screen("flight", view | shows | {"score": self.score})
