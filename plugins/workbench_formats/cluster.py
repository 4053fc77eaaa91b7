"""Partitions on Dask. It schedules, spills to disk, and computes again what a lost worker held."""

import atexit
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from workbench import EventLog, File, InputError, decode_file, encode, needs, progress

T = TypeVar("T")

CONNECT_SECONDS = 3
WORKER_SECONDS = 20


@dataclass(frozen=True, eq=False)
class DaskPartitions:
    """Each partition is a log as compressed bytes, so that Dask knows its size."""

    client: Any
    futures: Sequence[Any]

    def map(self, work: Callable[[EventLog], T]) -> list[T]:
        return gathered(self.client, self._on_each(work), "Analysing the partitions")

    def then(self, change: Callable[[EventLog], EventLog]) -> "DaskPartitions":
        return DaskPartitions(self.client, self._on_each(lambda part: encode(change(part))))

    def _on_each(self, work: Callable[[EventLog], Any]) -> Any:
        return self.client.map(
            lambda part: work(decode_file(File("A partition", part), EventLog)), self.futures, pure=False
        )


def gathered(client: Any, futures: Sequence[Any], task: str) -> list[Any]:
    from distributed import KilledWorker, as_completed

    try:
        for done, future in enumerate(as_completed(futures, loop=client.loop), 1):
            if future.status == "error":
                future.result()
            progress(task, done, len(futures))
        results: list[Any] = client.gather(futures)
    except KilledWorker:
        raise InputError(
            "Workers died again and again on one task. Give each more memory, or split the largest CSV file."
        ) from None
    except ModuleNotFoundError as error:
        raise InputError(
            f"The cluster lacks '{error.name}'. Install this Workbench on the scheduler and every worker."
        ) from None
    return results


@needs("cluster", "distributed")
def client_for(scheduler: Any) -> Any:
    """Return the client that was given, one for an address, or else that of a cluster in this process."""
    if scheduler is None:
        return _local()
    client = _connected(scheduler) if isinstance(scheduler, str) else scheduler
    if not hasattr(client, "wait_for_workers"):
        raise InputError("The scheduler must be an address such as tcp://host:8786, or a Dask client.")
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except (TimeoutError, OSError, RuntimeError):
        _connected.cache_clear()
        raise InputError(
            f"No worker has joined the scheduler in {WORKER_SECONDS} s. Start one with `dask worker`."
        ) from None
    return client


@cache
def _connected(address: str) -> Any:
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start `dask scheduler`, or correct the address."
        ) from None
    atexit.register(client.close)
    return client


@cache
def _local() -> Any:
    """Threads will do, as polars frees the interpreter. They open no port that takes code and need no `__main__`."""
    import psutil
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=min(os.cpu_count() or 1, 4),
        processes=False,
        memory_limit=psutil.virtual_memory().total // 2,
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )
    atexit.register(cluster.close)
    atexit.register((client := Client(cluster, set_as_default=False)).close)
    return client
