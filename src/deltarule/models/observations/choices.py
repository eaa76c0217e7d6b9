"""Responses that are choices among options.

Contexts share nothing, so a sequence is one context's trials, and a learner's state is a vector
over that context's options. Outcomes reach the learner on a scale from 0 to 1.
"""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deltarule.errors import InputError
from deltarule.models.observations.observation import Columns, Observation, Row, Rule, State
from deltarule.models.observations.standard import rescaled
from deltarule.models.parameter import Parameter
from deltarule.study import Scale, Study
from deltarule.study.options_on_offer import (
    by_slot,
    numbered_slots,
    offered_labels,
    places_among,
)
from deltarule.study.wins import outcome_ranges

LAPSE = Parameter(
    0, 0.5, "Share of choices made at random", fixed=0, typical=(0.01, 0.15), stretch=0.01,
    limits=(0, 1),
)  # fmt: skip


class Options(NamedTuple):
    """What a learner's `initial` is told of the context."""

    count: Any
    size: int
    """The length of an array with an entry for each option, which may be more than their count."""
    scale: Scale


@dataclass(frozen=True)
class Choices(Observation):
    """The response gives each option a utility, and one on offer is picked by their softmax."""

    column: str = "choice"

    follows_outcome = False
    name = "choices"
    meaning = "choice that was not forced"
    hands = "values"
    unvarying = "always chose the same option"

    @property
    def lapse(self) -> tuple[str, Parameter]:
        return "lapse", LAPSE

    def observed(self, study: Study) -> Columns:
        label = pd.factorize(study.data["choice"])[0]
        return {"scored": (label >= 0) & ~_is_forced(study.data), "label": label}

    def varies(self, observed: Columns, first: NDArray[Any]) -> NDArray[Any]:
        labels = np.where(observed["scored"], observed["label"], np.nan)
        return np.fmax.reduceat(labels, first) > np.fmin.reduceat(labels, first)

    def possible(self, study: Study, row: int) -> NDArray[Any]:
        return offered_labels(study.data.iloc[[row]]).iloc[0].dropna().to_numpy()

    def n_possible(self, study: Study) -> NDArray[Any]:
        return offered_labels(study.data).count(axis=1).to_numpy()

    def handed(self, before: State, after: State, row: Row, scale: Scale, declared: Any) -> State:
        return before

    def log_probability(self, rule: Rule, observed: Row, row: Row, scale: Scale) -> Any:
        chosen = self.read("chosen", row, scale)
        log_share = _total(jnp.where(chosen, _log_shares(rule, row), 0))
        if not rule.gives_mass:
            return log_share
        mixed = (1 - rule.lapse) * jnp.exp(log_share) + rule.lapse / _total(1.0 * row["offered"])
        # With no lapse an unlikely choice's probability underflows, but its logarithm does not.
        representable = mixed > 1e-30
        return jnp.log(jnp.where(representable, mixed, 1)) + jnp.where(representable, 0, log_share)

    def draw(self, rule: Rule, row: Row, scale: Scale, uniforms: Any) -> Any:
        offered = row["offered"]
        shares = jnp.where(offered, jnp.exp(_log_shares(rule, row)), 0)
        below = jnp.cumsum(jnp.where(uniforms[1] < rule.lapse, 1.0 * offered, shares))
        drawn = jnp.where(
            jnp.isfinite(below[-1]), (below <= uniforms[0] * below[-1]).sum(), jnp.nan
        )
        return jnp.where(row["@free"], drawn, row["choice"])

    def earned(self, row: Row, scale: Scale) -> Row:
        paid, taken = _unit(row["@payoffs"], scale), row["@slots"] == row["choice"]
        outcome = _total(jnp.where(taken, paid, 0))
        forgone = _total(jnp.where(~taken & (row["@slots"] >= 0) & row["@has forgone"], paid, 0))
        return {**row, "outcome": outcome, "forgone": forgone}

    def simulated(self, study: Study, drawn: NDArray[Any], columns: Columns) -> dict[str, Any]:
        data, rows = study.data, np.arange(len(drawn))
        taken = columns["@slots"] == drawn[:, None]
        slot, other = taken.argmax(axis=1), (~taken & (columns["@slots"] >= 0)).argmax(axis=1)
        slots, labels = study.by_design(numbered_slots, lambda: numbered_slots(data))
        answered = columns["@answered"]
        chosen = np.where(answered, slots[rows, slot], -1)
        return {"choice": labels.array.take(chosen, allow_fill=True)} | {
            name: np.where(answered & data[name].notna(), columns["@payoffs"][rows, at], data[name])
            for name, at in (("outcome", slot), ("forgone", other))
            if name in data
        }

    def streams(self, study: Study) -> NDArray[Any]:
        contexts = study.data.get("context")
        return super().streams(study) if contexts is None else pd.factorize(contexts)[0]

    def trials(self, study: Study, starts_afresh: NDArray[Any], declared: Any) -> Columns:
        data, (codes, labels) = study.data, numbered_slots(study.data)
        slots, count = _number_options(codes, np.cumsum(starts_afresh))
        numbers, answered = np.arange(max(count.max(), 1)), data["choice"].notna().to_numpy()
        taken = (codes == places_among(labels, data["choice"])[:, None]) & (codes >= 0)
        if (answered & ~taken.any(axis=1)).any():
            raise InputError("A choice was not on offer. Pass the study through deltarule.read.")
        offered = (slots[:, :, None] == numbers).any(axis=1)
        offered[~offered.any(axis=1), 0] = True  # on a missed trial that shows no options
        stakes = by_slot(data, "stake")
        stakes = np.ones(slots.shape) if stakes is None else stakes / np.nanmax(abs(stakes))
        outcomes = _unit(data.reindex(columns=["outcome", "forgone"]).astype(float), study.scale)
        outcomes = outcomes.round(12)  # so that units cannot tip a comparison with the middle
        middle = np.mean(outcome_ranges(data, study.scale.low, study.scale.high), axis=0)
        return {
            "choice": np.where(answered, (slots * taken).sum(axis=1), offered.argmax(axis=1)) * 1.0,
            "offered": offered,
            "options": numbers < count[:, None],
            "stakes": np.einsum("rs,rsk->rk", np.nan_to_num(stakes), slots[:, :, None] == numbers),
            "middle": _unit(middle, study.scale).round(12),
            **{name: column.fillna(0).to_numpy() for name, column in outcomes.items()},
            "@slots": slots,
            "@has forgone": outcomes["forgone"].notna().to_numpy(),
            "@free": answered & ~_is_forced(data),
            "@reset": starts_afresh,
            "@learns": answered & data["outcome"].notna().to_numpy(),
            "@answered": answered,
        }

    def standardised(self, study: Study, declared: Any) -> Study:
        return rescaled(study, Scale(0.0, 1.0, 1.0))

    def setting(self, row: Row, scale: Scale) -> Any:
        options = row.get("options", np.ones(2))
        return Options(_total(1.0 * options), len(options), scale)

    def has_binary_outcomes(self, study: Study) -> bool:
        outcomes = _unit(study.data.filter(regex="^(outcome|forgone|payoff_.+)$"), study.scale)
        return not (abs(outcomes - 0.5) < 0.5 - 1e-9).any(axis=None)

    def opening_state(self, row: Row) -> State:
        return {"values": 0.5}

    def shaped(self, state: State, row: Row) -> State:
        """A single number stands for every option."""
        size = row["options"].shape
        return jax.tree.map(lambda leaf: leaf if leaf.ndim else jnp.broadcast_to(leaf, size), state)

    def read(self, name: str, row: Row, scale: Scale) -> Any:
        if name == "choice":  # whose numbers are the engine's own
            raise InputError("Read trial.chosen, which is true for the option that was chosen.")
        if name not in ("chosen", "seen", "outcomes"):
            return row[name]
        chosen = jnp.arange(len(row["offered"])) == row["choice"]
        if name == "outcomes":
            return jnp.where(chosen, row["outcome"], row["forgone"])
        return chosen if name == "chosen" else chosen | (row["offered"] & row["@has forgone"])

    def has_latent(self, name: str, columns: Columns) -> NDArray[Any]:
        precedes_outcome = name == "chosen_value" or name.startswith("value_offered_")
        return columns["@answered" if precedes_outcome else "@learns"]

    def latents(self, outputs: State, before: State, after: State, row: Row, scale: Scale) -> State:
        """Of a vector, the chosen option's entry. The values are those before the choice."""
        chosen, values = self.read("chosen", row, scale), before["values"]
        own = {name: each for name, each in outputs.items() if isinstance(each, jax.Array)}
        own = {"prediction_error": row["outcome"] - values, **own, "chosen_value": values}
        del own["values"]
        return {
            name: _total(jnp.where(chosen, each, 0)) if each.shape == chosen.shape else each
            for name, each in own.items()
        } | {
            f"value_offered_{place}": jnp.where(slot >= 0, values[slot], jnp.nan)
            for place, slot in enumerate(row["@slots"], 1)
        }


