"""The application: the API, the pages, and how errors are answered."""

import json
import mimetypes
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from workbench.plugin.signature import in_sentences
from workbench.server.http import api
from workbench.server.http.guard import Guard, Policy
from workbench.server.jobs.failures import EXPECTED, Failure, answer_to
from workbench.server.jobs.service import Service
from workbench.server.jobs.workers import Limits, Workers
from workbench.server.web import routes as web
from workbench.server.workspace.catalogue import Workspace

# Windows' registry can say otherwise, and a browser runs no script that comes as text/plain.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(workspace: Workspace, policy: Policy, limits: Limits) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # Uploads stream there; the system's own folder may be memory.
        tempfile.tempdir = str(workspace.drafts)
        workers = Workers(limits, workspace.item_folder, workspace.scratch)
        try:
            app.state.service = service = Service(workspace, workers)
            yield
            await service.jobs.close()
        finally:
            workers.close()

    # FastAPI's own documentation pages load their scripts from other sites.
    release = version("process-workbench")
    app = FastAPI(title="Workbench", version=release, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, policy=policy)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answer while the server lives. It needs no token."""
        return {"status": "ok"}

    failures: dict[int | str, Any] = {status: {"model": Failure} for status in (404, 422, 429)}
    for router in (api.routes, api.analyser_routes()):
        app.include_router(router, prefix="/api", responses=failures)
    app.include_router(web.routes, include_in_schema=False)
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=Path(web.__file__).with_name("static")))
    for kind in (*EXPECTED, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=499))  # Nobody reads it.
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    status, failure = _failure_of(error)
    if request.scope["path"] == "/":
        return web.render("error.html", status, detail=failure.detail)
    headers = {"retry-after": "2"} if status == 429 else getattr(error, "headers", None)
    return Response(json.dumps(failure.model_dump()), status, headers, "application/json")


def _failure_of(error: Exception) -> tuple[int, Failure]:
    match error:
        case RequestValidationError():
            faults = [fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors()]
            if isinstance(error.body, bytes | str) or faults[0]["type"] == "json_invalid":
                return 422, Failure(detail="The body must be a JSON object, sent as application/json.")
            return 422, Failure(detail=in_sentences(faults))
        case HTTPException(__cause__=OSError() as cause):  # The disk filled up under an upload.
            return answer_to(cause)
        case HTTPException():
            return error.status_code, Failure(detail=error.detail)
    return answer_to(error)
