"""What needs attention before the findings are trusted."""

from collections.abc import Iterator

import pandas as pd

from deltarule.analysis.recovery import too_alike
from deltarule.report.contents import Contents
from deltarule.report.held_out import held_out_doubts
from deltarule.report.misses import missed_checks
from deltarule.study import ALL
from deltarule.wording import counted, decimal, listed, number, percent, under, when

SMALL_GROUP = 5
MANY_MISSED = 0.1
MANY_AT_BOUND = 0.1
LOW_COVERAGE = 0.85
TRADE_OFF = 0.5
IDENTIFIED = 0.7
ENOUGH_STUDIES = 100
"""From here on, the 95% interval of a power reaches about 10 points either way at most."""
_UNRECOVERED = ["parameter", "correlation", "true_sd", "realistic_sd", "realistic_correlation"]


def caveats(contents: Contents) -> Iterator[str]:
    if contents.run.get("demo"):
        yield "These data are simulated, to show what a report holds."
    if text := no_winner(contents):
        yield text
    yield from held_out_doubts(contents)
    for model in contents.run.get("unconverged", ()):
        yield (
            f"The hierarchical fit of {model} did not converge. None of its estimates is shown, "
            "and it takes no part in the comparison; see the diagnostics."
        )
    yield from contents.run.get("warnings", ())
    yield from contents.run.get("confounds", ())
    for part in (_failed, _sample, _inattentive, _estimates, missed_checks, _drawn, _power):
        yield from part(contents)


def no_winner(contents: Contents) -> str:
    if not (pair := contents.contested):
        return ""
    return (
        f"No model wins: {contents.criterion} favours {pair[0]}, and random-effects selection "
        f"{pair[1]}. A sum can be carried by a few people whom one model fits far better, whereas "
        "random effects ask which model is the most common. The parameters of both are given; a "
        "finding that holds under only one depends on that choice."
    )


def _failed(contents: Contents) -> Iterator[str]:
    fits = contents.table("fits")
    if fits.empty:
        return
    failed = fits[fits["status"] != "ok"].drop_duplicates("participant")
    if len(failed):
        reasons = listed((f"{row.participant} ({row.status})" for row in failed.itertuples()), 5)
        yield (
            f"Fits failed for {counted(len(failed), 'participant')}: {reasons}. A failed fit has "
            "no estimates and leaves the comparison for every model; its measures still count."
        )


def _sample(contents: Contents) -> Iterator[str]:
    groups = contents.table("missed")
    if groups.empty:
        return
    small = groups[groups["participants"] < SMALL_GROUP]
    if groups["participants"].sum() == 1:
        yield "There is one participant, so nothing is tested."
    elif len(small):
        sizes = listed(f"{row.group} ({row.participants})" for row in small.itertuples())
        where = when(len(groups) > 1, f" in {sizes}")
        yield f"With fewer than {SMALL_GROUP} participants{where}, tests can show very little."
    if len(gaps := groups[groups["share"] > MANY_MISSED]):
        shares = listed(
            percent(row.share) + when(row.group != ALL, f" in {row.group}")
            for row in gaps.itertuples()
        )
        yield f"Many trials were missed: {shares}."


def _inattentive(contents: Contents) -> Iterator[str]:
    if len(contents.table("data")) and (flagged := contents.paradigm.inattentive(contents.study)):
        yield (
            f"{counted(len(flagged), 'participant')} {contents.paradigm.inattention}: "
            f"{listed(flagged, 12)}. Nobody is excluded for this; --exclude shows whether the "
            "findings depend on it."
        )


def _estimates(contents: Contents) -> Iterator[str]:
    """Doubts about the parameters, of each model whose parameters are shown."""
    doubts = {view.model: [*_bounds(view), *_recovery(view)] for view in contents.contenders}
    shared = [text for text in doubts[contents.model] if all(text in d for d in doubts.values())]
    yield from shared
    for model, texts in doubts.items():
        yield from (under(model, text) for text in texts if text not in shared)


def _bounds(contents: Contents) -> Iterator[str]:
    if contents.estimates.empty:
        return
    shares = contents.estimates.groupby("measure")["at_bound"].mean().sort_values(ascending=False)
    if len(piled := shares[shares >= MANY_AT_BOUND]):
        names = listed(f"{name} ({percent(share)})" for name, share in piled.items())
        yield f"Estimates often lie at a bound, where they have no standard error: {names}."


