from dataclasses import replace

import numpy as np
import pytest

from deltarule.analysis.bins import bins_of, means_in_bins
from deltarule.analysis.checks import predictive_check
from deltarule.analysis.measures import compute_measures
from deltarule.inference import draw_values, simulate_study
from deltarule.inference.simulation import simulator
from deltarule.models import get_model
from deltarule.paradigms import PARADIGMS, get_task
from deltarule.study import Scale

MODEL = get_model("fixed-rate+perseveration")


def simulate(people, group_size):
    labels = [f"p{number}" for number in range(people)]
    groups = [f"g{number // group_size}" for number in range(people)]
    design = get_task("helicopter").design(labels, seed=0, trials=100, groups=groups)
    values = draw_values(design, MODEL, seed=0)
    return simulate_study(design, MODEL, values, seed=0, purpose="real"), values


@pytest.fixture(scope="module")
def small():
    return simulate(24, 12)


def test_the_true_model_is_inside_its_interval_95_times_in_100():
    study, values = simulate(600, 3)
    checks = predictive_check(study, MODEL, values, seed=0)["checks"].query("group != 'all'")
    assert len(checks) == 200 * 4
    assert 0.92 < (checks["verdict"] == "inside").mean() < 0.98
    assert checks["z"].std() == pytest.approx(1, abs=0.15)


def test_observed_is_the_mean_over_people_of_their_own_measure(small):
    study, values = small
    checks = predictive_check(study, MODEL, values, seed=0)["checks"]
    found = checks.query("measure == 'perseveration'").set_index("group")
    steps = study.data.groupby(["group", "participant", "block"])["prediction"].diff().dropna()
    each = (steps == 0).groupby([study.data["group"], study.data["participant"]]).mean()
    assert list(found.index) == ["g0", "g1", "all"]
    assert list(found["n"]) == [12, 12, 24]
    assert list(found["observed"]) == pytest.approx([*each.groupby("group").mean(), each.mean()])


def test_a_model_that_never_perseverates_fails(small):
    study, values = small
    restless = values.assign(perseveration_midpoint=-300.0)
    checks = predictive_check(study, MODEL, restless, seed=0)["checks"]
    found = checks.query("measure == 'perseveration'")
    assert (found["verdict"] == "fails").all()
    assert (found["misfit"] < 0).all()
    assert not (found["z"] > -5).any()


def test_update_curves_have_the_simulated_learning_rate_as_their_slope(small):
    study, values = small
    steady = values.assign(perseveration_midpoint=-300.0, learning_rate=0.4)
    curves = predictive_check(study, MODEL, steady, seed=0)["update_curves"].query("group == 'all'")
    assert curves["prediction_error"].is_monotonic_increasing
    slope = np.polyfit(curves["prediction_error"], curves["simulated"], 1)[0]
    assert slope == pytest.approx(0.4, abs=0.05)


def test_on_a_circle_the_curves_keep_an_overshoot_of_a_large_error(small):
    study, values = small
    rng, data = np.random.default_rng(0), study.data
    outcome = rng.integers(0, 300, len(data)).astype(float)
    prediction = (np.roll(outcome, 1) + rng.normal(0, 15, len(data)).round()) % 300
    circle = replace(
        study,
        data=data.assign(outcome=outcome, prediction=prediction),
        scale=Scale(0, 300, 1, circular=True),
    )
    steady = values.assign(perseveration_midpoint=-300.0, learning_rate=1.0)
    curves = predictive_check(circle, MODEL, steady, seed=0, repeats=3)["update_curves"]
    outermost = curves.query("group == 'all'").iloc[[0, -1]]
    assert (outermost["prediction_error"].abs() > 140).all()
    for column in ("observed", "simulated"):
        rates = outermost[column] / outermost["prediction_error"]
        assert list(rates) == pytest.approx([1, 1], abs=0.07)


def test_a_person_with_two_sessions_counts_once(small):
    study, values = small
    person = {f"p{number}": f"p{number // 2}" for number in range(24)}
    session = {f"p{number}": str(number % 2) for number in range(24)}

    def paired(table):
        labels = table["participant"]
        return table.assign(participant=labels.map(person), session=labels.map(session))

    twice = replace(study, data=paired(study.data))
    checks = predictive_check(twice, MODEL, paired(values), seed=0)["checks"]
    assert set(checks.query("group == 'all'")["n"]) == {12}


@pytest.mark.parametrize("paradigm", PARADIGMS.values(), ids=list(PARADIGMS))
def test_what_repeats_share_depends_on_no_response(paradigm):
    task = paradigm.example_task
    design, model = task.design(["a", "b", "c"], seed=0, trials=40), get_model(task.model)
    values = draw_values(design, model, seed=0)
    study = simulate_study(design, model, values)
    simulate, bins = simulator(study, model, values), bins_of(study, paradigm.curves)
    for repeat in ("first", "second"):
        shared, alone = simulate(0, repeat), simulate_study(study, model, values, purpose=repeat)
        assert compute_measures(shared).equals(compute_measures(alone))
        np.testing.assert_equal(means_in_bins(shared, bins), means_in_bins(alone, bins))
