"""An effect holds under the runner-up if it is found again with the same pattern."""

import numpy as np
import pandas as pd
import pytest
from small_studies import people_with

from deltarule.analysis.group_tests import run_tests
from deltarule.report.contents import Contents
from deltarule.report.effects import main_results

SIZE = 20


def verdict(best, second, slopes=(0, 0), without=None, **options):
    """What is said of a parameter with these group means and slopes on age under two models."""
    groups = np.repeat([f"g{i}" for i in range(len(best))], SIZE)
    age = np.tile(np.linspace(-1, 1, SIZE), len(best))
    noise = 0.3 * np.cos(7 * age)  # even in age, so that it has no slope
    tests, estimates = [], []
    for model, means, slope in zip(("best", "second"), (best, second), slopes, strict=True):
        long, study = people_with(groups, age, noise=np.repeat(means, SIZE) + slope * age + noise)
        tests.append(run_tests(long, study, family=model, model=model, **options))
        estimates.append(long.assign(model=model))
    tests[1] = tests[1][tests[1]["question"] != without]
    names = {"measure": "parameter", "value": "estimate"}
    tables = {
        "tests": pd.concat(tests, ignore_index=True),
        "parameters": pd.concat(estimates).rename(columns=names),
    }
    told = main_results(Contents(tables, {"best_model": "best", "runner_up": "second"}))
    return "".join(each.partition("Under the runner-up, second, ")[2] for each in told)


HOLDS = "this holds for noise."
TURNED = "the effect on noise goes another way, so it does not hold."


@pytest.mark.parametrize("parametric", [False, True])
@pytest.mark.parametrize(
    ("best", "second", "expected"),
    [
        ([0, 1, 2], [0, 2, 5], HOLDS),
        ([0, 1, 2], [2, 1, 0], TURNED),
        ([0, 1, 2], [0, 2, 1], TURNED),
        ([2, 0.01, 0], [2, 0, 0.01], HOLDS),
        ([0, 1, 2], [0, 0, 0], "this does not hold for noise."),
        ([0, 1], [0, 2], HOLDS),
        ([0, 1], [1, 0], TURNED),
    ],
)
def test_the_groups_that_differ_must_keep_their_order(best, second, expected, parametric):
    assert verdict(best, second, parametric=parametric) == expected


def test_a_slope_that_is_lost_does_not_take_the_group_effect_with_it():
    expected = "this holds for noise [groups] but not noise [slope on age]."
    assert verdict([0, 2, 4], [0, 2, 4], slopes=(0.5, 0)) == expected


def test_an_effect_that_the_runner_up_cannot_have_is_not_said_to_fail():
    """As that of a factor, where only the best model is split by it."""
    expected = "this holds for noise [groups]; there is no test of noise [slope on age]."
    assert verdict([0, 2, 4], [0, 2, 4], slopes=(0.5, 0), without="covariate") == expected


def test_a_slope_that_turns_does_not_hold():
    assert verdict([0, 0, 0], [0, 0, 0], slopes=(0.5, -0.5)) == TURNED


def test_without_pairs_nothing_is_said_to_hold():
    assert "order that was not compared" in verdict(range(13), range(13, 0, -1))
