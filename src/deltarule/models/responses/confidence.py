"""How a learner's uncertainty becomes a rating of confidence, given with each prediction."""

import math
from dataclasses import replace
from functools import partial

import jax.numpy as jnp

from deltarule.models.observations import Cell, Confidence, normal_mass
from deltarule.models.parameter import Parameter
from deltarule.models.parts import Named, Scalar, response
from deltarule.study import Scale

LEAST_SD = 1e-6
"""As a share of the scale. A belief can be certain, as after a perfect cue."""

_InRatings = partial(Parameter, stated_on=100, of_confidence=True)


def _log_sd(variance: Scalar, scale: Scale) -> Scalar:
    return jnp.log(variance / scale.width**2 + LEAST_SD**2) / 2


@partial(replace, centred=_log_sd)
@response(
    scores=Confidence(),
    reads="belief_variance",
    confidence_level=_InRatings(
        -50, 150, "Confidence at the participant's average uncertainty", unit="position",
        typical=(35, 75),
    ),
    confidence_slope=_InRatings(
        -200, 200, "Confidence lost as the log of the belief's SD rises by 1", unit="distance",
        typical=(2, 35), null=0,
    ),
    confidence_noise=_InRatings(
        0.5, 100, "SD of a rating of confidence", unit="distance", typical=(5, 18), stretch=0.5,
        limits=(1e-6, math.inf),
    ),
    scale_free=True,
)  # fmt: skip
def confidence(params: Named, log_sd: Scalar, trial: Named, cell: Cell) -> Scalar:
    """Is more confident while the belief is more certain."""
    mean = params.confidence_level - params.confidence_slope * log_sd
    return normal_mass(cell, mean, params.confidence_noise)
