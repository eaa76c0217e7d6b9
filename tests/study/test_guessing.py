"""What is not guessed, and the likely mistakes that the data show."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from study.tables import assert_holds, learners, refusal, study_of

from deltarule.study import read, write_study

CLEAN = learners()
PERCENT = {"scale": (0, 100)}


def spread_over(folder, name, frame, dropped=("participant",)):
    for path, rows in frame.groupby(frame.apply(lambda row: name.format(**row), axis=1)):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        rows.drop(columns=list(dropped)).to_csv(folder / path, index=False)
    return folder


@pytest.mark.parametrize(
    ("name", "role", "parts"),
    [
        ("{participant}_block{part}.csv", "block", [1, 2]),
        ("{participant}day{part}.csv", "session", ["1", "2"]),
        ("{participant}_{part}.csv", "session", ["early", "late"]),
        ("{participant}{part}.csv", "session", ["early", "late"]),
        ("{participant}{part}.csv", "session", ["T1", "T2"]),
        ("{participant}.{part}.csv", "session", ["1", "2"]),
        ("{participant}/{part}.csv", "session", ["early", "late"]),
        ("{part}/{participant}.csv", "session", ["early", "late"]),
    ],
)
def test_several_files_a_person_are_asked_about(tmp_path, name, role, parts):
    frame = CLEAN.assign(part=np.where(CLEAN["trial"] <= 30, *parts))
    spread_over(tmp_path, name, frame, ["participant", "part"])
    pattern = re.search("--file-names '(.+?)'", refusal(tmp_path))[1]
    assert_holds(study_of(tmp_path, file_names=pattern), frame.rename(columns={"part": role}))
    assert "does not fit --file-names" in refusal(tmp_path, file_names="x{participant}")


@pytest.mark.parametrize("name", ["{participant}.csv", "exp_1_{participant}_run1.csv.gz"])
def test_a_file_a_person_needs_no_question(tmp_path, name):
    study = study_of(spread_over(tmp_path, name, CLEAN))
    assert study.data["participant"][0] == name.format(participant="p00").partition(".")[0]


def test_a_date_before_the_label_does_not_make_another_person(tmp_path):
    dates = np.where(CLEAN["trial"] <= 30, "2024051", "2024061") + CLEAN["participant"].str[-1]
    spread_over(tmp_path, "{date}_{participant}.csv", CLEAN.assign(date=dates))
    assert "--file-names '{session}_{participant}'" in refusal(tmp_path)


@pytest.mark.parametrize("labels", ["5f3a9 5f41c 60b2e 5e3a7", "HC01 HC02 PT01 PT02"])
def test_codes_are_not_taken_apart(tmp_path, labels):
    frame = CLEAN.assign(participant=np.repeat(labels.split(), 60))
    study = study_of(spread_over(tmp_path, "{participant}.csv", frame))
    assert set(study.data["participant"]) == set(labels.split())


@pytest.mark.parametrize("column", ["ID", "Proband"])
def test_files_of_groups_are_not_taken_for_people(tmp_path, column):
    frame = CLEAN.assign(arm=np.repeat(["a", "b"], 120), **{column: CLEAN["participant"]})
    spread_over(tmp_path, "{arm}.csv", frame, ["participant", "arm", "trial"])
    assert f"--column 'participant={column}'" in refusal(tmp_path)
    study = study_of(tmp_path, column={"participant": column}, file_names="{group}")
    assert_holds(study, CLEAN.assign(group=frame["arm"]))
    assert "The files' names were read as {group}." in study.notes


def test_another_programs_run_json_hides_nobody(tmp_path):
    spread_over(tmp_path, "{participant}/trials.csv", CLEAN, [])
    (tmp_path / "p01" / "run.json").write_text(json.dumps({"screen": "1920x1080"}))
    (tmp_path / "p09.sav").write_bytes(b"")
    study = study_of(tmp_path)
    assert_holds(study, CLEAN)
    assert "Left out 1 file in a format that cannot be read: p09.sav." in study.warnings


def test_bids_acquisitions_are_read_apart_and_misnamed_files_are_named(tmp_path):
    frame = CLEAN.assign(session=np.where(CLEAN["trial"] <= 30, "a", "b"))
    name = "sub-{participant}/beh/sub-{participant}_task-x_acq-{session}_beh.csv"
    spread_over(tmp_path, name, frame, ["participant", "session"])
    (tmp_path / "sub-p00" / "beh" / "sub-p00_task-x_behaviour.tsv").write_text("a\tb\n")
    study = study_of(tmp_path)
    assert_holds(study, frame)
    assert "sub-p00_task-x_behaviour.tsv" in study.warnings[0]


def test_participants_that_differ_only_in_case_are_refused():
    frame = CLEAN.assign(participant=CLEAN["participant"].mask(CLEAN.index < 9, "P00"))
    assert "'p00' and 'P00' differ only in case" in refusal(frame)


@pytest.mark.parametrize(
    "start", [CLEAN["trial"] * 1.5, CLEAN["outcome"] + 1000, (CLEAN["trial"] == 1) * 1.0]
)
def test_a_column_is_not_the_marker_just_by_its_name(start):
    study = study_of(CLEAN.assign(start=start), **PERCENT)
    assert "start" not in study.data
    assert "--column start=start" in study.warnings[0]
    assert "start" in study_of(CLEAN.assign(start=start), column={"start": "start"}).data
    assert "start" in study_of(CLEAN.assign(start=CLEAN["prediction"].shift()), **PERCENT).data


def test_a_suggested_column_fits_by_its_values():
    means = np.repeat(np.random.default_rng(0).uniform(25, 75, 6), 10)
    frame = learners(outcomes=lambda rng, n: rng.normal(means, 5))
    frame = frame.assign(predictive_mean=np.tile(means, 4)).rename(columns={"prediction": "bucket"})
    assert "Did you mean 'bucket'?" in refusal(frame)
    assert "Did you mean 'bucket'?" in refusal(frame.rename(columns={"outcome": "bag"}))
    assert "Did you mean" not in refusal(frame.drop(columns="bucket"))


def on_a_circle():
    """Learners near the seam, turned so that it lies in the middle of their range."""
    return CLEAN.assign(**(CLEAN[["prediction", "outcome"]] + 50) % 100)


def test_a_code_for_missed_trials_is_not_an_angle():
    frame = on_a_circle()
    frame.loc[[5, 70], "prediction"] = -1
    assert "row 5: prediction -1 is outside" in refusal(frame, circular=True, **PERCENT)


AFTER = CLEAN.assign(prediction=CLEAN.groupby("participant")["prediction"].shift(-1))


@pytest.mark.parametrize(
    ("frame", "wrong", "right", "hint"),
    [
        (AFTER, {}, {"response_after_outcome": True}, "pass --response-after-outcome"),
        (CLEAN, {"response_after_outcome": True}, {}, "leave out --response-after-outcome"),
        (on_a_circle(), {}, {"circular": True}, "pass --circular"),
        (CLEAN, {"noise_sd": 0.05}, {"noise_sd": 5}, "check --noise-sd"),
        (CLEAN, {"noise_sd": 25}, {"noise_sd": 5}, "check --noise-sd"),
    ],
)
def test_a_likely_mistake_names_its_option(tmp_path, frame, wrong, right, hint):
    study = study_of(frame, **wrong, **PERCENT)
    assert [hint in warning for warning in study.warnings] == [True]
    assert not study_of(frame, **right, **PERCENT).warnings
    write_study(study, tmp_path)
    assert read(tmp_path).warnings == study.warnings
    if right:
        assert not read(tmp_path, **right).warnings


@pytest.mark.parametrize("rate", [0, 0.1, 1])
def test_wide_jumps_on_a_line_give_no_hint(rate):
    def anywhere(rng, n):
        return rng.normal(np.repeat(rng.uniform(0, 100, n), 4)[:n], 8).clip(0, 100)

    frame = pd.concat(learners(9, 100, rate, outcomes=anywhere, seed=seed) for seed in range(3))
    assert not study_of(frame, noise_sd=8, **PERCENT).warnings


def test_a_noise_sd_means_the_same_for_a_saved_study(tmp_path):
    wins = CLEAN.assign(outcome=(CLEAN["outcome"] > 50) * 1)
    options = {"paradigm": "rating", "outcome_scale": (0, 1), **PERCENT}
    write_study(study_of(wins, noise_sd=0.3, **options), tmp_path)
    for options in ({}, {"noise_sd": 0.3}):
        assert read(tmp_path, **options).data["noise_sd"].unique().tolist() == [30]
