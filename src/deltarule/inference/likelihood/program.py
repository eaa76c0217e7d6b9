"""A model bound to a kind of data: all that is fixed when it is compiled, and its pass over trials.

The functions here handle one sequence and one set of parameter values. Others batch them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID, uuid4

import jax
import jax.numpy as jnp

from deltarule.errors import InputError, unknown
from deltarule.models import Learner, Model, Response
from deltarule.models.observations.observation import Observation, Row, Rule, State
from deltarule.study import Scale

Values = Mapping[str, Any]
"""Parameter name to value, with a split parameter once a level."""


class MissingColumn(Exception):
    """The model reads a column, named in `args`, that it has not been handed."""


class Attributes:
    """What a model's functions are handed: read as `trial.outcome`, or as `trial["my column"]`."""

    def __init__(self, look_up: Callable[[str], Any]) -> None:
        self._look_up = look_up

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._look_up(name)

    def __getitem__(self, name: str) -> Any:
        return self._look_up(name)


def named(kind: str, values: Mapping[str, Any]) -> Attributes:
    def look_up(name: str) -> Any:
        if name not in values:
            raise unknown(kind, name, values)
        return values[name]

    return Attributes(look_up)


@dataclass(frozen=True, eq=False)
class Label:
    """A text column's value on one trial, which can be compared: `trial.condition == "stable"`."""

    column: str
    code: Any
    levels: tuple[str, ...]

    def __eq__(self, level: Any) -> Any:
        if level not in self.levels:
            raise unknown(f"level of {self.column}", level, self.levels)
        return self.code == self.levels.index(level)

    def __ne__(self, level: Any) -> Any:
        return ~(self == level)


def observed_prefix(observation: Observation) -> str:
    """How the names of the columns begin that hold what it `observed`."""
    return f"@{observation.column}: "


def observed_in(columns: Row, observation: Observation) -> dict[str, Any]:
    prefix = observed_prefix(observation)
    return {n.removeprefix(prefix): each for n, each in columns.items() if n.startswith(prefix)}


