from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from small_studies import noisy_study, study_of
from statsmodels.regression.linear_model import OLS

import deltarule as dr
from deltarule.analysis.regression import correlate, default_regressions, regress
from deltarule.errors import InputError
from deltarule.paradigms.strata import lagged
from deltarule.study import write_study


def weights(table):
    return table[table["condition"] == "all"].groupby("participant")["value"].agg(list)


def test_lags_stop_at_gaps_people_and_blocks():
    study = study_of(
        participant=list("aaaaabb"), block=[1, 1, 1, 2, 2, 2, 2], trial=[1, 2, 4, 1, 2, 3, 4]
    )

    def earlier(lag, across_blocks):
        values = lagged(study, np.arange(1, 8), lag, across_blocks=across_blocks)
        return np.nan_to_num(values).tolist()

    assert earlier(1, False) == [0, 1, 0, 0, 4, 0, 6]
    assert earlier(1, True) == [0, 1, 0, 3, 4, 0, 6]
    assert earlier(2, True) == [0, 0, 2, 0, 3, 0, 0]


def test_weights_agree_with_statsmodels():
    study = noisy_study()
    terms = ["outcome[t-1]", "outcome[t-2] * true_mean", "changepoint"]
    computed = weights(regress(study, "prediction", terms, standardize=["outcome"]))
    for participant, rows in study.data.groupby("participant"):
        rows["z"] = (rows["outcome"] - rows["outcome"].mean()) / rows["outcome"].std()
        z = rows.set_index(["block", "trial"])["z"]
        one, two = (
            z.reindex(zip(rows["block"], rows["trial"] - lag, strict=True)).to_numpy()
            for lag in (1, 2)
        )
        design = np.c_[np.ones(len(rows)), one, two * rows["true_mean"], rows["changepoint"]]
        expected = OLS(rows["prediction"].to_numpy(), design, missing="drop").fit().params[1:]
        assert computed[participant] == pytest.approx(expected)


def test_collinear_terms_have_no_weights_and_a_constant_one_spares_the_rest():
    study = noisy_study()
    more = {"twice": 2 * study.data["outcome"], "flat": np.full(len(study.data), 0.1)}
    assert regress(study, "update", ["outcome", "twice"], variables=more).empty
    pd.testing.assert_frame_equal(
        regress(study, "update", ["outcome", "flat"], variables=more),
        regress(study, "update", ["outcome"]),
    )


def test_the_update_regression_gives_back_its_weights_and_skips_catch_trials(monkeypatch):
    rng = np.random.default_rng(0)
    latents = pd.DataFrame(
        rng.random((60, 2)), columns=["changepoint_probability", "relative_uncertainty"]
    )
    outcome, catch, prediction = rng.uniform(0, 300, 60), rng.random(60) < 0.2, [150.0]
    for t, rate in enumerate(0.1 + latents.to_numpy()[:-1] @ [0.5, 0.3]):
        prediction.append(prediction[t] + rate * (outcome[t] - prediction[t]) + 20 * catch[t])
    task = {"catch": 1.0 * catch, "noise_sd": 10.0, "changepoint": [0.0, 0, 1] * 20}
    study = study_of(prediction=prediction, outcome=outcome, **task)
    monkeypatch.setattr("deltarule.analysis.regression.latent_variables", lambda *_: latents)
    assert weights(default_regressions(study))["1"] == pytest.approx([0.1, 0.5, 0.3])


@pytest.mark.parametrize(
    ("task", "runs"),
    [
        ({"changepoint": [0.0, 0, 0, 1] * 10}, True),
        ({"true_mean": np.repeat([50.0, 200, 120, 80], 10)}, True),
        ({"changepoint": [1.0] + [0] * 39}, False),
        ({"true_mean": 100 + np.sin(np.arange(40))}, False),
        ({"true_mean": 100.0}, False),
        ({}, False),
    ],
)
def test_the_changepoint_regression_needs_changepoints(task, runs):
    prediction, outcome = np.random.default_rng(0).uniform(0, 300, (2, 40))
    study = study_of(prediction=prediction, outcome=outcome, noise_sd=30.0, **task)
    assert default_regressions(study).empty != runs


def test_absolute_values_nest_with_lags_and_products():
    study = noisy_study()
    update, error = (study.transitions[name] for name in ("update", "prediction_error"))
    before = lagged(study, error, 1, across_blocks=False)
    size = abs(error).groupby(study.data["participant"])
    by_hand = {"y": abs(update), "b": abs(before * error) * error, "c": abs(before)}
    by_hand["a"] = (abs(error) - size.transform("mean")) / size.transform("std")
    terms = ["abs(prediction_error)", "abs(prediction_error[t-1] * prediction_error) * e"]
    terms.append("abs(e)[t-1]")
    found = regress(study, "abs(update)", terms, variables={"e": error}, standardize=terms[:1])
    expected = regress(study, "y", ["a", "b", "c"], variables=by_hand)
    assert list(found["value"]) == pytest.approx(list(expected["value"]))


