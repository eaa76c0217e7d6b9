"""Who does the jobs: a thread for each core, or a Dask cluster over one connection."""

import threading
import weakref
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

from deltarule.errors import InputError
from deltarule.inference.likelihood.batches import cores

_ON_A_CLUSTER_AT_LEAST = 16
"""Workers that a batch system starts later should find jobs waiting."""


class Workers:
    """Started when first needed, and let go with the last reference to this."""

    def __init__(self, scheduler: Any) -> None:
        self._scheduler, self._lock = scheduler, threading.Lock()
        self._client: Any = None
        self._executor: Executor | None = None

    @property
    def executor(self) -> Executor:
        with self._lock:
            if self._executor is None and self._scheduler is None:
                self._executor = ThreadPoolExecutor(cores())
                # No waiting: after Ctrl-C, a sampler's chain could take minutes.
                weakref.finalize(self, self._executor.shutdown, wait=False)
            elif self._executor is None:
                self._client = _client(self._scheduler)
                self._executor = self._client.get_executor(pure=False)
                if self._client is not self._scheduler:
                    weakref.finalize(self, self._client.close)
            return self._executor

    @property
    def count(self) -> int:
        """How many jobs can run at once. A cluster may have grown since it was last asked."""
        if self._scheduler is None:
            return cores()
        _ = self.executor
        return max(sum(self._client.nthreads().values()), _ON_A_CLUSTER_AT_LEAST)


def _client(scheduler: Any) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install it with: pip install ".[cluster]"'
        ) from None
    if isinstance(scheduler, Client):
        return scheduler
    try:
        return Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Give the address that it printed "
            "when it started, such as tcp://127.0.0.1:8786."
        ) from error
