"""A tracker follows one stream of outcomes. Here it is made a learner for each kind of response.

Its state has a `belief` in the data's units or, for yes-or-no outcomes, its `log_odds`. Any
`variance` is that of the one or the other.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp

from deltarule.models.learners.delta_rule import PRIOR_BELIEF
from deltarule.models.learners.values import INITIAL_VALUE
from deltarule.models.parameter import Parameter
from deltarule.models.parts import Learner, Named, Outcomes, Outputs, Scalar
from deltarule.study import Scale

LEAST_CHANCE = 0.001
"""A probability is kept this far from 0 and 1 before its log odds are taken."""

MARKER_WEIGHT = Parameter(
    0, 1, "How far a trial starts from the last prediction, not from the hidden belief", fixed=1,
    typical=(0.5, 0.98), limits=(0, 1),
)  # fmt: skip
PRIOR_PROBABILITY = Parameter(
    0.01, 0.99, "Believed chance of a yes before the first outcome", fixed=0.5, typical=(0.3, 0.7),
    limits=(0, 1),
)  # fmt: skip
EXPLORATION_BONUS = Parameter(
    -5, 5, "Added to an option's value for each SD of the belief about it", fixed=0,
    typical=(-0.5, 1), null=0,
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Tracker:
    name: str
    parameters: Mapping[str, Parameter]
    initial: Callable[[Named, Scale], Outputs]
    """The state but for its belief, which starts at a parameter."""
    update: Callable[[Named, Named, Named], Outputs]
    """The state after `trial.outcome`, and any latent variables. It is also told `trial.scale`
    and `trial.known_noise_sd`, which may be None."""
    drift: Callable[[Named, Named, Scale], Outputs] | None = None
    """What changes over a trial with no outcome. Without this it has no variance."""
    outcomes: Outcomes = "any"
    instead: str = ""
    in_log_odds: bool = False
    has_own_posterior: bool = False
    """Its belief follows from the rest of its state, so no parameter or marker sets it."""

    def opening(self, params: Named, scale: Scale, belief: Callable[[], Scalar]) -> Outputs:
        state = self.initial(params, scale)
        if self.has_own_posterior:
            return state
        if self.in_log_odds:
            return {**state, "log_odds": _log_odds(scale.chance(belief()))}
        return {**state, "belief": belief()}

    def drifted(self, params: Named, state: Outputs, scale: Scale) -> Outputs:
        changes = self.drift(params, SimpleNamespace(**state), scale) if self.drift else {}
        return {**state, **changes}

    def belief(self, state: Outputs, scale: Scale) -> Scalar:
        if self.in_log_odds:
            return scale.position(jax.nn.sigmoid(state["log_odds"]))
        return state["belief"]

    def sd(self, params: Named, state: Outputs, scale: Scale) -> Scalar:
        """Of the belief about the coming trial, in the data's units."""
        sd = jnp.sqrt(self.drifted(params, state, scale)["variance"])
        if not self.in_log_odds:
            return sd
        odds = state["log_odds"]  # to first order, which is the delta method
        return sd * jax.nn.sigmoid(odds) * jax.nn.sigmoid(-odds) * scale.reach

    def summarised(self, params: Named, state: Outputs, scale: Scale) -> Outputs:
        """With what a response may read."""
        spread = {"belief_variance": self.sd(params, state, scale) ** 2} if self.drift else {}
        return {**state, "belief": self.belief(state, scale), **spread}


def learner_of(tracker: Tracker) -> Learner:
    """The learner for updates, with its `variants` for ratings and for choices."""
    variants = {"ratings": _of_positions(tracker, False), "choices": _of_options(tracker)}
    return replace(_of_positions(tracker, True), variants=variants)


