"""The rules and running order of the two helicopter tasks."""

from collections.abc import Generator

import numpy as np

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
from deltarule.paradigms.task import Task

VISIBLE, HIDDEN = "visible", "hidden"
PRACTICE_BLOCKS = 2
GENERATOR_SETTINGS = ("noise_sd", "hazard_rate", "catch_rate", "shift_sd")


class HelicopterScript(Script):
    @staticmethod
    def plan(task: Task, settings: Settings, rng: np.random.Generator, index: int) -> Phases:
        rules = {name: settings[name] for name in GENERATOR_SETTINGS if name in settings}
        sizes = {
            MAIN: (settings["blocks"], settings["trials_per_block"]),
            VISIBLE: (PRACTICE_BLOCKS, settings["visible_practice_trials"]),
            HIDDEN: (PRACTICE_BLOCKS, settings["hidden_practice_trials"]),
        }
        return {
            phase: draw_blocks(task, rng, index, *size, **rules) for phase, size in sizes.items()
        }

    @property
    def shifting(self) -> bool:
        return "shift_sd" in self.settings

    @property
    def contents(self) -> tuple[str, str]:
        """What the rewarding and the other bags hold, crossed with the order of the winds."""
        turn = self.index // len(self.settings["noise_sd"])
        silver = self.settings["silver_for_half"] and turn % 2
        return ("silver", "sand") if silver else ("gold", "rocks")

    @property
    def criterion(self) -> int:
        """The stars that end a block of visible practice, which has only so many trials."""
        return min(self.settings["practice_criterion"], self.settings["visible_practice_trials"])

    @property
    def look(self) -> Row:
        return {"scene": "helicopter", "contents": self.contents, "cued": self.shifting} | {
            name: self.settings[name]
            for name in ("fall_seconds", "outcome_seconds", "practice_tolerance")
        }

    def introduce(self) -> Screens:
        treasure, rubble = map(self.words, self.contents)
        points = {name: self.settings[name] for name in ("high_points", "low_points")}
        yield self.say("story", "story")
        bags = "bags_both" if points["low_points"] and not self.shifting else "bags"
        yield self.say(bags, "bags", treasure=treasure, rubble=rubble, **points)
        for name in ("controls", "wind", "error_line"):
            yield self.say(name, name)
        aim = self.words("visible_practice", criterion=self.criterion)
        shows = {"text": f"{aim}\n{self.words('stars')}", "picture": "under"}
        yield from self._practise(VISIBLE, Screen("message", shows))
        yield self.say("clouds", "clouds")
        for name, rate in (("moves", "hazard_rate"), ("glimpse", "catch_rate")):
            if self.settings[rate] or self.plan_format == 1:
                yield self.say(name, name)
        yield from self._practise(HIDDEN, self.say("hidden_practice", "clouds"))

    def _practise(self, phase: str, introduction: Screen) -> Screens:
        if self.phases[phase]:
            yield introduction
        for block in self.phases[phase]:
            yield from self.play_block(block, phase, self.words("practice"))

    def play_block(self, block: Block, phase: str, heading: str) -> Screens:
        name = self._kind_of(block)
        weather = {
            "windy": name == "strong_wind",
            "bucket_width": round(block[0]["noise_sd"] * self.settings["bucket_width"], 6),
            "cloudy": phase != VISIBLE,
        }
        text = f"{heading}\n{self.words(name)}" if name else heading
        yield Screen("message", {"text": text, "picture": name or "weak_wind"} | weather)
        last, hits = None, 0
        for done, trial in enumerate(block):
            view = weather | {"heading": heading, "progress": done / len(block)}
            if phase == VISIBLE:
                view |= {"hits": hits, "criterion": self.criterion}
                view["hint"] = self.words("hint") if last and not self._is_under(last) else None
            last = yield from self._trial(trial, last, phase, view)
            hits += self._is_under(last)
            if phase == VISIBLE and hits == self.criterion:
                break

    def _kind_of(self, block: Block) -> str | None:
        """What sets this block apart from the others, if anything does."""
        if self.shifting:
            return block[0]["condition"]
        winds = self.settings["noise_sd"]
        if min(winds) == max(winds):
            return None
        return "strong_wind" if block[0]["noise_sd"] == max(winds) else "weak_wind"

    def _is_under(self, row: Row) -> bool:
        return abs(row["prediction"] - row["true_mean"]) <= self.settings["practice_tolerance"]

    def _trial(
        self, trial: Row, last: Row | None, phase: str, view: Row
    ) -> Generator[Screen, Row, Row]:
        scale = self.task.scale
        row = dict(trial)
        start = (last["prediction"] if last else scale.middle) + row.pop("shift", 0)
        start = min(max(start, scale.low), scale.high)
        content = self.contents[0 if trial["reward"] else 1]
        helicopter = trial["true_mean"] if phase == VISIBLE else None
        # A catch trial reveals where the last bag came from; the helicopter may move on after it.
        glimpse = last["true_mean"] if last and last["catch"] else None
        view = view | {"cue": content if self.shifting else None, "score": self.score}
        response = yield Screen(
            "aim",
            view
            | {
                "bucket": start,
                "helicopter": helicopter if phase == VISIBLE else glimpse,
                "error": last and [last["prediction"], last["outcome"]],
            },
            {
                "prediction": Number(scale.low, scale.high, whole=True),
                "response_time": SECONDS,
                "first_move_time": SECONDS_IF_ANY,
                "touch": FLAG,
                "interrupted": FLAG,
            },
        )
        caught = abs(trial["outcome"] - response["prediction"]) <= view["bucket_width"] / 2
        won = caught * self.settings["high_points" if trial["reward"] else "low_points"]
        self.score += won
        row |= response | {"caught": int(caught), "bag": content, "score": self.score}
        if self.shifting:
            row["start"] = start
        self.record(phase, row)
        if phase == VISIBLE:
            view |= {"hits": view["hits"] + self._is_under(row), "hint": None}
        yield Screen(
            "drop",
            view
            | {"bucket": row["prediction"], "helicopter": helicopter, "outcome": trial["outcome"]}
            | {"content": content, "caught": caught, "won": won},
        )
        return row
