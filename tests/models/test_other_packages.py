"""The conversions in docs/other-packages.md give the other packages' likelihoods."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit, log_softmax

import deltarule as dr
from deltarule.inference import log_posterior

CHOICES, WINS = np.random.default_rng(0).integers(0, 2, (2, 40))


def ours(model, values, **columns):
    study = dr.read(pd.DataFrame({"participant": "a", "choice": CHOICES, **columns}))
    person = pd.DataFrame([{"participant": "a", **values}])
    return log_posterior(study, model, person)["log_likelihood"].item()


def unscaled_q_learning(outcomes, beta, win_rate, loss_rate, fictitious=False):
    values, total = np.zeros(2), 0
    for choice, outcome in zip(CHOICES, outcomes, strict=True):
        total += log_softmax(beta * values)[choice]
        rate = win_rate if outcome > 0 else loss_rate
        values[choice] += rate * (outcome - values[choice])
        values[1 - choice] += fictitious * rate * (-outcome - values[1 - choice])
    return total


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (0, 1), (-2, 5)])
def test_outcomes_units_move_the_inverse_temperature_and_the_start(low, high):
    outcomes = np.where(WINS, high, low)
    model = dr.get_model("q2", fix={"initial_value": -low / (high - low)})
    values = {"learning_rate_positive": 0.5, "learning_rate_negative": 0.2}
    found = ours(model, values | {"inverse_temperature": 3 * (high - low)}, outcome=outcomes)
    assert found == pytest.approx(unscaled_q_learning(outcomes, 3, 0.5, 0.2))


def test_a_fictitious_update_is_an_opposite_forgone_outcome():
    outcomes = 2 * WINS - 1
    values = {"learning_rate": 0.3, "inverse_temperature": 6}
    found = ours(dr.get_model("q1"), values, outcome=outcomes, forgone=-outcomes)
    assert found == pytest.approx(unscaled_q_learning(outcomes, 3, 0.3, 0.3, fictitious=True))


def test_opposite_options_give_a_softmax_of_one_binary_belief():
    mean, variance, total = 0, 0.1, 0
    for guess, won in zip(CHOICES, WINS, strict=True):
        belief = expit(mean)
        total += log_expit(3 * (2 * belief - 1) * (2 * guess - 1))
        variance = 1 / (1 / (variance + np.exp(-2)) + belief * (1 - belief))
        mean += variance * ((guess if won else 1 - guess) - belief)
    values = {"tonic_volatility": -2, "inverse_temperature": 3}
    found = ours(dr.get_model("hgf2+softmax"), values, outcome=WINS, forgone=1 - WINS)
    assert found == pytest.approx(total)
