"""The probability task, what the report says of such a study, and Foucault and Meyniel's data."""

import numpy as np
import pandas as pd
import pytest

import deltarule as dr
from deltarule.analysis.regression import correlate
from deltarule.inference import latent_variables
from deltarule.paradigms import get_task, paradigm_of

READING = {
    "paradigm": "probability",
    "scale": (0.1, 0.9),
    "column": {"prediction": "estimate_after"},
    "response_after_outcome": True,
}


def test_the_task_follows_its_description():
    data = get_task("probability").design(list(map(str, range(200))), seed=0).data
    chance, blocks = data["true_mean"], [data["participant"], data["block"]]
    change = np.log(chance / (1 - chance)).groupby(blocks).diff().fillna(0).abs()
    assert ((change > 0) == (data["changepoint"] == 1)).all()
    assert change[change > 0].min() == pytest.approx(np.log(4), abs=0.01)
    assert [chance.min(), chance.max()] == pytest.approx([0.1, 0.9], abs=0.002)
    held = data.groupby([*blocks, chance]).cumcount().groupby(blocks).shift() + 1
    assert not data["changepoint"][held < 6].any()
    assert data["changepoint"][held >= 6].mean() == pytest.approx(0.05, abs=0.003)
    assert np.polyfit(chance, data["outcome"], 1) == pytest.approx([1, 0], abs=0.015)
    assert set(data["outcome"]) == {0, 1}


def test_chances_too_close_for_any_jump_are_refused():
    with pytest.raises(dr.InputError, match="Widen chances"):
        get_task("probability").generate(np.random.default_rng(0), chances=(0.4, 0.6))


@pytest.mark.slow
def test_the_report_speaks_of_probabilities_and_shows_outcomes_beyond_the_slider(tmp_path):
    data = dr.simulate("probability", "fixed-rate", 4, trials=120).data
    percent = data.assign(prediction=(100 * data["prediction"]).clip(10, 90))
    results = dr.describe(percent, paradigm="probability", scale=(10, 90), outcome_scale=(0, 100))
    loaded = dr.load(results.save(tmp_path / "results"))
    page = (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert "from 10 to 90 in steps of 1, where 0 stood for surely no and 100 for surely yes" in page
    assert "Learning rate by trials since a changepoint" in page
    view = paradigm_of(loaded.study).view(loaded.study, pd.DataFrame(), True)
    assert (view.low, view.high) == (0, 100)
    assert [name for name, *_ in view.series] == [
        "True probability",
        "Outcome",
        "Reported probability",
    ]


def test_foucault_and_meyniels_people_follow_the_ideal_observer(real_data):
    study = dr.read(real_data / "foucault2024", **READING)
    assert (study.warnings, study.scale.n_cells) == ((), 513)
    theirs = correlate(study, "estimate_after", "ideal_observer")["value"]
    assert (theirs.count(), theirs.mean()) == (96, pytest.approx(0.7975, abs=5e-5))
    everyone = study.data[["participant"]].drop_duplicates().assign(hazard_rate=0.05)
    belief = latent_variables(study, dr.get_model("optimal-binary"), everyone)["belief"]
    study.data["ours"] = belief
    ours = correlate(study, "prediction", "ours[t-1]")["value"]
    np.testing.assert_allclose(ours, theirs, atol=1e-8)


def test_the_hardest_default_model_fits_their_people(real_data):
    study = dr.read(real_data / "foucault2024", **READING, where="participant=1,2,45,96")
    learners = ("fixed-rate", "optimal-binary", "vkf-binary", "hgf3")
    assert paradigm_of(study).default_models(study) == [f"{n}+perseveration" for n in learners]
    results = dr.fit(study, "hgf3+perseveration")
    assert results.fits[["status", "n_trials"]].to_numpy().tolist() == [["ok", 15 * 74]] * 4
    assert results.run["n_trials"] == 4 * 15 * 75
