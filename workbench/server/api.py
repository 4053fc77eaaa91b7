"""The routes under /api. They know data by id only."""

import asyncio
import json
import logging
import re
import secrets
import shutil
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Annotated, Any, BinaryIO

from fastapi import APIRouter, Depends, Header, HTTPException, Request, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from workbench import reading
from workbench.errors import InputError
from workbench.plugin.analyser import Analyser, analysers
from workbench.server import tasks
from workbench.server.schema import Answer, Job, Problem, request_model
from workbench.server.workers import WorkerDiedError, Workers
from workbench.server.workspace import Item, Workspace

MAX_REMEMBERED_JOBS = 1_000

# A result holds users' text, so a browser that opens one must let it do nothing.
_INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


@dataclass
class Service:
    """What the routes of one running server share."""

    workspace: Workspace
    workers: Workers
    jobs: dict[str, tuple[Job, asyncio.Task[None]]] = field(default_factory=dict)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
routes = APIRouter()


@routes.post("/files")
async def upload(file: UploadFile, service: Served) -> Item:
    """Store a file. One that is damaged or in no known format is refused."""
    # The name is only ever shown; the file is stored under its id.
    name = re.split(r"[/\\]", file.filename or "")[-1][-200:] or "upload"
    return await _store(service, name, file.file)


@routes.get("/files")
def list_files(service: Served) -> list[Item]:
    """List the uploads, the newest first."""
    return service.workspace.items("file")


@routes.get("/files/{id}/analysers")
async def list_analysers_of(id: str, service: Served) -> list[str]:
    """List the analysers that take this kind of file."""
    item = await asyncio.to_thread(service.workspace.find, id)
    if item is None or item.kind != "file":
        raise HTTPException(404, f"There is no file with the id '{id}'.")
    return await service.workers.run(tasks.analysers_of, item.name, service.workspace.path(item))


@routes.get("/samples")
def list_samples() -> list[str]:
    """List the sample logs."""
    return list(reading.samples())


@routes.post("/samples/{name}")
async def open_sample(name: str, service: Served) -> Item:
    """Store a sample log as if it had been uploaded."""
    path = reading.sample(name)
    with path.open("rb") as content:
        return await _store(service, path.name, content)


@routes.get("/analysers")
def list_analysers() -> list[dict[str, Any]]:
    """List the analysers. /openapi.json has the schema of each one's request."""
    return [
        {
            "name": name,
            "description": analyser.signature.description,
            "data": [each.name for each in analyser.signature.data],
            "options": [each.name for each in analyser.signature.options],
        }
        for name, analyser in analysers.installed.items()
    ]


@routes.get("/results")
def list_results(service: Served) -> list[Item]:
    """List the results, the newest first."""
    return service.workspace.items("result")


@routes.get("/results/{id}", response_class=Response)
async def get_result(id: str, service: Served, format: str = "json") -> Response:
    """Return a result in any format that it can be saved in."""
    item = await asyncio.to_thread(service.workspace.find, id)
    if item is None or item.kind != "result":
        raise HTTPException(404, f"There is no result with the id '{id}'.")
    content, media_type = await service.workers.run(tasks.export, service.workspace.path(item), format)
    headers = {
        "content-security-policy": _INERT,
        "content-disposition": f'inline; filename="{item.name}.{format}"',
    }
    return Response(content, media_type=media_type, headers=headers)


@routes.get("/jobs/{id}")
async def get_job(id: str, service: Served) -> Job:
    """Tell how a job stands. Jobs are forgotten when the server stops; their results are not."""
    if id not in service.jobs:
        raise HTTPException(404, f"There is no job with the id '{id}'.")
    return service.jobs[id][0]


def analyser_routes() -> APIRouter:
    """Return a route for each installed analyser, under its Python name and its command's."""
    router = APIRouter(prefix="/analysers")
    for name, analyser in analysers.installed.items():
        for spelling in dict.fromkeys([name, name.replace("_", "-")]):
            router.add_api_route(
                f"/{spelling}",
                _endpoint(name, analyser),
                methods=["POST"],
                name=name,
                description=analyser.signature.description,
                responses={200: {"model": Answer}, 202: {"model": Job}},
                include_in_schema=spelling == name,
            )
    return router


def _endpoint(name: str, analyser: Analyser) -> Any:
    async def endpoint(body: BaseModel, service: Served, prefer: Annotated[str, Header()] = "") -> Response:
        options = body.model_dump(exclude_unset=True)
        references = {each.name: options.pop(each.name, None) for each in analyser.signature.data}
        data = {key: await _stored(service, key, each) for key, each in references.items() if each}
        work = _analyse(service, name, data, options)
        if "respond-async" in prefer.lower():
            job = _start_job(service, work)
            return JSONResponse(job.model_dump(), 202, {"location": f"/api/jobs/{job.id}"})
        _, answer = await work
        return Response(answer, media_type="application/json")

    endpoint.__annotations__["body"] = request_model(name, analyser)
    return endpoint


def problem(error: InputError) -> Problem:
    """Spell an error's options as they are written in a request."""

    def spell(option: str) -> str:
        return f"{error.parameter}.{option}"

    return Problem(detail=error.advice(spell), options=list(map(spell, error.options)))


async def _store(service: Service, name: str, content: BinaryIO) -> Item:
    with service.workspace.drafting() as path:
        with path.open("wb") as target:
            await asyncio.to_thread(shutil.copyfileobj, content, target)
        await service.workers.run(tasks.check_upload, name, path)
        return await asyncio.to_thread(service.workspace.keep, path, "file", name)


async def _stored(service: Service, parameter: str, reference: dict[str, Any]) -> tasks.Stored:
    id = reference.pop("id")
    item = await asyncio.to_thread(service.workspace.find, id)
    if item is None:
        raise InputError(
            f"'{parameter}' must be the id of an upload or a result, and none has the id {id!r:.80}."
        )
    options = {name: value for name, value in reference.items() if value is not None}
    return tasks.Stored(
        item.kind, item.name, service.workspace.path(item), json.dumps(options, sort_keys=True)
    )


async def _analyse(
    service: Service, name: str, data: dict[str, tasks.Stored], options: dict[str, Any]
) -> tuple[str, bytes]:
    """Return the new result's id, and its `Answer` as JSON. That is put together unparsed, as it can be large."""
    with service.workspace.drafting() as path:
        result, formats = await service.workers.run(tasks.analyse, name, data, options, path)
        item = await asyncio.to_thread(service.workspace.keep, path, "result", name)
    return item.id, b'{"id": "%b", "formats": %b, "result": %b}' % (
        item.id.encode(),
        json.dumps(formats).encode(),
        result,
    )


def _start_job(service: Service, work: Coroutine[Any, Any, tuple[str, bytes]]) -> Job:
    job = Job(id=secrets.token_hex(12))

    async def follow() -> None:
        try:
            job.result_id, _ = await work
        except InputError as error:
            job.detail = problem(error).detail
        except Exception as error:
            job.detail = failure(error).detail
        job.status = "done" if job.result_id else "failed"

    finished = [id for id, (_, task) in service.jobs.items() if task.done()]
    for id in finished[:-MAX_REMEMBERED_JOBS]:
        del service.jobs[id]
    service.jobs[job.id] = job, asyncio.create_task(follow())
    return job


def failure(error: Exception) -> Problem:
    """Log an error that is not the user's, and tell them no more of it than is theirs to know."""
    logging.getLogger("uvicorn.error").error("A request failed", exc_info=error)
    return Problem(
        detail=str(error)
        if isinstance(error, WorkerDiedError)
        else "This failed inside the server; its log says why."
    )
