"""Compiled code and checkpoints are shared only between models that compute the same."""

import os
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated import simulated

from deltarule.inference import Engine, fit_model, individual, latent_variables
from deltarule.inference.likelihood import compiling
from deltarule.models import Parameter, get_model, learner

RATE = Parameter(0, 1, fixed=0.3)


@pytest.fixture(scope="module")
def study():
    return simulated("fixed-rate", people=2, trials=16, task="helicopter")[0]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DELTARULE_CACHE", str(tmp_path / "cache"))
    compiling._slot.cache_clear()
    return tmp_path / "cache"


def variant(column, output, entry, first):
    """Models of one name that differ in a column, a latent's name, a table or a parameter."""
    table = np.zeros(4000)
    table[entry] = 0.25

    @learner(a=RATE, b=Parameter(0, 1, fixed=0.1))
    def bayes(params, state, trial):
        rate = (
            params[first]
            + 0.01 * trial[column]
            + jnp.asarray(table)[2000 + trial.trial.astype(int)]
        )
        return {
            "belief": trial.prediction + rate * (trial.outcome - trial.prediction),
            output: rate,
        }

    def expected(data):
        return {"a": 0.3, "b": 0.1}[first] + 0.01 * data[column] + table[2000 + data["trial"]]

    return get_model(bayes), output, expected


CHOICES = [["catch", "reward", "noise_sd"], ["rate", "speed"], [2001, 2002], ["a", "b"]]


@settings(max_examples=2, database=None)
@given(st.tuples(*map(st.permutations, CHOICES)))
@pytest.mark.slow
def test_models_that_differ_in_any_one_way_get_their_own_results(study, tmp_path_factory, orders):
    usual = [order[0] for order in orders]
    changed = [[*usual[:i], order[1], *usual[i + 1 :]] for i, order in enumerate(orders)]
    everyone = study.data[["participant"]].drop_duplicates().assign(motor_noise=5, update_noise=0.1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DELTARULE_CACHE", str(tmp_path_factory.mktemp("cache")))
        for alone in (False, True):  # together on a cold cache, then each alone on the warm one
            for choices in [usual, *changed]:
                if alone:
                    compiling._slot.cache_clear()
                model, output, expected = variant(*choices)
                found = latent_variables(study, model, everyone)[output]
                assert np.allclose(found, expected(study.data), atol=1e-12, rtol=0)


def test_a_model_whose_table_is_edited_is_fitted_anew_and_otherwise_is_not(
    study, cache, tmp_path, monkeypatch
):
    table = np.full(4000, 0.2)

    @learner()
    def tabled(params, state, trial):
        rate = jnp.asarray(table.copy())[trial.trial.astype(int)]
        return {"belief": trial.prediction + rate * (trial.outcome - trial.prediction)}

    noise = {"motor_noise": 20, "update_noise": 0.2}
    model, engine = get_model(tabled, fix=noise), Engine(checkpoint=tmp_path / "jobs")
    for rate in (0.2, 0.8):
        table[:10] = rate
        same = get_model("fixed-rate", fix={"learning_rate": rate, **noise})
        found, expected = (fit_model(study, each, engine).fits for each in (model, same))
        assert np.allclose(found["log_likelihood"], expected["log_likelihood"], atol=1e-9, rtol=0)
    jobs, kernels = ({*folder.iterdir()} for folder in (engine.checkpoint, cache))
    fit_model(study, model, engine)
    assert len(jobs) == 4 and ({*engine.checkpoint.iterdir()}, {*cache.iterdir()}) == (
        jobs,
        kernels,
    )


def test_the_search_of_a_users_model_is_neither_compiled_nor_run_twice(
    study, cache, tmp_path, monkeypatch
):
    @learner(rate=Parameter(0, 1))
    def own(params, state, trial):
        return {"belief": trial.prediction + params.rate * (trial.outcome - trial.prediction)}

    model, engine = get_model(own, fix={"update_noise": 0.2}), Engine(checkpoint=tmp_path / "jobs")
    first = fit_model(study, model, engine)
    compiling._slot.cache_clear()  # as in a new process
    monkeypatch.setattr(compiling, "_compile", None)
    assert fit_model(study, model).parameters.equals(first.parameters)
    monkeypatch.setattr(individual, "explore", None)
    assert fit_model(study, model, engine).parameters.equals(first.parameters)


def test_a_model_that_calls_back_runs_uncached(study, cache, tmp_path):
    rates = [0.2]

    @learner()
    def asks(params, state, trial):
        def ask(outcome):
            return np.full_like(outcome, rates[0])

        shape = jax.ShapeDtypeStruct((), trial.outcome.dtype)
        rate = jax.pure_callback(ask, shape, trial.outcome, vmap_method="expand_dims")
        return {"belief": trial.prediction + rate * (trial.outcome - trial.prediction)}

    model = get_model(asks, fix={"motor_noise": 20, "update_noise": 0.2})
    engine, found = Engine(checkpoint=tmp_path / "jobs"), []
    for rates[0] in (0.2, 0.8):
        found.append(fit_model(study, model, engine).fits["log_likelihood"])
    assert np.isfinite(found).all() and (abs(found[0] - found[1]) > 0.1).all()
    assert not cache.exists() and not engine.checkpoint.exists()


def damaged(content):
    yield from (b"", content[: len(content) // 2])
    for start, stop in pairwise(range(0, len(content), len(content) // 7)):
        yield content[:start] + bytes(byte ^ 0x55 for byte in content[start:stop]) + content[stop:]


def test_an_empty_or_damaged_checkpoint_is_refitted(study, tmp_path, monkeypatch):
    model, engine = get_model("fixed-rate"), Engine(checkpoint=tmp_path)
    whole = fit_model(study, model, engine)
    [path] = tmp_path.iterdir()
    for content in damaged(path.read_bytes()):
        path.write_bytes(content)
        assert fit_model(study, model, engine).parameters.equals(whole.parameters)
    monkeypatch.setattr(
        individual, "explore", None
    )  # which a run from the mended file does not need
    assert fit_model(study, model, engine).parameters.equals(whole.parameters)


def test_the_cache_mends_itself_stays_small_and_keeps_to_its_own_files(study, cache, monkeypatch):
    values = study.data[["participant"]].drop_duplicates().assign(learning_rate=0.5)

    def run():
        compiling._slot.cache_clear()
        return latent_variables(study, get_model("fixed-rate"), values)

    expected = run()
    [kernel] = cache.iterdir()
    size, inode = kernel.stat().st_size, kernel.stat().st_ino
    assert run().equals(expected) and kernel.stat().st_ino == inode

    old, notes = cache / ("0" * 64), cache / "notes.txt"
    for path in (old, notes):
        path.write_bytes(bytes(size))
        os.utime(path, (0, 0))
    monkeypatch.setattr(compiling, "MOST_BYTES", 1.5 * size)
    kernel.write_bytes([*damaged(kernel.read_bytes())][5])
    assert run().equals(expected)
    assert {*cache.iterdir()} == {kernel, notes}

    monkeypatch.setattr(compiling, "MOST_BYTES", 10 * size)
    monkeypatch.setattr(np, "show_config", lambda mode: {"SIMD Extensions": "another processor"})
    run()
    assert len({*cache.iterdir()}) == 3
