from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_studies import noisy_study, study_of

from deltarule.analysis.measures import compute_measures
from deltarule.study.scale import Scale


def values(study, **options):
    table = compute_measures(study, **options)
    return table.set_index(["participant", "condition", "measure"])["value"].sort_index()


def plain_loop(rows, condition):
    errors, scored = [], []
    for now, then in zip(rows, [*rows[1:], None], strict=True):
        if condition not in ("all", now.condition) or np.isnan(now.prediction):
            continue
        if not now.changepoint:
            errors.append(abs(now.true_mean - now.prediction))
        if then and (then.block, then.trial) == (now.block, now.trial + 1) and then.prediction >= 0:
            scored.append(np.array([then.prediction, now.outcome, then.start]) - now.prediction)
    update, error, shift = np.array(scored).T
    weights = np.linalg.lstsq(np.column_stack([error**0, error, shift]), update)[0]
    return {
        "estimation_error": np.mean(errors),
        "perseveration": np.mean(update == 0),
        "learning_rate": weights[1],
        "median_learning_rate": np.median(update[error != 0] / error[error != 0]),
    } | ({"start_bias": weights[2]} if shift.any() else {})


@pytest.mark.parametrize("condition", ["all", "stable", "shifting"])
def test_measures_agree_with_a_plain_loop(condition):
    study = noisy_study(noise_sd=10.0)
    computed = values(study)
    for participant, rows in study.data.groupby("participant"):
        expected = plain_loop(list(rows.itertuples()), condition)
        assert computed[participant, condition].to_dict() == pytest.approx(expected)


@given(st.floats(0, 300))
def test_rotating_a_circle_changes_no_measure(angle):
    study = noisy_study(scale=Scale(0, 300, 1, circular=True))
    positions = ["prediction", "outcome", "true_mean", "start"]
    rotated = study.data.assign(**{name: (study.data[name] + angle) % 300 for name in positions})
    np.testing.assert_allclose(values(replace(study, data=rotated)), values(study), atol=1e-9)


def test_rates_do_not_depend_on_the_units():
    study = noisy_study()
    positions = ["prediction", "outcome", "true_mean", "start"]
    data = study.data.assign(**{name: study.data[name] / 300 for name in positions})
    rates = (slice(None), slice(None), ["learning_rate", "perseveration", "start_bias"])
    rescaled = values(replace(study, data=data, scale=Scale(0, 1, 1 / 300)))
    np.testing.assert_allclose(rescaled.loc[rates], values(study).loc[rates])


def test_effort_measures_by_hand():
    study = study_of(
        scale=Scale(0, 100, 1),
        paradigm="rating",
        block=[1, 1, 2, 2],
        prediction=[50, 60, 70, 40],
        outcome=[50, 40, 20, 100],
        effort=[80.0, 70, 90, 86],
        effort_belief=[70.0, 72, 80, 78],
        effort_threshold=[75.0, 75, 71, 71],
        success=[1.0, 0, 1, 1],
        points=[4, 3, 2, 7],
    )
    computed = values(study)["1"]
    assert computed[:, "optimism_bias"].to_dict() == {"all": 2.5, "block 1": 10, "block 2": -5}
    expected = {
        "effort_bias": 2,
        "effort_belief_sd": np.std([70, 72, 80, 78], ddof=1),
        "success_rate": 0.75,
        "points_won": 13,
        "mean_effort": 81.5,
        "effort_sd": np.std([80, 70, 90, 86], ddof=1),
        "effort_change_after_success": -7,
        "effort_change_after_failure": 20,
    }
    assert computed["all"][list(expected)].to_dict() == pytest.approx(expected)
    assert not set(expected) & set(compute_measures(study, simulated_only=True)["measure"])


def test_people_with_too_little_data_get_no_number():
    study = study_of(
        participant=np.repeat(["gaps", "short", "still"], [4, 3, 5]),
        prediction=[np.nan] * 4 + [10, 20, 25] + [150] * 5,
        outcome=[1, 2, 3, 4, 30, 50, 60, 100, 200, 120, 170, 90],
    )
    computed = values(study)[:, "all"]
    assert computed["gaps"].isna().all()
    assert np.isnan(computed["short", "learning_rate"])
    assert computed["still"][["learning_rate", "perseveration"]].tolist() == [0, 1]


def test_conditions_are_the_levels_fitted_apart():
    study = noisy_study(by="noise", noise=["low", "high"] * 80, noise_sd=10.0)
    assert set(compute_measures(study)["condition"]) == {"all", "low", "high"}
