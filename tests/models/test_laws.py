"""Laws over the whole catalogue, so that a new entry is tested for free."""

from dataclasses import replace

import numpy as np
import plain_models
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated import covering, everything_free, simulated, with_gaps

from deltarule.inference import check_model, latent_variables, log_posterior
from deltarule.models import MODEL_NAMES, get_model, model_names
from deltarule.models.observations.standard import rescaled
from deltarule.study import Scale


def assert_lawful(laws):
    assert len(laws) == 6
    assert laws["passed"].all(), laws.to_string()


def assert_agrees_with_loop(name, study, values, model=None, tolerance=1e-5):
    model = model or get_model(name)
    held = {"start_bias": 0, "reward_bias": 0, "catch_noise": 0}
    held |= {
        name: p.fixed for name, p in model.parameters_on(study.scale).items() if p.fixed is not None
    }
    found = log_posterior(study, model, values).set_index("participant")["log_likelihood"]
    for participant, session in study.data.groupby("participant"):
        own = values.set_index("participant").loc[participant].dropna().to_dict()
        expected = plain_models.log_likelihood(name, held | own, study.scale, session)
        assert found[participant] == pytest.approx(expected, abs=tolerance)


# A tracker adapted to positions and one to options. Every tracker meets its plain loop below.
ADAPTED = ["hgf3+perseveration+confidence", "kalman+softmax"]


@pytest.mark.parametrize(
    "name", [*covering(MODEL_NAMES, ()), *ADAPTED, "bayes+rating", "rw2+perseveration"]
)
@pytest.mark.slow
def test_every_model_obeys_the_laws(name):
    is_usual = name in MODEL_NAMES + ADAPTED
    assert_lawful(check_model(name, None if is_usual else simulated("fixed-rate")[0]))


@pytest.mark.parametrize("name", ["bayes+perseveration", "optimal+satisficing", "rw2-prior-floor"])
@pytest.mark.slow
def test_the_laws_hold_on_a_circle(name):
    assert_lawful(check_model(name, simulated(name, circular=True)[0]))


@pytest.mark.parametrize("name", covering([*model_names("updates"), *model_names("ratings")]))
@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_a_plain_loop_agrees_on_data_with_gaps(name, seed):
    study, values = simulated(name, people=3, seed=seed)
    assert_agrees_with_loop(name, with_gaps(study, seed), values)


@pytest.mark.parametrize(
    ("name", "circular"), [("kalman", False), ("vkf", True), ("vkf-binary+perseveration", False)]
)
def test_a_plain_loop_agrees_with_a_marker_weight_and_all_else_freed(name, circular):
    model = everything_free(name)
    study, values = simulated(model, people=3, circular=circular)
    assert_agrees_with_loop(name, with_gaps(study, 0), values, model)


@pytest.mark.parametrize("name", ["fixed-rate", "bayes+perseveration", "bayes+satisficing"])
@pytest.mark.slow
def test_a_plain_loop_agrees_on_a_circle(name):
    study, values = simulated(name, people=3, circular=True)
    assert_agrees_with_loop(name, with_gaps(study, 0), values)


@pytest.mark.parametrize("steps", [6, 100, 1000])
def test_ratings_are_scored_on_the_studys_own_grid(steps):
    model = get_model("rw2-prior-floor", free=["rating_noise", "rating_bias"])
    study, values = simulated(model, people=3)
    scale = Scale(1, 7, 6 / steps)
    for name, parameter in model.declared.items():
        values[name] = parameter.convert(values[name], study.scale, scale)
    assert_agrees_with_loop("rw2", rescaled(study, scale), values, model, tolerance=1e-4)


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), hazard_rate=st.floats(0.01, 0.9), catch_noise=st.floats(3, 30))
@pytest.mark.slow
def test_optimal_agrees_with_enumerating_the_changepoints(seed, hazard_rate, catch_noise):
    study, values = simulated("optimal", people=1, trials=28, seed=seed)
    block = study.data[study.data["block"] == 1].assign(catch=[0.0, 0, 1, 0, 0, 1, 0])
    values = values.assign(hazard_rate=hazard_rate, catch_noise=catch_noise)
    beliefs = latent_variables(replace(study, data=block), get_model("optimal"), values)["belief"]
    rows = block.to_dict("records")
    expected = [
        plain_models.enumerated_mean(rows[: count + 1], hazard_rate, catch_noise, study.scale)
        for count in range(len(rows))
    ]
    assert beliefs.to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("hazard_rate", [0.001, 0.1, 0.6])
def test_optimal_stays_near_exact_on_runs_longer_than_it_remembers(hazard_rate):
    study, values = simulated("optimal", people=1, trials=160)
    data = study.data.assign(block=1, trial=np.arange(160), catch=0.0)
    data["outcome"] = (
        np.random.default_rng(0).normal(np.where(data["trial"] < 90, 20, 200), 17.5).clip(0, 300)
    )
    values = values.assign(hazard_rate=hazard_rate)
    found = latent_variables(replace(study, data=data), get_model("optimal"), values)
    observer = plain_models.GridObserver({"hazard_rate": hazard_rate}, study.scale)
    exact = [(observer.update(row, 0), observer.variance**0.5) for row in data.to_dict("records")]
    assert abs(np.c_[found["belief"], found["belief_variance"] ** 0.5] - exact).max() < 0.05


def test_satisficing_without_tolerance_is_the_gaussian_response():
    study, values = simulated("bayes")
    values = values.assign(tolerance=0.0, start_bias=0.0)
    one, other = (
        log_posterior(study, get_model(name), values) for name in ("bayes", "bayes+satisficing")
    )
    assert one["log_likelihood"].to_numpy() == pytest.approx(other["log_likelihood"].to_numpy())