def _of_positions(tracker: Tracker, moves_marker: bool) -> Learner:
    follows_marker = moves_marker and not tracker.has_own_posterior
    added = {"marker_weight": MARKER_WEIGHT} if follows_marker else {}
    if tracker.in_log_odds:
        added["prior_probability"] = PRIOR_PROBABILITY
    elif not tracker.has_own_posterior:
        added["prior_belief"] = PRIOR_BELIEF

    def initial(params: Named, scale: Scale) -> Outputs:
        def belief() -> Scalar:
            if tracker.in_log_odds:
                return scale.position(params.prior_probability)
            return params.prior_belief

        return tracker.summarised(params, tracker.opening(params, scale, belief), scale)

    def step(params: Named, state: Named, trial: Named) -> Outputs:
        own = {name: state[name] for name in initial(params, trial.scale)}
        if follows_marker:
            own |= _from_marker(own, params.marker_weight, trial)
        after = tracker.update(params, SimpleNamespace(**own), trial)
        after = tracker.summarised(params, after, trial.scale)
        if moves_marker:
            return after
        return {
            **after,
            "prediction_error": trial.outcome - state.belief,
            "predicted_update": after["belief"] - state.belief,
        }

    # Ratings of amounts go on across blocks, as they do for the Rescorla-Wagner learners.
    across_blocks = not moves_marker and tracker.outcomes != "binary"
    usual = "gaussian" if moves_marker else "rating"
    return _learner(tracker, step, added, initial, across_blocks, usual)


def _from_marker(state: Outputs, weight: Scalar, trial: Named) -> Outputs:
    scale = trial.scale
    start = trial.prediction + (1 - weight) * scale.wrap(state["belief"] - trial.prediction)
    if "log_odds" not in state:
        return {"belief": trial.outcome - scale.wrap(trial.outcome - start)}
    # With no weight on the marker this is the textbook model, whose log odds have no limit.
    limit = _log_odds(1.0)
    beyond = jnp.where(weight == 0, state["log_odds"] - state["log_odds"].clip(-limit, limit), 0)
    return {"log_odds": _log_odds(scale.chance(start)) + beyond}


def _of_options(tracker: Tracker) -> Learner:
    added = {} if tracker.has_own_posterior else {"initial_value": INITIAL_VALUE}
    added |= {"exploration_bonus": EXPLORATION_BONUS} if tracker.drift else {}

    def opening(params: Named, scale: Scale) -> Outputs:
        return tracker.opening(params, scale, lambda: scale.position(params.initial_value))

    def valued(params: Named, state: Outputs, scale: Scale) -> Outputs:
        values = scale.chance(tracker.belief(state, scale))
        if not tracker.drift:
            return {**state, "values": values}
        sd = tracker.sd(params, state, scale) / scale.reach
        return {**state, "values": values + params.exploration_bonus * sd, "belief_variance": sd**2}

    def initial(params: Named, options: Any) -> Outputs:
        one = valued(params, opening(params, options.scale), options.scale)
        return {n: jnp.broadcast_to(e, (options.size, *jnp.shape(e))) for n, e in one.items()}

    def step(params: Named, state: Named, trial: Named) -> Outputs:
        scale = trial.scale

        def one_option(own: Outputs, outcome: Scalar, seen: Scalar) -> Outputs:
            told = SimpleNamespace(
                outcome=scale.position(outcome), scale=scale, known_noise_sd=None
            )
            learned = tracker.update(params, SimpleNamespace(**own), told)
            unseen = tracker.drifted(params, own, scale)
            after = {n: jnp.where(seen, each, unseen.get(n, 0)) for n, each in learned.items()}
            error = outcome - scale.chance(tracker.belief(own, scale))
            return {**valued(params, after, scale), "prediction_error": error}

        every = {name: state[name] for name in opening(params, scale)}
        # In turn, since side by side the few options would keep many runs from being vectorised.
        return jax.lax.map(lambda own: one_option(*own), (every, trial.outcomes, trial.seen))

    return _learner(tracker, step, added, initial, False, "softmax")


def _learner(
    tracker: Tracker,
    step: Callable[[Named, Named, Named], Outputs],
    added: Mapping[str, Parameter],
    initial: Callable[[Named, Any], Outputs],
    across_blocks: bool,
    usual: str,
) -> Learner:
    return Learner(
        tracker.name, step, {**tracker.parameters, **added}, initial, across_blocks,
        scale_free=True, response=usual, outcomes=tracker.outcomes, instead=tracker.instead,
    )  # fmt: skip


def _log_odds(chance: Scalar) -> Scalar:
    chance = jnp.clip(chance, LEAST_CHANCE, 1 - LEAST_CHANCE)
    return jnp.log(chance / (1 - chance))