def test_the_files_own_names_have_the_files_own_units_and_rows(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Stars won": rng.integers(1, 8, 40), "block": np.repeat([1, 2], 20)})
    frame = frame.assign(participant="a", Slider=rng.integers(0, 101, 40), rt=rng.random(40))
    options = {"scale": (0, 100), "outcome_scale": (1, 7), "response_after_outcome": True}
    study = dr.read(frame, column={"prediction": "slider", "outcome": "Stars won"}, **options)
    design = np.c_[np.ones(40), frame[["Stars won", "rt"]]]
    expected = list(OLS(frame["Slider"], design).fit().params)[1:]
    write_study(study, tmp_path)
    for each in (study, dr.read(tmp_path), dr.read(study, by="block")):
        assert weights(regress(each, "Slider", ["Stars won", "rt"]))["a"] == pytest.approx(expected)


@pytest.mark.slow
def test_a_fits_latent_variables_can_be_named(tmp_path):
    study = dr.simulate("effort", "rw1", participants=3).study
    results = dr.fit(study, ["rw1", "rw2"])
    trials = results.trials.query("model == 'rw2'").reset_index()
    by_hand = {"a": trials["belief"], "b": trials["prediction_error"].abs()}
    expected = weights(regress(study, "update", ["a", "b"], variables=by_hand))
    terms, fewer = ["belief", "abs(model.prediction_error)"], dr.read(study, exclude=["sim001"])
    for fit in (results, dr.load(results.save(tmp_path / "results"))):
        found = weights(regress(fewer, "update", terms, fit=fit, model="rw2"))
        assert found["sim003"] == pytest.approx(expected["sim003"])
    other = dr.simulate("effort", "rw1", participants=3, seed=1).study
    same_outcomes = replace(study, data=study.data.assign(prediction=other.data["prediction"]))
    for on, term, model, message in (
        (study, "prediction_error", "rw2", "model.prediction_error or data.prediction_error"),
        (study, "belief", None, "Name one of them with model="),
        (study, "belief", "rw3", "rw3"),
        (other, "belief", "rw2", "fitted to other trials"),
        (same_outcomes, "belief", "rw2", "fitted to other trials"),
    ):
        with pytest.raises(InputError, match=message):
            regress(on, "update", [term], fit=results, model=model)


def test_a_column_of_the_files_is_not_passed_over_for_a_variable_of_its_name():
    study = noisy_study()
    theirs = replace(study, data=study.data.assign(update=study.data["outcome"]))
    with pytest.raises(InputError, match=r"file\.update or data\.update"):
        regress(theirs, "update", ["prediction"])
    for name, meant in (("file.update", "outcome"), ("data.update", "update")):
        expected = weights(regress(study, meant, ["prediction"]))
        assert weights(regress(theirs, name, ["prediction"])).equals(expected)
    agreeing = replace(study, data=study.data.assign(update=study.transitions["update"]))
    assert weights(regress(agreeing, "update", ["prediction"])).equals(expected)


def test_a_variable_whose_rows_were_reordered_is_refused():
    study = noisy_study()
    with pytest.raises(InputError, match="reordered"):
        regress(study, "update", ["x"], variables={"x": study.data["outcome"].sort_values()})


def test_correlations_agree_with_pandas():
    study = noisy_study()
    computed = weights(correlate(study, "prediction", "outcome"))
    for participant, rows in study.data.groupby("participant"):
        assert computed[participant] == pytest.approx([rows["prediction"].corr(rows["outcome"])])
    assert correlate(replace(study, data=study.data.assign(flat=3.0)), "flat", "outcome").empty


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        (["outcom[t-1]"], {}, "Did you mean 'outcome'"),
        (["condition"], {}, "holds text"),
        ("outcome", {}, "list of terms"),
        (["abs(outcom)"], {}, "Did you mean 'outcome'"),
        (["belief"], {"model": "bayes"}, "pass its results as fit="),
        (["belief"], {"fit": pd.DataFrame()}, "any other table as variables="),
        (["x"], {"variables": {"x": [1, 2]}}, "has 2 values"),
    ],
)
def test_mistakes_are_named(terms, options, message):
    with pytest.raises(InputError, match=message):
        regress(noisy_study(), "update", terms, **options)
