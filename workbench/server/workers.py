"""Warm worker processes. Each runs one task at a time, so one that dies takes only that task with it."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from threading import Thread
from typing import Any, TypeVar

from workbench.server.tasks import warm_up

T = TypeVar("T")


class WorkerDiedError(Exception):
    """A task's process ended before the task did."""


class Workers:
    def __init__(self, count: int) -> None:
        # The worker that was used last goes first: it is the likeliest to hold the log that is asked for.
        self._idle: asyncio.LifoQueue[ProcessPoolExecutor] = asyncio.LifoQueue()
        for _ in range(count):
            self._idle.put_nowait(_start())

    async def run(self, task: Callable[..., T], *arguments: Any) -> T:
        worker = await self._idle.get()
        try:
            try:
                running = worker.submit(task, *arguments)
            except BrokenExecutor:  # It died while idle, through no fault of this task.
                worker = _start()
                running = worker.submit(task, *arguments)
            return await asyncio.wrap_future(running)
        except (BrokenExecutor, SystemExit):
            worker.shutdown(wait=False)
            worker = _start()
            raise WorkerDiedError(
                "The worker process died during this analysis, perhaps for lack of memory."
            ) from None
        finally:
            self._idle.put_nowait(worker)

    def close(self) -> None:
        for process in multiprocessing.active_children():
            process.kill()
        while not self._idle.empty():
            self._idle.get_nowait().shutdown()


def _start() -> ProcessPoolExecutor:
    worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_the_server)
    worker.submit(warm_up)
    return worker


def _follow_the_server() -> None:
    """Leave Ctrl-C to the server, and end when it does, even if it is killed."""

    def watch() -> None:
        if server := multiprocessing.parent_process():
            server.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
