"""Putting the rows in the order they happened, and numbering their blocks and trials."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.study.names import are_numbered, natural_key
from deltarule.study.reading.conversion import to_numbers
from deltarule.study.reading.draft import Draft, check_limit
from deltarule.study.transitions import differs_from_previous, is_followed, is_new_block

_CARRIED = ("participant", "session", "group", "condition", "run", "block", "trial", "noise_sd")
_ORDINAL = re.compile(r"(?i)(b|bl|blk|block|r|run|round|part|phase|set|game)[-_ .#]*[0-9]+")
_SECOND_RECORD = (
    "Remove the copy; or, if these are different sessions, runs or blocks, name the column that "
    "says so (--column session=NAME, run=NAME or block=NAME), or put ses-LABEL or run-NUMBER in "
    "the files' names."
)


def put_in_order(draft: Draft, keep_participant_order: bool) -> None:
    """Leaves `block` and `trial` as integers, with no two of a session's blocks numbered alike."""
    data = draft.data
    if "trial" in data:
        draft.refuse(
            (data["trial"] % 1 != 0) | (data["trial"].abs() > 1e9),
            lambda row: (
                f"trial {row.trial:g} is not a trial's number. Correct it, or pass --column trial= "
                "to count the rows instead."
            ),
        )
    keys = _sort_keys(draft, keep_participant_order)
    if "trial" not in data:
        _refuse_second_records(draft, keys)
    order = np.arange(len(data))
    if not _is_ascending(keys[["session", "run", "block", "trial"]]):
        _refuse_duplicates(draft, keys)
        order = np.lexsort([keys[name] for name in ("trial", "block", "run", "session")])
    if (np.diff(order)[np.diff(keys["session"].to_numpy()[order]) == 0] < 0).any():
        draft.notes.append("Rows were out of order, and were sorted by block and trial.")
    if (np.diff(order) < 0).any():
        draft.data = data.take(order)
    _number_blocks(draft, keys.take(order))
    _number_trials(draft)
    sizes = np.bincount(keys["session"])
    longest = data["participant"].iloc[np.argmax(keys["session"] == sizes.argmax())]
    check_limit(
        f"{draft.source}, participant {longest!r},", "trials in a session", int(sizes.max())
    )


def _is_ascending(keys: pd.DataFrame) -> bool:
    """Whether every row comes after the last, as is usual. It spares sorting."""
    step = np.zeros(len(keys) - 1)
    for _, key in keys.items():
        step = np.where(step == 0, np.diff(key), step)
    return bool((step > 0).all())


def _sort_keys(draft: Draft, keep_participant_order: bool) -> pd.DataFrame:
    """Numbers to sort by. `session` counts through all participants' sessions."""
    data = draft.data
    participant = _ranks(data["participant"], not keep_participant_order)
    session = _ranks(data["session"], are_numbered(data["session"].unique()))
    keys = pd.DataFrame(index=data.index)
    keys["session"] = np.unique(participant * (session.max() + 1) + session, return_inverse=True)[1]
    keys["trial"] = data["trial"] if "trial" in data else np.arange(len(data))
    within = ["session"]
    for role in ("run", "block"):
        keys[role] = _position(data[role], keys, within, "trial" in data) if role in data else 0
        within.append(role)
    return keys


