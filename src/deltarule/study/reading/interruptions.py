"""Trials of `deltarule run` in which the page was reloaded, hidden or cut off."""

import pandas as pd

from deltarule.study.reading.conversion import to_numbers
from deltarule.study.reading.draft import Draft
from deltarule.wording import counted

SIGNATURE = {"interrupted", "touch", "response_time", "score"}
RESPONSES = (
    *("prediction", "response_time", "effort_belief", "effort_belief_time"),
    *("presses", "first_press_time", "effort", "success"),
)


def settle_interruptions(draft: Draft) -> None:
    """A trial is missed if its response may not be the participant's. Its outcome stays.

    A position is always theirs, since the page waits until they confirm it. Presses are counted
    against the clock, and are surely theirs only if the page would have `repeated` an unseen count.
    """
    data = draft.data
    if not set(data) >= SIGNATURE:
        return
    is_interrupted = pd.Series(to_numbers(data["interrupted"]).values == 1, data.index)
    is_unwatched = data["repeated"].isna() if "repeated" in data else True
    is_missed = is_interrupted & is_unwatched & ("presses" in data)
    if is_missed.any():
        for name in data.columns.intersection(RESPONSES):
            data[name] = data[name].mask(is_missed)
        draft.warn(
            f"Taken as missed: {counted(is_missed.sum(), 'interrupted trial')} in which the time "
            f"for pressing may have run unseen (the first: {draft.where(is_missed.idxmax())})."
        )
    if n_kept := (is_interrupted & ~is_missed).sum():
        draft.notes.append(
            f"Kept {counted(n_kept, 'interrupted trial')}, in which the page waited for the "
            "participant's response."
        )
