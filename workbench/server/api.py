"""The routes under /api."""

import json
import logging
import re
from asyncio import to_thread
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Header, Response, UploadFile
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel

from workbench import reading
from workbench.errors import InputError
from workbench.plugin import codec
from workbench.plugin.analyser import Analyser, analysers
from workbench.plugin.registry import unmet_need
from workbench.server import reproduce, tasks
from workbench.server.describing import analysers_of
from workbench.server.schema import Answer, Change, Job, View, request_model
from workbench.server.service import Served, Service
from workbench.server.workers import Watch
from workbench.server.workspace import Entry, Item

# A download holds users' text, so a browser that opens one must let it do nothing.
_INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
MAX_WAIT = 60

routes = APIRouter()


@routes.post("/files")
async def upload(file: UploadFile, service: Served) -> Item:
    """Store the multipart field `file`. One that is damaged or in no known format is refused."""
    return await service.store(file.filename or "", file.file)


@routes.get("/files")
def list_files(service: Served) -> list[Item]:
    """List the uploads, the newest first."""
    return [*service.workspace.items("file")]


@routes.get("/files/{id}", response_class=Response)
async def get_file(id: str, service: Served) -> Response:
    """Return an upload as it came."""
    entry = await service.entry(id, "file")
    path, headers = service.workspace.path(entry), _download("attachment", entry.source)
    return FileResponse(path, media_type="application/octet-stream", headers=headers, stat_result=path.stat())


@routes.patch("/files/{id}")
async def change_file(id: str, change: Change, service: Served) -> Item:
    """Rename an upload, or save the options that it is read with where a request gives none."""
    return await _changed(service, await service.entry(id, "file"), change)


@routes.delete("/files/{id}", status_code=204)
async def delete_file(id: str, service: Served) -> None:
    """Delete an upload. The results that were kept of it stay."""
    await to_thread(service.workspace.delete, await service.entry(id, "file"))


@routes.get("/files/{id}/analysers")
async def list_analysers_of(id: str, service: Served) -> list[str]:
    """List the analysers that take this kind of file."""
    return await service.workers.run(analysers_of, service.stored(await service.entry(id, "file")))


@routes.get("/samples")
def list_samples() -> list[str]:
    """List the sample logs."""
    return list(reading.samples())


@routes.post("/samples/{name}")
async def open_sample(name: str, service: Served) -> Item:
    """Store a sample log as if it had been uploaded, unless it is there already."""
    path = reading.sample(name)
    for each in await to_thread(service.workspace.items, "file"):
        if each.about.get("sample") == name and each.bytes == path.stat().st_size:
            return each
    with path.open("rb") as content:
        entry = await service.store(path.name, content)
    await to_thread(service.workspace.update, replace(entry, about={"sample": name}))
    return entry


@routes.get("/analysers")
def list_analysers() -> list[dict[str, Any]]:
    """List the analysers. /openapi.json has the schema of each one's request."""
    return [
        {
            "name": name,
            "description": analyser.signature.description,
            "data": [each.name for each in analyser.signature.data],
            "options": [each.name for each in analyser.signature.options],
            "lacks": unmet_need(analyser.run) or None,
        }
        for name, analyser in analysers.installed.items()
    ]


@routes.get("/results")
def list_results(service: Served) -> list[Item]:
    """List the results, the newest first."""
    return [*service.workspace.items("result")]


@routes.get("/results/{id}", response_class=Response)
async def get_result(id: str, service: Served, format: str = "json") -> Response:
    """Return a result in any `format` that it can be saved in."""
    entry = await service.entry(id, "result")
    path = service.workspace.path(entry)
    if format == "json":
        content, media_type = await to_thread(codec.json_of, path), "application/json"
    else:
        content, media_type = await service.workers.run(tasks.export, path, format)
    return Response(content, media_type=media_type, headers=_download("inline", f"{entry.name}.{format}"))


