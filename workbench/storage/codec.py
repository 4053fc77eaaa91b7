"""Values as members of a zip file, without pickle: JSON, with Parquet for tables and arrays."""

import dataclasses
import io
from collections.abc import Callable, Mapping, Set
from datetime import date, datetime, timedelta
from typing import Any
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from workbench.storage.stored_types import Fields, StoredType, stored_type

Finder = Callable[[str], StoredType]
"""Returns the type that a tag stands for, or raises `MismatchError`."""


class MismatchError(Exception):
    """What is stored is whole, but the installed code cannot build it. The message follows a file's name."""


def pack(value: Any, archive: ZipFile) -> Any:
    """Return JSON for a value. What JSON lacks becomes an object whose first key says what it was."""
    match value:
        case None | str() | int() | float():
            return value
        case np.generic():
            return value.item()
        case list():
            return [pack(item, archive) for item in value]
        case tuple():
            return {"tuple": pack(list(value), archive)}
        case Set():
            return {"set": pack(list(value), archive)}
        case Mapping():
            return {"mapping": [pack(list(pair), archive) for pair in value.items()]}
        case datetime():
            return {"datetime": value.isoformat(), "zone": getattr(value.tzinfo, "key", None)}
        case date():
            return {"date": value.isoformat()}
        case timedelta():
            return {"timedelta": [value.days, value.seconds, value.microseconds]}
        case bytes():
            archive.writestr(name := f"{len(archive.namelist())}.bin", value)
            return {"bytes": name}
        case pl.DataFrame():
            name, table = f"{len(archive.namelist())}.parquet", io.BytesIO()
            value.write_parquet(table)
            archive.writestr(name, table.getvalue())
            return {"table": name}
        case np.ndarray():
            return {"array": pack(pl.DataFrame({"values": value.ravel()}), archive), "shape": value.shape}
        case _ if dataclasses.is_dataclass(value):
            kind = stored_type(type(value))
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            packed = {name: pack(field, archive) for name, field in fields.items()}
            return {"class": kind.tag.split(".", 1), "version": kind.version, "fields": packed}
    raise TypeError(f"A result cannot hold a {type(value).__name__}.")


def unpack(packed: Any, archive: ZipFile, find: Finder) -> Any:
    """Return the value that `pack` made this JSON of, with its dataclasses upgraded to their present versions."""
    match packed:
        case list():
            return [unpack(item, archive, find) for item in packed]
        case {"tuple": items}:
            return tuple(unpack(items, archive, find))
        case {"set": items}:
            return frozenset(unpack(items, archive, find))
        case {"mapping": pairs}:
            return dict(unpack(pairs, archive, find))
        case {"datetime": text}:
            moment = datetime.fromisoformat(text)
            return moment.astimezone(ZoneInfo(packed["zone"])) if packed.get("zone") else moment
        case {"date": text}:
            return date.fromisoformat(text)
        case {"timedelta": parts}:
            return timedelta(*parts)
        case {"bytes": name}:
            return archive.read(name)
        case {"table": name}:
            return pl.read_parquet(archive.read(name))
        case {"array": table, "shape": shape}:
            return unpack(table, archive, find)["values"].to_numpy().reshape(shape)
        case {"class": tag, "fields": fields}:
            kind = find(".".join(tag))
            values = {name: unpack(field, archive, find) for name, field in fields.items()}
            return _build(kind, packed.get("version", 1), values)
    return packed


def _build(kind: StoredType, version: int, fields: Fields) -> Any:
    if version > kind.version:
        raise MismatchError(f"was saved by a newer version of '{kind.tag}'. Update its plugin")
    try:
        return kind.build(version, fields)
    except Exception as error:  # A plugin's upgrade may fail in any way.
        raise MismatchError(
            f"does not fit the installed version of '{kind.tag}' ({error}). Make it again with this version"
        ) from error
