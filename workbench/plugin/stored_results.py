"""Results as bytes. The view and the JSON form are stored beside the fields, so a result can still be shown when the
plugin that made it is gone or has changed.
"""

import dataclasses
import io
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar
from zipfile import BadZipFile, ZipFile

import polars as pl

from workbench.errors import InputError
from workbench.plugin.registry import plugins, versions
from workbench.plugin.result import Result
from workbench.storage.codec import MismatchError, pack, unpack
from workbench.storage.file import MAX_UNPACKED_BYTES, File
from workbench.storage.provenance import identified_by_provenance
from workbench.storage.stored_types import StoredType, by_tag, stored_type
from workbench.view.blocks import Block

VERSION = 2

R = TypeVar("R", bound=Result)


@dataclass(frozen=True, eq=False)
class StoredView(Result):
    """A result that the installed plugins cannot build. It can be shown and saved, but not analysed further."""

    noun: ClassVar[str] = "a result of a plugin that is gone or has changed"
    remedy: ClassVar[str] = "Make it again."

    stored_view: list[Block]
    stored_content: Mapping[str, Any]

    def view(self) -> list[Block]:
        return self.stored_view

    def content(self) -> Mapping[str, Any]:
        return self.stored_content


def encode(result: Result, as_json: bytes | None = None) -> bytes:
    """Return the bytes that store a result. `as_json` is its `to_dict()`, for a caller who has that already."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("version", str(VERSION))
        archive.writestr("dict.json", as_json or json.dumps(result.to_dict()))
        archive.writestr("fields.json", json.dumps(pack(result, archive)))
        archive.writestr("view.json", json.dumps(pack(result.cached_view, archive)))
    return buffer.getvalue()


def decode(stored: bytes) -> Result:
    """Return the result that `encode` stored or, if the installed code does not fit it, its stored view."""
    with ZipFile(io.BytesIO(stored)) as archive:
        try:
            result = _result_in(archive)
            _check_usable(result)
        except MismatchError:
            content = json.loads(archive.read("dict.json"))
            view = unpack(json.loads(archive.read("view.json")), archive, _find)
            return StoredView(view, content, notes=tuple(content.pop("notes")))
        return result


def decode_file(file: File, kind: type[R]) -> R:
    """Return the result of this kind that `encode` stored in a user's file, or say why there is none."""
    damaged = InputError(f"{file.name} is damaged, or was not saved by Workbench. Save it again.")
    try:
        with ZipFile(io.BytesIO(file.read())) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES // 4:
                raise damaged
            result = _result_in(archive)
    except MismatchError as mismatch:
        raise InputError(f"{file.name} {mismatch}.") from None
    except InputError:
        raise
    except (BadZipFile, LookupError, TypeError, ValueError, RuntimeError, pl.exceptions.PolarsError):
        raise damaged from None
    if not isinstance(result, kind):
        raise damaged
    return result


def class_of(path: Path) -> type:
    """Return a stored result's class, without opening the result."""
    with ZipFile(path) as archive, archive.open("fields.json") as fields:
        tag = json.JSONDecoder().raw_decode(fields.read(1000).decode().removeprefix('{"class": '))[0]
    try:
        return _find(".".join(tag)).cls
    except MismatchError:
        return StoredView


def _result_in(archive: ZipFile) -> Result:
    if (version := int(archive.read("version"))) > VERSION:
        raise InputError(f"This result has format {version}, from a newer Workbench. Upgrade to open it.")
    result: Result = unpack(json.loads(archive.read("fields.json")), archive, _find)
    return identified_by_provenance(result)


def _check_usable(result: Result) -> None:
    """Try a result that other versions made. Its fields may fit while, say, the columns of its tables do not."""
    if result.provenance and result.provenance.versions != versions():
        try:
            result.blocks()
            result.content()
        except Exception as error:
            raise MismatchError from error


def _find(tag: str) -> StoredType:
    """Return the type with this tag, or else the untagged dataclass of this package and name.

    Only results and the loaded plugins' own classes count: a stored name never causes an import or reaches a library.
    """
    loaded = plugins()
    if tag in by_tag:
        return by_tag[tag]
    package, _, name = tag.partition(".")
    packages = {plugin.module.partition(".")[0] for plugin in loaded}
    for module_name, module in list(sys.modules.items()):
        found = vars(module).get(name) if module_name.partition(".")[0] == package else None
        if not (isinstance(found, type) and dataclasses.is_dataclass(found)):
            continue
        if issubclass(found, Result) or found.__module__.partition(".")[0] in packages:
            return stored_type(found)
    raise MismatchError(f"needs the plugin package '{package}', which is not installed or lacks '{name}'")
