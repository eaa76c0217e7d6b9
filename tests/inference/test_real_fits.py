"""Against the best optima known for the papers' data, kept in `expected` beside the data folder."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from deltarule.analysis.agents import keep_participants
from deltarule.inference import Engine, fit_model, log_posterior
from deltarule.models import get_model
from deltarule.models.catalogue import RATING_MODELS
from deltarule.study import read

read_once = cache(read)
UPDATE_MODELS = ["fixed-rate", "bayes", "bayes+perseveration", "bayes+satisficing"]
CASES = [
    *(
        (data, name)
        for data in ("first_experiment", "follow_up_experiment")
        for name in UPDATE_MODELS
    ),
    *(("habicht2022", name) for name in RATING_MODELS),
]


@pytest.mark.parametrize(("data", "name"), CASES)
def test_the_likelihood_agrees_and_the_optimum_is_reached(real_data, data, name):
    table = real_data.parent / "expected" / f"{data}.{name}.tsv"
    if not table.exists():
        pytest.skip("no folder `expected` with the best known optima lies beside DELTARULE_DATA")
    ratings = data == "habicht2022"
    study = read_once(real_data / (data if ratings else f"bruckner2020/al_data/{data}"))
    expected, model = pd.read_csv(table, sep="\t", dtype={"participant": "str"}), get_model(name)

    def above_expected(found):
        return (
            found.set_index("participant")["log_posterior"]
            - expected.set_index("participant")["log_posterior"]
        )

    assert (
        above_expected(log_posterior(study, model, expected)).abs() < (1e-5 if ratings else 1e-6)
    ).all()
    reached = above_expected(fit_model(study, model).fits) > -0.1
    if (data, name) == ("first_experiment", "bayes+perseveration"):
        assert reached.sum() >= 126
    assert reached.mean() >= (0.97 if ratings else 0.95)


@pytest.mark.parametrize(
    ("data", "name", "participant"),
    [
        ("first_experiment", "bayes+perseveration", "25"),
        ("first_experiment", "bayes", "8"),
        ("follow_up_experiment", "bayes", "23"),
    ],
)
def test_a_narrow_peak_far_above_the_broad_one_is_found_at_any_seed(
    real_data, data, name, participant
):
    study = keep_participants(read_once(real_data / f"bruckner2020/al_data/{data}"), [participant])
    fits = (fit_model(study, get_model(name), Engine(seed)).fits for seed in range(12))
    assert np.ptp([each["log_posterior"].item() for each in fits]) < 1.5


OFFERS = {"offered_1": "option_better", "offered_2": "option_worse"}
CHOICES = [
    *(("zorowitz2023", {}, name) for name in ("q1", "q2", "q2+sticky")),
    *(("fontanesi2019", OFFERS, name) for name in ("q1", "q2", "q2+kernel", "q-confirmatory")),
]


@pytest.mark.parametrize(("data", "columns", "name"), CHOICES)
def test_the_same_holds_for_choices(real_data, data, columns, name):
    table = real_data.parent / "expected" / f"{data}.{name}.tsv"
    if not table.exists():
        pytest.skip("no folder `expected` with the best known optima lies beside DELTARULE_DATA")
    study, model = read(real_data / data / "trials.tsv", column=columns), get_model(name)
    expected = pd.read_csv(table, sep="\t", dtype={"participant": str})
    best = expected.set_index("participant")["log_posterior"]

    ours = log_posterior(study, model, expected.drop(columns="log_posterior"))
    assert (ours.set_index("participant")["log_posterior"] - best).abs().max(skipna=False) < 1e-6
    reached = fit_model(study, model).fits.set_index("participant")["log_posterior"]
    assert (reached - best > -0.1).mean() >= 0.98
