"""Confidence as a second observation: reading, measures, the likelihood, checks and simulation."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import plain_models
import pytest
from scipy.stats import norm
from simulated import simulated, with_gaps

import deltarule as dr
from deltarule.analysis.checks import predictive_check
from deltarule.analysis.measures import compute_measures
from deltarule.inference import latent_variables
from deltarule.inference.likelihood.sequences import prepare
from deltarule.study import Scale
from deltarule.study.saving import write_study

MODEL = "kalman+confidence"
TRIALS = pd.DataFrame(
    {
        "participant": "a",
        "prediction": [10, 30, 32, 70, 64, 65],
        "outcome": [40, 35, 80, 60, 66, 50],
        "sure": [2, 4, 5, 1, 3, 3],
    }
)
READ = {"scale": (0, 100), "column": {"confidence": "sure"}, "confidence_scale": (1, 7)}


@pytest.fixture(scope="module")
def rated():
    return simulated(MODEL, people=3)


def test_the_role_is_read_on_its_own_scale_and_saved(tmp_path):
    study = dr.read(TRIALS, **READ)
    assert study.scale.confidence == Scale(1, 7, 1)
    write_study(study, tmp_path)
    again = dr.read(tmp_path)
    assert again.scale == study.scale and again.digest() == study.digest()


def test_confidence_moves_with_a_prediction_that_followed_its_outcome():
    study = dr.read(TRIALS, **READ, response_after_outcome=True)
    pairs = study.data[["prediction", "confidence"]].dropna().to_numpy()
    assert pairs.tolist() == TRIALS[["prediction", "sure"]].to_numpy().tolist()
    assert np.isnan(study.data["confidence"][0])


def test_a_column_that_is_only_called_confidence_stays_as_it_is():
    words = TRIALS.assign(confidence=["low", "high"] * 3)
    study = dr.read(words, scale=(0, 100))
    assert study.scale.confidence is None and study.data["confidence"][0] == "low"
    assert any("--confidence-scale" in note for note in study.notes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"confidence_scale": None}, "Pass --confidence-scale LOW HIGH.*from 1 to 5"),
        ({"confidence_scale": (2, 7)}, "row 3: confidence 1 is outside its scale"),
        ({"column": {}}, "no ratings of confidence.*--column confidence=NAME"),
    ],
)
def test_reading_refuses_what_it_would_have_to_guess(changes, message):
    with pytest.raises(dr.InputError, match=message):
        dr.read(TRIALS, **READ | changes)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("fixed-rate+confidence", READ, r"Try kalman\+gaussian\+confidence"),
        ("kalman+softmax+confidence", READ, r"Try kalman\+softmax\."),
        (MODEL, {"scale": (0, 100)}, "no ratings of confidence. Pass --confidence-scale"),
        ([MODEL, "kalman"], READ, "cannot be compared"),
    ],
)
def test_a_pairing_that_makes_no_sense_is_refused(model, options, message):
    with pytest.raises(dr.InputError, match=message):
        dr.analyze(TRIALS, model, **options)


def test_the_measures_are_a_mean_and_a_correlation_of_sizes():
    found = compute_measures(dr.read(TRIALS, **READ)).set_index("measure")["value"]
    sizes = TRIALS[["prediction", "sure"]].diff().abs()
    assert found["confidence"] == 3
    assert found["confidence_coupling"] == pytest.approx(sizes.corr().iloc[0, 1])


def test_a_plain_loop_agrees_on_data_with_gaps(rated):
    study, values = with_gaps(rated[0], 0), rated[1]
    study.data.loc[::7, "confidence"] = np.nan
    model = dr.get_model(MODEL)
    held = {name: each.fixed for name, each in model.parameters_on(study.scale).items()}
    found = latent_variables(study, model, values)["confidence_log_likelihood"]
    for (_, session), own in zip(study.data.groupby("participant"), values.iloc, strict=True):
        p, rating = held | dict(own), session["confidence"]
        log_sd = pd.Series(
            [
                math.log(sd)
                for _, block in session.groupby("block")
                for _, sd, _ in plain_models.tracker_trials(
                    "kalman", p, study.scale, block.to_dict("records")
                )
            ],
            session.index,
        )
        centred = log_sd - log_sd[rating.notna()].mean()
        spread = norm(
            p["confidence_level"] - p["confidence_slope"] * centred, p["confidence_noise"]
        )
        mass = spread.cdf(rating.replace(100, np.inf) + 0.5) - spread.cdf(
            rating.replace(0, -np.inf) - 0.5
        )
        expected = np.log(0.997 * mass + 0.003 / 101)
        assert found[session.index].to_numpy() == pytest.approx(expected, abs=1e-7, nan_ok=True)


def test_simulated_ratings_follow_the_centred_uncertainty(rated):
    study, values = rated
    exact = values.assign(confidence_level=60.0, confidence_slope=20.0, confidence_noise=0.01)
    model = dr.get_model(MODEL, fix={"confidence_lapse": 0})
    again = dr.inference.simulate_study(study, model, exact)
    after = np.log(latent_variables(again, model, exact)["belief_variance"]) / 2
    people = again.data["participant"]
    rest = (again.data["confidence"] + 20 * after.shift()).where(again.data["trial"] > 1)
    assert again.data["confidence"].groupby(people).mean().sub(60).abs().max() <= 0.5
    assert rest.groupby(people).agg(lambda own: own.max() - own.min()).max() <= 1


def test_someone_who_gave_no_ratings_gets_no_estimates_for_them(rated):
    data = rated[0].data
    silent = data.assign(confidence=data["confidence"].mask(data["participant"] == "p1"))
    free = prepare(replace(rated[0], data=silent), dr.get_model(MODEL)).free()
    assert free["confidence_slope"].tolist() == [True, False, True] and free["drift"].all()


@pytest.mark.parametrize("model", [MODEL, "kalman"])
def test_only_a_model_of_confidence_is_checked_on_it(rated, model):
    tables = predictive_check(rated[0], dr.get_model(model), rated[1], seed=0, repeats=2)
    checked = {*tables["checks"]["measure"], *tables["curves"]["curve"]}
    about = {"confidence", "confidence_coupling", "confidence_since_changepoint"}
    assert checked & about == (about if model == MODEL else set())
