"""Folds, what may reach a fold's estimates, and the scores."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from small_studies import noisy_study, study_of

import deltarule as dr
from deltarule.analysis.cross_validation.differences import CHANCE, SCORE, held_out_table
from deltarule.analysis.cross_validation.folds import assign_folds
from deltarule.analysis.cross_validation.scoring import cross_validate
from deltarule.inference import fit_model, latent_variables, shrinkage
from deltarule.inference.likelihood import batches
from deltarule.inference.likelihood.posterior import Posterior
from deltarule.inference.likelihood.priors import PopulationPrior
from deltarule.inference.likelihood.sequences import prepare
from deltarule.inference.search.axes import Axes
from deltarule.study import UNIT


def in_blocks(task, model, people=5, blocks=4, trials=10):
    parts = [
        dr.simulate(task, model, participants=people, trials=trials, seed=block)
        .study.data.assign(block=block)
        .assign(trial=lambda data: data.groupby("participant").cumcount() + 1)
        for block in range(1, blocks + 1)
    ]
    data = pd.concat(parts).sort_values(["participant", "block", "trial"], ignore_index=True)
    return replace(dr.simulate(task, model, participants=1, trials=trials).study, data=data)


def folds_of(lengths, level=None, people=5):
    """People with blocks of these lengths. `level` gives each trial's, by its block and place."""
    block = np.tile(np.arange(len(lengths)).repeat(lengths), people)
    place = np.tile(np.arange(sum(lengths)), people)
    study = study_of(
        participant=np.arange(people).repeat(sum(lengths)).astype(str),
        block=block,
        level=level(block, place) if level else 0,
        prediction=place,
        outcome=1,
    )
    assigned = assign_folds(prepare(study, dr.get_model("fixed-rate")), ["level"] if level else [])
    assert ((assigned["fold"] > 0) == study.transitions["update"].notna()).all()
    return study.data.join(assigned).query("fold > 0")


@pytest.mark.parametrize(
    ("lengths", "level", "whole", "count"),
    [
        ([20] * 3, None, True, 3),
        ([10] * 12, None, True, 5),
        ([20] * 4, lambda block, place: block % 2, True, 4),
        ([8] * 10, lambda block, place: block % 5, True, 5),
        ([60], None, False, 5),
        ([30] * 2, None, False, 5),
        ([5, 5, 50], None, False, 5),
        ([20] * 4, lambda block, place: block == 0, False, 5),
        ([60], lambda block, place: place < 8, False, 5),
    ],
)
def test_whole_blocks_go_where_they_leave_enough_of_every_level(lengths, level, whole, count):
    rows = folds_of(lengths, level)
    assert (rows["whole_blocks"] == whole).all()
    assert (rows.groupby("participant")["fold"].nunique() == count).all()
    assert (rows.groupby(["participant", "level"])["fold"].nunique() > 1).all()
    if whole:
        assert (rows.groupby(["participant", "block"])["fold"].nunique() == 1).all()
    else:
        each = rows.groupby(["participant", "level"])["fold"]
        assert (each.agg(lambda folds: (folds.diff() != 0).sum()) == 5).all()
    # No fold holds the same trial of everyone.
    assert (rows.groupby(["block", "trial"])["fold"].nunique() == count).all()


