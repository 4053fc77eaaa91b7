"""Partitions on Dask. It schedules, spills to disk, and computes again what a lost worker held."""

import atexit
import logging
import os
import sys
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
        def on_bytes(part: bytes) -> Any:
            return work(decode_file(File("A partition", part), EventLog))

        return self.client.map(on_bytes, self.futures, pure=False)


def gathered(client: Any, futures: Sequence[Any], task: str) -> list[Any]:
    """Return the futures' results, and report the progress meanwhile."""
    from distributed import KilledWorker, as_completed

    try:
        for done, future in enumerate(as_completed(futures, loop=client.loop), 1):
            if future.status == "error":
                future.result()
            progress(task, done, len(futures))
        results: list[Any] = client.gather(futures)
    except KilledWorker:
        remedy = "Give each more memory, or split the largest CSV file."
        raise InputError(f"Workers died again and again on one task. {remedy}") from None
    except ModuleNotFoundError as error:
        remedy = "Install this Workbench on the scheduler and every worker."
        raise InputError(f"The cluster lacks '{error.name}'. {remedy}") from None
    return results


def open_client() -> Any:
    """Return the Dask client that the user has opened, if any."""
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None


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
        remedy = "Start one with `dask worker`."
        raise InputError(f"No worker has joined the scheduler in {WORKER_SECONDS} s. {remedy}") from None
    return client


@cache
def _connected(address: str) -> Any:
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        remedy = "Start `dask scheduler`, or correct the address."
        raise InputError(f"No Dask scheduler answers at {address} ({error}). {remedy}") from None
    atexit.register(client.close)
    return client


@cache
def _local() -> Any:
    """Return a client of threads, which will do as polars frees the interpreter, and open no port that takes code."""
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
