"""What runs in a worker process: everything that reads users' data or draws it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.errors import InputError
from workbench.plugin import stored_results
from workbench.plugin.analyser import analysers
from workbench.plugin.writer import writer_of
from workbench.server.workspace.cache import cache_path, write_cache
from workbench.server.workspace.inputs import Input
from workbench.view import html


def check_upload(given: Input) -> None:
    """Refuse a file that no options could make readable. What is parsed stays in memory for the analyses to come."""
    try:
        given.open().to(given.types()[0])
    except InputError as error:
        if not error.options:
            raise


def analyse(name: str, data: Mapping[str, Input], options: Mapping[str, Any], target: Path) -> list[str]:
    """Run an analyser and store its result. Return the formats that it can be saved in."""
    result = analysers[name].run(**{parameter: given.open() for parameter, given in data.items()}, **options)
    target.write_bytes(stored_results.encode(result, writer_of(result, "json").write(result)))
    return result.formats()


def export(path: Path, format: str | None, spool: Path, most_bytes: int) -> tuple[bytes | None, str]:
    """Return a stored result in a format or, without one, its blocks as JSON; and the media type.

    Content past `most_bytes` is written to the file `spool` instead, if the disk has room.
    """
    result = stored_results.decode(path.read_bytes())
    if format is None:
        content, media_type = json.dumps(result.blocks_json()).encode(), "application/json"
    else:
        writer = writer_of(result, format)
        content, media_type = writer.write(result), writer.media_type
    if len(content) > most_bytes:
        with suppress(OSError):
            spool.write_bytes(content)
            return None, media_type
    return content, media_type


def view(path: Path) -> bytes:
    """Return, as JSON, a result's blocks as HTML, and its formats."""
    result = stored_results.decode(path.read_bytes())
    content = json.dumps({"html": html.bare(result.blocks()), "formats": result.formats()}).encode()
    write_cache(cache_path(path, "view"), content)
    return content
