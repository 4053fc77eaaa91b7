"""What the API and the pages ask of a running server. It knows data by id only, and reads none of it itself."""

import json
import re
import shutil
from asyncio import CancelledError, ensure_future, shield, to_thread
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from pydantic_core import to_jsonable_python

from workbench.errors import InputError
from workbench.plugin.analyser import analysers
from workbench.plugin.signature import validate
from workbench.server.jobs import tasks
from workbench.server.jobs.failures import NotFoundError
from workbench.server.jobs.queue import Jobs
from workbench.server.jobs.workers import Watch, Workers
from workbench.server.reproduce import Call
from workbench.server.workspace.cache import cache_path, fingerprint
from workbench.server.workspace.catalogue import Item, Kind, Workspace
from workbench.server.workspace.describing import Description, describe
from workbench.server.workspace.inputs import Input

MAX_DESCRIPTIONS = 64


@dataclass(frozen=True)
class Analysis:
    """A request, with its ids looked up."""

    name: str
    data: dict[str, Input]
    options: dict[str, Any]
    """As they were sent, so that the analyser gets what it would from Python."""
    call: Call
    title: str

    @property
    def key(self) -> str:
        defaults = {option.name: option.default for option in analysers[self.name].signature.options}
        data = {
            name: [given.path.name, given.options, given.saved, given.through]
            for name, given in self.data.items()
        }
        return fingerprint(self.name, data, to_jsonable_python(defaults, fallback=str) | self.call["options"])


class Service:
    def __init__(self, workspace: Workspace, workers: Workers) -> None:
        self.workspace, self.workers, self.jobs = workspace, workers, Jobs(workspace, workers)
        self._descriptions: dict[Input, Description] = {}

    async def item(self, id: str, kind: Kind | None = None) -> Item:
        item = await to_thread(self.workspace.find, id)
        if item is None or kind not in (None, item.kind):
            raise NotFoundError(f"There is no {kind or 'file or result'} with the id {id!r:.80}.")
        return item

    def input_of(self, item: Item) -> Input:
        saved = json.dumps(item.about.get("reading", {}), sort_keys=True)
        return Input(item.kind, item.original_name, self.workspace.path(item), saved=saved)

    async def store(self, given_name: str, content: BinaryIO) -> Item:
        """Check and keep an upload. Its name is only ever shown; the file lies under its id."""
        name = re.sub(r"[\x00-\x1f\ud800-\udfff]", "", re.split(r"[/\\]", given_name)[-1])[-200:] or "upload"
        with self.workspace.drafting() as draft:
            with draft.open("wb") as target:
                await to_thread(shutil.copyfileobj, content, target)
            await self.workers.run(tasks.check_upload, Input("file", name, draft), near=draft.name)
            return await _uninterrupted(self.workspace.add, draft, "file", name, name)

    async def description(self, item: Item) -> Description:
        given = self.input_of(item)
        description = self._descriptions.pop(given, None)
        description = description or await self.workers.run(describe, given, near=item.id)
        latest = list(self._descriptions.items())[-MAX_DESCRIPTIONS:]
        self._descriptions = dict(latest) | {given: description}
        return description

    async def analysis(self, name: str, body: dict[str, Any]) -> Analysis:
        """Check a request's options and look up its data."""
        signature = analysers[name].signature
        references = {parameter.name: body.pop(parameter.name, None) for parameter in signature.data}
        options = to_jsonable_python(validate(signature.options, body, name), fallback=str)
        data, calls, title = {}, {}, ""
        for parameter, reference in references.items():
            if reference is None:
                continue
            item = await to_thread(self.workspace.find, id := reference.pop("id"))
            if item is None:
                raise InputError(
                    f"'{parameter}' must be the id of an upload or a result, and none has the id {id!r:.80}."
                )
            data[parameter], calls[parameter] = self._referred_to(item, reference)
            title = title or item.name
        return Analysis(name, data, body, {"analyser": name, "data": calls, "options": options}, title)

    def _referred_to(self, item: Item, reference: dict[str, Any]) -> tuple[Input, Call]:
        """Return an item with a request's reading options and steps, and the call that would make it again."""
        steps = [(step.analyser, step.options) for step in reference.pop("through", [])]
        options = {name: value for name, value in reference.items() if value is not None}
        reading = item.about.get("reading", {}) | options
        call = item.about.get("call") or {"id": item.id, "file": item.original_name, "options": reading}
        for name, step_options in steps:
            call = _passing(call, name, step_options)
        through = tuple((name, json.dumps(step_options, sort_keys=True)) for name, step_options in steps)
        given = replace(self.input_of(item), options=json.dumps(options, sort_keys=True), through=through)
        return given, call

    async def cached(self, analysis: Analysis, keep: bool) -> Item | None:
        item = await to_thread(self.workspace.answering, analysis.key)
        if item and keep and not item.kept:
            await to_thread(self.workspace.update, replace(item, kept=True))
        return item

    async def analyse(self, analysis: Analysis, keep: bool, watch: Watch) -> Item:
        name, near = analysis.name, next((given.path.name for given in analysis.data.values()), "")
        with self.workspace.drafting() as draft:
            formats = await self.workers.run(
                tasks.analyse, name, analysis.data, analysis.options, draft, near=near, watch=watch
            )
            about = {"formats": formats, "call": analysis.call, "of": analysis.title}
            return await _uninterrupted(
                self.workspace.add, draft, "result", name, name, about=about, key=analysis.key, kept=keep
            )

    async def view(self, item: Item) -> Any:
        path = self.workspace.path(item)
        try:
            return json.loads(await to_thread(cache_path(path, "view").read_bytes))
        except (OSError, ValueError):
            return json.loads(await self.workers.run(tasks.view, path))


async def _uninterrupted(work: Callable[..., Item], *arguments: Any, **options: Any) -> Item:
    """A cancellation must not clear a draft away while a thread is still listing it."""
    running = ensure_future(to_thread(work, *arguments, **options))
    while not running.done():
        with suppress(CancelledError):
            await shield(running)
    return running.result()


def _passing(call: Call, name: str, options: dict[str, Any]) -> Call:
    """A step's options are options only: data among them would be taken for a path."""
    data = analysers[name].signature.data
    needs_more = any(parameter.required for parameter in data[1:])
    if not data or needs_more or any(parameter.name in options for parameter in data):
        raise InputError(
            f"Data can only pass through an analyser that needs no other data, and '{name}' does."
        )
    return {"analyser": name, "data": {data[0].name: call}, "options": options}
