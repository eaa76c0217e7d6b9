"""Reading a study: the steps from files to one validated table, in order."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

import pandas as pd

from deltarule.errors import InputError
from deltarule.options import Reading, checked, lists_options
from deltarule.study.holders import HoldsStudy, held_study
from deltarule.study.origin import Origin
from deltarule.study.paradigms import roles_of, usual_paradigm
from deltarule.study.reading import (
    choices,
    confidence,
    factors,
    file_names,
    interruptions,
    mistakes,
    participants,
    roles,
    rows,
    values,
)
from deltarule.study.reading.conversion import as_text
from deltarule.study.reading.draft import Draft
from deltarule.study.reading.layouts import Layout, layout_of
from deltarule.study.reading.ordering import put_in_order, realign
from deltarule.study.reading.sidecars import options_in, over
from deltarule.study.reading.sources import Source, open_source
from deltarule.study.study import ALL, Study
from deltarule.wording import listed

JOINABLE = ("group", "condition", "noise_sd")
"""Roles that may be named in a table of participants, which is joined by the others."""


@lists_options
def read(
    source: str | PathLike[str] | pd.DataFrame | Study | HoldsStudy, **keywords: Unpack[Reading]
) -> Study:
    """Read trials from a file, a folder, a BIDS dataset or a DataFrame.

    >>> trials = pd.DataFrame({"id": "007", "prediction": [4, 5, 3], "outcome": [6, 2, 3]})
    >>> read(trials, column={"participant": "id"}, scale=(1, 7)).transitions["update"].tolist()
    [1.0, -2.0, nan]
    """
    return _read(held_study(source), checked(Reading, keywords))


def _read(source: str | PathLike[str] | pd.DataFrame | Study, asked: Reading) -> Study:
    if isinstance(source, Study) and not asked:
        return source
    opened = open_source(source, asked)
    draft, history = opened.draft, opened.history
    draft.origins = {name: Origin(**of) for name, of in (history or {}).get("origins", {}).items()}
    declared = options_in(opened.declared)
    given = over(asked, declared)
    layout = Layout() if history else layout_of(draft.data.columns)
    options = over(given, layout.defaults)
    usual = usual_paradigm(draft.data.columns, {**layout.columns, **options["column"]})
    paradigm = confidence.with_role(roles_of(options.get("paradigm", usual)), options)
    draft.roles = paradigm.among([*draft.data.columns, *options["column"]])
    if history and history.get("realigned") and "response_after_outcome" in options:
        raise InputError(
            f"{draft.source} already has each response on the next trial's row. "
            "Read it without --response-after-outcome."
        )

    roles.check_options(draft, given)
    matches = _keep_trials(opened, layout, options)
    groups = options.get("groups") or _declared_order(draft.data, matches.get("group"))
    roles.assign_roles(draft, matches)
    if "paradigm" not in options:
        roles.note_other_roles(draft)
    roles.convert_others(draft, options.get("decimal"), typed=not draft.sheets)
    if not paradigm.has_positions:
        choices.settle_labels(draft, options, is_saved=bool(history))
    roles.convert_roles(draft, options)
    layout.recode(draft, given)
    if not history:
        interruptions.settle_interruptions(draft)
    factors.check_identity(draft)
    if not history:
        factors.refuse_two_spellings(draft, "participant")
    put_in_order(draft, keep_participant_order=bool(history))
    layout.finish(draft, given)
    factors.settle_groups(draft)

    if paradigm.has_positions:
        if not history and "start" not in layout.columns:
            values.doubt_start(draft, options)
        saved = history and {**declared, **history}
        if saved and "resolution" in asked:  # it is for everyone, even if it was the commonest
            saved["resolution"] = None
        scale, hints = values.settle_positions(draft, options, saved)
        scale = replace(scale, confidence=confidence.settle_confidence(draft, options, saved))
    else:
        scale, hints = choices.settle_choices(draft, options, is_saved=bool(history)), []
    by, crossed = factors.settle_factors(draft, options.get("by", ()))
    covariates = [
        factors.settle_covariate(draft, name, options.get("decimal"))
        for name in options.get("covariate", ())
    ]
    if "response_after_outcome" in options:
        realign(draft, by)
    if history:
        _restore(draft, history)
    realigned = "response_after_outcome" in options or bool((history or {}).get("realigned"))
    if paradigm.has_positions:
        hints += mistakes.hints(draft.data, scale, realigned)
    for hint in hints:
        draft.warn(hint)

    known = paradigm.among(draft.columns).kinds
    order = dict.fromkeys(name for name in (*known, *draft.data) if name in draft.data)
    data = draft.data[list(order)].reset_index(drop=True)
    present = data["group"].unique().tolist()
    return Study(
        data,
        scale,
        columns={role: draft.columns[role] for role in order if role in draft.columns},
        covariates=tuple(covariates),
        by=by,
        groups=tuple(dict.fromkeys([*(name for name in groups if name in present), *present])),
        notes=tuple(draft.notes),
        source=draft.source,
        realigned=realigned,
        hints=tuple(hints),
        paradigm=paradigm.name,
        warnings=tuple(note for note in draft.notes if note in draft.warnings),
        crossed=crossed,
        origins={n: of for n, of in draft.origins.items() if n in data and of != Origin(n)},
    )


def _keep_trials(opened: Source, layout: Layout, options: Reading) -> dict[str, str]:
    """Keep the wanted trials, add what is known of their people, and find each role's column."""
    draft, named = opened.draft, options["column"]
    usual = None if opened.history else layout.columns
    early = [role for role in draft.roles.kinds if role not in JOINABLE]
    matches = roles.match_roles(draft, early, named, usual)
    for role in draft.roles.required:
        roles.require(draft, role, matches, options)
    if not draft.data.empty:
        seen = _select_rows(draft, matches, options, is_saved=bool(opened.history))
    if draft.data.empty:
        raise InputError(f"{draft.source} has column names but no trials. Check the export.")
    roles.require(draft, "participant", matches, options)
    people, excluded, enrolled = matches["participant"], [], []
    if "exclude" in options:
        excluded = participants.exclude(draft, people, options["exclude"], seen)
    if opened.session_files:
        participants.join_sessions(draft, opened.session_files, matches, options)
    is_given = "participants_file" in options
    table = options.get("participants_file", opened.participants_file)
    if table is not None:
        name = named.get("group", layout.columns.get("group", "group"))
        group = name and roles.find_column(name, draft.data.columns, draft.source)
        doubted = layout.doubts_participants_file and not is_given
        known = {"group": group, **matches} if group else matches
        enrolled = participants.join_participants(draft, table, known, options, doubted)
        enrolled = enrolled if is_given or opened.is_whole else []
    participants.name_those_without_trials(draft, people, seen, enrolled, excluded)
    file_names.part_acquisitions(draft, matches)
    return roles.match_roles(draft, JOINABLE, named, usual) | matches


