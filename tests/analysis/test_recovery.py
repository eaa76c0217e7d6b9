from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import deltarule as dr
from deltarule.analysis.agents import clone_participants
from deltarule.analysis.estimator import Estimator
from deltarule.analysis.recovery import find_tradeoffs, summarise_recovery
from deltarule.analysis.refitting import recover_models
from deltarule.inference import Engine
from deltarule.inference.draws import draw_like
from deltarule.inference.spread import _deconvolve
from deltarule.report import attention

MODELS = ["fixed-rate+perseveration", "fixed-rate"]


@pytest.fixture(scope="module")
def study():
    return dr.simulate(model=MODELS[0], participants=20, trials=100)


@pytest.fixture(scope="module")
def fitted(study):
    return dr.fit(study, MODELS)


def points(parameter, true, estimate, reach=np.nan):
    unit = {"participant": np.arange(len(true)).astype(str), "session": "1", "condition": "all"}
    numbers = {
        "true": true,
        "estimate": estimate,
        "low": estimate - reach,
        "high": estimate + reach,
    }
    return pd.DataFrame({"model": "m", "parameter": parameter} | unit | numbers)


def test_the_summary_by_hand():
    true, estimate = np.array([1.0, 2, 3, 4]), np.array([1.5, 2, 2, 6.5])
    row = summarise_recovery(points("a", true, estimate, np.array([1, 1, 1.5, 1]))).iloc[0]
    assert row["correlation"] == pytest.approx(stats.pearsonr(true, estimate)[0])
    assert row["rank_correlation"] == pytest.approx(stats.spearmanr(true, estimate)[0])
    assert (row["bias"], row["rmse"]) == pytest.approx((0.5, np.sqrt(7.5 / 4)))
    assert row["coverage"] == 3 / 4
    assert row["recovers"]


def test_a_parameter_whose_estimates_never_vary_does_not_recover():
    assert not summarise_recovery(points("a", np.arange(9.0), np.zeros(9)))["recovers"].item()


def test_parameters_of_which_only_the_sum_is_known_trade_off():
    a, b, c, slip, noise = np.random.default_rng(0).normal(size=(5, 300))
    found = [points("a", a, a + slip), points("b", b, b - slip), points("c", c, c + noise)]
    correlation = find_tradeoffs(pd.concat(found)).set_index(["parameter", "other"])["correlation"]
    assert correlation["a", "b"] == pytest.approx(-1)
    assert abs(correlation["a", "c"]) < 0.15


def test_clones_keep_each_sequence_with_its_gaps_and_share_them_evenly(fitted):
    data = fitted.data.drop(index=[5, 6, 150]).reset_index(drop=True)
    data.loc[::7, "prediction"] = np.nan
    clones = clone_participants(replace(fitted.study, data=data), 40, seed=0, purpose="x").data

    def sequences(table):
        kept = table[["block", "trial", "prediction", "outcome"]]
        return [rows.to_csv(index=False) for _, rows in kept.groupby(table["participant"])]

    assert sorted(sequences(clones)) == sorted(sequences(data) * 2)


def test_a_longer_clone_begins_again_in_new_blocks(fitted):
    clone = clone_participants(fitted.study, 1, seed=0, purpose="x", trials=150).data
    assert list(clone["outcome"][100:]) == list(clone["outcome"][:50])
    assert not clone.duplicated(["block", "trial"]).any()
    assert clone["block"].is_monotonic_increasing


def test_agents_vary_as_the_people_truly_do_with_parameters_drawn_apart(study, fitted):
    fit = fitted.fitted[MODELS[0]]
    values = draw_like(fit, clone_participants(fit.study, 400, seed=0, purpose="x"), seed=0)
    truth = study.true_parameters.groupby("parameter")["value"]
    for name in ("learning_rate", "motor_noise", "update_noise"):
        assert values[name].std() == pytest.approx(truth.std()[name], rel=0.25)
        assert abs(values[name].mean() - fit.values[name].mean()) < 0.3 * truth.std()[name]
    names = list(fit.parameters["parameter"].unique())
    assert np.nanmax(np.abs(np.triu(values[names].corr("spearman"), 1))) < 0.2


