"""Ratings of confidence, which come with each prediction and lie on a scale of their own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from deltarule.errors import InputError
from deltarule.options import Reading
from deltarule.study.names import column_key
from deltarule.study.paradigms import Roles
from deltarule.study.reading.draft import Draft
from deltarule.study.reading.outcomes import ENOUGH_TRIALS, ROUNDING
from deltarule.study.reading.resolution import CONTINUOUS_STEPS, infer_grids
from deltarule.study.scale import Scale

ROLE = "confidence"


def with_role(roles: Roles, options: Reading) -> Roles:
    """The role is given only on request: a column of that name may hold anything."""
    if roles.has_positions and ("confidence_scale" in options or ROLE in options["column"]):
        return replace(roles, optional={**roles.optional, ROLE: "number"})
    return roles


def settle_confidence(
    draft: Draft, options: Reading, saved: Mapping[str, Any] | None
) -> Scale | None:
    """The ratings' scale with its step, if the study has any."""
    if "confidence_scale" not in options:
        _ask_for_scale(draft, options, is_saved=bool(saved))
        return None
    if ROLE not in draft.columns:
        if options["column"].get(ROLE) == "":
            return None
        raise InputError(
            f"{draft.source} has no ratings of confidence. Name their column with --column "
            "confidence=NAME, or leave out --confidence-scale."
        )
    (low, high), ratings = options["confidence_scale"], draft.data[ROLE]
    scale = Scale(low, high, (high - low) / CONTINUOUS_STEPS)
    draft.refuse(
        (ratings - scale.middle).abs() > scale.width * (0.5 + ROUNDING),
        lambda row: (
            f"confidence {row[ROLE]:.10g} is outside its scale, {low:.10g} to {high:.10g}. Correct "
            "--confidence-scale or, if this marks a missed rating, leave the cell empty."
        ),
    )
    draft.data[ROLE] = ratings = ratings.clip(low, high)
    if (
        not saved
        and ratings.count() >= ENOUGH_TRIALS
        and np.ptp(ratings.dropna()) < scale.width / 10
    ):
        draft.warn(
            f"Ratings of confidence only run from {ratings.min():g} to {ratings.max():g}, on a "
            f"scale of {low:g} to {high:g}. Check that --confidence-scale is in the data's units."
        )
    if saved and "confidence_grid" in saved and saved["confidence_scale"] == [low, high]:
        step, offset = saved["confidence_grid"]
        return replace(scale, resolution=step, offset=offset)
    [grid], _ = infer_grids([ratings.dropna().to_numpy()], np.zeros(1), scale)
    draft.notes.append(f"Confidence was rated from {grid}, a step that was taken from the ratings.")
    return grid


def _ask_for_scale(draft: Draft, options: Reading, is_saved: bool) -> None:
    if ROLE in draft.columns:
        raise InputError(
            f"{draft.source} does not say on what scale confidence was rated. Pass "
            "--confidence-scale LOW HIGH with the lowest and highest possible rating. The ratings "
            f"run from {draft.data[ROLE].min():g} to {draft.data[ROLE].max():g}."
        )
    if ROLE in map(column_key, draft.data) and ROLE not in options["column"] and not is_saved:
        draft.notes.append(
            "No role was given to confidence. If it was rated with each prediction, pass "
            "--confidence-scale LOW HIGH."
        )