@dataclass(frozen=True)
class Program:
    """Equal programs share their compiled code."""

    model: Model = field(compare=False, repr=False)
    scale: Scale
    names: tuple[tuple[str, tuple[str, ...]], ...]
    """Each declared parameter, and the names of its values."""
    identity: tuple[str, ...] | UUID = field(default_factory=uuid4)
    """The names of a built-in model's parts. Any other program equals only its own copies."""
    state_names: tuple[str, ...] = ()
    """The entries of the learner's `initial`."""
    read_by_learner: tuple[str, ...] = ()
    read_by_responses: tuple[str, ...] = ()
    """Names of values. Either half may read a parameter that the other declares."""
    labels: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The levels of each text column that the model reads."""
    unread: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """A zero for each column that the likelihood does not depend on, and is compiled without."""
    reads_steps: bool = True
    """Whether the likelihood depends on the scale's resolution other than through the columns."""
    complete: bool = False
    """No trial lacks a response or an outcome, so nothing need stand in for one."""

    @property
    def is_built_in(self) -> bool:
        return not isinstance(self.identity, UUID)

    @property
    def value_names(self) -> list[str]:
        return [name for _, names in self.names for name in names]

    @property
    def observation(self) -> Observation:
        """The first, which decides how the learner meets the trials."""
        return self.model.response.observation

    def params(self, values: Values, row: Row) -> Attributes:
        declared = named("parameter", dict(self.names))

        def value(name: str) -> Any:
            first, *others = declared[name]
            chosen = values[first]
            for code, level in enumerate(others, start=1):
                chosen = jnp.where(row[f"@level {name}"] == code, values[level], chosen)
            return chosen

        return Attributes(value)

    def trial(self, row: Row) -> Attributes:
        def look_up(name: str) -> Any:
            if name == "scale":
                return self.scale
            try:
                value = self.observation.read(name, row, self.scale)
            except KeyError:
                raise MissingColumn(name) from None
            levels = dict(self.labels).get(name)
            return value if levels is None else Label(name, value, levels)

        return Attributes(look_up)

    @property
    def memories(self) -> list[Learner]:
        return [each.memory for each in self.model.responses if each.memory]

    def initial(self, learner: Learner, values: Values, row: Row) -> Mapping[str, Any]:
        setting = self.observation.setting(row, self.scale)
        return learner.initial_state(self.params(values, row), setting)

    def fresh_state(self, values: Values, row: Row) -> State:
        state = self.observation.opening_state(row)
        for learner in (self.model.learner, *self.memories):
            state |= self.initial(learner, values, row)
        return self.observation.shaped(_floats(state, row), row)

    def begin(self, values: Values, state: State, row: Row) -> State:
        """The state in which a trial begins."""
        return _choose(row["@reset"], self.fresh_state(values, row), state)

    def learn(self, values: Values, state: State, row: Row) -> tuple[State, State, Row]:
        """The state after one trial, all that the learner returned, and the row as it saw it."""
        if not self.complete:
            row = self.observation.stand_in(row, state, self.scale)
        seen = named("state", self.observation.seen(state, row, self.scale))
        keeper = dict.fromkeys(state, self.model.learner)
        keeper |= {name: each for each in self.memories for name in self.initial(each, values, row)}
        after: State = {}
        outputs: State = {}
        for learner in (self.model.learner, *self.memories):
            own = {name: state[name] for name in state if keeper[name] is learner}
            returned = learner.step(self.params(values, row), seen, self.trial(row))
            new, returned = self._checked(returned, own, row)
            # What a response remembers of itself does not wait for an outcome.
            happens = row["@learns" if learner is self.model.learner else "@answered"]
            after |= new if self.complete else _choose(happens, new, own)
            outputs |= returned
        return after, outputs, row

    def _checked(self, returned: Any, state: State, row: Row) -> tuple[State, State]:
        """The new state, and all that was returned."""
        if not isinstance(returned, Mapping) or not set(state) <= set(returned):
            raise InputError(
                f"It must return a dict with a new value for each of: {', '.join(state)}."
            )
        outputs = _floats(returned, row)
        new = self.observation.shaped({name: outputs[name] for name in state}, row)
        for name in state:
            before, after = (jax.tree.map(jnp.shape, each[name]) for each in (state, new))
            if before != after:
                raise InputError(
                    f"It returns {name} with shape {after}, but that starts with shape {before}. "
                    "Make the two the same."
                )
        return new, outputs

    def handed(self, response: Response, before: State, after: State, row: Row) -> Any:
        """The part of the learner's state that the response reads: any pytree."""
        known = response.observation.handed(before, after, row, self.scale, self.state_names)
        state = named(f"state of {self.model.learner.name}", known)
        reads = response.reads
        read = state[reads] if isinstance(reads, str) else {name: state[name] for name in reads}
        return response.centred(read, self.scale) if response.centred else read

    def step(self, values: Values, state: State, row: Row) -> tuple[State, tuple[Any, State]]:
        """The state after a trial, what each response is handed, and the latent variables.

        A learner that can find its parameters impossible hands on last whether it has.
        """
        before = self.begin(values, state, row)
        after, outputs, row = self.learn(values, before, row)
        latents = self.observation.latents(outputs, before, after, row, self.scale)
        numbers = {name: each for name, each in latents.items() if getattr(each, "ndim", 1) == 0}
        handed = tuple(self.handed(each, before, after, row) for each in self.model.responses)
        if "impossible" in outputs:
            handed += (outputs["impossible"].sum() * (row["@learns"] & row["@real"]),)
        return after, (handed, numbers)

    def run(self, values: Values, columns: Row) -> tuple[Any, State]:
        """`step` over a whole sequence."""
        first = self.fresh_state(values, {name: column[0] for name, column in columns.items()})
        step: Any = partial(self.step, values)
        handed, latents = jax.lax.scan(step, first, columns)[1]
        terms = jax.vmap(self.to_centre)(handed, columns)
        # In a scan, as the order of a reduction's sum could depend on the number of lanes.
        totals, _ = jax.lax.scan(
            lambda totals, each: (jax.tree.map(jnp.add, totals, each), None),
            jax.tree.map(lambda each: jnp.zeros_like(each[0]), terms),
            terms,
            length=len(columns["@real"]),
        )
        return self.centred(handed, totals), latents

    def to_centre(self, handed: Any, row: Row) -> dict[int, Any]:
        """For each response that is centred, a trial's part of the mean's sum and of its count."""
        terms = {}
        for place, response in enumerate(self.model.responses):
            if response.centred:
                given = observed_in(row, response.observation)["given"] & row["@real"]
                terms[place] = jnp.where(given, handed[place], 0), given.astype(handed[place].dtype)
        return terms

    def centred(self, handed: Any, totals: dict[int, Any]) -> Any:
        """What the responses are handed, given the sums of `to_centre` over the whole sequence."""
        means = {place: total / jnp.maximum(count, 1) for place, (total, count) in totals.items()}
        return tuple(own - means[at] if at in means else own for at, own in enumerate(handed))

    def rule(self, response: Response, values: Values, handed: Any, row: Row) -> Rule:
        params, trial = self.params(values, row), self.trial(row)
        if not isinstance(response.reads, str):
            handed = named("entry that the response reads", handed)
        gives_mass = response.gives == "mass"
        return Rule(
            lambda candidate: response.function(params, handed, trial, candidate),
            gives_mass,
            params[response.observation.lapse[0]] if gives_mass else 0.0,
        )

    def scores(self, values: Values, handed: Any, row: Row) -> list[Any]:
        """The log probability of each response on one trial, or 0 if the row has none to score."""
        found = []
        for response, own in zip(self.model.responses, handed, strict=False):
            observed = observed_in(row, response.observation)
            rule = self.rule(response, values, own, row)
            score = response.observation.log_probability(rule, observed, row, self.scale)
            # `@scored` is any observation's, and leaves out the padding.
            scored = row["@scored"] & observed["scored"] if self.model.further else row["@scored"]
            found.append(jnp.where(scored, score, 0))
        for impossible in handed[len(found) :]:
            found[0] = jnp.where(impossible > 0, -jnp.inf, found[0])
        return found

    def score(self, values: Values, handed: Any, row: Row) -> Any:
        first, *others = self.scores(values, handed, row)
        return sum(others, first)


def _choose(condition: Any, first: State, second: State) -> State:
    return jax.tree.map(lambda one, other: jnp.where(condition, one, other), first, second)


def _floats(entries: Mapping[str, Any], row: Row) -> State:
    """In the precision of the kernel. A list of numbers is an array, and all else a pytree."""
    return jax.tree.map(
        lambda leaf: jnp.asarray(leaf, row["outcome"].dtype),
        dict(entries),
        is_leaf=lambda node: type(node) in (list, tuple),
    )
