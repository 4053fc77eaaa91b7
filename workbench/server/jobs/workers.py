"""Warm worker processes. Each runs one task at a time under limits, so one that dies or hangs costs only that task."""

import asyncio
import multiprocessing
import os
import signal
import sys
import tempfile
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar, cast

from workbench.errors import InputError
from workbench.plugin.registry import plugins
from workbench.progress_reports import listening
from workbench.reading import samples
from workbench.storage.confinement import confine
from workbench.toolkit.child_process import kill_descendants, memory_of

T = TypeVar("T")

TICK = 0.1
CANCELLED = "It was cancelled."
STOPPED = "This was stopped at the server's limit of"


class WorkerDiedError(Exception):
    """A task's process ended before the task did."""


class BusyError(Exception):
    """The queue is full."""


@dataclass(frozen=True)
class Limits:
    workers: int
    queue: int
    seconds: float
    megabytes: int


@dataclass
class Watch:
    """How far a task is, and whether it is still wanted."""

    started: bool = False
    task: str = ""
    share: float | None = None
    cancelled: bool = False


class Workers:
    """One more worker than may analyse at once, so that pages and downloads never wait for a long job."""

    def __init__(self, limits: Limits, items: Path, scratch: Path) -> None:
        os.environ["PYTHONSAFEPATH"] = "1"  # A new process would else import from the current directory.
        self.limits = limits
        self._all = [Worker(items, scratch) for _ in range(limits.workers + 1)]
        self._idle = list(self._all)
        self._free, self._analysing = asyncio.Semaphore(len(self._all)), asyncio.Semaphore(limits.workers)
        self._threads = ThreadPoolExecutor(len(self._all))
        self._admitted = 0

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """Hold a place among the analyses that run or wait."""
        if self._admitted >= self.limits.workers + self.limits.queue:
            raise BusyError(f"The queue of {self.limits.queue} jobs is full. Try again shortly.")
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def run(
        self, task: Callable[..., T], *arguments: Any, near: str = "", watch: Watch | None = None
    ) -> T:
        """Run a task, if possible on a worker that has the item `near` in memory. One with a `watch` is an analysis."""
        async with self._analysing if watch else nullcontext(), self._free:
            worker = max(reversed(self._idle), key=lambda idle: near in idle.recent)
            self._idle.remove(worker)
            if near and near not in worker.recent:
                worker.recent.append(near)
            watch = watch or Watch()
            running = self._threads.submit(worker.call, task, arguments, watch, self.limits)
            try:
                result: T = await asyncio.wrap_future(running)
                return result
            except asyncio.CancelledError:
                watch.cancelled = True
                while not running.done():
                    with suppress(asyncio.CancelledError):
                        await asyncio.sleep(TICK / 5)
                raise
            finally:
                self._idle.append(worker)

    def close(self) -> None:
        for worker in self._all:
            worker.closed = True
            worker.kill()


class Worker:
    def __init__(self, items: Path, scratch: Path) -> None:
        self.closed = False
        self._folders = items, scratch
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=[theirs, *self._folders])
        self._process.start()
        theirs.close()
        self._is_ready = False
        self.recent: deque[str] = deque(maxlen=2)

    def kill(self) -> None:
        if self._process.is_alive():
            kill_descendants(cast(int, self._process.pid))  # Solvers and Graphviz run as children.
            self._process.kill()
        self._process.join()

    def _restart(self) -> None:
        self.kill()
        if not self.closed:
            self._start()

    def call(self, task: Callable[..., Any], arguments: tuple[Any, ...], watch: Watch, limits: Limits) -> Any:
        if not self._process.is_alive():  # It died while idle, through no fault of this task.
            self._restart()
        try:
            self._pipe.send((task, arguments))
            kind, value = self._outcome(watch, limits)
        except (EOFError, OSError):
            self._restart()
            detail = "The worker process died during this analysis: it crashed, or ran out of memory."
            raise WorkerDiedError(detail) from None
        except InputError:
            self._restart()
            raise
        if kind == "error":
            raise value
        return value

    def _outcome(self, watch: Watch, limits: Limits) -> tuple[str, Any]:
        watch.started, began = True, time.monotonic()
        while True:
            if self._pipe.poll(TICK):
                kind, value = self._pipe.recv()
                if kind == "ready":  # Loading the plugins is no part of a task's time.
                    self._is_ready, began = True, time.monotonic()
                elif kind == "progress":
                    watch.task, watch.share = value
                else:
                    return kind, value
            if watch.cancelled:
                raise InputError(CANCELLED)
            if self._is_ready and time.monotonic() - began > limits.seconds:
                raise InputError(f"{STOPPED} {limits.seconds:g} s (--job-seconds).")
            if memory_of(cast(int, self._process.pid)) > limits.megabytes * 2**20:
                raise InputError(f"{STOPPED} {limits.megabytes:,} MB of memory (--job-mb).")


def _work(pipe: Connection, items: Path, scratch: Path) -> None:
    """A worker leaves Ctrl-C to the server, and gives way to it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        os.nice(5)
    Thread(target=_end_with_the_server, daemon=True).start()
    tempfile.tempdir = str(scratch)
    confine([items, scratch, *_shipped_folders()])
    reported = 0.0

    def send_progress(task: str, done: float, total: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > TICK:
            reported = time.monotonic()
            pipe.send(("progress", (str(task), float(done / total) if 0 <= done < total else None)))

    with listening(send_progress), suppress(EOFError, ConnectionError):
        pipe.send(("ready", None))
        while True:
            pipe.send(_attempt(*pipe.recv()))


def _shipped_folders() -> list[Path]:
    """Load the plugins, and return their packages and the folder of the samples.

    A plugin that is one file has no folder of its own: anything may lie beside it.
    """
    packages = (sys.modules[plugin.module.partition(".")[0]] for plugin in plugins() if plugin.adds)
    folders = [Path(folder) for package in packages for folder in getattr(package, "__path__", ())]
    return [*folders, *(sample.parent for sample in samples().values())]


def _attempt(task: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[str, Any]:
    try:
        return "done", task(*arguments)
    except (InputError, OSError) as error:
        return "error", error
    except MemoryError:
        return "error", InputError("This needs more memory than the server has.")
    except BaseException:
        return "error", RuntimeError(traceback.format_exc())


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
    kill_descendants(os.getpid())
    os._exit(1)
