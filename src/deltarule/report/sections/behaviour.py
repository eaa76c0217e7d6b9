"""The model-free measures and regression weights, and test-retest reliability."""

from collections.abc import Iterator

import numpy as np

from deltarule.paradigms import Measure
from deltarule.report.contents import Contents
from deltarule.report.page import Block, Heading, Table, Terms
from deltarule.report.sections.checks import curve_figures
from deltarule.report.sections.value_figures import POOR_RECOVERY, Values
from deltarule.report.sections.value_tables import tables
from deltarule.wording import decimal, sentence, when, with_interval


def blocks(contents: Contents) -> Iterator[Block]:
    if len(measures := contents.table("measures")):
        yield Terms([(each.name, sentence(each.meaning)) for each in declared_measures(contents)])
        yield from (contents.paradigm.measures_rules, contents.paradigm.measures_note)
        values = Values(contents, "measures", "Model-free measures", measures, contents.tests())
        yield from values.figures()
        yield from tables(values)
    if contents.table("checks").empty:  # or the curves are shown beside the models'
        yield from curve_figures(contents, {})
    if len(weights := contents.table("regression")):
        yield Heading("Regressions on each participant's trials")
        yield from regression_sentences(contents)
        tests = contents.tests(weights=True)
        values = Values(contents, "regression", "Regression weights", weights, tests)
        yield from values.figures()
        yield from tables(values)


def declared_measures(contents: Contents) -> list[Measure]:
    names = dict.fromkeys(contents.table("measures").get("measure", ()))
    return [contents.measures[name] for name in names if name in contents.measures]


def regression_sentences(contents: Contents) -> list[str]:
    names = set(contents.table("regression").get("measure", ()))
    told = [each.sentence for name, (each, _) in contents.weights.items() if name in names]
    return list(dict.fromkeys(told))


def reliability(contents: Contents) -> Iterator[Block]:
    rows = contents.reliability
    if rows.empty:
        return
    poor = [(row.model, row.measure) in contents.poorly_recovered for row in rows.itertuples()]

    def shown(*columns: str) -> list[str]:
        ends = rows.reindex(columns=list(columns)).to_numpy(float)
        return [
            when(not np.isnan(r), with_interval(r, low, high, decimal)) for r, low, high in ends
        ]

    frame = rows[["measure", "model", "condition", "sessions", "n"]].assign(
        measure=rows["measure"] + [when(mark, " †") for mark in poor],
        agreement=shown("icc", "low", "high"),
        consistency=shown("consistency", "consistency_low", "consistency_high"),
    )
    caption = (
        "Intraclass correlations between sessions, with 95% intervals. Agreement, ICC(A,1), counts "
        "a change that everyone shares against reliability; consistency, ICC(C,1), does not."
    )
    if any(joint := shown("joint", "joint_low", "joint_high")):
        frame["joint_agreement"] = joint
        frame["joint_consistency"] = shown(
            *(f"joint_consistency{end}" for end in ("", "_low", "_high"))
        )
        caption += (
            " For parameters, these two are of separate fits to each session, whose noise lowers "
            "them. The joint ones are of people's true values, as the hierarchical model implies."
        )
    elif contents.method("sessions"):
        caption += " For parameters, they are of separate fits to each session."
    yield Table(frame, caption + when(any(poor), POOR_RECOVERY))
