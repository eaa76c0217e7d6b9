"""Runs pure jobs on every core, or on a Dask cluster, and remembers the finished ones."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax

from deltarule.errors import InputError
from deltarule.inference.execution.checkpoints import Arrays, Checkpoints
from deltarule.inference.execution.progress import Wanted, progress_bar
from deltarule.inference.likelihood.batches import cores

MOST_STARTS = 10_000


@dataclass(frozen=True)
class Engine:
    """How hard to search, and where. Only `seed` and `starts` can change a result."""

    seed: int = 0
    starts: int | None = None
    scheduler: Any = None
    """A Dask scheduler's address, or a client."""
    progress: Wanted = False
    checkpoint: str | Path | None = None
    """A folder for finished jobs, from which an interrupted run goes on."""

    def __post_init__(self) -> None:
        if self.starts is not None and not 1 <= self.starts <= MOST_STARTS:
            raise InputError(f"--starts must be from 1 to {MOST_STARTS}, not {self.starts}.")

    @property
    def device(self) -> str:
        if self.scheduler is not None:
            return "Dask cluster"
        if jax.default_backend() == "cpu":
            return f"CPU, {cores()} core{'s' * (cores() > 1)}"
        return f"{jax.default_backend().upper()}, {jax.devices()[0].device_kind}"

    def map(
        self, work: Callable[..., Arrays], jobs: Iterable[tuple[Any, ...]], title: str, units: int
    ) -> list[Arrays]:
        """`work(*job)` for each job, in order. A result's `unit_ids` count toward the `units`.

        Jobs are drawn only as workers come free, so that few are in memory at once.
        """
        store = Checkpoints(self.checkpoint)
        results: dict[int, Arrays] = {}
        running: dict[Future[Arrays], tuple[int, Path | None]] = {}
        with (
            self._executor() as (executor, workers),
            progress_bar(self.progress, title, units) as advance,
        ):

            def collect() -> None:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    index, path = running.pop(future)
                    results[index] = future.result()
                    store.save(path, results[index])
                    advance(len(results[index]["unit_ids"]))

            try:
                for index, job in enumerate(jobs):
                    path = store.path_for(work, job)
                    if (saved := store.load(path)) is not None:
                        results[index] = saved
                        advance(len(saved["unit_ids"]))
                        continue
                    running[executor.submit(work, *job)] = index, path
                    if len(running) > workers:
                        collect()
                while running:
                    collect()
            finally:
                for future in running:
                    future.cancel()
        return [results[index] for index in sorted(results)]

    @contextmanager
    def _executor(self) -> Iterator[tuple[Executor, int]]:
        if self.scheduler is not None:
            with cluster_executor(self.scheduler) as found:
                yield found
        else:
            pool = ThreadPoolExecutor(cores())
            try:
                yield pool, cores()
            finally:
                pool.shutdown(wait=False)  # after Ctrl-C, a sampler's chain could take minutes


_QUEUED_AT_LEAST = 32
"""Workers that a batch system starts later should find jobs waiting."""


@contextmanager
def cluster_executor(scheduler: Any) -> Iterator[tuple[Executor, int]]:
    """An executor for a scheduler's address or a client, and how many jobs to keep queued."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install it with: pip install ".[cluster]"'
        ) from None
    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, Client):
            try:
                client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler}. Give the address that it printed "
                    "when it started, such as tcp://127.0.0.1:8786."
                ) from error
        threads = sum(client.nthreads().values())
        yield client.get_executor(pure=False), max(2 * threads, _QUEUED_AT_LEAST)
