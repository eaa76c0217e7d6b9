"""What every task shares: blocks of trials, one participant's sequence, and a whole design."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.models import Model
from deltarule.models.observations import Confidence
from deltarule.streams import stream
from deltarule.study import ALL, Scale, Study

Columns = dict[str, np.ndarray]
type Schedule = str | Path | pd.DataFrame

MAX_ROWS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Demonstration:
    """A small study with a planted effect, in the terms of `deltarule.simulate`."""

    groups: Mapping[str, Mapping[str, float]]
    participants: int
    trials: int | None = None
    model: str | None = None


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """A rule for drawing trials. Its fields are the settings that `generate` takes."""

    name: str
    scale: Scale
    trials: int
    """Of all blocks together."""
    blocks: int
    paradigm: str
    model: str
    """The one that simulated people follow unless another is named."""
    demonstration: ClassVar[Demonstration]

    @abstractmethod
    def draw(
        self, rng: np.random.Generator, block: np.ndarray, trial: np.ndarray, index: int
    ) -> Columns:
        """The outcomes, and all else that is decided before the participant acts."""

    @property
    def description(self) -> str:
        """For a methods section, where the name does not say enough."""
        return ""

    def read_schedule(self, schedule: Schedule) -> Columns:
        """A user's own sequence, with the columns that `generate` gives."""
        raise InputError(f"The {self.name} task takes no schedule. Only the effort task does.")

    def stream(self, seed: int, participant: str) -> np.random.Generator:
        """The source of a participant's sequence, in a simulation and in the browser alike."""
        return stream(seed, participant, self.name, "sequence")

    def generate(
        self,
        rng: np.random.Generator,
        trials: int | None = None,
        index: int = 0,
        **settings: Any,
    ) -> pd.DataFrame:
        """One participant's trials. Their `index` (0, 1, 2...) counterbalances the blocks."""
        return pd.DataFrame(replace(self, **settings)._sequence(rng, trials, index))

    def for_model(self, model: Model, confidence_scale: Sequence[float] | None = None) -> Task:
        """With ratings of confidence, if the model gives any: in whole steps where those fit."""
        if not any(isinstance(each.observation, Confidence) for each in model.further):
            if confidence_scale:
                raise InputError(
                    f"{model.name} gives no ratings of confidence. Add +confidence to its name, or "
                    "leave out --confidence-scale."
                )
            return self
        low, high = map(float, confidence_scale or (0, 100))
        is_whole = low.is_integer() and high.is_integer() and 2 <= high - low <= 1000
        rated = Scale(low, high, 1.0 if is_whole else (high - low) / 100)
        return replace(self, scale=replace(self.scale, confidence=rated))

    def design(
        self,
        participants: Sequence[str],
        *,
        seed: int,
        trials: int | None = None,
        groups: Sequence[str] | None = None,
        schedule: Schedule | None = None,
    ) -> Study:
        """Sequences to simulate on, counterbalanced within `groups`, one for each person."""
        groups = [ALL] * len(participants) if groups is None else list(groups)
        if not len(participants):
            raise InputError("There is nobody to simulate. Ask for at least 1 participant.")
        if len(participants) * (trials or self.trials) > MAX_ROWS:
            raise InputError(
                f"That is more than {MAX_ROWS:,} trials in all. "
                "Ask for fewer participants or trials."
            )
        if schedule is None:
            seen: Counter[str] = Counter()
            sequences = []
            for participant, group in zip(participants, groups, strict=True):
                sequences.append(
                    self._sequence(self.stream(seed, participant), trials, seen[group])
                )
                seen[group] += 1
        else:
            sequences = [_first_trials(self.read_schedule(schedule), trials)] * len(participants)
        person = np.repeat(np.arange(len(participants)), len(sequences[0]["trial"]))
        data = pd.DataFrame(
            {
                "participant": pd.array(list(participants), dtype="str").take(person),
                "session": "1",
                "group": pd.array(groups, dtype="str").take(person),
            }
            | {name: np.concatenate([each[name] for each in sequences]) for name in sequences[0]},
            copy=False,
        )
        data = self.before_responses(data)
        if self.scale.confidence:
            data["confidence"] = self.scale.confidence.middle
        return Study(data, self.scale, source=f"simulated {self.name} task", paradigm=self.paradigm)

    def before_responses(self, data: pd.DataFrame) -> pd.DataFrame:
        """With every prediction at mid-scale for now, so that `start` minus that is the shift."""
        data.insert(5, "prediction", self.scale.middle)
        if "shift" in data:
            data["start"] = self.scale.middle + data.pop("shift")
        return data

    def _sequence(self, rng: np.random.Generator, trials: int | None, index: int) -> Columns:
        trials = self.trials if trials is None else trials
        if trials < 1:
            raise InputError(f"A task cannot have {trials} trials. Ask for at least 1.")
        block = np.arange(trials) * min(self.blocks, trials) // trials + 1
        trial = count_within(block)
        return {"block": block, "trial": trial} | self.draw(rng, block, trial, index)


def count_within(block: np.ndarray) -> np.ndarray:
    """Each row's place in its block, for blocks in rising order.

    >>> count_within(np.array([1, 1, 1, 2, 2])).tolist()
    [1, 2, 3, 1, 2]
    """
    return np.arange(len(block)) - np.searchsorted(block, block) + 1


def _first_trials(columns: Columns, trials: int | None) -> Columns:
    length = len(columns["trial"])
    if trials is not None and not 1 <= trials <= length:
        raise InputError(f"The schedule has {length} trials, not {trials}. Ask for 1 to {length}.")
    return {name: values[:trials] for name, values in columns.items()}
