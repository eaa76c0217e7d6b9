"""Puts a study on one standard scale, so that the data's units cannot steer a search."""

from dataclasses import replace
from typing import Any

import numpy as np

from deltarule.study import Scale, Study
from deltarule.study.scale import OFFSET, STEP

STANDARD_WIDTH = 300.0


def on_standard_scale(study: Study, *, turn: bool) -> Study:
    """With `turn`, a circle is also turned so that each participant begins at its middle."""
    scale = study.scale
    standard = scale.stretched(0.0, STANDARD_WIDTH)
    if turn and scale.circular:
        firsts = study.data.groupby(["participant", "session"])["prediction"].transform("first")
        return rescaled(study, standard, firsts.fillna(0) - scale.middle)
    return study if standard == scale else rescaled(study, standard)


def rescaled(study: Study, scale: Scale, turn: Any = 0.0) -> Study:
    """The same trials in another scale's units."""
    data, factor = study.data, scale.width / study.scale.width
    positions = data.filter(
        regex="^(prediction|outcome|true_mean|start|forgone|payoff_.+)$"
    ).select_dtypes("number")
    moved = {name: scale.low + (data[name] - turn - study.scale.low) * factor for name in positions}
    if scale.circular:
        moved = {name: scale.confine(column) for name, column in moved.items()}
    if "noise_sd" in data:
        moved["noise_sd"] = data["noise_sd"] * factor
    # Rounding takes off the conversion's own error, which a search would amplify.
    moved = {name: column.round(11) for name, column in moved.items()}
    if STEP in data:
        scales, index = study.scales()
        scales = [each.stretched(scale.low, scale.high) for each in scales]
        moved[STEP], moved[OFFSET] = np.array([(s.resolution, s.offset) for s in scales])[index].T
    return replace(study, data=data.assign(**moved), scale=scale)
