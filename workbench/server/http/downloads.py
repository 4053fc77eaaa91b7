"""Stored results as responses. A large one is sent piece by piece, so that a slow client holds little memory."""

import re
import secrets
from asyncio import to_thread
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO
from urllib.parse import quote
from zipfile import ZipFile

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from workbench.server.jobs import tasks
from workbench.server.jobs.service import Service

PIECE_BYTES = 2**20

# A download holds users' text, so a browser that opens one must let it do nothing.
_INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


def headers(disposition: str, name: str) -> dict[str, str]:
    """Return the headers of a download under this name."""
    plain = re.sub(r"[^\w .()-]", "_", name, flags=re.ASCII)
    value = f'{disposition}; filename="{plain}"'
    if plain != name:
        value += f"; filename*=UTF-8''{quote(name, safe='')}"
    return {"content-security-policy": _INERT, "content-disposition": value}


def as_json(path: Path, before: bytes = b"", after: bytes = b"") -> Response:
    """Return a stored result's `to_dict()`, unparsed, between two pieces of JSON."""
    with ExitStack() as opened:
        archive = opened.enter_context(ZipFile(path))
        member = archive.getinfo("dict.json")
        stream = opened.enter_context(archive.open(member))
        if member.file_size <= PIECE_BYTES:
            return Response(before + stream.read() + after, media_type="application/json")
        size = len(before) + member.file_size + len(after)
        return _Stream(chain([before], _pieces(stream), [after]), size, "application/json", opened.pop_all())


async def in_format(service: Service, path: Path, format: str | None) -> Response:
    """Return a stored result in a format, or else its blocks. A worker is free again before the client has read it."""
    if format == "json":
        return await to_thread(as_json, path)
    spool = service.workspace.scratch / secrets.token_hex(12)
    with ExitStack() as opened:
        opened.callback(spool.unlink, missing_ok=True)
        content, media_type = await service.workers.run(tasks.export, path, format, spool, PIECE_BYTES)
        if content is None:
            stream = opened.enter_context(spool.open("rb"))
            return _Stream(_pieces(stream), spool.stat().st_size, media_type, opened.pop_all())
    if len(content) <= PIECE_BYTES:
        return Response(content, media_type=media_type)
    pieces = (content[start : start + PIECE_BYTES] for start in range(0, len(content), PIECE_BYTES))
    return _Stream(pieces, len(content), media_type, ExitStack())


def _pieces(stream: IO[bytes]) -> Iterable[bytes]:
    return iter(partial(stream.read, PIECE_BYTES), b"")


class _Stream(StreamingResponse):
    """Closes what it reads from, however the download ends."""

    def __init__(self, pieces: Iterable[bytes], size: int, media_type: str, opened: ExitStack) -> None:
        super().__init__(pieces, headers={"content-length": str(size)}, media_type=media_type)
        self._opened = opened

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._opened:
            await super().__call__(scope, receive, send)
