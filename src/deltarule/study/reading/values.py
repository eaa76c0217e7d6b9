"""Checking predictions and their outcomes against the scale and against what their roles mean."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.options import Reading
from deltarule.study.names import unused_name
from deltarule.study.reading import outcomes
from deltarule.study.reading.draft import Draft
from deltarule.study.reading.factors import filled_within_blocks
from deltarule.study.reading.outcomes import OF_OUTCOMES, ROUNDING
from deltarule.study.reading.resolution import CONTINUOUS_STEPS, settle_steps
from deltarule.study.scale import Scale


def settle_positions(
    draft: Draft, options: Reading, saved: Mapping[str, Any] | None
) -> tuple[Scale, list[str]]:
    """The scale with its step, and any doubts about a study that was `saved` with these options."""
    doubt = outcomes.unexpected_yes_or_no(draft, options, bool(saved))
    earlier_factor = draft.origin_of("outcome").factor
    scale = _settle_scale(draft, options, saved)
    is_placed = "outcome_scale" in options or scale.no_and_yes
    misfit = None if is_placed else outcomes.in_other_units(draft.data, scale)
    if misfit and not saved:  # results that were once written must still open
        raise InputError(f"{draft.source}: {misfit}")
    if "noise_sd" in draft.roles.kinds:
        _settle_noise(draft, options.get("noise_sd"), earlier_factor)
    _settle_reward(draft)
    if "catch" in draft.columns:
        _settle_catch(draft)
    if saved and all(options.get(n) == saved.get(n) for n in ("scale", "circular", "resolution")):
        step = options.get("resolution", scale.resolution)
        scale = replace(scale, resolution=step, offset=saved.get("offset", 0.0))
    else:
        scale = settle_steps(draft, scale, options.get("resolution"))
    return scale, list(filter(None, [misfit and f"In this saved study {misfit}", doubt]))


def _settle_scale(draft: Draft, options: Reading, saved: Mapping[str, Any] | None) -> Scale:
    """The scale, still without its step."""
    data = draft.data
    if "scale" not in options:
        lowest, highest = _extent(data)
        raise InputError(
            f"{draft.source} does not say what scale its task used, which enters the likelihood "
            "and cannot be guessed. Pass --scale LOW HIGH (in Python, scale=(LOW, HIGH)) with the "
            "lowest and highest possible response, and --circular for a circle. The predictions "
            f"and outcomes run from {lowest:g} to {highest:g}."
        )
    low, high = options["scale"]
    scale = Scale(low, high, (high - low) / CONTINUOUS_STEPS, "circular" in options)
    if draft.roles.yes_or_no == "always":
        no, yes = outcomes.settle_yes_or_no(draft, scale, options, saved)
        scale, of_outcomes = replace(scale, no_and_yes=(no, yes)), replace(scale, low=no, high=yes)
    else:
        of_outcomes = outcomes.settle_outcome_scale(draft, scale, options)
    lowest, highest = _extent(data)
    is_one_turn = scale.circular and _is_another_turn(data, scale)
    for role in data.columns.intersection(["prediction", "outcome", "true_mean", "start"]):
        ends = of_outcomes if role in OF_OUTCOMES else scale
        if role != "start" and not is_one_turn:
            outcomes.refuse_outside(draft, role, ends, "outcome_scale" in options)
        ends = scale if scale.circular else ends
        is_outside = (data[role] < ends.low) | (data[role] > ends.high)
        data[role] = data[role].mask(is_outside, ends.confine(data[role].to_numpy()))
    if highest - lowest < scale.width / 20 and len(data) >= 50:
        draft.warn(
            f"Predictions and outcomes only run from {lowest:g} to {highest:g}, on a scale of "
            f"{low:g} to {high:g}. Check that --scale is in the data's units."
        )
    return scale


def _is_another_turn(data: pd.DataFrame, scale: Scale) -> bool:
    """Angles mean the same wherever their turn begins. But then many different ones lie outside
    the scale, whereas a code for missed trials is always the same."""
    angles = data[["prediction", "outcome"]].stack().dropna()
    n_outside = angles[~angles.between(scale.low, scale.high)].nunique()
    is_code = 0 < n_outside <= (2 if angles.nunique() > 20 else angles.nunique() > 2)
    return angles.max() - angles.min() <= scale.width * (1 + ROUNDING) and not is_code


def doubt_start(draft: Draft, options: Reading) -> None:
    """A column that is merely called `start` may hold onset times, or mark a block's beginning."""
    if "start" not in draft.data or "scale" not in options or "start" in options["column"]:
        return
    start, (low, high) = draft.data["start"].dropna(), options["scale"]
    if len(start) < 10:
        return
    if (start.diff() > 0).mean() > 0.8:
        reason = "it keeps rising, as times do"
    elif start.between(low, high).mean() < 0.5 and "circular" not in options:
        reason = "it mostly lies outside the scale"
    elif set(start.unique()) == {0, 1} and (low, high) != (0, 1):
        reason = "it is only ever 0 or 1"
    else:
        return
    origin = draft.columns["start"]
    draft.warn(
        f"The column {origin} was not taken for where the marker stood, because {reason}. It is "
        f"kept as {draft.set_aside('start', 'start_original')}. If it is the marker's, pass "
        f"--column start={origin}."
    )