def _select_rows(
    draft: Draft, matches: dict[str, str], options: Reading, is_saved: bool
) -> list[str]:
    """Leave only trials, each with its participant. Returns the labels on the other rows."""
    needed, conditions = [matches[role] for role in draft.roles.required], options.get("where", ())
    before, loops = draft.data, []
    if not is_saved:
        roles.convert_plain_numbers(draft, matches, options)
        loops = rows.count_loops(draft, matches, options["column"], needed)
    if conditions:
        name = options["column"].get("group", "group")
        group = name and roles.find_column(name, draft.data.columns, draft.source)
        rows.keep_where(
            draft, conditions, {"group": group, **matches} if group else matches, needed
        )
    rows.look_for_several_loops(draft, loops, is_warning=bool(conditions))
    if not is_saved and not draft.data.empty:
        rows.drop_stray_rows(draft, matches, needed)
    if not is_saved and not draft.data.empty:
        rows.settle_trials(draft, matches, needed, conditions, "response_after_outcome" in options)
    column = matches.get("participant")
    seen = participants.labels_left_out(before[column], draft.data.index) if column else []
    if draft.sheets and not draft.data.empty:
        file_names.labels_from_names(draft, matches, options)
        if emptied := sorted(set(range(len(draft.sheets))) - set(pd.unique(draft.sheet_of_rows))):
            draft.warn(
                f"No trials are left of {listed([draft.sheets[i].name for i in emptied], 100)}."
            )
    return seen if matches.get("participant") == column else []


def _declared_order(data: pd.DataFrame, column: str | None) -> tuple[str, ...]:
    if column is None or not isinstance(data[column].dtype, pd.CategoricalDtype):
        return ()
    return tuple(map(as_text, data[column].cat.categories))


def _restore(draft: Draft, history: Mapping[str, Any]) -> None:
    """A saved study goes on saying where its columns first came from."""
    for role, filler in (("session", "1"), ("group", ALL)):
        if (draft.data[role] == filler).all():
            draft.columns.pop(role, None)
    for role, origin in history.get("columns", {}).items():
        if role in draft.data and draft.columns.get(role, role) == role:
            draft.columns[role] = origin
    draft.notes[:0] = [note for note in history.get("notes", ()) if note not in draft.notes]
    draft.warnings += history.get("warnings", ())
