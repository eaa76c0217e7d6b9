"""Factors within people, from a simulation or a file to the tests, and in a plan."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import deltarule as dr
from deltarule import forms
from deltarule.analysis import power
from deltarule.analysis.group_tests import parameter_tests
from deltarule.models.model import levels
from deltarule.options import parsed

RATE = "learning_rate"
FACTORS = {"drug": ["placebo", "active"], "load": ["low", "high"]}
SHIFTS = [(RATE, 0.15, {"drug": "active"}), (RATE, -0.1, {"load": "high"})]
PLAN = {"model": "fixed-rate", "effect": {RATE: (0.35, 0.65)}, "trials": 40, "studies": 2}


def simulated(participants=12, trials=40, **options):
    return dr.simulate(model="fixed-rate", participants=participants, trials=trials, **options)


def true_rates(results):
    return results.true_parameters.query("parameter == @RATE")


@pytest.fixture(scope="module")
def crossed():
    return simulated(factor=FACTORS, shift=SHIFTS, set={RATE: 0.4})


def test_each_condition_is_a_run_of_its_own_with_its_shifts(crossed, tmp_path):
    study = dr.read(crossed.save(tmp_path / "study"))
    assert study.factors == ("drug", "load")
    assert set(study.data.groupby(["participant", "drug", "load"]).size()) == {40}
    assert set(study.data.groupby(["participant", "block"])[study.by].nunique()) == {1}
    assert study.data.groupby("participant")[study.by].first().nunique() > 1
    assert true_rates(crossed).groupby("condition")["value"].mean().to_dict() == pytest.approx(
        {
            "drug=placebo, load=low": 0.4,
            "drug=placebo, load=high": 0.3,
            "drug=active, load=low": 0.55,
            "drug=active, load=high": 0.45,
        }
    )


def test_people_vary_round_the_shifted_means_with_the_given_correlation():
    results = simulated(
        400,
        2,
        groups={"a": {RATE: 0.3}, "b": {RATE: 0.3}},
        factor={"session": [1, 2]},
        shift=[(RATE, 0.2, {"session": 2, "group": "b"})],
        correlation=0.5,
    )
    rates = true_rates(results).pivot_table("value", ["group", "participant"], "session")
    np.testing.assert_allclose(rates.groupby("group").mean(), [[0.3, 0.3], [0.3, 0.5]], atol=0.03)
    assert np.log(rates / (1 - rates)).loc["a"].corr().iloc[0, 1] == pytest.approx(0.5, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("how", [{"by": ["drug", "load"]}, {"split": {RATE: "drug,load"}}])
def test_both_ways_of_fitting_find_the_effects_of_a_known_study(how):
    path = Path(os.environ.get("DELTARULE_DATA", "")).parent / "inputs/two_factors.csv"
    if not path.exists():
        pytest.skip("DELTARULE_DATA does not lie beside the folder of simulated inputs.")
    tests = parameter_tests(dr.fit(path, "fixed-rate", scale=(0, 100), **how).fitted["fixed-rate"])
    rows = tests.query("question == 'factor' and measure == @RATE").set_index("term")
    for term, truth in {"drug": 0.15, "load": -0.1, "drug x load": 0}.items():
        assert rows.at[term, "effect_low"] < truth < rows.at[term, "effect_high"]
        assert (rows.at[term, "p_adjusted"] < 0.05) == (truth != 0)


@pytest.mark.slow
def test_a_split_parameter_is_primary_by_its_plain_name(crossed):
    study = replace(crossed.study, by=None, crossed=())
    options = {"split": {RATE: ["drug", "load"]}, "primary": f"parameter:{RATE}", "recovery": 0}
    results = dr.analyze(study, "fixed-rate", **options)
    primary = results.tests.query("primary").set_index("term")["effect_size"].to_dict()
    assert primary == pytest.approx({"drug": 0.15, "load": -0.1, "drug x load": 0}, abs=0.06)
    assert results.run["splits"] == {"fixed-rate": {RATE: ["drug", "load"]}}


def test_a_column_with_a_comma_in_its_name_is_one_column(crossed):
    data = crossed.study.data
    study = replace(crossed.study, data=data.assign(**{"drug,load": data["drug"]}))
    assert levels(study, "drug,load")[1] == ["active", "placebo"]
    assert len(levels(study, "load, drug")[1]) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "term"),
    [
        ({"factor": {"dose": [0, 1, 2]}}, "dose"),
        ({"factor": FACTORS, "interaction": "load"}, "drug x load"),
        ({"factor": {"session": [1, 2]}, "interaction": "group"}, "session x group"),
    ],
)
def test_power_runs_the_test_that_analyze_would(options, term, monkeypatch):
    fits, attach = [], power._with_estimates
    monkeypatch.setattr(power, "_with_estimates", lambda *a: fits.append(a[1]) or attach(*a))
    planned = dr.power(**PLAN | {"studies": 1}, participants=8, sd=0.03, **options)
    tests = parameter_tests(fits[0]).query("question == 'factor' and groups == 'all'")
    study = planned.power_studies.iloc[0]
    assert study["p"] == pytest.approx(
        tests.query("measure == @RATE and term == @term")["p"].item()
    )
    assert list(study[["true_effect", "recovered_effect"]]) == pytest.approx([0.3, 0.3], abs=0.08)
    assert ("a group" in planned.summary() or "per group" in planned.summary()) == ("group" in term)


@pytest.mark.slow
def test_a_hierarchical_plan_reads_the_effect_the_right_way_round():
    factor = {"drug": ["active", "placebo"]}
    planned = dr.power(
        **PLAN | {"studies": 1}, participants=8, sd=0.05, factor=factor, hierarchical="em"
    )
    assert list(planned.power[["power", "recovered_effect"]].iloc[0]) == pytest.approx(
        [1, 0.3], abs=0.08
    )


def test_shifts_are_typed_as_in_the_help():
    typed = parsed("shift", forms.SHIFTS, ["rate=-0.1,drug=active, load=high"])
    assert typed == [("rate", -0.1, {"drug": "active", "load": "high"})]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factor": {"drug": ["a", "a"]}}, "two or more distinct levels"),
        ({"factor": {"drug": ["all", "some"]}}, "stands for every level"),
        ({"factor": {"Noise SD": [1, 2]}}, "cannot be named"),
        ({"factor": dict.fromkeys("abcdefg", (1, 2))}, "128 combinations"),
        ({"correlation": 0.5}, "Add --factor"),
        ({"factor": FACTORS, "participants": 10**6}, "With 4 conditions"),
        ({"shift": SHIFTS}, "Unknown factor"),
        ({"factor": FACTORS, "shift": [(RATE, 0.1, {"drug": "activ"})]}, "Did you mean 'active'"),
        ({"factor": FACTORS, "shift": [("rat", 0.1, {"drug": "active"})]}, "Unknown free param"),
        ({"factor": FACTORS, "shift": [(RATE, 5, {"drug": "active"})]}, "beyond its bounds"),
        ({"factor": FACTORS, "shift": SHIFTS, "set": {RATE: 0.05}}, "outside its bounds"),
    ],
)
def test_a_design_that_cannot_be_simulated_is_refused(options, message):
    with pytest.raises(dr.InputError, match=message):
        simulated(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interaction": "group"}, "Add --factor"),
        ({"factor": FACTORS, "interaction": "drug"}, "Unknown --interaction"),
        ({"factor": FACTORS, "ages": (8, 18)}, "Keep one"),
        ({"factor": FACTORS, "participants": 2}, "at least 3"),
        ({"factor": {"dose": [0, 1, 2]}, "hierarchical": "em"}, "in pairs"),
    ],
)
def test_a_plan_that_cannot_be_tested_is_refused(options, message):
    with pytest.raises(dr.InputError, match=message):
        dr.power(**PLAN, **options)
