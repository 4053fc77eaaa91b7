"""What the API and the pages ask of a running server. It knows data by id only, and reads none of it itself."""

import json
import re
import shutil
from asyncio import CancelledError, ensure_future, shield, to_thread
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, BinaryIO

from fastapi import Depends, Request

from workbench.errors import InputError
from workbench.plugin.analyser import analysers
from workbench.server import tasks
from workbench.server.describing import Description, describe
from workbench.server.failures import UnknownError
from workbench.server.inputs import Stored, fingerprint
from workbench.server.jobs import Jobs
from workbench.server.reproduce import Call
from workbench.server.workers import Watch, Workers
from workbench.server.workspace import Entry, Kind, Workspace

MAX_DESCRIPTIONS = 64


@dataclass(frozen=True)
class Analysis:
    """A request, with its ids looked up."""

    name: str
    data: dict[str, Stored]
    options: dict[str, Any]
    call: Call
    title: str

    @property
    def key(self) -> str:
        defaults = {each.name: each.default for each in analysers[self.name].signature.options}
        data = {
            name: [each.path.name, each.options, each.saved, each.through] for name, each in self.data.items()
        }
        return fingerprint(self.name, data, defaults | self.options)


class Service:
    def __init__(self, workspace: Workspace, workers: Workers) -> None:
        self.workspace, self.workers, self.jobs = workspace, workers, Jobs(workspace, workers)
        self._descriptions: dict[Stored, Description] = {}

    async def entry(self, id: str, kind: Kind | None = None) -> Entry:
        entry = await to_thread(self.workspace.find, id)
        if entry is None or kind not in (None, entry.kind):
            raise UnknownError(f"There is no {kind or 'file or result'} with the id {id!r:.80}.")
        return entry

    def stored(self, entry: Entry) -> Stored:
        saved = json.dumps(entry.about.get("reading", {}), sort_keys=True)
        return Stored(entry.kind, entry.source, self.workspace.path(entry), saved=saved)

    async def store(self, given_name: str, content: BinaryIO) -> Entry:
        """The name is only ever shown; the file lies under its id."""
        name = re.sub(r"[\x00-\x1f\ud800-\udfff]", "", re.split(r"[/\\]", given_name)[-1])[-200:] or "upload"
        with self.workspace.drafting() as draft:
            with draft.open("wb") as target:
                await to_thread(shutil.copyfileobj, content, target)
            await self.workers.run(tasks.check_upload, Stored("file", name, draft), near=draft.name)
            return await _uninterrupted(self.workspace.add, draft, "file", name, name)

    async def description(self, entry: Entry) -> Description:
        if (found := self._descriptions.pop(stored := self.stored(entry), None)) is None:
            found = await self.workers.run(describe, stored, near=entry.id)
        self._descriptions = dict(list(self._descriptions.items())[-MAX_DESCRIPTIONS:]) | {stored: found}
        return found

    async def analysis(self, name: str, body: dict[str, Any]) -> Analysis:
        data, calls, names = {}, {}, []
        for parameter in analysers[name].signature.data:
            if reference := body.pop(parameter.name, None):
                id, steps = reference.pop("id"), reference.pop("through", [])
                entry = await to_thread(self.workspace.find, id)
                if entry is None:
                    raise InputError(
                        f"'{parameter.name}' must be the id of an upload or a result, and none has the id {id!r:.80}."
                    )
                options = {key: value for key, value in reference.items() if value is not None}
                call = entry.about.get("call") or {
                    "id": id,
                    "file": entry.source,
                    "options": entry.about.get("reading", {}) | options,
                }
                for step in steps:
                    call = _passing(call, step["analyser"], step.setdefault("options", {}))
                through = tuple(
                    (each["analyser"], json.dumps(each["options"], sort_keys=True)) for each in steps
                )
                data[parameter.name] = replace(
                    self.stored(entry), options=json.dumps(options, sort_keys=True), through=through
                )
                calls[parameter.name] = call
                names.append(entry.name)
        call = {"analyser": name, "data": calls, "options": json.loads(json.dumps(body, default=str))}
        return Analysis(name, data, body, call, names[0] if names else "")

    async def cached(self, analysis: Analysis, keep: bool) -> Entry | None:
        entry = await to_thread(self.workspace.answering, analysis.key)
        if entry and keep and not entry.kept:
            await to_thread(self.workspace.update, replace(entry, kept=True))
        return entry

    async def analyse(self, analysis: Analysis, keep: bool, watch: Watch) -> Entry:
        name, near = analysis.name, next((each.path.name for each in analysis.data.values()), "")
        with self.workspace.drafting() as draft:
            formats = await self.workers.run(
                tasks.analyse, name, analysis.data, analysis.options, draft, near=near, watch=watch
            )
            about = {"formats": formats, "call": analysis.call, "of": analysis.title}
            return await _uninterrupted(
                self.workspace.add, draft, "result", name, name, about=about, key=analysis.key, kept=keep
            )

    async def view(self, entry: Entry) -> dict[str, Any]:
        path = self.workspace.path(entry)
        try:
            view: dict[str, Any] = json.loads(await to_thread(tasks.view_path(path).read_bytes))
        except (OSError, ValueError):
            view = json.loads(await self.workers.run(tasks.view, path))
        return view


async def _uninterrupted(work: Callable[..., Entry], *arguments: Any, **options: Any) -> Entry:
    """A cancellation must not clear a draft away while a thread is still listing it."""
    running = ensure_future(to_thread(work, *arguments, **options))
    while not running.done():
        with suppress(CancelledError):
            await shield(running)
    return running.result()


def _passing(call: Call, name: str, options: dict[str, Any]) -> Call:
    """A step's options are options only: data among them would be taken for a path."""
    signature = analysers[name].signature
    if (
        not signature.data
        or any(each.required or each.name in options for each in signature.data[1:])
        or signature.data[0].name in options
    ):
        raise InputError(
            f"Data can only pass through an analyser that needs no other data, and '{name}' does."
        )
    return {"analyser": name, "data": {signature.data[0].name: call}, "options": options}


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
