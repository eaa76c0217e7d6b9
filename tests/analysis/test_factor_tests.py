"""Tests of factors, against other implementations of the tests that they come down to."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from small_studies import study_of
from statsmodels.stats import multivariate
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from deltarule.analysis.group_tests import run_tests
from deltarule.analysis.primary import is_overall, mark_primary
from deltarule.analysis.recovery import mark_recovery
from deltarule.study.design import fitted_by

DRUG, LOAD, DOSE = ["placebo", "active"], ["low", "high"], ["0", "5", "10"]


def cells_of(sizes=(12,), **factors):
    """A row for each person and cell. Later groups vary more, and no two cells vary alike."""
    groups = np.repeat(list("abc")[: len(sizes)] if sizes[1:] else "all", sizes)
    rows = pd.DataFrame(product(range(len(groups)), *factors.values()), columns=["id", *factors])
    rng, cell = np.random.default_rng(0), rows.groupby("id").cumcount()
    spread = (1 + cell / 2) * (1 + np.unique(groups, return_inverse=True)[1][rows["id"]])
    value = rng.normal(0, 3, len(groups))[rows["id"]] + rng.normal(cell / 2, spread)
    people = {"participant": "p" + rows["id"].astype(str), "group": groups[rows["id"]]}
    return rows.drop(columns="id").assign(**people, value=value)


def all_tests(rows):
    factors = [name for name in rows if name not in ("participant", "session", "group", "value")]
    study = fitted_by(study_of(**rows.drop(columns="value")), factors)
    condition = study.data[study.by] if factors else "all"
    long = study.data.assign(condition=condition, measure="x", value=rows["value"].to_numpy())
    return run_tests(long, study, family="measures")


def terms_of(rows):
    return all_tests(rows).query("question == 'factor' and groups == 'all'").set_index("term")


def wide(rows, factor):
    return rows.pivot_table("value", ["group", "participant"], factor)


def test_two_levels_each_give_the_repeated_measures_anova():
    rows = cells_of(session=["1", "2"], drug=DRUG, load=LOAD)
    expected = AnovaRM(rows, "value", "participant", ["session", "drug", "load"]).fit().anova_table
    found = terms_of(rows)
    assert list(found.index) == [name.replace(":", " x ") for name in expected.index]
    np.testing.assert_allclose(found["statistic"] ** 2, expected["F Value"])
    np.testing.assert_allclose(found[["df", "p"]], expected[["Den DF", "Pr > F"]])


def test_an_effect_is_the_mean_difference_with_the_paired_interval():
    rows = cells_of(drug=DRUG, load=LOAD)
    found, limits = terms_of(rows), ["effect_size", "effect_low", "effect_high"]
    cells = wide(rows, ["drug", "load"])
    by_load = cells["active"] - cells["placebo"]
    for term, sides, change in [
        ("drug", ["", "drug", "active", "placebo"], by_load.mean(axis=1)),
        (
            "drug x load",
            ["drug (active - placebo)", "load", "high", "low"],
            by_load["high"] - by_load["low"],
        ),
    ]:
        interval = stats.ttest_1samp(change, 0).confidence_interval()
        assert list(found.loc[term, limits]) == pytest.approx([change.mean(), *interval])
        assert list(found.loc[term, ["difference", "across", "first", "second"]]) == sides


def test_more_levels_give_hotellings_test_and_its_pairs():
    rows = cells_of(dose=DOSE, load=LOAD)
    tests, cells = all_tests(rows), wide(rows, ["load", "dose"])
    for term, values in [
        ("dose", wide(rows, "dose")),
        ("dose x load", cells["high"] - cells["low"]),
    ]:
        expected = multivariate.test_mvmean(np.diff(values, axis=1))
        found = terms_of(rows).loc[term, ["statistic", "df_effect", "df", "p"]]
        assert list(found) == pytest.approx([expected.statistic, *expected.df, expected.pvalue])
        pairs = tests.query("question == 'pair of levels' and term == @term")
        sides = [("5", "0"), ("10", "0"), ("10", "5")]
        assert list(pairs["effect_size"]) == pytest.approx(
            [(values[a] - values[b]).mean() for a, b in sides]
        )
        assert list(pairs["p_adjusted"]) == pytest.approx(
            multipletests(pairs["p"], method="holm")[1]
        )


def test_two_groups_are_compared_by_welchs_test():
    rows = cells_of((14, 5), drug=DRUG, load=LOAD)
    change = wide(rows, "drug").eval("active - placebo")
    expected = stats.ttest_ind(change["a"], change["b"], equal_var=False)
    found = terms_of(rows).loc["drug x group"]
    assert list(found[["statistic", "df", "p"]]) == pytest.approx(
        [expected.statistic, expected.df, expected.pvalue]
    )
    assert list(found[["across", "first", "second"]]) == ["group", "a", "b"]
    own = all_tests(rows).query("question == 'factor' and term == 'drug' and groups == 'b'")
    assert own["p"].item() == pytest.approx(stats.ttest_1samp(change["b"], 0).pvalue)


def with_gaps():
    rows = cells_of(dose=DOSE, load=LOAD)
    return rows[np.random.default_rng(1).random(len(rows)) > 0.25]


def test_with_missing_cells_everyone_counts_as_in_least_squares():
    rows = with_gaps()
    weight = smf.ols("value ~ participant + dose + load", rows).fit().params["load[T.low]"]
    assert (rows.groupby("participant").size() == 6).sum() < 4
    assert list(terms_of(rows).loc["load", ["effect_size", "n"]]) == pytest.approx([-weight, 12])


def test_with_missing_cells_the_tests_are_those_of_clubsandwich():
    """From R's clubSandwich 0.5.8: Wald_test(vcov="CR2", test="HTZ") on lm fits to these rows."""
    expected = [[9.223356105, 0.112065555], [10.395334631, 0.199296593], [8.97626016, 0.0641456969]]
    np.testing.assert_allclose(terms_of(with_gaps())[["df", "p"]], expected)