@pytest.mark.parametrize("spread", [0, 0.3, 1])
def test_the_spread_is_that_of_a_random_effects_meta_analysis(spread):
    """Near the middle of its bounds a position is Gaussian, and so is this profile."""
    rng, error = np.random.default_rng(0), 0.01
    estimates = 0.5 + error * (spread * rng.normal(size=4000) + rng.normal(size=4000))
    points = estimates[:, None] + error * np.array([0, -1.96, 1.96])
    centre, found = _deconvolve(points, np.tile([0, 1.96, 1.96], (4000, 1)))
    expected = np.sqrt(estimates.var() - error**2) if spread else 0
    assert (centre, found / 4) == pytest.approx((4 * (estimates.mean() - 0.5), expected), abs=5e-4)


@pytest.mark.parametrize("factor", ["session", "drug"])
def test_a_change_that_everyone_shares_is_no_difference_between_people(factor):
    same = {"motor_noise": 4, "update_noise": 0.2}
    visits = []
    for visit, rate in enumerate([0.3, 0.7]):
        values = same | {"learning_rate": rate}
        data = dr.simulate("helicopter", "fixed-rate", 40, trials=100, seed=visit, set=values).data
        visits.append(data.assign(**{factor: str(visit + 1)}, block=data["block"] + 4 * visit))
    options = {"by": "drug"} if factor == "drug" else {}
    results = dr.recover(pd.concat(visits), "fixed-rate", scale=(0, 300), recovery=30, **options)
    assert not results.recovery["recovers"].any()


@pytest.mark.parametrize("hierarchical", [None, "em"])
@pytest.mark.slow
def test_identical_people_do_not_recover_though_the_parameters_could(hierarchical):
    same = {"learning_rate": 0.5, "motor_noise": 4, "update_noise": 0.2}
    study = dr.simulate(model="fixed-rate", participants=70, trials=100, set=same)
    results = dr.recover(study, "fixed-rate", recovery=50, hierarchical=hierarchical)
    recovery = results.recovery
    assert not recovery["recovers"].any()
    assert (recovery["true_sd"] == 0).all() and recovery["correlation"].isna().all()
    assert (recovery["realistic_correlation"] > 0.7).all()
    flagged = " ".join(attention(results.tables, results.run))
    assert "No spread between these people was found" in flagged
    assert "differ too little" in flagged and "Recovery is poor" not in flagged


def test_distinct_models_are_told_apart(fitted):
    fits, estimator = list(fitted.fitted.values()), Estimator(Engine())
    people = {MODELS[0]: 40, MODELS[1]: 20}
    tables = recover_models(fitted.study, fits, estimator, people=people, compared=20)
    confusion = tables["model_recovery"].set_index(["simulated", "selected"])
    assert (confusion["n"] == 20).all()
    assert list(confusion["share"].groupby("simulated").sum()) == pytest.approx([1, 1])
    assert min(confusion.loc[(name, name), "share"] for name in MODELS) >= 0.7
    recovery = tables["recovery"].set_index(["model", "parameter"])
    assert recovery.loc[(MODELS[0], "learning_rate"), "n"] == 40
    assert recovery.loc[(MODELS[0], "learning_rate"), "correlation"] > 0.9
    assert set(recovery["drawn_from"]) == {"fits"}


@pytest.mark.slow
def test_with_few_people_the_findings_say_whose_recovery_it_is():
    results = dr.recover(dr.simulate("effort", "rw1", 5), "rw1", recovery=10)
    text = " ".join(results.summary().split())
    assert "simulated people of a realistic population" in text
    assert "does not show that these people can be told apart" in text
