"""What version 0.1.0 stored opens whole. `stored/` is its output, and never changes.

Everyone in it is simulated. The results lack their report and figures, and the recorded studies
the private key of their links. `helicopter-03-finished.tsv` is how that version went on with the
unfinished session.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiment.lab import Server, play, trials_of

import deltarule as dr
from deltarule.experiment.roster import Roster
from deltarule.experiment.settings import load_settings
from deltarule.paradigms import get_task

STORED = Path(__file__).parent / "stored"
PARADIGMS = {"analyzed": "prediction", "hierarchical": "rating"}


@pytest.fixture(scope="module", params=PARADIGMS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def results(name):
    return dr.load(STORED / name)


def assert_holds(table, path):
    """Every cell of the file, as pandas alone reads it."""
    stored = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False, na_values=["", "n/a"])
    assert len(table) == len(stored)
    for column, cells in stored.dropna(axis="columns", how="all").items():
        found = table[column]
        if pd.api.types.is_numeric_dtype(found) and not pd.api.types.is_bool_dtype(found):
            np.testing.assert_array_equal(found.astype(float), cells.astype(float), column)
        else:
            found, cells = (each.astype("str").fillna("").str.lower() for each in (found, cells))
            assert list(found) == list(cells.str.removeprefix("'")), column


def test_every_table_and_the_study_come_back(name, results):
    files = list((STORED / name).glob("*.tsv"))
    assert set(results.tables) == {path.stem for path in files}
    for path in files:
        assert_holds(results.tables[path.stem], path)
    stored = json.loads((STORED / name / "run.json").read_bytes())
    assert results.study.digest() == stored["data_hash"]
    assert results.study.group_order == stored["groups"]
    assert list(results.study.covariates) == stored["covariates"]
    assert results.study.paradigm == results.run["paradigm"] == PARADIGMS[name]


@pytest.mark.slow
def test_the_record_has_every_key_of_a_new_run(results):
    new = dr.fit(results.study, results.run["best_model"], starts=1).run
    assert results.run.keys() >= new.keys()
    for key in ("format", "scale", "observations", "warnings"):
        assert results.run[key] == new[key]
    for key in ("built_in", "splits"):
        assert results.run[key].items() >= new[key].items()


@pytest.mark.slow
def test_the_sides_of_each_test_are_those_of_a_new_run():
    results = dr.load(STORED / "analyzed")
    contrast = results.run["options"]["contrast"]
    new = dr.analyze(results.study, "fixed-rate", contrast=contrast, recovery=0).tests
    assert list(results.tests.columns.sort_values()) == list(new.columns.sort_values())
    keys = ["model", "measure", "condition", "question", "groups", "term"]
    both = results.tests.merge(new, on=keys, suffixes=("", "_new"))
    # The study marks no changepoints, so a new run leaves out the regression on them.
    repeated = results.tests[~results.tests["measure"].str.startswith("update ~")]
    assert set(both["question"]) == set(repeated["question"])
    assert "old - er" in set(both["first"])
    for side in ("first", "second"):
        assert list(both[side]) == list(both[f"{side}_new"])


def test_the_summary_and_a_rewritten_report_tell_what_that_version_did(name, results, tmp_path):
    said, method = {
        "analyzed": ("fixed-rate describes the data best", "an approximate profile"),
        "hierarchical": ("rw1: 6 of 6 fitted", "no Laplace approximation of the evidence"),
    }[name]
    assert said in results.summary()
    results.write_report(tmp_path)
    assert method in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_results_can_be_saved_again(tmp_path):
    results = dr.load(STORED / "hierarchical")
    assert dr.load(results.save(tmp_path / "again")).run == results.run


@pytest.mark.slow
def test_the_fits_can_be_checked(results):
    checked = dr.check(results, repeats=2)
    assert set(checked.checks["model"]) == set(results.run["models"])
    both = checked.parameters.merge(results.parameters, on=["participant", "session", "model"])
    rates = both.query("parameter_x == parameter_y == 'learning_rate'")
    assert len(rates) >= results.run["n_participants"]
    np.testing.assert_allclose(rates["estimate_x"], rates["estimate_y"], atol=0.03)


@pytest.mark.slow
def test_the_fits_can_be_a_pilot(name):
    effect = {"learning_rate": (0.2, 0.7)}
    planned = dr.power(pilot=STORED / name, effect=effect, sd=0.05, participants=6, studies=2)
    assert planned.power["power"].item() == 1


@pytest.mark.parametrize(
    ("task", "paradigm", "people"), [("effort", "rating", 2), ("helicopter", "prediction", 3)]
)
def test_a_recorded_study_is_read_whole(task, paradigm, people):
    study = dr.read(STORED / task)
    assert (study.paradigm, study.scale) == (paradigm, get_task(task).scale)
    assert study.group_order == ["children", "adults"]
    assert study.data["participant"].nunique() == people
    for label, rows in study.data.groupby("participant"):
        (path,) = (STORED / task).glob(f"sub-{label}/**/*_beh.tsv")
        assert_holds(rows, path)


def test_an_unfinished_session_goes_on_as_it_would_have(tmp_path):
    folder = shutil.copytree(STORED / "helicopter", tmp_path / "study")
    server = Server("helicopter", folder)
    server.kill()
    assert "Participant 03" in server.output
    assert "Participant 01" not in server.output
    settings = load_settings("helicopter", folder / "code/settings.toml")
    play(Roster(folder, get_task("helicopter"), settings, b"key").find("03"))
    expected = pd.read_csv(STORED / "helicopter-03-finished.tsv", sep="\t")
    pd.testing.assert_frame_equal(trials_of(folder, "03")[expected.columns], expected)
