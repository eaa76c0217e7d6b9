"""Reading reports of the chance of a yes-or-no outcome."""

import numpy as np
import pandas as pd
import pytest
from study.tables import learners, refusal, study_of

from deltarule.study import read, write_study

PERCENT = learners(outcomes=lambda rng, n: 100.0 * (rng.random(n) < 0.7))


def reports(no=0, yes=1):
    """With outcomes and true probabilities from 0 to 1, and the slider from `no` to `yes`."""
    slider = no + (yes - no) * PERCENT["prediction"].clip(10, 90) / 100
    return PERCENT.assign(prediction=slider, outcome=PERCENT["outcome"] / 100, true_probability=0.7)


def probabilities(source, scale, **options):
    return read(source, paradigm="probability", scale=scale, **options)


@pytest.mark.parametrize(
    ("scale", "given", "ends"),
    [
        ((0, 1), None, (0, 1)),
        ((0.1, 0.9), None, (0, 1)),
        ((0, 100), None, (0, 100)),
        ((10, 90), (0, 100), (0, 100)),
        ((1, 11), (1, 11), (1, 11)),
        ((-50, 50), (-50, 50), (-50, 50)),
    ],
)
def test_outcomes_are_placed_on_the_response_scale_and_stay_there(tmp_path, scale, given, ends):
    frame = reports(*ends)
    study = probabilities(frame, scale, outcome_scale=given)
    assert (study.scale.no_and_yes, study.warnings) == (ends, ())
    np.testing.assert_allclose(study.scale.chance(study.data["outcome"]), frame["outcome"])
    np.testing.assert_allclose(study.scale.chance(study.data["true_mean"]), 0.7)
    assert f"no at {ends[0]} and yes at {ends[1]}" in repr(study)
    write_study(study, tmp_path)
    for again in (read(tmp_path), read(study, by="session")):
        assert (again.paradigm, again.digest()) == ("probability", study.digest())


def test_words_and_percentages_mean_the_same_as_0_and_1():
    frame = reports(0, 100)
    expected = probabilities(frame, (0, 100)).digest()
    words = frame.assign(outcome=frame["outcome"].map({0: "no", 1: "Yes"}))
    for other in (words, frame.assign(outcome=PERCENT["outcome"], true_probability=70)):
        assert probabilities(other, (0, 100)).digest() == expected
    assert "--paradigm probability" in refusal(words)


def test_a_saved_study_takes_another_outcome_scale():
    frame = reports(0, 100)
    narrow = probabilities(frame, (10, 90), outcome_scale=(10, 90))
    expected = probabilities(frame, (10, 90), outcome_scale=(0, 100))
    pd.testing.assert_frame_equal(read(narrow, outcome_scale=(0, 100)).data, expected.data)


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (reports(), {"scale": (0, 1)}),
        (reports(), {"scale": (0, 1), "paradigm": "prediction"}),
        (reports(), {"scale": (0.1, 0.9)}),
        (reports(), {"scale": (0.1, 0.9), "outcome_scale": (0, 1)}),
        (reports(), {"scale": None}),
        (reports(0, 100), {"scale": (0, 100)}),
        (PERCENT, {"scale": (0, 100)}),
    ],
)
def test_yes_or_no_outcomes_are_not_read_as_predictions(frame, options):
    assert "pass --paradigm probability" in refusal(frame, **options)


def test_whoever_insists_on_predictions_is_warned_and_ratings_may_have_such_outcomes():
    insisted = study_of(reports(), scale=(0, 1), paradigm="prediction", outcome_scale=(0, 1))
    assert "pass --paradigm probability" in insisted.warnings[0]
    assert not study_of(reports(), scale=(0, 1), paradigm="rating").warnings


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (reports(0, 100), {"scale": (10, 90)}, "as in --outcome-scale 0 100"),
        (reports(1, 7), {"scale": (1, 7)}, "as in --outcome-scale 1 7"),
        (reports(0, 100), {"scale": (0, 100), "outcome_scale": (0, 1)}, "beyond certainty"),
        (reports().replace({"outcome": {0: -1}}), {"outcome_scale": (-1, 1)}, "an even chance"),
        (reports().replace({"outcome": {1: 100}}), {"outcome_scale": (0, 100)}, "an even chance"),
        (reports(), {"scale": (0, 100)}, "pass --scale 0 1"),
        (learners(), {"scale": (0, 100)}, "If outcomes are amounts, pass --paradigm prediction"),
        (reports().replace({"outcome": {0: 2}}), {}, "outcome 2 is neither 0 (no) nor 1 (yes)"),
        (reports().assign(true_probability=70), {}, "true_probability is 70, not a probability"),
        (reports(), {"scale": (0.2, 0.8)}, "is outside the scale 0.2 to 0.8"),
        (reports(), {"circular": True}, "no use for --circular"),
        (reports(), {"noise_sd": 0.5}, "no use for --noise-sd"),
    ],
)
def test_what_does_not_fit_is_refused(frame, options, message):
    assert message in refusal(frame, **{"paradigm": "probability", "scale": (0, 1), **options})


def test_estimates_given_after_the_outcome_are_noticed():
    late = reports().assign(prediction=lambda rows: rows["prediction"].shift(-1))
    assert "--response-after-outcome" in probabilities(late, (0, 1)).warnings[0]
    assert not probabilities(late, (0, 1), response_after_outcome=True).warnings


def test_outcomes_coded_the_other_way_round_are_noticed():
    flipped = reports().assign(outcome=lambda rows: 1 - rows["outcome"])
    assert "the same way round" in probabilities(flipped, (0, 1)).warnings[0]


def test_confidence_in_other_units_than_its_scale_is_noticed():
    rated = reports().assign(confidence=lambda rows: rows["trial"] % 7 + 1)
    assert not probabilities(rated, (0, 1), confidence_scale=(1, 7)).warnings
    assert (
        "only run from 1 to 7"
        in probabilities(rated, (0, 1), confidence_scale=(0, 100)).warnings[0]
    )
