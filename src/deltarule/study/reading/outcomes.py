"""Putting outcomes in the responses' units, and refusing those of another kind of task."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from deltarule.errors import InputError
from deltarule.options import Reading
from deltarule.study.reading.draft import Draft
from deltarule.study.scale import Scale

ROUNDING = 1e-6
"""The share of the scale's width by which a saved value may overshoot an end."""
OF_OUTCOMES = ["outcome", "true_mean"]
ENOUGH_TRIALS = 20
CHANCES, PERCENT = (0.0, 1.0), (0.0, 100.0)
YES_OR_NO = (
    "If people reported the chance of a yes-or-no outcome, pass --paradigm probability (or "
    "--paradigm rating for the rating models)."
)


def unexpected_yes_or_no(draft: Draft, options: Reading, is_saved: bool) -> str | None:
    """Refuse such outcomes where the paradigm has none. Whoever insists gets this warning."""
    outcomes = draft.data["outcome"].dropna()
    ends = (outcomes.min(), outcomes.max())
    are_given_ends = ends in (options.get("scale"), options.get("outcome_scale"))
    is_plain = ends == CHANCES or (are_given_ends and len(outcomes) >= ENOUGH_TRIALS)
    if draft.roles.yes_or_no != "never" or not (is_plain and outcomes.isin(ends).all()):
        return None
    doubt = (
        f"outcomes are all {ends[0]:g} or {ends[1]:g}, which the {draft.roles.name} paradigm's "
        f"models and measures are not made for. {YES_OR_NO}"
    )
    if is_saved or {"paradigm", "outcome_scale"} <= options.keys():
        return f"The {doubt}"
    raise InputError(
        f"{draft.source}: the {doubt} Pass --outcome-scale {ends[0]:g} {ends[1]:g} with "
        f"--paradigm {draft.roles.name} only if you want those models all the same."
    )


def settle_yes_or_no(
    draft: Draft, scale: Scale, options: Reading, saved: Mapping[str, Any] | None
) -> tuple[float, float]:
    """Put outcomes and true probabilities on the response scale. Gives where no and yes lie."""
    ends = _no_and_yes(draft, scale, options)
    reports = draft.data["prediction"].dropna()
    if ends[1] >= 10 and reports.between(*CHANCES).all() and reports.nunique() > 2:
        raise InputError(
            f"{draft.source}: the responses only run from {reports.min():g} to {reports.max():g}, "
            f"where {ends[1]:g} would mean surely yes. If they are chances from 0 to 1, pass "
            "--scale 0 1 and no --outcome-scale."
        )
    # The files may hold chances, or what stands for them on the response scale.
    codings = [CHANCES, ends]
    if saved and saved["paradigm"] == draft.roles.name:
        codings = [tuple(saved["outcome_scale"])]
    outcomes = draft.data["outcome"].dropna()
    coding = max(codings, key=lambda pair: outcomes.isin(pair).sum())
    draft.refuse(
        ~(draft.data["outcome"].isin(coding) | draft.data["outcome"].isna()),
        lambda row: (
            f"outcome {row.outcome:.10g} is neither {coding[0]:g} (no) nor {coding[1]:g} (yes). "
            "Code the outcomes as 0 and 1, and leave a missing one empty. If outcomes are amounts, "
            "pass --paradigm prediction."
        ),
    )
    coded = {"outcome": coding}
    if "true_mean" in draft.data:
        truth = draft.data["true_mean"]
        low, high = coded["true_mean"] = max(codings, key=lambda pair: truth.between(*pair).sum())
        draft.refuse(
            (truth < low) | (truth > high),
            lambda row: (
                f"{draft.columns['true_mean']} is {row.true_mean:.10g}, not a probability from "
                f"{low:g} to {high:g}. Correct it, or pass --column true_mean= to ignore it."
            ),
        )
    for role, old in coded.items():
        if old != ends:
            draft.convert(role, old, ends)
    return ends


