"""Roles, order, gaps and options, on DataFrames."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from study.tables import assert_holds, one_person, refusal, study_of, trials

from deltarule.analysis.measures import compute_measures
from deltarule.study import ALL, read, write_study

NAN = np.nan


def test_three_columns_are_enough():
    data = study_of(one_person(outcome=[1, 2, 3])).data
    assert data.loc[2].to_dict() == {
        **{"participant": "a", "session": "1", "group": ALL, "block": 1, "trial": 3},
        **{"prediction": 30.0, "outcome": 3.0},
    }


def test_the_callers_frame_is_left_alone():
    frame = trials().assign(reward=[1, 4] * 12, start=400.0)
    before = frame.copy()
    study_of(frame, exclude=["007"], response_after_outcome=True, noise_sd=3)
    pd.testing.assert_frame_equal(frame, before)


def test_a_named_column_wins_over_the_roles_namesake():
    frame = trials().rename(columns={"outcome": "reward"}).assign(outcome="hit")
    study = study_of(frame, column={"outcome": "Reward"})
    assert_holds(study, trials().assign(outcome_original="hit"))
    assert study.columns["outcome"] == "reward"
    assert "reward" not in study.data


def test_a_role_can_be_switched_off():
    frame = trials().assign(start="10:30")
    assert "pass --column start= to ignore it" in refusal(frame)
    assert "start" not in study_of(frame, column={"start": ""}).data


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"scale": None}, "Pass --scale LOW HIGH"),
        ({"scale": (300, 0)}, "the lower first"),
        ({"scale": (0, np.inf)}, "Give its two ends"),
        ({"noise_sd": -1}, "above 0"),
        ({"resolution": 7, "circular": True}, "does not divide the scale"),
        ({"column": {"outcom": "x"}}, "Did you mean 'outcome'?"),
        ({"column": {"outcome": "prediction", "prediction": "prediction"}}, "named as both"),
        ({"column": {"block": "blok"}}, "Did you mean 'block'?"),
        ({"exclude": ["008"]}, "no participant '008' to exclude"),
        ({"exclude": ["007", "012", "p3"]}, "Every participant"),
        ({"by": "drug"}, "no column 'drug'"),
        ({"covariate": ["group"]}, "not a number"),
        ({"covariate": ["outcome"]}, "changes within a session"),
    ],
)
def test_a_wrong_option_gets_its_remedy(options, problem):
    assert problem in refusal(trials(), **options)


def test_an_excluded_participants_rows_are_not_checked():
    frame = trials().assign(outcome=[999.0] * 8 + [1.0] * 16)
    assert_holds(study_of(frame, exclude=["sub-7"]), frame[8:])


@given(st.permutations(range(24)), st.sampled_from(["{}", "block{}", "{}.0"]))
def test_the_order_of_the_rows_does_not_matter(order, form):
    frame = trials().assign(block=lambda rows: (rows["block"] + 8).map(form.format))
    assert study_of(frame.take(order)).digest() == study_of(frame).digest()


@pytest.mark.parametrize(
    ("columns", "blocks", "predictions"),
    [
        ({"block": [10, 10, 9, 9]}, [9, 9, 10, 10], [30, 40, 10, 20]),
        ({"block": ["low", "high", "high", "low"]}, [1, 2, 2, 3], [10, 20, 30, 40]),
        ({"block": list("zzaa"), "trial": [2, 1, 1, 2]}, [1, 1, 2, 2], [20, 10, 30, 40]),
        ({"block": list("aazz"), "trial": [1, 4, 3, 2]}, [1, 2, 2, 3], [10, 40, 30, 20]),
        ({"run": [2, 2, 1, 1], "block": [1, 2, 1, 2]}, [1, 2, 3, 4], [30, 40, 10, 20]),
        ({"run": [1, 1, 2, 2], "block": [3, 3, 7, 7]}, [3, 3, 7, 7], [10, 20, 30, 40]),
        ({"new_block": [1, 0, 1, 0], "trial": [1, 2, 1, 2]}, [1, 1, 2, 2], [10, 20, 30, 40]),
        ({"new_block": [0, 1, 0, 1], "trial": [4, 3, 2, 1]}, [1, 1, 2, 2], [40, 30, 20, 10]),
        ({"block": ["m80", "m80", "m20", "m20"]}, [1, 1, 2, 2], [10, 20, 30, 40]),
        ({"block": ["m80", "m20"], "trial": [1, 1]}, [1, 2], [10, 20]),
        ({"block": [20, 20, 80, 80], "trial": [3, 4, 1, 2]}, [1, 1, 2, 2], [30, 40, 10, 20]),
        ({"session": ["pre", "post", "pre", "post"]}, [1, 1, 1, 1], [10, 30, 20, 40]),
    ],
)
def test_blocks_are_put_in_the_order_they_happened(columns, blocks, predictions):
    data = study_of(one_person(**columns)).data
    assert (data["block"].tolist(), data["prediction"].tolist()) == (blocks, predictions)


def test_named_blocks_can_also_be_the_conditions():
    study = study_of(
        one_person(block=["low", "high"]), column={"condition": "block"}, by="condition"
    )
    assert study.data[["block", "condition"]].to_numpy().tolist() == [[1, "low"], [2, "high"]]


def test_a_block_that_comes_again_is_a_further_one_unless_it_is_a_copy():
    frame = one_person(block=np.repeat([1, 2, 1, 2], 3))
    data = study_of(frame).data
    assert data["block"].tolist() == np.repeat([1, 2, 3, 4], 3).tolist()
    assert data["prediction"].equals(frame["prediction"])
    assert "row 6: participant 'a' already has rows" in refusal(
        frame.take([*range(6)] * 2).reset_index(drop=True)
    )


def test_blocks_that_change_on_every_trial_are_refused():
    assert "--column block=" in refusal(one_person(block=[1, 2] * 14))


def test_trial_numbers_that_count_something_else_are_refused():
    frame = one_person(trial=np.arange(20) * 3)
    assert "rarely go up by one" in refusal(frame)
    assert study_of(frame, column={"trial": ""}).transitions["update"].count() == 19


def test_a_skipped_number_is_a_missed_trial():
    study = study_of(trials().drop(index=[9, 10]))
    assert study.missed.to_numpy().tolist() == [
        ["jünger", 1, 8, 1, 1 / 8],
        ["älter", 2, 16, 2, 1 / 8],
    ]
    assert np.isnan(study.transitions["update"][8])


def test_a_participant_with_nothing_but_gaps_stays():
    frame = trials()
    frame.loc[16:, ["prediction", "outcome", "noise_sd"]] = NAN
    assert_holds(study_of(frame), frame)


def test_what_is_written_once_is_filled_in():
    frame = one_person(group=["g", None], condition=["c", None], age=[NAN, 9], noise_sd=[5, NAN])
    data = study_of(frame, covariate=["age"]).data
    assert (
        data[["group", "condition", "age", "noise_sd"]].to_numpy().tolist()
        == [["g", "c", 9, 5]] * 2
    )


def test_a_level_named_all_is_not_everyone():
    frame = trials().replace({"jünger": "all"}).assign(condition="all", cue=["all", "none"] * 12)
    study = study_of(frame, by="cue")
    assert study.group_order == ["all (group)", "älter"]
    assert not study.data[["condition", "cue"]].isin([ALL]).any(axis=None)


def test_groups_that_differ_only_in_case_are_refused():
    assert "differ only in case" in refusal(trials().replace({"jünger": "Älter"}))


def test_a_categorical_gives_the_groups_order():
    frame = trials().astype({"group": pd.CategoricalDtype(["älter", "nobody", "jünger"])})
    assert study_of(frame).group_order == ["älter", "jünger"]


def test_by_takes_a_columns_name_in_the_file():
    frame = trials().rename(columns={"noise_sd": "sd"})
    assert study_of(frame, column={"noise_sd": "sd"}, by="sd").by == "noise_sd"


def test_each_participants_higher_value_is_a_reward():
    frame = trials().assign(reward=[0.25, 1] * 4 + [4, 1] * 4 + [2, NAN] * 4)
    assert study_of(frame).data["reward"].tolist() == [0, 1] * 4 + [1, 0] * 4 + [0] * 8


def test_a_reward_with_three_values_is_not_a_marker(caplog):
    data = study_of(one_person(reward=[1, 2, 3])).data
    assert "reward" not in data
    assert data["reward_value"].tolist() == [1, 2, 3]
    assert "no reward bias is fitted" in caplog.text


def test_flags_may_be_words():
    frame = one_person(changepoint=["TRUE", "no", "1", ""])
    np.testing.assert_array_equal(study_of(frame).data["changepoint"], [1, 0, 1, NAN])
    assert "changepoint is '2', not 0 or 1" in refusal(one_person(changepoint=[1, 2]))


def test_a_catch_trial_needs_its_mean():
    assert "catch" not in study_of(one_person(catch=[0, 1])).data
    assert "has no true mean" in refusal(one_person(catch=[0, 1], true_mean=[5, NAN]))


def test_starts_are_clipped_to_a_line_and_wound_onto_a_circle():
    frame = one_person(start=[-20, 310])
    assert study_of(frame).data["start"].tolist() == [0, 300]
    assert study_of(frame, circular=True).data["start"].tolist() == [280, 10]


def test_angles_may_begin_anywhere_but_not_pass_one_turn():
    frame = one_person(prediction=[-170, 170], outcome=[-10, 20])
    study = study_of(frame, scale=(0, 360), circular=True)
    assert study.data["prediction"].tolist() == [190, 170]
    assert study.transitions["update"][0] == -20
    assert "outside the scale" in refusal(frame, circular=True)


def test_a_scale_in_other_units_is_pointed_out(caplog):
    study_of(one_person(prediction=np.linspace(0, 1, 50), outcome=np.ones(50)))
    assert "Check that --scale is in the data's units" in caplog.text


def test_responses_after_outcomes_become_the_next_predictions():
    frame = one_person(
        block=[1, 1, 1, 2], trial=[1, 2, 4, 1], start=[1, 2, 3, 4], onset=[5, 6, 7, 8], age=[9] * 4
    )
    study = study_of(frame, response_after_outcome=True, covariate=["age"])
    expected = {
        "block": [1, 1, 1, 1, 1, 2, 2],
        "trial": [1, 2, 3, 4, 5, 1, 2],
        "prediction": [NAN, 10, 20, NAN, 30, NAN, 40],
        "outcome": [11, 21, NAN, 31, NAN, 41, NAN],
        "start": [NAN, 1, 2, NAN, 3, NAN, 4],
        "onset": [5, 6, NAN, 7, NAN, 8, NAN],
        "age": 9.0,
    }
    assert_holds(study, pd.DataFrame(expected))
    assert study.missed[["trials", "missed"]].to_numpy().tolist() == [[5, 1]]
    assert "already has each response" in refusal(study, response_after_outcome=True)


@pytest.mark.parametrize("options", [{}, {"response_after_outcome": True, "circular": True}])
def test_a_saved_study_reads_back_with_no_options(tmp_path, options):
    frame = (
        trials()
        .replace({"012": "=1+1", "p3": "NA", "älter": "'x"})
        .rename(columns={"outcome": "x"})
    )
    frame = frame.assign(run=frame["block"], block="b", age=9, code="1", Subject="s", cue="-a")
    study = study_of(frame, column={"outcome": "x"}, covariate=["age"], by="cue", **options)
    write_study(study, tmp_path)
    for back in (read(tmp_path), read(tmp_path / "data.tsv")):
        pd.testing.assert_frame_equal(back.data, study.data, check_exact=True)
        for name in ("scale", "columns", "covariates", "by", "groups", "notes", "realigned"):
            assert getattr(back, name) == getattr(study, name)


def test_a_study_can_be_read_again_with_other_options():
    study = study_of(trials().drop(columns="group"), resolution=0.25)
    assert read(study).digest() == study.digest()
    people = pd.DataFrame({"participant": ["012", "p3"], "group": ["a", "b"]})
    fewer = read(study, exclude=["007"], participants_file=people)
    assert (fewer.scale, fewer.group_order) == (study.scale, ["a", "b"])
    assert fewer.columns["group"] == "group"


def test_the_digest_follows_the_content_alone(tmp_path):
    digest = study_of(trials()).digest()
    trials().iloc[:, ::-1].to_csv(tmp_path / "a.csv", index=False)
    assert study_of(tmp_path / "a.csv").digest() == digest
    others = [
        study_of(trials(), resolution=1),
        study_of(trials().replace({"p3": "p4"})),
        study_of(trials().fillna(5.0)),
    ]
    assert len({digest, *(study.digest() for study in others)}) == 4


def test_a_study_describes_itself_and_escapes_its_labels():
    study = study_of(trials().replace({"jünger": "<b>"}))
    assert "3 participants, 24 rows" in repr(study)
    assert "0 to 300 in steps of 0.5" in repr(study)
    assert "&lt;b&gt; (1)" in study._repr_html_()
    assert "<b>" not in study._repr_html_()


def test_factors_cross(tmp_path):
    frame = one_person(block=[1, 2, 3, 4], drug=["on", "on", "off", "off"], load=[1, 2, 1, 2])
    write_study(study_of(frame, by=["drug", "load"], response_after_outcome=True), tmp_path)
    study = read(tmp_path)
    assert (study.by, study.factors) == ("drug x load", ("drug", "load"))
    assert study.data[study.by].unique().tolist() == [
        *("drug=on, load=1", "drug=on, load=2", "drug=off, load=1", "drug=off, load=2")
    ]
    assert study_of(frame, by="drug").factors == ("drug",)


def test_warnings_are_the_notes_that_need_attention():
    study = study_of(trials()[::-1], exclude=["007"])
    assert set(study.warnings) < set(study.notes)
    assert [note[:8] for note in study.warnings] == ["Excluded"]


def test_an_edit_of_a_study_reaches_later_calls_and_spares_earlier_results():
    study = study_of(one_person(prediction=[10, 20, 30], outcome=[30, 40, 50]))
    earlier = read(study)
    assert study.missed["missed"].sum() == 0
    assert compute_measures(study).set_index("measure")["value"]["median_learning_rate"] == 0.5
    assert study.transitions["update"][0] == 10

    study.data.loc[1:, "prediction"] = [30, NAN]
    assert study.missed["missed"].sum() == 1
    assert compute_measures(study).set_index("measure")["value"]["median_learning_rate"] == 1
    assert read(study).transitions["update"][0] == 20
    assert earlier.data["prediction"].tolist() == [10, 20, 30]
