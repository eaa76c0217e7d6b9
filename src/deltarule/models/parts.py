"""The two halves of a model, a learner and a response, and the decorators that make them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from deltarule.errors import InputError, unknown
from deltarule.models.observations import OBSERVATIONS, Observation
from deltarule.models.parameter import Parameter

Scalar = Any
"""One number of one trial. The engine batches and differentiates it."""

Named = Any
"""`params`, `state` or `trial`: scalars, read as attributes."""

Outputs = Mapping[str, Scalar]

Outcomes = Literal["any", "binary", "amounts"]


@dataclass(frozen=True, eq=False)
class Learner:
    """Turns trials into a belief: the position that the participant intends next."""

    name: str
    step: Callable[[Named, Named, Named], Outputs]
    parameters: Mapping[str, Parameter]
    initial: Outputs | Callable[[Named, Any], Outputs]
    across_blocks: bool
    scale_free: bool
    response: str = "gaussian"
    """The name of its usual response."""
    outcomes: Outcomes = "any"
    """Whether it needs yes-or-no outcomes, or cannot estimate their chance."""
    instead: str = ""
    """The learner to advise where the outcomes are of the other kind."""
    variants: Mapping[str, Learner] = field(default_factory=dict)
    """The same learner for responses that score something else, by what they score."""

    def initial_state(self, params: Named, scale: Any) -> Outputs:
        return self.initial(params, scale) if callable(self.initial) else self.initial


@dataclass(frozen=True, eq=False)
class Response:
    """Gives the probability of each possible report of a belief."""

    name: str
    function: Callable[[Named, Any, Named, Any], Scalar]
    parameters: Mapping[str, Parameter]
    observation: Observation
    reads: str | tuple[str, ...]
    gives: Literal["mass", "log_probability"]
    scale_free: bool
    memory: Learner | None = None
    centred: Callable[[Any, Any], Scalar] | None = None
    """Of what it reads, and the scale. It is handed this, less its mean over a unit's responses."""

    @property
    def scores(self) -> str:
        return self.observation.name


def learner(
    *,
    initial: Outputs | Callable[[Named, Any], Outputs] | None = None,
    across_blocks: bool = False,
    response: str = "gaussian",
    scale_free: bool = False,
    **parameters: Parameter,
) -> Callable[[Callable[[Named, Named, Named], Outputs]], Learner]:
    """Make a learner of `step(params, state, trial)`, which handles one trial's outcome.

    `step` returns a dict with the new `belief`, the new value of everything in `initial`, and any
    other latent variables to record. `initial` is the state at a block's start (with
    `across_blocks`, at a session's), or a function of `(params, scale)` that gives it. Unless it
    says otherwise, the belief starts at the first prediction.

    A learner for choices names `response="softmax"` as its usual response, and returns the options'
    new `values` in place of a belief. One that returns `impossible` as true gives the participant a
    likelihood of 0.

    `scale_free` promises that the data's units enter only through `trial.scale` and parameters
    that declare a `unit`. The engine then computes on one standard scale.
    """

    def make(step: Callable[[Named, Named, Named], Outputs]) -> Learner:
        declared = _checked(parameters)
        return Learner(
            step.__name__, step, declared, initial or {}, across_blocks, scale_free, response
        )

    return make


def response(
    *,
    scores: str | Observation = "updates",
    reads: str | Sequence[str] | None = None,
    memory: Learner | None = None,
    gives: Literal["mass", "log_probability"] = "mass",
    scale_free: bool = False,
    **parameters: Parameter,
) -> Callable[[Callable[[Named, Any, Named, Any], Scalar]], Response]:
    """Make a response of `function(params, intended, trial, cell)`.

    If it `scores` updates, `intended` is the learner's update and `trial` the one that caused it.
    If it scores ratings, `intended` is the belief before `trial`'s outcome. In place of the belief
    it `reads` any other entry of the learner's state, or a list of them, handed as attributes.

    It `gives` the probability mass between `cell.lower` and `cell.upper` on an endless line, and
    the engine adds the scale's ends or its circle, and the lapse. Or it gives the finished log
    probability of the response at `cell.centre`.

    If it scores choices it is `function(params, values, trial, offered)`, and gives every option's
    utility, to which the engine applies the softmax and the lapse; or else every log probability.

    Its `memory` is a learner of its own, such as a trace of past choices, whose state it may read.
    """
    if not isinstance(scores, Observation) and scores not in OBSERVATIONS:
        raise unknown("value of scores", scores, OBSERVATIONS)
    observation = scores if isinstance(scores, Observation) else OBSERVATIONS[scores]
    wanted = observation.hands if reads is None else reads if isinstance(reads, str) else (*reads,)
    if gives not in ("mass", "log_probability"):
        raise unknown("value of gives", gives, ["mass", "log_probability"])

    def make(function: Callable[[Named, Any, Named, Any], Scalar]) -> Response:
        declared = _checked({**parameters, **(memory.parameters if memory else {})})
        if gives == "mass":
            declared.setdefault(*observation.lapse)
        return Response(
            function.__name__, function, declared, observation, wanted, gives, scale_free, memory
        )

    return make


def _checked(parameters: Mapping[str, Any]) -> dict[str, Parameter]:
    for name, parameter in parameters.items():
        if not isinstance(parameter, Parameter):
            raise InputError(f"Declare {name} with its bounds: {name}=dr.Parameter(LOW, HIGH).")
    return dict(parameters)
