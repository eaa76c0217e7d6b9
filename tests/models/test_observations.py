"""What a response may read, several responses in one model, and each participant's own grid."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from simulated import simulated, with_gaps

from deltarule.errors import InputError
from deltarule.inference import (
    check_model,
    draw_values,
    fit_model,
    latent_variables,
    log_posterior,
    simulate_study,
)
from deltarule.models import Parameter, Ratings, get_model, learner, normal_mass, response
from deltarule.study import Scale, read


@learner(
    rate=Parameter(0, 1),
    initial={"errors": {"recent": [0.1, 0.1], "usual": 0.1}},
    scale_free=True,
)
def tracking(params, state, trial):
    error = trial.outcome - trial.prediction
    size, before = jnp.abs(error) / trial.scale.width, state.errors
    recent = jnp.stack([size, before["recent"][0]])
    usual = before["usual"] + params.rate * (size - before["usual"])
    return {
        "belief": trial.prediction + params.rate * error,
        "errors": {"recent": recent, "usual": usual},
    }


@response(reads=["belief", "errors"], spread=Parameter(0.2, 1), scale_free=True)
def unsure(params, known, trial, cell):
    size = known.errors["recent"].mean() + known.errors["usual"] * params.rate  # the learner's own
    return normal_mass(cell, known.belief, params.spread * (0.02 + size) * trial.scale.width)


@response(scores=Ratings("sure", (1, 7)), reads="errors", slope=Parameter(0, 30), scale_free=True)
def sure(params, errors, trial, cell):
    return normal_mass(cell, 6 - params.slope * errors["usual"], 0.8)


BOTH = get_model((tracking, unsure, sure))


@pytest.fixture(scope="module")
def rated():
    design = with_gaps(simulated("fixed-rate", people=12, trials=120, task="helicopter")[0], 0)
    asked = np.where(np.arange(len(design.data)) % 5, 4.0, np.nan)
    design = replace(design, data=design.data.assign(sure=asked))
    values = draw_values(design, BOTH)
    return simulate_study(design, BOTH, values), values


@pytest.mark.slow
def test_a_model_with_two_responses_that_read_a_pytree_obeys_the_laws(rated):
    laws = check_model(BOTH, rated[0])
    assert len(laws) == 6 and laws["passed"].all(), laws.to_string()


@pytest.mark.slow
def test_a_second_response_agrees_with_a_plain_loop_and_recovers(rated):
    study, values = rated
    trials = latent_variables(study, BOTH, values)
    own, expected = values.iloc[0], []
    for _, block in study.data.query("participant == 'p0'").groupby("block"):
        usual, belief = 0.1, np.nan
        for row in block.itertuples():
            edges = np.array([-np.inf, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, np.inf])
            masses = np.diff(norm.cdf(edges, 6 - own["slope"] * usual, 0.8))
            chances = np.r_[np.nan, 0.997 * masses + 0.003 / 7]
            expected.append(np.log(chances[int(np.nan_to_num(row.sure))]))
            here = belief if np.isnan(row.prediction) else row.prediction
            if not np.isnan(error := row.outcome - here):
                usual += own["rate"] * (abs(error) / 300 - usual)
                belief = here + own["rate"] * error
    assert np.allclose(trials["sure_log_likelihood"][: len(expected)], expected, equal_nan=True)
    parts = trials[["prediction_log_likelihood", "sure_log_likelihood"]].sum(axis=1, min_count=1)
    assert np.allclose(parts, trials["log_likelihood"], equal_nan=True)

    fit = fit_model(study, BOTH, intervals=False)
    assert fit.fits["log_likelihood"].sum() > parts.sum()
    assert fit.values["slope"].corr(values["slope"]) > 0.9


def test_responses_that_cannot_go_together_are_refused(rated):
    with pytest.raises(InputError, match="both score the prediction"):
        get_model("bayes+gaussian+rating")
    assert (
        get_model((tracking, sure)).responses == get_model((tracking, "gaussian", sure)).responses
    )
    with pytest.raises(InputError, match="Unknown state of bayes 'errors'"):
        fit_model(rated[0], get_model(("bayes", "gaussian", sure)))
    with pytest.raises(InputError, match=r"sure is 9\.0 for participant p0"):
        fit_model(replace(rated[0], data=rated[0].data.assign(sure=9.0)), BOTH)


@pytest.mark.parametrize("name", ["fixed-rate+perseveration", "rw1-floor"])
@pytest.mark.slow
def test_everyone_is_simulated_and_scored_on_their_own_grid(name):
    model, (study, values) = get_model(name), simulated(name, people=3)
    grids = {"p0": (1, 0), "p1": (7, 3), "p2": (10, 0)}
    own = study.data["participant"].map(grids)
    data = study.data.assign(response_step=own.str[0] * 1.0, response_offset=own.str[1] * 1.0)
    data["prediction"] = 70 + data["response_offset"]
    mixed = simulate_study(replace(study, data=data), model, values)
    assert ((mixed.data["prediction"] - own.str[1]) % own.str[0] == 0).all()

    fit, alone = fit_model(mixed, model, intervals=False), []
    for label, (step, offset) in grids.items():
        rows = mixed.data[mixed.data["participant"] == label].filter(regex="^(?!response_)")
        scale = Scale(0, study.scale.high, step, offset=offset)
        one = replace(study, data=rows.reset_index(drop=True), scale=scale)
        alone.append(log_posterior(one, model, fit.values))
    assert np.allclose(pd.concat(alone)["log_likelihood"], fit.fits["log_likelihood"], atol=1e-6)

    coarse = replace(mixed, data=mixed.data.query("participant != 'p0'").reset_index(drop=True))
    assert check_model(model, coarse)["passed"].all()


def test_a_second_response_given_after_the_outcome_is_scored_on_its_own_trial(tmp_path):
    def model(**when):
        @response(scores=Ratings("sure", (1, 7), **when), reads="errors", scale_free=True)
        def sure(params, errors, trial, cell):
            return normal_mass(cell, 6 - 15 * errors["usual"], 0.8)

        return get_model((tracking, unsure, sure))

    rng = np.random.default_rng(0)
    late = pd.DataFrame(rng.integers(1, 8, (30, 3)), columns=["prediction", "outcome", "sure"])
    late.assign(participant="a").to_csv(tmp_path / "a.csv", index=False)
    study = read(tmp_path / "a.csv", scale=(1, 7), response_after_outcome=True)
    moved = replace(study, data=study.data.assign(sure=study.data["sure"].shift()))
    after, before = model(after_outcome=True), model(after_outcome=False)
    values = draw_values(study, after)
    with pytest.raises(InputError, match="after_outcome=True"):
        latent_variables(study, model(), values)
    scores = latent_variables(study, after, values)["sure_log_likelihood"]
    assert scores.count() == 30
    assert scores.equals(latent_variables(moved, before, values)["sure_log_likelihood"])
    drawn = simulate_study(study, after, values).data["sure"]
    assert drawn.shift().equals(simulate_study(moved, before, values).data["sure"])


def test_a_learner_reads_a_late_second_response_alike_in_fits_and_simulations():
    @learner(initial={"last": 4.0})
    def recalling(params, state, trial):
        return {"belief": trial.outcome, "last": jnp.nan_to_num(trial.sure, nan=4.0)}

    @response(scores=Ratings("sure", (1, 7), after_outcome=True), reads="last")
    def next_in_turn(params, last, trial, cell):
        return normal_mass(cell, last % 7 + 1, 0.01)

    model = get_model((recalling, "gaussian", next_in_turn), fix={"sure_lapse": 0})
    late = pd.DataFrame({"participant": "a", "prediction": [2, 5] * 4, "outcome": 3, "sure": 1.0})
    study = read(late, scale=(1, 7), response_after_outcome=True)
    values = draw_values(study, model)
    again = simulate_study(study, model, values)
    assert again.data["sure"].dropna().tolist() == [5, 6, 7, 1, 2, 3, 4, 5]
    scores = latent_variables(again, model, values)["sure_log_likelihood"].dropna()
    assert scores.tolist() == pytest.approx([0] * 8, abs=1e-6)
