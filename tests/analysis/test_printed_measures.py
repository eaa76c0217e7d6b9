"""The measures and tests, on the papers' data, against the numbers that the papers print."""

import pytest

from deltarule.analysis.group_tests import run_tests
from deltarule.analysis.measures import compute_measures
from deltarule.analysis.regression import default_regressions
from deltarule.study import read


def medians(study, measures, measure, condition="all"):
    rows = measures[(measures["measure"] == measure) & (measures["condition"] == condition)]
    return rows.groupby("group")["value"].median()[study.group_order].round(3).tolist()


def group_statistics(study, long, **options):
    tests = run_tests(long, study, family="measures", **options).query("question == 'groups'")
    return tests.set_index(["measure", "condition"])["statistic"]


def test_first_helicopter_experiment(real_data):
    study = read(real_data / "bruckner2020/al_data/first_experiment")
    measures = compute_measures(study)
    assert medians(study, measures, "estimation_error") == [12.711, 10.791, 10.311, 12.433]
    assert medians(study, measures, "learning_rate") == [0.734, 0.845, 0.838, 0.788]
    # The paper divides by all trials; these are over the scored ones.
    assert medians(study, measures, "perseveration") == [0.568, 0.239, 0.231, 0.497]
    printed = measures[measures["measure"] != "median_learning_rate"]
    assert group_statistics(study, printed).round(3).tolist() == [32.069, 32.001, 27.229]


def test_shifting_bucket(real_data):
    study = read(real_data / "bruckner2020/al_data/follow_up_experiment")
    measures = compute_measures(study)
    assert medians(study, measures, "start_bias", "shifting") == [0.14, 0.057, 0.269]
    assert round(group_statistics(study, measures)["learning_rate", "shifting"], 3) == 21.951


def test_default_regressions(real_data):
    study = read(real_data / "habicht2022")
    f = group_statistics(study, default_regressions(study), parametric=True)
    assert f.tolist() == pytest.approx([7.34, 5.06, 0.87, 5.82, 7.29, 0.18, 1.14], abs=0.005)
