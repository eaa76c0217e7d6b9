"""Studies that version 0.1.0 recorded, and how that version went on with them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from experiment.lab import Server, answer, play, trials_of
from experiment.player import Player

import deltarule as dr

STORED = Path(__file__).parents[1] / "released" / "stored"
UNFINISHED = [("effort", "effort"), ("helicopter-shifting", "shifting")]


@pytest.mark.parametrize(("task", "name"), UNFINISHED)
def test_a_session_left_in_mid_block_ends_as_it_would_have(open_roster, folder, task, name):
    shutil.copytree(STORED / f"{name}-unfinished", folder)
    play(open_roster(task).find("01"))
    expected, found = (
        pd.read_csv(STORED / f"{name}-01-finished.tsv", sep="\t"),
        trials_of(folder, "01"),
    )
    pd.testing.assert_frame_equal(found[expected.columns], expected)
    (sidecar,) = folder.glob("sub-01/**/*.json")
    assert set(found) <= json.loads(sidecar.read_bytes()).keys()


@pytest.mark.parametrize(("task", "name"), UNFINISHED)
def test_it_goes_on_to_its_end_in_a_browser(page, folder, task, name):
    shutil.copytree(STORED / f"{name}-unfinished", folder)
    before, server = trials_of(folder, "01"), Server(task, folder)
    try:
        player = Player(page, server, "01")
        if task == "effort":
            player.stop_clock()
        player.play()
    finally:
        server.kill()
    assert "Thank you" in player.text()
    after = player.trials()
    assert len(after) == len(pd.read_csv(STORED / f"{name}-01-finished.tsv", sep="\t"))
    pd.testing.assert_frame_equal(after[before.columns][: len(before)], before, check_dtype=False)


def test_someone_whom_that_version_left_in_calibration_can_be_helped(open_roster, folder):
    shutil.copytree(STORED / "effort-unfinished", folder)
    open_roster("effort").find("02").assist()
    play(open_roster("effort").find("02"))
    assert set(trials_of(folder, "02")["maximum_presses"]) == {2}


def test_presses_that_may_have_been_counted_unseen_are_a_missed_trial(open_roster, folder):
    shutil.copytree(STORED / "effort-unfinished", folder)
    session = open_roster("effort").find("01")
    pressed = {"presses": 30, "touch": 0, "interrupted": 1, "repeated": 1}
    session.respond(session.opening()["screen"]["step"], pressed)
    play(session)
    study, written = dr.read(folder), trials_of(folder, "01")
    assert written["interrupted"].tolist() == [0, 0, 1, 0, 0, 0, 1, 0]
    for column in ("prediction", "effort", "effort_belief", "success", "presses"):
        assert study.data.index[study.data[column].isna()].tolist() == [2], column
    assert study.data["outcome"].notna().all()
    assert study.missed["missed"].tolist() == [1]
    assert any("Taken as missed: 1 interrupted trial" in note for note in study.warnings)
    measures = dr.describe(study).measures.set_index("measure")["value"]
    assert measures["success_rate"] == pytest.approx(written["success"].drop(2).mean())
    assert measures["mean_effort"] == pytest.approx(written["effort"].drop(2).mean())
    assert dr.read(STORED / "effort-unfinished").missed["missed"].tolist() == [1]


def test_a_position_that_was_confirmed_after_an_interruption_is_kept():
    study = dr.read(STORED / "shifting-unfinished")
    assert study.data["interrupted"].sum() == 1
    assert study.data["prediction"].notna().all()


def test_a_first_trial_that_a_double_press_played_is_a_missed_trial(open_roster, folder):
    def hasty(screen):
        if screen["kind"] != "aim":
            return {}
        moved = 0.1 if screen["heading"] == "Round 1 of 2" else None
        return answer(screen) | {"response_time": 0.2, "first_move_time": moved}

    roster = open_roster()
    roster.enrol("01")
    play(roster.find("01"), respond=hasty)
    study = dr.read(folder)
    assert study.data.index[study.data["prediction"].isna()].tolist() == [12]
    assert any("1 trial that a double press" in note for note in study.warnings)
