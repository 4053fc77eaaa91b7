"""What runs in a worker process: everything that reads users' data or draws it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.errors import InputError
from workbench.plugin import stored_results
from workbench.plugin.analyser import analysers
from workbench.plugin.conversion import readers_of
from workbench.plugin.writer import writer_of
from workbench.server.inputs import Stored, cache, fingerprint, source_of
from workbench.storage.file import File
from workbench.view import html


def check_upload(stored: Stored) -> None:
    """Refuse a file that no options could make readable. What is parsed stays in memory for the analyses to come."""
    try:
        source_of(stored).to(readers_of(File(stored.name, stored.path))[0].signature.returns)
    except InputError as error:
        if not error.options:
            raise


def analyse(name: str, data: Mapping[str, Stored], options: Mapping[str, Any], target: Path) -> list[str]:
    """Run an analyser and store its result. Return the formats that it can be saved in."""
    result = analysers[name].run(
        **{parameter: source_of(each) for parameter, each in data.items()}, **options
    )
    target.write_bytes(stored_results.encode(result, writer_of(result, "json").write(result)))
    return result.formats()


def export(path: Path, format: str, spool: Path, most_bytes: int) -> tuple[bytes | None, str]:
    """Return a stored result in a format, and that format's media type.

    Content past `most_bytes` is written to the file `spool` instead, if the disk has room.
    """
    result = stored_results.decode(path.read_bytes())
    writer = writer_of(result, format)
    content = writer.write(result)
    if len(content) > most_bytes:
        with suppress(OSError):
            spool.write_bytes(content)
            return None, writer.media_type
    return content, writer.media_type


def view_path(path: Path) -> Path:
    return path.parent.with_name("cache") / f"{path.name}.{fingerprint('view')}"


def view(path: Path) -> bytes:
    """Return, as JSON, a result's blocks as HTML and its formats."""
    result = stored_results.decode(path.read_bytes())
    content = json.dumps({"html": html.bare(result.blocks()), "formats": result.formats()}).encode()
    cache(view_path(path), content)
    return content
