"""What runs in a worker process: everything that reads users' data or draws it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from workbench.errors import InputError
from workbench.plugin import codec
from workbench.plugin.analyser import analysers, data_types
from workbench.plugin.conversion import Source, readers_of, route
from workbench.plugin.file import File
from workbench.plugin.registry import plugins
from workbench.plugin.writer import writer_of
from workbench.server.workspace import Kind


@dataclass(frozen=True)
class Stored:
    """An item of the workspace as an analyser's data. Its reader's options are JSON, so that it can be a key."""

    kind: Kind
    name: str
    path: Path
    options: str = "{}"


def warm_up() -> None:
    plugins()


def check_upload(name: str, path: Path) -> None:
    """Refuse a file that no options could make readable."""
    try:
        _source(Stored("file", name, path)).to(readers_of(File(name, path))[0].signature.returns)
    except InputError as error:
        if not error.options:
            raise


def analysers_of(name: str, path: Path) -> list[str]:
    """Return the analysers whose first data a file can be."""
    held = [each.signature.returns for each in readers_of(File(name, path))]
    firsts = {
        name: each.signature.data[0] for name, each in analysers.installed.items() if each.signature.data
    }
    return [
        name
        for name, first in firsts.items()
        if any(route(each, data_types(first)[0]) is not None for each in held)
    ]


def analyse(
    name: str, data: Mapping[str, Stored], options: Mapping[str, Any], target: Path
) -> tuple[bytes, list[str]]:
    """Run an analyser and store its result. Return the result's JSON and the formats that it can be saved in."""
    result = analysers[name].run(**{parameter: _source(each) for parameter, each in data.items()}, **options)
    as_json = writer_of(result, "json").write(result)
    target.write_bytes(codec.encode(result, as_json))
    return as_json, result.formats()


def export(path: Path, format: str) -> tuple[bytes, str]:
    """Return a stored result in a format, and that format's media type."""
    result = codec.decode(path.read_bytes())
    writer = writer_of(result, format)
    return writer.write(result), writer.media_type


@lru_cache(maxsize=2)
def _source(stored: Stored) -> Source:
    """Items never change, so an upload and the analyses that follow it need read it only once."""
    if stored.kind == "file":
        return Source(File(stored.name, stored.path), json.loads(stored.options))
    return Source(codec.decode(stored.path.read_bytes()), json.loads(stored.options))
