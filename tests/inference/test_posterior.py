"""The compiled search against the same steps driven from Python, and what it compiles anew."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from simulated import simulated

import deltarule as dr
from deltarule.inference import fit_model
from deltarule.inference.likelihood.batches import batches, with_prior
from deltarule.inference.likelihood.posterior import Posterior
from deltarule.inference.likelihood.priors import GaussianPrior, PopulationPrior
from deltarule.inference.likelihood.sequences import prepare
from deltarule.inference.search.optimiser import Stopping, maximise

MODEL = dr.get_model("fixed-rate")


@pytest.fixture(scope="module")
def batch():
    study = simulated(MODEL, people=4, trials=200)[0]
    rows = study.data.groupby("participant").cumcount()
    lengths = study.data["participant"].factorize()[0] * 13 + 150
    data = study.data[rows < lengths].drop(columns="start")
    sequences = prepare(replace(study, data=data), MODEL, standard=True)
    (found,) = batches(sequences, np.arange(4), sequences.free(), 0)
    return found


@pytest.mark.parametrize("kind", ["values", "log odds"])
def test_more_runs_than_a_queue_holds_end_where_python_takes_them(batch, kind):
    prior = {
        "values": GaussianPrior(batch.axes, np.array([3.0, 0.2, 0.5]), np.array([1.0, 0, 30])),
        "log odds": PopulationPrior(np.array([0.5, 0, -1]), np.array([1.0, 2, 0.5])),
    }[kind]
    compiled, rng = Posterior(batch, prior, np.float64), np.random.default_rng(0)
    count = compiled.capacity + 7
    units, starts = np.sort(rng.integers(4, size=count)), rng.uniform(0.1, 0.9, (count, 3))
    held, stopping = rng.integers(-1, 3, count), Stopping(steps=6, gain=1)
    found, expected = (
        maximise(objective, units, starts, stopping, held=held)
        for objective in (compiled, with_prior(batch.likelihood(np.float64), prior))
    )
    assert found[0] == pytest.approx(expected[0], abs=1e-5)
    assert found[1] == pytest.approx(expected[1], abs=1e-6)
    assert (found[1] == starts)[np.arange(3) == held[:, None]].all()


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_run_ends_alike_in_any_lane_and_any_company(batch, precision):
    posterior, rng = Posterior(batch, None, precision), np.random.default_rng(1)
    units, starts, stopping = np.arange(4).repeat(40), rng.random((160, 3)), Stopping(20, 1e-3)
    together = maximise(posterior, units, starts, stopping)
    for run in range(0, 160, 7):
        alone = maximise(posterior, units[[run]], starts[[run]], stopping)
        assert alone[0][0] == together[0][run]
        assert (alone[1][0] == together[1][run]).all()


@pytest.mark.slow
def test_single_precision_keeps_the_sum_of_a_long_session():
    sequences = prepare(simulated(MODEL, people=1, trials=40_000)[0], MODEL, standard=True)
    (batch,) = batches(sequences, np.arange(1), sequences.free(), 0)
    at = np.zeros(20, int), np.random.default_rng(2).uniform(0.4, 0.6, (20, len(batch.free)))
    exact = batch.likelihood(np.float64, derivatives=False)(*at)
    for rough in (
        Posterior(batch, None, np.float32)(*at)[0],
        batch.likelihood(np.float32, derivatives=False)(*at),
    ):
        assert rough == pytest.approx(exact, abs=0.03)


def test_a_run_merges_only_with_the_optimum_of_its_own_basin():
    def two_hills(units, positions):
        away = positions - np.where(positions < 0.5, 0.25, 0.75)
        heights = np.where(positions < 0.5, 0, -1)
        return (heights - 100 * away**2)[:, 0], -200 * away, np.full((len(away), 1, 1), 200.0)

    stopping, starts = Stopping(30, 1e-9, same_basin=0.1), np.array([[0.1], [0.6]])
    known = {"known_best": 0.0, "known_optimum": 0.25}
    found, positions = maximise(two_hills, np.zeros(2, int), starts, stopping, **known)
    assert (found[0], positions[0, 0]) == (0, 0.25)
    assert [found[1], positions[1, 0]] == pytest.approx([-1, 0.75], abs=1e-4)


def test_gaps_lengths_steps_and_unread_columns_compile_nothing_anew(monkeypatch):
    data = simulated(MODEL, people=2, trials=200)[0].data
    data = data[["participant", "block", "prediction", "outcome"]]
    fit_model(dr.read(data, scale=(0, 300)), MODEL)
    monkeypatch.delattr("deltarule.inference.likelihood.compiling._cached")
    with_gap = data.assign(prediction=data["prediction"].mask(data.index == 30))
    coarser = data.assign(prediction=(data["prediction"] / 5).round() * 5)
    for other in (with_gap, data[:77], coarser, data.assign(noise_sd=10, reward=1)):
        assert (fit_model(dr.read(other, scale=(0, 300)), MODEL).fits["status"] == "ok").all()


def test_a_model_that_needs_a_library_or_ignores_what_it_reads_still_fits():
    @dr.learner(learning_rate=dr.Parameter(0, 1))
    def roundabout(params, state, trial):
        _ = trial.true_mean
        rate = jnp.sort(jnp.stack([params.learning_rate, 2.0]))[0]
        return {"belief": trial.prediction + rate * (trial.outcome - trial.prediction)}

    study = simulated(MODEL, people=2, trials=100)[0]
    found, expected = (fit_model(study, dr.get_model(each)) for each in (roundabout, MODEL))
    assert list(found.fits["log_posterior"]) == pytest.approx(list(expected.fits["log_posterior"]))


@pytest.mark.slow
def test_a_users_model_may_read_a_clock_and_multiply_small_numbers():
    @dr.learner(learning_rate=dr.Parameter(0, 1), initial={"last": 0.0, "tiny": 1.0})
    def roundabout(params, state, trial):
        """`fixed-rate`, unless the times are blurred or the product underflows."""
        gap, tiny = jnp.minimum(trial.onset - state.last, 1), state.tiny / 10
        rate = gap * params.learning_rate * jnp.sign(tiny)
        belief = trial.prediction + rate * (trial.outcome - trial.prediction)
        return {"belief": belief, "last": trial.onset, "tiny": tiny}

    study = simulated(MODEL, people=2, trials=200)[0]
    study = replace(study, data=study.data.assign(onset=1_700_000_000 + study.data.index))
    found, expected = (fit_model(study, dr.get_model(m)).parameters for m in (roundabout, MODEL))
    for column in ("estimate", "low", "high"):
        assert list(found[column]) == pytest.approx(list(expected[column]), rel=0.005)
