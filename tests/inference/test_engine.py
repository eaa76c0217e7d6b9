"""The same results from threads, from a cluster, and from a run that was interrupted."""

import itertools
import os
import signal
import threading
import time

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from simulated import simulated

from deltarule.errors import InputError
from deltarule.inference import Engine, fit_model, individual
from deltarule.models import Parameter, get_model, learner


@learner(rate=Parameter(0, 1))
def own(params, state, trial):
    return {"belief": trial.prediction + params.rate * (trial.outcome - trial.prediction)}


@pytest.fixture
def job(monkeypatch):
    monkeypatch.setattr("deltarule.inference.likelihood.batches._batch_count", lambda *_: 12)
    study, model = simulated("fixed-rate", people=24)[0], get_model(own)
    return study, model, fit_model(study, model)


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.fits, other.fits, check_exact=True)
    pd.testing.assert_frame_equal(one.parameters, other.parameters, check_exact=True)


@pytest.mark.slow
def test_a_cluster_gives_the_local_result_also_when_a_worker_is_killed(job):
    study, model, local = job
    killed = []
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        processes = client.run(os.getpid)

        def kill_a_busy_worker():
            for _ in range(3000):
                if busy := [worker for worker, tasks in client.processing().items() if tasks]:
                    os.kill(processes[busy[0]], signal.SIGTERM)
                    return killed.append(busy[0])
                time.sleep(0.01)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        assert_same(fit_model(study, model, Engine(scheduler=cluster.scheduler_address)), local)
        killer.join()
        assert killed and killed[0] not in client.nthreads()
        assert_same(fit_model(study, model, Engine(scheduler=client)), local)


def test_an_address_that_is_none_is_explained(job):
    with pytest.raises(InputError, match="No Dask scheduler"):
        fit_model(*job[:2], Engine(scheduler="nonsense://127.0.0.1"))


def test_a_run_goes_on_from_its_finished_batches(job, tmp_path, monkeypatch):
    study, model, whole = job
    calls, fit_batch, limit = [], individual.fit_batch, 7

    def counted(*job):
        calls.append(job)
        if len(calls) > limit:
            raise KeyboardInterrupt
        return fit_batch(*job)

    monkeypatch.setattr(individual, "fit_batch", counted)
    with pytest.raises(KeyboardInterrupt):
        fit_model(study, model, Engine(checkpoint=tmp_path))
    finished, limit = len(list(tmp_path.iterdir())), 100
    calls.clear()
    assert_same(fit_model(study, model, Engine(checkpoint=tmp_path)), whole)
    assert 0 < len(calls) == 12 - finished < 12

    calls.clear()
    fit_model(study, model, Engine(seed=1, checkpoint=tmp_path))
    fit_model(study, get_model(own, fix={"lapse": 0.01}), Engine(checkpoint=tmp_path))
    assert len(calls) == 24


def test_steps_share_the_workers_and_give_their_results_in_order():
    engine, threads = Engine(), set()

    def work(number):
        threads.add(threading.get_ident())
        return {"unit_ids": [number]}

    def step(first):
        found = engine.map(work, ((first + more,) for more in range(20)), "", 20)
        return [each["unit_ids"][0] for each in found]

    assert engine.each(step, [0, 100, 200]) == [list(range(n, n + 20)) for n in (0, 100, 200)]
    assert len(threads) <= engine.workers


def test_a_step_that_fails_stops_the_others():
    engine, running, stopped = Engine(), threading.Event(), threading.Event()

    def step(fails):
        if fails:
            running.wait()
            raise InputError("This one.")
        running.set()
        try:
            engine.map(lambda: {"unit_ids": []}, itertools.repeat(()), "", 0)
        finally:
            stopped.set()

    with pytest.raises(InputError, match="This one"):
        engine.each(step, [True, False])
    assert stopped.wait(60)


@pytest.mark.slow
def test_a_cluster_gets_a_job_for_each_worker_over_one_connection(monkeypatch):
    study, connections, sizes = simulated("fixed-rate", people=1000, trials=200)[0], [], []

    class Counted(Client):
        def __init__(self, *address, **options):
            connections.append(address)
            super().__init__(*address, **options)

    def not_fitted(batch, *_):
        return {"unit_ids": batch.unit_ids}

    def counted(sequences, status, results, columns):
        sizes.append(len(results))
        raise StopIteration

    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=64, protocol="tcp", **options) as cluster:
        monkeypatch.setattr("distributed.Client", Counted)
        monkeypatch.setattr(individual, "fit_batch", not_fitted)
        monkeypatch.setattr(individual, "tables", counted)
        engine = Engine(scheduler=cluster.scheduler_address)
        for name in ("fixed-rate", "bayes"):
            with pytest.raises(StopIteration):
                fit_model(study, get_model(name), engine)
        del engine
    assert min(sizes) >= 64
    assert len(connections) == 1