def _as_numbers(labels: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(labels)
    return to_numbers(pd.Series(distinct)).values[codes]


def _ranks(labels: pd.Series, by_name: bool) -> np.ndarray:
    """Each label's place in the order of their names, or else of their first appearance."""
    codes, distinct = pd.factorize(labels)
    if not by_name:
        return codes
    names = distinct.tolist()
    return np.argsort(sorted(range(len(names)), key=lambda i: natural_key(names[i])))[codes]


def _position(
    labels: pd.Series, keys: pd.DataFrame, within: list[str], has_trials: bool
) -> np.ndarray:
    """Where a run or block comes. Trials that are counted straight through decide; failing that,
    numbers that count the blocks, as in `block2` but not `mean80`; failing that, the rows."""
    if has_trials and _is_ascending(keys[["session", "trial"]]):
        return np.zeros(len(keys))
    codes, distinct = pd.factorize(labels)
    numbers = _as_numbers(labels)
    if (
        np.isnan(numbers).any()
        and all(map(_ORDINAL.fullmatch, distinct))
        and are_numbered(distinct)
    ):
        numbers = _ranks(labels, by_name=True)
    places, is_counted = [keys[name] for name in within], not np.isnan(numbers).any()
    if has_trials:
        is_open = keys.duplicated([*within, "trial"])
        if not is_counted:
            rows = pd.Series(np.arange(len(keys)), keys.index)
            numbers = rows.groupby([*places, codes]).transform("min").to_numpy()
        return np.where(is_open.groupby(keys["session"]).transform("any"), numbers, 0)
    if not is_counted:
        return np.zeros(len(keys))
    # A number that comes back after another one is a further block, as in 1, 2, 1, 2.
    pieces = keys[within].assign(code=codes)
    is_first = pieces["code"].groupby(places).diff() != 0
    comes_back = is_first & pieces.duplicated()
    return np.where(comes_back.groupby(keys["session"]).transform("any"), 0, numbers)


def _refuse_duplicates(draft: Draft, keys: pd.DataFrame) -> None:
    def problem(row: pd.Series) -> str:
        earlier = keys.index[(keys == keys.loc[row.name]).all(axis=1)][0]
        block = f" of block {row.block}" if "block" in row else ""
        remedy = _SECOND_RECORD
        if any(sheet.worksheet for sheet in draft.sheets):
            remedy += " To read one sheet of a workbook, pass --sheet NAME."
        return (
            f"participant {row.participant!r} has a duplicate of trial {row.trial:g}{block}, which "
            f"is also in {draft.where(earlier)}. {remedy}"
        )

    if "new_block" in draft.data and "block" not in draft.data and keys.duplicated().any():
        # Trials that restart with each block can only be placed by the marks in their rows, and
        # those say nothing of where another file belongs.
        record = [keys["session"], draft.sheet_of_rows]
        blocks = draft.data["new_block"].fillna(0).groupby(record).cumsum()
        keys["block"] = blocks - blocks.groupby(record).transform("first")
    draft.refuse(keys.duplicated(), problem)


def _refuse_second_records(draft: Draft, keys: pd.DataFrame) -> None:
    """Without trial numbers, a block in two files has no known order, and a copy would pass."""
    data = draft.data
    places = [
        keys["session"],
        *(data[name] for name in data.columns.intersection(["run", "block"])),
    ]
    block = pd.Series(draft.sheet_of_rows, data.index).groupby(places, sort=False)
    is_wrong = block.transform("first") != draft.sheet_of_rows
    labels = block.ngroup()
    is_first = labels.groupby(keys["session"]).diff() != 0
    if (is_first & labels.duplicated()).any():
        piece = is_first.groupby(keys["session"]).cumsum()
        trials = data[[*draft.roles.required]].assign(
            place=piece.groupby([labels, piece]).cumcount()
        )
        rows = pd.util.hash_pandas_object(trials, index=False)
        pieces = rows.groupby([labels, piece])
        contents = pd.DataFrame({"label": labels, "sum": pieces.transform("sum")})
        is_copy = contents[is_first].duplicated().reindex(data.index, fill_value=False)
        is_wrong |= is_copy & (pieces.transform("size") >= 3)
    draft.refuse(
        is_wrong,
        lambda row: (
            f"participant {row.participant!r} already has rows for this block elsewhere, and no "
            f"trial numbers say which came first. Name them with --column trial=NAME. "
            f"{_SECOND_RECORD}"
        ),
    )


def _number_blocks(draft: Draft, keys: pd.DataFrame) -> None:
    data = draft.data
    is_first = differs_from_previous(keys[["session", "run", "block"]])
    own = {name: _as_numbers(data[name]) for name in ("run", "block") if name in data}
    for name, numbers in own.items():
        labels = data[name] if np.isnan(numbers).any() else pd.Series(numbers)
        is_first = is_first | differs_from_previous(labels.to_frame())
    if "new_block" in data:
        is_first = is_first | (data.pop("new_block") == 1).to_numpy()
        marks = draft.columns.pop("new_block")
        draft.columns.setdefault("block", f"counted from {marks}")
    numbers = pd.Series(is_first, data.index).groupby(keys["session"]).cumsum().to_numpy()
    if "block" in data:
        given = own["block"]
        is_in_order = ~is_first | (np.diff(given, prepend=np.nan) > 0) | (numbers == 1)
        if ((given % 1 == 0) & (abs(given) < 1e9) & is_in_order).all():
            numbers = given
        elif (is_first & (numbers > 1)).sum() > max(len(data) / 3, 20):
            raise InputError(
                f"{draft.source}: the block changes every trial or two, so little would be scored. "
                "If it is something else, pass --column block=; if the rows are out of order, name "
                "their numbers with --column trial=NAME."
            )
        else:
            origin = draft.columns["block"]
            name = draft.set_aside("block", "block_label")
            draft.columns["block"] = f"counted from {origin}"
            draft.notes.append(f"Blocks were numbered in order; their own labels are in {name}.")
    elif "run" in data:
        draft.columns.setdefault("block", "counted from the runs")
    draft.data["block"] = numbers.astype(np.int64)


def _number_trials(draft: Draft) -> None:
    data = draft.data
    is_first = is_new_block(data)
    if "trial" not in data:
        data["trial"] = data.groupby(is_first.cumsum()).cumcount() + 1
        draft.columns["trial"] = "the order of the rows"
        return
    data["trial"] = data["trial"].astype(np.int64)
    n_steps = len(data) - is_first.sum()
    if n_steps >= 10 and is_followed(data).sum() < n_steps / 10:
        raise InputError(
            f"{draft.source}: the trial numbers ({draft.columns['trial']}) rarely go up by one, so "
            "nearly every trial would follow a missed one. Name the column that counts trials with "
            "--column trial=NAME, or pass --column trial= to count the rows."
        )


def realign(draft: Draft, by: str | None) -> None:
    """Make each response, with its marker's start and any confidence, the next trial's prediction.

    Where no trial follows, a row with no outcome is added to hold it.
    """
    data = draft.data.reset_index(drop=True)
    responses = data.columns.intersection(
        ["prediction", "start", *{"confidence"} & {*draft.columns}]
    )
    is_last = ~is_followed(data)
    blocks = data.groupby(is_new_block(data).cumsum())
    carried = [
        name
        for name in data
        if name in (*_CARRIED, by)
        or (name not in draft.columns and blocks[name].nunique().max() <= 1)
    ]
    added = data.loc[is_last, responses.union(carried)].assign(trial=lambda rows: rows["trial"] + 1)
    for flag in data.columns.intersection(["catch", "reward"]):
        added[flag] = 0.0
    data[responses] = data[responses].shift().mask(pd.Series(np.roll(is_last, 1)), axis=0)
    draft.data = pd.concat([data, added]).sort_index(kind="stable")
    draft.origins |= {role: replace(draft.origin_of(role), moved=True) for role in responses}
    draft.columns["prediction"] = f"the previous row's {draft.columns['prediction']}"
    draft.notes.append(
        "Each response was given after its row's outcome, so it is the next trial's prediction. "
        "A row with no outcome was added for each response that no trial follows."
    )
