"""Designs whose effects cannot be told apart, and means over sessions or conditions with gaps."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from small_studies import study_of

from deltarule.analysis.confounds import confounds
from deltarule.analysis.group_tests import run_tests
from deltarule.analysis.measures import has_gaps, over_conditions, per_person
from deltarule.analysis.primary import mark_primary

PEOPLE = 24


def visits(reversed_=0):
    """Two groups that do not differ, in a crossover. Values rise by 3 at the second session."""
    person, second = np.repeat(np.arange(PEOPLE), 2), np.tile([False, True], PEOPLE)
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "participant": person.astype(str),
            "group": np.where(person % 2, "a", "b"),
            "session": np.where(second, "2", "1"),
            "drug": np.where(second != (person < reversed_), "active", "placebo"),
            "value": rng.normal(0, 0.3, PEOPLE)[person] + rng.normal(3 * second, 0.1),
        }
    ).assign(condition="all", measure="x")


def with_dropout(rows):
    return rows[(rows["group"] == "b") | (rows["session"] == "1") | (rows.index < 8)]


def study(rows, by=None):
    return study_of(by=by, **rows.drop(columns=["value", "condition", "measure"]))


def flags(rows, by="drug", columns=(), retested=False):
    return list(confounds(study(rows, by), columns, retested=retested))


@pytest.mark.parametrize(("reversed_", "is_flagged"), [(0, True), (1, True), (12, False)])
def test_a_drug_that_goes_with_the_session_is_flagged(reversed_, is_flagged):
    rows = visits(reversed_)
    for found in (flags(rows), flags(rows, None, ["drug"])):
        assert ["drug and session cannot be told apart" in text for text in found] == [
            True
        ] * is_flagged
    tests = run_tests(rows.assign(condition=rows["drug"]), study(rows, "drug"), family="f")
    assert (tests["question"] == "factor").any() != is_flagged


def test_other_designs_that_mislead_are_flagged():
    crossover = visits(12)
    assert "sessions differ in drug" in flags(crossover, retested=True)[0]
    assert "--column group=drug" in flags(crossover.query("session == '1'"))[0]
    in_one_session = with_dropout(visits()).assign(session="1")
    assert flags(in_one_session)[0].startswith("17% of a have drug = active, against 100% of b")
    assert flags(visits().assign(session="1"), retested=True) == flags(crossover, "group") == []


@pytest.mark.parametrize("by", [None, "drug"])
def test_a_group_that_drops_out_is_not_taken_to_differ(by):
    whole, rows = visits(), with_dropout(visits())
    if by:
        whole, rows = (each.assign(condition=each[by], session="1") for each in (whole, rows))
    assert has_gaps(study(rows, by))
    assert not has_gaps(study(whole, by))
    plain = rows.groupby(["group", "participant"])["value"].mean()
    assert stats.mannwhitneyu(plain["a"], plain["b"]).pvalue < 0.01

    means = over_conditions(rows, {}) if by else per_person(rows)
    means = means.set_index("participant")["value"]
    complete = whole.groupby("participant")["value"].mean()[means.index]
    assert list(means) == pytest.approx(list(complete), abs=0.2)
    has_both = rows.groupby("participant").size()[means.index] == 2
    assert list(means[has_both]) == pytest.approx(list(complete[has_both]))
    tests = run_tests(rows, study(rows, by), family="f")
    assert tests.query("question == 'groups' and condition == 'all'")["p"].item() > 0.1


def test_gaps_break_no_ties_and_sessions_that_nobody_shares_change_nothing():
    rows = with_dropout(visits())
    at_bound = rows.assign(value=rows["value"].where(rows.index < 4, 0))
    dated = rows.assign(session=rows["session"] + " of " + rows["participant"])
    for each in (at_bound, dated):
        plain = each.groupby("participant", sort=False)["value"].mean()
        assert list(per_person(each)["value"]) == list(plain)
    assert per_person(rows.assign(value=np.nan)).empty


@pytest.mark.parametrize("is_split", [False, True])
def test_the_main_effect_of_group_is_that_of_a_mixed_anova(is_split):
    rows = visits().assign(session="1")
    rows["value"] += 0.3 * (rows["group"] == "a")
    means = rows.groupby(["group", "participant"])["value"].mean()
    levels = pd.DataFrame({"drug": ["active", "placebo"]}, ["active", "placebo"])
    tests = run_tests(
        rows.assign(**{"measure" if is_split else "condition": rows["drug"]}),
        study(rows, None if is_split else "drug"),
        family="f",
        model="m",
        parametric=True,
        splits={"x": levels} if is_split else {},
    )
    primary = mark_primary(tests, ["x"]).query("primary and question == 'groups'")
    assert primary[["measure", "condition"]].to_numpy().tolist() == [["x", "all"]]
    assert primary["p"].item() == pytest.approx(stats.f_oneway(means["a"], means["b"]).pvalue)
