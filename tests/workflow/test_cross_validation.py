"""`--cross-validate`, from the option to the tables and the sentences."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import deltarule as dr
from deltarule.analysis.comparison import compare_models
from deltarule.report.contents import Contents
from deltarule.report.held_out import about_held_out, held_out_doubts

NEEDLESS = "q1 --split learning_rate=weekday --split inverse_temperature=weekday --name needless"


@pytest.fixture(scope="module")
def study():
    """People who follow q1, with a column that means nothing."""
    study = dr.simulate("reversal", "q1", participants=24, trials=80).study
    return replace(study, data=study.data.assign(weekday=study.data["trial"] % 3))


@pytest.mark.slow
def test_needless_parameters_win_in_sample_and_lose_held_out(study):
    results = dr.fit(study, ["q1", NEEDLESS], cross_validate=True)
    in_sample = results.fits.groupby("model")["log_likelihood"].sum()
    assert in_sample["needless"] > in_sample["q1"]
    plain, needless = (row for _, row in results.comparison.iterrows())
    assert needless["held_out_log_likelihood"] < plain["held_out_log_likelihood"] < in_sample["q1"]
    assert needless["held_out_difference"] < -2 * needless["held_out_standard_error"] < 0
    assert needless["held_out_median"] < 0
    assert "On held-out trials q1 predicts best" in " ".join(results.summary().split())


def test_it_changes_no_fit_and_one_model_is_set_against_chance(study):
    data = study.data[:400].copy()
    data.loc[:79, "choice"] = data["choice"].iloc[0]
    plain, held = (dr.fit(replace(study, data=data), "q1", cross_validate=on) for on in (0, 1))
    assert held.fits[plain.fits.columns].equals(plain.fits)
    assert held.parameters.equals(plain.parameters)
    assert list(held.fits["held_out_log_likelihood"].isna()) == [True] + [False] * 4
    assert "of 4 participants score" in " ".join(held.summary().split())
    assert "held-out" not in plain.summary()


@pytest.mark.slow
def test_a_hierarchical_fit_is_cross_validated_like_any_other(study):
    study, models = replace(study, data=study.data[:480]), ("q1", "q1 --name copy")
    alone, pooled = (
        dr.fit(study, models, cross_validate=True, hierarchical=h) for h in (None, "em")
    )
    assert pooled.fits["held_out_log_likelihood"].equals(alone.fits["held_out_log_likelihood"])
    assert "The integrated BIC" in " ".join(pooled.summary().split())


def said(held_out, bic, groups=("all",) * 4):
    """The findings and the doubts, from each model's four scores and each of its BICs."""
    fits = pd.concat(
        pd.DataFrame({"participant": [*"abcd"], "group": groups, "bic": bic[model]}).assign(
            session="1", condition="all", model=model, status="ok", n_trials=9, aic=0.0,
            held_out_log_likelihood=scores, chance_log_likelihood=-20.0,
        )
        for model, scores in held_out.items()
    ).reset_index(drop=True)  # fmt: skip
    contents = Contents({"fits": fits, "comparison": compare_models(fits)}, {})
    return " ".join(about_held_out(contents)), " ".join(held_out_doubts(contents))


def test_agreement_raises_no_doubt():
    assert said({"A": [-9, -9, -9, -21], "B": [-11, -11, -12, -24]}, {"A": 1, "B": 2}) == (
        "On held-out trials A predicts best: its log-likelihood is 10 above that of B (standard "
        "error 1.15; median over participants 2.50). The summed BIC puts the same model first. "
        "Under A, 1 of 4 participants scores below chance.",
        "",
    )


def test_every_kind_of_disagreement_is_said():
    scores = {"A": [-5, -9, -9, -9], "B": [-15, -8, -8, -8], "C": [-12, -12, -12, -13]}
    findings, doubts = said(scores, {"A": 2, "B": 3, "C": 1}, ["old", "old", "young", "young"])
    assert "too little to tell them apart. A minority carries that lead" in findings
    assert (
        "disagrees, and prefers C. Held out, A beats that too: its log-likelihood is 17" in findings
    )
    assert "held-out trials put B above C." in findings
    assert "In young, held-out trials prefer B and the summed BIC C." in findings
    assert doubts.startswith("Held-out likelihood prefers A, and summed BIC C.")


def test_someone_without_a_score_leaves_for_every_model():
    scores = {"A": [-9, -9, -9, np.nan], "B": [-10, -10, -10, -1]}
    findings, doubts = said(scores, {"A": 1, "B": 2})
    assert "A predicts best: its log-likelihood is 3 above" in findings
    assert "no score for d" in doubts
