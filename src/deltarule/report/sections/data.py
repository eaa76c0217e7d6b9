"""The data: how they were read, and what was left out."""

from collections.abc import Iterator

from deltarule.report.contents import Contents
from deltarule.report.page import Block, Bullets, Heading, Table, Terms
from deltarule.wording import counted, exact, in_full, listed, percent, when

SESSION = ["participant", "session"]


def blocks(contents: Contents) -> Iterator[Block]:
    run = contents.run
    if "paradigm" not in run:
        return
    yield (
        f"The paradigm is {run['paradigm']}: {contents.paradigm.setting(contents.study)}."
        + when(run["by"], f" Each level of {run['by']} is analysed apart.")
        + when(run["covariates"], f" Covariates: {listed(run['covariates'])}.")
    )
    if notes := [note for note in run["notes"] if note not in run["warnings"]]:
        yield Bullets(notes)
    scales, own = contents.study.scales()
    if len(scales) > 1:
        sessions = contents.study.data[[*SESSION, "group"]].assign(step=own).drop_duplicates()
        steps = [exact(scales[number].resolution) for number in sessions["step"]]
        yield Table(sessions.assign(step=steps), fold="Each participant's step between responses")
    if len(missed := contents.table("missed")):
        shown = missed.assign(share=missed["share"].map(percent))
        yield Table(
            shown.rename(columns={"share": "share_missed"}),
            "The sample. A trial is missed if it has no response or its number is skipped.",
        )
    if left_out := [*run["warnings"], *missed_trials(contents), *failures(contents)]:
        yield Heading("What was left out, or is in doubt")
        yield Bullets(left_out)
    if run["columns"]:
        yield Heading("Which column was taken for what")
        yield Terms(list(run["columns"].items()), "columns")


def missed_trials(contents: Contents) -> Iterator[str]:
    if len(missed := contents.table("missed")) and (n := missed["missed"].sum()):
        share = percent(n / missed["trials"].sum())
        yield f"Participants missed {counted(n, 'trial')} ({share}), which were not scored."


def failures(contents: Contents) -> Iterator[str]:
    if unconverged := contents.run.get("unconverged"):
        yield f"We left out {in_full(unconverged)}, which did not converge."
    if (failed := contents.others("fits", "status", "ok")).empty:
        return
    for reason, rows in failed.groupby(failed["status"].str.split(":").str[0], sort=False):
        people, names = rows["participant"].unique(), rows["model"].unique()
        some = len(names) < contents.table("fits")["model"].nunique()
        under = when(some, f" under {in_full(names)}")
        yield f"Fits{under} failed for {counted(len(people), 'participant')} ({reason})."
    yield "A failed fit gave no estimates, and entered no comparison of models."
