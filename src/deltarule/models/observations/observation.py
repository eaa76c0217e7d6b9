"""An observation knows which rows it scores, their log probability, and how to draw one.

The engine calls these methods and knows nothing else of a task. Those that take a study work on
NumPy arrays with a value a row. Those that take a `row` handle one trial, in JAX.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from deltarule.models.parameter import Parameter
from deltarule.study import Scale, Study

Columns = dict[str, NDArray[Any]]

Row = Mapping[str, Any]
"""Column name to value. Names that begin with `@` are hidden from models."""

State = dict[str, Any]
"""What a learner keeps from trial to trial. Each entry is a number, an array or any pytree."""


@dataclass(frozen=True)
class Rule:
    """A response function with its parameters, its trial and what the learner handed it."""

    function: Callable[[Any], Any]
    """Of the candidate response alone."""
    gives_mass: bool
    lapse: Any


@dataclass(frozen=True)
class Observation(ABC):
    column: str
    """Where the data hold the response, and where a simulation puts it."""

    follows_outcome: ClassVar[bool]
    """Whether a row scores the response to its outcome, which the data hold in the next row."""
    hands: ClassVar[str]
    """The entry of a learner's state that a response reads unless it says otherwise."""
    unvarying: ClassVar[str]
    """The status of someone whose responses do not vary."""
    can_skip_trials: ClassVar[bool] = False
    """Whether conditions that alternate may be fitted apart, each to its own trials alone."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What is scored, in the plural. Models are compared only if they score the same."""

    @property
    @abstractmethod
    def meaning(self) -> str:
        """One scored response, for the methods text."""

    @property
    @abstractmethod
    def lapse(self) -> tuple[str, Parameter]:
        """The parameter for its share of random responses, with its name."""

    @abstractmethod
    def observed(self, study: Study) -> Columns:
        """Whether each row is `scored`, and all else that `log_probability` reads of it."""

    @abstractmethod
    def varies(self, observed: Columns, first: NDArray[Any]) -> NDArray[Any]:
        """For the rows from each `first` on, whether there is anything to explain."""

    @abstractmethod
    def possible(self, study: Study, row: int) -> NDArray[Any]:
        """Every response that can be given on one trial."""

    @abstractmethod
    def n_possible(self, study: Study) -> NDArray[Any]:
        """How many those are on each row."""

    @abstractmethod
    def handed(self, before: State, after: State, row: Row, scale: Scale, declared: Any) -> State:
        """What a response may read of the learner, whose `initial` has the names `declared`."""

    @abstractmethod
    def log_probability(self, rule: Rule, observed: Row, row: Row, scale: Scale) -> Any: ...

    @abstractmethod
    def draw(self, rule: Rule, row: Row, scale: Scale, uniforms: Any) -> Any:
        """A response, with exactly its scored probability, from two uniform numbers."""

    def by_trial(self, study: Study) -> NDArray[Any]:
        """Its column as a model reads it: each response on the row where a simulation draws it."""
        return study.data[self.column].to_numpy()

    def simulated(self, study: Study, drawn: NDArray[Any], columns: Columns) -> dict[str, Any]:
        """The data's columns that these responses replace, as arrays."""
        given = study.data[self.column]
        return {self.column: np.where(given.isna().to_numpy(), np.nan, drawn)}

    # A model's first observation also decides how its learner meets the trials.

    def streams(self, study: Study) -> NDArray[Any]:
        """A number a row. The learner keeps a separate state for the trials of each number."""
        return np.zeros(len(study.data), int)

    @abstractmethod
    def trials(self, study: Study, starts_afresh: NDArray[Any], declared: Any) -> Columns:
        """The tidied columns for the learner, and three for the engine.

        `@reset` marks where the state starts afresh, `@learns` where it may change, and
        `@answered` where the participant responded.
        """

    def has_binary_outcomes(self, study: Study) -> bool:
        return study.scale.no_and_yes is not None

    def standardised(self, study: Study, declared: Any) -> Study:
        """The study in units that cannot steer a search, for a model that does not mind."""
        return study

    def setting(self, row: Row, scale: Scale) -> Any:
        """The second argument of a learner's `initial`. The row may be empty."""
        return scale

    def shaped(self, state: State, row: Row) -> State:
        """The state with any shorthand for its entries written out."""
        return state

    def opening_state(self, row: Row) -> State:
        """What a learner's state holds unless its `initial` says otherwise."""
        return {}

    def stand_in(self, row: Row, state: State, scale: Scale) -> Row:
        """The row as the learner is to see it if the participant did not respond."""
        return row

    def read(self, name: str, row: Row, scale: Scale) -> Any:
        """`trial.NAME`. A KeyError sends the engine to the data's other columns."""
        return row[name]

    def seen(self, state: State, row: Row, scale: Scale) -> State:
        """The state as the learner is to see it."""
        return state

    def has_latent(self, name: str, columns: Columns) -> NDArray[Any]:
        """The rows on which this latent variable means something."""
        return columns["@learns"]

    def latents(self, outputs: State, before: State, after: State, row: Row, scale: Scale) -> State:
        """The latent variables, from what the learner returned. Only single numbers are kept."""
        return outputs

    def resume(self, row: Row, drawn: Any, scale: Scale) -> Row:
        """In a simulation, the row with the response that was drawn after the last outcome."""
        return {**row, self.column: drawn}

    def earned(self, row: Row, scale: Scale) -> Row:
        """In a simulation, the row with its response's outcome, from any `@payoffs`."""
        return row

    def before_drawing(self, row: Row, scale: Scale) -> Row:
        """In a simulation, the row with what depends on the simulated responses put right."""
        return row