def _no_and_yes(draft: Draft, scale: Scale, options: Reading) -> tuple[float, float]:
    usual = PERCENT if (scale.low, scale.high) == PERCENT else CHANCES
    no, yes = options.get("outcome_scale", usual)
    holds_scale = no <= scale.low and scale.high <= yes
    # In other paradigms the option gives the outcomes' codes, which here would bias every rate.
    is_plain = (no, yes) == CHANCES or ((no, yes) == PERCENT and scale.high >= 50)
    if holds_scale and (is_plain or scale.low < (no + yes) / 2 < scale.high):
        return no, yes
    problem = "does not show which responses stand for a chance of 0 and of 1"
    if "outcome_scale" in options and holds_scale:
        problem = (
            f"lies on one side of an even chance, by --outcome-scale {no:g} {yes:g}. That option "
            "does not give the outcomes' codes, which must be 0 and 1"
        )
    elif "outcome_scale" in options:
        problem = f"reaches beyond --outcome-scale {no:g} {yes:g}, and so beyond certainty"
    example = PERCENT if scale.low >= 0 and 50 < scale.high <= 100 else (scale.low, scale.high)
    raise InputError(
        f"{draft.source}: the scale {scale.low:g} to {scale.high:g} {problem}. Pass "
        "--outcome-scale LOW HIGH with the responses that would mean surely no and surely yes, as "
        f"in --outcome-scale {example[0]:g} {example[1]:g}."
    )


def in_other_units(data: pd.DataFrame, scale: Scale) -> str | None:
    """What shows that outcomes and predictions differ in their units, if anything does."""
    outcomes, predictions = data["outcome"].dropna(), data["prediction"].dropna()
    lowest, highest = outcomes.min(), outcomes.max()
    is_binary = (lowest, highest) == (0, 1) and outcomes.isin((0, 1)).all()
    if is_binary and predictions.max() > 1:
        what, ends = "are all 0 or 1", "0 1"
    else:
        reach = highest - lowest
        is_near = predictions.between(lowest - reach, highest + reach)
        if len(predictions) < ENOUGH_TRIALS or reach == 0 or is_near.mean() >= 0.5:
            return None
        what, ends = f"only run from {lowest:g} to {highest:g}", "LOW HIGH"
    return (
        f"the outcomes {what}, but the predictions run from {predictions.min():g} to "
        f"{predictions.max():g}, so they are not in the same units. Pass --outcome-scale {ends}, "
        f"the outcomes that stand for responses of {scale.low:g} and {scale.high:g}."
    )


def settle_outcome_scale(draft: Draft, scale: Scale, options: Reading) -> Scale:
    """Where outcomes may lie once they are in the responses' units."""
    if "outcome_scale" not in options:
        if "outcome_units" in options:
            raise InputError("--outcome-units needs the outcomes' range: --outcome-scale LOW HIGH.")
        return scale
    own = Scale(options["outcome_scale"][0], options["outcome_scale"][1], scale.resolution)
    roles = draft.data.columns.intersection(OF_OUTCOMES)
    for role in roles:
        refuse_outside(draft, role, own, is_declared=True)
    ranges = f"{own.low:g} to {own.high:g} onto {scale.low:g} to {scale.high:g}"
    if (options.get("outcome_units") or _units(draft, own, scale, ranges)) == "same":
        if "outcome_units" not in options:
            draft.notes.append(
                "Outcomes were taken as they are, in the responses' units, and may lie from "
                f"{own.low:g} to {own.high:g}. To convert them, pass --outcome-units other."
            )
        return own
    for role in roles:
        draft.convert(role, (own.low, own.high), (scale.low, scale.high))
    draft.notes.append(
        f"Outcomes were converted from {ranges}, and with them any true mean and noise SD."
    )
    return scale


def _units(draft: Draft, own: Scale, scale: Scale, ranges: str) -> str:
    """Whether outcomes are in the responses' units. Either mistake would bias every rate."""
    shared = min(
        draft.data[role].dropna().between(other.low, other.high).mean()
        for role, other in (("prediction", own), ("outcome", scale))
    )
    if shared >= 0.9:
        return "same"
    if shared < 0.5 and not 0.5 <= own.width / scale.width <= 2:
        return "other"
    raise InputError(
        f"{draft.source} does not show whether its outcomes are in the responses' units. Pass "
        "--outcome-units same to take them as they are, or --outcome-units other to convert them "
        f"from {ranges}."
    )


def refuse_outside(draft: Draft, role: str, scale: Scale, is_declared: bool) -> None:
    """`is_declared` says that outcomes have a range of their own."""
    remedy = "If the scale is wider, pass --scale LOW HIGH"
    if role in OF_OUTCOMES and is_declared:
        remedy = "If the outcomes' range is wider, correct --outcome-scale"
    elif role in OF_OUTCOMES:
        remedy += "; if outcomes have a range of their own, --outcome-scale LOW HIGH"
    draft.refuse(
        (draft.data[role] - scale.middle).abs() > scale.width * (0.5 + ROUNDING),
        lambda row: (
            f"{role} {row[role]:.10g} is outside the scale {scale.low:.10g} to {scale.high:.10g}. "
            f"{remedy}; if this marks a missed trial, leave the cell empty."
        ),
    )
