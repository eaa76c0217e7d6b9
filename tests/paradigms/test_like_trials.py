"""Which trials count as alike, for a win and for an outcome that nobody saw."""

import numpy as np
import pandas as pd
import pytest

import deltarule as dr
from deltarule.paradigms.bandits import payoffs, unknown_payoffs
from deltarule.paradigms.choice_history import History


@pytest.mark.parametrize("arm", ["group", "session", "condition"])
def test_unseen_outcomes_follow_the_schedule_of_their_own_arm(arm):
    rng, row = np.random.default_rng(0), np.arange(4000)
    is_easy, took_best = row < 2000, rng.random(4000) < 0.5
    edge = np.where(is_easy, 0.4, 0.1) * np.where(took_best, 1, -1)
    frame = pd.DataFrame(
        {
            "participant": row // 200,
            arm: np.where(is_easy, "easy", "hard"),
            "choice": np.where(took_best, "A", "B"),
            "outcome": 1.0 * (rng.random(4000) < 0.5 + edge),
            "best_option": "A",
        }
    )
    study = dr.read(frame)
    drawn = pd.Series(payoffs(study)(0, "test")[:, 1]).where(unknown_payoffs(study)[:, 1])
    means = drawn.groupby(study.data[arm]).mean()
    assert means.to_dict() == pytest.approx({"easy": 0.1, "hard": 0.4}, abs=0.06)


def test_nothing_is_a_win_in_a_condition_of_losses():
    frame = pd.DataFrame(
        {
            "participant": "p",
            "condition": ["gain"] * 4 + ["loss"] * 4,
            "block": [1] * 4 + [2] * 4,
            "choice": list("ABABABAB"),
            "outcome": [1, 0, 0, 1, 0, -1, -1, 0],
        }
    )
    assert History(dr.read(frame)).won.tolist() == [1, 0, 0, 1] * 2
