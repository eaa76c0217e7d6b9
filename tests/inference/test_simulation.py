from dataclasses import replace

import numpy as np
import pytest
from simulated import simulated, with_gaps

from deltarule.errors import InputError
from deltarule.inference import draw_values, population_of, simulate_study
from deltarule.inference.likelihood import replay
from deltarule.models import get_model

MODEL = get_model("bayes+perseveration")


def test_outcomes_gaps_and_shifts_are_replayed():
    study, values = simulated(MODEL)
    study = with_gaps(study, 1)
    again = simulate_study(study, MODEL, values, seed=5)
    assert again.data["outcome"].equals(study.data["outcome"])
    assert again.data["prediction"].isna().equals(study.data["prediction"].isna())
    assert not again.data["prediction"].equals(study.data["prediction"])
    inside = again.data["start"].shift(-1).between(0, 300, inclusive="neither")
    assert np.allclose(again.transitions["shift"][inside], study.transitions["shift"][inside])
    first = study.transitions["new_block"]
    assert again.data["prediction"][first].equals(study.data["prediction"][first])


def test_a_participants_simulation_does_not_depend_on_the_others():
    study, values = simulated(MODEL)
    everyone = simulate_study(study, MODEL, values).data
    alone = simulate_study(study, MODEL, values.iloc[[4]]).data
    assert alone.equals(everyone[everyone["participant"] == "p4"].reset_index(drop=True))


def test_a_dropout_shares_the_others_kernel_and_responds_as_alone(monkeypatch):
    study, values = simulated(MODEL, trials=100)
    kept = (study.data["participant"] != "p0") | (study.data.index < 10)
    study = replace(study, data=study.data[kept].reset_index(drop=True))
    shapes, compiled = set(), replay.compiled

    def watched(kernel, fixed, values, columns):
        shapes.add(columns["@real"].shape)
        return compiled(kernel, fixed, values, columns)

    monkeypatch.setattr(replay, "compiled", watched)
    everyone = simulate_study(study, MODEL, values).data
    assert len(shapes) == 1
    alone = simulate_study(study, MODEL, values[:1]).data
    assert len(shapes) == 2
    assert alone.equals(everyone[: len(alone)])


def test_two_rows_of_values_for_one_person_are_refused():
    study, values = simulated(MODEL)
    with pytest.raises(InputError, match="one row for each participant"):
        simulate_study(study, MODEL, values.iloc[[0, 0, 1]])


def test_a_missing_value_is_named():
    study, values = simulated(MODEL)
    with pytest.raises(InputError, match="needs a value for: hazard_rate"):
        simulate_study(study, MODEL, values.drop(columns="hazard_rate"))


def test_drawn_people_are_the_stated_population():
    model = get_model("rw2-prior")
    study, values = simulated(model, people=3000, trials=2)
    for row in population_of(model, study.scale).itertuples():
        drawn = values[row.parameter]
        assert drawn.mean() == pytest.approx(row.mean, abs=0.07 * row.sd)
        assert drawn.between(row.low, row.high).mean() == pytest.approx(0.9, abs=0.02)
    moved = draw_values(study, model, means={"learning_rate_negative": 0.7})
    assert moved["learning_rate_negative"].mean() == pytest.approx(0.7, abs=0.02)
    with pytest.raises(InputError, match="beyond its bounds"):
        draw_values(study, model, means={"learning_rate_negative": 1})
