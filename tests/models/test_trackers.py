"""The learners of one stream of outcomes, against their authors' output and at their extremes."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import plain_models
import plain_trackers
import pytest
from simulated import simulated
from small_studies import study_of

import deltarule as dr
from deltarule.inference import fit_model, latent_variables, log_posterior
from deltarule.inference.likelihood.batches import batches
from deltarule.inference.likelihood.sequences import prepare
from deltarule.models import get_model
from deltarule.study import Scale

CHANCES = Scale(0, 1, 0.01, no_and_yes=(0, 1))
AROUND_ONE = Scale(0.5, 1.5, 0.001)
HGF_BINARY = {"initial_variance": 1, "tonic_volatility": -2.5, "meta_volatility": -6}
HGF_CONTINUOUS = {
    "prior_belief": 1.04, "initial_variance": 1e-4, "noise_variance": 1e-4,
    "initial_parent_variance": 0.1, "tonic_volatility": -13, "meta_volatility": -2,
}  # fmt: skip
VKF = {"volatility_rate": 0.1, "initial_volatility": 0.1, "noise_variance": 0.1}


def demo(real_data, name, scale=None):
    """One of the HGF Toolbox's inputs, seen by someone who predicts the last outcome but one."""
    outcome = pd.read_csv(real_data / "hgf" / f"{name}.tsv", sep="\t")["outcome"]
    scale = scale or (CHANCES if name == "binary" else AROUND_ONE)
    return study_of(scale, outcome=outcome, prediction=outcome.shift(2).ewm(3).mean().round(2))


def latents(study, model, **values):
    model = get_model(model, fix=values)
    return latent_variables(study, model, pd.DataFrame({"participant": ["1"]}))


@pytest.mark.parametrize(
    ("theirs", "model", "values"),
    [
        ("hgf_binary", "hgf3-classic", HGF_BINARY),
        ("uhgf_binary", "hgf3", HGF_BINARY),
        ("uhgf_continuous", "hgf-continuous", HGF_CONTINUOUS),
        ("vkf", "vkf", VKF | {"prior_belief": 0}),
        ("vkf_bin", "vkf-binary", VKF),
    ],
)
def test_trajectories_are_those_of_the_authors_code(real_data, theirs, model, values):
    path = real_data.parent / "expected" / "trajectories.tsv"
    if not path.exists():
        pytest.skip("the output of the authors' code is not beside DELTARULE_DATA")
    expected = pd.read_csv(path, sep="\t").query("model == @theirs").dropna(axis=1)
    binary = "bin" in theirs
    study = demo(real_data, "binary" if binary else "continuous")
    ours = latents(study, model, marker_weight=0, **values)
    ours["mean"] = ours["log_odds" if binary else "belief"]
    first = {"mean": 0, "volatility": 0.1, "belief": 0.5 if binary else 1.04}
    before = ours[ours.columns.intersection(first)].shift().fillna(first)
    ours = ours.join(before.add_suffix("_before")).assign(prediction=before["belief"])
    compared = expected.columns.drop(["model", "trial"])
    assert len(compared) >= 2
    error = abs(ours[compared].to_numpy() - expected[compared].to_numpy())
    assert error.max() < 1e-8


def test_optimal_binary_is_foucault_and_meyniels_ideal_observer(real_data):
    trials = pd.read_csv(real_data / "foucault2024" / "trials.tsv", sep="\t")
    columns = dict(trials[["block", "trial", "outcome"]])
    study = study_of(
        Scale(0.1, 0.9, 1 / 640, no_and_yes=(0, 1)),
        participant=trials["participant"].astype(str),
        prediction=trials.groupby(["participant", "block"])["estimate_after"].shift(),
        **columns,
    )
    values = pd.DataFrame({"session": ["1"], "hazard_rate": 0.05})
    belief = latent_variables(study, get_model("optimal-binary"), values)["belief"]
    assert abs(belief - trials["ideal_observer"]).max(skipna=False) < 1e-8


