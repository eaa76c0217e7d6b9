"""Trials of `deltarule run` that were interrupted, or that the participant may not have seen."""

import pandas as pd

from deltarule.study.reading.conversion import to_numbers
from deltarule.study.reading.draft import Draft
from deltarule.wording import counted

SIGNATURE = {"interrupted", "touch", "response_time", "score"}
RESPONSES = (
    *("prediction", "response_time", "effort_belief", "effort_belief_time"),
    *("presses", "first_press_time", "effort", "success", "caught"),
)
DOUBLE_PRESS_SECONDS = 0.499
"""Sooner than this, today's page takes no unmoved bucket in a block's first trial."""


def settle_interruptions(draft: Draft) -> None:
    """A trial is missed if its response may not be the participant's. Its outcome stays.

    Presses are counted against the clock, and are surely theirs only if the page would have
    `repeated` an unseen count. A position waits to be confirmed, but version 0.1.0 took a double
    press on a block's opening message for that.
    """
    data = draft.data
    if not set(data) >= SIGNATURE:
        return

    def numbers(name: str) -> pd.Series:
        return pd.Series(to_numbers(data[name]).values, data.index)

    is_interrupted = numbers("interrupted") == 1
    is_unwatched = data["repeated"].isna() if "repeated" in data else True
    is_missed = is_interrupted & is_unwatched & ("presses" in data)
    kind, reason = "interrupted trial", "in which the time for pressing may have run unseen"
    if {"trial", "first_move_time"} <= set(data):
        is_hasty = numbers("response_time") < DOUBLE_PRESS_SECONDS
        is_missed = (numbers("trial") == 1) & data["first_move_time"].isna() & is_hasty
        kind, reason = "trial", "that a double press on a block's opening may have played unseen"
    if is_missed.any():
        for name in data.columns.intersection(RESPONSES):
            data[name] = data[name].mask(is_missed)
        draft.warn(
            f"Taken as missed: {counted(is_missed.sum(), kind)} {reason} "
            f"(the first: {draft.where(is_missed.idxmax())})."
        )
    if n_kept := (is_interrupted & ~is_missed).sum():
        draft.notes.append(
            f"Kept {counted(n_kept, 'interrupted trial')}, in which the page waited for the "
            "participant's response."
        )