def test_a_crossover_tells_the_drug_from_the_session():
    rows = cells_of((9, 4), session=["1", "2"])
    is_active = (rows["group"] == "a") == (rows["session"] == "1")
    rows = rows.assign(drug=np.where(is_active, "active", "placebo"))
    change = wide(rows, "session").diff(axis=1)["2"].groupby("group").mean()
    found = terms_of(rows.assign(group="all"))["effect_size"].to_dict()
    assert found == pytest.approx({"session": change.mean(), "drug": change.diff()["b"] / 2})


def test_factors_that_always_go_together_keep_their_plain_comparisons():
    rows = cells_of(session=["1", "2"])
    tests = all_tests(rows.assign(drug=rows["session"].map({"1": "placebo", "2": "active"})))
    assert list(tests.loc[is_overall(tests), "question"]) == ["conditions"]


def test_a_session_that_one_person_had_spoils_nothing():
    rows = cells_of(session=["1", "2", "3"], drug=DRUG)
    usual = rows[rows["session"] != "3"]
    found = terms_of(rows[(rows["session"] != "3") | (rows["participant"] == "p0")])
    pd.testing.assert_frame_equal(found, terms_of(usual))


def test_order_units_and_each_persons_level_do_not_matter():
    rows = cells_of((8, 6, 7), dose=DOSE, load=LOAD).sample(frac=0.9, random_state=0).sort_index()
    level = rows["participant"].str[1:].astype(float)
    other = rows.assign(value=1e-6 * (rows["value"] + level)).sample(frac=1, random_state=1)
    expected = terms_of(rows)["p"].to_dict()
    assert len(expected) == 6
    assert terms_of(other)["p"].to_dict() == pytest.approx(expected)


def test_a_change_that_is_the_same_in_everyone_has_no_error_to_test_against():
    rows = cells_of(drug=DRUG)
    level = rows.groupby("participant")["value"].transform("first")
    assert terms_of(rows.assign(value=level + 0.1 * (rows["drug"] == "active"))).empty


def test_labels_that_look_like_joined_ones_stay_whole():
    plain = terms_of(cells_of(drug=DRUG, load=LOAD))
    odd = terms_of(cells_of(**{"a x b": ["z, c=1", "y] - [x"], "c": ["w=", "v x"]}))
    assert list(odd["p"]) == pytest.approx(list(plain["p"]))
    assert list(odd.loc["a x b", ["first", "second"]]) == ["y] - [x", "z, c=1"]


def test_a_primary_measure_brings_each_term_once():
    primary = mark_primary(all_tests(cells_of((9, 9), dose=DOSE, load=LOAD)), ["x"]).query(
        "primary"
    )
    terms = ["dose", "load", "dose x load"]
    expected = {*terms, *(f"{term} x group" for term in terms)}
    assert sorted(primary.query("question != 'groups'")["term"]) == sorted(expected)
    assert list(primary["p_adjusted"]) == pytest.approx(
        multipletests(primary["p"], method="holm")[1]
    )


def test_a_split_parameter_is_tested_as_one_fitted_by_the_same_factors():
    rows = cells_of(drug=DRUG, load=LOAD)
    long = rows.assign(session="1", condition="all", measure=rows["drug"] + "?" + rows["load"])
    levels = long.drop_duplicates("measure").set_index("measure")[["drug", "load"]]
    contrasts = [(name, levels.index[0]) for name in levels.index[1:]]
    study = study_of(participant=rows["participant"].unique())
    tests = run_tests(long, study, family="f", model="m", splits={"k": levels}, contrasts=contrasts)
    primary = mark_primary(tests, ["k"]).query("primary")
    assert set(primary["measure"]) == {"k"}
    assert list(primary["p"]) == pytest.approx(list(terms_of(rows)["p"]))
    for verdicts in ([True] * 4, [True, True, True, False]):
        recovery = pd.DataFrame({"model": "m", "parameter": levels.index, "recovers": verdicts})
        marked = mark_recovery(tests, recovery).query("question == 'factor'")
        assert set(marked["recovers"]) == {all(verdicts)}
