"""The routes under /api."""

import json
import logging
import re
from asyncio import to_thread
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, cast

from fastapi import APIRouter, Depends, Header, Request, Response, UploadFile
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel

from workbench import reading
from workbench.errors import InputError
from workbench.plugin.analyser import Analyser, analysers
from workbench.plugin.registry import unmet_need
from workbench.server import reproduce
from workbench.server.http import downloads
from workbench.server.http.disconnects import while_connected
from workbench.server.http.schema import Answer, Change, View, as_sent, offered, request_model
from workbench.server.jobs.queue import Job
from workbench.server.jobs.service import Service
from workbench.server.jobs.workers import Watch
from workbench.server.workspace.catalogue import Item
from workbench.server.workspace.describing import analysers_of

MAX_WAIT = 60

routes = APIRouter()


async def _service(request: Request) -> Service:
    return cast(Service, request.app.state.service)


CurrentService = Annotated[Service, Depends(_service)]
Prefer = Annotated[str, Header()]


@routes.post("/files")
async def upload(file: UploadFile, service: CurrentService, request: Request) -> Item:
    """Store the multipart field `file`. One that is damaged or in no known format is refused."""
    async with while_connected(request):
        return await service.store(file.filename or "", file.file)


@routes.get("/files")
def list_files(service: CurrentService) -> list[Item]:
    """List the uploads, the newest first."""
    return service.workspace.items("file")


@routes.get("/files/{id}", response_class=Response)
async def get_file(id: str, service: CurrentService) -> Response:
    """Return an upload as it came."""
    item = await service.item(id, "file")
    path, headers = service.workspace.path(item), downloads.headers("attachment", item.original_name)
    return FileResponse(path, media_type="application/octet-stream", headers=headers, stat_result=path.stat())


@routes.patch("/files/{id}")
async def change_file(id: str, change: Change, service: CurrentService) -> Item:
    """Rename an upload, or save the options that it is read with where a request gives none."""
    return await _changed(service, await service.item(id, "file"), change)


@routes.delete("/files/{id}", status_code=204)
async def delete_file(id: str, service: CurrentService) -> None:
    """Delete an upload. The results that were kept of it stay."""
    await to_thread(service.workspace.delete, await service.item(id, "file"))


@routes.get("/files/{id}/analysers")
async def list_analysers_of(id: str, service: CurrentService, request: Request) -> list[str]:
    """List the analysers that take this kind of file."""
    async with while_connected(request):
        return await service.workers.run(analysers_of, service.input_of(await service.item(id, "file")))


@routes.get("/samples")
def list_samples() -> list[str]:
    """List the sample logs."""
    return list(reading.samples())


@routes.post("/samples/{name}")
async def open_sample(name: str, service: CurrentService, request: Request) -> Item:
    """Store a sample log as if it had been uploaded, unless it is there already."""
    path = reading.sample(name)
    for item in await to_thread(service.workspace.items, "file"):
        if item.about.get("sample") == name and item.bytes == path.stat().st_size:
            return item
    with path.open("rb") as content:
        async with while_connected(request):
            item = await service.store(path.name, content)
    await to_thread(service.workspace.update, replace(item, about={"sample": name}))
    return item


@routes.get("/analysers")
def list_analysers() -> list[dict[str, Any]]:
    """List the analysers. /openapi.json has the schema of each one's request."""
    return [
        {
            "name": name,
            "description": analyser.signature.description,
            "data": [parameter.name for parameter in analyser.signature.data],
            "options": [option.name for option in offered(analyser.signature.options)],
            "lacks": unmet_need(analyser.run) or None,
        }
        for name, analyser in analysers.installed.items()
    ]


@routes.get("/results")
def list_results(service: CurrentService) -> list[Item]:
    """List the results, the newest first."""
    return service.workspace.items("result")


@routes.get("/results/{id}", response_class=Response)
async def get_result(id: str, service: CurrentService, request: Request, format: str = "json") -> Response:
    """Return a result in any `format` that it can be saved in."""
    item = await service.item(id, "result")
    async with while_connected(request):
        response = await downloads.in_format(service, service.workspace.path(item), format)
    response.headers.update(downloads.headers("inline", f"{item.name}.{format}"))
    return response