def test_folds_follow_neither_the_files_order_nor_the_models():
    study = in_blocks("bandit", "q1", blocks=2)
    study = replace(study, data=study.data.assign(context=study.data["trial"] % 2))
    q1 = dr.get_model("q1")
    carrying = replace(q1, learner=replace(q1.learner, across_blocks=True))
    backward = study.data.sort_values("participant", ascending=False, kind="stable")

    def folds(data, model):
        sequences = prepare(replace(study, data=data.reset_index(drop=True)), model)
        return assign_folds(sequences)["fold"].set_axis(data.index[sequences.source]).sort_index()

    assert folds(study.data, q1).equals(folds(study.data, carrying))
    assert folds(study.data, q1).equals(folds(backward, q1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "model", "blocks"),
    [
        ("reversal", "q1+kernel", 4),
        ("helicopter", "fixed-rate", 4),
        ("probability", "fixed-rate", 4),
        ("effort", "rw1-prior", 1),
    ],
)
def test_no_held_out_response_reaches_its_folds_estimates(task, model, blocks):
    """In stretches, too, if the model does not read earlier responses."""
    study, model = in_blocks(task, model, blocks=blocks, trials=40 // blocks), dr.get_model(model)
    before, data = cross_validate(study, model), study.data
    held = pd.Series(before.folds == 2)
    if blocks > 1:
        held = held.groupby([data["participant"], data["block"]]).transform("any")
    # One response throughout would also change who counts as never having moved.
    column = model.response.observation.column
    changed = data.assign(**{column: data[column].mask(held, data[column].iloc[0])})
    after = cross_validate(replace(study, data=changed), model)

    assert before.scores[CHANCE].sum() < before.scores[SCORE].sum() < 0
    assert (before.folds == after.folds).all()
    same = (before.estimates == after.estimates).all(axis=1).groupby(before.estimates["fold"])
    assert same.all()[2]
    assert not same.any().drop(2).any()
    assert (before.scores[SCORE] != after.scores[SCORE]).all()


@dr.response(scores=dr.Ratings("sure", (1, 7)), sureness=dr.Parameter(1, 7))
def sure(params, belief, trial, cell):
    return dr.normal_mass(cell, params.sureness, 2)


@pytest.mark.slow
def test_each_response_is_scored_once_by_a_learner_that_saw_every_outcome():
    """With gaps, sessions, a split, a second observation and a response of the user's."""
    study = noisy_study(people=4)
    data = study.data.assign(participant=np.repeat([*"aabb"], 40), session=np.repeat([*"1212"], 40))
    ratings = (data.index % 7 + 1.0).where(data.index % 5 > 0)
    study = replace(study, data=data.assign(sure=ratings))
    model = dr.get_model(("rw1", "gaussian", sure), split={"learning_rate": "condition"})
    found = cross_validate(study, model)

    expected = 0
    for fold, values in found.estimates.groupby("fold"):
        trials = latent_variables(study, model, values.drop(columns="fold"))
        # An update stands on the row after its outcome.
        scores = trials.assign(update=trials["prediction_log_likelihood"].shift(-1))
        scores = scores[["update", "sure_log_likelihood"]].sum(axis=1) * (found.folds == fold)
        expected += scores.groupby([trials[key] for key in UNIT]).sum()
    assert list(found.scores[SCORE]) == pytest.approx(list(expected), abs=1e-6)
    updates = study.transitions["update"].count()
    assert found.scores[CHANCE].sum() == pytest.approx(-updates * np.log(301) - 128 * np.log(7))


def test_a_model_that_guesses_scores_exactly_chance():
    study = dr.simulate("reversal", participants=3, trials=20).study
    model = dr.get_model("win-stay", fix={"inverse_temperature": 0})
    scores = cross_validate(study, model).scores
    assert list(scores[SCORE]) == pytest.approx(list(scores[CHANCE]))
    assert held_out_table(scores.assign(model="guess"))["n_below_chance"].item() == 0


@pytest.mark.slow
def test_someone_who_cannot_be_fitted_does_not_move_the_prior():
    @dr.learner(rate=dr.Parameter(0, 1))
    def fragile(params, state, trial):
        rate = jnp.where(trial.broken, jnp.nan, params.rate)
        return {"belief": trial.prediction + rate * (trial.outcome - trial.prediction)}

    study = dr.simulate("helicopter", "fixed-rate", participants=7, trials=24).study
    number = pd.factorize(study.data["participant"])[0]
    data = study.data.assign(broken=1.0 * (number == 4)).drop(columns="start", errors="ignore")
    data["prediction"] = data["prediction"].mask(number == 5, 150).mask(number == 6)
    model = dr.get_model(fragile)
    everyone, sound = (cross_validate(replace(study, data=d), model) for d in (data, data[:96]))
    assert list(everyone.scores[SCORE][:4]) == list(sound.scores[SCORE])
    assert np.isnan(everyone.scores[SCORE][4])


def test_the_learned_prior_is_the_most_probable_population():
    rng, axes = np.random.default_rng(0), Axes([dr.Parameter(0, 1)] * 2)
    roots = rng.normal(size=(30, 2, 3))
    precision = roots @ roots.mT
    noise = np.linalg.inv(precision)
    seen = np.array([rng.multivariate_normal([1, -1], each + np.diag([1, 0.2])) for each in noise])

    def deviance(population):
        centre, spread = population[:2], np.exp(population[2:])
        covariance, distance = noise + np.diag(spread**2), (seen - centre)[..., None]
        data = np.linalg.slogdet(covariance)[1].sum()
        data += (distance * np.linalg.solve(covariance, distance)).sum()
        priors = stats.norm.logpdf(centre, 0, 2.5) + stats.gamma.logpdf(spread, 2) + np.log(spread)
        return data - 2 * priors.sum()

    best, start = optimize.minimize(deviance, np.zeros(4)).x, PopulationPrior(*np.ones((2, 2)))
    found = shrinkage.learned_prior(precision, (precision @ seen[..., None])[..., 0], axes, start)
    assert [*found.centre, *np.log(found.spread)] == pytest.approx(best, abs=0.01)


@pytest.mark.slow
def test_more_rounds_hardly_move_the_prior_of_people_near_a_bound(monkeypatch):
    groups = {"all": {"learning_rate": 0.9}}
    study = dr.simulate("reversal", "q1", participants=40, trials=80, groups=groups).study
    sequences, engine = prepare(study, dr.get_model("q1"), standard=True), dr.inference.Engine()
    usual = shrinkage.shrunken_values(sequences, engine, "").prior
    monkeypatch.setattr(shrinkage, "ROUNDS", 8)
    settled = shrinkage.shrunken_values(sequences, engine, "").prior
    assert [*usual.centre, *usual.spread] == pytest.approx(
        [*settled.centre, *settled.spread], abs=0.1
    )


@pytest.mark.slow
def test_five_folds_evaluate_no_more_likelihoods_than_five_fits_on_any_cores(monkeypatch):
    study, model = dr.simulate("reversal", participants=20, trials=80).study, dr.get_model("q1")
    counts, run = [], Posterior.run

    def counting(*arguments):
        *_, steps = found = run(*arguments)
        counts.append((steps + 1).sum())
        return found

    monkeypatch.setattr(Posterior, "run", counting)
    fit_model(study, model, intervals=False)
    one_fit = sum(counts)
    found = cross_validate(study, model)
    assert found.folds.max() == 5
    assert sum(counts) - one_fit <= 5 * one_fit
    monkeypatch.setattr(batches, "_batch_count", lambda *sizes: 3)
    assert cross_validate(study, model).scores.equals(found.scores)


def test_differences_are_over_people_whom_every_model_scored():
    fits = pd.DataFrame({"participant": [*"aabcd"] * 2, "session": [*"12111"] * 2}).assign(
        condition="all",
        model=np.repeat(["plain", "rich"], 5),
        **{SCORE: [-4, -6, -10, -12, -1, -4, -5, -9, -20, np.nan], CHANCE: -11},
    )
    rich = held_out_table(fits).loc["rich"]
    assert list(rich) == pytest.approx([-38, -6, 9, 1, 1, 3])
    fits.loc[5, SCORE] = -np.inf
    rich = held_out_table(fits).loc["rich"]
    assert rich[SCORE] == rich["held_out_difference"] == -np.inf
    assert np.isnan(rich["held_out_standard_error"])
