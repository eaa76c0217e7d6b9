"""`hierarchical=` through every step of the workflow."""

from dataclasses import replace

import pandas as pd
import pytest

import deltarule as dr
from deltarule import inference
from deltarule.errors import InputError

MODELS = ["rw1-prior", "rw1"]
GROUPS = {"young": {"learning_rate": 0.15}, "old": {"learning_rate": 0.5}}


@pytest.fixture(scope="module")
def study():
    return dr.simulate("effort", MODELS[0], 15, groups=GROUPS).study


@pytest.mark.slow
def test_effects_come_from_the_population_and_evidence_is_never_bic(study, tmp_path):
    results = dr.analyze(study, MODELS, hierarchical="em", recovery=20)
    assert results.run["best_model"] == MODELS[0]
    assert not results.tests["model"].isin(MODELS).any()
    effect = results.population.set_index(["model", "parameter", "term"])
    effect = effect.loc[MODELS[0], "learning_rate", "young - old"]
    assert effect["low"] < -0.35 < effect["high"] < 0
    assert results.comparison["summed_bic"].isna().all()
    assert results.comparison["integrated_bic"].notna().all()
    assert results.recovery.query("parameter == 'learning_rate'")["recovers"].all()
    assert (results.model_recovery.query("simulated == selected")["share"] > 0.5).all()
    assert set(results.checks["model"]) == set(MODELS)
    assert dr.check(dr.load(results.save(tmp_path / "results"))).checks.equals(results.checks)


def test_a_fit_that_did_not_converge_is_not_presented(study, tmp_path, monkeypatch, caplog):
    fit = inference.fit_hierarchical

    def failing_for_the_first(study, model, *arguments, **options):
        return replace(fit(study, model, *arguments, **options), converged=model.name != MODELS[0])

    monkeypatch.setattr(inference, "fit_hierarchical", failing_for_the_first)
    results = dr.analyze(study, MODELS, hierarchical="em", recovery=0)
    assert results.run["unconverged"] == [MODELS[0]]
    for name in ("fits", "parameters", "population", "trials", "checks"):
        assert set(results.tables[name]["model"]) == {MODELS[1]}, name
    assert set(results.diagnostics["model"]) == set(MODELS)
    assert "did not converge" in caplog.text
    for alone in (dr.analyze, dr.fit):
        nothing = alone(study, MODELS[0], hierarchical="em")
        assert "parameters" not in nothing.tables
        assert "converge" in dr.load(nothing.save(tmp_path / alone.__name__)).summary()


@pytest.mark.parametrize("ages", [None, (8, 18)])
def test_power_reads_the_effect_from_the_population(ages):
    effect = {"learning_rate": (0.15, 0.6)}
    plan = {"effect": effect, "ages": ages, "sd": 0.05, "participants": 20, "studies": 2}
    results = dr.power("effort", "rw1", hierarchical="em", **plan)
    assert results.power["power"].item() == 1
    assert results.power["recovered_effect"].item() == pytest.approx(0.45, abs=0.15)
    assert "population model" in results.run["power"]["test"]


@pytest.fixture(scope="module")
def two_visits():
    """The same trials on two visits, with a drug on every other one. One person came once."""
    visits = [dr.simulate("effort", "rw1", 12, seed=0).study.data.assign(visit=v) for v in (1, 2)]
    data = pd.concat(visits).drop(columns="session")
    data = data[(data["visit"] == 1) | (data["participant"] != data["participant"].iloc[0])]
    data["drug"] = data["trial"].mod(2).map({0: "active", 1: "placebo"})
    return dr.read(data, paradigm="rating", scale=(0, 100), column={"session": "visit"})


@pytest.mark.slow
def test_sessions_and_conditions_go_through_every_step(two_visits, tmp_path):
    within = ["visit", "learning_rate=drug"]
    results = dr.analyze(two_visits, "rw1", hierarchical="em", within=within, recovery=14)
    cells = ["learning_rate[active]", "learning_rate[placebo]"]
    assert {"session", "drug", "session x drug"} <= set(results.population["factor"])
    reliability = results.reliability.query("model == 'rw1'")
    assert list(reliability["measure"]) == cells and (reliability["n"] == 11).all()
    assert (reliability[["icc", "joint"]] > 0.8).all(axis=None)  # the visits are copies
    assert list(results.recovery["parameter"]) == cells
    assert set(results.recovered["session"]) == {"1", "2"}
    assert results.recovered["participant"].nunique() == 14
    assert "tradeoffs" not in results.tables  # a parameter's own levels are no pair

    estimates = results.parameters.set_index(["participant", "session", "parameter"])["estimate"]
    trials = results.trials.assign(name="learning_rate[" + two_visits.data["drug"] + "]")
    trials = trials.join(estimates, on=["participant", "session", "name"]).dropna(subset="belief")
    assert trials["learning_rate"].to_numpy() == pytest.approx(trials["estimate"])

    folder = results.save(tmp_path / "results")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "drug moved learning_rate" in page and "Joint agreement" in page
    assert dr.check(dr.load(folder)).checks.equals(results.checks)


def test_sessions_without_within_are_pooled_and_that_is_said(two_visits):
    results = dr.fit(two_visits, "rw1", hierarchical="em")
    assert "add --within session" in " ".join(results.summary().split())
    assert "counted once" in results.run["methods"]["sessions"]
    assert "joint" not in results.reliability


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": "drug", "hierarchical": None}, "Add --hierarchical em"),
        ({"within": {"learning_rates": "drug"}}, "learning_rate"),
        ({"within": "prior_belief=drug"}, "Add --free prior_belief"),
        ({"within": "learning_rate="}, "Write it like --within"),
    ],
)
def test_a_wrong_within_is_refused_before_any_fit(two_visits, monkeypatch, options, message):
    monkeypatch.setattr(inference, "fit_hierarchical", None)
    with pytest.raises(InputError, match=message):
        dr.fit(two_visits, "rw1", **{"hierarchical": "em", **options})