@routes.get("/results/{id}/view")
async def view_result(id: str, service: CurrentService, request: Request) -> View:
    """Return a result as the page shows it, with the Python and the commands that reproduce it."""
    item, python, command = await service.item(id, "result"), "", ""
    with suppress(KeyError, InputError):  # It may have no call on record, or its plugin may be gone.
        python, command = reproduce.python(item.about["call"]), reproduce.command(item.about["call"])
    async with while_connected(request):
        return View(**await service.view(item), python=python, command=command)


@routes.get("/results/{id}/blocks", response_model=list[dict[str, Any]])
async def get_blocks(id: str, service: CurrentService, request: Request) -> Response:
    """Return what a result shows, block by block, with exact figures and the role of each."""
    path = service.workspace.path(await service.item(id, "result"))
    async with while_connected(request):
        return await downloads.in_format(service, path, None)


@routes.patch("/results/{id}")
async def change_result(id: str, change: Change, service: CurrentService) -> Item:
    """Rename a result, and keep it if it was only cached."""
    return await _changed(service, await service.item(id, "result"), change)


@routes.delete("/results/{id}", status_code=204)
async def delete_result(id: str, service: CurrentService) -> None:
    """Delete a result."""
    await to_thread(service.workspace.delete, await service.item(id, "result"))


@routes.get("/jobs")
async def list_jobs(service: CurrentService) -> list[Job]:
    """List the latest jobs and the analyses that a client waits for, the newest first."""
    return service.jobs.latest()


@routes.get("/jobs/{id}")
async def get_job(id: str, service: CurrentService) -> Job:
    """Tell how a job stands."""
    return service.jobs[id]


@routes.delete("/jobs/{id}")
async def cancel_job(id: str, service: CurrentService) -> Job:
    """Cancel a job that waits or runs."""
    return await service.jobs.cancel(id)


def analyser_routes() -> APIRouter:
    """Return a route for each installed analyser, under its Python name and its command's."""
    router = APIRouter(prefix="/analysers")
    for name, analyser in analysers.installed.items():
        try:
            endpoint = _endpoint(name, analyser)
        except Exception as error:  # One plugin's odd signature must not stop the server.
            logging.getLogger("uvicorn.error").error("The analyser %s has no route: %s", name, error)
            continue
        for spelling in dict.fromkeys([name, name.replace("_", "-")]):
            router.add_api_route(
                f"/{spelling}",
                endpoint,
                methods=["POST"],
                name=name,
                description=analyser.signature.description,
                responses={200: {"model": Answer}, 202: {"model": Job}},
                include_in_schema=spelling == name,
            )
    return router


def _endpoint(name: str, analyser: Analyser) -> Any:
    async def endpoint(
        body: BaseModel, service: CurrentService, request: Request, prefer: Prefer = "", keep: bool = True
    ) -> Response:
        analysis = await service.analysis(name, as_sent(body))
        cached, patience = await service.cached(analysis, keep), _patience(prefer.lower())

        async def work(watch: Watch) -> Item:
            return cached or await service.analyse(analysis, keep, watch)

        done: Item | Job
        if cached and patience != 0:
            done = cached
        else:
            async with while_connected(request):
                done = await service.jobs.run(name, work, patience)
        if isinstance(done, Job):
            return JSONResponse(done.model_dump(), 202, {"location": f"/api/jobs/{done.id}"})
        answer = json.dumps({"id": done.id, "formats": done.about["formats"]}).encode()
        if "return=minimal" in prefer.lower():
            return Response(answer, media_type="application/json")
        opening = answer.removesuffix(b"}") + b', "result": '
        return await to_thread(downloads.as_json, service.workspace.path(done), opening, b"}")

    endpoint.__annotations__["body"] = model = request_model(name, analyser)
    model.model_json_schema()  # Fails here, and not later for all of /openapi.json.
    return endpoint


def _patience(prefer: str) -> float | None:
    """Return the seconds that a client will wait before it takes a job for an answer, or None if it never does."""
    if "respond-async" not in prefer:
        return None
    wait = re.search(r"wait=(\d{1,3}(\.\d+)?)", prefer)
    return min(MAX_WAIT, float(wait[1])) if wait else 0


async def _changed(service: Service, item: Item, change: Change) -> Item:
    about = item.about if change.reading is None else item.about | {"reading": change.reading}
    changed = replace(item, name=change.name or item.name, about=about, kept=True)
    await to_thread(service.workspace.update, changed)
    return changed