@pytest.mark.slow
@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("model", "inputs"),
    [("hgf3", "binary"), ("hgf-continuous", "continuous"), ("hgf-continuous", "binary")],
)
def test_an_hgf_is_finite_all_over_its_bounds(real_data, model, inputs, precision):
    study = demo(real_data, inputs)
    for marker_weight in (0, 1):
        chosen = get_model(model, fix={"marker_weight": marker_weight})
        sequences = prepare(study, chosen, standard=True)
        [batch] = batches(sequences, np.arange(1), sequences.free(), 1000)
        positions = np.random.default_rng(0).random((1000, len(batch.free)))
        found = batch.likelihood(precision)(np.zeros(1000, int), positions)
        assert all(np.isfinite(each).all() for each in found)


def test_the_classic_rule_is_impossible_just_where_a_plain_loop_fails():
    """Each person stops a trial later, so one fails on their last outcome, which is not scored."""
    outcomes, values = [0] * 12 + [1] * 6, {"tonic_volatility": -1.0, "meta_volatility": 2.0}
    rows = [(str(last), x) for last in range(2, len(outcomes)) for x in outcomes[:last]]
    people, outcome = zip(*rows, strict=True)
    study = study_of(CHANCES, participant=people, outcome=outcome, prediction=0.5)
    model = get_model("hgf3-classic", fix=values | {"marker_weight": 0})
    values = pd.DataFrame({"session": ["1"], "motor_noise": 0.1, "update_noise": 0.1})
    held = {name: each.fixed for name, each in model.parameters_on(CHANCES).items()}

    def is_possible(session):
        try:
            list(plain_models.tracker_trials(model.name, held, CHANCES, session.to_dict("records")))
        except plain_trackers.Impossible:
            return False
        return True

    expected = np.array(
        [is_possible(own) for _, own in study.data.groupby("participant", sort=False)]
    )
    found = log_posterior(study, model, values)["log_likelihood"]
    assert expected.any() and not expected.all()
    assert np.isfinite(found[expected]).all() and (found[~expected] == -np.inf).all()


@pytest.mark.slow
def test_a_fit_ends_where_it_is_possible_in_double_precision():
    @dr.learner(rate=dr.Parameter(0, 1))
    def edgy(params, state, trial):
        edge = 0.3 if params.rate.dtype == jnp.float64 else 0.31  # as rounding might move it
        belief = trial.prediction + params.rate * (trial.outcome - trial.prediction)
        return {"belief": belief, "impossible": params.rate > edge}

    study, _ = simulated("fixed-rate", people=2, means={"learning_rate": 0.8})
    model = get_model(edgy, fix={"motor_noise": 20, "update_noise": 0.2})
    fit = fit_model(study, model, intervals=False)
    assert (fit.fits["status"] == "ok").all() and fit.values["rate"].between(0.28, 0.3).all()


@pytest.mark.parametrize(
    ("task", "model", "advice"),
    [
        ("helicopter", "hgf3+perseveration", r"has amounts. Try hgf-continuous\+perseveration\."),
        ("restless", "vkf-binary", r"has amounts. Try vkf\."),
        ("probability", "bayes", r"has yes-or-no outcomes. Try optimal-binary\."),
        ("reversal", "kalman+perseveration", r"--task with one of helicopter"),
    ],
)
def test_a_pairing_that_makes_no_sense_names_one_that_would(task, model, advice):
    with pytest.raises(dr.InputError, match=advice):
        dr.simulate(task, model, 1, trials=10)


def test_a_learner_named_alone_takes_the_usual_response_of_the_study():
    kinds = ("updates", "ratings", "choices")
    found = [get_model("vkf", scores=scores) for scores in kinds]
    assert [(model.name, model.scores) for model in found] == [("vkf", each) for each in kinds]
    assert get_model("bayes", scores="ratings").scores == "updates"
