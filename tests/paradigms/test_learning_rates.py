"""The curves of the learning rate, against plain loops and against learners whose rate is known."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from small_studies import noisy_study, study_of

import deltarule as dr
from deltarule.analysis.checks import observed_curves, predictive_check
from deltarule.analysis.measures import compute_measures
from deltarule.inference import draw_values, simulate_study
from deltarule.paradigms import get_task
from deltarule.paradigms.learning_rates import trials_since_changepoint

BY_ERROR, SINCE = "learning_rate_by_error", "learning_rate_since_changepoint"


def curve(table, name):
    return table.query("curve == @name and group == 'all'").set_index("x")


def test_the_rate_since_a_changepoint_agrees_with_a_plain_loop():
    study, pairs = noisy_study(), defaultdict(list)
    for (participant, _), block in study.data.groupby(["participant", "block"]):
        rows, last = list(block.itertuples()), None
        for now, then in pairwise(rows):
            last = now.trial if now.changepoint == 1 and now is not rows[0] else last
            step = (now.outcome - now.prediction, then.prediction - now.prediction)
            is_scored = then.trial == now.trial + 1 and not np.isnan(sum(step))
            if last and is_scored and now.trial - last < 10:
                pairs[now.trial - last, participant].append(step)
    sums = pd.DataFrame({key: np.array(own)[:, 0] @ np.array(own) for key, own in pairs.items()})
    expected = (sums.loc[1] / sums.loc[0]).groupby(level=0).mean()
    found = curve(observed_curves(study), SINCE)["observed"]
    assert len(found) > 3
    assert found.to_dict() == pytest.approx(expected.to_dict())


def test_the_rate_by_error_shows_a_learner_who_heeds_only_large_errors():
    outcomes, predictions = np.random.default_rng(0).uniform(0, 300, 400), [150.0]
    for outcome in outcomes[:-1]:
        error = outcome - predictions[-1]
        predictions.append(predictions[-1] + (0.9 if abs(error) > 100 else 0.1) * error)
    table = observed_curves(study_of(prediction=predictions, outcome=outcomes))
    rates = curve(table, BY_ERROR)["observed"]
    assert [rates.iloc[0], rates.iloc[-1]] == pytest.approx([0.1, 0.9])
    assert rates.index.is_monotonic_increasing
    assert set(table["curve"]) == {BY_ERROR}  # nothing says that there were changepoints


def test_a_true_mean_that_jumps_stands_in_for_the_marks():
    study = dr.simulate("probability", "fixed-rate", participants=3).study
    unmarked = replace(study, data=study.data.drop(columns="changepoint"))
    pd.testing.assert_frame_equal(observed_curves(unmarked), observed_curves(study))


def test_the_median_rate_leaves_out_outcomes_that_fell_on_the_marker():
    study = study_of(prediction=[100, 110, 111, 121, 131], outcome=[120, 110.2, 211, 131, 0])
    measures = compute_measures(study).set_index("measure")["value"]
    assert measures["median_learning_rate"] == 0.5


@pytest.mark.parametrize("task", ["helicopter", "probability"])
def test_a_fixed_rate_is_flat_in_both_curves_observed_and_simulated(task):
    model, people = dr.get_model("fixed-rate"), list(map(str, range(30)))
    design = get_task(task).design(people, seed=0)
    values = draw_values(design, model, seed=0)
    values = values.assign(learning_rate=0.3, lapse=0.0, motor_noise=design.scale.width / 300)
    study = simulate_study(design, model, values, seed=0)
    curves = predictive_check(study, model, values, seed=0, repeats=2)["curves"]
    assert set(curves["curve"]) == {BY_ERROR, SINCE}
    np.testing.assert_allclose(curves[["observed", "simulated"]], 0.3, atol=0.03)


@pytest.mark.parametrize("marks", [{}, {"changepoint": [0.0, 1, 0, 0, 0, 0, 1, 0, 0]}])
def test_a_jump_on_a_trial_that_the_files_lack_ends_the_count(marks):
    means = [10.0, 50, 50, 50, 90, 90, 20, 20, 20]
    study = study_of(trial=[1, 2, 3, 5, 7, 8, 9, 10, 11], true_mean=means, **marks)
    assert trials_since_changepoint(study).fillna(-1).tolist() == [-1, 0, 1, 3, -1, -1, 0, 1, 2]