def _recovery(contents: Contents) -> Iterator[str]:
    model = contents.model
    rows = contents.table("recovery", model=model)
    if rows.empty:
        if len(contents.tests(model)) and model:
            yield "Recovery was not run, so it is not known whether the parameters can be trusted."
        return
    good = rows["recovers"].astype(bool)
    if (rows["drawn_from"] != "fits").any():
        yield (
            "There are too few people to know how much they differ, so recovery used a realistic "
            "population. It does not show that these people can be told apart."
        )
    yield from _unrecovered(rows[~good].reindex(columns=_UNRECOVERED))
    if len(narrow := rows[good & (rows["coverage"] < LOW_COVERAGE)]):
        names = listed(f"{row.parameter} ({percent(row.coverage)})" for row in narrow.itertuples())
        yield f"Individual 95% intervals hold the true value too rarely for {names}."
    pairs = [
        f"{row.parameter} with {row.other} (r = {decimal(row.correlation)})"
        for row in contents.table("tradeoffs", model=model).itertuples()
        if abs(row.correlation) >= TRADE_OFF
    ]
    if pairs:
        yield f"Parameters trade off, their errors going together: {listed(pairs, 4)}."
    yield from _confusions(contents)


def _unrecovered(rows: pd.DataFrame) -> Iterator[str]:
    def names(some: pd.DataFrame, column: str) -> str:
        pairs = zip(some["parameter"], some[column], strict=True)
        return listed(f"{name} (r = {decimal(r)})" for name, r in pairs)

    alike = rows["true_sd"] == 0
    measurable = too_alike(rows)
    if alike.any():
        yield (
            f"No spread between these people was found in {listed(rows['parameter'][alike])}: the "
            "estimates vary no more than their noise explains. Do not rank or correlate them."
        )
    if len(slight := rows[measurable & ~alike]):
        yield f"Individual differences are not recovered in {names(slight, 'correlation')}."
    if measurable.any():
        yield (
            f"Over a realistic range the task would recover "
            f"{names(rows[measurable], 'realistic_correlation')}, "
            "but these people differ too little."
        )
    if len(poor := rows[~measurable & ~alike]):
        yield (
            f"Recovery is poor for {names(poor, 'correlation')}. Do not rely on these estimates, "
            "or tests of them."
        )


def _confusions(contents: Contents) -> Iterator[str]:
    """Those that bear on the shown model: it is missed, or other models are taken for it."""
    rows = contents.table("model_recovery")
    if rows.empty:
        return
    mistaken = rows[rows["simulated"] != rows["selected"]].sort_values("share", ascending=False)
    identified = 1 - mistaken.groupby("simulated")["share"].sum()
    clauses = [
        f"{row.simulated} is identified in {percent(round(identified[row.simulated], 9))} of its "
        f"cases, and taken for {row.selected} in {percent(row.share)}"
        for row in mistaken.drop_duplicates("simulated").itertuples()
        if identified[row.simulated] < IDENTIFIED
        and contents.model in (row.simulated, row.selected)
    ]
    if clauses:
        yield f"One person's data do not always tell the models apart: {'; '.join(clauses)}."


def _drawn(contents: Contents) -> Iterator[str]:
    if text := contents.method("drawn_outcomes"):
        yield f"{text} Columns named payoff_LABEL would give the simulations the real ones."


def _power(contents: Contents) -> Iterator[str]:
    table = contents.table("power")
    if len(table) and (studies := contents.run["power"]["studies"]) < ENOUGH_STUDIES:
        widest = table.loc[(table["high"] - table["low"]).idxmax()]
        yield (
            f"With only {counted(studies, 'simulation')} of each study, power is known roughly: an "
            f"estimate of {percent(widest['power'])} could be anything from "
            f"{percent(widest['low'])} to {percent(widest['high'])}. Plan with --studies "
            f"{ENOUGH_STUDIES} or more."
        )
    if "untested" in table and table["untested"].any():
        yield (
            f"Up to {number(table['untested'].max())} simulated studies of a size could not be "
            "tested. They count as having found nothing."
        )