def _is_forced(data: pd.DataFrame) -> NDArray[np.bool_]:
    return data.reindex(columns=["forced"])["forced"].eq(1).to_numpy()


def _unit(outcomes: Any, scale: Scale) -> Any:
    return (outcomes - scale.low) / scale.width


def _total(vector: Any) -> Any:
    """The sum over options, written out, which XLA runs several times as fast as a reduction."""
    return sum(vector[1:], vector[0])


def _log_shares(rule: Rule, row: Row) -> Any:
    """Each option's log probability, before any lapse."""
    offered = row["offered"]
    given = jnp.broadcast_to(rule.function(offered), offered.shape)
    if not rule.gives_mass:
        return given
    utilities = jnp.where(offered, given, -1e30)
    utilities -= jax.lax.stop_gradient(functools.reduce(jnp.maximum, utilities))
    return utilities - jnp.log(_total(jnp.exp(utilities)))


def _number_options(codes: NDArray[Any], stream: NDArray[Any]) -> tuple[Any, Any]:
    """Each slot's option, numbered within its stream as they appear, and the stream's count.

    An empty slot is -1.
    """
    streams, filled = np.broadcast_to(stream[:, None], codes.shape), codes >= 0
    n_labels = max(codes.max() + 1, 1)
    number, pairs = pd.factorize(streams[filled] * n_labels + codes[filled])
    counts = np.bincount(pairs // n_labels, minlength=stream.max() + 1)
    slots = np.full(codes.shape, -1, np.int32)
    slots[filled] = number - (np.cumsum(counts) - counts)[streams[filled]]
    return slots, counts[stream]
