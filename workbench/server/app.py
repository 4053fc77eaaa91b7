"""The application: the API, the page, and how errors are answered."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from workbench.errors import InputError
from workbench.plugin.signature import explain
from workbench.server import api
from workbench.server.guard import Guard, Policy
from workbench.server.schema import Problem
from workbench.server.workers import Workers
from workbench.server.workspace import Workspace
from workbench.view import html

STATIC = Path(__file__).with_name("static")


def create_app(workspace: Workspace, policy: Policy) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        workers = Workers(min(max(os.cpu_count() or 1, 2), 4))
        app.state.service = api.Service(workspace, workers)
        yield
        workers.close()

    # FastAPI's own documentation pages load their scripts from other sites.
    app = FastAPI(
        title="Workbench",
        version=version("process-workbench"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(Guard, policy=policy)
    for router in (api.routes, api.analyser_routes()):
        app.include_router(router, prefix="/api", responses={422: {"model": Problem}})
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/blocks.css", include_in_schema=False)
    async def block_style() -> Response:
        return Response(html.style(), media_type="text/css")

    @app.exception_handler(InputError)
    async def bad_input(_: Request, error: InputError) -> Response:
        return _answer(422, api.problem(error))

    @app.exception_handler(RequestValidationError)
    async def bad_request(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes | str) or any(
            each["type"] == "json_invalid" for each in error.errors()
        ):
            return _answer(422, Problem(detail="The body must be a JSON object, sent as application/json."))
        problems = ({**each, "loc": each["loc"][1:] or each["loc"]} for each in error.errors())
        return _answer(422, Problem(detail=explain(problems)))

    @app.exception_handler(Exception)
    async def our_fault(_: Request, error: Exception) -> Response:
        return _answer(500, api.failure(error))

    return app


def _answer(status: int, problem: Problem) -> Response:
    return Response(json.dumps(problem.model_dump()), status, media_type="application/json")