def _extent(data: pd.DataFrame) -> tuple[float, float]:
    positions = data[["prediction", "outcome"]].to_numpy()
    return np.nanmin(positions), np.nanmax(positions)


def _settle_noise(draft: Draft, given: float | None, earlier_factor: float) -> None:
    """A `given` SD is in the units of the first files' outcomes, however often they were saved.
    A column of them has been converted by `earlier_factor` already."""
    data, factor = draft.data, draft.origin_of("outcome").factor
    if given is not None:
        if "noise_sd" in data:
            draft.notes.append(f"--noise-sd {given:g} replaced {draft.columns['noise_sd']}.")
        data["noise_sd"], draft.columns["noise_sd"] = given * factor, f"{given:g} throughout"
        draft.origins.pop("noise_sd", None)
    elif "noise_sd" in data:
        factor /= earlier_factor
        data["noise_sd"] = filled_within_blocks(data, "noise_sd") * factor
        draft.origins["noise_sd"] = draft.origin_of("noise_sd").converted(factor, 0)
        draft.refuse(
            (data["noise_sd"] <= 0) | (data["noise_sd"].isna() & data["outcome"].notna()),
            f"the noise SD ({draft.columns['noise_sd']}) must be a number above 0. Correct it, or "
            "give one for all trials with --noise-sd X.",
        )


def _settle_reward(draft: Draft) -> None:
    """A participant's higher value marks a rewarded trial; people's codes may differ."""
    data = draft.data
    if "reward" not in data:
        return
    reward = data["reward"]
    if not (reward.isin((0, 1)) | reward.isna()).all():
        own = reward.groupby(data["participant"])
        if (n_values := own.nunique()).max() > 2:
            origin = draft.columns["reward"]
            name = draft.set_aside("reward", "reward_value")
            draft.warn(
                f"The column {origin} has {n_values.max()} values for participant "
                f"{n_values.idxmax()!r}, so it is not a marker of rewarded trials and no reward "
                f"bias is fitted. It is kept as {name}."
            )
            return
        draft.keep_copy("reward", unused_name("reward_value", data.columns))
        reward = (reward > own.transform("min")).astype(float)
    data["reward"] = reward.fillna(0.0)


def _settle_catch(draft: Draft) -> None:
    """A catch trial shows the true mean, so it means nothing without one."""
    data = draft.data
    data["catch"] = data["catch"].fillna(0.0)
    if "true_mean" in data:
        is_unknown = (data["catch"] == 1) & data["true_mean"].isna()
        draft.refuse(
            is_unknown & data["outcome"].notna(),
            "a catch trial has no true mean. Fill in the mean that was shown, or set catch to 0.",
        )
        data["catch"] = np.where(is_unknown, 0.0, data["catch"])
    elif data["catch"].any():
        name = draft.set_aside("catch", "catch_original")
        draft.warn(
            f"Catch trials are treated as ordinary ones (their marks are kept as {name}), because "
            "no column gives the mean that was shown. Name it with --column true_mean=NAME."
        )
