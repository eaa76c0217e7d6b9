"""Runs pure jobs on every core, or on a Dask cluster, and remembers the finished ones."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax

from deltarule.errors import InputError
from deltarule.inference.execution.checkpoints import Arrays, Checkpoints
from deltarule.inference.execution.progress import Wanted, progress_bar
from deltarule.inference.execution.workers import Workers
from deltarule.inference.likelihood.batches import cores

MOST_STARTS = 10_000
_MOST_STEPS = 8
"""At once, as each holds a copy of its study."""

_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())
"""One is set once nobody waits for this step any more: another failed, or Ctrl-C was pressed."""
_showing = threading.Lock()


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
    _workers: Workers = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.starts is not None and not 1 <= self.starts <= MOST_STARTS:
            raise InputError(f"--starts must be from 1 to {MOST_STARTS}, not {self.starts}.")
        object.__setattr__(self, "_workers", Workers(self.scheduler))

    @property
    def workers(self) -> int:
        """How many jobs can run at once."""
        return self._workers.count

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
        executor, queued = self._workers.executor, 2 * self.workers
        with self._bar(title, units) as advance:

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
                    if any(each.is_set() for each in _abandoned.get()):
                        raise CancelledError
                    running[executor.submit(work, *job)] = index, path
                    if len(running) >= queued:
                        collect()
                while running:
                    collect()
            finally:
                for future in running:
                    future.cancel()
        return [results[index] for index in sorted(results)]

    def each[Item, Result](
        self, step: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """`step(item)` for each item, a few at a time, so that their jobs share one queue.

        Workers then stay busy while one step compiles, or waits for its last job.
        """
        items = list(items)
        if len(items) < 2:
            return list(map(step, items))
        abandoned = threading.Event()
        steps = ThreadPoolExecutor(
            min(self.workers + 1, _MOST_STEPS),
            initializer=_abandoned.set,
            initargs=((*_abandoned.get(), abandoned),),
        )
        try:
            # Libraries change the warning filters for a moment, and threads can leave them so.
            with warnings.catch_warnings():
                return list(steps.map(step, items))
        finally:
            abandoned.set()
            steps.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _bar(self, title: str, units: int) -> Iterator[Callable[[int], None]]:
        """Of the steps that run together, the first to begin shows its progress."""
        shows = _showing.acquire(blocking=False)
        try:
            with progress_bar(shows and self.progress, title, units) as advance:
                yield advance
        finally:
            if shows:
                _showing.release()