@routes.get("/results/{id}/view")
async def view_result(id: str, service: Served) -> View:
    """Return a result as the page shows it, with the Python and the commands that reproduce it."""
    entry, python, command = await service.entry(id, "result"), "", ""
    with suppress(KeyError, InputError):  # It may have no call on record, or its plugin may be gone.
        python, command = reproduce.python(entry.about["call"]), reproduce.command(entry.about["call"])
    return View(**await service.view(entry), python=python, command=command)


@routes.patch("/results/{id}")
async def change_result(id: str, change: Change, service: Served) -> Item:
    """Rename a result, and keep it if it was only cached."""
    return await _changed(service, await service.entry(id, "result"), change)


@routes.delete("/results/{id}", status_code=204)
async def delete_result(id: str, service: Served) -> None:
    """Delete a result."""
    await to_thread(service.workspace.delete, await service.entry(id, "result"))


@routes.get("/jobs")
async def list_jobs(service: Served) -> list[Job]:
    """List the latest jobs, the newest first."""
    return service.jobs.latest()


@routes.get("/jobs/{id}")
async def get_job(id: str, service: Served) -> Job:
    """Tell how a job stands."""
    return service.jobs[id]


@routes.delete("/jobs/{id}")
async def cancel_job(id: str, service: Served) -> Job:
    """Cancel a job that waits or runs."""
    return await service.jobs.cancel(id)


def analyser_routes() -> APIRouter:
    """Return a route for each installed analyser, under its Python name and its command's."""
    router = APIRouter(prefix="/analysers")
    for name, analyser in analysers.installed.items():
        endpoint = _endpoint(name, analyser)
        for spelling in dict.fromkeys([name, name.replace("_", "-")]) if endpoint else ():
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
        body: BaseModel, service: Served, prefer: Annotated[str, Header()] = "", keep: bool = True
    ) -> Response:
        analysis, wishes = await service.analysis(name, body.model_dump(exclude_unset=True)), prefer.lower()
        wait = re.search(r"wait=(\d{1,3}(\.\d+)?)", wishes)
        patience, cached = min(MAX_WAIT, float(wait[1])) if wait else 0, await service.cached(analysis, keep)

        async def work(watch: Watch) -> Entry:
            return cached or await service.analyse(analysis, keep, watch)

        done: Entry | Job
        if "respond-async" in wishes and not (cached and wait):
            done = await service.jobs.start(name, work, patience)
        elif cached:
            done = cached
        else:
            with service.workers.admitted():
                done = await work(Watch())
        if isinstance(done, Job):
            return JSONResponse(done.model_dump(), 202, {"location": f"/api/jobs/{done.id}"})
        # The result can be large, so it is put into the answer unparsed.
        answer = json.dumps({"id": done.id, "formats": done.about["formats"]}).encode()
        if "return=minimal" not in wishes:
            answer = b'%b, "result": %b}' % (
                answer[:-1],
                await to_thread(codec.json_of, service.workspace.path(done)),
            )
        return Response(answer, media_type="application/json")

    try:
        endpoint.__annotations__["body"] = model = request_model(name, analyser)
        model.model_json_schema()
    except Exception as error:  # One plugin's odd signature must not stop the server.
        logging.getLogger("uvicorn.error").error("The analyser %s has no route: %s", name, error)
        return None
    return endpoint


async def _changed(service: Service, entry: Entry, change: Change) -> Entry:
    about = entry.about if change.reading is None else entry.about | {"reading": change.reading}
    changed = replace(entry, name=change.name or entry.name, about=about, kept=True)
    await to_thread(service.workspace.update, changed)
    return changed


def _download(disposition: str, name: str) -> dict[str, str]:
    plain = re.sub(r"[^\w .()-]", "_", name, flags=re.ASCII)
    exact = f"; filename*=UTF-8''{quote(name, safe='')}" * (plain != name)
    return {
        "content-security-policy": _INERT,
        "content-disposition": f'{disposition}; filename="{plain}"{exact}',
    }
