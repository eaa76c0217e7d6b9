"""The models of choices against plain loops, and what a simulated choice earns."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pandas as pd
import plain_choices
import pytest
from simulated import covering, everything_free, simulated

import deltarule as dr
from deltarule.inference import (
    draw_values,
    fit_model,
    latent_variables,
    log_posterior,
    simulate_study,
)
from deltarule.models import get_model, model_names
from deltarule.paradigms.bandits import by_best_option, known_payoffs
from deltarule.study import Scale, Study

NAMES = covering(model_names("choices"), ("pearce-hall", "kalman", "hgf3", "optimal-binary"))
OPTIONS = {"gain": ["a", "b", "c", "d"], "loss": ["a", "e", "f"], "pair": ["g", "h"]}


def tangled(seed, people=3, trials=50):
    """Contexts, subsets on offer, stakes, forgone, forced and missed trials, unequal lengths."""
    rng, rows = np.random.default_rng(seed), []
    for person in range(people):
        for trial in range(trials - 3 * person):
            context = rng.choice(list(OPTIONS))
            offered = rng.permutation(OPTIONS[context])[: rng.integers(2, 4)].tolist()
            paid = {f"payoff_{k}": rng.integers(0, 4) - 3.0 * (context == "loss") for k in offered}
            seen = [paid[f"payoff_{k}"] for k in offered]
            answered, fed_back = rng.random(2) > 0.1
            shows_other = answered and fed_back and len(offered) == 2 and rng.random() < 0.6
            rows.append(
                {"participant": f"p{person}", "session": "1", "group": "all"}
                | {"block": 1 + (trial >= 30), "trial": trial + 1, "context": str(context)}
                | {f"offered_{n}": k for n, k in enumerate(rng.permutation(offered).tolist(), 1)}
                | {"choice": offered[0] if answered else None, "forced": float(rng.random() < 0.1)}
                | {"outcome": seen[0] if answered and fed_back else np.nan}
                | {"forgone": seen[1] if shows_other else np.nan}
                | {f"stake_{k}": float(rng.integers(1, 9)) for k in offered}
                | paid
            )
    return Study(pd.DataFrame(rows), Scale(-3, 3, 6), paradigm="choice")


@pytest.mark.parametrize("name", NAMES)
def test_a_plain_loop_agrees_on_tangled_designs(name):
    model = everything_free(name)
    for seed in range(3):
        study = tangled(seed)
        if model.learner.outcomes == "binary":
            paid = study.data.filter(regex="outcome|forgone|payoff")
            study = replace(study, data=study.data.assign(**6 * (paid % 2) - 3))
        values = draw_values(study, model, seed=seed)
        found = log_posterior(study, model, values)["log_likelihood"]
        expected = [
            plain_choices.log_likelihood(name, own, study, own["participant"])
            for own in values.to_dict("records")
        ]
        assert found.tolist() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["q-confirmatory+kernel", "hidden-state+sticky"])
@pytest.mark.slow
def test_the_laws_hold_on_tangled_designs(name):
    laws = dr.check_model(everything_free(name), tangled(0))
    assert len(laws) == 6 and laws["passed"].all(), laws.to_string()


@pytest.mark.slow
def test_labels_and_the_coding_of_outcomes_change_nothing():
    model = get_model("q2+kernel")
    study, _ = simulated(model, people=4, trials=100, task="reversal")
    swapped = {"A": "right", "B": "left"}
    data = study.data.drop(columns=["payoff_A", "payoff_B", "best_option"])
    data = data.assign(choice=data["choice"].map(swapped), outcome=2 * data["outcome"] - 1)
    data = data.assign(offered_1="left", offered_2="right")
    one, other = (
        fit_model(study, model),
        fit_model(replace(study, data=data, scale=Scale(-1, 1, 2)), model),
    )
    assert np.allclose(one.fits["log_likelihood"], other.fits["log_likelihood"], atol=1e-6, rtol=0)
    assert np.allclose(one.parameters["estimate"], other.parameters["estimate"], atol=1e-3)


def test_a_simulated_choice_earns_its_own_outcome_and_keeps_the_design():
    study, model = tangled(1, people=6), get_model("q1+kernel")
    values = draw_values(study, model)
    again = simulate_study(study, model, values)
    before, after = study.data, again.data
    changing = ["choice", "outcome", "forgone"]
    assert after.drop(columns=changing).equals(before.drop(columns=changing))
    assert after[changing].isna().equals(before[changing].isna())
    forced = before["forced"] == 1
    assert after[forced].equals(before[forced])
    assert 0.3 < (after["choice"] != before["choice"])[~forced].mean() < 0.8
    for row in after.dropna(subset="outcome").to_dict("records"):
        assert row["outcome"] == row[f"payoff_{row['choice']}"]
        others = set(plain_choices.on_offer(row)) - {row["choice"]}
        assert np.isnan(row["forgone"]) or [row["forgone"]] == [row[f"payoff_{k}"] for k in others]


def test_a_simulated_learner_learns_from_what_it_earned():
    """Its choices are as likely as the model says, which replayed outcomes would not make them."""
    study, model = tangled(2, people=1, trials=60), everything_free("q-confirmatory+kernel")
    many = pd.concat([study.data.assign(participant=str(n)) for n in range(300)], ignore_index=True)
    design = replace(study, data=many)
    values = draw_values(design, model).assign(inverse_temperature=25.0)
    again = simulate_study(design, model, values)
    offered = again.data.filter(like="offered_").notna().sum(axis=1)
    trials = latent_variables(again, model, values)
    # The expected reciprocal of a draw's own probability is the number of options.
    ratio = (np.exp(-trials["log_likelihood"]) / offered)[trials["scored"]]
    assert abs(ratio.mean() - 1) < 4 * ratio.sem() < 0.1


@pytest.mark.parametrize("kept", [["best_option"], []])
def test_without_payoffs_an_unseen_outcome_comes_from_like_trials(kept):
    model = get_model("q1")
    study, values = simulated(model, people=60, trials=100, task="bandit")
    data = study.data.drop(columns=[*{"payoff_A", "payoff_B", "best_option"} - {*kept}])
    assert np.isnan(known_payoffs(replace(study, data=data))).sum() == len(data)
    guessing = values.assign(inverse_temperature=0.0)
    again = simulate_study(replace(study, data=data), model, guessing).data
    paid = again["outcome"].groupby(again["choice"] == study.data["best_option"]).mean()
    assert paid.tolist() == pytest.approx([0.2, 0.8], abs=0.03 if kept else 0.07)
    same = again["choice"] == data["choice"]
    assert again["outcome"][same].equals(data["outcome"][same])


def test_whoever_always_chose_one_option_gets_a_plain_status():
    study, _ = simulated("q1", people=2, task="reversal")
    data = study.data.assign(
        choice=study.data["choice"].mask(study.data["participant"] == "p0", "A")
    )
    fit = fit_model(replace(study, data=data), get_model("q1"), intervals=False)
    assert fit.fits["status"].tolist() == ["always chose the same option", "ok"]


def test_a_learner_of_ones_own_needs_only_the_new_values():
    @dr.learner(rate=dr.Parameter(0, 1), response="softmax", initial={"visits": 0})
    def own(params, state, trial):
        error = jnp.where(trial.chosen, trial.outcome - state.values, 0)
        return {"values": state.values + params.rate * error, "visits": state.visits + trial.chosen}

    study, values = simulated("q1", people=2, task="restless")
    mine = latent_variables(study, get_model(own), values.assign(rate=values["learning_rate"]))
    built_in = latent_variables(study, get_model("q1"), values)
    assert np.allclose(mine["log_likelihood"], built_in["log_likelihood"])
    assert np.allclose(mine["prediction_error"], study.data["outcome"] / 100 - mine["chosen_value"])
    assert mine["visits"].equals(study.data.groupby(["participant", "choice"]).cumcount() + 1.0)


def test_models_and_studies_that_do_not_go_together_are_refused():
    with pytest.raises(dr.InputError, match=r"Try q1\+softmax"):
        get_model("q1+perseveration")
    with pytest.raises(dr.InputError, match="scores updates, but this is a choice study"):
        fit_model(tangled(0), get_model("fixed-rate"))
    with pytest.raises(dr.InputError, match="scores choices, but this is a prediction study"):
        fit_model(simulated("fixed-rate")[0], get_model("q1"))
    with pytest.raises(dr.InputError, match="forced changes within blocks"):
        fit_model(replace(tangled(0), by="forced"), get_model("q1"))


def test_contexts_may_be_fitted_apart():
    study, model = tangled(0), get_model("q1")
    values = draw_values(study, model).drop(columns="condition")
    whole = log_posterior(study, model, values)["log_likelihood"]
    apart = log_posterior(replace(study, by="context"), model, values)
    assert np.allclose(apart.groupby("participant")["log_likelihood"].sum(), whole)


@pytest.mark.parametrize(("task", "expected"), [("reversal", True), ("restless", False)])
def test_the_best_option_guides_draws_only_where_payoffs_do_not_drift(task, expected):
    study = simulated("q1", people=10, trials=100, task=task)[0]
    data = study.data.drop(columns=study.data.filter(like="payoff"))
    assert (by_best_option(replace(study, data=data)) == expected).all()


def test_values_are_given_on_trials_without_feedback():
    frame = pd.DataFrame(
        {"participant": "p", "choice": list("ABAB"), "outcome": [1, 0, None, None]}
    )
    study = dr.read(frame)
    values = draw_values(study, get_model("q1"), seed=0).assign(learning_rate=0.5)
    trials = latent_variables(study, get_model("q1"), values)
    assert trials["chosen_value"].tolist() == [0.5, 0.5, 0.75, 0.25]
    assert trials["prediction_error"].notna().tolist() == [True, True, False, False]


@pytest.mark.slow
def test_a_response_that_reads_its_own_outcome_breaks_a_law():
    @dr.response(scores="choices", base=dr.Parameter(0, 20), gain=dr.Parameter(1, 20))
    def after_win(p, values, trial, offered):
        return (p.base + p.gain * trial.outcome) * values

    laws = dr.check_model(("q1", after_win)).set_index("law")
    assert "its own trial's outcome" in laws["detail"]["a later trial cannot change an earlier one"]
