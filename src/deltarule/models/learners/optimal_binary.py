"""The full Bayesian observer of a chance that now and then jumps (Foucault & Meyniel, 2024)."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from deltarule.models.learners.bayes import HAZARD_RATE
from deltarule.models.learners.tracker import Tracker
from deltarule.models.parts import Named, Outputs, Scalar
from deltarule.study import Scale

GRID = np.linspace(0, 1, 20)


def candidates(scale: Scale) -> Any:
    """The chances that it weighs: those of the grid that the scale lets a participant report.

    >>> (19 * candidates(Scale(0.1, 0.9, 0.01, no_and_yes=(0, 1))))[[0, -1]].round().tolist()
    [2.0, 17.0]
    """
    reported = GRID[abs(GRID - scale.chance(scale.middle)) < scale.width / scale.reach / 2 + 1e-9]
    return reported if len(reported) > 1 else GRID


def _summarised(weights: Scalar, scale: Scale) -> Outputs:
    positions = scale.position(candidates(scale)).astype(weights.dtype)
    belief = (weights * positions).sum()
    variance = (weights * (positions - belief) ** 2).sum()
    return {"weights": weights, "belief": belief, "variance": variance}


def _initial(params: Named, scale: Scale) -> Outputs:
    count = len(candidates(scale))
    return _summarised(jnp.full(count, 1 / count), scale)


def _after_jump(params: Named, weights: Scalar) -> Scalar:
    jumped = (1 - weights) / (len(weights) - 1)
    return (1 - params.hazard_rate) * weights + params.hazard_rate * jumped


def _update(params: Named, state: Named, trial: Named) -> Outputs:
    chances = candidates(trial.scale).astype(state.weights.dtype)
    likelihood = jnp.where(trial.scale.chance(trial.outcome) > 0.5, chances, 1 - chances)
    weights = _after_jump(params, state.weights) * likelihood
    return _summarised(weights / weights.sum(), trial.scale)


optimal_binary = Tracker(
    name="optimal-binary",
    parameters={"hazard_rate": replace(HAZARD_RATE, typical=(0.02, 0.4), stretch=0.01)},
    initial=_initial,
    update=_update,
    drift=lambda params, state, scale: _summarised(_after_jump(params, state.weights), scale),
    outcomes="binary",
    instead="kalman",
    has_own_posterior=True,
)
