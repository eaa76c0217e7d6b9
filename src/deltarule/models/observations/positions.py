"""Responses that are positions on a line or a circle: the update of a marker, and a rating."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deltarule.errors import InputError, unknown
from deltarule.models.observations import cells
from deltarule.models.observations.observation import Columns, Observation, Row, Rule, State
from deltarule.models.observations.standard import on_standard_scale
from deltarule.models.parameter import Parameter
from deltarule.study import Scale, Study
from deltarule.study.transitions import is_followed

LAPSE = Parameter(
    0, 0.5, "Share of responses given at random", fixed=0.003, typical=(0.001, 0.03),
    stretch=1e-3, limits=(0, 1),
)  # fmt: skip
_ZERO_IF_ABSENT = ("catch", "reward", "shift")


@dataclass(frozen=True)
class _Positions(Observation):
    """The learner has a `belief` on the scale, and meets a `prediction` and an `outcome` there."""

    column: str = "prediction"

    hands = "belief"
    unvarying = "never moved"

    @property
    def lapse(self) -> tuple[str, Parameter]:
        return "lapse" if self.column == "prediction" else f"{self.column}_lapse", LAPSE

    def possible(self, study: Study, row: int) -> NDArray[Any]:
        scales, index = study.scales()
        scale = self._own(scales[index[row]])
        return scale.first + scale.resolution * np.arange(scale.n_cells)

    def n_possible(self, study: Study) -> NDArray[Any]:
        scales, index = study.scales()
        return np.array([self._own(scale).n_cells for scale in scales])[index]

    def _own(self, scale: Scale) -> Scale:
        return scale

    def simulated(self, study: Study, drawn: NDArray[Any], columns: Columns) -> dict[str, Any]:
        replaced, data = super().simulated(study, drawn, columns), study.data
        if self.column == "prediction" and "start" in data:  # the shift is replayed, not the start
            moved = np.roll(drawn + study.transitions["shift"].to_numpy(), 1)
            kept = study.transitions["new_block"] | data["start"].isna()
            replaced["start"] = study.scale.confine(np.where(kept, data["start"], moved))
        return replaced

    def trials(self, study: Study, starts_afresh: NDArray[Any], declared: Any) -> Columns:
        data, middle = study.data, study.scale.middle
        answered = data["prediction"].notna().to_numpy()
        new_block = study.transitions["new_block"].to_numpy() | starts_afresh
        has_own_belief = "belief" in declared
        reset = starts_afresh if has_own_belief else _until_first(answered, starts_afresh)
        columns = {
            name: data[name].fillna(empty).to_numpy(float)
            for name, empty in (
                *((name, middle) for name in ("prediction", "outcome", "true_mean")),
                ("reward", 0),
                ("noise_sd", np.nan),
            )
            if name in data
        }
        if "start" in data:
            columns["shift"] = study.transitions["shift"].to_numpy()
        if "catch" in data and "true_mean" in data:
            columns["catch"] = (data["catch"].eq(1) & data["true_mean"].notna()).to_numpy(float)
        return columns | {
            "@reset": reset,
            # A belief that starts at the first prediction has nothing to learn on until then.
            "@learns": data["outcome"].notna().to_numpy() & (answered | ~reset | has_own_belief),
            "@answered": answered,
            "@opening": _until_first(answered, new_block),
        }

    def standardised(self, study: Study, declared: Any) -> Study:
        return on_standard_scale(study, turn=self.follows_outcome and "belief" not in declared)

    def opening_state(self, row: Row) -> State:
        return {"belief": row["prediction"]}

    def stand_in(self, row: Row, state: State, scale: Scale) -> Row:
        believed = scale.confine(state["belief"])
        return {**row, "prediction": jnp.where(row["@answered"], row["prediction"], believed)}

    def read(self, name: str, row: Row, scale: Scale) -> Any:
        if name == "start":  # which a simulation does not replay
            raise InputError("Read trial.shift, the next start minus this prediction.")
        if name == "true_mean" and name not in row and "catch" not in row:
            return row["prediction"]  # never shown, so never used
        if name == "known_noise_sd":
            return row.get("noise_sd")
        if name in ("outcome", "true_mean"):
            return _near(row[name], row["prediction"], scale)
        return row.get(name, 0.0) if name in _ZERO_IF_ABSENT else row[name]

    def seen(self, state: State, row: Row, scale: Scale) -> State:
        return {**state, "belief": _near(state["belief"], self.read("outcome", row, scale), scale)}

    def latents(self, outputs: State, before: State, after: State, row: Row, scale: Scale) -> State:
        found = {
            "prediction_error": scale.wrap(row["outcome"] - row["prediction"]),
            "predicted_update": scale.wrap(after["belief"] - row["prediction"]),
            **outputs,
        }
        error, update = found["prediction_error"], found["predicted_update"]
        rate = found.get("learning_rate", update / jnp.where(error == 0, jnp.nan, error))
        return found | {"learning_rate": rate, "belief": _wrapped(after["belief"], scale)}


@dataclass(frozen=True)
class Updates(_Positions):
    """How far the marker moves after an outcome. The response is handed the intended move."""

    follows_outcome = True
    name = "updates"
    meaning = "update between consecutive trials of a block"

    def observed(self, study: Study) -> Columns:
        update = study.transitions["update"].to_numpy()
        following = np.roll(study.data["prediction"].to_numpy(), -1)
        return cells.observed(update, following, *study.scales())

    def varies(self, observed: Columns, first: NDArray[Any]) -> NDArray[Any]:
        return np.logical_or.reduceat(observed["scored"] & ~observed["stayed"], first)

    def handed(self, before: State, after: State, row: Row, scale: Scale, declared: Any) -> State:
        return {**after, "belief": scale.wrap(after["belief"] - row["prediction"])}

    def log_probability(self, rule: Rule, observed: Row, row: Row, scale: Scale) -> Any:
        return cells.log_probability(rule, observed, scale, _opposite)

    def draw(self, rule: Rule, row: Row, scale: Scale, uniforms: Any) -> Any:
        origin = row["prediction"]
        first = _opposite(scale) if scale.circular else scale.first - origin
        steps = cells.draw(rule, first, scale, uniforms) * scale.resolution
        if scale.circular:
            return scale.confine(origin + (first + steps))
        return jnp.where(scale.stayed(first + steps), origin, scale.confine(scale.first + steps))

    def resume(self, row: Row, drawn: Any, scale: Scale) -> Row:
        return {**row, "prediction": jnp.where(row["@opening"], row["prediction"], drawn)}

    def before_drawing(self, row: Row, scale: Scale) -> Row:
        if "shift" not in row or scale.circular:
            return row
        shift = scale.confine(row["prediction"] + row["shift"]) - row["prediction"]
        return {**row, "shift": jnp.where(abs(shift) > scale.tolerance, shift, 0)}


@dataclass(frozen=True)
class Ratings(_Positions):
    """A position given before the row's outcome, such as a rating of what is to come.

    `Ratings("confidence", (1, 7))` scores another column, on a scale of its own with this `step`.
    `after_outcome` says whether that column was given after its row's outcome, and so belongs to
    the next trial. It must be stated for a study that was read with `--response-after-outcome`.
    """

    ends: tuple[float, float] | None = None
    step: float = 1.0
    after_outcome: bool | None = None

    follows_outcome = False
    can_skip_trials = True

    def __post_init__(self) -> None:
        if (self.ends is None) != (self.column == "prediction"):
            raise InputError("Give Ratings the ends of its scale, for any column but prediction.")
        if self.ends is None and self.after_outcome is not None:
            raise InputError("For the prediction, pass --response-after-outcome when reading.")
        if self.ends is not None:
            object.__setattr__(self, "ends", tuple(map(float, self.ends)))

    @property
    def name(self) -> str:
        return "ratings" if self.column == "prediction" else f"ratings of {self.column}"

    @property
    def meaning(self) -> str:
        return self.name.replace("ratings", "rating", 1)

    def observed(self, study: Study) -> Columns:
        scales, index = study.scales()
        scales, rating = list(map(self._own, scales)), self.by_trial(study)
        if scales[0].circular:
            rating = scales[0].confine(rating)
        else:
            first, step, last = np.array([(s.first, s.resolution, s.last) for s in scales])[index].T
            nearest = first + np.floor((rating - first + 1e-9 * step) / step + 0.5) * step
            rating = nearest.clip(first, last)
        return cells.observed(rating, rating, scales, index)

    def varies(self, observed: Columns, first: NDArray[Any]) -> NDArray[Any]:
        ratings = np.where(observed["scored"], observed["centre"], np.nan)
        return np.fmax.reduceat(ratings, first) > np.fmin.reduceat(ratings, first)

    def handed(self, before: State, after: State, row: Row, scale: Scale, declared: Any) -> State:
        if "belief" not in before:
            return before
        belief = before["belief"]
        if "belief" not in declared:  # it starts at this very rating, so it cannot foretell it
            belief = jnp.where(row["@reset"], scale.middle, belief)
        return {**before, "belief": _wrapped(belief, scale)}

    def log_probability(self, rule: Rule, observed: Row, row: Row, scale: Scale) -> Any:
        return cells.log_probability(rule, observed, self._own(scale), lambda own: own.first)

    def draw(self, rule: Rule, row: Row, scale: Scale, uniforms: Any) -> Any:
        scale = self._own(scale)
        index = cells.draw(rule, scale.first, scale, uniforms)
        return scale.confine(scale.first + index * scale.resolution)

    def simulated(self, study: Study, drawn: NDArray[Any], columns: Columns) -> dict[str, Any]:
        if self._is_a_row_early(study):
            drawn = np.where(is_followed(study.data), np.roll(drawn, -1), np.nan)
        return super().simulated(study, drawn, columns)

    def _own(self, scale: Scale) -> Scale:
        return scale if self.ends is None else Scale(*self.ends, self.step)

    def by_trial(self, study: Study) -> NDArray[Any]:
        if self.column not in study.data:
            raise unknown("column", self.column, study.data.columns)
        is_moved = self.ends is None or self._has_role(study)
        if study.realigned and not is_moved and self.after_outcome is None:
            raise InputError(
                "--response-after-outcome moved the predictions to the next trial's row, but not "
                f"{self.column}. If that too was given after its row's outcome, write "
                f"Ratings({self.column!r}, ..., after_outcome=True); if before, False."
            )
        given = study.data[self.column]
        rating = pd.to_numeric(given, errors="coerce").astype(float)
        if self.ends and (wrong := given.notna() & ~rating.between(*self.ends)).any():
            raise InputError(
                f"{self.column} is {given[wrong].iloc[0]} for participant "
                f"{study.data['participant'][wrong].iloc[0]}, and the model's scale for it is "
                "{:g} to {:g}. Widen that, or leave a missed response empty.".format(*self.ends)
            )
        if self._is_a_row_early(study):
            rating = rating.where(is_followed(study.data)).shift()
        return rating.to_numpy()

    def _has_role(self, study: Study) -> bool:
        """If so, reading has put it on the row of the prediction with which it was given."""
        return self.column == "confidence" and study.scale.confidence is not None

    def _is_a_row_early(self, study: Study) -> bool:
        return bool(self.after_outcome) and not self._has_role(study)


@dataclass(frozen=True)
class Confidence(Ratings):
    """The role `confidence`, on the scale that the study gives it."""

    column: str = "confidence"

    def __post_init__(self) -> None:
        pass

    def observed(self, study: Study) -> Columns:
        observed = super().observed(study)
        # For centring. Cross-validation hides some of what is scored, but not that it was given.
        return observed | {"given": observed["scored"]}

    def _own(self, scale: Scale) -> Scale:
        assert scale.confidence is not None
        return scale.confidence


def _until_first(present: NDArray[np.bool_], begins: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Marks each stretch's rows up to and including the first that is present."""
    earlier: NDArray[Any] = np.cumsum(present) - present
    return earlier == np.maximum.accumulate(np.where(begins, earlier, 0))


def _near(position: Any, anchor: Any, scale: Scale) -> Any:
    """On a circle, the position's image nearest the anchor, so that models need not wrap."""
    return anchor + scale.wrap(position - anchor) if scale.circular else position


def _wrapped(position: Any, scale: Scale) -> Any:
    return scale.confine(position) if scale.circular else position


def _opposite(scale: Scale) -> float:
    """The most negative update on a circle."""
    return -(scale.n_cells // 2) * scale.resolution
