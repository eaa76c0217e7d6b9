from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from small_studies import noisy_study, study_of
from statsmodels.regression.linear_model import OLS

from deltarule.analysis.regression import correlate, default_regressions, regress
from deltarule.errors import InputError
from deltarule.paradigms.strata import lagged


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
        (["x"], {"variables": {"x": [1, 2]}}, "has 2 values"),
    ],
)
def test_mistakes_are_named(terms, options, message):
    with pytest.raises(InputError, match=message):
        regress(noisy_study(), "update", terms, **options)
