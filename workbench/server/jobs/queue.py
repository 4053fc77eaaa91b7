"""The analyses that wait or run, and the record of those that outlasted their request."""

import asyncio
import secrets
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from typing import Literal

from pydantic import BaseModel, Field

from workbench.errors import InputError
from workbench.server.jobs.failures import NotFoundError, answer_to
from workbench.server.jobs.workers import CANCELLED, Watch, Workers
from workbench.server.workspace.catalogue import MAX_JOBS, Item, Workspace

Work = Callable[[Watch], Awaitable[Item]]

INTERRUPTED = "It was interrupted: the server stopped. Run it again."


class Job(BaseModel):
    """An analysis that was started with `Prefer: respond-async`, or one that a client waits for."""

    id: str
    analyser: str
    status: Literal["running", "done", "failed"] = "running"
    queued: bool = Field(default=False, description="Whether it still waits for a worker.")
    task: str = Field(default="", description="What it is doing.")
    share: float | None = Field(default=None, description="How much of that is done, if known.")
    result_id: str | None = None
    detail: str | None = Field(default=None, description="Why it failed.")
    cause: Literal["input", "cancelled", "interrupted", "server"] | None = None


class Jobs:
    def __init__(self, workspace: Workspace, workers: Workers) -> None:
        self._workspace, self._workers = workspace, workers
        self._jobs = {job.id: job for job in map(Job.model_validate_json, workspace.recorded_jobs())}
        for job in self._jobs.values():
            if job.status == "running":
                job.status, job.cause, job.detail = "failed", "interrupted", INTERRUPTED
        self._running: dict[str, tuple[asyncio.Task[Item], Watch]] = {}
        self._awaited: set[str] = set()
        """The running jobs whose request waits for the result. Unless cancelled, they leave no record."""

    def __getitem__(self, id: str) -> Job:
        if id not in self._jobs:
            raise NotFoundError(f"There is no job with the id {id!r:.80}.")
        if id not in self._running:
            return self._jobs[id]
        watch = self._running[id][1]
        progress = {"queued": not watch.started, "task": watch.task, "share": watch.share}
        return self._jobs[id].model_copy(update=progress)

    def latest(self) -> list[Job]:
        return [self[id] for id in reversed(self._jobs)]

    async def run(self, analyser: str, work: Work, patience: float | None) -> Item | Job:
        """Return the result if it comes within `patience` seconds, and else its job, which is then on record.

        With a patience of None it waits to the end. Cancelling this call cancels the work.
        """
        job, task = self._start(analyser, work)
        try:
            if patience != 0:
                await asyncio.wait([task], timeout=patience)
            if task.cancelled():
                raise InputError(CANCELLED)
            if task.done():
                return task.result()
            self._awaited.remove(job.id)
            await asyncio.to_thread(self._workspace.record_job, job.id, job.model_dump_json())
        except BaseException:
            if task.cancel():
                job.cause = "cancelled"
            raise
        if task.done():  # Its end may have been recorded before its start.
            self._record(job)
        return self[job.id]

    def _start(self, analyser: str, work: Work) -> tuple[Job, asyncio.Task[Item]]:
        job, place, watch = Job(id=secrets.token_hex(12), analyser=analyser), ExitStack(), Watch()
        place.enter_context(self._workers.admitted())
        task = asyncio.ensure_future(work(watch))
        self._jobs[job.id], self._running[job.id] = job, (task, watch)
        self._awaited.add(job.id)
        task.add_done_callback(lambda _: place.close())
        task.add_done_callback(lambda _: self._finish(job))
        return job, task

    async def cancel(self, id: str) -> Job:
        if id not in self._running:
            return self[id]
        job, task = self._jobs[id], self._running[id][0]
        job.cause = "cancelled"
        task.cancel()
        await asyncio.wait([task])
        return job

    def _finish(self, job: Job) -> None:
        task, _ = self._running.pop(job.id)
        awaited = job.id in self._awaited
        self._awaited.discard(job.id)
        if awaited and not job.cause:
            del self._jobs[job.id]
            return
        if task.cancelled():
            job.detail = CANCELLED if job.cause else INTERRUPTED
            job.cause = job.cause or "interrupted"
        elif error := task.exception():
            status, failure = answer_to(error)
            job.detail, job.cause = failure.detail, "input" if status < 500 else "server"
        else:
            job.result_id, job.cause = task.result().id, None
        job.status = "done" if job.result_id else "failed"
        self._record(job)
        for id in [id for id in self._jobs if id not in self._running and id != job.id][:-MAX_JOBS]:
            del self._jobs[id]

    def _record(self, job: Job) -> None:
        """Nobody is told of the end before it is on record, if the disk has room."""
        with suppress(sqlite3.Error):
            self._workspace.record_job(job.id, job.model_dump_json())

    async def close(self) -> None:
        tasks = [task for task, _ in self._running.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
